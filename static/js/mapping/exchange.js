// Sending edits one at a time, and showing what comes back.
import { find, findAll, on, onPage, showError } from "../dom.js";
import { markRows, reveal } from "./lists.js";
import { placeProblems } from "./problems.js";

const SUCCESS_SHOWN_MS = 5000;
const waiting = [];
let working = null;
let unsaved = null; // typing that did not reach the server, and goes ahead of the next request

const busy = () => Boolean(working || unsaved);

function enqueue(job) {
  const same = job.form ? waiting.findIndex((each) => each.form === job.form) : -1;
  if (same >= 0) waiting[same] = job;
  else waiting.push(job);
  return start();
}

function start() {
  if (unsaved && !waiting.some((each) => each.form === unsaved.form)) waiting.unshift(unsaved);
  unsaved = null;
  return (working ??= work());
}

/** An edit that draws the inspector again. Until then it takes no input, since its positions may have moved. */
export function act(fields, file) {
  const focus = document.activeElement.id;
  find("#inspector").inert = true;
  return enqueue({ fields: new URLSearchParams(fields), file, focus });
}

async function work() {
  const mapper = find(".mapper");
  mapper.dataset.state = "stale";
  do {
    const job = waiting.shift();
    const problem = job ? await send(mapper, job) : await null;
    if (problem) refuse(problem);
    if (problem && job.form) [unsaved, waiting.length] = [job, 0];
  } while (waiting.length);
  working = null;
  mapper.dataset.state = unsaved ? "failed" : "fresh";
  find("#inspector", mapper).inert = false;
}

/** An open dialog would cover the page's alerts. */
function refuse(problem) {
  const line = find(".mapper dialog[open] [data-refusal]");
  if (line) line.textContent = problem;
  else showError(problem);
}

/** Gives what went wrong, if anything did. */
async function send(mapper, { fields, file, form, focus }) {
  const page = find("#page").dataset;
  if (!fields.has("selected")) fields.set("selected", mapper.dataset.selected);
  const headers = { "X-CSRFToken": page.csrf, "X-Version": page.version };
  const url = file ? `${mapper.dataset.url}?${fields}` : mapper.dataset.url;
  if (file) headers["Content-Type"] = "application/octet-stream";
  const response = await fetch(url, { method: "POST", headers, body: file ?? fields }).catch(() => null);
  const text = await response?.text().catch(() => "");
  if ([403, 422].includes(response?.status) && !text?.startsWith("<")) return text;
  if (!response?.ok || response.redirected || !text) return page.failed;
  page.version = response.headers.get("X-Version");
  find("#alerts").replaceChildren();
  const answer = new DOMParser().parseFromString(text, "text/html");
  if (mapper.isConnected) show(mapper, answer, form, focus);
}

function show(mapper, answer, typedIn, focus) {
  const active = document.activeElement;
  const { selected, focus: wanted } = find("#answer", answer).dataset;
  const moved = selected !== mapper.dataset.selected;
  const opened = findAll("#inspector details[open][id]").map((each) => each.id);
  mapper.dataset.selected = selected;
  history.replaceState(history.state, "", selected ? `?selected=${selected}` : location.pathname);
  // The columns that a key fetches are listed as sources.
  if (typedIn?.id === "key-form" && !waiting.length) find("#selection-sources").replaceWith(find("#selection-sources", answer));
  for (const part of findAll(typedIn ? "[data-live]" : "[data-live]:not(#inspector *), [data-redrawn]", answer)) {
    const old = document.getElementById(part.id);
    if (old?.id === "targets") replaceRows(old, part);
    else old?.replaceChildren(...part.childNodes);
  }
  markRows();
  if (typedIn) {
    if (typedIn.dataset.outdated) redrawForm(typedIn, answer);
    return placeProblems();
  }
  closeDialog();
  const alerts = findAll(".alert", answer);
  find("#alerts").append(...alerts);
  setTimeout(() => alerts.forEach((alert) => alert.matches(".success") && alert.remove()), SUCCESS_SHOWN_MS);
  find("#inspector").inert = waiting.some((job) => !job.form);
  if (moved) find("#inspector").scrollTop = 0;
  else for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  placeProblems();
  reveal();
  const next = wanted && document.getElementById(wanted);
  if (next) next.scrollIntoView({ block: "nearest" });
  const first = next && (next.matches("button:enabled") ? next : find("form [id][name]", next) ?? find("button:enabled", next.parentElement));
  if (first) first.focus();
  else if (!active.isConnected || active === document.body) (document.getElementById(focus) ?? find("#targets > [tabindex='0']"))?.focus();
}

function closeDialog() {
  const dialog = find(".mapper dialog[open]");
  if (!dialog) return;
  dialog.close();
  find("form", dialog).reset();
  find("[data-refusal]", dialog).textContent = "";
  for (const tile of findAll(".tile", dialog)) tile.hidden = false;
}

/** The rows stay the same elements, so that one keeps the focus and a click that has begun on it. */
function replaceRows(list, next) {
  const [old, rows] = [[...list.children], [...next.children]];
  rows.forEach((row, at) => {
    if (!old[at]) return list.append(row);
    for (const { name, value } of row.attributes) if (name !== "tabindex") old[at].setAttribute(name, value);
    if (old[at].innerHTML !== row.innerHTML) old[at].replaceChildren(...row.childNodes);
  });
  for (const row of old.slice(rows.length)) row.remove();
}

/** After the choice of a table, other fields offer its columns. */
function redrawForm(form, answer) {
  const next = answer.getElementById(form.id);
  if (!next || waiting.length) return;
  const focus = document.activeElement.id;
  form.replaceWith(next);
  document.getElementById(focus)?.focus();
}

on("input", ".mapper form[data-saves]", (form, { target }) => {
  if (target.closest("[data-unsaved]")) return;
  if (target.matches("[data-redraws]")) form.dataset.outdated = "1";
  enqueue({ form, fields: new URLSearchParams(new FormData(form)) });
});

on("submit", ".mapper form", (form, event) => {
  event.preventDefault();
  if (!form.matches("[data-saves]") && !find("#inspector").inert) act(new FormData(form, event.submitter));
});

on("click", ".mapper [data-act]", (button) => {
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  button.closest(".menu")?.removeAttribute("open");
  act(button.dataset.act);
});

on("change", ".mapper [data-chooses]", (select) => select.value && act(`${select.dataset.chooses}=${encodeURIComponent(select.value)}`));

on("change", "#sample-file", (input) => {
  const [file] = input.files;
  input.closest(".menu").open = false;
  if (file) act({ action: "from-file", name: file.name }, file);
  input.value = "";
});

// Run, Undo and links wait for what was typed.
function afterSaving(event, proceed) {
  if (!find(".mapper") || !busy()) return;
  event.preventDefault();
  start().then(() => busy() || proceed());
}
document.addEventListener("htmx:confirm", (event) => afterSaving(event, () => event.detail.issueRequest()));
on("click", "a[download]", (link, event) => afterSaving(event, () => link.click()));
addEventListener("beforeunload", (event) => find(".mapper") && busy() && event.preventDefault());

function begin() {
  if (!find(".mapper")) return;
  markRows();
  placeProblems();
  reveal();
  find(".mapper").dataset.state = "fresh";
}
onPage(begin);
begin(); // this module may arrive after its page
