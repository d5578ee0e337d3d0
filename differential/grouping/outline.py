"""A group's outline: the declarations that it changes, each above the changed ones that it uses."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from differential.languages import pattern_of
from differential.model.change import DeclarationChange
from differential.model.classification import Classification, Links, once
from differential.model.kinds import Verb
from differential.model.plan import Hunk, OutlineEntry, ShapeClass
from differential.text import decode

_WHOLE_FILES: dict[str, Verb] = {"added": "added", "deleted": "removed"}
_VERB_ORDER: tuple[Verb, ...] = ("changed", "moved", "added", "removed")  # Edits to existing code come first.
_CONSTRUCTORS = ("__init__", "constructor", "new", "init", "initialize")
TITLE_START = 40  # Characters by which a test's title is known, since a long one is cut.

_Key = tuple[str, Verb, str]  # A path, what happens, and a scope.


class Outliner:
    def __init__(self, classification: Classification) -> None:
        self._files, self._unquoted = classification.change.files, classification.paths_with_secrets
        self._links = classification.links
        self._outlines: dict[tuple[str, ...], list[OutlineEntry]] = {}
        self._test_names: dict[str, set[str]] = {}
        homes: dict[tuple[str, str], dict[Verb, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._declaring: set[str] = set()  # The files that say more by their declarations than by their names.
        for hunk in classification.hunks:
            for each in hunk.declarations:
                homes[each.kind, each.name][each.change].add(hunk.path)
                if each.kind not in ("key", "heading"):
                    self._declaring.add(hunk.path)
        self._moved = {
            key for key, files in homes.items() if len(files["added"]) == len(files["removed"]) == 1 and key[0] != "key"
        }

    def outline(self, shapes: Sequence[ShapeClass]) -> Sequence[OutlineEntry]:
        """As a tree, in the order in which it is drawn. The labels and the order ask for the same ones."""
        key = tuple(shape.id for shape in shapes)
        if key not in self._outlines:
            self._outlines[key] = as_tree(self._entries(shapes))
        return self._outlines[key]

    def _entries(self, shapes: Sequence[ShapeClass]) -> list[OutlineEntry]:
        lines: Counter[_Key] = Counter()
        found: dict[_Key, DeclarationChange] = {}
        for shape in shapes:
            for hunk in shape.hunks:
                wholes = [each for each in hunk.declarations if each.change != "changed"]
                scopes = {each.scope for each in wholes}
                edited = hunk.size - sum(each.size for each in wholes if scopes.isdisjoint(_owners(each)))
                for each in self._changes(hunk, shape):
                    key = hunk.path, each.change, each.scope
                    if each.change == "changed":
                        lines[key] += max(1, edited // (len(hunk.declarations) - len(wholes)))
                    else:
                        lines[key] = each.size
                    if key not in found or found[key].is_of_body:
                        found[key] = each

        # What comes or goes whole speaks for its members. Only the methods of a new type have entries of their own.
        members: dict[_Key, list[str]] = defaultdict(list)
        for key, each in sorted(found.items(), key=lambda item: item[1].scope.count(".")):
            path, verb, _ = key
            owner = next((other for scope in _owners(each) if (other := (path, verb, scope)) in found), None)
            if owner is None or verb == "changed":
                continue
            if _stands_alone(each, found[owner]):
                lines[owner] -= each.size
            else:
                members[owner].append(each.scope)
                del found[key]
        return [self._entry(key[0], each, lines[key], members[key]) for key, each in found.items()]

    def _changes(self, hunk: Hunk, shape: ShapeClass) -> Iterator[DeclarationChange]:
        file = self._files[hunk.path]
        if file.status in _WHOLE_FILES and hunk.path not in self._declaring:
            size, name = sum(span.size for span in file.spans), posixpath.basename(file.path)
            yield DeclarationChange(_WHOLE_FILES[file.status], "file", name, file.path, 0, False, size, size)
            return
        for each in hunk.declarations if shape.kind != "format" else ():
            if hunk.in_test and not self._is_test(hunk.path, each):
                continue
            if each.change != "changed" and (each.kind, each.name) in self._moved:
                if each.change == "added":
                    yield each._replace(change="moved")
            # One site of a sweep says nothing of its function.
            elif shape.kind == "unique" or each.kind == "heading" or not each.is_of_body:
                yield each

    def _is_test(self, path: str, change: DeclarationChange) -> bool:
        """Rather than a suite, a fixture or a helper."""
        if path not in self._test_names:
            file, heading = self._files[path], pattern_of("test_heading")
            found = (each for side in (file.old, file.new) for each in heading.finditer(side.data))
            self._test_names[path] = {decode(each[each.lastindex or 0])[:TITLE_START] for each in found}
        names = change.name[:TITLE_START], change.own_name[:TITLE_START]
        return change.kind == "test" and not self._test_names[path].isdisjoint(names)

    def _entry(self, path: str, change: DeclarationChange, lines: int, members: Sequence[str]) -> OutlineEntry:
        own = [(path, scope) for scope in (change.scope, *members)] if change.change != "removed" else []
        links = [self._links.get(symbol, Links()) for symbol in own] or [Links()]
        if change.new_signature and path in self._unquoted:  # A default may be the secret.
            change = change._replace(old_signature="…", new_signature="…")
        return OutlineEntry(
            change=change.change,
            kind=change.kind,
            name=change.name,
            path=path,
            line=change.line + 1,
            end_line=change.stop,
            lines=max(lines, 1),
            public=change.public,
            old_name=change.old_name,
            old_signature=change.old_signature,
            new_signature=change.new_signature,
            added_parameters=change.added_parameters,
            removed_parameters=change.removed_parameters,
            uses=tuple(dict.fromkeys(used for each in links for used in each.uses if used.symbol not in own)),
            callers=links[0].callers,
            tests=tuple(dict.fromkeys(test for each in links for test in each.tests)),
            unresolved=links[0].unresolved,
        )


@once
def outliner_of(classification: Classification) -> Outliner:
    return Outliner(classification)


def _owners(change: DeclarationChange) -> Iterator[str]:
    """The scopes round it, from the innermost."""
    scope = change.scope
    while change.kind not in ("file", "heading") and (scope := scope.rpartition(".")[0]):
        yield scope


def _stands_alone(member: DeclarationChange, owner: DeclarationChange) -> bool:
    if member.change != "added" or member.own_name in (*_CONSTRUCTORS, owner.own_name):
        return False
    is_method = owner.kind == "type" and member.kind in ("function", "type")
    return owner.kind == "test" or (is_method and member.scope == f"{owner.scope}.{member.own_name}")


def edges_of(entries: Sequence[OutlineEntry]) -> list[list[int]]:
    """For each, the positions of the others that it uses. A new type leads to its methods."""
    at_place = {(entry.path, entry.name): at for at, entry in enumerate(entries) if entry.change != "removed"}

    def position(path: str, name: str) -> int | None:
        """A member that has no entry is stood for by its type."""
        return at_place.get((path, name), at_place.get((path, name.rpartition(".")[0])))

    edges: list[list[int]] = []
    for at, entry in enumerate(entries):
        used = (position(each.path, each.name) for each in entry.uses)
        owner = at_place.get((entry.path, entry.name.rpartition(".")[0]))
        edges.append([other for other in dict.fromkeys(used) if other is not None and other not in (at, owner)])
    for at, entry in enumerate(entries):
        owner = at_place.get((entry.path, entry.name.rpartition(".")[0]))
        if owner is not None and entry.change == entries[owner].change == "added" and at not in edges[owner]:
            edges[owner].append(at)
    return edges


def reached_from(starts: Iterable[int], edges: Sequence[Iterable[int]]) -> set[int]:
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        fresh = set(edges[waiting.pop()]) - reached
        reached |= fresh
        waiting += fresh
    return reached


def as_tree(entries: Sequence[OutlineEntry]) -> list[OutlineEntry]:
    """Each stands under the last of its users, so all of them are above it. A cycle is cut where it is entered."""
    edges = edges_of(entries)
    users = Counter(used for found in edges for used in found)

    def rank(at: int) -> tuple[int, bool, int]:
        """Of new code, what is public is the way in."""
        entry = entries[at]
        if not entry.is_code:
            return len(_VERB_ORDER), False, 0
        below = sum(entries[other].lines for other in (at, *edges[at]))
        return _VERB_ORDER.index(entry.change), entry.change == "added" and not entry.public, -below

    tree: dict[int, OutlineEntry] = {}
    roots = sorted(range(len(entries)), key=lambda at: (users[at] > 0, rank(at)))
    for root in roots:
        waiting = [(root, 0)]
        while waiting:
            at, depth = waiting.pop()
            if at not in tree:
                tree[at] = replace(entries[at], depth=depth)
                users.subtract(edges[at])
                ready = sorted((used for used in edges[at] if not users[used]), key=lambda used: rank(used)[0])
                waiting += ((used, depth + 1) for used in reversed(ready))
    return list(tree.values())
