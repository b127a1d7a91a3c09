import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stockpot.cli import record_input
from stockpot.cli.main import main
from transformers.problems import RunFailed

RECORDS = [{"ip": "10.0.0.1", "n": 1}, {"ip": "192.0.2.1", "n": 2}]
NDJSON = "".join(json.dumps(each) + "\n" for each in RECORDS)
SEARCH = {"took": 1, "hits": {"hits": [{"_source": each} for each in RECORDS]}}


@pytest.fixture
def rules(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "all").write_text("*")
    (tmp_path / "inside").write_text('{"selector": "ip:\\"10.0.0.0/8\\"", "source": "n", "target": "inside"}')
    (tmp_path / "chosen").write_text('{"selector": "n:$n", "source": "n", "target": "chosen"}')

    def run(data, *flags):
        (tmp_path / "data").write_text(data)
        return main(["rules", "-d", "data", *flags]), *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    "data",
    [
        NDJSON,
        "\ufeff# made today\n\n" + NDJSON.replace("\n", "\r\n").rstrip(),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps(SEARCH),
        json.dumps(SEARCH, indent=2),
        json.dumps({"info": "2 found", "results": RECORDS}),
    ],
)
def test_each_shape_gives_the_same_records(rules, data):
    assert rules(data, "-r", "all", "-m") == (0, NDJSON.replace(" ", ""), "")


def test_ldjson_takes_each_line_as_it_is_and_keeps_digits(rules):
    line = '{"results":[{"price":0.10,"id":123456789012345678901234567890}]}\n'
    assert rules(line, "-r", "all", "-m", "-f", "ldjson") == (0, line, "")
    assert rules(line * 2, "-r", "all", "-m") == (0, line * 2, "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("types.json", '{"ip": "ip"}'),
        ("types.js", "// the types\nexport const ip = 'ip';"),
        ("types.mjs", 'export default {\n  "ip": "ip", /* when */ at: `date`\n};'),
    ],
)
def test_types_and_variables_come_from_files(rules, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (tmp_path / "variables").write_text('{"n": 2}')
    flags = "-r", "inside,chosen", "-T", name, "--variables", "variables"
    assert rules(NDJSON, *flags) == (0, '{"inside":1}\n{"chosen":2}\n', "")


@pytest.mark.parametrize("bad", ["{oops}", "5", '{"a":' * 101 + "1" + "}" * 101])
def test_a_bad_line_stops_the_stream_unless_it_is_to_be_skipped(rules, bad):
    data = f'{{"n":1}}\n\n{bad}\n{{"n":2}}\n'
    for flags, expected in (([], (1, '{"n":1}\n')), (["-i"], (0, '{"n":1}\n{"n":2}\n'))):
        status, output, errors = rules(data, "-r", "all", "-m", *flags)
        assert (status, output) == expected
        assert errors.startswith("Line 3 cannot be read")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-r", "lacking"], "“lacking” cannot be read"),
        (["-r", "all", "-p", "mine.js"], "plugins are not supported (mine.js)"),
        (["-r", "all", "-t", "ip"], "not a pair"),
        (["-r", "all", "-T", "code.js"], "can only give fields their types"),
        (["-r", "all,broken"], "Line 2"),
    ],
)
def test_a_faulty_call_prints_no_record(rules, tmp_path, flags, words):
    (tmp_path / "code.js").write_text("export const ip = lookUp('ip');")
    (tmp_path / "broken").write_text("{")
    status, output, errors = rules(NDJSON, *flags)
    assert (status, output) == (2, "")
    assert words in errors


def test_a_record_is_answered_before_the_input_ends(rules):
    line = [sys.executable, "-m", "stockpot", "rules", "-r", "inside", "-t", "ip:ip"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for number in range(2):
            process.stdin.write(b'{"ip": "10.0.0.9", "n": %d}\n' % number)
            assert process.stdout.readline() == b'{"inside":%d}\n' % number
    assert process.returncode == 0


def read(data, chunk_bytes):
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    seen = []
    with pytest.MonkeyPatch.context() as patch, os.fdopen(reading, "rb"):
        patch.setattr(record_input, "_CHUNK_BYTES", chunk_bytes)
        try:
            for records in record_input.batches(reading, detect=True, on_bad_line=seen.append):
                seen += records
        except RunFailed as error:
            seen.append(error.message)
    return seen


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([b'{"results":[]}', b"{}", b"\n", b"\n", b"[", b"]", b",", b"#", b" ", b"\xff"])),
    st.integers(1, 9),
)
def test_it_does_not_matter_how_the_input_arrives(pieces, chunk_bytes):
    assert read(b"".join(pieces), chunk_bytes) == read(b"".join(pieces), 10_000)
