"""Where the original of some new lines may be: in the changed files, their folders, or files of the same name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from differential.evidence.ledger import Ledger
from differential.model.change import NEW, OLD, SYMLINK, Version
from differential.model.proof import Lines, Original
from differential.policy.files import Rulebook
from differential.policy.roles import rank_of
from differential.syntax.parsed import language_for

SHORTEST_CLUE = 10  # Bytes. A shorter line is found everywhere.
FEWEST_CLUES = 4
CLUE_SHARE = 0.25  # Of the copy's lines. Renames change many, and the alignment decides.
MOST_PLACES = 30  # A line that stands in more tells nothing.
SLACK = 1.5  # How much longer than its copy an original may be.


class _Source(NamedTuple):
    """Lines that may hold an original."""

    whole: Original
    language: str


class Originals:
    def __init__(self, ledger: Ledger, runs: Sequence[Lines]) -> None:
        self._ledger = ledger
        self._wanted = {clue for run in runs for _, clue in _clues(ledger.files[run.file].new, run.numbers)}
        self._sources: list[_Source] = []
        self._places: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        changed = {file.old.path for file in ledger.files}
        book = Rulebook(ledger.rules)
        near = ledger.codebase.files_near({ledger.files[run.file].path for run in runs})
        for version in (ledger.files[index].old for index in ledger.open_files):
            self._add_base(version)
        for version in near:
            if version.path not in changed and self._shares_lines(version) and book.is_ordinary(version):
                self._add_base(version)

    def add_new(self, lines: Lines) -> None:
        """Added lines that are read."""
        self._add(Original(NEW, self._ledger.files[lines.file].new, lines.first, lines.stop, lines.file))

    def best_for(self, lines: Lines) -> Original | None:
        ledger = self._ledger
        language, rank = ledger.studies[lines.file].language, ledger.provenance(*lines[:3]).rank
        clues = {clue for _, clue in _clues(ledger.files[lines.file].new, lines.numbers)}
        found: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        for clue in clues:
            for source, line in self._places[clue] if len(self._places[clue]) <= MOST_PLACES else ():
                found[source].append((line, clue))
        reach, enough = int(SLACK * len(lines.numbers)), max(FEWEST_CLUES, CLUE_SHARE * len(clues))
        choices = [
            (*_densest(sorted(found[at]), reach), at)
            for at in sorted(found)
            if len(found[at]) >= enough
            and self._sources[at].language == language
            and rank_of(self._sources[at].whole.version.path) >= rank
        ]
        shared, first, last, at = max(choices, key=lambda choice: choice[0], default=(0, 0, 0, 0))
        if shared < enough:
            return None
        whole, spare = self._sources[at].whole, max(reach - (last - first), 0)
        return whole._replace(first=max(whole.first, first - spare), stop=min(whole.stop, last + 1 + spare))

    def _shares_lines(self, version: Version) -> bool:
        return len(self._wanted.intersection(map(bytes.strip, version.data.splitlines()))) >= FEWEST_CLUES

    def _add_base(self, version: Version) -> None:
        if version.mode != SYMLINK and self._shares_lines(version):
            self._add(Original(OLD, version, 0, len(version.lines)))

    def _add(self, whole: Original) -> None:
        for line, clue in _clues(whole.version, range(whole.first, whole.stop)):
            if clue in self._wanted:
                self._places[clue].append((len(self._sources), line))
        self._sources.append(_Source(whole, language_for([whole.version]).name))


def _clues(version: Version, lines: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    return ((line, clue) for line in lines if len(clue := version.lines[line].strip()) >= SHORTEST_CLUE)


def _densest(found: Sequence[tuple[int, bytes]], reach: int) -> tuple[int, int, int]:
    """How many different clues stand within `reach` lines at most, and from which line to which."""
    best, start = (0, 0, 0), 0
    inside: Counter[bytes] = Counter()
    for line, clue in found:
        inside[clue] += 1
        while line - found[start][0] > reach or inside[found[start][1]] > 1:
            inside[found[start][1]] -= 1
            if not inside[found[start][1]]:
                del inside[found[start][1]]
            start += 1
        if len(inside) > best[0]:
            best = len(inside), found[start][0], line
    return best
