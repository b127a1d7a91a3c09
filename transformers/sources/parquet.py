from collections.abc import Sequence
from itertools import groupby

from .. import schema, types
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import Message, _, gettext_noop
from ..problems import invalid
from ..reading import pinning
from ..reading.by_name import join_by_name
from ..reading.files import each_file, notes_by_file
from ..reading.parquet_file import open_parquet
from ..reading.parquet_values import Value, plain, widened
from ..reading.typed_text import pins_of
from ..rows import ROW_NUMBER, Fault, Rows
from ..types import Column, Type


def read(context: Context, settings: Settings) -> Rows:
    files = each_file(context, settings, lambda path: open_parquet(context, path, settings["binary"]))
    runs = [list(run) for _like, run in groupby(files, lambda each: (each.names, each.values, each.beside))]
    joined = join_by_name(run[0].names for run in runs)
    pins = pins_of(joined.names, settings)
    rows = Rows("", [], files=[str(file.path) for file in files], count=sum(file.count for file in files))
    rows.is_numbered = len(files) == 1
    selects = [[ROW_NUMBER] * rows.is_numbered for _run in runs]
    unmet: dict[int, Settings] = {}
    for at, name in enumerate(joined.names):
        found = {
            number: run[0].values[own[at]]
            for number, (run, own) in enumerate(zip(runs, joined.positions, strict=True))
            if at in own and not run[0].values[own[at]].type.blank
        }
        pin = pins.get(name.casefold())
        kinds = {each.type for each in found.values()}
        if pin and not (len(kinds) == 1 and pinning.is_met(pin, *kinds)):
            type = types.JSON if pin["type"] == "json" else types.TEXT
            pin = pinning.for_numbers(pin) if types.TEXT in kinds and any(each.is_number for each in kinds) else pin
            found = {number: _for_pin(value, pin) for number, value in found.items()}
            unmet |= {at: pin} if type == types.TEXT else {}
        else:
            type = _common_type(name, list(found.values()))
        found = {number: each if each.type == type else widened(each, type) for number, each in found.items()}
        rows.columns.append(Column(name, type, f"k{at}"))
        for number, items in enumerate(selects):
            items.append(f"{found[number].sql if number in found else f'CAST(NULL AS {type.sql})'} AS k{at}")
        for reason in dict.fromkeys(reason for value in found.values() for _condition, reason in value.faults):
            shown = Column(name, types.TEXT, f"x{len(rows.faults)}")
            rows.faults.append(Fault(f"{shown.id} IS NOT NULL", reason, (shown,)))
            for number, items in enumerate(selects):
                items.append(f"{_text_if_faulty(found.get(number), reason)} AS {shown.id}")
    rows.relation = " UNION ALL ".join(
        f"SELECT {', '.join(items)} FROM {run[0].relation([file.path for file in run])}"
        for items, run in zip(selects, runs, strict=True)
    )
    rows.notes = notes_by_file([(file.path.name, file.notes) for file in files]) + joined.notes
    return pinning.with_pins(context, rows, unmet)


def _for_pin(value: Value, pin: Settings) -> Value:
    if pin["type"] == "json":
        return plain(value.json, types.JSON)
    return plain(pinning.number_text(value.text, pin) if value.type.is_number else value.text, types.TEXT)


def _common_type(name: str, values: Sequence[Value]) -> Type:
    found = list(dict.fromkeys(value.type for value in values)) or [types.BLANK]
    if len(found) == 1:
        return found[0]
    if all(each.is_number for each in found):
        return types.FLOAT if types.FLOAT in found else types.decimal(max(each.scale for each in found))
    message = _(
        "The column “%(name)s” is %(first)s in one file and %(second)s in another. Pin its type.",
        name=name,
        first=found[0].label,
        second=next(each for each in found if each.kind != found[0].kind).label,
    )
    raise invalid(message, "columns")


def _text_if_faulty(value: Value | None, reason: Message) -> str:
    condition = next((each for each, why in value.faults if why == reason), None) if value else None
    return f"CASE WHEN {condition} THEN {value.text} END" if value and condition else "CAST(NULL AS VARCHAR)"


ENTRY = Source(
    label=_("Parquet file"),
    help=_("A columnar file that brings its own types."),
    suffixes=[".parquet", ".parq", ".pq"],
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("With * in the name, all matching files are read as one table.")),
            "binary": schema.choice(
                gettext_noop("Read bytes as"),
                gettext_noop("How a column of raw bytes becomes text."),
                {"base64": gettext_noop("Base64"), "hex": gettext_noop("Hexadecimal"), "text": gettext_noop("UTF-8")},
                default="base64",
                x_advanced=True,
            ),
            "columns": pinning.SETTING,
        },
        required=["path"],
    ),
    read=read,
)
