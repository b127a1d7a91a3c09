"""Writing the three scripts into one function with the loop over the rows, which V8 then optimises as a whole.

It is a generator, so that the start script's variables last from batch to batch. Names of ours begin with `$$`.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ...scripts.interface import PARTS, STATUSES, Output, Part, Program
from .syntax import instrumented

_LINE_END = re.compile("[\n\u2028\u2029]")
_FITS_AS_IT_IS = {
    "text": 'typeof {0} === "string" && {0}.isWellFormed()',
    "integer": "$$isSafeInteger({0})",
    "float": "$$isFinite({0})",
    "boolean": 'typeof {0} === "boolean"',
}
_FRAME = """(function* ($$) {{
const {{ step, progress: $$progress, isSafeInteger: $$isSafeInteger, isFinite: $$isFinite }} = $$;
const {statuses};
var {variables};
var row = null, lastRow = null, rowNumber = 0, trans_Status = 0, $$last = null, $$number = 0, $$result, $$batch;
try {{ var {each_row};
{start}
;$$batch = yield $$.finishPart(trans_Status);
while ($$batch) {{
  const $$count = $$batch.count, [{inputs}] = $$batch.inputs, [{outputs}] = $$batch.outputs;
  for (let $$i = 0; $$i < $$count; $$i++) {{
    $$progress[0] = rowNumber = ++$$number; $$batch.at = $$i;
    lastRow = $$last; trans_Status = 0; $$result = null;
    {enter}
    let {values};
    try {{ {{
{code}
      ;{capture} }}
      if (trans_Status === 0) {{
        {leave}
        continue;
      }}
      if ($$.divert(trans_Status)) break;
      $$last = $$.lastAdded() ?? $$last;
    }} catch ($$error) {{
      $$.fail($$error);
      {failed}
    }}
  }}
  $$batch = yield $$.finishBatch();
}}
row = null; lastRow = $$last; trans_Status = 0; {clear}
{{
{end}
}}
yield $$.finishPart(trans_Status);
}} catch ($$error) {{ $$.fail($$error); yield $$.finishPart(0); }}
}})
//# sourceURL=stockpot-script"""


@dataclass(frozen=True)
class Source:
    text: str
    lines: tuple[tuple[Part, int, int], ...]  # each script, its first line in `text`, and how many it has


def _object(entries: Iterable[tuple[str, str]]) -> str:
    # Written plainly, this one key would set the object's prototype.
    keys = (('["__proto__"]' if name == "__proto__" else json.dumps(name), value) for name, value in entries)
    return "{" + ", ".join(f"{key}: {value}" for key, value in keys) + "}"


def _first_value(output: Output) -> str:
    return "null" if output.replaces is None else f"$$in{output.replaces}[$$i]"


def _last_value(output: Output, has_row: bool) -> str:
    if output.result:
        return "$$result"
    in_row = f"row[{json.dumps(output.name)}]" if has_row else _first_value(output)
    if output.variable and has_row:
        return f"{output.variable} !== {_first_value(output)} ? {output.variable} : {in_row}"
    return output.variable or in_row


def write(program: Program) -> Source:
    inputs, outputs, usage = list(enumerate(program.inputs)), list(enumerate(program.outputs)), program.usage
    has_row, has_last = (name in usage.variables or usage.everything for name in ("row", "lastRow"))
    given = {each.name: f"$$in{at}[$$i]" for at, each in inputs}
    columns = {each.variable: given[each.name] for _at, each in inputs if each.variable}
    columns |= {each.variable: _first_value(each) for _at, each in outputs if each.variable}
    variables = {"parameters": "$$.parameters", "console": "$$.console"}
    variables |= {name: f"$$.constants.{name}" for name in program.constants}
    variables |= {each.variable: f"$$.parameters.{each.variable}" for each in program.parameters if each.variable}
    variables |= dict.fromkeys(columns, "null")

    enter = [f"{name} = {value};" for name, value in columns.items()]
    if has_row:
        enter.append(f"row = {_object(given.items())};")
    leave = []
    for at, output in outputs:
        fit = f"$$value{at} = $$.fit({at}, $$value{at});"
        quick = _FITS_AS_IT_IS.get(output.kind, "false").format(f"$$value{at}")
        leave.append(f"let $$sent{at} = $$value{at};")
        leave.append(f"if ($$value{at} !== null && !({quick})) {{ {fit} $$sent{at} = $$.spell({at}, $$value{at}); }}")
    leave += [f"$$out{at}[$$i] = $$sent{at};" for at, _output in outputs]
    failed = ""
    if has_last:
        leave.append(f"$$last = {_object((given | {each.name: f'$$value{at}' for at, each in outputs}).items())};")
        if program.keeps_failed_rows:
            failed = f"$$last = {_object((given | {each.name: 'null' for _at, each in outputs}).items())};"

    frame = _FRAME.format(
        statuses=", ".join(f"{name} = {value}" for name, value in STATUSES.items()),
        variables=", ".join(f"{name} = {value}" for name, value in variables.items()),
        # Declared again beside the start script, whose own `let` of such a name is then refused and not overwritten.
        each_row=", ".join(["row", "lastRow", "rowNumber", *columns]),
        inputs=", ".join(f"$$in{at}" for at, _input in inputs),
        outputs=", ".join(f"$$out{at}" for at, _output in outputs),
        enter=" ".join(enter),
        values=", ".join(["$$none", *(f"$$value{at}" for at, _output in outputs)]),
        capture=" ".join(f"$$value{at} = {_last_value(each, has_row)};" for at, each in outputs),
        leave=" ".join(leave),
        failed=failed,
        clear=" ".join(f"{name} = null;" for name in columns),
        **dict.fromkeys(PARTS, "\0"),
    ).split("\0")
    text, lines = frame[0], []
    for part, following in zip(PARTS, frame[1:], strict=True):
        result = part == "code" and any(output.result for output in program.outputs)
        code = instrumented(program.scripts[part], part, result=result)
        lines.append((part, len(_LINE_END.findall(text)) + 1, len(_LINE_END.findall(code)) + 1))
        text += code + following
    return Source(text, tuple(lines))
