"""Knowing a hunk again in another version of a change.

A passage is a hunk described by its content. It also records the run of changed lines that it was cut from, so
that text is known again when the same run is cut at other places. Passages are stored: see spec/storage.md.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.change import Span
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines

CONTEXT = 3  # Lines of the base on each side, as in a diff. They only tell identical hunks apart.


class Piece(NamedTuple):
    """What is needed of a hunk, whether it comes from a plan or from a classification."""

    id: str
    scope: str
    span: Span
    digest: str
    read: bool = True


class Passage(NamedTuple):
    path: str
    scope: str
    text: str  # A hash of the scope and the exact bytes.
    nth: int  # How many of the same text, between the same lines, stand before it.
    removed: str  # A hash of the old lines; empty if there are none.
    # The run, and where it stands in the base.
    run_text: str
    run_nth: int
    run_start: int
    run_stop: int
    before: str
    after: str
    base: str  # A hash of the old file; empty outside any declaration.
    # The hunk's lines, counted from the start of the run.
    old_start: int
    old_stop: int
    new_start: int
    new_stop: int
    read: bool = True  # False if it was deferred, on evidence that the reader may not have seen.
    step: int = 0  # Which `mark` command marked it.


def passages_of(path: str, old: bytes, new: bytes, pieces: Sequence[Piece]) -> dict[str, Passage]:
    """By hunk id. `pieces` are all the hunks of one file, in line order."""
    old_lines, new_lines = split_lines(old), split_lines(new)
    base = canonical_hash(old)
    hunks: Counter[tuple[str, ...]] = Counter()
    runs: Counter[tuple[str, ...]] = Counter()

    def text_of(piece: Piece, span: Span) -> str:
        if not span.size:
            return piece.digest
        sides = old_lines[span.old_start : span.old_stop], new_lines[span.new_start : span.new_stop]
        return canonical_hash((piece.scope, *map(b"".join, sides)))

    def base_hash(start: int, stop: int) -> str:
        lines = old_lines[max(start, 0) : stop]
        return canonical_hash(b"".join(lines)) if lines else ""

    found = {}
    for run in _runs(pieces):
        first, last = run[0], run[-1]
        whole = Span(first.span.old_start, last.span.old_stop, first.span.new_start, last.span.new_stop)
        run_text = text_of(first, whole)
        before = base_hash(whole.old_start - CONTEXT, whole.old_start) if whole.size else ""
        after = base_hash(whole.old_stop, whole.old_stop + CONTEXT) if whole.size else ""
        for piece in run:
            text = run_text if len(run) == 1 else text_of(piece, piece.span)
            found[piece.id] = Passage(
                path=path,
                scope=piece.scope,
                text=text,
                nth=hunks[text, before, after],
                removed=base_hash(piece.span.old_start, piece.span.old_stop),
                run_text=run_text,
                run_nth=runs[run_text, before, after],
                run_start=whole.old_start,
                run_stop=whole.old_stop,
                before=before,
                after=after,
                base=base if first.scope else "",
                old_start=piece.span.old_start - whole.old_start,
                old_stop=piece.span.old_stop - whole.old_start,
                new_start=piece.span.new_start - whole.new_start,
                new_stop=piece.span.new_stop - whole.new_start,
                read=piece.read,
            )
            hunks[text, before, after] += 1
        runs[run_text, before, after] += 1
    return found


def _runs(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    run: list[Piece] = []
    for piece in pieces:
        if run and not _joins(run[-1].span, piece.span):
            yield run
            run = []
        run.append(piece)
    if run:
        yield run


def _joins(first: Span, second: Span) -> bool:
    return bool(first.size and second.size) and (first.old_stop, first.new_stop) == (second.old_start, second.new_start)


class _Spot(NamedTuple):
    """One occurrence of a text, which is a hunk or a whole run."""

    path: str
    text: str
    before: str
    after: str
    nth: int
    base: str
    start: int
    stop: int

    @property
    def place(self) -> tuple[str, str, str, str, int]:
        return self.path, self.text, self.before, self.after, self.nth


def _spot(passage: Passage, text: str, nth: int) -> _Spot:
    return _Spot(
        passage.path, text, passage.before, passage.after, nth, passage.base, passage.run_start, passage.run_stop
    )


def recognise(present: Mapping[str, Passage], earlier: Iterable[Passage]) -> dict[str, Passage]:
    """The present passages whose every line is in earlier ones, with the `read` and `step` of those."""
    sources = find_sources(present.values(), earlier)
    return {
        name: passage._replace(read=all(each.read for each in found), step=max(each.step for each in found))
        for name, passage in present.items()
        if (found := sources.get(passage))
    }


def find_sources(present: Iterable[Passage], earlier: Iterable[Passage]) -> dict[Passage, list[Passage]]:
    """Each present passage whose every line is in earlier ones, with those. No earlier line serves twice."""
    runs_now, runs_then = _by_run(present), _by_run(earlier)
    sources: dict[Passage, list[Passage]] = {}
    for now, then in _pair(runs_now, runs_then).items():
        sources.update(_covered(runs_now.pop(now), runs_then.pop(then)))
    # Where the run has changed, the hunks in it may not have.
    hunks_now = {_spot(each, each.text, each.nth): each for run in runs_now.values() for each in run}
    hunks_then = {_spot(each, each.text, each.nth): each for run in runs_then.values() for each in run}
    sources.update({hunks_now[now]: [hunks_then[then]] for now, then in _pair(hunks_now, hunks_then).items()})
    return sources


def _by_run(passages: Iterable[Passage]) -> dict[_Spot, list[Passage]]:
    runs = defaultdict(list)
    for passage in passages:
        runs[_spot(passage, passage.run_text, passage.run_nth)].append(passage)
    return runs


def _pair(present: Iterable[_Spot], earlier: Iterable[_Spot]) -> dict[_Spot, _Spot]:
    """One to one: first the same text between the same lines, then the same text where the base has changed."""
    unpaired = {spot.place: spot for spot in earlier}
    pairs = {}
    strays: dict[tuple[str, str], list[_Spot]] = defaultdict(list)
    for spot in present:
        if twin := unpaired.pop(spot.place, None):
            pairs[spot] = twin
        else:
            strays[spot.path, spot.text].append(spot)
    spare: dict[tuple[str, str], list[_Spot]] = defaultdict(list)
    for spot in unpaired.values():
        spare[spot.path, spot.text].append(spot)
    for key, spots in strays.items():
        if len(spots) <= len(spare[key]):  # With more of them than before, any one might be the new one.
            pairs.update((now, then) for now, then in zip(spots, spare[key], strict=False) if not _moved(now, then))
    return pairs


def _moved(now: _Spot, then: _Spot) -> bool:
    """The same base, yet another place in the declaration: the author moved it, and placement is part of a review."""
    return bool(now.base) and now.base == then.base and (now.start > then.stop or then.start > now.stop)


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
