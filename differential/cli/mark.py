"""`differential mark`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer

from differential.cli import options
from differential.cli.output import reporting, warn, write_lines
from differential.cli.session import open_session, warn_if_stale
from differential.errors import UsageError
from differential.model.plan import Hunk
from differential.review.select import Selection, select
from differential.text import count
from differential.views.index import Index, lines_in
from differential.views.overview import about_withdrawn, deferral, place_of, some, what_is_left


def mark(
    targets: options.Targets = None,
    everything: Annotated[bool, typer.Option("--all", help="Mark the whole plan.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Remove marks. With no PART, undo the last `mark`.")] = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Mark parts of the last plan as seen. A mark survives a rebase, but lines that change are read again."""
    if targets and everything:
        raise UsageError("--all cannot be used with a group or a path.", "Leave out one or the other.")
    if not (targets or everything or undo):
        raise UsageError("Nothing to mark.", "Name a group or a path, as in `differential mark g1`, or use --all.")
    session = open_session(directory)
    plan = session.review.plan
    selections = select(session.files, targets or [])
    chosen = list({hunk.id: hunk for each in selections for hunk in each.hunks}.values()) or plan.hunks
    if everything:
        with reporting() as events:
            session.refresh(events)
    files = session.whole_files(None if everything else chosen)
    if not undo:
        done = session.mark(chosen, files)
    elif targets or everything:
        done = session.unmark(chosen, restored=files, forgotten=files)
    else:
        done = session.undo()
        chosen = done.hunks

    stale, review = session.check_stale(), session.review
    index = Index(plan, review.state)
    whole = plan.source.description + (f" ({', '.join(plan.source.paths)})" if plan.source.paths else "")
    names = [(_name(index, each), each.hunks) for each in selections] or [(whole, list(plan.hunks))]
    lines: list[str] = []
    if done.hunks or not done.withdrawn_from:
        lines += _report(names, {hunk.id for hunk in done.hunks}, undo)
    named = {hunk.id for hunk in chosen}
    if along := [hunk for hunk in done.hunks if hunk.id not in named]:
        lines.append(f"{'Unmarked' if undo else 'Marked'} with it: {_amount(along)}.")
    if done.withdrawn_from and not undo:
        lines.append(f"Marked what was withdrawn from {some(done.withdrawn_from)}.")
    lines += _next_step(index)
    if review.state.withdrawn:
        lines.append(f"{about_withdrawn(review.state.withdrawn).worded()} See it with: differential show")
    write_lines(lines)
    warn_if_stale(stale)
    if undo and (stuck := [hunk for hunk in chosen if index.is_seen(hunk)]):
        warn(f"The plan's --since still counts {count(len(stuck), 'hunk')} as seen. Plan again without it.")


def _name(index: Index, selection: Selection) -> str:
    first = selection.hunks[0]
    if selection.kind == "group":
        return f"{selection.name} ({index.group_of(first).label})"
    if selection.kind == "class":
        return f"{selection.name} ({index.classes[selection.name].summary or place_of(first)})"
    return f"{selection.name} ({place_of(first)})" if selection.kind == "hunk" else selection.name


def _report(names: Sequence[tuple[str, list[Hunk]]], done: set[str], undo: bool) -> Iterator[str]:
    for name, hunks in names:
        if changed := [hunk for hunk in hunks if hunk.id in done]:
            before = len(hunks) - len(changed)
            rest = f" {before:,} more had a mark already." if before and not undo else ""
            yield f"{'Unmarked in' if undo else 'Marked'} {name}: {_amount(changed)}.{rest}"
        elif undo:
            yield f"No mark in {name}."
        elif hunks:
            yield f"Already marked: {name}."
        else:
            yield f"Nothing to mark in {name}."


def _amount(hunks: list[Hunk]) -> str:
    """Such as "3 hunks (40 lines) and 61 repeats (122 lines), in 41 files"."""
    read = [hunk for hunk in hunks if hunk.action == "read"]
    deferred = [hunk for hunk in hunks if hunk.action != "read"]
    size = f" ({count(lines, 'line')})" if (lines := lines_in(read)) else ""
    parts = [count(len(read), "hunk") + size] if read else []
    if deferred:
        parts.append(deferral(deferred))
    return f"{' and '.join(parts)}, in {count(len({hunk.path for hunk in hunks}), 'file')}"


def _next_step(index: Index) -> Iterator[str]:
    yield what_is_left(index)
    for group in index.plan.groups:
        if any(hunk.action == "read" and not index.is_seen(hunk) for hunk in index.in_group[group.id]):
            yield f"Next is {group.id} ({group.label}): differential show {group.id}"
            return
