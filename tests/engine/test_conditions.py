import pytest

from tests.kitchen import keep
from transformers import types
from transformers.editing.conditions import condition, operators
from transformers.problems import Invalid
from transformers.types import Column

VALUES = {
    "text": ["it's {0} -- a", "z"],
    "integer": ["-9223372036854775808", "7"],
    "decimal": ["0.10", "123456789012345678901234567890.25"],
    "float": ["0.30000000000000004", "1.2345678901234567e+300"],
    "boolean": ["false", "true"],
    "date": ["2024-01-31", "2024-02-01"],
    "time": ["00:00:00", "13:45:10.5"],
    "datetime": ["2024-01-31T00:00:00", "2024-01-31T13:45:10.25"],
    "instant": ["2024-01-31T00:00:00Z", "2024-01-31T13:45:10Z"],
    "json": ["1.10", "[1]"],
}
KEPT = {
    "is": [1],
    "is_not": [2, 3],
    "greater": [2],
    "less": [],
    "at_least": [1, 2],
    "at_most": [1],
    "contains": [1],
    "does_not_contain": [2, 3],
    "starts_with": [1],
    "ends_with": [1],
    "is_empty": [3],
    "is_not_empty": [1, 2],
}


@pytest.mark.parametrize("kind", VALUES)
def test_each_operator_keeps_what_it_says(kitchen, kind):
    first, second = VALUES[kind]
    column = Column("order by", types.Type(kind), "c1")

    def kept(operator, value):
        step = keep(condition(column, operator, value))
        csv = f"n,order by\n1,{first}\n2,{second}\n3,\n"
        return [row[0] for row in kitchen.rows(csv, step, reading={"columns": {"order by": kind}})]

    for operator in operators(column.type):
        assert kept(operator.name, first if operator.takes_value else None) == KEPT[operator.name], operator.name
    assert (kept("is", second), kept("is", None), kept("is_not", None)) == ([2], [3], [1, 2])


def test_formulas_are_readable_and_take_a_decimal_comma():
    assert condition(Column("price", types.decimal(2), "c0"), "at_least", " 12,50") == "price >= 12.50"
    assert condition(Column("name", types.TEXT, "c0"), "contains", "O'N") == "contains(name, 'O''N')"


@pytest.mark.parametrize(
    ("type", "operator", "value"),
    [
        (types.INTEGER, "is", "1 OR true"),
        (types.INTEGER, "is", "1,234"),
        (types.INTEGER, "is", "9" * 39),
        (types.INTEGER, "greater", None),
        (types.INTEGER, "contains", "1"),
        (types.DATE, "is", "2024-02-30"),
        (types.BOOLEAN, "is", "perhaps"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(type, operator, value):
    with pytest.raises(Invalid):
        condition(Column("a", type, "c0"), operator, value)
