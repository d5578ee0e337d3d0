from typing import TYPE_CHECKING

from differential.languages.base import QUOTED_TITLE, Language, LineEnd, has_spaced_heredoc_end, types

if TYPE_CHECKING:
    pass


class Shell(Language):
    name = "shell"
    grammar = "bash"

    strings = types("string raw_string ansi_c_string translated_string heredoc_redirect expansion regex")
    names = types("word variable_name")
    compound_words = types("word")
    blocks = types("program compound_statement do_group subshell if_statement elif_clause else_clause")
    clauses = types("case_item command")
    commands = types("command")
    declarations = types("function_definition")
    functions = declarations

    layout = "spaced"
    indented = False
    continuation = True
    returns_are_space = False

    suppression = rb"#\s*shellcheck disable"
    test_heading = rb"test_expect_success(?: [A-Z!][A-Z_,!0-9]+)? \s*" + QUOTED_TITLE + rb"|@test " + QUOTED_TITLE
    assertion = rb"\b(?:test_(?:cmp|must|path|line|grep|i18n)\w*|(?:assert|refute)\w*|(?<!\| )grep) "
    tests_are_strings = True

    def needs_exact_layout(self, data: bytes) -> bool:
        """The grammar takes a CR for a space."""
        return b"\r" in data or has_spaced_heredoc_end(data)

    def break_counts(self, end: LineEnd) -> bool:
        return not end.code.rstrip().endswith((b"&&", b"|"))
