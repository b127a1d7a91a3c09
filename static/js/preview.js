// Loading the grid. The workspace's state is "fresh" only while the grid shows the settings that the form shows.
import { find, on, onPage } from "./dom.js";
import { showFeedback } from "./feedback.js";

const COPY_POLL_MS = 700;
let view = new URLSearchParams(); // the page of rows and columns, and whether all rows are computed
let turn = 0;

export function setState(state) {
  turn += 1;
  htmx.trigger(find(".preview"), "htmx:abort");
  find(".workspace").dataset.state = state;
  find(".preview").ariaBusy = String(state === "stale");
}

export function refresh() {
  view.delete("all");
  view.delete("row");
  find(".drawer").close();
  return load();
}

async function load({ quietly = false } = {}) {
  setState(quietly ? "fresh" : "stale");
  const mine = turn;
  const preview = find(".preview");
  const { scrollLeft = 0 } = find(".grid") ?? {};
  let arrived = false;
  const note = () => (arrived = true);
  preview.addEventListener("htmx:afterSwap", note);
  const url = `${find(".workspace").dataset.url}preview/?${view}`;
  await htmx.ajax("GET", url, { source: preview, target: preview }).catch(() => {});
  preview.removeEventListener("htmx:afterSwap", note);
  if (mine !== turn || !preview.isConnected) return;
  setState(arrived ? "fresh" : "failed");
  showFeedback();
  find(".grid")?.scrollTo(scrollLeft, 0);
  find(".grid th.changed")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  const settled = turn;
  if (find("[data-awaits-copy]")) setTimeout(() => settled === turn && find(".preview") && load({ quietly: true }), COPY_POLL_MS);
}

// Most cards come back as they are, and drawing them again would delay the grid.
const drawn = new WeakMap();
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  if (!detail.target.matches(".card > a")) return;
  detail.shouldSwap = drawn.get(detail.target) !== detail.fragment.innerHTML;
  drawn.set(detail.target, detail.fragment.innerHTML);
});

onPage(() => {
  turn += 1;
  if (!find(".workspace")) return;
  view = new URLSearchParams();
  showFeedback();
  load();
});

on("click", "button[data-show]", (button) => {
  for (const [name, value] of new URLSearchParams(button.dataset.show)) view.set(name, value);
  load();
});

on("change", "input[data-show], select[data-show]", (input) => {
  view.set(input.dataset.show, input.value.replace(/\D/g, ""));
  if (input.dataset.beyond && Number(view.get("row")) > Number(input.dataset.beyond)) view.set("all", "1");
  load();
});

on("click", "[data-column]", async (button) => {
  const drawer = find(".drawer");
  if (find(".workspace").dataset.state !== "fresh") return;
  htmx.trigger(drawer, "htmx:abort");
  drawer.replaceChildren();
  drawer.show();
  const url = `${find(".workspace").dataset.url}columns/${button.dataset.column}/`;
  drawer.onclose = () => htmx.trigger(drawer, "htmx:abort");
  await htmx.ajax("GET", url, { source: drawer, target: drawer }).catch(() => {});
  find(".actions button", drawer)?.focus();
});
