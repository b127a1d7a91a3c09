// Empties the settings that a column's generator does not take, before the form is saved. The style sheet hides them.
document.addEventListener(
  "input",
  ({ target }) => {
    if (!target.matches('[name$=".generator"]')) return;
    for (const field of target.closest(".entry").querySelectorAll("input, textarea")) {
      if (!field.offsetParent) field.value = "";
    }
  },
  { capture: true },
);
