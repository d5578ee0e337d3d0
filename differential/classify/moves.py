"""Claim the two ends of a move. Each shows its first and last line, so nothing guesses whether a place matters."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from differential.analyse.edits.alignment import Pair
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Lines, Move, Provenance, may_vouch
from differential.model.tokens import COMMENT, KEYWORD, has_words, split

REASON = "These lines stand in the same order at the other end. Each end shows its first and last line."
_INDENTED = "These lines only went deeper or less deep, all together. The first and the last are read."

# In another loop or function, these go elsewhere.
_JUMPS = frozenset(KEYWORD + word for word in b"return break continue goto yield".split())


def may_move(origin: Provenance, landing: Provenance) -> bool:
    """Each end vouches for the other."""
    return may_vouch(origin, landing) and may_vouch(landing, origin)


def claim_move(
    ledger: Ledger,
    files: tuple[str, str],
    stretches: Sequence[Sequence[Pair]],
    shown: set[Pair],
    draft: ClassDraft,
    *,
    is_whole: bool,
) -> Move | None:
    """`stretches` are the equal lines, without blank ones, between those that differ. `shown` are read too.

    The edges of a whole declaration are of the move's own class. Those of other lines are read as new work.
    """
    runs = [run for stretch in stretches for run in _changed_runs(ledger, files, stretch)]
    if not runs:
        return None
    move, pairs = _move(files, stretches), [pair for run in runs for pair in run]
    shown = shown | _edges(ledger, files, pairs)
    if not is_whole:
        shown |= _jumps(ledger, files[NEW], pairs)
    for run in runs:
        for is_shown, same in groupby(run, shown.__contains__):
            origin = Claim(draft if is_whole or not is_shown else None, None if is_shown else move)
            landing = origin.moved_with = Claim(origin.draft, origin.proof, origin)
            _claim_pairs(ledger, files, list(same), origin, landing)
    return move


def claim_indented(ledger: Ledger) -> None:
    """Such a block is a move that stays in place, so its old and new lines stay together."""
    for file in ledger.open_files:
        files = file, file
        draft = ClassDraft("move", f"Indentation in {file}", _INDENTED)
        for stretches in ledger.analyses[file].indented:
            runs = [run for stretch in stretches for run in _changed_runs(ledger, files, stretch)]
            pairs = [pair for run in runs for pair in run]
            provenances = (
                (ledger.provenance(OLD, file, old), ledger.provenance(NEW, file, new))
                for stretch in stretches
                for old, new in stretch
            )
            if not pairs or not all(may_move(*both) for both in provenances):
                continue
            move, shown = _move(files, stretches), _edges(ledger, files, pairs) | _jumps(ledger, file, pairs)
            for run in runs:
                for is_shown, same in groupby(run, shown.__contains__):
                    # An edge has a claim too, so that no later pass takes it.
                    claim = Claim(None) if is_shown else Claim(draft, move)
                    claim.moved_with = None if is_shown else claim
                    _claim_pairs(ledger, files, list(same), claim, claim)


def _move(files: tuple[str, str], stretches: Sequence[Sequence[Pair]]) -> Move:
    spans = (Span(each[0][OLD], each[-1][OLD] + 1, each[0][NEW], each[-1][NEW] + 1) for each in stretches)
    return Move(*files, tuple(spans))


def _claim_pairs(ledger: Ledger, files: tuple[str, str], pairs: Sequence[Pair], origin: Claim, landing: Claim) -> None:
    if not all(any(_is_free(ledger, side, files[side], pair[side]) for pair in pairs) for side in (OLD, NEW)):
        return  # Brackets that git kept at one end. With nothing there to point to, they are read.
    for side, claim in ((OLD, origin), (NEW, landing)):
        ledger.claim_free(Lines(side, files[side], pairs[0][side], pairs[-1][side] + 1), claim)


def _edges(ledger: Ledger, files: tuple[str, str], pairs: Sequence[Pair]) -> set[Pair]:
    """What stands above and below the lines counts at both ends."""
    tokens = ledger.tokens(NEW, files[NEW])
    # Below a long comment, the first line of code would be out of sight.
    code = (pair for pair in pairs if _has_code(tokens.get(pair[NEW], b"")))
    edges = {pairs[0], next(code, pairs[0])}
    for side in (OLD, NEW):
        edges.add(next(pair for pair in reversed(pairs) if _is_free(ledger, side, files[side], pair[side])))
    return edges


def _has_code(tokens: bytes) -> bool:
    return tokens[:1] != COMMENT and has_words(tokens)


def _jumps(ledger: Ledger, file: str, pairs: Sequence[Pair]) -> set[Pair]:
    """But for those in a function that moves whole, where they mean what they meant."""
    tokens, declarations = ledger.tokens(NEW, file), ledger.analyses[file].versions[NEW].declarations
    jumps = [pair for pair in pairs if not _JUMPS.isdisjoint(split(tokens.get(pair[NEW], b"")))]
    first, last = pairs[0][NEW], pairs[-1][NEW]
    inside = [each for each in declarations if first <= each.head and each.stop <= last + 1] if jumps else []
    return {pair for pair in jumps if not any(each.head <= pair[NEW] < each.stop for each in inside)}


def _is_free(ledger: Ledger, side: int, file: str, line: int) -> bool:
    return not ledger.claims[file][side].get(line, True)


def _changed_runs(ledger: Ledger, files: tuple[str, str], stretch: Sequence[Pair]) -> Iterator[list[Pair]]:
    """Git may have matched a line with one that stays. Only a bracket is then taken along at the other end."""
    landing = ledger.files[files[NEW]].new
    run: list[Pair] = []
    for old, new in stretch:
        is_free = _is_free(ledger, OLD, files[OLD], old) and _is_free(ledger, NEW, files[NEW], new)
        if is_free or (run and not has_words(landing.text(new, new + 1))):
            run.append((old, new))
        elif run:
            yield run
            run = []
    if run:
        yield run
