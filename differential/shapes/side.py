"""One version of one file, parsed on demand and lexed only where it is asked."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, chain
from typing import TYPE_CHECKING

from differential.change import SYMLINK, Version
from differential.shapes.languages import Language, language_of, parser_for, suffix_of
from differential.shapes.lexer import Lexer, Row, end_byte
from differential.shapes.tokens import PIECE, Token

if TYPE_CHECKING:
    from tree_sitter import Node

# Parsing runs at about 3 MB a second, and its tree takes some thirty times the file's size.
LARGEST_PARSED = 2_000_000


class Side:
    def __init__(self, version: Version, *, parse: bool = True) -> None:
        self.data, self.lines = version.data, version.lines
        parse = parse and version.mode != SYMLINK and len(self.data) <= LARGEST_PARSED
        self.language: Language | None = language_of(version.path, self.data) if parse else None
        # Edits match only within one dialect.
        self.dialect = self.language.name if self.language else "." + suffix_of(version.path)
        self._rows: dict[int, Row] = {}

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line, and of the end."""
        return list(accumulate(map(len, self.lines), initial=0))

    @cached_property
    def root(self) -> "Node":
        assert self.language
        # The grammar takes Rust's old `try!` macro for a keyword. Any other name of that length parses.
        data = self.data.replace(b"try!(", b"trY!(") if self.language.name == "rust" else self.data
        return parser_for(self.language.grammar).parse(data).root_node

    @cached_property
    def exact(self) -> bool:
        """Every space counts, because the tree cannot be trusted to tell which ones do."""
        if not self.language:
            return True
        keeps_blank_lines = self.language.name == "yaml" and (b"|+" in self.data or b">+" in self.data)
        return keeps_blank_lines or (not self.language.free_form and self.root.has_error)

    def rows(self, first: int, stop: int) -> list[Row]:
        known = self._rows
        try:
            return [known[line] for line in range(first, stop)]
        except KeyError:
            if self.language:
                rows = Lexer(self.language, self.data, self.starts, first, stop, self.exact).run(self.root)
            else:
                rows = [Row(PIECE.findall(line), [], True) for line in self.lines[first:stop]]
            return [known.setdefault(line, row) for line, row in enumerate(rows, first)]

    def row(self, line: int) -> Row:
        return self._rows.get(line) or self.rows(line, line + 1)[0]

    def tokens(self, first: int, stop: int) -> list[Token]:
        return list(chain.from_iterable(row.tokens for row in self.rows(first, stop)))

    def offsets(self, first: int, stop: int) -> list[int]:
        return list(chain.from_iterable(row.offsets for row in self.rows(first, stop)))

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def path_to(self, offset: int) -> list["Node"]:
        """The nodes that hold this byte, from the root down. Empty in an unknown language."""
        if not self.language:
            return []
        path = [self.root]
        while children := path[-1].children:
            index = bisect_right(children, offset, key=end_byte)
            if index == len(children) or children[index].start_byte > offset:
                break
            path.append(children[index])
        return path

    def children_in(self, node: "Node", low: int, high: int) -> Iterator["Node"]:
        """The children of `node` that overlap these bytes."""
        children = node.children
        for index in range(bisect_right(children, low, key=end_byte), len(children)):
            if children[index].start_byte >= high:
                return
            yield children[index]

    def text(self, node: "Node | None") -> bytes:
        return self.data[node.start_byte : node.end_byte] if node else b""
