"""Where a comment was written, and where that is in the version under review."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from differential.model.change import NEW, OLD, Span
from differential.review.files import Files
from differential.review.lines import differences, has_words, line_after, most_alike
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
    path = _path_now(files, anchor)
    if anchor.start == anchor.stop:
        return Found(path, range(0)) if path else None
    then = split_lines(anchor.text)
    quote = then[anchor.start : anchor.stop]
    now = (path and files.text(path, anchor.side)) or b""
    spans = differences(anchor.text, now)
    first, last = (line_after(spans, at) for at in (anchor.start, anchor.stop - 1))
    if path and first is not None and split_lines(now)[first : first + len(quote)] == quote:
        return Found(path, range(first, first + len(quote)))
    if moved := _moved(files, anchor, quote, path):
        return moved
    if first is None or last is None:
        lines = split_lines(now)
        heirs = [at for line in range(anchor.start, anchor.stop) for at in _heirs(spans, line, then, lines)]
        first, last = min(heirs, default=None), max(heirs, default=0)
    return Found(path, range(first, last + 1), changed=True) if path and first is not None else None


def _path_now(files: Files, anchor: Anchor) -> str | None:
    if anchor.path not in files.planned and anchor.path in files.renamed:
        return files.renamed[anchor.path]
    if files.text(anchor.path, anchor.side) is not None:
        return anchor.path
    # A file that the change itself added or renamed has no trace of its earlier name.
    new = (path for path, file in files.planned.items() if file.status in ("added", "renamed"))
    return most_alike(anchor.text, {path: files.text(path, anchor.side) or b"" for path in new})


def _moved(files: Files, anchor: Anchor, quote: list[bytes], path: str | None) -> Found | None:
    """The only changed lines that have the same text, if that text was one of a kind in its file."""
    if not has_words(b"".join(quote)) or len(_starts(split_lines(anchor.text), quote)) > 1:
        return None
    if path and (own := _starts(split_lines(files.text(path, anchor.side) or b""), quote)):
        return Found(path, range(own[0], own[0] + len(quote))) if len(own) == 1 else None
    if len(quote) == 1 or anchor.side == OLD:  # One line is too often another file's by chance.
        return None
    found = [
        Found(other, range(at, at + len(quote)))
        for other in files.planned
        for old, new in [files.review.texts[other]]
        if b"".join(quote) in new and b"".join(quote) not in old
        for at in _starts(split_lines(new), quote)
    ]
    return found[0] if len(found) == 1 else None


def _heirs(spans: Sequence[Span], line: int, old: list[bytes], new: list[bytes]) -> list[int]:
    """The line itself, or what it was rewritten as."""
    if (kept := line_after(spans, line)) is not None:
        return [kept]
    span = next(span for span in spans if line in span.on(OLD))
    likeness = {
        at: SequenceMatcher(None, old[line].strip()[:200], new[at].strip()[:200]).ratio()
        for at in span.on(NEW)[:MOST_COMPARED_LINES]
    }
    if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= SAME_LINE:
        return [best]
    return list(span.on(NEW)) if len(span.on(OLD)) == 1 else []


def _starts(lines: list[bytes], run: list[bytes]) -> list[int]:
    return [at for at, line in enumerate(lines) if line == run[0] and lines[at : at + len(run)] == run]
