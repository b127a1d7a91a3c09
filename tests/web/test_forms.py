"""Whatever a form shows, sending it back unchanged stores the same settings."""

from decimal import Decimal
from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import Permission

from pipelines.editing import drafts
from transformers.catalogue import SOURCES, STEPS, TARGETS
from transformers.planning.schema_check import with_defaults

EXAMPLES = [(name, example) for name, step in STEPS.items() for example in step.examples]


class Form(HTMLParser):
    """What a browser would send for the form #settings."""

    def __init__(self, html):
        super().__init__()
        self.data, self._inside, self._open = {}, False, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "template" or given.get("id") == "settings":
            self._inside = tag == "form"
        if not self._inside:
            return
        if tag in ("select", "textarea"):
            self._open = (tag, given["name"])
        elif tag == "option" and self._open and ("selected" in given or self._open[1] not in self.data):
            self.data[self._open[1]] = [given["value"]]
        elif tag == "input" and "name" in given and (given.get("type") != "checkbox" or "checked" in given):
            self.data.setdefault(given["name"], []).append(given.get("value", "on" if "checked" in given else ""))

    def handle_data(self, text):
        if self._open and self._open[0] == "textarea":
            self.data[self._open[1]] = [text.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self._open = None if tag in ("select", "textarea") else self._open
        if tag in ("template", "form"):
            self._inside = tag == "template" and bool(self.data)


def resent(client, post, pipeline, part):
    page = client.get(f"{pipeline.get_absolute_url()}tables/0/{part}/")
    assert post(pipeline, f"tables/0/{part}/", Form(page.content.decode()).data).status_code == 204
    return drafts.document_of(pipeline)["tables"][0]


@pytest.mark.parametrize(("name", "example"), EXAMPLES, ids=[f"{name}: {each.title}" for name, each in EXAMPLES])
def test_every_steps_form_keeps_its_example(client, owner, post, make, name, example):
    owner.user_permissions.add(Permission.objects.get(codename="use_commands"))
    step, files = {"type": name, **example.settings}, {"given": example.given, **example.others}
    tables = [{"name": each, "source": {"type": "csv", "path": f"{each}.csv"}} for each in files]
    pipeline = make(tables[0] | {"steps": [step]}, *tables[1:], files={f"{k}.csv": text for k, text in files.items()})
    [stored] = resent(client, post, pipeline, 1)["steps"]
    assert with_defaults(stored, STEPS.schema(name)) == with_defaults(step, STEPS.schema(name))
    assert b"Transformation validated" in client.get(f"{pipeline.get_absolute_url()}tables/0/1/preview/").content


@pytest.mark.parametrize("name", STEPS.names())
def test_a_new_or_garbled_step_shows_its_form(client, owner, make, name):
    owner.user_permissions.add(Permission.objects.get(codename="use_commands"))
    garbled = {key: [{"odd": [1]}, None] for key in STEPS[name].settings["properties"]}
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}}
    pipeline = make(
        table | {"steps": [{"type": name}, {"type": name, **garbled}, {"type": [1]}]}, files={"in.csv": "a\n1\n"}
    )
    for path in ("1/", "1/preview/", "2/", "2/preview/", "3/"):
        assert client.get(f"{pipeline.get_absolute_url()}tables/0/{path}").status_code == 200


@pytest.mark.parametrize(
    "source",
    [
        {"type": "csv", "path": "in.csv", "delimiter": "\t", "quote": "", "header_row": 0, "nulls": ["-", "NA"]},
        {"type": "csv", "path": "in.csv", "columns": {"a": {"type": "decimal", "scale": 2}, "b": "text"}},
        {"type": "csv", "path": "in.csv", "columns": {"gone": {"type": "date", "format": "dd/MM/yyyy"}}},
        {"type": "csv", "path": "in.csv", "on_error": "reject", "expects": {"a": "integer"}},
        {"type": "rows", "rows": [{"a": Decimal("12345678901234567.10"), "b": None}]},
    ],
)
def test_a_sources_form_keeps_its_settings(client, post, make, source):
    pipeline = make({"name": "t", "source": source}, files={"in.csv": "a,b\n1,2\n"})
    assert resent(client, post, pipeline, "source")["source"] == source


@pytest.mark.parametrize(
    ("part", "name"), [*(("source", n) for n in SOURCES.names()), *(("target", n) for n in TARGETS.names())]
)
def test_every_source_and_target_can_be_chosen(client, post, pipeline, part, name):
    post(pipeline, f"tables/0/{part}/", {"type": name, "s.path": "in.csv"})
    assert resent(client, post, pipeline, part)[part]["type"] == name
    assert client.get(f"{pipeline.get_absolute_url()}tables/0/{part}/preview/").status_code == 200


def test_a_line_break_in_a_setting_is_shown_in_a_field_that_can_hold_it(client, make):
    step = {"type": "split_column", "column": "a", "separator": "\n", "into": ["x", "y"]}
    page = client.get(make({"name": "t", "steps": [step]}).get_absolute_url() + "tables/0/1/").text
    assert '<textarea class="code" id="s-separator"' in page
    assert Form(page).data["s.separator"] == ["\r\n"]


def test_two_entries_with_one_key_are_both_kept_and_named(client, post, pipeline):
    post(pipeline, "tables/0/add/", {"type": "replace_values", "after": 0})
    typed = {"s.values.0.key": "1", "s.values.0.value": "one", "s.values.1.key": "1", "s.values.1.value": "uno"}
    post(pipeline, "tables/0/1/", typed | {"s.column": '"a"'})
    page = client.get(f"{pipeline.get_absolute_url()}tables/0/1/").text
    assert {name: Form(page).data[name][0] for name in typed} == typed
    assert "“1” is listed twice" in page
    assert post(pipeline, "apply/").status_code == 422


def test_a_formula_may_start_as_in_a_spreadsheet(post, pipeline):
    post(pipeline, "tables/0/1/", {"s.formula": "=a * 2", "s.column": "b"})
    assert drafts.document_of(pipeline)["tables"][0]["steps"][0]["formula"] == "a * 2"


def test_another_format_keeps_the_targets_folder(post, pipeline):
    post(pipeline, "tables/0/target/", {"type": "parquet", "s.connection": '"share"', "s.path": "2024/out.csv"})
    target = drafts.document_of(pipeline)["tables"][0]["target"]
    assert target == {"type": "parquet", "connection": "share", "path": "2024/out.parquet"}
