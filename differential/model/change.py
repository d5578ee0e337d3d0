"""A change as plain values: what the read stage hands to the rest."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple, Protocol

from differential.model.kinds import DeclarationKind, Side, Verb
from differential.model.published import published, record
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines

Status = Literal["added", "deleted", "modified", "renamed"]

Texts = Mapping[str, tuple[bytes, bytes]]  # A file's path, to its old and new content.


def original_key(side: str, path: str) -> str:
    """Under this, `Texts` also has the file that an original is in, as both contents. No path has a NUL."""
    return f"{side}\0{path}"


RULES_FILE = ".differential.toml"

OLD, NEW = 0, 1  # The sides of a change, as indexes.
SIDE_NAMES: tuple[Side, Side] = ("base", "head")

ABSENT = 0
REGULAR = 0o100644
EXECUTABLE = 0o100755
SYMLINK = 0o120000
SUBMODULE = 0o160000


class Span(NamedTuple):
    """Old and new lines as zero-based, half-open ranges. An empty side still says where it stands."""

    old_start: int
    old_stop: int
    new_start: int
    new_stop: int

    @property
    def size(self) -> int:
        return self.old_stop - self.old_start + self.new_stop - self.new_start

    @property
    def old(self) -> tuple[int, int]:
        return self.old_start, self.old_stop

    @property
    def new(self) -> tuple[int, int]:
        return self.new_start, self.new_stop

    def on(self, side: int) -> range:
        return range(self.new_start, self.new_stop) if side == NEW else range(self.old_start, self.old_stop)


@dataclass(frozen=True)
class Version:
    """One side of a changed file."""

    path: str  # With `\xNN` for each byte that is not UTF-8.
    raw_path: bytes
    mode: int  # ABSENT where the file does not exist on this side.
    id: str | None  # The blob, or a submodule's commit.
    data: bytes = b""  # Empty too for a binary, a submodule, a pure rename and a file that is not analysed.
    stored: bool = True  # False where `data` came from the work tree, so the object store may not hold it.
    generated_attribute: bool | None = None  # What the target's attributes say of this path.

    @cached_property
    def lines(self) -> list[bytes]:
        return split_lines(self.data)

    @cached_property
    def starts(self) -> Sequence[int]:
        """The offset of each line, and of the end. It takes a tenth of the memory that `lines` does."""
        return array("I", accumulate(map(len, split_lines(self.data)), initial=0))

    def __getstate__(self) -> dict[str, object]:
        """A worker splits the lines again sooner than they can be sent."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def text(self, first: int, stop: int) -> bytes:
        return self.data[self.starts[first] : self.starts[stop]]


@dataclass(frozen=True)
class FileChange:
    old: Version
    new: Version  # Both sides carry the same path unless the file was renamed.
    status: Status
    spans: tuple[Span, ...] = ()  # Git's hunks, with no context.
    rename_similarity: int | None = None
    binary: bool = False
    not_analysed: str | None = None  # The limit that the file passed, in words.

    @property
    def path(self) -> str:
        return self.new.path

    @cached_property
    def digest(self) -> str:
        """Of all that an analysis can depend on. A file in the work tree may have changed since its id was taken."""
        sides = [
            (side.path, side.mode, side.id, side.generated_attribute, b"" if side.stored else side.data)
            for side in (self.old, self.new)
        ]
        return canonical_hash((sides, self.status, self.rename_similarity, self.binary, self.not_analysed))

    def has_span(self, part: Span) -> bool:
        """It lies within one of git's hunks."""
        at = bisect_right(self.spans, part.old_start, key=lambda span: span.old_start) - 1
        whole = self.spans[at]
        return (
            at >= 0
            and part.old_stop <= whole.old_stop
            and whole.new_start <= part.new_start <= part.new_stop <= whole.new_stop
        )

    def span_of_old(self, line: int) -> Span:
        """The hunk that removes this line."""
        return self.spans[bisect_right(self.spans, line, key=lambda span: span.old_stop)]


@dataclass(frozen=True)
class Comparison:
    """What is compared with what."""

    base: str | None  # None: against nothing, as for a root commit.
    head: str | None  # None for uncommitted work.
    target: str | None  # The commit whose rules apply.
    description: str  # For people: "main...HEAD".
    staged: bool = False  # With no head: the index, rather than the work tree.
    named_commit: str | None = None  # For people, if the user typed one revision and no range.


@record
class Commit:
    id: str = published("The object id.")
    subject: str = published("The first line of the message.")
    body: str = published("The rest of it.", default="")


@dataclass(frozen=True)
class History:
    """The commits that a change is made of, without merges."""

    commits: tuple[Commit, ...] = ()  # Oldest first. Of a long range, only the newest.
    count: int = 0
    # By path, and by a line as a diff gives it, with its sign: the position of the last commit that wrote it.
    # The empty line stands for the file as a whole.
    writers: Mapping[bytes, Mapping[bytes, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Change:
    comparison: Comparison
    files: Mapping[str, FileChange]  # By path, in path order.
    history: History = field(default_factory=History)
    paths: tuple[str, ...] = ()  # What `--path` narrowed it to.
    left_out_files: int = 0
    left_out_lines: int = 0
    cut_short: tuple[str, ...] = ()  # Work that a limit stopped, in words.


@dataclass(frozen=True)
class Rules:
    """Gitignore-style globs, from the target and from the user."""

    generated: tuple[str, ...] = ()
    not_generated: tuple[str, ...] = ()
    always_close: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # Further paths in the repository that hold rules, such as a `--config` file.

    def __add__(self, other: "Rules") -> "Rules":
        return Rules(
            self.generated + other.generated,
            self.not_generated + other.not_generated,
            self.always_close + other.always_close,
            self.files + other.files,
        )


class Occurrence(NamedTuple):
    """A line of head that holds a word that was searched for."""

    word: str
    path: str
    line: int  # One-based.
    text: str


class DeclarationChange(NamedTuple):
    change: Verb
    kind: DeclarationKind
    name: str  # With the types round it: "Client.send".
    scope: str  # With its namespaces too, as a hunk has it.
    line: int  # Of its name: in the base if it is removed, and otherwise in head.
    public: bool
    size: int  # Its lines.
    stop: int  # The line after its last.
    old_name: str | None = None
    # These are given only where the signature changes.
    old_signature: str | None = None
    new_signature: str | None = None
    signature_stop: int = 0  # The line after its last, in head.
    added_parameters: tuple[str, ...] = ()
    removed_parameters: tuple[str, ...] = ()

    @property
    def is_of_body(self) -> bool:
        """Its users can see no difference in how it is declared."""
        return self.change == "changed" and not (self.old_name or self.new_signature)

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_field(self) -> bool:
        return self.kind == "variable" and "." in self.name

    @property
    def of_body(self) -> "DeclarationChange":
        return DeclarationChange(
            "changed", self.kind, self.name, self.scope, self.line, self.public, self.size, self.stop
        )


class Codebase(Protocol):
    """What lies outside the change."""

    def only(self, suffixes: Sequence[str]) -> "Codebase":
        """The same, but a search looks only in the files that have one of these suffixes."""

    def search_ahead(self, words: Collection[str]) -> None:
        """These will be asked about. One search of head for them all can go on beside other work."""

    def find_words(self, words: Sequence[str]) -> list[Occurrence]:
        """The lines of head that hold them."""

    def names_in_use(self, names: Collection[str]) -> set[str]:
        """Those that stand anywhere in head but its docs, or that cannot be ruled out."""

    def holders(self, words: Collection[str]) -> Mapping[str, Collection[str]]:
        """For each word, the files of head that hold it."""

    def head_paths(self) -> Iterable[str]:
        """Those of all the files of head that are at hand."""

    def head_files(self, paths: Sequence[str]) -> Mapping[str, bytes]:
        """The content of those that head has, within the size limit."""

    def base_paths(self) -> Iterable[str]:
        """Those of all the files of the base."""

    def base_files(self, is_wanted: Callable[[str], bool]) -> Iterable[Version]:
        """The files of the base whose paths are wanted."""

    def files_near(self, paths: Collection[str]) -> Iterable[Version]:
        """Files of the base with the name of one of these paths, or with its folder and suffix."""
