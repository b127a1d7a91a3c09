from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions, functions
from ..formulas.expression import Expr, constant, made
from ..formulas.functions.call import Call
from ..messages import _, gettext_noop
from ..problems import invalid, within
from ..reading import date_patterns, spellings
from ..shaping.columns import SCALE, chosen_type
from ..types import BLANK, TEXT, Type


def build(flow: Flow, settings: Settings) -> None:
    column = flow.column(settings["column"], "column")
    value, type = Expr.of(column), chosen_type(settings["to"], settings, column.type)
    format = settings.get("format") or _usual_format(type, settings)
    if format and type.kind == "text":
        with within("format"):
            result = _written(flow, value, format)
    elif format and _is_still_spelled(column.type, type, format):
        result = _read(flow, conversions.to_text(flow, value), type, format, settings.get("locale"))
    else:
        with within("to"):
            result = conversions.cast(flow, value, type)
    flow.put(column.name, result)


def _usual_format(type: Type, settings: Settings) -> str | None:
    if "locale" not in settings:
        return None
    from ..shaping import locales

    with within("locale"):
        locale = locales.find(settings["locale"])
        if type.is_number:
            return locales.number_format(locale)
    return locales.date_format(locale) if type.kind in ("date", "datetime") else None


def _is_still_spelled(have: Type, want: Type, format: str) -> bool:
    """False if the source has read the spelling already, as it does wherever there is no doubt."""
    if have.is_number and want.is_number:
        with within("format"):
            spellings.named(want.kind, format)
        if have.scale == 3 and "." in spellings.NUMBER_FORMATS[format][1]:
            message = _(
                "The column already holds numbers with three decimal places, so 1.234 was not read as a thousand. "
                "Pin its type and format in the source."
            )
            raise invalid(message, "column")
        return False
    return not (have.is_moment or have.kind == want.kind == "time")


def _read(flow: Flow, text: Expr, type: Type, format: str, locale: str | None) -> Expr:
    with within("format"):
        spelling = spellings.named(type.kind, format)
    codes = date_patterns.to_strftime(format) if type.is_moment else ""
    if locale and ("%B" in codes or "%b" in codes):
        from ..shaping import locales

        with within("locale"):
            english = locales.with_english_month(text.shared(flow).sql, locales.find(locale), whole="%B" in codes)
        text = made(english, TEXT, [text])
    return conversions.read(flow, text, type, spelling)


def _written(flow: Flow, value: Expr, format: str) -> Expr:
    if not (value.type.is_moment or value.type.kind == "time" or value.type.blank):
        raise invalid(_("Only dates and times can be turned into text with a format."))
    return functions.find("date_format").apply(Call(flow, "date_format", [value, constant(format)]))


def salvage(flow: Flow, settings: Settings) -> None:
    flow.put(settings["column"], Expr("NULL", BLANK))


ENTRY = Step(
    label=_("Change type"),
    help=_("Converts a column to another type. A number that would have to be rounded fails instead."),
    kind="row-wise",
    settings=schema.record(
        {
            "column": schema.column(gettext_noop("Column"), gettext_noop("It is replaced in its place.")),
            "to": schema.type_choice(gettext_noop("New type"), gettext_noop("Empty text becomes null.")),
            "format": schema.field(
                "string",
                gettext_noop("Format"),
                gettext_noop("How the text is spelled, such as 1.234,56 or dd/MM/yyyy."),
                minLength=1,
                maxLength=100,
            ),
            "locale": schema.field(
                "string",
                gettext_noop("Locale"),
                gettext_noop("Such as de-DE or en-GB. It gives the names of months and, if left out, the format."),
                minLength=1,
                maxLength=40,
            ),
            "scale": SCALE,
        },
        required=["column", "to"],
    ),
    build=build,
    salvage=salvage,
    summary=lambda settings: f"{settings['column']} → {settings['to']} {settings.get('format', '')}".rstrip(),
    examples=[
        Example(
            _("Dates with the day first"),
            {"column": "day", "to": "date", "format": "dd/MM/yyyy"},
            given="day\n01/02/2024\n",
            gives="day\n2024-02-01\n",
        ),
        Example(
            _("German amounts"),
            {"column": "amount", "to": "decimal", "locale": "de-DE", "scale": 2, "on_error": "empty"},
            given="id;amount\n1;1.234,5\n2;offen\n",
            gives="id,amount\n1,1234.50\n2,\n",
        ),
    ],
)
