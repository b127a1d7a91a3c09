"""What the API's views share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.response import Response

from transformers.document import Document
from transformers.planning.plan import check_shape

from ..editing import drafts
from ..models import Pipeline
from ..people import access
from ..people.access import Right
from . import shapes

F = TypeVar("F", bound=Callable[..., Any])
VERSION = OpenApiParameter(
    "X-Version", int, OpenApiParameter.HEADER, description="Refuse with 409 unless the draft is still at this version."
)


def described(name: str, answer: Any, status: int = 200, **more: Any) -> Callable[[F], F]:
    tags = [name.split("_")[0]]
    return extend_schema(operation_id=name, tags=tags, responses={status: answer, "4XX": shapes.Error}, **more)


class View(GenericAPIView):
    needs: dict[str | None, Right] = {}  # by method, where that is not View to read and Edit to write

    def pipelines(self) -> QuerySet[Pipeline]:
        return access.permitted(self.request.user, Pipeline)

    def pipeline(self) -> Pipeline:
        right = self.needs.get(self.request.method, Right.VIEW if self.request.method in SAFE_METHODS else Right.EDIT)
        return access.find(self.request.user, Pipeline, right, pk=self.kwargs["pipeline"])

    def version(self, pipeline: Pipeline) -> int:
        given = self.request.headers.get("X-Version", str(pipeline.version))
        return pipeline.version if given == str(pipeline.version) else -1

    @contextmanager
    def editing(self, pipeline: Pipeline) -> Iterator[Document]:
        with drafts.editing(pipeline, self.version(pipeline)) as document:
            yield document
            check_shape(document)

    def page(self, rows: QuerySet[Any], shape: Any) -> Response:
        return self.get_paginated_response(shape(self.paginate_queryset(rows), many=True).data)
