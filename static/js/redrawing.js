// Bringing what a form offers, such as detected types, up to date without disturbing the field in use.
import { find, findAll } from "./dom.js";

export const isTyping = () => document.activeElement.matches("#settings :is(input:not([type=checkbox]), textarea)");

export async function redraw(form, isLatest) {
  const page = await fetch(form.getAttribute("action")).then((response) => response.text()).catch(() => "");
  const drawn = find("#settings", new DOMParser().parseFromString(page, "text/html"));
  if (!drawn || !isLatest()) return;
  const focused = document.activeElement;
  const typing = isTyping();
  if (!typing) form.elements.burst.value = drawn.elements.burst.value; // each choice is undone on its own
  if (drawn.dataset.type !== form.dataset.type) {
    form.dataset.type = drawn.dataset.type;
    form.replaceChildren(...drawn.childNodes);
  } else {
    for (const field of findAll("[data-setting]", form)) {
      const next = find(`[data-setting="${field.dataset.setting}"]`, drawn);
      if (!next || next.isEqualNode(field) || (typing && field.contains(focused))) continue;
      field.replaceWith(next);
      htmx.process(next);
    }
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus();
}
