"""Turn some lines of a syntax tree into tokens. What the language declares harmless is left out.

    x = ('a',        START x = ( "a" ,
         b,)  # Why      b ) END # Why

A line has the same tokens whichever lines are lexed with it.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from differential.analyse.syntax.tree import Tree, end_byte
from differential.languages.base import Language, LineEnd, is_beside_punctuation
from differential.model.tokens import (
    BREAK,
    CLOSE_QUOTE,
    COMMENT,
    DIRECTIVE,
    END,
    KEYWORD,
    OPEN_QUOTE,
    SPACE,
    START,
    STRING,
    TEXT_TOKEN,
    Token,
    is_comment,
    is_start,
)

if TYPE_CHECKING:
    from tree_sitter import Node

SIGNS = ("(", ")", ",", ";")  # Those that a language may call optional.
INSIDE_A_LINE = b"-1"  # The level of a statement that does not start its line, where indentation is the level.
BLANK_LINES_PASSED = 1  # With more between them, a comment is not about the next line.
TAB_LEVELS = 1000  # So that no count of spaces passes for a tab.
NEWLINE = ord("\n")  # A number is found in bytes far sooner than bytes are.

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_MARKUP_TOKEN = re.compile(rb"([ \t]*\r?\n)|" + TEXT_TOKEN.pattern, re.DOTALL)
_WITHIN_A_WORD = re.compile(rb"\w[\w\x80-\xff]")
_CONTINUATIONS = (b"\\\n", b"\\\r\n")
_ESCAPED_QUOTES = {b"\\'": b"'", b'\\"': b'"'}


@dataclass(slots=True)
class TokenLine:
    tokens: list[Token] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    nodes: list[tuple[int, str]] = field(default_factory=list)  # The depth and type of each that starts here.
    starts_unit: bool = False  # A statement, an element of a list or a comment starts the line.


@dataclass(frozen=True, slots=True)
class _Kind:
    """What a language says of one type of node. Looking it up for each node would double the time to lex."""

    name: str
    is_block: bool
    is_cuttable: bool  # A hunk may be cut between its children.
    is_statement: tuple[bool, bool]  # Outside a block, and in one.
    is_name: bool
    is_ordinary: bool  # None of the language's rules for layout, comments or strings is about it.


_KINDS: dict[type[Language], dict[int, _Kind]] = defaultdict(dict)  # By the grammar's number for the type.


def _kind_of(node: "Node", language: Language) -> _Kind:
    name, is_code = node.type, node.is_named and node.type not in language.comments
    special = (language.ignored, language.comments, language.strings, language.parentheses, language.markup_text)
    return _Kind(
        name,
        is_block=name in language.blocks,
        is_cuttable=name in language.blocks or name in language.lists,
        is_statement=(is_code and language.is_statement(name, False), is_code and language.is_statement(name, True)),
        is_name=language.is_name(name),
        is_ordinary=not any(name in names for names in (*special, language.macros, language.compound_words, SIGNS)),
    )


class Lexer:
    """One pass over the lines `first` to `stop`. With `exact`, layout is kept as well."""

    def __init__(self, tree: Tree, first: int, stop: int, exact: bool) -> None:
        self.tree, self.language, self.data, self.starts = tree, tree.language, tree.data, tree.starts
        self.first, self.exact = first, exact
        self.low, self.high = self.starts[first], self.starts[stop]
        self.lines = [TokenLine() for _ in range(first, stop)]
        self.at = self.low
        self.number, self.line, self.line_stop = first, self.lines[0], self.starts[first + 1]
        self.optional: dict[int, list[tuple[Token, int]]] = {}  # By line: the signs that were left out.
        self.directives: set[int] = set()  # The lines that hold one.
        self.space = b" \t\n\r" if self.language.returns_are_space else b" \t\n"
        self.kinds = _KINDS[type(self.language)]

    def run(self) -> list[TokenLine]:
        root = self.tree.root
        self._visit(root, self.kinds.get(root.kind_id) or self._learn(root), "", 0, 0, in_macro=False)
        self._gap(self.high)
        for number, line in enumerate(self.lines, self.first):
            self._end_line(line, number)
        return self.lines

    def _visit(self, node: "Node", own: _Kind, parent: str, level: int, depth: int, in_macro: bool) -> None:
        language, low, high, data, kinds, exact = self.language, self.low, self.high, self.data, self.kinds, self.exact
        children = node.children
        spaced = not exact and (in_macro or language.layout == "spaced")
        for index in range(bisect_right(children, low, key=end_byte), len(children)):
            child = children[index]
            start, end = child.byte_range
            if start >= high:
                break
            kind = kinds.get(child.kind_id) or self._learn(child)
            name, statement = kind.name, kind.is_statement[own.is_block]
            comment = optional = is_string = wraps = is_markup = False
            if start == end:
                continue
            if not kind.is_ordinary:
                if name in language.ignored:
                    continue
                comment, is_markup = name in language.comments, name in language.markup_text
                is_string = name in language.strings and child.is_named
                is_sign = name in SIGNS and not child.is_named
                optional = is_sign and not in_macro and language.is_optional(node, index, parent)
                wraps = name in language.parentheses and not in_macro and language.is_redundant(child, own.name)
            if start > self.at and (exact or data[self.at : start] != b" "):
                self._gap(start)
            if start >= low:
                if start >= self.line_stop:
                    self._go_to(start)
                line = self.line
                if not line.tokens and (statement or comment or own.is_cuttable):
                    line.starts_unit = True
                if statement and not (line.tokens and line.offsets[-1] == start):
                    if line.tokens[-1:] == [END] and data[line.offsets[-1] : start].rstrip()[-1:] not in b";}":
                        self._emit(SPACE, start)  # Nothing parts it from the last, which a grammar may forgive.
                    self._emit(START + self._level(start, level), start)
                elif spaced and index and not (comment or optional):
                    self._space_before(start, own.name, in_macro)
                if not (comment or optional or wraps or is_markup):
                    line.nodes.append((depth, "" if is_string else name))
            if comment:
                self._comment(child, start, end)
            elif is_string:
                is_quotable = name in language.quotable and not in_macro and own.name not in language.markup_attributes
                self._string(is_quotable, start, end)
            elif is_markup and not exact:
                self._markup_text(start, end)
            elif child.child_count:
                is_macro = in_macro or (name in language.macros and language.is_macro(child))
                inner_level, inner_depth = level + 1 if statement else level, depth if wraps else depth + 1
                self._visit(child, kind, own.name, inner_level, inner_depth, is_macro)
            elif optional and not exact:
                self.optional.setdefault(self.number, []).append((data[start:end], start))
                self.at = end
            elif NEWLINE in (text := data[start:end]) or name in language.compound_words:
                self._words(text, start, end)
            else:
                self.at = end
                is_keyword = not kind.is_name and text[:1].isalpha()
                self.line.tokens.append(KEYWORD + text if is_keyword else text)
                self.line.offsets.append(start)
                if is_keyword and _WITHIN_A_WORD.match(data, end - 1):
                    self._emit(SPACE, end - 1)  # Some grammars take `varname` for `var name`.
            if statement and language.line_ends and end <= high:
                self._end_statement(end)

    def _learn(self, node: "Node") -> _Kind:
        return self.kinds.setdefault(node.kind_id, _kind_of(node, self.language))

    def _level(self, start: int, level: int) -> bytes:
        if not self.language.indented:
            return b"%d" % level
        before = self.data[self.starts[self.number] : start]
        return INSIDE_A_LINE if before.strip(b" \t-") else b"%d" % (len(before) + TAB_LEVELS * before.count(b"\t"))

    def _go_to(self, offset: int) -> None:
        while self.starts[self.number + 1] <= offset:
            self.number += 1
        self.line, self.line_stop = self.lines[self.number - self.first], self.starts[self.number + 1]

    def _emit(self, token: Token, offset: int) -> None:
        if offset >= self.line_stop:
            self._go_to(offset)
        self.line.tokens.append(token)
        self.line.offsets.append(offset)

    def _end_statement(self, end: int) -> None:
        """A node may take in the line breaks after it."""
        while end > self.low and self.data[end - 1] in b" \t\r\n":
            end -= 1
        if end > self.low:
            line = self.lines[bisect_right(self.starts, end - 1) - 1 - self.first]
            if not (line.tokens and (line.tokens[-1] == END or is_comment(line.tokens[-1]))):
                line.tokens.append(END)
                line.offsets.append(max([end - 1, *line.offsets[-1:]]))

    def _space_before(self, stop: int, parent: str, in_macro: bool) -> None:
        data, start, has_space = self.data, stop, False
        while start and data[start - 1] in self.space:
            if self.language.continuation and data.endswith(_CONTINUATIONS, 0, start):
                start = data.rindex(b"\\", 0, start)
            else:
                start, has_space = start - 1, True
        if has_space and not (self.line.tokens and self.line.offsets[-1] == stop):
            counts = self.language.space_counts
            if not is_beside_punctuation(data, start, stop) if in_macro else counts(data, start, stop, parent):
                self._emit(SPACE, stop)

    def _gap(self, stop: int) -> None:
        """What the grammar passed over between two nodes."""
        start, self.at = self.at, stop
        if self.exact:
            self._text(b"", start, stop)
        elif self.data[start:stop].strip(self.space):
            for found in _LINE.finditer(self.data, start, stop):
                rest = found[0].lstrip(self.space)
                if rest and not (self.language.continuation and rest in _CONTINUATIONS):
                    self._text(b"", found.end() - len(rest), found.start() + len(found[0].rstrip(self.space)))

    def _text(self, prefix: bytes, start: int, stop: int) -> None:
        for found in TEXT_TOKEN.finditer(self.data, max(start, self.low), min(stop, self.high)):
            self._emit(prefix + found[0], found.start())

    def _words(self, text: bytes, start: int, end: int) -> None:
        """A leaf that is more than one token."""
        if text.isspace() and NEWLINE in text:  # Some grammars have a node for the break that ends a statement.
            self._gap(min(end, self.high))
        else:
            self.at = end
            self._text(b"", start, end)

    def _string(self, is_quotable: bool, start: int, end: int) -> None:
        self.at = end
        parts = self.language.quoting(self.data[start:end]) if is_quotable and not self.exact else None
        if parts is None:
            self._text(STRING, start, end)
        else:
            prefix, quote = parts.prefix, len(parts.quote)
            if start >= self.low:
                if prefix:
                    self._emit(STRING + prefix, start)
                self._emit(OPEN_QUOTE, start + len(prefix))
            same = {} if b"r" in prefix.lower() else _ESCAPED_QUOTES
            body = max(start + len(prefix) + quote, self.low), min(end - quote, self.high)
            for found in TEXT_TOKEN.finditer(self.data, *body):
                self._emit(STRING + same.get(found[0], found[0]), found.start())
            if end - quote < self.high:
                self._emit(CLOSE_QUOTE, end - quote)
        self._open_lines(start, end)

    def _markup_text(self, start: int, end: int) -> None:
        """The space round a line break goes, and between two words the break is one space."""
        self.at = end
        for found in _MARKUP_TOKEN.finditer(self.data, max(start, self.low), min(end, self.high)):
            at, after = found.span()
            if found[1] is None:
                opens_line = at > start and self.data[at - 1 : at] == b"\n" and found[0].isspace()
                if not opens_line:
                    self._emit(STRING + found[0], at)
            elif _is_between_words(self.data, start, at, after, end):
                self._emit(STRING + b" ", at)
        self._open_lines(start, end)

    def _comment(self, node: "Node", start: int, end: int) -> None:
        """Space at the ends of its lines is layout. A directive keeps its CR, and whether it stands at the margin."""
        self.at = end
        self._go_to(max(start, self.low))
        for number in range(self.number, bisect_right(self.starts, min(end, self.high) - 1)):
            begin = max(start, self.starts[number])
            text = self.data[begin : min(end, self.starts[number + 1])]
            is_directive = self.tree.is_directive(node, number)
            if is_directive:
                self.directives.add(number)
            if is_directive and begin > self.starts[number] and self.data[self.starts[number] : begin].isspace():
                self._emit(DIRECTIVE + b" ", begin)
            kept = text.rstrip(b" \t\n" if is_directive else b" \t\r\n")
            self._text(
                DIRECTIVE if is_directive else COMMENT, begin + len(text) - len(text.lstrip(b" \t")), begin + len(kept)
            )
        self._open_lines(start, end)

    def _open_lines(self, start: int, end: int) -> None:
        """A hunk may be cut at each line inside a long string or comment."""
        for number in range(max(bisect_right(self.starts, start), self.first), self.first + len(self.lines)):
            if self.starts[number] >= end:
                break
            self.lines[number - self.first].starts_unit = True

    def _end_line(self, line: TokenLine, number: int) -> None:
        tokens, start = line.tokens, self.starts[number]
        code = len(tokens)
        while code and tokens[code - 1][:1] in (COMMENT, DIRECTIVE):
            code -= 1
        if not code and number not in self.optional:
            if not tokens and self._blank_line_counts(number):
                self._insert(line, 0, END, start)
            return
        if code and (token := self._ending(line, number, code)):
            self._insert(line, code, token, line.offsets[code - 1])
        if number in self.directives or self._is_under_directive(number):
            for sign, offset in self.optional.get(number, ()):
                self._insert(line, bisect_right(line.offsets, offset - 1), sign, offset)
            self._insert(line, int(is_start(tokens[0])), BREAK, line.offsets[0])
            if not is_comment(tokens[-1]):
                self._insert(line, len(tokens), BREAK, line.offsets[-1])

    def _is_under_directive(self, number: int) -> bool:
        """Some tools pass over blank lines, on their way to the line that a directive is for."""
        above = number - 1
        while above > 0 and number - above <= BLANK_LINES_PASSED and self.tree.lines[above].isspace():
            above -= 1
        return self.tree.is_directive_line(above)

    def _insert(self, line: TokenLine, index: int, token: Token, offset: int) -> None:
        line.tokens.insert(index, token)
        line.offsets.insert(index, offset)

    def _blank_line_counts(self, number: int) -> bool:
        """It parts a directive from what that is about, or it or the line above ends in a backslash."""
        tree, near = self.tree, self.tree.lines[max(number - 1, 0) : number + 1]
        is_continued = self.language.continuation and any(line.endswith(_CONTINUATIONS) for line in near)
        return is_continued or tree.is_directive_line(number - 1) or tree.is_directive_line(number + 1)

    def _ending(self, line: TokenLine, number: int, count: int) -> Token | None:
        """The token that the break after `count` tokens of code adds."""
        language, last, stop = self.language, line.tokens[count - 1], self.starts[number + 1]
        if self.exact or last == STRING + b"\n":
            return None
        code = self.data[self.starts[number] : line.offsets[count] if count < len(line.tokens) else stop]
        if language.continuation and code.endswith(_CONTINUATIONS):
            # It may carry on a command that the grammar took as ended, or join two words.
            joins = language.layout == "spaced" and not code.rstrip()[-2:-1].isspace()
            return b"\\" if last == END or joins else None
        if last == END:
            return None
        end = LineEnd(code, self.data, stop, self.tree.root, is_start(line.tokens[0]))
        return END if language.break_counts(end) else None


def _is_between_words(data: bytes, start: int, at: int, after: int, end: int) -> bool:
    """Of the bytes `at` to `after` in a text from `start` to `end`. An entity next to the text is a word too."""
    follows = bool(data[start:at].strip()) or data[start - 1 : start] == b";"
    return follows and (bool(data[after:end].strip()) or data[end : end + 1] == b"&")
