"""Where the original of some new lines may be: in the changed files, their folders, or files of the same name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from differential.analyse.syntax.parsed import language_for
from differential.classify.ledger import Ledger
from differential.model.change import SYMLINK
from differential.model.proof import Lines, Original, Provenance, may_vouch
from differential.policy.files import Rulebook
from differential.policy.roles import rank_of

SHORTEST_CLUE = 10  # Bytes. A shorter line is found everywhere.
FEWEST_CLUES = 4
CLUE_SHARE = 0.25  # Of the copy's lines. Renames change many, and the alignment decides.
MOST_SOURCES = 30  # A line that stands in more tells nothing.


class Originals:
    def __init__(self, ledger: Ledger, runs: Sequence[Lines]) -> None:
        self._ledger = ledger
        self._wanted = set[bytes]().union(*map(self._clues, runs))
        self._sources: list[tuple[Original, str]] = []  # Lines that may hold an original, and their language.
        self._holders: dict[bytes, list[int]] = defaultdict(list)  # The sources that have each clue.
        changed = {file.old.path for file in ledger.files.values()}
        book = Rulebook(ledger.rules)
        near = ledger.codebase.files_near({run.file for run in runs})
        olds = [ledger.files[path].old for path in ledger.open_files]
        for version in chain(olds, (version for version in near if version.path not in changed)):
            shared = self._wanted.intersection(_stripped(version.data))
            is_usable = len(shared) >= FEWEST_CLUES and version.mode != SYMLINK
            if is_usable and (version.path in changed or book.is_ordinary(version)):
                self._add(Original("base", version, 0, len(version.starts) - 1), shared)

    def add_new(self, lines: Lines) -> None:
        """Added lines that are read."""
        version = self._ledger.files[lines.file].new
        self._add(Original("head", version, lines.first, lines.stop, lines.file), self._clues(lines))

    def best_for(self, lines: Lines) -> Original | None:
        """The source that has most of their lines."""
        provenance, clues = self._ledger.provenance_of(lines), self._clues(lines)
        holders = (self._holders.get(clue, []) for clue in clues)
        votes = Counter(at for found in holders if len(found) <= MOST_SOURCES for at in found)
        for at in sorted(votes, key=lambda at: (-votes[at], at)):
            source, language = self._sources[at]
            is_alike = votes[at] >= max(FEWEST_CLUES, CLUE_SHARE * len(clues))
            if is_alike and may_vouch(Provenance(language, rank_of(source.path)), provenance):
                return source
        return None

    def _clues(self, lines: Lines) -> set[bytes]:
        text = self._ledger.files[lines.file].new.text(lines.first, lines.stop)
        return {clue for clue in _stripped(text) if len(clue) >= SHORTEST_CLUE}

    def _add(self, source: Original, clues: set[bytes]) -> None:
        for clue in clues:
            self._holders[clue].append(len(self._sources))
        self._sources.append((source, language_for([source.version]).name))


def _stripped(text: bytes) -> Iterator[bytes]:
    return map(bytes.strip, text.split(b"\n"))
