"""Hunks, shape classes and groups: the values that pass between the stages."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from differential.model.change import Change, Span
from differential.model.plan import CacheState, ClassKind, Effort, HunkKind, Notice, Role, Usage, Why

# Why a class is read closely whatever a backend says.
Hold = Literal["rewritten", "always_close", "rules", "odd_one_out"]


class FilePolicy(NamedTuple):
    """What the target's rules make of one file."""

    generated: str | None = None  # The rule that folds it, in words.
    hold: Hold | None = None
    crosses_rule: bool = False  # A rename that enters or leaves a path with a rule on it.


class Hunk(NamedTuple):
    id: str  # "h0", "h1", …, in path and line order.
    file: int  # Index into `Change.files`.
    kind: HunkKind
    span: Span
    digest: str
    scope: str = ""  # The enclosing declaration, such as "Client.send".
    prose: bool = False  # Docs, or nothing but comments.
    note: str | None = None  # What a hunk of no lines changes, in words.
    defines: tuple[str, ...] = ()  # Names whose declaration starts in the new lines.
    removes: tuple[str, ...] = ()  # Names whose declaration starts in the old lines.
    uses: frozenset[str] = frozenset()  # Names in the code of the new lines.
    used: frozenset[str] = frozenset()  # Names in the code of the old lines.
    why: Why | None = None  # The evidence on which it may be deferred.
    shown_by: tuple[str, ...] = ()
    moved_with: tuple[str, ...] = ()
    site: int | None = None  # Hunks with the same number are one site of a sweep, and vouch only together.


class ShapeClass(NamedTuple):
    id: str
    kind: ClassKind
    hunks: tuple[Hunk, ...]
    exemplar: Hunk | None  # None where every member may be deferred.
    summary: str = ""  # "fetch_user → load_user", "Move parse to util.py". Empty for most unique classes.
    reason: str = ""  # Why its hunks are read or deferred, as a sentence.
    hold: Hold | None = None
    family: int | None = None


@dataclass(frozen=True)
class Classification:
    change: Change
    policies: tuple[FilePolicy, ...]  # One for each file.
    roles: tuple[Role, ...]  # One for each file.
    hunks: tuple[Hunk, ...]
    classes: dict[str, ShapeClass]  # By id, in the order of their first hunks.
    notices: tuple[Notice, ...]
    cut_short: tuple[str, ...] = ()


class Group(NamedTuple):
    label: str
    description: str
    reason: str
    effort: Effort
    class_ids: tuple[str, ...]
    backfill: bool = False


@dataclass(frozen=True)
class Grouping:
    """Audited groups, which hold each offered class once, and how they came about."""

    groups: tuple[Group, ...]
    backend: str = "local"
    model: str | None = None
    cache: CacheState = "off"
    degraded: str | None = None
    usage: Usage | None = None
    coverage: float = 1.0
    missing: tuple[str, ...] = ()
    duplicated: tuple[str, ...] = ()
    hallucinated: tuple[str, ...] = ()


class Link(NamedTuple):
    """The group at one position uses symbols that the group at another defines."""

    user: int
    definer: int
    symbols: tuple[str, ...]


@dataclass(frozen=True)
class Ordering:
    groups: tuple[Group, ...]  # In reading order.
    hunks: tuple[tuple[Hunk, ...], ...]  # For each group, all its hunks in reading order.
    links: tuple[Link, ...] = ()
    cycles: tuple[tuple[int, ...], ...] = ()
