// Suggesting columns, parameters and functions while a formula or a script is typed.
import { announceEdit, find, make, on, readJson } from "./dom.js";
import { dialectOf, highlight, tokens } from "./highlight.js";

const SHOWN = 8;
let open = null; // the input, the stretch to replace, the matches, and which is chosen

function close() {
  find(".suggestions")?.remove();
  open?.input.removeAttribute("aria-activedescendant");
  open?.input.removeAttribute("aria-controls");
  open = null;
}

function suggest(input, asked) {
  const caret = input.selectionStart;
  const dialect = dialectOf(input);
  const token = tokens(input.value, dialect?.pattern).find(({ start, end }) => start < caret && caret <= end);
  const isWord = ["column", "function", "parameter"].includes(token?.kind);
  close();
  if (!isWord && (!asked || token?.kind === "text")) return;
  const { start, end } = isWord ? token : { start: caret, end: caret };
  const typed = input.value.slice(start, caret).replaceAll('"', "").toLowerCase();
  const position = (entry) => entry.name.toLowerCase().indexOf(typed);
  const matches = (dialect?.completions(input.value.slice(0, start)) ?? readJson("completions"))
    .filter((entry) => position(entry) === 0 || (typed.length > 1 && position(entry) > 0))
    .sort((a, b) => Math.sign(position(a)) - Math.sign(position(b)));
  const complete = matches.some((entry) => entry.text.toLowerCase() === input.value.slice(start, end).toLowerCase());
  if (!matches.length || (complete && !asked)) return;
  // In a script, Enter mostly means a new line, so it accepts only a suggestion that was sought out.
  open = { input, start, end, matches, chosen: 0, takesEnter: asked || !dialect };
  draw();
}

function draw() {
  const { input, matches, chosen } = open;
  const first = Math.max(0, chosen - SHOWN + 1);
  const items = matches.slice(first, first + SHOWN).map((entry, at) => {
    const item = make("li", { id: `suggestion-${first + at}`, role: "option", ariaSelected: String(first + at === chosen) });
    item.append(make("span", {}, entry.signature ?? entry.name), make("span", {}, entry.kind ?? ""));
    return item;
  });
  const list = make("ul", { id: "suggestions", role: "listbox", ariaLabel: input.parentElement.dataset.list }, ...items);
  const box = make("div", { className: "suggestions" }, list);
  const { help, example, result } = matches[chosen];
  if (help) box.append(make("p", {}, help, make("code", {}, `${example} → ${result ?? "NULL"}`)));
  find(".suggestions")?.remove();
  input.after(box);
  input.setAttribute("aria-controls", "suggestions");
  input.setAttribute("aria-activedescendant", `suggestion-${chosen}`);
}

function accept(position) {
  const { input, start, end, matches } = open;
  const { text } = matches[position];
  input.setSelectionRange(start, end + (text.endsWith("(") && input.value[end] === "("));
  insert(input, text);
  close();
}

/** Replaces the selection. Unlike setting the value, this keeps the field's own undo. */
export function insert(input, text) {
  if (document.execCommand("insertText", false, text)) return;
  input.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
  announceEdit(input);
}

on("input", ".formula textarea", (input, event) => {
  highlight(input);
  if (event.inputType?.startsWith("insertText") && event.data?.length === 1) suggest(input, false);
  else close();
});

on("keydown", ".formula textarea", (input, event) => {
  if (event.key === " " && event.ctrlKey) suggest(input, true);
  else if (!open || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing) return;
  else if (event.key === "Enter" && !open.takesEnter) return close();
  else if (event.key === "Enter" || event.key === "Tab") accept(open.chosen);
  else if (event.key === "Escape") close();
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    open.chosen = (open.chosen + (event.key === "ArrowDown" ? 1 : -1) + open.matches.length) % open.matches.length;
    open.takesEnter = true;
    draw();
  } else return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && close();
  event.preventDefault();
});

on("mousedown", ".suggestions", (box, event) => {
  event.preventDefault();
  const item = event.target.closest("li");
  if (item) accept(Number(item.id.split("-")[1]));
});

on("focusout", ".formula textarea", close);
on("click", ".formula textarea", close);
