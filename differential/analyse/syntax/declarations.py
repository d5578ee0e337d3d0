"""The declarations that changed lines stand in."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.tree import Tree
from differential.languages.base import Range
from differential.languages.text import DECLARATION
from differential.text import decode, shorten

if TYPE_CHECKING:
    from tree_sitter import Node

_REST_OF_LINE = re.compile(rb"\n|.[ \t;,]*(?:\r?\n|\Z|/[/*]|#)")
_MARKUP = re.compile(rb"\[([^\]]*)\]\([^)]*\)|</?a\b[^>]*>|`")  # In a heading: a link, an anchor, a code span.

LONGEST_NAME = 60  # A test's title can be a paragraph.
DEEPEST_KEY = 3  # In a data file, keys below this depth no longer tell a reader where they are.


class Declaration(NamedTuple):
    first: int  # Its first line, with the comments and annotations above it.
    head: int  # The line of its name.
    stop: int
    name: str
    scope: str  # With the names round it: "Client.send".
    is_whole: bool  # A function, type, module or test that has its lines to itself.
    is_symbol: bool  # Code elsewhere can use its name.
    is_scope: bool  # It can be a hunk's scope.
    owner: str = ""  # The type that it belongs to, where it stands outside that.
    is_titled: bool = False  # It has no name that code could use: a test's block, or a rule of a style sheet.
    offset: int = 0  # The byte at which its name starts.


def declarations_in(tree: Tree, ranges: Sequence[Range]) -> list[Declaration]:
    """Those that overlap these ranges of lines, each before the ones inside it."""
    if not ranges:
        return []
    if not tree.has_code:
        return list(_sections(tree, ranges) if tree.language.content == "prose" else _by_keyword(tree, ranges))
    finder = DeclarationFinder(tree, ranges)
    finder.visit(tree.root, "", 0, local=False)
    return finder.found


def outline_of(declarations: Iterable[Declaration]) -> list[int]:
    """The line of each one's name, for those that are in no other."""
    heads, stop = [], 0
    for found in declarations:
        if found.head >= stop:
            heads.append(found.head)
            stop = found.stop
    return heads


class DeclarationFinder:
    def __init__(self, tree: Tree, ranges: Sequence[Range]) -> None:
        self.tree, self.language = tree, tree.language
        self.lows = [tree.starts[first] for first, _ in ranges]
        self.highs = [tree.starts[stop] for _, stop in ranges]
        self.found: list[Declaration] = []

    def visit(self, node: "Node", scope: str, depth: int, local: bool) -> None:
        """`depth` counts the declarations and statements round the node's children."""
        language = self.language
        in_block = node.type in language.blocks
        for child in node.named_children:
            start, end = child.start_byte, child.end_byte
            index = bisect_right(self.highs, start)
            if index == len(self.highs):
                return
            if self.lows[index] >= end or not child.child_count:
                continue
            kind = child.type
            found = self.declaration(child, node, scope, depth, local)
            if found:
                self.found.append(found)
            if kind not in language.strings and not (local and self.tree.data.find(b"\n", start, end) < 0):
                inner_scope = found.scope if found and found.is_scope else scope
                self.visit(child, inner_scope, depth + bool(found or in_block), local or kind in language.functions)

    def declaration(
        self, node: "Node", parent: "Node", scope: str, depth: int, local: bool, is_member: bool = False
    ) -> Declaration | None:
        """With `is_member`, the node is one of the lesser declarations that an outline leaves out."""
        language, tree = self.language, self.tree
        is_data = language.content == "data"
        is_variable = node.type in language.variables and not local and not (is_data and depth >= DEEPEST_KEY)
        holds_code, title = language.is_declaration(node), None
        if holds_code or is_variable or is_member:
            named = language.declared_name(node)
            if named is None:
                return None
            name, offset = tree.text(named).strip(b"\"'"), named.start_byte
            is_symbol = not (is_data or local or language.extends(node))
        elif (title := language.title(node)) is not None:
            name, offset, is_symbol, holds_code, local = title, node.start_byte, False, True, False
        else:
            return None
        outer = parent if parent.type in language.wrappers and not is_data else node
        head, (first, stop) = tree.line_of(offset), self._extent(outer)
        text = shorten(decode(name).rpartition("::")[2], LONGEST_NAME)
        owner = decode(language.receiver(node))
        qualified = ".".join(filter(None, (scope, owner, text)))
        is_whole = holds_code and not local and self._has_its_lines(outer)
        is_scope, is_titled = holds_code or stop - head > 1, title is not None or len(name) > LONGEST_NAME
        return Declaration(first, head, stop, text, qualified, is_whole, is_symbol, is_scope, owner, is_titled, offset)

    def _has_its_lines(self, node: "Node") -> bool:
        """No other code shares its first or its last line."""
        tree, start = self.tree, node.start_byte
        is_first = not tree.data[tree.starts[tree.line_of(start)] : start].strip()
        return is_first and bool(_REST_OF_LINE.match(tree.data, node.end_byte - 1))

    def _extent(self, node: "Node") -> Range:
        tree, language = self.tree, self.language
        first, before = tree.line_of(node.start_byte), node.prev_sibling
        while before and (before.type in language.comments or before.type in language.annotations):
            line = tree.line_of(before.start_byte)
            apart = before.type in language.comments and tree.line_of(before.end_byte - 1) < first - 1
            if apart or tree.data[tree.starts[line] : before.start_byte].strip():
                break
            first, before = line, before.prev_sibling
        return first, tree.line_of(node.end_byte - 1) + 1


def _sections(tree: Tree, ranges: Sequence[Range]) -> Iterator[Declaration]:
    """Each reaches from its heading to the next."""
    headings = list(tree.language.headings(tree.lines))
    stops = [stop for _, stop in ranges]
    for (line, title), stop in zip(headings, [*(each.line for each in headings[1:]), len(tree.lines)], strict=False):
        index = bisect_right(stops, line)
        if index < len(ranges) and ranges[index][0] < stop:
            name = shorten(decode(_MARKUP.sub(rb"\1", title)).strip(), LONGEST_NAME)
            yield Declaration(line, line, stop, name, name, is_whole=False, is_symbol=False, is_scope=True)


def _by_keyword(tree: Tree, ranges: Sequence[Range]) -> Iterator[Declaration]:
    for first, stop in ranges:
        for line in range(first, stop):
            if found := DECLARATION.match(tree.lines[line]):
                name = decode(found[1])
                yield Declaration(line, line, line + 1, name, name, is_whole=False, is_symbol=True, is_scope=False)
