"""Which lines of one file differ, by libgit2."""

from typing import NamedTuple

from differential.git import limits
from differential.git.binary import is_binary
from differential.git.listing import Pair
from differential.model.change import Span
from differential.text import split_lines


class Difference(NamedTuple):
    """Both sides are empty unless the file is text that was analysed."""

    old: bytes = b""
    new: bytes = b""
    spans: tuple[Span, ...] = ()
    binary: bool = False
    not_analysed: str | None = None


TOO_LARGE = Difference(not_analysed=f"larger than {limits.FILE_BYTES // limits.MB} MB")


def compare(pair: Pair, old: bytes, new: bytes) -> Difference:
    if is_binary(pair.old.path, old, new) or is_binary(pair.new.path, new, old):
        return Difference(binary=True)
    if any(len(data) > limits.FILE_LINES and _line_count(data) > limits.FILE_LINES for data in (old, new)):
        return Difference(not_analysed=f"longer than {limits.FILE_LINES:,} lines")
    if old and new and not pair.changes_type:
        spans = spans_between(old, new)
    else:
        spans = (Span(0, _line_count(old), 0, _line_count(new)),) if old or new else ()
    if len(spans) > limits.FILE_HUNKS:
        return Difference(not_analysed=f"more than {limits.FILE_HUNKS:,} hunks")
    if max(len(old), len(new)) > limits.LINE_BYTES and _longest_changed_line(old, new, spans) > limits.LINE_BYTES:
        return Difference(not_analysed=f"a changed line longer than {limits.LINE_BYTES // limits.MB} MB")
    return Difference(old, new, spans)


def spans_between(old: bytes, new: bytes) -> tuple[Span, ...]:
    import pygit2  # Slow to import, and commands that work on the last plan never get here.
    from pygit2.enums import DiffOption

    # From bytes, with no repository: then no attribute, config or extension has a say.
    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    spans = []
    for hunk in pygit2.Patch.create_from(old, new, flag=flags, context_lines=0).hunks:
        removed, added = hunk.old_lines, hunk.new_lines
        old_start, new_start = hunk.old_start - (removed > 0), hunk.new_start - (added > 0)
        spans.append(Span(old_start, old_start + removed, new_start, new_start + added))
    return tuple(spans)


def _line_count(data: bytes) -> int:
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))


def _longest_changed_line(old: bytes, new: bytes, spans: tuple[Span, ...]) -> int:
    before, after = split_lines(old), split_lines(new)
    changed = (before[span.old_start : span.old_stop] + after[span.new_start : span.new_stop] for span in spans)
    return max((max(map(len, lines)) for lines in changed), default=0)
