"""The tasks for which the built-in engines offer a few lines to start from."""

from ..messages import _
from .interface import Snippet

_TITLES = {
    "fill_down": _("Fill down from the previous row"),
    "running_total": _("Keep a running total"),
    "skip": _("Drop a row"),
    "abort": _("Stop reading"),
    "fail": _("Fail a row"),
    "split": _("Split a row into several"),
    "generate": _("Generate rows"),
    "look_up": _("Look up in another table"),
    "log": _("Write to the log"),
}


def titled(**code: str) -> list[Snippet]:
    return [Snippet(title, code[task]) for task, title in _TITLES.items()]
