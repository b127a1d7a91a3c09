"""The manual's shell commands that need no server."""

import gzip
import json
from pathlib import Path

from tests.engine.test_tensei_import import export, file, mapping
from tests.manual.blocks import runs
from tests.manual.terminal import shell

ROOT = Path(__file__).parents[2]


@runs("teraslice", commands="stockpot import")
def test_importing_a_job(kitchen, commands):
    operations = [{"_op": "test-reader", "fetcher_data_file_path": "data.json"}, {"_op": "stdout"}]
    kitchen.write("job.json", json.dumps({"name": "Job", "operations": operations}))
    kitchen.write("data.json", '[{"n": 1}]')
    assert json.loads(shell(commands, kitchen.folder)) == {"n": 1}


@runs("tensei", commands="stockpot import")
def test_importing_a_cookbook(kitchen, commands):
    source, target = file("customers-csv", 'str id="a"'), file("contacts-csv", 'str id="b"')
    cookbook = export([source], target, [mapping("customers-csv.a", "contacts-csv.b")])
    kitchen.write("cookbook.json.gz", gzip.compress(json.dumps(cookbook).encode()))
    kitchen.write("customers.csv", "Ada\n")
    shell(commands, kitchen.folder)
    assert (kitchen.folder / "contacts.csv").read_text() == "Ada\n"


@runs("command-line", commands="stockpot rules")
def test_rules_on_a_stream(kitchen, commands):
    kitchen.write("logins.rules", '{"selector": "ip:\\"10.0.0.0/8\\"", "source": "user", "target": "who"}\n')
    kitchen.write("errors.rules", '{"selector": "created:>=\\"2024-01-01\\"", "source": "error", "target": "what"}\n')
    kitchen.write("events.ndjson", '{"ip": "10.1.1.1", "user": "ada"}\n{"created": "2024-05-01", "error": "late"}\n')
    printed = shell(commands.replace("tail -f", "tail"), kitchen.folder)
    assert list(map(json.loads, printed.splitlines())) == [{"who": "ada"}, {"what": "late"}]


@runs("pipeline-tests", commands="stockpot test")
def test_testing_the_examples(kitchen, commands):
    (kitchen.folder / "examples").symlink_to(ROOT / "examples")
    assert " passed" in shell(f"exec 2>&1\n{commands}", kitchen.folder)
