"""An edit where it is made: among the tokens of its site, and in the trees of both versions."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax import nodes
from differential.analyse.syntax.parsed import ParsedFile, TokenExcerpt
from differential.analyse.syntax.tree import children_in
from differential.analyse.syntax.uses import is_bound_at, is_free_at, is_left_unbound, scope_of
from differential.model.edit import Edit, Slot
from differential.model.tokens import KEYWORD, QUOTES, STRING, Token, bare, is_comment, is_name, is_text, is_value

if TYPE_CHECKING:
    from tree_sitter import Node


_OPENING = re.compile(rb"""[\w@$#]{0,4}["'`]""")
_CLOSING = re.compile(rb"""["'`]#*\Z""")


class Siblings(NamedTuple):
    """Whole lines that come or go, as children of one node."""

    path: list["Node"]  # To the node that holds them.
    above: list["Node"]  # Its named children before them,
    inside: list["Node"]
    below: list["Node"]


class Position:
    def __init__(self, old: TokenExcerpt, new: TokenExcerpt, edit: Edit) -> None:
        self.old, self.new, self.edit, self.at = old, new, edit, edit.at
        self.gone, self.come = old.tokens[slice(*edit.at.old)], new.tokens[slice(*edit.at.new)]
        self.has_syntax = old.has_syntax and new.has_syntax
        # Questions are put to the new side, unless the edit only removes.
        self.excerpt, (self.start, self.stop) = (new, edit.at.new) if self.come else (old, edit.at.old)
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
        if self.requotes:
            return True
        if self.edit.form != "tokens" or not (self.gone and self.come) or any(map(is_comment, self.gone)):
            return False
        if not (any(map(is_value, self.gone)) or self.fills_string):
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
        tokens, (start, stop) = self.old.tokens, self.at.old
        if not (self.gone and self.has_syntax) or self.gone[0][:1] != STRING or self.import_source is not None:
            return False
        if self.old.file.language.content == "data" and nodes.is_key(self.old.file, self.old.offsets[start]):
            return False
        around = tokens[max(0, start - 1) : start] + tokens[stop : stop + 1]
        return (len(around) == 2 and QUOTES.issuperset(around)) or not any(token[:1] == STRING for token in around)

    @cached_property
    def run(self) -> Siblings | None:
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
        return Siblings(path, above, inside, children[len(above) + len(inside) :])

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
        start, stop = (0, len(old.tokens)) if is_import else self.at.old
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
    def unbound(self) -> tuple[bytes, ...]:
        """What it brings that has no meaning here: names that the file does not bind, and `await` with no `async`."""
        file, language = self.file, self.file.language
        if not (self.come and self.is_in_tree and language.imports_names):
            return ()
        found = set()
        for token, offset in zip(self.come, self.new.offsets[self.start : self.stop], strict=True):
            if token == KEYWORD + b"await":
                functions = [node for node in file.path_to(offset) if node.type in language.functions]
                if not (functions and any(child.type == "async" for child in functions[-1].children)):
                    found.add(b"await")
            elif is_name(token) and not is_text(token) and token not in self.gone and is_free_at(file, token, offset):
                found.add(token)
        return tuple(sorted(found))

    def _others(self, scopes: list["Node"], inside: list["Node"], names: set[bytes]) -> Iterator["Node"]:
        """The nodes beside these that mention one of the names. The keys of an outer entry bind nothing here."""
        data, entries, own = self.file.data, self.file.language.entries, {node.id for node in [*scopes, *inside]}
        words = [name.rpartition(b".")[2] for name in names]
        for scope in scopes:
            for child in scope.named_children:
                is_beside = child.id not in own and (scope is scopes[-1] or child.type not in entries)
                if is_beside and any(data.find(word, child.start_byte, child.end_byte) >= 0 for word in words):
                    yield child
