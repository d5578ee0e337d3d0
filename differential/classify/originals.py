"""Where the original of some new lines may be: in the changed files, their folders, or files of the same name."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

from differential.analyse.syntax.parsed import language_for
from differential.classify.ledger import Ledger
from differential.model.change import SYMLINK
from differential.model.proof import Lines, Original
from differential.policy.files import Rulebook
from differential.policy.roles import rank_of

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
        self._wanted = set[bytes]().union(*map(self._clues, runs))
        self._sources: list[_Source] = []
        self._places: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        changed = {file.old.path for file in ledger.files.values()}
        book = Rulebook(ledger.rules)
        near = ledger.codebase.files_near({run.file for run in runs})
        olds = [ledger.files[path].old for path in ledger.open_files]
        for version in chain(olds, (version for version in near if version.path not in changed)):
            lines = _stripped(version.data)
            shared = self._wanted.intersection(lines)
            is_usable = len(shared) >= FEWEST_CLUES and version.mode != SYMLINK
            if is_usable and (version.path in changed or book.is_ordinary(version)):
                self._add(Original("base", version, 0, len(lines)), lines, shared)

    def add_new(self, lines: Lines) -> None:
        """Added lines that are read."""
        version = self._ledger.files[lines.file].new
        whole = Original("head", version, lines.first, lines.stop, lines.file)
        self._add(whole, _stripped(version.text(lines.first, lines.stop)), self._wanted)

    def best_for(self, lines: Lines) -> Original | None:
        ledger = self._ledger
        language, rank = ledger.analyses[lines.file].language, ledger.provenance(*lines[:3]).rank
        clues = self._clues(lines)
        found: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        for clue in filter(self._places.__contains__, clues):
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
        return replace(whole, first=max(whole.first, first - spare), stop=min(whole.stop, last + 1 + spare))

    def _clues(self, lines: Lines) -> set[bytes]:
        text = self._ledger.files[lines.file].new.text(lines.first, lines.stop)
        return {clue for clue in _stripped(text) if len(clue) >= SHORTEST_CLUE}

    def _add(self, whole: Original, lines: list[bytes], clues: set[bytes]) -> None:
        source = len(self._sources)
        for line, clue in compress(enumerate(lines, whole.first), map(clues.__contains__, lines)):
            if len(places := self._places[clue]) <= MOST_PLACES:
                places.append((source, line))
        self._sources.append(_Source(whole, language_for([whole.version]).name))


def _stripped(text: bytes) -> list[bytes]:
    return list(map(bytes.strip, text.removesuffix(b"\n").split(b"\n")))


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
