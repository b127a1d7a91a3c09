// For someone who may not edit the pipeline. The server refuses their changes; this keeps them from trying.
import { find, findAll, onPage } from "./dom.js";

const FORMS = "#settings, .mapper form[data-saves], form[action$='/parameters/'], form[action*='/tests/'][method=post], form[action*='/revisions/'], form[action$='/try/']";

function lock() {
  if (!find("#page[data-read-only]")) return;
  for (const form of findAll(FORMS)) for (const control of findAll(":is(input, select, textarea, button):enabled", form)) control.disabled = true;
  for (const card of findAll("[draggable=true]")) card.draggable = false;
  find("[data-drop]")?.removeAttribute("data-drop");
}

onPage(lock);
// Forms are also drawn without a new page.
new MutationObserver(lock).observe(document.documentElement, { childList: true, subtree: true });
