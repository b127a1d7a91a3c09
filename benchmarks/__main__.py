import argparse
import importlib
import tempfile
import time
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from .cases import CASES, unmeasured
from .cases.case import Case
from .supplies import Supplies
from .table import INTERFACES, SIZES, Table


def _sections() -> list[str]:
    """The modules that measure something other than a job, and run only when they are named."""
    files = sorted(Path(__file__).parent.glob("[!_]*.py"))
    return [file.stem for file in files if "\ndef measure(folder" in file.read_text()]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    names = f"cases, such as step, step.join or '*json*', by default all; or any of: {', '.join(_sections())}"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    parser.add_argument("--interface", action="append", choices=INTERFACES, help="may be repeated; by default all")
    parser.add_argument("--size", action="append", choices=SIZES, help="may be repeated; tenth needs large")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the large row counts")
    parser.add_argument("--list", action="store_true", help="prints the names of the cases")
    options = parser.parse_args()
    if missing := unmeasured():
        raise SystemExit(f"There is no case for: {', '.join(missing)}")
    cases: dict[str, Case] = {}
    for name in (each for each in options.names or ["*"] if each not in _sections()):
        if not (found := {case.name: case for case in CASES if fnmatch(f"{case.name}.", f"{name}.*")}):
            parser.error(f"no case is named {name}; see --list")
        cases |= found
    if options.list:
        print(*cases, sep="\n")
        return
    for name in (each for each in options.names if each in _sections()):
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"benchmarks.{name}").measure(Path(folder), options.scale)
    if cases:
        start = time.monotonic()
        with ExitStack() as stack:
            supplies = Supplies(stack, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stockpot-bench-"))))
            table = Table(supplies, options.interface or INTERFACES, options.size or SIZES, options.scale)
            table.measure(cases.values())
        table.summarize()
        print(f"It took {(time.monotonic() - start) / 60:.1f} minutes.")
        raise SystemExit(bool(table.failures))


main()
