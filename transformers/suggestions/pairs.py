"""Choosing the pairs: names speak first, and types and values confirm, weaken or stand in for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..messages import Message, _
from .names import likeness, words
from .samples import Conversion, Sampled

_LEAST = 0.55
MOST_PAIRS = 250_000  # beyond these, a target is compared only with the sources whose name has its words


@dataclass(frozen=True)
class Suggestion:
    source: Sampled
    target: Sampled
    score: float
    reasons: Sequence[Message]
    conversion: Conversion


def suggest(sources: Sequence[Sampled], targets: Sequence[Sampled], used: Sequence[str] = ()) -> list[Suggestion]:
    """At most one for each target, in the targets' order. Sources that are `used` already need a near-certain match."""
    taken = {name.casefold() for name in used}
    candidates = [found for source, target in _worth_judging(sources, targets) if (found := _judge(source, target))]
    chosen: dict[str, Suggestion] = {}
    for each in sorted(candidates, key=lambda each: -each.score):
        if each.target.name not in chosen and (each.source.name.casefold() not in taken or each.score >= 0.98):
            chosen[each.target.name] = each
            taken.add(each.source.name.casefold())
    return [chosen[target.name] for target in targets if target.name in chosen]


def _worth_judging(sources: Sequence[Sampled], targets: Sequence[Sampled]) -> Iterator[tuple[Sampled, Sampled]]:
    namesakes: dict[str, list[Sampled]] = {}
    for source in sources:
        namesakes.setdefault("".join(words(source.name)), []).append(source)
    left = MOST_PAIRS
    for target in targets:
        rivals = namesakes.get("".join(words(target.name)), [])
        if left >= len(sources) and not any(_judge(source, target) for source in rivals):
            rivals, left = list(sources), left - len(sources)
        yield from ((source, target) for source in rivals)


def _judge(source: Sampled, target: Sampled) -> Suggestion | None:
    name = likeness(source.name, target.name)
    evidence, why = _by_values(source, target)
    score = max(name.score, evidence) + 0.1 * min(name.score, evidence)
    if score < _LEAST:
        return None
    conversion = source.conversion(target.type.kind)
    if not conversion.possible:
        return None
    reasons = [reason for reason in (name.reason if name.score >= _LEAST else None, why) if reason]
    return Suggestion(source, target, score + 0.01 * (source.type.kind == target.type.kind), reasons, conversion)


def _by_values(source: Sampled, target: Sampled) -> tuple[float, Message | None]:
    if shared := len(source.telling & target.telling):
        share = shared / min(len(source.telling), len(target.telling))
        if shared > 1 and share >= 0.5:
            return 0.6 + 0.3 * share, _("The same values occur in both")
    if source.content and (source.content == target.content or source.content in words(target.name)):
        return 0.65, _("The values look right")
    return 0, None
