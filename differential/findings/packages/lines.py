"""The changed lines that give a package's version. The parsers of JSON and TOML keep no positions."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from differential.findings.packages.formats import Entry
from differential.model.change import NEW, FileChange
from differential.text import decode, legible, split_lines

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


class ChangedLines:
    """One side of a file."""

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
    return name in line and any(
        (line.endswith("node_modules/", 0, at) or not _RUNS_IN.search(line[max(at - 2, 0) : at]))
        and not _RUNS_ON.match(line, at + len(name))
        for at in _offsets(line, name)
    )


def _offsets(line: str, name: str) -> Iterator[int]:
    at = -1
    while (at := line.find(name, at + 1)) >= 0:
        yield at
