import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from differential.languages.base import Language, LineEnd, text_of, types

if TYPE_CHECKING:
    from tree_sitter import Node

_KIND = re.compile(rb"^kind:.*", re.MULTILINE)
_NAME = re.compile(rb"^metadata:\s*\n(?: .*\n)*? +(name:.*)", re.MULTILINE)


class Yaml(Language):
    name = "yaml"
    content = "data"
    grammar = "yaml"
    is_manifest = True

    strings = types("string_scalar single_quote_scalar double_quote_scalar block_scalar")
    blocks = types("block_mapping block_sequence")
    entries = types("block_mapping_pair")
    variables = entries
    wrappers = types("block_node document")
    sequences = types("block_sequence flow_sequence")
    whole_names = types("flow_node")

    layout = "free"
    line_ends = False
    trailing_commas = types("flow_sequence flow_mapping")
    quotable = types("single_quote_scalar double_quote_scalar")

    def needs_exact_layout(self, data: bytes) -> bool:
        """A template, a block of text that keeps its last blank lines, or a tab, which many parsers refuse."""
        return b"\t" in data or bool(re.search(rb"[|>]\+|(?<!\$)\{ ?\{", data))

    def break_counts(self, end: LineEnd) -> bool:
        """The grammar leaves the last spaces of a block of text out of it."""
        return not end.starts_statement and end.code.rstrip(b"\r\n")[-1:].isspace()

    def key_of(self, entry: "Node") -> "Node | None":
        return entry.child_by_field_name("key")

    def object_name(self, path: Sequence["Node"]) -> tuple[bytes, ...]:
        """Of a Kubernetes object."""
        document = text_of(path[1]) if path[1:] else b""
        return (*_KIND.findall(document), *_NAME.findall(document))
