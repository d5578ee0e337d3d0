"""Patterns in the code of a parsed file, near its changed lines."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from differential.analyse.syntax.tree import Tree, children_in
from differential.languages.base import Range

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node


def near_changes(file: Tree, pattern: bytes, above: int, below: int = 0) -> Iterator[re.Match[bytes]]:
    """The matches on changed lines, and on so many lines above and below each."""
    if not (pattern and file.has_code):
        return
    search, done = re.compile(pattern).finditer, 0
    for first, stop in file.changed:
        start, done = max(done, first - above), min(stop + below, len(file.lines))
        yield from search(file.data, file.starts[start], file.starts[done])


def is_touched(changed: Sequence[Range], first: int, stop: int) -> bool:
    """One of these lines is changed, or the other side has lines between two of them."""
    at = bisect_left(changed, first + 1, key=lambda each: each[1])
    return at < len(changed) and changed[at][0] < stop


def is_code(file: Tree, path: Sequence["Node"]) -> bool:
    """It is in no comment, and in no string unless a field of that string holds it."""
    for node in reversed(path):
        if "interpolation" in node.type or "substitution" in node.type:
            return True
        if node.type in file.language.comments | file.language.strings | file.language.markup_text:
            return False
    return len(path) > 1  # The root alone holds what the grammar passed over.


def without_comments(file: Tree, node: "Node", start: int, stop: int) -> bytes:
    """These bytes of the node."""
    text = file.data[start:stop]
    if not (b"#" in text or b"//" in text or b"/*" in text):
        return text
    parts = []
    for comment in _comments(file, node, start, stop):
        parts.append(file.data[start : comment.start_byte])
        start = comment.end_byte
    return b" ".join([*parts, file.data[start:stop]])


def _comments(file: Tree, node: "Node", start: int, stop: int) -> Iterator["Node"]:
    for _, child in children_in(node, start, stop):
        if child.type in file.language.comments:
            yield child
        elif child.child_count:
            yield from _comments(file, child, start, stop)
