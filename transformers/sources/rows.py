from decimal import Decimal
from typing import Any

import msgspec

from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings, to_json
from ..messages import _, gettext_noop
from ..reading import pinning
from ..reading.json_files import Records
from ..reading.json_table import read_records
from ..rows import Rows
from ..types import LARGEST_SCALE


def read(context: Context, settings: Settings) -> Rows:
    texts = [_spelled(row).encode() for row in settings["rows"]]
    return read_records(context, settings, Records(lambda: enumerate(texts, 1)))


def _spelled(row: Settings) -> str:
    text = to_json(row)
    return to_json(_without_exponents(row)) if "E-" in text else text


def _without_exponents(value: Any) -> Any:
    """Python spells 0.0000001 as 1E-7, which would make it a float."""
    if isinstance(value, dict):
        return {key: _without_exponents(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_exponents(each) for each in value]
    if isinstance(value, Decimal) and -LARGEST_SCALE <= value.adjusted() < 0:
        return msgspec.Raw(f"{value:f}".encode())
    return value


ENTRY = Source(
    label=_("Typed-in rows"),
    help=_("A few rows kept in the pipeline itself, such as a lookup table."),
    settings=schema.record(
        {
            "rows": schema.field(
                "array",
                gettext_noop("Rows"),
                gettext_noop('A list of records, such as [{"code": "DE", "rate": 0.19}].'),
                items={"type": "object"},
                x_widget="json",
            ),
            "columns": pinning.SETTING,
        },
        required=["rows"],
    ),
    read=read,
)
