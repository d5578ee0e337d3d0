"""Which commit wrote some hunks."""

import re
from collections import Counter
from collections.abc import Iterable

from differential.model.change import Change
from differential.model.plan import Hunk
from differential.text import split_lines

ONE_COMMIT_SHARE = 0.9  # Of a group's lines. With this much from one commit, the rest is that commit's mending.
SAMPLED_LINES = 40  # Of each side of a hunk.

_WORD = re.compile(rb"\w")  # Every commit writes a lone bracket.


def lines_by_commit(hunks: Iterable[Hunk], change: Change) -> Counter[int | None]:
    """By position among the commits. Under None are the lines that no commit wrote, such as uncommitted ones."""
    lines: Counter[int | None] = Counter()
    writers = change.history.writers
    for hunk in hunks if writers else ():
        file, span = change.files[hunk.path], hunk.span
        votes: Counter[int | None] = Counter()
        for sign, version, first, stop in ((b"-", file.old, *span[:2]), (b"+", file.new, *span[2:])):
            written = writers.get(version.raw_path, {})
            texts = map(bytes.rstrip, split_lines(version.text(first, min(stop, first + SAMPLED_LINES))))
            votes.update(written.get(sign + text) for text in texts if _WORD.search(text))
        commit = votes.most_common(1)[0][0] if votes else writers.get(file.new.raw_path, {}).get(b"")
        lines[commit] += span.size or 1
    return lines


def main_commit(hunks: Iterable[Hunk], change: Change, share: float = ONE_COMMIT_SHARE) -> int | None:
    """The one that wrote at least this share of the lines."""
    lines = lines_by_commit(hunks, change)
    return next((commit for commit, size in lines.most_common(1) if size >= share * lines.total()), None)
