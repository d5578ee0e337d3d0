"""Where a comment was written, where that is in the version under review, and what has changed there since."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from differential.model.change import NEW, OLD, Span
from differential.model.kinds import CONTEXT
from differential.model.plan import Location
from differential.model.review import CodeChange
from differential.review.files import Files
from differential.review.last import differing, version_of
from differential.review.linemap import LineMap, alike, differences, has_words
from differential.text import decode, split_lines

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


def in_head(files: Files, anchor: Anchor) -> Anchor:
    """The same place in head. Removed lines stand where they were removed, which is where they would come back."""
    if anchor.side == NEW:
        return anchor
    head = files.text(anchor.path, NEW) or b""
    if not anchor.lines:
        return Anchor(anchor.path, NEW, 0, 0, head)
    start = anchor.start
    for span in differences(anchor.text, head):
        if span.old_start <= anchor.start:
            start = span.new_start if anchor.start < span.old_stop else anchor.start + span.new_stop - span.old_stop
    length = len(split_lines(head))
    start = max(min(start, length - 1), 0)
    return Anchor(anchor.path, NEW, start, min(start + len(anchor.lines), length), head)


def version_at(files: Files, path: str | None) -> dict[str, str]:
    """Of one file, or with None of the whole change. It tells of what has no lines to compare."""
    return {name: entry for name, entry in version_of(files.review).items() if path in (None, name)}


def code_change(
    files: Files, since: str, places: Sequence[Anchor], version: Mapping[str, str] | None, stale: Sequence[str]
) -> CodeChange:
    """`places` are in head as it was then: the comment's own, and then its other sites. The whole change has none."""
    path = places[0].path if places else None
    changed = [] if version is None else differing(version_at(files, path), version)
    if not places:
        return CodeChange(since=since, path=None, files=tuple(changed), is_stale=bool(stale))
    diff, other_lines = _diff_at(files, places[0])
    untouched = (follow(files, site) for site in places[1:] if not _diff_at(files, site)[0])
    return CodeChange(
        since=since,
        path=path,
        diff=tuple(diff),
        other_lines=other_lines,
        files=(places[0].path,) if diff or other_lines else tuple(changed),
        unchanged_sites=tuple(
            Location(path=at.path, line=at.lines.start + 1 if at.lines else None) for at in untouched
        ),
        is_stale=any(place.path in stale for place in places),
    )


def _diff_at(files: Files, anchor: Anchor) -> tuple[list[str], int]:
    """The edits in the lines or their context, as a fix is often a line beside them, and how many lines lie further."""
    found = follow(files, anchor)
    has_left_its_file = found.path != anchor.path and files.text(anchor.path, NEW)
    now = files.text(anchor.path if has_left_its_file else found.path, NEW) or b""
    spans = differences(anchor.text, now)
    lines_now = None if has_left_its_file else found.lines
    near = [
        span
        for span in spans
        if not anchor.lines or _is_near(span.on(OLD), anchor.lines) or (lines_now and _is_near(span.on(NEW), lines_now))
    ]
    diff = list(_unified(anchor.text, now, near))
    if has_left_its_file and found.lines:
        diff.append(f"@@ {found.path}:{found.lines.start + 1}")
        diff += (f"+{decode(line)}" for line in quoted(files.text(found.path, NEW) or b"", found.lines))
    return diff, sum(span.size for span in spans) - sum(span.size for span in near)


def _is_near(edited: range, lines: range) -> bool:
    return edited.start < lines.stop + CONTEXT and edited.stop > lines.start - CONTEXT


def _unified(then: bytes, now: bytes, spans: Sequence[Span]) -> Iterator[str]:
    """With no context but the few lines between two edits: the comment stands in its context already."""
    old, new = (quoted(text, range(len(text))) for text in (then, now))
    for above, span in zip([None, *spans], spans, strict=False):
        if above and span.new_start - above.new_stop <= CONTEXT:
            yield from (f" {decode(line)}" for line in new[above.new_stop : span.new_start])
        else:
            yield f"@@ line {span.new_start + 1}"
        yield from (f"-{decode(line)}" for line in old[span.old_start : span.old_stop])
        yield from (f"+{decode(line)}" for line in new[span.new_start : span.new_stop])
