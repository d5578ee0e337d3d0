"""What a piece of a hunk does to its tokens: these go, those come, at this kind of place.

The less an edit says by itself, the more of its place it takes along. A rename takes none; an argument takes
its callee and position; an operator or a value takes its whole statement; a statement takes its neighbours.
"""

import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from rapidfuzz.distance import Indel

from differential.change import Span
from differential.plan import Role
from differential.shapes import places
from differential.shapes.directives import DIRECTIVE
from differential.shapes.side import Side
from differential.shapes.templates import Stretch, template_of
from differential.shapes.tokens import (
    CLOSE_QUOTE,
    END,
    JUMPS,
    OPEN_QUOTE,
    OPENERS,
    OPERATORS,
    STRING,
    Token,
    Tokens,
    bare,
    is_balanced,
    is_comment,
    is_mark,
    is_name,
    is_value,
    join,
    levelled,
)

Answer = TypeVar("Answer")

MOST_TOKENS = 2000  # Aligning is quadratic, and a longer piece is no one statement. It is matched whole.
MOST_EDITS = 24  # With more, the piece was rewritten. It is matched whole.
SHORTEST_TELLING_NAME = 3  # `i`, `r` and `ok` stand for something else in every function.
SELF_EXPLAINING_WORDS = 4  # A comment or a line of prose this long means the same wherever it is put.

_QUOTES = frozenset((OPEN_QUOTE, CLOSE_QUOTE, STRING + b'"', STRING + b"'", STRING + b"`"))
_COMPARISONS = ((b"<",), (b">",), (b"*",), (b"&",))  # Operators too, when one is all that changes.


class Edit(NamedTuple):
    old: bytes  # Joined tokens.
    new: bytes
    place: bytes
    context: bytes = b""  # Part of the place too, unless one of `names` is rare.
    names: tuple[Token, ...] = ()


def edits_of(old: Side, new: Side, span: Span, role: Role) -> tuple[Edit, ...]:
    """Empty if the two sides differ only in format."""
    before, after = old.tokens(span.old_start, span.old_stop), new.tokens(span.new_start, span.new_stop)
    if before == after:
        return ()
    piece = _Piece(
        Stretch(old, before, old.offsets(span.old_start, span.old_stop)),
        Stretch(new, after, new.offsets(span.new_start, span.new_stop)),
        span,
        role,
    )
    return piece.edits()


class _Piece(NamedTuple):
    old: Stretch
    new: Stretch
    span: Span
    role: Role

    def edits(self) -> tuple[Edit, ...]:
        before, after = self.old.tokens, self.new.tokens
        if not before or not after or len(before) + len(after) > MOST_TOKENS:
            return (self._whole(),)
        changes = _changes(before, after)
        gone = [token for change in changes for token in before[change.old_start : change.old_stop]]
        come = [token for change in changes for token in after[change.new_start : change.new_stop]]
        placed = not JUMPS.isdisjoint(gone + come) or any(map(is_mark, gone + come)) or b"\x03goto" in before
        if placed or len(changes) > MOST_EDITS:
            return (self._whole(),)
        rearranges = any(is_name(token) or is_value(token) for token in set(gone) & set(come))
        if rearranges or not all(map(self._is_balanced, changes)):
            return (self._template() if self.old.offsets and self.new.offsets else self._whole(),)
        return tuple(map(self._edit, changes))

    def _is_balanced(self, change: Span) -> bool:
        return not self.new.offsets or all(map(is_balanced, self._tokens(change)))

    def _tokens(self, change: Span) -> tuple[list[Token], list[Token]]:
        return self.old.tokens[change.old_start : change.old_stop], self.new.tokens[change.new_start : change.new_stop]

    def _whole(self) -> Edit:
        """Lines that come, go or are replaced as one."""
        before, after = self.old.tokens, self.new.tokens
        old, new = join(before), join(after)
        place = self._own_place()
        if place is None:
            stretch, first, stop = (self.new, *self.span[2:]) if after else (self.old, *self.span[:2])
            above, below = places.surroundings(stretch.side, first, stop)
            place = b"between %b\n%b" % (above, below)
        # Levels are counted across all three, so that a statement's depth among its neighbours is kept.
        sizes = old.count(b"\n") + 1, new.count(b"\n") + 1
        parts = levelled(b"\n".join((old, new, place))).split(b"\n")
        edge = sizes[0] + sizes[1]
        return Edit(b"\n".join(parts[: sizes[0]]), b"\n".join(parts[sizes[0] : edge]), b"\n".join(parts[edge:]))

    def _own_place(self) -> bytes | None:
        """The place of whole lines whose neighbours do not matter."""
        stretches = [stretch for stretch in (self.old, self.new) if stretch.tokens]
        tokens = self.old.tokens + self.new.tokens
        if self.role == "docs" or all(map(is_comment, tokens)):
            telling = sum(map(is_name, tokens)) >= SELF_EXPLAINING_WORDS
            return b"prose" if telling and not DIRECTIVE.search(b"".join(map(bare, tokens))) else None
        if not all(stretch.offsets for stretch in stretches):
            return None
        sources = _at_each_line(places.import_source, stretches)
        if sources and None not in sources:
            return min(filter(None, sources)) if not any(map(is_mark, tokens)) else b"import"
        if self.role == "test" and _at_each_line(places.in_annotation, stretches) == {True}:
            return None if DIRECTIVE.search(b"".join(map(bare, tokens))) else b"annotation"
        if len(stretches) == 1 and is_balanced(tokens):
            side, _, offsets = stretches[0]
            if not any(map(is_mark, tokens[1:])) and (slot := places.keyed_slot(side, offsets[0])):
                return slot
            if not any(map(is_mark, tokens)):
                return places.argument_slot(side, offsets[0], offsets[-1])
        return None

    def _template(self) -> Edit:
        template = template_of(self.old, self.new)
        change = Span(template.old_at.start, template.old_at.stop, template.new_at.start, template.new_at.stop)
        if not (is_balanced(self.old.tokens) and is_balanced(self.new.tokens)):
            # The other end of a bracket is out of sight, so what the edit takes in is not known.
            if _depth(template.old) != _depth(template.new):
                return self._whole()
        old, new = levelled(join(template.old)), levelled(join(template.new))
        if typed := self._typed(change):
            return Edit(old, new, typed + template.carried)
        replaced = _telling(set(template.old) - set(template.new))
        slot = self._slot(change)
        if replaced:
            return Edit(old, new, b"template", slot or template.carried, replaced)
        return Edit(old, new, slot or template.carried + self._neighbours(change))

    def _edit(self, change: Span) -> Edit:
        gone, come = self._tokens(change)
        old, new = join(gone), join(come)
        left, brought = _telling(gone), _telling(come)
        changed = gone + come
        if any(map(is_comment, changed)) and DIRECTIVE.search(b"".join(map(bare, self.old.tokens + self.new.tokens))):
            return Edit(old, new, b"directive " + self._carried(change))
        is_rename = bool(left) and any(map(is_name, come)) and not self._fills_a_string(change)
        slot = self._slot(change)
        typed = None if slot and not is_rename and b"," in changed else self._typed(change)
        if typed and not (is_rename and len(gone) == 1 and not self._still_stands(gone[0])):
            return Edit(old, new, typed)
        computes = not OPERATORS.isdisjoint(changed) or (tuple(gone) in _COMPARISONS and tuple(come) in _COMPARISONS)
        decides = computes or any(map(is_value, changed))
        if is_rename and not decides:
            in_part = any(name in self.new.tokens for name in left)
            return Edit(old, new, b"in part" if in_part else b"", slot or self._neighbours(change), left)
        if slot and (b"," in changed or (not computes and (not gone or not come or is_rename))):
            return Edit(old, new, slot)
        if decides or self._fills_a_string(change):
            return Edit(old, new, b"in " + self._carried(change))
        if source := self._import(change):
            return Edit(old, new, source)
        return Edit(old, new, self._kind(change), self._neighbours(change), left + brought)

    def _where(self, change: Span) -> tuple[Side, int, int] | None:
        """The bytes of a change: on the new side, unless it only removes."""
        stretch, start, stop = (
            (self.new, *change[2:]) if change.new_stop > change.new_start else (self.old, *change[:2])
        )
        if not stretch.offsets or start == stop:
            return None
        return stretch.side, stretch.offsets[start], stretch.offsets[stop - 1]

    def _slot(self, change: Span) -> bytes | None:
        where = self._where(change)
        return places.argument_slot(*where) if where else None

    def _typed(self, change: Span) -> bytes | None:
        where = self._where(change)
        return (places.typed_name(where[0], where[2]) or places.typed_name(*where[:2])) if where else None

    def _import(self, change: Span) -> bytes | None:
        where = self._where(change)
        return places.import_source(*where[:2]) if where else None

    def _kind(self, change: Span) -> bytes:
        """In strings and plain text there is no syntax to go by, only the tokens on either hand."""
        where = self._where(change)
        if where and not any(token[:1] == STRING for part in self._tokens(change) for token in part):
            return places.enclosing_kind(*where)
        return self._neighbours(change)

    def _fills_a_string(self, change: Span) -> bool:
        """A whole string is a value, not a name."""
        tokens = self.old.tokens
        around = tokens[max(0, change.old_start - 1) : change.old_start] + tokens[change.old_stop : change.old_stop + 1]
        in_text = any(token[:1] == STRING for token in tokens[change.old_start : change.old_stop])
        is_quoted = len(around) == 2 and _QUOTES.issuperset(around)
        return in_text and (is_quoted or not any(token[:1] == STRING for token in around)) and not self._import(change)

    def _still_stands(self, name: Token) -> bool:
        return bool(re.search(rb"(?<!\w)%b(?!\w)" % re.escape(bare(name)), self.new.side.data))

    def _carried(self, change: Span) -> bytes:
        """The rest of the piece; with the lines round it, if that names nothing."""
        before, after = self.new.tokens[: change.new_start], self.new.tokens[change.new_stop :]
        carried = join([*before, b"\n", *after])
        if not _telling(before + after):
            carried += b"\n".join(places.surroundings(self.new.side, *self.span[2:]))
        return levelled(carried)

    def _neighbours(self, change: Span) -> bytes:
        """The tokens on either hand, as far as the nearest name."""
        tokens = self.new.tokens
        start = next((i for i in range(change.new_start - 1, -1, -1) if is_name(tokens[i])), 0)
        stop = next((i + 1 for i in range(change.new_stop, len(tokens)) if is_name(tokens[i])), len(tokens))
        near = [*tokens[start : change.new_start], b"\n", *tokens[change.new_stop : stop]]
        return levelled(join(near)) if any(map(is_name, near)) else self._carried(change)


def _telling(tokens: Tokens | set[Token]) -> tuple[Token, ...]:
    return tuple(sorted({t for t in tokens if is_name(t) and len(bare(t)) >= SHORTEST_TELLING_NAME}))


def _depth(tokens: Tokens) -> int:
    return sum((token in OPENERS) - (token in (b")", b"]", b"}")) for token in tokens)


def _at_each_line(ask: Callable[[Side, int], Answer], stretches: list[Stretch]) -> set[Answer]:
    """The answers for the first token of each line of code, up to the first that is no."""
    answers = set()
    for side, tokens, offsets in stretches:
        line = -1
        for token, offset in zip(tokens, offsets, strict=True):
            if not is_comment(token) and token != END and side.line_of(offset) != line:
                line = side.line_of(offset)
                answers.add(answer := ask(side, offset))
                if not answer:
                    return answers
    return answers


def _changes(before: list[Token], after: list[Token]) -> list[Span]:
    """The ranges of tokens that differ."""
    changes: list[Span] = []
    for tag, *bounds in Indel.opcodes(before, after).as_list():
        if tag != "equal":
            change = Span(*bounds)
            if changes and changes[-1].old_stop == change.old_start and changes[-1].new_stop == change.new_start:
                last = changes.pop()
                change = Span(last.old_start, change.old_stop, last.new_start, change.new_stop)
            changes.append(change)
    for index, change in enumerate(changes):
        room_before = change.old_start - (changes[index - 1].old_stop if index else 0)
        room_after = (changes[index + 1].old_start if index + 1 < len(changes) else len(before)) - change.old_stop
        changes[index] = _slid(change, before, after, room_before, room_after)
    return changes


def _slid(change: Span, before: list[Token], after: list[Token], room_before: int, room_after: int) -> Span:
    """In `f(a)` → `f(a.b, a)`, what was put in is `a.b,` rather than `.b, a`."""
    if change.old_start == change.old_stop:
        tokens, start, stop = after, change.new_start, change.new_stop
    elif change.new_start == change.new_stop:
        tokens, start, stop = before, change.old_start, change.old_stop
    else:
        return change
    low = high = 0
    while low > -room_before and tokens[start + low - 1] == tokens[stop + low - 1]:
        low -= 1
    while high < room_after and tokens[start + high] == tokens[stop + high]:
        high += 1
    if low == high:
        return change

    def fitness(shift: int) -> tuple[bool, bool, bool]:
        inside = tokens[start + shift : stop + shift]
        return is_balanced(inside), inside[-1] == b",", inside[0] == b","

    shift = max(range(low, high + 1), key=fitness)
    return Span(*(bound + shift for bound in change))
