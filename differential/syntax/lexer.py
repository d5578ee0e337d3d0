"""Turn some lines of a syntax tree into tokens. What the language gives no meaning is left out.

    x = ('a',        MARK x = ( "a" ,
         b,)  # why       b ) END # why

Two stretches with equal tokens differ only in format, so each omission here is a claim about a language.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

from differential.model.tokens import CLOSE_QUOTE, COMMENT, END, KEYWORD, MARK, OPEN_QUOTE, PIECE, STRING, Token
from differential.syntax.languages import COMMENTS, Language, node_types
from differential.syntax.line_ends import blank_line_counts, ending
from differential.syntax.punctuation import SIGNS, is_optional

if TYPE_CHECKING:
    from tree_sitter import Node

# A hunk may be cut between their elements.
LISTS = node_types(
    "dictionary list set tuple object array literal_value initializer_list array_initializer array_expression hash "
    "field_initializer_list field_declaration_list enum_variant_list enumerator_list enum_body object_type modifiers "
    "array_creation_expression initializer_expression named_imports export_clause use_list"
)
_NAME_TYPES = frozenset(("name", "word", "constant", "variable_name", "bare_key", "hash_key_symbol", "simple_symbol"))
_QUOTABLE = ("string", "encapsed_string", "single_quote_scalar", "double_quote_scalar")
_LAYOUT = re.compile(rb"(?:[ \t\n]|\\?\r?\n)*")
_MARKUP_PIECE = re.compile(rb"([ \t]*\r?\n)|" + PIECE.pattern, re.DOTALL)
_CONTINUATION = re.compile(rb"\\\r?\n")
_QUOTED = re.compile(rb"""([A-Za-z]{0,2})('''|\"\"\"|'|")""")
_ESCAPED_QUOTES = {b"\\'": b"'", b'\\"': b'"'}

INSIDE_A_LINE = b"-1"  # The level of a statement that does not start its line, where indentation is the level.
TAB_LEVELS = 1000  # So that no count of spaces passes for a tab.

end_byte = attrgetter("end_byte")


@dataclass(slots=True)
class Row:
    """The tokens of one line."""

    tokens: list[Token] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    starts_unit: bool = False  # A statement, an element of a list or a comment starts the line.


class Lexer:
    """One pass over the lines `first` to `stop`. With `exact`, layout is kept as well."""

    def __init__(self, language: Language, data: bytes, starts: list[int], first: int, stop: int, exact: bool) -> None:
        self.language, self.data, self.starts, self.first, self.exact = language, data, starts, first, exact
        self.low, self.high = starts[first], starts[stop]
        self.rows = [Row() for _ in range(first, stop)]
        self.at = self.low
        self.line = first
        self.last: Row | None = None

    def run(self, root: "Node") -> list[Row]:
        self._visit(root, "", 0)
        self._gap(self.high, before_statement=True)
        for line, row in enumerate(self.rows, self.first):
            self._end_line(root, row, line)
        return self.rows

    def _visit(self, node: "Node", parent: str, depth: int) -> None:
        language, low, high = self.language, self.low, self.high
        kind, children = node.type, node.children
        in_block = kind in language.blocks
        data, is_loose = self.data, not (self.exact or language.spaced)
        cuttable = in_block or kind in LISTS
        for index in range(bisect_right(children, low, key=end_byte), len(children)):
            child = children[index]
            start, end = child.start_byte, child.end_byte
            if start >= high:
                break
            if start == end:
                continue
            child_kind, named = child.type, child.is_named
            comment = child_kind in COMMENTS
            statement = named and not comment and _is_statement(language, child_kind, in_block)
            if start > self.at and not (is_loose and data[self.at : start] == b" "):
                self._gap(start, before_statement=statement or comment)
            if start >= low and (statement or comment or cuttable):
                row = self._row_at(start)
                row.starts_unit |= not row.tokens
                if statement and not (row.tokens and row.offsets[-1] == start):
                    self._emit(MARK + self._level(start, depth), start)
            if comment:
                self._comment(start, end)
            elif child_kind == "jsx_text" and not self.exact:
                self._markup_text(start, end)
            elif named and child_kind in language.strings:
                self._string(child_kind if kind != "jsx_attribute" else kind, start, end)
            elif child.child_count:
                self._visit(child, kind, depth + statement)
            elif named or self.exact or child_kind not in SIGNS or not is_optional(language, node, parent, index):
                self._leaf(child_kind, start, end)
            else:
                self.at = end
            if statement and language.line_ends and end <= high:
                self._end_statement()

    def _level(self, start: int, depth: int) -> bytes:
        if not self.language.indented:
            return b"%d" % depth
        before = self.data[self.starts[self.line] : start]
        return INSIDE_A_LINE if before.strip(b" \t-") else b"%d" % (len(before) + TAB_LEVELS * before.count(b"\t"))

    def _row_at(self, offset: int) -> Row:
        while self.starts[self.line + 1] <= offset:
            self.line += 1
        return self.rows[self.line - self.first]

    def _emit(self, token: Token, offset: int) -> None:
        if self.starts[self.line + 1] <= offset:
            self._row_at(offset)
        row = self.last = self.rows[self.line - self.first]
        row.tokens.append(token)
        row.offsets.append(offset)

    def _end_statement(self) -> None:
        row = self.last
        if row and row.tokens[-1] != END and row.tokens[-1][:1] != COMMENT:
            row.tokens.append(END)
            row.offsets.append(max(self.at - 1, row.offsets[-1]))

    def _gap(self, stop: int, before_statement: bool) -> None:
        """What the grammar passed over between two nodes."""
        start, self.at = self.at, stop
        if self.exact or not _LAYOUT.fullmatch(self.data, start, stop):
            self._pieces(b"", start, stop)
        elif self.language.spaced:
            gap = self.data[start:stop]
            if b"\r" in gap and self.language.name == "shell":  # To a shell, CR is a letter.
                self._pieces(b"", start, stop)
            elif self.language.name != "shell" and self.data[start - 1 : start] == b",":
                return
            elif not before_statement and _CONTINUATION.sub(b"", gap):
                self._emit(b" ", start if gap[:1] in b" \t" else stop - 1)

    def _pieces(self, prefix: bytes, start: int, stop: int) -> None:
        for piece in PIECE.finditer(self.data, max(start, self.low), min(stop, self.high)):
            self._emit(prefix + piece[0], piece.start())

    def _leaf(self, kind: str, start: int, end: int) -> None:
        text = self.data[start:end]
        if b"\n" in text:
            return self._gap(min(end, self.high), before_statement=False)
        self.at = end
        if kind == "word":  # To a shell, a whole path or flag is one word.
            return self._pieces(b"", start, end)
        is_keyword = text[:1].isalpha() and not (kind.endswith("identifier") or kind in _NAME_TYPES)
        return self._emit(KEYWORD + text if is_keyword else text, start)

    def _string(self, kind: str, start: int, end: int) -> None:
        self.at = end
        bound = self.language.quote_bound
        quoted = _QUOTED.match(self.data, start, end) if bound and kind in _QUOTABLE and not self.exact else None
        body_stop = end - len(quoted[2]) if quoted else end
        if bound and quoted and (body_stop < quoted.end() or bound.search(self.data, quoted.end(), body_stop)):
            quoted, body_stop = None, end
        if quoted and start >= self.low:
            if quoted[1]:
                self._emit(STRING + quoted[1].lower(), start)
            self._emit(OPEN_QUOTE, start + len(quoted[1]))
        same = _ESCAPED_QUOTES if quoted and b"r" not in quoted[1].lower() else {}
        body_start = quoted.end() if quoted else start
        for piece in PIECE.finditer(self.data, max(body_start, self.low), min(body_stop, self.high)):
            self._emit(STRING + same.get(piece[0], piece[0]), piece.start())
        if quoted and body_stop < self.high:
            self._emit(CLOSE_QUOTE, body_stop)
        self._open_lines(start, end)

    def _markup_text(self, start: int, end: int) -> None:
        """JSX drops the space round a line break, and between two words makes one space of the break."""
        self.at = end
        for piece in _MARKUP_PIECE.finditer(self.data, max(start, self.low), min(end, self.high)):
            at, after = piece.span()
            if piece[1] is None:
                opens_line = at > start and self.data[at - 1 : at] == b"\n" and piece[0].isspace()
                if not opens_line:
                    self._emit(STRING + piece[0], at)
            elif _is_between_words(self.data, start, at, after, end):
                self._emit(STRING + b" ", at)
        self._open_lines(start, end)

    def _comment(self, start: int, end: int) -> None:
        """Space at the ends of its lines is layout. Space inside is not: `//go:build` needs none."""
        self.at = end
        self._row_at(max(start, self.low))
        for line in range(self.line, bisect_right(self.starts, min(end, self.high) - 1)):
            begin = max(start, self.starts[line])
            text = self.data[begin : min(end, self.starts[line + 1])]
            if text.startswith(b"//go:") and begin > self.starts[line]:  # Indented, it is no longer a directive.
                self._emit(COMMENT + b" ", begin)
            kept = text.rstrip(b"\n" if begin == 0 and text.startswith(b"#!") else b" \t\r\n")
            self._pieces(COMMENT, begin + len(text) - len(text.lstrip(b" \t")), begin + len(kept))
        self._open_lines(start, end)

    def _open_lines(self, start: int, end: int) -> None:
        """A hunk may be cut at each line inside a long string or comment."""
        for line in range(max(bisect_right(self.starts, start), self.first), self.first + len(self.rows)):
            if self.starts[line] >= end:
                break
            self.rows[line - self.first].starts_unit = True

    def _end_line(self, root: "Node", row: Row, line: int) -> None:
        start, stop = self.starts[line], self.starts[line + 1]
        count = len(row.tokens)
        while count and row.tokens[count - 1][:1] == COMMENT:
            count -= 1
        if count:
            code = self.data[start : row.offsets[count] if count < len(row.tokens) else stop]
            if token := ending(self.language, root, self.data, code, stop, row.tokens[:count]):
                row.tokens.insert(count, token)
                row.offsets.insert(count, row.offsets[count - 1])
        if (not row.tokens or line == 0) and blank_line_counts(self.data, self.starts, line):
            row.tokens.insert(0, END)
            row.offsets.insert(0, start)


def _is_statement(language: Language, kind: str, in_block: bool) -> bool:
    if in_block:
        return kind != "line_continuation"
    return kind in language.clauses or (kind.endswith("_statement") and kind not in language.blocks)


def _is_between_words(data: bytes, start: int, at: int, after: int, end: int) -> bool:
    """Of the bytes `at` to `after` in a text from `start` to `end`. An entity next to the text is a word too."""
    follows = bool(data[start:at].strip()) or data[start - 1 : start] == b";"
    return follows and (bool(data[after:end].strip()) or data[end : end + 1] == b"&")
