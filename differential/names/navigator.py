"""Answers to a reader's questions about any name in one version of a repository."""

import re
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from differential.analyse.workers import Workers
from differential.model.change import Codebase
from differential.model.plan import Reference
from differential.names.resolver import Meaning, Resolver
from differential.names.sources import Sources, naming_of
from differential.names.terms import Definition, Mention
from differential.names.users import Use, Users, find_users, may_mean, read_holders, tests_among, word_for
from differential.text import decode, lazy, split_lines

ROOM = 8_000_000  # Bytes that are parsed for one question. The reader waits a few seconds for so many, once.
MOST_GUESSED = 20  # Files that are parsed for a name that none seems to declare. Mostly it is a library's.

_NAME = lazy(rb"#?[\w\x80-\xff$]+[?!]?")


class Answer(NamedTuple):
    """For one name on a line."""

    name: str
    definitions: Sequence[Definition]
    is_sure: bool  # Otherwise it may mean any of them, or none.


class Callers(NamedTuple):
    callers: Sequence[Reference]
    tests: Sequence[Reference]  # Those among the callers.
    unresolved: int


class Navigator:
    """Any thread may ask. Lines start at 1, and columns count characters from 0."""

    def __init__(self, codebase: Codebase, workers: Workers, changed_lines: Mapping[str, Collection[int]]) -> None:
        self._codebase, self._workers, self._changed_lines = codebase, workers, changed_lines
        self._lock = threading.Lock()

    def text(self, path: str) -> bytes | None:
        return self._codebase.head_files([path]).get(path)

    def definitions_at(self, path: str, line: int, column: int | None = None) -> list[Answer]:
        """For the name at the column, or else for each on the line. A local, or a library's name, has no answer."""
        return self.definitions_on(path, [line], column).get(line, [])

    def definitions_on(self, path: str, lines: Iterable[int], column: int | None = None) -> dict[int, list[Answer]]:
        """The same for many lines of one file, at little more cost."""
        texts = dict(enumerate(split_lines(self.text(path) or b""), 1))
        found = {line: _names_in(texts.get(line, b""), column) for line in lines}
        # A sign before or after it is part of a name only in some languages.
        names = [decode(each[0]) for on_line in found.values() for each in on_line]
        words = {word for name in names for word in (name, name.strip("#$?!")) if word}
        if not (words and naming_of(path)):
            return {}
        with self._lock:
            sources = self._sources()
            sources.parse({path: words})
            mentions = [
                each
                for each in (sources.files[path].mentions if path in sources.files else ())
                if any(name.start() <= each.column < name.end() for name in found.get(each.line + 1, ()))
            ]
            meanings = self._meanings(sources, path, mentions)
            # Where no import leads to it, only a search finds it.
            is_imported = _imports_all(path)
            lost = {
                mention.word
                for mention, meaning in zip(mentions, meanings, strict=True)
                if not (is_imported and meaning.is_sure) and mention.usage not in ("declaration", "override")
            }
            if lost:
                self._read_declarers(sources, lost, path)
                meanings = self._meanings(sources, path, mentions)
            answers: dict[int, list[Answer]] = {}
            for mention, meaning in zip(mentions, meanings, strict=True):
                if (answer := _answer(sources, Use(path, mention), meaning)).definitions:
                    answers.setdefault(mention.line + 1, []).append(answer)
            return answers

    def definitions_named(self, name: str) -> list[Definition]:
        """`name` may have its type before it, as in `Client.send`."""
        parts = tuple(name.replace("::", ".").split("."))
        with self._lock:
            sources = self._sources()
            self._read_declarers(sources, parts[-1:], None)
            found = (each for path in sorted(sources.files) for each in sources.files[path].definitions)
            return [
                each
                for each in found
                if each.qualified[-len(parts) :] == parts and each.kind not in ("extension", "assigned")
            ]

    def overridden(self, method: Definition) -> list[Definition]:
        """What it overrides or implements, in the nearest bases that declare it."""
        with self._lock:
            sources = self._sources()
            sources.parse({method.path: ()}, {method.path: [method.name]})
            if not _imports_all(method.path):
                self._read_declarers(sources, [method.name], method.path)
            [found] = sources.run(Resolver(sources).overridden_by, [method])
            return found or []

    def callers_of(self, definitions: Sequence[Definition]) -> list[Callers]:
        """For each of the definitions."""
        with self._lock:
            sources = self._sources()
            unread = read_holders(sources, self._codebase.holders(set(map(word_for, definitions))), definitions)
            users = find_users(sources, {at: [each] for at, each in enumerate(definitions)})
        return [self._callers(users[at], unread[word_for(each)]) for at, each in enumerate(definitions)]

    def _callers(self, users: Users, unread: int) -> Callers:
        def is_changed(path: str, line: int) -> bool:
            return line in self._changed_lines.get(path, ())

        callers = [replace(use.reference, changed=is_changed(use.path, use.mention.line)) for use in users.uses]
        tests = [test.reference(is_changed(test.path, test.holder.line)) for test in tests_among(users.uses)]
        return Callers(callers, tests, users.unresolved + unread)

    def _sources(self) -> Sources:
        sources = Sources(self._codebase, self._workers)
        sources.room = ROOM
        return sources

    def _meanings(self, sources: Sources, path: str, mentions: Sequence[Mention]) -> list[Meaning]:
        resolver = Resolver(sources)
        return [found or Meaning() for found in sources.run(lambda each: resolver.meaning(path, each), mentions)]

    def _read_declarers(self, sources: Sources, words: Collection[str], asker: str | None) -> None:
        """The files that look as if they declare a word. Where none does, all that hold it."""
        held: dict[str, list[str]] = {}
        for word, holders in sorted(self._codebase.holders(words).items(), key=lambda each: len(each[1])):
            paths = list(sources.read([path for path in holders if naming_of(path) and path != asker]))
            for path in sources.likely_to_declare(word, paths) or paths[:MOST_GUESSED]:
                held.setdefault(path, []).append(word)
        sources.parse(dict.fromkeys(held, ()), held)


def _names_in(text: bytes, column: int | None) -> list[re.Match[bytes]]:
    offset = None if column is None else len(decode(text)[:column].encode())
    return [each for each in _NAME.finditer(text) if offset is None or each.start() <= offset < each.end()]


def _imports_all(path: str) -> bool:
    naming = naming_of(path)
    return naming is not None and naming.module != "package"


def _answer(sources: Sources, use: Use, meaning: Meaning) -> Answer:
    path, mention = use
    if mention.usage in ("declaration", "override"):
        here = (each for each in sources.files[path].definitions if each.line == mention.line)
        own = [each for each in here if mention.word in (each.name, word_for(each))]
        return Answer(mention.word, own, True)
    if meaning.definitions or meaning.is_sure:
        named = [each for each in meaning.definitions if each.name == mention.word] or meaning.definitions
        bodies = [each for each in named if each.kind != "prototype"]
        return Answer(mention.word, bodies or named, meaning.is_sure)
    namesakes = (each for found in sources.files.values() for each in found.definitions if each.name == mention.word)
    return Answer(mention.word, [each for each in namesakes if each.kind != "extension" and may_mean(use, each)], False)
