"""What a piece of a hunk does to its tokens: these go, those come, at this kind of place.

The less an edit says by itself, the more of its place it takes along. A rename takes none; an argument takes
its callee and position; an operator or a value takes its whole statement; a statement takes its neighbours.
"""

import re
from itertools import pairwise

from differential.edits.alignment import changes_between
from differential.edits.line_edits import import_edits, trades_statements, whole_edit
from differential.edits.piece import CONTROL_WORDS, IF_REDECLARED, Edit, Piece, telling
from differential.edits.places import argument_round, enclosing_kind
from differential.edits.templates import template_of
from differential.model.change import Span
from differential.model.plan import Role
from differential.model.tokens import (
    ACCESS,
    COMMENT,
    END,
    HOLE,
    JUMPS,
    KEYWORD,
    MARK,
    OPEN_QUOTE,
    OPERATORS,
    QUOTES,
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
from differential.syntax.parsed import ParsedFile

MOST_TOKENS = 2000  # Aligning is quadratic, and a longer piece is no one statement. It is matched whole.
MOST_EDITS = 24  # With more, the piece was rewritten. It is matched whole.

_SAME_TYPE = re.compile(rb"\x03dyn|<\x1f'\x1f_\x1f>")  # Rust's two ways to spell out what was implied.
_QUALIFIER = re.compile(rb"(?:\x03?[\w$]+\x1f(?:\.|::|->)\x1f?)+")
_VERSION = re.compile(rb"[\x01\x02]?\d+\.\d+\.\d+")  # Too long to be the same number by chance.
_COMPOUND = re.compile(rb"_|[a-z\d][A-Z]|[a-z]\d")
_COMMENT_LEADER = re.compile(rb"\s*(?:--|//|[#;%*])")
_MODIFIERS = frozenset(KEYWORD + word for word in b"public private protected internal final static pub".split())
_BRACING = {(HOLE + b"1",), (b"{", HOLE + b"1", b"}")}
_OTHER_SIGNS = ([b"<"], [b">"], [b"*"], [b"&"])  # Operators too, when one becomes another.

Place = tuple[bytes] | tuple[bytes, bytes, tuple[Token, ...]]  # The last fields of an edit.


def edits_of(old: ParsedFile, new: ParsedFile, span: Span, role: Role) -> tuple[Edit, ...]:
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
    changed, left, brought = gone + come, telling(gone), telling(come)
    if _SAME_TYPE.fullmatch(join(changed)) or (not come and _leaves_a_diamond(piece.new.tokens, change)):
        return (b"spelling",)
    if not (gone and come) and _QUALIFIER.fullmatch(join(changed)):
        return _qualifier_place(piece, change, adds=bool(come), names=left + brought)
    names_anew = any(is_name(token) or token[:1] == KEYWORD for token in come)
    is_rename = names_anew and bool(left or (brought and any(map(is_name, gone))))
    if typed := piece.typed(change):
        return (IF_REDECLARED, typed, left) if is_rename and not piece.is_a_choice(gone, come) else (typed,)
    is_shell = piece.new.side.dialect == "shell"
    signs = [token for token in changed if not (is_shell and brought + left and token in b"-/")]  # Flags and paths.
    computes = not OPERATORS.isdisjoint(signs) or (gone in _OTHER_SIGNS and come in _OTHER_SIGNS)
    decides = computes or any(map(is_value, changed))
    slot = piece.slot(change)
    if is_rename and not decides:
        if piece.role == "source" and _may_be_anothers(piece.new.tokens, change, gone):
            where = piece.where(change)
            before = next(filter(is_name, reversed(piece.new.tokens[: change.new_start])), b"")
            return IF_REDECLARED, before + (argument_round(*where[:2]) if where else b""), left
        return _rename_place(piece, change, gone, come, slot)
    if slot and (b"," in changed or (not computes and (not gone or not come or is_rename or b"parameter" in slot))):
        # In `copy(buf, sizeof(buf))`, what is added must name what is carried.
        echoes = b"(" in come and any(name in piece.old.tokens for name in brought)
        return (slot + b" again" * echoes,)
    if decides:
        return (b"in " + piece.carried(change),)
    if source := piece.import_source(change):
        return (source,)
    if piece.role == "test" and _MODIFIERS.issuperset(changed):  # Nothing outside a test depends on them.
        return (b"modifier",)
    if not (where := piece.where(change)):
        return (piece.neighbours(change),)
    kind = enclosing_kind(*where, with_position=b"," in changed) + argument_round(*where[:2])
    kind += next(filter(is_name, piece.new.tokens), b"") if is_shell else b""  # A command is a callee.
    return kind + b" at the top" * (piece.new.tokens[0] == MARK + b"0"), piece.neighbours(change), left + brought


def _may_be_anothers(tokens: list[Token], change: Span, gone: list[Token]) -> bool:
    """A plain word as a function, member, constant or flag: `min`, `.HIGH`, `--force`. Libraries have many such."""
    before, after = join(tokens[: change.new_start][-1:]), join(tokens[change.new_stop :][:1])
    is_plain = len(gone) == 1 and not _COMPOUND.search(gone[0])
    return is_plain and (before in (*ACCESS, b"-") or after == b"(" or gone[0].isupper())


def _leaves_a_diamond(tokens: list[Token], change: Span) -> bool:
    """`new List<>(`, where a declared type says what is left out."""
    is_empty = tokens[max(0, change.new_start - 1) : change.new_start + 2] == [b"<", b">", b"("]
    return is_empty and b"var" not in tokens


def _qualifier_place(piece: Piece, change: Span, adds: bool, names: tuple[Token, ...]) -> Place:
    """`self.` or `util.` comes or goes. In source, each name that it stands before is a decision of its own."""
    name = join(piece.new.tokens[change.new_stop :][:1])
    tokens = piece.new.tokens if adds else piece.old.tokens
    also_bare = any(token == name and before not in ACCESS for before, token in pairwise([b"", *tokens]))
    place = b"qualifier" + b" in part" * also_bare
    return (place + name,) if piece.role == "source" else (place, name, names)


def _text_place(piece: Piece, change: Span, gone: list[Token], come: list[Token]) -> Place:
    """In strings, comments and unknown languages there is no syntax to go by, only the tokens on either hand."""
    changed, tokens = gone + come, piece.new.tokens
    if any(map(is_value, changed)):
        if len(gone) == len(come) == 1 and all(map(_VERSION.fullmatch, changed)):
            return (b"version of " + next(filter(is_name, tokens), b""),)
        return (b"in " + piece.carried(change),)
    is_prose = piece.role in ("docs", "snapshot") or all(map(is_comment, changed))
    if not is_prose and piece.has_syntax and _changes_quoting(tokens, change, changed):
        is_inert = not any(token[:1] == STRING and token[1:2] in b"{$#%\\" for token in tokens)
        return (b"quoting" if is_inert else b"in " + piece.carried(change),)
    computes = not is_prose and any(bare(token) in OPERATORS or bare(token) in b"<>" for token in changed)
    only_signs = piece.role == "source" and not any(map(is_name, changed))
    steers = not is_prose and any(bare(token).lower() in CONTROL_WORDS for token in changed)
    if (computes and (only_signs or not piece.has_syntax)) or steers or piece.fills_a_string(change):
        return (b"in " + piece.carried(change),)
    left, brought = telling(gone), telling(come)
    is_source = not is_prose and piece.role == "source"
    aside = b"aside " if not piece.has_syntax and _COMMENT_LEADER.match(b"".join(tokens[:3])) else b""
    if left and any(map(is_name, come)):
        # A plain word may be a keyword or a setting. Only a compound is surely a name.
        if is_source and not any(map(_COMPOUND.search, left)) and not piece.import_source(change):
            return (aside + piece.word_round(change) + piece.neighbours(change),)
        return (aside,) if aside else _rename_place(piece, change, gone, come, None)
    if is_source:
        return (aside + piece.word_round(change),)
    # Here a slip costs a wrong sentence or a failing test, so it is enough that the same sorts of token adjoin.
    beside = join(tokens[max(0, change.new_start - 1) : change.new_start]), join(tokens[change.new_stop :][:1])
    sorts = b"|".join(b"a" if is_name(token) else b" " if bare(token).isspace() else token for token in beside)
    return b"text " + sorts, piece.word_round(change) if computes or any(map(is_name, changed)) else b"", left + brought


def _changes_quoting(tokens: list[Token], change: Span, changed: list[Token]) -> bool:
    """The quotes or the prefix of a string, which decide what its content means."""
    return QUOTES.issuperset(changed) or (len(changed) == 1 and tokens[change.new_stop :][:1] == [OPEN_QUOTE])


def _rename_place(piece: Piece, change: Span, gone: list[Token], come: list[Token], slot: bytes | None) -> Place:
    """A line that keeps the old name somewhere got only part of the rename."""
    place = b"in part" if any(token in piece.new.tokens for token in gone if is_name(token)) else b""
    context = slot or piece.neighbours(change)
    if piece.role == "source" and piece.is_a_choice(gone, come):
        return (place + context,)
    return place, context, telling(gone) or telling(come)
