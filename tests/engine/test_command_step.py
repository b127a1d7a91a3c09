import json
import os
import stat
import subprocess
import sys
import time
import zipfile
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kitchen import Listener
from transformers import bundles
from transformers.commands import child, protocol
from transformers.environment import Folder
from transformers.planning.plan import validate
from transformers.problems import Cancelled, Invalid, RunFailed
from transformers.running.run import run

TOWNS = "n,town\n1,Ely\n2,\n3,Rye\n"
CAT = {"type": "command", "command": "cat"}


def python(code, **more):
    code = f"import json, os, sys\nrows = json.load(sys.stdin)\n{code}"
    return {"type": "command", "command": sys.executable, "args": ["-S", "-c", code], **more}


def giving(expression, **more):
    return python(f"print(json.dumps({expression}))", **more)


def printing(text, **more):
    return {"type": "command", "command": "printf", "args": ["%s", text], **more}


def pack(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def log_of(kitchen, *args):
    listener = Listener()
    run(kitchen.document(*args), Folder(kitchen.folder), observer=listener)
    return listener.lines


def test_every_type_comes_back_as_it_went(kitchen):
    row = {
        "id": 9007199254740993,
        "money": Decimal("12345678901234567890.10"),
        "ratio": Decimal("1.5E+300"),
        "text": ' "é"\n\\ ',
        "empty": "",
        "flag": True,
        "day": "2024-02-29",
        "clock": "13:45:00.25",
        "moment": "2024-02-29T13:45:00",
        "instant": "2024-02-29T13:45:00Z",
        "nested": {"a b": [Decimal("0.10"), None]},
        "nothing": None,
    }
    pins = {"day": "date", "clock": "time", "moment": "datetime", "instant": "instant"}
    source = {"type": "rows", "rows": [row, {}], "columns": pins}
    assert kitchen.csv(None, CAT, source=source) == kitchen.csv(None, source=source)


def test_the_program_gets_one_compact_line_for_each_batch(kitchen):
    kitchen.run(TOWNS, {"type": "command", "command": "tee", "args": ["-a", "seen"], "batch_size": 2})
    assert (
        kitchen.folder / "seen"
    ).read_text() == '[{"n":1,"town":"Ely"},{"n":2,"town":null}]\n[{"n":3,"town":"Rye"}]\n'


def test_without_rows_nothing_is_started(kitchen):
    assert kitchen.rows("n\n", {"type": "command", "command": "false"}) == []


def test_declared_columns_are_added_or_retyped(kitchen):
    columns = [{"name": "N", "type": "decimal", "scale": 1}, {"name": "twice", "type": "integer"}]
    step = giving("[r | {'n': r['n'] / 2, 'Twice': r['n'] * 2} for r in rows]", columns=columns)
    assert kitchen.csv(TOWNS, step) == "n,town,twice\n0.5,Ely,2\n1.0,,4\n1.5,Rye,6\n"


def test_fewer_rows_count_as_dropped_and_more_are_kept(kitchen):
    total = giving("[{'rows': len(rows)}]", columns=[{"name": "rows", "type": "integer"}], only_declared=True)
    assert kitchen.records(TOWNS, total) == [{"rows": 3}]
    assert (kitchen.report.steps[0].rows_in, kitchen.report.steps[0].dropped) == (3, 2)
    assert [n for n, _town in kitchen.rows(TOWNS, giving("rows * 2", batch_size=2))] == [1, 2, 1, 2, 3, 3]


def test_a_command_can_be_the_input(kitchen):
    step = printing('[{"n": 1}, {"n": 2}]', columns=[{"name": "n", "type": "integer"}])
    assert kitchen.rows(None, step, source=None) == [(1,), (2,)]


def test_an_undeclared_key_is_named_in_the_log(kitchen):
    assert any("also gave extra" in line for line in log_of(kitchen, TOWNS, printing('[{"n": 1, "extra": 2}]')))


def test_other_keys_can_be_gathered_and_reach_the_next_command(kitchen):
    first = printing('[{"n": 1, "x": 0.10}, {"n": 2}]', others_column="rest")
    assert kitchen.csv("n\n1\n2\n", first) == 'n,rest\n1,"{""x"":0.10}"\n2,\n'
    second = giving("[{'n': len(r), 'keys': sorted(r)} for r in rows]", others_column="rest")
    assert kitchen.rows("n\n1\n2\n", first, second) == [(2, {"keys": ["n", "x"]}), (1, {"keys": ["n"]})]


def test_an_exponent_is_read_if_the_value_fits_exactly(kitchen):
    step = printing('[{"d": 1e-05, "n": 1.2E+3}, {"d": 1e-06, "n": 1e-1}, {"d": 0e0, "n": 1e99}]', on_error="empty")
    assert kitchen.csv("d,n\n0.00002,1\n", step) == "d,n\n0.00001,1200\n,\n0.00000,\n"


def test_a_value_that_does_not_fit_fails_its_row(kitchen):
    answer = '[{"n": 1}, {"n": 2.5}]'
    assert "row 2: The value cannot be converted to integer" in kitchen.failure(TOWNS, printing(answer))
    assert kitchen.rows(TOWNS, printing(answer, on_error="reject")) == [(1, None)]
    assert kitchen.rows(TOWNS, printing(answer, on_error="empty")) == [(1, None), (None, None)]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (python("print('[]'); sys.exit('no cheese')"), "exit status 1. It said: no cheese"),
        (python("os.kill(os.getpid(), 9)"), "signal 9"),
        (python('sys.stdout.buffer.write(b\'[{"town": "\\xff"}]\')'), "not UTF-8 at byte 12"),
        (python("print('[{\"n\":' + '[' * 100000 + ']' * 100000 + '}]')"), "nested too deeply"),
        (printing(""), "wrote nothing"),
        (printing("hello"), "It starts with: hello"),
        (printing('{"n": 1}'), "not one JSON array"),
        (printing("[1]"), "$[0]"),
        (printing("[] []"), "not one JSON array"),
        (printing('[{"n": NaN}]'), "not one JSON array"),
        (printing('[{"town": "\\ud800"}]'), "not one JSON array"),
        (printing('[{"n": 1, "N": 2}]'), "differ only in letter case"),
        ({"type": "command", "command": "sleep", "args": ["30"], "timeout_ms": 50}, "stopped after 50 ms"),
    ],
)
def test_a_failure_names_its_step_and_cause(kitchen, step, said):
    message = kitchen.failure(TOWNS, step | {"name": "Ask"})
    assert "step 1 (Ask)" in message and said in message
    assert not (kitchen.folder / "out.ndjson").exists()


def test_endless_output_is_cut_off(kitchen, monkeypatch):
    monkeypatch.setattr(child, "OUTPUT_BYTES", 100_000)
    assert "more than 100000 bytes" in kitchen.failure(TOWNS, {"type": "command", "command": "yes"})


def test_standard_error_goes_to_the_log_within_a_limit(kitchen):
    lines = log_of(kitchen, TOWNS, python("print(*range(2000), sep='\\n', file=sys.stderr); print('[]')"))
    assert lines[0].endswith("step 1 (command): 0") and "left out" in lines[1000] and len(lines) == 1002


def test_large_batches_do_not_block_the_pipes(kitchen):
    csv = "text\n" + ("x" * 1000 + "\n") * 2000
    assert kitchen.csv(csv, CAT) == csv
    assert kitchen.rows(csv, printing("[]")) == []  # it never reads


def test_there_is_no_shell_and_no_inherited_variable(kitchen, monkeypatch):
    monkeypatch.setenv("STOCKPOT_CONNECTION_SHOP", "secret")
    step = giving("[{'town': sys.argv[1]}, {'town': ' '.join(sorted(os.environ))}]", environment={"MODE": "x"})
    step["args"].append("$HOME; * `date`")
    assert [town for _n, town in kitchen.rows(TOWNS, step)] == ["$HOME; * `date`", "HOME LANG MODE PATH TMPDIR TZ"]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def test_a_program_does_not_outlive_a_run_that_is_killed(kitchen):
    script = "cat > /dev/null; sleep 60 & echo $$ $! > pids; wait"  # it is guarded by the time that it gets its rows
    file, step = kitchen.folder / "pids", CAT | {"command": "sh", "args": ["-c", script]}
    kitchen.write("pipeline.json", json.dumps(kitchen.document(TOWNS, step)))
    with subprocess.Popen([sys.executable, "-m", "stockpot", "run", kitchen.folder / "pipeline.json"]) as worker:
        assert soon(lambda: file.exists() and file.read_text().endswith("\n"))
        worker.kill()
    assert soon(lambda: not any(map(is_running, file.read_text().split())))


def test_what_a_program_leaves_behind_is_ended(kitchen):
    [(pid, _town)] = kitchen.rows(TOWNS, CAT | {"command": "sh", "args": ["-c", 'sleep 60 & echo "[{\\"n\\": $!}]"']})
    assert soon(lambda: not is_running(pid))


def test_cancelling_ends_the_program(kitchen):
    listener, file = Listener(), kitchen.folder / "pid"
    listener.cancelled = lambda: file.exists() and file.read_text().endswith("\n")
    step = CAT | {"command": "sh", "args": ["-c", "echo $$ > pid; exec sleep 60"]}
    with pytest.raises(Cancelled):
        run(kitchen.document(TOWNS, step), Folder(kitchen.folder), observer=listener)
    assert not is_running(int(file.read_text()))


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"command": "no-such-program"}, "There is no program"),
        ({"command": "x" * 4000 + "/y"}, "There is no program"),
        ({"command": "cat -u"}, "list each argument"),
        ({"args": ["a\0"]}, "null character"),
        ({"environment": {"A=B": "c"}}, "cannot name a variable"),
        ({"cwd": "nowhere"}, "There is no folder"),
        ({"asset": "nothing"}, "There is no file “nothing.zip”"),
        ({"only_declared": True}, "at least one column"),
        ({"others_column": "town"}, "already a column"),
        ({"columns": [{"name": "a"}, {"name": "A"}]}, "already a column"),
    ],
)
def test_validation_finds_faulty_settings(kitchen, more, said):
    [problem] = kitchen.problems(TOWNS, CAT | more)
    assert said in problem


def test_validation_runs_nothing(kitchen):
    assert kitchen.problems(TOWNS, CAT | {"command": "touch", "args": ["ran"]}) == []
    assert not (kitchen.folder / "ran").exists()


def test_an_environment_must_allow_commands(kitchen):
    document = kitchen.document(TOWNS, CAT | {"command": "touch", "args": ["ran"]})
    confined = Folder(kitchen.folder, confined=True)
    assert "needs the permission" in str(validate(document, confined)[0].message)
    with pytest.raises(Invalid):
        run(document, confined)
    assert not (kitchen.folder / "ran").exists()


def test_a_program_beside_the_file_is_found(kitchen):
    kitchen.write("own", "#!/bin/sh\ncat\n")
    (kitchen.folder / "own").chmod(0o700)
    assert kitchen.csv(TOWNS, CAT | {"command": "./own"}) == TOWNS


@pytest.mark.parametrize("top", ["", "tools/"])
@pytest.mark.parametrize("start", [{"command": "./bin/answer"}, {"command": "sh", "args": ["bin/answer"]}])
def test_a_bundle_is_the_programs_folder(kitchen, top, start):
    files = {"asset.json": "{}", "bin/answer": "#!/bin/sh\ncat rows.json\n", "rows.json": '[{"n": 7}]'}
    pack(kitchen.folder / "tools.zip", {top + name: text for name, text in files.items()})
    assert kitchen.rows(TOWNS, CAT | start | {"asset": "tools"}) == [(7, None)]
    assert "Did you mean “bin/answer”" in kitchen.problems(TOWNS, CAT | {"command": "bin/anser", "asset": "tools"})[0]


def link():
    member = zipfile.ZipInfo("link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"../up": ""}, "outside"),
        ({"..\\up": ""}, "outside"),
        ({"/root": ""}, "outside"),
        ({link(): "elsewhere"}, "is a link"),
        ({"a": "", "./a": ""}, "same name"),
        ({"large": "x" * 101}, "at most 100 bytes"),
    ],
)
def test_a_bundle_holds_only_ordinary_files_of_its_own(tmp_path, monkeypatch, files, said):
    monkeypatch.setattr(bundles, "UNPACKED_BYTES", 100)
    with pytest.raises(Invalid, match=said):
        bundles.Bundle(pack(tmp_path / "a.zip", files))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(changes=st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_bundle_is_unpacked_or_refused(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("bundle")
    data = bytearray(pack(folder / "a.zip", {"bin/run": "x" * 50, "b": "y"}).read_bytes())
    for at, byte in changes:
        data[at % len(data)] = byte
    (folder / "a.zip").write_bytes(data)
    try:
        bundles.Bundle(folder / "a.zip").unpack(folder / "out")
    except Invalid as error:
        assert str(error)
    assert set(os.listdir(folder)) <= {"a.zip", "out"}  # noqa: PTH208


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from([*'[]{}:," \\1e-.', '"a"', "null", '[{"a":', "}]"]), max_size=10).map("".join))
def test_an_answer_is_read_as_json_reads_it_or_refused(text):
    try:
        records = protocol.records_in(text.encode())
    except RunFailed:
        return
    assert [{key: json.loads(bytes(raw)) for key, raw in each.items()} for each in records] == json.loads(text)
