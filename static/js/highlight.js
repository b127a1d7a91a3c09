// Colouring a formula, and underlining what is wrong in it.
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

export function tokens(text) {
  return [...text.matchAll(TOKENS)].map((match) => ({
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
  const pieces = tokens(input.value).map(({ kind, text, start, end }) => {
    const wrong = spans.some(([from, to]) => start < to && end > from);
    return make("span", { className: `token-${kind}${wrong ? " token-wrong" : ""}` }, text);
  });
  input.previousElementSibling.replaceChildren(...pieces, "\n");
}
