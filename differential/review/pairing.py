"""Knowing a hunk again in another version of a change."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from differential.model.change import Texts
from differential.review.passages import CONTEXT, Passage, hash_of
from differential.text import split_lines


class _Spot(NamedTuple):
    """One occurrence of a text, which is a hunk or a whole run."""

    path: str
    text: str
    before: str
    after: str
    nth: int
    base: str
    start: int
    length: int


def _spot(passage: Passage, text: str, nth: int) -> _Spot:
    start, length = passage.run_start, passage.run_stop - passage.run_start
    return _Spot(passage.path, text, passage.before, passage.after, nth, passage.base, start, length)


def recognise(present: Mapping[str, Passage], earlier: Iterable[Passage], texts: Texts) -> dict[str, Passage]:
    """The present passages whose every line is in earlier ones, with the `read` and `step` of those."""
    sources = find_sources(present.values(), earlier, texts)
    return {
        name: passage._replace(read=all(each.read for each in found), step=max(each.step for each in found))
        for name, passage in present.items()
        if (found := sources.get(passage))
    }


def find_sources(present: Iterable[Passage], earlier: Iterable[Passage], texts: Texts) -> dict[Passage, list[Passage]]:
    """Each present passage whose every line is in earlier ones, with those. No earlier line serves twice."""
    runs_now, runs_then, bases = _by_run(present), _by_run(earlier), _Bases(texts)
    sources: dict[Passage, list[Passage]] = {}
    for now, then in _pair(runs_now, runs_then, bases).items():
        sources.update(_covered(runs_now.pop(now), runs_then.pop(then)))
    # Where the run has changed, the hunks in it may not have.
    hunks_now = {_spot(each, each.text, each.nth): each for run in runs_now.values() for each in run}
    hunks_then = {_spot(each, each.text, each.nth): each for run in runs_then.values() for each in run}
    for now, then in _pair(hunks_now, hunks_then, bases).items():
        sources[hunks_now[now]] = [hunks_then[then]]
    return sources


def _by_run(passages: Iterable[Passage]) -> dict[_Spot, list[Passage]]:
    runs = defaultdict(list)
    for passage in passages:
        runs[_spot(passage, passage.run_text, passage.run_nth)].append(passage)
    return runs


class _Bases:
    """The old files of the version that is planned."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._windows: dict[str, dict[str, set[int]]] = {}  # By path and hash of a few lines, where they start.

    def moved(self, now: _Spot, then: _Spot) -> bool:
        """Whether the author put the text at another place. Placement is part of a review."""
        if now.base == then.base:
            here, there = [now.start], [then.start]
        elif now.before == then.before or now.after == then.after:
            return False
        else:  # A rebase can change the lines round a hunk, but then the old ones are gone.
            here, there = self._starts(now), self._starts(then)
        return bool(here and there) and not any(
            first <= second + then.length and second <= first + now.length for first in here for second in there
        )

    def _starts(self, spot: _Spot) -> list[int]:
        """Where the lines that stood round the spot now stand."""
        if spot.path not in self._windows:
            lines = split_lines(self._texts[spot.path][0])
            self._windows[spot.path] = defaultdict(set)
            for at in range(-CONTEXT, len(lines) + 1):
                self._windows[spot.path][hash_of(lines, at, at + CONTEXT)].add(at)
        before, after = (self._windows[spot.path][side] for side in (spot.before, spot.after))
        return [at + CONTEXT for at in before if at + CONTEXT + spot.length in after]


# What two spots of the same text must also share to be paired, from the surest down.
_LIKENESSES: tuple[Callable[[_Spot], object], ...] = (
    lambda spot: (spot.base, spot.start, spot.nth),
    lambda spot: (spot.base, spot.start),
    lambda spot: (spot.before, spot.after, spot.nth),
    lambda spot: None,
)


def _pair(present: Collection[_Spot], earlier: Collection[_Spot], bases: _Bases) -> dict[_Spot, _Spot]:
    """One to one, in line order."""
    pairs: dict[_Spot, _Spot] = {}
    for likeness in _LIKENESSES:
        alike: dict[object, tuple[list[_Spot], list[_Spot]]] = defaultdict(lambda: ([], []))
        for side, spots in enumerate((present, earlier)):
            for spot in spots:
                alike[spot.path, spot.text, likeness(spot)][side].append(spot)
        for nows, thens in alike.values():
            if len(nows) <= len(thens):  # With more of them than before, any one might be the new one.
                pairs.update((now, then) for now, then in zip(nows, thens, strict=False) if not bases.moved(now, then))
        paired = set(pairs.values())
        present = [spot for spot in present if spot not in pairs]
        earlier = [spot for spot in earlier if spot not in paired]
    return pairs


def _covered(present: list[Passage], earlier: list[Passage]) -> Iterator[tuple[Passage, list[Passage]]]:
    """Within two runs of the same text, however each was cut."""
    if len(present) == len(earlier) == 1 and present[0].text == earlier[0].text == earlier[0].run_text:
        yield present[0], earlier  # The usual case, and the only one for a hunk of no lines.
        return
    owners = {line: passage for passage in earlier for line in _lines(passage)}
    for passage in present:
        lines = _lines(passage)
        if lines and all(line in owners for line in lines):
            yield passage, list({owners[line] for line in lines})


def _lines(passage: Passage) -> list[int]:
    """Old lines are numbered below zero, to keep the sides apart."""
    return [*range(-passage.old_stop, -passage.old_start), *range(passage.new_start, passage.new_stop)]
