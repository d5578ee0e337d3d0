"""Compare raw bytes, with no lexer and no grammar.

Only a grammar can tell where layout counts, so these checks pass over all that can be layout in some language, and
leave that to the others. Any other byte must be accounted for.
"""

import re
from collections.abc import Iterable

from rapidfuzz.distance import Prefix

# Space, and the signs that a formatter adds and removes. Backslashes go with quotes and with line breaks.
_LAYOUT = b" \t\r\n'\"\\(),;"
_BETWEEN_IMPORTED_NAMES = re.compile(rb"[,;(){}#]|\bimport\b")


def without_layout(text: bytes) -> bytes:
    return text.translate(None, _LAYOUT)


def differs_only_by(old: bytes, new: bytes, edits: Iterable[tuple[bytes, bytes]] = ()) -> bool:
    """Making each edit once, in this order, turns `old` into `new`. An edit is a text that goes and one that comes.

    The edits are only a claim. `fetch(30)` does not become `load(3000)` by `fetch` → `load`, whoever says so.
    """
    old, new = without_layout(old), without_layout(new)
    ends = [0]  # The places in `old` at which the edits so far may end.
    growth = 0
    for edit in edits:
        gone, come = map(without_layout, edit)
        starts: list[int] = []
        tried = 0
        for end in ends:
            first_difference = end + Prefix.similarity(old[end:], new[end + growth :])
            starts += range(max(end, tried), first_difference + 1)
            tried = first_difference + 1
        ends = [at + len(gone) for at in starts if old.startswith(gone, at) and new.startswith(come, at + growth)]
        growth += len(come) - len(gone)
    return any(old[end:] == new[end + growth :] for end in ends)


def is_shifted(old: Iterable[bytes], new: Iterable[bytes]) -> bool:
    """Each line that is more than layout gained as much indentation as the others, and is otherwise the same."""
    olds, news = (list(filter(without_layout, lines)) for lines in (old, new))
    shifts = {len(after) - len(before) for before, after in zip(olds, news, strict=False)}
    return len(shifts) == 1 and list(map(bytes.lstrip, olds)) == list(map(bytes.lstrip, news))


def import_parts(statement: bytes) -> list[bytes]:
    """The same in whichever order the statement lists its names."""
    return sorted(filter(None, map(without_layout, _BETWEEN_IMPORTED_NAMES.split(statement))))
