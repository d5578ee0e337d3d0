import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, Language, LineEnd, is_beside_punctuation, text_of, types
from differential.languages.naming import (
    ANY,
    NEXT,
    Binder,
    Child,
    Naming,
    Part,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_GOES_ON = re.compile(rb"\s*(?:[)\]}.]|(?:else|catch)\b)")


class SwiftNaming(Naming):
    has_trailing_lambdas = True
    constructor = "init"

    selves = types("self Self")
    vague_types = types("Any AnyObject")
    containers = types("Array Set")

    signatures = types("protocol_function_declaration")
    aliases: Mapping[str, Child] = {"typealias_declaration": -1}
    heritage = types("inheritance_specifier")
    type_names = types("type_identifier user_type")
    binders: Mapping[str, Binder] = {
        "property_declaration": Binder("name", "value"),
        "for_statement": Binder("item", "collection", "item"),
        "type_parameter": Binder(0, 1),
        **dict.fromkeys(types("parameter lambda_parameter"), Binder(ANY)),
        **dict.fromkeys(types("if_statement guard_statement while_statement"), Binder("bound_identifier", NEXT)),
        "switch_pattern": Binder(ANY),
    }
    patterns: Mapping[str, Part] = {"pattern": "whole"}
    scopes = types("for_statement if_statement while_statement switch_entry protocol_function_declaration")
    calls = types("call_suffix constructor_suffix")
    casts: Mapping[str, Child] = {"as_expression": -1}
    arrays = types("array_type")
    suffixes = types("navigation_suffix")
    keys: Mapping[str, Child] = {"value_argument": "name"}


class Swift(Language):
    name = "swift"
    content = "code"
    grammar = "swift"
    naming = SwiftNaming()
    test_paths = r"[a-z0-9]Tests?\.swift$"
    hash_is_comment = False

    comments = types("comment multiline_comment shebang_line")
    strings = types("line_string_literal multi_line_string_literal raw_string_literal regex_literal")
    blocks = types("source_file statements class_body protocol_body enum_class_body")
    clauses = types("switch_entry")
    lists = types("array_literal dictionary_literal modifiers")
    arguments = types("value_arguments")
    entries = types("value_argument")
    annotations = types("attribute")
    type_nodes = types("type_annotation")
    declarations = types(
        "class_declaration protocol_declaration function_declaration protocol_function_declaration init_declaration "
        "typealias_declaration"
    )
    variables = types("property_declaration protocol_property_declaration enum_entry")
    functions = types("function_declaration init_declaration lambda_literal computed_property")
    imports = types("import_declaration")

    layout = "spaced"  # The space round an operator says whether it is a prefix, an infix or a postfix.
    indented = False
    preprocessor = True
    trailing_commas = types("array_literal dictionary_literal")
    doc_comments = (b"///", b"// MARK:")

    suppression = rb"//\s*swiftlint: ?(?:disable|ignore)"
    skipped_test = rb"\bXCTSkip\b|\bXCTExpectFailure"
    test_heading = rb"(?:@\w+ )*func (test[A-Z_]\w*)"
    assertion = rb"\b(?:XCT(?:Assert\w*|Fail|Unwrap)|assert\w*)\(|#(?:expect|require)\("
    handler = rb"\bcatch\b"
    dropped_result = rb"(?:_ = )?try\? (.+)"
    swallowed_error = rb"catch(?:_|let\w+)?" + NO_HANDLING

    def space_counts(self, data: bytes, start: int, stop: int, parent: str) -> bool:
        before, after = data[start - 1 : start], data[stop : stop + 1]
        is_chained = after == b"." and b"\n" in data[start:stop]
        is_label = b":" in (before, after) and parent != "ternary_expression"
        between_words = before.isalnum() and (after.isalnum() or after == b"{")
        return not (is_chained or is_label or between_words or is_beside_punctuation(data, start, stop))

    def break_counts(self, end: LineEnd) -> bool:
        return not (end.code.rstrip()[-1:] in b",([{=:" or _GOES_ON.match(end.data, end.stop))

    def is_type(self, node: "Node", parent: "Node") -> bool:
        """The grammar calls the type of a parameter, and a function's result, its name."""
        before = node.prev_sibling if parent.type == "parameter" or parent.type in self.declarations else None
        is_result = before is not None and before.type == (":" if parent.type == "parameter" else "->")
        return is_result or node.type in self.type_nodes

    def extends(self, node: "Node") -> bool:
        return text_of(node.child_by_field_name("declaration_kind")) == b"extension"

    def is_sortable(self, statement: "Node") -> bool:
        return True
