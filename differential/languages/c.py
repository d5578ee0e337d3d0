"""With C++."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import TYPE_CHECKING

from differential.languages.base import NO_HANDLING, QUOTED_TITLE, Binding, FreeForm, Language, Range, text_of, types

if TYPE_CHECKING:
    from tree_sitter import Node


# A body in the usual style: its braces stand alone at the margin.
_BODY = re.compile(rb"\)\n\{\n")
MARGIN = 200  # Bytes round a change that are always parsed, for the statements next to it.

_QUOTING_MACRO = re.compile(rb"define[ \t]+\w*[a-z]\w*\((?:.*\\\r?\n)*.*(?<!#)#[ \t]*\w")
_CPP_SIGNS = (b"\nnamespace ", b"\nclass ", b"\ntemplate", b'R"(')
_NEED_BODY = types("struct_specifier union_specifier enum_specifier class_specifier")


class C(FreeForm):
    name = "c"
    grammar = "c"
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

    def skippable(self, data: bytes, changed: Sequence[Range]) -> list[Range]:
        return []  # A raw string may hold anything.


class CHeader(C):
    def dialect(self, data: bytes) -> Language:
        return Cpp() if any(sign in data for sign in _CPP_SIGNS) else self
