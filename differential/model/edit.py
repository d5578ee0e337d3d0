"""An edit is some tokens that go and some that come. Its context is what must also match for it to be repeated."""

from enum import StrEnum
from typing import Literal, NamedTuple

from differential.model.change import Span
from differential.model.tokens import Token

# "tokens": a few inside a statement. "template": a rearrangement, with holes. "lines": whole lines, or whole imports.
Form = Literal["tokens", "template", "lines"]


class Fact(StrEnum):
    """Something that can be measured at an edit. syntax/facts.py measures each."""

    NODE = "node"
    HOLDER = "holder"
    NEIGHBOURS = "neighbours"
    SURROUNDINGS = "surroundings"
    STATEMENT = "statement"
    KEYS = "keys"
    PATH = "path"
    DECLARATION = "declaration"
    ANNOTATIONS = "annotations"
    IMPORT = "import"
    TYPED = "typed"
    ARGUMENT = "argument"
    CALL = "call"
    NEAREST_NAMES = "nearest_names"
    NAME_BEFORE = "name_before"
    TOKEN_BEFORE = "token_before"
    TOKEN_AFTER = "token_after"
    ADJACENT_KINDS = "adjacent_kinds"
    WORD = "word"
    OWNER = "owner"
    LEFTOVER = "leftover"
    REUSE = "reuse"
    HOLES = "holes"


class Slot(NamedTuple):
    """A position in a list of arguments or parameters."""

    callee: bytes | None  # None for a parameter.
    position: int | bytes  # Counted from 0, or a keyword.


Value = bytes | bool | Slot | tuple[Token, ...] | None


class Context(NamedTuple):
    rule: str  # The row of edits/rules.py that chose the facts.
    facts: tuple[tuple[Fact, Value], ...]

    def get(self, fact: Fact) -> Value:
        return next((value for name, value in self.facts if name is fact), None)


Rewrite = tuple[tuple[Token, ...], tuple[Token, ...]]  # What goes and what comes, wherever that is.


class Edit(NamedTuple):
    old: tuple[Token, ...]
    new: tuple[Token, ...]
    form: Form
    at: Span  # Among the tokens of its site.
    holes: tuple[tuple[Token, ...], ...] = ()  # What fills each hole of a template here.
    context: Context | None = None  # With none, it repeats nothing.

    @property
    def rewrite(self) -> Rewrite:
        return self.old, self.new

    def fact(self, fact: Fact) -> Value:
        return self.context.get(fact) if self.context else None
