"""Where a comment was written, and where that is in the version under review."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from differential.git.repository import Repository
from differential.model.change import NEW, OLD, Span
from differential.review.last import Review
from differential.review.lines import differences, has_words
from differential.text import split_lines

SAME_FILE = 0.5  # The share of lines that a renamed file keeps, as in git.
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


class Files:
    """Any file of the version under review, changed or not."""

    def __init__(self, repository: Repository, review: Review) -> None:
        self._repository, self._review = repository, review
        self._planned = {file.path: file for file in review.plan.files}
        self._renamed = {file.old_path: file.path for file in review.plan.files if file.old_path}
        self._kept_out = {hunk.path for hunk in review.plan.hunks if hunk.kind in ("not_analysed", "submodule")}
        self.text = cache(self._text)

    def _text(self, path: str, side: int) -> bytes | None:
        """None if there is no such file. A binary one is empty."""
        source = self._review.plan.source
        if file := self._planned.get(path):
            texts = self._review.texts[path]
            if any(texts) or file.binary or path in self._kept_out or file.status in ("added", "deleted"):
                return texts[side]
            commit, path = source.base, file.old_path or path  # The plan keeps no text of what is only renamed.
        elif path in self._renamed:
            return None
        elif side == NEW and source.paths:
            commit = self._review.commit
        else:
            commit = source.base
        return self._repository.file_at(commit, path) if commit else None

    def follow(self, anchor: Anchor) -> Found | None:
        """None if its lines are gone."""
        path = self._path_now(anchor)
        if anchor.start == anchor.stop:
            return Found(path, range(0)) if path else None
        then = split_lines(anchor.text)
        quote = then[anchor.start : anchor.stop]
        now = (path and self.text(path, anchor.side)) or b""
        spans = differences(anchor.text, now)
        first, last = (line_after(spans, at) for at in (anchor.start, anchor.stop - 1))
        if path and first is not None and split_lines(now)[first : first + len(quote)] == quote:
            return Found(path, range(first, first + len(quote)))
        if moved := self._moved(anchor, quote, path):
            return moved
        if first is None or last is None:
            lines = split_lines(now)
            heirs = [at for line in range(anchor.start, anchor.stop) for at in _heirs(spans, line, then, lines)]
            first, last = min(heirs, default=None), max(heirs, default=0)
        return Found(path, range(first, last + 1), changed=True) if path and first is not None else None

    def _path_now(self, anchor: Anchor) -> str | None:
        if anchor.path not in self._planned and anchor.path in self._renamed:
            return self._renamed[anchor.path]
        if self.text(anchor.path, anchor.side) is not None:
            return anchor.path
        # A file that the change itself added or renamed has no trace of its earlier name.
        own = Counter(split_lines(anchor.text))
        shares = {
            path: (own & Counter(lines)).total() / max(own.total(), len(lines), 1)
            for path, file in self._planned.items()
            if file.status in ("added", "renamed")
            for lines in [split_lines(self.text(path, anchor.side) or b"")]
        }
        return max((path for path in shares if shares[path] >= SAME_FILE), key=shares.__getitem__, default=None)

    def _moved(self, anchor: Anchor, quote: list[bytes], path: str | None) -> Found | None:
        """The only changed lines that have the same text, if that text was one of a kind in its file."""
        if not has_words(b"".join(quote)) or len(_starts(split_lines(anchor.text), quote)) > 1:
            return None
        if path and (own := _starts(split_lines(self.text(path, anchor.side) or b""), quote)):
            return Found(path, range(own[0], own[0] + len(quote))) if len(own) == 1 else None
        if len(quote) == 1 or anchor.side == OLD:  # One line is too often another file's by chance.
            return None
        found = [
            Found(other, range(at, at + len(quote)))
            for other in self._planned
            for old, new in [self._review.texts[other]]
            if b"".join(quote) in new and b"".join(quote) not in old
            for at in _starts(split_lines(new), quote)
        ]
        return found[0] if len(found) == 1 else None


def line_after(spans: Sequence[Span], line: int) -> int | None:
    """Where an old line stands once the spans are applied. None if one of them removes it."""
    at = bisect_right(spans, line, key=lambda span: span.old_start) - 1
    if at < 0:
        return line
    return None if line < spans[at].old_stop else line - spans[at].old_stop + spans[at].new_stop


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
