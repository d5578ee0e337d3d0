"""What a reviewer can look up from a line: its names, their definitions, callers and tests, and what encloses it."""

import threading
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from differential.analyse.file import all_declarations
from differential.analyse.syntax.declarations import Declaration
from differential.analyse.workers import Workers
from differential.cache import analysis_cache
from differential.git.codebase import MOST_HOLDERS, GitCodebase
from differential.languages import code_suffixes
from differential.model.change import ABSENT, REGULAR, Change, Comparison, FileChange, Version
from differential.model.kinds import Side
from differential.model.plan import Hunk, Reference
from differential.names.navigator import Navigator
from differential.names.terms import Definition
from differential.names.users import word_for
from differential.review.comments import Place
from differential.review.files import Files
from differential.review.last import Review
from differential.text import count
from differential.views.index import by_path, side_number
from differential.views.overview import dotted, on_side

Relation = Literal["definition", "callers", "tests"]

AROUND_A_CALL = 2  # Lines on each side, which mostly show the arguments and what becomes of the result.
MOST_NAMES = 12  # Of one block. Nobody steps through more, and each takes a question.
LONGEST_EXCERPT = 24  # Lines of a definition or a test, where it is one of several.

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

    def is_spelt(self, word: str) -> bool:
        return self.word.strip(_SIGILS) == word.strip(_SIGILS)


class Site(NamedTuple):
    place: Place
    note: str  # Not escaped yet. Such as "Client.send · unchanged override".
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
        self._hunks = by_path(self._review.plan.hunks)
        self._parsed: dict[tuple[str, Side], list[Declaration]] = {}
        self.navigator = cache(self._navigator)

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
            is_changed = any(self._touches(name.side, each.path, each.first, each.stop) for each in name.definitions)
            return name.is_spelt(word), is_declared_here(name), name.is_sure, is_changed

        names.sort(key=rank, reverse=True)
        if relation == "definition":
            bases = [base for name in filter(is_declared_here, names) for base in self._overridden(name)]
            names = bases + [name for name in names if not is_declared_here(name)]
        else:
            names += self.declared_around(place)
        return list(dict.fromkeys(names))

    def declared_around(self, place: Place) -> list[Name]:
        """The declarations that share a line with the place and that other code can use, each before those round it."""
        path, first, last = place.path or "", place.line or 0, place.end_line or place.line or 0
        near = [each for each in self._declarations(path, place.side) if each.first < last and first <= each.stop]
        near = sorted((each for each in near if each.is_symbol), key=lambda each: (each.stop, -each.first))
        path, names = self._path_on(place.side, path), []
        for found in near[:MOST_NAMES]:
            with self._lock:
                answers = self.navigator(place.side).definitions_at(path, found.head + 1)
            meant = (each for answer in answers for each in answer.definitions)
            if own := next((each for each in meant if (each.path, each.line) == (path, found.head)), None):
                name = Name(word_for(own), place.side, (own,), True)
                names += [name, *self._overridden(name)]
        return names

    def declared_in(self, hunks: Sequence[Hunk]) -> list[Name]:
        """Those that a block changes. Only what is gone is looked up in the base."""
        first, last = hunks[0], hunks[-1]
        old = Place(first.path, first.old_start, last.span.old_stop, "base")
        # Lines that were only removed stood between two lines of head, and a declaration must hold both.
        new = Place(first.path, first.span.new_start + 1, last.span.new_stop)
        return self.declared_around(new) or self.declared_around(old)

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
        subject = on_side(name.title if name.is_sure else f"what may be {name.title}", name.side)
        return Related(f"{relation.capitalize()} of {subject}: {', '.join(amounts)}", sites)

    def mentions(self, text: str) -> Related:
        """The lines of head that have the text as whole words, in files of any kind. No name is resolved."""
        codebase = GitCodebase(self._files.repository, self._change("head"), self._cache)
        found, files = codebase.find_words([text]), len(codebase.holders([text]).get(text, ()))
        sites = []
        for each in found:
            state = "changed" if self._touches("head", each.path, each.line - 1, each.line) else "unchanged"
            sites.append(Site(Place(each.path, each.line), state, range(each.line - 1, each.line + 2)))
        shown = len({each.path for each in found})
        where = f"the first {shown:,} of {files:,} files" if files > MOST_HOLDERS else count(shown, "file")
        return Related(f"Mentions of {text}: {f'{len(sites):,} in {where}' if sites else 'none found'}", sites)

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

    def _overridden(self, name: Name) -> list[Name]:
        """Whoever calls a base's method may run an override, and the other overrides are among its callers."""
        methods = [each for each in name.definitions if each.is_member and each.is_function]
        with self._lock:
            bases = [base for each in methods for base in self.navigator(name.side).overridden(each)]
        return [name._replace(definitions=(base,)) for base in bases]

    def _definitions(self, name: Name) -> Related:
        sites = [
            Site(self._place(name.side, each.path, each.line + 1), each.title, _excerpt(each.first, each.stop))
            for each in name.definitions
        ]
        return Related(f"Definition of {name.title}" if name.is_sure else f"What {name.word} may be", sites)

    def _callers(self, name: Name, callers: list[Reference]) -> tuple[list[str], list[Site]]:
        """What the diff does not show comes first: overrides and callers that are unchanged."""
        callers = list(dict.fromkeys(callers))
        overrides = self._wholes(name.side, [each for each in callers if each.usage == "override" and not each.in_test])
        amounts: list[str] = []
        sites: list[Site] = []
        for is_changed, state in ((False, "unchanged"), (True, "changed")):
            if found := [site for site, changed in overrides if changed == is_changed]:
                amounts.append(count(len(found), f"{state} override"))
                sites += (site._replace(note=dotted(site.note, f"{state} override")) for site in found)
        kinds: dict[str, list[Site]] = {"unchanged": [], "changed": [], "in tests": []}
        for each in callers:
            if each.usage != "override" or each.in_test:
                state = "changed" if each.changed else "unchanged"
                lines = range(each.line - AROUND_A_CALL, each.line + AROUND_A_CALL + 1)
                site = Site(self._place(name.side, each.path, each.line), dotted(each.name, state), lines)
                kinds["in tests" if each.in_test else state].append(site)
        amounts += (f"{len(found):,} {kind}" for kind, found in kinds.items() if found)
        return amounts, sites + [site for found in kinds.values() for site in found]

    def _tests(self, name: Name, direct: list[Reference]) -> tuple[list[str], list[Site]]:
        """The changed ones come first. The plan also knows those that reach it through other changed declarations."""
        declared = {(each.path, each.line + 1) for each in name.definitions if name.side == "head"}
        entries = (entry for group in self._review.plan.groups for entry in group.outline)
        planned = [test for entry in entries if (entry.path, entry.line) in declared for test in entry.tests]
        tests = self._wholes(name.side, list({(each.path, each.line): each for each in (*planned, *direct)}.values()))
        amounts: list[str] = []
        sites: list[Site] = []
        for is_changed, state in ((True, "changed"), (False, "unchanged")):
            if found := [site for site, changed in tests if changed == is_changed]:
                amounts.append(f"{len(found):,} {state}")
                sites += (site._replace(note=dotted(site.note, state)) for site in found)
        return amounts, sites

    def _wholes(self, side: Side, references: list[Reference]) -> list[tuple[Site, bool]]:
        """The declaration that starts at each, and whether the change touches any of its lines."""
        places = [self._place(side, each.path, each.line) for each in references]
        self._parse({place.path or "" for place in places}, side)
        wholes = []
        for each, place in zip(references, places, strict=True):
            stops = {found.head + 1: found.stop for found in self._declarations(place.path or "", side)}
            stop = stops.get(each.line, each.line + AROUND_A_CALL)
            is_changed = self._touches(side, place.path or "", each.line - 1, stop)
            wholes.append((Site(place, each.name, _excerpt(each.line - 1, stop)), is_changed))
        return wholes

    def _touches(self, side: Side, path: str, first: int, stop: int) -> bool:
        spans = (hunk.span.on(side_number(side)) for hunk in self._hunks.get(path, ()))
        return any(first < lines.stop and lines.start < stop for lines in spans)

    # A plan knows a renamed file by its new path on both sides, and the base by its old one.

    def _path_on(self, side: Side, path: str) -> str:
        file = self._files.planned.get(path)
        return file.old_path if side == "base" and file and file.old_path else path

    def _place(self, side: Side, path: str, line: int) -> Place:
        return Place(self._files.renamed.get(path, path) if side == "base" else path, line, side=side)

    def _declarations(self, path: str, side: Side) -> list[Declaration]:
        if (path, side) not in self._parsed:
            self._parse([path], side)
        return self._parsed[path, side]

    def _parse(self, paths: Collection[str], side: Side) -> None:
        texts = {path: self._files.text(path, side_number(side)) for path in paths if (path, side) not in self._parsed}
        versions = {path: Version(path, b"", REGULAR, None, text or b"") for path, text in texts.items()}
        with self._lock:
            for path, found in self._workers.ask(all_declarations, versions).items():
                self._parsed[path, side] = found

    def _change(self, side: Side) -> Change:
        """One whose head is that side."""
        review, source = self._review, self._review.plan.source
        if side == "base":
            return Change(Comparison(source.base, source.base, None, ""), {})
        comparison = Comparison(source.base, source.head, None, "", review.origin.staged)
        files = {} if source.head else {file.path: file for file in _uncommitted(review)}
        return Change(comparison, files, left_out_files=source.left_out_files)

    def _navigator(self, side: Side) -> Navigator:
        changed = {
            path: {line for hunk in hunks for line in hunk.span.on(side_number(side))}
            for path, hunks in self._hunks.items()
        }
        codebase = GitCodebase(self._files.repository, self._change(side), self._cache, code_suffixes())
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
            Version(old_path, old_path.encode(), REGULAR, "base", old),
            Version(
                file.path,
                file.path.encode(),
                ABSENT if file.status == "deleted" else REGULAR,
                "base" if is_unread else None,
                new,
            ),
            file.status,
            spans,
        )
