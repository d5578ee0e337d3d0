"""Templates, for edits that rearrange what they carry.

    assertEquals(2, a.size())  →  assertThat(a.size()).isEqualTo(2)
    assertEquals($1, $2)       →  assertThat($2).isEqualTo($1)

A hole is a whole node on both sides. So `try!(a + b)` → `a + b?` does not fit `try!($1)` → `$1?`.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from differential.model.change import Span
from differential.model.tokens import ACCESS, CLOSERS, END, HOLE, OPENERS, Token, is_mark, is_name, is_value, join
from differential.syntax.parsed import ParsedFile, Stretch

if TYPE_CHECKING:
    from tree_sitter import Node


class Template(NamedTuple):
    old: list[Token]
    new: list[Token]
    carried: bytes  # What filled the holes.
    change: Span  # The tokens that it stands for.


def template_of(old: Stretch, new: Stretch) -> Template:
    old_nodes, new_nodes = _nodes(old), _nodes(new)
    shared = set(old_nodes.values()) & set(new_nodes.values())
    while True:  # A node that is swallowed by a larger hole on one side cannot be a hole on the other.
        olds, news = _with_holes(old, old_nodes, shared), _with_holes(new, new_nodes, shared)
        lone = {t[1:] for t in {t for t, _ in olds} ^ {t for t, _ in news} if t[:1] == HOLE and len(t) > 1}
        if not lone & shared:
            break
        shared -= lone
    head = _common([t for t, _ in olds], [t for t, _ in news])
    tail = _common([t for t, _ in olds[head:]][::-1], [t for t, _ in news[head:]][::-1])
    numbers: dict[Token, Token] = {}

    def numbered(part: list[tuple[Token, int]]) -> list[Token]:
        kept = [token for token, _ in part[head : len(part) - tail]]
        return [numbers.setdefault(t, HOLE + b"%d" % (len(numbers) + 1)) if t[:1] == HOLE else t for t in kept]

    def covered(part: list[tuple[Token, int]], total: int) -> tuple[int, int]:
        starts = [at for _, at in part] + [total]
        return starts[head], starts[len(part) - tail]

    before, after = numbered(olds), numbered(news)
    return Template(
        before, after, join(numbers), Span(*covered(olds, len(old.tokens)), *covered(news, len(new.tokens)))
    )


def _common(first: list[Token], second: list[Token]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _with_holes(stretch: Stretch, nodes: dict[tuple[int, int], bytes], shared: set[bytes]) -> list[tuple[Token, int]]:
    """Each token or hole, with the index at which it starts. The largest node wins."""
    widest: dict[int, int] = {}
    for (start, stop), text in nodes.items():
        if text in shared:
            widest[start] = max(stop, widest.get(start, 0))
    result: list[tuple[Token, int]] = []
    at = 0
    while at < len(stretch.tokens):
        result.append((HOLE + nodes[at, widest[at]] if at in widest else stretch.tokens[at], at))
        at = widest.get(at, at + 1)
    return result


def _nodes(stretch: Stretch) -> dict[tuple[int, int], bytes]:
    """The token ranges that could be holes, with their text."""
    side, tokens, offsets = stretch
    found = {}
    for node_start, node_end in _extents(side, side.root, offsets[0], offsets[-1] + 1):
        start, stop = bisect_left(offsets, node_start), bisect_left(offsets, node_end)
        while start < stop and is_mark(tokens[start]):
            start += 1
        while start < stop and tokens[stop - 1] == END:
            stop -= 1
        inside = tokens[start:stop]
        if not inside or node_start < offsets[0] or side.line_of(node_end - 1) > side.line_of(offsets[-1]):
            continue
        # The name of a function or a member is what an edit is about, never something that it carries.
        is_member = start > 0 and tokens[start - 1] in ACCESS
        is_callee = len(inside) == 1 and tokens[stop : stop + 1] in ([b"("], [b"!"])
        says_something = len(inside) > 1 or is_name(inside[0]) or is_value(inside[0]) or inside[0][1:].isalpha()
        if says_something and not is_member and not is_callee:
            found[start, stop] = join(inside)
    return found


def _extents(side: ParsedFile, node: "Node", low: int, high: int) -> Iterator[tuple[int, int]]:
    assert side.language
    if node.type == "token_tree":
        yield from _macro_arguments(node)
    for child in side.children_in(node, low, high):
        if child.is_named:
            if not child.type.endswith(("argument_list", "arguments", "token_tree", "parameters", "parameter_list")):
                yield child.start_byte, child.end_byte
            if child.type not in side.language.strings:
                yield from _extents(side, child, low, high)


def _macro_arguments(node: "Node") -> Iterator[tuple[int, int]]:
    """Rust leaves a macro's arguments unparsed; each stretch between its commas is one expression."""
    start = None
    for child in node.children:
        if child.type == "," or child.type.encode() in OPENERS | CLOSERS:
            if start is not None:
                yield start, child.start_byte
            start = None
        elif start is None:
            start = child.start_byte
