"""Cut the hunks of one file into sites, and find what changes only in layout, order or depth."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from differential.analyse.edits.alignment import Pair, equal_pairs
from differential.analyse.edits.cutting import cut
from differential.analyse.edits.extract import edits_of
from differential.analyse.syntax.imports import Import, sortable_imports
from differential.analyse.syntax.lexer import TokenLine
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Site
from differential.model.tokens import join, split_level

SHORT_GAP = 4  # Git splits a rewrapped statement at lines that happen to match; they are few in a row.
MOST_JOINED = 8  # Hunks that are tried together for being one change of layout.

# Git keeps blank lines and brackets, so it cuts one block into many hunks with few lines between them.
LONGEST_GAP = 4
SHORTEST_BLOCK = 8  # Lines. With its edges and their context drawn, a shorter one has nothing left to skip.
LONGEST_ALIGNED = 5_000  # Lines. Aligning is quadratic.

Stretches = list[list[Pair]]  # Equal lines, without blank ones, between those that differ.


def sites_in(path: str, old: ParsedFile, new: ParsedFile, spans: Sequence[Span]) -> Iterator[Site]:
    """Each with its edits, which are none where only the layout changes."""
    for together in _statements(old, new, spans):
        site = Site(path, tuple(together))
        edits = edits_of(old, new, site.extent)
        if edits or _has_same_tree(old, new, site.extent):
            yield Site(path, site.spans, edits)


def sorted_imports(old: ParsedFile, new: ParsedFile, spans: Sequence[Span]) -> list[Span]:
    """Each import that has changed lines and stands on both sides, in the same run of imports."""
    removed, added = ({line for span in spans for line in span.on(side)} for side in (OLD, NEW))
    if not (removed and added and old.language.imports):
        return []
    waiting = defaultdict(list)
    for gone in sortable_imports(old, removed):
        waiting[gone.run, gone.text].append(gone)
    if not waiting:
        return []
    pairs = []
    for come in sortable_imports(new, added):
        if waiting[come.run, come.text]:
            gone = waiting[come.run, come.text].pop()
            # Git may have matched some lines of one import with those of another.
            if _changed_words(old, gone, removed) == _changed_words(new, come, added):
                pairs.append(Span(gone.first, gone.stop, come.first, come.stop))
    return pairs


def without(spans: Sequence[Span], taken: Sequence[Span]) -> Iterator[Span]:
    """What is left of git's hunks once some lines are taken out."""
    old_lines, new_lines = ({line for span in taken for line in span.on(side)} for side in (OLD, NEW))
    for span in spans:
        if old_lines.isdisjoint(span.on(OLD)) and new_lines.isdisjoint(span.on(NEW)):
            yield span
            continue
        for run in (list(run) for is_taken, run in groupby(span.on(OLD), old_lines.__contains__) if not is_taken):
            yield Span(run[0], run[-1] + 1, span.new_start, span.new_start)
        for run in (list(run) for is_taken, run in groupby(span.on(NEW), new_lines.__contains__) if not is_taken):
            yield Span(span.old_stop, span.old_stop, run[0], run[-1] + 1)


def _changed_words(file: ParsedFile, statement: Import, changed: set[int]) -> list[bytes]:
    lines = changed.intersection(range(statement.first, statement.stop))
    return sorted(word for line in lines for word in re.findall(rb"\w+", file.lines[line]))


def _has_same_tree(old: ParsedFile, new: ParsedFile, span: Span) -> bool:
    """Of lines with the same tokens. The line below is taken along, as it may now belong to another node."""
    old_start, old_stop, new_start, new_stop = span
    if not (old.has_syntax(old_start, old_stop) and new.has_syntax(new_start, new_stop)):
        return False
    if any(line in file.error_lines for side, file in enumerate((old, new)) for line in span.on(side)):
        return False
    more = int(old_stop < len(old.lines) and old.lines[old_stop : old_stop + 1] == new.lines[new_stop : new_stop + 1])
    return _nodes(old, old_start, old_stop + more) == _nodes(new, new_start, new_stop + more)


def _nodes(file: ParsedFile, first: int, stop: int) -> list[tuple[int, str]]:
    found = [node for line in file.lexed(first, stop) for node in line.nodes]
    return [(depth - found[0][0], kind) for depth, kind in found]


def _statements(old: ParsedFile, new: ParsedFile, spans: Sequence[Span]) -> Iterator[list[Span]]:
    """The spans of each site."""
    growth = [len(new.tokens(*s.new)) - len(old.tokens(*s.old)) for s in spans] if old.has_code else []
    pending: list[Span] = []
    at = 0
    while at < len(spans):
        near = slice(at, at + MOST_JOINED)
        if growth and (joined := _jointly_formatted(old, new, spans[near], growth[near])):
            if pending:
                yield pending
                pending = []
            yield list(spans[at : at + joined])
            at += joined
            continue
        for number, part in enumerate(cut(old, new, spans[at])):
            # Only the last part of one hunk and the first of the next may be one statement.
            if pending and not (number == 0 and _in_one_statement(old, new, pending[-1], part)):
                yield pending
                pending = []
            pending.append(part)
        at += 1
    if pending:
        yield pending


def _jointly_formatted(old: ParsedFile, new: ParsedFile, spans: Sequence[Span], growth: list[int]) -> int:
    """How many of these hunks, from the first on, hold the same tokens when taken with the lines between them."""
    before, after = old.tokens(*spans[0].old), new.tokens(*spans[0].new)
    if before[: len(after)] != after[: len(before)]:
        return 0
    first = spans[0]
    for taken, (span, balance) in enumerate(zip(spans, accumulate(growth), strict=True), 1):
        if taken > 1 and not _is_near(old, new, spans[taken - 2], span):
            break
        whole = Span(first.old_start, span.old_stop, first.new_start, span.new_stop)
        if abs(balance) < taken and old.tokens(*whole.old) == new.tokens(*whole.new):
            return taken
    return 0


def _is_near(old: ParsedFile, new: ParsedFile, last: Span, span: Span) -> bool:
    """Only a few lines part them, and those are unchanged."""
    between = old.lines[last.old_stop : span.old_start]
    return len(between) <= SHORT_GAP and between == new.lines[last.new_stop : span.new_start]


def _in_one_statement(old: ParsedFile, new: ParsedFile, last: Span, part: Span) -> bool:
    """`last` ended one of git's hunks, and `part` opens the next before the statement is over."""
    if not old.has_code or not _is_near(old, new, last, part):
        return False
    # The changed lines are lexed already, and mostly settle it.
    opening = old.lexed(part.old_start, part.old_stop)[:1] + new.lexed(part.new_start, part.new_stop)[:1]
    if not _go_on(opening):
        return False
    return _go_on(old.lexed(last.old_stop, part.old_start) + new.lexed(last.new_stop, part.new_start))


def _go_on(lines: Sequence[TokenLine]) -> bool:
    return all(line.tokens and not line.starts_unit for line in lines)


def indented_blocks(old: ParsedFile, new: ParsedFile, spans: Sequence[Span]) -> list[Stretches]:
    """As when code is wrapped in an `if`. In each, all the equal lines went deeper or less deep by one amount."""
    blocks = []
    for region in _regions(spans) if old.has_code and new.has_code else ():
        if all(SHORTEST_BLOCK <= len(region.on(side)) <= LONGEST_ALIGNED for side in (OLD, NEW)):
            for shift, same in groupby(_aligned(old, new, region), lambda pair: _shift(old, new, pair)):
                if shift and len(pairs := list(same)) >= SHORTEST_BLOCK:
                    blocks.append(_stretches(old, new, pairs))
    return [block for block in blocks if _has_a_word(new, block)]


def _has_a_word(new: ParsedFile, block: Stretches) -> bool:
    """Brackets and quotes alone line up by chance."""
    return any(re.search(rb"\w", new.lines[line]) for pairs in block for _, line in pairs)


def _regions(spans: Sequence[Span]) -> list[Span]:
    regions: list[Span] = []
    for span in spans:
        if regions and span.old_start - regions[-1].old_stop <= LONGEST_GAP:
            regions[-1] = regions[-1]._replace(old_stop=span.old_stop, new_stop=span.new_stop)
        else:
            regions.append(span)
    return regions


def _aligned(old: ParsedFile, new: ParsedFile, region: Span) -> list[Pair]:
    """As `git diff --ignore-all-space` would pair them."""
    olds = [line for line in region.on(OLD) if old.lines[line].strip()]
    news = [line for line in region.on(NEW) if new.lines[line].strip()]
    pairs = equal_pairs([old.lines[line].lstrip() for line in olds], [new.lines[line].lstrip() for line in news])
    return [(olds[old_at], news[new_at]) for old_at, new_at in pairs]


def _shift(old: ParsedFile, new: ParsedFile, pair: Pair) -> int:
    return len(new.lines[pair[NEW]]) - len(old.lines[pair[OLD]])


def _stretches(old: ParsedFile, new: ParsedFile, pairs: Sequence[Pair]) -> Stretches:
    """Only tokens can tell that the space was no part of a string, and that each statement kept its block."""
    stretches: Stretches = []
    depth_gained = None
    for old_line, new_line in pairs:
        before, old_level = split_level(join(old.tokens(old_line, old_line + 1)))
        after, new_level = split_level(join(new.tokens(new_line, new_line + 1)))
        if before != after or not before:
            continue
        if old_level is not None and new_level is not None:
            if depth_gained is None:
                depth_gained = new_level - old_level
            if new_level - old_level != depth_gained:
                continue
        above = stretches[-1][-1] if stretches else None
        if above is None or old.tokens(above[OLD] + 1, old_line) or new.tokens(above[NEW] + 1, new_line):
            stretches.append([])
        stretches[-1].append((old_line, new_line))
    return stretches
