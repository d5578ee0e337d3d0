"""What names/ asks of a language: how it binds, imports and qualifies names. See spec/names.md."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from differential.languages.base import types

if TYPE_CHECKING:
    from tree_sitter import Node

Child = str | int  # Of a node: a field, or the index of a named child.
# What a name gets of a value: all of it, an item, an item if it has any, its member of that name, or who knows what.
Part = Literal["whole", "item", "unwrapped", "member", "first", "other"]

ANY = "*"  # As a child, any. As the name of an import, all that its source offers.
NEXT = "+"  # As the value of a binder, the node after the name.
ROOT = ""  # As the module of an import, the space that holds every package.


class Binder(NamedTuple):
    """A kind of node that gives names their values."""

    name: Child
    value: Child | None = None
    part: Part = "whole"


class Imported(NamedTuple):
    name: str  # As this file knows it.
    module: str | None  # As `Naming.locate` takes it. None where the path starts at a name in scope.
    path: tuple[str, ...] = ()


class Layout(Protocol):
    """The files of a repository."""

    def has(self, path: str) -> bool: ...

    def in_folder(self, folder: str) -> Sequence[str]: ...

    def named(self, name: str) -> Sequence[str]:
        """The paths of the files that have this name."""

    def texts(self, paths: Iterable[str]) -> Mapping[str, bytes]: ...


class Naming:
    """The defaults suit a language like Java."""

    # What holds a top-level name: its file, its folder, or the package that its file declares, if any.
    module: Literal["file", "folder", "package"] = "package"
    package_clause = rb""  # Its group is the package.
    import_statement = rb""  # See `imported`.
    passes_on = rb"\*"  # An import that has this may offer names that it does not spell.
    shared_fixtures = ""  # The file whose fixtures serve all the tests below its folder.
    shared_imports: tuple[str, ...] = ()  # The files whose imports serve all the files below their folder.
    default_export = ""

    has_implicit_self = True  # A bare name can be a member of the type round it.
    has_overloads = True
    overrides_private = False  # A member for which `is_private` holds can be overridden.
    has_outer_methods = False  # As in `void A::b() {}`.
    has_paths_apart = False  # A dot is only for members, and `::` for the rest.
    has_trailing_lambdas = False
    has_methods_apart = False  # A call never means a local variable.
    is_structural = False  # A type implements an interface by having its methods.
    is_hoisted = False  # A closure sees what is bound below it.
    infers_results = False
    constructor = ""  # Its name, unless it has that of its type.
    variable_sign = b""  # Every local has it, and nothing else.
    field_sign = b""  # A name that starts with it is a field of `self`.
    inner_field = rb""  # Where a method declares a field. Its last group is the name.

    # Words
    access = types(".")
    selves = types("this")
    supers = types("super")
    module_words = types("")  # Keywords that `locate_implied` knows.
    vague_types = types("var")  # They say nothing of a value.
    builtin_types = types("")  # Those in lower case, which the grammar takes for names.
    wrappers = types("")  # Generic types that have the members of their argument.
    containers = types("")  # Generic types that hold values of their last argument.
    item_methods = types("")  # Of a container: they give what it holds.
    same_methods = types("")  # Unless they are declared, they give what they are called on.

    # Node types
    members = types("")  # They declare a name, beside the language's `declarations` and `variables`.
    lists_members = types("")  # Declarations that may have several of those.
    signatures = types("")  # Functions with no body, which are not among the language's `functions`.
    constants = types("")  # Variables that are among its `declarations`.
    aliases: Mapping[str, Child] = {}  # Types that stand for this child.
    heritage = types("")  # In a type's declaration, they hold its bases.
    anonymous_types = types("")  # The bodies of types that have no name.
    inline_modules = types("")
    mixins = types("")  # Among the language's `namespaces`, those that a type can include.
    global_declarations = types("")  # No module holds them.
    manifest = ""  # The file at the root of a project, outside which those need an import.
    type_names = types("")  # Names that can only mean a type, and what holds such a name.
    unions = types("")  # They are `choices` only among types.
    qualified_names = types("")  # As the name of a declaration, they say what is round it.
    objects = types("")  # Values that are written out with their members.
    closures = types("")  # Functions that keep the `this` round them.
    creations = types("")  # An anonymous type in one extends what is made.
    assignments = types("")  # They give a value to a variable that was declared without one.
    signed_names = types("")  # They hold `variable_sign` and a name.
    tags = types("")  # They call what they name.
    closing_tags = types("")
    binders: Mapping[str, Binder] = {}
    patterns: Mapping[str, Part] = {}  # They may stand between a binder and its names.
    scopes = types("")  # Beside functions, and blocks unless the language `shares_scope`.
    calls = types("")  # What follows a callee, beside the language's `arguments`.
    casts: Mapping[str, Child] = {}  # Their value is that of this child.
    choices: Mapping[str, tuple[Child, ...]] = {}  # Their value is that of any of these children.
    indexes = types("")
    arrays = types("")
    unwrappers = types("")  # They give what a container holds, and any other value as it is.
    suffixes = types("")  # They hold a dot and a name, but not what is before the dot.
    member_names = types("")  # Names that mean nothing on their own.
    keys: Mapping[str, Child] = {}  # This child names a parameter or a field, and nothing in scope.

    def imported(self, statement: re.Match[bytes]) -> Iterable[Imported]:
        """By default, the group lists paths from the root."""
        return listed(statement[1], ROOT)

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        """Its file or folder, if it is in the repository."""
        return None

    def locate_implied(self, name: str, path: str, layout: Layout) -> str | None:
        """The module that a name means in a file that neither declares nor imports it."""
        return None

    def is_member(self, node: "Node") -> bool:
        return node.type in self.members

    def holds(self, outer: "Node", inner: "Node") -> bool:
        """Of two declarations, one within the other. In `const a = 1, b = 2`, the whole is taken for its first name."""
        return not (outer.type in self.lists_members and self.is_member(inner))

    def is_transparent(self, node: "Node") -> bool:
        """It is a declaration in form alone, and what it holds belongs to the one round it."""
        return False

    def is_prototype(self, node: "Node") -> bool:
        """It declares a function whose body is elsewhere."""
        return False

    def is_private(self, before: bytes, path: str) -> bool:
        """Other files cannot use the declaration. `before` is its line up to its name."""
        return b"private " in before

    def bases(self, node: "Node") -> Iterator["Node"]:
        if node.type in self.aliases:
            yield from children(node, self.aliases[node.type])
        for child in node.named_children:
            if child.type in self.heritage:
                yield from self.bases(child)
            elif node.type in self.heritage:
                yield child

    def extended(self, node: "Node") -> "Node | None":
        """The type to which a function adds a method from outside."""
        return None

    def is_static(self, path: Sequence["Node"]) -> bool | None:
        """Whether the method that is declared or named here belongs to a type itself, and not to its instances.

        None where the two cannot share a name.
        """
        return None

    def takes_fixtures(self, function: "Node") -> bool:
        """Each of its parameters gets the result of the function of that name."""
        return False


def children(node: "Node", which: Child) -> list["Node"]:
    if which == ANY:
        return node.named_children
    if isinstance(which, str):
        return [child for child in node.children_by_field_name(which) if child.is_named]
    named = [child for child in node.named_children if not child.is_extra]
    return [named[which]] if -len(named) <= which < len(named) else []


def listed(text: bytes, module: str | None) -> Iterator[Imported]:
    """The imports in a list such as `a.b.{c as d, e.*}`, whatever parts its names."""
    prefixes: list[list[str]] = [[]]
    words: list[str] = []
    code = re.sub(r"//.*|#.*|/\*(?s:.*?)\*/", "", text.decode(errors="replace"))
    for token in [*re.findall(r"[\w$]+|[{},*]|=>", code), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + words)
        elif token not in (",", "}"):
            words.append(token)
            continue
        elif words:
            has_alias = len(words) > 2 and words[-2] in ("as", "=>")
            path = prefixes[-1] + (words[:-2] if has_alias else words)
            if path[-1] in (ANY, "_"):
                yield Imported(ANY, module, tuple(path[:-1]))
            else:
                path = path[:-1] if path[-1] == "self" and len(path) > 1 else path
                yield Imported(words[-1] if has_alias else path[-1], module, tuple(path))
        if token == "}" and len(prefixes) > 1:
            prefixes.pop()
        words = []


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, each with its last slash, down to the root's empty name."""
    while path:
        path = path.rpartition("/")[0]
        yield path + "/" if path else ""


def shared_depth(one: str, other: str) -> int:
    """How many parts two paths start with alike."""
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return next((at for at, (own, theirs) in enumerate(pairs) if own != theirs), one.count("/") + 1)
