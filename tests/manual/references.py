"""Makes the manual's reference pages from the catalogue. `make manual` writes them anew."""

import re
from datetime import date, time
from pathlib import Path

from editor.manual.topics import GUIDES
from transformers.catalogue import STEPS, VALUES
from transformers.document import to_json
from transformers.formulas.aggregates import FUNCTIONS as AGGREGATES
from transformers.formulas.functions import GROUPS
from transformers.yaml_format import to_yaml

DOCS = Path(__file__).parents[2] / "docs"
STEPS_OPENING = """# Steps

Every step also takes `name`, `enabled` and [`on_error`](types.md#rows-that-fail). Rows keep their order unless a step
sorts or groups them. Settings in bold are required. This page is made from the catalogue.
"""
VALUES_OPENING = """# Value transformers

These are the links of a [cookbook's chains](cookbooks.md#mappings). Each takes a list of one row's values and gives a
list. Settings in bold are required. This page is made from the catalogue.
"""
FUNCTIONS_OPENING = """# Functions

A function in a [formula](formulas.md) gives null for a null argument unless its description says otherwise. Regular
expressions are RE2's, which has no lookaround or back-references. The parts of an instant are those in UTC. This page
is made from the catalogue.
"""
AGGREGATES_OPENING = """## Aggregates

These sum up a group of rows, in the steps [`aggregate` and `pivot`](steps.md). Each takes `FILTER (WHERE condition)`.
The examples are over these rows:

```text
item,price,units
pan,20.00,1
lid,5.50,3
pan,21.00,5
```
"""


def table(headings, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in [headings, *rows]]
    return "".join([lines[0], "|---" * len(headings) + "|\n", *lines[1:]]) if len(lines) > 1 else ""


def prose(text):
    """Help is plain text, in which Markdown would take some characters for its own."""
    return re.sub(r"(?<! )\*|\*(?! )|\\|<(?=\w)", r"\\\g<0>", str(text))


def setting_rows(rules, prefix=""):
    for name, each in rules.get("properties", {}).items():
        shown = f"**`{prefix}{name}`**" if name in rules.get("required", ()) else f"`{prefix}{name}`"
        labels = each.get("x-labels", {}).items()
        choices = "; ".join(f"`{value}`: {prose(label)}" for value, label in labels if value.strip())
        default = each.get("default")
        default = default and f"Default: `{default if isinstance(default, str) else to_json(default)}`."
        parts = [f"{each.get('title', name)}.", prose(each.get("description", "")), choices and f"({choices})", default]
        yield shown, " ".join(filter(None, parts))
        yield from setting_rows(each.get("items", {}), f"{name}[].")


def entry_sections(name, entry):
    return [
        f"## `{name}`: {entry.label}\n\n{prose(entry.help)}\n",
        table(["Setting", "Meaning"], setting_rows(entry.settings)),
    ]


def further_reading(name, step):
    if guide := GUIDES["steps"].get(name):
        title = (DOCS / f"{guide}.md").read_text("utf-8").partition("\n")[0].removeprefix("# ")
        return f"More in [{title}]({guide}.md).\n"
    return "More in [Formulas](formulas.md) and [Functions](functions.md).\n" * ("'formula'" in repr(step.settings))


def steps():
    yield STEPS_OPENING
    for name, step in STEPS.items():
        example = step.examples[0]
        tables = {"given": example.given, **example.others, "result": example.gives}
        yield from entry_sections(name, step)
        yield f"{example.title}:\n\n```yaml\n{to_yaml({'type': name, **example.settings})}```\n"
        yield "```text\n" + "\n".join(f"# {title}\n{csv}" for title, csv in tables.items()) + "```\n"
        yield further_reading(name, step)


def listed(values):
    spelled = (each.isoformat() if isinstance(each, date | time) else each for each in values)
    shown = (each if isinstance(each, str) and each and each == each.strip() else to_json(each) for each in spelled)
    return ", ".join("null" if each == "null" else f"`{each}`" for each in shown) or "nothing"


def value_transformers():
    yield VALUES_OPENING
    for name, entry in VALUES.items():
        yield from entry_sections(name, entry)
        rows = [
            (
                ", ".join(f"`{key}: {to_json(value)}`" for key, value in each.settings.items()),
                listed(each.given),
                listed(each.gives),
            )
            for each in entry.examples
        ]
        yield table(["With", "Given", "Gives"], rows)


def function_table(functions):
    def row(function):
        formula, result = function.example
        others = ", ".join(f"`{name}`" for name in function.names[1:] if name[0].isalpha())
        return f"`{function.signature}`", prose(function.help), f"`{formula}` → `{result or 'null'}`", others

    return table(["Function", "Gives", "Example", "Also"], [row(each) for each in functions if each.help])


def functions():
    yield FUNCTIONS_OPENING
    for label, group in GROUPS:
        yield from (f"## {label}\n", function_table(group))
    yield from (AGGREGATES_OPENING, function_table(AGGREGATES))


PAGES = {"steps.md": steps, "value-transformers.md": value_transformers, "functions.md": functions}


def made(name):
    return "\n".join(filter(None, PAGES[name]()))


if __name__ == "__main__":
    for each in PAGES:
        (DOCS / each).write_text(made(each), "utf-8")
