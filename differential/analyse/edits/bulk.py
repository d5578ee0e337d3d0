"""The bound on the work that one data file may take. Past it, the file's changes are read whole."""

from differential.analyse.syntax.parsed import LARGEST_PARSED
from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange

# The bounds on one data file, in bytes. Data can be a token to every other byte, which code never is.
MOST_CHANGED = 2_000_000  # Tokens take a hundred times the memory of their text.
MOST_IN_LONG_LINES = 500_000  # To pair two lines takes the square of their length.
LONG_LINE = 200
LARGE_TO_PARSE = 1_000_000  # Both versions of such a file take a second or more.
MOST_PARSED_A_LINE = 10_000  # In a large file, for each changed line. Fewer lines are as soon read as parsed.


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
