"""Templates, for edits that rearrange what they carry.

    assertEquals(2, a.size())  →  assertThat(a.size()).isEqualTo(2)
    assertEquals($1, $2)       →  assertThat($2).isEqualTo($1)

A hole is a whole node on both sides. So `try!(a + b)` → `a + b?` does not fit `try!($1)` → `$1?`.
"""

from bisect import bisect_left

from differential.analyse.syntax.nodes import expressions_in
from differential.analyse.syntax.parsed import Excerpt
from differential.model.change import Span
from differential.model.edit import Edit
from differential.model.tokens import ACCESS, END, HOLE, Token, first_level, is_name, is_start, is_value, relative

Filling = tuple[Token, ...]
Parts = list[tuple[Token | Filling, int]]  # Each token or hole, with the index at which it starts.


def template_of(old: Excerpt, new: Excerpt) -> Edit:
    old_nodes, new_nodes = _nodes(old), _nodes(new)
    shared = set(old_nodes.values()) & set(new_nodes.values())
    while True:  # A node that is swallowed by a larger hole on one side cannot be a hole on the other.
        olds, news = _with_holes(old, old_nodes, shared), _with_holes(new, new_nodes, shared)
        lone = shared & ({part for part, _ in olds} ^ {part for part, _ in news})
        if not lone:
            break
        shared -= lone
    head = _common(olds, news)
    tail = _common(olds[head:][::-1], news[head:][::-1])
    holes: dict[Filling, Token] = {}

    def numbered(parts: Parts) -> list[Token]:
        kept = [part for part, _ in parts[head : len(parts) - tail]]
        return [p if isinstance(p, bytes) else holes.setdefault(p, HOLE + b"%d" % (len(holes) + 1)) for p in kept]

    def covered(parts: Parts, total: int) -> tuple[int, int]:
        starts = [at for _, at in parts] + [total]
        return starts[head], starts[len(parts) - tail]

    before, after = numbered(olds), numbered(news)
    level, at = first_level(before, after), Span(*covered(olds, len(old.tokens)), *covered(news, len(new.tokens)))
    return Edit(relative(before, level), relative(after, level), "template", at, tuple(holes))


def _common(first: Parts, second: Parts) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a[0] != b[0])
    return next(differing, min(len(first), len(second)))


def _with_holes(excerpt: Excerpt, nodes: dict[tuple[int, int], Filling], shared: set[Filling]) -> Parts:
    """The largest node wins."""
    widest: dict[int, int] = {}
    for (start, stop), filling in nodes.items():
        if filling in shared:
            widest[start] = max(stop, widest.get(start, 0))
    parts: Parts = []
    at = 0
    while at < len(excerpt.tokens):
        parts.append((nodes[at, widest[at]] if at in widest else excerpt.tokens[at], at))
        at = widest.get(at, at + 1)
    return parts


def _nodes(excerpt: Excerpt) -> dict[tuple[int, int], Filling]:
    """The ranges of tokens that could be holes."""
    file, tokens, offsets = excerpt.file, excerpt.tokens, excerpt.offsets
    low, high = offsets[0], file.starts[excerpt.stop]
    found = {}
    for node_start, node_end in expressions_in(file, file.root, low, offsets[-1] + 1):
        if node_start < low or node_end > high:
            continue
        start, stop = bisect_left(offsets, node_start), bisect_left(offsets, node_end)
        while start < stop and (is_start(tokens[start]) or tokens[start] == b" "):
            start += 1
        while start < stop and tokens[stop - 1] == END:
            stop -= 1
        inside = tuple(tokens[start:stop])
        # The name of a function or a member is what an edit is about, never something that it carries.
        is_member = start > 0 and tokens[start - 1] in ACCESS
        is_callee = len(inside) == 1 and tokens[stop : stop + 1] in ([b"("], [b"!"])
        says_something = len(inside) > 1 or any(is_name(t) or is_value(t) or t[1:].isalpha() for t in inside)
        if says_something and not is_member and not is_callee:
            found[start, stop] = inside
    return found
