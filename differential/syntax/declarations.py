"""The declarations that changed lines stand in."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from differential.syntax.languages import COMMENTS, DATA
from differential.syntax.parsed import ParsedFile
from differential.text import decode, shorten

if TYPE_CHECKING:
    from tree_sitter import Node

_WRAPPERS = ("decorated_definition", "export_statement", "template_declaration", "ambient_declaration")
_PREFIXES = COMMENTS | {"attribute_item", "decorator"}
_FUNCTIONS = ("arrow_function", "function_expression")
_NEEDS_BODY = ("struct_specifier", "union_specifier", "enum_specifier", "class_specifier")
_NAME_FIELDS = ("name", "declarator", "pattern", "left", "key", "property")
_TEST_BLOCK = re.compile(
    rb"""(?:describe|context|it|test)(?:\.(?:only|skip|concurrent|todo))?[( ]\s*(['"`])(.*?)\1"""
    rb"""(?:,\s*(?:async\s*)?(?:function\b|\([^()\n]*\)\s*=>|\w+\s*=>)|\)?\s+do\b)"""  # It holds the test's code.
)
_INDENT = re.compile(rb"\s*")
_REST = re.compile(rb"\n|.[ \t;,]*(?:\r?\n|\Z|/[/*]|#)")
_IS_COMMENT = re.compile(rb"/[/*]|\*|# ")
# For languages without a grammar.
_LEXICAL = re.compile(
    rb"\s*(?:[a-z]+\s+){0,3}(?:def|defp|fn|fun|func|function|sub|proc|class|struct|interface|trait|enum|module)"
    rb"\s+(\w+)\s*(?:[({:<\[=]|$|do\b|extends\b)"
)

LONGEST_NAME = 60  # A test's title can be a paragraph.
DEEPEST_KEY = 3  # In a data file, keys below this depth no longer tell a reader where they are.


class Declaration(NamedTuple):
    first: int  # Its first line, with the comments and attributes above it.
    head: int  # The line of its name.
    stop: int
    name: str
    scope: str  # With the names round it: "Client.send".
    nest: tuple[bytes, ...]  # The header of each declaration and statement round it.
    movable: bool  # It means the same anywhere in its nest.
    symbol: bool  # Code elsewhere can use its name.
    holds_code: bool  # It can be a hunk's scope.


def declarations_in(side: ParsedFile, ranges: Sequence[tuple[int, int]]) -> list[Declaration]:
    """Those that overlap these ranges of lines, each before the ones inside it."""
    if not ranges:
        return []
    if not side.language:
        return list(_lexical(side, ranges))
    finder = _Finder(side, ranges)
    finder.visit(side.root, "", (), local=False)
    return finder.found


def declared_name(node: "Node") -> "Node | None":
    """Follow a declaration down to the name that it declares."""
    while node.named_child_count and node.type not in ("string", "dotted_key", "qualified_identifier", "flow_node"):
        inner = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
        if inner is None and node.type in ("impl_item", "generic_type"):
            inner = node.child_by_field_name("type")
        if inner is None:
            named = [child for child in node.named_children if child.type not in _PREFIXES | {"modifiers", "modifier"}]
            inner = next((c for c in named if c.type.endswith(("declarator", "declaration", "element"))), None)
            inner = inner if inner and node.type != "table" else next(iter(named), None)
        if inner is None:
            return None
        node = inner
    return node


class _Finder:
    def __init__(self, side: ParsedFile, ranges: Sequence[tuple[int, int]]) -> None:
        assert side.language
        self.side, self.language = side, side.language
        self.lows = [side.starts[first] for first, _ in ranges]
        self.highs = [side.starts[stop] for _, stop in ranges]
        self.found: list[Declaration] = []

    def visit(self, node: "Node", scope: str, nest: tuple[bytes, ...], local: bool) -> None:
        language, side = self.language, self.side
        in_block = node.type in language.blocks and node.type not in _WRAPPERS
        for child in node.named_children:
            start, end = child.start_byte, child.end_byte
            index = bisect_right(self.highs, start)
            if index == len(self.highs):
                return
            if self.lows[index] >= end or not child.child_count:
                continue
            kind = child.type
            declaration = self._declaration(child, node, scope, nest, local)
            if declaration:
                self.found.append(declaration)
            if kind in language.strings or (local and side.data.find(b"\n", start, end) < 0):
                continue
            inner_scope = declaration.scope if declaration and declaration.holds_code else scope
            opens = (
                declaration or kind in language.clauses or kind == "else_clause" or (in_block and kind not in _WRAPPERS)
            )
            inner_nest = (*nest, self._header(child, declaration)) if opens else nest
            inner_local = local or any(
                word in kind for word in ("function", "method", "constructor", "lambda", "func_")
            )
            self.visit(child, inner_scope, inner_nest, inner_local)

    def _declaration(
        self, node: "Node", parent: "Node", scope: str, nest: tuple[bytes, ...], local: bool
    ) -> Declaration | None:
        language, side, kind = self.language, self.side, node.type
        is_data = language.name in DATA
        movable = kind in language.declarations and not (kind in _NEEDS_BODY and not node.child_by_field_name("body"))
        if movable or (kind in language.variables and not local and not (is_data and len(nest) >= DEEPEST_KEY)):
            named = declared_name(node)
            if named is None:
                return None
            name, head, symbol = side.text(named).strip(b"\"'"), named.start_byte, not (is_data or local)
            symbol = symbol and kind != "impl_item"
        elif kind in ("expression_statement", "call") and (test := _TEST_BLOCK.match(side.data, node.start_byte)):
            name, head, symbol, movable = test[2], node.start_byte, False, True
        else:
            return None
        first, stop = self._extent(parent if parent.type in _WRAPPERS else node)
        text = shorten(decode(name).rpartition("::")[2], LONGEST_NAME)
        is_function = kind == "lexical_declaration" and _holds_function(node)
        holds_code = movable or is_function or kind == "method" or stop - side.line_of(head) > 1
        qualified = ".".join(filter(None, (scope, self._receiver(node), text)))
        # Inside a function, a declaration runs in turn with the statements round it.
        movable = (movable or is_function) and not (local and kind in language.declarations)
        movable = movable and self._has_its_lines(parent if parent.type in _WRAPPERS else node)
        return Declaration(first, side.line_of(head), stop, text, qualified, nest, movable, symbol, holds_code)

    def _has_its_lines(self, node: "Node") -> bool:
        """No other code shares its first or its last line."""
        side, start, end = self.side, node.start_byte, node.end_byte
        return bool(
            _INDENT.fullmatch(side.data, side.starts[side.line_of(start)], start) and _REST.match(side.data, end - 1)
        )

    def _header(self, node: "Node", declaration: Declaration | None) -> bytes:
        """All that stands before its body, attributes included."""
        side, body = self.side, node.child_by_field_name("body")
        first = declaration.first if declaration else side.line_of(node.start_byte)
        last = max(declaration.head if declaration else first, side.line_of(body.start_byte - 1) - 1 if body else 0)
        lines = (line.strip() for line in side.lines[first : last + 1])
        return b" ".join(line for line in lines if not _IS_COMMENT.match(line))

    def _receiver(self, node: "Node") -> str:
        names = re.findall(rb"\w+", self.side.text(node.child_by_field_name("receiver")).partition(b"[")[0])
        return decode(names[-1]) if names and self.language.name == "go" else ""

    def _extent(self, node: "Node") -> tuple[int, int]:
        side = self.side
        first, before = side.line_of(node.start_byte), node.prev_sibling
        while before and before.type in _PREFIXES:
            line = side.line_of(before.start_byte)
            apart = before.type in COMMENTS and side.line_of(before.end_byte - 1) < first - 1
            if apart or side.data[side.starts[line] : before.start_byte].strip():
                break
            first, before = line, before.prev_sibling
        return first, side.line_of(node.end_byte - 1) + 1


def _holds_function(node: "Node") -> bool:
    value = node.named_children[0].child_by_field_name("value")
    return node.named_child_count == 1 and value is not None and value.type in _FUNCTIONS


def _lexical(side: ParsedFile, ranges: Sequence[tuple[int, int]]) -> Iterator[Declaration]:
    for first, stop in ranges:
        for line in range(first, stop):
            if found := _LEXICAL.match(side.lines[line]):
                name = decode(found[1])
                yield Declaration(line, line, line + 1, name, name, (), movable=False, symbol=True, holds_code=False)
