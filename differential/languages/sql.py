import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from differential.languages.base import Language, text_of, types

if TYPE_CHECKING:
    from tree_sitter import Node


class Sql(Language):
    name = "sql"
    grammar = "sql"

    comments = types("comment marginalia")
    strings = types("literal function_body")  # A body is a string to the database, and may be in any language.
    blocks = types("program")
    lists = types("column_definitions select_expression list")
    arguments = types("invocation")
    entries = types("assignment")
    declarations = types(
        "create_table create_view create_materialized_view create_function create_type create_trigger alter_table"
    )
    extensions = types("alter_table")
    wrappers = types("statement")

    layout = "free"
    indented = False
    line_ends = False

    suppression = rb"--\s*noqa"

    def needs_exact_layout(self, data: bytes) -> bool:
        """Jinja, a client's own commands, or MySQL's conditional comments."""
        return bool(re.search(rb"\{[{%]|^[^\S\n]*(?:\\|(?i:go|delimiter)\b)|/\*!|@\s", data, re.MULTILINE))

    def purpose(self, path: Sequence["Node"]) -> bytes:
        statement = next((node for node in path if node.type == "statement"), None)
        return b"".join(text_of(statement).lower().split()[:1])

    def toward_name(self, node: "Node") -> "Node | None":
        named = next((child for child in node.children if child.type == "object_reference"), None)
        return named if named and node.type in self.declarations else super().toward_name(node)
