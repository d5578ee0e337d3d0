"""A later round of a review: which lines the reviewer has been through before."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from differential.events import Events
from differential.git.ranges import commit_id, resolve
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.classes import Classification
from differential.model.plan import Since, Withdrawn
from differential.model.review import ReviewState
from differential.pipeline import PlanRequest, read_and_classify
from differential.review.carry import Snapshots, carry
from differential.review.last import Review, texts_of
from differential.review.marks import seen_hunks
from differential.review.pairing import recognise
from differential.review.passages import Passage, describe_classification, rescoped
from differential.review.since import Earlier, compare
from differential.review.snapshots import Replacement, Snapshot, snapshot_of
from differential.verify.plan import check_pieces


def version_at(request: PlanRequest, old_head: str, events: Events, *, was_read: bool) -> Earlier:
    """The change as it was at `old_head`, against that commit's own merge base with the present target."""
    head, target = commit_id(request.repository, old_head), request.comparison.target
    old = resolve(request.repository, [f"{target}...{head}"]) if target else Comparison(None, head, None, old_head)
    classification = read_and_classify(replace(request, comparison=old), events)
    passages = describe_classification(classification)
    return Earlier(head, list(passages.values()), True, was_read, _snapshots_of(classification))


def _snapshots_of(classification: Classification) -> dict[str, Snapshot]:
    """As they stand for someone who has read the whole plan."""
    files = classification.change.files
    replacements = defaultdict(list)
    for hunk in classification.hunks:
        if hunk.span.size and hunk.why != "generated":
            lines = files[hunk.file].new.lines[hunk.span.new_start : hunk.span.new_stop]
            replacements[hunk.file].append(Replacement(*hunk.span[:2], lines, hunk.scope, read=not hunk.proof))
    return {files[at].path: snapshot_of(files[at].old.data, own) for at, own in replacements.items()}


class Round:
    def __init__(
        self, classification: Classification, marks: Sequence[Passage], snapshots: Snapshots, earlier: Earlier | None
    ) -> None:
        self._snapshots = snapshots
        self._change, self._texts = classification.change, texts_of(classification)
        self._present = describe_classification(classification, None if earlier else {mark.path for mark in marks})
        marks = rescoped(marks, self._present.values(), self._texts)
        if earlier:
            earlier = earlier._replace(passages=rescoped(earlier.passages, self._present.values(), self._texts))
        self._earlier = earlier
        self._marked = recognise(self._present, marks, self._texts)
        self._unchanged = recognise(self._present, earlier.passages, self._texts) if earlier else {}
        self._given = self._unchanged if earlier and earlier.was_read else {}

    def already_read(self) -> set[str]:
        return {name for known in (self._marked, self._given) for name in known if known[name].read}

    def apply(self, repository: Repository, review: Review) -> Review:
        """With its state, and with the hunks that were partly seen cut into parts."""
        plan, earlier, snapshots = review.plan, self._earlier, self._snapshots
        marked, given, unchanged = (seen_hunks(plan, each) for each in (self._marked, self._given, self._unchanged))
        if earlier and earlier.snapshots is not None:
            snapshots = Snapshots(earlier.snapshots, {**snapshots.others, **snapshots.own}, True, snapshots.step)
        later, ids = carry(repository, review, snapshots, marked | given)
        withdrawn = later.carried.withdrawn
        if earlier and earlier.snapshots is not None and not earlier.was_read:  # Nothing is seen, so nothing is cut.
            later, ids = review, {hunk.id: [hunk.id] for hunk in plan.hunks}
        elif later.carried.pieces:
            check_pieces(later.plan, self._change)
        since = None
        if earlier:
            since = compare(plan, self._present, earlier, unchanged, self._texts)
            since = _in_parts(since, later, ids, withdrawn, {*snapshots.own, *later.carried.former})
        marked, given = (frozenset(ids[name][0] for name in names) for names in (marked, given))
        state = ReviewState(marked.union(given, later.carried.seen), since, withdrawn=tuple(withdrawn))
        return replace(later, state=state, given=given)


def _in_parts(
    since: Since, review: Review, ids: Mapping[str, list[str]], withdrawn: list[Withdrawn], compared: Collection[str]
) -> Since:
    """`withdrawn` has the text for the `compared` files. Of any other, the passages tell only how many lines went."""
    seen, changed = set(review.carried.seen), {part for name in since.changed for part in ids[name]}
    fresh = changed.union(part for name in since.new for part in ids[name]) - seen
    changed |= {hunk.id for hunk in review.plan.hunks if hunk.original and hunk.original.side == "seen"}
    names = [hunk.id for hunk in review.plan.hunks if hunk.id in fresh]
    rest = [each for each in since.withdrawn if each.path not in compared or not each.old_count + each.new_count]
    return Since(
        head=since.head,
        new=[name for name in names if name not in changed],
        changed=[name for name in names if name in changed],
        withdrawn=sorted(withdrawn + rest, key=lambda each: each.path),
    )
