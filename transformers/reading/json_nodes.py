"""Walking a JSON text without parsing more of it than is needed."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
from msgspec import Raw

from ..messages import _, shortened
from ..problems import invalid
from .json_cells import members


class Node:
    """A value whose children are parsed when they are asked for."""

    def __init__(self, text: Raw) -> None:
        self.text = text
        self.opening = chr(memoryview(text)[0])
        self.repeated: str | None = None  # a key that `members` found twice
        self._children: dict[str | int, Node] = {}

    @cached_property
    def members(self) -> dict[str, Raw]:
        found: dict[str, Raw] = {}
        for key, value in members(self.text) if self.opening == "{" else []:
            if key in found:
                self.repeated = key
            found[key] = value
        return found

    @cached_property
    def items(self) -> list[Raw]:
        return msgspec.json.decode(self.text, type=list[Raw]) if self.opening == "[" else []

    def child(self, key: str | int) -> "Node":
        if key not in self._children:
            self._children[key] = Node(self.members[key] if isinstance(key, str) else self.items[key])
        return self._children[key]

    def reach(self, keys: Sequence[str | int]) -> "Node":
        node = self
        for key in keys:
            child = node.child(key)
            node.refuse_repeats()
            node = child
        return node

    def values(self) -> list[Raw]:
        found = self.items or list(self.members.values())
        self.refuse_repeats()
        return found

    def refuse_repeats(self) -> None:
        if self.repeated is not None:
            raise invalid(_("The key “%(key)s” is given twice in one object.", key=shortened(self.repeated)), "path")
