import re
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, Language, LineEnd, types

if TYPE_CHECKING:
    from tree_sitter import Node

# Such a line carries on the one above, which cannot have ended.
_GOES_ON = re.compile(rb"\s*(?:[)\]}.{:,]|\?[.:]|&&|\|\||(?:else|catch|finally|as)\b)")
_AFTER_AT = re.compile(rb"@[\w.:]*\Z")
LONGEST_ANNOTATION = 80


class Kotlin(Language):
    name = "kotlin"
    content = "code"
    runtime = "jvm"
    grammar = "kotlin"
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
