import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from differential.languages.base import NO_VALUE, Binding, Language, LineEnd, types
from differential.languages.naming import (
    Binder,
    Child,
    Imported,
    Naming,
    Part,
    listed,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_XML_OR_BRACELESS = re.compile(rb"[ ({]<\w[^\n]*/\w*>|\bthen\b|(?:\w:|\w: \w+ =>|\bmatch|\btry|\bdo)[ \t]*\r?\n")
_GOES_ON = re.compile(rb"\s*(?:[)\]}.]|(?:else|catch|finally|extends|with|yield)\b)")


class ScalaNaming(Naming):
    package_clause = rb"package\s+(?!object\b)([\w.]+)"
    import_statement = rb"import[ \t]+([\w.*]+(?:\{[^}]*\}| as \w+)?)"
    passes_on = rb"\*|\b_\b"
    has_trailing_lambdas = True
    infers_results = True

    vague_types = types("Any AnyRef")
    containers = types("List Seq Vector Set Option Array Iterable")
    item_methods = types("head last get")
    same_methods = types("copy")

    members = types("class_parameter")
    signatures = types("function_declaration")
    aliases: Mapping[str, Child] = {"type_definition": "type"}
    heritage = types("extends_clause")
    anonymous_types = types("template_body")
    type_names = types("type_identifier")
    creations = types("instance_expression")
    binders: Mapping[str, Binder] = {
        **dict.fromkeys(types("val_definition var_definition"), Binder("pattern", "value")),
        **dict.fromkeys(types("parameter binding type_parameters"), Binder("name")),
        "lambda_expression": Binder("parameters"),
        "enumerator": Binder(0, 1, "item"),
        "case_clause": Binder("pattern"),
    }
    patterns: Mapping[str, Part] = {"typed_pattern": "whole", "tuple_pattern": "other", "case_class_pattern": "other"}
    scopes = types("for_expression case_clause function_declaration")

    def imported(self, statement: re.Match[bytes]) -> Iterable[Imported]:
        return listed(statement[1], None)  # A path may start at any name in scope.


class Scala(Language):
    name = "scala"
    content = "code"
    runtime = "jvm"
    grammar = "scala"
    naming = ScalaNaming()
    test_paths = r"[a-z0-9](Tests?|Spec|Suite)\.scala$"

    comments = types("comment block_comment")
    strings = types("string interpolated_string_expression character_literal")
    blocks = types("compilation_unit block indented_block template_body enum_body case_block indented_cases")
    lists = types("namespace_selectors")
    arguments = types("arguments")
    parameters = types("parameters class_parameters")
    annotations = types("annotation")
    declarations = types(
        "class_definition object_definition trait_definition enum_definition function_definition "
        "function_declaration type_definition"
    )
    variables = types("val_definition var_definition val_declaration var_declaration given_definition")
    functions = types("function_definition lambda_expression")
    imports = types("import_declaration")  # Each may be relative to the ones above, so none is sortable.

    layout = "free"
    indented = False

    suppression = rb"@nowarn\b|//\s*scalastyle:(?:off|ignore)|//\s*scalafix:(?:off|ok)"
    assertion = rb"\b(?:assert\w*[(\[]|intercept\[|fail\(|(?:should|must)(?:[A-Z]\w*)?\b(?! \"))"
    handler = rb"\bcatch\b"
    swallowed_error = rb"catch\{case(?:\w+|\w+:(?:Exception|Throwable)|NonFatal\(\w+\))=>%b?\}" % NO_VALUE

    def needs_exact_layout(self, data: bytes) -> bool:
        """The grammar knows no XML literals, and forgives too much where indentation stands for braces."""
        return bool(_XML_OR_BRACELESS.search(_COMMENT.sub(b"", data)))

    def break_counts(self, end: LineEnd) -> bool:
        code = end.code.rstrip()
        return not (code[-1:] in b",([{" or code.endswith((b" =", b" =>")) or _GOES_ON.match(end.data, end.stop))

    def bindings(self, statement: "Node") -> list[Binding]:
        return [found for found in super().bindings(statement) if found.name != b"_"]
