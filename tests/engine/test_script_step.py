"""The script step, alike in both engines."""

import json
import subprocess
import sys
import threading

import pytest

from tests.kitchen import Listener, calc, keep
from transformers.environment import Folder
from transformers.problems import Cancelled
from transformers.running.run import run
from transformers.scripts.interface import ENGINES, PARTS

NUMBERS = "n\n1\n2\n3\n4\n"


@pytest.fixture(params=["python", "javascript"])
def script(request):
    """Makes a step. Text that differs between the engines is given as a pair."""

    def pick(value):
        return value[request.param == "javascript"] if isinstance(value, tuple) else value

    def make(code, *columns, **more):
        declared = [each if isinstance(each, dict) else column(each) for each in columns]
        settings = {key: pick(value) for key, value in more.items()}
        return {"type": "script", "engine": request.param, "code": pick(code), "columns": declared, **settings}

    make.pick, make.engine = pick, ENGINES[request.param]
    return make


def column(text):
    name, _, kind = text.lstrip("=").partition(":")
    return {"name": name, "result": text.startswith("=")} | ({"type": kind} if kind else {})


def when(condition, action):
    return f"if {condition}:\n    {action}", f"if ({condition})\n    {action}"


def test_columns_and_facts_are_variables(kitchen, script):
    code = (
        "f\"{transName} {stepName} {rowNumber} {a} {row['b c']} {rowMeta[1]['type']} {rate * 2} {parameters['a']}\"",
        "`${transName} ${stepName} ${rowNumber} ${a} ${row['b c']} ${rowMeta[1].type} ${rate * 2} ${parameters.a}`",
    )
    rows = kitchen.rows("a,b c\nx,5\n", script(code, "=all", name="Mine"), parameters={"rate": 21, "a": "hidden"})
    assert rows == [("x", 5, "Test Mine 1 x 5 integer 42 hidden")]


def test_an_output_is_reset_for_each_row_and_a_replaced_one_starts_from_its_input(kitchen, script):
    step = script(when("n == 2", "seen = n = 20"), "seen:integer", "N")
    assert kitchen.rows("n\n1\n2\n3\n", step) == [(1, None), (20, 20), (3, None)]


def test_an_output_with_an_odd_name_is_set_through_the_row(kitchen, script):
    assert kitchen.rows("a b,row\n1,5\n", script("row['a b'] += row['row']", "a b")) == [(6, 5)]


def test_the_result_is_the_last_expression_of_the_branch_taken(kitchen, script):
    code = (
        "'unused'\nif n == 1:\n    'one'\nelif n == 2:\n    'two'  # note",
        "'unused'\nif (n == 1) { 'one' } else switch (n) { case 2: 'two'; break } // note",
    )
    assert kitchen.rows("n\n1\n2\n3\n", script(code, "=word")) == [(1, "one"), (2, "two"), (3, None)]


def test_the_last_row_is_the_last_that_left_the_step(kitchen, script):
    code = (
        "total = n + (lastRow['total'] if lastRow else 0)\n"
        "if n == 2: trans_Status = SKIP_TRANSFORMATION\nassert n != 3",
        "let total = n + (lastRow ? lastRow.total : 0)\n"
        "if (n == 2) trans_Status = SKIP_TRANSFORMATION\nif (n == 3) throw 1",
    )
    assert kitchen.rows(NUMBERS, script(code, "total:integer", on_error="reject")) == [(1, 1), (4, 5)]
    assert kitchen.report.rejected == 1


def test_what_a_script_does_to_the_last_row_does_not_reach_the_next(kitchen, script):
    code = (
        "if lastRow:\n    marked = lastRow.get('mark', 0) + lastRow['n']\n    lastRow['mark'] = 100",
        "if (lastRow) { marked = (lastRow.mark ?? 0) + lastRow.n; lastRow.mark = 100 }",
    )
    assert kitchen.rows(NUMBERS, script(code, "marked:integer")) == [(1, None), (2, 1), (3, 2), (4, 3)]


def test_a_failed_row_can_be_kept_with_empty_outputs(kitchen, script):
    step = script("half = n / 2", "half:integer", on_error="empty")
    assert kitchen.rows(NUMBERS, step) == [(1, None), (2, 1), (3, None), (4, 2)]


def test_state_lasts_from_the_start_script_over_batches_to_the_end_script(kitchen, script):
    step = script(
        ("total += twice(n)\nif n > 1: trans_Status = 1", "total += twice(n)\nif (n > 1) trans_Status = 1"),
        "n",
        start=(
            "total: int = 0\ndef twice(x):\n    return 2 * x\nstep.putRow({'n': -1})",
            "let total = 0; function twice(x) { return 2 * x }; step.putRow({n: -1})",
        ),
        end="step.putRow({'n': total + rowNumber})",
    )
    csv = "n\n" + "".join(f"{n}\n" for n in range(1, 40_001))
    assert kitchen.rows(csv, step) == [(-1,), (1,), (40_000 * 40_001 + 40_000,)]


def test_start_and_end_run_on_no_rows(kitchen, script):
    step = script("n", start="step.putRow({'n': 7})", end="step.putRow({'n': 8})")
    assert kitchen.rows(NUMBERS, keep("n > 9"), step) == [(7,), (8,)]


def test_aborting_keeps_the_rows_so_far_and_runs_the_end_script(kitchen, script):
    step = script(when("n == 3", "trans_Status = ABORT_TRANSFORMATION"), end="step.putRow({'n': lastRow['n'] * 10})")
    assert kitchen.rows(NUMBERS, step) == [(1,), (2,), (20,)]


def test_aborting_ends_the_reading_so_that_later_rows_neither_count_nor_fail(kitchen, script):
    csv = "n\n" + "".join(f"{n}\n" for n in range(1, 100_000))
    before = [keep("n % 2 = 0"), calc("x", "1 / (n - 70002)")]
    step = script(when("n == 70000", "trans_Status = ABORT_TRANSFORMATION"))
    report = kitchen.run(csv, *before, step)
    assert (report.source.rows_in, report.written) == (70_000, 34_999)
    assert [(each.rows_in, each.dropped) for each in report.steps] == [(70_000, 35_000), (35_000, 0), (35_000, 1)]
    too_late = script(when("n == 70004", "trans_Status = ABORT_TRANSFORMATION"))
    assert "step 2 (calculated_column), row 70002" in kitchen.failure(csv, *before, too_late)


def test_aborting_after_a_sort_drops_the_rows_that_were_read(kitchen, script):
    sort = {"type": "sort", "by": [{"column": "n", "descending": True}]}
    assert kitchen.rows(NUMBERS, sort, script(when("n == 3", "trans_Status = ABORT_TRANSFORMATION"))) == [(4,)]
    assert (kitchen.report.source.rows_in, kitchen.report.steps[-1].dropped) == (4, 3)


def test_aborting_in_the_start_script_reads_nothing(kitchen, script):
    report = kitchen.run(NUMBERS, script("n", start="trans_Status = ABORT_TRANSFORMATION"))
    assert (report.source.rows_in, report.written) == (0, 0)


def test_a_reject_has_the_line_and_the_whole_message(kitchen, script):
    step = script(("\nraise ValueError('x' * 900 + '!')", "\nthrow Error('x'.repeat(900) + '!')"), on_error="reject")
    kitchen.run("n\n1\n", step, rejects={"type": "ndjson", "path": "rejects.ndjson"})
    error = script.pick(("ValueError", "Error"))
    assert kitchen.read("rejects.ndjson")[0]["reason"] == f"The script failed. Line 2: {error}: {'x' * 900}!"


def test_a_python_exception_takes_any_arguments(kitchen):
    code = """
def make(n):
    return OSError(n, 'b')
kind = TypeError
if n == 1: raise ValueError(n)
if n == 2: raise make(n)
if n == 3: raise kind([n])
raise KeyError(key=n)
"""
    step = {"type": "script", "code": code, "on_error": "reject"}
    kitchen.run(NUMBERS, step, rejects={"type": "ndjson", "path": "rejects.ndjson"})
    assert [each["reason"].removeprefix("The script failed. ") for each in kitchen.read("rejects.ndjson")] == [
        "Line 5: ValueError: 1",
        "Line 6: OSError: (2, 'b')",
        "Line 7: TypeError: [3]",
        "Line 8: TypeError: KeyError() takes no keyword arguments",
    ]


def test_added_rows_come_first_and_keep_what_they_do_not_set(kitchen, script):
    step = script("step.putRow({'part': 'a', 'n': n * 10})\nstep.putRow({})\npart = 'own'", "part")
    assert kitchen.csv("n,price\n1,0.10\n2,0.20\n", step).split() == [
        *("n,price,part", "10,0.10,a", "1,0.10,", "1,0.10,own", "20,0.20,a", "2,0.20,", "2,0.20,own")
    ]


def test_a_failing_row_takes_back_the_rows_that_it_added(kitchen, script):
    step = script("step.putRow({'n': 0})\nstep.putRow({'n': n / 2})", on_error="reject")
    assert kitchen.rows("n\n1\n2\n", step) == [(0,), (1,), (2,)]


def test_a_table_without_a_source_runs_the_script_once(kitchen, script):
    assert kitchen.rows(None, script("6 * 7", "=answer:integer"), source=None) == [(42,)]


def test_another_table_is_read_with_its_types(kitchen, script):
    rates = kitchen.table("rates", "code,rate\na,1.5\nb,2.5\n")
    step = script("step.table('rates')[n]['rate'] * 2", "=rate:decimal")
    assert kitchen.rows("n\n1\n0\n", step, others=[rates]) == [(1, 5), (0, 3)]
    assert "rates" in kitchen.problems("n\n1\n", script("step.table('rate')"), others=[rates])[0]
    assert (
        "Line 2: step.table needs a table's name in quotes" in kitchen.problems("n\n1\n", script("1\nstep.table(n)"))[0]
    )


def test_the_log_is_text_and_has_a_limit(kitchen, script):
    listener = Listener()
    step = script(("print('100%', n)\nstep.log('x')", "console.log('100%', n); step.log('x')"))
    run(kitchen.document("n\n" + "5\n" * 600, step), Folder(kitchen.folder), observer=listener)
    assert sum(line.endswith("100% 5") for line in listener.lines) == 500
    assert sum("first 1000 lines" in line for line in listener.lines) == 1


@pytest.mark.parametrize(
    ("code", "more", "expected"),
    [
        (when("n == 3", "missing()"), {}, ["row 3: The script failed. Line 2: ", "missing", "(n = 3)"]),
        (("\n\nraise ValueError('50% off')", "\n\nthrow '50% off'"), {}, ["row 1", "Line 3: ", "50% off"]),
        ("f()", {"start": ("def f():\n    1\n    g()", "function f() {\n1\ng() }")}, ["row 1", "Start script, line 3"]),
        ("1", {"end": "\ng()"}, ["end script, line 2"]),
        ("f()", {"start": ("def f(): f()", "function f() { f() }")}, ["row 1", "Error"]),
        (when("n == 2", "trans_Status = ERROR_TRANSFORMATION"), {}, ["row 2", "ERROR_TRANSFORMATION"]),
        ("trans_Status = 'skip'", {}, ["row 1", "none of CONTINUE_TRANSFORMATION"]),
        ("\nstep.putRow({'m': 1})", {}, ["Line 2: ", "“m”, which is no column"]),
    ],
)
def test_an_error_names_its_line_and_row(kitchen, script, code, more, expected):
    message = kitchen.failure(NUMBERS, script(code, name="Mine", **more))
    assert [part for part in ["Mine", *expected] if part not in message] == [], message


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("code", ["1\nif (", "1\nreturn 1", "1\nbreak", "1\n} {"])
def test_a_syntax_error_is_found_by_validation(kitchen, script, part, code):
    [problem] = kitchen.problems(NUMBERS, script("1", "made") | {part: code}, calc("later", "made"))
    assert f"setting “{part}”: Line 2: SyntaxError" in problem


@pytest.mark.parametrize("code", ["(" * 20_000 + "1" + ")" * 20_000, "1" + "+1" * 20_000 + " 1", "x\0"])
def test_outlandish_code_is_refused_with_a_message(kitchen, script, code):
    assert "setting “code”" in kitchen.problems(NUMBERS, script(code))[0]


def test_what_the_engine_lacks_is_found_by_validation(kitchen, script):
    step = script(("1\nimport socket", "1\nimport x from 'fs'"))
    assert "Line 2" in kitchen.problems(NUMBERS, step)[0]
    step = script(("1\ndef f():\n    yield 1", "1\n\nvar a"), start=("", "let a"))
    assert "Line 3" in kitchen.problems(NUMBERS, step)[0]


def test_columns_may_be_named_like_built_ins(kitchen, script):
    code = ("f'{type}{zip}{len}{str(7)}'", "`${type}${zip}${len}${String(7)}`")
    assert kitchen.rows("type,zip,len,str,String\na,b,c,d,e\n", script(code, "=all"))[0][-1] == "abc7"


@pytest.mark.parametrize(
    ("code", "keys", "everything"),
    [
        (("if a and lastRow: lastRow['b']", "if (a && lastRow) lastRow.b"), {"b"}, False),
        (("row.get('b') if lastRow is None else 1", "lastRow === null ? row['b'] : 1"), {"b"}, False),
        ("step.putRow({'b': 1})", {"b"}, False),
        ("row[a]", set(), True),
        (("x = a and lastRow", "x = a && lastRow"), set(), True),
        (("row.items()", "Object.keys(row)"), set(), True),
    ],
)
def test_only_the_columns_that_a_script_can_reach_enter_it(script, code, keys, everything):
    usage = script.engine.survey({"start": "", "code": script.pick(code), "end": ""})
    assert (usage.keys, usage.everything) == (keys, everything)


def test_long_values_are_sent_in_pieces(kitchen, script):
    csv = "text\n" + ("x" * 1_000_000 + "\n") * 6
    step = script(
        ("step.putRow({'text': -rowNumber})\ntext = len(text)", "step.putRow({text: -rowNumber}); text = text.length"),
        "text:integer",
    )
    assert kitchen.rows(csv, step) == [(value,) for row in range(1, 7) for value in (-row, 1_000_000)]


def test_scripts_reach_neither_files_nor_the_environment(kitchen, script):
    codes = script.pick((["open('in.csv')", "import os\nos.getenv('PATH')"], ["require('fs')", "process.env", "fetch"]))
    for code in codes:
        assert "Error" in kitchen.failure(NUMBERS, script(code))


def test_one_run_leaves_nothing_for_the_next(kitchen, script):
    kitchen.run(NUMBERS, script("left = 1"))
    assert "left" in kitchen.failure(NUMBERS, script("left"))


ENDLESS = ("while n == 3:\n    try: pass\n    except BaseException: pass", "while (n == 3) try {} catch {}")


def test_an_endless_loop_ends_the_step_whatever_on_error_says(kitchen, script):
    message = kitchen.failure(NUMBERS, script(ENDLESS, timeout_ms=400, on_error="reject"))
    assert "row 3" in message and "time limit of 0.4 s" in message
    assert kitchen.rows("n\n1\n", script("n")) == [(1,)]


def test_the_time_limit_is_for_each_row(kitchen, script):
    code = (
        "import time\nuntil = time.time() + 0.05\nwhile time.time() < until: pass",
        "const until = Date.now() + 50; while (Date.now() < until);",
    )
    assert len(kitchen.rows("n\n" + "1\n" * 16, script(code, timeout_ms=600))) == 16


def test_runaway_memory_ends_the_step(kitchen, script):
    code = (
        "kept = []\nwhile True: kept.append('x' * (10_000_000 + len(kept)))",
        "const kept = []; for (;;) kept.push(new Uint8Array(1e7).fill(1))",
    )
    message = kitchen.failure(NUMBERS, script(code, on_error="reject"))
    assert "row 1" in message and "memory limit of 512 MB" in message


def test_cancelling_interrupts_a_script(kitchen, script):
    listener = Listener()
    threading.Timer(0.5, listener.stop.set).start()
    with pytest.raises(Cancelled):
        run(kitchen.document(NUMBERS, script(ENDLESS, timeout_ms=600_000)), Folder(kitchen.folder), observer=listener)


def test_every_snippet_runs(kitchen, script):
    customers = kitchen.table("customers", "id,name\n1,Ann\n")
    columns = ["city", "total:integer", "tag", "n:integer", "name"]
    for snippet in script.engine.snippets:
        step = script(snippet.code, *columns)
        assert kitchen.rows('city,amount,tags,customer_id\nEly,1,"a,b",1\n', step, others=[customers]), snippet.title


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"code": "\nn == 9007199254740993"}, "Line 2: This integer is too large"),
        ({"code": "n", "start": "\nconst n = 1"}, "Line 2: SyntaxError: Identifier 'n' has already been declared"),
    ],
)
def test_javascript_that_would_mislead_is_refused(kitchen, settings, expected):
    assert expected in kitchen.problems(NUMBERS, {"type": "script", "engine": "javascript", **settings})[0]


def test_work_that_javascript_leaves_for_later_is_under_the_limit_too(kitchen):
    code = "const again = () => Promise.resolve().then(again); again()"
    step = {"type": "script", "engine": "javascript", "code": code, "timeout_ms": 300}
    assert "time limit" in kitchen.failure(NUMBERS, step)


ECHO_ENGINE = """
import json
from contextlib import nullcontext
from transformers.messages import _
from transformers.scripts.interface import Engine, Usage

class Session:
    def __init__(self, program): self.text = program.scripts["code"]
    def start(self, parameters, tables): return "{}"
    def rows(self, count, batch): return json.dumps({"columns": [[self.text] * count]})
    def end(self): return "{}"
    def interrupt(self): pass

ENTRY = Engine(
    label=_("Echo"), help=_("Repeats the script."), survey=lambda scripts: Usage(), check=lambda program: None,
    open=lambda program, seconds: nullcontext(Session(program)),
)
"""


def test_a_package_can_add_an_engine(kitchen):
    (kitchen.folder / "echo-1.dist-info").mkdir()
    kitchen.write("echo-1.dist-info/METADATA", "Name: echo\nVersion: 1\n")
    kitchen.write("echo-1.dist-info/entry_points.txt", "[stockpot.engines]\necho = echo:ENTRY\n")
    kitchen.write("echo.py", ECHO_ENGINE)
    step = {"type": "script", "engine": "echo", "code": "hello", "columns": [{"name": "said"}]}
    kitchen.write("pipeline.json", json.dumps(kitchen.document("n\n1\n", step)))
    subprocess.run([sys.executable, "-m", "stockpot", "run", "pipeline.json"], cwd=kitchen.folder, check=True)
    assert kitchen.read("out.ndjson") == [{"n": 1, "said": "hello"}]


def test_javascript_that_breaks_its_runtime_gets_a_message(kitchen):
    step = {"type": "script", "engine": "javascript", "code": "Array.prototype.push = null; step.log(n)"}
    assert "row 1: The script's engine gave up: TypeError" in kitchen.failure(NUMBERS, step)
