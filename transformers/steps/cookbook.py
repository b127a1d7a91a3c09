from collections.abc import Iterator
from contextlib import contextmanager

from ..catalogue import Example, Step
from ..cookbooks import fitting, model
from ..cookbooks.mapping import Mapping
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import UNKNOWN, Expr, null
from ..messages import _, shortened, with_suggestion
from ..problems import Invalid, Problem, invalid, within
from ..shaping.columns import assume, require_free
from ..types import Column


def build(flow: Flow, settings: Settings) -> None:
    columns = settings["columns"]
    require_free([], ((column["name"], ("columns", at, "name")) for at, column in enumerate(columns)))
    problems: list[Problem] = []
    mapped = _mapped(flow, settings, problems)
    made = []
    for position, column in enumerate(columns):
        with _noted(problems, "columns", position):
            value = mapped.get(column["name"].casefold())
            if value is None and column["required"] and "default" not in column:
                raise invalid(_("“%(name)s” is required, but nothing is mapped to it.", name=column["name"]))
            if value is not UNKNOWN:
                value = fitting.completed(flow, value or fitting.converted(flow, null(), column), column)
                made.append(Column(column["name"], value.type, flow.value(value)))
    if problems:
        raise Invalid(*dict.fromkeys(problems))
    flow.columns = made


def _mapped(flow: Flow, settings: Settings, problems: list[Problem]) -> dict[str, Expr]:
    """The value of each mapped target in its type, or `UNKNOWN` if its mapping has a problem."""
    columns = {column["name"].casefold(): column for column in settings["columns"]}
    mapped: dict[str, Expr] = {}
    for number, recipe in enumerate(settings.get("recipes", [])):
        for position, mapping in enumerate(recipe["mappings"]):
            place = ("recipes", number, "mappings", position)
            values = [UNKNOWN] * len(mapping["targets"])
            with _noted(problems, *place):
                values = Mapping(flow, mapping, recipe["mode"]).results()
            for at, (name, value) in enumerate(zip(mapping["targets"], values, strict=True)):
                with _noted(problems, *place, "targets", at):
                    key = name.casefold()
                    if key not in columns:
                        unknown = _("There is no target column “%(name)s”.", name=shortened(name))
                        raise invalid(with_suggestion(unknown, name, (each["name"] for each in columns.values())))
                    if key in mapped:
                        raise invalid(_("“%(name)s” is already filled by a mapping.", name=name))
                    mapped[key] = UNKNOWN
                    if value is not UNKNOWN:
                        mapped[key] = fitting.converted(flow, value, columns[key])
    return mapped


@contextmanager
def _noted(problems: list[Problem], *setting: str | int) -> Iterator[None]:
    try:
        with within(*setting):
            yield
    except Invalid as error:
        problems += error.problems


def salvage(flow: Flow, settings: Settings) -> None:
    names = [column["name"] for column in settings["columns"]]
    flow.columns = []
    assume(flow, names)


ENTRY = Step(
    label=_("Cookbook"),
    help=_("Maps the columns onto a target schema, through chains of small value transformers."),
    kind="order-dependent",
    settings=model.COOKBOOK,
    build=build,
    salvage=salvage,
    summary=lambda settings: "→ " + ", ".join(column["name"] for column in settings["columns"][:20]),
    examples=[
        Example(
            _("Customers as contacts"),
            {
                "columns": [{"name": "name", "required": True}, {"name": "country", "default": "DE"}],
                "recipes": [
                    {
                        "mappings": [
                            {
                                "sources": ["last", "first"],
                                "targets": ["name"],
                                "atomic": [{"source": "last", "type": "letter_case", "to": "upper"}],
                                "transformers": [{"type": "join", "separator": " "}],
                            }
                        ]
                    }
                ],
            },
            given="first,last\nAda,Novak\n",
            gives="name,country\nNOVAK Ada,DE\n",
        )
    ],
)
