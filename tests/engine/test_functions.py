import pytest

from tests.kitchen import Kitchen, calc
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
