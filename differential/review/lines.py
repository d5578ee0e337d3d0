"""Comparing two versions of a text."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence

from differential.git.lines import spans_between
from differential.model.change import Span
from differential.text import split_lines

SAME_FILE = 0.5  # The share of its lines that a renamed file keeps, as in git.
_WORD = re.compile(rb"[\w\x80-\xff]")


def differences(old: bytes, new: bytes) -> tuple[Span, ...]:
    """Git's hunks, with no context."""
    if old == new:
        return ()
    return spans_between(old, new) if old and new else (Span(0, len(split_lines(old)), 0, len(split_lines(new))),)


def has_words(text: bytes) -> bool:
    """Blank lines and brackets are alike everywhere, so they say nothing of where a text stands."""
    return bool(_WORD.search(text))


def line_after(spans: Sequence[Span], line: int) -> int | None:
    """Where an old line stands once the spans are applied. None if one of them removes it."""
    at = bisect_right(spans, line, key=lambda span: span.old_start) - 1
    if at < 0:
        return line
    return None if line < spans[at].old_stop else line - spans[at].old_stop + spans[at].new_stop


def most_alike(text: bytes, files: Mapping[str, bytes]) -> str | None:
    """The file that this text has become under another name, if any."""
    own = Counter(split_lines(text))
    theirs = {path: Counter(split_lines(data)) for path, data in files.items()}
    shares = {path: (own & lines).total() / max(own.total(), lines.total(), 1) for path, lines in theirs.items()}
    return max((path for path in shares if shares[path] >= SAME_FILE), key=shares.__getitem__, default=None)
