"""Claim the two ends of a move. Each shows its first line, so nothing guesses whether a place matters."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from differential.evidence.ledger import Claim, ClassDraft, Ledger
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Lines, Move
from differential.model.tokens import COMMENT, has_words
from differential.model.vouching import Provenance, may_vouch

Pair = tuple[int, int]  # An old line, and the new line that equals it.

REASON = "These lines stand in the same order at the other end. Each end shows its first line."


def may_move(origin: Provenance, landing: Provenance) -> bool:
    """Each end vouches for the other."""
    return may_vouch(origin, landing) and may_vouch(landing, origin)


def claim_move(
    ledger: Ledger,
    files: Pair,
    blocks: Sequence[Sequence[Pair]],
    shown: set[Pair],
    draft: ClassDraft,
    *,
    is_whole: bool,
) -> Move | None:
    """`blocks` are the equal lines, without blank ones, between those that differ. `shown` are read beside the edges.

    The edges of a whole declaration are of the move's own class. Those of other lines are read as new work.
    """
    old_file, new_file = files
    runs = [run for block in blocks for run in _changed_runs(ledger, files, block)]
    if not runs:
        return None
    move = Move(*files, tuple(Span(block[0][0], block[-1][0] + 1, block[0][1], block[-1][1] + 1) for block in blocks))
    pairs, tokens = [pair for run in runs for pair in run], ledger.tokens(NEW, new_file)
    # Below a long comment, the first line of code would be out of sight.
    code = next((pair for pair in pairs if tokens[pair[NEW]][:1] != COMMENT and has_words(tokens[pair[NEW]])), pairs[0])
    shown = shown | {pairs[0], code}
    for run in runs:
        for is_shown, same in groupby(run, shown.__contains__):
            (old_first, new_first), *_, (old_last, new_last) = [*same] * 2
            origin = Claim(draft if is_whole or not is_shown else None, None if is_shown else move)
            landing = origin.moved_with = Claim(origin.draft, origin.proof, origin)
            ledger.claim_free(Lines(OLD, old_file, old_first, old_last + 1), origin)
            ledger.claim_free(Lines(NEW, new_file, new_first, new_last + 1), landing)
    return move


def _changed_runs(ledger: Ledger, files: Pair, block: Sequence[Pair]) -> Iterator[list[Pair]]:
    """Git may have matched a line with one that stays. Only a bracket is then taken along at the other end."""
    old_claims, new_claims = ledger.claims[files[OLD]][OLD], ledger.claims[files[NEW]][NEW]
    run: list[Pair] = []
    for old, new in block:
        is_free = not old_claims.get(old, True), not new_claims.get(new, True)
        if all(is_free) or (run and not has_words(ledger.tokens(NEW, files[NEW])[new])):
            run.append((old, new))
        elif run:
            yield run
            run = []
    if run:
        yield run
