// A control with data-key="Control+s" is clicked by that shortcut.
import { find, findAll } from "./dom.js";

const WHILE_TYPING = ["Control+s", "Control+k", "Control+Enter"];

document.addEventListener("keydown", (event) => {
  if (!event.key || event.defaultPrevented || find("dialog:modal")) return;
  const control = event.ctrlKey || event.metaKey;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const name = [control && "Control", event.altKey && "Alt", control && event.shiftKey && "Shift", key]
    .filter(Boolean)
    .join("+");
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (typing && !WHILE_TYPING.includes(name)) return;

  let target = findAll("[data-key]").find((each) => each.dataset.key.split(" ").includes(name));
  if (name === "j" || name === "k") {
    const cards = findAll(".card > a");
    target = cards[cards.indexOf(find(".selected > a")) + (name === "j" ? 1 : -1)];
    target?.focus();
  }
  if (!target) return;
  event.preventDefault();
  target.click();
});
