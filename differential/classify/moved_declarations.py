"""Declarations that moved, within a file or to another, and the edits made to them on the way."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from differential.analyse.edits.alignment import at_one_level, equal_spans, gaps_between
from differential.analyse.file import may_have_moved
from differential.analyse.syntax.declarations import Declaration
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.classify.moves import REASON, claim_move, may_move
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Lines, Move, Original
from differential.model.tokens import first_level, has_words, split, split_level

SAME_SHARE = 0.6  # With fewer lines in common it was rewritten, and is better read whole.
SAME_NAME_SHARE = 0.4  # Under its old name, less is needed to know it again.
FEWEST_LINES_UNDER_A_NEW_NAME = 4  # Shorter declarations are alike by chance.
COMMON_LINE = 20  # A line in more declarations than this does not tell which one it came from.
NAME_VOTES = 2  # The same name counts for as many lines, among those that tell it.
CANDIDATES = 3  # Origins that are aligned with each landing.
EDITED = 0.5  # Lines that keep fewer of their words were replaced, and are read at both ends.

_WORD = re.compile(rb"\w+")


class End(NamedTuple):
    """A declaration at one end of a possible move."""

    side: int
    file: str
    declaration: Declaration
    lines: list[int]  # Those that are not blank.
    tokens: list[bytes]


def claim_moved_declarations(ledger: Ledger) -> None:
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


def _ends(ledger: Ledger, side: int) -> Iterator[End]:
    for file in ledger.open_files:
        tokens, declarations, _ = ledger.analyses[file].versions[side]
        changed = set(ledger.claims[file][side]) if declarations else set()
        for found in declarations:
            if may_have_moved(found, changed):
                lines = [line for line in range(found.first, found.stop) if tokens[line]]
                yield End(side, file, found, lines, [tokens[line] for line in lines])


def _matches(ledger: Ledger, origins: list[End], landings: list[End]) -> list[tuple[End, End]]:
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
    scored: list[tuple[float, int, End, End]] = []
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


def _worded(end: End) -> list[bytes]:
    return [split_level(line)[0] for line in end.tokens if has_words(line)]


def _in_place(ledger: Ledger, origin: End, landing: End) -> bool:
    """Both heads are in one of git's hunks, and the sites there say more than a move would."""
    span = ledger.files[origin.file].span_of_old(origin.declaration.head)
    return origin.file == landing.file and span.new_start <= landing.declaration.head < span.new_stop


def _runs(ledger: Ledger, moved: list[tuple[End, End]]) -> list[list[tuple[End, End]]]:
    """Declarations that follow each other at both ends moved as one, and have one first line."""

    def follows(above: End, below: End) -> bool:
        tokens, between = ledger.tokens(above.side, above.file), range(above.declaration.stop, below.declaration.first)
        is_below = above.file == below.file and between.start <= between.stop
        same_depth = first_level(split(above.tokens[0])) == first_level(split(below.tokens[0]))
        return is_below and same_depth and not any(tokens.get(line, True) for line in between)

    runs: list[list[tuple[End, End]]] = []
    for ends in sorted(moved, key=lambda ends: (ends[NEW].file, ends[NEW].declaration.first)):
        if runs and all(map(follows, runs[-1][-1], ends)):
            runs[-1].append(ends)
        else:
            runs.append([ends])
    return runs


def _joined(ends: Sequence[End]) -> End:
    return ends[0]._replace(
        lines=[n for end in ends for n in end.lines], tokens=[t for end in ends for t in end.tokens]
    )


def _claim_run(ledger: Ledger, run: Sequence[tuple[End, End]]) -> None:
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
