// The selected card's form is saved as it changes, one request at a time. Other requests wait for that.
import { find, on, onPage, visit } from "./dom.js";
import { refresh, setState } from "./preview.js";

const DEBOUNCE_MS = 5; // what is typed while a save is on its way goes into the next one
let edited = null; // the input whose change is not sent yet
let saving = null;
let unsaved = false;
let waiting = 0;

export const saved = () => saving ?? Promise.resolve();

async function post(form) {
  let request;
  form.addEventListener("htmx:afterRequest", ({ detail }) => detail.elt === form && (request = detail.xhr));
  await htmx.ajax("POST", form.getAttribute("action"), { source: form }).catch(() => {});
  if (request?.status === 204) find("#page").dataset.version = request.getResponseHeader("X-Version");
  return request?.status === 204;
}

async function saveAll(form) {
  let redraws = false;
  do {
    await new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MS));
    const input = edited;
    edited = null;
    unsaved = !(await post(form));
    // A source's form shows what was detected, so it is drawn again, unless the user has moved on to type.
    const movedOn = document.activeElement !== input && document.activeElement.matches("input:not([type=checkbox]), textarea");
    redraws ||= form.dataset.saves === "change" ? !movedOn : input.matches("[data-redraws]");
  } while (edited && !unsaved);
  saving = null;
  if (unsaved) setState("failed");
  else if (redraws && !waiting) visit(location.href);
  else refresh();
}

for (const type of ["input", "change"]) {
  on(type, "#settings", (form, { target }) => {
    if (form.dataset.saves !== type || target.closest("[data-unsaved]")) return;
    if (target.name === form.dataset.assigned) form.elements.following.value = "";
    edited = target;
    setState("stale");
    saving ??= saveAll(form);
  });
}

on("submit", "#settings", (form, event) => event.preventDefault());

// `total = …` in a formula names the column.
on("saved", "#settings", (form, { detail }) => {
  for (const [setting, name] of Object.entries(detail.assigned)) {
    const input = form.elements[`s.${setting}`];
    if (input !== document.activeElement) input.value = name;
    form.dataset.assigned = input.name;
    form.elements.following.value = "1";
  }
});

document.addEventListener("htmx:confirm", (event) => {
  const { elt, issueRequest } = event.detail;
  if (!saving || elt.id === "settings") return;
  event.preventDefault();
  const leaves = elt.matches("a, form") ? 1 : 0;
  waiting += leaves;
  saving.then(() => {
    waiting -= leaves;
    if (!unsaved) issueRequest();
  });
});

onPage(() => (unsaved = false));
addEventListener("beforeunload", (event) => saving && event.preventDefault());
