"""Compare new lines with an original that they may be a copy of."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from differential.model.tokens import SEPARATOR, Token, is_name, join, split, split_level

FEWEST_RENAMED = 2  # A name that is replaced once is a difference like any other.

Pair = tuple[int, int]  # Positions among the original's lines and the copy's.


class Comparison(NamedTuple):
    pairs: list[Pair]  # The lines that are equal once the renames are made.
    renames: dict[Token, Token]


def compare(original: Sequence[bytes], copy: Sequence[bytes]) -> Comparison:
    """Both are lines of joined tokens, none blank."""
    (olds, old_levels), (news, new_levels) = (zip(*map(split_level, lines), strict=True) for lines in (original, copy))
    renames = _renames(olds, news)
    pairs = list(_equal([renamed(line, renames) for line in olds] if renames else olds, news))
    shifts = {(old, new): new_levels[new] - old_levels[old] for old, new in pairs if old_levels[old] is not None}
    usual = Counter(shifts.values()).most_common(1)
    return Comparison([pair for pair in pairs if pair not in shifts or shifts[pair] == usual[0][0]], renames)


def renamed(line: bytes, renames: dict[Token, Token]) -> bytes:
    return join(renames.get(token, token) for token in line.split(SEPARATOR))


def best_stretch(pairs: Sequence[Pair]) -> Sequence[Pair]:
    """Where most lines are equal for the fewest of the original's that are drawn as removed."""
    best, start, score = (0, 0, 0), 0, 0
    for at, (old, _) in enumerate(pairs):
        left_out = old - pairs[at - 1][0] - 1 if at else 0
        start, score = (at, 1) if score < left_out else (start, score - left_out + 1)
        best = max(best, (score, -start, at + 1))
    return pairs[-best[1] : best[2]]


def without_mergers(pairs: Sequence[Pair], original: Sequence[bytes], renames: dict[Token, Token]) -> list[Pair]:
    """A rename to a name that the equal lines keep makes two things one, so no line is equal by it."""
    kept = {token for old, _ in pairs for token in split(original[old])}.difference(renames)
    merged = {old for old, new in renames.items() if new in kept}
    return [(old, new) for old, new in pairs if merged.isdisjoint(split(original[old]))]


def _equal(olds: Sequence[bytes], news: Sequence[bytes]) -> Iterator[Pair]:
    for old, new, size in Indel.opcodes(list(olds), list(news)).as_matching_blocks():
        yield from zip(range(old, old + size), range(new, new + size), strict=True)


def _renames(olds: Sequence[bytes], news: Sequence[bytes]) -> dict[Token, Token]:
    """Between the equal lines, those that differ only in names say which name became which."""
    equal = list(_equal(olds, news))
    became = Counter((token, token) for old, _ in equal for token in split(olds[old]))
    for (old_above, new_above), (old_below, new_below) in pairwise([(-1, -1), *equal, (len(olds), len(news))]):
        before, after = (
            [split(line) for line in lines]
            for lines in (olds[old_above + 1 : old_below], news[new_above + 1 : new_below])
        )
        if before and after:
            for old, new in _equal(
                *([join(b"" if is_name(t) else t for t in line) for line in lines] for lines in (before, after))
            ):
                became.update(zip(before[old], after[new], strict=False))
    renames: dict[Token, Token] = {}
    for (old_name, new_name), times in became.most_common():
        is_usual = times >= FEWEST_RENAMED and times > became[old_name, old_name]
        if (
            is_usual
            and old_name[:1].isalnum() == new_name[:1].isalnum()
            and old_name not in renames
            and new_name not in renames.values()
        ):
            renames[old_name] = new_name
    return renames
