"""Pipelines with their parts, and what they reach."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext_lazy as _

from transformers import bundles

from ..models import Connection, Pipeline, Revision, Table, Transformation, Upload
from ..models.connections import Host
from ..models.cookbooks import SavedCookbook
from ..models.uploads import Bundle
from .base import Audited, MadeElsewhere, Record

_BY_OWNER = ("owner", admin.RelatedOnlyFieldListFilter)


@admin.register(Pipeline)
class PipelineAdmin(MadeElsewhere):
    list_display = ["name", "owner", "updated"]
    list_filter = [_BY_OWNER, "updated"]
    search_fields = ["name", "owner__username"]


@admin.register(Table)
class TableAdmin(Record):
    list_display = ["name", "pipeline", "position"]
    search_fields = ["name", "pipeline__name"]


@admin.register(Transformation)
class TransformationAdmin(Record):
    list_display = ["__str__", "table", "position"]
    search_fields = ["table__name", "table__pipeline__name"]


@admin.register(Revision)
class RevisionAdmin(Record):
    list_display = ["pipeline", "number", "author", "created"]
    list_select_related = ["pipeline", "author"]
    search_fields = ["pipeline__name", "author__username"]


@admin.register(SavedCookbook)
class CookbookAdmin(Record):
    fields = list_display = ("name", "owner", "updated")
    list_filter = [_BY_OWNER]
    search_fields = ["name", "owner__username"]


@admin.register(Upload)
class UploadAdmin(Record):
    list_display = ["name", "pipeline", "readable_size", "created"]
    list_filter = ["created"]
    search_fields = ["name", "pipeline__name"]

    @admin.display(description=_("size"), ordering="size")
    def readable_size(self, upload: Upload) -> str:
        return filesizeformat(upload.size)


@admin.register(Bundle)
class BundleAdmin(UploadAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Bundle]:
        return super().get_queryset(request).filter(name__iendswith=bundles.SUFFIX)


@admin.register(Connection)
class ConnectionAdmin(MadeElsewhere):
    list_display = ["name", "kind", "owner", "shared"]
    list_filter = ["kind", "shared", _BY_OWNER]
    search_fields = ["name", "owner__username"]
    readonly_fields = ["name", "kind"]


@admin.register(Host)
class HostAdmin(Audited):
    list_display = ["name", "allowed", "user", "updated"]
    list_select_related = ["user"]
    list_filter = ["allowed"]
    search_fields = ["name"]

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        obj.user = request.user
        super().save_model(request, obj, form, change)
