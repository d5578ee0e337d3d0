import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from differential.languages.base import Binding, Language, LineEnd, text_of, types
from differential.languages.naming import (
    ANY,
    Binder,
    Child,
    Imported,
    Layout,
    Naming,
    Part,
    children,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_SEMICOLON_AFTER = re.compile(rb"""(?:[\w\x80-\xff)\]}"'`]|\+\+|--)\Z""")
_PACKAGE = re.compile(rb"""(\w+)(?:[./]v\d+)?["`]\Z""")
_NO_SEMICOLON_AFTER = re.compile(rb"\b(?:else|func)\Z")


class GoNaming(Naming):
    module = "folder"
    import_statement = rb"import\s*(\((?://.*+|[^)])*|.*)"
    passes_on = rb'\. "'
    has_implicit_self = False
    has_overloads = False
    is_structural = True

    selves = types("")
    supers = types("")
    vague_types = types("any")
    builtin_types = types("string error int int64 uint uint64 float64 bool byte rune")

    members = types("type_spec type_alias")
    lists_members = types("type_declaration")
    aliases: Mapping[str, Child] = {"type_alias": "type", "type_spec": "type"}
    type_names = types("type_identifier")
    binders: Mapping[str, Binder] = {
        **dict.fromkeys(types("short_var_declaration receive_statement"), Binder("left", "right")),
        **dict.fromkeys(types("var_spec const_spec"), Binder("name", "value")),
        **dict.fromkeys(
            types("parameter_declaration variadic_parameter_declaration type_parameter_declaration"), Binder("name")
        ),
        "range_clause": Binder("left", "right", "item"),
        "type_switch_statement": Binder("alias"),
    }
    patterns: Mapping[str, Part] = {"expression_list": "first"}
    scopes = types("if_statement for_statement expression_switch_statement type_switch_statement")
    calls = types("literal_value")
    casts: Mapping[str, Child] = {
        **dict.fromkeys(types("type_assertion_expression parameter_declaration composite_literal"), "type"),
        **dict.fromkeys(types("expression_list parameter_list"), 0),
    }
    indexes = types("index_expression")
    arrays = types("slice_type array_type map_type channel_type")
    member_names = types("field_identifier label_name")
    keys: Mapping[str, Child] = {"keyed_element": "key"}

    def imported(self, statement: re.Match[bytes]) -> Iterator[Imported]:
        for alias, path in re.findall(r'(?m)^[\s(]*([\w.]*)\s*"([^"]+)"', statement[1].decode(errors="replace")):
            name = alias or re.split(r"[/-]", re.sub(r"[./]v\d+$", "", path))[-1]
            yield Imported(ANY if name == "." else name, path)

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        folders = {}
        for path, text in layout.texts(layout.named("go.mod")).items():
            declared = re.search(r'(?m)^module\s+"?([^\s"]+)', text.decode(errors="replace"))
            if declared and f"{module}/".startswith(f"{declared[1]}/"):
                folders[declared[1]] = (posixpath.dirname(path) + module.removeprefix(declared[1])).lstrip("/")
        return folders[max(folders, key=len)] if folders else None

    def is_prototype(self, node: "Node") -> bool:
        return node.type == "method_elem"

    def bases(self, node: "Node") -> Iterator["Node"]:
        """What a struct or an interface embeds."""
        for body in children(node, "type"):
            if node.type == "type_alias":
                yield body
            fields = [field for inner in body.named_children for field in inner.named_children]
            embedded = (each for each in fields if each.type == "field_declaration" and not children(each, "name"))
            yield from (named for each in embedded for named in children(each, "type"))
            yield from (each for each in body.named_children if each.type == "type_elem")


class Go(Language):
    name = "go"
    content = "code"
    grammar = "go"
    naming = GoNaming()
    folder_is_module = True
    generated_suffixes = (".pb.go",)

    strings = types("interpreted_string_literal raw_string_literal rune_literal")
    blocks = types("source_file statement_list field_declaration_list interface_type import_spec_list var_spec_list")
    clauses = types("expression_case default_case type_case communication_case const_spec")
    lists = types("literal_value")
    arguments = types("argument_list")
    parameters = types("parameter_list")
    entries = types("keyed_element")
    declarations = types("function_declaration method_declaration type_declaration")
    variables = types("const_spec var_spec field_declaration method_elem")
    functions = types("function_declaration method_declaration func_literal")
    imports = types("import_spec")
    import_groups = types("import_declaration import_spec_list")

    layout = "free"
    indented = False
    trailing_commas = types("argument_list parameter_list literal_value")
    parentheses = types("parenthesized_expression")
    bare_parents = types("argument_list")

    suppression = rb"//\s*(?:nolint|lint:ignore)"
    skipped_test = rb"\b[tb]\.Skip(?:f|Now)?\("
    test_heading = rb"func (Test[A-Z_]\w*)"
    assertion = (
        rb"\b(?:(?:assert|require)\.[A-Z]\w*\(|assert[A-Z]\w*\(|Expect\(|[tb]\.(?:Error|Fatal|Fail)\w*\()"
        # Testify's, as a statement on a suite or on what `require.New(t)` returned.
        rb"|(?<=\t)\w+\.(?:(?:Require|Assert)\(\)\.\w+|Error(?=\(err)|Error(?:Is|As|Contains)|NoError|True|False|Len"
        rb"|In(?:Delta|Epsilon)|(?:JSON|YAML)Eq|Exactly|IsType|(?:Greater|Less)(?:OrEqual)?|Positive|Negative"
        rb"|(?:No)?(?:File|Dir)Exists|(?:Not)?(?:Equal\w*|Nil|Empty|Zero|Contains|Same|Subset|Regexp|Panics"
        rb"|ElementsMatch))f?\((?!.*(?:&&|\|\||\{)\s*\n)"
    )
    handler = rb"\bif\b(?=.*\berr != nil)|\brecover\("
    dropped_result = rb"(?:\w+, )*_ :?= (.+\))"
    swallowed_error = rb"if(?:.*;)?err!=nil\{(?:_=err|return(?:\w+,)*nil)?\}|recover\(\)(?:;\w+!=nil\{\})?\}\(\)"

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        return name[:1].isupper()

    def numbers_members(self, node: "Node") -> bool:
        """Constants that count up, or a struct that the file fills without keys."""
        if node.type == "field_declaration_list" and node.parent and (spec := node.parent.parent) and spec.parent:
            name = text_of(spec.child_by_field_name("name"))
            return bool(name and re.search(rb"\b%b\{\s*[^\s:{},]+[,}]" % name, text_of(spec.parent.parent)))
        return node.type == "const_declaration" and b"iota" in text_of(node)

    def break_counts(self, end: LineEnd) -> bool:
        last = end.code.rstrip()[-6:]
        return bool(_SEMICOLON_AFTER.search(last)) and not _NO_SEMICOLON_AFTER.search(last)

    def directive_comments(self, root: "Node") -> Iterator["Node"]:
        """The comments above `import "C"` are C."""
        above: list[Node] = []
        for node in root.children:
            if node.type == "import_declaration" and b'"C"' in text_of(node):
                yield from above
                yield from (child for group in node.children for child in group.children if child.type == "comment")
            elif node.type.endswith("declaration") and node.type != "import_declaration":
                return
            above = [*above, node] if node.type == "comment" else []

    def receiver(self, node: "Node") -> bytes:
        return b"".join(re.findall(rb"\w+", text_of(node.child_by_field_name("receiver")).partition(b"[")[0])[-1:])

    def bindings(self, statement: "Node") -> list[Binding]:
        alias = text_of(statement.child_by_field_name("name"))
        if alias == b"_":
            return []
        package = _PACKAGE.search(text_of(statement))
        return [Binding(alias or package[1], text_of(statement))] if package else []

    def names_to_use(self, statement: "Node") -> list[bytes] | None:
        return [] if text_of(statement).startswith(b"_") else None

    def is_sortable(self, statement: "Node") -> bool:
        return not text_of(statement).startswith((b"_", b".", b'"C"'))
