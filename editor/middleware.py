from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import get_language
from django_htmx.http import HttpResponseClientRefresh

from pipelines.people import preferences

Handler = Callable[[HttpRequest], HttpResponse]
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = _POLICY
        # Pages show private data and a draft's version, so neither a cache nor the Back button may keep them.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def account_preferences(get_response: Handler) -> Handler:
    """The account's choice goes before the browser's, which Django's middleware has applied."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with preferences.applied(request.user):
            request.LANGUAGE_CODE = get_language()
            response = get_response(request)
        response.headers.setdefault("Content-Language", request.LANGUAGE_CODE)
        return response

    return middleware


def sign_in_on_whole_page(get_response: Handler) -> Handler:
    """When a session has ended, htmx would otherwise put the sign-in page inside the grid."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        to_sign_in = response.headers.get("Location", "").startswith(reverse("sign-in") + "?")
        return HttpResponseClientRefresh() if to_sign_in and "HX-Request" in request.headers else response

    return middleware
