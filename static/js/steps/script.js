// The script step's code fields: each engine's colours and snippets, the names to suggest, and indenting.
import { insert } from "../completion.js";
import { find, findAll, make, on, onPage, readJson } from "../dom.js";
import { dialects, highlight } from "../highlight.js";

const FIELD = "[data-dialect=script] textarea";
const INDENT = "    ";
const LETTER = "[\\p{L}\\p{N}_$]";
const NAME = `[\\p{L}_$]${LETTER}*`;
const STEP_METHODS = ["putRow", "log", "table"].map((name) => ({ name, text: `${name}(` }));
let leaving = false; // Escape was the last key, so Tab moves on

function chosenEngine() {
  const { engines } = readJson("script-names");
  return engines[JSON.parse(find("#s-engine").value)] ?? Object.values(engines)[0];
}

const escaped = (word) => word.replace(/[$^*+?.()[\]{}|\\/]/g, "\\$&");
const anyOf = (words) => `(?:${[...words.map(escaped), "(?!)"].join("|")})(?!${LETTER})`;
const isName = ({ name }) => new RegExp(`^${NAME}$`, "u").test(name);

dialects.set("script", () => {
  const { columns, parameters, given } = readJson("script-names");
  const outputs = findAll(".script-columns .entry [name$='.name']").map((input) => ({ name: input.value }));
  const named = [...columns, ...outputs.filter(({ name }) => !columns.some((column) => column.name === name))];
  const { keywords, comment, text } = chosenEngine();
  const kinds = {
    comment,
    text,
    number: "\\d[\\w.]*",
    keyword: anyOf(keywords),
    parameter: anyOf([...given, "parameters", ...parameters.map(({ name }) => name)]),
    function: `${NAME}(?=\\()`,
    column: NAME,
    other: "\\s+|[^]",
  };
  const pattern = new RegExp(Object.entries(kinds).map(([kind, part]) => `(?<${kind}>${part})`).join("|"), "gu");
  function completions(before) {
    if (/\bstep\.$/.test(before)) return STEP_METHODS;
    const isKey = /\b(row|lastRow)\??\.$/.test(before);
    if (before.endsWith(".") && !isKey) return [];
    const entries = isKey ? named.filter(isName) : [...named, ...parameters.filter(isName), ...given.map((name) => ({ name }))];
    const spelled = (entry) => (isName(entry) ? entry.name : `row[${JSON.stringify(entry.name)}]`);
    return entries.filter(({ name }) => name).map((entry) => ({ ...entry, text: spelled(entry) }));
  }
  return { pattern, completions };
});

function showEngine() {
  if (!find("#script-names")) return;
  const { help, snippets } = chosenEngine();
  find("#s-engine-help").textContent = help;
  const buttons = snippets.map(({ title, code }) => make("button", { type: "button", className: "quiet", value: code }, title));
  find(".script-snippets > div").replaceChildren(...buttons);
  find(".script-snippets").hidden = !snippets.length;
}

onPage(showEngine);

on("input", ".script-engine select", () => {
  showEngine();
  for (const input of findAll(FIELD)) highlight(input);
});

on("click", ".script-snippets button", (button) => {
  const input = find("#s-code");
  const lineEnd = `${input.value}\n`.indexOf("\n", input.selectionEnd);
  const isLineEmpty = !lineAt(input, lineEnd).trim();
  button.closest("details").open = false;
  input.focus();
  input.setSelectionRange(lineEnd, lineEnd);
  insert(input, isLineEmpty ? button.value : `\n${button.value}`);
});

const lineStart = ({ value }, position) => value.slice(0, position).lastIndexOf("\n") + 1;
const lineAt = (input, position) => input.value.slice(lineStart(input, position), position);

function indentLines(input, outwards) {
  const [start, end] = [lineStart(input, input.selectionStart), input.selectionEnd];
  const lines = input.value.slice(start, end);
  const changed = outwards ? lines.replace(/^( {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (changed === lines) return;
  const hadSelection = input.selectionStart !== end;
  input.setSelectionRange(start, end);
  insert(input, changed);
  if (hadSelection) input.setSelectionRange(start, start + changed.length);
}

on("keydown", FIELD, (input, event) => {
  const wasLeaving = leaving;
  if (event.key !== "Shift") leaving = event.key === "Escape";
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const line = lineAt(input, input.selectionStart);
  if (event.key === "Enter") insert(input, `\n${line.match(/^\s*/)[0]}${/[:{[(]\s*$/.test(line) ? INDENT : ""}`);
  else if (event.key !== "Tab" || wasLeaving) return;
  else if (event.shiftKey || input.selectionStart !== input.selectionEnd) indentLines(input, event.shiftKey);
  else insert(input, INDENT);
  event.preventDefault();
});
