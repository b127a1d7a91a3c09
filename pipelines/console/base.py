from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest

from ..people import audit


class Audited(admin.ModelAdmin):  # type: ignore[type-arg]
    view_on_site = False  # being an administrator gives no right to see it there

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        audit.record(request.user, audit.Action.CREATED, obj)
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        audit.record(request.user, audit.Action.CHANGED, obj, entry.get_change_message())
        return entry

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        for each in queryset:
            audit.record(request.user, audit.Action.DELETED, each)
        return super().log_deletions(request, queryset)


class MadeElsewhere(Audited):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class Record(MadeElsewhere):
    """Changing these here would go around validation, undo and the check for stale tabs."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_act_permission(self, request: HttpRequest) -> bool:
        """For bulk actions, which need the permission to change."""
        return super().has_change_permission(request)
