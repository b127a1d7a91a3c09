from typing import Any

from django.utils.translation import gettext
from rest_framework.request import Request
from rest_framework.response import Response

from transformers.catalogue import SOURCES, STEPS, TARGETS, Catalogue

from . import shapes
from .base import View, described

_GROUPS: list[Catalogue[Any]] = [SOURCES, STEPS, TARGETS]


class Entries(View):
    pagination_class = None

    @described("catalogue_list", shapes.CatalogueEntry(many=True))
    def get(self, request: Request) -> Response:
        """Every source, step and target, with the JSON Schema of its settings."""
        return Response(
            [
                {
                    "group": group.group,
                    "type": name,
                    "title": entry.label.render(gettext),
                    "help": entry.help.render(gettext),
                    "schema": group.schema(name),
                }
                for group in _GROUPS
                for name, entry in group.items()
            ]
        )
