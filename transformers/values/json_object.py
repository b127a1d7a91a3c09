from .. import schema, types
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import model
from ..cookbooks.values import Values, as_list, at, is_counted, texts
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import made
from ..messages import _, gettext_noop
from ..problems import invalid
from ..types import JSON, TEXT, Column
from .to_json import AS_TEXT


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    labels = settings["labels"]
    too_few = _("There are more values than the %(labels)s labels.", labels=len(labels))
    if is_counted(values) and len(values) > len(labels):
        raise invalid(too_few, "labels")
    parts = [at(flow, values, number + 1) for number in range(len(values) if is_counted(values) else len(labels))]
    columns = [Column(label, part.type, flow.let(part.sql)) for label, part in zip(labels, parts, strict=False)]
    result = made(types.as_json_object(columns), TEXT if settings["as_text"] else JSON, parts)
    if is_counted(values):
        return [result]
    return [result.failing(f"len({as_list(flow, texts(flow, values)).sql}) > {len(labels)}", too_few)]


ENTRY = ValueTransformer(
    label=_("JSON object"),
    help=_("Puts the values into one JSON object."),
    settings=schema.record(
        {
            "labels": model.listing(
                gettext_noop("Labels"),
                gettext_noop("The key of each value, in order."),
                {"type": "string"},
                minItems=1,
                uniqueItems=True,
            ),
            "as_text": AS_TEXT,
        },
        required=["labels"],
    ),
    apply=apply,
    examples=[ValueExample({"labels": ["town", "size"]}, ["Ulm", 3], ['{"town":"Ulm","size":3}'])],
)
