"""The manual's step, value transformer and rule operation work from another package."""

import json
import tomllib

from tests.manual.blocks import runs
from tests.manual.terminal import shell
from tests.manual.test_pipelines import cookbook
from tests.servers import program


def install(kitchen, modules, entry_points):
    """Leaves in the folder what pip would."""
    groups = tomllib.loads(entry_points)["project"]["entry-points"]
    listed = "".join(f"[{group}]\n{name} = {value}\n" for group in groups for name, value in groups[group].items())
    metadata = {"extra-1.dist-info/METADATA": "Name: extra\nVersion: 1\n", "extra-1.dist-info/entry_points.txt": listed}
    for name, text in (modules | metadata).items():
        (kitchen.folder / name).parent.mkdir(exist_ok=True)
        kitchen.write(name, text)


def records(kitchen, csv, step):
    kitchen.write("p.json", json.dumps(kitchen.document(csv, step)))
    shell("stockpot run p.json", kitchen.folder, PYTHONPATH=".")
    return kitchen.read("out.ndjson")


@runs("extending", code="ENTRY = Step(")
def test_a_step(kitchen, code):
    install(kitchen, {"extra.py": code}, 'project.entry-points."stockpot.steps".drop_nulls = "extra:ENTRY"')
    step = {"type": "drop_nulls", "column": "town"}
    assert records(kitchen, "id,town\n1,\n2,Ely\n", step) == [{"id": 2, "town": "Ely"}]


@runs("extending", code="ENTRY = ValueTransformer(", entry_point="stockpot.values", translating="makemessages")
def test_a_value_transformer_with_its_translations(kitchen, code, entry_point, translating):
    install(kitchen, {"masks/__init__.py": "", "masks/mask.py": code}, entry_point)
    step = cookbook(["p"], [{"sources": ["a"], "targets": ["p"], "transformers": [{"type": "mask"}]}])
    assert records(kitchen, "a\nDE1234\n", step) == [{"p": "**1234"}]

    program("xgettext")
    shell(translating, kitchen.folder)
    messages = kitchen.folder / "masks/locale/de/LC_MESSAGES"
    assert all(f'msgid "{each}"' in (messages / "django.po").read_text() for each in ("Mask", "How many stay."))
    assert (messages / "django.mo").exists()
    finding = "python -c 'from transformers.catalogue import locale_folders; print(*locale_folders())'"
    assert str(kitchen.folder / "masks/locale") in shell(finding, kitchen.folder)


@runs("rules", code="Operation(", entry_point="stockpot.rule_operations")
def test_a_rule_operation(kitchen, code, entry_point):
    install(kitchen, {"my_package.py": code}, entry_point)
    rules = [
        {"source": "name", "target": "short", "tag": "n"},
        {"follow": "n", "post_process": "initials", "separator": "."},
    ]
    step = {"type": "rules", "rules": "\n".join(map(json.dumps, rules))}
    assert records(kitchen, "name\nAda Byron\n", step) == [{"short": "A.B"}]
