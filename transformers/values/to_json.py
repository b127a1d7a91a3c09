import json
from decimal import Decimal

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Values, as_list, call, changed, is_counted, joined
from ..document import Settings
from ..flow import Flow
from ..formulas import logic
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..types import BOOLEAN, JSON, TEXT, as_json

AS_TEXT = schema.field(
    "boolean",
    gettext_noop("As text"),
    gettext_noop("A target then writes it in quotes, and not nested."),
    default=False,
)


def json_text(flow: Flow, value: Expr) -> Expr:
    return made(f"coalesce({as_json(value.shared(flow).sql, value.type)}, 'null')", TEXT, [value])


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    parts = [changed(flow, value, json_text) for value in values]
    result = joined(flow, parts, ",")
    listed = call(flow, "concat", "[", result, "]")
    if settings["always_list"] or (is_counted(values) and len(values) != 1):
        result = listed
    elif not is_counted(values):
        result = logic.case(flow, [Expr(f"len({as_list(flow, parts).sql}) = 1", BOOLEAN)], [result, listed])
    if "label" in settings:
        result = call(flow, "concat", "{" + json.dumps(settings["label"], ensure_ascii=False) + ":", result, "}")
    return [
        made(result.sql, TEXT, [result])
        if settings["as_text"]
        else made(f"nullif({result.sql}, 'null')", JSON, [result])
    ]


ENTRY = ValueTransformer(
    label=_("To JSON"),
    help=_("Gives one value as JSON, and several as a JSON list."),
    settings=schema.record(
        {
            "label": schema.field(
                "string",
                gettext_noop("Label"),
                gettext_noop("If given, the result is put into an object under this key."),
                minLength=1,
            ),
            "always_list": schema.field(
                "boolean", gettext_noop("Always a list"), gettext_noop("Even for one value."), default=False
            ),
            "as_text": AS_TEXT,
        }
    ),
    apply=apply,
    examples=[ValueExample({"label": "tags"}, ["a", Decimal("1.50"), None], ['{"tags":["a",1.50,null]}'])],
)
