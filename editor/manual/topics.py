"""Which part of the manual explains the form of a source, step, value transformer or target."""

from typing import Any

from transformers.catalogue import Catalogue

from .pages import pages

# The pages that are made from the catalogue, with a section for each entry.
REFERENCES = {"steps": "steps", "values": "value-transformers"}
GUIDES = {
    "sources": {
        "csv": "files#reading-csv",
        "excel": "files#reading-excel",
        "json": "json-and-parquet#finding-the-records",
        "ndjson": "json-and-parquet#columns-and-types",
        "parquet": "json-and-parquet#parquet-types",
        "rows": "json-and-parquet#rows-in-the-pipeline-file",
        "database": "databases#reading",
        "rest_api": "rest#the-source",
        "generated": "trying-things-out#generated-rows",
        "table": "pipeline-file#reading-another-table",
    },
    "steps": {
        "command": "commands",
        "cookbook": "mapping-editor",
        "rest_api": "rest-editor",
        "rules": "rules",
        "script": "scripts",
    },
    "targets": {
        "csv": "files#writing-csv",
        "excel": "files#writing-excel",
        "json": "json-and-parquet#writing",
        "ndjson": "json-and-parquet#writing",
        "parquet": "json-and-parquet#writing",
        "database": "databases#writing",
    },
}
# For a form without a type, or with one from another package.
GENERAL = {
    "sources": "editor#tables",
    "steps": "editor#steps",
    "values": "cookbooks#mappings",
    "targets": "editor#tables",
}


def topic(catalogue: Catalogue[Any], type: object) -> str:
    """A page's name, and perhaps `#` and an anchor."""
    group = catalogue.group
    if guide := GUIDES.get(group, {}).get(str(type)):
        return guide
    for section in pages()[REFERENCES[group]].sections if group in REFERENCES else ():
        if section.title.startswith(f"{type}: "):
            return f"{REFERENCES[group]}#{section.anchor}"
    return GENERAL[group]
