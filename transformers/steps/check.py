from collections.abc import Iterator, Sequence

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas import logic
from ..formulas.conversions import to_text
from ..formulas.expression import Expr, constant
from ..formulas.functions import patterns
from ..messages import _, gettext_noop
from ..problems import Invalid, invalid, within
from ..rows import Fault
from ..shaping import lookups, order
from ..sql import literal
from ..types import Column


def build(flow: Flow, settings: Settings) -> None:
    faults: list[Fault] = []
    keys, problems = [], []
    for at, rule in enumerate(settings.get("rules", [])):
        try:
            with within("rules", at):
                column = flow.column(rule["column"], "column")
                faults += _faults(flow, column, rule)
                keys += [[column]] * rule["unique"]
        except Invalid as error:
            problems += error.problems
    if problems:
        raise Invalid(*problems)
    if together := flow.named_columns(settings.get("unique_together", []), "unique_together"):
        keys.append(together)
    if not faults and not keys:
        raise invalid(_("Choose something to check."), "rules")

    for key in keys:
        # A row that is set aside is not the first of its value. Rows that stay are counted once, at the end.
        if settings["on_error"] != "empty":
            flow.fail(faults)
            faults = []
        faults.append(_repeated(flow, key, stops=settings["on_error"] == "stop"))
    flow.fail(faults)


def _faults(flow: Flow, column: Column, rule: Settings) -> Iterator[Fault]:
    value, name, shown = Expr.of(column), column.name, (column,)
    if rule["required"]:
        missing = f"coalesce(trim({column.id}), '') = ''" if column.type.kind == "text" else f"{column.id} IS NULL"
        yield Fault(missing, _("“%(name)s” is required.", name=name), shown)
    if "pattern" in rule:
        with within("pattern"):
            patterns.check(rule["pattern"])
        reason = _("“%(name)s” does not match the pattern %(pattern)s.", name=name, pattern=rule["pattern"])
        yield Fault(f"NOT regexp_full_match({to_text(flow, value).sql}, {literal(rule['pattern'])})", reason, shown)
    for bound in ("minimum", "maximum"):
        if bound in rule and not column.type.blank:
            with within(bound):
                yield from _beyond(flow, column, lookups.text_of(rule[bound]), upper=bound == "maximum")


def _beyond(flow: Flow, column: Column, limit: str, *, upper: bool) -> list[Fault]:
    name, type = column.name, column.type
    if type.kind in ("text", "json"):  # in which 9 would be more than 10
        raise invalid(
            _("“%(name)s” is %(type)s, which has no range. Change its type first.", name=name, type=type.label)
        )
    outside = logic.compare(flow, "{0} > {1}" if upper else "{0} < {1}", [Expr.of(column), constant(limit)])
    if upper:
        reason = _("“%(name)s” can be at most %(limit)s.", name=name, limit=limit)
    else:
        reason = _("“%(name)s” must be at least %(limit)s.", name=name, limit=limit)
    return [*outside.faults, Fault(outside.sql, reason, (column,))]


def _repeated(flow: Flow, key: Sequence[Column], *, stops: bool) -> Fault:
    reason = _("An earlier row has the same “%(name)s”.", name=" + ".join(column.name for column in key))
    return Fault(order.violates_unique(flow, key, stops=stops), reason, tuple(key))


def summary(settings: Settings) -> str:
    names = [*(rule["column"] for rule in settings.get("rules", [])), *settings.get("unique_together", [])]
    return ", ".join(dict.fromkeys(names))


def _bound(title: str) -> schema.Schema:
    description = gettext_noop("A number, or a date such as 2024-01-31.")
    return schema.field("string", title, description, minLength=1) | {"type": lookups.VALUE_TYPES}


_RULE = schema.record(
    {
        "column": schema.column(gettext_noop("Column"), gettext_noop("Null passes every check but Required.")),
        "required": schema.field(
            "boolean", gettext_noop("Required"), gettext_noop("Null and blank text fail."), default=False
        ),
        "unique": schema.field(
            "boolean", gettext_noop("Unique"), gettext_noop("A value fails from its second row on."), default=False
        ),
        "pattern": schema.field(
            "string",
            gettext_noop("Pattern"),
            gettext_noop("A regular expression that the whole value matches."),
            minLength=1,
        ),
        "minimum": _bound(gettext_noop("At least")),
        "maximum": _bound(gettext_noop("At most")),
    },
    required=["column"],
)
ENTRY = Step(
    label=_("Check data"),
    help=_("Fails the rows that break a rule, which stops the run or sets them aside. No value is changed."),
    kind="order-dependent",
    settings=schema.record(
        {
            "rules": schema.field(
                "array", gettext_noop("Rules"), gettext_noop("A row fails for the first one it breaks."), items=_RULE
            ),
            "unique_together": schema.columns(
                gettext_noop("Unique together"),
                gettext_noop("No two rows may agree in all of these columns."),
                minItems=0,
                x_advanced=True,
            ),
        }
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=summary,
    examples=[
        Example(
            _("Set aside repeated ids and negative amounts"),
            {"rules": [{"column": "id", "unique": True}, {"column": "amount", "minimum": 0}], "on_error": "reject"},
            given="id,amount\n1,5\n2,-1\n1,7\n3,\n",
            gives="id,amount\n1,5\n3,\n",
        )
    ],
)
