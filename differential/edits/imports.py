"""Imports that only changed their order."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from differential.model.change import Span
from differential.syntax.directives import DIRECTIVE
from differential.syntax.languages import COMMENTS
from differential.syntax.parsed import ParsedFile

if TYPE_CHECKING:
    from tree_sitter import Node

ANCHOR_BYTES = 200  # Enough of a statement to tell it from the others.

_LISTS = ("named_imports", "use_list", "namespace_use_group")
_WRAPPERS = ("import_declaration", "import_spec_list", "import_list")
_WORD = re.compile(rb"\w+")
# A wildcard can shadow a name. An import that binds none, a style sheet and cgo are there for what they run.
ORDER_MATTERS = re.compile(
    rb"""^from\b[^#]*\*|^import\s*['"]|^_\s|__future__|^"C"|\.(?:s?css|less)['"]|isort:|^#\s*include"""
)


class _Import(NamedTuple):
    key: tuple[object, ...]  # With the code above its run of imports, which it must not cross.
    changed: list[int]  # Its changed lines.


def reordered_imports(old: ParsedFile, new: ParsedFile, spans: tuple[Span, ...]) -> tuple[set[int], set[int]]:
    """The old and the new lines of imports that stand on both sides, in the same run of imports."""
    old_lines: set[int] = set()
    new_lines: set[int] = set()
    removed = {line for span in spans for line in range(span.old_start, span.old_stop)}
    added = {line for span in spans for line in range(span.new_start, span.new_stop)}
    if not (removed and added and old.language and old.language.sorted_imports) or old.exact or new.exact:
        return old_lines, new_lines
    waiting = defaultdict(list)
    for gone in _imports(old, removed):
        waiting[gone.key].append(gone)
    for come in _imports(new, added) if waiting else ():
        if waiting[come.key]:
            gone = waiting[come.key].pop()
            # Git may have matched some lines of one import with those of another.
            if _words(old, gone.changed) == _words(new, come.changed):
                old_lines.update(gone.changed)
                new_lines.update(come.changed)
    return old_lines, new_lines


def _words(side: ParsedFile, lines: list[int]) -> list[bytes]:
    return sorted(word for line in lines for word in _WORD.findall(side.lines[line]))


def _imports(side: ParsedFile, changed: set[int]) -> Iterator[_Import]:
    for above, run in _runs(side):
        names = [name for node in run for name in _bound(side, node)]
        shadows = side.dialect == "python" and len(names) != len(set(names))
        for node in [] if shadows else run:
            first, stop = side.line_of(node.start_byte), side.line_of(node.end_byte - 1) + 1
            lines = [line for line in range(first, stop) if line in changed]
            before = side.data[side.starts[first] : node.start_byte]
            is_plain = not node.has_error and not any(child.type in COMMENTS for child in node.children)
            if lines and is_plain and before.strip() in (b"", b"import"):
                after = side.data[node.end_byte : side.starts[stop]].strip()
                yield _Import((above, before, _canonical(side, node), after), lines)


def _runs(side: ParsedFile) -> Iterator[tuple[bytes, list["Node"]]]:
    """Each run of top-level imports, with the end of the statement above it."""
    assert side.language
    above = b""
    run: list[Node] = []
    for node in _unwrapped(side, side.root):
        if node.type in COMMENTS:
            continue
        is_import = node.type in side.language.imports or node.type == "import_spec"
        if is_import and not _is_bound(side, node):
            run.append(node)
        else:
            if run:
                yield above, run
            is_docstring = not above and not run and side.text(node).lstrip(b"ru")[:1] in (b'"', b"'")
            above, run = b"" if is_docstring else side.text(node)[-ANCHOR_BYTES:], []
    yield above, run


def _is_bound(side: ParsedFile, node: "Node") -> bool:
    """To its place; or to an attribute or a directive above it."""
    line = side.line_of(node.start_byte)
    above = node.prev_sibling
    while above and above.type in COMMENTS and not DIRECTIVE.search(side.text(above)):
        above = above.prev_sibling
    is_marked = (
        above is not None and above.type in (*COMMENTS, "attribute_item") and not side.text(above).startswith(b"#!")
    )
    return is_marked or bool(ORDER_MATTERS.search(side.lines[line].strip()))


def _unwrapped(side: ParsedFile, node: "Node") -> Iterator["Node"]:
    for child in node.named_children:
        if side.dialect in ("go", "kotlin") and child.type in _WRAPPERS:
            yield from _unwrapped(side, child)
        else:
            yield child


def _bound(side: ParsedFile, node: "Node") -> list[bytes]:
    return [side.text(name.child_by_field_name("alias") or name) for name in node.children_by_field_name("name")]


def _canonical(side: ParsedFile, node: "Node") -> bytes:
    """Its text without layout, and with its lists of names sorted."""
    if not node.child_count:
        return side.text(node).replace(b"'", b'"')
    parts = [_canonical(side, child) for child in node.children if child.type not in ("(", ")", ",", ";")]
    if node.type in _LISTS:
        parts[1:-1] = sorted(parts[1:-1])
    elif node.type == "import_from_statement":
        parts[3:] = sorted(parts[3:])
    return b"<%b>" % b" ".join(parts)
