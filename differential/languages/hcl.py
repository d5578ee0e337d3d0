"""Terraform's language."""

from typing import TYPE_CHECKING

from differential.languages.base import Language, LineEnd, has_spaced_heredoc_end, text_of, types

if TYPE_CHECKING:
    from tree_sitter import Node


class Hcl(Language):
    name = "hcl"
    grammar = "hcl"
    folder_is_module = True

    strings = types("string_lit quoted_template heredoc_template")
    blocks = types("body")
    lists = types("tuple object")
    arguments = types("function_call")
    entries = types("attribute object_elem")
    declarations = types("block")

    layout = "free"
    indented = False
    trailing_commas = types("tuple")

    suppression = rb"(?:#|//)\s*(?:tflint-ignore|tfsec:ignore|trivy:ignore|checkov:skip)"

    def needs_exact_layout(self, data: bytes) -> bool:
        return has_spaced_heredoc_end(data)

    def break_counts(self, end: LineEnd) -> bool:
        """Only inside round and square brackets is it free."""
        node = end.holder
        while node and node.type not in ("object", "body", "block"):
            if node.type in ("tuple", "function_call"):
                return False
            node = node.parent
        return True

    def toward_name(self, node: "Node") -> "Node | None":
        """A block goes by its last label."""
        labels = [child for child in node.children if child.type in ("identifier", "string_lit")]
        return labels[-1] if node.type == "block" and labels else super().toward_name(node)

    def is_declaration(self, node: "Node") -> bool:
        """Inner blocks are settings, and may recur."""
        holder = node.parent if node.type == "block" else None
        return holder is not None and holder.parent is not None and holder.parent.type == "config_file"

    def receiver(self, node: "Node") -> bytes:
        labels = [child for child in node.children if child.type in ("identifier", "string_lit")]
        return text_of(labels[-2]).strip(b'"') if len(labels) > 1 else b""

    def body_of(self, node: "Node") -> "Node | None":
        return next((child for child in node.children if child.type == "block_start"), None)
