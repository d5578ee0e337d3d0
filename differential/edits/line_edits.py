"""Edits of whole lines. Adjacent lines are one edit, and for a statement the placement is the review."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from differential.edits import places
from differential.edits.imports import ORDER_MATTERS
from differential.edits.piece import Edit, Piece, telling
from differential.model.tokens import (
    END,
    JUMPS,
    Token,
    is_balanced,
    is_comment,
    is_mark,
    is_name,
    join,
    levelled_together,
)
from differential.syntax.parsed import ParsedFile, Stretch

Answer = TypeVar("Answer")

SELF_EXPLAINING_WORDS = 4  # A comment or a line of prose this long means the same wherever it is put.

_IMPORT = re.compile(rb"(?:import|from|#\s*include)\b")


def whole_edit(piece: Piece) -> Edit:
    old, new = join(piece.old.tokens), join(piece.new.tokens)
    place = _own_place(piece)
    if place is None:
        stretch, first, stop = (piece.new, *piece.span[2:]) if new else (piece.old, *piece.span[:2])
        place = b"between %b\n%b" % places.surroundings(stretch.side, first, stop)
    # Levels are counted across all three, so that a statement's depth among its neighbours is kept.
    old, new, place = levelled_together(old, new, place)
    return Edit(old, new, place)


def import_edits(piece: Piece) -> tuple[Edit, ...]:
    """Whole imports that come and go. Each is an edit, since where it stands among the others means nothing."""
    stretches = _filled(piece)
    if not all(is_mark(stretch.tokens[0]) for stretch in stretches):
        return ()
    if None in _at_each_line(places.import_source, stretches):
        return ()
    gone, come = _statements(piece.old.tokens), _statements(piece.new.tokens)
    if len(gone) == len(come) or _is_wedged(piece):
        return ()
    place = b"import"
    lines, first = piece.new.side.lines, piece.span.new_start
    if any(ORDER_MATTERS.search(line.strip()) for line in lines[first : piece.span.new_stop]):
        place += b" after others" if any(_IMPORT.match(line) for line in lines[:first]) else b" first"
    return (*(Edit(one, b"", place) for one in gone), *(Edit(b"", one, place) for one in come))


def trades_statements(before: list[Token], after: list[Token]) -> bool:
    """Whole statements give way to no more of them, and a name goes with them."""
    no_more = sum(map(is_mark, after)) <= sum(map(is_mark, before))
    return no_more and bool(telling(set(before) - set(after))) and is_balanced(before) and is_balanced(after)


def _filled(piece: Piece) -> list[Stretch]:
    return [stretch for stretch in (piece.old, piece.new) if stretch.tokens]


def _own_place(piece: Piece) -> bytes | None:
    """The place of lines whose neighbours do not matter."""
    stretches, tokens = _filled(piece), piece.old.tokens + piece.new.tokens
    if piece.role != "docs" and _is_wedged(piece):
        return None
    if piece.role == "docs" or all(map(is_comment, tokens)):
        explains_itself = sum(map(is_name, tokens)) >= SELF_EXPLAINING_WORDS
        return b"prose" if explains_itself and (piece.role == "docs" or not piece.is_directive()) else None
    if not piece.has_syntax:
        return None
    sources = _at_each_line(places.import_source, stretches)
    if sources and None not in sources:
        return min(filter(None, sources))
    if piece.role == "test" and _at_each_line(places.in_annotation, stretches) == {True}:
        return None if piece.is_directive() else b"annotation"
    if len(stretches) == 2:
        return b"in place" if _is_place_enough(piece.old.tokens, piece.new.tokens) else None
    if not is_balanced(tokens):
        return None
    side, _, offsets = stretches[0]
    if places.are_free_declarations(side, offsets[0], offsets[-1]):
        return b"declaration"
    if any(map(is_mark, tokens[1:])):
        return None
    is_statement = is_mark(tokens[0])
    return places.keyed_slot(side, offsets[0], offsets[-1]) or (
        None if is_statement else places.argument_slot(side, offsets[0], offsets[-1])
    )


def _is_wedged(piece: Piece) -> bool:
    """It stands between a line and the one that this line applies to, or above one that must come first."""
    lines, first, stop = piece.new.side.lines, piece.span.new_start, piece.span.new_stop
    above = lines[first - 1].strip() if first else b""
    is_attribute = above.startswith(b"#[") and (piece.new.tokens or piece.old.tokens)[1:2] != [b"#"]
    return is_attribute or above.endswith(b"\\") or (first == 0 and b"".join(lines[stop : stop + 1]).startswith(b"#!"))


def _is_place_enough(before: list[Token], after: list[Token]) -> bool:
    """The statements that are replaced say where the new ones stand, if they are telling."""
    gone, come = set(before) - set(after), set(after) - set(before)
    is_telling = len(telling(gone)) > 1 and bool(telling(come))
    return is_telling and JUMPS.isdisjoint(gone | come) and trades_statements(before, after)


def _statements(tokens: list[Token]) -> list[bytes]:
    """Each keeps its level: an import inside a function or a condition is not one at the top."""
    starts = [at for at, token in enumerate(tokens) if is_mark(token)]
    return [join(tokens[start:stop]) for start, stop in pairwise([*starts, len(tokens)])]


def _at_each_line(ask: Callable[[ParsedFile, int], Answer], stretches: list[Stretch]) -> set[Answer]:
    """The answers for the first token of each line of code, up to the first that is no."""
    answers = set()
    for side, tokens, offsets in stretches:
        next_line = 0
        for token, offset in zip(tokens, offsets, strict=True):
            if offset >= next_line and not is_comment(token) and token != END:
                next_line = side.starts[side.line_of(offset) + 1]
                answers.add(answer := ask(side, offset))
                if not answer:
                    return answers
    return answers
