"""Allowing a private host. The button in a refusal repeats the refused action with `allow` added to it."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from pipelines.connecting import hosts
from pipelines.models.connections import Host
from pipelines.people import audit
from transformers.messages import Message
from transformers.problems import Invalid, RunFailed
from transformers.rest.addresses import refused_host


def allow_if_asked(request: HttpRequest) -> None:
    if name := request.POST.get("allow"):
        hosts.allow_or_ask(request.user, name)


def failure(request: HttpRequest, cause: Invalid | RunFailed | Message) -> dict[str, Any]:
    """What `connections/failure.html` shows."""
    if isinstance(cause, Invalid):
        cause = cause.problems[0].message
    message = cause.message if isinstance(cause, RunFailed) else cause
    host = refused_host(message)
    known = Host.objects.filter(name=host).first() if host else None
    return {
        "message": message,
        "host": None if known and known.allowed else host,
        "is_asked_for": bool(known),
        "may_allow": hosts.may_allow(request.user),
    }


@require_POST
def decide(request: HttpRequest) -> HttpResponse:
    if not hosts.may_allow(request.user):
        raise PermissionDenied
    allow_if_asked(request)
    if removed := Host.objects.filter(name=request.POST.get("remove", "")).first():
        audit.record(request.user, audit.Action.DELETED, removed)
        removed.delete()
    return redirect("connections")
