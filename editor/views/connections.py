from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from pipelines.connecting import connections
from pipelines.connecting.hosts import may_allow
from pipelines.models import Connection
from pipelines.models.connections import Host
from pipelines.people import access, audit
from pipelines.people.access import Right
from transformers.problems import Invalid, RunFailed
from transformers.rest.addresses import Refused

from ..templatetags.stockpot import say
from . import hosts


@sensitive_post_parameters()
def listing(request: HttpRequest) -> HttpResponse:
    form = connections.ConnectionForm(request.user, request.POST or None)
    if form.is_valid():
        return _report_test(request, form.save())
    context = {
        "form": form,
        "connections": access.permitted(request.user, Connection).select_related("owner"),
        "Right": {each.name: each for each in Right},
        "hosts": Host.objects.select_related("user") if may_allow(request.user) else [],
    }
    if refused := request.session.pop("refused", None):
        context |= {"refused": refused["name"], "failure": hosts.failure(request, Refused(refused["host"]))}
    return render(request, "connections/list.html", context)


def _report_test(request: HttpRequest, connection: Connection) -> HttpResponse:
    try:
        connections.check(connection, request.user)
    except Refused as refusal:
        request.session["refused"] = {"name": connection.name, "host": refusal.host}
    except (Invalid, RunFailed) as error:
        cause = say(hosts.failure(request, error)["message"])
        messages.error(request, _("“%(name)s” does not work. %(cause)s") % {"name": connection.name, "cause": cause})
    else:
        is_api = connection.kind == Connection.Kind.HTTP
        text = _("The server of “%(name)s” answers.") if is_api else _("The connection “%(name)s” works.")
        messages.success(request, text % {"name": connection.name})
    return redirect("connections")


@require_POST
def test(request: HttpRequest, name: str) -> HttpResponse:
    connection = access.find(request.user, Connection, Right.RUN, name=name)
    hosts.allow_if_asked(request)
    return _report_test(request, connection)


@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    connection = access.find(request.user, Connection, Right.OWN, name=name)
    audit.record(request.user, audit.Action.DELETED, connection)
    connection.delete()
    return redirect("connections")
