"""The `stockpot` command. Each subcommand imports only what it needs, so that a small run starts quickly."""

import argparse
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

    serve = commands.add_parser("serve", help="start the editor and its worker")
    serve.add_argument("--port", type=int, default=8000, help="on 127.0.0.1 (default: 8000)")
    serve.add_argument("--data", type=Path, metavar="DIR", help="the folder for the database, uploads and results")
    serve.set_defaults(command=_serve)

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

    commands.add_parser("schema", help="print the JSON Schema of the pipeline file").set_defaults(command=_schema)
    return parser


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {text}=VALUE")
    return name, value


def _say(message: object) -> None:
    print(message, file=sys.stderr)


def _serve(options: argparse.Namespace) -> int:
    from .serve import serve

    return serve(options.port, options.data)


def _schema(options: argparse.Namespace) -> int:
    from transformers.catalogue import published_schema

    print(json.dumps(published_schema(), indent=2, ensure_ascii=False))
    return SUCCEEDED


def _validate(options: argparse.Namespace) -> int:
    from transformers import document
    from transformers.environment import Folder
    from transformers.plan import validate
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
    from transformers import document
    from transformers.environment import Folder
    from transformers.problems import Invalid, RunFailed
    from transformers.run import run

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
