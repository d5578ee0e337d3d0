"""The files of a change, each parsed once and lexed only where it is asked."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, cast

from differential.analyse.syntax.lexer import Lexer, TokenLine
from differential.analyse.syntax.tree import Tree
from differential.languages import as_text, language_of
from differential.languages.base import Language, Range
from differential.model.change import SYMLINK, FileChange, Version
from differential.model.tokens import TEXT_TOKEN, Token
from differential.text import is_utf16

# Parsing runs at about 3 MB a second, and its tree takes some thirty times the file's size.
LARGEST_PARSED = 2_000_000
# Nodes and lines that all the processes keep together, at about 100 bytes each. Any further file is parsed again.
MOST_KEPT = 2_000_000
NODES_A_LEXED_LINE = 20  # Its tokens, and the nodes that were visited for them, take as much room.
MOST_KEPT_WHOLE = 2_000_000  # Bytes of the files that are parsed whole, for each process.
DEEPEST_WHOLE = 400  # Nodes. A walk takes up to two frames for each, and Python allows a thousand.


class TokenExcerpt(NamedTuple):
    """Some lines of a file as tokens, and the byte at which each starts. In plain text there are no offsets."""

    file: "ParsedFile"
    first: int
    stop: int
    tokens: list[Token]
    offsets: list[int]
    has_syntax: bool


class Bindings(NamedTuple):
    """What syntax/uses.py has found of one name in one file."""

    free: frozenset[int]  # The offsets of the bare uses that nothing in the file binds.
    is_member: bool
    follows_dot: bool


class ParsedFile(Tree):
    def __init__(self, version: Version, language: Language, changed: Sequence[Range]) -> None:
        super().__init__(version, language, changed)
        self._lexed: list[TokenLine | None] = [None] * len(self.lines)
        self._words: dict[bytes, bool] = {}
        self.bindings: dict[bytes, Bindings] = {}  # By name.

    def lexed(self, first: int, stop: int) -> list[TokenLine]:
        if not all(self._lexed[first:stop]):
            for mode, run in groupby(range(first, stop), self._mode):
                numbers = list(run)
                start, end = numbers[0], numbers[-1] + 1
                if mode == "plain":
                    self._lexed[start:end] = [
                        TokenLine(TEXT_TOKEN.findall(line), [], [], True) for line in self.lines[start:end]
                    ]
                elif mode != "lexed":
                    self._lexed[start:end] = Lexer(self, start, end, exact=mode == "exact").run()
        return cast(list[TokenLine], self._lexed[first:stop])

    def _mode(self, line: int) -> str:
        if self._lexed[line]:
            return "lexed"
        if not self.has_syntax(line, line + 1):
            return "plain"
        return "exact" if line in self.exact_lines else "free"

    def tokens(self, first: int, stop: int) -> list[Token]:
        """Callers must not change the list."""
        if stop - first == 1:
            return (self._lexed[first] or self.lexed(first, stop)[0]).tokens
        return [token for line in self.lexed(first, stop) for token in line.tokens]

    def excerpt(self, first: int, stop: int) -> TokenExcerpt:
        has_syntax = self.has_syntax(first, stop)
        offsets = [offset for line in self.lexed(first, stop) for offset in line.offsets] if has_syntax else []
        return TokenExcerpt(self, first, stop, self.tokens(first, stop), offsets, has_syntax)

    def has_word(self, word: bytes) -> bool:
        if word not in self._words:
            self._words[word] = next(self.places_of(word), None) is not None
        return self._words[word]


class Parser:
    """Gives the old and the new version of each file, by its path."""

    def __init__(self, files: Mapping[str, FileChange], room: int = MOST_KEPT) -> None:
        self._files = files
        self.consulted: dict[str, str] = {}  # The digests of the files that were asked for.
        self._kept: dict[str, tuple[ParsedFile, ParsedFile]] = {}
        self._last: dict[str, tuple[ParsedFile, ParsedFile]] = {}
        self._originals: dict[Version, ParsedFile] = {}
        self._bytes_whole = 0
        self._plain: set[str] = set()
        self._room = room

    def file(self, path: str) -> FileChange:
        self.consulted[path] = self._files[path].digest
        return self._files[path]

    def __getitem__(self, path: str) -> tuple[ParsedFile, ParsedFile]:
        self.consulted[path] = self._files[path].digest
        if known := self._kept.get(path):
            return known
        both = self._last.pop(path, None) or self._parsed(path)
        if path not in self._kept:
            self._last = dict([*list(self._last.items())[-1:], (path, both)])  # Two, for the ends of a move.
        return both

    def _parsed(self, path: str) -> tuple[ParsedFile, ParsedFile]:
        file = self._files[path]
        language = as_text(file.path) if path in self._plain else language_for([file.new, file.old])
        old, new = [span.old for span in file.spans], [span.new for span in file.spans]
        both = ParsedFile(file.old, language, old), ParsedFile(file.new, language, new)
        if not all(side.can_be_parsed() for side in both):
            self.give_up(path)
            return self._parsed(path)
        size = sum(map(_size, both))
        if size <= self._room and any(side.has_code for side in both):  # Plain text is soon split again.
            self._kept[path], self._room = both, self._room - size
        return both

    def whole(self, version: Version) -> ParsedFile:
        """`parse_whole`, kept for the next time."""
        if version not in self._originals:
            if self._bytes_whole > MOST_KEPT_WHOLE:
                self._originals, self._bytes_whole = {}, 0
            self._bytes_whole += len(version.data)
            self._originals[version] = parse_whole(version)
        return self._originals[version]

    def kept(self, version: Version) -> ParsedFile | None:
        """The new side of a changed file, if it is this version and is at hand."""
        both = self._kept.get(version.path)
        return both[1] if both and both[1].data == version.data else None

    def give_up(self, path: str) -> None:
        """From now on the file is plain text."""
        self._plain.add(path)
        self._kept.pop(path, None)
        self._last.pop(path, None)


def _size(file: ParsedFile) -> int:
    """In nodes. It allows for the tokens of the changed lines."""
    nodes = file.root.descendant_count if file.has_code and file.data else 0
    return nodes + len(file.lines) + NODES_A_LEXED_LINE * sum(stop - first for first, stop in file.changed)


def parse_whole(version: Version, lines: Sequence[Range] = ()) -> ParsedFile:
    """Any file, changed or not, with none of it unparsed, or none of `lines`. If it cannot be walked, it is text."""
    lines = lines or [(0, len(version.starts) - 1)]
    file = ParsedFile(version, language_for([version]), lines)
    is_sound = file.can_be_parsed() and not file.is_deeper_than(DEEPEST_WHOLE)
    return file if is_sound else ParsedFile(version, as_text(version.path), lines)


def language_for(sides: Sequence[Version]) -> Language:
    """The language of both sides. Tokens of two languages cannot be compared."""
    versions = [version for version in sides if version.data]
    languages = [language_of(version.path, version.data) for version in versions]
    is_parsable = all(v.mode != SYMLINK and len(v.data) <= LARGEST_PARSED and not is_utf16(v.data) for v in versions)
    return languages[0] if is_parsable and len({each.name for each in languages}) == 1 else as_text(sides[0].path)
