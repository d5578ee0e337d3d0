"""With C++."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, QUOTED_TITLE, Binding, FreeForm, Language, Range, text_of, types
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


# A body in the usual style: its braces stand alone at the margin.
_BODY = re.compile(rb"\)\n\{\n")
MARGIN = 200  # Bytes round a change that are always parsed, for the statements next to it.

_QUOTING_MACRO = re.compile(rb"define[ \t]+\w*[a-z]\w*\((?:.*\\\r?\n)*.*(?<!#)#[ \t]*\w")
_CPP_SIGNS = (b"\nnamespace ", b"\nclass ", b"\ntemplate", b'R"(')
_NEED_BODY = types("struct_specifier union_specifier enum_specifier class_specifier")


class CNaming(Naming):
    has_overloads = False
    has_paths_apart = True

    access = types(". -> ::")
    supers = types("")
    vague_types = types("auto void")
    wrappers = types("unique_ptr shared_ptr optional")
    containers = types("vector list deque set map unordered_map span")
    item_methods = types("at front back")
    same_methods = types("get")

    members = types("field_declaration alias_declaration")
    aliases: Mapping[str, Child] = {"type_definition": "type", "alias_declaration": "type"}
    heritage = types("base_class_clause")
    type_names = types("type_identifier")
    binders: Mapping[str, Binder] = {
        "init_declarator": Binder("declarator", "value"),
        "for_range_loop": Binder("declarator", "right", "item"),
        "type_parameter_declaration": Binder(0),
        **dict.fromkeys(
            types("declaration parameter_declaration optional_parameter_declaration"), Binder("declarator")
        ),
    }
    patterns: Mapping[str, Part] = dict.fromkeys(
        types("pointer_declarator reference_declarator array_declarator parenthesized_declarator function_declarator"),
        "whole",
    )
    scopes = types("for_statement for_range_loop template_declaration")
    casts: Mapping[str, Child] = {
        **dict.fromkeys(types("cast_expression type_descriptor new_expression"), "type"),
        **dict.fromkeys(_NEED_BODY, "name"),
        "subscript_expression": "argument",  # An array is taken for its item, as a pointer is.
    }
    member_names = types("field_identifier statement_identifier")

    def holds(self, outer: "Node", inner: "Node") -> bool:
        """The tag of a struct, and the members of a plain enum, are known outside what they are declared in."""
        if outer.type == "enum_specifier":
            return outer.children[1].type in ("class", "struct")
        return inner.type == "field_declaration" or outer.type not in ("declaration", "type_definition")

    def is_transparent(self, node: "Node") -> bool:
        """After a macro, the grammar may take a keyword for the name of a function."""
        return text_of(node.child_by_field_name("declarator")) in (b"struct", b"class", b"enum", b"namespace") or (
            text_of(node.child_by_field_name("type")) == b"namespace"
        )

    def is_prototype(self, node: "Node") -> bool:
        declarator = node.child_by_field_name("declarator") if node.type.endswith("declaration") else None
        return bool(re.match(rb"[\s*&]*[\w:~]+\s*\(", text_of(declarator)))

    def is_private(self, before: bytes, path: str) -> bool:
        is_header = path.endswith(C.header_suffixes)
        return not is_header and bool(re.search(rb"\b(?:static|define|typedef)\b|^(?:struct|enum|class) $", before))


class CppNaming(CNaming):
    import_statement = rb"using\s+(namespace\s+)?([\w:]+)\s*;"
    passes_on = rb"namespace"
    has_overloads = True
    has_outer_methods = True

    def imported(self, statement: re.Match[bytes]) -> Iterable[Imported]:
        return listed(statement[2] + b"::*" if statement[1] else statement[2], None)


class C(FreeForm):
    name = "c"
    grammar = "c"
    naming = CNaming()
    header_suffixes = (".h", ".hh", ".hpp", ".hxx")
    hash_is_comment = False

    strings = types("string_literal char_literal system_lib_string raw_string_literal preproc_arg")
    blocks = types("translation_unit compound_statement field_declaration_list declaration_list")
    clauses = types(
        "declaration function_definition type_definition preproc_include preproc_def preproc_function_def "
        "preproc_call preproc_if preproc_ifdef preproc_else preproc_elif"
    )
    lists = types("initializer_list enumerator_list")
    arguments = types("argument_list")
    parameters = types("parameter_list")
    entries = types("initializer_pair")
    namespaces = types("namespace_definition")
    declarations = types("function_definition type_definition namespace_definition") | _NEED_BODY
    variables = types("declaration preproc_def preproc_function_def enumerator")
    functions = types("function_definition lambda_expression")
    used_unnamed = types("attribute_specifier attribute_declaration ms_declspec_modifier enum_specifier")
    wrappers = types("template_declaration expression_statement")
    whole_names = types("qualified_identifier")
    imports = types("preproc_include")

    preprocessor = True
    skips_bodies = True
    macros = types("call_expression")
    trailing_commas = types("initializer_list enumerator_list")

    suppression = rb"(?://|/\*)\s*NOLINT|#\s*pragma\s+(?:warning\s*\(?\s*disable|\w+\s+diagnostic\s+ignored)"
    skipped_test = rb"\bGTEST_SKIP\(|, DISABLED_\w"
    test_heading = rb"TEST(?:_[FP])?\(\w+, *(\w+)\)|TEST_CASE\(" + QUOTED_TITLE
    assertion = rb"\b(?:(?:EXPECT|ASSERT|REQUIRE|CHECK|TEST_ASSERT|BOOST_(?:CHECK|REQUIRE|TEST))\w*|\w*assert\w*)\("
    handler = rb"\bcatch\b"
    swallowed_error = rb"catch\((?:\.\.\.|(?:const)?std::exception(?:const)?&?\w*)\)" + NO_HANDLING

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        return b"static " not in words

    def skippable(self, data: bytes, changed: Sequence[Range]) -> list[Range]:
        """C is slow to parse, and most of a changed file is the bodies of functions that did not change.

        If the `{` is code, so is the `}`: no comment is left open and no line is continued.
        """
        stops = [stop + MARGIN for _, stop in changed]
        bodies: list[Range] = []

        def is_untouched(start: int, stop: int) -> bool:
            index = bisect_right(stops, start)
            return index == len(changed) or changed[index][0] - MARGIN >= stop

        at = 0
        while (found := _BODY.search(data, at)) and (stop := data.find(b"\n}\n", found.end() - 1) + 1):
            start, at = found.end() - 1, stop
            # Functions in a row go as one, unless a directive between them could change what encloses the rest.
            joins = bodies and is_untouched(bodies[-1][1], stop) and data.find(b"\n#", bodies[-1][1], start) < 0
            start = bodies[-1][0] if joins else start
            opened = data.rfind(b"/*", start, stop)
            is_closed = opened < 0 or data.find(b"*/", opened + 2, stop) >= 0
            if is_closed and is_untouched(start, stop) and data[stop - 2 : stop] != b"\\\n":
                if joins:
                    bodies.pop()
                bodies.append((start, stop))
        return bodies

    def needs_exact_layout(self, data: bytes) -> bool:
        """It defines a macro that looks like a function, and makes a string of its argument."""
        return bool(_QUOTING_MACRO.search(data))

    def is_macro(self, node: "Node") -> bool:
        return text_of(node.child_by_field_name("function")).isupper()

    def is_declaration(self, node: "Node") -> bool:
        return node.type in self.declarations and not (node.type in _NEED_BODY and not self.body_of(node))

    def bindings(self, statement: "Node") -> list[Binding]:
        return []


class Cpp(C):
    grammar = "cpp"
    naming = CppNaming()
    skips_bodies = False

    def skippable(self, data: bytes, changed: Sequence[Range]) -> list[Range]:
        return []  # A raw string may hold anything.


class CHeader(C):
    def dialect(self, data: bytes) -> Language:
        return Cpp() if any(sign in data for sign in _CPP_SIGNS) else self
