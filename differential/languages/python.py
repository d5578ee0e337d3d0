import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from differential.languages.base import NO_VALUE, Binding, Language, LineEnd, Quoting, split_quotes, text_of, types

if TYPE_CHECKING:
    from tree_sitter import Node

# Before 3.12, a field may not hold its string's own quote.
_QUOTE_IN_FIELD = re.compile(rb"""\{[^}]*['"]""")
_CODING = re.compile(rb"coding[:=]")
_POSITIONAL = re.compile(rb"Enum\b|Flag\b|NamedTuple|dataclass|@(?:attrs?\.\w+|define|frozen)\b")
_LATEST_OPENER = 4  # Among the parts of a node, as in `from a import (`.


class Python(Language):
    name = "python"
    content = "code"
    grammar = "python"
    test_paths = r"(^|/)(conftest|tests)\.py$"
    assignment_declares = True
    shares_scope = True
    generated_suffixes = ("_pb2.py",)

    strings = types("string")
    blocks = types("module block decorated_definition")
    clauses = types("elif_clause else_clause except_clause finally_clause case_clause")
    lists = types("dictionary list set tuple")
    arguments = types("argument_list")
    parameters = types("parameters")
    entries = types("pair keyword_argument")
    spreads = types("dictionary_splat")
    annotations = types("decorator")
    declarations = types("function_definition class_definition")
    variables = types("assignment type_alias_statement")
    functions = types("function_definition lambda")
    wrappers = types("decorated_definition expression_statement")
    imports = types("import_statement import_from_statement future_import_statement")
    unordered: Mapping[str, int] = {"import_from_statement": 3}

    layout = "free"
    continuation = True
    ignored = types("line_continuation")
    trailing_commas = types(
        "argument_list parameters dictionary list set tuple list_pattern tuple_pattern subscript type_parameter "
        "import_from_statement"
    )
    tuples = types("tuple tuple_pattern subscript type_parameter")
    parentheses = types("parenthesized_expression")
    bare_parents = types(
        "assignment augmented_assignment return_statement if_statement elif_clause while_statement assert_statement "
        "for_statement argument_list keyword_argument pair list tuple set expression_statement raise_statement "
        "parenthesized_expression"
    )
    need_parentheses = types("named_expression yield list_splat")
    quotable = strings
    doc_comments = (b"#:",)

    suppression = (
        rb"#\s*(?:(?:type|pyright|mypy|ty): ?ignore|(?:ruff: ?|flake8: ?)?noqa|nosec|pragma: no ?cover"
        rb"|pylint: ?(?:disable|ignore))"
    )
    test_heading = rb"(?:async )?def (test_?\w+)"
    customary_suppression = (
        rb"(?:import|from) [^#]*# *noqa: *F401|(?:except ImportError:|raise NotImplementedError[^#]*"
        rb"|if [\w.]*TYPE_CHECKING:) *# *pragma: no ?cover"
    )
    skipped_test = (
        rb"\bpytest\.(?:mark\.)?(?:skip|xfail)\b|@(?:unittest\.)?(?:skip|expectedFailure)\b|\.skipTest\("
        rb"|\b(?:skip[Ii]f(?=\(True\b)|skipUnless(?=\(False\b))"
    )
    assertion = rb"\b(?:assert\b|assert\w+\(|(?:pytest|self)\.fail\(|(?:raises|warns|deprecated_call)\()"
    handler = rb"\b(?:except|suppress)\b"
    swallowed_error = (
        rb"except\*?(?:\(?(?:[\w.]+,)*(?:Base)?Exception(?:,[\w.]+)*\)?(?:as\w+)?)?:"
        rb"(?:pass|\.\.\.|continue|break|return%b?|[\w.]+=%b)|suppress\((?:Base)?Exception\)" % (NO_VALUE, NO_VALUE)
    )
    imports_names = True

    def numbers_members(self, node: "Node") -> bool:
        """The body of an enum, or of a class whose fields are the arguments that make one."""
        owner = node.parent
        if node.type != "block" or owner is None or owner.type != "class_definition":
            return False
        decorators = owner.parent.children if owner.parent and owner.parent.type == "decorated_definition" else []
        header = [*decorators[:-1], owner.child_by_field_name("superclasses")]
        return any(_POSITIONAL.search(text_of(part)) for part in header)

    def break_counts(self, end: LineEnd) -> bool:
        if end.code.rstrip()[-1:] in b":([{":
            return False
        node = end.holder
        while node and node.type != "block":
            leading = filter(None, map(node.child, range(min(node.child_count, _LATEST_OPENER))))
            if any(child.type in ("(", "[", "{") and child.start_byte < end.stop for child in leading):
                return False
            node = node.parent
        return True

    def is_optional(self, node: "Node", index: int, parent: str) -> bool:
        if node.type == "import_from_statement":
            sign = node.children[index].type
            if sign != "," or node.children[-1].type != ")":
                return sign != ","
        return super().is_optional(node, index, parent)

    def quoting(self, text: bytes) -> Quoting | None:
        parts = split_quotes(text)
        has_fields = parts and any(letter in parts.prefix.lower() for letter in b"ft")
        return None if parts and has_fields and _QUOTE_IN_FIELD.search(parts.body) else parts

    def is_docstring(self, path: Sequence["Node"]) -> bool:
        return path[-2].type == "expression_statement"

    def directive_comments(self, root: "Node") -> Iterator["Node"]:
        """A sentence on the first two lines may name the file's encoding."""
        return (node for node in root.children[:2] if node.type == "comment" and _CODING.search(text_of(node)))

    def bindings(self, statement: "Node") -> list[Binding]:
        module = text_of(statement.child_by_field_name("module_name"))
        found = []
        for name in statement.children_by_field_name("name"):
            alias, source = name.child_by_field_name("alias"), text_of(name.child_by_field_name("name") or name)
            if not (alias or module):  # `import a.b` binds `a`.
                source = source.partition(b".")[0]
            found.append(Binding(text_of(alias) or source, module + b":" + source))
        return found

    def import_source(self, statement: "Node") -> "Node | None":
        return statement.child_by_field_name("module_name")

    def is_sortable(self, statement: "Node") -> bool:
        return statement.type != "future_import_statement" and b"*" not in text_of(statement)

    def names_to_use(self, statement: "Node") -> list[bytes] | None:
        if statement.type == "future_import_statement":
            return None
        found = []
        for name in statement.children_by_field_name("name"):
            alias = text_of(name.child_by_field_name("alias"))
            if alias and alias == text_of(name.child_by_field_name("name")):
                return None  # `a as a` exports it.
            found.append(alias or text_of(name))
        return found
