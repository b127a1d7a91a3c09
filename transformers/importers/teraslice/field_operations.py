"""The standard operations that set, copy and drop fields."""

from ...document import Settings
from ...messages import _
from ...problems import invalid
from ...sql import literal
from ...types import Column
from . import formulas
from .draft import ANYTHING, FLAG, TEXT, TEXT_OR_TEXTS, Draft, Operation, field_in, listed, target_in, unsupported
from .formulas import alike, at_path, constant, of_column


def _absent(draft: Draft, name: str) -> None:
    draft.note(_("No record has the field “%(name)s” here, so nothing is done with it.", name=name))


def _set_field(draft: Draft, settings: Settings) -> None:
    old, new = target_in(draft.columns(), settings["field"], "field"), constant(settings["value"])
    if old and not settings["overwrite"]:
        draft.put(old.name, "coalesce({}, {})".format(*alike(of_column(old), new)))
    else:
        draft.put(settings["field"], new.formula)


def _set_field_conditional(draft: Draft, settings: Settings) -> None:
    columns = draft.columns()
    condition = formulas.is_among(at_path(columns, settings["conditional_field"]), settings["conditional_values"])
    new, old = alike(constant(settings["value"]), of_column(target_in(columns, settings["set_field"], "set_field")))
    draft.put(settings["set_field"], f"if({condition}, {new}, {old})")


def _copy_field(draft: Draft, settings: Settings) -> None:
    columns, name, destination = draft.columns(), settings["source"], settings["destination"]
    if (source := at_path(columns, name)) == formulas.NULL:
        return _absent(draft, name)
    if settings["delete_source"] and not field_in(columns, name):
        raise invalid(_("A field inside another, such as “%(name)s”, cannot be deleted.", name=name), "delete_source")
    old = target_in(columns, destination, "destination")
    draft.put(destination, "coalesce({}, {})".format(*alike(source, of_column(old))) if old else source.formula)
    if settings["delete_source"]:
        draft.add("drop_columns", columns=[name])
    return None


def _drop_field(draft: Draft, settings: Settings) -> None:
    columns, present = draft.columns(), []
    for name in dict.fromkeys(listed(settings["field"])):
        if field_in(columns, name):
            present.append(name)
        else:
            _absent(draft, name)
    if present:
        draft.add("drop_columns", columns=present)


def _drop_field_conditional(draft: Draft, settings: Settings) -> None:
    if "regex" not in settings:
        raise invalid(_("This is required."), "regex")
    pattern, flags = formulas.split_regex(settings["regex"], "regex")
    if (value := of_column(field_in(draft.columns(), settings["field"]))) == formulas.NULL:
        return _absent(draft, settings["field"])
    matches = f"regexp_matches(CAST({value.formula} AS TEXT), {literal(f'(?{flags})' * bool(flags) + pattern)})"
    draft.put(settings["field"], f"if({'NOT ' * settings['invert']}{matches}, NULL, {value.formula})")
    draft.columns()  # so that a pattern which formulas cannot read is reported here
    return None


def _remove_empty_fields(draft: Draft, settings: Settings) -> None:
    for column in draft.fields():
        value = of_column(column).formula
        if column.type.kind == "text" and not column.type.blank:
            draft.put(column.name, f"if(trim({value}) = '', NULL, {value})")
        elif column.type.kind == "json":
            empty = f"trim(CAST({value} AS TEXT)) = '' OR {value} IN ('[]', '{{}}')"
            draft.put(column.name, f"if({empty}, NULL, {value})")


def _add_short_id(draft: Draft, settings: Settings) -> None:
    if settings["dictionary"] not in ("alphanum", "alphanum_lower", "hex"):
        raise unsupported("dictionary", settings["dictionary"])
    target_in(draft.columns(), settings["field"], "field")
    draft.put(settings["field"], f"left(sha256(uuid()), {int(settings['length'])})")
    draft.note(_("The ids use only 0–9 and a–f, so make them longer if there are many rows."))


def _set_key(draft: Draft, settings: Settings) -> None:
    draft.key = field_in(draft.columns(), settings["field"])
    draft.note(_("Rows have no metadata. Operations that use the key read “%(name)s”.", name=settings["field"]))


def _remove_key(draft: Draft, settings: Settings) -> None:
    draft.key = None


def key_column(draft: Draft, setting: str, metadata: str = "_key") -> Column:
    """The column that holds what Teraslice has as the metadata `_key`."""
    if metadata != "_key":
        raise unsupported(setting, metadata)
    if draft.key is None or draft.key not in draft.columns():
        message = _("Rows have no metadata. The key must be a field that set_key names and that is still unchanged.")
        raise invalid(message, setting)
    return draft.key


def _copy_metadata_field(draft: Draft, settings: Settings) -> None:
    key = key_column(draft, "meta_key", settings["meta_key"])
    target_in(draft.columns(), settings["destination"], "destination")
    draft.put(settings["destination"], of_column(key).formula)


KEY = TEXT | {"default": "_key"}
OPERATIONS = {
    "set_field": Operation(_set_field, {"field": TEXT, "value": ANYTHING, "overwrite": FLAG}, ["field", "value"]),
    "set_field_conditional": Operation(
        _set_field_conditional,
        {"conditional_field": TEXT, "conditional_values": {"type": "array"}, "set_field": TEXT, "value": ANYTHING},
        ["conditional_field", "conditional_values", "set_field", "value"],
    ),
    "copy_field": Operation(
        _copy_field, {"source": TEXT, "destination": TEXT, "delete_source": FLAG}, ["source", "destination"]
    ),
    "drop_field": Operation(_drop_field, {"field": TEXT_OR_TEXTS}, ["field"]),
    "drop_field_conditional": Operation(
        _drop_field_conditional,
        {"field": TEXT, "regex": TEXT, "invert": FLAG},
        ["field"],
        refused=["validation_method"],
    ),
    "remove_empty_fields": Operation(_remove_empty_fields),
    "add_short_id": Operation(
        _add_short_id,
        {
            "field": TEXT,
            "length": {"type": "integer", "minimum": 1, "maximum": 64, "default": 10},
            "dictionary": TEXT | {"default": "alphanum"},
        },
        ["field"],
    ),
    "set_key": Operation(_set_key, {"field": KEY}),
    "remove_key": Operation(_remove_key),
    "copy_metadata_field": Operation(_copy_metadata_field, {"meta_key": KEY, "destination": TEXT}, ["destination"]),
}
