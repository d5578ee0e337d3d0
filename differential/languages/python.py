import posixpath
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from differential.languages.base import NO_VALUE, Binding, Language, LineEnd, Quoting, split_quotes, text_of, types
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
    shared_depth,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# Before 3.12, a field may not hold its string's own quote.
_QUOTE_IN_FIELD = re.compile(rb"""\{[^}]*['"]""")
_CODING = re.compile(rb"coding[:=]")
_POSITIONAL = re.compile(rb"Enum\b|Flag\b|NamedTuple|dataclass|@(?:attrs?\.\w+|define|frozen)\b")
_LATEST_OPENER = 4  # Among the parts of a node, as in `from a import (`.


class PythonNaming(Naming):
    module = "file"
    import_statement = (
        rb"from[ \t]+([\w.]+)[ \t]+import\b[ \t]*(\((?:#.*+|[^)])*|(?:\\\r?\n|[^\n;])+)|import[ \t]+([^\n;]+)"
    )
    passes_on = rb"import \*"
    shared_fixtures = "conftest.py"
    has_implicit_self = False
    has_overloads = False
    is_hoisted = True
    infers_results = True
    constructor = "__init__"
    inner_field = rb"self\.(\w+)(?: ?=[^=]|: )"

    selves = types("self cls")
    vague_types = types("Any object")
    builtin_types = types("str bytes int float bool list dict set frozenset tuple")
    wrappers = types("Optional Union Annotated Final ClassVar Type type Awaitable")
    containers = types(
        "list List set Set frozenset Sequence Iterable Iterator Collection AsyncIterator AsyncIterable Generator "
        "AsyncGenerator deque"
    )
    item_methods = types("pop popleft")

    heritage = types("argument_list")
    type_names = types("type")
    unions = types("binary_operator")
    binders: Mapping[str, Binder] = {
        "assignment": Binder("left", "right"),
        "named_expression": Binder("name", "value"),
        "as_pattern": Binder(-1, 0, "unwrapped"),
        **dict.fromkeys(types("for_statement for_in_clause"), Binder("left", "right", "item")),
        **dict.fromkeys(types("parameters lambda_parameters"), Binder(ANY)),
        **dict.fromkeys(types("default_parameter typed_default_parameter typed_parameter"), Binder(0)),
    }
    patterns: Mapping[str, Part] = {
        "as_pattern_target": "whole",
        **dict.fromkeys(
            types("pattern_list tuple_pattern list_pattern list_splat_pattern dictionary_splat_pattern"), "other"
        ),
    }
    scopes = types("list_comprehension set_comprehension dictionary_comprehension generator_expression")
    choices: Mapping[str, tuple[Child, ...]] = {
        "conditional_expression": (0, -1),
        **dict.fromkeys(types("boolean_operator union_type"), (ANY,)),
    }
    indexes = types("subscript")
    arrays = types("list")
    keys: Mapping[str, Child] = {"keyword_argument": "name"}

    def imported(self, statement: re.Match[bytes]) -> Iterable[Imported]:
        if statement[1]:
            return listed(statement[2], statement[1].decode())
        found = re.findall(r"(\w+)([\w.]*)(?: +as +(\w+))?", statement[3].partition(b"#")[0].decode(errors="replace"))
        return [Imported(alias, top + rest) if alias else Imported(top, top) for top, rest, alias in found]

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        stem, folders = module.lstrip(".").replace(".", "/"), list(folders_above(importer))
        top, dots = stem.partition("/")[0], len(module) - len(module.lstrip("."))
        if dots:
            stem = "".join(folders[dots - 1 : dots]) + stem
            return _module_at(stem, layout) or _bare_package(stem, layout)

        # Its root is a folder above the importer, or the `src` of one, or else any that holds the package.
        def is_root(folder: str) -> bool:
            return not (folder and layout.has(folder + "__init__.py"))

        above = [folder + inner for folder in folders for inner in ("", "src/", "lib/") if is_root(folder + inner)]
        if top in sys.stdlib_module_names:  # Only a module beside a script comes before the standard library.
            return _module_at(folders[0] + stem, layout) if is_root(folders[0]) else None
        found = (
            _module_at(root + stem, layout) for root in chain(above, filter(is_root, _roots_of(top, importer, layout)))
        )
        return next(filter(None, chain(found, (_bare_package(root + stem, layout) for root in above))), None)

    def locate_implied(self, name: str, path: str, layout: Layout) -> str | None:
        stem = path.removesuffix("__init__.py") + name
        return _module_at(stem, layout) or _bare_package(stem, layout) if path.endswith("__init__.py") else None

    def is_private(self, before: bytes, path: str) -> bool:
        return False

    def takes_fixtures(self, function: "Node") -> bool:
        decorators = (
            function.parent.children[:-1] if function.parent and function.parent.type == "decorated_definition" else []
        )
        is_fixture = any(b"fixture" in text_of(each).partition(b"(")[0] for each in decorators)
        return is_fixture or text_of(function.child_by_field_name("name")).startswith(b"test")


def _roots_of(package: str, importer: str, layout: Layout) -> Iterator[str]:
    """The folders that hold such a package, the nearest first."""
    ending = f"{package}/__init__.py"
    roots = (path.removesuffix(ending) for path in layout.named("__init__.py") if f"/{path}".endswith(f"/{ending}"))
    yield from sorted(roots, key=lambda root: -shared_depth(root, importer))


def _bare_package(folder: str, layout: Layout) -> str | None:
    """For a folder of modules that has no `__init__.py`, the one that it would have."""
    has_modules = any(path.endswith(".py") for path in layout.in_folder(folder.rstrip("/")))
    return posixpath.join(folder, "__init__.py") if has_modules else None


def _module_at(stem: str, layout: Layout) -> str | None:
    package = posixpath.join(stem, "__init__.py")
    return next(filter(layout.has, (package, f"{stem}.py", f"{stem}.pyi")), None)


class Python(Language):
    name = "python"
    content = "code"
    grammar = "python"
    naming = PythonNaming()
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
