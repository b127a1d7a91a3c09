// The rules step: numbered lines with their problems, loading a rule file, and the trace of a row.
import { announceEdit, find, findAll, make, on, onPage, readJson, showError } from "../dom.js";

const LARGEST_FILE = 1_000_000;
const MOST_COLOURED = 50_000; // characters
const MOST_NUMBERED = 50_000; // lines
const TOKEN = /("(?:\\.|[^"\\])*"(?:\s*:)?)/;
const ruleInput = () => find(".rule-text textarea");
const lineAt = (text, position) => [...text].slice(0, position).filter((each) => each === "\n").length + 1;

function coloured(line) {
  if (line.trim().startsWith("#")) return [make("span", { className: "token-comment" }, line)];
  const kind = (piece) => (piece.endsWith(":") ? "token-column" : "token-text");
  return line.split(TOKEN).map((piece, at) => (at % 2 ? make("span", { className: kind(piece) }, piece) : piece));
}

function drawLines(wrong = []) {
  const { value } = ruleInput();
  const lines = value.split("\n").map((line, at) => {
    const pieces = value.length > MOST_COLOURED ? [line] : coloured(line);
    return make("div", { className: wrong.includes(at + 1) ? "wrong" : "" }, ...pieces);
  });
  find(".rule-text pre").replaceChildren(...lines.slice(0, MOST_NUMBERED));
}

function showProblems() {
  const problems = readJson("feedback").filter(({ path, missing }) => path[0] === "rules" && !missing);
  const lines = problems.map(({ span, text }) => span && lineAt(text, span[0]));
  const items = problems.map(({ message }, at) => {
    const button = make("button", { type: "button" }, message);
    if (lines[at]) button.dataset.line = lines[at];
    return make("li", {}, button);
  });
  find(".rule-problems").replaceChildren(...items);
  drawLines(lines);
}

async function trace(which) {
  const section = find(".trace");
  const query = new URLSearchParams({ ...which, all: find(".preview .status")?.dataset.whole ?? "" });
  htmx.trigger(section, "htmx:abort");
  await htmx.ajax("GET", `${section.dataset.url}?${query}`, { source: section, target: "#trace" }).catch(() => {});
}

const traceIncoming = () => trace({ row: find("#trace-row").value.replace(/\D/g, "") });

on("htmx:afterSwap", "#trace", (shown) => {
  const { row, result } = find("[data-row]", shown)?.dataset ?? {};
  if (row && document.activeElement !== find("#trace-row")) find("#trace-row").value = row;
  for (const line of findAll(".grid tbody tr")) line.classList.toggle("traced", line.cells[0].textContent === result);
});

// Each preview brings the step's problems, and may have changed what happens to the traced row.
on("htmx:afterSwap", ".preview", (preview, { target }) => {
  if (target !== preview || !ruleInput()) return;
  showProblems();
  traceIncoming();
});

onPage(() => ruleInput() && showProblems());
on("input", ".rule-text textarea", () => drawLines());
on("input", "#trace-row", traceIncoming);

on("click", "[data-trace-by]", (button) => {
  const input = find("#trace-row");
  input.value = Math.max(1, (Number(input.value) || 0) + Number(button.dataset.traceBy));
  traceIncoming();
});

on("click", ".workspace:has(.trace) .grid tbody tr", async (line) => {
  await trace({ result: line.cells[0].textContent });
  find(".trace")?.scrollIntoView({ block: "nearest" });
});

on("click", "[data-type=rules] [data-line]", (button) => {
  const input = ruleInput();
  const lines = input.value.split("\n").slice(0, Number(button.dataset.line));
  const end = lines.join("\n").length;
  input.focus({ preventScroll: true });
  input.setSelectionRange(end - lines.at(-1).length, end);
  find(".rule-text pre").children[lines.length - 1]?.scrollIntoView({ block: "nearest" });
});

on("change", "[data-rule-file]", async (chooser) => {
  const files = [...chooser.files];
  chooser.value = "";
  if (!files.length) return;
  if (files.reduce((size, file) => size + file.size, 0) > LARGEST_FILE) return showError(chooser.dataset.refusal);
  let text;
  try {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    text = (await Promise.all(files.map(async (file) => decoder.decode(await file.arrayBuffer())))).join("\n");
  } catch {
    return showError(chooser.dataset.refusal);
  }
  ruleInput().value = text;
  announceEdit(ruleInput());
});
