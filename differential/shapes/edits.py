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
    COMMENT,
    END,
    HOLE,
    JUMPS,
    KEYWORD,
    OPEN_QUOTE,
    OPERATORS,
    SEPARATOR,
    STRING,
    Token,
    Tokens,
    bare,
    depth_of,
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
_SAME_TYPE = re.compile(rb"\x03dyn|<\x1f'\x1f_\x1f>")  # Rust's two ways to spell out what was implied.
_QUALIFIER = re.compile(rb"(?:\x03?[\w$]+\x1f(?:\.|::|->)\x1f?)+")
_VERSION = re.compile(rb"\d+(?:\.\d+){2,}")  # Too long to be the same number by chance.
# In tests, nothing outside depends on them.
_MODIFIERS = frozenset(KEYWORD + word for word in b"public private protected internal final static pub".split())
_BRACING = {(HOLE + b"1",), (b"{", HOLE + b"1", b"}")}  # Braces come or go round one statement.
_COMPARISONS = ((b"<",), (b">",), (b"*",), (b"&",))  # Operators too, when one is all that changes.


Place = tuple[bytes, bytes, tuple[Token, ...]]  # The last three fields of an edit.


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
        if len(before) + len(after) <= MOST_TOKENS and (imports := self._imports()):
            return imports
        if not before or not after or len(before) + len(after) > MOST_TOKENS:
            return (self._whole(),)
        changes = _changes(before, after)
        gone = [token for change in changes for token in before[change.old_start : change.old_stop]]
        come = [token for change in changes for token in after[change.new_start : change.new_stop]]
        jumps = not JUMPS.isdisjoint(gone + come) or KEYWORD + b"goto" in before
        restructures = any(map(is_mark, gone + come))
        if jumps or len(changes) > MOST_EDITS:
            return (self._whole(),)
        rearranges = any(is_name(token) or is_value(token) for token in set(gone) & set(come))
        if restructures or rearranges or not all(map(self._is_balanced, changes)):
            has_syntax = self.old.offsets and self.new.offsets
            return ((self._template(restructures) if has_syntax else None) or self._whole(),)
        return tuple(map(self._edit, changes))

    def _imports(self) -> tuple[Edit, ...]:
        """Whole imports that come and go. Each is an edit, since where it stands among the others means nothing."""
        stretches = [stretch for stretch in (self.old, self.new) if stretch.tokens]
        marks = [sum(map(is_mark, stretch.tokens)) for stretch in (self.old, self.new)]
        if marks[0] == marks[1] or not all(stretch.offsets and is_mark(stretch.tokens[0]) for stretch in stretches):
            return ()
        if None in _at_each_line(places.import_source, stretches):
            return ()
        gone, come = (_statements(stretch.tokens) for stretch in (self.old, self.new))
        return (*(Edit(one, b"", b"import") for one in gone), *(Edit(b"", one, b"import") for one in come))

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
            return min(filter(None, sources))
        if self.role == "test" and _at_each_line(places.in_annotation, stretches) == {True}:
            return None if DIRECTIVE.search(b"".join(map(bare, tokens))) else b"annotation"
        if len(stretches) == 2 and _replaces_in_place(self.old.tokens, self.new.tokens):
            return b"in place"
        if len(stretches) == 1 and is_balanced(tokens):
            side, _, offsets = stretches[0]
            if owner := places.declarations_slot(side, offsets[0], offsets[-1]):
                return owner
            if not any(map(is_mark, tokens[1:])) and (slot := places.keyed_slot(side, offsets[0])):
                return slot
            if not any(map(is_mark, tokens)):
                return places.argument_slot(side, offsets[0], offsets[-1])
        return None

    def _template(self, restructures: bool) -> Edit | None:
        before, after = self.old.tokens, self.new.tokens
        # Where the other end of a bracket is out of sight, what the edit takes in is not known.
        if depth_of(before) != depth_of(after):
            return None
        # Statements may be regrouped only by an edit that trades one construct for another.
        only_braces = all(token in (b"{", b"}", END) or is_mark(token) for token in set(before) ^ set(after))
        trades = _telling(set(before) - set(after)) and sum(map(is_mark, after)) <= sum(map(is_mark, before))
        if restructures and not ((trades or only_braces) and is_balanced(before) and is_balanced(after)):
            return None
        template = template_of(self.old, self.new)
        change = Span(template.old_at.start, template.old_at.stop, template.new_at.start, template.new_at.stop)
        old, new = levelled(join([*template.old, b"\n\n", *template.new])).partition(b"\n\n")[::2]
        old, new = old.rstrip(SEPARATOR), new.lstrip(SEPARATOR)
        if {tuple(t for t in part if not is_mark(t) and t != END) for part in template[:2]} == _BRACING:
            return Edit(old, new, b"braces after " + join(after[: change.new_start][-1:]))
        if restructures and not (trades and template.carried):
            return None
        if not restructures and (typed := self._typed(change)):
            return Edit(old, new, typed + template.carried)
        replaced = _telling(set(template.old) - set(template.new))
        slot = self._slot(change)
        if not (OPERATORS - {b"!"}).isdisjoint(template.new):  # An operator binds with what stands next to it.
            return Edit(old, new, slot or self._neighbours(change), template.carried, replaced)
        if replaced:
            return Edit(old, new, b"template", slot or template.carried, replaced)
        if slot and b"!" not in template.old + template.new:
            return Edit(old, new, slot)
        return Edit(old, new, template.carried + self._neighbours(change))

    def _edit(self, change: Span) -> Edit:
        gone, come = self._tokens(change)
        is_text = not self.new.offsets or all(token[:1] in (STRING, COMMENT) for token in gone + come)
        if gone + come == [b"\r"]:
            return Edit(join(gone), join(come), b"line end")
        return Edit(join(gone), join(come), *(self._text_place if is_text else self._code_place)(change, gone, come))

    def _code_place(self, change: Span, gone: list[Token], come: list[Token]) -> Place:
        changed, left, brought = gone + come, _telling(gone), _telling(come)
        computes = not OPERATORS.isdisjoint(changed) or (tuple(gone) in _COMPARISONS and tuple(come) in _COMPARISONS)
        decides = computes or any(map(is_value, changed))
        if self._is_directive(changed):
            return b"directive " + self._carried(change), b"", ()
        if _SAME_TYPE.fullmatch(join(changed)) or (not come and self._empties_type_arguments(change)):
            return b"spelling", b"", ()
        if not (gone and come) and _QUALIFIER.fullmatch(join(changed)):
            return b"qualifier", join(self.new.tokens[change.new_stop :][:1]), left + brought
        is_rename = bool(left or (brought and any(map(is_name, gone)))) and any(map(_is_word, come))
        slot = self._slot(change)
        typed = self._typed(change)
        # A type that is renamed is gone from the file. One that stays was chosen against at this site.
        if typed and not (is_rename and left and not any(map(self._stands, left))):
            return typed, b"", ()
        if is_rename and not decides:
            return self._rename_place(change, left or brought, slot)
        if slot and (b"," in changed or (not computes and (not gone or not come or is_rename or slot[:1] == b"p"))):
            return slot, b"", ()
        if decides:
            return b"in " + self._carried(change), b"", ()
        if source := self._import(change):
            return source, b"", ()
        if self.role == "test" and _MODIFIERS.issuperset(changed):
            return b"modifier", b"", ()
        where = self._where(change)
        return places.enclosing_kind(*where) if where else b"", self._neighbours(change), left + brought

    def _text_place(self, change: Span, gone: list[Token], come: list[Token]) -> Place:
        """In strings, comments and unknown languages there is no syntax to go by, only the tokens on either hand."""
        changed, left, brought = gone + come, _telling(gone), _telling(come)
        if self._is_directive(changed):
            return b"directive " + self._carried(change), b"", ()
        if len(changed) == 2 and all(_VERSION.fullmatch(bare(token)) for token in changed):
            return b"version", b"", ()
        if any(map(is_value, changed)) or self._fills_a_string(change):
            return b"in " + self._carried(change), b"", ()
        is_prose = self.role in ("docs", "snapshot") or all(map(is_comment, changed))
        if not is_prose and not self.new.offsets and not OPERATORS.isdisjoint(changed):
            return b"in " + self._carried(change), b"", ()
        if left and any(map(is_name, come)):
            return self._rename_place(change, left, None)
        if not (is_prose or self.role == "test"):
            return self._word_round(change), b"", ()
        # Here a slip costs a wrong sentence or a failing test, so it is enough that the same sorts of token adjoin.
        tokens = self.new.tokens
        beside = (tokens[max(0, change.new_start - 1) : change.new_start], tokens[change.new_stop : change.new_stop + 1])
        sorts = b"|".join(b"a" if is_name(t) else b" " if bare(t).isspace() else t for side in beside for t in side or [b""])
        says_more = any(map(is_name, changed)) or (not is_prose and not OPERATORS.isdisjoint(map(bare, changed)))
        return b"text " + sorts, self._word_round(change) if says_more else b"", left + brought

    def _rename_place(self, change: Span, names: tuple[Token, ...], slot: bytes | None) -> Place:
        in_part = any(token in self.new.tokens for token in filter(is_name, self._tokens(change)[0]))
        return b"in part" if in_part else b"", slot or self._neighbours(change), names

    def _is_directive(self, changed: list[Token]) -> bool:
        has_comment = any(map(is_comment, changed))
        return has_comment and bool(DIRECTIVE.search(b"".join(map(bare, self.old.tokens + self.new.tokens))))

    def _empties_type_arguments(self, change: Span) -> bool:
        return self.new.tokens[max(0, change.new_start - 1) : change.new_start + 2] == [b"<", b">", b"("]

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
        """An edit that brings the declared name along with its type needs no other tie to it."""
        where = self._where(change)
        typed = (places.typed_name(where[0], where[2]) or places.typed_name(*where[:2])) if where else None
        if typed is None or (typed[0] and any(typed[0] in part for part in self._tokens(change))):
            return None
        return b"type of %b in %b" % typed

    def _import(self, change: Span) -> bytes | None:
        where = self._where(change)
        return places.import_source(*where[:2]) if where else None

    def _fills_a_string(self, change: Span) -> bool:
        """A whole string is a value, not a name."""
        tokens = self.old.tokens
        around = tokens[max(0, change.old_start - 1) : change.old_start] + tokens[change.old_stop : change.old_stop + 1]
        in_text = any(token[:1] == STRING for token in tokens[change.old_start : change.old_stop])
        is_quoted = len(around) == 2 and _QUOTES.issuperset(around)
        return in_text and (is_quoted or not any(token[:1] == STRING for token in around)) and not self._import(change)

    def _stands(self, name: Token) -> bool:
        return bool(re.search(rb"(?<!\w)%b(?!\w)" % re.escape(bare(name)), self.new.side.data))

    def _carried(self, change: Span) -> bytes:
        """The rest of the piece; with the lines round it, if that names nothing."""
        before, after = self.new.tokens[: change.new_start], self.new.tokens[change.new_stop :]
        carried = join([*before, b"\n", *after])
        if not _telling(before + after):
            carried += b"\n".join(places.surroundings(self.new.side, *self.span[2:]))
        return levelled(carried)

    def _word_round(self, change: Span) -> bytes:
        """The rest of the word that a change is in, from space to space; or else the word on either hand."""
        tokens = self.new.tokens

        def ends_word(token: Token) -> bool:
            is_code = bool(self.new.offsets) and token[:1] not in (STRING, COMMENT)
            return is_code or token in _QUOTES or bare(token).isspace()

        start = next((i + 1 for i in range(change.new_start - 1, -1, -1) if ends_word(tokens[i])), 0)
        stop = next((i for i in range(change.new_stop, len(tokens)) if ends_word(tokens[i])), len(tokens))
        word = [*tokens[start : change.new_start], b"\n", *tokens[change.new_stop : stop]]
        return join(word) if _telling(word) else self._neighbours(change)

    def _neighbours(self, change: Span) -> bytes:
        """The tokens on either hand, as far as the nearest name."""
        tokens = self.new.tokens
        start = next((i for i in range(change.new_start - 1, -1, -1) if is_name(tokens[i])), 0)
        stop = next((i + 1 for i in range(change.new_stop, len(tokens)) if is_name(tokens[i])), len(tokens))
        near = [*tokens[start : change.new_start], b"\n", *tokens[change.new_stop : stop]]
        return levelled(join(near)) if any(map(is_name, near)) else self._carried(change)


def _is_word(token: Token) -> bool:
    return is_name(token) or token[:1] == KEYWORD


def _telling(tokens: Tokens | set[Token]) -> tuple[Token, ...]:
    return tuple(sorted({t for t in tokens if is_name(t) and len(bare(t)) >= SHORTEST_TELLING_NAME}))


def _replaces_in_place(before: list[Token], after: list[Token]) -> bool:
    """Whole statements give way to no more of them. What stood there is then place enough."""
    gone, come = set(before) - set(after), set(after) - set(before)
    is_traded = len(_telling(gone)) > 1 and bool(_telling(come)) and JUMPS.isdisjoint(gone | come)
    no_more = sum(map(is_mark, after)) <= sum(map(is_mark, before))
    return is_traded and no_more and is_balanced(before) and is_balanced(after)


def _statements(tokens: list[Token]) -> list[bytes]:
    """Each keeps its level: an import inside a function or a condition is not one at the top."""
    starts = [at for at, token in enumerate(tokens) if is_mark(token)]
    return [join(tokens[start:stop]) for start, stop in zip(starts, [*starts[1:], len(tokens)], strict=False)]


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
