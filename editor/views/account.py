from django.conf import settings
from django.contrib.auth import get_user_model, login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.debug import sensitive_post_parameters

from pipelines.people import invitations


def _is_new() -> bool:
    return not get_user_model().objects.exists()


sign_in = LoginView.as_view(template_name="account/sign_in.html", extra_context={"is_new": _is_new})


@login_not_required
@transaction.atomic
def setup(request: HttpRequest, token: str) -> HttpResponse:
    """The one-time link that `serve` prints."""
    file = settings.SETUP_TOKEN_FILE
    if not (_is_new() and file.exists() and constant_time_compare(token, file.read_text().strip())):
        raise Http404
    form = UserCreationForm(request.POST or None)  # type: ignore[var-annotated]
    if not form.is_valid():
        return render(request, "account/setup.html", {"form": form})
    form.instance.is_staff = form.instance.is_superuser = True
    login(request, form.save())
    file.unlink()
    return redirect("home")


@login_not_required
@sensitive_post_parameters()
def join(request: HttpRequest, token: str) -> HttpResponse:
    """An invitation's link."""
    if invitation := invitations.presented(token):
        form = UserCreationForm(request.POST or None)  # type: ignore[var-annotated]
        if not form.is_valid():
            return render(request, "account/join.html", {"form": form, "invitation": invitation})
        if invitations.accept(invitation, user := form.save(commit=False)):
            login(request, user)
            return redirect("home")
    return render(request, "account/join.html", status=404)
