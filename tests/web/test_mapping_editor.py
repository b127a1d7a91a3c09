import json
import random
import sqlite3
from contextlib import closing

import pytest

from pipelines.models import Connection
from pipelines.models.cookbooks import SavedCookbook
from tests.kitchen import calc
from tests.web.mapper import STEP, mapping, opener, samples
from transformers.catalogue import VALUES


@pytest.fixture
def mapper(client, make):
    return opener(client, make)


def test_typed_columns_are_added_and_known_ones_stay(mapper):
    editor = mapper(["ID"])
    editor.do("type-columns", lines="id: integer\r\n total: Decimal(2) required\n\na:b: date\nnote")
    editor.do("type-columns", lines="x, y")
    assert editor.step["columns"] == [
        {"name": "ID"},
        {"name": "total", "type": "decimal", "scale": 2, "required": True},
        {"name": "a:b", "type": "date"},
        *({"name": name} for name in ("note", "x", "y")),
    ]
    assert "“money” is not a type" in editor.refused("type-columns", lines="z: money")
    assert "at most 2000" in editor.refused("type-columns", lines="\n".join(map(str, range(2000))))


def test_a_sample_file_gives_columns_and_values_to_match(mapper):
    editor = mapper()
    editor.sample_file("wanted.csv", b"nation,n\nFR,7\nDE,8\n")
    assert editor.step["columns"] == [{"name": "nation", "type": "text"}, {"name": "n", "type": "integer"}]
    assert [upload.name for upload in editor.pipeline.uploads.all()] == ["in.csv"]
    editor.do("accept")
    assert editor.mappings == [mapping("land", "nation")]
    assert editor.sample_file("broken.xlsx", b"no workbook").status_code == 422


def test_the_target_table_gives_columns(mapper, owner, tmp_path):
    with closing(sqlite3.connect(tmp_path / "crm.db")) as database:
        database.execute("CREATE TABLE contact (n INTEGER NOT NULL, tag TEXT DEFAULT 'x', twice INTEGER AS (n * 2))")
    Connection.objects.create(name="crm", kind=Connection.Kind.FOLDER, address=str(tmp_path), owner=owner)
    target = {"type": "database", "connection": "crm", "path": "crm.db", "table": "contact", "mode": "append"}
    editor = mapper([{"name": "N", "type": "date", "default": 1}], target=target)
    page = editor.do("from-target")
    assert editor.step["columns"] == [
        {"name": "N", "type": "integer", "required": True, "default": 1},
        {"name": "tag", "type": "text"},
    ]
    assert "computes them: twice" in page
    assert "no table “gone”" in mapper(target=target | {"table": "gone"}).refused("from-target")
    assert "not a database table" in mapper().refused("from-target")


def test_unmapped_required_targets_and_mismatches_are_marked(mapper):
    types = {"a": "text", "b": "integer", "c": "time", "d": "decimal"}
    columns = [{"name": name, "type": type} for name, type in types.items()]
    columns += [{"name": "e", "required": True}, {"name": "f", "required": True, "default": "x"}]
    editor = mapper(columns, mapping("id", "a"), mapping("first", "b"), mapping("id", "c"), mapping("id", "d"))
    assert editor.marks() == {"a": "", "b": "doubtful", "c": "wrong", "d": "", "e": "wrong", "f": ""}


def test_a_chain_shows_real_values_as_text_and_can_be_reordered(mapper):
    editor = mapper(["name"])
    editor.do("connect", source=["first", "last"], target="name")
    editor.do("add-transformer", type="letter_case", after="source:last")
    page = editor.do("save", piece="atomic-0", **{"atomic-0__to": '"upper"'})
    assert samples(page)[:4] == ["Novak", "NOVAK", "<b>Eze</b>", "<B>EZE</B>"]
    assert "<b>Eze" not in page + editor.client.get(editor.url).text
    assert samples(editor.do("move", piece="sources-1", to="up"))[-2:] == ["NOVAK Ada", "<B>EZE</B> Bo"]
    editor.do("remove", piece="sources-0")
    assert editor.mappings == [mapping("first", "name", transformers=[{"type": "join", "separator": " "}])]


def test_every_transformer_shows_its_form(mapper):
    editor = mapper(["a"], mapping("first", "a", transformers=[{"type": name} for name in VALUES.names()]))
    page = editor.do("select", selected="t0")
    for at, (_name, entry) in enumerate(VALUES.items()):
        for setting in entry.settings["properties"]:
            assert f'<label id="transformers-{at}-{setting}-' in page


def test_a_key_looks_values_up(mapper):
    editor = mapper(["country"])
    editor.do("add-key", selected="t0")
    chosen = {"table": "lands", "column": "land", "matches": "code"}
    fields = {f"key__{name}": json.dumps(value) for name, value in chosen.items()}
    page = editor.do("save", piece="key", key__columns=["title"], **fields)
    assert samples(page) == ["Germany"]
    assert "has no row with this key" in page


def test_new_ids_are_chosen_from_another_table_in_fields_of_their_own(mapper):
    editor = mapper(["n"], mapping("land", "n", transformers=[{"type": "new_id"}]))
    fields = {"transformers-0-ids.table": '"lands"'}
    page = editor.do("save", selected="t0", piece="transformers-0", **fields)
    assert "&quot;code&quot;" in page
    assert "&quot;field&quot;:&quot;transformers-0-ids-column&quot;" in page
    page = editor.do("save", piece="transformers-0", **fields, **{"transformers-0-ids.column": '"code"'})
    assert editor.mappings[0]["transformers"] == [{"type": "new_id", "ids": {"table": "lands", "column": "code"}}]
    assert samples(page)[:2] == ["DE", "1"]


def test_a_mode_applies_to_its_mapping_alone(mapper):
    editor = mapper(["a", "b", "c"], mapping("first last", "a"), mapping("id", "c"))
    editor.do("add-target", selected="m0-0", target="b")
    assert samples(editor.do("set-mode", mode="deal"))[:2] == ["Ada", "Novak"]
    assert editor.step["recipes"] == [
        {"mode": "all_to_all", "mappings": [mapping("id", "c")]},
        {"mode": "deal", "mappings": [mapping("first last", "a b")]},
    ]


def test_one_to_one_pairs_stay_pairs(mapper):
    editor = mapper(["a", "b", "c"], mapping("id first last", "a b c"), mode="one_to_one")
    editor.do("remove", selected="t0", piece="column")
    editor.do("connect", source="land", target="c")
    assert [(each["sources"], each["targets"]) for each in editor.mappings] == [
        (["first"], ["b"]),
        (["last", "land"], ["c"]),
    ]


def test_a_renamed_target_takes_its_mapping_and_later_steps_along(mapper):
    editor = mapper(["n", "no"], mapping("id", "n"), later=[calc("twice", "n * 2")])
    for name in ("", "no", "nom", "nomer"):
        page = editor.do(
            "save", selected="t0", piece="column", burst="1", column__name=name, column__value_type='"integer"'
        )
        assert ("needs a name of its own" in page) == (len(name) < 3)
    assert editor.step["columns"][0] == {"name": "nomer", "type": "integer"}
    assert (editor.mappings, editor.steps[1]["formula"]) == ([mapping("id", "nomer")], "nomer * 2")


def test_suggestions_bring_their_conversion_and_leave_mappings_alone(mapper):
    editor = mapper(["first", "LAST", {"name": "born", "type": "date"}], mapping("id", "first"))
    assert "MM/dd/yyyy" in editor.do("select", selected="suggestions")
    editor.do("accept", target="LAST")
    assert "Check the conversion of: born" in editor.do("accept")
    convert = {"type": "convert", "to": "date", "format": "dd/MM/yyyy"}
    assert editor.mappings == [
        mapping("id", "first"),
        mapping("last", "LAST"),
        mapping("born", "born", transformers=[convert]),
    ]


def test_a_saved_cookbook_is_reused_by_its_owner_alone(mapper, stranger):
    first, second = mapper(["a"], mapping("id", "a")), mapper(step={"on_error": "reject"})
    first.do("save-cookbook", name="Contacts")
    assert "already" in first.refused("save-cookbook", name=" Contacts ")
    first.do("connect", source="land", target="")
    first.do("save-cookbook", name="Contacts", replace="on")
    saved = SavedCookbook.objects.get()
    second.do("use-cookbook", id=saved.pk)
    assert second.step == first.step | {"name": "Contacts", "on_error": "reject"}
    SavedCookbook.objects.update(owner=stranger)
    assert "Contacts</b>" not in second.do("select")
    for action in ("use-cookbook", "delete-cookbook"):
        second.refused(action, id=saved.pk)


def test_a_stale_page_and_a_stranger_change_nothing(mapper, client, stranger):
    editor = mapper(["a"])
    edit = {"action": "connect", "source": "id", "target": "a"}
    assert "another tab" in client.post(editor.url, edit, headers={"X-Version": "99"}).text
    client.force_login(stranger)
    assert (client.get(editor.url).status_code, editor.send(editor.url, edit).status_code) == (404, 404)
    assert editor.mappings == []


def test_the_card_keeps_the_cookbook_when_it_is_renamed(mapper, post):
    editor = mapper(["a"], mapping("id", "a"))
    before = editor.step
    post(editor.pipeline, STEP, {"s.name": "Contacts"})
    assert editor.step == before | {"name": "Contacts"}


@pytest.mark.parametrize("step", [{"columns": "a"}, {"columns": [1]}, {"recipes": [{"mappings": [{"targets": "a"}]}]}])
def test_a_misshapen_cookbook_is_offered_as_text(mapper, client, post, step):
    editor = mapper(step=step)
    assert 'name="text.columns"' in client.get(editor.url, follow=True).text
    post(editor.pipeline, STEP, {"text.columns": "- name: a", "text.recipes": "[]"})
    assert editor.marks() == {"a": ""}


def test_no_sequence_of_edits_breaks_the_page(mapper):
    faulty = {"targets": ["gone", "a"], "sources": ["nope"], "atomic": [{"type": "x", "source": "y"}], "odd": 1}
    columns = ["a", "A", {"name": "b", "type": "date", "default": []}, {"name": "", "type": "?"}, "c"]
    editor, choose = mapper(columns, faulty, {}, mapping("id", "c")), random.Random(6).choice
    actions = ["connect", "disconnect", "add-source", "add-target", "add-transformer", "add-key", "set-mode"]
    statuses = set()
    for _turn in range(50):
        fields = {
            "selected": choose(["t0", "t1", "t2", "t3", "t9", "m0-0", "m0-1", "m1-0", "suggestions"]),
            "source": choose(["id", "first", "nope", ""]),
            "target": choose(["a", "b", "c", "gone", ""]),
            "piece": choose(
                ["sources-0", "targets-0", "atomic-0", "transformers-0", "transformers-7", "key", "column"]
            ),
            "type": choose([*VALUES.names(), "nope"]),
            "after": choose(["chain", "source:id"]),
            "mode": choose(["deal", "one_to_one", "nope"]),
        }
        statuses.add(editor.attempt(choose([*actions, "move", "remove", "save", "accept"]), **fields).status_code)
    assert statuses == {200, 422}
    assert editor.client.get(editor.url).status_code == 200
