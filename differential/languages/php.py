import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, FreeForm, LineEnd, types
from differential.languages.naming import (
    ANY,
    Binder,
    Child,
    Naming,
    Part,
    children,
)

if TYPE_CHECKING:
    from tree_sitter import Node


class PhpNaming(Naming):
    package_clause = rb"namespace\s+([\w\\]+)"
    import_statement = rb"(?m)^use\s+(?:function\s+|const\s+)?([\w\\\s{},]+);"
    has_implicit_self = False
    has_paths_apart = True
    has_overloads = False
    constructor = "__construct"
    variable_sign = b"$"
    inner_field = rb"\$this->(\w+) =[^=]|(?:private|protected|public|readonly) [?\w\\|]+ \$(\w+)"

    access = types("-> ?-> :: \\")
    selves = types("this self static")
    supers = types("parent")
    vague_types = types("mixed object")

    heritage = types("base_clause class_interface_clause use_declaration")
    anonymous_types = types("declaration_list")
    signed_names = types("variable_name")
    binders: Mapping[str, Binder] = {
        "assignment_expression": Binder("left", "right"),
        **dict.fromkeys(types("simple_parameter property_promotion_parameter catch_clause"), Binder("name")),
    }
    patterns: Mapping[str, Part] = {"variable_name": "whole"}
    choices: Mapping[str, tuple[Child, ...]] = dict.fromkeys(types("union_type type_list"), (ANY,))
    keys: Mapping[str, Child] = {"argument": "name"}

    def bases(self, node: "Node") -> Iterator["Node"]:
        """The traits that it uses come first."""
        for body in children(node, "body"):
            yield from super().bases(body)
        yield from super().bases(node)


class Php(FreeForm):
    name = "php"
    grammar = "php:language_php"
    naming = PhpNaming()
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
        """All that stands outside the tags is output, spaces included. `<?php` is a tag only before a space."""
        return bool(re.search(rb"\?>|<\?php\S", data)) or not data.startswith((b"<?php", b"#!"))

    def break_counts(self, end: LineEnd) -> bool:
        """A cast is one token too."""
        return (node := end.holder) is not None and node.type == "cast_expression"

    def is_sortable(self, statement: "Node") -> bool:
        return True
