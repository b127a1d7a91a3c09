"""`test-reader`: a data file once for each slice, or the slices themselves."""

from typing import Any

from ... import document
from ...document import Settings
from ...messages import _
from ...problems import Invalid, invalid, within
from .draft import FLAG, TEXT, Draft, Operation

_DATA, _SLICES = "fetcher_data_file_path", "slicer_data_file_path"
_JOINT = "__every_slice"
_SAMPLE_COLUMNS = [
    {"name": "id", "generator": "sequence"},
    {"name": "name", "generator": "name"},
    {"name": "email", "generator": "email"},
    {"name": "ip", "generator": "ipv4"},
    {"name": "url", "generator": "url"},
    {"name": "created", "generator": "instant"},
]


def _translate(draft: Draft, settings: Settings) -> None:
    slices = _slices(draft, settings[_SLICES]) if _SLICES in settings else [{}]
    draft.sliced = len(slices) > 1
    if settings["passthrough_slice"]:
        if _SLICES not in settings:
            raise invalid(_("This is required with passthrough_slice."), _SLICES)
        draft.table["source"] = _file(draft, settings[_SLICES], _SLICES) | {"records": _passed_through(slices)}
        return
    if _DATA in settings:
        source = _file(draft, settings[_DATA], _DATA)
    else:
        source = {"type": "generated", "size": 10, "columns": _SAMPLE_COLUMNS}
        draft.note(_("Ten generated rows stand in for Teraslice's sample data."))
    if len(slices) == 1:
        draft.table["source"] = source
    else:
        _repeat(draft, source, len(slices))


def _slices(draft: Draft, path: str) -> list[Any]:
    with within(_SLICES):
        data = draft.files.read(path)
    try:
        slices = document.parse(data)
    except Invalid as error:
        message = _("“%(path)s” cannot be read: %(cause)s", path=path, cause=error.problems[0].message)
        raise invalid(message, _SLICES) from None
    if not isinstance(slices, list):
        raise invalid(_("“%(path)s” must hold a JSON list with one item for each slice.", path=path), _SLICES)
    return slices


def _passed_through(slices: list[Any]) -> str:
    """The JSONPath of the records."""
    if all(isinstance(each, list) for each in slices):
        return "$[*][*]"
    if all(isinstance(each, dict) for each in slices):
        return "$[*]"
    raise invalid(_("With passthrough_slice, each slice must be a list of records."), _SLICES)


def _file(draft: Draft, path: str, setting: str) -> Settings:
    if "{{" in draft.files.path(path):
        raise invalid(_("A path cannot hold {{, which starts a parameter."), setting)
    draft.data_path = path
    if not draft.files.find(path):
        draft.note(_("The file “%(path)s” is not there yet.", path=draft.files.path(path)))
    return {"type": "json", "path": draft.files.path(path)}


def _repeat(draft: Draft, source: Settings, times: int) -> None:
    """Joins every slice to every record."""
    mark = {"type": "calculated_column", "name": "Belong to every slice", "column": _JOINT, "formula": "1"}
    draft.document["tables"].insert(0, {"name": "data", "source": source, "steps": [mark]})
    columns = [{"name": _JOINT, "generator": "choice", "values": [1]}]
    draft.table["source"] = {"type": "generated", "size": times, "columns": columns}
    draft.add("join", name="The data for each slice", table="data", kind="inner", keys={_JOINT: _JOINT})
    draft.add("drop_columns", columns=[_JOINT])


OPERATION = Operation(_translate, {_DATA: TEXT, _SLICES: TEXT, "passthrough_slice": FLAG})
