import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from differential.languages.base import Binding, FreeForm, Range, named_below, text_of, types
from differential.languages.naming import (
    ANY,
    Binder,
    Child,
    Imported,
    Layout,
    Naming,
    Part,
    children,
    folders_above,
    listed,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# The standard library's macros that take a list of expressions, as a function does.
_LIKE_CALLS = re.compile(
    rb"(?:e?print(?:ln)?|write(?:ln)?|format(?:_args)?|(?:debug_)?assert(?:_eq|_ne)?|vec|panic|unreachable"
    rb"|unimplemented|todo|matches|tr[yY])\Z"
)
_FOR_TESTS = re.compile(rb"#!?\[(?:(?:\w+::)*(?:test|bench)\b|cfg\((?!not\().*\btest\b)")
_MODULE_AS_SELF = re.compile(rb"(\w+)::\{(?:[^{}]*,)?\s*self\s*[,}]")


class RustNaming(Naming):
    overrides_private = True
    module = "file"
    import_statement = rb"use\s+((?://.*+|[\w\s:{},*])+);|mod\s+(\w+)\s*;"
    passes_on = rb"(?:::|[{,]\s*)\*"
    has_implicit_self = False
    has_paths_apart = True

    access = types(". ::")
    selves = types("self Self")
    supers = types("")
    module_words = types("crate super self")
    vague_types = types("_")
    wrappers = types("Box Rc Arc Pin Cow Ref RefMut MutexGuard ManuallyDrop")
    containers = types("Option Result Vec VecDeque HashMap BTreeMap HashSet Mutex RwLock RefCell")
    item_methods = types("unwrap expect unwrap_or unwrap_or_else unwrap_or_default borrow borrow_mut lock")
    same_methods = types(
        "clone to_owned default as_ref as_mut take iter iter_mut into_iter values get get_mut first last pop ok ok_or "
        "ok_or_else map_err context with_context"
    )

    signatures = types("function_signature_item")
    constants = types("const_item static_item")
    aliases: Mapping[str, Child] = {"type_item": "type", "impl_item": "trait"}
    heritage = types("trait_bounds")
    inline_modules = types("mod_item")
    global_declarations = types("macro_definition")
    manifest = "Cargo.toml"
    type_names = types("type_identifier")
    binders: Mapping[str, Binder] = {
        **dict.fromkeys(types("let_declaration let_condition"), Binder("pattern", "value")),
        **dict.fromkeys(types("parameter match_arm"), Binder("pattern")),
        "for_expression": Binder("pattern", "value", "item"),
        "closure_parameters": Binder(ANY),
        "type_parameter": Binder("name", "bounds"),
    }
    patterns: Mapping[str, Part] = {
        "tuple_struct_pattern": "item",
        **dict.fromkeys(types("mut_pattern ref_pattern reference_pattern match_pattern or_pattern"), "whole"),
        **dict.fromkeys(types("tuple_pattern slice_pattern struct_pattern field_pattern captured_pattern"), "other"),
    }
    scopes = types("if_expression while_expression for_expression match_arm function_signature_item")
    calls = types("field_initializer_list")
    casts: Mapping[str, Child] = {"type_cast_expression": "type"}
    choices: Mapping[str, tuple[Child, ...]] = dict.fromkeys(types("trait_bounds bounded_type"), (ANY,))
    indexes = types("index_expression")
    arrays = types("array_type")
    unwrappers = types("try_expression")
    member_names = types("field_identifier")
    keys: Mapping[str, Child] = {"field_initializer": "field"}

    def imported(self, statement: re.Match[bytes]) -> Iterable[Imported]:
        return listed(statement[1], None) if statement[1] else [Imported(statement[2].decode(), statement[2].decode())]

    def locate(self, module: str, importer: str, layout: Layout) -> str | None:
        """Of `mod`. The root of a crate, and a `mod.rs`, have theirs beside them."""
        folders = importer.removesuffix(".rs") + "/", next(folders_above(importer))
        return next(filter(layout.has, (at + module + end for at in folders for end in (".rs", "/mod.rs"))), None)

    def locate_implied(self, name: str, path: str, layout: Layout) -> str | None:
        if name == "self":
            return path
        if name in ("crate", "super"):
            for folder in folders_above(path):
                roots = [f"{folder}lib.rs", f"{folder}main.rs"]
                parents = [f"{folder}mod.rs", f"{folder[:-1]}.rs", *roots]
                candidates = roots if name == "crate" else [each for each in parents if each != path]
                if found := next(filter(layout.has, candidates), None):
                    return found
            return path  # A test or an example is a crate of its own.
        for manifest, text in layout.texts(layout.named("Cargo.toml")).items():
            crate = re.search(rb'(?m)^\[package\][^\[]*?^name\s*=\s*"([\w-]+)', text)
            if crate and crate[1].decode().replace("-", "_") == name:
                return posixpath.join(posixpath.dirname(manifest), "src/lib.rs")
        return None

    def is_transparent(self, node: "Node") -> bool:
        return node.type == "mod_item" and not children(node, "body")  # That is an import.

    def is_private(self, before: bytes, path: str) -> bool:
        return not before.startswith((b"pub", b"macro_rules"))


class Rust(FreeForm):
    name = "rust"
    grammar = "rust"
    naming = RustNaming()
    test_paths = r"(^|/)tests\.rs$"
    hash_is_comment = False

    comments = types("line_comment block_comment shebang")
    strings = types("string_literal raw_string_literal char_literal")
    blocks = types("source_file block declaration_list match_block")
    lists = types("array_expression field_initializer_list field_declaration_list enum_variant_list use_list")
    arguments = types("arguments token_tree")
    unparsed_arguments = types("token_tree")
    parameters = types("parameters")
    entries = types("field_initializer")
    shorthands = types("shorthand_field_initializer")
    annotations = types("attribute_item")
    declarations = types(
        "function_item function_signature_item struct_item enum_item union_item trait_item impl_item mod_item "
        "type_item const_item static_item"
    )
    variables = types("macro_definition field_declaration enum_variant")
    functions = types("function_item closure_expression")
    wrappers = types("expression_statement")
    extensions = types("impl_item")
    imports = types("use_declaration extern_crate_declaration")
    unordered: Mapping[str, int] = {"use_list": 0}

    macros = types("macro_invocation macro_definition lifetime label")  # The last two are one token to Rust.
    trailing_commas = types(
        "arguments parameters array_expression field_initializer_list field_declaration_list enum_variant_list "
        "ordered_field_declaration_list use_list match_arm where_clause type_arguments type_parameters token_tree "
        "tuple_expression tuple_pattern tuple_type tuple_struct_pattern struct_pattern slice_pattern"
    )
    no_comma_after = types("base_field_initializer remaining_field_pattern")
    tuples = types("tuple_expression tuple_pattern tuple_type")
    parentheses = types("parenthesized_expression")
    bare_parents = types("let_declaration arguments return_expression")
    doc_comments = (b"///", b"//!")
    # A fenced or indented block in a doc comment is run as a test.
    directive = rb"\A//[/!](?:\s*(?:```|~~~)| {5}|\t)|\A/\*[*!](?s:.*?)(?:```|~~~)"

    suppression = rb"#!?\[(?:allow|expect)\("
    skipped_test = rb"#\[ignore\b"
    test_heading = named_below(rb"#\[(?:\w+::)?test(?:\(.*\))?\]")
    assertion = rb"\b(?:(?:debug_|prop_)?assert\w*!?\(|assert\w*!|should_panic\b|(?:unwrap|expect)_err\()"
    handler = rb"\bErr\(_|\bif let Err\(_"
    swallowed_error = rb"Err\(_\w*\)=>(?:\{\}|\(\)|\{?returnOk\(\(\)\);?\}?),?|ifletErr\(_\w*\)=.*\{\}"
    dropped_result = rb"(?:let )?_ = (.+);|(.+)\.ok\(\);"
    strictness = rb"#!\[(?:deny|forbid)\(.*\)\]"
    imports_names = True
    has_inline_tests = True

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        return b"pub " in words

    def for_parser(self, data: bytes) -> bytes:
        return data.replace(b"try!(", b"trY!(")  # The grammar takes the old macro for a keyword.

    def is_macro(self, node: "Node") -> bool:
        return not _LIKE_CALLS.match(text_of(node.child_by_field_name("macro")))

    def is_optional(self, node: "Node", index: int, parent: str) -> bool:
        if node.type == "token_tree" and text_of(node.children[0]) == b"(":
            # Only parentheses right after a name hold arguments. Others may hold a tuple.
            before = node.prev_sibling
            if not (before and before.type in ("!", "identifier") and before.end_byte == node.start_byte):
                return False
        return super().is_optional(node, index, parent)

    def toward_name(self, node: "Node") -> "Node | None":
        is_typed = node.type in ("impl_item", "generic_type")
        return node.child_by_field_name("type") if is_typed else super().toward_name(node)

    def inline_tests(self, root: "Node") -> Iterator[Range]:
        start = None
        for node in root.named_children:
            if node.type == "inner_attribute_item" and _FOR_TESTS.match(text_of(node)):
                yield root.start_byte, root.end_byte
            elif node.type == "attribute_item":
                start = node.start_byte if start is None and _FOR_TESTS.match(text_of(node)) else start
            elif start is not None and node.type not in self.comments:
                yield start, node.end_byte
                start = None
            elif node.type in ("mod_item", "impl_item") and (body := self.body_of(node)) and b"test" in text_of(body):
                yield from self.inline_tests(body)

    def bindings(self, statement: "Node") -> list[Binding]:
        text = text_of(statement)
        modules = [Binding(name, text) for name in _MODULE_AS_SELF.findall(text)]
        return modules + [found for found in super().bindings(statement) if found.name not in (b"_", b"self")]

    def import_source(self, statement: "Node") -> "Node | None":
        listing = statement.child_by_field_name("argument")
        return listing.child_by_field_name("path") if listing and listing.type == "scoped_use_list" else None

    def is_sortable(self, statement: "Node") -> bool:
        """An `extern crate` also links a crate, and can bring macros that replace earlier ones."""
        return statement.type == "use_declaration"
