from pathlib import Path

import pytest

from tests.kitchen import Kitchen, calc
from transformers.formulas.aggregates import FUNCTIONS as AGGREGATES
from transformers.formulas.functions import GROUPS

DOCUMENTED = [function for _label, group in GROUPS for function in group if function.help]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    steps = [calc(function.names[0], f"CAST({function.example[0]} AS TEXT)") for function in DOCUMENTED]
    return Kitchen(tmp_path_factory.mktemp("kitchen")).records(None, *steps, source=None)[0]


@pytest.mark.parametrize("function", DOCUMENTED, ids=lambda function: function.names[0])
def test_a_functions_example_gives_what_it_shows(results, function):
    name, result = function.names[0], function.example[1]
    assert results[name] == (result.strip('"') if name == "to_json" else result)


def manual_row(function):
    formula, result = function.example
    others = ", ".join(f"`{name}`" for name in function.names[1:] if name[0].isalpha())
    cells = [f"`{function.signature}`", str(function.help), f"`{formula}` → `{result or 'null'}`", others]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def test_the_manual_describes_every_function():
    manual = (Path(__file__).parents[2] / "docs/formulas.md").read_text(encoding="utf-8").splitlines()
    assert [row for row in map(manual_row, [*DOCUMENTED, *AGGREGATES]) if row not in manual] == []
