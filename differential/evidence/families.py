"""The words of an edit, by which its family is told."""

import re
from collections.abc import Iterable

from differential.model.edit import Rewrite
from differential.model.tokens import bare

SKETCHED_WORDS = 32  # The start of an edit is enough to tell its family, and each word costs 64 comparisons.

_SUBWORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w]")


def subwords(rewrites: Iterable[Rewrite]) -> list[bytes]:
    parts = (b"".join(map(bare, part)) for rewrite in sorted(rewrites) for part in (*rewrite, (b"=",)))
    return [word.lower() for part in parts for word in _SUBWORD.findall(part) if word.strip()]
