"""An edit is some tokens that go and some that come. Its context is what must also match for it to be repeated."""

from enum import StrEnum
from typing import Literal, NamedTuple

from differential.model.change import Span
from differential.model.tokens import Token

# "tokens": a few inside a statement. "template": a rearrangement, with holes. "lines": whole lines, or whole imports.
Form = Literal["tokens", "template", "lines"]


class Fact(StrEnum):
    """Something that can be measured at an edit. syntax/facts.py measures each."""

    NODE = "node"  # The kind of syntax node: a variable, a member, a key, a string, a comment.
    HOLDER = "holder"  # The kind of node that holds the lines, and the first line of each `if` or loop round it.
    NEIGHBOURS = "neighbours"  # The kinds of the nodes above and below.
    SURROUNDINGS = "surroundings"  # The statement above and the statement below, in full.
    STATEMENT = "statement"  # The rest of the statement, and its surroundings if that names nothing.
    KEYS = "keys"  # The first lines of the keys, calls and branches that hold the edit.
    LINES = "lines"  # The three lines above and the three below.
    TIES = "ties"  # What about its place could make it wrong. See analyse/syntax/ties.py.
    UNBOUND = "unbound"  # The names that it brings, and that the file does not bind there.
    PATH = "path"  # The names of those keys, calls and branches.
    DECLARATION = "declaration"  # The names of the functions, types, object or section that hold it.
    ANNOTATIONS = "annotations"  # The annotations of its declaration, in order.
    IMPORT = "import"  # The module that a list of names is imported from.
    TYPED = "typed"  # What is declared with the type, and in which function.
    ARGUMENT = "argument"  # The callee and the position of the edit, if it is an argument.
    CALL = "call"  # The callee and the position of the argument that the edit is in.
    NEAREST_NAMES = "nearest_names"  # The nearest identifier on each side.
    NAME_BEFORE = "name_before"  # The nearest identifier before it.
    TOKEN_BEFORE = "token_before"
    TOKEN_AFTER = "token_after"
    ADJACENT_KINDS = "adjacent_kinds"  # Whether the token on each side is a word or a space, or which sign it is.
    WORD = "word"  # The rest of the word, from space to space.
    OWNER = "owner"  # The callee, key or variable that is given the string or the list.
    LEFTOVER = "leftover"  # Whether the old form also stays on the line, or in its context.
    REUSE = "reuse"  # Whether what is added names something from the rest of the line.
    HOLES = "holes"  # The expressions that a template rearranges.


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
