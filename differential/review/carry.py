"""Carry what was seen of each file over to the plan of a later version."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from differential.git.repository import Repository
from differential.model.change import NEW, OLD, original_key
from differential.model.plan import Hunk, Withdrawn
from differential.render.index import by_path
from differential.review.files import Files
from differential.review.interdiff import Interdiff, Piece, Withdrawal
from differential.review.last import Carried, Pending, Review
from differential.review.lines import most_alike
from differential.review.pieces import cut
from differential.review.readings import Reading, rebased
from differential.text import decode, split_lines

SAME_CHANGE = 0.5  # What was marked under another name counts if this share of it is in the change.


class Readings(NamedTuple):
    """By path."""

    own: Mapping[str, Reading]  # Of this change.
    others: Mapping[str, Reading] = {}  # Marked under another name, as when a branch becomes a pull request.
    narrowed: bool = False  # Whether the present `--path` was applied to them.
    step: int = 0  # The last `mark` before they were loaded.


def carry(
    repository: Repository, review: Review, readings: Readings, known: Collection[str]
) -> tuple[Review, dict[str, list[str]]]:
    """`known` are the hunks that are seen whole. Also returns, by each hunk's id, the ids that it has now."""
    plan = review.plan
    in_file = by_path(hunk for hunk in plan.hunks if hunk.size)
    former = _former_names(review, readings.own)
    own = {path: readings.own[former.get(path, path)] for path in {*readings.own, *former} - set(former.values())}
    old_paths = {file.path: file.old_path for file in plan.files}
    texts, notes = dict(review.texts), {}
    pieces: dict[str, list[Piece]] = {}
    pending: dict[str, list[tuple[Hunk | None, int, Pending]]] = {}
    withdrawn: list[Withdrawn] = []
    for path, reading, head in _comparable(repository, review, {**readings.others, **own}, readings.narrowed):
        hunks, seen = in_file.get(path, []), reading.text()
        if seen == head and all(hunk.id in known for hunk in hunks):
            continue
        found = Interdiff(reading, head, hunks, known)
        if path not in own and found.read_share() < SAME_CHANGE:
            continue
        texts[original_key("seen", path)] = (seen, seen)
        parts = {hunk.id: found.pieces(hunk) for hunk in hunks}
        if hunks and parts[first := hunks[0].id] and former.get(path) not in (None, old_paths[path]):
            parts[first] = _first_line_read(parts[first])
            notes[first] = f"this file was {former[path]} when you saw it"
        pieces |= {name: cuts for name, cuts in parts.items() if any(piece.seen or piece.original for piece in cuts)}
        withdrawals = found.withdrawals if path in own else []
        withdrawn += (_withdrawn(path, each, found, reading.base, bool(head)) for each in withdrawals)
        pending[path] = list(_pending(found, [hunk for hunk in hunks if hunk.id not in known], pieces, withdrawals))

    noted = [hunk.model_copy(update={"note": notes[hunk.id]}) if hunk.id in notes else hunk for hunk in plan.hunks]
    changes = {name: parts for name, parts in pieces.items() if len(parts) > 1 or parts[0].original}
    plan, ids = cut(plan.model_copy(update={"hunks": noted}), changes, texts)
    carried = Carried(
        step=readings.step,
        seen=[ids[name][at] for name, parts in pieces.items() for at, piece in enumerate(parts) if piece.seen],
        pieces=[piece for names in ids.values() if len(names) > 1 for piece in names],
        pending={
            path: [each._replace(hunk=ids[hunk.id][at] if hunk else "") for hunk, at, each in found]
            for path, found in pending.items()
        },
        former=former,
        withdrawn=withdrawn,
    )
    return replace(review, plan=plan, texts=texts, carried=carried), ids


def _comparable(
    repository: Repository, review: Review, readings: Mapping[str, Reading], narrowed: bool
) -> Iterator[tuple[str, Reading, bytes]]:
    """Each path, its reading on the present base, and its head. A file that has left the change is as in the base."""
    plan, files = review.plan, Files(repository, review)
    opaque = {hunk.path for hunk in plan.hunks if hunk.kind in ("binary", "submodule", "not_analysed")}
    opaque |= {file.path for file in plan.files if file.generated}
    paths = sorted(path for path, reading in readings.items() if reading.stretches and path not in opaque)
    is_whole = narrowed or not plan.source.paths  # Or a file may only be out of sight.
    left = files.outside(path for path in paths if is_whole and path not in files.planned)
    for path in paths:
        if path in left or path in files.planned:
            base, head = (left[path] if path in left else files.text(path, side) or b"" for side in (OLD, NEW))
            yield path, rebased(readings[path], base, head), head


def _former_names(review: Review, readings: Mapping[str, Reading]) -> dict[str, str]:
    """For each file that was read under a name that has left the change, that name."""
    files = review.plan.files
    lost = {path for path in readings if readings[path].stretches} - {file.path for file in files}
    unread = {file.path: file for file in files if not (file.path in readings and readings[file.path].stretches)}
    former = {path: file.old_path for path, file in unread.items() if file.old_path and file.old_path in lost}
    if not review.plan.source.paths:  # Or the file may only be out of sight.
        for name in sorted(lost - set(former.values())):
            new = (path for path, file in unread.items() if file.status != "modified" and path not in former)
            if path := most_alike(readings[name].text(), {path: review.texts[path][NEW] for path in new}):
                former[path] = name
    return former


def _first_line_read(pieces: list[Piece]) -> list[Piece]:
    """So that something carries a note."""
    first, *rest = pieces
    if not all(piece.seen for piece in pieces):
        return pieces
    old_start, _, new_start, new_stop = first.span
    old, new = (old_start, new_start + 1) if new_stop > new_start else (old_start + 1, new_start)
    halves = [
        Piece(first.span._replace(old_stop=old, new_stop=new), False),
        Piece(first.span._replace(old_start=old, new_start=new), True),
    ]
    return [piece for piece in halves if piece.span.size] + rest


def _pending(
    found: Interdiff, hunks: Sequence[Hunk], pieces: Mapping[str, list[Piece]], withdrawals: Sequence[Withdrawal]
) -> Iterator[tuple[Hunk | None, int, Pending]]:
    """Each with its hunk, and the number of its piece there."""

    def added(at: int, line: int, base_line: int, counts: bool = True) -> Pending:
        stretch = found.lines[at].stretch
        assert stretch
        return Pending("", line, base_line, at, stretch.scope, stretch.read and counts)

    for hunk in hunks:
        for number, piece in enumerate(pieces.get(hunk.id, [Piece(hunk.span, False)])):
            span, seen, original = piece
            for at, counts in () if seen else found.earlier(piece):
                yield hunk, number, added(at, span.new_start, span.old_stop, counts)
            for at in span.on(OLD) if original else ():
                yield hunk, number, Pending("", span.new_start, at, None, hunk.scope or "", True)
    for line, base_line, gone, back, scope in withdrawals:
        yield from ((None, 0, added(at, line, base_line)) for at in gone if found.lines[at].stretch)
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
