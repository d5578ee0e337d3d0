"""Cut one of git's hunks between statements, pairing each old statement with the new one that it became."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Indel

from differential.analyse.edits.alignment import equal_spans, with_gaps
from differential.analyse.edits.keys import cut_by_key
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.change import NEW, OLD, Span
from differential.model.tokens import Token, depth_of, join

PAIRING_SIMILARITY = 0.5  # Under half of the tokens in common, one statement did not become the other.
AKIN = 0.3  # Enough where order and number already say which statement became which.
# How far from the diagonal a partner is sought. It keeps the search linear; what it misses is read.
BAND = 12
LONGEST_REWRAP = 40  # Units that one line can be spread over by a formatter, in practice.


class Unit(NamedTuple):
    first: int
    stop: int
    tokens: list[Token]


def cut(old: ParsedFile, new: ParsedFile, span: Span) -> list[Span]:
    """Parts that cover `span` in order. Adjacent lines that pair with none stay one part."""
    if not (span.on(OLD) and span.on(NEW)) or old.tokens(*span[:2]) == new.tokens(*span[2:]):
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
            whole = Span(held[0].old_start, part.old_stop, held[0].new_start, part.new_stop)
            yield from _statement_by_statement(olds, news, whole) if whole.size > 2 else [whole]
            held = []
    yield from held


def _statement_by_statement(olds: list[Unit], news: list[Unit], part: Span) -> list[Span]:
    """As many outermost statements on each side, each akin to its partner, are paired one to one."""
    old_cuts, new_cuts = _outermost(olds, *part[:2]), _outermost(news, *part[2:])
    if len(old_cuts) != len(new_cuts) or _flat(olds[slice(*part[:2])]) == _flat(news[slice(*part[2:])]):
        return [part]
    parts = [Span(*old, *new) for old, new in zip(pairwise(old_cuts), pairwise(new_cuts), strict=True)]
    shares = (Indel.normalized_similarity(_flat(olds[slice(*p[:2])]), _flat(news[slice(*p[2:])])) for p in parts)
    return parts if len(parts) > 1 and min(shares) >= AKIN else [part]


def _outermost(units: list[Unit], start: int, stop: int) -> list[int]:
    cuts, depth = [start], 0
    for at in range(start, stop):
        depth += depth_of(units[at].tokens)
        if not depth or at + 1 == stop:
            cuts.append(at + 1)
    return cuts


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
    """Spans of units that belong together."""
    pairs: list[Span] = []
    anchors = equal_spans([join(unit.tokens) for unit in olds], [join(unit.tokens) for unit in news])
    for part in with_gaps(anchors, Span(0, len(olds), 0, len(news))):
        if olds[part.old_start : part.old_stop] and news[part.new_start : part.new_stop]:
            pairs += _rewrapped_or_similar(olds, news, part)
    return pairs


def _rewrapped_or_similar(olds: list[Unit], news: list[Unit], part: Span) -> list[Span]:
    old_start, old_stop, new_start, new_stop = part
    head = _equal_run(olds[old_start:old_stop], news[new_start:new_stop], 1)
    old_start, new_start = old_start + head[0], new_start + head[1]
    tail = _equal_run(olds[old_start:old_stop], news[new_start:new_stop], -1)
    old_stop, new_stop = old_stop - tail[0], new_stop - tail[1]
    middle = Span(old_start, old_stop, new_start, new_stop)
    parts = [
        Span(part.old_start, old_start, part.new_start, new_start),
        *_widened(olds, news, _similar(olds, news, middle), middle),
        Span(old_stop, part.old_stop, new_stop, part.new_stop),
    ]
    return [part for part in parts if part.size]


def _equal_run(olds: list[Unit], news: list[Unit], step: int) -> tuple[int, int]:
    """How many units from one end of each side hold the same tokens, however they are wrapped."""
    sides = olds[::step], news[::step]
    taken, best = [0, 0], (0, 0)
    ahead: list[Token] = []  # Tokens of the side that is in the lead, which the other has yet to match.
    behind = 0
    while taken[behind] < len(sides[behind]):
        tokens = sides[behind][taken[behind]].tokens[::step]
        taken[behind] += 1
        if tokens[: len(ahead)] != ahead[: len(tokens)]:
            break
        if len(tokens) >= len(ahead):
            ahead, behind = tokens[len(ahead) :], 1 - behind
        else:
            ahead = ahead[len(tokens) :]
        if not ahead:
            best = taken[0], taken[1]
    return best


def _similar(olds: list[Unit], news: list[Unit], part: Span) -> list[Span]:
    """The pairs of units, in order, whose similarities have the greatest sum."""
    rows, columns = part.old_stop - part.old_start, part.new_stop - part.new_start
    # best[c]: the score and the chain of pairs that are possible with the first c new units.
    best: dict[int, tuple[float, tuple[int, int, object] | None]] = {}
    carried: tuple[float, tuple[int, int, object] | None] = (0.0, None)
    similarity = Indel.normalized_similarity
    for row in range(rows if columns else 0):
        centre = row * columns // rows
        low, high = max(0, centre - BAND), min(columns, centre + BAND + 1 + columns // rows)
        tokens = olds[part.old_start + row].tokens
        current = {low: best.get(low, carried)}
        for column in range(low, high):
            choice = max(current[column], best.get(column + 1, carried), key=_score)
            share = similarity(tokens, news[part.new_start + column].tokens, score_cutoff=PAIRING_SIMILARITY)
            score, pairs = best.get(column, carried)
            current[column + 1] = (
                (score + share, (row, column, pairs)) if share and score + share > choice[0] else choice
            )
        best, carried = current, current[high]
    found = []
    link: object = carried[1]
    while isinstance(link, tuple):
        row, column, link = link
        old_at, new_at = part.old_start + row, part.new_start + column
        found.append(Span(old_at, old_at + 1, new_at, new_at + 1))
    return found[::-1]


def _score(entry: tuple[float, object]) -> float:
    return entry[0]


def _widened(olds: list[Unit], news: list[Unit], pairs: list[Span], whole: Span) -> Iterator[Span]:
    """Let each pair take in unpaired neighbours that are the rest of the same, rewrapped, code."""
    before = Span(0, whole.old_start, 0, whole.new_start)
    for pair, after in zip(pairs, [*pairs[1:], Span(whole.old_stop, 0, whole.new_stop, 0)], strict=False):

        def distance(span: Span) -> int:
            old, new = _flat(olds[span.old_start : span.old_stop]), _flat(news[span.new_start : span.new_stop])
            return Indel.distance(old, new)

        limits = (before.old_stop, after.old_start, before.new_stop, after.new_start)
        for edge in (1, 3, 0, 2):
            step = 1 if edge % 2 else -1
            least = distance(pair) if pair[edge] != limits[edge] else 0
            wider = pair
            for _ in range(min(abs(limits[edge] - pair[edge]), LONGEST_REWRAP)):
                wider = Span(*(value + step * (index == edge) for index, value in enumerate(wider)))
                if (now := distance(wider)) < least:
                    pair, least = wider, now
                elif now > 2 * least:
                    break
        yield pair
        before = pair
