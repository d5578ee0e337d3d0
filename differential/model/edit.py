"""An edit is some tokens that go and some that come. Its context is what must also match for it to be repeated."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, NamedTuple

from differential.model.change import Span
from differential.model.tokens import (
    CLOSE_QUOTE,
    END,
    HOLE,
    OPEN_QUOTE,
    OPERATORS,
    START,
    Token,
    Tokens,
    bare,
    depth_of,
    is_text,
)
from differential.text import decode, shorten

# "tokens": a few inside a statement. "template": a rearrangement, with holes. "lines": whole lines.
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
    rule: str  # The row of edits/context_rules.py that chose the facts.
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


# Tokens and edits, as a person would write them

LONGEST_SUMMARY = 90
LEAD = 4  # Tokens that are kept before the first difference.

_TIGHT = (b"!", b"~", b"?.", b"++", b"--")  # Operators that are written without spaces.
_WORD_PAIR = re.compile(rb"[\w$][\w$\"]")


def spell(tokens: Tokens, width: int = 48, *, letters: bool = False) -> str:
    """On one line. A template's holes are $1 and $2, or with `letters` x and y."""
    text = b""
    for token in tokens:
        if token in (OPEN_QUOTE, CLOSE_QUOTE):
            written = b'"'
        elif token[:1] in (START, END):
            written = b" "
        elif token[:1] == HOLE and token[1:].isdigit():
            written = (letters and b"xyz"[int(token[1:]) - 1 :][:1]) or b"$" + token[1:]
        elif token in (b"=", b"=>", b":=") or (token in OPERATORS and token not in _TIGHT):
            written = b" " + bare(token) + b" "
        elif token in (b",", b":"):
            written = bare(token) + b" "
        else:
            written = bare(token)
        apart = not is_text(token) and _WORD_PAIR.match(text[-1:] + written[:1])
        text += b" " + written if apart else written
        if len(text) > 8 * width:
            break
    return shorten(" ".join(decode(text).split()), width)


def describe(rewrite: Rewrite, *, letters: bool = False) -> str:
    """Empty for a change of nothing but space."""
    gone, come = rewrite
    closing = (b")",) * min(depth_of(gone), depth_of(come))  # A template stops short of the bracket that both share.
    before, after = spell(gone + closing, letters=letters), spell(come + closing, letters=letters)
    shared = next((at for at, pair in enumerate(zip(gone, come, strict=False)) if pair[0] != pair[1]), 0)
    if before == after and before.endswith("…") and shared > LEAD:  # They differ beyond what a summary has room for.
        return "…" + describe((gone[shared - LEAD :], come[shared - LEAD :]), letters=letters)
    if before and after:
        return f"{before} → {after}" if before != after else f"the layout of {before}"
    what = (after or before).strip(" ,") or "commas"
    return f"Add {what}" if after else f"Remove {what}" if before else ""


def summary_of(rewrites: Iterable[Rewrite], *, letters: bool = False) -> str:
    described = filter(None, dict.fromkeys(describe(rewrite, letters=letters) for rewrite in rewrites))
    return shorten(", ".join(described) or "White space", LONGEST_SUMMARY)
