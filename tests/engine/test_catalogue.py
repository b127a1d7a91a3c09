import subprocess
import sys

import jsonschema_rs
import pytest

from transformers.catalogue import SOURCES, STEPS, TARGETS, published_schema
from transformers.planning.schema_check import with_defaults

ENTRIES = [(catalogue, name) for catalogue in (SOURCES, STEPS, TARGETS) for name in catalogue.names()]
EXAMPLES = [(name, example) for name, step in STEPS.items() for example in step.examples]


@pytest.mark.parametrize(("name", "example"), EXAMPLES, ids=[f"{name}: {each.title}" for name, each in EXAMPLES])
def test_a_steps_example_gives_what_it_shows(kitchen, name, example):
    others = [kitchen.table(other, csv) for other, csv in example.others.items()]
    assert kitchen.csv(example.given, {"type": name, **example.settings}, others=others) == example.gives
    assert STEPS[name].summary(with_defaults(example.settings, STEPS.schema(name)))


def test_every_step_has_an_example():
    assert {name for name, _example in EXAMPLES} == set(STEPS.names())


@pytest.mark.parametrize(("catalogue", "name"), ENTRIES, ids=[f"{each.group}.{name}" for each, name in ENTRIES])
def test_every_setting_has_a_title_and_a_description(catalogue, name):
    for setting, rules in catalogue[name].settings["properties"].items():
        assert rules.get("title") and rules.get("description"), setting


def test_the_published_schema_tells_good_files_from_bad(kitchen):
    schema = published_schema()
    jsonschema_rs.meta.validate(schema)
    assert jsonschema_rs.is_valid(schema, kitchen.document("a\n", {"type": "filter", "condition": "a"}))
    assert not jsonschema_rs.is_valid(schema, kitchen.document("a\n", {"type": "filter", "conditon": "a"}))
    assert not jsonschema_rs.is_valid(schema, kitchen.document("a\n", {"type": "sieve"}))


def test_the_engine_loads_without_django():
    code = "import sys, transformers.catalogue as c, transformers.editing.preview\n"
    code += "c.published_schema(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "transformers.steps.filter" in modules
    assert not [name for name in modules if name.startswith(("django", "celery", "pipelines", "editor"))]
