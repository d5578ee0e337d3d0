"""Which line of one text is which line of another. Marks, `--since` and comments all follow their lines by this."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count
from operator import ne

from differential.git.line_diff import spans_between
from differential.model.change import NEW, OLD, Span
from differential.text import split_lines

SAME_FILE = 0.5  # The share of its lines that a renamed file keeps, as in git.
_WORD = re.compile(rb"[\w\x80-\xff]")

Pair = tuple[int, int]  # An old line and a new one.
_Times = tuple[Counter[bytes], Counter[bytes]]  # How often each line occurs, on either side.


class LineMap:
    """Pairs equal lines, in order.

    Lines that are one of a kind are paired first, as in a patience diff. The shortest diff would sooner pair the equal
    lines of two different functions.
    """

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes], known: Iterable[Pair] = ()) -> None:
        """`known` are pairs, in order, that no other may cross."""
        self.old, self.new = old, new
        self.forward: dict[int, int] = {}
        self.differences: list[Span] = []
        self._whole = Span(0, len(old), 0, len(new))
        for part in self._between(self._whole, () if old == new else known):
            olds, news = self._sides(part)
            if olds == news:
                self.forward.update(enumerate(part.on(NEW), part.old_start))
                continue
            times = Counter(olds), Counter(news)
            part = self._without_equal_ends(part, times)
            for gap in self._between(part, _longest_ascending(self._unique_pairs(part, times))):
                self._diff(gap)

    @cached_property
    def backward(self) -> dict[int, int]:
        return {new: old for old, new in self.forward.items()}

    @cached_property
    def moved(self) -> dict[int, int]:
        """By old line, the pairs that are out of order: lines of a kind, and the equal lines that went with them."""
        unique = dict(self._unique_pairs(self._whole, (Counter(self.old), Counter(self.new))))
        moved = {old: new for old, new in unique.items() if self.forward.get(old) != new}
        for start in list(moved):
            for step in (1, -1):
                old, new = start + step, moved[start] + step
                while old not in unique and old not in moved and self._is_equal(old, new):
                    moved[old] = new
                    old, new = old + step, new + step
        return moved

    def _is_equal(self, old: int, new: int) -> bool:
        return 0 <= old < len(self.old) and 0 <= new < len(self.new) and self.old[old] == self.new[new]

    def _sides(self, span: Span) -> tuple[Sequence[bytes], Sequence[bytes]]:
        return self.old[span.old_start : span.old_stop], self.new[span.new_start : span.new_stop]

    def _between(self, span: Span, pairs: Iterable[Pair]) -> Iterator[Span]:
        """Takes the pairs, and gives what lies between them."""
        old_at, new_at = span.old_start, span.new_start
        for old, new in pairs:
            if old > old_at or new > new_at:
                yield Span(old_at, old, new_at, new)
            self.forward[old] = new
            old_at, new_at = old + 1, new + 1
        yield Span(old_at, span.old_stop, new_at, span.new_stop)

    def _without_equal_ends(self, span: Span, times: _Times) -> Span:
        """Pairs the lines at either end, as far as the last that is one of a kind. It only saves time."""
        old, new = self._sides(span)
        top, bottom = equal_ends(old, new)
        while top and not _is_unique(old[top - 1], times):
            top -= 1
        while bottom and not _is_unique(old[-bottom], times):
            bottom -= 1
        inner = Span(span.old_start + top, span.old_stop - bottom, span.new_start + top, span.new_stop - bottom)
        self.forward.update(enumerate(range(span.new_start, inner.new_start), span.old_start))
        self.forward.update(enumerate(range(inner.new_stop, span.new_stop), inner.old_stop))
        return inner

    def _unique_pairs(self, span: Span, times: _Times) -> list[Pair]:
        old, new = self._sides(span)
        places = {line: at for at, line in enumerate(new, span.new_start) if _is_unique(line, times)}
        return [(at, places[line]) for at, line in enumerate(old, span.old_start) if line in places]

    def _diff(self, gap: Span) -> None:
        """Equal lines at the top are paired first, since a line belongs to the heading or signature above it."""
        top = _equal_start(*self._sides(gap))
        old_at, new_at = gap.old_start + top, gap.new_start + top
        self.forward.update(enumerate(range(gap.new_start, new_at), gap.old_start))
        if (old_at, new_at) == (gap.old_stop, gap.new_stop):
            return
        old, new = self._sides(Span(old_at, gap.old_stop, new_at, gap.new_stop))
        if set(old).isdisjoint(new):  # As is usual, and git's library takes a tenth of a second to load.
            self.differences.append(Span(old_at, gap.old_stop, new_at, gap.new_stop))
            return
        old_top, new_top = old_at, new_at
        for span in differences(b"".join(old), b"".join(new)):
            old_lines, new_lines = span.on(OLD), span.on(NEW)
            self.forward.update(enumerate(range(new_at, new_top + new_lines.start), old_at))
            old_at, new_at = old_top + old_lines.stop, new_top + new_lines.stop
            self.differences.append(Span(old_top + old_lines.start, old_at, new_top + new_lines.start, new_at))
        self.forward.update(enumerate(range(new_at, gap.new_stop), old_at))


def _is_unique(line: bytes, times: _Times) -> bool:
    return times[OLD].get(line) == times[NEW].get(line) == 1 and has_words(line)


def equal_ends(old: Sequence[bytes], new: Sequence[bytes]) -> tuple[int, int]:
    """How many lines are the same at the top, and how many of the rest at the bottom."""
    top = _equal_start(old, new)
    return top, _equal_start(old[top:][::-1], new[top:][::-1])


def _equal_start(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    """How many lines are the same before the first that differs."""
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _longest_ascending(pairs: Sequence[Pair]) -> list[Pair]:
    """The most pairs that keep their order on both sides, by patience sorting."""
    tops: list[int] = []
    top_pairs: list[Pair] = []
    before: dict[Pair, Pair | None] = {}
    for pair in pairs:
        pile = bisect_left(tops, pair[NEW])
        before[pair] = top_pairs[pile - 1] if pile else None
        tops[pile : pile + 1], top_pairs[pile : pile + 1] = [pair[NEW]], [pair]
    chain: list[Pair] = []
    last = top_pairs[-1] if top_pairs else None
    while last:
        chain.append(last)
        last = before[last]
    return chain[::-1]


def differences(old: bytes, new: bytes) -> tuple[Span, ...]:
    """Git's hunks, with no context."""
    if old == new:
        return ()
    return spans_between(old, new) if old and new else (Span(0, len(split_lines(old)), 0, len(split_lines(new))),)


def has_words(text: bytes) -> bool:
    """Blank lines and brackets are alike everywhere, so they say nothing of where a text stands."""
    return bool(_WORD.search(text))


def alike(text: bytes, files: Mapping[str, bytes]) -> list[str]:
    """The files that this text may have become under another name, the likeliest first."""
    own = Counter(split_lines(text))
    theirs = {path: Counter(split_lines(data)) for path, data in files.items()}
    shares = {path: (own & lines).total() / max(own.total(), lines.total(), 1) for path, lines in theirs.items()}
    return sorted((path for path in shares if shares[path] >= SAME_FILE), key=lambda path: -shares[path])
