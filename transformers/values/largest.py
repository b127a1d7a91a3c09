from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Values, as_list, is_counted, texts
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import made
from ..messages import _
from ..types import TEXT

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
    whole = as_list(flow, texts(flow, values))

    def for_all(pattern: str) -> str:
        return f"list_bool_and(list_transform({whole.sql}, lambda part: regexp_full_match(part, '{pattern}')))"

    def place(rank: str, order: str = whole.sql) -> str:
        ranks = f"list_transform({order}, lambda part: {rank})"
        return f"list_transform([{ranks}], lambda ranks: list_position(ranks, list_max(ranks)))[1]"

    cases = [
        f"WHEN {for_all(_SHORT_NUMBER)} THEN {place('TRY_CAST(part AS DOUBLE)')}",
        f"WHEN {for_all(_NUMBER)} THEN {place(_RANK)}",
        f"ELSE -{place('length(part)', f'list_reverse({whole.sql})')}",
    ]
    return [made(f"{whole.sql}[CASE {' '.join(cases)} END]", TEXT, [whole])]


ENTRY = ValueTransformer(
    label=_("Largest"),
    help=_("Gives the largest value as text if all are numbers, and otherwise the longest. Nulls do not count."),
    settings=schema.record({}),
    apply=apply,
    examples=[ValueExample({}, [9, "10.50", None], ["10.50"]), ValueExample({}, ["pan", "ladle", 7], ["ladle"])],
)
