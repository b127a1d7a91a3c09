"""A job's own keys, and its operations in turn."""

from typing import Any

from ... import limits
from ...context import Context
from ...document import Settings
from ...environment import Environment
from ...messages import _, joined, shortened, with_suggestion
from ...planning import schema_check
from ...planning.plan import Plan
from ...problems import Invalid, Problem, invalid
from .. import Imported, placed
from . import batch_operations, field_operations, file_reader, filter_operations, generator, programs
from .draft import TEXT, Blocked, Draft, Operation, unsupported

_READERS = {"test-reader": file_reader.OPERATION, "data_generator": generator.OPERATION}
PROCESSORS = {
    **programs.OPERATIONS,
    **field_operations.OPERATIONS,
    **filter_operations.OPERATIONS,
    **batch_operations.OPERATIONS,
}
_REFUSALS = {
    "date_router field_router hash_router key_router routed_sender debug_routes": _(
        "Routers are not supported. Give each route a table with a filter and a target."
    ),
    "window group_by accumulate_by_key data_window_to_array": _(
        "Windows are not supported. An aggregate step sums up groups of rows."
    ),
    "add_key": _("Its keys cannot be reproduced. A calculated column can hash fields with md5 or sha256."),
    "sample_exact_es_percent": _("It needs Elasticsearch. Use sample_exact."),
}
_JOB = {
    "properties": {
        "name": {"type": "string"},
        "lifecycle": {"enum": ["once", "persistent"]},
        "apis": {"type": "array", "items": {"type": "object"}},
        "env_vars": {"type": "object"},
        "operations": {
            "type": "array",
            "minItems": 1,
            "maxItems": limits.STEPS,
            "items": {"type": "object", "properties": {"_op": TEXT}, "required": ["_op"]},
        },
    }
}
_CARRIED = {"name", "lifecycle", "operations", "assets", "apis", "env_vars"}
_ON_ERROR = {"throw": {}, "log": {"on_error": "reject"}, "none": {"on_error": "reject"}}


def translate(job: Settings, environment: Environment) -> Imported:
    job = _without_nulls(job)
    if problems := schema_check.check(job, _JOB | {"required": ["operations"]}):
        raise Invalid(*placed(problems, _("Job")))
    with Context(environment, "validate") as context:
        draft = Draft(context, job.get("name", "Custom Job")[:200])
        problems = placed(_job_problems(job), draft.place)
        if ignored := [key for key in job if key not in _CARRIED]:
            draft.note(_("These settings are left out: %(names)s.", names=shortened(", ".join(ignored), 500)))
        operations = [given | {"_op": given["_op"].partition("@")[0]} for given in job["operations"]]
        for number, given in enumerate(operations, 1):
            name, draft.to_come = given["_op"], operations[number:]
            draft.place = _("Operation %(number)s (%(name)s)", number=number, name=shortened(name))
            if name == "script" and job.get("env_vars"):
                given = given | {"_env_vars": job["env_vars"]}
            try:
                _translate_operation(draft, name, _operation(name, first=number == 1), given)
            except Invalid as error:
                problems += placed(error.problems, draft.place)
                draft.broken = True
            except Blocked:
                continue
        if problems:
            raise Invalid(*problems)
        # A missing program, say, is no reason to refuse a pipeline that is to run elsewhere.
        if not draft.data_path or draft.files.find(draft.data_path):
            draft.notes += [problem.describe() for problem in Plan(context, draft.document).whole().problems]
    draft.place = _("Job")
    if not any(step["type"] == "stdout" for step in draft.table["steps"]):
        draft.note(_("Its records go nowhere. Give the table “%(name)s” a target.", name=draft.table["name"]))
    return Imported(draft.document, draft.notes)


def _without_nulls(settings: Settings) -> Settings:
    """Teraslice stores a job with null for what was not set."""
    return {key: value for key, value in settings.items() if value is not None or key == "value"}


def _job_problems(job: Settings) -> list[Problem]:
    problems = []
    if job.get("lifecycle") == "persistent":
        message = _("A persistent lifecycle is not supported, since a run has an end. Use “once”.")
        problems.append(Problem(message, ("lifecycle",)))
    for api in job.get("apis", []):
        problems += unsupported("apis", api.get("_name") or "?").problems
    return problems


def _operation(name: str, *, first: bool) -> Operation:
    known = _READERS if first else PROCESSORS
    if name in known:
        return known[name]
    if name in _READERS:
        raise invalid(_("A reader can only be the first operation."))
    if first:
        unknown = _("“%(name)s” is not a reader that can be imported.", name=shortened(name))
        raise invalid(with_suggestion(unknown, "", _READERS))
    unknown = _("The operation “%(name)s” cannot be imported.", name=shortened(name))
    reason = next((reason for names, reason in _REFUSALS.items() if name in names.split()), None)
    raise invalid(joined(unknown, reason) if reason else with_suggestion(unknown, name, known))


def _translate_operation(draft: Draft, name: str, operation: Operation, given: dict[str, Any]) -> None:
    given = _without_nulls(given)
    rules = {"properties": dict(operation.settings), "required": list(operation.required)}
    problems = schema_check.check(given, rules)
    for setting in (*operation.refused, "_api_name", "api_name"):
        problems += unsupported(setting).problems if given.get(setting) else []
    if given.get("_encoding", "json") != "json":
        problems += unsupported("_encoding", given["_encoding"]).problems
    if (action := str(given.get("_dead_letter_action", "throw"))) not in _ON_ERROR:
        problems += unsupported("_dead_letter_action", action).problems
    if problems:
        raise Invalid(*problems)
    used = {*operation.settings, *operation.refused, "_op", "_encoding", "_dead_letter_action"}
    if ignored := [key for key in given if key not in used]:
        draft.note(_("These settings are left out: %(names)s.", names=shortened(", ".join(ignored), 500)))
    draft.common = {"name": name, **_ON_ERROR[action]}
    operation.translate(draft, schema_check.with_defaults(given, rules))
