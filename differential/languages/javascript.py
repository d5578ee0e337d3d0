"""With TypeScript, and the scripts of Vue and Svelte components."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from differential.languages.base import (
    NO_HANDLING,
    NO_VALUE,
    QUOTED_TITLE,
    Binding,
    Language,
    LineEnd,
    Quoting,
    Range,
    block_title,
    split_quotes,
    text_of,
    types,
)
from differential.languages.naming import (
    ANY,
    Binder,
    Child,
    Imported,
    Layout,
    Naming,
    Part,
    folders_above,
    listed,
)

if TYPE_CHECKING:
    from tree_sitter import Node


# No line break may follow these words.
_RESTRICTED = re.compile(
    rb"(?<![\w.$])(?:return|throw|yield|break|continue|get|set|static|async|type|declare|abstract"
    rb"|interface|namespace|module|public|private|protected|readonly|override)\Z"
)
_BEFORE_RESTRICTED = re.compile(rb"\s*(?:=>|\+\+|--|as\b|satisfies\b)")
# In these, no line break may come before the sign that follows a type or a value.
_SUFFIXED = types("generic_type array_type lookup_type non_null_expression")
_SUFFIX = re.compile(rb"\s*[<\[!]")
_CALLBACK = re.compile(rb",\s*(?:async\s*)?(?:function\b|\([^()\n]*\)\s*=>|\w+\s*=>)")
_SCRIPT_TAG = re.compile(rb"<script\b([^>\n]*)>[ \t]*\r?\n")
_LANG = re.compile(rb"""\blang=["']?(\w+)""")
_STYLE_SHEET = re.compile(rb"""\.(?:s?css|sass|less|styl)['"?]""")


_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue", ".svelte")


class JavaScriptNaming(Naming):
    overrides_private = True
    module = "file"
    import_statement = (
        rb"""(?:import|export)\s(?P<clause>(?://.*+|[^;'"`=()]){1,5000}?)\bfrom\s*['"](?P<source>[^'"\n]+)"""
        rb"""|(?:const|let|var|import)\s+(?P<bound>[\w$]+|\{[^{}=]*\})\s*=\s*(?:require|await import)\("""
        rb"""['"](?P<required>[^'"\n]+)['"]\)(?:\.(?P<member>\w+)|(?![.(]))"""
        rb"|export\s+(?:type\s+)?\{(?P<exported>[^{}]*)\}"
        rb"|(?:export\s+default|module\.exports\s*=)\s+"
        rb"(?=(?:(?:async|abstract|function\*?|class)\s+|[\w.]+\((?=[A-Z]))*(?P<default>[\w$]+))"
    )
    passes_on = rb"export \*|module\.exports"
    default_export = "default"
    has_implicit_self = False
    has_overloads = False
    is_hoisted = True
    infers_results = True
    constructor = "constructor"
    inner_field = rb"this\.(\w+) =[^=]|(?:private|protected|public|readonly) (\w+)\??:"

    access = types(". ?.")
    vague_types = types("any unknown")
    builtin_types = types("console window document process")
    wrappers = types("Promise Readonly Partial Required NonNullable Pick Omit")
    containers = types("Array ReadonlyArray Set ReadonlySet Iterable Record Map ReadonlyMap WeakMap")
    item_methods = types("get at find pop shift")
    same_methods = types("filter slice values")

    members = types("variable_declarator method_signature abstract_method_signature property_signature")
    lists_members = types("lexical_declaration variable_declaration")
    signatures = types("method_signature abstract_method_signature")
    aliases: Mapping[str, Child] = {"type_alias_declaration": "value"}
    heritage = types("class_heritage extends_clause implements_clause extends_type_clause")
    anonymous_types = types("class_body object object_type")
    type_names = types("type_identifier")
    objects = types("object")
    closures = types("arrow_function")
    assignments = types("assignment_expression")
    tags = types("jsx_opening_element jsx_self_closing_element")
    closing_tags = types("jsx_closing_element")
    binders: Mapping[str, Binder] = {
        "variable_declarator": Binder("name", "value"),
        "public_field_definition": Binder("name", "value"),
        "field_definition": Binder("property", "value"),
        "for_in_statement": Binder("left", "right", "item"),
        "formal_parameters": Binder(ANY),
        "type_parameter": Binder("name", "constraint"),
        **dict.fromkeys(types("required_parameter optional_parameter"), Binder("pattern", "value")),
        **dict.fromkeys(types("arrow_function catch_clause"), Binder("parameter")),
    }
    patterns: Mapping[str, Part] = {
        "object_pattern": "member",
        **dict.fromkeys(types("pair_pattern assignment_pattern object_assignment_pattern"), "whole"),
        **dict.fromkeys(types("array_pattern rest_pattern"), "other"),
    }
    scopes = types("for_statement for_in_statement catch_clause")
    casts: Mapping[str, Child] = {"as_expression": -1, "satisfies_expression": 0, "new_expression": "constructor"}
    choices: Mapping[str, tuple[Child, ...]] = {
        "ternary_expression": ("consequence", "alternative"),
        **dict.fromkeys(types("union_type intersection_type binary_expression"), (ANY,)),
    }
    indexes = types("subscript_expression")
    arrays = types("array_type array")
    member_names = types("property_identifier statement_identifier")

    def imported(self, statement: re.Match[bytes]) -> Iterator[Imported]:
        if statement["default"]:
            yield Imported("default", None, (statement["default"].decode(),))
        elif statement["exported"] is not None:
            yield from (each for each in listed(statement["exported"], None) if each.path != (each.name,))
        elif statement["required"]:
            module, bound = statement["required"].decode(errors="replace"), statement["bound"]
            path = (statement["member"].decode(),) if statement["member"] else ()
            names = listed(bound.replace(b":", b" as "), module) if bound.startswith(b"{") else None
            yield from names or [Imported(bound.decode(), module, path)]
        else:
            module = statement["source"].decode(errors="replace")
            outside, _, inside = re.sub(rb"\btype\s+(?!as\b)", b"", statement["clause"]).partition(b"{")
            yield from listed(inside, module)
            for star, name in re.findall(rb"(\*\s*as\s+)?([\w$]+|\*)", outside):
                yield Imported(name.decode(), module, () if star or name == b"*" else ("default",))

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        is_relative = module.startswith(".")
        stems = (
            [posixpath.join(posixpath.dirname(importer), module)] if is_relative else _aliased(module, importer, layout)
        )
        for stem in map(posixpath.normpath, stems):
            bare, index = re.sub(r"\.[mc]?jsx?$", "", stem), posixpath.normpath(f"{stem}/index")
            paths = [stem, *(start + ending for start in (bare, index) for ending in _ENDINGS)]
            if found := next(filter(layout.has, paths), None):
                return found
        return None

    def is_private(self, before: bytes, path: str) -> bool:
        return not before.startswith(b"export")


def _aliased(module: str, importer: str, layout: Layout) -> Iterator[str]:
    """Where it may be, by the `paths` of a tsconfig above the importer, or else as a package of the repository."""
    names = ("tsconfig.json", "tsconfig.app.json", "tsconfig.base.json", "jsconfig.json")
    for path, text in layout.texts(folder + name for folder in folders_above(importer) for name in names).items():
        settings = text.decode(errors="replace")  # It may have comments, so it is no JSON.
        base = re.search(r'(?m)^[^/\n]*"baseUrl"\s*:\s*"([^"]*)"', settings)
        root = posixpath.join(posixpath.dirname(path), base[1] if base else "")
        for alias, targets in re.findall(
            r'"([^"\n]+)"\s*:\s*\[([^\]]*)', settings.partition('"paths"')[2].partition("}")[0]
        ):
            if found := re.fullmatch(re.escape(alias).replace(r"\*", "(.*)"), module):
                for target in re.findall(r'"([^"]+)"', targets):
                    yield posixpath.join(root, target.replace("*", "".join(found.groups())))
        if base:
            yield posixpath.join(root, module)
    for path, text in layout.texts(layout.named("package.json")).items():
        package = re.search(r'"name"\s*:\s*"([^"]+)"', text.decode(errors="replace"))
        if package and f"{module}/".startswith(f"{package[1]}/"):
            for inner in ("src", "", "lib"):
                yield posixpath.join(posixpath.dirname(path), inner, module[len(package[1]) + 1 :])


class JavaScript(Language):
    name = "javascript"
    content = "code"
    grammar = "javascript"
    naming = JavaScriptNaming()
    generated_suffixes = (".min.js", ".js.map")

    comments = types("comment hash_bang_line")
    strings = types("string template_string regex template_literal_type")
    markup_text = types("jsx_text")
    markup_attributes = types("jsx_attribute")
    names = types("shorthand_property_identifier_pattern")
    blocks = types("program statement_block class_body switch_body interface_body")
    lists = types("object array enum_body object_type named_imports export_clause")
    arguments = types("arguments")
    parameters = types("formal_parameters")
    entries = types("pair jsx_attribute")
    spreads = types("spread_element")
    annotations = types("decorator")
    type_nodes = types("type_annotation")
    namespaces = types("internal_module")
    declarations = types(
        "function_declaration generator_function_declaration class_declaration abstract_class_declaration "
        "method_definition interface_declaration type_alias_declaration enum_declaration internal_module"
    )
    variables = types("lexical_declaration variable_declaration public_field_definition field_definition")
    functions = types(
        "function_declaration generator_function_declaration method_definition arrow_function function_expression "
        "generator_function"
    )
    wrappers = types("export_statement ambient_declaration expression_statement")
    imports = types("import_statement")
    unordered: Mapping[str, int] = {"named_imports": 0}

    layout = "free"
    indented = False
    trailing_commas = types(
        "arguments formal_parameters object array object_pattern array_pattern named_imports export_clause enum_body "
        "object_type interface_body tuple_type type_parameters"
    )
    tuples = types("type_parameters")  # Where there may be JSX, `<T>` is a tag and `<T,>` is not.
    parentheses = types("parenthesized_expression formal_parameters required_parameter")
    bare_parents = types("return_statement variable_declarator arguments pair array throw_statement jsx_expression")
    need_parentheses = types("sequence_expression assignment_expression function_expression object")
    quotable = types("string")
    directive = rb"\A/[/*]\s*(?:globals?|exported|eslint|jshint|jslint)\s"

    suppression = (
        rb"(?://|/\*|<!--)\s*(?:(?:eslint|tslint|oxlint)[-:]disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)"
        rb"|(?:istanbul|c8|v8) ignore)"
    )
    skipped_test = (
        rb"\b(?:it|test|describe|context)\.(?:only|todo|skip(?!\(\s*(?!true\b)[\w!(]))\b"
        rb"|^[^\S\n]*(?:xit|xtest|xdescribe|fit|fdescribe)[( ]"
    )
    test_heading = rb"(?:it|test)[( ]\s*" + QUOTED_TITLE
    assertion = (
        rb"\b(?:expect(?:TypeOf|Type|\.soft)?[(<]|assert\w*[.(]|should\.\w"
        rb"|t\.(?:is|not|true|false|truthy|falsy|ok|equal|deepEqual|like|regex|throws|throwsAsync)\()"
    )
    handler = rb"\bcatch\b"
    swallowed_error = rb"catch(?:\([\w:]+\))?%b|catch\((?:noop|(?:\([\w:]*\)|\w+)=>(?:%b|%b)|function\(\w*\)%b),?\)" % (
        NO_HANDLING,
        NO_HANDLING,
        NO_VALUE,
        NO_HANDLING,
    )
    imports_names = True

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        return super().is_public(name, words, is_member) if is_member else b"export " in words

    def is_import(self, node: "Node") -> bool:
        if node.type == "variable_declarator":
            return text_of(node.child_by_field_name("value")).startswith((b"require(", b"await import("))
        is_passed_on = node.type == "export_statement" and node.child_by_field_name("source") is not None
        return is_passed_on or super().is_import(node)

    def break_counts(self, end: LineEnd) -> bool:
        if _SUFFIX.match(end.data, end.stop) and (node := end.holder) and node.type in _SUFFIXED:
            return True
        return bool(_RESTRICTED.search(end.code.rstrip()[-10:]) or _BEFORE_RESTRICTED.match(end.data, end.stop))

    def is_redundant(self, node: "Node", parent: str) -> bool:
        if node.type == "required_parameter":  # TypeScript's grammar wraps a name that has parentheses.
            return node.child_count == 1
        if node.type == "formal_parameters":
            is_one = parent == "arrow_function" and node.child_count == 3
            return is_one and text_of(node.children[1]).decode("latin-1").isidentifier()
        holds_markup = any(child.type in ("jsx_element", "jsx_self_closing_element") for child in node.children)
        is_operand = parent in ("arrow_function", "binary_expression", "ternary_expression", "assignment_expression")
        return (holds_markup and is_operand) or super().is_redundant(node, parent)

    def is_optional(self, node: "Node", index: int, parent: str) -> bool:
        if node.children[index].type == ";":
            ends_nothing = node.type == "empty_statement" or node.children[max(index - 1, 0)].type == "{"
            return not ends_nothing and "for_statement" not in (node.type, parent)
        return super().is_optional(node, index, parent)

    def may_end_with_comma(self, last: "Node") -> bool:
        return last.type == "spread_element" or not text_of(last).startswith(b"...")

    def quoting(self, text: bytes) -> Quoting | None:
        return split_quotes(text)

    def is_declaration(self, node: "Node") -> bool:
        if node.type == "lexical_declaration" and node.named_child_count == 1:
            value = node.named_children[0].child_by_field_name("value")
            return value is not None and value.type in ("arrow_function", "function_expression")
        return node.type in self.declarations

    def title(self, node: "Node") -> bytes | None:
        return block_title(node, _CALLBACK) if node.type == "expression_statement" else None

    def bindings(self, statement: "Node") -> list[Binding]:
        clause = next((child for child in statement.children if child.type == "import_clause"), None)
        return [Binding(name, text_of(statement)) for name, _ in super().bindings(clause)] if clause else []

    def import_source(self, statement: "Node") -> "Node | None":
        return statement.child_by_field_name("source")

    def is_sortable(self, statement: "Node") -> bool:
        """One that binds nothing, or loads a style sheet, is there for what it does."""
        return bool(self.bindings(statement)) and not _STYLE_SHEET.search(text_of(statement))

    def names_to_use(self, statement: "Node") -> list[bytes] | None:
        names = [binding.name for binding in self.bindings(statement)]
        if text_of(statement).startswith(b"import type ") or b"React" in names:  # Markup uses it without its name.
            return None
        return names if self.is_sortable(statement) else []


class TypeScript(JavaScript):
    grammar = "typescript:language_typescript"


class Tsx(JavaScript):
    grammar = "typescript:language_tsx"


class Component(TypeScript):
    """Its script blocks are code. Its template and styles are plain text."""

    def code_lines(self, lines: Sequence[bytes]) -> list[Range]:
        blocks, first = [], None
        for number, line in enumerate(lines):
            if first is None and (tag := _SCRIPT_TAG.fullmatch(line)):
                lang = _LANG.search(tag[1])
                first = number + 1 if not lang or lang[1] in (b"js", b"ts") else None
            elif first is not None and b"</script" in line:
                blocks += [(first, number)] if first < number and line.lstrip().startswith(b"</script") else []
                first = None
        return blocks
