// Making a mapping by drag, click or keyboard, and selecting one.
import { find, on } from "../dom.js";
import { act } from "./exchange.js";
import { dragLine, rowsOf } from "./lines.js";
import { focusOn } from "./lists.js";

const DRAG_PX = 5;
const EDGE_PX = 36; // this near to its end, a list scrolls under a dragged line
let picked = []; // source rows, in the order in which they were picked
let drag = null;

function pick(rows) {
  picked = rows.filter((row) => row.isConnected);
  for (const row of rowsOf("sources")) {
    row.ariaSelected = String(picked.includes(row));
    row.dataset.order = picked.length > 1 && picked.includes(row) ? picked.indexOf(row) + 1 : "";
  }
  find(".mapper").classList.toggle("picking", picked.length > 0);
}

function connect(sources, target) {
  act([["action", "connect"], ["target", target?.dataset.name ?? ""], ...sources.map((row) => ["source", row.dataset.name])]);
  pick([]);
}

function choose(row, adding) {
  pick(picked);
  if (row.parentElement.id === "targets") {
    return picked.length ? connect(picked, row) : act({ action: "select", selected: row.dataset.id });
  }
  const others = adding ? picked.filter((each) => each !== row) : [];
  pick(picked.includes(row) && (adding || picked.length === 1) ? others : [...others, row]);
}

on("click", ".side li", (row, event) => choose(row, event.shiftKey || event.ctrlKey || event.metaKey));
on("click", "#new-target", () => connect(picked, null));
// A line may be drawn again between the press and the release, which would lose a click.
on("pointerdown", "#lines [data-select]", (line) => act({ action: "select", selected: line.dataset.select }));

on("keydown", ".side li", (row, event) => {
  const isSource = row.parentElement.id === "sources";
  if (event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter" && isSource) {
    if (!picked.includes(row)) pick([...picked, row]);
    focusOn("targets");
  } else if (event.key === "Enter" || event.key === " ") choose(row, true);
  else if (event.key === "Delete" && !isSource) act({ action: "disconnect", selected: row.dataset.id });
  else return;
  event.preventDefault();
});

on("keydown", "body:has(.mapper)", (_body, event) => {
  if (event.key !== "Escape") return;
  endDrag();
  pick([]);
});

on("pointerdown", ".side li", (row, event) => {
  const side = row.parentElement.id;
  if (event.button || event.pointerType === "touch") return; // a finger scrolls the list, and connects by tapping
  drag = { row, side, at: rowsOf(side).indexOf(row), startX: event.clientX, other: find(side === "sources" ? "#targets" : "#sources") };
});

const rowUnder = ({ x, y, other }) => document.elementFromPoint(x, y)?.closest(`#${other.id} > li`);

function follow() {
  if (!drag?.moving) return;
  const { top, bottom, left, right } = drag.other.getBoundingClientRect();
  if (drag.x > left && drag.x < right) {
    drag.other.scrollTop += (Math.max(0, drag.y - bottom + EDGE_PX) - Math.max(0, top + EDGE_PX - drag.y)) / 2;
  }
  find(".side .over")?.classList.remove("over");
  rowUnder(drag)?.classList.add("over");
  dragLine(drag);
  requestAnimationFrame(follow);
}

function endDrag() {
  drag = null;
  find(".side .over")?.classList.remove("over");
  dragLine(null);
}

document.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
  if (!drag) return;
  Object.assign(drag, { x, y });
  if (drag.moving || Math.abs(x - drag.startX) < DRAG_PX) return;
  drag.moving = true;
  follow();
});

document.addEventListener("pointerup", () => {
  if (!drag) return;
  const end = drag.moving && rowUnder(drag);
  if (end && drag.side === "targets") connect([end], drag.row);
  else if (end) connect(picked.includes(drag.row) ? picked : [drag.row], end);
  endDrag();
});
document.addEventListener("pointercancel", () => drag && endDrag());
