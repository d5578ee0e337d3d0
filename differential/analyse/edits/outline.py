"""The declarations that a change to one file adds, removes, renames and changes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.analyse.syntax.declarations import Declaration
from differential.analyse.syntax.signatures import Signature, signature_at
from differential.analyse.syntax.tree import Tree
from differential.model.change import NEW, OLD, DeclarationChange, Span
from differential.model.kinds import DeclarationKind, Verb
from differential.text import shorten

KEPT_SHARE = 0.5  # Of its lines. A declaration that takes another's place with so many unchanged was renamed.
LONGEST_SIGNATURE = 300


class _Found(NamedTuple):
    side: int
    declaration: Declaration
    signature: Signature | None  # None for a key, a heading, a test's block, and where there is no grammar.
    name: str  # With the types round it, but no namespace.
    span: Span | None  # The hunk that has its name. None if that line is unchanged.


def declaration_changes(
    trees: Sequence[Tree], spans: Sequence[Span], touched: Sequence[Sequence[Declaration]], is_test: bool
) -> list[DeclarationChange]:
    """`trees` and `touched` are the two sides, and on each the declarations that changed lines stand in."""
    return list(_Comparison(trees, spans, is_test).changes(touched))


class _Comparison:
    def __init__(self, trees: Sequence[Tree], spans: Sequence[Span], is_test: bool) -> None:
        self.trees, self.spans, self.is_test = trees, spans, is_test

    def changes(self, touched: Sequence[Sequence[Declaration]]) -> Iterator[DeclarationChange]:
        olds, news = (list(self._found(side, touched[side])) for side in (OLD, NEW))
        kept = {self._line_in_head(found): found for found in olds + news if not found.span}
        yield from (self._changed(*self._both_sides(found)) for found in kept.values())

        # Overloads share a name, so those whose signature stays are paired first.
        gone, come = ([found for found in side if found.span] for side in (olds, news))
        for key in (_name_and_signature, _name, self._place):
            waiting: dict[object, list[_Found]] = defaultdict(list)
            for old in gone:
                waiting[key(old)].append(old)
            unpaired = []
            for new in come:
                rivals = waiting.get(key(new), [])
                if rivals and (rivals[0].name == new.name or self._is_renamed(rivals[0], new)):
                    yield self._changed(rivals.pop(0), new)
                else:
                    unpaired.append(new)
            gone, come = [old for rivals in waiting.values() for old in rivals], unpaired
        yield from (self._change("removed", found) for found in gone)
        yield from (self._change("added", found) for found in come)

    def _found(self, side: int, declarations: Sequence[Declaration]) -> Iterator[_Found]:
        tree, namespaces = self.trees[side], [""]
        is_code = tree.language.content == "code"
        for each in declarations:
            if is_code and not (each.is_symbol or each.is_titled):
                continue
            signature = signature_at(tree, each.offset) if is_code and tree.has_code and each.is_symbol else None
            if signature and signature.is_namespace:
                namespaces.append(each.scope + ".")
            else:
                namespace = max(filter(each.scope.startswith, namespaces), key=len)
                name = each.name if each.is_titled else each.scope.removeprefix(namespace)
                span = self._span_before(side, each.head)
                yield _Found(side, each, signature, name, span if span and each.head in span.on(side) else None)

    def _span_before(self, side: int, line: int) -> Span | None:
        """The last hunk that starts at or above this line."""
        at = bisect_right(self.spans, line, key=lambda span: span.on(side).start)
        return self.spans[at - 1] if at else None

    def _other_line(self, side: int, line: int) -> int:
        """Where an unchanged line stands on the other side."""
        span = self._span_before(side, line)
        return line + span.on(_other(side)).stop - span.on(side).stop if span else line

    def _line_in_head(self, found: _Found) -> tuple[int, str]:
        head = found.declaration.head
        return head if found.side == NEW else self._other_line(OLD, head), found.declaration.name

    def _both_sides(self, found: _Found) -> tuple[_Found, _Found]:
        """For a declaration whose name is on an unchanged line. The rest of its signature may have changed."""
        side, declaration, signature, *_ = found
        own, other, head = self.trees[side], self.trees[_other(side)], self._other_line(side, declaration.head)
        if signature and signature.stop > declaration.head + 1:
            signature = signature_at(other, other.starts[head] + declaration.offset - own.starts[declaration.head])
        first = declaration.first + head - declaration.head
        stop = max(self._other_line(side, declaration.stop - 1), head) + 1
        there = declaration._replace(first=first, head=head, stop=stop)
        twin = found._replace(side=_other(side), declaration=there, signature=signature)
        return (found, twin) if side == OLD else (twin, found)

    def _place(self, found: _Found) -> object:
        return found.span, found.declaration.scope.removesuffix(found.declaration.name), self._kind(found)

    def _is_renamed(self, old: _Found, new: _Found) -> bool:
        if not (new.signature and old.signature and new.span):
            return False
        lines = range(new.declaration.head, new.declaration.stop)
        if len(lines) == 1:
            before, after = (self.trees[each.side].lines[each.declaration.head] for each in (old, new))
            is_alone = len(new.span.on(OLD)) == len(new.span.on(NEW))
            return is_alone and before.replace(old.declaration.name.encode(), new.declaration.name.encode()) == after
        spans = (self._span_before(NEW, line) for line in lines)
        kept = sum(not (span and line in span.on(NEW)) for line, span in zip(lines, spans, strict=True))
        return kept >= KEPT_SHARE * len(lines)

    def _kind(self, found: _Found) -> DeclarationKind:
        tree, declaration = self.trees[found.side], found.declaration
        if tree.language.content in ("data", "prose"):
            return "key" if tree.language.content == "data" else "heading"
        if self.is_test or any(first <= declaration.head < stop for first, stop in tree.test_lines):
            is_case = declaration.is_titled or not found.signature or found.signature.kind != "variable"
            return "test" if is_case else "variable"
        return found.signature.kind if found.signature else "key" if declaration.is_titled else "function"

    def _change(self, verb: Verb, found: _Found) -> DeclarationChange:
        signature, kind = found.signature, self._kind(found)
        is_public = bool(signature and signature.is_public) and kind != "test" and not self.is_test
        own = found.declaration
        return DeclarationChange(verb, kind, found.name, own.scope, own.head, is_public, own.stop - own.first, own.stop)

    def _changed(self, old: _Found, new: _Found) -> DeclarationChange:
        old_name = old.name if old.declaration.name != new.declaration.name else None
        change = self._change("changed", new)
        change = change._replace(old_name=old_name, public=change.public or self._change("changed", old).public)
        before, after = old.signature, new.signature
        if not (before and after) or _squeezed(before) == _squeezed(after):
            return change
        return change._replace(
            old_signature=shorten(before.text, LONGEST_SIGNATURE),
            new_signature=shorten(after.text, LONGEST_SIGNATURE),
            signature_stop=after.stop,
            added_parameters=tuple(name for name in after.parameters if name not in before.parameters),
            removed_parameters=tuple(name for name in before.parameters if name not in after.parameters),
        )


def _other(side: int) -> int:
    return NEW if side == OLD else OLD


def _name(found: _Found) -> object:
    return found.name


def _name_and_signature(found: _Found) -> object:
    return found.name, found.signature and _squeezed(found.signature)


def _squeezed(signature: Signature) -> str:
    """Without what a formatter may change."""
    return signature.text.replace(" ", "").replace("'", '"')
