"""The lines of moved or copied code that may mean something else in their new place, and so are read."""

import posixpath
from collections.abc import Sequence

from differential.analyse.edits.alignment import Pair
from differential.classify.ledger import Ledger
from differential.model.change import NEW, OLD, Version
from differential.model.kinds import CONTEXT
from differential.model.tokens import JUMPS, KEYWORD, code_names, split
from differential.text import lazy

LONGEST_SIGNATURE = 20  # Lines. It ends the search where a bracket in a string is never closed.

# In another loop, handler or function, these go elsewhere. Ruby's `raise` is no keyword.
_JUMPS = JUMPS | {KEYWORD + word for word in b"defer next redo retry".split()} | {b"raise"}
_NAME = lazy(rb"[A-Za-z_]\w*")
_ASSIGNED = lazy(rb"(?<![\w.])(\w+)(?:: [^=]+)? :?= ")
_LOOP_OR_LOCK = lazy(rb"\b(?:for|foreach|forEach|while|loop|each|synchronized)\b|(?:(?<![A-Za-z])l|L)ock\b|[Mm]utex")
_RELATIVE_PATH = lazy(
    rb"""["'`]\.\.?/|^\s*from \.|\b(?:__file__|__dir__|__dirname|import\.meta\.url|require_relative|include_\w+!)"""
)


def _line(version: Version, line: int) -> bytes:
    return version.text(line, line + 1)


def _names(text: bytes) -> set[bytes]:
    return set(_NAME.findall(text))


def _first_uses(names: set[bytes], version: Version, lines: Sequence[int]) -> set[int]:
    found, left = set(), set(names)
    for line in lines:
        if not left:
            break
        if used := left & _names(_line(version, line)):
            found.add(line)
            left -= used
    return found


def _signature(version: Version, head: int) -> bytes:
    text = b""
    for line in range(head, min(head + LONGEST_SIGNATURE, len(version.starts) - 1)):
        text += _line(version, line)
        if text.count(b"(") <= text.count(b")"):
            break
    return text


def _relative_paths(old: Version, new: Version, lines: Sequence[int]) -> set[int]:
    if posixpath.dirname(old.path) == posixpath.dirname(new.path):
        return set()
    return {line for line in lines if _RELATIVE_PATH.search(_line(new, line))}


def _names_beside(version: Version, within: range, equal: Sequence[int]) -> set[bytes]:
    """On the lines that are not among the `equal` ones."""
    return _names(b"".join(_line(version, line) for line in set(within).difference(equal)))


def unadapted_in_copy(old: Version, head: int | None, new: Version, within: range, equal: Sequence[int]) -> set[int]:
    """Of the `equal` lines `within` a copy. `head` is the line of the original's name, unless it is a file."""
    if head is None:
        own = _names(posixpath.basename(old.path).encode()) - _names(new.path.encode())
    else:
        own = _names(_signature(old, head)) - _names_beside(new, within, equal)
    return _first_uses(own, new, equal) | _relative_paths(old, new, equal)


def unadapted_in_move(ledger: Ledger, files: tuple[str, str], pairs: Sequence[Pair]) -> set[int]:
    """The new lines that use a parameter, an import or a path of the old place."""
    old, new = ledger.files[files[OLD]].old, ledger.files[files[NEW]].new
    olds, news = zip(*pairs, strict=True)
    lost = set[bytes]()
    if files[OLD] != files[NEW] and (imported := _removed_from_top(ledger, files[OLD])):
        lost = imported - _names(new.text(0, news[0]))
    moved = set(olds)
    holders = {ledger.declaration_at(OLD, files[OLD], pair[OLD]): pair for pair in pairs}
    found = _first_uses(lost, new, news) | _relative_paths(old, new, news)
    for origin, pair in holders.items():
        landing = ledger.declaration_at(NEW, files[NEW], pair[NEW])
        if origin and landing:
            signature = _signature(old, origin.head)
            if origin.head not in moved or signature != _signature(new, landing.head):
                inside = range(landing.head, landing.stop)
                kept = _names(_signature(new, landing.head)) | _names_beside(new, inside, news)
                found |= _first_uses(_names(signature) - kept, new, [line for line in news if line in inside])
    return found


def _removed_from_top(ledger: Ledger, file: str) -> set[bytes]:
    """The names in the imports and constants that go, above the first function or type that changes."""
    tokens, declarations, _ = ledger.analyses[file].versions[OLD]
    top = next((each.first for each in declarations if each.is_whole), 0)
    return set(map(str.encode, code_names(tokens[line] for line in range(top) if line in tokens)))


def tied_to_their_block(ledger: Ledger, files: tuple[str, str], pairs: Sequence[Pair]) -> set[int]:
    """Of statements that move, the new lines that jump, or that first set a variable which is used just below."""
    tokens, declarations = ledger.tokens(NEW, files[NEW]), ledger.analyses[files[NEW]].versions[NEW].declarations
    news = [new for _, new in pairs]
    found = {line for line in news if not _JUMPS.isdisjoint(split(tokens.get(line, b"")))}
    found |= _assignments_used_below(ledger, files, pairs)
    # In a function that moves whole, they mean what they meant.
    inside = [each for each in declarations if news[0] <= each.head and each.stop <= news[-1] + 1]
    return {line for line in found if not any(each.head <= line < each.stop for each in inside)}


def _assignments_used_below(ledger: Ledger, files: tuple[str, str], pairs: Sequence[Pair]) -> set[int]:
    old, first, stop = ledger.files[files[OLD]].old, pairs[0][OLD], pairs[-1][OLD] + 1
    holder = ledger.declaration_at(OLD, files[OLD], first)
    if holder is None:
        return set()
    changed = ledger.claims[files[OLD]][OLD]
    below = [line for line in range(stop, holder.stop) if line not in changed][:CONTEXT]
    wanted = _names(b"".join(_line(old, line) for line in below)) - _names(old.text(holder.head, first))
    found = set()
    for old_line, new_line in pairs:
        if assigned := wanted.intersection(_ASSIGNED.findall(_line(old, old_line))):
            found.add(new_line)
            wanted -= assigned
    return found


def changes_loop_or_lock(ledger: Ledger, file: str, first: Pair) -> bool:
    """A changed line just above an indented block opens one, so that any line of the block may now be wrong."""
    versions = ledger.files[file].old, ledger.files[file].new
    above = ((side, first[side] - 1) for side in (OLD, NEW))
    found = [
        line in ledger.claims[file][side] and bool(_LOOP_OR_LOCK.search(_line(versions[side], line)))
        for side, line in above
    ]
    return found[OLD] != found[NEW]
