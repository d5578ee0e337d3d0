"""What a piece of a hunk does to its tokens: these go, those come, at this kind of place.

The less an edit says by itself, the more of its place it takes along. A rename takes none; an argument takes
its callee and position; an operator or a value takes its whole statement; a statement takes its neighbours.
"""

import re

from differential.change import Span
from differential.plan import Role
from differential.shapes.alignment import changes_between
from differential.shapes.line_edits import import_edits, trades_statements, whole_edit
from differential.shapes.piece import Edit, Piece, telling
from differential.shapes.places import enclosing_kind
from differential.shapes.side import Side
from differential.shapes.templates import template_of
from differential.shapes.tokens import (
    COMMENT,
    END,
    HOLE,
    JUMPS,
    KEYWORD,
    OPERATORS,
    STRING,
    Token,
    bare,
    depth_of,
    is_balanced,
    is_comment,
    is_mark,
    is_name,
    is_value,
    join,
    levelled_together,
)

MOST_TOKENS = 2000  # Aligning is quadratic, and a longer piece is no one statement. It is matched whole.
MOST_EDITS = 24  # With more, the piece was rewritten. It is matched whole.

_SAME_TYPE = re.compile(rb"\x03dyn|<\x1f'\x1f_\x1f>")  # Rust's two ways to spell out what was implied.
_QUALIFIER = re.compile(rb"(?:\x03?[\w$]+\x1f(?:\.|::|->)\x1f?)+")
_VERSION = re.compile(rb"[\x01\x02]?\d+(?:\.\d+){2,}")  # Too long to be the same number by chance.
_MODIFIERS = frozenset(KEYWORD + word for word in b"public private protected internal final static pub".split())
_BRACING = {(HOLE + b"1",), (b"{", HOLE + b"1", b"}")}
_OTHER_SIGNS = ([b"<"], [b">"], [b"*"], [b"&"])  # Operators too, when one becomes another.

Place = tuple[bytes] | tuple[bytes, bytes, tuple[Token, ...]]  # The last fields of an edit.


def edits_of(old: Side, new: Side, span: Span, role: Role) -> tuple[Edit, ...]:
    """Empty if the two sides differ only in format."""
    piece = Piece(old.stretch(span.old_start, span.old_stop), new.stretch(span.new_start, span.new_stop), span, role)
    before, after = piece.old.tokens, piece.new.tokens
    if before == after:
        return ()
    if len(before) + len(after) > MOST_TOKENS:
        return (whole_edit(piece),)
    if piece.has_syntax and (imports := import_edits(piece)):
        return imports
    changes = changes_between(before, after) if before and after else []
    if not 0 < len(changes) <= MOST_EDITS:
        return (whole_edit(piece),)
    parts = [piece.tokens(change) for change in changes]
    gone, come = {token for part, _ in parts for token in part}, {token for _, part in parts for token in part}
    rearranges = any(is_name(token) or is_value(token) for token in gone & come)
    if not piece.has_syntax:
        if rearranges:
            return (whole_edit(piece),)
    elif not JUMPS.isdisjoint(gone | come) or KEYWORD + b"goto" in before:
        return (whole_edit(piece),)
    elif (
        (regroups := any(map(is_mark, gone | come)))
        or rearranges
        or not all(is_balanced(p) for two in parts for p in two)
    ):
        return (_template_edit(piece, regroups) or whole_edit(piece),)
    return tuple(_token_edit(piece, change, *part) for change, part in zip(changes, parts, strict=True))


def _template_edit(piece: Piece, regroups: bool) -> Edit | None:
    """With `regroups`, statements begin or end elsewhere than they did."""
    before, after = piece.old.tokens, piece.new.tokens
    # Where the other end of a bracket is out of sight, what the edit takes in is not known.
    if depth_of(before) != depth_of(after):
        return None
    trades = regroups and trades_statements(before, after)
    if regroups and not trades and any(t not in (b"{", b"}", END) and not is_mark(t) for t in set(before) ^ set(after)):
        return None
    template = template_of(piece.old, piece.new)
    change = template.change
    old, new = levelled_together(join(template.old), join(template.new))
    if {tuple(t for t in part if not is_mark(t) and t != END) for part in (template.old, template.new)} == _BRACING:
        return Edit(old, new, b"braces after " + join(after[: change.new_start][-1:]))
    if regroups and not (trades and template.carried):
        return None
    if not regroups and (typed := piece.typed(change)):
        return Edit(old, new, typed + template.carried)
    replaced, slot = telling(set(template.old) - set(template.new)), piece.slot(change)
    if not (OPERATORS - {b"!"}).isdisjoint(template.new):  # An operator binds with what stands next to it.
        return Edit(old, new, slot or piece.neighbours(change), template.carried, replaced)
    if replaced:
        return Edit(old, new, b"template", slot or template.carried, replaced)
    if slot and b"!" not in template.old + template.new:
        return Edit(old, new, slot)
    return Edit(old, new, template.carried + piece.neighbours(change))


def _token_edit(piece: Piece, change: Span, gone: list[Token], come: list[Token]) -> Edit:
    changed = gone + come
    place: Place
    if changed == [b"\r"]:
        place = (b"line end",)
    elif not piece.has_syntax:
        place = _text_place(piece, change, gone, come)
    elif any(map(is_comment, changed)) and piece.is_directive():
        place = (b"directive " + piece.carried(change),)
    elif all(token[:1] in (STRING, COMMENT) for token in changed):
        place = _text_place(piece, change, gone, come)
    else:
        place = _code_place(piece, change, gone, come)
    return Edit(join(gone), join(come), *place)


def _code_place(piece: Piece, change: Span, gone: list[Token], come: list[Token]) -> Place:
    changed, left, brought, after = gone + come, telling(gone), telling(come), piece.new.tokens
    leaves_a_diamond = not come and after[max(0, change.new_start - 1) : change.new_start + 2] == [b"<", b">", b"("]
    if leaves_a_diamond or _SAME_TYPE.fullmatch(join(changed)):
        return (b"spelling",)
    if not (gone and come) and _QUALIFIER.fullmatch(join(changed)):
        return b"qualifier", join(after[change.new_stop :][:1]), left + brought
    names_anew = any(is_name(token) or token[:1] == KEYWORD for token in come)
    is_rename = names_anew and bool(left or (brought and any(map(is_name, gone))))
    # A type that is renamed is gone from the file. One that stays was chosen against at this site.
    if (typed := piece.typed(change)) and not (is_rename and left and not any(map(piece.still_stands, left))):
        return (typed,)
    computes = not OPERATORS.isdisjoint(changed) or (gone in _OTHER_SIGNS and come in _OTHER_SIGNS)
    decides = computes or any(map(is_value, changed))
    slot = piece.slot(change)
    if is_rename and not decides:
        return _rename_place(piece, change, gone, left or brought, slot)
    if slot and (b"," in changed or (not computes and (not gone or not come or is_rename or b"parameter" in slot))):
        return (slot,)
    if decides:
        return (b"in " + piece.carried(change),)
    if source := piece.import_source(change):
        return (source,)
    if piece.role == "test" and _MODIFIERS.issuperset(changed):  # Nothing outside a test depends on them.
        return (b"modifier",)
    where = piece.where(change)
    return enclosing_kind(*where) if where else b"", piece.neighbours(change), left + brought


def _text_place(piece: Piece, change: Span, gone: list[Token], come: list[Token]) -> Place:
    """In strings, comments and unknown languages there is no syntax to go by, only the tokens on either hand."""
    changed = gone + come
    if any(map(is_value, changed)):
        is_bump = len(gone) == len(come) == 1 and all(map(_VERSION.fullmatch, changed))
        return (b"version",) if is_bump else (b"in " + piece.carried(change),)
    is_prose = piece.role in ("docs", "snapshot") or all(map(is_comment, changed))
    computes = not is_prose and not OPERATORS.isdisjoint(map(bare, changed))
    if (computes and not piece.has_syntax) or piece.fills_a_string(change):
        return (b"in " + piece.carried(change),)
    left, brought = telling(gone), telling(come)
    if left and any(map(is_name, come)):
        return _rename_place(piece, change, gone, left, None)
    if not (is_prose or piece.role == "test"):
        return (piece.word_round(change),)
    # Here a slip costs a wrong sentence or a failing test, so it is enough that the same sorts of token adjoin.
    tokens = piece.new.tokens
    beside = join(tokens[max(0, change.new_start - 1) : change.new_start]), join(tokens[change.new_stop :][:1])
    sorts = b"|".join(b"a" if is_name(token) else b" " if bare(token).isspace() else token for token in beside)
    return b"text " + sorts, piece.word_round(change) if computes or any(map(is_name, changed)) else b"", left + brought


def _rename_place(piece: Piece, change: Span, gone: list[Token], names: tuple[Token, ...], slot: bytes | None) -> Place:
    """A line that keeps the old name somewhere got only part of the rename."""
    in_part = any(token in piece.new.tokens for token in gone if is_name(token))
    return b"in part" if in_part else b"", slot or piece.neighbours(change), names
