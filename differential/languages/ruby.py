import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from differential.languages.base import (
    NO_VALUE,
    Language,
    LineEnd,
    block_title,
    has_spaced_heredoc_end,
    is_beside_punctuation,
    text_of,
    types,
)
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

_GOES_ON = re.compile(rb"\s*(?:[)\]}]|&?\.[^.])")
_BROKEN_CHAIN = re.compile(rb"\n[ \t\r]*\n[ \t]*&?\.[^.]")
_DO = re.compile(rb"\)?\s+do\b")


class RubyNaming(Naming):
    overrides_private = True
    has_overloads = False
    has_methods_apart = True
    constructor = "initialize"
    field_sign = b"@"
    inner_field = rb"(@\w+) (?:\|\|)?=[^=]"

    access = types(". &. ::")
    selves = types("self")
    same_methods = types("new dup freeze class")

    mixins = types("module")
    heritage = types("superclass")
    qualified_names = types("scope_resolution")
    binders: Mapping[str, Binder] = {
        "assignment": Binder("left", "right"),
        "for": Binder("pattern"),
        **dict.fromkeys(types("method_parameters block_parameters lambda_parameters exception_variable"), Binder(ANY)),
        **dict.fromkeys(types("optional_parameter keyword_parameter"), Binder("name", "value")),
    }
    patterns: Mapping[str, Part] = dict.fromkeys(
        types("left_assignment_list destructured_parameter splat_parameter hash_splat_parameter block_parameter"),
        "other",
    )
    scopes = types("block do_block")
    casts: Mapping[str, Child] = {"call": "method"}
    member_names = types("hash_key_symbol")

    def is_member(self, node: "Node") -> bool:
        return node.type == "assignment" and node.children[0].type == "constant"

    def is_static(self, path: Sequence["Node"]) -> bool | None:
        receiver = text_of(path[-2].child_by_field_name("receiver"))
        if receiver not in (b"", b"self"):
            return bool(re.fullmatch(rb"(?:\w*::)*[A-Z]\w*|self\.class", receiver))
        kinds = {node.type for node in path}
        return (
            not kinds.isdisjoint(("singleton_method", "singleton_class"))
            if kinds & {"method", "singleton_method"}
            else None
        )

    def bases(self, node: "Node") -> Iterator["Node"]:
        """The modules that it mixes in come first."""
        for statement in (each for body in children(node, "body") for each in body.named_children):
            if text_of(statement.child_by_field_name("method")) in (b"include", b"extend", b"prepend"):
                yield from (each for arguments in children(statement, "arguments") for each in arguments.named_children)
        yield from super().bases(node)


class Ruby(Language):
    name = "ruby"
    content = "code"
    grammar = "ruby"
    naming = RubyNaming()
    test_paths = r"^spec/.*\.rb$"
    assignment_declares = True

    strings = types(
        "string heredoc_body regex subshell string_array symbol_array delimited_symbol character uninterpreted"
    )
    names = types("constant hash_key_symbol simple_symbol")
    blocks = types("program body_statement block_body then else do begin ensure parenthesized_statements")
    clauses = types("when elsif rescue")
    lists = types("array hash")
    arguments = types("argument_list")
    parameters = types("method_parameters")
    entries = types("pair")
    spreads = types("hash_splat_argument")
    namespaces = types("module")
    declarations = types("class module method singleton_method")
    functions = types("method singleton_method lambda")

    layout = "spaced"
    indented = False
    continuation = True
    trailing_commas = types("argument_list array hash")
    no_comma_after = types("block_argument forward_argument")
    quotable = types("string")

    suppression = rb"#\s*rubocop: ?(?:disable|ignore)"
    assertion = (
        rb"\b(?:(?:assert|refute)\w*[( ]|expect ?(?:[({]|do\b)|is_expected\b|(?:must|wont)_\w+|should(?:_not)?\b)"
    )
    handler = rb"\brescue\b"
    swallowed_error = rb"rescue(?:Exception|StandardError)?(?:=>\w+)?(?:next|return%b?|%b)?" % (NO_VALUE, NO_VALUE)

    def needs_exact_layout(self, data: bytes) -> bool:
        """The grammar lets a chain of calls go on after a blank line."""
        return bool(_BROKEN_CHAIN.search(data)) or has_spaced_heredoc_end(data)

    def space_counts(self, data: bytes, start: int, stop: int, parent: str) -> bool:
        is_chained = b"\n" in data[start:stop] and data[stop : stop + 1] == b"."
        return not (is_chained or is_beside_punctuation(data, start, stop))

    def break_counts(self, end: LineEnd) -> bool:
        return not (end.code.rstrip()[-1:] in b",([{=" or _GOES_ON.match(end.data, end.stop))

    def is_optional(self, node: "Node", index: int, parent: str) -> bool:
        """Without brackets, a comma carries the list on to the next line. None may start a line."""
        children = node.children
        is_attached = children[index - 1].end_byte == children[index].start_byte
        return children[-1].type in (")", "]", "}") and is_attached and super().is_optional(node, index, parent)

    def title(self, node: "Node") -> bytes | None:
        return block_title(node, _DO) if node.type == "call" else None
