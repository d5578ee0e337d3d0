"""Marks: which hunks of a plan the user has finished with."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from differential.model.plan import Hunk, Plan
from differential.review import store
from differential.review.last import Review
from differential.review.pairing import recognise
from differential.review.passages import Passage, describe_plan, rescoped
from differential.similarity.hashing import canonical_hash


def stored_marks(path: Path, paths: Iterable[str]) -> list[Passage]:
    with store.reading(path) as marks:
        return marks.marks(paths) if marks else []


def seen_hunks(plan: Plan, known: Mapping[str, Passage]) -> frozenset[str]:
    """A mark on text that was deferred unread does not count once that text is to be read."""
    return frozenset(h.id for h in plan.hunks if h.id in known and (known[h.id].read or h.action != "read"))


def with_marks(review: Review, marks: Collection[Passage]) -> Review:
    present = describe_plan(review, {mark.path for mark in marks})
    return _with_seen(review, recognise(present, rescoped(marks, present.values(), review.texts), review.texts))


def _with_seen(review: Review, known: Mapping[str, Passage]) -> Review:
    return replace(review, state=review.state._replace(seen=seen_hunks(review.plan, known) | review.given))


def mark(path: Path, review: Review, chosen: Collection[Hunk]) -> tuple[Review, list[Hunk]]:
    """Mark hunks of the plan. Returns the review as it now stands, and the hunks that had no mark."""
    plan = review.plan
    fingerprint = canonical_hash("".join(hunk.digest for hunk in plan.hunks))
    with store.writing(path) as marks:
        earlier = marks.marks(file.path for file in plan.files)
        versions = marks.versions()
        # Only the first mark in a version has to go through every file.
        is_stored = any((each.name, each.fingerprint) == (review.name, fingerprint) for each in versions)
        paths = {each.path for each in earlier} | {hunk.path for hunk in chosen}
        present = describe_plan(review, paths if is_stored else None)
        earlier = rescoped(earlier, present.values(), review.texts)
        known = recognise(present, earlier, review.texts)
        before = seen_hunks(plan, known)
        fresh = [hunk for hunk in chosen if hunk.id not in before]
        step = versions[0].step + 1 if versions else 1
        known |= {hunk.id: present[hunk.id]._replace(step=step) for hunk in fresh}
        seen = seen_hunks(plan, known).union(review.given)
        for hunk in chosen:
            vouched = present[hunk.id].read and seen.issuperset(hunk.shown_by)  # A repeat is read by its exemplars.
            known[hunk.id] = known[hunk.id]._replace(read=vouched or (hunk.id in before and known[hunk.id].read))
        _rewrite(marks, chosen, present, earlier, known)
        version = store.MarkedVersion(review.name, review.commit, fingerprint, step)
        marks.put_version(version, None if is_stored else present.values())
    return replace(review, state=review.state._replace(seen=seen)), fresh


def unmark(path: Path, review: Review, chosen: Collection[Hunk] | None) -> tuple[Review, list[Hunk]]:
    """Take the marks off hunks, or with None off those that were marked last. Also returns the hunks that had one."""
    plan = review.plan
    with store.writing(path) as marks:
        earlier = marks.marks(file.path for file in plan.files)
        present = describe_plan(review, {each.path for each in earlier})
        earlier = rescoped(earlier, present.values(), review.texts)
        known = recognise(present, earlier, review.texts)
        if chosen is None:
            last = max((each.step for each in known.values()), default=0)
            chosen = [hunk for hunk in plan.hunks if hunk.id in known and known[hunk.id].step == last]
        undone = [hunk for hunk in chosen if known.pop(hunk.id, None)]
        unread = {hunk.id for hunk in undone}
        unvouched = [hunk for hunk in plan.hunks if hunk.id in known and not unread.isdisjoint(hunk.shown_by)]
        known |= {hunk.id: known[hunk.id]._replace(read=False) for hunk in unvouched}
        _rewrite(marks, undone + unvouched, present, earlier, known)
    return _with_seen(review, known), undone


def _rewrite(
    marks: store.Store,
    touched: Iterable[Hunk],
    present: Mapping[str, Passage],
    earlier: Iterable[Passage],
    known: Mapping[str, Passage],
) -> None:
    """In the touched files, store this plan's marks as they stand now. Marks on other text are kept.

    Were the old rows kept too, a hunk that was marked in two versions would vouch for two hunks in a third.
    """
    paths = {hunk.path for hunk in touched}
    texts = {(each.path, text) for each in present.values() for text in (each.text, each.run_text)}
    others = [each for each in earlier if texts.isdisjoint([(each.path, each.text), (each.path, each.run_text)])]
    own = [known[name] for name in present if name in known]  # In line order.
    marks.replace_marks(paths, (each for each in others + own if each.path in paths))
