"""Syntax colour for a few lines of a file, without lexing all of it."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import Literal

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType, is_token_subtype

Syntax = Literal["", "keyword", "string", "comment", "number", "function", "type", "hidden"]

# Where a colour stops in a line, and the colour.
Run = tuple[int, Syntax]

LONGEST_LINE = 1_000  # Some lexers backtrack badly, and longer lines are data anyway.
WIDEST_REACH = 400  # Lines to look beyond those asked for, to find the ends of a comment or string.

_SYNTAX: tuple[tuple[_TokenType, Syntax], ...] = (
    (Comment.Preproc, "keyword"),
    (Comment.PreprocFile, "string"),
    (Comment, "comment"),
    (String, "string"),
    (Number, "number"),
    (Keyword.Constant, "number"),
    (Keyword.Type, "type"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "function"),
    (Name.Decorator, "function"),
    (Name.Class, "type"),
    (Name.Exception, "type"),
    (Name.Builtin, "number"),
    (Name.Tag, "function"),
    (Generic.Heading, "function"),
    (Generic.Subheading, "function"),
)

# What can run over several lines, after what can hold its opener in vain. A false match only costs time.
_QUOTED = re.compile(
    r'""".*?(?:"""|\Z)|' r"'''.*?(?:'''|\Z)|" r'"[^"\n]*"|' r"'[^'\n]*'|(?://|# )[^\n]*|"
    r"/\*.*?(?:\*/|\Z)|```.*?(?:```|\Z)|`[^`]*`?|<!--.*?(?:-->|\Z)",
    re.DOTALL,
)  # fmt: skip


class Colourer:
    """Lexing is slow, about a megabyte in three seconds, so only the lines that are shown are lexed."""

    def __init__(self, path: str, lines: Sequence[str]) -> None:
        name = posixpath.basename(path)
        extension = posixpath.splitext(name)[1]
        self._lexer = _lexer("file" + extension if extension else name)
        self._lines = lines
        self._known: dict[int, list[Run]] = {}

    def runs(self, lines: range) -> Mapping[int, list[Run]]:
        """By line, for these at least. A line that is missing has no colour."""
        if self._lexer and not all(line in self._known for line in lines):
            self._known.update(zip(lines, self._lex(self._lexer, lines.start, lines.stop), strict=False))
        return self._known

    def _lex(self, lexer: Lexer, start: int, stop: int) -> list[list[Run]]:
        first, last = self._enclosing(start)[0], self._enclosing(stop - 1)[1]
        text = "".join((line if len(line) <= LONGEST_LINE else "") + "\n" for line in self._lines[first : last + 1])
        runs: list[list[Run]] = [[]]
        column = 0
        for _, token, value in lexer.get_tokens_unprocessed(text):
            syntax = _syntax(token)
            for number, part in enumerate(value.split("\n")):
                if number:
                    runs.append([])
                    column = 0
                if part:
                    column += len(part)
                    if runs[-1] and runs[-1][-1][1] == syntax:
                        runs[-1].pop()
                    runs[-1].append((column, syntax))
        return runs[start - first :]

    def _enclosing(self, line: int) -> tuple[int, int]:
        """The first and last line of the comment or string that a line is in, so that the lexer sees its ends."""
        at = bisect_right(self._quoted, line, key=lambda span: span[0]) - 1
        if at < 0 or self._quoted[at][1] < line:
            return line, line
        first, last = self._quoted[at]
        return (first if line - first <= WIDEST_REACH else line), min(last, line + WIDEST_REACH)

    @cached_property
    def _quoted(self) -> list[tuple[int, int]]:
        text = "\n".join(self._lines)
        spans = []
        line = at = 0
        for found in _QUOTED.finditer(text):
            if inside := text.count("\n", *found.span()):
                line += text.count("\n", at, found.start())
                at = found.start()
                spans.append((line, line + inside))
        return spans


@cache
def _lexer(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found(startinline=True) if found else None  # PHP's lexer would wait for a `<?php`.


@cache
def _syntax(token: _TokenType) -> Syntax:
    return next((syntax for family, syntax in _SYNTAX if is_token_subtype(token, family)), "")
