"""The settings in a tool's file, read by its lines, since tools keep them in any format or in code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from differential.text import decode, split_lines

LONGEST_LINE = 1_000  # Bytes. The rest of a longer one is data.

_COMMENT = re.compile(r"(?:^|\s)(?:#|//).*|<!--.*?-->|/\*.*?\*/(?=\s|$)|^\s*;.*")
_SECTION = re.compile(r"\[+([\w.:*\"' ,-]+)\]+")
_KEY = re.compile(r"""(?:^[\s-]*|[{,<]\s*|\s(?=[\w-]+="))["']?([\w@$][\w@$./-]*)["']?(?:\s*(?::|\+?=)|>|\.set(?=\())""")
_ITEM = re.compile(r"""[^\s,;\[\]{}()"'<>]+""")
_CLOSING_TAG = re.compile(r"</[\w.-]+>")


class Setting(NamedTuple):
    """A key with one value. A list is one setting for each item."""

    within: tuple[str, ...]  # The section and the keys round it.
    key: str
    value: str
    line: int


def code_lines(data: bytes) -> list[str]:
    """Without their comments."""
    return [_COMMENT.sub("", decode(line[:LONGEST_LINE]).lstrip("\ufeff")).rstrip() for line in split_lines(data)]


def settings_in(lines: list[str]) -> Iterator[Setting]:
    section: tuple[str, ...] = ()
    above: list[tuple[int, str]] = []  # The keys that are open, each with its indentation.
    for number, line in enumerate(lines):
        if header := _SECTION.fullmatch(line):
            section, above = tuple(header[1].split(".")), []
        elif line:
            indent = len(line) - len(line.lstrip(" \t-"))
            above = [each for each in above if each[0] < indent]
            loose, *parts = _KEY.split(_CLOSING_TAG.sub("", line))
            within = (*section, *(key for _, key in above))
            for item in _ITEM.findall(loose.lstrip(" \t-")) if above else ():
                yield Setting(within[:-1], within[-1], item, number)
            for key, values in zip(parts[::2], parts[1::2], strict=True):
                items = _ITEM.findall(values)
                yield from (Setting(within, key, item, number) for item in items)
                within += () if items else (key,)
            if parts:
                above.append((indent, parts[0]))
