"""A snapshot of a file as the user saw it: its base, and the changes to it that were marked."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from differential.model.change import Span
from differential.review.lines import differences, has_words, line_after
from differential.text import split_lines

LANDED = 0.5  # When the new base has this share of a marked change's lines, that change has landed in it.


class Replacement(NamedTuple):
    """Some lines of the base, and those that were seen in their place."""

    start: int
    stop: int
    lines: Sequence[bytes]
    scope: str = ""
    read: bool = True  # False if it was marked while it was deferred, so that its lines were never drawn.
    withdrawn: bool = False  # It was already out of the change when the file was last marked.


class SeenLine(NamedTuple):
    text: bytes
    base: int | None  # Its line in the base, or else
    replacement: Replacement | None  # what added it.


class Snapshot(NamedTuple):
    base: bytes
    replacements: Sequence[Replacement]  # In order, and without overlap.

    def lines(self) -> list[SeenLine]:
        old, at = split_lines(self.base), 0
        lines: list[SeenLine] = []
        for replacement in [*self.replacements, Replacement(len(old), len(old), ())]:
            lines += (SeenLine(old[number], number, None) for number in range(at, replacement.start))
            lines += (SeenLine(text, None, replacement) for text in replacement.lines)
            at = replacement.stop
        # A last line with no end may no longer be the last.
        ended = [line if line.text[-1:] == b"\n" else line._replace(text=line.text + b"\n") for line in lines[:-1]]
        return ended + lines[-1:]

    def text(self) -> bytes:
        return b"".join(line.text for line in self.lines())


NOTHING_SEEN = Snapshot(b"", ())


def snapshot_of(base: bytes, replacements: Iterable[Replacement]) -> Snapshot:
    """From replacements in order. Those that adjoin are joined, so that it does not matter how a hunk was cut."""
    joined: list[Replacement] = []
    for each in replacements:
        start = max(each.start, joined[-1].stop if joined else 0)
        stop = max(start, each.stop)
        if joined and (last := joined[-1]).stop == start and last[3:] == each[3:]:
            joined[-1] = last._replace(stop=stop, lines=[*last.lines, *each.lines])
        elif each.lines or start < stop:
            joined.append(each._replace(start=start, stop=stop))
    return Snapshot(base, joined)


def rebased(snapshot: Snapshot, base: bytes, head: bytes) -> Snapshot:
    """The same changes on another base. It never removes a line that the new base brought, nor adds one again."""
    if base == snapshot.base:
        return snapshot
    spans, lines = differences(snapshot.base, base), split_lines(base)
    moved: list[Replacement] = []
    for replacement in snapshot.replacements:
        first = bisect_left(spans, replacement.start, key=lambda span: span.old_stop)
        touching = spans[first : bisect_right(spans, replacement.stop, key=lambda span: span.old_start)]
        kept = [
            at for line in range(replacement.start, replacement.stop) if (at := line_after(spans, line)) is not None
        ]
        moved += (replacement._replace(start=at, stop=at + 1, lines=()) for at in kept)
        if touching:
            moved += _among(replacement, touching, kept, lines, head)
        else:
            at = replacement.stop + (spans[first - 1].new_stop - spans[first - 1].old_stop if first else 0)
            moved.append(replacement._replace(start=at, stop=at))
    return snapshot_of(base, sorted(moved, key=lambda replacement: replacement[:2]))


def _among(
    replacement: Replacement, touching: Sequence[Span], kept: list[int], base: list[bytes], head: bytes
) -> Iterator[Replacement]:
    """The added lines of a replacement, where the base has changed under it or beside it."""
    start, stop = touching[0].new_start, touching[-1].new_stop
    brought = base[start:stop]
    spans = differences(b"".join(brought), b"".join(replacement.lines))
    rest = [(start + span.old_stop, replacement.lines[span.new_start : span.new_stop]) for span in spans]
    own, theirs = (sum(map(has_words, lines)) for lines in (replacement.lines, brought))
    common = own - sum(has_words(line) for _, lines in rest for line in lines)
    if brought == list(replacement.lines) or (common and common >= LANDED * min(own, theirs)):
        if head != b"".join(base):  # Or the whole change has landed, and what differs is later work.
            yield from (replacement._replace(start=at, stop=at, lines=lines) for at, lines in rest)
        return
    # Both sides wrote here. Head tells in which order the author put them.
    ours_at, theirs_at = (head.find(max(lines, key=len, default=b"")) for lines in (replacement.lines, brought))
    at = kept[-1] + 1 if kept else start if 0 <= ours_at < theirs_at else stop
    yield replacement._replace(start=at, stop=at)
