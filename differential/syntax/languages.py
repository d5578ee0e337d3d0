"""What the lexer needs to know of each language, in the node types of its tree-sitter grammar."""

import re
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())


COMMENTS = node_types("comment line_comment block_comment hash_bang_line shebang")


@dataclass(frozen=True)
class Language:
    name: str  # Dialects share a name, so an edit in one can vouch for the other.
    grammar: str  # "module" or "module:function"
    strings: frozenset[str]  # Lexed as a whole, with every space kept.
    blocks: frozenset[str]  # Their children are statements.
    clauses: frozenset[str] = frozenset()  # Statements too, wherever they stand.
    imports: frozenset[str] = frozenset()
    declarations: frozenset[str] = frozenset()  # They mean the same anywhere in their scope.
    variables: frozenset[str] = frozenset()  # They declare a name, but their order counts.
    bare_places: frozenset[str] = frozenset()  # Parentheses directly under these are redundant.
    quote_bound: re.Pattern[bytes] | None = None  # What ties a string to its quotes. None: anything does.
    trailing_commas: bool = True  # They are optional.
    indented: bool = False  # Indentation means something.
    line_ends: bool = False  # A line break can end a statement.
    spaced: bool = False  # Whether there is a space between two tokens means something.
    directives: bool = False  # A line that starts with `#` is for a preprocessor.
    sorted_imports: bool = False  # The order of imports is a matter of style.

    @property
    def free_form(self) -> bool:
        """Layout means nothing even where the grammar fails to parse the file."""
        return not (self.indented or self.line_ends or self.name in ("json", "toml"))


_NOTHING = re.compile(rb"\A(?!)")
_ESCAPE_OR_FIELD = re.compile(rb"""[\\'"$#\n]""")

PYTHON = Language(
    "python",
    "python",
    strings=node_types("string"),
    blocks=node_types("module block decorated_definition"),
    clauses=node_types("elif_clause else_clause except_clause except_group_clause finally_clause case_clause"),
    imports=node_types("import_statement import_from_statement future_import_statement"),
    declarations=node_types("function_definition class_definition"),
    variables=node_types("assignment type_alias_statement"),
    bare_places=node_types(
        "assignment augmented_assignment return_statement if_statement elif_clause while_statement assert_statement "
        "for_statement argument_list keyword_argument pair list tuple set expression_statement raise_statement "
        "parenthesized_expression"
    ),
    quote_bound=_NOTHING,
    indented=True,
    line_ends=True,
    sorted_imports=True,
)
JAVASCRIPT = Language(
    "javascript",
    "javascript",
    strings=node_types("string template_string regex jsx_text template_literal_type"),
    blocks=node_types("program statement_block class_body switch_body interface_body"),
    imports=node_types("import_statement"),
    declarations=node_types(
        "function_declaration generator_function_declaration class_declaration abstract_class_declaration "
        "method_definition interface_declaration type_alias_declaration enum_declaration internal_module"
    ),
    variables=node_types("lexical_declaration variable_declaration public_field_definition field_definition"),
    bare_places=node_types("return_statement variable_declarator arguments pair array throw_statement jsx_expression"),
    quote_bound=_NOTHING,
    line_ends=True,
    sorted_imports=True,
)
GO = Language(
    "go",
    "go",
    strings=node_types("interpreted_string_literal raw_string_literal rune_literal"),
    blocks=node_types(
        "source_file statement_list field_declaration_list interface_type import_spec_list var_spec_list"
    ),
    clauses=node_types("expression_case default_case type_case communication_case const_spec"),
    imports=node_types("import_declaration"),
    declarations=node_types("function_declaration method_declaration type_declaration"),
    variables=node_types("const_spec var_spec field_declaration method_elem"),
    bare_places=node_types("expression_list argument_list"),
    line_ends=True,
    sorted_imports=True,
)
RUST = Language(
    "rust",
    "rust",
    strings=node_types("string_literal raw_string_literal char_literal"),
    blocks=node_types("source_file block declaration_list match_block"),
    imports=node_types("use_declaration extern_crate_declaration"),
    declarations=node_types(
        "function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item "
        "type_item const_item static_item"
    ),
    variables=node_types("macro_definition field_declaration enum_variant"),
    bare_places=node_types("let_declaration arguments return_expression"),
    sorted_imports=True,
)
JAVA = Language(
    "java",
    "java",
    strings=node_types("string_literal character_literal"),
    blocks=node_types("program block class_body interface_body constructor_body enum_body_declarations switch_block"),
    imports=node_types("import_declaration"),
    declarations=node_types(
        "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration "
        "method_declaration constructor_declaration"
    ),
    variables=node_types("field_declaration constant_declaration enum_constant"),
    bare_places=node_types("return_statement variable_declarator argument_list"),
    sorted_imports=True,
)
KOTLIN = Language(
    "kotlin",
    "kotlin",
    strings=node_types("string_literal multiline_string_literal character_literal"),
    blocks=node_types("source_file block class_body lambda_literal"),
    clauses=node_types("when_entry"),
    imports=node_types("import"),
    declarations=node_types("class_declaration object_declaration function_declaration type_alias companion_object"),
    variables=node_types("property_declaration"),
    line_ends=True,
    sorted_imports=True,
)
C = Language(
    "c",
    "c",
    strings=node_types("string_literal char_literal system_lib_string raw_string_literal preproc_arg"),
    blocks=node_types("translation_unit compound_statement field_declaration_list declaration_list"),
    clauses=node_types(
        "declaration function_definition type_definition preproc_include preproc_def preproc_function_def "
        "preproc_call preproc_if preproc_ifdef preproc_else preproc_elif"
    ),
    imports=node_types("preproc_include"),
    declarations=node_types(
        "function_definition type_definition struct_specifier union_specifier enum_specifier class_specifier "
        "namespace_definition"
    ),
    variables=node_types("declaration preproc_def preproc_function_def enumerator"),
    directives=True,
)
CSHARP = Language(
    "csharp",
    "c_sharp",
    strings=node_types(
        "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression character_literal "
        "preproc_arg"
    ),
    blocks=node_types("compilation_unit block declaration_list switch_body"),
    clauses=node_types("preproc_if preproc_else preproc_elif"),
    imports=node_types("using_directive"),
    declarations=node_types(
        "class_declaration struct_declaration interface_declaration enum_declaration record_declaration "
        "namespace_declaration method_declaration constructor_declaration delegate_declaration"
    ),
    variables=node_types("field_declaration property_declaration"),
    bare_places=node_types("return_statement variable_declarator"),
    directives=True,
    sorted_imports=True,
)
RUBY = Language(
    "ruby",
    "ruby",
    strings=node_types(
        "string heredoc_body regex subshell string_array symbol_array delimited_symbol character uninterpreted"
    ),
    blocks=node_types("program body_statement block_body then else do begin ensure parenthesized_statements"),
    clauses=node_types("when elsif rescue"),
    declarations=node_types("class module singleton_method"),
    variables=node_types("method"),  # Its place under `private` decides who may call it.
    quote_bound=_ESCAPE_OR_FIELD,
    line_ends=True,
    spaced=True,
)
PHP = Language(
    "php",
    "php:language_php",
    strings=node_types("string encapsed_string heredoc nowdoc text text_interpolation shell_command_expression"),
    blocks=node_types("program compound_statement declaration_list switch_block"),
    imports=node_types("namespace_use_declaration"),
    declarations=node_types(
        "function_definition class_declaration interface_declaration trait_declaration enum_declaration "
        "method_declaration"
    ),
    variables=node_types("const_declaration property_declaration"),
    bare_places=node_types("return_statement"),
    quote_bound=_ESCAPE_OR_FIELD,
    sorted_imports=True,
)
SHELL = Language(
    "shell",
    "bash",
    strings=node_types("string raw_string ansi_c_string translated_string heredoc_redirect expansion regex"),
    blocks=node_types("program compound_statement do_group subshell if_statement elif_clause else_clause"),
    clauses=node_types("case_item command"),
    declarations=node_types("function_definition"),
    trailing_commas=False,
    line_ends=True,
    spaced=True,
)
YAML = Language(
    "yaml",
    "yaml",
    strings=node_types("string_scalar single_quote_scalar double_quote_scalar block_scalar"),
    blocks=node_types("block_mapping block_sequence"),
    variables=node_types("block_mapping_pair"),
    quote_bound=_ESCAPE_OR_FIELD,
    indented=True,
)
JSON = Language(
    "json",
    "json",
    strings=node_types("string"),
    blocks=node_types("object"),
    variables=node_types("pair"),
    trailing_commas=False,
)
TOML = Language(
    "toml",
    "toml",
    strings=node_types("string quoted_key"),
    blocks=node_types("document"),
    clauses=node_types("pair"),
    variables=node_types("table table_array_element pair"),
    quote_bound=_ESCAPE_OR_FIELD,
)

DATA = ("yaml", "json", "toml")

_BY_SUFFIX = {
    suffix: language
    for language, suffixes in (
        (PYTHON, "py pyi pyw"),
        (JAVASCRIPT, "js jsx mjs cjs"),
        (replace(JAVASCRIPT, grammar="typescript:language_typescript"), "ts mts cts"),
        (replace(JAVASCRIPT, grammar="typescript:language_tsx"), "tsx"),
        (GO, "go"),
        (RUST, "rs"),
        (JAVA, "java"),
        (KOTLIN, "kt kts"),
        (C, "c h"),
        (replace(C, grammar="cpp"), "cc cpp cxx hh hpp hxx"),
        (CSHARP, "cs"),
        (RUBY, "rb rake gemspec Gemfile Rakefile"),
        (PHP, "php"),
        (SHELL, "sh bash"),
        (YAML, "yml yaml"),
        (JSON, "json"),
        (TOML, "toml"),
    )
    for suffix in suffixes.split()
}
_BY_INTERPRETER = {b"python": PYTHON, b"node": JAVASCRIPT, b"ruby": RUBY, b"sh": SHELL, b"bash": SHELL}
_SHEBANG = re.compile(rb"#!.*[/ ](python|node|ruby|sh|bash)[\d.]*\s")
_CPP_SIGNS = (b"\nnamespace ", b"\nclass ", b"\ntemplate", b'R"(')


def suffix_of(path: str) -> str:
    """The whole name, where it has no dot."""
    return path.rpartition("/")[2].rpartition(".")[2]


def language_of(path: str, data: bytes) -> Language | None:
    suffix = suffix_of(path)
    if suffix == "h" and any(sign in data for sign in _CPP_SIGNS):
        suffix = "hpp"
    shebang = _SHEBANG.match(data)
    return _BY_SUFFIX.get(suffix) or (_BY_INTERPRETER[shebang[1]] if shebang else None)


def parse(grammar: str, data: bytes, left_out: list[tuple[int, int]]) -> "Node":
    from tree_sitter import Parser, Range

    edges = [0, *(edge for gap in left_out for edge in gap), len(data)]
    # Only byte offsets are ever asked of the tree, so rows and columns need not be true.
    ranges = [Range((0, start), (0, stop), start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    return Parser(_grammar(grammar), included_ranges=ranges if left_out else None).parse(data).root_node


@cache
def _grammar(grammar: str) -> "tree_sitter.Language":
    import tree_sitter

    module, _, function = grammar.partition(":")
    return tree_sitter.Language(getattr(import_module(f"tree_sitter_{module}"), function or "language")())
