"""What a site does to its tokens: these go, those come. This is an edit's fingerprint; its context comes later."""

from bisect import bisect_left

from differential.analyse.edits.alignment import changes_between
from differential.analyse.syntax.nodes import expressions_in, import_over
from differential.analyse.syntax.parsed import ParsedFile, TokenExcerpt
from differential.model.change import Span
from differential.model.edit import Edit
from differential.model.tokens import (
    ACCESS,
    END,
    HOLE,
    JUMPS,
    KEYWORD,
    Token,
    Tokens,
    depth_of,
    distinctive_names,
    first_level,
    is_balanced,
    is_comment,
    is_name,
    is_start,
    is_value,
    relative,
)

MOST_TOKENS = 2000  # Aligning is quadratic, and a longer site is no one statement. It is matched whole.
MOST_EDITS = 24  # With more, the site was rewritten. It is matched whole.

Filling = tuple[Token, ...]
Parts = list[tuple[Token | Filling, int]]  # Each token or hole, with the index at which it starts.


def edits_of(old_file: ParsedFile, new_file: ParsedFile, span: Span) -> tuple[Edit, ...]:
    """Empty if the two sides have the same tokens."""
    old, new = old_file.excerpt(*span.old), new_file.excerpt(*span.new)
    before, after = old.tokens, new.tokens
    if before == after:
        return ()
    whole = Span(0, len(before), 0, len(after))
    if len(before) + len(after) > MOST_TOKENS:
        return (_lines_edit(old, new, whole),)
    has_syntax = old.has_syntax and new.has_syntax
    changes = changes_between(before, after) if before and after else []
    if not 0 < len(changes) <= MOST_EDITS:
        return (_lines_edit(old, new, whole),)
    edits = tuple([Edit(tuple(before[slice(*at.old)]), tuple(after[slice(*at.new)]), "tokens", at) for at in changes])
    gone, come = {token for edit in edits for token in edit.old}, {token for edit in edits for token in edit.new}
    rearranges = any(is_name(token) or is_value(token) for token in gone & come)
    regroups = any(map(is_start, gone | come))
    if not has_syntax:
        return (_lines_edit(old, new, whole),) if rearranges or regroups else edits
    if not JUMPS.isdisjoint(gone | come) or KEYWORD + b"goto" in before:
        return (_lines_edit(old, new, whole),)
    if regroups or rearranges or not all(is_balanced(part) for edit in edits for part in edit.rewrite):
        return (_template_edit(old, new, regroups) or _lines_edit(old, new, whole),)
    return edits


def _trades_statements(before: Tokens, after: Tokens) -> bool:
    """Whole statements give way to no more of them, and a name goes with them."""
    no_more = sum(map(is_start, after)) <= sum(map(is_start, before))
    return no_more and bool(distinctive_names(set(before) - set(after))) and is_balanced(before) and is_balanced(after)


def is_all_imports(excerpt: TokenExcerpt) -> bool:
    """The first token of each line of code is in an import."""
    file, next_line = excerpt.file, 0
    for token, offset in zip(excerpt.tokens, excerpt.offsets, strict=True):
        if offset >= next_line and not is_comment(token) and token != END:
            if import_over(file, offset) is None:
                return False
            next_line = file.starts[file.line_of(offset) + 1]
    return next_line > 0


def _lines_edit(old: TokenExcerpt, new: TokenExcerpt, at: Span) -> Edit:
    gone, come = old.tokens[at.old_start : at.old_stop], new.tokens[at.new_start : at.new_stop]
    level = first_level(gone, come)
    return Edit(relative(gone, level), relative(come, level), "lines", at)


def _template_edit(old: TokenExcerpt, new: TokenExcerpt, regroups: bool) -> Edit | None:
    """With `regroups`, statements begin or end elsewhere than they did."""
    before, after = old.tokens, new.tokens
    # Where the other end of a bracket is out of sight, what the edit takes in is not known.
    if depth_of(before) != depth_of(after):
        return None
    if regroups and not _trades_statements(before, after):
        return None
    edit = _template_of(old, new)
    return edit if edit.holes or not regroups else None


def _template_of(old: TokenExcerpt, new: TokenExcerpt) -> Edit:
    """For an edit that rearranges what it carries.

        assertEquals(2, a.size())  →  assertThat(a.size()).isEqualTo(2)
        assertEquals($1, $2)       →  assertThat($2).isEqualTo($1)

    A hole is a whole node on both sides. So `try!(a + b)` → `a + b?` does not fit `try!($1)` → `$1?`.
    """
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


def _with_holes(excerpt: TokenExcerpt, nodes: dict[tuple[int, int], Filling], shared: set[Filling]) -> Parts:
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


def _nodes(excerpt: TokenExcerpt) -> dict[tuple[int, int], Filling]:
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
