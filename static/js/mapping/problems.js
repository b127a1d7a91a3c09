// Moving each problem of the selected mapping to its field.
import { find, findAll } from "../dom.js";
import { highlight } from "../highlight.js";

export function placeProblems() {
  const wrong = new Map();
  for (const line of findAll("#inspector .field > .problem")) line.textContent = "";
  for (const input of findAll("#inspector [aria-invalid]")) input.removeAttribute("aria-invalid");
  for (const note of findAll("#inspector [data-problem]")) {
    const problem = JSON.parse(note.dataset.problem);
    const line = document.getElementById(`${problem.field}-problem`);
    const input = document.getElementById(problem.field);
    if (!line) continue;
    line.append(note.textContent, " ");
    line.closest("details")?.setAttribute("open", "");
    note.hidden = true;
    input?.setAttribute("aria-invalid", "true");
    if (problem.span) wrong.set(input, [...(wrong.get(input) ?? []), problem]);
  }
  for (const input of findAll(".formula textarea", find("#inspector"))) highlight(input, wrong.get(input));
}
