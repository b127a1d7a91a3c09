"""What the API's views share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response

from transformers.document import Document
from transformers.plan import check_shape

from .. import drafts
from ..models import Pipeline
from . import shapes

F = TypeVar("F", bound=Callable[..., Any])
VERSION = OpenApiParameter(
    "X-Version", int, OpenApiParameter.HEADER, description="Refuse with 409 unless the draft is still at this version."
)


def described(name: str, answer: Any, status: int = 200, **more: Any) -> Callable[[F], F]:
    tags = [name.split("_")[0]]
    return extend_schema(operation_id=name, tags=tags, responses={status: answer, "4XX": shapes.Error}, **more)


class View(GenericAPIView):
    def pipelines(self) -> QuerySet[Pipeline]:
        return Pipeline.objects.visible_to(self.request.user)

    def pipeline(self) -> Pipeline:
        return get_object_or_404(self.pipelines(), pk=self.kwargs["pipeline"])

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
