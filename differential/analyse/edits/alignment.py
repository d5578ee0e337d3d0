"""Which parts of two lists differ."""

from collections.abc import Iterator

from rapidfuzz.distance import Indel

from differential.model.change import Span
from differential.model.tokens import Token, is_balanced


def changes_between(before: list[Token], after: list[Token]) -> list[Span]:
    """The ranges of tokens that differ."""
    changes: list[Span] = []
    for tag, *bounds in Indel.opcodes(before, after).as_list():
        if tag != "equal":
            change = Span(*bounds)
            if changes and changes[-1].old_stop == change.old_start and changes[-1].new_stop == change.new_start:
                last = changes.pop()
                change = Span(last.old_start, change.old_stop, last.new_start, change.new_stop)
            changes.append(change)
    for index, change in enumerate(changes):
        room_before = change.old_start - (changes[index - 1].old_stop if index else 0)
        room_after = (changes[index + 1].old_start if index + 1 < len(changes) else len(before)) - change.old_stop
        changes[index] = _slid(change, before, after, room_before, room_after)
    return changes


def _slid(change: Span, before: list[Token], after: list[Token], room_before: int, room_after: int) -> Span:
    """In `f(a)` → `f(a.b, a)`, what was put in is `a.b,` rather than `.b, a`."""
    if change.old_start == change.old_stop:
        tokens, start, stop = after, change.new_start, change.new_stop
    elif change.new_start == change.new_stop:
        tokens, start, stop = before, change.old_start, change.old_stop
    else:
        return change
    low = high = 0
    while low > -room_before and tokens[start + low - 1] == tokens[stop + low - 1]:
        low -= 1
    while high < room_after and tokens[start + high] == tokens[stop + high]:
        high += 1
    if low == high:
        return change

    def fitness(shift: int) -> tuple[bool, bool, bool]:
        inside = tokens[start + shift : stop + shift]
        return is_balanced(inside), inside[-1] == b",", inside[0] == b","

    shift = max(range(low, high + 1), key=fitness)
    return Span(*(bound + shift for bound in change))


def with_gaps(parts: list[Span], whole: Span) -> Iterator[Span]:
    """The parts, and what lies between them."""
    old_at, new_at = whole.old_start, whole.new_start
    for known in [*parts, Span(whole.old_stop, whole.old_stop, whole.new_stop, whole.new_stop)]:
        for part in (Span(old_at, known.old_start, new_at, known.new_start), known):
            if part.size:
                yield part
        old_at, new_at = known.old_stop, known.new_stop
