// What the function from program.py calls, and what answers the worker. It is evaluated after values.js, in one scope.
function load(planText, progressBuffer) {
  "use strict";
  const { parse, stringify } = JSON;
  const { readColumn, fit, spell, show, Misfit } = values;
  const plan = parse(planText);
  const positions = (columns) => new Map(columns.map(({ name }, at) => [name, at]));
  const [inputNamed, outputNamed] = [positions(plan.inputs), positions(plan.outputs)];
  const readBatch = (text, columns) => text.split("\n", columns.length).map((line, at) => readColumn(line, columns[at].kind));
  const record = (columns, arrays, row) => Object.fromEntries(columns.map(({ name }, at) => [name, arrays[at][row]]));
  const emptyReply = () => ({ skipped: [], failures: [], added: [], logs: [] });

  let part = "start";
  let batch = null;
  let reply = emptyReply();
  let latestAdded = null;
  let thrown = null;
  let logged = 0;
  const tables = new Map();

  /** Runs `convert`, and tells a value that is refused which column it was for. */
  function forColumn(convert, value, column) {
    try {
      return convert(value, column);
    } catch (error) {
      const misfit = error instanceof Misfit ? error : new Misfit("type", value);
      throw Object.assign(misfit, { column: column.name });
    }
  }

  function putRow(given) {
    if (given === null || typeof given !== "object" || Array.isArray(given)) {
      throw new TypeError("putRow takes an object with a value for each column, such as { n: 1 }");
    }
    const current = (at) => (batch && at !== null ? batch.inputs[at][batch.at] : null);
    const left = new Map(plan.inputs.map(({ name }, at) => [name, current(at)]));
    const inputs = {};
    for (const [name, value] of Object.entries(given)) {
      if (outputNamed.has(name)) continue;
      if (!inputNamed.has(name)) throw Object.assign(new Misfit("unknown", value), { column: name.toWellFormed() });
      const at = inputNamed.get(name);
      if (typeof value !== "object" && Object.is(value, current(at))) continue;
      left.set(name, forColumn(fit, value, plan.inputs[at]));
      inputs[at] = forColumn(spell, left.get(name), plan.inputs[at]);
    }
    const outputs = plan.outputs.map((column) => {
      const value = forColumn(fit, Object.hasOwn(given, column.name) ? given[column.name] : current(column.replaces), column);
      left.set(column.name, value);
      return forColumn(spell, value, column);
    });
    reply.added.push({ row: batch ? batch.at : null, outputs, inputs });
    latestAdded = left;
  }

  function log(...parts) {
    if (logged++ > plan.logLines) return;
    const line = parts.map((each) => (typeof each === "string" ? each : show(each))).join(" ");
    reply.logs.push(line.slice(0, plan.logCharacters + 1).toWellFormed());
  }

  function table(name) {
    if (!tables.has(name)) throw new RangeError(`Call step.table with the name in quotes, as in step.table(${show(name)})`);
    return tables.get(name);
  }

  /** The innermost line of the user's that the error passed through. */
  function placeOf(error) {
    const frames = error instanceof Error ? String(error.stack).matchAll(/stockpot-script:(\d+):/g) : [];
    for (const [, line] of frames) {
      const found = plan.lines.find(([, first, count]) => line >= first && line < first + count);
      if (found) return { part: found[0], line: line - found[1] + 1 };
    }
    return thrown && Object.is(thrown.value, error) ? { part: thrown.part, line: thrown.line } : { part, line: 0 };
  }

  const currentRow = () => (batch ? batch.at : null);

  /** Acts on a trans_Status, and says whether to stop reading. */
  function divert(status) {
    if (status === 1 && batch) reply.skipped.push(batch.at);
    else if (status === -1 || status === -2) {
      Object.assign(reply, { stop: status === -1 ? "abort" : "error", stopped_at: currentRow() });
    } else if (status !== 0 && status !== 1) throw new Misfit("status", status);
    return Boolean(reply.stop);
  }

  const canJoin = (value) => typeof value === "string" && !value.includes("\x7f");
  const joined = (column) => (column.length && column.every(canJoin) ? column.join("\x7f") : column);

  function finish(more) {
    const text = stringify({ ...reply, ...more });
    [reply, batch] = [emptyReply(), null];
    return text;
  }

  const runtime = {
    step: Object.freeze({ putRow, log, table }),
    console: Object.freeze({ log, info: log, warn: log, error: log, debug: log }),
    constants: plan.constants,
    progress: new Float64Array(progressBuffer),
    isSafeInteger: Number.isSafeInteger,
    isFinite: Number.isFinite,
    fit: (at, value) => forColumn(fit, value, plan.outputs[at]),
    spell: (at, value) => forColumn(spell, value, plan.outputs[at]),
    divert,
    throwing(part, line, value) {
      thrown = { part, line, value };
      return value;
    },
    lastAdded: () => (reply.added.at(-1)?.row === batch.at ? Object.fromEntries(latestAdded) : null),
    fail(error) {
      while (reply.added.length && reply.added.at(-1).row === currentRow()) reply.added.pop();
      const detail = typeof error === "string" ? error.toWellFormed() : show(error);
      const what = error instanceof Misfit ? error : { cause: "raised", detail };
      const said = what.detail.slice(0, plan.logCharacters + 1).toWellFormed();
      const failure = { cause: what.cause, detail: said, column: what.column };
      reply.failures.push({ row: currentRow(), ...placeOf(error), ...failure });
    },
    finishPart(status) {
      divert(status);
      return finish();
    },
    finishBatch() {
      for (const column of batch.outputs) column.length = reply.stopped_at ?? batch.count;
      return finish({ columns: batch.outputs.map((column, at) => (plan.outputs[at].kind === "integer" ? column : joined(column))) });
    },
  };

  const program = (0, eval)(plan.source)(runtime);
  return (request, count, text) => {
    part = request;
    if (request === "start") {
      const given = parse(text);
      runtime.parameters = record(plan.parameters, readBatch(given.parameters, plan.parameters), 0);
      for (const [name, { columns, text }] of given.tables) {
        const arrays = readBatch(text, columns);
        tables.set(name, (arrays[0] ?? []).map((value, row) => record(columns, arrays, row)));
      }
    } else if (request === "code") {
      const outputs = plan.outputs.map(() => new Array(count).fill(null));
      batch = { count, at: 0, inputs: readBatch(text, plan.inputs), outputs };
    }
    return program.next(batch).value;
  };
}

// Timers would never fire, and the others only serve to take memory and time from outside the heap.
for (const name of ["setTimeout", "clearTimeout", "__timer_manager", "WebAssembly", "SharedArrayBuffer", "Atomics"]) {
  globalThis[name] = undefined;
}
