"""Cut one of git's hunks between statements, pairing each old statement with the new one that it became."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz.distance import Indel

from differential.analyse.edits.alignment import equal_pairs, equal_spans, gaps_between, with_gaps
from differential.analyse.syntax.nodes import key_path
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.change import NEW, OLD, Span
from differential.model.tokens import TEXT_TOKEN, Token, depth_of, is_name, join

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node

PAIRING_SIMILARITY = 0.5  # Under half of the tokens in common, one statement did not become the other.
# How far from the diagonal a partner is sought. It keeps the search linear; what it misses is read.
BAND = 12


class _Unit(NamedTuple):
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
    if old.language.content == "data" and (parts := _cut_by_key(old, new, span)) != [span]:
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


def _whole_blocks(olds: list[_Unit], news: list[_Unit], parts: Iterable[Span]) -> Iterator[Span]:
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


def _units(file: ParsedFile, first: int, stop: int) -> list[_Unit]:
    """A blank line goes with the unit above it."""
    units: list[_Unit] = []
    start = first
    tokens: list[Token] = []
    for line, lexed in enumerate(file.lexed(first, stop), first):
        if lexed.starts_unit and lexed.tokens and tokens:
            units.append(_Unit(start, line, tokens))
            start, tokens = line, []
        tokens += lexed.tokens
    return [*units, _Unit(start, stop, tokens)]


def _flat(units: list[_Unit]) -> list[Token]:
    return list(chain.from_iterable(unit.tokens for unit in units))


def _pairs(olds: list[_Unit], news: list[_Unit]) -> list[Span]:
    """Spans of units that belong together: those that are equal, and between them those that are similar."""
    equal = equal_spans([join(unit.tokens) for unit in olds], [join(unit.tokens) for unit in news])
    gaps = gaps_between(equal, Span(0, len(olds), 0, len(news)))
    return sorted(equal + [pair for gap in gaps for pair in _similar(olds, news, gap)])


def _similar(olds: list[_Unit], news: list[_Unit], part: Span) -> list[Span]:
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


class _KeyedEntry(NamedTuple):
    first: int
    stop: int
    keys: tuple[bytes, ...]  # From the top of the file down to its own.
    value: bytes


def _cut_by_key(old: ParsedFile, new: ParsedFile, span: Span) -> list[Span]:
    """In data, the key says which old entry became which new one. `span` stays whole once keys can tell no more."""
    olds, news = list(_entries(old, *span.old)), list(_entries(new, *span.new))
    if not (olds and news):
        return [span]
    pairs = _entry_pairs(olds, news, [entry.keys for entry in olds], [entry.keys for entry in news])
    pairs = pairs or _entry_pairs(olds, news, list(map(_telling_value, olds)), list(map(_telling_value, news)))
    if pairs == [span]:
        return _inside(old, new, span)
    if pairs:
        return with_gaps(pairs, span)
    # Lines with no key may still pair up, where both sides start or end with some.
    old_start, old_stop, new_start, new_stop = span
    if olds[0].first > old_start and news[0].first > new_start:
        old_start, new_start = olds[0].first, news[0].first
    if olds[-1].stop < old_stop and news[-1].stop < new_stop:
        old_stop, new_stop = olds[-1].stop, news[-1].stop
    removal, insertion = Span(old_start, old_stop, new_start, new_start), Span(old_stop, old_stop, new_start, new_stop)
    return with_gaps([removal, insertion], span)


def _inside(old: ParsedFile, new: ParsedFile, pair: Span) -> list[Span]:
    """Where both versions of an entry hold entries, the line of its own key is parted from them."""
    rest = Span(pair.old_start + 1, pair.old_stop, pair.new_start + 1, pair.new_stop)
    is_nested = any(_entries(old, *rest.old)) and any(_entries(new, *rest.new))
    return with_gaps([rest], pair) if is_nested else [pair]


def _entry_pairs(
    olds: list[_KeyedEntry], news: list[_KeyedEntry], before: Sequence[Hashable], after: Sequence[Hashable]
) -> list[Span]:
    """The most entries, in order, that are known by the same thing."""
    return [Span(olds[a].first, olds[a].stop, news[b].first, news[b].stop) for a, b in equal_pairs(before, after)]


def _telling_value(entry: _KeyedEntry) -> Hashable:
    """What shows that a key was renamed. Unrelated keys often share an empty string, a number or `true`."""
    has_words = any(map(is_name, TEXT_TOKEN.findall(entry.value)))
    return (entry.keys[:-1], entry.value) if has_words else entry.keys


def _entries(file: ParsedFile, first: int, stop: int) -> Iterator[_KeyedEntry]:
    """The outermost ones that start a line and lie within these lines."""
    line = first
    while line < stop and file.has_syntax(first, stop):
        entry = _entry_at(file, line, first)
        if entry and entry.stop <= stop:
            yield entry
        line = entry.stop if entry and entry.stop <= stop else line + 1


def _entry_at(file: ParsedFile, line: int, first: int) -> _KeyedEntry | None:
    language, start = file.language, file.starts[line + 1] - len(file.lines[line].lstrip())
    path = file.path_to(start) if file.lines[line].strip() else []
    for depth, node in enumerate(path):
        if node.start_byte == start and node.type in language.entries and (key := language.key_of(node)):
            if _is_in_a_changed_member(file, path[:depth], first):
                return None
            text = file.text(node).rstrip()
            stop = file.line_of(start + len(text) - 1) + 1
            return _KeyedEntry(line, stop, key_path(file, path[: depth + 1]), text[key.end_byte - start :])
    return None


def _is_in_a_changed_member(file: ParsedFile, holders: list["Node"], first: int) -> bool:
    """The members of a list share their keys, which say nothing where it is not known which member is which."""
    is_in_list = any(node.type in file.language.sequences for node in holders)
    return is_in_list and holders[-1].start_byte >= file.starts[first]
