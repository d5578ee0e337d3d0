"""What a file does with a name, at each place where it stands."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from differential.model.change import Version
from differential.syntax.parsed import ParsedFile, Parser
from differential.syntax.patterns import is_code
from differential.text import decode

if TYPE_CHECKING:
    from differential.syntax.tree import Node

# What "binds" is local, such as a parameter. What "mentions" is no use: a comment, a string or a key.
Role = Literal["calls", "uses", "imports", "declares", "binds", "mentions"]

NODES_UP = 4  # Between a name and what declares it.
LONGEST_QUALIFIER = 100  # Bytes.
_QUALIFIER = re.compile(rb"(\w*)\s*(?:(?<!\.)\.|->|::)\s*\Z")
_NOT_THE_NAME = ("type", "value", "right", "body", "default_value", "return_type", "result")
_CALL = re.compile(rb"!?\(")


class Use(NamedTuple):
    name: str
    line: int  # One-based.
    text: str
    role: Role
    qualifier: str | None  # The word before its dot; empty if that is some other expression.
    source: frozenset[str]  # The words of its import.


def uses_in(parser: Parser, _: int, files: Mapping[str, tuple[Version, set[str]]]) -> dict[str, list[Use]]:
    parsed = ((path, parser.whole(version), names) for path, (version, names) in files.items())
    return {path: list(_uses(file, names)) for path, file, names in parsed if file.has_code}


def _uses(file: ParsedFile, names: set[str]) -> Iterator[Use]:
    for found in re.finditer(rb"\b(?:%b)\b" % "|".join(sorted(names)).encode(), file.data):
        name, line, path = decode(found[0]), file.line_of(found.start()), file.path_to(found.start())
        before = _QUALIFIER.search(file.data, max(found.start() - LONGEST_QUALIFIER, 0), found.start())
        statement = next((node for node in reversed(path) if file.language.is_import(node)), None)
        role = _role(file, path, found, bool(before))
        if statement and role != "mentions":
            is_alias = file.data.endswith(b" as ", 0, found.start()) or file.language.folder_is_module
            role = "binds" if is_alias else "imports"
        source = re.findall(r"\w+", decode(file.text(statement)).replace("-", "_"))
        if name in source:
            source.remove(name)  # Once, since a module may share the name.
        qualifier = decode(before[1]) if before else None
        yield Use(name, line + 1, decode(file.lines[line]), role, qualifier, frozenset(source))


def _role(file: ParsedFile, path: Sequence["Node"], found: re.Match[bytes], is_qualified: bool) -> Role:
    language, name = file.language, path[-1]
    if not is_code(file, path) or file.text(name).lstrip(b":@$") != found[0]:
        return "mentions"
    if file.text(name) != found[0] or file.data[found.start() - 1 : found.start()] == b"$":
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
    return "calls" if _CALL.match(file.data, found.end()) else "uses"
