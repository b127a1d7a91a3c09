"""Changing a password, and setting a forgotten one by a link."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views
from django.contrib.auth.forms import PasswordResetForm
from django.core.cache import cache
from django.http import HttpResponse
from django.urls import reverse_lazy
from django.utils.translation import gettext as _

from pipelines.people import audit, lockout

_SECONDS_BETWEEN_MAILS = 300


class Change(views.PasswordChangeView):
    template_name = "account/password.html"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        audit.record(form.user, audit.Action.PASSWORD, form.user)
        messages.success(self.request, _("Your password was changed. Other browsers have been signed out."))
        return super().form_valid(form)


class _ResetForm(PasswordResetForm):
    def get_users(self, email: str) -> list[Any]:
        return [each for each in super().get_users(email) if cache.add(f"reset/{each.pk}", 1, _SECONDS_BETWEEN_MAILS)]


class Forgotten(views.PasswordResetView):
    template_name = "account/forgotten.html"
    subject_template_name = "account/reset_subject.txt"
    email_template_name = "account/reset_mail.txt"
    form_class = _ResetForm
    success_url = reverse_lazy("sign-in")

    def get_context_data(self, **more: Any) -> dict[str, Any]:
        return super().get_context_data(sends_mail=bool(settings.EMAIL_HOST), **more)

    def form_valid(self, form: Any) -> HttpResponse:
        if not settings.EMAIL_HOST:
            return self.form_invalid(form)
        messages.info(self.request, _("If an account has this address, a link is on its way."))
        return super().form_valid(form)


class Reset(views.PasswordResetConfirmView):
    template_name = "account/reset.html"
    success_url = reverse_lazy("sign-in")

    def form_valid(self, form: Any) -> HttpResponse:
        lockout.unlock(form.user.get_username())
        audit.record(form.user, audit.Action.PASSWORD, form.user)
        messages.success(self.request, _("Your password is set. Sign in with it."))
        return super().form_valid(form)
