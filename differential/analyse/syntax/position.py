"""An edit where it is made: among the tokens of its site, and in the trees of both versions."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax import nodes
from differential.analyse.syntax.comments import may_be_directive
from differential.analyse.syntax.parsed import Excerpt, ParsedFile
from differential.analyse.syntax.tree import children_in
from differential.analyse.syntax.uses import is_bound_at, is_left_unbound, scope_of
from differential.model.edit import Edit, Slot
from differential.model.tokens import QUOTES, STRING, Token, bare, is_comment, is_name, is_text, is_value

if TYPE_CHECKING:
    from tree_sitter import Node


_OPENING = re.compile(rb"""[\w@$#]{0,4}["'`]""")
_CLOSING = re.compile(rb"""["'`]#*\Z""")
_COMMENT_IN_COMMAND = re.compile(rb"(?:^|\s)(?:#|//)")
_SIGNS_AND_WORD = re.compile(rb"(\W+)\w*")

FIRST_LINES = 3  # An encoding may be on the second, and a Dockerfile has three directives.


class Run(NamedTuple):
    """Whole lines that come or go, as children of one node."""

    path: list["Node"]  # To the node that holds them.
    above: list["Node"]  # Its named children before them,
    inside: list["Node"]
    below: list["Node"]


class Position:
    def __init__(self, old: Excerpt, new: Excerpt, edit: Edit) -> None:
        self.old, self.new, self.edit, self.at = old, new, edit, edit.at
        self.gone, self.come = old.tokens[slice(*edit.at[:2])], new.tokens[slice(*edit.at[2:])]
        self.has_syntax = old.has_syntax and new.has_syntax
        # Questions are put to the new side, unless the edit only removes.
        self.excerpt, (self.start, self.stop) = (new, edit.at[2:]) if self.come else (old, edit.at[:2])
        self.file: ParsedFile = self.excerpt.file
        offsets = self.excerpt.offsets[self.start : self.stop] if self.has_syntax else []
        self.first, self.last = (offsets[0], offsets[-1]) if offsets else (0, 0)
        self.is_in_tree = bool(offsets)

    @property
    def before(self) -> list[Token]:
        """The new side's tokens before it."""
        return self.new.tokens[: self.at.new_start]

    @property
    def after(self) -> list[Token]:
        return self.new.tokens[self.at.new_stop :]

    @property
    def adds_or_removes_lines(self) -> bool:
        return self.edit.form == "lines" and not (self.gone and self.come)

    @cached_property
    def slot(self) -> Slot | None:
        return nodes.slot_at(self.file, self.first, self.last) if self.is_in_tree else None

    @cached_property
    def import_source(self) -> bytes | None:
        return nodes.import_over(self.file, self.first) if self.is_in_tree else None

    @cached_property
    def typed(self) -> tuple[bytes, bytes] | None:
        """An edit that brings the declared name along with its type needs no other tie to it."""
        if not self.is_in_tree:
            return None
        typed = nodes.typed_name(self.file, self.last) or nodes.typed_name(self.file, self.first)
        return None if typed is None or typed[0] in self.gone + self.come else typed

    @cached_property
    def replaces_value(self) -> bool:
        """A number, a boolean or a whole string gives way to anything but a name in a list of arguments."""
        if self.requotes and not self.keeps_value:
            return True
        if self.edit.form != "tokens" or not (self.gone and self.come) or any(map(is_comment, self.gone)):
            return False
        if not (any(map(is_value, self.gone)) or (self.fills_string and not self.keeps_value)):
            return False
        is_positional = self.slot is not None and bool(self.slot.callee) and isinstance(self.slot.position, int)
        return not is_positional or any(is_value(token) or is_text(token) for token in self.come)

    @cached_property
    def requotes(self) -> bool:
        """It changes the quotes or the prefix of a string, which say what all of the rest means."""
        if self.edit.form != "tokens" or not self.is_in_tree or any(t[:1] != STRING for t in self.gone + self.come):
            return False
        string = nodes.to_string(self.file, self.first)
        if not string:
            return False
        start, end = string[-1].start_byte, string[-1].end_byte
        opening, closing = (
            _OPENING.match(self.file.data, start),
            _CLOSING.search(self.file.data, max(start, end - 8), end),
        )
        return bool(opening and closing and (self.first < opening.end() or self.last >= closing.start()))

    @cached_property
    def fills_string(self) -> bool:
        """What goes is all of a string that is neither a key nor a module's name."""
        tokens, (start, stop) = self.old.tokens, self.at[:2]
        if not (self.gone and self.has_syntax) or self.gone[0][:1] != STRING or self.import_source is not None:
            return False
        if self.old.file.language.content == "data" and nodes.is_key(self.old.file, self.old.offsets[start]):
            return False
        around = tokens[max(0, start - 1) : start] + tokens[stop : stop + 1]
        return (len(around) == 2 and QUOTES.issuperset(around)) or not any(token[:1] == STRING for token in around)

    @cached_property
    def keeps_value(self) -> bool:
        """It changes how a string is written, and the language says that both forms are the same string."""
        if not self.has_syntax or any(token[:1] != STRING for token in self.gone + self.come):
            return False
        old, new = _plain_value(self.old, *self.at[:2]), _plain_value(self.new, *self.at[2:])
        return old is not None and old == new

    @cached_property
    def run(self) -> Run | None:
        """For whole lines. None in plain text."""
        if not self.is_in_tree:
            return None
        file, first = self.file, self.first
        stop = file.starts[file.line_of(self.last) + 1]
        path = nodes.enclosing(file, first, self.last)
        while len(path) > 1 and path[-1].start_byte >= first and not file.data[stop : path[-1].end_byte].strip():
            path = path[:-1]
        children = path[-1].named_children
        above = [child for child in children if child.start_byte < first]
        inside = [
            child for _, child in children_in(path[-1], first, stop) if child.is_named and child.start_byte >= first
        ]
        return Run(path, above, inside, children[len(above) + len(inside) :])

    @cached_property
    def rebinds(self) -> bool:
        """It binds a name that something else binds in the same node, or in a scope round it."""
        if not self.is_in_tree:
            return False
        file, language = self.file, self.file.language
        if self.adds_or_removes_lines and self.run and not self.import_source:
            scopes, inside = self.run.path, self.run.inside
            names = set(nodes.bound_names(file, inside))
        else:
            path = file.path_to(self.first)
            binders = language.imports | language.declarations | language.variables | language.entries
            at = max((at for at, node in enumerate(path) if node.type in binders), default=0)
            scopes, inside = path[:at], path[at : at + 1]
            changed = set(filter(is_name, self.come or self.gone)).difference(self.gone if self.come else ())
            names = changed.intersection(nodes.bound_names(file, inside)) if at and changed else set()
        if inside and inside[0].type in language.entries:
            scopes = scopes[-1:]
        others = list(self._others(scopes, inside, names)) if names else []
        return not names.isdisjoint(nodes.bound_names(file, others))

    @cached_property
    def unbinds(self) -> bool:
        """It takes away the import, declaration or parameter of a name that is still used."""
        old, new = self.old, self.new.file
        if not (self.has_syntax and old.file.language.content == "code" and old.tokens):
            return False
        # An import also loses its name by gaining an alias.
        is_import = nodes.import_over(old.file, old.offsets[0]) is not None
        start, stop = (0, len(old.tokens)) if is_import else self.at[:2]
        for token, offset in zip(old.tokens[start:stop], old.offsets[start:stop], strict=True):
            name = bare(token)
            is_needed = is_name(token) and not is_comment(token) and new.has_word(name)
            if not (is_needed and is_bound_at(old.file, name, offset)):
                continue
            scope = scope_of(old.file, old.file.path_to(offset))
            goes_with_scope = not self.come and scope != old.file.root and scope.start_byte >= self.first
            if not goes_with_scope and is_left_unbound(old.file, new, name):
                return True
        return False

    @cached_property
    def adds_effect(self) -> bool:
        """It brings in, or changes, an import that is there for its effect."""
        if not (self.come and self.is_in_tree):
            return False
        file, imports = self.file, self.file.language.imports
        held = (node for offset in self.new.offsets[self.start : self.stop] for node in file.path_to(offset))
        return any(nodes.is_for_effect(file, node) for node in {node for node in held if node.type in imports})

    @cached_property
    def place(self) -> tuple[bytes, ...]:
        """Empty unless its position counts: in a continued command, on a file's first lines, among numbered members."""
        return (*self._in_continued_command(), *self._on_first_lines(), *self._among_numbered_members())

    @property
    def _shifts_lines(self) -> bool:
        return self.old.stop - self.old.first != self.new.stop - self.new.first

    def _in_continued_command(self) -> tuple[bytes, ...]:
        old, new = _line_shapes(self.old), _line_shapes(self.new)
        edges = [*old[:1], *old[-1:], *new[-1:]]
        if old == new or not any(b"continued" in shape for shape in edges):  # It may hold a whole command.
            return ()
        return b", ".join(old), b", ".join(new)

    def _on_first_lines(self) -> tuple[bytes, ...]:
        """Lines that come or go there push a shebang, an encoding or front matter out of its place, or into it."""
        file, first = self.old.file, self.old.first
        if not (self._shifts_lines and first < FIRST_LINES and file.lines and self.new.file.lines):
            return ()
        above = file.lines[:first]
        if above and not (file.language.hash_is_comment and all(line.strip()[:1] in b"#" for line in above)):
            return ()
        if self.import_source is not None:  # The rules for imports look at what it displaces.
            return ()
        return b"line %d" % (first + 1), *filter(None, map(_opening, file.lines[first : max(first + 1, 2)]))

    def _among_numbered_members(self) -> tuple[bytes, ...]:
        changed, language = self.gone + self.come, self.file.language
        if not self.is_in_tree or all(map(is_comment, changed)):
            return ()
        if not (self._shifts_lines or b"," in changed or self.edit.form != "tokens"):
            return ()
        for node in reversed(self.file.path_to(self.first)):
            if language.numbers_members(node):
                is_last = all(
                    each.start_byte <= self.last or each.type in language.comments for each in node.named_children
                )
                return (b"last member" if is_last else b"inner member",)
            if node.type in language.blocks or node.type in language.functions:
                break
        return ()

    def _others(self, scopes: list["Node"], inside: list["Node"], names: set[bytes]) -> Iterator["Node"]:
        """The nodes beside these that mention one of the names. The keys of an outer entry bind nothing here."""
        data, entries, own = self.file.data, self.file.language.entries, {node.id for node in [*scopes, *inside]}
        words = [name.rpartition(b".")[2] for name in names]
        for scope in scopes:
            for child in scope.named_children:
                is_beside = child.id not in own and (scope is scopes[-1] or child.type not in entries)
                if is_beside and any(data.find(word, child.start_byte, child.end_byte) >= 0 for word in words):
                    yield child


def _line_shapes(excerpt: Excerpt) -> list[bytes]:
    """For each line and the one above them: whether it carries on, and whether a comment may stop it."""
    sign, shapes = excerpt.file.language.continued_by, []
    for line in excerpt.file.lines[max(excerpt.first - 1, 0) : excerpt.stop]:
        shape = b"continued" if line.rstrip(b"\r\n").endswith(sign) else b"ended"
        shapes.append(shape + b" comment" if _COMMENT_IN_COMMAND.search(line) else shape)
    return shapes


def _opening(line: bytes) -> bytes:
    """The signs that start a line, with the word after them if a tool may look for it."""
    found = _SIGNS_AND_WORD.match(line.strip())
    if not found:
        return b""
    return found[0] if may_be_directive(line, is_opening=True) else found[1].strip()


def _plain_value(excerpt: Excerpt, start: int, stop: int) -> bytes | None:
    """Of the string that these tokens are in, or next to."""
    for index in range(start, stop) if stop > start else (start, start - 1):
        if 0 <= index < len(excerpt.tokens) and excerpt.tokens[index][:1] == STRING:
            path = nodes.to_string(excerpt.file, excerpt.offsets[index])
            return excerpt.file.language.plain_value(path[-1]) if path else None
    return None
