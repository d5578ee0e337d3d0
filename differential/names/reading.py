"""What one file says of some names: their definitions, their imports and their mentions. It runs in a worker.

To visit every declaration would take five times as long as to parse, so it goes only where the text has a name.
"""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.nodes import is_code
from differential.analyse.syntax.parsed import ParsedFile, Parser, parse_whole
from differential.analyse.syntax.signatures import parameters_of
from differential.languages import language_of
from differential.languages.base import Range
from differential.languages.naming import ANY, ROOT, Naming, children
from differential.model.change import NEW, Version
from differential.names.enclosing import NAME_PARTS, Declared, Enclosing, Path
from differential.names.expressions import TYPE_FIELDS, Expressions, members
from differential.names.terms import (
    Absolute,
    Container,
    Definition,
    FileNames,
    Fixture,
    Import,
    Key,
    Member,
    Mention,
    MentionUsage,
    Module,
    Name,
    Qualified,
    Term,
    names_in,
    root_of,
)
from differential.text import decode, places_of

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node

ANY_NUMBER = 1000  # Of arguments.
STEPS_AHEAD = 3  # From the names that are asked for to those that their definitions use. Each may spare a question.

_VARIADIC = re.compile(rb"\.\.\.|\bvararg |\bparams |\w\*\)")
_BEFORE_STATEMENT = re.compile(rb"""(?:[^'"`#/*]*[^\w.'"`#/*])?""")
_OPTIONAL = re.compile(rb"=|\Avoid\)|\A[&\w' ]*\bself\b")


class Question(NamedTuple):
    version: Version
    words: tuple[str, ...]  # Their mentions and definitions are wanted,
    names: tuple[str, ...] = ()  # and the definitions of these.
    is_hurried: bool = False  # Of a changed file, only the mentions on changed lines are wanted.


class _Meaning(NamedTuple):
    term: Term
    usage: MentionUsage
    arguments: int | None = None


def read_names(parser: Parser, path: str, question: Question) -> FileNames:
    version, words, names, is_hurried = question
    skips_bodies = language_of(path, version.data).skips_bodies
    if is_hurried:
        file = parser[path][NEW]
    elif skips_bodies:
        file = parse_whole(version, _lines_with(version, words + names) or [(0, 0)])
    else:
        file = parser.kept(version) or parser.whole(version)
    try:
        if (naming := file.language.naming) and file.has_code and file.data:
            lines = {line for each in file.changed for line in range(*each)} if is_hurried else range(len(file.lines))
            with closing(_Reader(file, naming, path)) as reader:
                return reader.read(words, names, lines, 1 if skips_bodies else STEPS_AHEAD)
    except RecursionError:  # A changed file is kept however deep it is, as long as its changed lines are not.
        pass
    return FileNames(covered=words + names)


def _lines_with(version: Version, words: Collection[str]) -> list[Range]:
    places = (start for word in words for start in places_of(word.encode(), version.data))
    return [(line - 1, line) for line in sorted({bisect_right(version.starts, start) for start in places})]


class _Reader:
    def __init__(self, file: ParsedFile, naming: Naming, path: str) -> None:
        self.file, self.language, self.naming, self.path = file, file.language, naming, path
        self.package = self._package()
        self.statements = list(self._statements(naming.import_statement))
        self._starts = [each.start() for each in self.statements]
        self._imported: dict[int, list[Import]] = {}  # By the position of each statement that has been read.
        self._passes_on = re.compile(naming.passes_on).search
        self.enclosing = Enclosing(file, naming, self.package)
        self.terms = Expressions(file, naming, self.enclosing, self._is_in_import)
        self.definitions: dict[int, Definition] = {}  # By the offset of each name.

    def close(self) -> None:
        """`terms` refers back to the reader. Workers collect no cycles, so that would keep the file's tree for good."""
        del self.terms

    def read(self, words: Collection[str], names: Collection[str], lines: Collection[int], steps: int) -> FileNames:
        mentions = tuple(self._mentions(words, lines))
        wanted = {*words, *names}
        if words and self.naming.constructor:
            wanted.add(self.naming.constructor)
        covered: set[str] = set()
        imports: dict[Import, None] = {}
        for _ in range(steps):
            for name in sorted(wanted):
                self._define(name)
            imports |= {
                each: None
                for each in self._imports(wanted)
                if each.name in wanted or each.name in (ANY, self.naming.default_export)
            }
            covered |= wanted
            terms = [each.term for each in mentions]
            terms += (term for each in self.definitions.values() for term in (each.value, each.owner, *each.bases))
            wanted = {name for term in terms for name in names_in(term)}
            wanted.update(root.name for each in imports if isinstance(root := root_of(each.term), Name))
            wanted.update(each.name for each in self.definitions.values() if each.kind == "type")
            if not (wanted := wanted - covered):
                break
        definitions = tuple(self.definitions[offset] for offset in sorted(self.definitions))
        return FileNames(self.package, definitions, tuple(imports), mentions, tuple(sorted(covered)))

    def _statements(self, pattern: bytes) -> Iterator[re.Match[bytes]]:
        """The matches that have no quote or comment before them on their line."""
        data, search, at = self.file.data, re.compile(pattern).search, 0
        while pattern and (found := search(data, at)):
            is_code_line = _BEFORE_STATEMENT.fullmatch(data, data.rfind(b"\n", 0, found.start()) + 1, found.start())
            at = found.end() if is_code_line else found.start() + 1
            if is_code_line:
                yield found

    def _is_code(self, found: re.Match[bytes]) -> bool:
        return is_code(self.file, self.file.path_to(found.start()))

    def _package(self) -> Qualified:
        if self.naming.module != "package":
            return (self.path if self.naming.module == "file" else posixpath.dirname(self.path),)
        clause = next(filter(self._is_code, self._statements(self.naming.package_clause)), None)
        return tuple(NAME_PARTS.split(decode(clause[1]))) if clause else ()

    def _is_in_import(self, offset: int) -> bool:
        at = bisect_right(self._starts, offset)
        return at > 0 and offset < self.statements[at - 1].end() and self._is_code(self.statements[at - 1])

    def _imports(self, names: Collection[str]) -> Iterator[Import]:
        """At least those of the statements that have one of the names, or may offer names that they do not spell."""
        spelt = [name.encode() for name in names]
        for at, statement in enumerate(self.statements):
            if at not in self._imported and (
                any(map(statement[0].__contains__, spelt)) or self._passes_on(statement[0])
            ):
                self._imported[at] = list(self._imports_of(statement)) if self._is_code(statement) else []
            yield from self._imported.get(at, ())

    def _imports_of(self, statement: re.Match[bytes]) -> Iterator[Import]:
        place = self.file.path_to(statement.start())
        scope = self.terms.scope_of(place)
        for name, module, path in self.naming.imported(statement):
            if module is not None:
                yield Import(name, scope, members(Absolute(()) if module == ROOT else Module(module), path))
            elif path:
                start = self.terms.inline_module(path[0], place) or Name(path[0], scope)
                yield Import(name, scope, members(start, path[1:]))

    # Definitions

    def _define(self, name: str) -> None:
        data, done = self.file.data, 0
        for start in self.file.places_of(name.encode()):
            # Most places are soon ruled out: no name is declared after these signs, or in a body.
            before = data[max(start - 3, 0) : start]
            if start < done or before.endswith((b"= ", b": ", b"-> ", b"<", b"[", b"| ")) or self._is_in_import(start):
                continue
            path = self.file.path_to(start)
            if self.enclosing.named_at(path):
                self._add(path, with_last=True)
            elif function := next((each for each in path if each.type in self.language.functions), None):
                body = self.language.body_of(function)
                done = function.end_byte if body and start >= body.start_byte else done
        for start in self._inner_fields.get(name, ()):
            self._add_inner_field(name, start)

    def _add(self, path: Path, with_last: bool) -> None:
        """The types round a place decide what its names mean, so they are defined too."""
        declared = self.enclosing.at(path).declared
        for each in declared:
            is_wanted = each.kind in ("type", "extension") or self.naming.extended(each.node)
            if (is_wanted or (with_last and each is declared[-1])) and each.declaration.offset not in self.definitions:
                self.definitions[each.declaration.offset] = self._definition(each)
                if self.naming.is_structural and each.kind == "prototype":  # An interface is all its methods.
                    for sibling in each.node.parent.named_children if each.node.parent else ():
                        self._add(self.file.path_to(sibling.start_byte), with_last=True)

    def _definition(self, declared: Declared) -> Definition:
        found, node, qualified, kind, is_member = declared
        terms, path = self.terms.begin(), self.file.path_to(found.offset)
        is_function = kind in ("function", "prototype")
        owner, value, bases = terms.owner_of(declared), None, terms.bases(node) if kind != "variable" else ()
        if is_function:
            extensions = [each for each in self.enclosing.at(path).declared if each.kind == "extension"]
            owner = terms.owner_of(extensions[-1]) if extensions else owner
            value, bases = self._result(self.enclosing.function_of(node) or node, path[-1]), ()
        elif kind == "variable":
            binding = terms.binding_at(path)
            is_bound = binding is not None and binding.binder is not None
            value = (
                terms.bound_term(binding) if binding and is_bound else terms.term(terms.type_in(node, path[-1]), True)
            )
        elif node.type not in self.language.declarations and (declared_type := terms.type_in(node, path[-1])):
            bases = bases or (terms.term(declared_type, True),)  # Of an object.
        header = self.file.data[self.file.starts[found.head] : found.offset].lstrip()
        return Definition(
            self.path,
            qualified,
            kind,
            found.head,
            found.first,
            found.stop,
            is_member=is_member,
            is_private=self.naming.is_private(header, self.path) and not (is_member and self.language.preprocessor),
            is_fixture=is_function and self.naming.takes_fixtures(node),
            is_static=self.naming.is_static(path) if is_function and is_member else None,
            value=value,
            bases=bases,
            owner=owner,
            arity=self._arity(declared) if is_function else None,
        )

    def _result(self, function: "Node", name: "Node") -> Term:
        """Its declared type, or else what it last returns."""
        terms, body = self.terms, self.language.body_of(function)
        if declared := terms.type_in(function, name):
            return terms.term(declared, True)
        if not (body and self.naming.infers_results):
            return None
        if body.type not in self.language.blocks:
            return terms.term(body)
        start = max(self.file.data.rfind(word, body.start_byte, body.end_byte) for word in (b"return ", b"yield "))
        path = self.file.path_to(start) if start >= 0 else []
        inner = next((each for each in reversed(path) if each.type in self.language.functions), None)
        if inner != function or path[-1].type not in ("return", "yield"):
            return None
        term = terms.term(path[-1].next_named_sibling)
        return Container(term) if path[-1].type == "yield" else term

    def _arity(self, declared: Declared) -> tuple[int, int] | None:
        """Outside its type, a method may have a receiver among its parameters, or its defaults elsewhere."""
        arity = self._counted(declared.node)
        is_outside = self.naming.extended(declared.node) or b"::" in self.file.text(
            self.language.declared_name(declared.node)
        )
        return (0, arity[1]) if arity and is_outside else arity

    def _counted(self, node: "Node") -> tuple[int, int] | None:
        found = parameters_of(self.file, node) if self.naming.has_overloads or self.naming.is_structural else None
        if not found:
            return None
        listed = [each for each in found[1] if "param" in each.type or each.type == "identifier"]
        if self.naming.is_structural:  # Several names may share a type.
            total = sum(max(len(children(each, "name")), 1) for each in listed)
            return total, total
        text = self.file.data[found[1][0].start_byte : found[1][-1].end_byte + 1] if found[1] else b""
        fewest = len(listed) - len(_OPTIONAL.findall(text))
        return (fewest - 1, ANY_NUMBER) if _VARIADIC.search(text) else (fewest, len(listed))

    @cached_property
    def _inner_fields(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for found in re.finditer(self.naming.inner_field, self.file.data) if self.naming.inner_field else ():
            places.setdefault(decode(found[found.lastindex or 0]), []).append(found.start(found.lastindex or 0))
        return places

    def _add_inner_field(self, name: str, start: int) -> None:
        terms, path = self.terms.begin(), self.file.path_to(start)
        owner = terms.own_type(path)
        if start in self.definitions or not isinstance(owner, Absolute) or not is_code(self.file, path):
            return
        if assignment := next((each for each in path[-3:-1] if "assignment" in each.type), None):
            declared = assignment.child_by_field_name("type")
            value = terms.term(declared or assignment.child_by_field_name("right"), bool(declared))
        elif binding := terms.binding_at(path):
            value = terms.bound_term(binding)
        else:
            return
        line, qualified = self.file.line_of(start), (*owner.qualified, name)
        self.definitions[start] = Definition(self.path, qualified, "assigned", line, line, line + 1, True, value=value)

    # Mentions

    def _mentions(self, words: Collection[str], lines: Collection[int]) -> Iterator[Mention]:
        file, imports = self.file, self._imports(words) if words else ()
        imported = {
            each.name: each.term for each in imports if isinstance(each.term, Member) and each.term.name in words
        }
        spellings = {alias: term.name for alias, term in imported.items() if alias != self.naming.default_export}
        spellings |= {word: word for word in words}
        for start, spelt in sorted((at, each) for each in spellings for at in file.places_of(each.encode())):
            if (line := file.line_of(start)) not in lines:
                continue
            path, meaning = file.path_to(start), None
            if self._is_in_import(start):
                terms = [term for term in imported.values() if term.name == spellings[spelt]]
                meaning = _Meaning(imported.get(spelt) or next(iter(terms), None), "import")
            elif self.terms.text(path[-1]).lstrip(":") == spelt and is_code(file, path):
                meaning = self._meaning(path) if path[-1].is_named or spelt == self.naming.constructor else None
            if meaning:
                self._add(path, with_last=False)
                holders = self.enclosing.at(path).holders
                is_inline_test = any(first <= line < stop for first, stop in file.test_lines)
                yield Mention(
                    spellings[spelt],
                    line,
                    start - file.starts[line],
                    *meaning,
                    holders,
                    is_inline_test,
                    self.naming.is_static(path),
                )

    def _meaning(self, path: Path) -> _Meaning | None:
        """None for what can mean no definition, such as a local."""
        terms, leaf = self.terms.begin(), path[-1]
        if any(each.type in self.naming.closing_tags for each in path[-3:]):
            return None
        if (at := self._declaration_at(path)) is not None:
            return self._declaring(path, at)
        is_type = path[-2].type in self.naming.type_names or leaf in map(path[-2].child_by_field_name, TYPE_FIELDS)
        term: Term = terms.member_term(path, is_type)
        if not term:
            if terms.binding_at(path) or self.file.data.startswith(b":", leaf.start_byte):
                return self._binding(path)
            if key := self._key(path):
                return _Meaning(key, "use")
            if (leaf.type in self.naming.member_names and not self.language.preprocessor) or terms.locals_at(path):
                return None
            if not (term := terms.term(leaf, is_type)):
                return None
        arguments = terms.call_of(leaf)
        is_tag = any(each.type in self.naming.tags for each in path[-3:-1])
        is_made = "new" in self.naming.same_methods and self.file.data.startswith(b".new", leaf.end_byte)
        usage: MentionUsage = "call" if arguments or is_tag or is_made else "use"
        return _Meaning(term, usage, terms.count(arguments) if arguments else None)

    def _declaration_at(self, path: Path) -> int | None:
        """Where on the path the declaration of its last node is, local or not."""
        language = self.language
        for at in range(len(path) - 2, max(len(path) - 7, 0), -1):
            node = path[at]
            if language.is_declaration(node) or node.type in language.variables or self.naming.is_member(node):
                name = language.declared_name(node)
                is_name = name is not None and name.end_byte == path[-1].end_byte and not language.extends(node)
                return at if is_name and path[-2].type not in ("attribute", "subscript") else None
        return None

    def _declaring(self, path: Path, at: int) -> _Meaning:
        """A member overrides its namesakes in the bases of its type."""
        language, node = self.language, path[at]
        if language.receiver(node):
            return _Meaning(None, "override")  # Its type may implement an interface.
        holding = language.functions | language.declarations | self.naming.anonymous_types
        holder = next((each for each in reversed(path[:at]) if each.type in holding), None)
        if holder is None or holder.type in language.functions or self.enclosing.kind_of(node) == "type":
            return _Meaning(None, "declaration")
        arity = self._counted(node)
        term = Member(self.terms.own_type(path[:at], wants_bases=True), self.terms.text(path[-1]))
        return _Meaning(term, "override", arity[1] if arity and arity[1] != ANY_NUMBER else None)

    def _binding(self, path: Path) -> _Meaning:
        """For a local, or a symbol from which a method may be made."""
        listed = next((at for at in (-2, -3) if path[at].type in self.language.parameters), None) if path[3:] else None
        if listed and self.naming.takes_fixtures(path[listed - 1]):
            return _Meaning(Fixture(self.terms.text(path[-1]), self.terms.scope_of(path)), "use")
        return _Meaning(None, "declaration")

    def _key(self, path: Path) -> Term:
        for at in (-2, -3) if path[3:] else ():
            which = self.naming.keys.get(path[at].type)
            is_key = which is not None and path[at].named_child_count > 1 and path[at + 1] in children(path[at], which)
            if is_key and path[at + 1].end_byte == path[-1].end_byte:
                callee = self.terms.term(path[at - 1].prev_named_sibling)
                return None if isinstance(callee, Container) else Key(callee, self.terms.text(path[-1]))
        return None
