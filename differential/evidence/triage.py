"""Which files are worth studying. The changes to the rest are read whole.

A data file is judged by its bytes. In a very large change, a sample of each file's hunks is compared by words alone.
That says nothing of what may be skipped, only of where to look: files that hold mostly a formatter run, a sweep or a
move are still studied.
"""

import re
from collections import Counter
from collections.abc import Hashable

from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange, Span
from differential.syntax.parsed import LARGEST_PARSED
from differential.text import split_lines

VERY_LARGE = 100_000  # Changed lines. Up to here every file is studied, in some tens of seconds at most.
SPARE_LINES = 5_000  # Past it, this many are studied beyond the promising files.
PROMISING = 0.6  # Of a file's sampled lines: with this share in hunks that recur, most of it may be skipped.
SAMPLED_HUNKS = 6
TELLING_LINES = 3  # Of a hunk with one side: its longest, which are the same wherever it is moved or copied to.

# The bounds on one data file, in bytes. Data can be a token to every other byte, which code never is.
MOST_CHANGED = 2_000_000  # Tokens take a hundred times the memory of their text.
MOST_IN_LONG_LINES = 500_000  # To pair two lines takes the square of their length.
LONG_LINE = 200
LARGE_TO_PARSE = 1_000_000  # Both versions of such a file take a second or more.
MOST_PARSED_A_LINE = 10_000  # In a large file, for each changed line. Fewer lines are as soon read as parsed.

_WORD = re.compile(rb"\w+")
_NO_WORD_CHANGES = (frozenset[bytes](), frozenset[bytes]())


def is_bulk_data(file: FileChange) -> bool:
    size = max(len(file.old.data), len(file.new.data))
    if 2 * size <= MOST_IN_LONG_LINES:
        return False
    language = language_of(file.path, file.new.data or file.old.data)
    if language.content in ("code", "prose"):
        return False
    starts = file.old.starts, file.new.starts
    lengths = [starts[s][at + 1] - starts[s][at] for span in file.spans for s in (OLD, NEW) for at in span.on(s)]
    return (
        sum(lengths) > MOST_CHANGED
        or sum(length for length in lengths if length > LONG_LINE) > MOST_IN_LONG_LINES
        or (bool(language.grammar) and LARGEST_PARSED >= size > max(LARGE_TO_PARSE, MOST_PARSED_A_LINE * len(lengths)))
    )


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
