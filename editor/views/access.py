"""What the views of a pipeline share: finding it, and answering a refusal or a conflict."""

import socket
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import push_url, reswap, retarget

from pipelines.models import Pipeline
from pipelines.refusals import Conflict, Refused
from transformers.document import Document

View = Callable[..., HttpResponseBase]


def pipeline_view(view: View) -> View:
    """Gives the view the user's pipeline in place of its id. Anyone else's does not exist."""

    @wraps(view)
    def wrapper(request: HttpRequest, pipeline_id: int, **more: Any) -> HttpResponseBase:
        pipeline = get_object_or_404(Pipeline.objects.visible_to(request.user), pk=pipeline_id)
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
