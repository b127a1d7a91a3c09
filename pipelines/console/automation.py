"""Recipients of failure notices, and watermarks."""

from django.contrib import admin

from ..models.triggers import Recipient, Watermark
from .base import Record


@admin.register(Recipient)
class RecipientAdmin(Record):
    list_display = ["label", "kind", "pipeline", "user"]
    fields = ["label", "kind", "pipeline", "user", "created"]
    list_select_related = ["pipeline", "user"]
    list_filter = ["kind"]
    search_fields = ["label", "pipeline__name"]


@admin.register(Watermark)
class WatermarkAdmin(Record):
    list_display = ["pipeline", "label", "moved"]
    exclude = ["value", "holder"]  # the value comes from the data, which is not an administrator's to see
    list_select_related = ["pipeline"]
    search_fields = ["label", "pipeline__name"]
