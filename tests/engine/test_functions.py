import pytest

from tests.kitchen import calc
from transformers.formulas.functions import GROUPS

DOCUMENTED = [function for _label, group in GROUPS for function in group if function.help]


@pytest.mark.parametrize("function", DOCUMENTED, ids=lambda function: function.names[0])
def test_a_functions_example_gives_what_it_shows(kitchen, function):
    formula, result = function.example
    assert kitchen.rows(None, calc("x", f"CAST({formula} AS TEXT)"), source=None) == [
        (result.strip('"') if function.names[0] == "to_json" else result,)
    ]
