"""New code that is mostly a copy of other code is read as its differences from the original."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from differential.analyse.edits.copies import Pair, best_stretch, compare, without_mergers
from differential.analyse.file import analyse_original
from differential.analyse.syntax.declarations import Declaration
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.classify.originals import Originals
from differential.classify.reach import JUMP
from differential.classify.removals import claim_rewritten
from differential.model.change import NEW, OLD, Span
from differential.model.edit import spell
from differential.model.kinds import CONTEXT
from differential.model.proof import Copy, Lines, Original, Rank, Site
from differential.model.tokens import Token, has_words, is_text, split, split_level

SHORTEST_COPY = 14  # Lines. The two edges of a shorter one, with their context, leave nothing to skip.
LONGEST_COPY = 5_000  # Aligning is quadratic. A longer run is tried one declaration at a time.
EQUAL_SHARE = 0.6  # With fewer of its lines equal it is no copy, and is better read whole.
GONE_SHARE = 0.8  # An original that loses this much of its lines is removed, not edited.
FEWEST_ROWS_SAVED = 6
SAVED_SHARE = 0.2  # Of its rows. A second file to keep in mind must be worth it.
FEWEST_RENAMED_FOR_A_NOTICE = 3


class _Match(NamedTuple):
    """Numbers are of lines in the two files."""

    lines: Lines
    original: Original
    pairs: list[Pair]  # The lines that are equal, and do not show a rename.
    renames: dict[Token, Token]
    tokens: dict[int, bytes]  # Of the original's lines that are not blank.
    name: str  # Of the original's declaration, if it is one.


def claim_near_copies(ledger: Ledger) -> None:
    runs = [
        lines for file in ledger.open_files for lines, claim in ledger.runs(NEW, file) if not claim and _is_long(lines)
    ]
    if not runs:
        return
    originals = Originals(ledger, runs)
    changed = {ledger.files[file].old: file for file in ledger.open_files}
    rewritten = []
    for run in sorted(runs, key=lambda run: -ledger.provenance(*run[:3]).rank):
        pending = [run]
        while pending:
            lines = pending.pop()
            original = originals.best_for(lines) if _is_long(lines) and len(lines.numbers) <= LONGEST_COPY else None
            match = _match(ledger, lines, original) if original else None
            file = changed.get(match.original.version) if match and match.original.side == "base" else None
            if match and _claim(ledger, match, set() if file is None else _outdated(ledger, file, match.original)):
                if file is not None:
                    rewritten.append(Lines(OLD, file, match.original.first, match.original.stop))
                pending += [lines._replace(first=match.lines.stop), lines._replace(stop=match.lines.first)]
            elif _is_long(lines) and len(inner := _by_declaration(ledger, lines)) > 1:
                pending += reversed(inner)
            else:
                originals.add_new(lines)
    claim_rewritten(ledger, rewritten)


def _outdated(ledger: Ledger, file: str, original: Original) -> set[int]:
    """Its lines that the change edits, or adds lines beside. A copy of them may lack a fix."""
    lines, removed = range(original.first, original.stop), ledger.claims[file][OLD]
    if sum(line in removed for line in lines) >= GONE_SHARE * len(lines):
        return set()
    spans = (span for span in ledger.files[file].spans if lines.start < span.old_stop and span.old_start < lines.stop)
    return {line for span in spans for line in span.on(OLD) or [span.old_start]}


def _is_long(lines: Lines) -> bool:
    return len(lines.numbers) >= SHORTEST_COPY


def _whole_declarations(ledger: Ledger, lines: Lines) -> list[Declaration]:
    found = ledger.analyses[lines.file].versions[NEW].declarations
    return [each for each in found if each.is_whole and lines.first <= each.first and each.stop <= lines.stop]


def _by_declaration(ledger: Ledger, lines: Lines) -> list[Lines]:
    cuts = [lines.first]
    for found in _whole_declarations(ledger, lines):
        if found.first >= cuts[-1] and (found.first, found.stop) != lines[2:]:
            cuts += [found.first, found.stop]
    return [lines._replace(first=first, stop=stop) for first, stop in pairwise([*cuts, lines.stop]) if stop > first]


def _match(ledger: Ledger, lines: Lines, window: Original) -> _Match | None:
    [file] = ledger.workers.ask(analyse_original, {lines.file: window}).values()
    olds = file.tokens
    tokens = ledger.tokens(NEW, lines.file)
    news = [line for line in lines.numbers if tokens[line]]
    if not (olds and news):
        return None
    equal, renames = compare(list(olds.values()), [tokens[line] for line in news])
    numbers = list(olds)
    stretch = without_mergers(best_stretch(equal), list(olds.values()), renames)
    pairs = [(numbers[old], news[new]) for old, new in stretch]
    while pairs and not has_words(tokens[pairs[0][NEW]]):
        del pairs[0]
    if not pairs:
        return None
    lines, original, name = _extents(ledger, lines, window, file.declarations, pairs)
    inside = sum(bool(tokens[line]) for line in lines.numbers)
    in_test = any(first < original.stop and original.first < stop for first, stop in file.test_lines)
    is_source = any(ledger.provenance(NEW, lines.file, line).rank > Rank.TEST for line in lines.numbers)
    if len(pairs) < EQUAL_SHARE * inside or (in_test and is_source):
        return None
    used = {token for old, _ in pairs for token in split(olds[old])}
    unshown = used.intersection(renames)
    kept = []
    for old, new in pairs:
        if unshown.isdisjoint(split(olds[old])):
            kept.append((old, new))
        unshown.difference_update(split(olds[old]))
    renames = {old: new for old, new in renames.items() if old in used}
    heads = (
        _level(olds.get(n, b"") for n in range(original.first, original.stop)),
        _level(tokens[n] for n in lines.numbers),
    )
    kept = list(_without_steps(kept, olds, tokens, heads[NEW] - heads[OLD]))
    return _Match(lines, original, kept, renames, olds, name) if kept else None


def _level(lines: Iterable[bytes]) -> int:
    return next((level for line in lines if (level := split_level(line)[1]) is not None), 0)


def _without_steps(pairs: Sequence[Pair], olds: dict[int, bytes], news: dict[int, bytes], shift: int) -> Iterator[Pair]:
    """Where equal lines left a block or entered one, the first of each stretch is a difference, and shows that."""
    starts = {span.new_start for span in _stretches(pairs, olds, news)}
    is_first = False
    for old, new in pairs:
        there, here = split_level(olds[old])[1], split_level(news[new])[1]
        is_first |= new in starts
        if is_first and there is not None and here is not None and here - there != shift:
            is_first = False
        else:
            yield old, new


def _extents(
    ledger: Ledger, lines: Lines, window: Original, theirs: Sequence[Declaration], pairs: Sequence[Pair]
) -> tuple[Lines, Original, str]:
    """Where the equal lines start or end inside a declaration at both ends, all of both is compared."""
    (old_first, first), (old_last, last) = pairs[0], pairs[-1]

    def round_both(old: int, new: int) -> tuple[Declaration, Declaration] | None:
        there = [found for found in theirs if found.first <= old < found.stop]
        here = [found for found in _whole_declarations(ledger, lines) if found.first <= new < found.stop]
        return (there[-1], here[-1]) if there and here else None

    top, bottom = round_both(old_first, first), round_both(old_last, last)
    if top:
        old_first, first = top[0].first, top[1].first
    if bottom:
        old_last, last = bottom[0].stop - 1, bottom[1].stop - 1
    name = top[0].name if top and top == bottom else ""
    return lines._replace(first=first, stop=last + 1), replace(window, first=old_first, stop=old_last + 1), name


def _claim(ledger: Ledger, match: _Match, outdated: set[int]) -> bool:
    """Unless it would save too little. Lines that equal `outdated` ones of the original are read."""
    lines, original, pairs = match[:3]
    tokens = ledger.tokens(NEW, lines.file)
    shown = dict(_differences(match, tokens))
    edges = [line for line in lines.numbers if tokens[line]]
    read = {edges[0], edges[-1]}.union(*shown)
    equalled = [old for old, _ in pairs]
    read.update(pairs[at][NEW] for line in outdated if (at := bisect_left(equalled, line)) < len(pairs))
    skipped = [(old, new) for old, new in pairs if new not in read]
    saved = _rows_saved(sorted(read)) - sum(len(each) for each in shown.values())
    if saved < max(FEWEST_ROWS_SAVED, SAVED_SHARE * len(lines.numbers)):
        return False

    found = ledger.declaration_at(NEW, lines.file, edges[0]) if match.name else None
    path, source = lines.file, original.path
    what = found.name if found else posixpath.basename(path)
    of = next((name for name in (match.name, posixpath.basename(source)) if name not in ("", what)), source)
    summary = f"{what}, a copy of {of}" if found or source != path else f"Lines copied within {what}"
    differences = ClassDraft("unique", summary, "It is an edge of a copy, or differs from the original.", is_copy=True)
    equal = ClassDraft(
        "copy", summary, "These lines equal the original's, but for depth and the renames that are read."
    )
    proof = Copy(lines, original, tuple(_stretches(pairs, match.tokens, tokens)), tuple(match.renames.items()))
    ledger.claim(lines, Claim(differences))
    for numbers, old_lines in shown.items():
        stands_for = replace(original, first=old_lines.start, stop=old_lines.stop) if old_lines else None
        ledger.claim(lines._replace(first=numbers.start, stop=numbers.stop), Claim(differences, original=stands_for))
    for old_start, old_stop, first, stop in _stretches(skipped, match.tokens, tokens):
        while not tokens[stop]:  # The last line is read, so this ends.
            stop += 1
        while not tokens[first - 1]:  # So is the first.
            first -= 1
        ledger.claim(
            lines._replace(first=first, stop=stop),
            Claim(equal, proof, original=replace(original, first=old_start, stop=old_stop)),
        )
    if original.lines:
        ledger.pin(original.lines)
    ledger.odd_ones += _names_left(match, tokens)
    return True


def _differences(match: _Match, tokens: dict[int, bytes]) -> Iterator[tuple[range, range]]:
    """The copy's lines that are read, each with the original's lines in whose place they stand."""
    lines, original = match.lines, match.original
    edges = [(original.first - 1, lines.first - 1), *match.pairs, (original.stop, lines.stop)]
    for (old_above, above), (old_below, below) in pairwise(edges):
        olds = [line for line in range(old_above + 1, old_below) if line in match.tokens]
        news = [line for line in range(above + 1, below) if tokens[line]]
        if news:
            yield range(news[0], news[-1] + 1), range(olds[0], olds[-1] + 1) if olds else range(0)
        elif olds and below < lines.stop:  # Lines that were left out go with the line below them.
            yield range(below, below + 1), range(olds[0], olds[-1] + 1)
        elif olds:
            earlier = [old for old, _ in match.pairs[-2:-1]] or [original.first - 1]
            start = next(line for line in range(earlier[0] + 1, old_above + 1) if line in match.tokens)
            had_lines = any(tokens[line] for line in range(edges[-3][1] + 1, above))
            yield range(above, above + 1), range(old_above if had_lines else start, olds[-1] + 1)


def _stretches(pairs: Sequence[Pair], olds: dict[int, bytes], news: dict[int, bytes]) -> Iterator[Span]:
    """Runs of pairs with nothing but blank lines between them."""
    start = 0
    for at, (old, new) in enumerate(pairs, 1):
        next_old, next_new = pairs[at] if at < len(pairs) else (None, None)
        if (
            next_old is None
            or next_new is None
            or any(n in olds for n in range(old + 1, next_old))
            or any(news[n] for n in range(new + 1, next_new))
        ):
            yield Span(pairs[start][0], old + 1, pairs[start][1], new + 1)
            start = at


def _rows_saved(read: Sequence[int]) -> int:
    return sum(max(0, below - above - 1 - 2 * CONTEXT - JUMP) for above, below in pairwise(read))


def _names_left(match: _Match, tokens: dict[int, bytes]) -> Iterator[tuple[Site, str]]:
    """A name that the copy renamed everywhere but once."""
    file = match.lines.file
    for old, new in match.renames.items():
        if not is_text(old):
            renamed, left = (
                [line for line in match.lines.numbers if name in split(tokens[line])] for name in (new, old)
            )
            if len(left) == 1 and len(renamed) >= FEWEST_RENAMED_FOR_A_NOTICE:
                message = (
                    f"keeps {spell([old])}, which this copy renames to {spell([new])} on {len(renamed)} other lines"
                )
                yield Site(file, file, (Span(0, 0, left[0], left[0] + 1),)), message
