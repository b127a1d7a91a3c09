from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from .models import Connection, Pipeline, Revision, Run, Table, Transformation, Upload
from .models.connections import Host

admin.site.site_header = admin.site.site_title = _("Stockpot administration")


class _MadeInEditor(admin.ModelAdmin):  # type: ignore[type-arg]
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class _Record(_MadeInEditor):
    """Changing these here would go around validation, undo and the check for stale tabs."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Pipeline)
class PipelineAdmin(_MadeInEditor):
    list_display = ["name", "owner", "updated"]
    search_fields = ["name"]
    view_on_site = False


@admin.register(Table)
class TableAdmin(_Record):
    list_display = ["name", "pipeline", "position"]
    search_fields = ["name", "pipeline__name"]


@admin.register(Transformation)
class TransformationAdmin(_Record):
    list_display = ["__str__", "table", "position"]


@admin.register(Revision)
class RevisionAdmin(_Record):
    list_display = ["pipeline", "number", "author", "created"]
    list_select_related = ["pipeline", "author"]
    view_on_site = False


@admin.register(Run)
class RunAdmin(_Record):
    list_display = ["__str__", "revision", "status", "started_by", "created"]
    list_select_related = ["revision__pipeline", "started_by"]
    list_filter = ["status"]
    view_on_site = False


@admin.register(Upload)
class UploadAdmin(_Record):
    list_display = ["name", "pipeline", "size", "created"]
    search_fields = ["name"]


@admin.register(Connection)
class ConnectionAdmin(_MadeInEditor):
    list_display = ["name", "kind", "owner", "shared"]
    readonly_fields = ["name", "kind"]


@admin.register(Host)
class HostAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["name", "allowed", "user", "updated"]
    search_fields = ["name"]

    def save_model(self, request: HttpRequest, obj: Host, form: Any, change: bool) -> None:
        obj.user = request.user
        super().save_model(request, obj, form, change)
