"""Questions about the nodes round some bytes of a file."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from differential.analyse.syntax.tree import Tree, children_in
from differential.model.edit import Slot

if TYPE_CHECKING:
    from tree_sitter import Node

OWNER_BYTES = 120  # How far before a bracket or a quote its owner's name is sought.

_LAST_WORD = re.compile(rb"(?<![\w$])([\w$]+)\W*\Z")
_TYPE_ARGUMENTS = re.compile(rb"<[\w\s,.:?<>]*>\Z")
_NAMED = re.compile(rb"\w\s*[(=:]?\s*\Z")
_BLANK_LINE = re.compile(rb"\n[ \t\r]*\n")
_FIRST_WORD = re.compile(rb"\W*(\w*)([.\[]?)")


def enclosing(tree: Tree, first: int, last: int) -> list["Node"]:
    """The path to the smallest named node that holds both bytes."""
    path = tree.path_to(first)
    stop = len(path)
    while stop > 1 and (path[stop - 1].end_byte <= last or not path[stop - 1].is_named):
        stop -= 1
    return path[:stop]


def to_string(tree: Tree, offset: int) -> list["Node"]:
    """The path to the string that holds this byte. Empty if none does."""
    path = tree.path_to(offset)
    found = (at for at, node in enumerate(path, 1) if node.type in tree.language.strings and node.is_named)
    return path[: next(found, 0)]


def is_in_docstring(tree: Tree, offset: int) -> bool:
    """In its prose. A doctest is run."""
    path = to_string(tree, offset)
    if not (path and tree.language.is_docstring(path)):
        return False
    return not is_in_doctest(tree.data[path[-1].start_byte : tree.starts[tree.line_of(offset) + 1]])


def is_in_doctest(text: bytes) -> bool:
    """Of the last line of this text. A doctest runs from its prompt to the next blank line."""
    return b">>>" in text and b">>>" in _BLANK_LINE.split(text)[-1]


def is_key(tree: Tree, offset: int) -> bool:
    language = tree.language
    entry = next((node for node in reversed(tree.path_to(offset)) if node.type in language.entries), None)
    key = language.key_of(entry) if entry else None
    return key is not None and key.start_byte <= offset < key.end_byte


def name_before(tree: Tree, node: "Node") -> bytes:
    """The callee of a list of arguments, or the variable or key that a literal is given to."""
    opener = next((child for child in node.children[:2] if child.type == "("), node)
    before = tree.data[max(0, opener.start_byte - OWNER_BYTES) : opener.start_byte]
    found = _LAST_WORD.search(_TYPE_ARGUMENTS.sub(b"", before))
    return found[1] if found else b""


def slot_at(tree: Tree, first: int, last: int) -> Slot | None:
    """If these bytes start and end directly in one list of arguments or parameters: whose, and at which position."""
    language, path = tree.language, tree.path_to(first)
    lists = (at for at, node in enumerate(path) if node.type in language.arguments or node.type in language.parameters)
    at = max(lists, default=None)
    if at is None or not path[at].start_byte < first <= last < path[at].end_byte:
        return None
    node, inner = path[at], path[at + 1 : at + 2]
    key = language.key_of(inner[0]) if inner and inner[0].type in language.entries else None
    is_keyword_value = key is not None and inner[0].children[-1].start_byte == first
    if inner and inner[0].start_byte != first and not is_keyword_value:
        return None
    position = tree.text(key) if is_keyword_value else tree.commas_before(node, first)
    return Slot(None if node.type in language.parameters else name_before(tree, node), position)


def call_round(tree: Tree, offset: int) -> Slot | None:
    """The slot of the argument that holds this byte, if one does within its statement."""
    language = tree.language
    for parent, node in reversed(list(pairwise(tree.path_to(offset)))):
        if node.type in language.blocks:
            break
        if parent.type in language.commands:
            return Slot(tree.text(parent.child_by_field_name("name")), b"")
        if parent.type in language.arguments:
            return slot_at(tree, node.start_byte, node.start_byte)
    return None


def keys_over(tree: Tree, offset: int) -> tuple[bytes, ...]:
    """The first line of each key, call or branch that holds this byte, up to the nearest declaration.

    A member of a list, or a call over several lines, is also known by the first thing in it.
    """
    language, path, firsts = tree.language, tree.path_to(offset), set()
    for parent, node in reversed(list(pairwise(path))):
        if node.type in language.declarations and language.content == "code":
            break
        if node.type not in language.blocks | language.wrappers | language.strings:
            firsts.add(tree.line_of(node.start_byte))
        if node.type in language.arguments or node.type in language.sequences or parent.type in language.sequences:
            is_list = node.type in language.sequences and node.type not in language.variables
            named = node.named_children[: 2 if node.type in language.variables else 1]
            firsts.update(tree.line_of(child.start_byte) for child in named if not is_list)
    return tuple(tree.lines[first].strip() for first in sorted(firsts) if first < tree.line_of(offset))


def key_path(tree: Tree, path: Sequence["Node"]) -> tuple[bytes, ...]:
    """The keys and variables that lead to the end of a path."""
    language = tree.language
    holders = (node for node in path if node.type in language.entries or node.type in language.variables)
    return tuple(
        tree.text(language.key_of(n) if n.type in language.entries else language.declared_name(n)) for n in holders
    )


def has_name(tree: Tree, literal: "Node") -> bool:
    """A row of a table, or what a function returns, belongs to nothing that could be named."""
    found = _NAMED.search(tree.data, max(0, literal.start_byte - OWNER_BYTES), literal.start_byte)
    return found is not None and tree.language.is_name(tree.path_to(found.start())[-1].type)


def declarations_over(tree: Tree, offset: int) -> tuple[bytes, ...]:
    """The names of the functions, types and tests that hold this byte."""
    language = tree.language
    names = list(language.object_name(tree.path_to(offset)))
    for node in tree.path_to(offset):
        is_annotation = node.type in language.annotations
        while node.type in language.annotations and (annotated := node.next_named_sibling):
            node = annotated
        if language.is_declaration(node) or (is_annotation and node.type in language.variables):
            names += [language.receiver(node), tree.text(language.declared_name(node))]
        else:
            names.append(language.title(node) or b"")
    return tuple(filter(None, names))


def import_over(tree: Tree, offset: int) -> bytes | None:
    """If this byte is in an import: the module that its names come from, where it lists several."""
    language = tree.language
    for node in tree.path_to(offset):
        if node.child_count and node.type in language.imports:
            source = language.import_source(node)
            is_listed = (
                source is not None and node.start_byte < offset and not source.start_byte <= offset < source.end_byte
            )
            return tree.text(source) if is_listed else b""
    return b"" if any(node.type in language.import_groups for node in tree.path_to(offset)) else None


def typed_name(tree: Tree, offset: int) -> tuple[bytes, bytes] | None:
    """If this byte is in the type of a declaration: what is declared, and in which function."""
    language, path = tree.language, tree.path_to(offset)
    for index in range(len(path) - 1, 0, -1):
        node, parent = path[index], path[index - 1]
        if node.type in language.blocks:
            return None
        if language.is_type(node, parent):
            outer = next((each for each in reversed(path[: index - 1]) if each.type in language.declarations), None)
            return tree.text(language.declared_name(parent)), tree.text(outer and language.declared_name(outer))
    return None


def annotations_round(tree: Tree, offset: int) -> list["Node"]:
    """Those of the nearest declaration or statement that holds this byte, or of the one that it is about."""
    language = tree.language
    for parent, node in reversed(list(pairwise(tree.path_to(offset)))):
        if node.type in language.annotations or parent.type in language.blocks:
            siblings = [child for child in parent.named_children if child.type not in language.comments]
            start = stop = siblings.index(node) if node in siblings else 0
            while start and siblings[start - 1].type in language.annotations:
                start -= 1
            while stop < len(siblings) and siblings[stop].type in language.annotations:
                stop += 1
            inside = (each for child in node.named_children for each in (child, *child.named_children))
            return siblings[start:stop] + [each for each in inside if each.type in language.annotations]
    return []


def expressions_in(tree: Tree, node: "Node", low: int, high: int) -> Iterator[tuple[int, int]]:
    """The bytes of each node in this range that could fill a hole of a template."""
    language = tree.language
    if node.type in language.unparsed_arguments:
        start = None
        for child in node.children:
            if child.type in (",", "(", ")", "[", "]", "{", "}"):
                if start is not None:
                    yield start, child.start_byte
                start = None
            elif start is None:
                start = child.start_byte
    for _, child in children_in(node, low, high):
        if child.is_named:
            if child.type not in language.arguments and child.type not in language.parameters:
                yield child.start_byte, child.end_byte
            if child.type not in language.strings:
                yield from expressions_in(tree, child, low, high)


def kind_of(tree: Tree, node: "Node") -> bytes:
    """What sort of neighbour a node is. A statement that runs is also known by its first word."""
    language = tree.language
    if node.type in language.comments:
        return b"directive" if tree.is_directive(node, tree.line_of(node.start_byte)) else b"comment"
    inner = unwrapped(tree, node)
    if inner.type in language.imports or inner.type in language.import_groups:
        return b"import" if is_free_import(tree, inner) else b"import-fixed"
    if language.is_declaration(inner) or language.title(node) is not None:
        return b"declaration"
    if inner.type in language.strings and language.is_docstring([node, inner]):
        return b"docstring"
    word = _FIRST_WORD.match(tree.data, node.start_byte, node.end_byte)
    assert word
    # `a.b = 1` is no variable of this file.
    is_plain = inner.type in language.entries or (inner.type in language.variables and not word[2])
    if is_plain or not language.is_statement(node.type, False):
        return inner.type.encode()
    return b"%b %b" % (inner.type.encode(), word[1])


def is_for_effect(tree: Tree, statement: "Node") -> bool:
    """The import runs code, and the file never names what it brings."""
    names = tree.language.names_to_use(statement)
    return names is not None and not any(is_named(tree, name) for name in names)


def is_named(tree: Tree, name: bytes) -> bool:
    """Outside imports and comments. A string may name it, as in `__all__`, and so may a component's template."""
    language = tree.language
    for start in tree.places_of(name):
        if not tree.has_syntax(tree.line_of(start), tree.line_of(start) + 1):
            return True
        path = tree.path_to(start)
        if any(node.type in language.imports or node.type in language.comments for node in path):
            continue
        is_member = tree.data.endswith(b".", 0, start) and not tree.data.endswith(b"...", 0, start)
        if (language.is_name(path[-1].type) and not is_member) or is_whole_string(tree, start, name):
            return True
    return False


def is_whole_string(tree: Tree, start: int, name: bytes) -> bool:
    string = to_string(tree, start)
    return bool(string) and tree.text(string[-1])[1:-1] == name


def is_free_import(tree: Tree, node: "Node") -> bool:
    """Its place among other imports is a matter of style, and no comment on or above it says otherwise."""
    language = tree.language
    if node.type in language.import_groups:
        return True
    if is_for_effect(tree, node):
        return False
    before, after = node.prev_named_sibling, node.next_named_sibling
    first, stop = tree.lines_over(node.start_byte, node.end_byte)
    if after and after.type in language.comments and after.start_byte < tree.starts[stop]:
        return False
    if before and before.type in language.comments and tree.line_of(before.end_byte - 1) == first - 1:
        return bool(
            tree.data[tree.starts[tree.line_of(before.start_byte)] : before.start_byte].strip()
        ) and language.is_sortable(node)
    while before and before.type in language.comments:
        before = before.prev_named_sibling
    return language.is_sortable(node) and not (before and before.type in language.annotations)


def runs(kind: bytes) -> bool:
    """Of what `kind_of` gives: it is a statement that runs."""
    return b" " in kind


def nearest_kind(tree: Tree, siblings: Sequence["Node"]) -> bytes:
    return next((kind for node in siblings if (kind := kind_of(tree, node)) != b"comment"), b"nothing")


def unwrapped(tree: Tree, node: "Node") -> "Node":
    while node.type in tree.language.wrappers and node.named_child_count:
        node = node.named_children[-1]
    return node


def bound_names(tree: Tree, nodes: Sequence["Node"]) -> Iterator[bytes]:
    """The names that these statements, entries or parameters bind."""
    language = tree.language
    for node in (unwrapped(tree, each) for each in nodes):
        if node.type in language.import_groups:
            yield from bound_names(tree, node.named_children)
        elif node.type in language.imports:
            yield from (binding.name for binding in language.bindings(node))
        elif node.type in language.parameters:
            yield from (tree.text(language.declared_name(child)) for child in node.named_children)
        elif node.type in language.entries:
            yield from (tree.text(key).strip(b"\"':") for key in [language.key_of(node)] if key)
        elif language.is_name(node.type):  # A key that stands for its own value.
            if node.parent and node.parent.type in language.lists:
                yield tree.text(node)
        elif (node.type in language.declarations or node.type in language.variables) and not language.extends(node):
            targets = node.child_by_field_name("left")
            if targets and b"," in tree.text(targets):
                yield from (tree.text(child) for child in targets.named_children)
            else:
                yield b".".join(filter(None, [language.receiver(node), tree.text(language.declared_name(node))]))
        elif language.shares_scope and (node.type in language.blocks or language.is_statement(node.type, False)):
            in_block = node.type in language.blocks
            inner = (child for child in node.named_children if child.type not in language.entries)
            held = [
                each for each in inner if each.type in language.blocks or language.is_statement(each.type, in_block)
            ]
            yield from bound_names(tree, held)


def is_code(tree: Tree, path: Sequence["Node"]) -> bool:
    """It is in no comment, and in no string unless a field of that string holds it."""
    for node in reversed(path):
        if "interpolation" in node.type or "substitution" in node.type:
            return True
        if node.type in tree.language.comments | tree.language.strings | tree.language.markup_text:
            return False
    return len(path) > 1  # The root alone holds what the grammar passed over.


def without_comments(tree: Tree, node: "Node", start: int, stop: int) -> bytes:
    """These bytes of the node."""
    text = tree.data[start:stop]
    if not (b"#" in text or b"//" in text or b"/*" in text):
        return text
    parts = []
    for comment in _comments(tree, node, start, stop):
        parts.append(tree.data[start : comment.start_byte])
        start = comment.end_byte
    return b" ".join([*parts, tree.data[start:stop]])


def _comments(tree: Tree, node: "Node", start: int, stop: int) -> Iterator["Node"]:
    for _, child in children_in(node, start, stop):
        if child.type in tree.language.comments:
            yield child
        elif child.child_count:
            yield from _comments(tree, child, start, stop)
