"""Which evidence has claimed each changed line. A line that nothing claims is read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from differential.edits.sites import FileFacts, Site
from differential.model.change import Change
from differential.model.classes import FilePolicy, Hold
from differential.model.plan import ClassKind, Role, Why
from differential.syntax.declarations import Declaration

OLD, NEW = 0, 1

# Tests and docs never vouch for source.
AUTHORITY: dict[Role, int] = {"source": 3, "test": 2, "snapshot": 1, "docs": 0}


@dataclass(eq=False, slots=True)
class Shape:
    """A class in the making."""

    kind: ClassKind
    summary: str
    reason: str
    hold: Hold | None = None
    family: int | None = None


@dataclass(eq=False, slots=True)
class Claim:
    """Some lines that share one verdict."""

    shape: Shape | None  # None: each of its hunks is a class of its own.
    why: Why | None = None
    shown_by: Sequence["Claim | Lines"] = ()
    moved_with: "Claim | None" = None
    hunks: list[int] = field(default_factory=list)  # Filled in when the hunks are cut.


@dataclass(frozen=True, slots=True)
class Lines:
    side: int
    file: int
    first: int
    stop: int


class Ledger:
    def __init__(
        self, change: Change, policies: Sequence[FilePolicy], roles: Sequence[Role], facts: dict[int, FileFacts]
    ) -> None:
        self.files, self.policies, self.roles, self.facts = change.files, policies, roles, facts
        # For each side of each file: its changed lines, and their claims.
        self.claims: dict[int, tuple[dict[int, Claim | None], ...]] = {
            index: tuple(
                dict.fromkeys(
                    line for span in self.files[index].spans for line in range(span[2 * side], span[2 * side + 1])
                )
                for side in (OLD, NEW)
            )
            for index in facts
        }
        # Files that are held share no evidence with any other.
        self.open_files = [index for index in facts if not policies[index].hold]
        # For each side and file, the lines that a copy points at. They stay one hunk.
        self.copied: dict[tuple[int, int], set[int]] = defaultdict(set)
        self._scopes: dict[tuple[int, int], dict[int, Declaration]] = {}

    def rows(self, side: int, file: int) -> dict[int, bytes]:
        return self.facts[file].sides[side].rows

    def path(self, side: int, file: int) -> str:
        return self.files[file].new.path if side == NEW else self.files[file].old.path

    def can_vouch(self, file: int, other: int) -> bool:
        same_dialect = self.facts[file].dialect == self.facts[other].dialect
        return same_dialect and AUTHORITY[self.roles[file]] >= AUTHORITY[self.roles[other]]

    def is_free(self, lines: Lines) -> bool:
        """They are all changed, and none is claimed."""
        claims = self.claims[lines.file][lines.side]
        return not any(claims.get(line, True) for line in range(lines.first, lines.stop))

    def claim(self, lines: Lines, claim: Claim) -> None:
        claims = self.claims[lines.file][lines.side]
        for line in range(lines.first, lines.stop):
            claims[line] = claim

    def is_copied(self, lines: Lines) -> bool:
        return not self.copied[lines.side, lines.file].isdisjoint(range(lines.first, lines.stop))

    def site_is_free(self, site: Site) -> bool:
        return all(map(self.is_free, lines_of(site)))

    def claim_site(self, site: Site, claim: Claim) -> Claim:
        for lines in lines_of(site):
            self.claim(lines, claim)
        return claim

    def runs(self, side: int, file: int) -> Iterator[tuple[Lines, Claim | None]]:
        """Each run of changed lines that have the same claim."""
        claims = self.claims[file][side]
        for span in self.files[file].spans:
            first = span[2 * side]
            for claim, run in groupby(map(claims.__getitem__, range(first, span[2 * side + 1]))):
                stop = first + len(list(run))
                yield Lines(side, file, first, stop), claim
                first = stop

    def declaration_at(self, side: int, file: int, line: int) -> Declaration | None:
        """The innermost one that holds this changed line."""
        if (side, file) not in self._scopes:
            self._scopes[side, file] = {
                inside: found
                for found in self.facts[file].sides[side].declarations
                if found.holds_code
                for inside in range(found.first, found.stop)
            }
        return self._scopes[side, file].get(line)

    def start_of(self, site: Site) -> tuple[int, int, int]:
        """Its first line as side, file and line; on the new side if it has one."""
        lines = max(lines_of(site), key=lambda lines: lines.side)
        return lines.side, lines.file, lines.first


def lines_of(site: Site) -> Iterator[Lines]:
    for old_start, old_stop, new_start, new_stop in site.spans:
        if old_stop > old_start:
            yield Lines(OLD, site.old_file, old_start, old_stop)
        if new_stop > new_start:
            yield Lines(NEW, site.new_file, new_start, new_stop)
