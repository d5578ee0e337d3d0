"""Some old lines beside the new ones that they became, and what can be asked of a change within them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from differential.edits import places
from differential.model.change import Span
from differential.model.plan import Role
from differential.model.tokens import ACCESS, COMMENT, QUOTES, STRING, Token, bare, has_words, is_name, join, levelled
from differential.syntax.directives import DIRECTIVE
from differential.syntax.languages import DATA
from differential.syntax.parsed import ParsedFile, Stretch

SHORTEST_TELLING_NAME = 3  # `i`, `r` and `ok` stand for something else in every function.

# Operators and jumps, in the languages that spell them as names or have no grammar here.
CONTROL_WORDS = frozenset((b"and", b"not", b"break", b"continue", b"return", b"exit", b"goto", b"else", b"unless"))
# As a place: the context counts unless the change itself renames the declaration of one of the names.
IF_REDECLARED = b"if redeclared"
_HERE = b"\n"  # Stands for the change among the tokens round it.


class Edit(NamedTuple):
    old: bytes  # Joined tokens.
    new: bytes
    place: bytes
    context: bytes = b""  # Part of the place too, unless one of `names` is rare.
    names: tuple[Token, ...] = ()


@lru_cache(maxsize=1 << 16)
def _tells(token: Token) -> bool:
    return is_name(token) and len(bare(token)) >= SHORTEST_TELLING_NAME and bare(token).lower() not in CONTROL_WORDS


def telling(tokens: Iterable[Token]) -> tuple[Token, ...]:
    """The names that are long enough to mean one thing."""
    return tuple(sorted(set(filter(_tells, tokens))))


class Piece(NamedTuple):
    """In its methods, a `change` is a span of its tokens."""

    old: Stretch
    new: Stretch
    span: Span
    role: Role

    @property
    def has_syntax(self) -> bool:
        return self.new.side.language is not None

    def tokens(self, change: Span) -> tuple[list[Token], list[Token]]:
        return self.old.tokens[change.old_start : change.old_stop], self.new.tokens[change.new_start : change.new_stop]

    def is_directive(self) -> bool:
        return bool(DIRECTIVE.search(b"".join(map(bare, self.old.tokens + self.new.tokens))))

    def where(self, change: Span) -> tuple[ParsedFile, int, int] | None:
        """The first and last token's offsets: on the new side, unless the change only removes."""
        adds = change.new_stop > change.new_start
        stretch, start, stop = (self.new, *change[2:]) if adds else (self.old, *change[:2])
        if not stretch.offsets or start == stop:
            return None
        return stretch.side, stretch.offsets[start], stretch.offsets[stop - 1]

    def slot(self, change: Span) -> bytes | None:
        where = self.where(change)
        return places.argument_slot(*where) if where else None

    def import_source(self, change: Span) -> bytes | None:
        where = self.where(change)
        return places.import_source(*where[:2]) if where else None

    def typed(self, change: Span) -> bytes | None:
        """An edit that brings the declared name along with its type needs no other tie to it."""
        where = self.where(change)
        typed = (places.typed_name(where[0], where[2]) or places.typed_name(*where[:2])) if where else None
        if typed is None or any(typed[0] in part for part in self.tokens(change)):
            return None
        return b"type of %b in %b" % typed

    def fills_a_string(self, change: Span) -> bool:
        """A whole string is a value, not a name."""
        tokens, start, stop = self.old.tokens, change.old_start, change.old_stop
        if start == stop or tokens[start][:1] != STRING:
            return False
        if self.old.side.dialect in DATA and b":" in tokens[stop : stop + 2]:  # A key is a name.
            return False
        around = tokens[max(0, start - 1) : start] + tokens[stop : stop + 1]
        is_quoted = len(around) == 2 and QUOTES.issuperset(around)
        return (is_quoted or not any(token[:1] == STRING for token in around)) and not self.import_source(change)

    def is_a_choice(self, gone: list[Token], come: list[Token]) -> bool:
        """Both names were in the file and both still are. So this is no rename: one was chosen over the other."""
        old_stays = any(self.new.side.has_word(bare(name)) for name in telling(gone))
        return old_stays and all(self.old.side.has_word(bare(name)) for name in filter(is_name, come))

    def carried(self, change: Span) -> bytes:
        """The rest of the piece, and what it is part of. Where either names nothing, also the lines round it."""
        rest = [*self.new.tokens[: change.new_start], _HERE, *self.new.tokens[change.new_stop :]]
        above = self.owners()
        is_placed = self.role != "source" or (self.has_syntax and all(map(has_words, above[-1:])))
        if not (is_placed and any(map(_tells, rest))):
            above += places.surroundings(self.new.side, *self.span[2:])
        return levelled(_HERE.join((join(rest), *above)))

    def owners(self) -> list[bytes]:
        return places.owners(self.new.side, self.new.offsets[0]) if self.new.offsets and self.role == "source" else []

    def neighbours(self, change: Span) -> bytes:
        """The tokens on either hand, as far as the nearest name; in code, to the end of its dotted chain."""
        tokens, start, stop = self.new.tokens, change.new_start, change.new_stop
        while start > 0 and not is_name(tokens[start := start - 1]):
            pass
        while stop < len(tokens) and not is_name(tokens[(stop := stop + 1) - 1]):
            pass
        while self.has_syntax and stop + 1 < len(tokens) and tokens[stop] in ACCESS:
            stop += 2
        near = [*tokens[start : change.new_start], _HERE, *tokens[change.new_stop : stop]]
        return levelled(join(near)) if is_name(near[0]) or is_name(near[-1]) else self.carried(change)

    def word_round(self, change: Span) -> bytes:
        """In text: the rest of the word that a change is in, from space to space; or else its neighbours."""
        tokens, start, stop = self.new.tokens, change.new_start, change.new_stop
        while start > 0 and self._is_in_word(tokens[start - 1]):
            start -= 1
        while stop < len(tokens) and self._is_in_word(tokens[stop]):
            stop += 1
        word = [*tokens[start : change.new_start], _HERE, *tokens[change.new_stop : stop]]
        return join(word) if any(map(_tells, word)) else self.neighbours(change)

    def _is_in_word(self, token: Token) -> bool:
        is_text = not self.has_syntax or token[:1] in (STRING, COMMENT)
        return is_text and token not in QUOTES and not bare(token).isspace()
