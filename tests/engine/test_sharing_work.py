"""Tables side by side, and which steps may be cut into slices."""

import threading

import pytest

from tests.kitchen import calc
from transformers.context import Context
from transformers.environment import Folder
from transformers.planning.plan import Plan
from transformers.problems import RunFailed
from transformers.running import slices
from transformers.running.run import run
from transformers.running.watch import Observer

ROWS = "n\n" + "".join(f"{n}\n" for n in range(40_000))


def script(engine, code, **more):
    return {"type": "script", "engine": engine, "code": code, "columns": [{"name": "out", "type": "integer"}], **more}


def is_row_wise(kitchen, step):
    with Context(Folder(kitchen.folder), "validate") as context:
        plan = Plan(context, kitchen.document("n\n1\n", step, parameters={"rate": 2})).whole()
        assert not plan.problems
        return plan.tables[0].works[0].is_row_wise()


@pytest.mark.parametrize(
    ("engine", "code"),
    [
        ("python", "import math\nt = n * rate\nfor i in range(3):\n    t += i\nout = math.floor(t)"),
        ("python", "if n:\n    t = 1\nelse:\n    t = 2\nout = sum(k * t for k in [row['n']])"),
        (
            "python",
            "def twice(x):\n    return 2 * x\nout = twice(n)\nif n < 0:\n    trans_Status = SKIP_TRANSFORMATION",
        ),
        ("javascript", "let t = n * rate; for (let i = 0; i < 3; i++) t += i; out = Math.floor(t)"),
        ("javascript", "var seen = {}; seen[n] = 1; t = 2; for (var i = 0; i < 2; i++) out = [n].map(k => k * t)[0]"),
        ("javascript", "function twice(x) { return 2 * x } out = twice(n); if (n) trans_Status = SKIP_TRANSFORMATION"),
    ],
)
def test_a_script_that_sees_only_its_row_is_row_wise(kitchen, engine, code):
    assert is_row_wise(kitchen, script(engine, code))
    assert not is_row_wise(kitchen, script(engine, code, start="first = 1"))


@pytest.mark.parametrize(
    ("engine", "code"),
    [
        *((engine, code) for engine in ("python", "javascript") for code in (
            "out = rowNumber", "out = lastRow['n']", "trans_Status = ABORT_TRANSFORMATION", "step.log(n)",
            "rate += 1", "parameters['rate'] = n", "eval('out = 1')", "t = t + 1",
        )),
        ("python", "if n == 1:\n    first = n\nout = first"),
        ("python", "try:\n    count += 1\nexcept NameError:\n    count = 0"),
        ("python", "for i in range(n):\n    last = i\nout = last"),
        ("python", "def get():\n    return t\nout = get()\nt = n"),
        ("python", "import random\nout = random.randint(1, 6)"),
        ("javascript", "var count = (count || 0) + 1; out = count"),
        ("javascript", "var first; if (n == 1) first = n; out = first"),
        ("javascript", "if (n == 1) { var first = n } out = first"),
        ("javascript", "Math.count = n"),
        ("javascript", "const m = Math.abs; m.count = n"),
        ("javascript", "let m = {}; m = Math.abs; m.count++"),
        ("javascript", "globalThis.count = n"),
        ("javascript", "Object.assign(Math.abs, {n})"),
    ],
)  # fmt: skip
def test_a_script_that_reaches_past_its_row_is_not(kitchen, engine, code):
    assert not is_row_wise(kitchen, script(engine, code))


class Neighbour(Observer):
    """Builds the step anew for every other slice, as another worker does."""

    count = 2

    def __init__(self, folder, document):
        self.folder, self.document, self.made, self.left, self.helped = folder, document, 0, [], []

    def helpers(self):
        return self

    def new_file(self):
        self.made += 1
        return self.folder / f"slice{self.made}"

    def offer(self, file):
        (self.left if self.made % 2 else self.helped).append(file)

    def take_back(self):
        return self.left.pop(0)

    def collect(self, file):
        if file in self.helped:
            with Context(Folder(self.folder), "run") as context:
                slices.help_with(file, Plan(context, self.document), bool)
        return file in self.helped


@pytest.mark.parametrize(
    "step",
    [
        script("javascript", "if (n % 777 == 0) throw Error(n); out = twice * rate", on_error="reject"),
        {"type": "rules", "rules": '{"selector": "n:>100", "source": "twice", "target": "far"}'},
    ],
)
def test_slices_change_no_byte_and_no_count(kitchen, step):
    more = {"parameters": {"rate": 3}, "rejects": {"type": "csv", "path": "rejects.csv"}}
    document = kitchen.document(ROWS, calc("twice", "n * 2"), step, **more)
    neighbour, results = Neighbour(kitchen.folder, document), []
    for observer in (Observer(), neighbour):
        reports = run(document, Folder(kitchen.folder), {}, observer)
        results.append([reports, *((kitchen.folder / name).read_bytes() for name in ("out.ndjson", "rejects.csv"))])
    assert results[0] == results[1] and len(neighbour.helped) > 1


def test_a_slice_names_the_row_of_the_whole_table(kitchen):
    document = kitchen.document(ROWS, script("javascript", "while (n == 5000) {}", timeout_ms=500))
    with pytest.raises(RunFailed, match="row 5001"):
        run(document, Folder(kitchen.folder), {}, Neighbour(kitchen.folder, document))


class Together(Observer):
    """Holds the tables "a" and "b" until both have begun."""

    tables_at_once = 2

    def __init__(self):
        self.begun, self._both = [], threading.Barrier(2, timeout=20)

    def progress(self, table, fraction):
        if table not in self.begun:
            self.begun.append(table)
            if table in ("a", "b"):
                self._both.wait()


def test_independent_tables_run_side_by_side_and_their_reader_after_them(kitchen):
    others = [kitchen.table("a", "id,x\n1,2\n"), kitchen.table("b", "id,y\n1,3\n")]
    joins = [{"type": "join", "table": name, "keys": {"id": "id"}} for name in "ab"]
    run(kitchen.document("id\n1\n", *joins, others=others), Folder(kitchen.folder), {}, observer := Together())
    assert observer.begun[-1] == "result" and kitchen.read("out.ndjson") == [{"id": 1, "x": 2, "y": 3}]


def test_a_failing_table_stops_its_neighbour_and_nothing_is_sent_or_written(kitchen):
    endless = kitchen.table("a", "n\n1\n") | {"steps": [script("python", "while True: pass", timeout_ms=600_000)]}
    failing = {"name": "b", "source": {"type": "rows", "rows": [{"n": 0}]}, "steps": [calc("x", "1 / n")]}
    endless["source"] = failing["source"]
    document = kitchen.document("id\n1\n", {"type": "stdout"}, others=[endless, failing])
    with pytest.raises(RunFailed, match=r"“b”.*zero"):
        run(document, Folder(kitchen.folder), {}, observer := Together())
    assert "result" not in observer.begun and not list(kitchen.folder.glob("*out*"))
