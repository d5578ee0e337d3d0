"""Marks: which hunks of a plan the user has finished with."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from differential.model.change import NEW, original_key
from differential.model.plan import Hunk, Plan
from differential.render.index import by_path
from differential.review import store
from differential.review.carry import Snapshots
from differential.review.last import Review
from differential.review.pairing import recognise
from differential.review.passages import Passage, describe_plan, rescoped
from differential.review.snapshots import NOTHING_SEEN, Replacement, snapshot_of
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines


def stored_marks(path: Path, key: str, paths: Collection[str]) -> tuple[list[Passage], Snapshots]:
    """What bears on a change to these files."""
    with store.reading(path) as marks:
        if not marks:
            return [], Snapshots({})
        rows = marks.snapshots(key, paths)
        own = {row.path: marks.snapshot(row) for row in rows if row.review == key}
        newest = {row.path: row for row in rows if row.path not in own}
        others = {path: marks.snapshot(row) for path, row in newest.items()}
        return marks.marks(paths), Snapshots(own, others, step=marks.last_step())


def seen_hunks(plan: Plan, known: Mapping[str, Passage]) -> frozenset[str]:
    """A mark on text that was deferred unread does not count once that text is to be read."""
    return frozenset(h.id for h in plan.hunks if h.id in known and (known[h.id].read or h.action != "read"))


def with_marks(path: Path, review: Review) -> Review:
    with store.reading(path) as marks:
        standing = _standing(marks, review, set())
    return _with_state(review, standing)


class _Standing(NamedTuple):
    """The marks, as they bear on one plan."""

    present: dict[str, Passage]  # By hunk id, in the files that matter.
    earlier: list[Passage]
    known: dict[str, Passage]  # The hunks that have a mark.
    withdrawn: set[str]  # The files whose withdrawn changes have none.
    settled: dict[str, int]  # The files whose withdrawn changes have one, and its step.


def _standing(marks: store.Store | None, review: Review, paths: set[str] | None) -> _Standing:
    """`paths` are further files to describe, or with None all."""
    plan, carried = review.plan, review.carried
    earlier = marks.marks(file.path for file in plan.files) if marks else []
    rows = marks.snapshots(review.key) if marks and carried.pending else []
    stored = {row.path: row for row in rows if row.step > carried.step}
    seen = set(carried.seen)
    taken_over = [hunk for hunk in plan.hunks if hunk.id in seen and hunk.path not in stored]
    if paths is not None:
        paths = paths | {each.path for each in earlier} | {hunk.path for hunk in taken_over}
    present = describe_plan(review, paths)
    earlier = rescoped(earlier, present.values(), review.texts)
    known = recognise(present, earlier, review.texts)
    known |= {hunk.id: present[hunk.id]._replace(step=carried.step) for hunk in taken_over}
    withdrawn = {each.path for each in carried.withdrawn}
    settled = {path: stored[path].step for path in withdrawn if path in stored and not stored[path].has_withdrawn}
    return _Standing(present, earlier, known, withdrawn - settled.keys(), settled)


def _with_state(review: Review, standing: _Standing) -> Review:
    seen = seen_hunks(review.plan, standing.known) | review.given
    withdrawn = tuple(each for each in review.carried.withdrawn if each.path in standing.withdrawn)
    return replace(review, state=review.state._replace(seen=seen, withdrawn=withdrawn))


def mark(
    path: Path, review: Review, chosen: Collection[Hunk], files: Collection[str] = ()
) -> tuple[Review, list[Hunk]]:
    """Mark hunks of the plan, and what was withdrawn from `files`. Also returns the hunks that had no mark."""
    plan = review.plan
    fingerprint = canonical_hash("".join(hunk.digest for hunk in plan.hunks))
    with store.writing(path) as marks:
        # Only the first mark in a version has to go through every file.
        is_stored = any((each.name, each.fingerprint) == (review.name, fingerprint) for each in marks.versions())
        standing = _standing(marks, review, {hunk.path for hunk in chosen} if is_stored else None)
        present, known = standing.present, standing.known
        before = seen_hunks(plan, known)
        fresh = [hunk for hunk in chosen if hunk.id not in before]
        step = max(marks.last_step(), review.carried.step) + 1
        known |= {hunk.id: present[hunk.id]._replace(step=step) for hunk in fresh}
        seen = seen_hunks(plan, known).union(review.given)
        for hunk in chosen:
            vouched = present[hunk.id].read and seen.issuperset(hunk.shown_by)  # A repeat is read by its exemplars.
            known[hunk.id] = known[hunk.id]._replace(read=vouched or (hunk.id in before and known[hunk.id].read))
        settled = standing.withdrawn.intersection(files)
        standing.withdrawn.difference_update(settled)
        _rewrite(marks, review, settled.union(hunk.path for hunk in chosen), standing, step)
        version = store.MarkedVersion(review.name, review.commit, fingerprint, step)
        marks.put_version(version, None if is_stored else present.values())
    return _with_state(review, standing), fresh


def unmark(
    path: Path,
    review: Review,
    chosen: Collection[Hunk] | None,
    files: Collection[str] = (),
    restored: Collection[str] = (),
) -> tuple[Review, list[Hunk]]:
    """Take the marks off hunks, or with None off those that were marked last. Also returns the hunks that had one.

    What was withdrawn from their files, and from `restored`, is to be seen again. Of `files`, what was seen in earlier
    versions is forgotten.
    """
    plan = review.plan
    with store.writing(path) as marks:
        standing = _standing(marks, review, set())
        known = standing.known
        unsettled = standing.settled.keys() & set(restored)
        if chosen is None:
            last = max([0, *(each.step for each in known.values()), *standing.settled.values()])
            unsettled = {path for path, step in standing.settled.items() if step == last}
            chosen = [hunk for hunk in plan.hunks if hunk.id in known and known[hunk.id].step == last]
        undone = [hunk for hunk in chosen if known.pop(hunk.id, None)]
        unsettled |= standing.settled.keys() & {hunk.path for hunk in undone}
        standing.withdrawn.update(unsettled)
        unread = {hunk.id for hunk in undone}
        unvouched = [hunk for hunk in plan.hunks if hunk.id in known and not unread.isdisjoint(hunk.shown_by)]
        known |= {hunk.id: known[hunk.id]._replace(read=False) for hunk in unvouched}
        step = max(marks.last_step(), review.carried.step) + 1
        forgotten = review.carried.pending.keys() & set(files)
        pending = {path: own for path, own in review.carried.pending.items() if path not in forgotten}
        standing.withdrawn.difference_update(forgotten)
        afresh = replace(review, carried=review.carried.model_copy(update={"pending": pending}))
        _rewrite(marks, afresh, forgotten.union(unsettled, (hunk.path for hunk in undone + unvouched)), standing, step)
    return _with_state(review, standing), undone


def _rewrite(marks: store.Store, review: Review, paths: set[str], standing: _Standing, step: int) -> None:
    """In these files, store this plan's marks as they stand now. Marks on other text are kept.

    Were the old rows kept too, a hunk that was marked in two versions would vouch for two hunks in a third.
    This review's marks on text that the author has replaced go too, or a fix could be taken back unseen.
    """
    present, earlier, known, withdrawn, _ = standing
    texts = {(each.path, text) for each in present.values() for text in (each.text, each.run_text)}
    others = [each for each in earlier if texts.isdisjoint([(each.path, each.text), (each.path, each.run_text)])]
    runs = defaultdict(set, {row.path: row.marked_runs for row in marks.snapshots(review.key) if row.path in paths})
    replaced = {path: runs.pop(path, set()) for path in paths if review.carried.pending.get(path)}
    others = [each for each in others if each.run_text not in replaced.get(each.path, ())]
    own = [known[name] for name in present if name in known]  # In line order.
    for each in own:
        runs[each.path].add(each.run_text)
    marks.replace_marks(paths, (each for each in others + own if each.path in paths))

    seen = seen_hunks(review.plan, known)
    in_file = by_path(hunk for hunk in review.plan.hunks if hunk.path in paths)
    for path in paths:
        base, head = review.texts[path] if path in in_file else (b"", b"")
        if path in withdrawn and not any(hunk.size for hunk in in_file[path]):
            base, head = review.texts[original_key("base", path)]
        marked = [hunk for hunk in in_file[path] if hunk.id in seen and hunk.action != "fold"]
        snapshot = snapshot_of(base, _replacements(review, path, marked, path in withdrawn))
        marks.put_snapshot(review.key, path, snapshot, head, step, runs[path])
        if former := review.carried.former.get(path):
            marks.put_snapshot(review.key, former, NOTHING_SEEN, b"", step)
    marks.drop_old_snapshots()


def _replacements(review: Review, path: str, marked: list[Hunk], keep_withdrawn: bool) -> list[Replacement]:
    """The marked hunks of a file, and what was seen earlier in the place of the others."""
    new = split_lines(review.texts[path][NEW]) if marked else []
    placed = [
        (start, Replacement(old_start, old_stop, new[start:stop], hunk.scope or "", hunk.action == "read"))
        for hunk in marked
        for old_start, old_stop, start, stop in [hunk.span]
    ]
    names = {hunk.id for hunk in marked}
    pending = review.carried.pending.get(path, [])
    seen = split_lines(review.texts[original_key("seen", path)][NEW]) if pending else []
    for name, line, start, at, scope, read in pending:
        if name not in names and (name or keep_withdrawn):
            stop, lines = (start + 1, []) if at is None else (start, [seen[at]])
            placed.append((line, Replacement(start, stop, lines, scope, read, withdrawn=not name)))
    placed.sort(key=lambda each: (each[0], each[1].start, not each[1].withdrawn))
    return [replacement for _, replacement in placed]
