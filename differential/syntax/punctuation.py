"""Commas, semicolons and parentheses that could go without changing the syntax."""

from typing import TYPE_CHECKING

from differential.syntax.languages import COMMENTS, Language, node_types

if TYPE_CHECKING:
    from tree_sitter import Node

SIGNS = ("(", ")", ",", ";")

# In these, a lone comma makes a tuple.
_TUPLES = node_types("tuple tuple_expression tuple_pattern tuple_type subscript type_parameter")
# Parentheses round these are never redundant.
_NEED_PARENTHESES = node_types(
    "sequence_expression comma_expression named_expression assignment_expression yield list_splat "
    "compound_statement object function_expression"
)
_MARKUP = ("jsx_element", "jsx_self_closing_element")  # Parentheses round these always are.


def is_optional(language: Language, node: "Node", parent: str, index: int) -> bool:
    """Of the sign that is this child of `node`."""
    kind, children = node.type, node.children
    sign = children[index].type
    if sign == ",":
        return language.trailing_commas and _is_trailing_comma(node, index)
    if sign == ";":
        return language.name == "javascript" and kind != "empty_statement" and "for_statement" not in (kind, parent)
    if kind == "parenthesized_expression":
        inside = {child.type for child in children}
        return not inside.isdisjoint(_MARKUP) or (
            parent in language.bare_places and inside.isdisjoint(_NEED_PARENTHESES)
        )
    if kind == "formal_parameters" and parent == "arrow_function":
        return len(children) == 3 and (children[1].text or b"").decode("latin-1").isidentifier()
    return kind == "import_from_statement"


def _is_trailing_comma(node: "Node", index: int) -> bool:
    kind, children = node.type, node.children
    following = next(
        (children[i].type for i in range(index + 1, len(children)) if children[i].type not in COMMENTS), ""
    )
    if following not in (")", "]", "}", ">") and (following or kind not in ("match_arm", "where_clause")):
        return False
    before = children[index - 1]
    # `[a,,]` has a hole, and nothing may follow a parameter that takes the rest.
    if (
        node.has_error
        or before.type in (",", "[", "(", "<")
        or ("parameters" in kind and b"..." in (before.text or b""))
    ):
        return False
    if kind in _TUPLES:
        return sum(child.type == "," for child in children) > 1
    if kind.startswith("token_"):
        return kind == "token_tree" and (following != ")" or _is_call_in_macro(node))
    return True


def _is_call_in_macro(node: "Node") -> bool:
    """A Rust macro's own parentheses, or those right after a name inside it, hold arguments rather than a tuple."""
    before = node.prev_sibling
    return before is not None and before.type in ("!", "identifier") and before.end_byte == node.start_byte
