"""YAML in which `NO`, `007`, `12:30` and `2024-01-31` stay text, and `0.10` keeps its digits."""

import re
from decimal import Decimal
from typing import Any

import yaml

from .document import without_repeats
from .messages import _
from .problems import invalid

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]{0,99})",
    "float": r"-?(0|[1-9][0-9]*)\.[0-9]+([eE][-+]?[0-9]{1,3})?",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}
    yaml_constructors = {
        tag: constructor
        for tag, constructor in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.removeprefix(_TAG) in ("null", "bool", "int", "str", "seq", "map")
    }

    def construct_mapping(self, node: yaml.Node, deep: bool = False) -> dict[Any, Any]:
        if not isinstance(node, yaml.MappingNode):  # tagged by hand, as in !!map x
            raise yaml.MarkedYAMLError(problem="expected a mapping", problem_mark=node.start_mark)
        if unquoted := next((key for key, _value in node.value if isinstance(key, yaml.MappingNode)), None):
            line = unquoted.start_mark.line + 1
            raise invalid(_("Line %(line)s: put text that starts with {{ in quotes.", line=line))
        without_repeats([(str(key.value), None) for key, _value in node.value])
        self.flatten_mapping(node)
        return {self.construct_scalar(key): self.construct_object(value, deep) for key, value in node.value}

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        super().flatten_mapping(node)
        # Dropping overridden keys keeps merges of merges from doubling at each level.
        node.value = list({str(key.value): (key, value) for key, value in node.value}.values())


class _Dumper(yaml.SafeDumper):
    """Quotes whatever YAML 1.1 would not read as text, so that other programs read the file rightly too."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _construct_decimal(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> Decimal:
    if not re.fullmatch(_SCALARS["float"], text := loader.construct_scalar(node)):  # tagged by hand, as in !!float nan
        raise yaml.MarkedYAMLError(problem="expected a number such as 1.5", problem_mark=node.start_mark)
    return Decimal(text)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    # Outside double quotes, YAML reads the other line-break characters back as "\n".
    style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
    return dumper.represent_scalar(_TAG + "str", text, style=style)


def _represent_decimal(dumper: yaml.SafeDumper, number: Decimal) -> yaml.ScalarNode:
    usual = abs(number.adjusted()) < 60
    text = f"{number:f}" if usual else f"{number:.{max(len(number.as_tuple().digits) - 1, 1)}e}"
    return dumper.represent_scalar(_TAG + ("int" if text.lstrip("-").isdecimal() else "float"), text)


for _name, _pattern in _SCALARS.items():
    for _class in (_Loader, _Dumper):
        _class.add_implicit_resolver(_TAG + _name, re.compile(rf"(?:{_pattern})\Z"), None)
_Loader.add_constructor(_TAG + "float", _construct_decimal)
_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(Decimal, _represent_decimal)


def parse_yaml(data: bytes) -> Any:
    try:
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise invalid(_("Line %(line)s is neither YAML nor JSON: %(cause)s.", line=line, cause=cause)) from None
    except yaml.reader.ReaderError as error:
        message = _(
            "The file is not UTF-8 text, or holds a control character, at position %(at)s.", at=error.position + 1
        )
        raise invalid(message) from None
    except (yaml.YAMLError, ValueError, ArithmeticError, LookupError, TypeError) as error:
        raise invalid(_("The file is neither YAML nor JSON: %(cause)s.", cause=str(error).partition("\n")[0])) from None


def to_yaml(document: Any) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
