"""The operations that run something kept in other files: rule files and scripts."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import PurePosixPath

from ... import types
from ...document import Settings
from ...messages import _
from ...planning.parameters import as_text
from ...problems import Invalid, invalid, within
from .draft import OTHERS, TEXT, TEXTS, Draft, Operation, listed

_PHASES = ("selection", "extraction", "post_process", "output")
_USE_UNNAMED_FIELDS = {
    "transform",
    "match",
    *_PHASES,
    "remove_empty_fields",
    "filter_by_unknown_fields",
    "count_unique",
}
_NAME_FIELDS = ("field", "source", "destination", "set_field", "conditional_field", "date_field", "required_fields")
_MAPPING = {"type": "object"}
_ENVIRONMENT = {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}}


def _rules(draft: Draft, settings: Settings, **step: object) -> None:
    from ...rules.engine import Engine

    if plugins := settings.get("plugins"):
        message = _(
            "JavaScript plugins are not supported (%(names)s). A Python package can add operations.",
            names=", ".join(plugins),
        )
        raise invalid(message, "plugins")
    texts = []
    for at, reference in enumerate(settings["rules"]):
        with within("rules", at):
            texts.append(draft.files.text(reference).replace("\r\n", "\n").rstrip() + "\n")
    type_config = settings.get("type_config") or settings.get("types")  # as older jobs call it
    more = {"type_config": type_config, "variables": settings.get("variables")}
    given = {name: value for name, value in more.items() if value}
    try:
        Engine.load("".join(texts), mode=str(step.get("mode", "transform")), **given)
    except Invalid as error:
        raise Invalid(*(invalid(each.message, "rules").problems[0] for each in error.problems)) from None
    draft.carries_selectors = step.get("phases", ["output"]) != ["output"]
    draft.add("rules", **step, **given, rules="".join(texts))


def _script(draft: Draft, settings: Settings) -> None:
    options, files = settings["options"], draft.files
    if options.get("shell"):
        raise invalid(_("Commands run without a shell. Name the shell as the command instead."), "options", "shell")
    if ignored := sorted(options.keys() - {"cwd", "env", "shell"}):
        draft.note(_("These settings are left out: %(names)s.", names=", ".join(f"options.{each}" for each in ignored)))
    step = _program(draft, settings["command"], settings.get("asset", ""))
    if settings.get("args"):
        step["args"] = [as_text(each) for each in settings["args"]]
    if files.folder and ("cwd" in options or "asset" not in step):
        step["cwd"] = files.path(options.get("cwd", "."))
    elif "cwd" in options:
        draft.note(_("These settings are left out: %(names)s.", names="options.cwd"))
    if variables := options.get("env", settings.get("_env_vars")):
        step["environment"] = {name: as_text(value) for name, value in variables.items()}
    # What a program adds is not known before it runs. Later operations can use only what has a column.
    if named := _named_fields(draft.to_come):
        columns = draft.columns()
        if added := [{"name": name, "type": "json"} for name in named if not types.lookup(columns, name)]:
            step["columns"] = added
    draft.carries_others = not any(each["_op"] in _USE_UNNAMED_FIELDS for each in draft.to_come)
    if draft.carries_others:
        draft.add("command", **step, others_column=OTHERS)
        draft.note(_("Fields that the program adds go into “%(name)s”, unless you declare their columns.", name=OTHERS))
    else:
        draft.add("command", **step)
        draft.note(_("Fields that the program adds are left out, unless you declare their columns."))


def _named_fields(operations: Sequence[Settings]) -> list[str]:
    """The top-level fields that these operations' settings name, each once."""
    parts = [*operations, *(rule for each in operations for rule in listed(each.get("exception_rules")))]
    values = [
        name for part in parts if isinstance(part, dict) for key in _NAME_FIELDS for name in listed(part.get(key))
    ]
    names = [re.split(r"[.\[]", each)[0] for each in values if isinstance(each, str)]
    return list({name.casefold(): name for name in names if name}.values())


def _program(draft: Draft, command: str, asset: str) -> Settings:
    files = draft.files
    if not asset:
        is_beside_job = files.folder and ("/" in command or files.find(command))
        return {"command": files.path(command) if is_beside_job else command}
    command = str(PurePosixPath(command.lstrip("/")))
    if bundle := files.bundle_path(asset):
        return {"command": f"./{command}", "asset": bundle}
    if files.folder and (folder := files.unpacked(asset, command)):
        return {"command": files.path(f"{folder}/{command}")}
    if files.folder:
        raise files.missing(command, asset)
    raise files.missing(f"{asset.partition(':')[0]}.zip")


_RULE_SETTINGS = {
    "rules": TEXTS,
    "plugins": {"type": "array", "items": TEXT},
    "type_config": _MAPPING,
    "types": _MAPPING,
    "variables": _MAPPING,
}
OPERATIONS = {
    "transform": Operation(_rules, _RULE_SETTINGS, ["rules"]),
    "match": Operation(partial(_rules, mode="match"), _RULE_SETTINGS, ["rules"]),
    **{phase: Operation(partial(_rules, phases=[phase]), _RULE_SETTINGS, ["rules"]) for phase in _PHASES},
    "script": Operation(
        _script,
        {
            "command": TEXT,
            "args": {"type": "array", "items": {"type": ["string", "number"]}},
            "options": {"type": "object", "properties": {"cwd": TEXT, "env": _ENVIRONMENT}, "default": {}},
            "asset": {"type": "string"},
            "_env_vars": _ENVIRONMENT,
        },
        ["command"],
    ),
}
