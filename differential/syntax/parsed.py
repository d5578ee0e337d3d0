"""One version of one file, parsed on demand and lexed only where it is asked."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, cast

from differential.model.change import SYMLINK, FileChange, Version
from differential.model.tokens import PIECE, Token
from differential.syntax.elision import untouched_bodies
from differential.syntax.languages import Language, language_of, parse
from differential.syntax.lexer import Lexer, Row, end_byte

if TYPE_CHECKING:
    from tree_sitter import Node

# Parsing runs at about 3 MB a second, and its tree takes some thirty times the file's size.
LARGEST_PARSED = 2_000_000

_WORD_BYTE = re.compile(rb"\w")


class Stretch(NamedTuple):
    """Some tokens of a side, and the byte at which each starts. In an unknown language there are no offsets."""

    side: "ParsedFile"
    tokens: list[Token]
    offsets: list[int]


class ParsedFile:
    def __init__(self, version: Version, language: Language | None, changed: Sequence[tuple[int, int]]) -> None:
        """`changed` are ranges of lines. Far from them, the tree may be incomplete."""
        self.data, self.lines, self.language, self.changed = version.data, version.lines, language, changed
        self.starts = list(version.starts) if language else []
        self._rows: list[Row | None] = [None] * len(self.lines)
        self._commas: dict[int, list[int]] = {}
        self._words: dict[bytes, bool] = {}
        self._paths: dict[int, list[Node]] = {}

    @property
    def dialect(self) -> str:
        return self.language.name if self.language else ""

    @cached_property
    def root(self) -> "Node":
        assert self.language
        grammar, data = self.language.grammar, self.data
        if grammar == "rust":  # The grammar takes the old `try!` macro for a keyword. Any other name parses.
            data = data.replace(b"try!(", b"trY!(")
        if grammar == "c":
            left_out = untouched_bodies(data, [(self.starts[first], self.starts[stop]) for first, stop in self.changed])
            root = parse(grammar, data, left_out)
            braces = (root.descendant_for_byte_range(start - 1, start) for start, _ in left_out)
            if all(brace and brace.type == "{" for brace in braces):
                return root
        return parse(grammar, data, [])

    @cached_property
    def exact(self) -> bool:
        """Every space counts, because the tree cannot be trusted to tell which ones do."""
        if not self.language:
            return True
        # YAML that keeps blank lines, or that is a template for some other tool.
        is_odd_yaml = self.language.name == "yaml" and bool(re.search(rb"[|>]\+|(?<!\$)\{ ?\{", self.data))
        return is_odd_yaml or (not self.language.free_form and self.root.has_error)

    def rows(self, first: int, stop: int) -> list[Row]:
        if not all(self._rows[first:stop]):
            for is_known, run in groupby(range(first, stop), lambda line: bool(self._rows[line])):
                lines = list(run)
                if not is_known:
                    self._rows[lines[0] : lines[-1] + 1] = self._lexed(lines[0], lines[-1] + 1)
        return cast(list[Row], self._rows[first:stop])

    def _lexed(self, first: int, stop: int) -> list[Row]:
        if self.language:
            return Lexer(self.language, self.data, self.starts, first, stop, self.exact).run(self.root)
        return [Row(PIECE.findall(line), [], True) for line in self.lines[first:stop]]

    def row(self, line: int) -> Row:
        return self._rows[line] or self.rows(line, line + 1)[0]

    def tokens(self, first: int, stop: int) -> list[Token]:
        if stop - first == 1:
            return self.row(first).tokens
        return [token for row in self.rows(first, stop) for token in row.tokens]

    def stretch(self, first: int, stop: int) -> Stretch:
        offsets = [offset for row in self.rows(first, stop) for offset in row.offsets] if self.language else []
        return Stretch(self, self.tokens(first, stop), offsets)

    def has_word(self, word: bytes) -> bool:
        if word not in self._words:
            at = self.data.find(word)
            while at >= 0 and (_WORD_BYTE.match(self.data[at - 1 : at]) or _WORD_BYTE.match(self.data, at + len(word))):
                at = self.data.find(word, at + 1)
            self._words[word] = at >= 0
        return self._words[word]

    def line_of(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def path_to(self, offset: int) -> list["Node"]:
        """The nodes that hold this byte, from the root down. Empty in an unknown language."""
        if not self.language:
            return []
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

    def children_in(self, node: "Node", low: int, high: int) -> Iterator["Node"]:
        """The children of `node` that overlap these bytes."""
        children = node.children
        for index in range(bisect_right(children, low, key=end_byte), len(children)):
            if children[index].start_byte >= high:
                return
            yield children[index]

    def text(self, node: "Node | None") -> bytes:
        return self.data[node.start_byte : node.end_byte] if node else b""


def language_for(file: FileChange) -> Language | None:
    """The language of both sides. Tokens of two languages cannot be compared."""
    versions = [version for version in (file.new, file.old) if version.data]
    if any(version.mode == SYMLINK or len(version.data) > LARGEST_PARSED for version in versions):
        return None
    languages = [language_of(version.path, version.data) for version in versions]
    return languages[0] if len({language and language.name for language in languages}) == 1 else None


def sides_of(file: FileChange, language: Language | None) -> tuple[ParsedFile, ParsedFile]:
    old, new = [span[:2] for span in file.spans], [span[2:] for span in file.spans]
    return ParsedFile(file.old, language, old), ParsedFile(file.new, language, new)
