from collections.abc import Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, FreeForm, named_below, types
from differential.languages.naming import (
    ANY,
    Binder,
    Child,
    Naming,
)

if TYPE_CHECKING:
    from tree_sitter import Node


class JavaNaming(Naming):
    package_clause = rb"package\s+([\w.]+)"
    import_statement = rb"import\s+(?:static\s+)?([\w.*]+)"
    has_methods_apart = True

    access = types(". ::")
    containers = types("List ArrayList Set Collection Iterable Iterator Optional Map HashMap Deque Queue Supplier")
    item_methods = types("get next orElse orElseThrow poll peek")
    same_methods = types("values iterator")

    members = types("variable_declarator")
    lists_members = types("field_declaration constant_declaration")
    heritage = types("superclass super_interfaces extends_interfaces type_list")
    anonymous_types = types("class_body")
    type_names = types("type_identifier")
    creations = types("object_creation_expression")
    assignments = types("assignment_expression")
    binders: Mapping[str, Binder] = {
        **dict.fromkeys(types("variable_declarator resource"), Binder("name", "value")),
        **dict.fromkeys(types("formal_parameter catch_formal_parameter"), Binder("name")),
        "enhanced_for_statement": Binder("name", "value", "item"),
        "instanceof_expression": Binder("name", "right"),
        "lambda_expression": Binder("parameters"),
        "inferred_parameters": Binder(ANY),
        "type_parameter": Binder(0, 1),
    }
    scopes = types("for_statement enhanced_for_statement catch_clause try_with_resources_statement")
    casts: Mapping[str, Child] = {"cast_expression": "type", "object_creation_expression": "type"}
    choices: Mapping[str, tuple[Child, ...]] = {"ternary_expression": ("consequence", "alternative")}
    indexes = types("array_access")
    arrays = types("array_type")
    keys: Mapping[str, Child] = {"element_value_pair": "key"}


class Java(FreeForm):
    name = "java"
    runtime = "jvm"
    grammar = "java"
    naming = JavaNaming()
    test_paths = r"[a-z0-9](Tests?|IT)\.java$"

    comments = types("line_comment block_comment")
    strings = types("string_literal character_literal")
    blocks = types("program block class_body interface_body constructor_body enum_body_declarations switch_block")
    lists = types("array_initializer enum_body modifiers")
    arguments = types("argument_list annotation_argument_list")
    parameters = types("formal_parameters")
    entries = types("element_value_pair")
    annotations = types("marker_annotation annotation")
    declarations = types(
        "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration "
        "method_declaration constructor_declaration"
    )
    variables = types("field_declaration constant_declaration enum_constant")
    functions = types("method_declaration constructor_declaration lambda_expression")
    wrappers = types("expression_statement")
    imports = types("import_declaration")

    trailing_commas = types("array_initializer element_value_array_initializer enum_body")
    parentheses = types("parenthesized_expression")
    bare_parents = types("return_statement variable_declarator argument_list")
    need_parentheses = types("assignment_expression")

    suppression = rb"@Suppress(?:Warnings|FBWarnings|Lint)?\("
    skipped_test = rb"^[^\S\n]*@(?:Ignore|Disabled)\b"
    test_heading = rb"(?:public )?void (test[A-Z_]\w*)|@Test\b.*\bvoid (\w+)|"
    test_heading += named_below(rb"@(?:Parameterized)?Test\b(?!.*\bfun\b).*")
    assertion = rb"\b(?:assert\b|(?:assert|verify)\w*\(|fail\(|expected ?= ?\w+\.class)"
    handler = rb"\bcatch\b"
    swallowed_error = rb"catch\((?:final)?(?:[\w.]+\|)*(?:Exception|RuntimeException|Throwable)\w+\)" + NO_HANDLING

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        return b"public " in words or b"protected " in words

    def is_sortable(self, statement: "Node") -> bool:
        return True
