"""What validates, runs: every function and operator, on every type, on the ends of each type's range."""

import itertools
from contextlib import suppress

import pytest

from transformers import duck, types
from transformers.context import Context
from transformers.environment import Folder
from transformers.flow import Flow
from transformers.formulas.functions import GROUPS, INTERVALS
from transformers.problems import Invalid
from transformers.rows import Rows
from transformers.sql import literal
from transformers.types import Column

LARGEST = "9" * 36 + ".99"
MOMENTS = ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "2024-03-31 02:30:00", "1969-12-31 23:59:59.5"]
VALUES = {
    "text": ["", "Größe İΣ {0}", "(\\", "%ff", "Asia/Tokyo", "2024-01-31", "\\C"],
    "integer": [0, 1, -1, 3, 2**31, 2**63 - 1, -(2**63)],
    "decimal": [0, "1.00", "-0.50", "2.25", LARGEST, "-" + LARGEST],
    "float": [0, "-1.5", "1.7e308", "5e-324", "nan", "inf", "-inf"],
    "boolean": ["true", "false"],
    "date": [each[:10] for each in MOMENTS],
    "time": ["00:00:00", "23:59:59.999999"],
    "datetime": MOMENTS,
    "instant": MOMENTS,
    "json": ['{"a":[1.10]}', "[]", '"x"', "1e999", '"\\u0000"'],
    "blank": [],
}
TYPES = {kind: types.Type(kind) for kind in VALUES} | {"decimal": types.decimal(2), "blank": types.BLANK}
CONSTANTS = {"unit": ["year", "week", "microsecond"], "integer": ["0", "-2", "256"], "text": ["'!'"], "any": ["'yyyy'"]}
SLOTS = "abc"


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    """Runs those of the formulas that are valid. Each kind has three columns, in every combination of its values."""
    columns, items = [], []
    for (kind, values), slot in itertools.product(VALUES.items(), SLOTS):
        columns.append(Column(f"{kind}_{slot}", TYPES[kind], f"c{len(columns)}"))
        listed = ", ".join([*(literal(str(value)) for value in values), "NULL"])
        items.append(f"CAST([{listed}][1 + {slot} % {len(values) + 1}] AS {TYPES[kind].sql}) AS {columns[-1].id}")
    ranges = ", ".join(f"range(8) AS each_{slot}({slot})" for slot in SLOTS)

    with Context(Folder(tmp_path_factory.mktemp("kitchen")), "run") as context, duck.fenced(context.scratch, []) as db:
        db.execute(f"CREATE TABLE given AS SELECT {', '.join(items)} FROM {ranges}")

        def run(formulas):
            valid = 0
            for formula in formulas:
                flow = Flow(context, None)
                flow.start(Rows("SELECT * FROM given", columns), "stop")
                with suppress(Invalid):
                    flow.put("x", flow.formula(formula))
                    check(flow.stages[0], flow.columns[-1], formula)
                    valid += 1
            return valid

        def check(stage, made, formula):
            rows = stage.select([made.id], stage.fates(len(stage.outcomes), stopping=False), stage.relation)
            select = (
                f"SELECT DISTINCT typeof({made.id}), {types.as_text(made.id, made.type)} FROM ({rows}) WHERE fate = 0"
            )
            try:
                found = db.execute(select).fetchall()
            except duck.Error as error:
                pytest.fail(f"{formula}: {error}")
            for storage, text in found:
                assert storage == made.type.sql, formula
                assert not (made.type.blank and text), formula
                assert not (made.type.is_moment and text) or (text[4] == "-" and "BC" not in text), formula

        yield run


def calls(function):
    """With columns of the kinds that each parameter takes, and with constants after the first argument."""
    choices = []
    for position, (_name, kind, _ending, _default) in enumerate(function.parameters):
        kinds = {"any": list(VALUES), "number": ["integer", "decimal", "float"], "unit": []}.get(kind, [kind])
        kinds = ["date", "datetime", "instant"] if kind == "moment" else kinds
        constants = CONSTANTS.get(kind, []) if position or kind == "unit" else []
        choices.append([f"{each}_{SLOTS[position % 3]}" for each in kinds] + constants)
        if position == 0 and kind not in ("any", "unit"):
            choices[0].append("blank_a")
    for count in range(len(choices) + 1):
        for name in function.names[: 4 if function.help is None else 1]:
            yield from (f'"{name}"({", ".join(args)})' for args in itertools.product(*choices[:count]))


FUNCTIONS = [function for _label, group in GROUPS for function in group if function.names[0] not in INTERVALS]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.names[0])
def test_a_function_never_throws(evaluate, function):
    assert evaluate(calls(function))


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "//", "%", "<", "IN"])
def test_an_operator_never_throws(evaluate, operator):
    sides = [[*(f"{kind}_{slot}" for kind in VALUES), "INTERVAL (integer_c) DAY"] for slot in "ab"]
    assert evaluate(f"{left} {operator} ({right})" for left, right in itertools.product(*sides))


@pytest.mark.parametrize("kind", [*types.KINDS, "DECIMAL(5, 1)"])
def test_a_cast_never_throws(evaluate, kind):
    assert evaluate(f"CAST({have}_a AS {kind})" for have in VALUES)


def test_parts_that_repeat_stay_guarded(evaluate):
    formulas = [
        "integer_a * integer_b + integer_a * integer_b",
        "greatest(integer_a * integer_b + 1, integer_a * integer_b + 2)",
        "decimal_a / decimal_b * integer_c + decimal_a / decimal_b",
        "concat(chr(integer_a), chr(integer_a), left(text_a, integer_a), right(text_a, integer_a))",
        "integer_a + 1 > 5 OR integer_a + 1 < -5",
        "EXTRACT(EPOCH FROM INTERVAL (integer_a) DAY) + EXTRACT(EPOCH FROM datetime_a - datetime_b)",
        "INTERVAL (integer_a) MONTH < INTERVAL (integer_b) HOUR",
        "concat(INTERVAL (integer_a) DAY, split(text_a, text_b)[integer_a], to_json(split(text_a, '')))",
        "date_a + INTERVAL '1000000 years'",
        "CASE WHEN boolean_a THEN 9223372036854775807 + 1 ELSE 1 / 0 END",
    ]
    assert evaluate(formulas) == len(formulas)
