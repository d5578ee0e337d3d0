"""From a node of one file to its term. It runs in a worker, and visits only the nodes that it is asked about."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.parsed import ParsedFile
from differential.languages.naming import ANY, NEXT, Binder, Naming, children
from differential.names.enclosing import Declared, Enclosing, Path
from differential.names.terms import (
    LIBRARY,
    Absolute,
    Call,
    Container,
    Either,
    Fixture,
    Item,
    Member,
    Name,
    Qualified,
    Super,
    Term,
)
from differential.text import decode, places_of

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node

MOST_NODES = 60  # For one term. A longer chain of calls and locals seldom keeps its types.

TYPE_FIELDS = ("type", "return_type", "returns", "result")
_NOT_BOUND = ("type", "key", "right", "size", "condition")  # The fields of a pattern that bind nothing.
# Nodes that say nothing of a type.
_ASIDE = re.compile(r"comment|lifetime|modifier|qualifier$|(?:mutable|access)_specifier|^(?:try_operator|bang)$")
_TYPE_ARGUMENTS = re.compile(r"type_argument|template_argument|^type_parameter$")
_QUOTED_TYPE = re.compile(r"[\w.]+")


class Binding(NamedTuple):
    """A place where a name gets a value."""

    path: Path  # To the name.
    at: int  # Where the binder is on the path.
    binder: Binder | None  # None for a declaration.


class _Local(NamedTuple):
    binding: Binding
    scope: "Node"
    start: int  # The byte from which it is in force.


class Expressions:
    def __init__(
        self, file: ParsedFile, naming: Naming, enclosing: Enclosing, is_imported: Callable[[int], bool]
    ) -> None:
        self.file, self.language, self.naming = file, file.language, naming
        self.calls = file.language.arguments | naming.calls
        self._enclosing, self._is_imported = enclosing, is_imported
        self._locals: dict[tuple[bytes, int], list[_Local]] = {}
        self._room = 0

    def text(self, node: "Node | None") -> str:
        return decode(self.file.text(node))

    def scope_of(self, path: Path) -> Qualified:
        """A type's bases are named outside it, and so is a variable's value."""
        bases = (at for at, node in enumerate(path) if node.type in self.naming.heritage and self._is_type(path[:at]))
        declared = self._enclosing.at(path[: next(bases, len(path) + 1) - 1]).declared
        holders = [each.qualified for each in declared if each.kind != "variable"]
        return holders[-1] if holders else self._enclosing.at(path[:1]).qualified

    def _is_type(self, path: Path) -> bool:
        declared = self._enclosing.declared_by(path)
        return declared is not None and declared.kind == "type"

    def begin(self) -> "Expressions":
        """Before each term."""
        self._room = MOST_NODES
        return self

    # Expressions and types

    def term(self, node: "Node | None", is_type: bool = False) -> Term:
        self._room -= 1
        if node is None or self._room < 0 or node.type in self.language.functions:
            return None
        naming, kind = self.naming, node.type
        if kind in self.language.strings:
            return self._quoted_type(node) if is_type else LIBRARY
        if not (node.is_named or kind.isalpha()):
            return None
        if not node.named_child_count:
            return self._leaf(node, is_type)
        if kind in self.language.unparsed_arguments:
            return Call(self.term(node.prev_named_sibling)) if self.call_of(node.prev_named_sibling) else None
        if kind in naming.casts:
            inner = next(iter(children(node, naming.casts[kind])), None)
            return self.term(inner, is_type or naming.casts[kind] == "type")
        if kind in naming.choices or (is_type and kind in naming.unions):
            options = (each for which in naming.choices.get(kind, (ANY,)) for each in children(node, which))
            return Either(tuple(self.term(each, is_type) for each in options))
        parts = [each for each in node.named_children if not _ASIDE.search(each.type)]
        return self._compound(node, parts, is_type) if parts else None

    def _compound(self, node: "Node", parts: list["Node"], is_type: bool) -> Term:
        naming, kind = self.naming, node.type
        if kind in naming.arrays:
            return Container(self.term(node.child_by_field_name("element") or parts[-1], is_type))
        if kind in naming.unwrappers:
            return Item(self.term(parts[0]), or_itself=True)
        if kind in naming.indexes:
            is_generic = is_type or self.text(parts[0]).rpartition(".")[2].istitle()
            return self._generic(parts[0], parts[1:]) if is_generic else Item(self.term(parts[0]))
        called = next((at for at, each in enumerate(parts) if at and each.type in self.calls), None)
        if called:
            callee = parts[called - 1]
            callee = parts[called - 2] if _TYPE_ARGUMENTS.search(callee.type) else callee
            term = self.term(callee, is_type)
            if isinstance(term, Super) or self.file.text(parts[called]).startswith(b"["):
                return term if isinstance(term, Super) else Item(term)
            # A closure after the brackets belongs to the same call.
            is_trailing = isinstance(term, Call) and self.file.text(parts[called]).startswith(b"{")
            return term if is_trailing else Call(term, self.count(parts[called]))
        if len(parts) > 1 and _TYPE_ARGUMENTS.search(parts[-1].type):
            return self._generic(parts[-2], parts[-1].named_children, is_type)
        if kind in self.language.lists or kind in self.language.blocks:
            return None
        is_qualified = parts[-1].type in naming.suffixes or self._operator_before(parts[-1])
        return self.term(parts[-1], is_type) if len(parts) == 1 or is_qualified else None

    def _generic(self, base: "Node", arguments: Sequence["Node"], is_type: bool = True) -> Term:
        term = self.term(base, is_type)
        name = term.name if isinstance(term, Name | Member) else ""
        arguments = [each for each in arguments if not _ASIDE.search(each.type)]
        if arguments and name in self.naming.wrappers:
            return Either(tuple(self.term(each, True) for each in (arguments if name == "Union" else arguments[:1])))
        if arguments and name in self.naming.containers:
            is_keyed = re.search("(?i)map|dict|record", name)
            return Container(self.term(arguments[-1 if is_keyed else 0], True))
        return term

    def _quoted_type(self, node: "Node") -> Term:
        found = _QUOTED_TYPE.match(self.text(node).lstrip("\"'"))
        if not found or self.naming.default_export:  # There it is the type of one string.
            return LIBRARY
        first, *rest = found[0].split(".")
        return members(Name(first, self.scope_of(self.file.path_to(node.start_byte)), True), rest)

    def _leaf(self, node: "Node", is_type: bool) -> Term:
        naming, text, path = self.naming, self.text(node), self.file.path_to(node.start_byte)
        if node.type in self.language.unparsed_arguments:
            return Call(self.term(node.prev_named_sibling), 0) if self.call_of(node.prev_named_sibling) else None
        if qualified := self.member_term(path, is_type):
            return qualified
        if text in naming.vague_types and is_type:
            return None
        is_module = text in naming.module_words and self.file.data.startswith(b"::", node.end_byte)
        if is_module and (module := self.inline_module(text, path)):
            return module
        if text in naming.supers:
            return self.own_type(path, wants_bases=True)
        if text in naming.selves and not is_module:
            return self.own_type(path)
        if naming.field_sign and text.startswith(naming.field_sign.decode()):
            return Member(self.own_type(path), text)
        if not (self.language.is_name(node.type) or is_module):
            return None if node.type in self.language.lists else LIBRARY
        if local := self.locals_at(path):
            terms = tuple(map(self.bound_term, local))
            return terms[0] if len(terms) == 1 else Either(terms)
        if naming.variable_sign and self.file.data.endswith(naming.variable_sign, 0, node.start_byte):
            return None
        return Name(text, self.scope_of(path), is_type or node.type in naming.type_names)

    def member_term(self, path: Path, is_type: bool = False) -> Member | None:
        """If the name at the end of the path follows a dot."""
        leaf, at = path[-1], len(path) - 1
        while at > 1 and (
            path[at - 1].start_byte == path[at].start_byte or path[at - 1].type in self.naming.signed_names
        ):
            at -= 1
        operator = self._operator_before(path[at])
        if not operator:
            return None
        node, sign = operator, self.text(operator)
        if path[at - 1].type in self.naming.suffixes:
            while not node.prev_sibling and node.parent:
                node = node.parent
        receiver = node.prev_sibling
        while receiver and (receiver.type in ("?", "!") or _ASIDE.search(receiver.type)):
            receiver = receiver.prev_sibling
        is_static = sign in ("::", "\\")
        if receiver is None and is_static:
            return None
        return Member(self.term(receiver, is_type), self.text(leaf), is_static or is_type)

    def _operator_before(self, node: "Node") -> "Node | None":
        start = node.start_byte
        if self.file.data[max(start - 200, 0) : start].rstrip()[-1:] not in b".:>\\":  # Far quicker than the tree.
            return None
        before = node.prev_sibling
        return (
            before
            if before and before.end_byte - before.start_byte <= 3 and self.text(before) in self.naming.access
            else None
        )

    def call_of(self, node: "Node | None") -> "Node | None":
        """The arguments, if what ends with this node is called."""
        while node:
            after = node.next_named_sibling
            while after and _TYPE_ARGUMENTS.search(after.type):
                node, after = after, after.next_named_sibling
            if after:
                is_next = self.file.data[node.end_byte : after.start_byte].strip() in (b"", b"!", b"?.")
                return after if is_next and after.type in self.calls else None
            parent = node.parent
            node = parent if parent and parent.end_byte == node.end_byte else None
        return None

    def count(self, arguments: "Node") -> int | None:
        """None where it does not tell overloads apart, or cannot be told."""
        if not self.naming.has_overloads or arguments.type in self.language.unparsed_arguments:
            return None
        if arguments.named_child_count == 1 and arguments.named_children[0].type in self.calls:
            return self.count(arguments.named_children[0])
        after = self.file.data[arguments.end_byte : arguments.end_byte + 2].lstrip(b" ")[:1]
        has_lambda = self.naming.has_trailing_lambdas and after in (b"{", b"(")
        if has_lambda or arguments.type not in self.language.arguments:
            return None
        if any(each.type in self.language.annotations for each in arguments.named_children):
            return None  # The build may leave one out.
        return sum(not each.is_extra for each in arguments.named_children)

    # The type round a place

    def inline_module(self, word: str, path: Path) -> Term:
        """What `self` or `super` means at the start of a path, in a module that has no file of its own."""
        declared = self._enclosing.at(path).declared
        modules = [each.qualified for each in declared if each.node.type in self.naming.inline_modules]
        if not modules or word not in ("self", "super"):
            return None
        return Absolute(modules[-1] if word == "self" else modules[-1][:-1])

    def own_type(self, path: Path, wants_bases: bool = False) -> Term:
        declarations = {each.node.id: each for each in self._enclosing.at(path).declared}
        is_in_method = wants_bases  # Only a method of an object has it for `this`.
        for node, parent in pairwise(reversed(path)):
            declared = declarations.get(node.id)
            is_in_method = is_in_method or (
                node.type in self.language.functions and node.type not in self.naming.closures
            )
            if not is_in_method and (
                node.type in self.naming.objects or (declared and self._enclosing.is_object(node))
            ):
                continue
            if declared and not wants_bases and (owner := self.owner_of(declared)):
                return owner
            if declared and declared.kind in ("type", "extension"):
                return Super(self.bases(node)) if wants_bases else Absolute(declared.qualified)
            if not declared and (self.language.extends(node) or self.is_local_type(node)):
                return Super(self.bases(node)) if wants_bases else self._local_type(node)
            is_named = self.language.is_declaration(parent) or parent.id in declarations
            if node.type in self.naming.anonymous_types and not is_named:
                is_new = parent.type in self.naming.creations
                return Super((self.term(parent),) if is_new else self.bases(parent))
        return None

    def _local_type(self, node: "Node") -> Super:
        body = self.language.body_of(node)
        members = (each.child_by_field_name("definition") or each for each in (body.named_children if body else ()))
        return Super(self.bases(node), tuple(self.text(self.language.declared_name(each)) for each in members))

    def is_local_type(self, node: "Node") -> bool:
        return node.type in self.language.declarations and "class" in node.type

    def owner_of(self, declared: Declared) -> Term:
        """The type to which it adds from outside."""
        node = declared.node
        if declared.kind == "extension":
            named = node.child_by_field_name("name") or node.child_by_field_name("type")
            return self.term(named, True) if self.text(named) not in self.naming.selves else None
        return self.term(extended, True) if (extended := self.naming.extended(node)) else None

    def bases(self, node: "Node") -> tuple[Term, ...]:
        found = (each for each in self.naming.bases(node) if each.type not in self.naming.keys)
        named = (each for each in found if not (_ASIDE.search(each.type) or _TYPE_ARGUMENTS.search(each.type)))
        return tuple(self.term(each, True) for each in named if each.type not in self.calls)

    # Bindings

    def binding_at(self, path: Path) -> Binding | None:
        """If the name at the end of the path is declared there, or gets a value."""
        language, naming, leaf = self.language, self.naming, path[-1]
        for at in range(len(path) - 2, -1, -1):
            node, inner = path[at], path[at + 1]
            binder = naming.binders.get(node.type)
            if binder and inner in children(node, binder.name):
                is_value = binder.name == ANY and inner == leaf == self._value(Binding(path, at, binder))
                is_constant = binder.name == "pattern" and node.type in naming.scopes and self.text(leaf)[:1].isupper()
                return None if is_value or is_constant else Binding(path, at, binder)
            if node.type in language.declarations and language.is_declaration(node) and not language.extends(node):
                return Binding(path, at, None) if language.declared_name(node) == leaf else None
            if node.type not in naming.patterns or inner in map(node.child_by_field_name, _NOT_BOUND):
                return None
        return None

    def locals_at(self, path: Path) -> list[Binding]:
        """Those that the bare name at the end of the path may mean: the latest, and the one that declared its type."""
        naming, leaf = self.naming, path[-1]
        if naming.variable_sign and not self.file.data.endswith(naming.variable_sign, 0, leaf.start_byte):
            return []
        start, is_type = leaf.start_byte, leaf.type in naming.type_names
        in_scope = [
            each
            for each in self._locals_named(self.file.text(leaf), path[1])
            if each.scope.start_byte <= start < each.scope.end_byte
            and (not is_type or each.binding.path[-1].type == leaf.type or "type" in each.binding.path[-2].type)
            and (each.start <= start or self._is_hoisted(each, start))
        ]
        if not in_scope or (naming.has_methods_apart and self.call_of(leaf) and in_scope[-1].binding.binder):
            return []
        innermost = max(each.scope.start_byte for each in in_scope)
        rivals = [each for each in in_scope if each.scope.start_byte == innermost]
        latest = next((each for each in reversed(rivals) if each.start <= start), rivals[0]).binding
        first = rivals[0].binding
        is_rebound = self.language.assignment_declares and first != latest and self._declared_type(first)
        return [latest, first] if is_rebound else [latest]

    def _is_hoisted(self, local: _Local, offset: int) -> bool:
        path, at, binder = local.binding
        if binder is None:
            return True
        is_in_header = any(each.type in self.language.parameters for each in path[at - 1 : at + 1])
        return self.naming.is_hoisted and not is_in_header

    def _locals_named(self, name: bytes, statement: "Node") -> list[_Local]:
        """In one statement of the top level."""
        key = name, statement.id
        if key not in self._locals:
            self._locals[key] = []
            for start in self.places_of(name, statement):
                path = self.file.path_to(start)
                is_name = path[-1].end_byte == start + len(name) and path[-1].start_byte == start
                binding = self.binding_at(path) if is_name else None
                if binding and not (self._is_imported(start) or self._enclosing.named_at(path)):
                    parts = (path[-1], self._value(binding), self._declared_type(binding))
                    stop = max(each.end_byte for each in parts if each)
                    self._locals[key].append(_Local(binding, self._scope_of_binding(binding), stop))
        return self._locals[key]

    def places_of(self, name: bytes, node: "Node") -> Iterator[int]:
        """Where it stands in the node as a word that follows no dot."""
        data = self.file.data
        found = places_of(name, data, node.start_byte, node.end_byte)
        return (at for at in found if not data.endswith(b".", 0, at) or data.endswith(b"..", 0, at))

    def _scope_of_binding(self, binding: Binding) -> "Node":
        language, (path, at, binder) = self.language, binding
        has_block_scope = not (language.assignment_declares or self.naming.variable_sign)
        is_named_by_it = binder is None or (binder.name == "name" and path[at].type in language.functions)
        parameters = None
        for node in reversed(path[: at if is_named_by_it else at + 1]):
            parameters = parameters or (node if node.type in language.parameters else None)
            if node.type in language.functions or node.type in self.naming.scopes:
                return node
            if has_block_scope and node.type in language.blocks:
                return parameters or node  # Those of a prototype reach no further.
            if node.type in language.declarations and language.body_of(node):
                return node
        return path[0]

    def _value(self, binding: Binding) -> "Node | None":
        path, at, binder = binding
        if binder is None or binder.value is None:
            return None
        if binder.value == NEXT:
            return path[at + 1].next_named_sibling if self.text(path[at + 1].next_sibling) == "=" else None
        value = next(iter(children(path[at], binder.value)), None)
        return value if value != path[at + 1] or (binder.name == ANY and value == path[-1]) else None

    def _declared_type(self, binding: Binding) -> "Node | None":
        path, at, _ = binding
        top = at - 1 if path[at].type.endswith("declarator") else at
        holders = (node for node in reversed(path[top:-1]) if self.naming.patterns.get(node.type, "whole") == "whole")
        found = next(filter(None, (self.type_in(node, path[-1]) for node in holders)), None)
        return None if found is None or self.text(found) in ("var", "auto") else found

    def type_in(self, node: "Node", name: "Node") -> "Node | None":
        """The type that the node gives to its name."""
        fields = filter(None, map(node.child_by_field_name, TYPE_FIELDS))
        after = (each for each in node.named_children if each.start_byte >= name.end_byte)
        loose = (each for each in after if each.type in self.language.type_nodes or each.type.endswith("_type"))
        return next(fields, None) or next(loose, None)

    def bound_term(self, binding: Binding) -> Term:
        path, at, binder = binding
        if binder is None:
            return self._local_type(path[at]) if self.is_local_type(path[at]) else None
        if declared := self._declared_type(binding):
            term = self.term(declared, True)
        elif value := self._value(binding) or self._assigned_later(binding):
            term = self._part(self.term(value), binder.part, path[at + 1])
        elif path[at].type in self.language.parameters and self.naming.takes_fixtures(path[at - 1]):
            term = Item(Call(Fixture(self.text(path[-1]), self.scope_of(path)[:-1])), or_itself=True)
        else:
            return None
        for node, inner in zip(path[at + 1 : -1], path[at + 2 :], strict=True):
            part = self.naming.patterns[node.type]
            if part == "first":  # In a loop, an index comes before the item.
                part = "whole" if inner in children(node, 1 if binder.part == "item" else 0) else "other"
            term = self._part(term, part, inner)
        return term

    def _part(self, term: Term, part: str, pattern: "Node") -> Term:
        if part == "member":
            return Member(term, self.text(next(iter(children(pattern, 0)), pattern)))
        if part in ("item", "unwrapped"):
            return Item(term, or_itself=part == "unwrapped")
        return term if part == "whole" else None

    def _assigned_later(self, binding: Binding) -> "Node | None":
        """As in `let app; beforeEach(() => { app = new App() })`."""
        if binding.path[binding.at].type not in self.naming.members or not self.naming.assignments:
            return None
        for start in self.places_of(self.file.text(binding.path[-1]), self._scope_of_binding(binding)):
            path = self.file.path_to(start)
            if path[-2].type in self.naming.assignments and path[-2].start_byte == start:
                return path[-2].child_by_field_name("right")
        return None


def members(term: Term, names: Sequence[str]) -> Term:
    for name in names:
        term = Member(term, name, is_static=True)
    return term
