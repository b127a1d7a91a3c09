// Dialogs, menus and lists that can be searched.
import { find, findAll, on } from "./dom.js";

on("click", "[data-opens]", (button) => {
  const dialog = document.getElementById(button.dataset.opens);
  if (button.dataset.after) find("[name=after]", dialog).value = button.dataset.after;
  dialog.showModal();
  find("[data-first]", dialog)?.select();
  find("[data-first]", dialog)?.focus();
});

on("click", "[data-dismiss]", (button) => {
  if (button.closest("dialog")) button.closest("dialog").close();
  else button.closest(".alert").remove();
});

document.addEventListener("click", ({ target }) => {
  for (const menu of findAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest("[data-opens]")) menu.open = false;
  }
});

document.addEventListener("keydown", ({ key, defaultPrevented }) => {
  if (key !== "Escape" || defaultPrevented) return;
  for (const menu of findAll(".menu[open]")) {
    menu.open = false;
    find("summary", menu).focus();
  }
  find(".drawer[open]")?.close();
});

const words = (text) => text.toLowerCase().split(/\s+/);

on("input", "[data-filters]", (search) => {
  for (const item of findAll(search.dataset.filters)) {
    item.hidden = !words(search.value).every((word) => item.textContent.toLowerCase().includes(word));
  }
});

// Enter in the palette takes the best match, where a form would take its first button, hidden or not.
on("keydown", "#palette input", (input, event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  const [wanted] = words(find("#palette [data-filters]").value);
  const shown = findAll("#palette .types > button:not([hidden])");
  const best = shown.find((button) => find("b", button).textContent.toLowerCase().includes(wanted)) ?? shown[0];
  if (event.key === "Enter") best?.click();
  else best?.focus();
});
