"""Parse both sides of each changed manifest and lockfile, and settle which packages are direct."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from differential.findings.packages.formats import Entry, Format, Kind, Listing, format_of, is_lockfile, parse
from differential.findings.packages.lines import ChangedLines
from differential.model.change import NEW, OLD, SUBMODULE, SYMLINK, Change, Codebase, FileChange, Version
from differential.text import shorten

LONGEST_CAUSE = 80  # A parser's message may quote the file.


@dataclass(eq=False)
class PackageFile:
    path: str
    ecosystem: str
    kind: Kind
    entries: list[list[Entry]]  # For each side.
    members: list[list[Entry]]  # For each side.
    lines: list[ChangedLines]  # For each side.

    @cached_property
    def direct(self) -> list[dict[str, list[Entry]]]:
        """For each side, by name."""
        sides: list[dict[str, list[Entry]]] = [defaultdict(list), defaultdict(list)]
        for side, entries in zip(sides, self.entries, strict=True):
            for entry in (entry for entry in entries if entry.direct):
                side[entry.name].append(entry)
        return sides

    def covers(self, other: "PackageFile") -> bool:
        """The other is in its folder, or below."""
        return other.path.startswith(self.path[: self.path.rfind("/") + 1])


def read_files(change: Change, codebase: Codebase) -> tuple[list[PackageFile], dict[str, str]]:
    """Those that could be parsed, and for each other path the cause."""
    manifests, files, causes = _Manifests(change, codebase), [], {}
    for file in change.files.values():
        format = format_of(file.path) or format_of(file.old.path)
        if not format or {file.old.mode, file.new.mode} & {SYMLINK, SUBMODULE}:
            continue
        if file.binary and not is_lockfile(file.path):  # A lockfile has a notice for this already.
            causes[file.path] = "binary"
        elif file.spans:
            try:
                files.append(_read(file, format, manifests))
            except ValueError as error:
                causes[file.path] = str(error)
    return files, causes


def _read(file: FileChange, format: Format, manifests: "_Manifests") -> PackageFile:
    listings = {}
    for side, version in ((NEW, file.new), (OLD, file.old)):
        try:
            if listing := parse(version):
                listings[side] = manifests.completed(listing, version.path, side)
        except ValueError as error:
            where = "in the base: " if side == OLD else ""
            raise ValueError(where + shorten(str(error), LONGEST_CAUSE)) from error
    return PackageFile(
        file.path,
        format.ecosystem,
        next((listing.kind for listing in listings.values()), "manifest"),
        [list(listings[side].entries) if side in listings else [] for side in (OLD, NEW)],
        [list(listings[side].members) if side in listings else [] for side in (OLD, NEW)],
        [ChangedLines(file, side) for side in (OLD, NEW)],
    )


class _Manifests:
    """The manifests of both sides, changed or not. One that has not changed is read from the base."""

    def __init__(self, change: Change, codebase: Codebase) -> None:
        self._codebase = codebase
        touched = [file for file in change.files.values() if file.spans]
        self._changed = [[[file.old, file.new] for file in touched], [[file.new, file.old] for file in touched]]
        self._edited = {file.old.path for file in touched}
        self._renamed = {file.old.path: file.path for file in change.files.values() if file.status == "renamed"}
        self._unchanged: dict[tuple[tuple[str, ...], bool], list[Version]] = {}

    def completed(self, listing: Listing, path: str, side: int) -> Listing:
        """A lockfile, with what its manifests say of which packages are direct and which are the project's own."""
        format = format_of(path)
        if not format or all(entry.direct is not None for entry in listing.entries):
            return listing
        root = posixpath.join(posixpath.dirname(path), format.manifest)
        found = self._listings((root,), root.__eq__, side)
        if globs := [glob for manifest in found for glob in manifest.workspaces]:
            found += self._listings((root, *globs), _in_workspace(root, globs), side)
        wanted: dict[str, set[str]] = defaultdict(set)
        for entry in (entry for manifest in found for entry in manifest.entries):
            wanted[entry.name].update(entry.ranges)

        def is_direct(entry: Entry) -> bool:
            return entry.name in wanted and (not entry.ranges or not wanted[entry.name].isdisjoint(entry.ranges))

        entries = [each._replace(direct=is_direct(each)) if each.direct is None else each for each in listing.entries]
        members = [*listing.members, *(member for manifest in found for member in manifest.members)]
        return listing._replace(entries=entries, members=members)

    def _listings(self, key: tuple[str, ...], is_wanted: Callable[[str], bool], side: int) -> list[Listing]:
        renamed = self._renamed if side == NEW else {}
        if (known := (key, bool(renamed))) not in self._unchanged:
            found = self._codebase.base_files(
                lambda path: path not in self._edited and is_wanted(renamed.get(path, path))
            )
            self._unchanged[known] = list(found)
        choices = [[version] for version in self._unchanged[known]]
        # A broken side has a notice of its own. The other stands in, or each direct package would seem to come or go.
        choices += (versions for versions in self._changed[side] if is_wanted(versions[0].path))
        return list(filter(None, map(_first_parsed, choices)))


def _first_parsed(versions: Sequence[Version]) -> Listing | None:
    for version in versions:
        with suppress(ValueError):
            return parse(version)
    return None


def _in_workspace(root: str, globs: Sequence[str]) -> Callable[[str], bool]:
    folder, name = root[: root.rfind("/") + 1], posixpath.basename(root)

    def is_member(path: str) -> bool:
        if not (path.endswith(f"/{name}") and path.startswith(folder)):
            return False
        inner = posixpath.dirname(path.removeprefix(folder))
        matching = [glob for glob in globs if _matches(inner, posixpath.normpath(glob.lstrip("!")))]
        return bool(matching) and not matching[-1].startswith("!")

    return is_member


def _matches(folder: str, glob: str) -> bool:
    return fnmatchcase(folder, glob) and ("**" in glob or folder.count("/") == glob.count("/"))
