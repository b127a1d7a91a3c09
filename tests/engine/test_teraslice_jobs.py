import json
import os
import subprocess
import sys
import zipfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.engine.test_development_steps import Listener
from transformers import document, importers
from transformers.environment import Folder
from transformers.importers.teraslice.job import PROCESSORS
from transformers.problems import Invalid
from transformers.running.run import run
from transformers.yaml_format import to_yaml

PANS = [
    {"item": "pan", "size": 28, "tags": ["iron", "new"], "maker": {"town": "Ulm"}, "code": "7"},
    {"item": "Lid", "size": -1, "tags": [], "code": 7, "note": " "},
    {"item": "a/b", "size": 28, "ip": "10.1.2.3", "note": 'say "hi"\\'},
]
RULES = """\
{"selector": "size: $wanted", "source": "item", "target": "name", "tag": "name"}
{"follow": "name", "post_process": "uppercase"}
"""
WITH_RULES = {"rules": ["shop:pans.rules"], "variables": {"wanted": 28}}
READER = {"_op": "test-reader", "fetcher_data_file_path": "data.json"}


def op(name, **more):
    return {"_op": name, **more}


def job(*operations, reader=READER, **more):
    return json.dumps({"operations": [reader, *operations, op("stdout")], **more}).encode()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data.json").write_text(json.dumps(PANS))
    (tmp_path / "pans.rules").write_text(RULES)
    return tmp_path


@pytest.fixture
def prints(folder):
    def records(*operations, **more):
        text = to_yaml(importers.convert(job(*operations, **more), folder).document)
        (folder / "elsewhere").mkdir(exist_ok=True)
        run(document.parse(text.encode()), Folder(folder / "elsewhere"), observer=(listener := Listener()))
        return list(map(json.loads, listener.lines))

    return records


@pytest.mark.parametrize(
    ("operation", "kept"),
    [
        (op("filter", field="item", value="pan"), [1, 2]),
        (op("filter", field="code", value=7, invert=True), [1]),
        (op("filter", field="size", value=[-1, "28"], invert=True), [1]),
        (op("filter", field=["lacking", "tags"], value="new"), [1, 2]),
        (op("filter", field="tags", value="new", array_index=0), [0, 1, 2]),
        (op("filter", field="maker.town", value="Ulm", invert=True), [0]),
        (op("filter", field="note", value='say "hi"\\'), [0, 1]),
        (op("filter", field="item", value="/^l|/b$/i", filter_by="regex"), [0]),
        (op("filter", field="ip", value="10.0.0.0/8", filter_by="ip_range"), [0, 1]),
        (
            op("filter", field="size", value=28, exception_rules=[{"field": "item", "value": "/a/", "regex": True}]),
            [0, 1, 2],
        ),
        (op("filter_by_required_fields", required_fields=["code", "note"]), [1]),
        (op("filter_by_required_fields", required_fields=["ip", "lacking"], filter_type="OR", invert=True), [0, 1]),
        (op("filter_by_unknown_fields", known_fields=["item", "size", "ip", "note"]), [2]),
        (op("sort", field="size", order="desc"), [0, 2, 1]),
        (op("dedupe", field="size"), [0, 1]),
        (op("sample_random", probability_to_keep=0), []),
        (op("drop_field", field=["lacking", "ITEM"]), [0, 1, 2]),
        (op("match", **WITH_RULES), [0, 2]),
    ],
)
def test_an_operation_keeps_the_records_that_teraslice_keeps(prints, operation, kept):
    assert prints(operation) == [PANS[at] for at in kept]


@pytest.mark.parametrize(
    ("operation", "field", "expected"),
    [
        (op("set_field", field="ip", value=0), "ip", [0, 0, "10.1.2.3"]),
        (op("set_field", field="size", value={"a": "it's"}, overwrite=True), "size", [{"a": "it's"}] * 3),
        (
            op(
                "set_field_conditional", conditional_field="code", conditional_values=["7"], set_field="size", value="L"
            ),
            "size",
            ["L", -1, 28],
        ),
        (
            op(
                "set_field_conditional",
                conditional_field="size",
                conditional_values=[28, "x"],
                set_field="big",
                value=True,
            ),
            "big",
            [True, None, True],
        ),
        (op("copy_field", source="maker.town", destination="item"), "item", ["Ulm", "Lid", "a/b"]),
        (op("copy_field", source="ip", destination="host", delete_source=True), "ip", [None] * 3),
        (op("drop_field_conditional", field="item", regex="/^[LP]/i"), "item", [None, None, "a/b"]),
        (op("remove_empty_fields"), "tags", [["iron", "new"], None, None]),
        (op("remove_empty_fields"), "note", [None, None, PANS[2]["note"]]),
    ],
)
def test_an_operation_changes_a_field_as_teraslice_does(prints, operation, field, expected):
    assert [record.get(field) for record in prints(operation)] == expected


def test_dates_are_kept_between_a_date_and_a_span_from_now(prints, folder):
    days = [{"date": day} for day in ("2019-12-31", "2020-01-01T00:00:00Z", "2999-01-01", "never")]
    (folder / "data.json").write_text(json.dumps(days))
    assert prints(op("filter_by_date", limit_past="2020-01-01", limit_future="2days")) == days[1:2]


def test_the_key_stands_for_the_field_that_it_was_set_from(prints):
    counted = prints(op("set_key", field="size"), op("count_unique", preserve_fields=["ip"]))
    assert counted == [{"_key": 28, "count": 2, "ip": "10.1.2.3"}, {"_key": -1, "count": 1}]
    with pytest.raises(Invalid, match="still unchanged"):
        prints(op("set_key", field="size"), op("set_field", field="size", value=1, overwrite=True), op("dedupe"))


def test_the_phases_give_what_transform_gives(prints):
    phases = [op(name, **WITH_RULES) for name in ("selection", "extraction", "post_process", "output")]
    assert prints(op("transform@standard", **WITH_RULES)) == prints(*phases) == [{"name": "PAN"}, {"name": "A/B"}]
    assert prints(*phases[:2]) == [{"name": "pan"}, {"name": "a/b"}]


def test_a_bundle_comes_before_a_file_beside_the_job(prints, folder):
    with zipfile.ZipFile(folder / "shop.zip", "w") as bundle:
        bundle.writestr("pans.rules", '{"source": "ip", "target": "host"}')
    assert prints(op("transform", **WITH_RULES)) == [{"host": "10.1.2.3"}]


@pytest.mark.parametrize("times", [0, 1, 3])
def test_the_data_is_read_once_for_each_slice(prints, folder, times):
    (folder / "slices.json").write_text(json.dumps([{"n": n} for n in range(times)]))
    assert prints(reader=READER | {"slicer_data_file_path": "slices.json"}) == PANS * times


def test_slices_can_be_passed_through(prints, folder):
    (folder / "slices.json").write_text(json.dumps([PANS[:2], [], PANS[2:]]))
    assert prints(reader=op("test-reader", slicer_data_file_path="slices.json", passthrough_slice=True)) == PANS


def test_the_generator_has_teraslices_fields(prints):
    period = {"format": "utcBetween", "start": "2024-03-01", "end": "2024-03-31", "date_key": "seen"}
    records = prints(reader=op("data_generator", size=20, set_id="hexadecimal", id_start_key="#", **period))
    assert len({record["id"] for record in records}) == 20
    assert set(records[0]) == {"ip", "userAgent", "url", "uuid", "seen", "ipv6", "location", "bytes", "id"}
    assert {(record["seen"][:7], record["id"][0]) for record in records} == {("2024-03", "#")}


@pytest.mark.parametrize("zipped", [False, True])
def test_a_script_is_found_in_its_asset_and_not_run_by_the_import(prints, folder, zipped):
    code = f'#!/bin/sh\necho >> "{folder}/ran"\nsed "s/$1/$NEW/"\n'
    if zipped:
        with zipfile.ZipFile(folder / "shop.zip", "w") as bundle:
            bundle.writestr("edit", code)
    else:
        (folder / "shop").mkdir()
        (folder / "shop/edit").write_text(code)
        (folder / "shop/edit").chmod(0o700)
    script = op("script", command="edit", asset="shop", args=["Lid"], options={"env": {"NEW": "Top"}})
    assert [each["item"] for each in prints(script, op("drop_field", field="ip"))] == ["pan", "Top", "a/b"]
    assert (folder / "ran").read_text() == "\n"


def test_the_fields_that_scripts_add_are_printed(prints):
    scripts = [op("script", command="sed", args=[edit]) for edit in ('s/"Lid"/&,"new":[1]/', "s/\\[1]/[2]/")]
    assert prints(*scripts) == [PANS[0], PANS[1] | {"new": [2]}, PANS[2]]
    assert prints(*scripts, op("filter", field="new", value=2, invert=True)) == [PANS[1] | {"new": [2]}]
    assert prints(*scripts, op("drop_field", field="new")) == PANS


def test_a_step_that_will_not_run_is_among_the_notes(folder):
    notes = importers.convert(job(op("filter_by_date", limit_past="yesterday")), folder).notes
    assert "step 1 (filter_by_date)" in str(notes[0])


def test_all_that_cannot_be_carried_over_is_named_at_once(folder):
    operations = [
        op("key_router"),
        op("window"),
        op("transform", plugins=["shop:plugin.js"], **WITH_RULES),
        op("match", rules=["shop:lacking.rules"]),
        op("drop_feild"),
        op("delay", ms="long"),
        op("noop", _dead_letter_action="kafka_dead_letter"),
    ]
    with pytest.raises(Invalid) as refused:
        importers.convert(job(*operations, reader=op("kafka_reader"), lifecycle="persistent"), folder)
    words = "persistent kafka_reader Routers Windows plugin.js lacking.rules “drop_field”? “ms” kafka_dead_letter"
    for word, line in zip(words.split(), str(refused.value).splitlines(), strict=True):
        assert word in line


_ANY = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["item", "a.b", "", "/(/", "\0", "*", "shop:pans.rules", "regex"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["field", "value", "env"]), inner),
    max_leaves=3,
)
_OPERATIONS = st.one_of(
    st.fixed_dictionaries(
        {"_op": st.just(name)} | dict.fromkeys(each.required, _ANY),
        optional={key: _ANY for key in each.settings if key not in each.required},
    )
    for name, each in PROCESSORS.items()
)


@settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(_OPERATIONS)
def test_any_settings_are_imported_or_refused(folder, operation):
    with suppress(Invalid):
        imported = importers.convert(job(operation), folder).document
        assert document.parse(to_yaml(imported).encode())["tables"][0]["steps"][-1]["type"] == "stdout"


def test_the_command_prints_the_file_and_its_notes_apart(folder):
    def stockpot(*arguments):
        line = [sys.executable, "-m", "stockpot", *arguments]
        return subprocess.run(line, cwd=folder, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})

    (folder / "job.json").write_bytes(job(op("set_field", field="€", value=1), workers=3))
    imported = stockpot("import", "job.json")
    assert imported.stderr == b"Job: These settings are left out: workers.\n"
    (folder / "job.yaml").write_bytes(imported.stdout)
    assert list(map(json.loads, stockpot("run", "job.yaml").stdout.splitlines())) == [each | {"€": 1} for each in PANS]
    refused = stockpot("import", "data.json")
    assert (refused.returncode, refused.stdout) == (2, b"")
    assert b"neither a Tensei cookbook nor a Teraslice job" in refused.stderr
