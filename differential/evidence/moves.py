"""Declarations that moved, within a file or to another, and the edits made to them on the way."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from differential.edits.cutting import cut
from differential.edits.edits import edits_of
from differential.edits.sites import Site, may_have_moved
from differential.evidence.landings import means_the_same
from differential.evidence.ledger import NEW, OLD, Claim, Ledger, Lines, Shape
from differential.model.change import Span
from differential.model.tokens import has_words, levelled_together, unlevelled
from differential.syntax.declarations import Declaration
from differential.syntax.parsed import language_for, sides_of

SAME_SHARE = 0.6  # With fewer lines in common it was rewritten, and is better read whole.
SAME_NAME_SHARE = 0.4  # Under its old name, less is needed to know it again.
FEWEST_LINES_UNDER_A_NEW_NAME = 4  # Shorter declarations are alike by chance.
COMMON_ROW = 20  # A line in more declarations than this does not tell which one it came from.
CANDIDATES = 3  # Origins that are aligned with each landing.


class End(NamedTuple):
    """A declaration at one end of a possible move."""

    file: int
    declaration: Declaration
    lines: list[int]  # Those that are not blank.
    rows: list[bytes]


def claim_moved_declarations(ledger: Ledger) -> list[Site]:
    """Returns the sites of the edits inside them, which are left unclaimed."""
    origins, landings = list(_ends(ledger, OLD)), list(_ends(ledger, NEW))
    mover = _Mover(ledger)
    for origin, landing in _matches(ledger, origins, landings):
        if mover.is_free(OLD, origin) and mover.is_free(NEW, landing):
            mover.move(origin, landing)
    return mover.sites


def _ends(ledger: Ledger, side: int) -> Iterator[End]:
    for file in ledger.open_files:
        rows, declarations = ledger.facts[file].sides[side]
        changed = set(ledger.claims[file][side]) if declarations else set()
        for found in declarations:
            if may_have_moved(found, changed):
                lines = [line for line in range(found.first, found.stop) if rows[line]]
                yield End(file, found, lines, [rows[line] for line in lines])


def _matches(ledger: Ledger, origins: list[End], landings: list[End]) -> list[tuple[End, End]]:
    """Likely pairs, the one with the most in common first."""
    plain = [[unlevelled(row)[0] for row in end.rows] for end in origins]
    holders: dict[bytes, list[int]] = defaultdict(list)
    by_name: dict[str, list[int]] = defaultdict(list)
    for number, rows in enumerate(plain):
        by_name[origins[number].declaration.name].append(number)
        for row in dict.fromkeys(filter(has_words, rows)):
            holders[row].append(number)
    scored: list[tuple[float, int, End, End]] = []
    for landing in landings if origins else ():
        rows, name = [unlevelled(row)[0] for row in landing.rows], landing.declaration.name
        voters = [*(holders.get(row, []) for row in dict.fromkeys(rows)), *[by_name.get(name, [])] * 2]
        votes = Counter(number for numbers in voters if len(numbers) <= COMMON_ROW for number in numbers)
        for number, _ in votes.most_common(CANDIDATES):
            origin = origins[number]
            if not ledger.can_vouch(landing.file, origin.file):
                continue
            share = Indel.normalized_similarity(
                *([row for row in end if has_words(row)] for end in (plain[number], rows))
            )
            same_name = origin.declaration.name == name
            long_enough = sum(map(has_words, rows)) >= FEWEST_LINES_UNDER_A_NEW_NAME
            if share >= SAME_NAME_SHARE if same_name else share >= SAME_SHARE and long_enough:
                scored.append((-share * len(rows) - same_name, len(scored), origin, landing))
    return [(origin, landing) for *_, origin, landing in sorted(scored)]


class _Mover:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.sites: list[Site] = []
        self.taken: set[tuple[int, int, int]] = set()
        self.sides = cache(lambda file: sides_of(ledger.files[file], language_for(ledger.files[file])))

    def is_free(self, side: int, end: End) -> bool:
        claims = self.ledger.claims[end.file][side]
        return (side, end.file, end.declaration.head) not in self.taken and not any(map(claims.get, end.lines))

    def move(self, origin: End, landing: End) -> None:
        if self._in_place(origin, landing):
            self.taken |= {(OLD, origin.file, origin.declaration.head), (NEW, landing.file, landing.declaration.head)}
            return
        unread = self._same_scope(origin, landing)
        olds, news = (end.rows if unread else levelled_together(*end.rows) for end in (origin, landing))
        blocks = [Span(*op[1:]) for op in Indel.opcodes(olds, news).as_list() if op[0] == "equal"]
        shape = self._shape(origin, landing, unread)
        edges = [Span(0, 0, 0, 0), *blocks, Span(len(olds), len(olds), len(news), len(news))]
        gaps = [Span(a.old_stop, b.old_start, a.new_stop, b.new_start) for a, b in pairwise(edges)]
        is_shown = [self._take_gap(origin, landing, gap, unread) for gap in gaps]
        for number, block in enumerate(blocks):
            # Where a line was dropped, the landing shows nothing of it. So the lines round the spot are read.
            pairs = zip(origin.lines[slice(*block[:2])], landing.lines[slice(*block[2:])], strict=True)
            kept = list(pairs)[not is_shown[number] : None if is_shown[number + 1] else -1]
            self._claim_pairs(origin.file, landing.file, kept, shape, unread)

    def _in_place(self, origin: End, landing: End) -> bool:
        """Both heads are in one of git's hunks, and the sites there say more than a move would."""
        span = self.ledger.files[origin.file].span_of_old(origin.declaration.head)
        return origin.file == landing.file and span.new_start <= landing.declaration.head < span.new_stop

    def _same_scope(self, origin: End, landing: End) -> bool:
        files, roles, dialect = self.ledger.files, self.ledger.roles, self.ledger.facts[origin.file].dialect
        ends = files[origin.file], origin.declaration, files[landing.file], landing.declaration
        return roles[origin.file] == roles[landing.file] and means_the_same(dialect, *ends)

    def _shape(self, origin: End, landing: End, unread: bool) -> Shape:
        name, path = landing.declaration.name, self.ledger.path(NEW, landing.file)
        summary = f"Move {name} {'within' if origin.file == landing.file else 'to'} {path}"
        if unread:
            return Shape(
                "move", summary, "These lines of a whole declaration stand in the same order at the other end."
            )
        return Shape("move", summary, "These lines stand in the same order at their landing, which is read.")

    def _take_gap(self, origin: End, landing: End, gap: Span, unread: bool) -> bool:
        """Record what differs between two equal blocks. Returns whether the landing shows the difference."""
        olds, news = origin.lines[slice(*gap[:2])], landing.lines[slice(*gap[2:])]
        if not news:
            return not olds
        new = Lines(NEW, landing.file, news[0], news[-1] + 1)
        old = Lines(OLD, origin.file, olds[0], olds[-1] + 1) if olds else None
        if not self.ledger.is_free(new) or (old and not self.ledger.is_free(old)):
            return False
        if old and unread:
            sides = self.sides(origin.file)[OLD], self.sides(landing.file)[NEW]
            for piece in cut(*sides, Span(old.first, old.stop, new.first, new.stop)):
                edits = edits_of(*sides, piece, self.ledger.roles[landing.file])
                self.sites.append(Site(origin.file, landing.file, (piece,), edits, landing.declaration.name))
        return True

    def _claim_pairs(
        self, old_file: int, new_file: int, pairs: list[tuple[int, int]], shape: Shape, unread: bool
    ) -> None:
        """Git may have matched a line with one that stays, so the pairs are claimed a run at a time."""
        ledger = self.ledger
        runs: list[tuple[Lines, Lines]] = []
        for old_line, new_line in pairs:
            here = Lines(OLD, old_file, old_line, old_line + 1), Lines(NEW, new_file, new_line, new_line + 1)
            reach = [Lines(b.side, b.file, a.stop, b.stop) for a, b in zip(runs[-1], here, strict=True)] if runs else []
            free = [ledger.is_free(lines) for lines in reach]
            is_bracket = not has_words(ledger.rows(NEW, new_file)[new_line])
            if runs and (all(free) or (any(free) and is_bracket)):
                old, new = (
                    Lines(last.side, last.file, last.first, more.stop) if fits else last
                    for last, more, fits in zip(runs[-1], reach, free, strict=True)
                )
                runs[-1] = old, new
            elif all(map(ledger.is_free, here)):
                runs.append(here)
        for old, new in runs:
            claim_move(ledger, old, new, shape, unread)


def claim_move(ledger: Ledger, old: Lines, new: Lines, shape: Shape, unread: bool) -> None:
    origin = Claim(shape, "move")
    landing = Claim(shape, "move") if unread else Claim(None)
    origin.moved_with, landing.moved_with = landing, origin
    ledger.claim(old, origin)
    ledger.claim(new, landing)
