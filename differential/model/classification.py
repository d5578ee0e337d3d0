"""What the stages hand to each other on the way to a plan: hunks in classes, then in groups, then in order."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import NamedTuple, TypeVar, assert_never, cast

from differential.model.change import NEW, OLD, Change, Rules
from differential.model.kinds import CacheState, Hold, Role
from differential.model.plan import (
    Annotation,
    Dependency,
    Group,
    Hunk,
    Notice,
    Package,
    Reference,
    ShapeClass,
    Symbol,
    Usage,
)
from differential.model.proof import (
    Copy,
    Format,
    Generated,
    Lines,
    Move,
    Proof,
    Rank,
    Removal,
    Rename,
    Repeat,
    SortedImports,
)

Answer = TypeVar("Answer")


class FilePolicy(NamedTuple):
    """What a file's path and the target's rules make of it."""

    role: Role = "source"
    rank: Rank = Rank.SOURCE
    generated: str | None = None  # The rule that folds it, in words.
    hold: Hold | None = None
    crosses_rule: bool = False  # A rename that changes its role, or enters or leaves a path with a rule on it.
    drawn_open: bool = False  # It is folded on weak grounds, and its changes are few enough to be shown all the same.


class Links(NamedTuple):
    """Who uses a changed declaration, as names/ finds it."""

    uses: Sequence[Reference] = ()  # The changed declarations that it uses, in the order of their first use.
    callers: Sequence[Reference] = ()  # One for each line, in the order of paths and lines.
    tests: Sequence[Reference] = ()  # The nearest first.
    unresolved: int = 0


@dataclass(frozen=True)
class Classification:
    change: Change
    policies: Mapping[str, FilePolicy]  # One for each file.
    hunks: tuple[Hunk, ...]
    classes: dict[str, ShapeClass]  # By id, in the order of their first hunks.
    notices: tuple[Notice, ...]
    cut_short: tuple[str, ...] = ()
    failed_proofs: tuple[str, ...] = ()  # The hunks that are read because a check failed.
    packages: tuple[Package, ...] = ()
    rules: Rules = field(default_factory=Rules)  # The target's and the user's.
    key: str | None = None  # Under which it is cached, if it may be.
    without_secrets: frozenset[str] = frozenset()  # Changed files that were searched, and hold none.
    links: Mapping[Symbol, Links] = field(default_factory=dict)  # For each changed declaration of head.
    noticed_files: tuple[tuple[str, bytes], ...] = ()  # Unchanged ones that notices point to, for their secrets.
    annotations: tuple[Annotation, ...] = ()
    opened: frozenset[str] = frozenset()  # The hunks that are shown in full, since a finding is about them.

    @cached_property
    def by_id(self) -> dict[str, Hunk]:
        return {hunk.id: hunk for hunk in self.hunks}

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
        classes = {
            name: shape.with_hunks(by_id[hunk.id] for hunk in shape.hunks) for name, shape in self.classes.items()
        }
        return replace(self, hunks=tuple(by_id.values()), classes=classes)


@dataclass(frozen=True)
class Grouping:
    """Audited groups, which hold each offered class once, and how they came about."""

    groups: tuple[Group, ...]
    backend: str = "local"
    model: str | None = None
    cache: CacheState = "off"
    degraded: str | None = None
    incomplete: str | None = None
    usage: Usage | None = None
    coverage: float = 1.0
    missing: tuple[str, ...] = ()
    duplicated: tuple[str, ...] = ()
    hallucinated: tuple[str, ...] = ()
    summary: str | None = None
    annotations: tuple[Annotation, ...] = ()
    dropped_annotations: int = 0


@dataclass(frozen=True)
class Ordering:
    groups: tuple[Group, ...]  # In reading order, with their ids.
    hunks: tuple[tuple[Hunk, ...], ...]  # For each group, all its hunks in reading order.
    dependencies: tuple[Dependency, ...] = ()
    cycles: tuple[tuple[str, ...], ...] = ()


class HunkFinder:
    """From a proof, which names lines, to the hunks that hold them."""

    def __init__(self, hunks: Iterable[Hunk]) -> None:
        self._in_file: dict[tuple[int, str], list[Hunk]] = defaultdict(list)
        self.renames: dict[str, Hunk] = {}
        self._held: dict[Lines, Sequence[Hunk]] = {}  # All the sites of a sweep ask for the same lines.
        for hunk in hunks:
            if hunk.kind == "rename":
                self.renames[hunk.path] = hunk
            old_start, old_stop, new_start, new_stop = hunk.span
            if old_start < old_stop:
                self._in_file[OLD, hunk.path].append(hunk)
            if new_start < new_stop:
                self._in_file[NEW, hunk.path].append(hunk)

    def holding(self, lines: Lines) -> Sequence[Hunk]:
        if lines not in self._held:
            hunks = self._in_file[lines.side, lines.file]
            first = bisect_right(hunks, lines.first, key=lambda hunk: hunk.span.on(lines.side).stop)
            stop = bisect_right(hunks, lines.stop - 1, key=lambda hunk: hunk.span.on(lines.side).start)
            self._held[lines] = hunks[first:stop]
        return self._held[lines]

    def shown_by(self, proof: Proof) -> tuple[str, ...]:
        """The hunks that are read in place of those that have this proof."""
        match proof:
            case Repeat(_, exemplars):
                found = [hunk for site in exemplars for lines in site.lines for hunk in self.holding(lines)]
            case Copy(_, original):
                found = list(self.holding(original.lines)) if original.lines else []
            case Rename(_, exemplar):
                found = [self.renames[exemplar]]
            case Format() | SortedImports() | Move() | Removal() | Generated():
                found = []
            case _:
                assert_never(proof)
        return tuple(dict.fromkeys(hunk.id for hunk in found))


def once(work: Callable[[Classification], Answer]) -> Callable[[Classification], Answer]:
    """Keeps the answer on the classification, as a cached property would. Callers must not alter it."""

    @wraps(work)
    def ask(classification: Classification) -> Answer:
        kept = vars(classification)
        if work.__name__ not in kept:
            kept[work.__name__] = work(classification)
        return cast(Answer, kept[work.__name__])

    return ask
