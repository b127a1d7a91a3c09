"""Limits on users' regular expressions where the `regex` package runs them, which backtracks."""

import re

from .messages import Message, _
from .problems import Invalid, invalid

SECONDS = 1.0  # of processor time, for one value
MOST_REPEATS = 100_000  # a counted repeat is laid out in memory, before any time limit applies
LONGEST_LITERAL = 1_000  # preparing the search for one takes cubic time, which no time limit interrupts

_ENDS_LITERAL = {"|", ".", "*", "+", r"\d", r"\s", r"\w"}
_TOKEN = re.compile(r"\\[pPxu]\{[\w=]*\}|\\.|\[(?:\\.|[^\]\\])*\]?|\{([0-9]+)(?:,[0-9]*)?\}|.", re.DOTALL)


def check_repeats(source: str) -> None:
    sizes, last = [0], 0  # of the open groups, and of the piece that a count would repeat
    literal = 0
    for token in _TOKEN.finditer(source):
        literal = 0 if token[0] in _ENDS_LITERAL else literal + 1
        if literal > LONGEST_LITERAL:
            message = _(
                "A regular expression can have at most %(limit)s fixed characters in a row.", limit=LONGEST_LITERAL
            )
            raise invalid(message)
        if token[0] == "(":
            sizes.append(0)
        elif token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif token[1]:
            sizes[-1] += last * int(token[1].lstrip("0")[:9] or 0)
        elif token[0] == "+":
            sizes[-1] += last
        else:
            last = 1
            sizes[-1] += 1
        if sizes[-1] > MOST_REPEATS:
            raise _too_many()
    if sum(sizes) > MOST_REPEATS:
        raise _too_many()


def _too_many() -> Invalid:
    return invalid(_("A regular expression can repeat its parts at most %(limit)s times.", limit=MOST_REPEATS))


def too_slow() -> Message:
    return _(
        "A regular expression took more than %(seconds)s s on one value. "
        "Avoid repeats that can match the same text in many ways, such as (a|aa)+.",
        seconds=f"{SECONDS:g}",
    )
