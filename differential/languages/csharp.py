import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, Binding, FreeForm, named_below, text_of, types
from differential.languages.naming import (
    ROOT,
    Binder,
    Child,
    Imported,
    Naming,
    children,
)

if TYPE_CHECKING:
    from tree_sitter import Node


class CSharpNaming(Naming):
    package_clause = rb"namespace\s+([\w.]+)\s*;"
    import_statement = rb"using\s+(?:static\s+)?(?:(\w+)\s*=\s*)?([\w.]+)\s*;"
    shared_imports = ("GlobalUsings.cs", "Usings.cs", "Properties/GlobalUsings.cs")
    passes_on = rb"using"

    supers = types("base")
    vague_types = types("var dynamic object")
    wrappers = types("Task ValueTask Nullable")
    containers = types(
        "List IList IReadOnlyList IEnumerable ICollection IReadOnlyCollection HashSet Dictionary IDictionary"
    )
    item_methods = types("First Single Last FirstOrDefault")
    same_methods = types("ConfigureAwait Where ToList ToArray")

    members = types("variable_declarator enum_member_declaration")
    lists_members = types("field_declaration")
    heritage = types("base_list")
    assignments = types("assignment_expression")
    binders: Mapping[str, Binder] = {
        "variable_declarator": Binder("name", -1),
        "foreach_statement": Binder("left", "right", "item"),
        "lambda_expression": Binder("parameters"),
        **dict.fromkeys(
            types(
                "parameter catch_declaration declaration_pattern declaration_expression type_parameter "
                "local_function_statement"
            ),
            Binder("name"),
        ),
    }
    scopes = types("for_statement foreach_statement catch_clause using_statement")
    casts: Mapping[str, Child] = {
        "cast_expression": "type",
        "as_expression": "right",
        "object_creation_expression": "type",
    }
    indexes = types("element_access_expression")
    arrays = types("array_type")
    suffixes = types("member_binding_expression")
    keys: Mapping[str, Child] = {"argument": "name"}

    def imported(self, statement: re.Match[bytes]) -> Iterable[Imported]:
        return [Imported((statement[1] or b"*").decode(), ROOT, tuple(statement[2].decode().split(".")))]

    def extended(self, node: "Node") -> "Node | None":
        first = [each for parameters in children(node, "parameters") for each in children(parameters, 0)]
        return first[0].child_by_field_name("type") if first and text_of(first[0]).startswith(b"this ") else None


class CSharp(FreeForm):
    name = "csharp"
    grammar = "c_sharp"
    naming = CSharpNaming()
    test_paths = r"[a-z0-9](Tests?|IT)\.cs$"
    hash_is_comment = False

    strings = types(
        "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression character_literal "
        "preproc_arg"
    )
    blocks = types("compilation_unit block declaration_list switch_body")
    clauses = types("preproc_if preproc_else")
    lists = types("initializer_expression enum_member_declaration_list")
    arguments = types("argument_list")
    parameters = types("parameter_list")
    entries = types("argument")
    annotations = types("attribute_list")
    namespaces = types("namespace_declaration")
    declarations = types(
        "class_declaration struct_declaration interface_declaration enum_declaration record_declaration "
        "namespace_declaration method_declaration constructor_declaration delegate_declaration"
    )
    variables = types("field_declaration property_declaration")
    functions = types("method_declaration constructor_declaration lambda_expression local_function_statement")
    wrappers = types("expression_statement")
    imports = types("using_directive")

    preprocessor = True
    trailing_commas = types("initializer_expression enum_member_declaration_list switch_expression")
    parentheses = types("parenthesized_expression")
    bare_parents = types("return_statement variable_declarator")
    need_parentheses = types("assignment_expression")
    doc_comments = (b"///",)

    suppression = rb"\[SuppressMessage\("
    skipped_test = rb"\[Ignore\b|\(Skip ?="
    test_heading = named_below(rb"\[(?:Test|TestMethod|Fact|Theory)(?:\(.*\))?\]")
    assertion = rb"\b(?:\w*Assert\.\w|Should(?:[A-Z]\w*)?[(<]|Verify\w*\(|ExpectedException\()"
    handler = rb"\bcatch\b"
    swallowed_error = rb"catch(?:\((?:System\.)?Exception\w*\))?" + NO_HANDLING

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        return b"public " in words or b"protected " in words

    def bindings(self, statement: "Node") -> list[Binding]:
        alias = statement.child_by_field_name("name")
        return [Binding(text_of(alias), text_of(statement))] if alias else []

    def is_sortable(self, statement: "Node") -> bool:
        return not text_of(statement).startswith(b"global")
