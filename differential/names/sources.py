"""The files of one version of a repository, read in batches as the resolver comes to need them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TypeVar

from differential.analyse.workers import Workers
from differential.languages import language_of, runtime_of
from differential.languages.naming import Naming
from differential.model.change import REGULAR, Codebase, Version
from differential.names.reading import Question, read_names
from differential.names.terms import Definition, FileNames, Import, Qualified
from differential.text import lazy, places_of

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_ROUNDS = 30  # Of reading. Each follows every chain of imports, bases and results one file further.
MOST_TEXTS = 5_000  # Files that are read, parsed or not.
LARGEST_FILE = 1_000_000  # Bytes. A person seldom wrote a larger one.
BYTES_A_FILE = 1_500  # To send a file to a worker and store the answer takes as long as parsing this many.

LONGEST_HEADER = 120  # Bytes before a declared name.

# A line that is likely to declare the name, for which NUL stands: after a keyword, after a type, or first on the line.
_DECLARED = lazy(
    rb"\b(?:class|struct|interface|enum|trait|object|record|protocol|extension|type|typealias|module|func(?: \(.*\))?"
    rb"|function\*?|fun|fn|def|define|const|let|var|val|static|case|macro_rules!|\}) (?:[\w<>?]+\.)?\$?\0(?!\w)"
    rb"|^\s*(?!return|new|await|throw|else)(?:[\w<>\[\],:?]+ )+[*&]*(?:\w+::)*\0(?:[(<;]| [={])"
    rb"|^\s*\0(?: +=|[:?] |\(.*\{)|^\0\(|^\t\0\([^;]*$|^\t\0 +\w|^\} \0;"
)


@lru_cache(maxsize=1 << 14)
def naming_of(path: str) -> Naming | None:
    return language_of(path).naming


runtime_at = lru_cache(maxsize=1 << 14)(runtime_of)


class NotReadYet(Exception):
    """The task is tried again after the next batch."""


class OutOfBounds(Exception):
    """The task needs a file that a bound keeps out."""


class Sources:
    def __init__(self, codebase: Codebase, workers: Workers) -> None:
        self._codebase, self._workers = codebase, workers
        self.room = 0  # Bytes that may still be parsed.
        self._texts: dict[str, bytes] = {}
        self._named: dict[str, list[str]] = {}
        self._likely: dict[tuple[str, ...], list[str]] = {}
        self._wanted_texts: set[str] = set()
        self._wanted_names: dict[str, set[str]] = defaultdict(set)  # By file.
        self._covered: dict[str, set[str]] = defaultdict(set)
        self.given_up = 0  # Tasks that a bound stopped.
        self.left_out: set[str] = set()
        self.files: dict[str, FileNames] = {}
        self.definitions: dict[Qualified, list[Definition]] = defaultdict(list)
        self.added_to_types: dict[str, list[Definition]] = defaultdict(list)  # By name.
        self.imports: dict[tuple[str, Qualified, str], dict[Import, None]] = defaultdict(
            dict
        )  # By file, scope and name.
        self.in_package: dict[Qualified, list[str]] = defaultdict(list)  # The files that are parsed.
        self.spaces: set[Qualified] = set()  # Every package and namespace that is known to hold something.

    # The layout

    @cached_property
    def paths(self) -> set[str]:
        return set(self._codebase.head_paths())

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.paths:
            found[_stem(path.rpartition("/")[2].partition(".")[0])].append(path)
        return found

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.paths):
            found[path.rpartition("/")[0]].append(path)
        return found

    def has(self, path: str) -> bool:
        return path in self.paths

    def named(self, name: str) -> Sequence[str]:
        if name not in self._named:
            self._named[name] = sorted(path for path in self.paths if path.endswith(f"/{name}") or path == name)
        return self._named[name]

    def named_after(self, name: str) -> list[str]:
        """`HttpClient.java` and `http_client.rb` are named after `HttpClient`."""
        return sorted(self._by_stem.get(_stem(name), ()))

    def in_folder(self, folder: str) -> list[str]:
        return self._by_folder.get(folder, [])

    # What a task asks for. Each may raise NotReadYet.

    def texts(self, paths: Iterable[str]) -> Mapping[str, bytes]:
        present = [path for path in paths if path in self._texts or self.has(path)]
        if missing := [path for path in present if path not in self._texts]:
            self._wanted_texts.update(missing)
            raise NotReadYet
        return {path: self._texts[path] for path in present}

    def likely_to_declare(self, name: str, paths: Iterable[str]) -> list[str]:
        """A look at the text spares most files a parse."""
        key = name, *paths
        if key not in self._likely:
            self._likely[key] = [path for path in self.texts(key[1:]) if self.may_declare(path, name)]
        return self._likely[key]

    def may_pass_on(self, name: str, paths: Iterable[str]) -> list[str]:
        texts, word = self.texts(paths).items(), name.encode()
        return [path for path, text in texts if word in text or re.search((naming_of(path) or Naming).passes_on, text)]

    def may_declare(self, path: str, name: str) -> bool:
        text, word = self._texts[path], name.encode()
        for at in places_of(word, text):
            before = text[max(at - LONGEST_HEADER, 0) : at].rpartition(b"\n")[2]
            after = text[at + len(word) : at + len(word) + LONGEST_HEADER].partition(b"\n")[0]
            if _DECLARED.search(before + b"\0" + after):
                return True
        return False

    def require(self, paths: Iterable[str], name: str) -> None:
        """The files' imports, and their definitions of the name."""
        missing = [path for path in paths if not self._knows(path, name)]
        if not self.left_out.isdisjoint(missing):
            raise OutOfBounds
        for path in missing:
            self._wanted_names[path].add(name)
        if missing:
            raise NotReadYet

    def parsed(self, path: str) -> FileNames:
        """What is known of the file. One that only held a removed definition may not have been parsed yet."""
        if path not in self.files:
            self.require([path], PurePosixPath(path).stem)
        return self.files[path]

    def _knows(self, path: str, name: str) -> bool:
        if path in self.files and name not in self._covered[path] and name.encode() not in self._texts[path]:
            self._covered[path].add(name)
        return name in self._covered[path]

    # Reading

    def run(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result | None]:
        """Each task's result, or None if a bound stopped it."""
        results: list[Result | None] = [None] * len(tasks)
        waiting = list(range(len(tasks)))
        for _ in range(MOST_ROUNDS):
            waiting, tried = [], waiting
            for at in tried:
                try:
                    results[at] = work(tasks[at])
                except NotReadYet:
                    waiting.append(at)
                except (OutOfBounds, RecursionError):
                    self.given_up += 1
            if not waiting:
                break
            names, self._wanted_names = dict(sorted(self._wanted_names.items())), defaultdict(set)
            self.read(sorted(self._wanted_texts.union(names)))
            self._wanted_texts.clear()
            self.parse(dict.fromkeys(names, ()), names)
            self.left_out.update(path for path in names if path not in self.files)
        self.given_up += len(waiting)
        return results

    def read(self, paths: Sequence[str]) -> Mapping[str, bytes]:
        """One that cannot be read is empty, and is left out."""
        unread = [path for path in paths if path not in self._texts]
        found = self._codebase.head_files(unread[: max(MOST_TEXTS - len(self._texts), 0)]) if unread else {}
        self.left_out.update(path for path in unread if path not in found)
        self._texts.update((path, found.get(path, b"")) for path in unread)
        return {path: self._texts[path] for path in paths}

    def supply(self, texts: Mapping[str, bytes]) -> None:
        """Those that are at hand already."""
        self._texts.update(texts)

    def add_deleted(self, paths: Iterable[str]) -> None:
        """From now on an import finds them, and finds them empty."""
        for path in set(paths) - self.paths:
            self.paths.add(path)
            self._texts[path], self.files[path] = b"", FileNames()
            self._named.clear()

    def parse(
        self,
        words: Mapping[str, Collection[str]],
        names: Mapping[str, Collection[str]] | None = None,
        is_hurried: bool = False,
    ) -> None:
        """The files, in this order while there is room: their mentions of `words` and definitions of `names`."""
        questions, new = {}, [path for path in words if path not in self.files][: self.room // BYTES_A_FILE]
        for path, text in self.read([*(path for path in words if path in self.files), *new]).items():
            cost = 0 if path in self.files else len(text) + BYTES_A_FILE
            if path not in self.left_out and len(text) <= LARGEST_FILE and cost <= self.room:
                self.room -= cost
                questions[path] = question(path, text, words[path], names.get(path, ()) if names else ())._replace(
                    is_hurried=is_hurried
                )
        for path, found in self.ask(questions).items():
            self._index(path, found)

    def ask(self, questions: Mapping[str, Question]) -> dict[str, FileNames]:
        return self._workers.ask(read_names, questions) if questions else {}

    def _index(self, path: str, found: FileNames) -> None:
        known = self.files.get(path, FileNames())
        seen = set(known.definitions)
        new = tuple(each for each in found.definitions if each not in seen)
        for each in new:
            if each.kind != "extension":
                self.definitions[each.qualified].append(each)
                self.spaces.update(each.qualified[:stop] for stop in range(1, len(each.qualified)))
            if each.owner:
                self.added_to_types[each.name].append(each)
        for imported in found.imports:
            self.imports[path, imported.scope, imported.name][imported] = None
        if found.package and path not in self.files:
            self.in_package[found.package].append(path)
        self._covered[path].update(found.covered)
        self.files[path] = found._replace(definitions=known.definitions + new, mentions=known.mentions + found.mentions)


def question(path: str, text: bytes, words: Collection[str], names: Collection[str] = ()) -> Question:
    return Question(Version(path, b"", REGULAR, None, text), tuple(sorted(words)), tuple(sorted(names)))


def _stem(name: str) -> str:
    return name.replace("_", "").lower()
