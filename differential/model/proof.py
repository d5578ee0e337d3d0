"""Why lines need no reading. Each proof can be replayed against the blobs: see verify/ and spec/classes.md."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, assert_never

from differential.model.change import NEW, OLD, Span, Version
from differential.model.edit import Edit
from differential.model.kinds import Why
from differential.model.tokens import Token
from differential.model.vouching import Provenance, Rank

# What a short site is about: "text" is a string or a comment, and an "entry" has a key.
Subject = Literal["import", "prose", "entry", "text", "type", "signature", "argument", "annotation", "code", "lines"]


class Lines(NamedTuple):
    side: int
    file: str  # A changed file is known everywhere by `FileChange.path`, on its old side too.
    first: int
    stop: int

    @property
    def numbers(self) -> range:
        return range(self.first, self.stop)


@dataclass(frozen=True, eq=False, slots=True)
class Move:
    """In each stretch, the old lines equal the new ones. The first changed line at each end is read."""

    old_file: str
    new_file: str
    stretches: tuple[Span, ...]  # In order at both ends. What lies between them has evidence of its own, or is read.


class Site(NamedTuple):
    """Old and new lines that belong together. It has several spans where git split one statement."""

    old_file: str
    new_file: str
    spans: tuple[Span, ...]
    edits: tuple[Edit, ...] = ()
    move: Move | None = None  # The move that it lies in, if its two sides stand apart.
    subject: Subject | None = None  # None where it needs its context to be understood.
    provenance: Provenance = Provenance("", Rank.SOURCE)  # Known, like its edits' contexts, once an edit recurs.

    @property
    def extent(self) -> Span:
        first, last = self.spans[0], self.spans[-1]
        return first if first is last else Span(first.old_start, last.old_stop, first.new_start, last.new_stop)

    @property
    def lines(self) -> Iterator[Lines]:
        return lines_of(self.old_file, self.new_file, self.spans)

    @property
    def start(self) -> Lines:
        """Its first lines; on the new side if it has one."""
        for _, _, first, stop in self.spans:
            if stop > first:
                return Lines(NEW, self.new_file, first, stop)
        return next(self.lines)


@dataclass(frozen=True, eq=False, slots=True)
class Format:
    """The two sides of the site have the same syntax tree."""

    site: Site


@dataclass(frozen=True, eq=False, slots=True)
class SortedImports:
    """Each span is one import on both sides, in the same run of imports."""

    file: str
    imports: tuple[Span, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Repeat:
    """Each edit of the site is made in the same context at one of the exemplars, which are read."""

    site: Site
    exemplars: tuple[Site, ...]


class Original(NamedTuple):
    """Some lines of any file, changed or not."""

    side: int
    version: Version
    first: int
    stop: int
    file: str | None = None  # Set where they are changed lines that vouch by being read.


@dataclass(frozen=True, eq=False, slots=True)
class Copy:
    """In each stretch, the original's lines equal the copy's once the renames are made.

    The copy's first and last line are read. So is each rename, and all that lies between the stretches on either side.
    """

    lines: Lines
    original: Original
    stretches: tuple[Span, ...]
    renames: tuple[tuple[Token, Token], ...] = ()

    @property
    def has_differences(self) -> bool:
        return len(self.stretches) > 1 or bool(self.renames)


@dataclass(frozen=True, eq=False, slots=True)
class Removal:
    """The old lines are a whole declaration or file. Its headers are read, and nothing in head has its name."""

    file: str
    first: int
    stop: int
    headers: tuple[int, ...]
    name: str  # Empty for the comments and imports of a deleted file, which go with its declarations.


@dataclass(frozen=True, eq=False, slots=True)
class Rename:
    """The file keeps its name and role, and changes folder as the exemplar does, whose rename is read."""

    file: str
    exemplar: str


@dataclass(frozen=True, eq=False, slots=True)
class Generated:
    """The target's rules say that a machine wrote the file. Only that they say so is checked."""

    file: str


Proof = Format | SortedImports | Repeat | Copy | Move | Removal | Rename | Generated


def why_of(proof: Proof) -> Why:
    match proof:
        case Format(site):
            return "move" if site.move else "format"
        case SortedImports():
            return "format"
        case Repeat():
            return "repeat"
        case Copy(lines):
            return "copy" if lines.side == NEW else "repeat"
        case Removal():
            return "removal"
        case Move() | Rename():
            return "move"
        case Generated():
            return "generated"
        case _:
            assert_never(proof)


def lines_of(old_file: str, new_file: str, spans: tuple[Span, ...]) -> Iterator[Lines]:
    for old_start, old_stop, new_start, new_stop in spans:
        if old_stop > old_start:
            yield Lines(OLD, old_file, old_start, old_stop)
        if new_stop > new_start:
            yield Lines(NEW, new_file, new_start, new_stop)
