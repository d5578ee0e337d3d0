"""Check that a site makes the edits that its proof lists, and no other, in the contexts that it states."""

from bisect import bisect_left

from differential.model.change import NEW, OLD
from differential.model.edit import Edit, Fact
from differential.model.proof import Site
from differential.model.tokens import END, HOLE, SPACE, Token, Tokens, first_level, is_start, relative
from differential.syntax.facts import measure
from differential.syntax.nodes import expressions_in
from differential.syntax.parsed import Excerpt, Parser
from differential.syntax.position import Position


def edit_fault(parser: Parser, site: Site) -> str | None:
    span = site.extent
    old, new = parser[site.old_file][OLD].excerpt(*span[:2]), parser[site.new_file][NEW].excerpt(*span[2:])
    old_at = new_at = 0
    for edit in site.edits:
        old_start, old_stop, new_start, new_stop = edit.at
        is_in_order = old_at <= old_start <= old_stop and new_at <= new_start <= new_stop
        if not is_in_order or old.tokens[old_at:old_start] != new.tokens[new_at:new_start]:
            return "it changes more than its edits"
        if not _is_made(edit, old, new):
            return "it does not make the edit that its proof states"
        if fault := _context_fault(Position(old, new, edit)):
            return fault
        old_at, new_at = old_stop, new_stop
    return None if old.tokens[old_at:] == new.tokens[new_at:] else "it changes more than its edits"


def _is_made(edit: Edit, old: Excerpt, new: Excerpt) -> bool:
    gone, come = _pattern(edit.old, edit, old, *edit.at[:2]), _pattern(edit.new, edit, new, *edit.at[2:])
    if gone is None or come is None:
        return False
    level = first_level(gone, come)
    return (relative(gone, level), relative(come, level)) == edit.rewrite


def _pattern(stated: Tokens, edit: Edit, excerpt: Excerpt, start: int, stop: int) -> list[Token] | None:
    """The tokens, with a hole wherever `stated` has one. None if that is not a whole expression, filled as stated."""
    tokens, found = excerpt.tokens, []
    for token in stated:
        if edit.holes and token[:1] == HOLE:
            filling = edit.holes[int(token[1:]) - 1]
            if tuple(tokens[start : start + len(filling)]) != filling or not _is_expression(
                excerpt, start, len(filling)
            ):
                return None
            found.append(token)
            start += len(filling)
        else:
            found += tokens[start : start + 1]
            start += 1
    return found if start == stop else None


def _is_expression(excerpt: Excerpt, start: int, length: int) -> bool:
    file, tokens, offsets = excerpt.file, excerpt.tokens, excerpt.offsets
    for first, end in expressions_in(file, file.root, offsets[start], offsets[start + length - 1] + 1):
        low, high = bisect_left(offsets, first), bisect_left(offsets, end)
        if low <= start and start + length <= high:
            spare = tokens[low:start] + tokens[start + length : high]
            if all(is_start(token) or token in (END, SPACE) for token in spare):
                return True
    return False


def _context_fault(at: Position) -> str | None:
    """Beside the facts that the proof chose, some must be among them whatever rule chose."""
    context = at.edit.context
    if context is None:  # It vouches for nothing, and nothing for it.
        return None
    required = {Fact.NODE}
    if at.adds_or_removes_lines:
        required |= {Fact.HOLDER, Fact.NEIGHBOURS}
    if at.replaces_value:
        required |= {Fact.KEYS, Fact.DECLARATION}
    if not required.issubset(fact for fact, _ in context.facts):
        return "its proof leaves out part of the context"
    if at.rebinds:
        return "it binds a name that was already bound"
    wrong = next((fact for fact, value in context.facts if measure(fact, at) != value), None)
    return wrong and f"its context is not as stated ({wrong})"
