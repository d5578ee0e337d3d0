"""What reading costs, in rows on the screen. Lines alone would reward cutting a function into shards."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.model.change import NEW, Span
from differential.model.plan import Plan

# The measure keeps its own numbers, so that no change to the planner can move it.
CONTEXT = 3  # Rows on each side of a hunk, as `git diff` has.
JUMP = 2  # Rows to start at a new place: its heading, and a look round.
PLACE = 1  # The row that says where a listed hunk is.


class Verdict(NamedTuple):
    """What a planner does with one hunk."""

    path: str
    span: Span
    why: str | None = None  # Why it is skipped or folded. None if it is shown, in a list or with context.
    group: str = ""
    listed: bool = False
    original_lines: int = 0
    scope: str | None = None


def verdicts_of(plan: Plan) -> list[Verdict]:
    groups = {class_id: group.id for group in plan.groups for class_id in group.class_ids}
    return [
        Verdict(
            hunk.path,
            hunk.span,
            None if hunk.action == "read" else hunk.why,
            groups[hunk.class_id],
            hunk.listed,
            hunk.original.count if hunk.original else 0,
            hunk.scope,
        )
        for hunk in plan.hunks
        if hunk.size
    ]


def rows_saved(verdicts: list[Verdict]) -> float:
    """As a share of the rows of a plain diff."""
    plain = rows_to_read(Verdict(verdict.path, verdict.span) for verdict in verdicts)
    return 1 - rows_to_read(verdicts) / plain if plain else 0.0


def rows_to_read(verdicts: Iterable[Verdict]) -> int:
    """Each group draws its own context, and within a group no row is drawn twice."""
    total = 0
    drawn: dict[tuple[str, str], set[int]] = defaultdict(set)
    for verdict, rows in _placed(verdicts):
        if verdict.why:
            continue
        total += verdict.original_lines
        if verdict.listed:
            total += len(rows) + PLACE
        else:
            drawn[verdict.path, verdict.group].update(range(max(0, rows.start - CONTEXT), rows.stop + CONTEXT))
    return total + sum(1 + JUMP * (row - 1 not in rows) for rows in drawn.values() for row in rows)


def groups_per_declaration(verdicts: Iterable[Verdict]) -> list[int]:
    """For each declaration with several hunks to read, how many groups it is read in."""
    groups = defaultdict(list)
    for verdict in verdicts:
        if verdict.scope and not verdict.why:
            groups[verdict.path, verdict.scope].append(verdict.group)
    return [len(set(found)) for found in groups.values() if len(found) > 1]


def _placed(verdicts: Iterable[Verdict]) -> Iterator[tuple[Verdict, range]]:
    """Each with its rows in a diff that prints all of its file."""
    added: dict[str, int] = defaultdict(int)
    for verdict in sorted(verdicts, key=lambda verdict: verdict.span.old_start + verdict.span.new_start):
        first = verdict.span.old_start + added[verdict.path]
        yield verdict, range(first, first + verdict.span.size)
        added[verdict.path] += len(verdict.span.on(NEW))
