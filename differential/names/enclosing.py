"""The declarations round each place in one file, with their kinds and whole names. It runs in a worker."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.declarations import Declaration, DeclarationFinder
from differential.analyse.syntax.parsed import ParsedFile
from differential.languages.naming import Naming
from differential.names.terms import CONSTRUCTOR, Holder, Kind, Qualified
from differential.text import decode

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node

Path = Sequence["Node"]  # From the root down.

NAME_PARTS = re.compile(r"::|[.\\]")
_TEST_MARK = re.compile(rb"(?i)(?:@|\[)(?:\w+::)?(?:\w*test|fact|theory)\w*\b")


class Declared(NamedTuple):
    """A declaration that is in no function."""

    declaration: Declaration
    node: "Node"
    qualified: Qualified
    kind: Kind
    is_member: bool


class Place(NamedTuple):
    """What is round a node, the node included. The outermost comes first."""

    qualified: Qualified
    declared: tuple[Declared, ...] = ()
    holders: tuple[Holder, ...] = ()
    scope: str = ""  # As `Declaration` has it.
    namespace: str = ""  # The start of that, which an outline leaves out.
    is_local: bool = False


class Enclosing:
    def __init__(self, file: ParsedFile, naming: Naming, package: Qualified) -> None:
        self._file, self._language, self._naming = file, file.language, naming
        self._finder = DeclarationFinder(file, [])
        self._places = {file.root.id: Place(package)}

    def at(self, path: Path) -> Place:
        known = next(at for at in range(len(path) - 1, -1, -1) if path[at].id in self._places)
        place = self._places[path[known].id]
        for parent, node in zip(path[known:], path[known + 1 :], strict=False):
            place = self._places[node.id] = self._inside(place, parent, node) if node.child_count else place
        return place

    def declared_by(self, path: Path) -> Declared | None:
        """By the last node."""
        declared = self.at(path).declared
        return declared[-1] if declared and declared[-1].node == path[-1] else None

    def named_at(self, path: Path) -> Declared | None:
        """The one whose name ends with the last node."""
        declared = self.at(path).declared
        if not declared:
            return None
        name = self._language.declared_name(declared[-1].node)
        return declared[-1] if name and name.end_byte == path[-1].end_byte else None

    def _inside(self, place: Place, parent: "Node", node: "Node") -> Place:
        language, is_local = self._language, place.is_local
        if is_local and language.title(node) is None:
            return place
        found = self._finder.declaration(node, parent, place.scope, 0, is_local)
        if found:
            place = self._with_holder(place, found, node)
        elif not is_local and self._naming.is_member(node):
            found = self._finder.declaration(node, parent, place.scope, 0, is_local, is_member=True)
        if found and not (is_local or found.is_titled or self._naming.is_transparent(node)):
            place = self._with_declared(place, found, node)
        elif not is_local and node.type in language.arguments:  # What an unnamed object declares is out of reach.
            place = place._replace(qualified=(*place.qualified, f"({node.start_byte})"))
        return place._replace(is_local=True) if node.type in language.functions and not is_local else place

    def _with_holder(self, place: Place, found: Declaration, node: "Node") -> Place:
        place = place._replace(scope=found.scope) if found.is_scope else place
        if node.type in self._language.namespaces:
            return place._replace(namespace=found.scope + ".")
        name = found.name if found.is_titled else found.scope.removeprefix(place.namespace)
        above = self._file.data[self._file.starts[found.first] : found.offset]
        is_test = found.is_titled or (
            self.kind_of(node) == "function" and (found.name.lower().startswith("test") or _TEST_MARK.search(above))
        )
        return place._replace(holders=(*place.holders, Holder(name, found.scope, found.head, bool(is_test))))

    def _with_declared(self, place: Place, found: Declaration, node: "Node") -> Place:
        language, naming, kind = self._language, self._naming, self.kind_of(node)
        outer, scope = place.declared, place.qualified
        while outer and not naming.holds(outer[-1].node, node):
            outer, scope = outer[:-1], outer[-1].qualified[:-1]
        # A declaration may name what is round it, as in `class A::B` and `void A::b()`.
        named = node.child_by_field_name("name")
        is_whole = named and (node.type in language.namespaces or named.type in naming.qualified_names)
        text = decode(self._file.text(named if is_whole else language.declared_name(node)))
        parts = [*filter(None, (found.owner, *NAME_PARTS.split(re.sub(r"<.*>|\s", "", text))))] or [found.name]
        qualified = (*(() if node.type in naming.global_declarations else scope), *parts)
        is_function = kind in ("function", "prototype")
        if is_function and naming.has_implicit_self and not naming.constructor and qualified[-2:-1] == qualified[-1:]:
            qualified = (*qualified[:-1], CONSTRUCTOR)
        spaces = (language.namespaces | naming.inline_modules) - naming.mixins
        is_nested = any(each.node.type not in spaces for each in outer)
        is_member = is_nested or (len(parts) > 1 and kind != "type") or naming.extended(node) is not None
        return place._replace(qualified=qualified, declared=(*outer, Declared(found, node, qualified, kind, is_member)))

    def kind_of(self, node: "Node") -> Kind:
        language, naming = self._language, self._naming
        if language.extends(node):
            return "extension"
        if node.type in naming.lists_members:
            return "variable"
        if self.function_of(node) or node.type in naming.signatures:
            return "function"
        if naming.is_prototype(node):
            return "prototype"
        is_type = (language.is_declaration(node) or node.type in naming.aliases) and node.type not in naming.constants
        return "type" if is_type or self.is_object(node) else "variable"

    def is_object(self, node: "Node") -> bool:
        """It is a variable whose value is written out with its members."""
        value = node.child_by_field_name("value") if self._naming.objects else None
        is_variable = value is not None and node.type not in self._naming.aliases
        return is_variable and self._file.data.startswith(b"{", value.start_byte if value else 0)

    def function_of(self, node: "Node") -> "Node | None":
        """The node itself, or the function that is its value."""
        value = node.child_by_field_name("value")
        return next((each for each in (node, value) if each and each.type in self._language.functions), None)
