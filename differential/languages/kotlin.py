import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, Language, LineEnd, text_of, types
from differential.languages.naming import (
    ANY,
    Binder,
    Child,
    Naming,
    Part,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# Such a line carries on the one above, which cannot have ended.
_GOES_ON = re.compile(rb"\s*(?:[)\]}.{:,]|\?[.:]|&&|\|\||(?:else|catch|finally|as)\b)")
_AFTER_AT = re.compile(rb"@[\w.:]*\Z")
LONGEST_ANNOTATION = 80


class KotlinNaming(Naming):
    package_clause = rb"package\s+([\w.]+)"
    import_statement = rb"import[ \t]+([\w.*]+(?: as \w+)?)"
    has_trailing_lambdas = True
    has_methods_apart = True
    infers_results = True

    access = types(". ?. ::")
    vague_types = types("Any")
    containers = types("List MutableList Set MutableSet Collection Iterable Sequence Array Map MutableMap")
    item_methods = types("get first last single firstOrNull")
    same_methods = types("apply also copy")

    members = types("class_parameter enum_entry")
    aliases: Mapping[str, Child] = {"type_alias": -1}
    heritage = types("delegation_specifiers")
    anonymous_types = types("class_body")
    type_names = types("user_type")
    binders: Mapping[str, Binder] = {
        "property_declaration": Binder(ANY, -1),
        "for_statement": Binder(0, 1, "item"),
        "type_parameter": Binder(0, 1),
        "lambda_parameters": Binder(ANY),
        **dict.fromkeys(types("parameter catch_block"), Binder(0)),
    }
    patterns: Mapping[str, Part] = {"variable_declaration": "whole", "multi_variable_declaration": "other"}
    scopes = types("for_statement catch_block")
    calls = types("annotated_lambda")
    casts: Mapping[str, Child] = {"as_expression": "right", "explicit_delegation": 0}
    indexes = types("index_expression")
    keys: Mapping[str, Child] = {"value_argument": 0}

    def is_transparent(self, node: "Node") -> bool:
        return node.type == "companion_object"

    def extended(self, node: "Node") -> "Node | None":
        name = node.child_by_field_name("name") if node.type == "function_declaration" else None
        return name.prev_named_sibling if name and text_of(name.prev_sibling) == b"." else None


class Kotlin(Language):
    name = "kotlin"
    content = "code"
    runtime = "jvm"
    grammar = "kotlin"
    naming = KotlinNaming()
    test_paths = r"[a-z0-9](Tests?|IT)\.kt$"

    comments = types("line_comment block_comment shebang")
    strings = types("string_literal multiline_string_literal character_literal")
    blocks = types("source_file block class_body lambda_literal")
    clauses = types("when_entry")
    lists = types("modifiers")
    arguments = types("value_arguments")
    parameters = types("function_value_parameters")
    entries = types("value_argument")
    annotations = types("annotation")
    type_nodes = types("user_type nullable_type")
    declarations = types("class_declaration object_declaration function_declaration type_alias companion_object")
    variables = types("property_declaration")
    functions = types("function_declaration secondary_constructor anonymous_function lambda_literal")
    whole_names = types("qualified_identifier")
    imports = types("import")

    layout = "spaced"
    indented = False
    trailing_commas = types(
        "value_arguments function_value_parameters class_parameters collection_literal enum_class_body type_arguments "
        "type_parameters"
    )

    test_heading = rb"@Test\s+fun `([^`\n]+)`|@Test fun (\w+)"
    assertion = rb"\b(?:(?:assert|verify|coVerify)\w* ?[({<]|fail\(|should[A-Z]\w*|expected ?= ?\w+::class)"
    handler = rb"\bcatch\b"
    dropped_result = rb"runCatching \{ (.+) \}"
    swallowed_error = rb"catch\(\w+:(?:Exception|RuntimeException|Throwable)\)" + NO_HANDLING

    def space_counts(self, data: bytes, start: int, stop: int, parent: str) -> bool:
        """`@A (b)` is not `@A(b)`, nor `return @a` `return@a`, nor `? .` `?.`."""
        before, after = data[start - 1 : start], data[stop : stop + 1]
        if after == b"(" or before == b"@":
            return bool(_AFTER_AT.search(data, max(0, start - LONGEST_ANNOTATION), start))
        return (after == b"@" and before.isalnum()) or before + after in (b"?.", b"?:", b"!!", b"!i")

    def break_counts(self, end: LineEnd) -> bool:
        code = end.code.rstrip()
        is_open = code[-1:] in b",([{=:" or code.endswith((b"->", b"&&", b"||"))
        return code.endswith(b"return") or not (is_open or _GOES_ON.match(end.data, end.stop))

    def body_of(self, node: "Node") -> "Node | None":
        return next((child for child in node.children if child.type.endswith("_body")), None)

    def is_sortable(self, statement: "Node") -> bool:
        return True
