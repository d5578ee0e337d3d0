"""Cut one of git's hunks between statements, pairing each old statement with the new one that it became."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from rapidfuzz.distance import Indel

from differential.analyse.edits.alignment import equal_spans, gaps_between, with_gaps
from differential.analyse.edits.keys import cut_by_key
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.change import NEW, OLD, Span
from differential.model.tokens import Token, depth_of, join

PAIRING_SIMILARITY = 0.5  # Under half of the tokens in common, one statement did not become the other.
# How far from the diagonal a partner is sought. It keeps the search linear; what it misses is read.
BAND = 12


class Unit(NamedTuple):
    """The lines of a statement, an element of a list or a comment."""

    first: int
    stop: int
    tokens: list[Token]


class _Chain(NamedTuple):
    """Pairs of units, the last first, with the sum of their similarities."""

    score: float
    pair: Span | None = None
    before: "_Chain | None" = None


def cut(old: ParsedFile, new: ParsedFile, span: Span) -> list[Span]:
    """Parts that cover `span` in order. Adjacent lines that pair with none stay one part."""
    if not (span.on(OLD) and span.on(NEW)) or old.tokens(*span.old) == new.tokens(*span.new):
        return [span]
    if old.language.content == "data" and (parts := cut_by_key(old, new, span)) != [span]:
        return [each for part in parts for each in cut(old, new, part)]
    return [span] if span.size == 2 else _cut_by_likeness(old, new, span)


def _cut_by_likeness(old: ParsedFile, new: ParsedFile, span: Span) -> list[Span]:
    olds, news = _units(old, span.old_start, span.old_stop), _units(new, span.new_start, span.new_stop)
    old_lines = [unit.first for unit in olds] + [span.old_stop]
    new_lines = [unit.first for unit in news] + [span.new_stop]
    return [
        Span(old_lines[p.old_start], old_lines[p.old_stop], new_lines[p.new_start], new_lines[p.new_stop])
        for p in _whole_blocks(olds, news, with_gaps(_pairs(olds, news), Span(0, len(olds), 0, len(news))))
    ]


def _whole_blocks(olds: list[Unit], news: list[Unit], parts: Iterable[Span]) -> Iterator[Span]:
    """An edit that opens a bracket stays with the one that closes it."""
    held: list[Span] = []
    depth = 0
    for part in parts:
        old, new = _flat(olds[part.old_start : part.old_stop]), _flat(news[part.new_start : part.new_stop])
        depth += depth_of(new) - depth_of(old)
        held.append(part)
        if not depth:
            yield Span(held[0].old_start, part.old_stop, held[0].new_start, part.new_stop)
            held = []
    yield from held


def _units(file: ParsedFile, first: int, stop: int) -> list[Unit]:
    """A blank line goes with the unit above it."""
    units: list[Unit] = []
    start = first
    tokens: list[Token] = []
    for line, lexed in enumerate(file.lexed(first, stop), first):
        if lexed.starts_unit and lexed.tokens and tokens:
            units.append(Unit(start, line, tokens))
            start, tokens = line, []
        tokens += lexed.tokens
    return [*units, Unit(start, stop, tokens)]


def _flat(units: list[Unit]) -> list[Token]:
    return list(chain.from_iterable(unit.tokens for unit in units))


def _pairs(olds: list[Unit], news: list[Unit]) -> list[Span]:
    """Spans of units that belong together: those that are equal, and between them those that are similar."""
    equal = equal_spans([join(unit.tokens) for unit in olds], [join(unit.tokens) for unit in news])
    gaps = gaps_between(equal, Span(0, len(olds), 0, len(news)))
    return sorted(equal + [pair for gap in gaps for pair in _similar(olds, news, gap)])


def _similar(olds: list[Unit], news: list[Unit], part: Span) -> list[Span]:
    """The pairs of units whose similarities have the greatest sum, and that are in order on both sides."""
    rows, columns = len(part.on(OLD)), len(part.on(NEW))
    above: dict[int, _Chain] = {}  # By a number of new units: the best chain with those, and the old units so far.
    best = _Chain(0.0)
    for row in range(rows if columns else 0):
        old, centre = part.old_start + row, row * columns // rows
        low, high = max(0, centre - BAND), min(columns, centre + BAND + 1 + columns // rows)
        current = {low: above.get(low, best)}
        for column in range(low, high):
            new, before = part.new_start + column, above.get(column, best)
            left, up = current[column], above.get(column + 1, best)
            chain = left if left.score >= up.score else up
            share = Indel.normalized_similarity(olds[old].tokens, news[new].tokens, score_cutoff=PAIRING_SIMILARITY)
            if share and before.score + share > chain.score:
                chain = _Chain(before.score + share, Span(old, old + 1, new, new + 1), before)
            current[column + 1] = chain
        above, best = current, current[high]
    found = []
    while best.pair and best.before:
        found.append(best.pair)
        best = best.before
    return found
