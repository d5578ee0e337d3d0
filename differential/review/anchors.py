"""Where a comment was written, and where that is in the version under review."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT
from differential.review.files import Files
from differential.review.linemap import LineMap, alike, has_words
from differential.text import split_lines

SAME_LINE = 0.6  # Below this, difflib's own docs no longer call two strings close.
MOST_COMPARED_LINES = 500  # Of a rewrite, in search of one line. It keeps a rewritten file from stalling `show`.
MOST_COMPARED_BYTES = 200  # Of a line, for the same reason.


class Anchor(NamedTuple):
    path: str
    side: int
    start: int  # Zero-based and half-open. Empty for the whole file.
    stop: int
    text: bytes  # All of that side of the file.
    twins: Sequence[str] | None = None  # The files that had the like already. With None, any file may have.

    @property
    def lines(self) -> range:
        return range(self.start, self.stop)


class Located(NamedTuple):
    path: str
    lines: range | None  # Empty for the whole file, and None if they are gone.
    changed: bool = False


def with_twins(files: Files, anchor: Anchor) -> Anchor:
    """Later, nothing would tell a file that the lines moved to from one that had them all along."""
    others = {path: files.review.texts[path][anchor.side] for path in files.planned if path != anchor.path}
    twins = set(alike(anchor.text, others))
    if anchor.lines:
        twins.update(_places_in(others, _stripped(anchor.text)[anchor.start : anchor.stop]))
    return anchor._replace(twins=sorted(twins))


def follow(files: Files, anchor: Anchor) -> Located:
    path = _path_now(files, anchor)
    text = files.text(path, anchor.side)
    if text == anchor.text or (text is not None and not anchor.lines):
        return Located(path, anchor.lines)
    if not anchor.lines:
        return Located(path, None, changed=True)
    line_map = _map(anchor.text, text or b"")
    lines = _same_lines(line_map, anchor.lines)
    if not lines and (moved := _in_another_file(files, anchor, path, line_map)):
        path, lines = moved
    lines = lines or _rewritten(line_map, anchor.lines)
    if not lines:
        return Located(path, None, changed=True)
    return Located(
        path, lines, quoted(anchor.text, anchor.lines) != quoted(files.text(path, anchor.side) or b"", lines)
    )


def quoted(text: bytes, lines: range) -> list[bytes]:
    return [line.removesuffix(b"\n").removesuffix(b"\r") for line in split_lines(text)[lines.start : lines.stop]]


def _path_now(files: Files, anchor: Anchor) -> str:
    if anchor.path not in files.planned and anchor.path in files.renamed:
        return files.renamed[anchor.path]
    if files.text(anchor.path, anchor.side) is not None:
        return anchor.path
    # The plan has no trace of a name that only an earlier version gave, or that the target has since changed.
    texts = {path: files.text(path, anchor.side) or b"" for path in _destinations(files, anchor)}
    return next(iter(alike(anchor.text, texts)), anchor.path)


def _destinations(files: Files, anchor: Anchor) -> list[str]:
    if anchor.twins is None:
        return []
    return [path for path in files.planned if path not in anchor.twins]


def _same_lines(line_map: LineMap, lines: range) -> range | None:
    """If they still stand together."""
    for pairs in (line_map.moved, line_map.forward):
        start = pairs.get(lines.start, -1)
        is_whole = start >= 0 and all(pairs.get(line) == at for at, line in enumerate(lines, start))
        if is_whole and (pairs is line_map.forward or len(lines) > 1 or not _is_stray(line_map, lines.start, start)):
            return range(start, start + len(lines))
    return None


def _is_stray(line_map: LineMap, old: int, new: int) -> bool:
    """A line that went with the code above it is not the equal line under some new code elsewhere."""
    pairs = line_map.forward | line_map.moved
    return old > 0 and new > 0 and old - 1 not in pairs and new - 1 not in pairs.values()


def _in_another_file(files: Files, anchor: Anchor, path: str, line_map: LineMap) -> tuple[str, range] | None:
    """One line is too often found elsewhere by chance, so it counts only if some of its context went along."""
    quote = line_map.old[anchor.start : anchor.stop]
    worded = [line for line in quote if has_words(line)]
    if anchor.side == OLD or not worded or len(list(_occurrences(line_map.old, quote))) > 1:
        return None
    others = [other for other in _destinations(files, anchor) if other != path]
    bases, heads = ({other: files.review.texts[other][side] for other in others} for side in (OLD, NEW))
    had_it, left = _places_in(bases, quote), _context(line_map.old, anchor.lines).difference(line_map.new)
    found = [
        (other, lines)
        for other, places in _places_in(heads, quote).items()
        for lines in places
        if other not in had_it and (len(worded) > 1 or left & _context(_stripped(heads[other]), lines))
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
    return SequenceMatcher(None, first.strip()[:MOST_COMPARED_BYTES], second.strip()[:MOST_COMPARED_BYTES]).ratio()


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


def _places_in(texts: dict[str, bytes], quote: Sequence[bytes]) -> dict[str, list[range]]:
    """By path, for the files that have these lines."""
    longest = max(quote, key=len).strip()
    places = {path: list(_occurrences(_stripped(text), quote)) for path, text in texts.items() if longest in text}
    return {path: found for path, found in places.items() if found}


def _occurrences(text: Sequence[bytes], quote: Sequence[bytes]) -> Iterator[range]:
    starts = (at for at, line in enumerate(text) if line == quote[0] and text[at : at + len(quote)] == quote)
    return (range(at, at + len(quote)) for at in starts)
