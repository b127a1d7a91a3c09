// The two lists of columns: filtering them, marking their rows, and moving through them by keyboard.
import { find, findAll, on } from "../dom.js";
import { mappings, redrawLines, rowsOf } from "./lines.js";

const PAGE = 12;
const shown = (side) => rowsOf(side).filter((row) => !row.hidden);
const holds = (row, text) => text.toLowerCase().split(/\s+/).every((word) => row.dataset.name.toLowerCase().includes(word));

/** Each list is one stop for Tab. */
function enterAt(row) {
  for (const each of findAll("[tabindex='0']", row.parentElement)) each.tabIndex = -1;
  row.tabIndex = 0;
}

export function focusOn(side) {
  (shown(side).find((row) => row.tabIndex === 0) ?? shown(side)[0])?.focus();
}

export function markRows() {
  const all = mappings();
  const chosen = all.find((mapping) => mapping.selected);
  for (const side of ["sources", "targets"]) {
    const linked = new Set(all.filter((mapping) => mapping.mark !== "proposed").flatMap((mapping) => mapping[side]));
    const text = find(`#find-${side}`).value;
    const only = find(`#only-${side}`).value;
    rowsOf(side).forEach((row, at) => {
      const involved = Boolean(chosen?.[side].includes(at));
      const wanted = { "": true, open: !linked.has(at), mapped: linked.has(at), marked: Boolean(row.dataset.mark) }[only];
      row.classList.toggle("linked", linked.has(at));
      row.classList.toggle("involved", involved);
      row.hidden = !involved && !(wanted && holds(row, text));
    });
    const rows = shown(side);
    if (rows.length && !rows.some((row) => row.tabIndex === 0)) enterAt(rows[0]);
  }
  redrawLines();
}

/** Brings both ends of the selected mapping into view, level with each other if one had to move. */
export function reveal() {
  const target = find("#targets > [aria-selected=true]") ?? find("#targets > .involved");
  const source = find("#sources > .involved");
  target?.scrollIntoView({ block: "nearest" });
  if (!source || !target) return;
  const [row, list] = [source, source.parentElement].map((each) => each.getBoundingClientRect());
  if (row.top < list.top || row.bottom > list.bottom) source.parentElement.scrollTop += row.top - target.getBoundingClientRect().top;
}

on("input", ".side > header", markRows);
on("focusin", ".side li", enterAt);

on("keydown", ".side input[type=search]", (search, event) => {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  const rows = shown(search.id.replace("find-", ""));
  const wanted = search.value.toLowerCase();
  const best = rows.find((row) => row.dataset.name.toLowerCase() === wanted) ?? rows.find((row) => holds(row, wanted));
  best?.focus();
});

on("keydown", ".side li", (row, event) => {
  const side = row.parentElement.id;
  const rows = shown(side);
  const move = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: rows.length, Home: -rows.length }[event.key];
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (move) rows[Math.max(0, Math.min(rows.indexOf(row) + move, rows.length - 1))].focus();
  else if (event.key === "ArrowRight" || event.key === "ArrowLeft") focusOn(event.key === "ArrowLeft" ? "sources" : "targets");
  else if (/^[\p{L}\p{N}_]$/u.test(event.key)) {
    const search = find(`#find-${side}`);
    search.focus();
    search.value = event.key;
    markRows();
  } else return;
  event.preventDefault();
});
