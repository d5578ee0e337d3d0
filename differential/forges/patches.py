"""A request's diff as the forge shows it. Only its lines take comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@")


class PatchLine(NamedTuple):
    """A side that lacks the line stands at its next one, or at 0 if it has no file."""

    sign: str  # "+", "-" or a space.
    old: int
    new: int
    text: str
    hunk: int


class Patch(NamedTuple):
    old_path: str
    path: str
    text: str  # Empty for a file that is binary or only renamed, and where the forge finds it too long to send.


def patch_lines(text: str) -> Iterator[PatchLine]:
    old = new = hunk = 0
    for line in text.split("\n"):
        sign = line[:1]
        if header := _HUNK_HEADER.match(line):
            old, new, hunk = int(header[1]), int(header[2]), hunk + 1
        elif hunk and sign in ("+", "-", " "):
            yield PatchLine(sign, old, new, line[1:].removesuffix("\r"), hunk)
            old, new = old + (sign != "+"), new + (sign != "-")
