"""The settings in a tool's file, read by its lines, since tools keep them in any format or in code."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from differential.text import decode, lazy, split_lines

LONGEST_LINE = 1_000  # Bytes. The rest of a longer one is data.

_COMMENT = lazy(r"(?:^|\s)(?:#|//).*|<!--.*?-->|/\*.*?\*/(?=\s|$)|^\s*;.*")
_SECTION = lazy(r"\[+([\w.:*\"' ,-]+)\]+")
_KEY = lazy(r"""(?:^[\s-]*|[{,<]\s*|\s(?=[\w-]+="))["']?([\w@$][\w@$./-]*)["']?(?:\s*(?::|\+?=)|>|\.set(?=\())""")
_ITEM = lazy(r"""[^\s,;\[\]{}()"'<>]+""")
_CLOSING_TAG = lazy(r"</[\w.-]+>")


class Setting(NamedTuple):
    """A key with one value. A list is one setting for each item."""

    within: tuple[str, ...]  # The section and the keys round it.
    key: str
    value: str
    line: int


def code_lines(data: bytes) -> list[str]:
    """Without their comments."""
    return [_code(line[:LONGEST_LINE]) for line in split_lines(data)]


@lru_cache(maxsize=1 << 12)  # The two versions of a file have most lines in common.
def _code(line: bytes) -> str:
    return _COMMENT.sub("", decode(line).lstrip("\ufeff")).rstrip()


@lru_cache(maxsize=1 << 12)
def _items(line: str) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Those before any key, and each key with its own."""
    loose, *parts = _KEY.split(_CLOSING_TAG.sub("", line))
    return _ITEM.findall(loose.lstrip(" \t-")), list(zip(parts[::2], map(_ITEM.findall, parts[1::2]), strict=True))


def settings_in(lines: list[str]) -> Iterator[Setting]:
    section: tuple[str, ...] = ()
    above: list[tuple[int, tuple[str, ...]]] = []  # The keys that are open: the indentation and full name of each.
    for number, line in enumerate(lines):
        if header := _SECTION.fullmatch(line):
            section, above = tuple(header[1].split(".")), []
        elif line:
            indent = len(line) - len(line.lstrip(" \t-"))
            while above and above[-1][0] >= indent:
                above.pop()
            loose, keys = _items(line)
            within = above[-1][1] if above else section
            for item in loose if above else ():
                yield Setting(within[:-1], within[-1], item, number)
            if keys:
                above.append((indent, (*within, keys[0][0])))
            for key, items in keys:
                for item in items:
                    yield Setting(within, key, item, number)
                within += () if items else (key,)
