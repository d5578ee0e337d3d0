"""What a file does with a name, at each place where it stands."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from differential.analyse.syntax.nodes import is_code, is_whole_string
from differential.analyse.syntax.parsed import Bindings, ParsedFile

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node

# What "binds" is local, such as a parameter. What "mentions" is no use: a comment, a string or a key.
Role = Literal["uses", "declares", "binds", "mentions"]

NODES_UP = 4  # Between a name and what declares it.
_NOT_THE_NAME = ("type", "value", "right", "body", "default_value", "return_type", "result")


def is_left_unbound(old: ParsedFile, new: ParsedFile, name: bytes) -> bool:
    """The new version has uses of the name for which only the old one has an import, a declaration or a parameter."""
    before, after = _bindings(old, name), _bindings(new, name)
    return len(after.free) > len(before.free) or (before.is_member and after.follows_dot and not after.is_member)


def is_free_at(file: ParsedFile, name: bytes, start: int) -> bool:
    """It is used at this offset, and nothing in the file binds it there."""
    return not _is_qualified(file, start) and start in _bindings(file, name).free


def is_bound_at(file: ParsedFile, name: bytes, start: int) -> bool:
    """It is imported or declared at this offset, or is a parameter there."""
    language, path = file.language, file.path_to(start)
    if statement := next((node for node in path if node.type in language.imports), None):
        return any(binding.name == name for binding in language.bindings(statement))
    if len(path) < 2 or file.text(path[-1]) != name or file.data.endswith(b"$", 0, start):
        return False
    if file.data.startswith((b".", b"->"), start + len(name)):  # What gets a value is its member.
        return False
    holder = path[-2].type
    if "assignment" in holder and "pattern" not in holder and "enum" not in holder:
        if not language.assignment_declares or holder != "assignment":
            return False
    elif holder in language.entries:
        return False
    return _role(file, path, name, start, _is_qualified(file, start)) in ("binds", "declares")


def _bindings(file: ParsedFile, name: bytes) -> Bindings:
    if name in file.bindings:
        return file.bindings[name]
    language = file.language
    scopes: set[int] = set()
    uses: dict[int, list[Node]] = {}
    is_member = is_used_as_member = False
    for start in file.places_of(name):
        line, path = file.line_of(start), file.path_to(start)
        if not file.has_syntax(line, line + 1):  # In a component's template.
            uses[start] = [file.root]
        elif is_bound_at(file, name, start):
            scope = scope_of(file, path)
            if _is_qualified(file, start) and not any(map(language.is_import, path)):
                is_member = True
            else:
                scopes.add(scope.id)
                is_parameter = any(node.type in language.parameters for node in path)
                is_in_type = scope != file.root and scope.type not in language.functions and not is_parameter
                is_member = is_member or is_in_type or bool(language.receiver(path[-2]))
        elif any(node.type in language.imports for node in path):
            continue
        elif _is_qualified(file, start):
            is_used_as_member = is_used_as_member or is_code(file, path)
        elif _is_use(file, path, name, start):
            # A parameter's type or default is outside its function's scope.
            uses[start] = [node for node, inner in pairwise(path) if inner.type not in language.parameters]
    free = frozenset(start for start, path in uses.items() if scopes.isdisjoint(node.id for node in path))
    file.bindings[name] = Bindings(free, is_member, is_used_as_member)
    return file.bindings[name]


def _is_use(file: ParsedFile, path: Sequence["Node"], name: bytes, start: int) -> bool:
    if not is_code(file, path):  # In Python, a string may be a type or an export.
        is_export = any(file.data.startswith(b"__all__", node.start_byte) for node in path[1:])
        return any(node.type == "type" for node in path) or (is_export and is_whole_string(file, start, name))
    is_key = path[-2].type in file.language.entries and file.language.key_of(path[-2]) == path[-1]
    return not is_key or (path[-2].type, path[-1].type) == ("pair", "identifier")  # A dictionary's key is a value.


def _is_qualified(file: ParsedFile, start: int) -> bool:
    return file.data.endswith((b".", b"->", b"::"), 0, start) and not file.data.endswith(b"..", 0, start)


def scope_of(file: ParsedFile, path: Sequence["Node"]) -> "Node":
    """The function or type in which the name at the end of the path is bound, or else the root."""
    language = file.language
    for node in reversed(path[:-1]):
        if node.type in language.functions or (node.type in language.declarations and language.is_declaration(node)):
            declared = language.declared_name(node) if node.type in language.declarations else None
            if declared is None or declared.end_byte != path[-1].end_byte:
                return node
    return file.root


def _role(file: ParsedFile, path: Sequence["Node"], word: bytes, start: int, is_qualified: bool) -> Role:
    language, name = file.language, path[-1]
    if not is_code(file, path) or file.text(name).lstrip(b":@$") != word:
        return "mentions"
    if file.text(name) != word or file.data[start - 1 : start] == b"$":
        return "binds"  # A variable with a sigil, or a symbol from which a method may be made.
    is_local = any(node.type in language.functions for node in path[:-3])
    holder = path[-2]
    if (
        holder.type.endswith("_list") and holder.parent and holder == holder.parent.child_by_field_name("left")
    ):  # `a, b := …`
        return "binds"
    inner = name
    for node in path[-2 : -NODES_UP - 2 : -1]:
        if language.is_declaration(node) or node.type in language.variables:
            declared = language.declared_name(node)
            if declared and declared.end_byte == name.end_byte and not language.extends(node):
                return "binds" if is_local and not is_qualified and not language.is_declaration(node) else "declares"
        if inner in map(node.child_by_field_name, _NOT_THE_NAME) or inner.end_byte != name.end_byte:
            break
        if node.type in language.entries and language.key_of(node) == name:
            return "mentions" if path[-3].type in language.arguments else "declares"  # A key may name a method.
        is_a_type = "type" in name.type or "type" in inner.type
        if inner == name and language.declares_member(node.type) and not is_a_type:
            return "declares"
        if inner == name and language.binds(node.type) and not is_a_type:
            return "binds"
        if is_qualified and node.type.startswith("assignment") and node.child_by_field_name("left") == inner:
            return "declares" if language.imports_names else "uses"
        inner = node
    return "uses"
