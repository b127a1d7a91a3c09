"""Runs small pipelines in a folder, for tests of the engine."""

import json
import threading
from decimal import Decimal

import pytest

from transformers.environment import Folder
from transformers.planning.plan import validate
from transformers.problems import Invalid, RunFailed
from transformers.running.run import run
from transformers.running.watch import Observer


def calc(column, formula, **more):
    return {"type": "calculated_column", "column": column, "formula": formula, **more}


def keep(condition, **more):
    return {"type": "filter", "condition": condition, **more}


def select(*columns):
    return {"type": "select_columns", "columns": list(columns)}


class Listener(Observer):
    def __init__(self):
        self.lines, self.stop = [], threading.Event()

    def log(self, message):
        self.lines.append(str(message))

    def cancelled(self):
        return self.stop.is_set()


class Kitchen:
    """`csv` becomes in.csv, the default source of the table "result". Keywords set or replace that table's keys."""

    def __init__(self, folder):
        self.folder = folder
        self.report = None

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def table(self, name, csv):
        self.write(f"{name}.csv", csv)
        return {"name": name, "source": {"type": "csv", "path": f"{name}.csv"}}

    def document(self, csv=None, *steps, others=(), parameters=None, reading=None, **table):
        if csv is not None:
            self.write("in.csv", csv)
        defaults = {
            "name": "result",
            "source": {"type": "csv", "path": "in.csv", **(reading or {})},
            "steps": list(steps),
            "target": {"type": "ndjson", "path": "out.ndjson"},
        }
        tables = [*others, {key: value for key, value in (defaults | table).items() if value is not None}]
        return {"format": 1, "name": "Test", "parameters": parameters or {}, "tables": tables}

    def run(self, *args, **more):
        self.report = run(self.document(*args, **more), Folder(self.folder))[-1]
        return self.report

    def read(self, name):
        lines = (self.folder / name).read_bytes().splitlines()
        return [json.loads(line, parse_float=Decimal) for line in lines]

    def records(self, *args, **more):
        self.run(*args, **more)
        return self.read("out.ndjson")

    def rows(self, *args, **more):
        return [tuple(record.values()) for record in self.records(*args, **more)]

    def csv(self, *args, writing=None, **more):
        self.run(*args, target={"type": "csv", "path": "out.csv", **(writing or {})}, **more)
        return (self.folder / "out.csv").read_bytes().decode()

    def problems(self, *args, **more):
        """The messages of validation, which a run must give too."""
        document = self.document(*args, **more)
        found = [str(problem.describe()) for problem in validate(document, Folder(self.folder))]
        if found:
            with pytest.raises(Invalid) as refused:
                run(document, Folder(self.folder))
            assert str(refused.value).splitlines() == "\n".join(found).splitlines()
        return found

    def failure(self, *args, **more):
        with pytest.raises(RunFailed) as failed:
            self.run(*args, **more)
        return str(failed.value)
