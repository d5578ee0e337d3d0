"""Where a comment was written, and where that is in the version under review."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT
from differential.review.files import Files
from differential.review.linemap import LineMap, has_words, most_alike
from differential.text import split_lines

SAME_LINE = 0.6  # Below this, difflib's own docs no longer call two strings close.
MOST_COMPARED_LINES = 500  # Of a rewrite, in search of one line. It keeps a rewritten file from stalling `show`.


class Anchor(NamedTuple):
    path: str
    side: int
    start: int  # Zero-based and half-open. Empty for the whole file.
    stop: int
    text: bytes  # All of that side of the file.


class Found(NamedTuple):
    path: str
    lines: range  # Empty for the whole file.
    changed: bool = False


def follow(files: Files, anchor: Anchor) -> Found | None:
    """None if its lines are gone."""
    path, lines = path_now(files, anchor), range(anchor.start, anchor.stop)
    text = (path and files.text(path, anchor.side)) or b""
    if not lines or text == anchor.text:
        return Found(path, lines) if path else None
    line_map = _map(anchor.text, text)
    found = _same_lines(line_map, lines)
    if not found and anchor.side == NEW and (moved := _in_another_file(files, path, line_map.old, lines, line_map.new)):
        path, found = moved
    found = found or _rewritten(line_map, lines)
    if not (path and found):
        return None
    before, after = (
        [line.rstrip(b"\r\n") for line in split_lines(data)[at.start : at.stop]]
        for data, at in ((anchor.text, lines), (files.text(path, anchor.side) or b"", found))
    )
    return Found(path, found, before != after)


def path_now(files: Files, anchor: Anchor) -> str | None:
    if anchor.path not in files.planned and anchor.path in files.renamed:
        return files.renamed[anchor.path]
    if files.text(anchor.path, anchor.side) is not None:
        return anchor.path
    # The plan has no trace of a name that only an earlier version gave, or that the target has since changed.
    return most_alike(anchor.text, {path: files.text(path, anchor.side) or b"" for path in files.planned})


def _same_lines(line_map: LineMap, lines: range) -> range | None:
    """If they still stand together."""
    for pairs in (line_map.moved, line_map.forward):
        start = pairs.get(lines.start, -1)
        if start >= 0 and all(pairs.get(line) == at for at, line in enumerate(lines, start)):
            return range(start, start + len(lines))
    return None


def _in_another_file(
    files: Files, path: str | None, then: Sequence[bytes], lines: range, now: Sequence[bytes]
) -> tuple[str, range] | None:
    """Context that went along speaks for a move. Context that is in both files speaks for a look-alike."""
    quote, own, stayed = then[lines.start : lines.stop], _context(then, lines), set(now)
    if not any(map(has_words, quote)) or len(list(_occurrences(then, quote))) > 1:
        return None
    found = [
        (other, at)
        for other in files.planned
        for old, new in [files.review.texts[other]]
        if other != path and max(quote, key=len).strip() in new and not any(_occurrences(_stripped(old), quote))
        for at in _occurrences(_stripped(new), quote)
        for shared in [own & _context(_stripped(new), at)]
        if len(shared - stayed) + _is_distinctive(quote) > len(shared & stayed)
    ]
    return found[0] if len(found) == 1 else None


def _rewritten(line_map: LineMap, lines: range) -> range | None:
    """From the first to the last of the lines that are left, or that were written in their place."""
    found = [at for line in lines for at in _successors(line_map, line)]
    if any(has_words(line_map.old[line]) for line in lines) and not any(has_words(line_map.new[at]) for at in found):
        return None
    return range(min(found), max(found) + 1) if found else None


def _successors(line_map: LineMap, line: int) -> list[int]:
    """The line itself, or what it was rewritten as."""
    if line in line_map.forward:
        return [line_map.forward[line]]
    old, new = line_map.old, line_map.new
    span = next(span for span in line_map.differences if line in span.on(OLD))
    olds, news = (span.on(side)[:MOST_COMPARED_LINES] for side in (OLD, NEW))
    likeness = {at: _likeness(old[line], new[at]) for at in news}
    for at in sorted(likeness, key=lambda at: (-likeness[at], abs(at - news.start - (line - olds.start)))):
        if likeness[at] < SAME_LINE:
            break
        if all(_likeness(old[other], new[at]) <= likeness[at] for other in olds):  # Or it is another line's.
            return [at]
    return list(span.on(NEW)) if len(olds) == 1 else []


def _likeness(first: bytes, second: bytes) -> float:
    return SequenceMatcher(None, first[:-1][:200], second[:-1][:200]).ratio()


@lru_cache(maxsize=8)
def _map(then: bytes, now: bytes) -> LineMap:
    return LineMap(_stripped(then), _stripped(now))


@lru_cache(maxsize=8)
def _stripped(text: bytes) -> tuple[bytes, ...]:
    """Neither indentation nor line ends say which line is which."""
    return tuple(line.strip() + b"\n" for line in split_lines(text))


def _context(text: Sequence[bytes], lines: range) -> set[bytes]:
    around = (*text[max(lines.start - CONTEXT, 0) : lines.start], *text[lines.stop : lines.stop + CONTEXT])
    return set(filter(has_words, around))


def _is_distinctive(quote: Sequence[bytes]) -> bool:
    """One line is too often found elsewhere by chance."""
    return sum(map(has_words, quote)) > 1


def _occurrences(text: Sequence[bytes], quote: Sequence[bytes]) -> Iterator[range]:
    starts = (at for at, line in enumerate(text) if line == quote[0] and text[at : at + len(quote)] == quote)
    return (range(at, at + len(quote)) for at in starts)
