"""A pipeline's schedules, other triggers and watermarks."""

from typing import Any

import msgspec
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from transformers.messages import Message

from ..automation import triggers
from ..models.triggers import Trigger, Watermark
from ..people.rights import Right
from ..refusals import Refused
from ..running import watermarks
from . import shapes
from .base import View, described


class TriggerSettings(s.Serializer):
    kind = s.ChoiceField(Trigger.Kind.values, help_text="It cannot be changed later.")
    enabled = s.BooleanField(default=True)
    parameters = shapes.Parameters(default=dict, help_text="In place of the revision's defaults.")
    cron = s.CharField(default="", allow_blank=True, help_text="For a schedule.")
    zone = s.CharField(default="UTC", allow_blank=True, help_text="For a schedule.")
    upstream = s.IntegerField(
        source="upstream_id",
        min_value=1,
        max_value=2**53,
        default=None,
        allow_null=True,
        help_text="The pipeline to follow.",
    )
    takes_parameters = s.BooleanField(default=False, help_text="Whether a webhook's caller may set parameters.")


class TriggerWhole(TriggerSettings):
    id = s.IntegerField()
    user = s.CharField(source="user.get_username", help_text="As whom its runs act.")
    due = s.DateTimeField(allow_null=True)
    remark = s.SerializerMethodField(help_text="Why it started no run the last time.")
    secret = s.CharField(required=False, help_text="Of a webhook, only in the answer that creates it.")

    def get_remark(self, trigger: Trigger) -> str | None:
        return msgspec.convert(trigger.remark, Message).render(_) if trigger.remark else None


class WatermarkWhole(s.ModelSerializer):
    value = s.CharField()

    class Meta:
        model = Watermark
        fields = ["id", "label", "value", "moved"]


class _TriggerView(View):
    needs = dict.fromkeys(["POST", "PUT", "DELETE"], Right.RUN)
    pagination_class = None

    @transaction.atomic
    def save(self, trigger: Trigger, given: dict[str, Any]) -> Any:
        if given["kind"] != trigger.kind:
            raise Refused(_("A trigger keeps its kind. Add another."))
        trigger.parameters = given["parameters"]
        if trigger.kind == Trigger.Kind.SCHEDULE:
            trigger.cron, trigger.zone = given["cron"], given["zone"]
        elif trigger.kind == Trigger.Kind.WEBHOOK:
            trigger.takes_parameters = given["takes_parameters"]
        else:
            triggers.follow(trigger, given["upstream_id"], self.request.user)
        triggers.save(trigger, self.request.user)
        if not given["enabled"]:
            triggers.pause(trigger, self.request.user)
            trigger.refresh_from_db()
        return TriggerWhole(trigger).data


class Triggers(_TriggerView):
    @described("triggers_list", TriggerWhole(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return Response(TriggerWhole(self.pipeline().triggers.select_related("user"), many=True).data)

    @described("triggers_add", TriggerWhole, 201, request=TriggerSettings)
    def post(self, request: Request, pipeline: int) -> Response:
        """It runs the latest revision, as you."""
        found, given = self.pipeline(), shapes.checked(TriggerSettings, request.data)
        trigger = Trigger(pipeline=found, kind=given["kind"])
        secret = {"secret": triggers.new_secret(trigger)} if trigger.kind == Trigger.Kind.WEBHOOK else {}
        return Response(self.save(trigger, given) | secret, 201)


class OneTrigger(_TriggerView):
    def trigger(self) -> Trigger:
        return get_object_or_404(self.pipeline().triggers, pk=self.kwargs["trigger"])

    @described("triggers_read", TriggerWhole)
    def get(self, request: Request, pipeline: int, trigger: int) -> Response:
        return Response(TriggerWhole(self.trigger()).data)

    @described("triggers_replace", TriggerWhole, request=TriggerSettings)
    def put(self, request: Request, pipeline: int, trigger: int) -> Response:
        """From now on it runs as you."""
        triggers.require_say(request.user, found := self.trigger())
        return Response(self.save(found, shapes.checked(TriggerSettings, request.data)))

    @described("triggers_delete", None, 204)
    def delete(self, request: Request, pipeline: int, trigger: int) -> Response:
        triggers.require_say(request.user, found := self.trigger())
        triggers.delete(found, request.user)
        return Response(status=204)


class Watermarks(View):
    @described("watermarks_list", WatermarkWhole(many=True))
    def get(self, request: Request, pipeline: int) -> Response:
        return self.page(self.pipeline().watermarks.exclude(moved=None), WatermarkWhole)


class OneWatermark(View):
    @described("watermarks_reset", None, 204)
    def delete(self, request: Request, pipeline: int, watermark: int) -> Response:
        """The next run reads all rows again."""
        watermarks.reset(get_object_or_404(self.pipeline().watermarks, pk=watermark), request.user)
        return Response(status=204)
