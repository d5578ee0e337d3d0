"""Long runs of lines that stand elsewhere in the change: moved statements, and copies."""

from collections.abc import Iterator
from typing import NamedTuple

from differential.evidence.ledger import AUTHORITY, NEW, OLD, Claim, Ledger, Lines, Shape
from differential.evidence.moves import claim_move
from differential.model.tokens import has_words, unlevelled

SEED_ROWS = 3  # A match is sought from this many equal rows on.
SEED_PLACES = 8  # Places that are tried for one seed. It keeps a file of one repeated line linear.
# All count lines with words in them. Shorter runs are idioms, such as Go's error check, and match by chance.
SHORTEST_MOVE = 3
SHORTEST_COPY = {"source": 8, "test": 5, "snapshot": 5, "docs": 4}


class Run(NamedTuple):
    """Adjacent changed lines, without the blank ones."""

    side: int
    file: int
    lines: list[int]
    rows: list[bytes]
    levels: list[int | None]
    used: list[bool]  # Rows that can no longer be matched against.

    def part(self, start: int, stop: int) -> Lines:
        return Lines(self.side, self.file, self.lines[start], self.lines[stop - 1] + 1)


class Match(NamedTuple):
    source: Run
    start: int
    length: int


def claim_moved_statements(ledger: Ledger) -> None:
    """Removed lines that stand in the same order among added ones. Their landing is read."""
    index = _Index(ledger)
    for run in _runs(ledger, NEW, claimed_too=False):
        index.add(run, 0, len(run.rows))
    shapes: dict[tuple[int, int], Shape] = {}
    for run in _runs(ledger, OLD, claimed_too=False) if index.places else ():
        at = 0
        while at + SEED_ROWS <= len(run.rows):
            match = index.longest(run, at, SHORTEST_MOVE)
            if not match:
                at += 1
                continue
            landing, start, length = match
            landing.used[start : start + length] = [True] * length
            where = "within" if landing.file == run.file else f"from {ledger.path(OLD, run.file)} to"
            summary = f"Move lines {where} {ledger.path(NEW, landing.file)}"
            reason = "These lines stand in the same order at their landing, which is read."
            shape = shapes.setdefault((run.file, landing.file), Shape("move", summary, reason))
            claim_move(ledger, run.part(at, at + length), landing.part(start, start + length), shape, unread=False)
            at += length


def claim_copies(ledger: Ledger, side: int) -> None:
    """Runs that equal one that is read. The first and last line of each are read too: they show where it stands."""
    index = _Index(ledger)
    runs = list(_runs(ledger, side, claimed_too=True))
    for run in runs:
        if not ledger.is_free(run.part(0, 1)):
            index.add(run, 0, len(run.rows))
    shapes: dict[int, Shape] = {}
    for run in sorted(runs, key=lambda run: -AUTHORITY[ledger.roles[run.file]]):
        at = 0 if ledger.is_free(run.part(0, 1)) else len(run.rows)
        while at + SEED_ROWS <= len(run.rows):
            match = index.longest(run, at, SHORTEST_COPY[ledger.roles[run.file]])
            if not match:
                index.add(run, at, at + SEED_ROWS)
                at += 1
                continue
            source, start, length = match
            first, last = _inner(run.rows, at, at + length)
            verb = "Copies of lines added to" if side == NEW else "Lines like those removed from"
            reason = "A long run that is, line for line, one that is read. Its first and last lines are read here."
            shape = shapes.setdefault(source.file, Shape("copy", f"{verb} {ledger.path(side, source.file)}", reason))
            shown = source.part(start + first - at, start + last - at)
            ledger.claim(run.part(first, last), Claim(shape, "repeat", (shown,)))
            ledger.copied[side, source.file].update(range(shown.first, shown.stop))
            run.used[first:last] = [True] * (last - first)
            at += length


def _inner(rows: list[bytes], start: int, stop: int) -> tuple[int, int]:
    """What lies between the first and the last row that has words."""
    worded = [at for at in range(start, stop) if has_words(rows[at])]
    return worded[0] + 1, worded[-1]


def _runs(ledger: Ledger, side: int, claimed_too: bool) -> Iterator[Run]:
    """The runs that are read."""
    for file in ledger.open_files:
        known = ledger.rows(side, file)
        for run, claim in ledger.runs(side, file):
            if run.stop - run.first >= SHORTEST_MOVE and (claim is None or (claimed_too and not claim.why)):
                lines = [line for line in range(run.first, run.stop) if known[line]]
                pairs = [unlevelled(known[line]) for line in lines]
                if lines:
                    yield Run(side, file, lines, [p[0] for p in pairs], [p[1] for p in pairs], [False] * len(lines))


class _Index:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.places: dict[tuple[bytes, ...], list[tuple[Run, int]]] = {}

    def add(self, run: Run, start: int, stop: int) -> None:
        for at in range(start, stop - SEED_ROWS + 1):
            places = self.places.setdefault(tuple(run.rows[at : at + SEED_ROWS]), [])
            if len(places) < SEED_PLACES:
                places.append((run, at))

    def longest(self, run: Run, at: int, shortest: int) -> Match | None:
        best = None
        seed = tuple(run.rows[at : at + SEED_ROWS])
        places = self.places.get(seed)
        if not places or not any(map(has_words, seed)):
            return None
        for source, start in places:
            if self.ledger.can_vouch(source.file, run.file):
                length = _equal_length(source, start, run, at)
                if length > (best.length if best else 0):
                    best = Match(source, start, length)
        return best if best and sum(map(has_words, run.rows[at : at + best.length])) >= shortest else None


def _equal_length(source: Run, start: int, run: Run, at: int) -> int:
    """Rows are equal when their tokens are, and their levels differ by the same amount throughout."""
    most = min((at if source is run else len(source.rows)) - start, len(run.rows) - at)
    shift = None
    for length in range(most):
        there, here = source.levels[start + length], run.levels[at + length]
        if source.used[start + length] or source.rows[start + length] != run.rows[at + length]:
            return length
        if there is not None and here is not None:
            shift = here - there if shift is None else shift
            if here - there != shift:
                return length
    return most
