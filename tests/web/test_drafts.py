from decimal import Decimal

from django.core.files.uploadedfile import SimpleUploadedFile

from pipelines.editing import changes, drafts
from pipelines.models import Pipeline
from tests.kitchen import calc, keep
from transformers.document import parse


def steps(pipeline, table=0):
    return drafts.document_of(pipeline)["tables"][table]["steps"]


def test_export_gives_back_what_was_imported(client, owner):
    text = (
        "format: 1\nname: N\nparameters: {rate: 0.10, zip: '007', big: 12345678901234567.89}\ntables:\n"
        "- {name: t, steps: [{type: aggregate, columns: {z: sum(a), a: count(*)}}, {type: unknown, x: 1}], "
        "rejects: {type: csv, path: bad.csv}}\n"
    )
    client.post("/pipelines/import/", {"file": SimpleUploadedFile("p.yaml", text.encode())})
    exported = client.get(f"{Pipeline.objects.get().get_absolute_url()}export/").content
    assert drafts.same(parse(exported), parse(text.encode()))


def test_a_file_that_is_no_pipeline_is_refused_with_the_reason(client, owner):
    file = SimpleUploadedFile("p.yaml", b"format: 1\ntabels: []\n")
    assert "Did you mean “tables”?" in client.post("/pipelines/import/", {"file": file}, follow=True).content.decode()
    assert not Pipeline.objects.exists()


def test_a_stale_page_changes_nothing(client, post, pipeline):
    post(pipeline, "tables/0/1/toggle/")
    response = client.post(f"{pipeline.get_absolute_url()}tables/0/1/delete/", headers={"X-Version": "0"})
    assert response.status_code == 409 and len(steps(pipeline)) == 1


def test_an_invalid_step_blocks_steps_after_it_but_not_before(post, pipeline):
    post(pipeline, "tables/0/add/", {"type": "filter", "after": 1})
    post(pipeline, "tables/0/add/", {"type": "sort", "after": 2})
    post(pipeline, "tables/0/add/", {"type": "limit", "after": 0})
    assert [step["type"] for step in steps(pipeline)] == ["limit", "calculated_column", "filter"]


def test_a_rename_reaches_the_tables_that_read_the_column(post, make):
    join = {"type": "join", "table": "people", "keys": {"id": "id"}}
    pipeline = make(
        {"name": "people", "source": {"type": "csv", "path": "p.csv"}},
        {"name": "copy", "source": {"type": "table", "table": "people"}, "steps": [keep("id > 0")]},
        {"name": "sales", "source": {"type": "csv", "path": "s.csv"}, "steps": [join, keep("name = 'x' AND id > 0")]},
        files={"p.csv": "id,name\n1,x\n", "s.csv": "id\n1\n"},
    )
    post(pipeline, "tables/0/source/columns/0/rename/", {"value": "key"})
    post(pipeline, "tables/0/1/columns/1/rename/", {"value": "who"})
    post(pipeline, "tables/0/rename/", {"name": "staff"})
    assert steps(pipeline, 1) == [keep("key > 0")]
    assert steps(pipeline, 2) == [join | {"table": "staff", "keys": {"id": "key"}}, keep("who = 'x' AND id > 0")]


def test_parameters_keep_their_kind(client, post, pipeline):
    post(pipeline, "parameters/", {"name": ["a", "b", "c", "d", ""], "value": ["0,10", "007", "'5'", "true", "x"]})
    assert drafts.same(pipeline.parameters, {"a": Decimal("0.10"), "b": "007", "c": "5", "d": True})
    assert client.get(pipeline.get_absolute_url()).context["parameters"][2] == ("c", "'5'")


def test_changes_tell_moved_from_changed_added_and_removed():
    def document(*listed):
        return {"tables": [{"name": "t", "steps": list(listed)}]}

    old = document(keep("a"), calc("x", "1"), calc("y", "2"), calc("z", "3"), keep("b"))
    new = document(calc("x", "1"), calc("y", "2"), keep("a"), calc("z", "4"), {"type": "limit"})
    found = [(change.kind, change.subject) for change in changes.between(old, new)]
    assert found == [
        ("moved", "Step 3 (filter)"),
        ("changed", "Step 4 (calculated_column)"),
        ("removed", "Step 5 (filter)"),
        ("added", "Step 5 (limit)"),
    ]
