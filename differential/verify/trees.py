"""Check that only layout changed, by a walk of both syntax trees."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from differential.model.change import NEW, OLD
from differential.model.proof import Site, SortedImports
from differential.syntax.imports import sortable_imports
from differential.syntax.parsed import ParsedFile, Parser
from differential.syntax.tree import children_in

if TYPE_CHECKING:
    from tree_sitter import Node

_WORD = re.compile(rb"[\w\x80-\xff]+")


class _Entry(NamedTuple):
    depth: int
    kind: str
    text: bytes  # Of a leaf.


def tree_fault(parser: Parser, site: Site) -> str | None:
    span = site.extent
    sides = (parser[site.old_file][OLD], span.on(OLD)), (parser[site.new_file][NEW], span.on(NEW))
    if not all(file.has_syntax(lines.start, lines.stop) for file, lines in sides):
        return "no grammar says which of its spaces count"
    if any(line in file.error_lines for file, lines in sides for line in lines):
        return "a syntax error touches it"
    old, new = (_outline(file, lines) for file, lines in sides)
    if old != new:
        return "its syntax trees differ"
    # Strings, comments and the layout that counts are not nodes.
    if len({tuple(file.tokens(lines.start, lines.stop)) for file, lines in sides}) > 1:
        return "its text differs, or layout that has a meaning does"
    return None


def import_fault(parser: Parser, proof: SortedImports) -> str | None:
    found = []
    for side, file in enumerate(parser[proof.file]):
        ranges = [span.on(side) for span in proof.imports]
        sortable = {
            range(*each[:2]): each for each in sortable_imports(file, {line for lines in ranges for line in lines})
        }
        if len(set(ranges)) < len(ranges) or not all(lines in sortable for lines in ranges):
            return "not all its lines are imports that may be sorted"
        words = (sorted(_WORD.findall(b"".join(file.lines[lines.start : lines.stop]))) for lines in ranges)
        found.append(
            [(sortable[lines].run, sortable[lines].text, each) for lines, each in zip(ranges, words, strict=True)]
        )
    return None if found[OLD] == found[NEW] else "an import differs, or leaves its run of imports"


def _outline(file: ParsedFile, lines: range) -> list[_Entry]:
    """The nodes that start in these lines, with depths counted from the first."""
    entries = (
        list(_walk(file, file.root, "", 0, range(file.starts[lines.start], file.starts[lines.stop]))) if lines else []
    )
    return [entry._replace(depth=entry.depth - entries[0].depth) for entry in entries]


def _walk(
    file: ParsedFile, node: "Node", parent: str, depth: int, wanted: range, in_macro: bool = False
) -> Iterator[_Entry]:
    language = file.language
    for index, child in children_in(node, wanted.start, wanted.stop):
        kind = child.type
        if (
            child.start_byte == child.end_byte
            or kind in language.comments
            or kind in language.ignored
            or kind in language.markup_text
        ):
            continue
        if kind in (",", ";", "(", ")") and not in_macro and language.is_optional(node, index, parent):
            continue
        is_string = child.is_named and kind in language.strings
        is_redundant = kind in language.parentheses and not in_macro and language.is_redundant(child, node.type)
        if child.start_byte in wanted and not is_redundant:
            text = b"" if is_string or child.child_count else file.text(child).strip()
            yield _Entry(depth, "string" if is_string else kind, text)
        if not is_string:
            is_macro = in_macro or (kind in language.macros and language.is_macro(child))
            yield from _walk(file, child, node.type, depth + (not is_redundant), wanted, is_macro)
