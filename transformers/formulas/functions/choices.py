"""Functions that pick one of their arguments."""

from ...messages import _
from ...sql import any_of
from ...types import BOOLEAN
from .. import conversions, logic
from ..expression import Expr, constant, made
from .call import Build, Call, Function


def _if(call: Call) -> Expr:
    return logic.case(call.flow, call.args[:1], [*call.args[1:], constant(None)][:2])


def _among(name: str) -> Build:
    def build(call: Call) -> Expr:
        args = [each.shared(call.flow) for each in conversions.unified(call.flow, call.args)]
        return made(f"{name}({', '.join(each.sql for each in args)})", args[0].type, args)

    return build


def _if_error(call: Call) -> Expr:
    value, otherwise = call.args
    failed = any_of(fault.condition for fault in value.faults)
    return logic.case(call.flow, [Expr(failed, BOOLEAN)], [otherwise, logic.null_on_failure(value)])


# fmt: off
FUNCTIONS = [
    Function("if iif iff", "condition: any, then: any, otherwise: any?", _if,
             _("One value if the condition is true, and the other if it is false or null."),
             ("if(2 > 1, 'more', 'less')", "more")),
    Function("coalesce ifnull nvl", "value: any...", lambda call: logic.coalesce(call.flow, call.args),
             _("The first value that is not null."), ("coalesce(NULL, 0)", "0")),
    Function("nullif", "value: any, unwanted: any", _among("nullif"),
             _("Null if the two are equal, else the value."), ("nullif('n/a', 'n/a')", None)),
    Function("greatest", "value: any...", _among("greatest"),
             _("The largest value. Nulls are left out."), ("greatest(1, 2.5)", "2.5")),
    Function("least", "value: any...", _among("least"),
             _("The smallest value. Nulls are left out."), ("least('b', 'a')", "a")),
    Function("iferror", "value: any, otherwise: any", _if_error,
             _("The value, or the other one where it would fail. TRY(value) gives null there."),
             ("iferror(1 / 0, -1)", "-1")),
]
# fmt: on
