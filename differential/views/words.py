"""Which words of a hunk changed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

Marks = list[list[tuple[int, int]]]  # For each line, the columns where a changed stretch starts and stops.

# Of both sides' words, or of their characters. Below it the hunk is a rewrite, and marks would be confetti.
LEAST_KEPT = 0.4
LONGEST_SIDE = 20_000  # Characters. Aligning is quadratic.
SMALLEST_ISLAND = 3  # Characters. Less, kept between two changes to several lines, is chance.

_WORD = re.compile(r"\w+|\S")
_WORD_OR_SPACE = re.compile(r"\w+|\s+|\S")


class _Word(NamedTuple):
    text: str
    line: int
    start: int


def changed_words(old: Sequence[str], new: Sequence[str]) -> tuple[Marks, Marks]:
    """Words are aligned across lines, so text that is only wrapped anew is not marked."""
    marks: tuple[Marks, Marks] = [[] for _ in old], [[] for _ in new]
    if not old or not new or max(sum(map(len, old)), sum(map(len, new))) > LONGEST_SIDE:
        return marks
    before, after = _words(old, _WORD), _words(new, _WORD)
    if _texts(before) == _texts(after) and len(old) == len(new):  # Only the space differs, so that is marked.
        before, after = _words(old, _WORD_OR_SPACE), _words(new, _WORD_OR_SPACE)
    kept_before: set[int] = set()
    kept_after: set[int] = set()
    for start, other, size in Indel.opcodes(_texts(before), _texts(after)).as_matching_blocks():
        words = before[start : start + size]
        changes_both_sides = 0 < start < len(before) - size and 0 < other < len(after) - size
        if not (changes_both_sides and max(len(old), len(new)) > 1 and _is_chance(words)):
            kept_before.update(range(start, start + size))
            kept_after.update(range(other, other + size))
    kept = [before[at] for at in kept_before]
    if any(2 * size(kept) >= LEAST_KEPT * (size(before) + size(after)) for size in (len, _length)):
        _mark(before, kept_before, marks[0])
        _mark(after, kept_after, marks[1])
    return marks


def _words(lines: Sequence[str], pattern: re.Pattern[str]) -> list[_Word]:
    return [_Word(word[0], at, word.start()) for at, line in enumerate(lines) for word in pattern.finditer(line)]


def _texts(words: list[_Word]) -> list[str]:
    return [word.text for word in words]


def _length(words: list[_Word]) -> int:
    return sum(len(word.text) for word in words)


def _is_chance(words: list[_Word]) -> bool:
    return _length(words) < SMALLEST_ISLAND and not any(word.text.isalnum() for word in words)


def _mark(words: list[_Word], kept: set[int], marks: Marks) -> None:
    for at, word in enumerate(words):
        if at not in kept:
            line = marks[word.line]
            start = line.pop()[0] if line and at - 1 not in kept else word.start
            line.append((start, word.start + len(word.text)))
