"""Previews take turns, so that on a busy server one that the next keystroke has overtaken costs nothing."""

import threading
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from .access import View, abandoned

_PATIENCE_SECONDS = 0.25  # after which a preview goes ahead beside a slow one
_turn = threading.Semaphore()


def in_turn(view: View) -> View:
    @wraps(view)
    def wrapper(request: HttpRequest, **more: Any) -> HttpResponseBase:
        has_turn = _turn.acquire(timeout=_PATIENCE_SECONDS)
        try:
            return HttpResponse(status=204) if abandoned(request)() else view(request, **more)
        finally:
            if has_turn:
                _turn.release()

    return wrapper
