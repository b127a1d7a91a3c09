"""What follows a run's end."""

from .models import Run


def after_run(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(written=sum(table["written"] for table in run.report))
