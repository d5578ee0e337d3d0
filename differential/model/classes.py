"""Hunks, shape classes and groups: the values that pass between the stages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from differential.model.change import Change, Span
from differential.model.edit import Rewrite
from differential.model.kinds import CacheState, ClassKind, DeclarationKind, Effort, HunkKind, Role, Verb, Why
from differential.model.proof import Original, Proof, why_of
from differential.model.vouching import Rank

if TYPE_CHECKING:
    from differential.model.plan import Notice, OutlineEntry, Package, Usage

FEWEST_EXPLAINED = 8  # Edits that follow from a signature. Fewer are read in one go with it, wherever it stands.

# Why a class is read closely whatever a backend says.
Hold = Literal["rewritten", "always_close", "rules", "odd_one_out", "notice", "major_upgrade"]


class FilePolicy(NamedTuple):
    """What a file's path and the target's rules make of it."""

    role: Role = "source"
    rank: Rank = Rank.SOURCE
    generated: str | None = None  # The rule that folds it, in words.
    hold: Hold | None = None
    crosses_rule: bool = False  # A rename that changes its role, or enters or leaves a path with a rule on it.
    drawn_open: bool = False  # It is folded on weak grounds, and its changes are few enough to be shown all the same.


class DeclarationChange(NamedTuple):
    change: Verb
    kind: DeclarationKind
    name: str  # With the types round it: "Client.send".
    scope: str  # With its namespaces too, as a hunk has it.
    line: int  # Of its name: in the base if it is removed, and otherwise in head.
    public: bool
    size: int  # Its lines.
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
    def is_field(self) -> bool:
        return self.kind == "variable" and "." in self.name

    @property
    def of_body(self) -> "DeclarationChange":
        return DeclarationChange("changed", self.kind, self.name, self.scope, self.line, self.public, self.size)


class Hunk(NamedTuple):
    id: str  # "h0", "h1", …, in path and line order.
    path: str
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
    proof: Proof | None = None  # Why it may be skipped or folded.
    shown_by: tuple[str, ...] = ()
    moved_with: tuple[str, ...] = ()
    successor: str | None = None  # For removed code that was rewritten: the hunk that took its place.
    listed: bool = False  # It is read in a list, without its context.
    order: int = 0  # In a list, hunks with the same number are alike.
    original: Original | None = None  # The lines that it equals, or stands in the place of.
    declarations: tuple[DeclarationChange, ...] = ()  # Those whose signature it has part of, or else the one it is in.

    @property
    def why(self) -> Why | None:
        return why_of(self.proof) if self.proof else None


class ShapeClass(NamedTuple):
    id: str
    kind: ClassKind
    hunks: tuple[Hunk, ...]
    exemplar: Hunk | None  # None where every member may be deferred.
    summary: str = ""  # "fetch_user → load_user", "Move parse to util.py". Empty for most unique classes.
    reason: str = ""  # Why its hunks are read or deferred, as a sentence.
    hold: Hold | None = None
    family: int | None = None
    rewrites: tuple[Rewrite, ...] = ()  # What each site of a sweep does.
    is_copy: bool = False  # Its hunks are what differs in a near copy.
    is_imports: bool = False  # It is the list of imports.


@dataclass(frozen=True)
class Classification:
    change: Change
    policies: Mapping[str, FilePolicy]  # One for each file.
    hunks: tuple[Hunk, ...]
    classes: dict[str, ShapeClass]  # By id, in the order of their first hunks.
    notices: tuple["Notice", ...]
    cut_short: tuple[str, ...] = ()
    failed_proofs: tuple[str, ...] = ()  # The hunks that are read because a check failed.
    packages: tuple["Package", ...] = ()

    @cached_property
    def roles(self) -> dict[str, Role]:
        return {path: policy.role for path, policy in self.policies.items()}

    @cached_property
    def paths_with_secrets(self) -> frozenset[str]:
        """A plan is passed on, so no label or outline quotes what changes in these."""
        return frozenset(at.path for notice in self.notices if notice.kind == "secret" for at in notice.places)

    def with_hunks(self, hunks: Iterable[Hunk]) -> "Classification":
        """The same classes, after some of their hunks gained or lost a proof."""
        by_id = {hunk.id: hunk for hunk in hunks}
        classes = {}
        for name, shape in self.classes.items():
            members = tuple(by_id[hunk.id] for hunk in shape.hunks)
            candidates = [by_id[shape.exemplar.id], *members] if shape.exemplar else members
            exemplar = next((hunk for hunk in candidates if not hunk.proof), None)
            classes[name] = shape._replace(hunks=members, exemplar=exemplar)
        return replace(self, hunks=tuple(by_id.values()), classes=classes)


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
    usage: "Usage | None" = None
    coverage: float = 1.0
    missing: tuple[str, ...] = ()
    duplicated: tuple[str, ...] = ()
    hallucinated: tuple[str, ...] = ()


class Link(NamedTuple):
    """The group at one position uses symbols that the group at another defines."""

    user: int
    definer: int
    symbols: tuple[str, ...]


class GroupFacts(NamedTuple):
    """What is computed of a group, whichever backend made it."""

    outline: list["OutlineEntry"]
    commit: str | None  # The one that wrote it, in a change of several.


@dataclass(frozen=True)
class Ordering:
    groups: tuple[Group, ...]  # In reading order.
    hunks: tuple[tuple[Hunk, ...], ...]  # For each group, all its hunks in reading order.
    facts: tuple[GroupFacts, ...]
    links: tuple[Link, ...] = ()
    cycles: tuple[tuple[int, ...], ...] = ()
