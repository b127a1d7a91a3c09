// Dragging steps, and keeping the user's place in the list when the page is drawn again.
import { find, findAll, make, on, onPage } from "./dom.js";

let dragged = null;
let place = {};

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target !== document.body) return;
  place = {
    url: find(".workspace")?.dataset.url,
    scroll: find(".steps")?.scrollTop,
    advanced: find("#advanced")?.open,
    isNew: /\/(add|formula|split)\/$/.test(detail.pathInfo.requestPath),
  };
});

onPage(() => {
  if (!find(".workspace")) return;
  const same = place.url === find(".workspace").dataset.url;
  if (same && place.advanced) find("#advanced")?.setAttribute("open", "");
  find(".steps").scrollTop = place.scroll ?? 0;
  if (!same) {
    find(".selected").scrollIntoView({ block: "nearest" });
    find(".selected > a").scrollIntoView({ block: "nearest" });
  }
  if (!place.isNew) return;
  const inputs = findAll("#settings .field :is([id][name^='s.'], [type=search]):not([name='s.name'])");
  const input = inputs.find((each) => each.matches("textarea")) ?? inputs.find((each) => !each.value) ?? inputs[0];
  input?.focus();
  if (input?.matches("textarea")) input.selectionStart = input.value.length;
});

function clearMarks() {
  for (const card of findAll(".drop-above, .drop-below")) card.classList.remove("drop-above", "drop-below");
}

on("dragstart", "[data-step] > a", (link) => (dragged = link));

on("dragover", "[data-step]", (card, event) => {
  if (!dragged) return;
  event.preventDefault();
  clearMarks();
  const distance = card.dataset.step - dragged.parentElement.dataset.step;
  if (distance) card.classList.add(distance < 0 ? "drop-above" : "drop-below");
});

on("drop", "[data-step]", (card, event) => {
  if (!dragged) return;
  event.preventDefault();
  const form = make("form", { method: "post", action: `${dragged.href}move/`, hidden: true });
  form.append(make("input", { name: "to", value: card.dataset.step }));
  document.body.append(form);
  htmx.process(form);
  form.requestSubmit();
});

document.addEventListener("dragend", () => {
  dragged = null;
  clearMarks();
});
