"""A DFASDL's tables as sources, targets and target columns."""

import re
from collections.abc import Sequence

from ..document import Document, Settings
from ..messages import _, shortened
from ..problems import invalid
from ..types import LARGEST_SCALE
from .tensei_chains import Note, date_pattern
from .tensei_dfasdl import NUMBERS, TEXTS, Element, Table, count

# A format that is one group of digits and marks, and so takes no part of a cell away.
_JUST_A_NUMBER = re.compile(r"\^?\((?:\\[d.,+-]|\(\?:|[-+*?.,\[\]{}|)0-9])*\)\$?")


def cookbook(name: str, columns: Sequence[Settings], recipes: Sequence[Settings]) -> Settings:
    return {"type": "cookbook", "name": name, "columns": list(columns), "recipes": list(recipes)}


def one_to_one(mappings: Sequence[Settings]) -> list[Settings]:
    return [{"mode": "one_to_one", "mappings": list(mappings)}]


def mapping(sources: Sequence[str], targets: Sequence[str], chain: Sequence[Settings] = (), **more: object) -> Settings:
    parts = {"sources": list(sources), "targets": list(targets), **more, "transformers": list(chain)}
    return {name: part for name, part in parts.items() if part}


def parameter(table: Table) -> str:
    return re.sub(r"[{}=]", "_", table.dfasdl).strip() or "_"


def _file(table: Table) -> Settings:
    signs = {column.attributes.get("stop-sign", "") for column in table.columns[:-1]}
    plain = {"\t" if sign == r"\t" else re.sub(r"^\\(\W)$|^\[(.)\]$", r"\1\2", sign) for sign in signs}
    delimiter = min(plain, default="\x1f")  # with one column, a separator that no text holds
    last = table.columns[-1].attributes.get("stop-sign", "")
    if len(plain) > 1 or len(delimiter) != 1 or re.sub(r"\\[rn]|[\r\n?|()]", "", last):
        message = _(
            "The columns of “%(name)s” end at %(signs)s. A CSV file has one separator of one character.",
            name=table.dfasdl,
            signs=shortened(", ".join(f"“{sign}”" for sign in sorted(signs | {last} - {""}))),
        )
        raise invalid(message)
    return {"type": "csv", "path": "{{" + parameter(table) + "}}", "delimiter": delimiter, "encoding": table.encoding}


def _database(table: Table, note: Note) -> Settings:
    note(_("The database “%(name)s” is reached through a connection of that name.", name=table.dfasdl))
    return {"type": "database", "connection": table.dfasdl}


def reading(table: Table, note: Note) -> Document:
    """A source, and the steps that give its columns the names and values that Tensei's elements have."""
    columns, chains, pins = [], [], {}
    for position, element in enumerate(table.columns, 1):
        stored = f"column_{position}" if table.is_file else element.stored_name
        pins[stored], chain = _from_cell(element, note) if table.is_file else ("", [])
        if "format" in element.attributes and not table.is_file:
            note(_("The format of “%(name)s” is not applied.", name=element.id))
        default = {} if table.is_file else _default(element)
        columns.append({"name": element.name, **_text_rules(element, note), **default})
        chains.append(mapping([stored], [element.name], chain))
    if table.is_file:
        if "filter" in table.attributes:
            note(_("The filter on the file “%(name)s” is not carried over.", name=table.name))
        rows = {"header_row": 0, "first_row": table.header_lines + 1, "footer_rows": 0}
        source = _file(table) | {"quote": "", **rows, "columns": pins}
    elif "db-select" in table.attributes or "filter" in table.attributes:
        whole = f"SELECT * FROM {table.id} WHERE {table.attributes.get('filter')}"
        source = _database(table, note) | {"query": table.attributes.get("db-select", whole)}
    else:
        source = _database(table, note) | {"table": table.id}
    steps = [cookbook("Read the elements", columns, one_to_one(chains))]
    if table.is_file and all(len(each) == 1 for each in columns) and not any("transformers" in each for each in chains):
        steps = [
            {"type": "rename_columns", "columns": dict(zip(pins, (each["name"] for each in columns), strict=True))}
        ]
    if most := count(table.attributes, "max") or count(table.attributes, "count"):
        steps.insert(0, {"type": "limit", "rows": most})
    return {"source": source, "steps": steps}


def _from_cell(element: Element, note: Note) -> tuple[Settings | str, list[Settings]]:
    """The pin of a file's column, and the chain that finishes its value."""
    format = element.attributes.get("format")
    part = [{"type": "extract", "pattern": format, "groups": [1], "unmatched": "fail"}] if format else []
    if element.kind == "num":
        places = _places(element)
        return "integer", [{"type": "formula", "formula": f"value * 0.{'1':0>{places}}"}] if places else []
    if element.kind == "formatnum":
        mark = element.attributes.get("decimal-separator", ",")
        if mark in (".", ",") and (not format or _JUST_A_NUMBER.fullmatch(format)):
            return {"type": "decimal", "format": "1,234.56" if mark == "." else "1.234,56"}, []
        note(_("The numbers in “%(name)s” lose their zeros after the last decimal digit.", name=element.id))
        return "text", [
            *part,
            {"type": "replace", "search": f"[^-0-9{re.escape(mark)}]", "regex": True},
            {"type": "replace", "search": mark, "with": "."},
            {"type": "convert", "to": "decimal"},
        ]
    if element.kind == "formattime" and format:
        return {"type": _moment_kind(element), "format": date_pattern(format, note)}, []
    # A datetime stays text, since an instant would forget its offset.
    return element.kind if element.kind in ("date", "time") else "text", part if element.kind == "formatstr" else []


def _places(element: Element) -> int:
    return min(count(element.attributes, "precision") or 0, LARGEST_SCALE)


def _moment_kind(element: Element) -> str:
    if element.kind != "formattime":
        return element.kind
    letters = set(re.sub("'[^']*'", "", element.attributes.get("format", "yH")))
    if not letters & set("yYu"):
        return "time"
    return "instant" if letters & set("XZ") else "datetime" if letters & set("Hh") else "date"


def _text_rules(element: Element, note: Note) -> Settings:
    attributes = element.attributes
    exact, most = count(attributes, "length"), count(attributes, "max-length")
    if element.kind not in TEXTS:
        if exact or most:
            note(_("The length of “%(name)s” is not checked.", name=element.id))
        return {}
    if most:
        note(_("Text that exceeds an element's max-length fails its row. Tensei would cut it."))
    rules = {"trim": attributes.get("trim"), "min_length": exact, "max_length": exact or most}
    return {name: rule for name, rule in rules.items() if rule}


def _default(element: Element) -> Settings:
    default = element.attributes.get("defaultnum" if element.kind in NUMBERS else "defaultstr")
    if default and element.kind in NUMBERS:
        default = default.replace(",", ".")
        if element.kind == "num" and (places := _places(element)) and re.fullmatch(r"-?[0-9]+", default):
            digits = default.lstrip("-").zfill(places + 1)
            default = f"{'-' * default.startswith('-')}{digits[:-places]}.{digits[-places:]}"
    return {"default": default} if default else {}


def target_column(element: Element, name: str, note: Note) -> Settings:
    type: Settings = {"type": "text" if element.kind in TEXTS else "decimal"}
    if element.kind == "num":
        type = {"type": "decimal", "scale": places} if (places := _places(element)) else {"type": "integer"}
        if places:
            note(_("A number keeps its value in “%(name)s”. Tensei would move its decimal point.", name=element.id))
    elif element.kind not in TEXTS + NUMBERS:
        type = {} if element.table.is_file else {"type": _moment_kind(element)}
    return {"name": name, **type, **_text_rules(element, note), **_default(element)}


def ending(element: Element, note: Note) -> list[Settings]:
    """The links that a target's own format adds to a chain."""
    format = element.attributes.get("format")
    if format and element.kind == "formattime" and element.table.is_file:
        return [{"type": "format_date", "format": date_pattern(format, note)}]
    if format and element.kind in ("formatstr", "formatnum"):
        note(_("The format of “%(name)s” is not applied.", name=element.id))
    return []


def is_generated(element: Element) -> bool:
    return element.attributes.get("db-auto-inc") == "true"


def target(table: Table, note: Note, *, header: bool) -> Settings:
    if "max" in table.attributes or "count" in table.attributes:
        note(_("The row limit of the target “%(name)s” is not carried over.", name=table.name))
    if table.is_file:
        note(_("The file “%(name)s” is replaced, not appended to, and cells are quoted as needed.", name=table.name))
        return _file(table) | {"header": header}
    if any("db-foreign-key" in element.attributes for element in table.columns):
        note(_("If the table “%(name)s” is created, it gets no foreign key constraints.", name=table.name))
    stored = {element.id: element.stored_name for element in table.columns}
    keys = [stored.get(key, key) for key in re.findall(r"[^,\s]+", table.attributes.get("db-primary-key", ""))]
    # A generated id that is in use must fail the run, and not update another row.
    mode = "upsert" if keys and not any(map(is_generated, table.columns)) else "append"
    return _database(table, note) | {"table": table.id, "mode": mode} | ({"keys": keys} if keys else {})
