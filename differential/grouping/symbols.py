"""Who defines and who uses what.

Names are matched, not compiled, so a name that could mean several things links to none of them.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from differential.grouping.paths import MOST_NAMESAKES, module_of
from differential.languages import language_of, runtime_of
from differential.model.classification import Classification
from differential.model.plan import Hunk
from differential.similarity.words import split_name

MOST_DEFINING_FILES = 2  # A header and its source, or an interface and its implementation.
SHORTEST_PLAIN_NAME = 3  # Every file has an `s` and an `id` of its own.
MOST_DEFINITIONS = 3  # In one file: overloads. More are methods of different types.


class Use(NamedTuple):
    user: Hunk
    definer: Hunk
    symbol: str


class Symbols:
    """The names that some hunks define, and which definition a file means by each."""

    def __init__(self, hunks: Iterable[Hunk], classification: Classification) -> None:
        self._files = classification.change.files
        self._roles = classification.roles
        self._languages = {path: runtime_of(path) for path in self._files}
        self._folders = {path: posixpath.dirname(path) for path in self._files}
        self._defined: dict[str, dict[str, list[Hunk]]] = defaultdict(dict)
        for hunk in hunks:
            for name in hunk.defines:
                self._defined[name].setdefault(hunk.path, []).append(hunk)
        self.names = frozenset(self._defined)
        self._meant: dict[tuple[str, str], list[Hunk]] = {}
        self._in_reach: dict[tuple[str, str, str, bool], list[str]] = {}
        self._mentions: dict[tuple[str, str], bool] = {}

    def uses(self, hunks: Iterable[Hunk]) -> Iterator[Use]:
        for hunk in hunks:
            for name in sorted(self.names & hunk.uses):
                if name not in hunk.defines:
                    for definer in self.definers(hunk.path, name):
                        yield Use(hunk, definer, name)

    def definers(self, file: str, name: str) -> list[Hunk]:
        if (file, name) not in self._meant:
            found = self._defined[name].get(file) or self._elsewhere(file, name)
            self._meant[file, name] = found if len(found) <= MOST_DEFINITIONS else []
        return self._meant[file, name]

    def _elsewhere(self, file: str, name: str) -> list[Hunk]:
        found = [hunk for other in self._candidates(file, name) for hunk in self._defined[name][other]]
        if found and len(split_name(name)) < 2:
            # `get`, `name` or `Error` could be anybody's, so the file must also name where it comes from.
            return [hunk for hunk in found if self._knows(file, hunk, name)]
        return found

    def _candidates(self, file: str, name: str) -> list[str]:
        """The files that could define the name for this one: its own folder's first. Source never uses a test."""
        key = name, language, folder, is_source = (
            name,
            self._languages[file],
            self._folders[file],
            self._roles[file] == "source",
        )
        if key not in self._in_reach:
            others = [
                other
                for other in islice(self._defined[name], MOST_NAMESAKES)
                if self._languages[other] == language and (self._roles[other] == "source" or not is_source)
            ]
            others = [other for other in others if self._folders[other] == folder] or others
            self._in_reach[key] = others if len(others) <= MOST_DEFINING_FILES else []
        return self._in_reach[key]

    def _knows(self, file: str, definer: Hunk, name: str) -> bool:
        owner = (definer.scope or "").removesuffix(name).rstrip(".").rpartition(".")[2]
        if not owner and name[0].isupper() and self._folders[file] == self._folders[definer.path]:
            return True  # Many languages need no import inside a package.
        if len(name) < SHORTEST_PLAIN_NAME:
            return False
        if owner and name.islower() and not any(self._names(file, sign + name) for sign in (".", "::", "->")):
            return False  # A member that is never written as one: this `err` is a local.
        path = definer.path
        homes = [owner] if owner else [module_of(path)]
        if language_of(path).folder_is_module:
            homes.append(posixpath.basename(self._folders[definer.path]))
        return any(self._names(file, home) for home in homes if home)

    def _names(self, file: str, word: str) -> bool:
        if (file, word) not in self._mentions:
            self._mentions[file, word] = word.encode() in self._files[file].new.data
        return self._mentions[file, word]


def symbol_links(classification: Classification) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each class that uses what another defines: that class's id, and the symbols."""
    shapes = [shape for shape in classification.classes.values() if shape.kind != "generated"]
    class_of = {hunk.id: shape.id for shape in shapes for hunk in shape.hunks}
    hunks = [hunk for shape in shapes for hunk in shape.hunks]
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for user, definer, symbol in Symbols(hunks, classification).uses(hunks):
        if class_of[user.id] != class_of[definer.id]:
            found[class_of[user.id]][class_of[definer.id]].add(symbol)
    return {user: {definer: tuple(sorted(names)) for definer, names in of.items()} for user, of in found.items()}
