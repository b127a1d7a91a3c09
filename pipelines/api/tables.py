"""A draft's tables and their transformations, by position from 0."""

from typing import Any

from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response

from transformers.document import Document, from_json, to_json
from transformers.planning.plan import check_shape

from ..editing import drafts, steps, tables
from . import shapes
from .base import VERSION, View, described


def at(items: list[Any], position: int) -> Any:
    if position >= len(items):
        raise Http404
    return items[position]


class _Unpaged(View):
    pagination_class = None

    def draft(self) -> Document:
        return drafts.document_of(self.pipeline())

    def given_table(self) -> Document:
        check_shape({"format": 1, "tables": [self.request.data]})
        return dict(self.request.data)


class Tables(_Unpaged):
    @described("tables_list", shapes.Table(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return Response(self.draft()["tables"])

    @described("tables_add", shapes.Table, 201, request=shapes.Table, parameters=[VERSION])
    def post(self, request: Request, pipeline: int) -> Response:
        with self.editing(self.pipeline()) as document:
            document["tables"].append(table := self.given_table())
            tables.rename(document, len(document["tables"]) - 1, table["name"])
        return Response(document["tables"][-1], 201)


class OneTable(_Unpaged):
    @described("tables_read", shapes.Table)
    def get(self, request: Request, pipeline: int, table: int) -> Response:
        return Response(at(self.draft()["tables"], table))

    @described("tables_replace", shapes.Table, request=shapes.Table, parameters=[VERSION])
    def put(self, request: Request, pipeline: int, table: int) -> Response:
        """Tables that read this one follow a new name."""
        with self.editing(self.pipeline()) as document:
            old, new = at(document["tables"], table), self.given_table()
            document["tables"][table] = new | {"name": old["name"]}
            tables.rename(document, table, new["name"])
        return Response(document["tables"][table])

    @described("tables_delete", None, 204, parameters=[VERSION])
    def delete(self, request: Request, pipeline: int, table: int) -> Response:
        with self.editing(self.pipeline()) as document:
            at(document["tables"], table)
            del document["tables"][table]
        return Response(status=204)


class Transformations(_Unpaged):
    @described("transformations_list", {"type": "array", "items": {"type": "object"}})
    def get(self, request: Request, pipeline: int, table: int) -> Response:
        return Response(at(self.draft()["tables"], table)["steps"])

    @described("transformations_add", dict, 201, request=shapes.NewStep, parameters=[VERSION])
    def post(self, request: Request, pipeline: int, table: int) -> Response:
        found, given = self.pipeline(), shapes.checked(shapes.NewStep, request.data)
        with self.editing(found) as document:
            count = len(at(document["tables"], table)["steps"])
            steps.insert(found, document, table, min(given.get("position", count), count), given["settings"])
        return Response(given["settings"], 201)


class OneTransformation(_Unpaged):
    @described("transformations_read", dict)
    def get(self, request: Request, pipeline: int, table: int, step: int) -> Response:
        return Response(at(at(self.draft()["tables"], table)["steps"], step))

    @described("transformations_replace", dict, request=dict, parameters=[VERSION])
    def put(self, request: Request, pipeline: int, table: int, step: int) -> Response:
        """Later steps follow a column that this renames."""
        found, given = self.pipeline(), shapes.checked(shapes.NewStep, {"settings": request.data})["settings"]
        with self.editing(found) as document:
            at(at(document["tables"], table)["steps"], step)
            steps.update(found, document, table, step, given, from_json(to_json(document)))
        return Response(given)

    @described("transformations_delete", None, 204, parameters=[VERSION])
    def delete(self, request: Request, pipeline: int, table: int, step: int) -> Response:
        with self.editing(self.pipeline()) as document:
            at(listed := at(document["tables"], table)["steps"], step)
            del listed[step]
        return Response(status=204)
