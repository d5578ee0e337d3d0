"""The changed lines that give a package's version. The parsers of JSON and TOML keep no positions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from differential.model.change import NEW, FileChange
from differential.packages.listing import Entry
from differential.text import decode

# Lines from a version up to its name. Pipfile.lock has a hash for each wheel in between.
FARTHEST_NAME = 300

_WORD = re.compile(r"[^\W_]+(?:\.[^\W_]+)*")
_RUNS_IN = re.compile(r"[\w-]/?$")  # With either of these beside it, a name is part of a longer one.
_RUNS_ON = re.compile(r"[\w-]|[./](?!version\b)[a-zA-Z]")
_VERSION_KEY = re.compile(r'\s*"?version"?\s*[=: ]')
_CHECKSUM = re.compile(
    rb'\s*(\{ ?(url|file) =|"?(integrity|resolved|resolution|checksum|sdist)\b"?\s?[=: ]|"sha|--hash)'
)


class ChangedLines:
    """One side of a file."""

    def __init__(self, file: FileChange, side: int) -> None:
        self._version = file.new if side == NEW else file.old
        self._ranges = [span.on(side) for span in file.spans]

    @cached_property
    def _holding(self) -> dict[str, set[int]]:
        lines, found = self._version.lines, defaultdict(set)
        for number in (number for numbers in self._ranges for number in numbers):
            if not _CHECKSUM.match(lines[number]):
                for word in _WORD.findall(decode(lines[number])):
                    found[word].add(number)
        return found

    def of(self, entry: Entry) -> list[int]:
        """Zero-based: a `version` key under the package's name, or else a line with both."""
        name = entry.spelling or entry.name
        below = [n for n in self._with(f"version {entry.version}") if entry.version and self._is_under(n, name)]
        return below + [n for n in self._with(f"{name} {entry.version}") if _names(self._text(n), name)]

    def _with(self, text: str) -> list[int]:
        sets = sorted((self._holding.get(word, set()) for word in _WORD.findall(text)), key=len)
        return sorted(set.intersection(*sets)) if sets else []

    def _text(self, number: int) -> str:
        return decode(self._version.lines[number])

    def _is_under(self, number: int, name: str) -> bool:
        """The name stands in the line's own table, or heads it."""
        line = self._text(number)
        if not _VERSION_KEY.match(line):
            return False
        for above in map(self._text, range(number - 1, max(number - FARTHEST_NAME, -1), -1)):
            if _names(above, name):
                return True
            if above.startswith("[") or (above.strip() and _indent(above) < _indent(line)):
                break
        return False


def _indent(line: str) -> int:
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
