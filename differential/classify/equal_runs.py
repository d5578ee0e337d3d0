"""Long runs of lines that stand elsewhere in the change: moved lines, and copies."""

from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, compress, count, groupby
from typing import NamedTuple

from differential.classify.ledger import FEWEST_ROWS_SAVED, JUMP, Claim, ClassDraft, Ledger
from differential.classify.moves import REASON, claim_move, may_move
from differential.model.change import NEW, OLD, SIDE_NAMES, Span
from differential.model.kinds import CONTEXT
from differential.model.proof import Copy, Lines, Original, Provenance, Rank, may_vouch
from differential.model.tokens import has_words, split_level

SEED_LINES = 3  # A match is sought from this many equal lines on.
SEED_PLACES = 8  # Places that are tried for one seed. It keeps a file of one repeated line linear.
# All count lines with words in them. Shorter runs are idioms, such as Go's error check, and match by chance.
SHORTEST_MOVE = 3
SHORTEST_MARKED = 2 + 2 * CONTEXT + JUMP + FEWEST_ROWS_SAVED  # Lines of any kind. A shorter move has nothing to skip.
SHORTEST_COPY = {Rank.SOURCE: 8, Rank.EXAMPLE: 8, Rank.TEST: 5, Rank.SNAPSHOT: 5, Rank.DOCS: 4}

_LEVEL_SIGNS = b"0123456789+-"


@dataclass(eq=False)
class Run:
    """Adjacent changed lines, without the blank ones."""

    side: int
    file: str
    provenance: Provenance
    lines: list[int]
    joined: list[bytes]  # The tokens of each.
    used: set[int] = field(default_factory=set)  # The positions of those that can no longer be matched against.

    def __post_init__(self) -> None:
        # Few seeds recur, and a hash that ignores levels rules out the rest before any line is looked at closely.
        rough = [line.translate(None, _LEVEL_SIGNS) for line in self.joined]
        self.seeds = array("q", map(hash, zip(*[rough[at:] for at in range(SEED_LINES)], strict=False)))

    @cached_property
    def levelled(self) -> list[tuple[bytes, int | None]]:
        return list(map(split_level, self.joined))

    @cached_property
    def tokens(self) -> list[bytes]:
        return [tokens for tokens, _ in self.levelled]

    def part(self, start: int, stop: int) -> Lines:
        return Lines(self.side, self.file, self.lines[start], self.lines[stop - 1] + 1)

    def starts(self, seeds: Container[int]) -> Iterator[int]:
        return compress(count(), map(seeds.__contains__, self.seeds))


class _EqualRun(NamedTuple):
    source: Run
    start: int
    length: int


def claim_moved_lines(ledger: Ledger) -> None:
    """Removed lines that stand in the same order among added ones."""
    index = _Seeds(may_move)
    olds = list(_runs(ledger, OLD, claimed_too=False))
    if not olds:
        return
    removed, shared = set(chain.from_iterable(run.seeds for run in olds)), set[int]()
    for run in _runs(ledger, NEW, claimed_too=False):
        if found := removed.intersection(run.seeds):
            index.add(run, run.starts(found))
            shared |= found
    drafts: dict[tuple[str, str], ClassDraft] = {}
    for run in olds:
        done = 0
        for at in run.starts(shared):
            match = index.longest(run, at, SHORTEST_MOVE) if at >= done else None
            if not match or len(run.part(at, at + match.length).numbers) < SHORTEST_MARKED:
                continue
            landing, start, length = match
            landing.used.update(range(start, start + length))
            where = "within" if landing.file == run.file else f"from {ledger.path(OLD, run.file)} to"
            summary = f"Move lines {where} {landing.file}"
            draft = drafts.setdefault((run.file, landing.file), ClassDraft("move", summary, REASON))
            pairs = list(zip(run.lines[at : at + length], landing.lines[start : start + length], strict=True))
            claim_move(ledger, (run.file, landing.file), [pairs], set(), draft, is_whole=False)
            done = at + length


def claim_copies(ledger: Ledger) -> None:
    """Runs that equal one that is read. The first and last line of each are read too: they show where it stands."""
    for side in (NEW, OLD):
        index = _Seeds(may_vouch)
        runs = list(_runs(ledger, side, claimed_too=True))
        times = Counter(chain.from_iterable(run.seeds for run in runs))
        recurring = {seed for seed, number in times.items() if number > 1}
        runs = [run for run in runs if not recurring.isdisjoint(run.seeds)]
        for run in runs:
            if not ledger.is_free(run.part(0, 1)):
                index.add(run, run.starts(recurring))
        drafts: dict[str, ClassDraft] = {}
        for run in sorted(runs, key=lambda run: -run.provenance.rank):
            if not ledger.is_free(run.part(0, 1)):
                continue
            done = 0
            for at in run.starts(recurring):
                if at < done:
                    continue
                match = index.longest(run, at, SHORTEST_COPY[run.provenance.rank])
                if match and not ledger.is_pinned(run.part(at, at + match.length)):
                    _claim_copy(ledger, run, at, match, drafts)
                    done = at + match.length
                else:
                    index.add(run, [at])


def _claim_copy(ledger: Ledger, run: Run, at: int, match: _EqualRun, drafts: dict[str, ClassDraft]) -> None:
    source, start, length = match
    worded = [number for number in range(at, at + length) if has_words(run.tokens[number])]
    first, last = worded[0] + 1, worded[-1]
    verb = "Copies of lines added to" if run.side == NEW else "Lines like those removed from"
    reason = "A long run that is, line for line, one that is read. Its first and last lines are read here."
    draft = drafts.setdefault(source.file, ClassDraft("copy", f"{verb} {ledger.path(run.side, source.file)}", reason))
    edges, source_edges = run.part(first - 1, last + 1), source.part(start + first - at - 1, start + last - at + 1)
    version = ledger.files[source.file].new if run.side == NEW else ledger.files[source.file].old
    original = Original(SIDE_NAMES[run.side], version, source_edges.first, source_edges.stop, source.file)
    proof = Copy(edges, original, (Span(source_edges.first, source_edges.stop, edges.first, edges.stop),))
    inside = source.part(start + first - at, start + last - at)
    stands_for = replace(original, first=inside.first, stop=inside.stop) if run.side == NEW else None
    ledger.claim(run.part(first, last), Claim(draft, proof, original=stands_for))
    for lines in (source_edges, run.part(first - 1, first), run.part(last, last + 1)):
        ledger.pin(lines)
    run.used.update(range(first, last))


def _runs(ledger: Ledger, side: int, claimed_too: bool) -> Iterator[Run]:
    """The runs that are read."""
    for file in ledger.open_files:
        known, provenance = ledger.tokens(side, file), partial(ledger.provenance, side, file)
        has_tests = bool(ledger.analyses[file].versions[side].test_lines)
        for run, claim in ledger.runs(side, file, SHORTEST_MOVE):
            if claim is None or (claimed_too and not (claim.proof or claim.listed)):
                filled = list(filter(known.__getitem__, run.numbers))
                for lines in [list(same) for _, same in groupby(filled, provenance)] if has_tests else [filled]:
                    if len(lines) >= SEED_LINES:
                        yield Run(side, file, provenance(lines[0]), lines, list(map(known.__getitem__, lines)))


class _Seeds:
    def __init__(self, may_match: Callable[[Provenance, Provenance], bool]) -> None:
        self.may_match = may_match
        self.places: dict[tuple[bytes, ...], list[tuple[Run, int]]] = {}

    def add(self, run: Run, starts: Iterable[int]) -> None:
        for at in starts:
            places = self.places.setdefault(tuple(run.tokens[at : at + SEED_LINES]), [])
            if len(places) < SEED_PLACES:
                places.append((run, at))

    def longest(self, run: Run, at: int, shortest: int) -> _EqualRun | None:
        best = None
        seed = tuple(run.tokens[at : at + SEED_LINES])
        places = self.places.get(seed)
        if not places or len(run.lines) - at < shortest or not any(map(has_words, seed)):
            return None
        for source, start in places:
            if self.may_match(source.provenance, run.provenance):
                length = _equal_length(source, start, run, at)
                if length > (best.length if best else 0):
                    best = _EqualRun(source, start, length)
        return best if best and sum(map(has_words, run.tokens[at : at + best.length])) >= shortest else None


def _equal_length(source: Run, start: int, run: Run, at: int) -> int:
    """Lines are equal when their tokens are, and their levels differ by the same amount throughout."""
    most = min((at if source is run else len(source.lines)) - start, len(run.lines) - at)
    shift = None
    for length in range(most):
        (theirs, there), (own, here) = source.levelled[start + length], run.levelled[at + length]
        if theirs != own or start + length in source.used:
            return length
        if there is not None and here is not None:
            shift = here - there if shift is None else shift
            if here - there != shift:
                return length
    return most
