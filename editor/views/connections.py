from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from pipelines import connections
from pipelines.models import Connection
from transformers.problems import Invalid

from ..templatetags.stockpot import say


@sensitive_post_parameters()
def listing(request: HttpRequest) -> HttpResponse:
    form = connections.ConnectionForm(request.user, request.POST or None)
    if form.is_valid():
        _report_test(request, form.save())
        return redirect("connections")
    context = {"form": form, "connections": Connection.objects.usable_by(request.user)}
    return render(request, "connections/list.html", context)


def _report_test(request: HttpRequest, connection: Connection) -> None:
    try:
        connections.check(connection)
        messages.success(request, _("The connection “%(name)s” works.") % {"name": connection.name})
    except Invalid as error:
        cause = say(error.problems[0].message)
        messages.error(request, _("“%(name)s” does not work. %(cause)s") % {"name": connection.name, "cause": cause})


@require_POST
def test(request: HttpRequest, name: str) -> HttpResponse:
    _report_test(request, get_object_or_404(Connection.objects.usable_by(request.user), name=name))
    return redirect("connections")


@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    get_object_or_404(Connection, name=name, owner=request.user).delete()
    return redirect("connections")
