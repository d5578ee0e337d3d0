"""The stage that links each changed declaration to its callers and tests, and finds what still uses a removed one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from differential.analyse.workers import Workers
from differential.languages import code_suffixes
from differential.model.change import NEW, Change, Codebase, DeclarationChange
from differential.model.classification import FilePolicy, Links
from differential.model.plan import Reference, ShapeClass, Symbol
from differential.names.sources import Sources, naming_of, runtime_at
from differential.names.terms import Definition
from differential.names.users import Test, Use, Users, find_users, read_holders, tests_among, word_for
from differential.text import count, words_held

# Names that unchanged code may use. A change with more is a release, whose plan they would slow by half.
MOST_NAMES = 300
WORTH_SEARCHING_AHEAD = 200  # Names. They take one pass over head. Of more, many will turn out to be in sweeps.
MOST_HOLDERS_OF_REMOVED = 60  # A name that more files still hold is some other thing's too.
# Where the search for indirect tests stops. Otherwise the plan would grow with the square of the change.
ENOUGH_TESTS = 100
MOST_REACHED = 100  # Changed declarations.
# Bytes that are parsed, at some four million a second.
ROOM_FOR_CHANGED = 20_000_000
ROOM_FOR_OTHERS = 4_000_000


class Changed(NamedTuple):
    path: str
    change: DeclarationChange

    @property
    def symbol(self) -> Symbol:
        return self.path, self.change.scope

    @property
    def word(self) -> str:
        *owners, name = self.change.name.split(".")
        naming = naming_of(self.path)
        return owners[-1] if owners and naming and name == naming.constructor else name


class Linked(NamedTuple):
    links: dict[Symbol, Links]
    cut_short: tuple[str, ...]


def changed_declarations(classes: Iterable[ShapeClass]) -> list[Changed]:
    """Those of head that an outline may show. One site of a sweep says nothing of its function."""
    found = (
        Changed(hunk.path, each)
        for shape in classes
        for hunk in shape.hunks
        for each in hunk.declarations
        if shape.kind != "format" and (shape.kind == "unique" or not each.is_of_body) and each.change != "removed"
    )
    return list({(each.symbol, each.change.line): each for each in found if naming_of(each.path)}.values())


def _known_outside(outlines: Mapping[str, Sequence[DeclarationChange]]) -> list[str]:
    """The names that unchanged files may use. A new one must have taken another's place, or joined an old type."""
    removed = {each.name for changes in outlines.values() for each in changes if each.change == "removed"}
    words = []
    for path, changes in outlines.items():
        added = {each.scope for each in changes if each.change == "added"}
        for each in changes if naming_of(path) else ():
            joins_old_type = "." in each.name and each.scope.rpartition(".")[0] not in added
            is_known = each.change == "changed" or (each.change == "added" and (each.name in removed or joins_old_type))
            if is_known and each.kind != "test":  # No outline shows the callers of a test or of its helpers.
                words.append(Changed(path, each).word)
    return [word for word in dict.fromkeys(words) if " " not in word]


class Linker:
    """It starts to search when it is made, which is best done before the hunks are classified."""

    def __init__(
        self,
        change: Change,
        policies: Mapping[str, FilePolicy],
        outlines: Mapping[str, Sequence[DeclarationChange]],
        removed: Sequence[str],
        codebase: Codebase,
        workers: Workers,
    ) -> None:
        """The mentions of the `removed` names are read along."""
        self._change, self._policies, self._removed = change, policies, removed
        self._known_outside = set(_known_outside(outlines))
        self._code = codebase.only(code_suffixes({runtime_at(path) for path, found in outlines.items() if found}))
        self.sources = Sources(self._code, workers)
        self.removed: list[str] = []  # After `link`: those whose mentions `sources` has, in every file.
        is_few = len(self._known_outside) <= WORTH_SEARCHING_AHEAD
        self._code.search_ahead([*removed, *(self._known_outside if is_few else ())])

    def link(self, classes: Iterable[ShapeClass]) -> Linked:
        changed, sources = changed_declarations(classes), self.sources
        words = {each.word for each in changed}
        outside = words & self._known_outside
        is_hurried = len(outside) > MOST_NAMES
        searched = set(self._removed) if is_hurried else outside.union(self._removed)
        self._code.search_ahead(searched)

        sources.room = ROOM_FOR_CHANGED
        held = self._read_changed_files(changed, words - searched if is_hurried else words | searched, is_hurried)
        targets = self._definitions(changed)
        sources.room = ROOM_FOR_OTHERS
        holders, done = self._code.holders(searched), () if is_hurried else held
        self.removed = [word for word in self._removed if len(holders[word]) <= MOST_HOLDERS_OF_REMOVED]
        unread = read_holders(sources, holders, list(chain(*targets.values())), self.removed, done)
        unread.update(word for path in held.keys() - sources.files.keys() for word in held[path])

        cut_short = []
        self.removed = [word for word in self.removed if word not in unread]
        if common := sorted(unread, key=lambda word: (-unread[word], word)):
            more = f" and {count(len(common) - 1, 'other name')}" if common[1:] else ""
            cut_short.append(f"The search for callers of {common[0]}{more} reached its limit.")
        if is_hurried:
            cut_short.append(f"Over {MOST_NAMES} existing names change, so only changed lines count as callers.")
        doubts = unread + Counter(outside - searched)
        graph = _Graph(self._change, changed, find_users(sources, targets))
        if sources.given_up:
            cut_short.append(f"{count(sources.given_up, 'possible caller')} led through too many files to be resolved.")
        return Linked(graph.links({each.symbol: doubts[each.word] for each in changed}), tuple(cut_short))

    def _read_changed_files(
        self, changed: Sequence[Changed], words: set[str], is_hurried: bool
    ) -> dict[str, list[str]]:
        """For each, the words that it holds."""
        files = [file for file in self._change.files.values() if naming_of(file.path) and file.new.data]
        self.sources.supply({file.path: file.new.data for file in files})
        declared = defaultdict(set)
        for each in changed:
            declared[each.path].add(each.word)
        held = {}
        for file in sorted(files, key=lambda file: self._policies[file.path].role != "source"):
            if not self._policies[file.path].generated:
                parts = (file.new.text(span.new_start, span.new_stop) for span in file.spans)
                held[file.path] = words_held(b"".join(parts) if is_hurried else file.new.data, words)
        self.sources.parse(
            {path: found for path, found in held.items() if found or declared[path]}, declared, is_hurried
        )
        return held

    def _definitions(self, changed: Sequence[Changed]) -> dict[Symbol, list[Definition]]:
        by_line = defaultdict(list)
        for path in {each.path for each in changed} & self.sources.files.keys():
            for own in self.sources.files[path].definitions:
                by_line[path, own.line].append(own)
        found: dict[Symbol, list[Definition]] = defaultdict(list)
        for each in changed:
            found[each.symbol] += (own for own in by_line[each.path, each.change.line] if word_for(own) == each.word)
        return found


class _Graph:
    """The changed declarations, joined by their uses of each other."""

    def __init__(self, change: Change, changed: Sequence[Changed], users: Mapping[Symbol, Users]) -> None:
        self._files, self._users = change.files, users
        self._changed = {each.symbol: each.change for each in reversed(changed)}
        self._lines: dict[str, set[int]] = {}
        self._callers = {symbol: [self._caller(use) for use in found.uses] for symbol, found in users.items()}
        self._direct_tests = {
            symbol: {
                test: test.reference((test.path, test.holder.scope) in self._changed) for test in tests_among(uses)
            }
            for symbol, (uses, _) in users.items()
        }

    def links(self, unread: Mapping[Symbol, int]) -> dict[Symbol, Links]:
        uses: dict[Symbol, dict[Symbol, int]] = defaultdict(dict)
        for symbol, callers in self._callers.items():
            for caller in callers:
                if caller.symbol and caller.symbol != symbol:
                    uses[caller.symbol].setdefault(symbol, caller.line)
        return {
            symbol: Links(
                uses=tuple(map(self._declaration, sorted(uses[symbol], key=uses[symbol].__getitem__))),
                callers=tuple(self._callers[symbol]),
                tests=self._tests(symbol),
                unresolved=self._users[symbol].unresolved + unread[symbol],
            )
            for symbol in self._changed
        }

    def _declaration(self, symbol: Symbol) -> Reference:
        change = self._changed[symbol]
        return Reference(change.name, symbol[0], change.line + 1, True, in_test=change.kind == "test", symbol=symbol)

    def _caller(self, use: Use) -> Reference:
        path, mention = use.path, use.mention
        if path not in self._lines:
            spans = self._files[path].spans if path in self._files else ()
            self._lines[path] = {line for span in spans for line in span.on(NEW)}
        symbols = ((path, holder.scope) for holder in reversed(mention.holders))
        symbol = next((each for each in symbols if each in self._changed), None)
        # A class is changed by a new field, but that does not change its methods.
        if symbol and self._changed[symbol].change == "changed" and mention.line not in self._lines[path]:
            symbol = symbol if symbol[1] == mention.holders[-1].scope else None
        is_changed_override = mention.usage == "override" and symbol and symbol[1] == mention.holders[-1].scope
        is_changed = mention.line in self._lines[path] or bool(is_changed_override)
        return replace(use.reference, changed=is_changed, symbol=symbol)

    def _tests(self, symbol: Symbol) -> tuple[Reference, ...]:
        """A test of a base's method says nothing of an override, so only calls and other uses lead on."""
        reached = [symbol]
        found: dict[Test, Reference] = {}
        for each in reached:
            found.update(self._direct_tests[each])
            if len(found) >= ENOUGH_TESTS:
                break
            users = (caller.symbol for caller in self._callers[each] if caller.symbol and caller.usage != "override")
            reached += [user for user in dict.fromkeys(users) if user not in reached][: MOST_REACHED - len(reached)]
        cases = [reference for test, reference in found.items() if test.is_case]
        return tuple(cases or found.values())
