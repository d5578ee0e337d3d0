"""The checks that stand between a classification and a plan. One that fails costs only its hunks, which are read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count, groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from differential import text
from differential.assemble import assemble
from differential.events import Events
from differential.model.change import Codebase, FileChange, Span
from differential.model.classification import Classification, Grouping, Ordering
from differential.model.plan import Group, Hunk, Plan, PullRequest, ShapeClass
from differential.policy.roles import rank_of
from differential.similarity.hashing import canonical_hash
from differential.verify.plan import plan_failures, rebuilds
from differential.verify.replay import Failure

if TYPE_CHECKING:
    from differential.analyse.workers import Workers

# The stages that put groups in order, and number them from the given number.
Arrange = Callable[[Sequence[Group], Classification, int], Ordering]

_REASON = "differential made a mistake here and caught it, so nothing is skipped."
_FAILED = Group("Failed checks", "Hunks for which one of differential's own checks failed.", _REASON, "close", ())


def verified(classification: Classification, workers: "Workers", codebase: Codebase, events: Events) -> Classification:
    """Its hunks rebuild every file, and every proof that is left holds."""
    from differential.verify.proofs import failed_proofs  # It loads the parser, which a cached change does not need.

    classification, failures = _with_whole_files(classification)
    try:
        failures += failed_proofs(classification, workers, codebase, rank_of)
    except Exception as error:
        failures.append(_stopped([hunk for hunk in classification.hunks if hunk.evidence], error))
    return set_aside(classification, failures, events) if failures else classification


def checked_plan(
    classification: Classification,
    grouping: Grouping,
    arrange: Arrange,
    events: Events,
    pull_request: PullRequest | None = None,
) -> Plan:
    """Setting some hunks aside can undo what others rest on, so the plan is checked until nothing new fails."""
    known: set[Failure] = set()
    while True:
        ordering = _ordering(classification, grouping, arrange)
        placed = {hunk.id for hunks in ordering.hunks for hunk in hunks}
        if lost := tuple(hunk.id for hunk in classification.hunks if hunk.id not in placed):
            failures = [Failure(lost, ("it is in no group",))]
        else:
            plan = assemble(classification, grouping, ordering, pull_request)
            try:
                failures = plan_failures(plan, classification.change)
            except Exception as error:
                failures = [_stopped(classification.hunks, error)]
            if known.issuperset(failures):
                return plan
        classification = set_aside(classification, [each for each in failures if each not in known], events)
        known.update(failures)


def set_aside(classification: Classification, failures: Sequence[Failure], events: Events) -> Classification:
    """Their hunks lose their proofs and their classes, whose words may be false too. Each file's are a new class."""
    events.warning(_warning(failures, classification))
    failed = {name for failure in failures for name in failure.hunk_ids}.union(classification.failed_proofs)
    hunks = {hunk.id: _without(failed, hunk) for hunk in classification.hunks}
    classes = {}
    for name, shape in classification.classes.items():
        if members := tuple(hunks[hunk.id] for hunk in shape.hunks if hunk.id in hunks and hunk.id not in failed):
            classes[name] = shape.with_hunks(members)
    aside = [hunk for hunk in hunks.values() if hunk.id in failed]
    names = _ids_after("C", classification.classes)
    for _, in_file in groupby(aside, attrgetter("path")):
        name, members = next(names), tuple(in_file)
        classes[name] = ShapeClass("unique", None, _REASON, id=name).with_hunks(members)
    return replace(
        classification, hunks=tuple(hunks.values()), classes=classes, failed_proofs=tuple(hunk.id for hunk in aside)
    )


def _without(failed: set[str], hunk: Hunk) -> Hunk:
    if hunk.id not in failed:
        return replace(hunk, moved_with=tuple(name for name in hunk.moved_with if name not in failed))
    # One that was read keeps the old lines that are drawn with it, since another hunk's proof may rest on those.
    original = None if hunk.evidence else hunk.original
    return replace(hunk, evidence=None, shown_by=(), moved_with=(), original=original, listed=False)


def _ids_after(letter: str, ids: Iterable[str]) -> Iterator[str]:
    last = max((int(name.removeprefix(letter)) for name in ids), default=-1)
    return (f"{letter}{number}" for number in count(last + 1))


def _stopped(hunks: Sequence[Hunk], error: Exception) -> Failure:
    """A check that did not end says nothing of any hunk."""
    return Failure(tuple(hunk.id for hunk in hunks), (f"its check stopped with {error!r}",))


def _warning(failures: Sequence[Failure], classification: Classification) -> str:
    hunk_ids, faults = failures[0]
    first = next((hunk for hunk in classification.hunks if hunk.id in hunk_ids[:1]), None)
    where = f", for {first.id} in {first.path}" if first else ""
    return (
        f"{text.count(len(failures), 'check')} failed, so more is read. The first{where}: {faults[0]}."
        " This is a bug in differential; please report it."
    )


def _ordering(classification: Classification, grouping: Grouping, arrange: Arrange) -> Ordering:
    """What was set aside comes first. It passes through no other stage, since the fault may be there."""
    failed = set(classification.failed_proofs)
    aside = {name: shape for name, shape in classification.classes.items() if shape.hunks[0].id in failed}
    rest = replace(
        classification,
        hunks=tuple(hunk for hunk in classification.hunks if hunk.id not in failed),
        classes={name: shape for name, shape in classification.classes.items() if name not in aside},
    )
    groups = [
        replace(group, class_ids=tuple(name for name in group.class_ids if name in rest.classes))
        for group in grouping.groups
    ]
    if not aside:
        return arrange(groups, rest, 1)
    ordering = arrange(groups, rest, 2)
    return Ordering(
        (replace(_FAILED, id="g1", class_ids=tuple(aside)), *ordering.groups),
        (tuple(hunk for shape in aside.values() for hunk in shape.hunks), *ordering.hunks),
        ordering.dependencies,
        ordering.cycles,
    )


def _with_whole_files(classification: Classification) -> tuple[Classification, list[Failure]]:
    """A file that its hunks do not rebuild gets git's own."""
    by_file: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in classification.hunks:
        by_file[hunk.path].append(hunk)
    ids = _ids_after("h", (hunk.id for hunk in classification.hunks))
    hunks, failures = [], []
    for path, file in classification.change.files.items():
        own = by_file[path]
        if not (own and rebuilds((hunk.span for hunk in own if hunk.kind == "text"), file)):
            own = [hunk for hunk in own if hunk.kind != "text"] + list(_uncut_hunks(file, ids))
            failures.append(Failure(tuple(hunk.id for hunk in own), ("the hunks of its file do not rebuild it",)))
        hunks += own
    return replace(classification, hunks=tuple(hunks)) if failures else classification, failures


def _uncut_hunks(file: FileChange, ids: Iterator[str]) -> Iterator[Hunk]:
    whole = Span(0, len(file.old.lines), 0, len(file.new.lines))
    for span in file.spans if rebuilds(file.spans, file) else [whole]:
        digest = canonical_hash((file.path, file.old.text(*span[:2]), file.new.text(*span[2:])))
        yield Hunk(next(ids), "text", file.path, span, digest=digest)
    if not (file.spans or whole.size):
        digest = canonical_hash((file.old.path, file.path, file.old.mode, file.new.mode, file.old.id, file.new.id))
        yield Hunk(next(ids), "not_analysed", file.path, whole, digest=digest, note=f"not analysed: {file.status}")
