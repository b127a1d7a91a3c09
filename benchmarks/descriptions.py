"""Reading a large API description and drafting one operation from it, against only parsing the file."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from transformers.openapi import description, drafting, tree

from .harness import compare


def _document(resources: int) -> dict[str, Any]:
    """Each resource's schema refers to two others, in a circle."""

    def reference(number: int) -> dict[str, str]:
        return {"$ref": f"#/components/schemas/Thing{number % resources}"}

    paths, schemas = {}, {}
    for number in range(resources):
        own: dict[str, Any] = {f"field{at}": {"type": "string", "description": "Some words. " * 8} for at in range(15)}
        own |= {"next": reference(number + 1), "parts": {"type": "array", "items": reference(number + 7)}}
        schemas[f"Thing{number}"] = {"allOf": [{"type": "object", "required": ["field0"]}, {"properties": own}]}
        content = {"content": {"application/json": {"schema": reference(number)}}}
        paths[f"/things{number}/{{id}}"] = {"put": {"requestBody": content, "responses": {"200": content}}}
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


def _compare(name: str, data: bytes, parse: Callable[[bytes], object]) -> None:
    def ours() -> None:
        operation = next(iter(description.read(data, "", lambda url: b"").operations.values()))
        drafting.with_operation({}, operation, [], None)
        tree.from_schema(operation.response)

    def parsed() -> None:
        parse(data)

    compare(f"{len(data) / 1e6:.1f} MB API description in {name}", ours, parsed)


def measure(folder: Path, scale: float) -> None:
    text = json.dumps(_document(max(int(500 * scale), 1)))
    _compare("JSON", text.encode(), json.loads)
    _compare("YAML", yaml.safe_dump(json.loads(text)).encode(), lambda data: yaml.load(data, yaml.CSafeLoader))
