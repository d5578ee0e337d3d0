"""A group's outline: the declarations that it adds, removes, moves and changes."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from differential.grouping.once import once
from differential.model.change import DeclarationChange
from differential.model.classification import Classification
from differential.model.kinds import Verb
from differential.model.links import Links, Symbol
from differential.model.plan import Hunk, OutlineEntry, ShapeClass

_WHOLE_FILES: dict[str, Verb] = {"added": "added", "deleted": "removed"}


class Outliner:
    def __init__(self, classification: Classification) -> None:
        self._files, self._unquoted = classification.change.files, classification.paths_with_secrets
        self._links = classification.links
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

    def outline(self, shapes: Iterable[ShapeClass]) -> list[OutlineEntry]:
        """Code before tests, settings and docs. In that, public before private, and then the weightiest first."""
        lines: Counter[tuple[str, Verb, str]] = Counter()
        found: dict[tuple[str, Verb, str], DeclarationChange] = {}
        for shape in shapes:
            for hunk in shape.hunks:
                for each in self._changes(hunk, shape):
                    key = hunk.path, each.change, each.scope
                    is_whole = each.change in ("added", "removed")
                    lines[key] = each.size if is_whole else lines[key] + hunk.span.size // len(hunk.declarations)
                    if key not in found or found[key].is_of_body:
                        found[key] = each
        # A new class speaks for its members.
        wholes = {(verb, each.scope) for (_, verb, _), each in found.items() if verb != "changed"}
        members: Counter[tuple[Verb, str]] = Counter()
        inner: dict[Symbol, list[str]] = defaultdict(list)
        for key, each in list(found.items()):
            if owner := next((owner for owner in _owners(each) if (each.change, owner) in wholes), None):
                members[each.change, owner] += lines[key]
                inner[key[0], owner].append(each.scope)
                del found[key]
        entries = [
            self._entry(key[0], each, max(lines[key], members[key[1:]]), inner[key[0], each.scope])
            for key, each in found.items()
        ]
        return sorted(entries, key=lambda entry: (not entry.is_code, not entry.public, -entry.weight))

    def _changes(self, hunk: Hunk, shape: ShapeClass) -> Iterator[DeclarationChange]:
        file = self._files[hunk.path]
        if file.status in _WHOLE_FILES and hunk.path not in self._declaring:
            size, name = sum(span.size for span in file.spans), posixpath.basename(file.path)
            yield DeclarationChange(_WHOLE_FILES[file.status], "file", name, file.path, 0, False, size)
            return
        for each in hunk.declarations if shape.kind != "format" else ():
            if each.change != "changed" and (each.kind, each.name) in self._moved:
                yield from [each._replace(change="moved")] * (each.change == "added")
            # One site of a sweep says nothing of its function.
            elif shape.kind == "unique" or each.kind == "heading" or not each.is_of_body:
                yield each

    def _entry(self, file: str, change: DeclarationChange, lines: int, members: Sequence[str]) -> OutlineEntry:
        own = [(file, scope) for scope in (change.scope, *members)] if change.change != "removed" else []
        links = [self._links.get(symbol, Links()) for symbol in own] or [Links()]
        if change.new_signature and file in self._unquoted:  # A default may be the secret.
            change = change._replace(old_signature="…", new_signature="…")
        return OutlineEntry(
            change=change.change,
            kind=change.kind,
            name=change.name,
            path=file,
            line=change.line + 1,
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
    scope = change.scope
    while change.kind not in ("file", "heading") and (scope := scope.rpartition(".")[0]):
        yield scope
