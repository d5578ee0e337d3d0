"""Comparing two versions of a text."""

import re

from differential.git.lines import _spans
from differential.model.change import Span
from differential.text import split_lines


def differences(old: bytes, new: bytes) -> tuple[Span, ...]:
    """Git's hunks, with no context."""
    if old == new:
        return ()
    return _spans(old, new) if old and new else (Span(0, len(split_lines(old)), 0, len(split_lines(new))),)


def has_words(text: bytes) -> bool:
    """Blank lines and brackets are alike everywhere, so they say nothing of where a text stands."""
    return bool(re.search(rb"[\w\x80-\xff]", text))
