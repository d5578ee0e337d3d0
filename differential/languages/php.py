from collections.abc import Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, FreeForm, LineEnd, types

if TYPE_CHECKING:
    from tree_sitter import Node


class Php(FreeForm):
    name = "php"
    grammar = "php:language_php"
    test_paths = r"[a-z0-9](Tests?|IT)\.php$"

    strings = types("string encapsed_string heredoc nowdoc text text_interpolation shell_command_expression")
    names = types("name variable_name")
    blocks = types("program compound_statement declaration_list switch_block")
    lists = types("array_creation_expression")
    arguments = types("arguments")
    parameters = types("formal_parameters")
    entries = types("array_element_initializer argument")
    spreads = types("variadic_unpacking")
    annotations = types("attribute_list")
    declarations = types(
        "function_definition class_declaration interface_declaration trait_declaration enum_declaration "
        "method_declaration"
    )
    variables = types("const_declaration property_declaration")
    functions = types("function_definition method_declaration anonymous_function arrow_function")
    wrappers = types("expression_statement")
    imports = types("namespace_use_declaration")
    unordered: Mapping[str, int] = {"namespace_use_group": 0}

    macros = types("variable_name qualified_name namespace_name")  # PHP takes a name as one token.
    trailing_commas = types("array_creation_expression arguments match_block")
    no_comma_after = types("variadic_placeholder")
    parentheses = types("parenthesized_expression")
    bare_parents = types("return_statement")
    need_parentheses = types("assignment_expression yield_expression")
    quotable = types("string encapsed_string")
    directive = rb"\s@(?:param|return|throws)\b"  # Type checkers and serialisers take their types from these.

    suppression = rb"(?:#|//|/\*)\s*(?:phpcs: ?(?:disable|ignore)|@phpstan-ignore|@psalm-suppress)"
    skipped_test = rb"->markTestSkipped\("
    test_heading = rb"(?:public )?function (test[A-Z_]\w*)"
    assertion = rb"\b(?:assert\w*|expect(?:Exception\w*)?|fail)\("
    handler = rb"\bcatch\b"
    swallowed_error = rb"catch\(\\?(?:Exception|Throwable)(?:\$\w+)?\)" + NO_HANDLING
    strictness = rb"declare\(strict_types ?= ?1\)"

    def needs_exact_layout(self, data: bytes) -> bool:
        """All that stands outside the tags is output, spaces included."""
        return b"?>" in data or not data.startswith((b"<?php", b"#!"))

    def break_counts(self, end: LineEnd) -> bool:
        """A cast is one token too."""
        return (node := end.holder) is not None and node.type == "cast_expression"

    def is_sortable(self, statement: "Node") -> bool:
        return True
