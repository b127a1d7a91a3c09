"""The operations that work on a batch as a whole."""

from ... import types
from ...document import Settings
from ...messages import Message, _
from ...problems import invalid
from ...types import Column
from .draft import ANYTHING, COUNT, OTHERS, SELECTORS, TEXT, Draft, Operation, field_in
from .field_operations import KEY, key_column
from .formulas import of_column

_PERCENT = {"type": "integer", "minimum": 0, "maximum": 100, "default": 100}


def _stdout(draft: Draft, settings: Settings) -> None:
    limit = {"limit": settings["limit"]} if settings.get("limit") else {}
    hidden = {"without": [SELECTORS]} if draft.carries_selectors else {}
    spread = {"spread": OTHERS} if draft.carries_others else {}
    draft.add("stdout", **limit, **hidden, **spread, skip_nulls=True)
    if limit:
        draft.note_whole_table()


def _delay(draft: Draft, settings: Settings) -> None:
    draft.add("delay", ms=settings["ms"])


def _passing(reason: Message, *settings: str) -> Operation:
    def translate(draft: Draft, given: Settings) -> None:
        draft.add("noop")
        draft.note(reason)

    return Operation(translate, dict.fromkeys(settings, ANYTHING))


def _existing(draft: Draft, name: str) -> Column:
    columns = draft.columns()
    if column := field_in(columns, name):
        return column
    raise invalid(types.no_such_column(name, [each.name for each in columns]), "field")


def _sort(draft: Draft, settings: Settings) -> None:
    column = _existing(draft, settings["field"])
    draft.add("sort", by=[{"column": column.name, "descending": settings["order"] == "desc"}])
    draft.note_whole_table()
    if column.type.kind == "json":
        draft.note(_("“%(name)s” holds mixed values, which are sorted by their JSON text.", name=column.name))


def _dedupe(draft: Draft, settings: Settings) -> None:
    column = _existing(draft, settings["field"]) if "field" in settings else key_column(draft, "field")
    draft.add("remove_duplicates", columns=[column.name])
    draft.note_whole_table()


def _count_unique(draft: Draft, settings: Settings) -> None:
    name = settings["field"]
    key = key_column(draft, "field", name) if settings["is_meta_field"] else _existing(draft, name)
    if key.name != "_key":
        draft.put("_key", of_column(key).formula)
    totals = {"count": "count(*)"}
    for column in draft.columns():
        if column.name in settings["preserve_fields"] and column.name != "_key":
            totals[column.name] = "last({0}) FILTER (WHERE {0} IS NOT NULL)".format(of_column(column).formula)
    draft.carries_selectors = False
    draft.add("aggregate", group_by=["_key"], columns=totals)
    draft.note_whole_table()


def _sample_random(draft: Draft, settings: Settings) -> None:
    draft.add("sample", percent=settings["probability_to_keep"])
    draft.note(_("The sample follows from a seed, so every run picks the same rows."))


def _sample_exact(draft: Draft, settings: Settings) -> None:
    draft.add("sample", percent=settings["percent_kept"])
    draft.note(_("The percentage is now each row's chance, and the rows keep their order."))


_BATCHING = _("Stockpot makes its own batches, so the records just pass.")
OPERATIONS = {
    "noop": Operation(lambda draft, settings: draft.add("noop")),
    "delay": Operation(_delay, {"ms": COUNT | {"default": 100, "maximum": 3_600_000}}),
    "stdout": Operation(_stdout, {"limit": COUNT}),
    "collect": _passing(_BATCHING, "size", "wait"),
    "accumulate": _passing(_BATCHING, "empty_after", "flush_data_on_shutdown"),
    "json_parser": _passing(_("The reader has parsed the records already, so they just pass.")),
    "count_by_field": _passing(_("No metrics are kept, so the records just pass."), "field", "collect_metrics"),
    "sort": Operation(_sort, {"field": TEXT, "order": {"enum": ["asc", "desc"], "default": "asc"}}, ["field"]),
    "dedupe": Operation(_dedupe, {"field": TEXT}, refused=["adjust_time"]),
    "count_unique": Operation(
        _count_unique,
        {
            "field": KEY,
            "is_meta_field": {"type": "boolean", "default": True},
            "preserve_fields": {"type": "array", "items": TEXT, "default": []},
        },
    ),
    "sample_random": Operation(_sample_random, {"probability_to_keep": _PERCENT}),
    "sample_exact": Operation(_sample_exact, {"percent_kept": _PERCENT}),
}
