"""How a declaration is used: its kind, signature and parameters, whether it is public, and by which names."""

import re
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.declarations import Declaration
from differential.analyse.syntax.nodes import without_comments
from differential.analyse.syntax.tree import Tree
from differential.model.kinds import DeclarationKind
from differential.text import decode

if TYPE_CHECKING:
    from tree_sitter import Node

DEEPEST_PARAMETERS = 3  # Below their declaration: `const f = (x) => …` and C's `int *f(x)` have them this deep.

_START_OF_VALUE = re.compile(rb"\s*(?:[{=;]|\Z)")
_LAYOUT = re.compile(r"(?<=[(\[<]) |,? (?=[)\]])|,(?=[)\]])|\s*(?:[:;{\\]|=>?)\Z")
_PARAMETER = re.compile(rb"\A(?!void\Z)\S*[^\W_]\S*\Z")  # Not `*`, `_` or a pattern.

# Entry points, names such as `__eq__` and `_missing_`, and operators.
_HOOK = re.compile(
    r"(?i)w?(?:win|dll)?main|init|_\w+_|__\w+|.*[^\w$?!#-].*"
    r"|(?:read|write)(?:Object|Resolve|Replace)"  # Java's serialization.
    r"|\w+_missing\??|included|extended|prepended|inherited"  # Ruby's.
)
_BASE_TYPES = re.compile(r"heritage|^base_|_interface_clause|^super|delegation|inheritance|^extends")


class Signature(NamedTuple):
    kind: DeclarationKind
    text: str  # On one line, from the start of the line with its name up to its body or value.
    stop: int  # The line after its last.
    parameters: tuple[str, ...]
    is_public: bool
    is_namespace: bool


def signature_at(tree: Tree, offset: int) -> Signature | None:
    """Of the declaration whose name starts at this byte."""
    language, path = tree.language, tree.path_to(offset)
    holders = [node for node in path[1:] if language.is_declaration(node) or node.type in language.variables]
    if not holders:
        return None
    node = holders[-1]
    outer = node.parent if node.parent and node.parent.type in language.wrappers else node
    start = max(outer.start_byte, tree.starts[tree.line_of(offset)])
    parameters = parameters_of(tree, node) if _may_be_called(tree, node) else None
    owner = parameters[0] if parameters else node
    if body := language.body_of(node) or language.body_of(owner) or owner.child_by_field_name("value"):
        stop = body.start_byte
    else:
        after = max([path[-1].end_byte, *(each.end_byte for each in (parameters[1] if parameters else ()))])
        stop = next(_START_OF_VALUE.finditer(tree.data, after, max(after, node.end_byte))).start()
    header = without_comments(tree, node, start, max(stop, path[-1].end_byte))
    names = (tree.text(language.declared_name(each) or each) for each in (parameters[1] if parameters else ()))
    is_function = bool(parameters) or node.type in language.functions
    kind: DeclarationKind = "function" if is_function else "variable" if node.type in language.variables else "type"
    words = tree.data[outer.start_byte : offset]
    return Signature(
        "type" if is_function and "class" in node.type else kind,
        _LAYOUT.sub("", " ".join(decode(header).split())),
        tree.line_of(start + max(len(tree.data[start:stop].rstrip()) - 1, 0)) + 1,
        tuple(decode(name) for name in dict.fromkeys(names) if _PARAMETER.search(name)),
        language.is_public(tree.text(path[-1]), words, is_member=len(holders) > 1),
        node.type in language.namespaces or bool(language.naming and node.type in language.naming.inline_modules),
    )


def _may_be_called(tree: Tree, node: "Node") -> bool:
    """A variable whose value holds a function somewhere is not one."""
    return tree.language.is_declaration(node) or not any(sign in tree.text(node) for sign in b"={")


def parameters_of(tree: Tree, node: "Node", depth: int = DEEPEST_PARAMETERS) -> "tuple[Node, list[Node]] | None":
    """The node that takes parameters, and each of them."""
    language, body = tree.language, tree.language.body_of(node)
    children = [child for child in node.named_children if child != body and child.type not in language.blocks]
    listed = node.child_by_field_name("parameters") or next(
        (c for c in children if c.type in language.parameters), None
    )
    if listed:
        return node, [each for each in listed.named_children if each.type not in language.comments]
    if loose := [child for child in children if child.type == "parameter"]:
        return node, loose
    inner = (child for child in children if depth > 1 and child.type.endswith(("declarator", "function", "expression")))
    return next(filter(None, (parameters_of(tree, child, depth - 1) for child in inner)), None)


def needed_names(tree: Tree, declaration: Declaration) -> tuple[str, ...]:
    """The names without any one of which nothing can use it. There are none if it may run though unnamed."""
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
