"""A user's API tokens."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.models.tokens import Token
from pipelines.people import audit


def listing(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "").strip()[:100]
    secret = Token.issue(request.user, name) if name else ""
    tokens = Token.objects.filter(user=request.user.pk)
    return render(request, "account/tokens.html", {"tokens": tokens, "secret": secret})


@require_POST
def revoke(request: HttpRequest, number: int) -> HttpResponse:
    token = get_object_or_404(Token, user=request.user, pk=number)
    audit.record(request.user, audit.Action.DELETED, token)
    token.delete()
    messages.success(request, _("The token “%(name)s” was revoked.") % {"name": token.name})
    return redirect("tokens")
