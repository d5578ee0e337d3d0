"""One version of one file, with its syntax tree and what can be said of each line before it is lexed."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import TYPE_CHECKING

from differential.analyse.syntax.grammars import UnparsableError, parse
from differential.languages import pattern_of
from differential.languages.base import Language, Range
from differential.model.change import Version
from differential.text import places_of, split_lines

if TYPE_CHECKING:
    from tree_sitter import Node as Node

SEARCHES_TO_INDEX = 100  # To index all of a file's words takes about as long as to search it for so many.

_WORD = re.compile(rb"\w+")
_PREPROCESSOR_LINE = re.compile(rb"\n[ \t]*#(?:[^\n]*\\\r?\n)*[^\n]*")
_LONE_RETURN = re.compile(rb"\r(?!\n)")  # A line break to many languages, and a space to their grammars.
_SECTION = re.compile(rb"\[[^\n]+\]\s*")
_COMMENT_SIGNS = (b"#", b"/", b"*", b"--", b"{/*")

end_byte = attrgetter("end_byte")

_OPENER = re.compile(rb"\s*(?:/\*+|//+|#+|--+|\*+(?!/))?")
_CLOSER = re.compile(rb"\s*\*+/\s*\Z")
# Tags that only document.
_DOC_TAG = (
    rb"@(?:param(?!\s*\{)|returns?(?!\s*\{)|throws|exception|see|since|author|link|code|example|brief|note|remarks"
    rb"|copyright|license|file|version|todo|apiNote|implNote)\b"
)
# Words that label prose. Before a colon, any other may be a tool's name or key.
_LABEL = rb"(?i:notes?|todo|fixme|xxx|hack|bug|warning|examples?|safety|see|usage|copyright|authors?|licen[cs]e|spdx)"
_PROSE_LINE = re.compile(
    rb"\W*\Z"  # A rule, or nothing.
    rb"|[ \t]+(?:" + _DOC_TAG + rb"|" + _LABEL + rb"\b|\w+://"
    rb"|(?:[-*+>] +|[(\"'`*\[])+[\w`\"'(\[]"  # A bullet, a quotation or an aside.
    rb"|[A-Z][a-z]+\Z|[\w\x80-\xff'()]+[.,!?)]+\Z|[\x80-\xff]"  # One word, written as a word.
    # Two words or more, of which the first is no key or compound, and the second no order.
    rb"|(?!no(?:qa|sec|lint|semgrep|inspection)|NO[A-Z])[\w\x80-\xff][\w\x80-\xff'.,/()`]*[ \t]+"
    rb"(?![:=%]|(?:ignore|disable|enable|suppress)\b|(?:skip|off|on|next)(?:\Z|[-=:])))"
)
_ENDS_AS_CODE = (b";", b"{", b"}")
_SETTING = re.compile(rb"""[ \t]+[a-z][\w-]* [\w-]+(?:=|: ?["\d\[]|:\w)""")  # A tool's name, then a key.
_FURTHER = re.compile(rb"\s(?=(?:#|//) ?[A-Za-z@])")  # One comment may follow another on its line.
_ANNOTATION = re.compile(rb"\s*(?!" + _DOC_TAG + rb")[@#]\w")


class Tree:
    def __init__(self, version: Version, language: Language, changed: Sequence[Range]) -> None:
        """`changed` are ranges of lines. Far from them, the tree may be incomplete."""
        self.data, self.language, self.changed = version.data, language, changed
        self.lines = split_lines(self.data)  # Not the version's own, which would outlast this tree.
        self.starts = list(accumulate(map(len, self.lines), initial=0)) if language.grammar else []
        self._code_lines = language.code_lines(self.lines)
        self._paths: dict[int, list[Node]] = {}
        self._commas: dict[int, list[int]] = {}
        self._directive_lines: dict[int, bool] = {}
        self._searches = 0

    @cached_property
    def root(self) -> "Node":
        language, starts = self.language, self.starts
        data = language.for_parser(self.data)
        if self._code_lines is not None:
            return parse(language.grammar, data, [(starts[first], starts[stop]) for first, stop in self._code_lines])
        if skipped := language.skippable(data, [(starts[first], starts[stop]) for first, stop in self.changed]):
            edges = [0, *(edge for gap in skipped for edge in gap), len(data)]
            root = parse(language.grammar, data, list(zip(edges[::2], edges[1::2], strict=True)))
            braces = (root.descendant_for_byte_range(start - 1, start) for start, _ in skipped)
            if all(brace and brace.type == "{" for brace in braces):
                return root
        return parse(language.grammar, data, [])

    def can_be_parsed(self) -> bool:
        """False if the grammar crashes or hangs on it. Then nothing else may be asked."""
        try:
            return not (self.has_code and self.data) or self.root is not None
        except UnparsableError:
            return False

    def is_deeper_than(self, depth: int) -> bool:
        level = [self.root] if self.has_code else []
        for left in range(depth, 0, -1):
            if not level:
                break
            level = [child for node in level if node.descendant_count > left for child in node.children]
        return bool(level)

    def has_syntax(self, first: int, stop: int) -> bool:
        """The grammar is for all these lines."""
        if self._code_lines is None:
            return bool(self.language.grammar)
        return any(start <= first and stop <= end for start, end in self._code_lines)

    @cached_property
    def error_lines(self) -> frozenset[int] | range:
        """The lines of each statement that a syntax error touches."""
        if not (self.has_code and self.root.has_error):
            return frozenset()
        if not self.language.recovers or self.root.is_error:
            return range(len(self.lines))
        return frozenset(
            line for start, stop in self._errors(self.root, None) for line in range(*self.lines_over(start, stop))
        )

    @property
    def has_code(self) -> bool:
        return bool(self.language.grammar) and self._code_lines != []

    def _errors(self, node: "Node", statement: "Node | None") -> Iterator[Range]:
        language, children = self.language, node.children
        in_block = node.type in language.blocks
        for index, child in enumerate(children):
            if child.is_error or child.is_missing:
                if in_block or statement is None:  # It may be the end of the one before, or the start of the next.
                    before, after = children[max(index - 1, 0)], children[min(index + 1, len(children) - 1)]
                    yield min(before.end_byte - 1, child.start_byte), max(after.start_byte + 1, child.end_byte)
                else:
                    body = language.body_of(statement)
                    stop = body.start_byte if body and body.start_byte >= child.end_byte else statement.end_byte
                    yield statement.start_byte, stop
            elif child.has_error:
                yield from self._errors(child, child if language.is_statement(child.type, in_block) else statement)

    @cached_property
    def exact_lines(self) -> frozenset[int] | range:
        """Where every space counts, because the tree cannot be trusted to tell which ones do."""
        language, errors = self.language, self.error_lines
        is_doubtful = language.needs_exact_layout(self.data) or _LONE_RETURN.search(self.data)
        if language.layout == "exact" or is_doubtful or isinstance(errors, range):
            return range(len(self.lines))
        # A pattern that starts with a byte is far quicker than one that starts with `^`.
        found = _PREPROCESSOR_LINE.finditer(b"\n" + self.data) if language.preprocessor else ()
        return errors.union(*[range(*self.lines_over(each.start(), each.end() - 1)) for each in found])

    @cached_property
    def test_lines(self) -> list[Range]:
        """Those of a source file that are built only for tests."""
        found = self.language.inline_tests(self.root) if self.language.has_inline_tests and b"test" in self.data else ()
        return [self.lines_over(start, stop) for start, stop in found]

    @cached_property
    def sections(self) -> list[int]:
        """The lines that open a section of a file of settings."""
        is_settings = not self.language.grammar and self.language.content != "prose"
        return [at for at, line in enumerate(self.lines) if _SECTION.fullmatch(line)] if is_settings else []

    @cached_property
    def fences(self) -> list[int]:
        """The lines that open or close a block of code in a page."""
        return [at for at, line in enumerate(self.lines) if line.count(b"```") % 2]

    @cached_property
    def may_have_examples(self) -> bool:
        return any(sign in self.data for sign in (b"```", b"~~~", b">>>"))

    @cached_property
    def has_continued_lines(self) -> bool:
        sign = self.language.continued_by
        return sign + b"\n" in self.data or sign + b"\r" in self.data or self.data.endswith(sign)

    def is_directive(self, comment: "Node", line: int) -> bool:
        """Of one line of a comment. A directive lasts to the end of the comments that adjoin it."""
        starts_line = not self.data[self.starts[line] : max(comment.start_byte, self.starts[line])].strip()
        return self._speaks_to_tool(comment, line) or (starts_line and self.is_directive_line(line - 1))

    def is_directive_line(self, line: int) -> bool:
        """It holds nothing but a directive, or part of one."""
        if not (0 <= line < len(self.lines) and self.lines[line].lstrip().startswith(_COMMENT_SIGNS)):
            return False
        known, run = self._directive_lines, []
        top = line
        while top not in known and (comment := self._comment_on(top)):
            run.append((top, comment))
            top -= 1
        found = known.get(top, False)
        for number, comment in reversed(run):
            found = known[number] = found or self._speaks_to_tool(comment, number)
        return found

    def _comment_on(self, line: int) -> "Node | None":
        if not (0 <= line < len(self.lines) and self.lines[line].lstrip().startswith(_COMMENT_SIGNS)):
            return None
        text = self.lines[line]
        start = self.starts[line] + len(text) - len(text.lstrip().removeprefix(b"{"))
        comment = next((node for node in self.path_to(start) if node.type in self.language.comments), None)
        return (
            comment if comment and not self.data[comment.end_byte : self.starts[line + 1]].strip(b" \t\r\n}") else None
        )

    def _speaks_to_tool(self, comment: "Node", line: int) -> bool:
        start = max(comment.start_byte, self.starts[line])
        stop = min(comment.end_byte, self.starts[line + 1])
        if self.language.directive and re.search(self.language.directive, self.data[comment.start_byte : stop]):
            return True
        text = self.data[start:stop]
        is_first = not self.data[comment.start_byte : start].strip(b"/* \t\r\n")
        is_opening = is_first and not text.startswith(self.language.doc_comments)
        if start > comment.start_byte and is_opening:  # The first words of a block, on a line of their own.
            text = b"/* " + text.lstrip(b"* \t")
        return comment.start_byte in self._placed_directives or may_be_directive(text, is_opening=is_opening)

    @cached_property
    def _placed_directives(self) -> set[int]:
        return {comment.start_byte for comment in self.language.directive_comments(self.root)}

    def places_of(self, word: bytes) -> Iterator[int]:
        """The offsets at which it stands as a whole word."""
        self._searches += 1
        if self._searches > SEARCHES_TO_INDEX and _WORD.fullmatch(word):
            return iter(self._places.get(word, ()))
        return places_of(word, self.data)

    @cached_property
    def _places(self) -> dict[bytes, list[int]]:
        places: dict[bytes, list[int]] = {}
        for found in _WORD.finditer(self.data):
            places.setdefault(found[0], []).append(found.start())
        return places

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def lines_over(self, start: int, stop: int) -> Range:
        return self.line_of(max(start, 0)), min(self.line_of(max(stop - 1, start)) + 1, len(self.lines))

    def path_to(self, offset: int) -> list["Node"]:
        """The nodes that hold this byte, from the root down."""
        if offset in self._paths:
            return self._paths[offset]
        path = self._paths[offset] = [self.root]
        while children := path[-1].children:
            index = bisect_right(children, offset, key=end_byte)
            if index == len(children) or children[index].start_byte > offset:
                break
            path.append(children[index])
        return path

    def commas_before(self, node: "Node", offset: int) -> int:
        """Of those directly in `node`, and counting one at `offset`."""
        if node.id not in self._commas:
            self._commas[node.id] = [child.start_byte for child in node.children if child.type == ","]
        return bisect_right(self._commas[node.id], offset)

    def text(self, node: "Node | None") -> bytes:
        return self.data[node.start_byte : node.end_byte] if node else b""


def children_in(node: "Node", low: int, high: int) -> Iterator[tuple[int, "Node"]]:
    """The children of `node` that overlap these bytes, with their indexes."""
    children = node.children
    for index in range(bisect_right(children, low, key=end_byte), len(children)):
        if children[index].start_byte >= high:
            return
        yield index, children[index]


def may_be_directive(line: bytes, *, is_opening: bool) -> bool:
    """Of one line of a comment. Any that is not prose may be a shebang, pragma, suppression, build tag or annotation.

    Further down in a block, a tool looks only for annotations.
    """
    opener = _OPENER.match(line)
    assert opener
    text = _CLOSER.sub(b"", line[opener.end() :]).rstrip()
    if pattern_of("suppression").search(line):
        return True
    if not is_opening:
        return bool(_ANNOTATION.match(text))
    own, *further = _FURTHER.split(text, 1)
    if not _PROSE_LINE.match(own) or _SETTING.match(own) or own.endswith(_ENDS_AS_CODE):
        return True
    return any(may_be_directive(each, is_opening=True) for each in further)
