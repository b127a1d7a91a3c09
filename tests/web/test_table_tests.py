import pytest

from pipelines.editing import changes, drafts
from pipelines.environment import WebEnvironment
from transformers.rest.recordings import Tested as KeptAnswers

SAVED = {"name": "Test 1", "columns": {"a": "integer"}, "given": [{"a": 1}], "expect": [{"a": 1, "b": 2}]}


def stored(pipeline, index=0):
    return drafts.document_of(pipeline)["tables"][index].get("tests")


@pytest.fixture
def broken(post, pipeline):
    post(pipeline, "tables/0/tests/save/")
    post(pipeline, "tables/0/1/", {"s.column": "b", "s.formula": "'<b>' || a"})
    return pipeline


def test_a_saved_test_is_part_of_the_draft(client, post, pipeline):
    before = drafts.document_of(pipeline)
    post(pipeline, "tables/0/tests/save/")
    assert stored(pipeline) == [SAVED]
    assert "name: Test 1" in client.get(f"{pipeline.get_absolute_url()}export/").text
    assert [(each.kind, each.subject) for each in changes.between(before, drafts.document_of(pipeline))] == [
        ("added", "Test “Test 1”")
    ]
    post(pipeline, "tables/0/tests/0/delete/")
    assert stored(pipeline) is None
    post(pipeline, "undo/")
    assert stored(pipeline) == [SAVED]


def test_a_failing_test_stops_apply_unless_overruled(post, broken):
    for path in ("apply/", "run/"):
        response = post(broken, path)
        assert response.status_code == 422 and "Cells that differ: 1." in response.text
    assert not broken.revisions.exists()
    post(broken, "apply/", {"despite_tests": "1"})
    assert broken.revisions.count() == 1


def test_the_difference_is_shown_and_can_be_accepted(post, broken):
    assert "<del>2</del> <ins>&quot;&lt;b&gt;1&quot;</ins>" in post(broken, "tables/0/tests/results/").text
    post(broken, "tables/0/tests/0/accept/")
    assert post(broken, "apply/").status_code == 302
    assert broken.revisions.get().document["tables"][0]["tests"][0]["expect"] == [{"a": 1, "b": "<b>1"}]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "must be a mapping"),
        ("name: [", "neither YAML nor JSON"),
        ("name: x", "expect: This is required."),
        ("{name: x, expect: [1]}", "expect.1: This must be a mapping"),
        ("{name: x, expect: [{a: " + "[" * 96 + "]" * 96 + "}]}", "nested at most"),
    ],
)
def test_a_faulty_test_is_not_stored(post, pipeline, text, said):
    response = post(pipeline, "tables/0/tests/0/write/", {"text": text})
    assert response.status_code == 422 and said in response.text
    assert stored(pipeline) is None


def test_an_unfinished_table_makes_no_test(client, post, pipeline):
    post(pipeline, "tables/0/add/", {"type": "filter", "after": "1"})
    assert "before saving a test" in client.get(post(pipeline, "tables/0/tests/save/").url).text


def test_tests_follow_a_tables_new_name(post, make):
    towns = {"name": "towns", "source": {"type": "rows", "rows": [{"id": 1, "town": "Ely"}]}}
    join = {"type": "join", "table": "towns", "kind": "left", "keys": {"a": "id"}}
    pipeline = make(towns, {"name": "t", "source": {"type": "rows", "rows": [{"a": 1}]}, "steps": [join]})
    post(pipeline, "tables/1/tests/save/")
    post(pipeline, "tables/0/rename/", {"name": "places"})
    assert list(stored(pipeline, 1)[0]["tables"]) == ["places"]
    assert "The test passes." in post(pipeline, "tables/1/tests/results/").text


def test_a_saved_test_keeps_the_answers_that_the_editor_got(client, post, make):
    step = {"type": "rest_api", "server": "http://127.0.0.1:9", "path": "/stock/${a}"}
    step["columns"] = [{"name": "stock", "type": "integer", "path": "$.count"}]
    pipeline = make({"name": "t", "source": {"type": "rows", "rows": [{"a": n} for n in range(9)]}, "steps": [step]})
    assert "test that step first" in client.get(post(pipeline, "tables/0/tests/save/").url).text
    for n in range(3):
        KeptAnswers(WebEnvironment(pipeline)).keep(bytes([n]), {"url": f"/stock/{n}", "text": f'{{"count": {n * 2}}}'})
    post(pipeline, "tables/0/tests/save/")
    assert stored(pipeline)[0]["expect"] == [{"a": n, "stock": n * 2} for n in range(3)]
    assert "The test passes." in post(pipeline, "tables/0/tests/results/").text


def test_anothers_tests_do_not_exist(client, post, make, stranger):
    theirs = make({"name": "t", "tests": [SAVED]}, user=stranger)
    assert client.get(f"{theirs.get_absolute_url()}tables/0/tests/").status_code == 404
    for path in ("results/", "save/", "0/write/", "0/accept/", "0/delete/"):
        assert post(theirs, f"tables/0/tests/{path}").status_code == 404
