"""How a function is declared, and how a call is checked against it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ...messages import Message, _
from ...problems import Invalid, invalid
from ...types import DATETIME, FLOAT, INTEGER, TEXT, Type
from .. import conversions
from ..expression import UNKNOWN, Expr, checked, constant, made
from ..syntax import Node

if TYPE_CHECKING:
    from ...flow import Flow

NO_RESULT = _("The function has no result for these values.")


@dataclass(frozen=True)
class Call:
    flow: Flow
    name: str
    args: list[Expr]

    def fixed(self, position: int) -> Any:
        """An argument that decides the result's type or the SQL, and so cannot vary by row."""
        if (value := self.args[position].constant) is None:
            message = _(
                "Argument %(number)s of %(name)s() must be written out or be a parameter.",
                number=position + 1,
                name=self.name,
            )
            raise invalid(message)
        return value


Build = Callable[[Call], Expr]


def sql(template: str, returns: Type, fails: Message | None = None) -> Build:
    """A function that is one piece of SQL. If that can throw, `fails` is the reason that the row is given."""

    def build(call: Call) -> Expr:
        if fails:
            return checked(call.flow, template, returns, call.args, fails)
        args = [arg.shared(call.flow) if template.count(f"{{{n}}}") > 1 else arg for n, arg in enumerate(call.args)]
        return made(template.format(*(arg.sql for arg in args)), returns, args)

    return build


@dataclass(frozen=True)
class Function:
    """`spelled` lists its names, the main one first. `takes` is like `text, count: integer = 1, more: any...`.

    A parameter's kind is a type, or `number`, `moment` (date, datetime or instant), `unit` (DAY, or 'day') or `any`.
    After `=` stands a default, and `?` marks a parameter that may just be missing.
    """

    spelled: str
    takes: str
    build: Build
    help: Message | None = None  # none for operators and for other programs' variants of a documented function
    example: tuple[str, str | None] = ("", "")  # a formula and its result

    @property
    def names(self) -> list[str]:
        return self.spelled.split()

    @property
    def signature(self) -> str:
        shown = [f"[{name}]" if ending in ("?", "=") else name + ending for name, _kind, ending, _d in self.parameters]
        return f"{self.names[0]}({', '.join(shown)})"

    @property
    def parameters(self) -> list[tuple[str, str, str, str]]:
        parameters = []
        for each in filter(None, self.takes.split(", ")):
            declared, equals, default = each.partition(" = ")
            ending = "=" if equals else declared[len(declared.rstrip("?.")) :]
            name, _colon, kind = declared.rstrip("?.").partition(": ")
            parameters.append((name, kind or name, ending, default))
        return parameters

    def takes_unit(self, position: int, node: Node, given: Sequence[Node]) -> bool:
        """Whether this argument is a bare word such as DAY, which would otherwise be a column's name."""
        parameters = self.parameters
        wanted = len(given) == len(parameters) and parameters[position][1] == "unit"
        return wanted and len(node.get("column_names", [])) == 1

    def apply(self, call: Call) -> Expr:
        parameters, args = self.parameters, list(call.args)
        least = sum(ending in ("", "...") for _name, _kind, ending, _default in parameters)
        if len(args) < least or (len(args) > len(parameters) and not self.takes.endswith("...")):
            raise invalid(_("The function is written %(signature)s.", signature=self.signature))
        for _name, kind, ending, default in parameters[len(args) :]:
            if ending == "=":
                args.append(constant(int(default) if kind == "integer" else default.strip("'")))
        kinds = [parameters[min(position, len(parameters) - 1)][1] for position in range(len(args))]
        if any(arg is UNKNOWN for arg in args):
            return UNKNOWN
        return self.build(replace(call, args=[self._fitted(call, *each) for each in zip(args, kinds, strict=True)]))

    def _fitted(self, call: Call, arg: Expr, kind: str) -> Expr:
        have = arg.type
        if kind in ("any", "unit") or (kind == "number" and have.is_number) or (kind == "moment" and have.is_moment):
            return arg
        if kind == "text":
            return conversions.to_text(call.flow, arg)
        if kind == "json" or (kind == "integer" and (have.is_number or isinstance(arg.constant, str))):
            return conversions.cast(call.flow, arg, Type(kind))
        if kind == "number" and isinstance(arg.constant, str):
            return conversions.number_in(arg)
        wanted = {"number": INTEGER if have.blank else FLOAT, "moment": DATETIME, "float": FLOAT}.get(kind, Type(kind))
        try:
            return conversions.widen(call.flow, arg, wanted)
        except Invalid:
            if have == TEXT and arg.constant is not None:
                raise
            message = _(
                "%(signature)s needs %(wanted)s where it is given %(type)s. Convert the value with CAST.",
                signature=self.signature,
                wanted=_("a number") if wanted.is_number else _("a date") if wanted.is_moment else wanted.label,
                type=have.label,
            )
            raise invalid(message) from None
