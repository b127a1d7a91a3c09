"""The admin console's pages for triggers, recipients and watermarks."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from . import triggers
from .models.triggers import Recipient, Trigger, Watermark


class _SetInEditor(admin.ModelAdmin):  # type: ignore[type-arg]
    """These act as a user, so an administrator can stop or delete them but not aim them."""

    view_on_site = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Trigger)
class TriggerAdmin(_SetInEditor):
    list_display = fields = ["pipeline", "kind", "cron", "zone", "due", "upstream", "user", "enabled"]
    list_select_related = ["pipeline", "upstream", "user"]
    list_filter = ["kind", "enabled"]
    search_fields = ["pipeline__name", "user__username", "cron"]
    actions = ["pause"]

    @admin.action(description=_("Pause the selected triggers"), permissions=["delete"])
    def pause(self, request: HttpRequest, chosen: QuerySet[Trigger]) -> None:
        for trigger in chosen.filter(enabled=True):
            triggers.pause(trigger, request.user)


@admin.register(Recipient)
class RecipientAdmin(_SetInEditor):
    list_display = fields = ["label", "kind", "pipeline", "user"]
    list_select_related = ["pipeline", "user"]
    list_filter = ["kind"]
    search_fields = ["label", "pipeline__name"]


@admin.register(Watermark)
class WatermarkAdmin(_SetInEditor):
    list_display = fields = ["pipeline", "label", "moved"]
    list_select_related = ["pipeline"]
    search_fields = ["label", "pipeline__name"]
