// What every request carries, and what happens when one fails.
import { find, on, onPage, showError } from "./dom.js";

const SUCCESS_SHOWN_MS = 5000;

document.addEventListener("htmx:configRequest", ({ detail }) => {
  const page = find("#page").dataset;
  Object.assign(detail.headers, { "X-CSRFToken": page.csrf, "X-Version": page.version });
});

for (const type of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(type, ({ detail: { xhr } }) => {
    const hasReason = xhr.status === 403 && xhr.getResponseHeader("Content-Type").startsWith("text/plain");
    showError(hasReason ? xhr.responseText : find("#page").dataset.failed);
  });
}

onPage(() => {
  const done = find("#alerts .success");
  if (done) setTimeout(() => done.remove(), SUCCESS_SHOWN_MS);
});

on("change", "[data-submits-on-change]", (form) => form.requestSubmit());

// A form with a button of its own must not be left behind by Run, which would then use the old values.
on("input", "[data-pending]", (form) => form.classList.add("edited"));
document.addEventListener("htmx:confirm", (event) => {
  const form = find("[data-pending].edited");
  if (!form || form === event.detail.elt || event.detail.verb !== "post") return;
  event.preventDefault();
  showError(form.dataset.pending);
  find("button", form).focus();
});
