"""Whether a file is text, and which of its lines differ, by libgit2."""

import re
from collections.abc import Callable
from typing import NamedTuple

from differential.git import limits
from differential.git.listing import Pair
from differential.model.change import Span
from differential.text import is_utf16, split_lines

SNIFFED_BYTES = 8000  # As in git.
# Compiled and compressed data is full of these; a text file with a stray NUL is not.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\v\f\r\x1b"))
MOST_CONTROLS = 0.1

_SOURCE = (
    rb"(?i)(\.(py[iwx]?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|groovy|gradle|[ch](c|h|pp|xx)?|mm?|cs|swift|dart"
    rb"|rb|php|p[lm]|lua|r|exs?|erl|hs|zig|(ba|z)?sh|psm?1|bat|cmd|sql|tf|nix|mk|cmake|proto|html?|s?css"
    rb"|ya?ml|json|toml|ini|cfg)|(^|/)(makefile|dockerfile|gemfile|rakefile|\.gitattributes|\.gitmodules))\Z"
)


class Difference(NamedTuple):
    """Both sides are empty unless the file is text that was analysed."""

    old: bytes = b""
    new: bytes = b""
    spans: tuple[Span, ...] = ()
    binary: bool = False
    not_analysed: str | None = None


def spans_between(old: bytes, new: bytes) -> tuple[Span, ...]:
    import pygit2  # Slow to import, and most runs find their diffs in the cache or the last plan.
    from pygit2.enums import DiffOption

    # From bytes, with no repository: then no attribute, config or extension has a say.
    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    spans = []
    for hunk in pygit2.Patch.create_from(old, new, flag=flags, context_lines=0).hunks:
        removed, added = hunk.old_lines, hunk.new_lines
        # A side starts at its first line, counted from one. An empty side gives the line before it.
        old_start = hunk.old_start - 1 if removed else hunk.old_start
        new_start = hunk.new_start - 1 if added else hunk.new_start
        spans.append(Span(old_start, old_start + removed, new_start, new_start + added))
    return tuple(spans)


def compare(
    pair: Pair, old: bytes, new: bytes, diff: Callable[[bytes, bytes], tuple[Span, ...]] = spans_between
) -> Difference:
    if is_binary(pair.old.path, old, new) or is_binary(pair.new.path, new, old):
        return Difference(binary=True)
    if any(len(data) > limits.FILE_LINES and _line_count(data) > limits.FILE_LINES for data in (old, new)):
        return Difference(not_analysed=f"longer than {limits.FILE_LINES:,} lines")
    if old and new and not pair.changes_type:
        spans = diff(old, new)
    else:
        spans = (Span(0, _line_count(old), 0, _line_count(new)),) if old or new else ()
    if len(spans) > limits.FILE_HUNKS:
        return Difference(not_analysed=f"more than {limits.FILE_HUNKS:,} hunks")
    if max(len(old), len(new)) > limits.LINE_BYTES and _longest_changed_line(old, new, spans) > limits.LINE_BYTES:
        return Difference(not_analysed=f"a changed line longer than {limits.LINE_BYTES // limits.MB} MB")
    return Difference(old, new, spans)


def unified_diff(old: bytes, new: bytes) -> bytes:
    """As git would print it, with its usual context."""
    import pygit2
    from pygit2.enums import DiffOption

    return pygit2.Patch.create_from(
        old or None, new or None, flag=DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    ).data


def _line_count(data: bytes) -> int:
    ended = data.count(b"\n")
    return ended + 1 if data and not data.endswith(b"\n") else ended


def _longest_changed_line(old: bytes, new: bytes, spans: tuple[Span, ...]) -> int:
    before, after = split_lines(old), split_lines(new)
    changed = (before[span.old_start : span.old_stop] + after[span.new_start : span.new_stop] for span in spans)
    return max((max(map(len, lines)) for lines in changed), default=0)


def is_binary(path: bytes, data: bytes, other_side: bytes = b"") -> bool:
    """By content and name alone: attributes come from the author, and could hide a file.

    Git's test is a NUL near the start. One NUL in a comment must not hide a program, so more is asked.
    """
    if not _has_nul(data) or re.search(_SOURCE, path) or data.startswith(b"#!") or is_utf16(data):
        return False
    try:
        data.decode()
    except UnicodeDecodeError:
        return not (_is_plain(other_side) and _has_few_controls(data))
    has_header = data.startswith(b"\0")  # As packed tables of strings have, and no program.
    return not (_is_plain(other_side) or (b"\n" in data and _has_few_controls(data) and not has_header))


def _has_nul(data: bytes) -> bool:
    return data.find(b"\0", 0, SNIFFED_BYTES) >= 0


def _is_plain(data: bytes) -> bool:
    return bool(data) and not _has_nul(data)


def _has_few_controls(data: bytes) -> bool:
    return len(data) - len(data.translate(None, _CONTROLS)) < MOST_CONTROLS * len(data)
