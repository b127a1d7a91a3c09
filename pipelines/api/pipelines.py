"""Whole pipelines: their files, uploads, validation and revisions."""

from django.core.files.base import ContentFile
from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from transformers.planning.plan import check_shape
from transformers.yaml_format import to_yaml

from ..editing import drafts, imports, revisions, uploads
from ..environment import planning
from ..people.rights import Right
from ..refusals import Refused
from . import shapes
from .base import VERSION, View, described
from .protocol import Unread, WholeFile, as_json

_FILE = {"application/json": OpenApiTypes.OBJECT, "application/octet-stream": OpenApiTypes.BINARY}


class Pipelines(View):
    parser_classes = [MultiPartParser, WholeFile]

    @described("pipelines_list", shapes.PipelineSummary(many=True))
    def get(self, request: Request) -> Response:
        return self.page(self.pipelines().select_related("owner").order_by("pk"), shapes.PipelineSummary)

    @described("pipelines_import", shapes.PipelineWhole, 201, request=_FILE)
    def post(self, request: Request) -> Response:
        """Make a pipeline from a pipeline file, a Tensei cookbook or a Teraslice job.

        The body is that file, or a form whose `file` fields hold it and the files that it names.
        `notes` in the answer names what could not be carried over.
        """
        files = request.FILES.getlist("file") or [ContentFile(b"", "pipeline")]
        pipeline, notes = imports.import_files(request.user, files)
        return Response(shapes.PipelineWhole(pipeline).data | {"notes": [note.render(_) for note in notes]}, 201)


class OnePipeline(View):
    needs = {"DELETE": Right.OWN}

    @described("pipelines_read", shapes.PipelineWhole)
    def get(self, request: Request, pipeline: int) -> Response:
        return Response(shapes.PipelineWhole(self.pipeline()).data)

    @described("pipelines_replace", shapes.PipelineWhole, request=OpenApiTypes.OBJECT, parameters=[VERSION])
    def put(self, request: Request, pipeline: int) -> Response:
        """Replace the draft with a pipeline file."""
        found = self.pipeline()
        check_shape(request.data)
        with self.editing(found) as document:
            document.clear()
            document.update(request.data)
        return Response(shapes.PipelineWhole(found).data)

    @described("pipelines_delete", None, 204)
    def delete(self, request: Request, pipeline: int) -> Response:
        self.pipeline().delete()
        return Response(status=204)


class Export(View):
    @described("pipelines_export", OpenApiTypes.BINARY)
    def get(self, request: Request, pipeline: int) -> HttpResponse:
        """The draft as a pipeline file in YAML."""
        return HttpResponse(to_yaml(drafts.document_of(self.pipeline())), content_type="application/yaml")


class Validate(View):
    needs = {"POST": Right.VIEW}

    @described("pipelines_validate", shapes.Verdict, request=None)
    def post(self, request: Request, pipeline: int) -> Response:
        """Every problem of the draft. Nothing is written or sent."""
        found = self.pipeline()
        with planning(found, drafts.document_of(found), "validate") as plan:
            return Response({"problems": [as_json(each) for each in plan.whole().problems]})


class Revisions(View):
    @described("revisions_list", shapes.RevisionSummary(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return self.page(self.pipeline().revisions.defer("document"), shapes.RevisionSummary)

    @described("revisions_apply", shapes.RevisionSummary, request=None, parameters=[VERSION])
    def post(self, request: Request, pipeline: int) -> Response:
        """Apply: validate the draft, run its tests, and give the revision that equals it."""
        found = self.pipeline()
        return Response(shapes.RevisionSummary(revisions.apply(found, self.version(found), request.user)).data)


class Uploads(View):
    parser_classes = [Unread]

    @described("uploads_list", shapes.UploadSummary(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return self.page(self.pipeline().uploads.all(), shapes.UploadSummary)

    @described(
        "uploads_add",
        shapes.UploadSummary,
        201,
        request={"application/octet-stream": OpenApiTypes.BINARY},
        parameters=[OpenApiParameter("name", required=True)],
    )
    def post(self, request: Request, pipeline: int) -> Response:
        """The body is the file. Uploads never change, so one whose name is taken gets a numbered name."""
        found, name = self.pipeline(), request.query_params.get("name", "")
        if not name or request.stream is None:
            raise Refused(_("Send the file as the body, with its length, and its name in “name”."))
        upload = uploads.receive(found, name, request.stream, int(request.META["CONTENT_LENGTH"]))
        return Response(shapes.UploadSummary(upload).data, 201)
