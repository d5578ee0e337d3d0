"""Which parts of two lists, of lines or of tokens, are equal and which differ."""

from collections.abc import Hashable, Sequence
from itertools import chain, zip_longest

from rapidfuzz.distance import Indel

from differential.model.change import NEW, OLD, Span
from differential.model.tokens import Token, first_level, is_balanced, join, relative, split

Pair = tuple[int, int]  # An old position, and the new one that equals it.


def changes_between(before: list[Token], after: list[Token]) -> list[Span]:
    """The ranges of tokens that differ."""
    gaps = gaps_between(equal_spans(before, after), Span(0, len(before), 0, len(after)))
    changes = [gap for gap in gaps if gap.size]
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


def with_gaps(parts: list[Span], whole: Span) -> list[Span]:
    """The parts, and what lies between them."""
    in_turn = chain.from_iterable(zip_longest(gaps_between(parts, whole), parts))
    return [part for part in in_turn if part and part.size]


def equal_spans(olds: Sequence[Hashable], news: Sequence[Hashable]) -> list[Span]:
    """The stretches of a longest common subsequence."""
    return [Span(a, b, c, d) for tag, a, b, c, d in Indel.opcodes(olds, news).as_list() if tag == "equal"]


def equal_pairs(olds: Sequence[Hashable], news: Sequence[Hashable]) -> list[Pair]:
    return [pair for span in equal_spans(olds, news) for pair in zip(span.on(OLD), span.on(NEW), strict=True)]


def gaps_between(parts: Sequence[Span], whole: Span) -> list[Span]:
    """What lies before each of the parts, and after the last. A gap may be empty."""
    gaps, old_at, new_at = [], whole.old_start, whole.new_start
    for part in parts:
        gaps.append(Span(old_at, part.old_start, new_at, part.new_start))
        old_at, new_at = part.old_stop, part.new_stop
    return [*gaps, Span(old_at, whole.old_stop, new_at, whole.new_stop)]


def at_one_level(lines: Sequence[bytes]) -> list[bytes]:
    """Lines of joined tokens with their levels counted from the first, so that they are equal at any depth."""
    tokens = list(map(split, lines))
    level = first_level(*tokens)
    return [join(relative(line, level)) for line in tokens]
