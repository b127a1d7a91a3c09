"""Starting, watching and cancelling runs, and fetching their results."""

from django.db.models import QuerySet
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from ..models import Run
from ..people import audit
from ..people.rights import Right
from ..refusals import Refused
from ..running import runs
from . import shapes
from .base import View, described


class _RunView(View):
    needs = {"POST": Right.RUN}

    def runs(self) -> QuerySet[Run]:
        return Run.objects.filter(revision__pipeline=self.pipeline()).select_related("revision__pipeline")

    def run(self) -> Run:
        return get_object_or_404(self.runs(), pk=self.kwargs["run"])

    def seconds_to_wait(self) -> int:
        return int(shapes.checked(shapes.RunQuery, self.request.query_params)["wait"])


class Runs(_RunView):
    @described("runs_list", shapes.RunSummary(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return self.page(self.runs().defer("log", "report", "revision__document"), shapes.RunSummary)

    @described("runs_start", shapes.RunWhole, 201, request=shapes.NewRun, parameters=[shapes.RunQuery])
    def post(self, request: Request, pipeline: int) -> Response:
        revisions, asked = self.pipeline().revisions.all(), shapes.checked(shapes.NewRun, request.data)
        if not (revision := (revisions.filter(number=asked["revision"]) if "revision" in asked else revisions).first()):
            raise Refused(_("There is no such revision. Apply the draft first."))
        seconds = self.seconds_to_wait()
        runs.wait_for_end(started := runs.start(revision, request.user, asked.get("parameters")), seconds)
        return Response(shapes.RunWhole(started).data, 201)


class OneRun(_RunView):
    @described("runs_read", shapes.RunWhole, parameters=[shapes.RunQuery])
    def get(self, request: Request, pipeline: int, run: int) -> Response:
        runs.wait_for_end(found := self.run(), self.seconds_to_wait())
        return Response(shapes.RunWhole(found).data)


class Cancel(_RunView):
    @described("runs_cancel", shapes.RunWhole, request=None)
    def post(self, request: Request, pipeline: int, run: int) -> Response:
        audit.record_cancel(request.user, found := self.run())
        runs.cancel(found)
        return Response(shapes.RunWhole(self.run()).data)


class Retry(_RunView):
    @described("runs_retry", shapes.RunWhole, 201, request=None)
    def post(self, request: Request, pipeline: int, run: int) -> Response:
        """Run it again with the same revision and parameters. Asking twice gives the same new run."""
        found = self.run()
        return Response(shapes.RunWhole(runs.retry(found, found.revision, request.user)).data, 201)


class Download(_RunView):
    @described("runs_download", OpenApiTypes.BINARY)
    def get(self, request: Request, pipeline: int, run: int, name: str) -> FileResponse:
        if not (file := next((each for each in runs.results_of(self.run()) if each.name == name), None)):
            raise Http404
        return FileResponse(file.open("rb"), as_attachment=True, content_type="application/octet-stream")
