"""Which declarations can be used only through their names. Any other may run although nothing names it."""

import re
from typing import TYPE_CHECKING

from differential.analyse.syntax.declarations import Declaration
from differential.analyse.syntax.signatures import signature_at
from differential.analyse.syntax.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node

# Entry points, names such as `__eq__` and `_missing_`, and operators.
_HOOK = re.compile(r"(?i)w?(?:win|dll)?main|init|_\w+_|__\w+|.*[^\w$?!#-].*")
_BASE_TYPES = re.compile(r"heritage|^base_|_interface_clause|^super|delegation|inheritance|^extends")


def needed_names(tree: Tree, declaration: Declaration) -> tuple[str, ...]:
    """The names without any one of which nothing can use it. There are none if it may be used without a name."""
    if not _needs_its_name(tree, declaration):
        return ()
    if not declaration.owner:
        return (declaration.name,)
    return (declaration.owner,) if _is_public(tree, declaration) else (declaration.name, declaration.owner)


def _needs_its_name(tree: Tree, declaration: Declaration) -> bool:
    language = tree.language
    holders = [node for node in tree.path_to(declaration.offset)[1:] if language.is_declaration(node)]
    if not (declaration.is_whole and holders) or declaration.is_titled:
        return False
    node = holders[-1]
    if language.extends(node):  # Its name is that of a type, without which nothing in it can run.
        return True
    # A resource of Terraform or a table of SQL has its effect by being declared.
    is_code = language.content == "code" or node.type in language.functions
    if not is_code or node.type in language.namespaces or _has_mark_above(tree, declaration):
        return False
    outer = node.parent if node.parent and node.parent.type in language.wrappers else node
    if _HOOK.fullmatch(declaration.name) or _may_be_found_by_a_tool(tree, outer):
        return False
    owners = [each for each in holders[:-1] if each.type not in language.namespaces]
    # A public method may serve an interface or a protocol, and any method may override one that a library calls.
    return not owners or not (_is_public(tree, declaration) or any(map(_has_base_type, owners)))


def _is_public(tree: Tree, declaration: Declaration) -> bool:
    signature = signature_at(tree, declaration.offset)
    return not signature or signature.is_public


def _has_mark_above(tree: Tree, declaration: Declaration) -> bool:
    """An attribute that stands beside its declaration, as in Rust, or a directive such as Go's `//export`."""
    for line in range(declaration.first, declaration.head):
        text = tree.lines[line]
        path = tree.path_to(tree.starts[line] + len(text) - len(text.lstrip()))
        if tree.is_directive_line(line) or any(node.type in tree.language.annotations for node in path):
            return True
    return False


def _may_be_found_by_a_tool(tree: Tree, node: "Node") -> bool:
    """It or a member is decorated, has a base type or is a default export. A C enum is used by its members' names."""
    language = tree.language
    if node.type in language.annotations or node.type in language.used_unnamed or node.type == "default":
        return True
    is_function = node.type in language.functions
    if is_function and tree.text(language.declared_name(node)).lower() == b"main":
        return True
    body = language.body_of(node) if is_function else None
    return _has_base_type(node) or any(_may_be_found_by_a_tool(tree, part) for part in node.children if part != body)


def _has_base_type(node: "Node") -> bool:
    has_field = any(map(node.child_by_field_name, ("superclasses", "trait")))
    return has_field or any(_BASE_TYPES.search(child.type) for child in node.named_children)
