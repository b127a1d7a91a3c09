import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

_HELPERS = {"__main__", "harness", "orders"}


def main() -> None:
    modules = [each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name not in _HELPERS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(modules)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every row count")
    options = parser.parse_args()
    for name in options.names or modules:
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"benchmarks.{name}").measure(Path(folder), options.scale)


main()
