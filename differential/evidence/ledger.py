"""Which evidence has claimed each changed line. A line that nothing claims is read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from differential.edits.study import FileStudy
from differential.model.change import NEW, OLD, FileChange, Rules
from differential.model.classes import FilePolicy, Hold
from differential.model.codebase import Codebase
from differential.model.edit import Rewrite
from differential.model.kinds import ClassKind
from differential.model.proof import Lines, Original, Proof, Site
from differential.model.vouching import Provenance
from differential.packages import PackageChanges
from differential.syntax.declarations import Declaration
from differential.syntax.workers import Workers


@dataclass(eq=False, slots=True)
class ClassDraft:
    """A shape class, before the hunks are cut."""

    kind: ClassKind
    summary: str
    reason: str
    hold: Hold | None = None
    family: int | None = None
    rewrites: tuple[Rewrite, ...] = ()
    is_copy: bool = False
    is_imports: bool = False


@dataclass(eq=False, slots=True)
class Claim:
    """Some lines that share one verdict. With no proof, they are read."""

    draft: ClassDraft | None  # None: each of its hunks is a class of its own.
    proof: Proof | None = None
    moved_with: "Claim | None" = None
    listed: bool = False
    order: int = 0
    original: Original | None = None


class Ledger:
    def __init__(
        self,
        files: Sequence[FileChange],
        policies: Sequence[FilePolicy],
        studies: dict[int, FileStudy],
        workers: Workers,
        rules: Rules,
        codebase: Codebase,
        packages: PackageChanges,
    ) -> None:
        self.rules, self.codebase, self.packages = rules, codebase, packages
        self.files, self.policies, self.studies, self.workers = files, policies, studies, workers
        # For each side of each file: its changed lines, and their claims.
        self.claims: dict[int, tuple[dict[int, Claim | None], ...]] = {
            index: tuple(dict.fromkeys(n for span in files[index].spans for n in span.on(side)) for side in (OLD, NEW))
            for index in studies
        }
        self.renames: dict[int, Claim] = {}  # By file, for the hunk that stands for its change of path.
        # Files that are held share no evidence with any other.
        self.open_files = [index for index in studies if not policies[index].hold]
        self.sites = [site for found in studies.values() for site in found.sites]
        self.families: dict[frozenset[Rewrite], int] = {}
        self.odd_ones: list[tuple[Site, str]] = []  # Each with how it differs.
        # For each side and file, the lines that a copy rests on. They stay read, with their context, in one hunk.
        self.pinned: dict[tuple[int, int], set[int]] = defaultdict(set)
        self._scopes: dict[tuple[int, int], dict[int, Declaration]] = {}

    def tokens(self, side: int, file: int) -> dict[int, bytes]:
        return self.studies[file].versions[side].tokens

    def path(self, side: int, file: int) -> str:
        return self.files[file].new.path if side == NEW else self.files[file].old.path

    def provenance(self, side: int, file: int, line: int) -> Provenance:
        found = Provenance(self.studies[file].language, self.policies[file].rank)
        tests = self.studies[file].versions[side].test_lines
        return found.in_a_test() if tests and any(first <= line < stop for first, stop in tests) else found

    def is_free(self, lines: Lines) -> bool:
        """They are all changed, and none is claimed."""
        claims = self.claims[lines.file][lines.side]
        return not any(claims.get(line, True) for line in lines.numbers)

    def claim(self, lines: Lines, claim: Claim | None) -> None:
        self.claims[lines.file][lines.side].update(dict.fromkeys(lines.numbers, claim))

    def claim_free(self, lines: Lines, claim: Claim) -> None:
        """Those of the lines that are changed and have no claim."""
        claims = self.claims[lines.file][lines.side]
        claims.update({line: claim for line in lines.numbers if not claims.get(line, True)})

    def pin(self, lines: Lines) -> None:
        self.pinned[lines[:2]].update(lines.numbers)

    def is_pinned(self, lines: Lines) -> bool:
        return not self.pinned[lines[:2]].isdisjoint(lines.numbers)

    def site_is_free(self, site: Site) -> bool:
        return all(map(self.is_free, site.lines))

    def claim_site(self, site: Site, draft: ClassDraft | None, proof: Proof | None = None) -> None:
        """The two sides of a site in a move stand far apart, so each has a claim that names the other."""
        old = new = Claim(draft, proof)
        if site.move and len(list(site.lines)) == 2:
            new = old.moved_with = Claim(draft, proof, old)
        for lines in site.lines:
            self.claim(lines, new if lines.side == NEW else old)

    def runs_in(self, lines: Lines) -> Iterator[tuple[Lines, Claim | None]]:
        """Each run of these changed lines that has the same claim."""
        side, file, first, _ = lines
        for claim, run in groupby(map(self.claims[file][side].__getitem__, lines.numbers)):
            stop = first + len(list(run))
            yield Lines(side, file, first, stop), claim
            first = stop

    def runs(self, side: int, file: int) -> Iterator[tuple[Lines, Claim | None]]:
        for span in self.files[file].spans:
            yield from self.runs_in(Lines(side, file, span[2 * side], span[2 * side + 1]))

    def declaration_at(self, side: int, file: int, line: int) -> Declaration | None:
        """The innermost one that holds this changed line."""
        if (side, file) not in self._scopes:
            found = self.studies[file].versions[side].declarations
            self._scopes[side, file] = {
                n: each for each in found if each.is_scope for n in range(each.first, each.stop)
            }
        return self._scopes[side, file].get(line)
