// Putting each of the selected card's problems beside its field.
import { find, findAll, make, readJson } from "./dom.js";
import { highlight } from "./highlight.js";

/** The input that a problem's path leads to: in a list by position, in a mapping by key. */
function inputAt(field, [, entry, cell]) {
  const entries = findAll(".entry", field);
  if (!entries.length) return find("[id][name^='s.']:not([type=checkbox])", field);
  const row = entries[entry] ?? entries.find((each) => find("[name$='.key']", each)?.value.replace(/^"|"$/g, "") === entry);
  return row && find(`[id][name$='.${CSS.escape(cell ?? "value")}']`, row);
}

export function showFeedback() {
  const form = find("#settings");
  const wrong = new Map();
  for (const line of findAll(".problem", form)) line.textContent = "";
  for (const input of findAll("[aria-invalid]", form)) input.removeAttribute("aria-invalid");
  find("#verdict .general")?.replaceChildren();

  for (const problem of readJson("feedback")) {
    const field = findAll("[data-setting]", form).find((each) => each.dataset.setting === problem.path[0]);
    if (!field) {
      find("#verdict .general")?.append(make("p", { className: "problem" }, problem.message));
      continue;
    }
    const line = find(".problem", field);
    const optional = !find("[aria-required]", field);
    if (!problem.missing || optional) line.append(problem.message, " ");
    line.classList.toggle("missing", problem.missing);
    field.closest("details")?.setAttribute("open", "");
    const input = inputAt(field, problem.path);
    if (input && !problem.missing) input.setAttribute("aria-invalid", "true");
    if (input && problem.span) wrong.set(input, [...(wrong.get(input) ?? []), problem]);
  }
  for (const input of findAll(".formula textarea", form)) highlight(input, wrong.get(input));
  find("#add").disabled = Boolean(find("#blocked").textContent);
}
