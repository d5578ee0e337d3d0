"""Long runs of lines that stand elsewhere in the change: moved lines, and copies."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from differential.evidence.ledger import Claim, ClassDraft, Ledger
from differential.evidence.moves import REASON, claim_move, may_move
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Copy, Lines, Original
from differential.model.tokens import has_words, split_level
from differential.model.vouching import Provenance, Rank, may_vouch

SEED_LINES = 3  # A match is sought from this many equal lines on.
SEED_PLACES = 8  # Places that are tried for one seed. It keeps a file of one repeated line linear.
# All count lines with words in them. Shorter runs are idioms, such as Go's error check, and match by chance.
SHORTEST_MOVE = 3
SHORTEST_COPY = {Rank.SOURCE: 8, Rank.EXAMPLE: 8, Rank.TEST: 5, Rank.SNAPSHOT: 5, Rank.DOCS: 4}


class Run(NamedTuple):
    """Adjacent changed lines, without the blank ones."""

    side: int
    file: int
    provenance: Provenance
    lines: list[int]
    tokens: list[bytes]
    levels: list[int | None]
    used: list[bool]  # Lines that can no longer be matched against.

    def part(self, start: int, stop: int) -> Lines:
        return Lines(self.side, self.file, self.lines[start], self.lines[stop - 1] + 1)


class Match(NamedTuple):
    source: Run
    start: int
    length: int


def claim_moved_lines(ledger: Ledger) -> None:
    """Removed lines that stand in the same order among added ones."""
    index = _Index(may_move)
    for run in _runs(ledger, NEW, claimed_too=False):
        index.add(run, 0, len(run.lines))
    drafts: dict[tuple[int, int], ClassDraft] = {}
    for run in _runs(ledger, OLD, claimed_too=False) if index.places else ():
        at = 0
        while at + SEED_LINES <= len(run.lines):
            match = index.longest(run, at, SHORTEST_MOVE)
            if not match:
                at += 1
                continue
            landing, start, length = match
            landing.used[start : start + length] = [True] * length
            where = "within" if landing.file == run.file else f"from {ledger.path(OLD, run.file)} to"
            summary = f"Move lines {where} {ledger.path(NEW, landing.file)}"
            draft = drafts.setdefault((run.file, landing.file), ClassDraft("move", summary, REASON))
            pairs = list(zip(run.lines[at : at + length], landing.lines[start : start + length], strict=True))
            # What follows a statement counts as much as what comes before it, so the last line is read too.
            claim_move(ledger, (run.file, landing.file), [pairs], {pairs[-1]}, draft, is_whole=False)
            at += length


def claim_copies(ledger: Ledger) -> None:
    """Runs that equal one that is read. The first and last line of each are read too: they show where it stands."""
    for side in (NEW, OLD):
        index = _Index(may_vouch)
        runs = list(_runs(ledger, side, claimed_too=True))
        for run in runs:
            if not ledger.is_free(run.part(0, 1)):
                index.add(run, 0, len(run.lines))
        drafts: dict[int, ClassDraft] = {}
        for run in sorted(runs, key=lambda run: -run.provenance.rank):
            at = 0 if ledger.is_free(run.part(0, 1)) else len(run.lines)
            while at + SEED_LINES <= len(run.lines):
                match = index.longest(run, at, SHORTEST_COPY[run.provenance.rank])
                if match and not ledger.is_pinned(run.part(at, at + match.length)):
                    _claim_copy(ledger, run, at, match, drafts)
                    at += match.length
                else:
                    index.add(run, at, at + SEED_LINES)
                    at += 1


def _claim_copy(ledger: Ledger, run: Run, at: int, match: Match, drafts: dict[int, ClassDraft]) -> None:
    source, start, length = match
    worded = [number for number in range(at, at + length) if has_words(run.tokens[number])]
    first, last = worded[0] + 1, worded[-1]
    verb = "Copies of lines added to" if run.side == NEW else "Lines like those removed from"
    reason = "A long run that is, line for line, one that is read. Its first and last lines are read here."
    draft = drafts.setdefault(source.file, ClassDraft("copy", f"{verb} {ledger.path(run.side, source.file)}", reason))
    edges, source_edges = run.part(first - 1, last + 1), source.part(start + first - at - 1, start + last - at + 1)
    version = ledger.files[source.file].new if run.side == NEW else ledger.files[source.file].old
    original = Original(run.side, version, source_edges.first, source_edges.stop, source.file)
    proof = Copy(edges, original, (Span(*source_edges[2:], *edges[2:]),))
    inside = source.part(start + first - at, start + last - at)
    stands_for = original._replace(first=inside.first, stop=inside.stop) if run.side == NEW else None
    ledger.claim(run.part(first, last), Claim(draft, proof, original=stands_for))
    for lines in (source_edges, run.part(first - 1, first), run.part(last, last + 1)):
        ledger.pin(lines)
    run.used[first:last] = [True] * (last - first)


def _runs(ledger: Ledger, side: int, claimed_too: bool) -> Iterator[Run]:
    """The runs that are read."""
    for file in ledger.open_files:
        known = ledger.tokens(side, file)
        has_tests = bool(ledger.studies[file].versions[side].test_lines)
        for run, claim in ledger.runs(side, file):
            if run.stop - run.first >= SHORTEST_MOVE and (
                claim is None or (claimed_too and not (claim.proof or claim.listed))
            ):
                filled = filter(known.__getitem__, run.numbers)
                for _, same in groupby(filled, lambda n: has_tests and ledger.provenance(side, run.file, n)):  # noqa: B023
                    lines = list(same)
                    tokens, levels = map(list, zip(*(split_level(known[line]) for line in lines), strict=True))
                    yield Run(
                        side, file, ledger.provenance(side, file, lines[0]), lines, tokens, levels, [False] * len(lines)
                    )


class _Index:
    def __init__(self, may_match: Callable[[Provenance, Provenance], bool]) -> None:
        self.may_match = may_match
        self.places: dict[tuple[bytes, ...], list[tuple[Run, int]]] = {}

    def add(self, run: Run, start: int, stop: int) -> None:
        for at in range(start, stop - SEED_LINES + 1):
            places = self.places.setdefault(tuple(run.tokens[at : at + SEED_LINES]), [])
            if len(places) < SEED_PLACES:
                places.append((run, at))

    def longest(self, run: Run, at: int, shortest: int) -> Match | None:
        best = None
        seed = tuple(run.tokens[at : at + SEED_LINES])
        places = self.places.get(seed)
        if not places or not any(map(has_words, seed)):
            return None
        for source, start in places:
            if self.may_match(source.provenance, run.provenance):
                length = _equal_length(source, start, run, at)
                if length > (best.length if best else 0):
                    best = Match(source, start, length)
        return best if best and sum(map(has_words, run.tokens[at : at + best.length])) >= shortest else None


def _equal_length(source: Run, start: int, run: Run, at: int) -> int:
    """Lines are equal when their tokens are, and their levels differ by the same amount throughout."""
    most = min((at if source is run else len(source.lines)) - start, len(run.lines) - at)
    shift = None
    for length in range(most):
        there, here = source.levels[start + length], run.levels[at + length]
        if source.used[start + length] or source.tokens[start + length] != run.tokens[at + length]:
            return length
        if there is not None and here is not None:
            shift = here - there if shift is None else shift
            if here - there != shift:
                return length
    return most
