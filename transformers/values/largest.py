from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Several, Values, as_list, changed, is_counted, texts
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr, made
from ..messages import _
from ..types import FLOAT, TEXT

_EXACT = ("integer", "decimal")
_SHORT_NUMBER = r"-?[0-9]{1,10}(\.[0-9]{1,5})?"  # floats tell all of these apart
# Digits are compared as text, filled to one width, so that numbers of any scale compare exactly.
_NUMBER = r"[-+]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})"
_DIGITS = "lpad(split_part(ltrim(part, '-+'), '.', 1), 40, '0') || rpad(split_part(part, '.', 2), 40, '0')"
_RANK = (
    f"CASE WHEN regexp_matches(part, '^-.*[1-9]') THEN '0' || translate({_DIGITS}, '0123456789', '9876543210') "
    f"ELSE '1' || {_DIGITS} END"
)


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    if values and is_counted(values) and len({value.type for value in values}) == 1 and values[0].type.kind in _EXACT:
        return texts(flow, [made(f"greatest({', '.join(value.sql for value in values)})", values[0].type, values)])
    parts = texts(flow, values)
    whole = as_list(flow, parts)

    def place(rank: str, order: str = whole.sql) -> str:
        ranks = f"list_transform({order}, lambda part: {rank})"
        return f"list_transform([{ranks}], lambda ranks: list_position(ranks, list_max(ranks)))[1]"

    floats = [changed(flow, part, _as_float).shared(flow) for part in parts]
    tops = [f"list_max({each.sql})" if isinstance(each, Several) else each.sql for each in floats]
    top = flow.let(f"greatest({', '.join([*tops, 'NULL'])})")
    are_numbers = f"list_bool_and(list_transform({whole.sql}, lambda part: regexp_full_match(part, '{_NUMBER}')))"
    cases = [
        f"WHEN isfinite({top}) THEN list_position({as_list(flow, floats).sql}, {top})",
        f"WHEN {are_numbers} THEN {place(_RANK)}",
        f"ELSE -{place('length(part)', f'list_reverse({whole.sql})')}",
    ]
    return [made(f"{whole.sql}[CASE {' '.join(cases)} END]", TEXT, [whole])]


def _as_float(flow: Flow, text: Expr) -> Expr:
    """Infinity for all but a short number, so that the greatest tells whether floats will do."""
    part = text.shared(flow).sql
    short = f"WHEN regexp_full_match({part}, '{_SHORT_NUMBER}') THEN TRY_CAST({part} AS DOUBLE)"
    return made(f"CASE {short} WHEN {part} IS NOT NULL THEN CAST('inf' AS DOUBLE) END", FLOAT, [text])


ENTRY = ValueTransformer(
    label=_("Largest"),
    help=_("Gives the largest value as text if all are numbers, and otherwise the longest. Nulls do not count."),
    settings=schema.record({}),
    apply=apply,
    examples=[ValueExample({}, [9, "10.50", None], ["10.50"]), ValueExample({}, ["pan", "ladle", 7], ["ladle"])],
)
