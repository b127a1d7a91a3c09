"""Changes to a draft's tables. Each works on the document that `drafts.editing` yields."""

import itertools
from pathlib import PurePath

from django.utils.translation import gettext as _

from transformers.catalogue import SOURCES
from transformers.document import Document, Settings
from transformers.editing import renaming

from ..environment import file_name, planning
from ..models import Pipeline, Upload
from ..refusals import Refused
from .uploads import is_bundle


def add(document: Document, name: str, source: Settings) -> int:
    """Returns the new table's position. It writes a CSV file until told otherwise."""
    taken = {table["name"].casefold() for table in document["tables"]}
    names = (name[:190] + f" {number}" * (number > 1) for number in itertools.count(1))
    name = next(each for each in names if each.casefold() not in taken)
    target = {"type": "csv", "path": file_name(f"{name.replace('/', '-')}-result.csv")}
    document["tables"].append({"name": name, "source": source, "steps": [], "target": target})
    return len(document["tables"]) - 1


def add_for(document: Document, upload: Upload) -> int:
    """A table for the file, unless one has been waiting for a file of that name, as after an import."""
    if is_bundle(upload.name):
        raise Refused(
            _("“%(name)s” was kept as a bundle for command steps. It makes no table.") % {"name": upload.name}
        )
    for index, table in enumerate(document["tables"]):
        if file_name(source_path(document, table)) == upload.name:
            return index
    stem = PurePath(upload.name.removesuffix(".gz")).stem
    return add(document, stem, {"type": _source_type(upload.name), "path": upload.name})


def source_path(document: Document, table: Document) -> str:
    """The path of the upload that a table reads, with its parameters' defaults filled in."""
    source = table.get("source", {})
    path = "" if "connection" in source else str(source.get("path", ""))
    for name, value in document.get("parameters", {}).items():
        path = path.replace("{{" + name + "}}", str(value))
    return path


def _source_type(name: str) -> str:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    return next((type for type, source in SOURCES.items() if suffix in source.suffixes), "csv")


def replace_file(pipeline: Pipeline, document: Document, index: int, upload: Upload) -> None:
    """Steps and pinned types stay. The old columns become expected, so that validation names any that changed."""
    table = document["tables"][index]
    old, type = table.get("source", {}), _source_type(upload.name)
    with planning(pipeline, document) as plan:
        columns = plan.table(index, targets=False).source.columns
    expected = old.get("expects") or {each.name: each.type.kind for each in columns if not each.type.blank}
    kept = {key: value for key, value in old.items() if key in SOURCES.schema(type)["properties"]}
    kept.pop("connection", None)
    table["source"] = kept | {"type": type, "path": upload.name} | ({"expects": expected} if expected else {})


def rename(document: Document, index: int, name: str) -> None:
    tables, name = document["tables"], name.strip()[:200]
    if not name or any(at != index and each["name"].casefold() == name.casefold() for at, each in enumerate(tables)):
        raise Refused(_("A table needs a name that no other table of the pipeline has."))
    old, tables[index]["name"] = tables[index]["name"], name
    tables[:] = [renaming.rename_table(each, old, name) for each in tables]
    for test in (test for table in tables for test in table.get("tests", []) if "tables" in test):
        test["tables"] = {
            name if key.casefold() == old.casefold() else key: rows for key, rows in test["tables"].items()
        }


def merge_into_source(document: Document, index: int, settings: Settings) -> None:
    """Take one of the choices that the source offered. Mappings are added to, other values replaced."""
    source = document["tables"][index]["source"]
    for key, value in settings.items():
        source[key] = source[key] | value if isinstance(source.get(key), dict) else value
    for name in settings.get("columns", {}):
        source.get("expects", {}).pop(name, None)
