"""What the views of a pipeline share: finding it, and answering a refusal or a conflict."""

import socket
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django_htmx.http import push_url, reswap, retarget

from pipelines.models import Pipeline
from pipelines.people import access
from pipelines.people.access import Right
from pipelines.refusals import Conflict, Refused
from transformers.document import Document

View = Callable[..., HttpResponseBase]


def pipeline_view(view: View, to_post: Right = Right.EDIT, to_get: Right = Right.VIEW) -> View:
    """Gives the view the pipeline in place of its id, acting as the user. Reading needs View, and all else Edit."""

    @wraps(view)
    def wrapper(request: HttpRequest, pipeline_id: int, **more: Any) -> HttpResponseBase:
        right = to_get if request.method in ("GET", "HEAD") else to_post
        pipeline = access.find(request.user, Pipeline, right, pk=pipeline_id)
        try:
            response = view(request, pipeline, **more)
        except Conflict:
            return as_banner(render(request, "editor/conflict.html", {"pipeline": pipeline, **more}, status=409))
        except Refused as refusal:
            messages.error(request, str(refusal))
            return back(request, pipeline)
        if request.method == "POST":
            response.headers["X-Version"] = str(pipeline.version)
        return response

    return wrapper


def posting_needs(right: Right) -> Callable[[View], View]:
    """`pipeline_view`, for a view whose posts need another right than Edit."""
    return partial(pipeline_view, to_post=right)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    """A script gets the reason as text, to show it over the page."""
    reason = str(exception) or _("You do not have the permission for this.")
    if request.headers.get("Sec-Fetch-Mode", "navigate") != "navigate" or "HX-Request" in request.headers:
        return HttpResponse(reason, "text/plain; charset=utf-8", 403)
    return render(request, "403.html", {"reason": reason}, status=403)


def as_banner(response: HttpResponse) -> HttpResponse:
    """Shows the response over the page, so that whatever was typed stays there."""
    return push_url(reswap(retarget(response, "#alerts"), "innerHTML"), False)


def back(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    page = request.headers.get("HX-Current-URL", "")
    return redirect(page if url_has_allowed_host_and_scheme(page, request.get_host()) else pipeline)


def version(request: HttpRequest) -> int:
    """The version of the draft that the page shows."""
    return number(request.headers.get("X-Version"), -1)


def number(text: object, otherwise: int = 0) -> int:
    return int(text) if isinstance(text, str) and text.isdecimal() and len(text) < 16 else otherwise


def table_of(document: Document, index: int) -> Document:
    if index >= len(document["tables"]):
        raise Http404
    table: Document = document["tables"][index]
    return table


def position_of(table: Document, part: str) -> int:
    if not 0 < number(part) <= len(table["steps"]):
        raise Http404
    return int(part) - 1


def abandoned(request: HttpRequest) -> Callable[[], bool]:
    """Tells whether the browser has given up on the request, as it does on the next keystroke."""
    client = request.META.get("gunicorn.socket")

    def is_closed() -> bool:
        try:
            return client is not None and client.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        except BlockingIOError:
            return False
        except OSError:
            return True

    return is_closed
