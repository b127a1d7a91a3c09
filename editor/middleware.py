from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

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


def sign_in_on_whole_page(get_response: Handler) -> Handler:
    """When a session has ended, htmx would otherwise put the sign-in page inside the grid."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        to_sign_in = response.headers.get("Location", "").startswith(reverse("sign-in") + "?")
        return HttpResponseClientRefresh() if to_sign_in and "HX-Request" in request.headers else response

    return middleware
