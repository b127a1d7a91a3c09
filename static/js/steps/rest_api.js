// The REST step's panel: its description, and the dialog that shows operations, tests and the response's fields.
import { announceEdit, find, findAll, on, onPage } from "../dom.js";
import "../placeholders.js";
import { refresh } from "../preview.js";
import { redraw } from "../redrawing.js";

on("htmx:afterSwap", "#rest-dialog", (dialog) => {
  if (!dialog.open) dialog.showModal();
  findAll(".tree :checked", dialog).forEach(unfoldTo);
  (find("[data-first], [aria-invalid], #id_name, .primary", dialog) ?? find("button", dialog)).focus();
});

on("tested", "#test", async () => {
  const form = find("#settings");
  if (form.matches("[data-redraws]")) await redraw(form, () => form.isConnected); // a source now knows its columns
  if (form.isConnected) refresh();
});

on("click", "[data-reveals]", (button) => {
  const part = document.getElementById(button.dataset.reveals);
  part.hidden = !part.hidden;
  find("input", part).focus();
});

// A file stays chosen, so that allowing a host that it refers to can send it again.
on("change", "#description-file", (input) => input.files.length && input.form.requestSubmit());
on("click", "#download-description, #description-file", () => (find("#description-file").value = ""));

let described = false;
on("htmx:afterRequest", "#describe", (form, { detail }) => (described = detail.xhr.status === 200));
onPage(() => {
  if (described) find("[data-opens-at-once]")?.click();
  described = false;
});

function fill(source) {
  const input = document.getElementById(source.dataset.fills);
  input.focus();
  input.select();
  // Unlike setting the value, this keeps the field's own undo.
  if (document.execCommand("insertText", false, source.value)) return;
  input.value = source.value;
  announceEdit(input);
}

on("click", "button[data-fills]", fill);
on("change", "select[data-fills]", (select) => {
  if (select.value) fill(select);
  select.value = "";
});

// A column can stand in the path but not in the server, so a whole URL is split between the two.
on("change", "[data-type='rest_api'] #s-server", (server) => {
  const [, origin, rest] = server.value.match(/^(https?:\/\/[^/?$]+)([/?].*\$\{.*)$/i) ?? [];
  const path = find("#s-path");
  if (!rest || !path || path.value) return;
  [server.value, path.value] = [origin, rest];
  announceEdit(path);
});

// Earlier than the save, which listens on the document too.
addEventListener(
  "input",
  ({ target }) => {
    if (target.matches("[data-type='rest_api'] #mode") && find("#s-concurrency").value === "1") find("#s-concurrency").value = "";
  },
  { capture: true },
);

on("keydown", "#find-operation", (input, event) => {
  const first = find(".operations .operation:not([hidden])");
  if (event.key === "Enter") first?.click();
  else if (event.key === "ArrowDown") first?.focus();
});

function fold(item, folded) {
  item.classList.toggle("folded", folded);
  find("[data-folds]", item).ariaExpanded = String(!folded);
}

function unfoldTo(element) {
  const above = element.closest("li").parentElement.closest(".tree li");
  if (!above) return;
  above.hidden = false;
  fold(above, false);
  unfoldTo(above);
}

on("click", "[data-folds]", (button) => fold(button.closest("li"), button.ariaExpanded === "true"));

on("input", "#find-field", (search) => {
  const wanted = search.value.trim().toLowerCase();
  for (const box of findAll(".tree [name=field]")) {
    const item = box.closest("li");
    item.hidden = !box.value.toLowerCase().includes(wanted);
    if (wanted && !item.hidden) unfoldTo(item);
  }
});

on("change", "[data-rows]", (box) => {
  for (const other of findAll("[data-rows]")) other.checked &&= other === box;
  box.form.elements.rows.value = box.checked ? box.dataset.rows : "";
});
