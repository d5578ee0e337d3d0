"""Code that moved. Each end shows its first and last line, so nothing guesses whether a place matters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from differential.analyse.edits.alignment import Pair, at_one_level, equal_spans, gaps_between
from differential.analyse.file import may_have_moved
from differential.analyse.syntax.declarations import Declaration
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.classify.surroundings import changes_loop_or_lock, tied_to_their_block, unadapted_in_move
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Lines, Move, Original, Provenance, may_vouch
from differential.model.tokens import COMMENT, first_level, has_words, split, split_level

SAME_SHARE = 0.6  # With fewer lines in common it was rewritten, and is better read whole.
SAME_NAME_SHARE = 0.4  # Under its old name, less is needed to know it again.
FEWEST_LINES_UNDER_A_NEW_NAME = 4  # Shorter declarations are alike by chance.
COMMON_LINE = 20  # A line in more declarations than this does not tell which one it came from.
NAME_VOTES = 2  # The same name counts for as many lines, among those that tell it.
CANDIDATES = 3  # Origins that are aligned with each landing.
EDITED = 0.5  # Lines that keep fewer of their words were replaced, and are read at both ends.

_WORD = re.compile(rb"\w+")

REASON = "These lines stand in the same order at the other end. Each end shows its first and last line."
_INDENTED = "These lines only went deeper or less deep, all together. The first and the last are read."


class _End(NamedTuple):
    """A declaration at one end of a possible move."""

    side: int
    file: str
    declaration: Declaration
    lines: list[int]  # Those that are not blank.
    tokens: list[bytes]


def claim_moved_declarations(ledger: Ledger) -> None:
    """Within a file or to another, with the edits made to them on the way."""
    taken: set[tuple[int, str, int]] = set()
    moved = []
    for ends in _matches(ledger, list(_ends(ledger, OLD)), list(_ends(ledger, NEW))):
        lines = {(end.side, end.file, line) for end in ends for line in end.lines}
        if not taken.isdisjoint(lines):
            continue
        if _in_place(ledger, *ends):  # What is inside it may still have moved.
            taken |= {(end.side, end.file, end.declaration.head) for end in ends}
        else:
            taken |= lines
            moved.append(ends)
    for run in _runs(ledger, moved):
        _claim_run(ledger, run)
    # A site of which a move took any line is no site: the rest of its lines are read.
    touched = {end.file for ends in moved for end in ends}
    ledger.sites = [site for site in ledger.sites if site.file not in touched or ledger.site_is_free(site)]


def _ends(ledger: Ledger, side: int) -> Iterator[_End]:
    for file in ledger.open_files:
        tokens, declarations, _ = ledger.analyses[file].versions[side]
        changed = set(ledger.claims[file][side]) if declarations else set()
        for found in declarations:
            if may_have_moved(found, changed):
                lines = [line for line in range(found.first, found.stop) if tokens[line]]
                yield _End(side, file, found, lines, [tokens[line] for line in lines])


def _matches(ledger: Ledger, origins: list[_End], landings: list[_End]) -> list[tuple[_End, _End]]:
    """Likely pairs, the one with the most in common first."""
    if not (origins and landings):
        return []
    worded = [_worded(end) for end in origins]
    holders: dict[bytes, list[int]] = defaultdict(list)
    by_name: dict[str, list[int]] = defaultdict(list)
    for number, lines in enumerate(worded):
        by_name[origins[number].declaration.name].append(number)
        for line in dict.fromkeys(lines):
            holders[line].append(number)
    scored: list[tuple[float, int, _End, _End]] = []
    for landing in landings:
        lines, name = _worded(landing), landing.declaration.name
        voters = [holders.get(line, []) for line in dict.fromkeys(lines)]
        voters += NAME_VOTES * [by_name.get(name, [])]
        votes = Counter(number for numbers in voters if len(numbers) <= COMMON_LINE for number in numbers)
        for number, _ in votes.most_common(CANDIDATES):
            origin, share = origins[number], Indel.normalized_similarity(worded[number], lines)
            if origin.declaration.name == name:
                is_alike, score = share >= SAME_NAME_SHARE, share * len(landing.lines) + 1
            else:
                is_alike = share >= SAME_SHARE and len(lines) >= FEWEST_LINES_UNDER_A_NEW_NAME
                score = share * len(landing.lines)
            if is_alike and may_move(*(ledger.provenance(e.side, e.file, e.lines[0]) for e in (origin, landing))):
                scored.append((-score, len(scored), origin, landing))
    return [(origin, landing) for *_, origin, landing in sorted(scored)]


def _worded(end: _End) -> list[bytes]:
    return [split_level(line)[0] for line in end.tokens if has_words(line)]


def _in_place(ledger: Ledger, origin: _End, landing: _End) -> bool:
    """Both heads are in one of git's hunks, and the sites there say more than a move would."""
    span = ledger.files[origin.file].span_of_old(origin.declaration.head)
    return origin.file == landing.file and span.new_start <= landing.declaration.head < span.new_stop


def _runs(ledger: Ledger, moved: list[tuple[_End, _End]]) -> list[list[tuple[_End, _End]]]:
    """Declarations that follow each other at both ends moved as one, and have one first line."""

    def follows(above: _End, below: _End) -> bool:
        tokens, between = ledger.tokens(above.side, above.file), range(above.declaration.stop, below.declaration.first)
        is_below = above.file == below.file and between.start <= between.stop
        same_depth = first_level(split(above.tokens[0])) == first_level(split(below.tokens[0]))
        return is_below and same_depth and not any(tokens.get(line, True) for line in between)

    runs: list[list[tuple[_End, _End]]] = []
    for ends in sorted(moved, key=lambda ends: (ends[NEW].file, ends[NEW].declaration.first)):
        if runs and all(map(follows, runs[-1][-1], ends)):
            runs[-1].append(ends)
        else:
            runs.append([ends])
    return runs


def _joined(ends: Sequence[_End]) -> _End:
    return ends[0]._replace(
        lines=[n for end in ends for n in end.lines], tokens=[t for end in ends for t in end.tokens]
    )


def _claim_run(ledger: Ledger, run: Sequence[tuple[_End, _End]]) -> None:
    origin, landing = map(_joined, zip(*run, strict=True))
    equal = equal_spans(at_one_level(origin.tokens), at_one_level(landing.tokens))
    gaps = gaps_between(equal, Span(0, len(origin.lines), 0, len(landing.lines)))
    blocks = [list(zip(origin.lines[slice(*at.old)], landing.lines[slice(*at.new)], strict=True)) for at in equal]
    # Where a line was dropped, the landing shows nothing of it. So the lines round the spot are read.
    dropped = [bool(gap.on(OLD) and not gap.on(NEW)) for gap in gaps]
    shown = {block[0] for block, before in zip(blocks, dropped, strict=False) if before}
    shown |= {block[-1] for block, after in zip(blocks, dropped[1:], strict=True) if after}

    names = " … ".join(dict.fromkeys(ends[NEW].declaration.name for ends in (run[0], run[-1])))
    where = f"{'within' if origin.file == landing.file else 'to'} {landing.file}"
    draft = ClassDraft("move", f"Move {names} {where}", REASON)
    move = claim_move(ledger, (origin.file, landing.file), blocks, shown, draft, is_whole=True)
    if move is None:
        return
    for gap in gaps[1:-1]:  # An edit at an edge is read at both ends, as the edge is.
        old, new = origin.lines[gap.old_start : gap.old_stop], landing.lines[gap.new_start : gap.new_stop]
        if old and new:
            ends = Lines(OLD, origin.file, old[0], old[-1] + 1), Lines(NEW, landing.file, new[0], new[-1] + 1)
            if all(map(ledger.is_free, ends)):
                _claim_edit(ledger, *ends, move, draft)


def _claim_edit(ledger: Ledger, old: Lines, new: Lines, move: Move, of_move: ClassDraft) -> None:
    """An edit in a moved declaration is read where it lands, with its old lines drawn there."""
    declaration = ledger.declaration_at(NEW, new.file, new.first)
    summary = f"Edit {declaration.name if declaration else 'code'} as it moves"
    draft = ClassDraft("unique", summary, "It is an edit inside a moved declaration.")
    before, after = ledger.files[old.file].old, ledger.files[new.file].new
    if _kept_share(before.text(old.first, old.stop), after.text(new.first, new.stop)) < EDITED:
        origin, original = Claim(draft), None
    else:
        origin, original = Claim(of_move, move), Original("base", before, old.first, old.stop)
    origin.moved_with = Claim(draft, None, origin, original=original)
    ledger.claim(old, origin)
    ledger.claim(new, origin.moved_with)


def _kept_share(old: bytes, new: bytes) -> float:
    before, after = Counter(_WORD.findall(old)), Counter(_WORD.findall(new))
    return (before & after).total() / before.total() if before else 1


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
    runs = [run for stretch in stretches for run in _changed_pairs(ledger, files, stretch)]
    if not runs:
        return None
    move, pairs = _move(files, stretches), [pair for run in runs for pair in run]
    doubtful = unadapted_in_move(ledger, files, pairs)
    if not is_whole:
        doubtful |= tied_to_their_block(ledger, files, pairs)
    shown = shown | _edges(ledger, files, pairs) | {pair for pair in pairs if pair[NEW] in doubtful}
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
            runs = [run for stretch in stretches for run in _changed_pairs(ledger, files, stretch)]
            pairs = [pair for run in runs for pair in run]
            provenances = (
                (ledger.provenance(OLD, file, old), ledger.provenance(NEW, file, new))
                for stretch in stretches
                for old, new in stretch
            )
            if not pairs or not all(may_move(*both) for both in provenances):
                continue
            move, tied = _move(files, stretches), tied_to_their_block(ledger, files, pairs)
            shown = _edges(ledger, files, pairs) | {pair for pair in pairs if pair[NEW] in tied}
            if changes_loop_or_lock(ledger, file, stretches[0][0]):
                shown = set(pairs)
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


def _is_free(ledger: Ledger, side: int, file: str, line: int) -> bool:
    return not ledger.claims[file][side].get(line, True)


def _changed_pairs(ledger: Ledger, files: tuple[str, str], stretch: Sequence[Pair]) -> Iterator[list[Pair]]:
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
