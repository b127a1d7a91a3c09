// Drawing the mappings between the two lists, which scroll and filter on their own.
import { find, findAll, readJson } from "../dom.js";

const SVG = "http://www.w3.org/2000/svg";
const KNOB_AT = 0.72; // of the way to the targets, where mappings lie apart because each target has only one
let asked = false;
let loose = null; // the line that is being dragged

export const mappings = () => readJson("links");
export const rowsOf = (side) => findAll(`#${side} > li`);

function shape(tag, attributes, ...children) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const curve = (x1, y1, x2, y2) => `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;

/** Each row's height on the canvas. One that is scrolled away counts as just past the edge. */
function places(side, { top, height }) {
  return rowsOf(side).map((row) => {
    if (row.hidden) return null;
    const box = row.getBoundingClientRect();
    const y = box.top + box.height / 2 - top;
    return { y: Math.max(-20, Math.min(y, height + 20)), seen: y > 0 && y < height };
  });
}

function drawn(mapping, sources, targets, width) {
  const [from, to] = [mapping.sources.map((at) => sources[at]), mapping.targets.map((at) => targets[at])].map((ends) => ends.filter(Boolean));
  if (!to.length || ![...from, ...to].some((end) => end.seen)) return [];
  if (!from.length && mapping.sources.length) return [];
  const x = width * KNOB_AT;
  const y = to.reduce((sum, end) => sum + end.y, 0) / to.length;
  const d = [...from.map((end) => curve(0, end.y, x, y)), ...to.map((end) => curve(x, y, width, end.y))].join("");
  const distant = ![...from, ...to].every((end) => end.seen);
  const classes = ["line", mapping.mark, mapping.selected && "chosen", distant && "distant"].filter(Boolean).join(" ");
  return shape(
    "g",
    { class: classes, "data-select": mapping.id },
    shape("title", {}, mapping.title),
    shape("path", { d, class: "reach" }),
    shape("path", { d }),
    shape("circle", { cx: x, cy: y, r: mapping.badge ? 9 : 3.5 }),
    shape("text", { x, y }, mapping.badge),
  );
}

function draw() {
  asked = false;
  const canvas = find("#lines");
  if (!canvas) return;
  const box = canvas.getBoundingClientRect();
  const [sources, targets] = [places("sources", box), places("targets", box)];
  const ordered = mappings().sort((a, b) => a.selected - b.selected);
  const lines = ordered.flatMap((mapping) => drawn(mapping, sources, targets, box.width));
  const start = loose && (loose.side === "sources" ? sources : targets)[loose.at];
  if (start) {
    const d = curve(loose.side === "sources" ? 0 : box.width, start.y, loose.x - box.left, loose.y - box.top);
    lines.push(shape("path", { d, class: "loose" }));
  }
  canvas.replaceChildren(...lines);
}

export function redrawLines() {
  if (!asked) requestAnimationFrame(draw);
  asked = true;
}

export function dragLine(line) {
  loose = line;
  redrawLines();
}

addEventListener("resize", redrawLines);
document.addEventListener("scroll", ({ target }) => target.matches?.("#sources, #targets") && redrawLines(), true);
