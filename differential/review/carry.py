"""Carry what was seen of each file over to the plan of a later version."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from differential.git.repository import Repository
from differential.model.change import NEW, OLD, original_key
from differential.model.plan import Hunk, Withdrawn
from differential.render.index import by_path
from differential.review.files import Files
from differential.review.interdiff import Interdiff, Part, Withdrawal
from differential.review.last import Carried, Pending, Review
from differential.review.lines import most_alike
from differential.review.snapshots import Snapshot, rebased
from differential.review.split import split_hunks
from differential.text import decode, split_lines

SAME_CHANGE = 0.5  # What was marked under another name counts if this share of it is in the change.


class Snapshots(NamedTuple):
    """By path."""

    own: Mapping[str, Snapshot]  # Of this change.
    others: Mapping[str, Snapshot] = {}  # Marked under another name, as when a branch becomes a pull request.
    narrowed: bool = False  # Whether the present `--path` was applied to them.
    step: int = 0  # The last `mark` before they were loaded.


def carry(
    repository: Repository, review: Review, snapshots: Snapshots, known: Collection[str]
) -> tuple[Review, dict[str, list[str]]]:
    """`known` are the hunks that are seen whole. Also returns, by each hunk's id, the ids that it has now."""
    plan = review.plan
    in_file = by_path(hunk for hunk in plan.hunks if hunk.size)
    former = _former_names(repository, review, snapshots.own)
    own = {path: snapshots.own[former.get(path, path)] for path in {*snapshots.own, *former} - set(former.values())}
    old_paths = {file.path: file.old_path for file in plan.files}
    texts, notes = dict(review.texts), {}
    parts: dict[str, list[Part]] = {}
    pending: dict[str, list[tuple[Hunk | None, int, Pending]]] = {}
    withdrawn: list[Withdrawn] = []
    for path, snapshot, head in _comparable(repository, review, {**snapshots.others, **own}, snapshots.narrowed):
        hunks, seen = in_file.get(path, []), snapshot.text()
        if seen == head and all(hunk.id in known for hunk in hunks):
            continue
        found = Interdiff(snapshot, head, hunks, known)
        if path not in own and not (hunks and found.read_share() >= SAME_CHANGE):
            continue
        texts[original_key("seen", path)] = (seen, seen)
        if not hunks:  # Then the plan may not have its base, which `mark` needs to keep what was withdrawn.
            texts[original_key("base", path)] = (snapshot.base, snapshot.base)
        own_parts = {hunk.id: found.parts(hunk) for hunk in hunks}
        if hunks and own_parts[first := hunks[0].id] and former.get(path) not in (None, old_paths[path]):
            own_parts[first] = _first_line_read(own_parts[first])
            notes[first] = f"this file was {former[path]} when you saw it"
        parts |= {name: cuts for name, cuts in own_parts.items() if any(part.seen or part.original for part in cuts)}
        withdrawn += (_withdrawn(path, each, found, snapshot.base, bool(head)) for each in found.withdrawals)
        pending[path] = list(_pending(found, [hunk for hunk in hunks if hunk.id not in known], parts))

    noted = [hunk.model_copy(update={"note": notes[hunk.id]}) if hunk.id in notes else hunk for hunk in plan.hunks]
    changes = {name: own_parts for name, own_parts in parts.items() if len(own_parts) > 1 or own_parts[0].original}
    plan, ids = split_hunks(plan.model_copy(update={"hunks": noted}), changes, texts)
    carried = Carried(
        step=snapshots.step,
        seen=[ids[name][at] for name, own_parts in parts.items() for at, part in enumerate(own_parts) if part.seen],
        pieces=[part for names in ids.values() if len(names) > 1 for part in names],
        pending={
            path: [each._replace(hunk=ids[hunk.id][at] if hunk else "") for hunk, at, each in found]
            for path, found in pending.items()
        },
        former=former,
        withdrawn=withdrawn,
    )
    return replace(review, plan=plan, texts=texts, carried=carried), ids


def _comparable(
    repository: Repository, review: Review, snapshots: Mapping[str, Snapshot], narrowed: bool
) -> Iterator[tuple[str, Snapshot, bytes]]:
    """Each path, its snapshot on the present base, and its head. A file that has left the change is as in the base."""
    plan, files = review.plan, Files(repository, review)
    opaque = {hunk.path for hunk in plan.hunks if hunk.kind in ("binary", "submodule", "not_analysed")}
    opaque |= {file.path for file in plan.files if file.generated}
    paths = sorted(path for path, snapshot in snapshots.items() if snapshot.replacements and path not in opaque)
    is_whole = narrowed or not plan.source.paths  # Or a file may only be out of sight.
    left = files.outside(path for path in paths if is_whole and path not in files.planned)
    for path in paths:
        if path in left or path in files.planned:
            base, head = (left[path] if path in left else files.text(path, side) or b"" for side in (OLD, NEW))
            yield path, rebased(snapshots[path], base, head), head


def _former_names(repository: Repository, review: Review, snapshots: Mapping[str, Snapshot]) -> dict[str, str]:
    """For each file that was read under a name that has left the change, that name."""
    files = review.plan.files
    lost = {path for path in snapshots if snapshots[path].replacements} - {file.path for file in files}
    unread = {file.path: file for file in files if not (file.path in snapshots and snapshots[file.path].replacements)}
    former = {path: file.old_path for path, file in unread.items() if file.old_path and file.old_path in lost}
    if not review.plan.source.paths:  # Or the file may only be out of sight.
        in_base = Files(repository, review).outside(sorted(lost - set(former.values())))
        for name in (name for name, text in in_base.items() if not text):  # Any other is there, and was reverted.
            free = {path: review.texts[path] for path in unread if path not in former}
            new = {path: texts[NEW] for path, texts in free.items() if unread[path].status != "modified"}
            old = {path: texts[OLD] for path, texts in free.items()}  # The target may have renamed it.
            if path := most_alike(snapshots[name].text(), new) or most_alike(snapshots[name].base, old):
                former[path] = name
    return former


def _first_line_read(parts: list[Part]) -> list[Part]:
    """So that something carries a note."""
    first, *rest = parts
    if not all(part.seen for part in parts):
        return parts
    old_start, _, new_start, new_stop = first.span
    old, new = (old_start, new_start + 1) if new_stop > new_start else (old_start + 1, new_start)
    halves = [
        Part(first.span._replace(old_stop=old, new_stop=new), False),
        Part(first.span._replace(old_start=old, new_start=new), True),
    ]
    return [part for part in halves if part.span.size] + rest


def _pending(
    found: Interdiff, hunks: Sequence[Hunk], parts: Mapping[str, list[Part]]
) -> Iterator[tuple[Hunk | None, int, Pending]]:
    """Each with its hunk, and the number of its part there."""

    def added(at: int, line: int, base_line: int, counts: bool = True) -> Pending:
        replacement = found.lines[at].replacement
        assert replacement
        return Pending("", line, base_line, at, replacement.scope, replacement.read and counts)

    for hunk in hunks:
        for number, part in enumerate(parts.get(hunk.id, [Part(hunk.span, False)])):
            span, seen, original = part
            for at, counts in () if seen else found.earlier(part):
                yield hunk, number, added(at, span.new_start, span.old_stop, counts)
            for at in span.on(OLD) if original else ():
                yield hunk, number, Pending("", span.new_start, at, None, hunk.scope or "", True)
    for line, base_line, gone, back, scope in found.withdrawals:
        yield from ((None, 0, added(at, line, base_line)) for at in gone if found.lines[at].replacement)
        yield from ((None, 0, Pending("", line, at, None, scope, False)) for at in back)


def _withdrawn(path: str, withdrawal: Withdrawal, found: Interdiff, base: bytes, has_head: bool) -> Withdrawn:
    old = split_lines(base) if withdrawal.back else []
    back, gone = [old[at] for at in withdrawal.back], [found.lines[at].text for at in withdrawal.gone]
    old_lines, new_lines = ([decode(line).rstrip("\r\n") for line in lines] for lines in (back, gone))
    return Withdrawn(
        path=path,
        scope=withdrawal.scope or None,
        old_count=len(back),
        new_count=len(gone),
        line=withdrawal.line + 1 if has_head else None,
        old_lines=old_lines,
        new_lines=new_lines,
    )
