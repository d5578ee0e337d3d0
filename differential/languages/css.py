from typing import TYPE_CHECKING

from differential.languages.base import Language, is_beside_punctuation, text_of, types

if TYPE_CHECKING:
    from tree_sitter import Node

_COMBINED = types("child_selector sibling_selector adjacent_sibling_selector")


class Css(Language):
    name = "css"
    grammar = "css"
    generated_suffixes = (".min.css", ".css.map")

    strings = types("string_value")
    names = types("tag_name id_name property_name plain_value function_name keyframes_name feature_name attribute_name")
    blocks = types("stylesheet block keyframe_block_list")
    arguments = types("arguments")
    entries = types("declaration")

    layout = "spaced"  # `a :hover` is not `a:hover`, nor `calc(1 -2)` `calc(1 - 2)`.
    indented = False
    line_ends = False
    recovers = True
    quotable = strings

    suppression = rb"/\*\s*stylelint-disable"

    def space_counts(self, data: bytes, start: int, stop: int, parent: str) -> bool:
        before, after = data[start - 1 : start], data[stop : stop + 1]
        if data.rfind(b"url(", 0, start) > data.rfind(b")", 0, start):
            return True
        if parent in ("declaration", "feature_query") and (b":" in (before, after) or after == b"!"):
            return False
        return not (after == b"{" or parent in _COMBINED or is_beside_punctuation(data, start, stop))

    def is_optional(self, node: "Node", index: int, parent: str) -> bool:
        """The last semicolon of a block is. Without any other, two declarations would parse as one."""
        return node.type == "declaration" and node.children[index].type == ";"

    def title(self, node: "Node") -> bytes | None:
        return b" ".join(text_of(node.children[0]).split()) if node.type == "rule_set" else None

    def body_of(self, node: "Node") -> "Node | None":
        return node.children[-1] if node.type == "rule_set" else None
