"""What the functions from `program.py` call. It is never imported: Monty runs its text, in a namespace of its own.

Monty has no subclasses of exceptions, so a value that is refused is a ValueError which `Runtime.refused` remembers.
"""

import json
import math
import re
from datetime import date, datetime, time, timezone
from decimal import Decimal, getcontext
from time import monotonic  # noqa: F401  (for the loop over the rows)
from typing import Any

UTC = timezone.utc  # noqa: UP017
LINES = 1_000_000
EXACT_DIGITS = 15
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
BELOW_MICROSECONDS = re.compile(r"[.,][0-9]{6}0*[1-9]")
# At the default of 28 digits, a sum of long decimals would be rounded. This holds the product of two.
getcontext().prec = 80


def read_json(text: str) -> Any:
    return json.loads(text, parse_float=Decimal)


# Monty can call a class method, and cannot pass one around.
READERS: dict[str, Any] = {
    "decimal": Decimal,
    "float": float,
    "date": lambda text: date.fromisoformat(text),
    "time": lambda text: time.fromisoformat(text),
    "datetime": lambda text: datetime.fromisoformat(text),
    "instant": lambda text: datetime.fromisoformat(text),
    "json": read_json,
}


def read_batch(text: str, columns: list[Any]) -> list[Any]:
    arrays = []
    for line, column in zip(text.split("\n"), columns):  # noqa: B905
        values, read = json.loads(line), READERS.get(column["kind"])
        arrays.append([None if value is None else read(value) for value in values] if read else values)
    return arrays


def read_records(text: str, columns: list[Any]) -> list[Any]:
    names = [column["name"] for column in columns]
    return [dict(zip(names, values)) for values in zip(*read_batch(text, columns))]  # noqa: B905


def to_decimal(value: Any) -> Decimal:
    if isinstance(value, float):
        number = Decimal(repr(value))
        if number.is_finite() and len(number.normalize().as_tuple().digits) > EXACT_DIGITS:
            raise ValueError("inexact")
    elif isinstance(value, str):
        number = Decimal(value.strip() if NUMBER.fullmatch(value.strip()) else "NaN")
    else:
        number = value if isinstance(value, Decimal) else Decimal(value + 0)
    if not number.is_finite() or (number and number.adjusted() > 400):
        raise ValueError("type")
    return number


def fit_decimal(value: Any, scale: int) -> Decimal:
    number = to_decimal(value)
    if number and number.adjusted() >= 38 - scale:
        raise ValueError("type")
    if round(number, scale) != number:
        raise ValueError("places")
    return number


def fit_integer(value: Any) -> int:
    if isinstance(value, float) and math.isfinite(value) and abs(value) >= 2**53:
        raise ValueError("inexact")
    number = value if isinstance(value, float) else to_decimal(value)
    if int(number) != number or not -(2**63) <= number < 2**63:
        raise ValueError("type")
    return int(number)


def fit_float(value: Any) -> float:
    number = value if isinstance(value, float) else float(to_decimal(value))
    if not math.isfinite(number):
        raise ValueError("type")
    if isinstance(value, int) and int(number) != value:
        raise ValueError("inexact")
    return number


def fit_boolean(value: Any) -> bool:
    if value not in (True, False, "true", "false"):
        raise ValueError("type")
    return value in (True, "true")


def to_moment(value: Any, zoned: bool) -> datetime:
    if isinstance(value, str) and not BELOW_MICROSECONDS.search(value):
        value = datetime.fromisoformat(value)
    elif type(value) is date:
        value = datetime(value.year, value.month, value.day)
    if not isinstance(value, datetime) or (value.tzinfo is not None) != zoned:
        raise ValueError("type")
    return value


def fit_date(value: Any) -> date:
    if type(value) is date:
        return value
    moment = to_moment(value, False)
    if moment.time() != time(0):
        raise ValueError("type")
    return moment.date()


def fit_time(value: Any) -> time:
    if isinstance(value, str) and not BELOW_MICROSECONDS.search(value):
        value = time.fromisoformat(value)
    if not isinstance(value, time) or value.tzinfo is not None:
        raise ValueError("type")
    return value


def fit_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        return format(to_decimal(value), "f")
    if isinstance(value, (date, datetime, time)):
        return value.isoformat().replace("+00:00", "Z")
    return json_text(value)


def json_text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join([json_text(fit_text(key)) + ":" + json_text(each) for key, each in value.items()]) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join([json_text(each) for each in value]) + "]"
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, (date, datetime, time)):
        value = fit_text(value)
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


FITTERS: dict[str, Any] = {
    "text": fit_text,
    "integer": fit_integer,
    "float": fit_float,
    "boolean": fit_boolean,
    "date": fit_date,
    "time": fit_time,
    "datetime": lambda value: to_moment(value, False),
    "instant": lambda value: to_moment(value, True).astimezone(UTC),
    "json": lambda value: value,
}


def fit(value: Any, column: Any) -> Any:
    """The value as a script would read it from that column."""
    kind = column["kind"]
    if value is None or (value == "" and kind not in ("text", "json")):
        return None
    return fit_decimal(value, column["scale"]) if kind == "decimal" else FITTERS[kind](value)


def spell(value: Any, column: Any) -> Any:
    """What `fit` gave, for the wire."""
    kind = column["kind"]
    if value is None or kind in ("text", "integer", "float", "boolean"):
        return value
    if kind == "decimal":
        return format(round(value, column["scale"]), "f")
    return json_text(value) if kind == "json" else fit_text(value)


def exception(make: Any, /, *given: Any, **named: Any) -> Any:
    """Monty gives up on an exception with anything but one text, so it gets the text that Python would show."""
    if not (isinstance(make, type) and issubclass(make, BaseException)):
        return make(*given, **named)
    if named:
        raise TypeError(f"{make.__name__}() takes no keyword arguments")
    return make(str(given[0] if len(given) == 1 else given)) if given else make()


def empty_reply() -> dict[str, Any]:
    return {"skipped": [], "failures": [], "added": [], "logs": []}


class Runtime:
    def __init__(self, plan_text: str) -> None:
        self.plan = json.loads(plan_text)
        self.inputs, self.outputs = self.plan["inputs"], self.plan["outputs"]
        self.input_named = {column["name"]: at for at, column in enumerate(self.inputs)}
        self.output_names = {column["name"] for column in self.outputs}
        self.reply = empty_reply()
        self.arrays: list[Any] = []
        self.at: int | None = None
        self.logged = 0
        self.latest_added: dict[str, Any] = {}
        self.noted: tuple[Any, int] = (None, 0)
        self.refused: tuple[Any, dict[str, str]] = (None, {})

    def begin(self, parameters: str, tables: dict[str, Any]) -> dict[str, Any]:
        self.tables = {name: read_records(table["text"], table["columns"]) for name, table in tables.items()}
        self.parameters: dict[str, Any] = [*read_records(parameters, self.plan["parameters"]), {}][0]
        return self.parameters

    def read(self, batch: str) -> list[Any]:
        self.arrays = read_batch(batch, self.inputs)
        return self.arrays

    def refusal(self, cause: str, value: Any, name: str) -> ValueError:
        detail = (str(value) if isinstance(value, (Decimal, date, datetime, time)) else repr(value))[:1000]
        error = ValueError(f"{detail} does not fit {name}")
        self.refused = (error, {"cause": cause, "detail": detail, "column": name})
        return error

    def convert(self, function: Any, value: Any, column: Any) -> Any:
        try:
            return function(value, column)
        except Exception as error:
            cause = str(error) if str(error) in ("places", "inexact") else "type"
        raise self.refusal(cause, value, column["name"])

    def fit(self, at: int, value: Any) -> Any:
        return self.convert(fit, value, self.outputs[at])

    def spell(self, at: int, value: Any) -> Any:
        return self.convert(spell, value, self.outputs[at])

    def current(self, position: int | None) -> Any:
        return None if self.at is None or position is None else self.arrays[position][self.at]

    def put_row(self, given: Any) -> None:
        if not isinstance(given, dict):
            raise TypeError("putRow takes a dict with a value for each column, such as {'n': 1}")
        left = {name: self.current(at) for name, at in self.input_named.items()}
        inputs, outputs = {}, []
        for name, value in given.items():
            if name in self.output_names:
                continue
            if name not in self.input_named:
                raise self.refusal("unknown", value, str(name))
            at = self.input_named[name]
            if value is not left[name] or isinstance(value, (dict, list)):
                left[name] = self.convert(fit, value, self.inputs[at])
                inputs[str(at)] = self.convert(spell, left[name], self.inputs[at])
        for column in self.outputs:
            name = column["name"]
            left[name] = self.convert(fit, given.get(name, left.get(name)), column)
            outputs.append(self.convert(spell, left[name], column))
        self.reply["added"].append({"row": self.at, "outputs": outputs, "inputs": inputs})
        self.latest_added = left

    def last_added(self, row: int) -> dict[str, Any] | None:
        added = self.reply["added"]
        return self.latest_added if added and added[-1]["row"] == row else None

    def log(self, *parts: Any, sep: str = " ", end: str = "", flush: bool = False) -> None:
        if self.logged <= self.plan["log_lines"]:
            self.logged += 1
            self.reply["logs"].append(sep.join([str(part) for part in parts])[: self.plan["log_characters"] + 1])

    def note(self, error: Any, place: int) -> None:
        """Remember the innermost function that an error leaves."""
        if self.noted[0] is not error:
            self.noted = (error, place)

    def fail(self, error: Any, place: int, row: int | None) -> None:
        if isinstance(error, MemoryError):
            raise error
        added = self.reply["added"]
        while added and added[-1]["row"] == row:
            added.pop()
        part, line = divmod(self.noted[1] if self.noted[0] is error else place, LINES)
        detail = f"{type(error).__name__}: {error}".removesuffix(": ")
        what = {"cause": "raised", "detail": detail[: self.plan["log_characters"] + 1]}
        if self.refused[0] is error:
            what = self.refused[1]
        self.reply["failures"].append({"row": row, "part": self.plan["parts"][part], "line": line, **what})

    def divert(self, status: Any, row: int | None) -> bool:
        """Act on a trans_Status, and say whether to stop reading."""
        if isinstance(status, bool) or status not in (0, 1, -1, -2):
            raise self.refusal("status", status, "trans_Status")
        if status == 1 and row is not None:
            self.reply["skipped"].append(row)
        elif status < 0:
            self.reply.update({"stop": "abort" if status == -1 else "error", "stopped_at": row})
        return bool(status < 0)

    def finish(self, columns: Any = ()) -> str:
        reply, self.reply = self.reply, empty_reply()
        reply["columns"] = [column[: reply["stopped_at"]] for column in columns] if "stop" in reply else columns
        return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


class Step:
    """What scripts know as `step`."""

    def __init__(self, runtime: Runtime) -> None:
        self.putRow = runtime.put_row
        self.log = runtime.log
        self._runtime = runtime

    def table(self, name: str) -> list[Any]:
        if name not in self._runtime.tables:
            raise ValueError(f"Call step.table with the name in quotes, as in step.table({name!r})")
        return self._runtime.tables[name]
