"""Code that is only indented or dedented, as when it is wrapped in an `if`."""

from collections.abc import Sequence
from itertools import groupby

from differential.analyse.edits.alignment import Pair, equal_pairs
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.change import NEW, OLD, Span
from differential.model.tokens import join, split_level

# Git keeps blank lines and brackets, so it cuts one block into many hunks with few lines between them.
LONGEST_GAP = 4
SHORTEST_BLOCK = 8  # Lines. With its edges and their context drawn, a shorter one has nothing left to skip.
LONGEST_ALIGNED = 5_000  # Lines. Aligning is quadratic.

Stretches = list[list[Pair]]  # Equal lines, without blank ones, between those that differ.


def indented_blocks(old: ParsedFile, new: ParsedFile, spans: Sequence[Span]) -> list[Stretches]:
    """In each block, all the equal lines went deeper or less deep by the same amount."""
    blocks = []
    for region in _regions(spans) if old.has_code and new.has_code else ():
        if all(SHORTEST_BLOCK <= len(region.on(side)) <= LONGEST_ALIGNED for side in (OLD, NEW)):
            for shift, same in groupby(_aligned(old, new, region), lambda pair: _shift(old, new, pair)):
                if shift and len(pairs := list(same)) >= SHORTEST_BLOCK:
                    blocks.append(_stretches(old, new, pairs))
    return list(filter(None, blocks))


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
