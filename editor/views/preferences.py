from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from pipelines.models.preferences import Preferences
from pipelines.people import preferences


class _Choices(forms.Form):
    language = forms.ChoiceField(
        label=_("Language"),
        required=False,
        choices=lambda: [("", _("Follow the browser")), *settings.LANGUAGES],
        help_text=_("For pages, messages and logs. Data, formulas and stored settings never change with it."),
    )
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        widget=forms.Select({"translate": "no"}),
        choices=lambda: [(name, name.replace("_", " ")) for name in sorted(preferences.time_zones())],
        help_text=_("For the times of runs, revisions and logs. Times in your data are not converted."),
    )


def choose(request: HttpRequest) -> HttpResponse:
    form = _Choices(request.POST or None, initial=forms.model_to_dict(preferences.of(request.user)))
    if not form.is_valid():
        return render(request, "account/preferences.html", {"form": form})
    Preferences.objects.update_or_create(pk=request.user.pk, defaults=form.cleaned_data)
    return redirect("preferences")
