"""The page on which an owner shares a pipeline, a saved cookbook or a connection."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from pipelines.models import Connection, Pipeline
from pipelines.models.cookbooks import SavedCookbook
from pipelines.people import access, sharing
from pipelines.people.access import Right
from pipelines.refusals import Refused

from .access import number


@dataclass(frozen=True)
class _Offer:
    right: Right
    label: Any
    meaning: Any


_USE = pgettext_lazy("right", "Use")
_OFFERS = {
    Pipeline: [
        _Offer(Right.VIEW, Right.VIEW.label, gettext_lazy("See its steps, uploads and previews. Download results.")),
        _Offer(Right.RUN, Right.RUN.label, gettext_lazy("Also start, schedule, cancel and retry applied revisions.")),
        _Offer(Right.EDIT, Right.EDIT.label, gettext_lazy("Also change it, upload files and apply.")),
    ],
    SavedCookbook: [
        _Offer(Right.VIEW, _USE, gettext_lazy("Copy it into their own pipelines.")),
        _Offer(Right.EDIT, Right.EDIT.label, gettext_lazy("Also save over it.")),
    ],
    Connection: [
        _Offer(Right.VIEW, Right.VIEW.label, gettext_lazy("See its name and kind.")),
        _Offer(Right.RUN, _USE, gettext_lazy("Also read and write through it, in any pipeline of theirs.")),
        _Offer(Right.EDIT, Right.EDIT.label, gettext_lazy("Also replace its details, which nobody is ever shown.")),
    ],
}


def pipeline(request: HttpRequest, pipeline_id: int) -> HttpResponse:
    thing = access.find(request.user, Pipeline, Right.OWN, pk=pipeline_id)
    note = _("Connections are not shared with it. Each person previews and runs with their own right to use them.")
    return _page(request, thing, {"back": thing.get_absolute_url(), "note": note})


def cookbook(request: HttpRequest, cookbook_id: int) -> HttpResponse:
    thing = access.find(request.user, SavedCookbook, Right.OWN, pk=cookbook_id)
    return _page(request, thing, {"back": reverse("home")})


def connection(request: HttpRequest, name: str) -> HttpResponse:
    thing = access.find(request.user, Connection, Right.OWN, name=name)
    note = _("An administrator has let everyone use this connection.") if thing.shared else ""
    return _page(request, thing, {"back": reverse("connections"), "note": note})


def _page(request: HttpRequest, thing: Any, context: dict[str, Any]) -> HttpResponse:
    if request.method == "POST":
        try:
            _change(request, thing)
        except Refused as refusal:
            messages.error(request, str(refusal))
        return redirect(request.path)
    context |= {
        "thing": thing,
        "offers": _OFFERS[type(thing)],
        "shares": thing.shares.select_related("user", "group"),
        "people": _people().exclude(pk=thing.owner_id).order_by("username"),
        "groups": Group.objects.order_by("name"),
    }
    return render(request, "account/sharing.html", context)


def _people() -> Any:
    return get_user_model().objects.filter(is_active=True)


def _change(request: HttpRequest, thing: Any) -> None:
    if "remove" in request.POST:
        if given := thing.shares.filter(pk=number(request.POST["remove"])).first():
            sharing.unshare(request.user, given)
        return
    kind, _colon, holder_id = request.POST.get("holder", "").partition(":")
    holder = (Group.objects if kind == "group" else _people()).filter(pk=number(holder_id)).first()
    right = next((each.right for each in _OFFERS[type(thing)] if each.right == number(request.POST.get("right"))), None)
    if not holder or not right:
        raise Refused(_("Choose a person or a group, and what they may do."))
    sharing.share(request.user, thing, holder, right)
