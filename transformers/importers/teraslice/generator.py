"""`data_generator`: generated rows with Teraslice's default fields."""

from datetime import UTC, datetime

from ...document import Settings
from ...generating.generators import literal_pattern
from ...messages import _
from .draft import ANYTHING, COUNT, TEXT, Draft, Operation

_SLICE_SIZE = 5000
_IDS = {"base64url": "*" * 9, "hexadecimal": "%" * 8, "HEXADECIMAL": "^" * 8}


def _translate(draft: Draft, settings: Settings) -> None:
    columns: list[Settings] = [
        {"name": "ip", "generator": "ipv4"},
        {"name": "userAgent", "generator": "user_agent"},
        {"name": "url", "generator": "url"},
        {"name": "uuid", "generator": "uuid"},
        {"name": settings["date_key"], "generator": "instant", **_period(draft, settings)},
        {"name": "ipv6", "generator": "ipv6"},
        {"name": "location", "generator": "location"},
        {"name": "bytes", "generator": "integer", "min": 7850, "max": 5642867},
    ]
    if "set_id" in settings:
        pattern = literal_pattern(settings.get("id_start_key", "")) + _IDS[settings["set_id"]]
        columns.append({"name": "id", "generator": "pattern", "pattern": pattern})
    draft.table["source"] = {"type": "generated", "size": settings["size"], "columns": columns}
    draft.sliced = settings["size"] > _SLICE_SIZE
    draft.columns()  # so that a date that cannot be read is reported here
    draft.note(_("The rows follow from a seed, so every run makes the same ones."))
    if settings.get("delay"):
        draft.add("delay", ms=round(settings["delay"] * 1000), batch_size=_SLICE_SIZE)


def _period(draft: Draft, settings: Settings) -> Settings:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    if settings.get("format") in ("isoBetween", "utcBetween"):
        return {"min": settings.get("start", "1970-01-01"), "max": settings.get("end", now)}
    draft.note(_("“%(name)s” holds the time of this import, not that of the run.", name=settings["date_key"]))
    return {"min": now, "max": now}


OPERATION = Operation(
    _translate,
    {
        "size": COUNT | {"default": 5000},
        "start": TEXT,
        "end": TEXT,
        "format": {"enum": ["dateNow", "utcDate", "isoBetween", "utcBetween"]},
        "date_key": TEXT | {"default": "created"},
        "set_id": {"enum": list(_IDS)},
        "id_start_key": {"type": "string"},
        "stress_test": ANYTHING,  # only makes Teraslice faster
        "delay": {"type": "number", "minimum": 0, "maximum": 3600},
    },
    refused=["json_schema"],  # a JavaScript module
)
