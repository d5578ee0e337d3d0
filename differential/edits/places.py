"""The kind of place at which an edit is made. Two edits are the same only at the same kind of place."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from differential.model.tokens import Token, is_comment, is_name, join
from differential.syntax.declarations import declared_name
from differential.syntax.languages import COMMENTS, DATA
from differential.syntax.lexer import LISTS
from differential.syntax.parsed import ParsedFile

if TYPE_CHECKING:
    from tree_sitter import Node

_ARGUMENTS = frozenset(("argument_list", "arguments", "value_arguments", "token_tree", "annotation_argument_list"))
_PARAMETERS = frozenset(
    ("parameters", "parameter_list", "formal_parameters", "function_value_parameters", "method_parameters")
)
_TYPE_FIELDS = ("type", "return_type", "result", "returns")
_TYPE_NODES = frozenset(("type_annotation", "user_type", "nullable_type"))
_EXPRESSIONS = ("expression", "literal", "invocation", "type", "descriptor", "impl_item", "arguments", "specifier")
_ANNOTATIONS = frozenset(("decorator", "marker_annotation", "annotation", "attribute_item", "attribute_list"))
_LAST_WORD = re.compile(rb"([\w$]+)\W*$")

CALLEE_BYTES = 120  # How far before a bracket its owner's name is sought.
NEIGHBOUR_LINES = 12  # How far the statement above or below is followed.


def argument_slot(side: ParsedFile, start: int, end: int) -> bytes | None:
    """If these bytes start and end directly in one list of arguments or parameters: whose, and at which position."""
    path = side.path_to(start)
    node = next((n for n in reversed(path) if n.type in _ARGUMENTS or n.type in _PARAMETERS), None)
    if node is None or not node.start_byte < start <= end < node.end_byte:
        return None
    inner = path[path.index(node) + 1 :]
    if inner and inner[0].start_byte != start and not _is_keyword_value(inner[0], start):
        return None
    position = side.commas_before(node, start)
    if node.type in _PARAMETERS:
        return b"parameter %d" % position
    if inner and _is_keyword_value(inner[0], start):
        return b"argument %b of %b" % (side.text(inner[0].children[0]), _name_before(side, node))
    return b"argument %d of %b" % (position, _name_before(side, node))


def argument_round(side: ParsedFile, offset: int) -> bytes:
    """The slot of the argument that holds this byte, if one does within its statement."""
    path = side.path_to(offset)
    for parent, node in reversed(list(pairwise(path))):
        if side.language and node.type in side.language.blocks:
            break
        if parent.type in _ARGUMENTS:
            return argument_slot(side, node.start_byte, node.start_byte) or b""
    return b""


def owners(side: ParsedFile, offset: int) -> list[bytes]:
    """The first line of each key, list or call that holds this byte and starts above its line."""
    line = side.line_of(offset)
    firsts: set[int] = set()
    for node in reversed(side.path_to(offset)[1:]):
        if side.dialect in DATA:
            if node.type not in ("block_node", "block_mapping", "block_sequence", "document"):
                firsts.add(side.line_of(node.start_byte))
        elif side.language and node.type in side.language.blocks:
            break
        elif not (side.language and node.type in side.language.strings):
            firsts.add(side.line_of(node.start_byte))
    return [side.lines[first].strip() for first in sorted(firsts) if first < line]


def _is_keyword_value(argument: "Node", start: int) -> bool:
    return argument.type == "keyword_argument" and argument.children[-1].start_byte == start


def _name_before(side: ParsedFile, node: "Node") -> bytes:
    before = side.data[max(0, node.start_byte - CALLEE_BYTES) : node.start_byte]
    found = _LAST_WORD.search(re.sub(rb"<[\w\s,.:?<>]*>$", b"", before))
    return found[1] if found else b""


def keyed_slot(side: ParsedFile, start: int, end: int) -> bytes | None:
    """If an entry with a key starts here: what holds it. The order of such entries means nothing."""
    path = side.path_to(start)
    for index in range(len(path) - 1, 0, -1):
        node, parent = path[index], path[index - 1]
        if node.start_byte != start:
            break
        keyed = node.type in ("pair", "keyed_element", "field_initializer", "initializer_pair", "block_mapping_pair")
        if keyed and side.line_of(node.end_byte - 2) > side.line_of(end) and side.data[end : node.end_byte].split()[1:]:
            return None  # It takes in lines that were there before.
        if keyed and side.dialect in DATA:
            keys = (side.text(declared_name(n)) for n in path[:index] if n.type.endswith(("pair", "table", "element")))
            in_list = any(n.type in ("array", "block_sequence", "table_array_element") for n in path[:index])
            return None if in_list else b"entry of " + b".".join(keys)
        spreads = keyed and any(child.type in ("spread_element", "dictionary_splat") for child in parent.children)
        if keyed and parent.type in LISTS and not spreads and _follows_a_name(side, parent):
            return b"entry of " + _name_before(side, parent)
    return None


def are_free_declarations(side: ParsedFile, start: int, end: int) -> bool:
    """Whether these bytes are nothing but whole top-level declarations. In a class, one could override another."""
    assert side.language
    inside = [node for node in side.children_in(side.root, start, end + 1) if node.type not in COMMENTS]
    is_whole = all(start <= node.start_byte and node.end_byte <= end + 1 for node in inside)
    return bool(inside) and is_whole and all(node.type in side.language.declarations for node in inside)


def _follows_a_name(side: ParsedFile, node: "Node") -> bool:
    """An anonymous row of a table belongs to nothing that could be named."""
    return bool(re.search(rb"\w\s*[(=:]?\s*$", side.data[max(0, node.start_byte - CALLEE_BYTES) : node.start_byte]))


def import_source(side: ParsedFile, offset: int) -> bytes | None:
    """If this byte is in an import: the module that its names come from, where it lists several."""
    imports = side.language.imports if side.language else ()
    for node in side.path_to(offset):
        if node.type in imports and node.child_count:
            listing = node.child_by_field_name("argument") or node
            source = next(filter(None, map(listing.child_by_field_name, ("module_name", "source"))), None)
            if listing.type == "scoped_use_list":
                source = listing.child_by_field_name("path")
            inside = source is not None and source.start_byte <= offset < source.end_byte
            return b"import " + (b"" if inside else side.text(source))
    return None


def typed_name(side: ParsedFile, offset: int) -> tuple[bytes, bytes] | None:
    """If this byte is in the type of a declaration: what is declared, and in which function."""
    path = side.path_to(offset)
    for index in range(len(path) - 1, 0, -1):
        node, parent = path[index], path[index - 1]
        if side.language and node.type in side.language.blocks:
            return None
        is_type = node.type in _TYPE_NODES or node in map(parent.child_by_field_name, _TYPE_FIELDS)
        if is_type and not parent.type.endswith(_EXPRESSIONS):
            return side.text(declared_name(parent)), _declared_round(side, path[: index - 1])
    return None


def _declared_round(side: ParsedFile, path: list["Node"]) -> bytes:
    declarations = side.language.declarations if side.language else ()
    return next((side.text(declared_name(node)) for node in reversed(path) if node.type in declarations), b"")


def in_annotation(side: ParsedFile, offset: int) -> bool:
    return any(node.type in _ANNOTATIONS for node in side.path_to(offset))


def enclosing_kind(side: ParsedFile, start: int, end: int, with_position: bool) -> bytes:
    """The type of the smallest node that holds these bytes and more; and after how many of its commas they stand."""
    for node in reversed(side.path_to(start)):
        if node.end_byte > end and (node.start_byte < start or node.child_count) and node.type not in COMMENTS:
            position = side.commas_before(node, start) if with_position else 0
            return b"%b %d" % (node.type.encode(), position)
    return b""


def surroundings(side: ParsedFile, first: int, stop: int) -> tuple[bytes, bytes]:
    """The statement above these lines and the one below. Bare brackets and comments do not count as one."""
    low, high = max(0, first - NEIGHBOUR_LINES), min(len(side.lines), stop + NEIGHBOUR_LINES)
    above: list[Token] = []
    for line in range(first - 1, low - 1, -1):
        row = side.row(line)
        above[:0] = _code(row.tokens)
        if row.starts_unit and any(map(is_name, above)):
            break
    below: list[Token] = []
    for line in range(stop, high):
        row = side.row(line)
        if row.starts_unit and any(map(is_name, below)):
            break
        below += _code(row.tokens)
    return join(above), join(below)


def _code(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if not is_comment(token)]
