// Suggesting columns after a $ in a request's path, parameters and body.
import { announceEdit, find, findAll, make, on } from "./dom.js";

const INPUTS = "[data-type='rest_api'] :is(#s-path, #s-body, .parameters [name$='.value'])";
const SHOWN = 8;
let open = null; // the input, the stretch to replace, the matches, which is chosen, and the list

function close() {
  open?.box?.remove();
  open?.input.removeAttribute("aria-activedescendant");
  open?.input.removeAttribute("aria-controls");
  open = null;
}

function suggest(input, asked) {
  close();
  const caret = input.selectionStart;
  const [begun = "", typed = ""] = input.value.slice(0, caret).match(/\$(?:\{([^{}$\n]*))?$/) ?? [];
  if (!begun && !asked) return;
  const position = (column) => column.textContent.toLowerCase().indexOf(typed.toLowerCase());
  const matches = findAll("#placeholders li")
    .filter((column) => position(column) >= 0)
    .sort((a, b) => Math.sign(position(a)) - Math.sign(position(b)));
  // A brace after an empty name may close the JSON object, so it is left alone.
  const [tail = ""] = (begun.includes("{") && input.value.slice(caret).match(/^[\p{L}\p{N}_]+\}/u)) || [];
  if (!matches.length) return;
  open = { input, start: caret - begun.length, end: caret + tail.length, matches, chosen: 0 };
  draw();
}

function draw() {
  const { input, matches, chosen } = open;
  const first = Math.max(0, chosen - SHOWN + 1);
  const items = matches.slice(first, first + SHOWN).map((column, at) => {
    const item = make("li", { id: `placeholder-${first + at}`, role: "option", ariaSelected: String(first + at === chosen) });
    item.append(make("span", {}, column.textContent), make("span", {}, column.dataset.kind));
    item.onmousedown = () => accept(first + at);
    return item;
  });
  const list = make("ul", { id: "placeholder-list", role: "listbox", ariaLabel: find("#placeholders").dataset.list }, ...items);
  open.box?.remove();
  open.box = make("div", { className: "suggestions" }, list);
  open.box.onmousedown = (event) => (event.stopPropagation(), event.preventDefault());
  input.after(open.box);
  input.setAttribute("aria-controls", list.id);
  input.setAttribute("aria-activedescendant", `placeholder-${chosen}`);
}

function accept(position) {
  const { input, start, end, matches } = open;
  const { text } = matches[position].dataset;
  input.setSelectionRange(start, end);
  if (document.execCommand("insertText", false, text)) return;
  input.setRangeText(text, start, end, "end");
  announceEdit(input);
}

on("input", INPUTS, (input, event) => (event.inputType ? suggest(input, false) : close()));

on("keydown", INPUTS, (input, event) => {
  if (event.key === " " && event.ctrlKey) suggest(input, true);
  else if (!open || event.ctrlKey || event.metaKey || event.shiftKey || event.isComposing) return;
  else if (event.key === "Enter" || event.key === "Tab") accept(open.chosen);
  else if (event.key === "Escape") close();
  else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    open.chosen = (open.chosen + (event.key === "ArrowDown" ? 1 : -1) + open.matches.length) % open.matches.length;
    draw();
  } else return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && close();
  event.preventDefault();
});

on("focusout", INPUTS, close);
on("click", INPUTS, close);
