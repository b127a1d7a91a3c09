"""From an answer to the JSON text of each column, in one row or in a row for each entry of a list."""

import re
from decimal import Decimal

from ..document import Settings
from ..messages import _, shortened
from ..problems import Invalid, Problem, invalid, within
from ..reading.json_nodes import Node
from . import paths
from .exchange import ROWS_PER_ANSWER, Reply, Request, excerpt
from .paths import Misshapen, Path

# The status, the fault, its detail, the request if it failed, whether a list was empty, and then the columns.
Result = tuple[int | str | bool | None, ...]
LEADING = 5
_WITH_EXPONENT = re.compile(r"-?[0-9.]+[eE][-+]?0*[0-9]{1,2}")


class Extraction:
    def __init__(self, settings: Settings) -> None:
        self._rows: Path | None = None
        self._columns: list[tuple[Path, bool, str]] = []  # the path, whether it starts at the entry, and the type
        problems: list[Problem] = []
        if "rows" in settings:
            with within("rows"):
                self._rows = paths.compiled(settings["rows"])
        for position, column in enumerate(settings.get("columns", [])):
            try:
                with within("columns", position, "path"):
                    self._columns.append((*self._path(column["path"]), column["type"]))
            except Invalid as error:
                problems += error.problems
        if problems:
            raise Invalid(*problems)
        self._nulls = (None,) * len(self._columns)
        self.unanswered: list[Result] = [(None,) * LEADING + self._nulls]

    def _path(self, text: str) -> tuple[Path, bool]:
        rows = self._rows
        if rows and not rows.is_singular and (text + ".").startswith((rows.text + ".", rows.text + "[")):
            text = "@" + text.removeprefix(rows.text)
        if not text.startswith("@"):
            return paths.compiled(text), False
        if not rows:
            raise invalid(_("@ is the entry of a list that becomes rows, and none is chosen. Start with $."))
        return paths.compiled("$" + text[1:]), True

    def results(self, reply: Reply, request: Request | None) -> list[Result]:
        if reply.fault:
            shown = request and f"{request.method} {request.url}"
            return [(reply.status, reply.fault, reply.detail, shown, None, *self._nulls)]
        # These two statuses promise no content, whereas a 200 without any is not what was asked for.
        if not (self._columns or self._rows) or reply.status in (204, 205):
            return [(reply.status, None, None, None, True, *self._nulls)]
        try:
            root = paths.document(reply.body)
            entries = list(map(Node, self._rows.entries(root))) if self._rows else [root]
            if len(entries) > ROWS_PER_ANSWER:
                raise Misshapen(_("Its list has more than %(limit)s entries.", limit=ROWS_PER_ANSWER))
            shared = [None if own else _value(path, root, kind) for path, own, kind in self._columns]
            if not (self._rows and entries):
                return [(reply.status, None, None, None, not entries, *shared)]
            return [(reply.status, None, None, None, False, *self._of_entry(entry, shared)) for entry in entries]
        except Misshapen as error:
            return self.results(Reply(reply.status, fault="shape", detail=shortened(str(error))), request)
        except ValueError:
            return self.results(Reply(reply.status, fault="syntax", detail=excerpt(reply.body)), request)

    def _of_entry(self, entry: Node, shared: list[str | None]) -> list[str | None]:
        return [
            _value(path, entry, kind) if own else value
            for (path, own, kind), value in zip(self._columns, shared, strict=True)
        ]


def _value(path: Path, node: Node, kind: str) -> str | None:
    found = path.find(node)
    if kind == "json" and not path.is_singular:
        return "[" + ",".join(map(paths.text_of, found)) + "]"
    if len(found) > 1:
        raise Misshapen(
            _(
                "%(path)s finds %(count)s values. A column of type JSON takes them all.",
                path=path.text,
                count=len(found),
            )
        )
    if not found:
        return None
    text = paths.text_of(found[0])
    # Many servers write 12000000 as 1.2E7, which is the same number.
    return f"{Decimal(text):f}" if kind in ("integer", "decimal") and _WITH_EXPONENT.fullmatch(text) else text
