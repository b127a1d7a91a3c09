"""The operations that run something kept in other files: rule files and scripts."""

from functools import partial
from pathlib import PurePosixPath

from ...document import Settings
from ...messages import _
from ...parameters import as_text
from ...problems import Invalid, invalid, within
from .draft import OTHERS, TEXT, TEXTS, Draft, Operation

_TAKE_ANY_FIELDS = {"noop", "delay", "stdout", "script", "collect"}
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
    types = settings.get("type_config") or settings.get("types")  # as older jobs call it
    more = {"type_config": types, "variables": settings.get("variables")}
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
    # What a program adds is not known before it runs, and only some steps can pass on fields without knowing them.
    if set(draft.to_come) <= _TAKE_ANY_FIELDS:
        draft.carries_others = True
        draft.add("command", **step, others_column=OTHERS)
        draft.note(_("Fields that the program adds go into “%(name)s”, unless you declare their columns.", name=OTHERS))
    else:
        draft.add("command", **step)
        draft.note(_("Fields that the program adds are left out, unless you declare their columns."))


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
    **{
        phase: Operation(partial(_rules, phases=[phase]), _RULE_SETTINGS, ["rules"])
        for phase in ("selection", "extraction", "post_process", "output")
    },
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
