"""What one file says of its names, as plain values that a worker sends and the cache keeps.

A term is an expression cut down to what decides its type. Locals are already replaced, so in

    def f(client: Client):
        client.session().send()

the mention of `send` is `Member(Call(Member(Name("Client"), "session")), "send")`. None stands for what cannot be told.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, Union

from differential.model.kinds import UseKind

# A module or package, and then the declarations round a place: ("shop/client.py", "Client", "send").
Qualified = tuple[str, ...]

MentionUsage = UseKind | Literal["import", "declaration"]

CONSTRUCTOR = "(new)"  # The name of one that is spelt as its type is.


class Name(NamedTuple):
    name: str
    scope: Qualified
    is_type: bool = False


class Member(NamedTuple):
    of: "Term"
    name: str
    is_static: bool = False  # What it is a member of is surely a type or a module.


class Key(NamedTuple):
    """A named argument, which is a field if what is called is a type."""

    callee: "Term"
    name: str


class Call(NamedTuple):
    callee: "Term"
    arguments: int | None = None


class Container(NamedTuple):
    item: "Term"


class Item(NamedTuple):
    """What a container holds."""

    of: "Term"
    or_itself: bool = False  # If it is no container.


class Either(NamedTuple):
    terms: tuple["Term", ...]


class Super(NamedTuple):
    """The bases of a type. It stands for a local type too, which has no definition."""

    bases: tuple["Term", ...]
    overridden: tuple[str, ...] = ()  # The members of a local type.


class Absolute(NamedTuple):
    """A type or a module by its whole name, which needs no search through scopes."""

    qualified: Qualified


class Module(NamedTuple):
    source: str  # As an import spells it.


class Fixture(NamedTuple):
    name: str
    scope: Qualified


LIBRARY = Absolute(("(library)",))  # A literal, or anything else that the repository surely does not declare.

Term = Union[Name, Member, Key, Call, Container, Item, Either, Super, Absolute, Module, Fixture, None]  # noqa: UP007

# An "assigned" field is declared by a method. An "extension" adds to a type, and a "prototype" has its body elsewhere.
Kind = Literal["type", "function", "prototype", "variable", "assigned", "extension"]


class Definition(NamedTuple):
    path: str
    qualified: Qualified
    kind: Kind
    line: int  # Of its name. Lines are zero-based.
    first: int
    stop: int
    is_member: bool = False
    is_private: bool = False
    is_fixture: bool = False
    is_static: bool | None = None  # See `Naming.is_static`.
    value: Term = None  # A variable's, or a function's result.
    bases: tuple[Term, ...] = ()
    owner: Term = None  # The type that it is added to from outside.
    arity: tuple[int, int] | None = None  # The fewest and the most arguments, where that tells functions apart.

    @property
    def name(self) -> str:
        return self.qualified[-1]

    def takes(self, arguments: int | None) -> bool:
        return arguments is None or self.arity is None or self.arity[0] <= arguments <= self.arity[1]

    @property
    def title(self) -> str:
        """As in `Client.send`."""
        return ".".join(self.qualified[-2:]) if self.is_member else self.name

    @property
    def is_function(self) -> bool:
        return self.kind in ("function", "prototype")


class Import(NamedTuple):
    name: str
    scope: Qualified
    term: Term


class Holder(NamedTuple):
    """A declaration that has a mention in it."""

    name: str  # As an outline has it.
    scope: str
    line: int
    is_test_case: bool


class Mention(NamedTuple):
    word: str  # What was asked for. The file may know it by an alias.
    line: int
    column: int  # In bytes.
    term: Term
    usage: MentionUsage
    arguments: int | None
    holders: tuple[Holder, ...]  # The outermost first.
    is_inline_test: bool
    is_static: bool | None

    @property
    def is_of_super(self) -> bool:
        return isinstance(self.term, Member) and isinstance(self.term.of, Super)


class FileNames(NamedTuple):
    package: Qualified = ()
    definitions: tuple[Definition, ...] = ()
    imports: tuple[Import, ...] = ()
    mentions: tuple[Mention, ...] = ()
    covered: tuple[str, ...] = ()  # The names of which it has every definition.


def names_in(term: object) -> Iterator[str]:
    if isinstance(term, Name | Member | Fixture):
        yield term.name
    if isinstance(term, tuple) and not isinstance(term, Name | Absolute | Fixture):
        for part in term:
            yield from names_in(part)


def root_of(term: Term) -> Term:
    """What a path starts from."""
    return root_of(term.of) if isinstance(term, Member) else term
