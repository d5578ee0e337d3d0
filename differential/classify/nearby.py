"""Read a declaration in one place, and cut one of git's hunks only where the cut saves rows.

Nothing here claims a line. It only gives claims up, so that their lines are read with the new work beside them.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence

from differential.classify.ledger import Claim, ClaimedSpan, Ledger, parts_of
from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT, LONGEST_LISTED
from differential.model.proof import Copy, Format, Lines, Repeat, SortedImports

JUMP = 2  # Rows that it costs to break off and go on elsewhere: a heading, and finding one's bearings.
FEWEST_ROWS_SAVED = 3  # A marker that saves fewer is not worth interrupting the code for.


def is_new_work(claim: Claim | None) -> bool:
    return claim is None or (not claim.proof and not claim.listed and (not claim.draft or claim.draft.kind == "unique"))


def is_drawn(claim: Claim | None) -> bool:
    """It is read with its context."""
    return claim is None or not (claim.proof or claim.listed)


def distances(parts: Sequence[ClaimedSpan], others: Sequence[ClaimedSpan]) -> list[tuple[float, float]]:
    """For each part, the rows between it and the nearest of `others` above, and below."""
    starts = [*(other.first_row for other in others), math.inf]
    stops = [-math.inf, *(other.stop_row for other in others)]
    found = []
    for _, _, first, stop in parts:
        at = bisect_right(starts, first)
        found.append((first - stops[at], starts[at] - stop))
    return found


def _release(ledger: Ledger, file: str, part: ClaimedSpan) -> None:
    ledger.claim(Lines(OLD, file, *part.span.old), None)
    ledger.claim(Lines(NEW, file, *part.span.new), None)


def read_nearby_lines(ledger: Ledger) -> None:
    for file in ledger.open_files:
        sides = ledger.claims[file]
        if any(claim.proof for claims in sides for claim in filter(None, claims.values())):
            _read_nearby_lines(ledger, file, parts_of(ledger.files[file].spans, sides))


def _read_nearby_lines(ledger: Ledger, file: str, parts: list[ClaimedSpan]) -> None:
    skipped = [part for part in parts if part.claim and part.claim.proof and _may_give_up(part.claim)]
    to_work = distances(skipped, [part for part in parts if is_new_work(part.claim)])
    to_drawn = distances(skipped, [part for part in parts if is_drawn(part.claim)])
    given_up = set()
    for part, work, (above, below) in zip(skipped, to_work, to_drawn, strict=True):
        assert part.claim
        rows, is_site = part.rows, isinstance(part.claim.proof, Format | Repeat)
        saved = above + rows + below - 2 * CONTEXT - JUMP
        saves_nothing = saved < (FEWEST_ROWS_SAVED if min(work) <= CONTEXT else 1)
        is_within_reach = is_site and min(work) < CONTEXT and rows <= 2 * LONGEST_LISTED
        if is_within_reach or (saves_nothing and not (is_site and min(work) > 2 * CONTEXT)):
            given_up.add(part.claim)
    for part in parts:
        claim = part.claim
        if claim and claim in given_up and (isinstance(claim.proof, Format | Repeat) or _is_small(part)):
            if claim.moved_with and claim.moved_with is not claim:  # The other end must still find it.
                claim.proof = None
            else:
                _release(ledger, file, part)


def _is_small(part: ClaimedSpan) -> bool:
    return part.rows < 2 * CONTEXT + JUMP + FEWEST_ROWS_SAVED


def _may_give_up(claim: Claim) -> bool:
    """Sorted imports stand or fall together. In a near copy, the equal lines are the context of its differences."""
    proof = claim.proof
    return not (isinstance(proof, SortedImports) or (isinstance(proof, Copy) and proof.has_differences))
