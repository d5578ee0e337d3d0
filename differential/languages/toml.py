from typing import TYPE_CHECKING

from differential.languages.base import Language, types

if TYPE_CHECKING:
    from tree_sitter import Node


class Toml(Language):
    name = "toml"
    content = "data"
    grammar = "toml"
    is_manifest = True

    strings = types("string quoted_key")
    names = types("bare_key")
    blocks = types("document")
    clauses = types("pair")
    lists = types("array")
    sequences = types("array table_array_element")
    entries = types("pair")
    variables = types("table table_array_element pair")
    whole_names = types("dotted_key")

    layout = "free"
    indented = False
    line_ends = False
    trailing_commas = types("array")
    quotable = types("string")

    def toward_name(self, node: "Node") -> "Node | None":
        return node.named_children[0]
