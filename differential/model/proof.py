"""Why lines need no reading. Each proof can be replayed against the blobs: see verify/ and spec/classes.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple, assert_never, cast

from differential.model.change import ABSENT, NEW, OLD, SIDE_NAMES, Span, Version
from differential.model.edit import Context, Edit, Fact, Rewrite, Slot, Value, spell
from differential.model.kinds import ProofKind, Why
from differential.model.published import derived, published, record
from differential.model.tokens import HERE, Token, Tokens
from differential.text import decode, shorten

# What a short site is about: "text" is a string or a comment, and an "entry" has a key.
Subject = Literal["import", "prose", "entry", "text", "type", "signature", "argument", "annotation", "code", "lines"]
OriginalSide = Literal["base", "head", "seen"]


class Rank(IntEnum):
    """How closely lines are read. A slip in one of a lower rank matters less, so it gets less attention."""

    DOCS = 0
    SNAPSHOT = 1
    TEST = 2
    EXAMPLE = 3
    SOURCE = 4


class Provenance(NamedTuple):
    language: str
    rank: Rank

    def in_a_test(self) -> "Provenance":
        return Provenance(self.language, min(self.rank, Rank.TEST))


def may_vouch(shown: Provenance, skipped: Provenance) -> bool:
    """The one rule for every proof. Comments need none: their tokens never equal those of code."""
    return shown.language == skipped.language and shown.rank >= skipped.rank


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

    file: str
    spans: tuple[Span, ...]
    edits: tuple[Edit, ...] = ()
    subject: Subject | None = None  # None where it needs its context to be understood.
    provenance: Provenance = Provenance("", Rank.SOURCE)  # Known, like its edits' contexts, once an edit recurs.

    @property
    def extent(self) -> Span:
        first, last = self.spans[0], self.spans[-1]
        return first if first is last else Span(first.old_start, last.old_stop, first.new_start, last.new_stop)

    @property
    def lines(self) -> Iterator[Lines]:
        return lines_of(self.file, self.file, self.spans)

    @property
    def start(self) -> Lines:
        """Its first lines; on the new side if it has one."""
        for _, _, first, stop in self.spans:
            if stop > first:
                return Lines(NEW, self.file, first, stop)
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


@record
class Original:
    """Some lines of any file, changed or not."""

    side: OriginalSide = published("Where the lines are. `seen` is text marked earlier.")
    version: Version
    first: int
    stop: int
    file: str | None = None  # Set where they are changed lines that vouch by being read.

    @derived
    def path(self) -> str:
        """Their file."""
        return self.version.path

    @derived
    def start(self) -> int:
        """The first line, counted from 1."""
        return self.first + 1

    @derived
    def count(self) -> int:
        """The number of lines."""
        return self.stop - self.first

    @property
    def lines(self) -> Lines | None:
        """None unless they are changed lines."""
        return None if self.file is None else Lines(SIDE_NAMES.index(self.side), self.file, self.first, self.stop)

    @classmethod
    def in_texts(cls, side: OriginalSide, path: str, first: int, stop: int) -> "Original":
        """As a plan has it. A plan is saved and passed on, so the text is kept beside it, in `Texts`."""
        return cls(side, Version(path, b"", ABSENT, None), first, stop)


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
    name: str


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
        case Format() | SortedImports():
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


# A proof as the plan has it: enough for a reader to follow, without the positions that the verifier needs


@record
class ProvenEdit:
    old: str = published("The tokens that are removed.")
    new: str = published("The tokens that are added.")
    rule: str = published("The rule that applied. Its name may change in any release.")
    context: dict[Fact, str] = published("What matched at the exemplar, in words that may change.")


@record
class ProofSummary:
    kind: ProofKind = published("Which proof it is. `imports` is a change in the order of imports.")
    edits: Sequence[ProvenEdit] = published("The edits of a repeat.")


WIDTH = 72  # Of one fact or one side of an edit.

_OF_TOKENS = (Fact.SURROUNDINGS, Fact.STATEMENT, Fact.NEAREST_NAMES, Fact.WORD, Fact.TOKEN_AFTER)


def summarise(proof: Proof) -> ProofSummary | None:
    match proof:
        case Format():
            return _summary("format")
        case SortedImports():
            return _summary("imports")
        case Repeat(site):
            return _summary("repeat", *dict.fromkeys((edit.rewrite, edit.context) for edit in site.edits))
        case Copy():
            return _summary("copy")
        case Move():
            return _summary("move")
        case Rename():
            return _summary("rename")
        case Removal():
            return _summary("removal")
        case Generated():
            return None
        case _:
            assert_never(proof)


@lru_cache(maxsize=1 << 12)  # The sites of a sweep share one.
def _summary(kind: ProofKind, *edits: tuple[Rewrite, Context]) -> ProofSummary:
    return ProofSummary(kind=kind, edits=tuple(_edit(*edit) for edit in edits))


def _edit(rewrite: Rewrite, context: Context) -> ProvenEdit:
    facts = {fact: shorten(words, WIDTH) for fact, value in context.facts if (words := _in_words(fact, value))}
    return ProvenEdit(old=spell(rewrite[0], WIDTH), new=spell(rewrite[1], WIDTH), rule=context.rule, context=facts)


def _in_words(fact: Fact, value: Value) -> str:
    if isinstance(value, Slot):
        position = value.position + 1 if isinstance(value.position, int) else decode(value.position)
        if value.callee is None:
            return f"parameter {position}"
        return f"argument {position} of {decode(value.callee)}" if position else decode(value.callee)
    if not isinstance(value, tuple):
        return "yes" if value is True else spell([value], WIDTH) if value else ""
    parts = ["…".encode() if part == HERE else part for part in cast(Tokens, value)]
    if fact in _OF_TOKENS or fact is Fact.HOLES:
        return spell(parts, WIDTH)
    words = (" ".join(decode(part).split()) for part in parts if part)
    return ", ".join(dict.fromkeys(words) if fact is Fact.NODE else words)
