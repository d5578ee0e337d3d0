"""Which evidence has claimed each changed line. A line that nothing claims is read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from differential.analyse.file import FileAnalysis
from differential.analyse.syntax.declarations import Declaration
from differential.analyse.workers import Workers
from differential.findings.finding import Finding
from differential.findings.packages import PackageChanges
from differential.model.change import NEW, OLD, Codebase, FileChange, Rules, Span
from differential.model.classification import FilePolicy
from differential.model.edit import Rewrite
from differential.model.plan import ShapeClass
from differential.model.proof import Lines, Original, Proof, Provenance, Site
from differential.text import count

JUMP = 2  # Rows that it costs to break off and go on elsewhere: a heading, and finding one's bearings.
FEWEST_ROWS_SAVED = 3  # A marker that saves fewer is not worth interrupting the code for.


class ClassDraft(ShapeClass):
    """A class before the hunks are cut, and so with none. Two that say the same are still two classes."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__


@dataclass(eq=False, slots=True)
class Claim:
    """Some lines that share one verdict. With no proof, they are read."""

    draft: ClassDraft | None  # None: each of its hunks is a class of its own.
    proof: Proof | None = None
    moved_with: "Claim | None" = None
    listed: bool = False
    is_prose: bool = False  # It is listed as such. Its tokens alone would not tell that of a docstring.
    order: int = 0
    original: Original | None = None


Claims = dict[int, Claim | None]  # For each changed line on one side of a file.


def is_new_work(claim: Claim | None) -> bool:
    return claim is None or (not claim.proof and not claim.listed and (not claim.draft or claim.draft.kind == "unique"))


def is_drawn(claim: Claim | None) -> bool:
    """It is read with its context."""
    return claim is None or not (claim.proof or claim.listed)


def _runs_of(claims: Claims, first: int, stop: int) -> list[tuple[Claim | None, int]]:
    """Each run of these changed lines that has the same claim, with the line after it."""
    if first == stop:
        return []
    runs, claim = [], claims[first]
    for line in range(first + 1, stop):
        if claims[line] is not claim:
            runs.append((claim, line))
            claim = claims[line]
    runs.append((claim, stop))
    return runs


def claim_lines(sides: Sequence[Claims], site: Site, claim: Claim) -> None:
    """All of a site's lines, given the claims on both sides of its file."""
    olds, news = sides
    for old_start, old_stop, new_start, new_stop in site.spans:
        for line in range(old_start, old_stop):
            olds[line] = claim
        for line in range(new_start, new_stop):
            news[line] = claim


def _are_free(claims: Claims, first: int, stop: int) -> bool:
    for line in range(first, stop):  # noqa: SIM110 - A generator would take three times as long.
        if claims.get(line, True):
            return False
    return True


class Ledger:
    def __init__(
        self,
        files: Mapping[str, FileChange],
        policies: Mapping[str, FilePolicy],
        analyses: dict[str, FileAnalysis],
        workers: Workers,
        rules: Rules,
        codebase: Codebase,
        packages: PackageChanges,
    ) -> None:
        self.rules, self.codebase, self.packages = rules, codebase, packages
        self.files, self.policies, self.analyses, self.workers = files, policies, analyses, workers
        numbers = list(range(max((max(files[path].spans[-1]) for path in analyses), default=0)))
        self.claims = {
            at: (_unclaimed(files[at], OLD, numbers), _unclaimed(files[at], NEW, numbers)) for at in analyses
        }
        self.renames: dict[str, Claim] = {}  # By file, for the hunk that stands for its change of path.
        # Files that are held share no evidence with any other.
        self.open_files = [path for path in analyses if not policies[path].hold]
        self.sites = [site for found in analyses.values() for site in found.sites]
        self.families: dict[frozenset[Rewrite], int] = {}
        self.successors: dict[Lines, Lines] = {}  # For removed code that is read, where its replacement starts.
        self.odd_ones: list[Finding] = []
        # For each side and file, the lines that a copy rests on. They stay read, with their context, in one hunk.
        self.pinned: dict[tuple[int, str], set[int]] = defaultdict(set)
        self._scopes: dict[tuple[int, str], list[Declaration | None]] = {}

    @property
    def cut_short(self) -> tuple[str, ...]:
        written = (path for path, file in self.files.items() if file.spans and not self.policies[path].generated)
        bulk = sum(path not in self.analyses for path in written)
        return (f"{count(bulk, 'large data file')} got no search for repeats.",) if bulk else ()

    def tokens(self, side: int, file: str) -> dict[int, bytes]:
        return self.analyses[file].versions[side].tokens

    def path(self, side: int, file: str) -> str:
        return self.files[file].new.path if side == NEW else self.files[file].old.path

    def provenance(self, side: int, file: str, line: int) -> Provenance:
        found = Provenance(self.analyses[file].language, self.policies[file].rank)
        tests = self.analyses[file].versions[side].test_lines
        return found.in_a_test() if tests and any(first <= line < stop for first, stop in tests) else found

    def provenance_of(self, lines: Lines) -> Provenance:
        return self.provenance(lines.side, lines.file, lines.first)

    def is_free(self, lines: Lines) -> bool:
        """They are all changed, and none is claimed."""
        side, file, first, stop = lines
        return _are_free(self.claims[file][side], first, stop)

    def claim(self, lines: Lines, claim: Claim | None) -> None:
        side, file, first, stop = lines
        claims = self.claims[file][side]
        for line in range(first, stop):
            claims[line] = claim

    def claim_free(self, lines: Lines, claim: Claim) -> None:
        """Those of the lines that are changed and have no claim."""
        claims = self.claims[lines.file][lines.side]
        claims.update({line: claim for line in lines.numbers if not claims.get(line, True)})

    def pin(self, lines: Lines) -> None:
        self.pinned[lines.side, lines.file].update(lines.numbers)

    def is_pinned(self, lines: Lines) -> bool:
        pinned = self.pinned.get((lines.side, lines.file))
        return bool(pinned and not pinned.isdisjoint(lines.numbers))

    def site_is_pinned(self, site: Site) -> bool:
        has_pins = self.pinned.get((OLD, site.file)) or self.pinned.get((NEW, site.file))
        return bool(has_pins) and any(map(self.is_pinned, site.lines))

    def site_is_free(self, site: Site) -> bool:
        olds, news = self.claims[site.file]
        for old_start, old_stop, new_start, new_stop in site.spans:
            if not (_are_free(olds, old_start, old_stop) and _are_free(news, new_start, new_stop)):
                return False
        return True

    def claim_site(self, site: Site, draft: ClassDraft | None, proof: Proof | None = None) -> None:
        claim_lines(self.claims[site.file], site, Claim(draft, proof))

    def runs(self, side: int, file: str, shortest: int = 1) -> Iterator[tuple[Lines, Claim | None]]:
        """Each run of changed lines that has the same claim."""
        claims = self.claims[file][side]
        for span in self.files[file].spans:
            first, end = span.new if side == NEW else span.old
            if end - first < shortest:
                continue
            for claim, stop in _runs_of(claims, first, end):
                if stop - first >= shortest:
                    yield Lines(side, file, first, stop), claim
                first = stop

    def declaration_at(self, side: int, file: str, line: int) -> Declaration | None:
        """The innermost one that holds this changed line."""
        by_line = self._scopes.get((side, file))
        if by_line is None:
            scopes = [each for each in self.analyses[file].versions[side].declarations if each.is_scope]
            by_line = self._scopes[side, file] = [None] * max((each.stop for each in scopes), default=0)
            for each in scopes:
                by_line[each.first : each.stop] = [each] * (each.stop - each.first)
        return by_line[line] if line < len(by_line) else None


def _unclaimed(file: FileChange, side: int, numbers: list[int]) -> Claims:
    """All files share the `numbers`, which would otherwise take as much memory as the claims do."""
    ranges = (span.on(side) for span in file.spans)
    return dict.fromkeys(chain.from_iterable(numbers[lines.start : lines.stop] for lines in ranges))


class ClaimedSpan(NamedTuple):
    """Some changed lines with one claim, as they would stand in a diff."""

    span: Span
    claim: Claim | None
    first_row: int  # In a unified diff that has the whole file as context.
    stop_row: int

    @property
    def rows(self) -> int:
        return self.stop_row - self.first_row


Runs = Sequence[tuple[Claim | None, int]]


def parts_of(spans: Sequence[Span], sides: Sequence[Claims]) -> list[ClaimedSpan]:
    """Of one file, given git's hunks and the claims on each side."""
    parts, added = [], 0
    for whole in spans:
        old_start, old_stop, new_start, new_stop = whole
        olds, news = _runs_of(sides[OLD], old_start, old_stop), _runs_of(sides[NEW], new_start, new_stop)
        runs = olds + news
        is_whole = len(runs) == 1 or (len(runs) == 2 and runs[0][0] is runs[1][0])
        row = old_start + added
        for span, claim in ((whole, runs[0][0]),) if is_whole else _cut(whole, olds, news):
            parts.append(ClaimedSpan(span, claim, row, row := row + span.size))
        added += new_stop - new_start
    return parts


def scope_of(ledger: Ledger, file: str, span: Span) -> str:
    """The declaration at its first line that is not blank: a new line, if it has such a one."""
    old, new = ledger.analyses[file].versions
    if not (old.declarations or new.declarations):
        return ""
    found = ledger.declaration_at(*_first_filled(file, span, old.tokens, new.tokens))
    return found.scope if found else ""


def _first_filled(file: str, span: Span, olds: dict[int, bytes], news: dict[int, bytes]) -> tuple[int, str, int]:
    old_start, old_stop, new_start, new_stop = span
    for line in range(new_start, new_stop):
        if news[line].strip():
            return NEW, file, line
    for line in range(old_start, old_stop):
        if olds[line].strip():
            return OLD, file, line
    return (NEW, file, new_start) if old_start == old_stop and new_start < new_stop else (OLD, file, old_start)


def _cut(span: Span, olds: Runs, news: Runs) -> Iterator[tuple[Span, Claim | None]]:
    """Old and new lines stay together where they have the same claim, or none."""
    later = {claim: at for at, (claim, _) in enumerate(news) if claim}
    old_at, new_at, old_line, new_line = 0, 0, span.old_start, span.new_start
    while old_at < len(olds) or new_at < len(news):
        old_claim, old_stop = olds[old_at] if old_at < len(olds) else (None, old_line)
        new_claim, new_stop = news[new_at] if new_at < len(news) else (None, new_line)
        takes_old = old_at < len(olds) and (not old_claim or later.get(old_claim, -1) <= new_at)
        takes_new = new_at < len(news) and (not takes_old or old_claim is new_claim)
        part = Span(old_line, old_stop if takes_old else old_line, new_line, new_stop if takes_new else new_line)
        yield part, old_claim if takes_old else new_claim
        if takes_old:
            old_at, old_line = old_at + 1, old_stop
        if takes_new:
            new_at, new_line = new_at + 1, new_stop
