"""A pipeline's triggers, failure notices and watermarks."""

from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from django.conf import settings
from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from pipelines.automation import cron, notices, triggers
from pipelines.connecting import hosts
from pipelines.models import Pipeline, Run
from pipelines.models.triggers import Recipient, Trigger
from pipelines.people import access, audit
from pipelines.people.access import Right
from pipelines.refusals import Refused
from pipelines.running import watermarks
from transformers.messages import Message
from transformers.problems import Invalid
from transformers.rest.addresses import refused_host

from .. import parameter_fields
from .access import number, pipeline_view, posting_needs

_TIMES_SHOWN = 5


@never_cache  # it can show a secret
@posting_needs(Right.RUN)
def automation(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    """The form is for the trigger that `?trigger=` names, or for a new one of `?kind=`."""
    if "trigger" in request.GET:
        trigger = get_object_or_404(pipeline.triggers, pk=number(request.GET["trigger"]))
    else:
        trigger = _blank(pipeline, request.GET.get("kind"))
    if request.method != "POST":
        return _page(request, pipeline, trigger)
    triggers.require_say(request.user, trigger)
    is_new = trigger.pk is None
    secret = triggers.new_secret(trigger) if is_new and trigger.kind == Trigger.Kind.WEBHOOK else ""
    try:
        _fill(request, trigger)
        triggers.save(trigger, request.user)
    except (Refused, Invalid) as error:
        return _page(request, pipeline, trigger, 422, problem=_reason(error))
    return _saved(request, trigger, secret)


def _blank(pipeline: Pipeline, kind: str | None = None) -> Trigger:
    if kind in (Trigger.Kind.PIPELINE, Trigger.Kind.WEBHOOK):
        return Trigger(pipeline=pipeline, kind=kind)
    zone = timezone.get_current_timezone_name()
    return Trigger(pipeline=pipeline, kind=Trigger.Kind.SCHEDULE, cron="0 6 * * 1-5", zone=zone)


def _fill(request: HttpRequest, trigger: Trigger) -> None:
    trigger.parameters = parameter_fields.changed(parameter_fields.applied(trigger.pipeline), request.POST)
    if trigger.kind == Trigger.Kind.SCHEDULE:
        trigger.cron, trigger.zone = request.POST.get("cron", ""), request.POST.get("zone", "").strip()
    elif trigger.kind == Trigger.Kind.WEBHOOK:
        trigger.takes_parameters = "takes_parameters" in request.POST
    else:
        triggers.follow(trigger, number(request.POST.get("upstream")), request.user)


def _saved(request: HttpRequest, trigger: Trigger, secret: str) -> HttpResponse:
    if secret:
        return _page(request, trigger.pipeline, _blank(trigger.pipeline), secret=secret, hook=trigger)
    messages.success(request, _("The trigger is on, and runs as you."))
    return redirect(trigger)


def _reason(error: Refused | Invalid) -> str:
    return str(error) if isinstance(error, Refused) else error.problems[0].describe().render(_)


def _page(request: HttpRequest, pipeline: Pipeline, edited: Trigger, status: int = 200, **more: Any) -> HttpResponse:
    visible = dict(access.permitted(request.user, Pipeline).order_by("name").values_list("pk", "name"))
    listed = list(pipeline.triggers.select_related("user").annotate(last=Max("runs")))
    last_runs = Run.objects.only("status").in_bulk([each.last for each in listed if each.last])
    context = {
        "pipeline": pipeline,
        "triggers": [
            {
                "trigger": each,
                "words": each.cron and cron.in_words(each.cron),
                "due": each.due and _local(each.due, each.zone),
                "upstream": visible.get(each.upstream_id or 0),
                "last": last_runs.get(each.last),
                "remark": _remark(each),
            }
            for each in listed
        ],
        "edited": edited,
        "kinds": Trigger.Kind.choices,
        "zones": cron.zones(),
        "others": [(pk, name) for pk, name in visible.items() if pk != pipeline.pk],
        "parameters": parameter_fields.shown(parameter_fields.applied(pipeline), edited.parameters),
        "is_applied": pipeline.revisions.exists(),
        "recipients": [(each, _remark(each)) for each in pipeline.recipients.all()],
        "can_mail": bool(settings.EMAIL_HOST),
        "watermarks": pipeline.watermarks.exclude(moved=None),
        "site": settings.SITE_URL or request.build_absolute_uri("/").rstrip("/"),
        **(_times(edited.cron, edited.zone) if edited.kind == Trigger.Kind.SCHEDULE else {}),
    }
    return render(request, "runs/automation.html", context | more, status=status)


def _remark(thing: Trigger | Recipient) -> Message | None:
    return msgspec.convert(thing.remark, Message) if thing.remark else None


def _local(moment: datetime, zone: str) -> str:
    local = moment.astimezone(ZoneInfo(zone))
    return f"{formats.date_format(local, 'D')} {formats.date_format(local)}, {local:%H:%M %Z}"


def _times(expression: str, zone: str) -> dict[str, Any]:
    try:
        expression = cron.checked(expression, zone, timezone.now())
    except Refused as refusal:
        return {"cron_problem": str(refusal)}
    coming = islice(cron.times(expression, zone, timezone.now()), _TIMES_SHOWN)
    return {"words": cron.in_words(expression), "times": [_local(each, zone) for each in coming]}


@pipeline_view
def times(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    return render(request, "runs/times.html", _times(request.GET.get("cron", ""), request.GET.get("zone", "").strip()))


@require_POST
@never_cache
@posting_needs(Right.RUN)
def act_on_trigger(request: HttpRequest, pipeline: Pipeline, trigger_id: int) -> HttpResponse:
    trigger, action = get_object_or_404(pipeline.triggers, pk=trigger_id), request.POST.get("action")
    triggers.require_say(request.user, trigger)
    if action == "pause":
        triggers.pause(trigger, request.user)
    elif action == "delete":
        triggers.delete(trigger, request.user)
    else:
        secret = triggers.new_secret(trigger) if action == "renew" and trigger.kind == Trigger.Kind.WEBHOOK else ""
        try:
            triggers.save(trigger, request.user)
        except Invalid as error:
            raise Refused(_reason(error)) from None
        return _saved(request, trigger, secret)
    return redirect(trigger)


@require_POST
@posting_needs(Right.RUN)
def add_recipient(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    address = request.POST.get("address", "")
    try:
        notices.add_recipient(pipeline, request.user, address)
    except (Refused, Invalid) as error:
        reason = str(error) if isinstance(error, Refused) else error.problems[0].message.render(_)
        return _page(request, pipeline, _blank(pipeline), 422, address=address, address_problem=reason)
    return redirect("automation", pipeline.pk)


@require_POST
@posting_needs(Right.RUN)
def act_on_recipient(request: HttpRequest, pipeline: Pipeline, recipient_id: int) -> HttpResponse:
    recipient = get_object_or_404(pipeline.recipients, pk=recipient_id)
    triggers.require_say(request.user, recipient)
    if request.POST.get("action") == "delete":
        audit.record(request.user, audit.Action.DELETED, recipient, pipeline.name)
        recipient.delete()
    elif not (failure := notices.send(recipient, None)):
        messages.success(request, _("A test notice was sent."))
    elif (host := refused_host(failure)) and not hosts.may_allow(request.user):
        hosts.allow_or_ask(request.user, host)
    return redirect("automation", pipeline.pk)


@require_POST
@pipeline_view
def reset_watermark(request: HttpRequest, pipeline: Pipeline, watermark_id: int) -> HttpResponse:
    watermarks.reset(get_object_or_404(pipeline.watermarks, pk=watermark_id), request.user)
    messages.success(request, _("The next run reads all rows again."))
    return redirect("automation", pipeline.pk)


urlpatterns = [
    path("", automation, name="automation"),
    path("times/", times, name="schedule-times"),
    path("triggers/<int:trigger_id>/", act_on_trigger, name="trigger"),
    path("recipients/", add_recipient, name="add-recipient"),
    path("recipients/<int:recipient_id>/", act_on_recipient, name="recipient"),
    path("watermarks/<int:watermark_id>/reset/", reset_watermark, name="reset-watermark"),
]
