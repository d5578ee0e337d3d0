"""What a reviewer can look up from a line: its names, their definitions, callers and tests, and what encloses it."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from differential.analyse.file import all_declarations
from differential.analyse.syntax.declarations import Declaration
from differential.analyse.workers import Workers
from differential.cache import analysis_cache
from differential.git.codebase import GitCodebase
from differential.languages import code_suffixes
from differential.model.change import ABSENT, Change, Comparison, FileChange, Version
from differential.model.kinds import Side
from differential.model.links import Reference
from differential.model.plan import Hunk
from differential.names.navigator import Navigator
from differential.names.terms import Definition
from differential.review.comments import Place
from differential.review.files import Files
from differential.review.last import Review
from differential.text import count
from differential.views.index import by_path, side_number
from differential.views.overview import dotted

Relation = Literal["definition", "callers", "tests"]

AROUND_A_CALL = 2  # Lines on each side, which mostly show the arguments and what becomes of the result.
LONGEST_EXCERPT = 30  # Lines of a definition or a test, where it is one of several.

_FILE = 0o100644
_SIGILS = "#$?!"  # Only some languages count them as part of a name.


class Name(NamedTuple):
    """A name that the repository declares."""

    word: str  # As the line spells it.
    side: Side
    definitions: Sequence[Definition]
    is_sure: bool  # Otherwise it may mean any of them, or none.

    @property
    def title(self) -> str:
        titles = {each.title for each in self.definitions}
        return titles.pop() if len(titles) == 1 else self.word


class Site(NamedTuple):
    place: Place
    note: str  # Not escaped yet. Such as "Client.send · overrides it · unchanged".
    lines: range  # Those that are worth showing in a list, counted from 1. It may run past either end of the file.


class Related(NamedTuple):
    summary: str  # Not escaped yet. Such as "Callers of Client.send: 3 unchanged, 1 changed, maybe 5 more".
    sites: list[Site]


class Lookup:
    """Any thread may ask. Its process starts with the first question, and ends with ours."""

    def __init__(self, files: Files) -> None:
        self._files, self._review = files, files.review
        self._cache = analysis_cache(files.repository.common_dir)
        self._workers = Workers({}, self._cache)
        self._workers.start_processes("spawn")
        self._lock = threading.RLock()
        self.navigator, self._declarations = cache(self._navigator), cache(self._parse)

    def names_at(self, place: Place, relation: Relation, word: str = "") -> list[Name]:
        """Those worth asking about, the likeliest first: `word`, what the line declares, what the change touches.

        For callers and tests, the declaration that holds the line comes last.
        """
        path = self._path_on(place.side, place.path or "")
        with self._lock:
            answers = self.navigator(place.side).definitions_at(path, place.line or 0)
        names = [Name(each.name, place.side, tuple(each.definitions), each.is_sure) for each in answers]

        def is_declared_here(name: Name) -> bool:
            return any((each.path, each.line + 1) == (path, place.line) for each in name.definitions)

        def rank(name: Name) -> tuple[bool, ...]:
            return (
                name.word.strip("#$?!") == word.strip("#$?!"),
                is_declared_here(name),
                name.is_sure,
                self._is_changed(name),
            )

        names.sort(key=rank, reverse=True)
        if relation == "definition":
            names = [name for name in names if not is_declared_here(name)]
        else:
            names += self.declared_around(place)
        return list(dict.fromkeys(names))

    def declared_around(self, place: Place) -> list[Name]:
        """The declarations that hold the line and that other code can use, the innermost first."""
        path, line = place.path or "", (place.line or 0) - 1
        names = []
        for found in reversed(self._declarations(path, place.side)):
            if found.is_symbol and found.first <= line < found.stop:
                at = self._path_on(place.side, path), found.head
                with self._lock:
                    answers = self.navigator(place.side).definitions_at(at[0], found.head + 1)
                own = [each for answer in answers for each in answer.definitions if (each.path, each.line) == at]
                names += [Name(each.name, place.side, (each,), True) for each in own[:1]]
        return names

    def related(self, name: Name, relation: Relation) -> Related:
        if relation == "definition":
            return self._definitions(name)
        with self._lock:
            found = self.navigator(name.side).callers_of(name.definitions)
        doubt = max(each.unresolved for each in found)
        if relation == "callers":
            amounts, sites = self._callers(name, [caller for each in found for caller in each.callers])
        else:
            amounts, sites = self._tests(name, [test for each in found for test in each.tests])
        amounts = amounts or ["none found"]
        if doubt:
            amounts.append(f"maybe {doubt:,} more" if relation == "callers" else count(doubt, "unresolved mention"))
        subject = name.title if name.is_sure else f"what may be {name.title}"
        return Related(f"{relation.capitalize()} of {subject}: {', '.join(amounts)}", sites)

    def lines_around(self, hunks: Sequence[Hunk]) -> range | None:
        """The lines of head, zero-based, from the start of the first hunk's declaration to the end of the last's."""
        scopes = [each for each in self._declarations(hunks[0].path, "head") if each.is_scope]
        scopes = [each for each in scopes if each.is_whole] or scopes
        first, last = hunks[0].span, hunks[-1].span
        start = max((each.first for each in scopes if each.first <= first.new_start < each.stop), default=None)
        stop = min((each.stop for each in scopes if each.first < last.new_stop <= each.stop), default=None)
        if start is None and stop is None:
            return None
        return range(first.new_start if start is None else start, stop or last.new_stop)

    def _definitions(self, name: Name) -> Related:
        sites = [
            Site(self._place(name.side, each.path, each.line + 1), each.title, _excerpt(each.first, each.stop))
            for each in name.definitions
        ]
        return Related(f"Definition of {name.title}" if name.is_sure else f"What {name.word} may be", sites)

    def _callers(self, name: Name, callers: list[Reference]) -> tuple[list[str], list[Site]]:
        """Unchanged ones come first, since the diff does not show them."""
        kinds: dict[str, list[Site]] = {"unchanged": [], "changed": [], "in tests": []}
        for each in dict.fromkeys(callers):
            state, is_override = "changed" if each.changed else "unchanged", each.usage == "override"
            place = self._place(name.side, each.path, each.line)
            lines = range(each.line - AROUND_A_CALL, each.line + AROUND_A_CALL + 1)
            site = Site(place, dotted(each.name, "overrides it" if is_override else "", state), lines)
            if is_override:
                site = self._whole(site)
            kinds["in tests" if each.in_test else state].append(site)
        amounts = [f"{len(sites):,} {kind}" for kind, sites in kinds.items() if sites]
        return amounts, [site for sites in kinds.values() for site in sites]

    def _tests(self, name: Name, direct: list[Reference]) -> tuple[list[str], list[Site]]:
        """The plan also knows those that reach it through other changed declarations."""
        declared = {(each.path, each.line + 1) for each in name.definitions if name.side == "head"}
        entries = (entry for group in self._review.plan.groups for entry in group.outline)
        planned = [test for entry in entries if (entry.path, entry.line) in declared for test in entry.tests]
        tests = {(each.path, each.line): each for each in (*planned, *direct)}.values()
        sites = [
            Site(
                self._place(name.side, each.path, each.line),
                dotted(each.name, "changed" if each.changed else "unchanged"),
                _excerpt(each.line - 1, each.line + LONGEST_EXCERPT),
            )
            for each in tests
        ]
        changed = sum(each.changed for each in tests)
        amounts = {"changed": changed, "unchanged": len(tests) - changed}
        return [f"{number:,} {kind}" for kind, number in amounts.items() if number], list(map(self._whole, sites))

    def _whole(self, site: Site) -> Site:
        """With the lines of the declaration that starts there."""
        path, line, side = site.place.path or "", site.place.line, site.place.side
        found = [each for each in self._declarations(path, side) if each.head + 1 == line]
        return site._replace(lines=_excerpt(found[0].head, found[0].stop)) if found else site

    def _is_changed(self, name: Name) -> bool:
        return any(
            each.first < (lines := hunk.span.on(side_number(name.side))).stop and lines.start < each.stop
            for each in name.definitions
            for hunk in self._review.plan.hunks
            if hunk.path == each.path
        )

    # A plan knows a renamed file by its new path on both sides, and the base by its old one.

    def _path_on(self, side: Side, path: str) -> str:
        file = self._files.planned.get(path)
        return file.old_path if side == "base" and file and file.old_path else path

    def _place(self, side: Side, path: str, line: int) -> Place:
        return Place(self._files.renamed.get(path, path) if side == "base" else path, line, side=side)

    def _parse(self, path: str, side: Side) -> list[Declaration]:
        version = Version(path, b"", _FILE, None, self._files.text(path, side_number(side)) or b"")
        with self._lock:
            return self._workers.ask(all_declarations, {path: version})[path]

    def _navigator(self, side: Side) -> Navigator:
        review, source = self._review, self._review.plan.source
        if side == "head":
            comparison = Comparison(source.base, source.head, None, "", review.origin.staged)
            files = {} if source.head else {file.path: file for file in _uncommitted(review)}
            change = Change(comparison, files, left_out_files=source.left_out_files)
        else:
            change = Change(Comparison(source.base, source.base, None, ""), {})
        changed = {
            path: {line for hunk in hunks for line in hunk.span.on(side_number(side))}
            for path, hunks in by_path(review.plan.hunks).items()
        }
        codebase = GitCodebase(self._files.repository, change, self._cache, code_suffixes())
        return Navigator(codebase, self._workers, changed)


def _excerpt(first: int, stop: int) -> range:
    return range(first + 1, min(stop, first + LONGEST_EXCERPT) + 1)


def _uncommitted(review: Review) -> Iterator[FileChange]:
    """As the plan has them, whatever has become of the work tree since."""
    hunks = by_path(review.plan.hunks)
    for file in review.plan.files:
        old_path, (old, new) = file.old_path or file.path, review.texts[file.path]
        spans = tuple(hunk.span for hunk in hunks[file.path] if hunk.span.size)
        is_unread = file.status in ("modified", "renamed") and not spans
        yield FileChange(
            Version(old_path, old_path.encode(), _FILE, "base", old),
            Version(
                file.path,
                file.path.encode(),
                ABSENT if file.status == "deleted" else _FILE,
                "base" if is_unread else None,
                new,
            ),
            file.status,
            spans,
        )
