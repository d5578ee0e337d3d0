"""go.mod and go.sum."""

import re
from collections.abc import Iterator

from differential.packages.listing import Entry, Listing

_MAJOR_SUFFIX = re.compile(r"/v([2-9]|[1-9]\d+)$|^(gopkg\.in/.*)\.v\d+$")


def _entry(path: str, version: str, direct: bool) -> Entry:
    """`example.com/a` and `example.com/a/v2` are two versions of one package."""
    return Entry(_MAJOR_SUFFIX.sub(r"\2", path), version, spelling=path, direct=direct)


def go_mod(text: str) -> Listing:
    """It has the exact version of every module in the build, as a lockfile does."""
    required, replaced = [], {}
    for number, verb, words, remark in _directives(text):
        if verb == "require":
            if len(words) != 2:
                raise ValueError(f"line {number} is not a module and its version")
            required.append(_entry(words[0], words[1], direct=not re.match(r"\s*indirect\s*(;|$)", remark)))
        elif verb == "replace" and "=>" in words:
            arrow = words.index("=>")
            replaced[tuple(words[:arrow])] = words[arrow + 1 :]
    entries = []
    for entry in required:
        match replaced.get((entry.spelling, entry.version)) or replaced.get((entry.spelling,)):
            case [path, version]:
                entries.append(entry._replace(version=version, source=path * (path != entry.spelling)))
            case None:  # What is left is replaced by a folder, and so is the project's own.
                entries.append(entry)
    return Listing("lockfile", entries)


def _directives(text: str) -> Iterator[tuple[int, str, list[str], str]]:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, remark = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[1:] == ["("]:
            block = words[0]
        elif words == [")"]:
            block = ""
        elif words and words[1:] != ["(", ")"]:
            yield (number, block, words, remark) if block else (number, words[0], words[1:], remark)
    if block:
        raise ValueError("a bracket is not closed")


def go_sum(text: str) -> Listing:
    rows = (line.split() for line in text.split("\n"))
    return Listing("checksums", [_entry(row[0], row[1].removesuffix("/go.mod"), False) for row in rows if len(row) > 1])
