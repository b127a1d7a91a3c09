from typing import Any

from django import template

from pipelines.models import Run
from pipelines.running import runs

from ..views.hosts import failure

register = template.Library()


@register.simple_tag(takes_context=True)
def ways_to_retry(context: template.RequestContext, run: Run) -> dict[str, Any]:
    failures = [failure(context.request, error) for error in runs.errors_of(run)]
    latest = run.revision.pipeline.revisions.only("number", "pipeline").latest("number")
    return {
        "done": Run.objects.filter(retry_of=run).first(),
        "refusal": next((each for each in failures if each["host"]), None),
        "newer": latest if latest.pk != run.revision_id else None,
        "has_answers": runs.has_kept_answers(run),
    }
