// Colouring a formula or a script, and underlining what is wrong in it.
import { make } from "./dom.js";

const KEYWORDS = "and as between case cast distinct else end false from ilike in interval is like not null or then true when";
const TOKENS = new RegExp(
  [
    "(?<text>'(?:[^']|'')*'?)",
    "(?<comment>--.*)",
    "(?<parameter>\\$[\\p{L}\\p{N}_]*)",
    "(?<number>\\d+(?:\\.\\d*)?)",
    `(?<keyword>(?:${KEYWORDS.replaceAll(" ", "|")})(?![\\p{L}\\p{N}_]))`,
    "(?<function>[\\p{L}_][\\p{L}\\p{N}_]*(?=\\())",
    '(?<column>"(?:[^"]|"")*"?|[\\p{L}_][\\p{L}\\p{N}_]*)',
    "(?<other>[^])",
  ].join("|"),
  "giu",
);

/** For fields in another language than formulas, by their `data-dialect`: a function that gives `pattern` and `completions`. */
export const dialects = new Map();
export const dialectOf = (input) => dialects.get(input.parentElement.dataset.dialect)?.(input);

export function tokens(text, pattern = TOKENS) {
  return [...text.matchAll(pattern)].map((match) => ({
    kind: Object.keys(match.groups).find((name) => match.groups[name] !== undefined),
    text: match[0],
    start: match.index,
    end: match.index + match[0].length,
  }));
}

/** The server counts code points in the stored formula, which lacks any `name = ` that was typed before it. */
function placed(typed, { span, text }) {
  const offset = typed.lastIndexOf(text);
  return offset < 0 ? [0, 0] : span.map((at) => offset + [...text].slice(0, at).join("").length);
}

export function highlight(input, problems = []) {
  const spans = problems.map((problem) => placed(input.value, problem));
  const dialect = dialectOf(input);
  const pieces = tokens(input.value, dialect?.pattern).map(({ kind, text, start, end }) => {
    const wrong = spans.some(([from, to]) => start < to && end > from);
    return { className: `token-${kind}${wrong ? " token-wrong" : ""}`, text };
  });
  input.previousElementSibling.replaceChildren(...(dialect ? inLines(pieces) : [...pieces.map(drawn), "\n"]));
}

const drawn = ({ className, text }) => make("span", { className }, text);

/** An element for each line, so that lines can be numbered. */
function inLines(pieces) {
  const lines = [make("span", { className: "code-line" })];
  for (const { className, text } of pieces) {
    text.split("\n").forEach((part, at) => {
      if (at) lines.push(make("span", { className: "code-line" }));
      if (part) lines.at(-1).append(drawn({ className, text: part }));
    });
  }
  return lines;
}
