"""The imports of a file whose order is a matter of style."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.nodes import is_free_import, is_named
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.tokens import DIRECTIVE, END

if TYPE_CHECKING:
    from tree_sitter import Node


class Import(NamedTuple):
    first: int
    stop: int
    run: tuple[bytes, bytes]  # The first lines of what stands above and below its run of imports, and stays there.
    text: bytes  # Without layout, and with its lists of names sorted.


def sortable_imports(file: ParsedFile, lines: set[int]) -> Iterator[Import]:
    """Those that have any of these lines."""
    if not file.has_code or isinstance(file.exact_lines, range):
        return
    found = (node for node in _top_level(file, file.root) if node.type in file.language.imports)
    if all(lines.isdisjoint(range(*file.lines_over(node.start_byte, node.end_byte))) for node in found):
        return
    for above, run, below in _runs(file):
        if lines.isdisjoint(range(*file.lines_over(run[0].start_byte, run[-1].end_byte))):
            continue
        bindings = {binding for node in run for binding in file.language.bindings(node)}
        if len(bindings) == len({binding.name for binding in bindings}):  # Else the last one wins.
            for node in run:
                first, stop = file.lines_over(node.start_byte, node.end_byte)
                before, after = (
                    file.data[file.starts[first] : node.start_byte],
                    file.data[node.end_byte : file.starts[stop]],
                )
                if not (
                    lines.isdisjoint(range(first, stop))
                    or before.strip()
                    or any(child.type in file.language.comments for child in node.children)
                ):
                    yield Import(first, stop, (above, below), before + _canonical(file, node) + after.strip())


def _runs(file: ParsedFile) -> Iterator[tuple[bytes, list["Node"], bytes]]:
    language = file.language
    above = b""
    run: list[Node] = []
    is_pinned = False  # A directive above some imports may be about them all.
    for node in _top_level(file, file.root):
        if node.type in language.comments:
            continue
        first, stop = file.lines_over(node.start_byte, node.end_byte)
        is_import = node.type in language.imports
        is_pinned = is_import and (is_pinned or file.is_directive_line(first - 1))
        if is_import and not is_pinned and _is_sortable(file, node, first, stop):
            run.append(node)
        else:
            text = b"".join(file.lines[first].split())
            if run:
                yield above, run, text
            above, run = text, []
    if run:
        yield above, run, b""


def _is_sortable(file: ParsedFile, node: "Node", first: int, stop: int) -> bool:
    if node.has_error or first in file.exact_lines or not is_free_import(file, node):
        return False
    tokens = file.tokens(first, stop)  # A second end is a line break that counts.
    return tokens.count(END) <= 1 and not any(token[:1] == DIRECTIVE for token in tokens)


def _top_level(file: ParsedFile, node: "Node") -> Iterator["Node"]:
    for child in node.named_children:
        if child.type in file.language.import_groups:
            yield from _top_level(file, child)
        else:
            yield child


def _canonical(file: ParsedFile, node: "Node") -> bytes:
    if not node.child_count or node.type in file.language.strings | file.language.macros:
        return file.text(node).replace(b"'", b'"')
    parts = [_canonical(file, child) for child in node.children if child.type not in ("(", ")", ",", ";")]
    if node.children[-1].type == ",":  # With no bracket after it, it is an error.
        parts.append(b",")
    fixed = file.language.unordered.get(node.type)
    names = file.language.names_to_use(node) if node.type in file.language.imports else None
    if fixed is not None and all(is_named(file, name) for name in names or ()):  # Else one is there for its effect.
        parts[fixed:] = sorted(parts[fixed:])
    return b"<%b>" % b" ".join(parts)
