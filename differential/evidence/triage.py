"""In a very large change: which files are worth studying. The rest are read whole.

A sample of each file's hunks is compared by words alone. That says nothing of what may be skipped, only of where
to look: files that hold mostly a formatter run, a sweep or a move are still studied.
"""

import re
from collections import Counter
from collections.abc import Hashable

from differential.model.change import FileChange, Span
from differential.text import split_lines

VERY_LARGE = 100_000  # Changed lines. Up to here every file is studied, in some tens of seconds at most.
SPARE_LINES = 5_000  # Past it, this many are studied beyond the promising files.
PROMISING = 0.6  # Of a file's sampled lines: with this share in hunks that recur, most of it may be skipped.
SAMPLED_HUNKS = 6
TELLING_LINES = 3  # Of a hunk with one side: its longest, which are the same wherever it is moved or copied to.

_WORD = re.compile(rb"\w+")
_NO_WORD_CHANGES = (frozenset[bytes](), frozenset[bytes]())


def not_worth_studying(files: dict[int, FileChange]) -> set[int]:
    sizes = {index: sum(span.size for span in file.spans) for index, file in files.items()}
    if sum(sizes.values()) <= VERY_LARGE:
        return set()
    samples = {
        index: [(span.size, _signs(file, span)) for span in file.spans[:: -(-len(file.spans) // SAMPLED_HUNKS)]]
        for index, file in files.items()
    }
    times = Counter(sign for sample in samples.values() for _, signs in sample for sign in signs)
    times[_NO_WORD_CHANGES] += 1

    def promise(index: int) -> float:
        recurring = sum(size * sum(times[s] > 1 for s in signs) / len(signs) for size, signs in samples[index])
        return recurring / sum(size for size, _ in samples[index])

    promises = {index: promise(index) for index in files}
    left_out, room = set(), SPARE_LINES
    for index in sorted(files, key=lambda index: (-promises[index], sizes[index])):
        if promises[index] < PROMISING:
            room -= sizes[index]
            if room < 0:
                left_out.add(index)
    return left_out


def _signs(file: FileChange, span: Span) -> list[Hashable]:
    old, new = file.old.text(span.old_start, span.old_stop), file.new.text(span.new_start, span.new_stop)
    if not old or not new:
        return [line.strip() for line in sorted(dict.fromkeys(split_lines(old or new)), key=len)[-TELLING_LINES:]]
    before, after = set(_WORD.findall(old)), set(_WORD.findall(new))
    return [(frozenset(before - after), frozenset(after - before))]
