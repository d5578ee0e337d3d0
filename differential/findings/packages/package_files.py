"""Both sides of each changed manifest and lockfile: its entries, which of them are direct, and their lines."""

import posixpath
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial

from differential.findings.packages.entries import Entry, Kind, Listing
from differential.findings.packages.formats import format_of, is_lockfile, parse, try_parse
from differential.model.change import NEW, OLD, SUBMODULE, SYMLINK, Change, Codebase, FileChange, Version
from differential.text import decode, legible, shorten, split_lines

LONGEST_CAUSE = 80  # A parser's message may quote the file.
# Lines from a version up to its name. Pipfile.lock has a hash for each wheel in between.
FARTHEST_NAME = 300

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+")
_RUNS_IN = re.compile(r"[\w-]/?$")  # With either of these beside it, a name is part of a longer one.
_RUNS_ON = re.compile(r"[\w-]|[./](?!version\b)[a-zA-Z]")
_VERSION_KEY = re.compile(rb'\s*("?version"?\s*[=: ]|"resolved": "\d)')  # The second is NuGet's.
_NAME_KEY = re.compile(rb'\s*"?(name|identity|package)"?\s*[=:]')
_CHECKSUM = re.compile(
    rb'\s*(\{ ?(url|file) =|"?(integrity|resolved(?!": "\d)|resolution|checksum|sdist)\b"?\s?[=: ]|"sha|--hash)'
)

Manifests = Mapping[str, Sequence[Version]]  # Of one side, by path. The first version that parses counts.


@dataclass(eq=False)
class PackageFile:
    path: str
    ecosystem: str
    kind: Kind
    entries: Sequence[Sequence[Entry]]  # For each side.
    members: Sequence[Sequence[Entry]]  # For each side.
    lines: Sequence["EntryLines"]  # For each side.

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
    manifests_named = cache(partial(_manifests_named, change, codebase))

    def listing_of(version: Version, side: int) -> Listing | None:
        try:
            listing, format = parse(version), format_of(version.path)
        except ValueError as error:
            where = "in the base: " if side == OLD else ""
            raise ValueError(where + shorten(str(error), LONGEST_CAUSE)) from error
        if not (listing and format) or all(entry.direct is not None for entry in listing.entries):
            return listing
        root = posixpath.join(posixpath.dirname(version.path), format.manifest)
        return _completed(listing, list(_workspace(root, manifests_named(format.manifest)[side])))

    files, causes = [], {}
    for file in change.files.values():
        format = format_of(file.path) or format_of(file.old.path)
        if not format or {file.old.mode, file.new.mode} & {SYMLINK, SUBMODULE}:
            continue
        if file.binary and not is_lockfile(file.path):  # A lockfile has a notice for this already.
            causes[file.path] = "binary"
        elif file.spans:
            try:
                new, old = listing_of(file.new, NEW), listing_of(file.old, OLD)
            except ValueError as error:
                causes[file.path] = str(error)
                continue
            empty = Listing("manifest")
            kind, old, new = (new or old or empty).kind, old or empty, new or empty
            entries, members = (old.entries, new.entries), (old.members, new.members)
            lines = EntryLines(file, OLD), EntryLines(file, NEW)
            files.append(PackageFile(file.path, format.ecosystem, kind, entries, members, lines))
    return files, causes


def _manifests_named(change: Change, codebase: Codebase, name: str) -> tuple[Manifests, Manifests]:
    """Those of each side, changed or not."""

    def is_wanted(path: str) -> bool:
        return posixpath.basename(path) == name and format_of(path) is not None

    old = {version.path: [version] for version in codebase.base_files(is_wanted)}
    changed = {
        file.old.path: file for file in change.files.values() if is_wanted(file.old.path) or is_wanted(file.path)
    }
    new = {path: versions for path, versions in old.items() if path not in changed}
    for path, file in changed.items():
        # A broken side has a notice of its own. The other stands in, or each direct package would seem to come or go.
        if file.spans:
            old[path] = [file.old, file.new] if file.old.data else []
            new[file.path] = [file.new, file.old] if file.new.data else []
        else:
            new[file.path] = old.get(path, [])
    return old, new


def _workspace(root: str, manifests: Manifests) -> Iterator[Listing]:
    """The manifest beside a lockfile, and those that its globs name."""

    def parsed(path: str) -> Listing:
        return next(filter(None, map(try_parse, manifests.get(path, ()))), Listing("manifest"))

    yield (top := parsed(root))
    folder = root[: root.rfind("/") + 1]
    for path in manifests:
        if top.workspaces and path != root and path.startswith(folder):
            inner = posixpath.dirname(path.removeprefix(folder))
            matching = [glob for glob in top.workspaces if _matches(inner, posixpath.normpath(glob.lstrip("!")))]
            if matching and not matching[-1].startswith("!"):
                yield parsed(path)


def _matches(folder: str, glob: str) -> bool:
    return fnmatchcase(folder, glob) and ("**" in glob or folder.count("/") == glob.count("/"))


def _completed(lockfile: Listing, manifests: Sequence[Listing]) -> Listing:
    """With what its manifests say of which packages are direct and which are the project's own."""
    wanted: dict[str, set[str]] = defaultdict(set)
    for entry in (entry for manifest in manifests for entry in manifest.entries):
        wanted[entry.name].update(entry.ranges)

    def is_direct(entry: Entry) -> bool:
        return entry.name in wanted and (not entry.ranges or not wanted[entry.name].isdisjoint(entry.ranges))

    entries = [each._replace(direct=is_direct(each)) if each.direct is None else each for each in lockfile.entries]
    members = [*lockfile.members, *(member for manifest in manifests for member in manifest.members)]
    return lockfile._replace(entries=entries, members=members)


class EntryLines:
    """The changed lines of one side that give a package's version. The parsers of JSON and TOML keep no positions."""

    def __init__(self, file: FileChange, side: int) -> None:
        self._data = (file.new if side == NEW else file.old).data
        self._ranges = [span.on(side) for span in file.spans]

    @cached_property
    def _lines(self) -> list[bytes]:
        """In UTF-16, git's last line is only half of a line break."""
        return [*split_lines(legible(self._data)), b""]

    @cached_property
    def _texts(self) -> dict[int, str]:
        """Each changed line. A `version` key has the line of its package's name before it."""
        lines = self._lines
        changed = (number for numbers in self._ranges for number in numbers if not _CHECKSUM.match(lines[number]))
        return {number: decode(_owner(lines, number) + lines[number]) for number in changed}

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        for number, text in self._texts.items():
            for word in _WORD.findall(text):
                found[word].add(number)
        return found

    def of(self, entry: Entry) -> list[int]:
        """Zero-based. A `version` key comes first, as other lines may only be of packages that need this one."""
        name = entry.spelling or entry.name
        found = (number for number in self._with(f"{name} {entry.version}") if _names(self._texts[number], name))
        return sorted(found, key=lambda number: (not _VERSION_KEY.match(self._lines[number]), number))

    def surely_of(self, entry: Entry) -> list[int]:
        """Where name and version stand apart, every line that may be the version's."""
        return self.of(entry) or sorted(set().union(*map(self._with, re.findall(r"\d[\d.]*", entry.version))))

    def holding(self, text: str) -> int | None:
        """The first that holds this text."""
        wanted = text.encode()
        return next((number for numbers in self._ranges for number in numbers if wanted in self._lines[number]), None)

    def _with(self, text: str) -> set[int]:
        sets = sorted((self._by_word.get(word, set()) for word in _WORD.findall(text)), key=len)
        return set.intersection(*sets) if sets else set()


def _owner(lines: Sequence[bytes], number: int) -> bytes:
    """For a `version` key: the `name` key above it in its table, or else the table's heading."""
    if _VERSION_KEY.match(lines[number]):
        indent = _indent(lines[number])
        for above in range(number - 1, max(number - FARTHEST_NAME, -1), -1):
            line = lines[above]
            if line.lstrip().startswith(b'"state"'):  # Swift has the version one level below the name.
                indent = _indent(line)
            is_heading = line.removeprefix(BOM_UTF8).startswith(b"[") or (line.strip() and _indent(line) < indent)
            if is_heading or _NAME_KEY.match(line):
                return line
    return b""


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())


def _names(line: str, name: str) -> bool:
    """`react` is not named by `@types/react` or `react-dom`."""
    at = -1
    while (at := line.find(name, at + 1)) >= 0:
        runs_in = _RUNS_IN.search(line[max(at - 2, 0) : at]) and not line.endswith("node_modules/", 0, at)
        if not runs_in and not _RUNS_ON.match(line, at + len(name)):
            return True
    return False
