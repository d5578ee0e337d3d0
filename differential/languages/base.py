"""What the rest of the code may ask of a language. Every default is the strict answer.

A language that overrides nothing is plain text, in which every space counts. Each override that lets a difference
pass is a claim about the language, and gets a case in fixtures/cases/.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

    from differential.languages.naming import Naming

Content = Literal["code", "data", "prose", "other"]
Range = tuple[int, int]  # Half-open.

_QUOTED = re.compile(rb"""([A-Za-z]{0,2})('''|\"\"\"|'|")""")
_ESCAPE_OR_FIELD = re.compile(rb"""[\\'"`$#!\n]""")
_LAST_NAMES = re.compile(rb"""([\w$]+)["']?\s*(?:[,;})]|\Z)""")
_BINDING = re.compile(r"parameter|declarator|pattern|assignment|var(?:iable)?_declaration|for_|range_clause")
_MEMBER = re.compile(r"signature|field_declaration|enum|method_elem|alias")
_ENUM_BODY = re.compile(r"enum.*(?:body|list)$")
_PRIVATE = re.compile(rb"\b(?:private|fileprivate|internal)\b")
_HEREDOC = re.compile(rb"""<<[-~]?[ \t]*(?:'([^'\n]+)'|"([^"\n]+)"|\\?([^\s;|&<>(),]+))""")
_NAME_FIELDS = ("name", "declarator", "pattern", "left", "key", "property")
_TYPE_FIELDS = ("type", "return_type", "result", "returns")
_NOT_DECLARED = ("expression", "literal", "invocation", "type", "descriptor", "arguments", "specifier")


def types(names: str) -> frozenset[str]:
    return frozenset(names.split())


def text_of(node: "Node | None") -> bytes:
    return (node.text or b"") if node else b""


class Quoting(NamedTuple):
    prefix: bytes
    quote: bytes
    body: bytes


class LineEnd(NamedTuple):
    """A line break after some code."""

    code: bytes  # The line up to its comment.
    data: bytes  # The whole file.
    stop: int  # Where the next line starts.
    root: "Node"
    starts_statement: bool

    @property
    def holder(self) -> "Node | None":
        """The smallest node that has it inside."""
        return self.root.descendant_for_byte_range(self.stop - 1, self.stop)


class Heading(NamedTuple):
    line: int
    title: bytes


class Binding(NamedTuple):
    name: bytes
    source: bytes  # Two bindings of one name agree if this is the same.


class Language:
    name = ""  # Dialects share a name, so an edit in one can vouch for the other.
    content: Content = "other"
    runtime = ""  # Shared by languages that can call each other.
    grammar = ""  # After `tree_sitter_`: "module" or "module:function".
    naming: "Naming | None" = None  # Without it, no name is resolved.

    # Files
    test_paths = ""  # A pattern for the paths of tests, beyond the usual folders and endings.
    header_suffixes: tuple[str, ...] = ()  # Such a file is read before the source of the same name.
    is_manifest = False  # A dotted number in it is a version.
    hash_is_comment = True
    folder_is_module = False
    has_inline_tests = False
    continued_by = b"\\"  # A line that ends in it may carry on a command, here or in a script that the file holds.
    assignment_declares = False
    shares_scope = False  # What a branch or a loop binds is still bound after it.
    generated_suffixes: tuple[str, ...] = ()

    # Node types
    comments = types("comment")
    strings = types("")  # Lexed as a whole, with every space kept.
    markup_text = types("")  # Text in which a line break, with the space round it, is one space at most.
    markup_attributes = types("")  # Their strings have no escapes.
    names = types("")  # Identifiers, beside the types that end in "identifier".
    compound_words = types("")  # Leaves that hold several names, such as a path.
    blocks = types("")  # Their children are statements.
    clauses = types("")  # Statements too, wherever they stand.
    lists = types("")  # A hunk may be cut between their elements.
    arguments = types("")
    unparsed_arguments = types("")  # Among `arguments`: each stretch between two commas is an expression.
    parameters = types("")
    commands = types("")  # Calls with no brackets.
    entries = types("")  # A key with its value.
    sequences = types("")  # In data: nodes whose members have no key.
    shorthands = types("")  # A name in one is both a key and its value.
    spreads = types("")  # Among entries, these make the order count.
    annotations = types("")
    used_unnamed = types("")  # Like an annotation, each lets a declaration that holds it be used without its name.
    type_nodes = types("")
    declarations = types("")  # Functions, types and modules.
    variables = types("")  # They declare a name too, outside functions.
    functions = types("")  # What is declared in one is local.
    wrappers = types("")  # They stand for the one node inside them.
    extensions = types("")  # Declarations that add to a name, rather than declare it.
    namespaces = types("")  # Declarations that only hold others, and say nothing in an outline.
    whole_names = types("")  # Names with parts.
    imports = types("")
    import_groups = types("")  # They hold imports.
    unordered: Mapping[str, int] = {}  # In an import: nodes whose parts, after so many, may be in any order.

    # Layout
    layout: Literal["exact", "spaced", "free"] = "exact"  # With "spaced", it counts whether there is a space at all.
    indented = True  # Indentation means something.
    line_ends = True  # A line break can end a statement.
    skips_bodies = False  # See `skippable`.
    recovers = False  # A syntax error casts doubt on its statement alone.
    preprocessor = False  # A line that starts with `#` is for one.
    continuation = False  # A backslash joins two lines.
    returns_are_space = True  # A CR before a line break is.
    ignored = types("")  # Nodes that are nothing but layout.
    macros = types("")  # Nodes that may be one. See `is_macro`.
    trailing_commas = types("")  # Nodes in which one is optional,
    no_comma_after = types("")  # except after these.
    tuples = types("")  # Nodes in which a lone comma counts.
    parentheses = types("")  # Nodes that are a pair of parentheses,
    bare_parents = types("")  # which are redundant directly under these,
    need_parentheses = types("")  # unless they hold one of these.
    quotable = types("")  # Strings whose quotes may be a matter of style. See `quoting`.
    doc_comments: tuple[bytes, ...] = ()  # Openers after which no tool takes orders.
    directive = rb""  # In a comment that reads like prose, where a tool starts to read.

    # Patterns for notices
    suppression = rb""
    customary_suppression = rb""  # A whole line on which one silences no fault.
    skipped_test = rb""
    test_heading = rb""  # Its one group, or the last that matched, is the test's name.
    assertion = rb""  # Where one starts, or the word that makes a statement one.
    handler = rb""  # Where code that handles errors starts.
    swallowed_error = rb""  # All of a handler that discards every error, without its comments and spaces.
    dropped_result = rb""  # A line that throws away the error of a call, which is its last group that matched.
    strictness = rb""  # A line of code that turns checks on.
    tests_are_strings = False  # A test's body is quoted.
    imports_names = False  # A name from another file must be imported, or follow the name of its module.

    def dialect(self, data: bytes) -> "Language":
        """For a suffix that several share."""
        return self

    def code_lines(self, lines: Sequence[bytes]) -> list[Range] | None:
        """The lines that the grammar is for, where those are not all."""
        return None

    def for_parser(self, data: bytes) -> bytes:
        """Of the same length."""
        return data

    def skippable(self, data: bytes, changed: Sequence[Range]) -> list[Range]:
        """Bytes that need no parsing, each from just after a `{` to just before its `}`."""
        return []

    def needs_exact_layout(self, data: bytes) -> bool:
        """The grammar cannot tell which spaces count in this file, as when some other tool reads it first."""
        return False

    def is_statement(self, kind: str, in_block: bool) -> bool:
        return in_block or kind in self.clauses or (kind.endswith("_statement") and kind not in self.blocks)

    def is_name(self, kind: str) -> bool:
        return kind.endswith("identifier") or kind in self.names

    def is_import(self, node: "Node") -> bool:
        return node.type in self.imports

    def binds(self, kind: str) -> bool:
        """A name directly in such a node, and neither its type nor its value, is a local one."""
        return bool(_BINDING.search(kind))

    def declares_member(self, kind: str) -> bool:
        """The same for a name that other files can use, beside those of `declarations` and `variables`."""
        return bool(_MEMBER.search(kind))

    def lists_types(self, kind: str) -> bool:
        """Such a node holds the arguments of a generic type or function."""
        return kind in ("type_arguments", "type_argument_list")

    def numbers_members(self, node: "Node") -> bool:
        """Each member of it may get its number from its position."""
        return bool(_ENUM_BODY.match(node.type))

    def is_macro(self, node: "Node") -> bool:
        """Inside one, spaces count and no comma is optional."""
        return True

    def space_counts(self, data: bytes, start: int, stop: int, parent: str) -> bool:
        """Of the space between two tokens, where the layout is "spaced"."""
        return True

    def break_counts(self, end: LineEnd) -> bool:
        """Beyond the breaks at which the grammar ends a statement. Grammars forgive more than languages do."""
        return self.line_ends

    def is_redundant(self, node: "Node", parent: str) -> bool:
        """Of a node among `parentheses`."""
        return parent in self.bare_parents and not any(child.type in self.need_parentheses for child in node.children)

    def is_optional(self, node: "Node", index: int, parent: str) -> bool:
        """Of the comma, semicolon or parenthesis that is this child of `node`."""
        kind, children = node.type, node.children
        if children[index].type != ",":
            return kind in self.parentheses and self.is_redundant(node, parent)
        if kind not in self.trailing_commas or node.has_error:
            return False
        after = (children[at] for at in range(index + 1, len(children)) if children[at].type not in self.comments)
        before = (children[at] for at in range(index - 1, -1, -1) if children[at].type not in self.comments)
        following, last = next(after, None), next(before, None)
        if following and text_of(following) not in (b")", b"]", b"}", b">"):
            return False
        if last is None or text_of(last) in (b",", b"(", b"[", b"{", b"<") or not self.may_end_with_comma(last):
            return False
        return kind not in self.tuples or sum(child.type == "," for child in children) > 1

    def may_end_with_comma(self, last: "Node") -> bool:
        return last.type not in self.no_comma_after

    def quoting(self, text: bytes) -> Quoting | None:
        """The parts of a string among `quotable`, if it would mean the same in the other quotes."""
        parts = split_quotes(text)
        return parts if parts and not _ESCAPE_OR_FIELD.search(parts.body) else None

    def is_docstring(self, path: Sequence["Node"]) -> bool:
        """Of the string at the end of a path from the root."""
        return False

    def directive_comments(self, root: "Node") -> Iterator["Node"]:
        """Those that are directives by where they stand, whatever they say."""
        return iter(())

    def is_type(self, node: "Node", parent: "Node") -> bool:
        """It is the type of what `parent` declares."""
        is_type = node.type in self.type_nodes or node in map(parent.child_by_field_name, _TYPE_FIELDS)
        return is_type and not parent.type.endswith(_NOT_DECLARED) and parent.type not in self.extensions

    def key_of(self, entry: "Node") -> "Node | None":
        """Of a node among `entries`. None where this one has no key."""
        return entry.named_children[0] if entry.named_child_count > 1 else None

    def is_declaration(self, node: "Node") -> bool:
        return node.type in self.declarations

    def extends(self, node: "Node") -> bool:
        return node.type in self.extensions

    def declared_name(self, node: "Node") -> "Node | None":
        """Follow a declaration down to the name that it declares."""
        while node.named_child_count and node.type not in self.whole_names and node.type not in self.strings:
            inner = self.toward_name(node)
            if inner is None:
                return None
            node = inner
        return node

    def is_public(self, name: bytes, words: bytes, is_member: bool) -> bool:
        """`words` are all that stands before the name in its declaration."""
        return not (_PRIVATE.search(words) or (name[:1] in b"_#" and not name.endswith(b"__")))

    def toward_name(self, node: "Node") -> "Node | None":
        if inner := next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None):
            return inner
        asides = self.comments | self.annotations | {"modifiers", "modifier"}
        named = [child for child in node.named_children if child.type not in asides]
        declaring = (child for child in named if child.type.endswith(("declarator", "declaration", "element")))
        return next(declaring, None) or next(iter(named), None)

    def purpose(self, path: Sequence["Node"]) -> bytes:
        """What the statement at this path does, where the same clause can serve several kinds."""
        return b""

    def object_name(self, path: Sequence["Node"]) -> tuple[bytes, ...]:
        """In data: what the object at this path is called, where its keys do not say."""
        return ()

    def title(self, node: "Node") -> bytes | None:
        """For a node that is a declaration in all but form, such as a test's block. Nothing can use this name."""
        return None

    def receiver(self, node: "Node") -> bytes:
        """The type that a method belongs to, where it stands outside it."""
        return b""

    def body_of(self, node: "Node") -> "Node | None":
        return node.child_by_field_name("body")

    def inline_tests(self, root: "Node") -> Iterator[Range]:
        """The bytes of a source file that are built only for tests."""
        return iter(())

    def headings(self, lines: Sequence[bytes]) -> Iterator[Heading]:
        return iter(())

    def bindings(self, statement: "Node") -> list[Binding]:
        """Of an import."""
        text = text_of(statement)
        return [Binding(name, text) for name in _LAST_NAMES.findall(text)]

    def import_source(self, statement: "Node") -> "Node | None":
        """The module, in an import that takes several names from it."""
        return None

    def is_sortable(self, statement: "Node") -> bool:
        """Where this import stands among its neighbours is a matter of style."""
        return False

    def names_to_use(self, statement: "Node") -> list[bytes] | None:
        """If the file has none of these, the import is there for its effect. None if that says nothing of it."""
        return None


class FreeForm(Language):
    """Code in which space only parts tokens."""

    content = "code"
    layout = "free"
    indented = False
    line_ends = False
    recovers = True


def split_quotes(text: bytes) -> Quoting | None:
    found = _QUOTED.match(text)
    if not found or len(text) < found.end() + len(found[2]) or not text.endswith(found[2]):
        return None
    return Quoting(found[1], found[2], text[found.end() : -len(found[2])])


def is_beside_punctuation(data: bytes, start: int, stop: int) -> bool:
    """The space from `start` to `stop` is just inside a bracket, or is beside a comma or a semicolon."""
    return data[start - 1 : start] in b"([{,;" or data[stop : stop + 1] in b")]},;"


def has_spaced_heredoc_end(data: bytes) -> bool:
    """With a space after it, the word does not end its here-document, though grammars take it to."""
    words = {b"".join(found) for found in _HEREDOC.findall(data)}
    if not words:
        return False
    return any(line.endswith((b" ", b"\t")) and line.strip() in words for line in data.splitlines())


def block_title(node: "Node", opening: re.Pattern[bytes]) -> bytes | None:
    """The title of `describe("…")` or `it("…")`, where `opening` matches what follows it."""
    text = text_of(node)
    found = _TEST_BLOCK.match(text)
    return found[2] if found and opening.match(text, found.end()) else None


_TEST_BLOCK = re.compile(
    rb"""(?:describe|context|it|test)(?:\.(?:only|skip|concurrent|todo))?[( ]\s*(['"`])((?:\\.|(?!\1).)*)\1"""
)
QUOTED_TITLE = rb"""(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)"""
# In a handler without its spaces: a value that says nothing of the error, and a block that does nothing with it.
NO_VALUE = rb"""(?:null(?:ptr)?|nil|None|undefined|default|[Ff]alse|[Tt]rue|-?[01]|""|\'\'|\[\]|\{\}|\(\)|Unit)"""
NO_HANDLING = rb"\{(?:continue|break|return%b?|%b)?;?\}" % (NO_VALUE, NO_VALUE)


def named_below(annotation: bytes) -> bytes:
    """A test's annotation, any others, and then its name."""
    own_line = annotation + rb"\s*\n"
    # Another of the same starts a match of its own. To pass over it would take the square of a run's length.
    return rb"%b(?:(?!\s*%b)\s*[@#\[].*\n)*[^(\n]*?(\w+)\s*\(" % (own_line, own_line)
