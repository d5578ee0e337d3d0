"""A file's lines, cut into fragments by their syntax and their changed words."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType, is_token_subtype
from rapidfuzz.distance import Indel

from differential.model.change import NEW, OLD
from differential.model.plan import Hunk
from differential.text import legible, printable

Syntax = Literal["", "keyword", "string", "comment", "number", "function", "type", "hidden"]

# Where a colour stops in a line, and the colour.
ColourRun = tuple[int, Syntax]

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
        self._known: dict[int, list[ColourRun]] = {}

    def runs(self, lines: range) -> Mapping[int, list[ColourRun]]:
        """By line, for these at least. A line that is missing has no colour."""
        if self._lexer and not all(line in self._known for line in lines):
            self._known.update(zip(lines, self._lex(self._lexer, lines.start, lines.stop), strict=False))
        return self._known

    def _lex(self, lexer: Lexer, start: int, stop: int) -> list[list[ColourRun]]:
        first, last = self._enclosing(start)[0], self._enclosing(stop - 1)[1]
        text = "".join((line if len(line) <= LONGEST_LINE else "") + "\n" for line in self._lines[first : last + 1])
        runs: list[list[ColourRun]] = [[]]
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


WordMarks = list[list[tuple[int, int]]]  # For each line, the columns where a changed stretch starts and stops.

# Of both sides' words, or of their characters. Below it the hunk is a rewrite, and marks would be confetti.
LEAST_KEPT = 0.4
LONGEST_SIDE = 20_000  # Characters. Aligning is quadratic.
SMALLEST_ISLAND = 3  # Characters. Less, kept between two changes to several lines, is chance.

_WORD = re.compile(r"\w+|\S")
_WORD_OR_SPACE = re.compile(r"\w+|\s+|\S")


class _Word(NamedTuple):
    text: str
    line: int
    start: int


def changed_words(old: Sequence[str], new: Sequence[str]) -> tuple[WordMarks, WordMarks]:
    """Words are aligned across lines, so text that is only wrapped anew is not marked."""
    marks: tuple[WordMarks, WordMarks] = [[] for _ in old], [[] for _ in new]
    if not old or not new or max(sum(map(len, old)), sum(map(len, new))) > LONGEST_SIDE:
        return marks
    before, after = _words(old, _WORD), _words(new, _WORD)
    if _texts(before) == _texts(after) and len(old) == len(new):  # Only the space differs, so that is marked.
        before, after = _words(old, _WORD_OR_SPACE), _words(new, _WORD_OR_SPACE)
    kept_before: set[int] = set()
    kept_after: set[int] = set()
    for start, other, size in Indel.opcodes(_texts(before), _texts(after)).as_matching_blocks():
        words = before[start : start + size]
        changes_both_sides = 0 < start < len(before) - size and 0 < other < len(after) - size
        if not (changes_both_sides and max(len(old), len(new)) > 1 and _is_chance(words)):
            kept_before.update(range(start, start + size))
            kept_after.update(range(other, other + size))
    kept = [before[at] for at in kept_before]
    if any(2 * amount(kept) >= LEAST_KEPT * (amount(before) + amount(after)) for amount in (len, _length)):
        _mark(before, kept_before, marks[0])
        _mark(after, kept_after, marks[1])
    return marks


def _words(lines: Sequence[str], pattern: re.Pattern[str]) -> list[_Word]:
    return [_Word(word[0], at, word.start()) for at, line in enumerate(lines) for word in pattern.finditer(line)]


def _texts(words: list[_Word]) -> list[str]:
    return [word.text for word in words]


def _length(words: list[_Word]) -> int:
    return sum(len(word.text) for word in words)


def _is_chance(words: list[_Word]) -> bool:
    return _length(words) < SMALLEST_ISLAND and not any(word.text.isalnum() for word in words)


def _mark(words: list[_Word], kept: set[int], marks: WordMarks) -> None:
    for at, word in enumerate(words):
        if at not in kept:
            line = marks[word.line]
            start = line.pop()[0] if line and at - 1 not in kept else word.start
            line.append((start, word.start + len(word.text)))


class Fragment(NamedTuple):
    text: str  # Printable. With the syntax "hidden", it is the escape for something that is not.
    syntax: Syntax
    changed: bool


Fragments = dict[int, list[Fragment]]  # By zero-based line.


class HighlightedText:
    def __init__(self, path: str, data: bytes, shown: bytes, hide_returns: bool) -> None:
        text = shown.decode("utf-8", "surrogateescape")
        self.lines = (text.replace("\r\n", "\n") if hide_returns else text).split("\n")
        self.unended = len(self.lines) if self.lines[-1] else None
        if data[-1:] in (b"", b"\n") and not self.lines[-1]:  # In UTF-16, half of the last LF can be a line to git.
            self.lines.pop()
        self._path, self._data, self._shown = path, data, shown
        self.hides_returns = hide_returns and b"\r\n" in shown

    @cached_property
    def with_returns(self) -> "HighlightedText":
        return HighlightedText(self._path, self._data, self._shown, hide_returns=False)

    @cached_property
    def colourer(self) -> Colourer:
        return Colourer(self._path, self.lines)

    def unmarked(self, numbers: range, syntax: bool) -> Fragments:
        """Those of these lines that the file has, with no word marked as changed."""
        return self.fragments([range(max(numbers.start, 0), min(numbers.stop, len(self.lines)))], {}, syntax)

    def fragments(self, ranges: Sequence[range], marks: Mapping[int, list[tuple[int, int]]], syntax: bool) -> Fragments:
        filled = [lines for lines in ranges if lines]
        runs = self.colourer.runs(range(filled[0].start, filled[-1].stop)) if syntax and filled else {}
        return {at: _fragments(self.lines[at], runs.get(at, ()), marks.get(at, ())) for lines in filled for at in lines}


class HighlightedFile:
    def __init__(self, path: str, old: bytes, new: bytes) -> None:
        sides = [(data, legible(data)) for data in (old, new)]
        boms = [b"" if shown == data else data[:2] for data, shown in sides]
        if old and new and boms[OLD] != boms[NEW]:  # The encoding changes, and nothing else would show it.
            sides = [(data, bom + shown) for bom, (data, shown) in zip(boms, sides, strict=True)]
        # A return at the end of every line is not news. Anywhere else it is drawn.
        uniform = all(shown.count(b"\r\n") == shown.count(b"\n") for _, shown in sides)
        self.old, self.new = (HighlightedText(path, data, shown, uniform) for data, shown in sides)

    def fragments(
        self, hunks: list[Hunk], ranges: Sequence[tuple[range, range]], syntax: bool
    ) -> tuple[Fragments, Fragments]:
        """Of these old and new lines, with the words that `hunks` change."""
        old_marks, new_marks = _marks(hunks, self.old, self.new)
        olds, news = ([pair[side] for pair in ranges] for side in (OLD, NEW))
        return self.old.fragments(olds, old_marks, syntax), self.new.fragments(news, new_marks, syntax)

    def against(
        self, original: "HighlightedFile", theirs: range, own: range, syntax: bool
    ) -> tuple[Fragments, Fragments]:
        """Of an original's lines, and of the new lines that stand in their place."""
        old, new = original.old, self.new
        if old.hides_returns != new.hides_returns:  # One of the two ends its lines otherwise.
            old, new = old.with_returns, new.with_returns
        marks = changed_words(old.lines[theirs.start : theirs.stop], new.lines[own.start : own.stop])
        return (
            old.fragments([theirs], dict(enumerate(marks[OLD], theirs.start)), syntax),
            new.fragments([own], dict(enumerate(marks[NEW], own.start)), syntax),
        )


def plain_fragments(text: str) -> list[Fragment]:
    """Of a line whose file is not at hand."""
    return _fragments(text, (), ())


def _marks(
    hunks: list[Hunk], old: HighlightedText, new: HighlightedText
) -> tuple[dict[int, list[tuple[int, int]]], ...]:
    """By line, for each side. A removal that an addition follows at once is one replacement to a reader."""
    spans = [hunk.span for hunk in hunks if hunk.old_count and hunk.new_count]
    for first, second in pairwise(hunks):
        touching = first.span.new_stop == second.span.new_start
        if touching and not (first.new_count or second.old_count or first.moved_with or second.moved_with):
            spans.append(first.span._replace(new_stop=second.span.new_stop))
    removed: dict[int, list[tuple[int, int]]] = {}
    added: dict[int, list[tuple[int, int]]] = {}
    for span in spans:
        marks: tuple[WordMarks, WordMarks] = changed_words(
            old.lines[span.old_start : span.old_stop], new.lines[span.new_start : span.new_stop]
        )
        removed.update(enumerate(marks[0], span.old_start))
        added.update(enumerate(marks[1], span.new_start))
    return removed, added


def _fragments(text: str, runs: Sequence[ColourRun], marks: Sequence[tuple[int, int]]) -> list[Fragment]:
    """The text always comes from the file: a lexer only says where to cut it."""
    edges = {edge for mark in marks for edge in mark}
    stops = sorted(stop for stop in {*edges, *(stop for stop, _ in runs), len(text)} if 0 < stop <= len(text))
    fragments = []
    start = run = mark = 0
    for stop in stops:
        while run < len(runs) and runs[run][0] <= start:
            run += 1
        while mark < len(marks) and marks[mark][1] <= start:
            mark += 1
        changed = mark < len(marks) and marks[mark][0] <= start
        fragments.append(Fragment(text[start:stop], runs[run][1] if run < len(runs) else "", changed))
        start = stop
    if printable(text) == text:
        return fragments
    return [
        Fragment("".join(map(_escape, characters)), "hidden" if hidden else fragment.syntax, fragment.changed)
        for fragment in fragments
        for hidden, characters in groupby(fragment.text, lambda character: printable(character) != character)
    ]


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":  # A byte that is not UTF-8.
        return f"\\x{ord(character) - 0xDC00:02x}"
    return printable(character)
