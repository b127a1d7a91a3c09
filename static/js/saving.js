// The selected card's form is saved as it changes, one request at a time. Other requests wait for that.
import { find, on } from "./dom.js";
import { refresh, setState } from "./preview.js";
import { isTyping, redraw } from "./redrawing.js";

const REREADING_DEBOUNCE_MS = 400; // a half-typed setting of a source is not worth reading the file for
let edits = 0;
let saving = null;
let unsaved = false;
let outdated = false; // the form offers choices that rest on earlier settings

/** Tells whether all is saved, after another try if the last save failed. */
export async function saved() {
  if (unsaved) saving ??= saveAll(find("#settings"));
  await saving;
  return !unsaved;
}

async function post(form) {
  let request;
  const note = ({ detail }) => detail.elt === form && (request = detail.xhr);
  form.addEventListener("htmx:afterRequest", note);
  await htmx.ajax("POST", form.getAttribute("action"), { source: form }).catch(() => {});
  form.removeEventListener("htmx:afterRequest", note);
  if (request?.status !== 204) return false;
  find("#page").dataset.version = request.getResponseHeader("X-Version");
  if (unsaved) find("#alerts").replaceChildren();
  return true;
}

async function saveAll(form) {
  let sent;
  do {
    // A step needs no pause: what is typed while a save is on its way goes into the next one.
    if (form.matches("[data-redraws]") && isTyping()) await new Promise((done) => setTimeout(done, REREADING_DEBOUNCE_MS));
    sent = edits;
    unsaved = !(await post(form));
  } while (sent !== edits && !unsaved);
  saving = null;
  if (unsaved) setState("failed");
  else show(form, () => sent === edits && form.isConnected);
}

async function show(form, isLatest) {
  if (outdated) await redraw(form, isLatest);
  if (!isLatest()) return;
  outdated = false;
  refresh();
}

on("input", "#settings", (form, { target }) => {
  if (target.closest("[data-unsaved]")) return;
  if (target.name === form.dataset.assigned) form.elements.following.value = "";
  edits += 1;
  outdated ||= Boolean(target.closest("[data-redraws]"));
  setState("stale");
  saving ??= saveAll(form);
});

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

function afterSaving(event, proceed) {
  if (!saving && !unsaved) return;
  event.preventDefault();
  saved().then((done) => done && proceed()).catch(() => {}); // htmx reports a failed request itself
}

document.addEventListener("htmx:confirm", (event) => {
  if (!event.detail.elt.matches("#settings, #conflict *")) afterSaving(event, () => event.detail.issueRequest());
});
on("click", "a[download]", (link, event) => afterSaving(event, () => link.click()));

on("click", "[data-reload]", () => {
  unsaved = false;
  location.reload();
});

// Earlier than the new page's first request, which must not wait for the old page's form.
document.addEventListener("htmx:afterSwap", ({ target }) => target === document.body && (unsaved = outdated = false));
addEventListener("beforeunload", (event) => (saving || unsaved) && event.preventDefault());
