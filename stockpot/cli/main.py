"""The `stockpot` command. Each subcommand imports only what it needs, so that a small run starts quickly."""

import argparse
import atexit
import gc
import json
import os
import sys
from pathlib import Path
from typing import Any

SUCCEEDED, FAILED, INVALID = 0, 1, 2


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        status: int = options.command(options)
    except KeyboardInterrupt:
        _say("Cancelled.")
    except BrokenPipeError:  # whoever read the output has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        _say(f"Stockpot itself failed: {error!r}. Run it with PYTHONDEVMODE=1 to see where.")
    else:
        return status
    return FAILED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="stockpot", description="Exact, fast data transformations.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="start the editor, a worker and the scheduler")
    serve.add_argument("--port", type=int, default=8000, help="(default: 8000)")
    serve.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="to listen on (default: 127.0.0.1)")
    serve.add_argument("--web-only", action="store_true", help="leave the worker and the scheduler to other processes")
    worker = commands.add_parser("worker", help="take runs from the queue")
    worker.add_argument("--concurrency", type=_count, default=2, metavar="N", help="runs at once (default: 2)")
    scheduler = commands.add_parser("scheduler", help="start scheduled runs, send notices and remove old runs")
    for command, action in ((serve, _serve), (worker, _worker), (scheduler, _scheduler)):
        command.add_argument(
            "--data", type=Path, metavar="DIR", help="the folder for the database, uploads and results"
        )
        command.set_defaults(command=action)

    run = commands.add_parser("run", help="run a pipeline file")
    validate = commands.add_parser("validate", help="list every problem of a pipeline file")
    for command in (run, validate):
        command.add_argument("file", type=Path, metavar="FILE")
        command.add_argument(
            "-p",
            "--parameter",
            type=_assignment,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="override a parameter's default",
        )
    run.add_argument("--report", type=Path, metavar="FILE", help="write the row counts as JSON")
    run.set_defaults(command=_run)
    validate.set_defaults(command=_validate)

    test = commands.add_parser("test", help="run the tests that pipeline files carry")
    test.add_argument("files", type=Path, nargs="+", metavar="FILE")
    test.set_defaults(command=_test)

    importing = commands.add_parser("import", help="print a Tensei cookbook or a Teraslice job as a pipeline file")
    importing.add_argument("file", type=Path, metavar="FILE")
    importing.set_defaults(command=_import)

    _add_rules(commands.add_parser("rules", help="apply ts-transforms rule files to a stream of JSON records"))
    commands.add_parser("schema", help="print the JSON Schema of the pipeline file").set_defaults(command=_schema)
    return parser


def _add_rules(rules: argparse.ArgumentParser) -> None:
    add = rules.add_argument
    add("-r", "--rules", action="append", required=True, metavar="FILES", help="rule files, separated by commas")
    add("-d", "--data", type=Path, metavar="FILE", help="the records (default: standard input)")
    add("-t", "--types-fields", action="append", default=[], metavar="PAIRS", help="such as ip:ip,created:date")
    add("-T", "--types-file", type=Path, metavar="FILE", help="the types as JSON or a plain ES module; replaces -t")
    add("--variables", type=Path, metavar="FILE", help="the selectors' variables as JSON")
    formats = ["ldjson", "json", "es", "teraserver"]
    add("-f", "--format", choices=formats, help="with ldjson each line is a record; otherwise the shape is detected")
    add("-m", "--match", action="store_true", help="print the matching records unchanged")
    add("-i", "--ignore-errors", action="store_true", help="report and skip lines that cannot be read")
    add("-p", "--plugins", action="append", default=[], metavar="FILES", help="refused, since they are JavaScript")
    add("--perf", action="store_true", help="report the counts and the time taken")
    rules.set_defaults(command=_rules)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text}=VALUE")
    return name, value


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 256):
        raise argparse.ArgumentTypeError("write a number from 1 to 256")
    return int(text)


def _say(message: object) -> None:
    print(message, file=sys.stderr)


def _serve(options: argparse.Namespace) -> int:
    from .serve import serve

    return serve(options.host, options.port, options.data, web_only=options.web_only)


def _worker(options: argparse.Namespace) -> int:
    from .worker import worker

    return worker(options.concurrency, options.data)


def _scheduler(options: argparse.Namespace) -> int:
    from .worker import scheduler

    return scheduler(options.data)


def _schema(options: argparse.Namespace) -> int:
    from transformers.catalogue import published_schema

    print(json.dumps(published_schema(), indent=2, ensure_ascii=False))
    return SUCCEEDED


def _test(options: argparse.Namespace) -> int:
    from .testing import run_tests

    return run_tests(options.files)


def _import(options: argparse.Namespace) -> int:
    from transformers import importers
    from transformers.problems import Invalid
    from transformers.yaml_format import to_yaml

    from .streams import write_out

    try:
        imported = importers.load(options.file)
    except Invalid as error:
        _say(error)
        return INVALID
    write_out(to_yaml(imported.document).encode())
    for note in imported.notes:
        _say(note)
    return SUCCEEDED


def _rules(options: argparse.Namespace) -> int:
    from transformers.problems import Invalid, RunFailed

    from .rules_command import apply_rules

    try:
        apply_rules(options)
    except Invalid as error:
        _say("\n".join(str(problem.message) for problem in error.problems))
        return INVALID
    except RunFailed as error:
        _say(error)
        return FAILED
    return SUCCEEDED


def _validate(options: argparse.Namespace) -> int:
    from transformers import document
    from transformers.environment import Folder
    from transformers.planning.plan import validate
    from transformers.problems import Cancelled, Invalid

    from .terminal import Terminal

    try:
        with Terminal():
            problems = validate(document.load(options.file), Folder(options.file.parent), dict(options.parameter))
    except Cancelled:
        raise KeyboardInterrupt from None
    except Invalid as error:
        problems = error.problems
    _say(Invalid(*problems) if problems else "The pipeline is valid.")
    return INVALID if problems else SUCCEEDED


def _can_hold_report(path: Path, pipeline: Path) -> bool:
    return path.parent.is_dir() and not path.is_dir() and path.resolve() != pipeline.resolve()


def _run(options: argparse.Namespace) -> int:
    # Searching the modules for garbage, as they load and again on the way out, would take a tenth of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Arrow imports NumPy, whose idle threads would spin

    from transformers import duck

    duck.open_spares(2)  # one to plan with and one to run on, while the rest is imported

    from transformers import document
    from transformers.environment import Folder
    from transformers.problems import Invalid, RunFailed
    from transformers.running.run import run

    from .terminal import Terminal

    if options.report and not _can_hold_report(options.report, options.file):
        _say(f"The report cannot be written to {options.report}.")
        return INVALID
    report: dict[str, Any]
    try:
        with Terminal() as terminal:
            tables = run(document.load(options.file), Folder(options.file.parent), dict(options.parameter), terminal)
        status, report = SUCCEEDED, {"status": "succeeded", "tables": [table.as_json() for table in tables]}
    except (Invalid, RunFailed) as error:
        _say(error)
        status, word = (INVALID, "invalid") if isinstance(error, Invalid) else (FAILED, "failed")
        report = {"status": word, "error": str(error), "tables": []}
    if options.report:
        try:
            options.report.write_text(json.dumps(report, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
        except OSError as error:
            _say(f"The report cannot be written to {options.report}: {error.strerror}.")
            return status or FAILED
    return status
