// Fields with parts of their own: lists of entries, ordered checklists, and the condition builder.
import { announceEdit, find, findAll, on } from "./dom.js";

let rowNumber = 100_000; // past any that the server has given

on("click", "[data-add-row]", (button) => {
  const template = find("template", button.parentElement);
  rowNumber += 1;
  const entry = template.content.firstElementChild.cloneNode(true);
  for (const element of findAll("*", entry)) {
    for (const name of ["id", "name", "for", "list"].filter((each) => element.hasAttribute(each))) {
      element.setAttribute(name, element.getAttribute(name).replace("NEW", rowNumber));
    }
  }
  template.before(entry);
  find("[id][name]", entry).focus();
});

on("click", "[data-remove-row]", (button) => {
  const field = button.closest(".field");
  button.closest(".entry").remove();
  find("[data-add-row]", field).focus();
  announceEdit(field);
});

on("click", "[data-check]", (button) => {
  const field = button.closest(".field");
  for (const box of findAll("li:not([hidden]) input", field)) box.checked = button.dataset.check === "all";
  announceEdit(field);
});

on("click", "[data-shift]", (button) => {
  const item = button.closest("li");
  if (button.dataset.shift === "up") item.previousElementSibling?.before(item);
  else item.nextElementSibling?.after(item);
  button.focus();
  announceEdit(item);
});

on("change", ".builder select", (select) => htmx.trigger(select.parentElement, "choose"));

on("keydown", "#builder-value", (input, event) => event.key === "Enter" && find("#builder-add").click());

on("htmx:afterSwap", ".builder", (builder) => {
  const made = find("[data-formula]", builder);
  if (!made) return;
  const input = find("textarea", builder.parentElement);
  const old = input.value.trim();
  const enclosed = /\bor\b/i.test(old) ? `(${old})` : old;
  input.value = old ? `${enclosed}\nAND ${made.dataset.formula}` : made.dataset.formula;
  delete made.dataset.formula;
  announceEdit(input);
});
