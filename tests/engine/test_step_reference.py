"""docs/steps.md is made from the catalogue. `python -m tests.engine.test_step_reference` writes it anew."""

import re
import subprocess
import sys
from pathlib import Path

from transformers.catalogue import STEPS
from transformers.yaml_format import to_yaml

DOCS = Path(__file__).parents[2] / "docs"
INTRODUCTION = """# Steps

Every step also takes `name`, `enabled` and [`on_error`](types.md). Rows keep their order unless a step sorts or groups
them. Settings in bold are required. This page is made from the catalogue.
"""


def setting_rows(rules, prefix=""):
    for name, each in rules.get("properties", {}).items():
        shown = f"**`{prefix}{name}`**" if name in rules.get("required", ()) else f"`{prefix}{name}`"
        choices = "; ".join(f"`{value}`: {label}" for value, label in each.get("x-labels", {}).items() if value.strip())
        default = f"Default: `{str(each['default']).lower()}`." if each.get("default") else ""
        parts = [f"{each.get('title', name)}.", each.get("description"), choices and f"({choices})", default]
        yield f"| {shown} | {' '.join(filter(None, parts)).replace('|', '&#124;')} |"
        yield from setting_rows(each.get("items", {}), f"{name}[].")


def reference():
    sections = [INTRODUCTION]
    for name, step in STEPS.items():
        example = step.examples[0]
        tables = {"given": example.given, **example.others, "result": example.gives}
        sections += [
            f"## `{name}`: {step.label}\n\n{step.help}\n",
            "\n".join(["| Setting | Meaning |", "|---|---|", *setting_rows(step.settings), ""]),
            f"{example.title}:\n\n```yaml\n{to_yaml({'type': name, **example.settings})}```\n",
            "```text\n" + "\n".join(f"# {title}\n{csv}" for title, csv in tables.items()) + "```\n",
        ]
    return "\n".join(sections)


def test_the_step_reference_is_current():
    assert (DOCS / "steps.md").read_text(encoding="utf-8") == reference()


def test_the_documented_step_works_from_another_package(kitchen):
    [code] = re.findall(r"```python\n(.*?)```", (DOCS / "architecture.md").read_text(encoding="utf-8"), re.DOTALL)
    (kitchen.folder / "extra-1.dist-info").mkdir()
    kitchen.write("extra-1.dist-info/METADATA", "Name: extra\nVersion: 1\n")
    kitchen.write("extra-1.dist-info/entry_points.txt", "[stockpot.steps]\ndrop_nulls = extra:ENTRY\n")
    kitchen.write("extra.py", code)
    kitchen.write("p.yaml", to_yaml(kitchen.document("id,town\n1,\n2,Ely\n", {"type": "drop_nulls", "column": "town"})))
    subprocess.run([sys.executable, "-m", "stockpot", "run", "p.yaml"], cwd=kitchen.folder, check=True)
    assert kitchen.read("out.ndjson") == [{"id": 2, "town": "Ely"}]


if __name__ == "__main__":
    (DOCS / "steps.md").write_text(reference(), encoding="utf-8")
