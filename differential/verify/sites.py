"""Check the proofs about one place in a file: repeats, changes of format and sorted imports."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.facts import measure
from differential.analyse.syntax.imports import sortable_imports
from differential.analyse.syntax.nodes import expressions_in
from differential.analyse.syntax.parsed import ParsedFile, Parser, TokenExcerpt
from differential.analyse.syntax.position import Position
from differential.analyse.syntax.tree import children_in
from differential.model.change import NEW, OLD
from differential.model.edit import Edit, Fact
from differential.model.proof import Repeat, Site, SortedImports, may_vouch
from differential.model.tokens import END, HOLE, SPACE, Token, Tokens, first_level, is_start, relative
from differential.verify import raw
from differential.verify.replay import Replay, are_in_order, spelling

if TYPE_CHECKING:
    from tree_sitter import Node


def place_faults(replay: Replay, site: Site) -> Iterator[str]:
    """Its two sides are in one of git's hunks."""
    if not all(map(replay.files[site.file].has_span, site.spans)):
        yield "its old and new lines are not at one place"


def _raw_sides(parser: Parser, site: Site) -> tuple[bytes, bytes]:
    span = site.extent
    old, new = parser.file(site.file).old, parser.file(site.file).new
    return old.text(span.old_start, span.old_stop), new.text(span.new_start, span.new_stop)


# Repeats


def repeat_faults(replay: Replay, proof: Repeat) -> Iterator[str]:
    yield from place_faults(replay, proof.site)
    for site in (proof.site, *proof.exemplars):
        yield from replay.answer(edit_faults, site)
    shown = {(edit.rewrite, edit.context) for site in proof.exemplars for edit in site.edits if edit.context}
    if not proof.site.edits or not shown.issuperset((edit.rewrite, edit.context) for edit in proof.site.edits):
        yield "no exemplar makes one of its edits in the same context"
    own = replay.provenance(proof.site.start, proof.site.start.first)
    for site in proof.exemplars:
        if not all(map(replay.is_read, site.lines)):
            yield "its exemplar is not read"
        if not may_vouch(replay.provenance(site.start, site.start.first), own):
            yield "its exemplar may not vouch for it"


def edit_faults(parser: Parser, site: Site) -> list[str]:
    """The site makes the edits that it lists, and no other, in the contexts that they state."""
    faults = []
    stated = [(_spelling(edit.old, edit), _spelling(edit.new, edit)) for edit in site.edits]
    if not raw.differs_only_by(*_raw_sides(parser, site), stated):
        faults.append("its bytes differ by something else than its edits")
    span = site.extent
    old, new = parser[site.file][OLD].excerpt(*span[:2]), parser[site.file][NEW].excerpt(*span[2:])
    places = [[edit.at.on(side) for edit in site.edits] for side in (OLD, NEW)]
    if not all(are_in_order(places[side], range(len(each.tokens))) for side, each in ((OLD, old), (NEW, new))):
        faults.append("its edits overlap")
    if _between(places[OLD], old.tokens) != _between(places[NEW], new.tokens):
        faults.append("it changes more than its edits")
    for edit in site.edits:
        if not _is_made(edit, old, new):
            faults.append("it does not make the edit that its proof states")
        elif edit.context:  # With none it vouches for nothing, and nothing for it.
            faults += _context_faults(Position(old, new, edit), dict(edit.context.facts))
    return faults


def _filling(token: Token, edit: Edit) -> tuple[Token, ...] | None:
    """None if the token is no hole."""
    return edit.holes[int(token[1:]) - 1] if edit.holes and token[:1] == HOLE else None


def _spelling(stated: Tokens, edit: Edit) -> bytes:
    return spelling(each for token in stated for each in _filling(token, edit) or [token])


def _between(places: Sequence[range], tokens: list[Token]) -> list[list[Token]]:
    starts = [0, *(place.stop for place in places)]
    stops = [*(place.start for place in places), len(tokens)]
    return [tokens[start:stop] for start, stop in zip(starts, stops, strict=True)]


def _is_made(edit: Edit, old: TokenExcerpt, new: TokenExcerpt) -> bool:
    gone, come = _with_holes(edit, OLD, old), _with_holes(edit, NEW, new)
    level = first_level(gone, come)
    return (relative(gone, level), relative(come, level)) == edit.rewrite


def _with_holes(edit: Edit, side: int, excerpt: TokenExcerpt) -> list[Token]:
    """The tokens at the edit. Each hole that it states is put in, if a whole expression fills it as stated."""
    place, found = edit.at.on(side), []
    tokens, at = excerpt.tokens[: place.stop], place.start
    for token in edit.rewrite[side]:
        filling = _filling(token, edit)
        if filling and tuple(tokens[at : at + len(filling)]) == filling and _is_expression(excerpt, at, len(filling)):
            found.append(token)
            at += len(filling)
        else:
            found += tokens[at : at + 1]
            at += 1
    return found + tokens[at:]


def _is_expression(excerpt: TokenExcerpt, start: int, length: int) -> bool:
    file, tokens, offsets = excerpt.file, excerpt.tokens, excerpt.offsets
    wanted = set(range(start, start + length))
    for first, end in expressions_in(file, file.root, offsets[start], offsets[start + length - 1] + 1):
        held = range(bisect_left(offsets, first), bisect_left(offsets, end))
        if all(is_start(tokens[at]) or tokens[at] in (END, SPACE) for at in wanted.symmetric_difference(held)):
            return True
    return False


def _context_faults(at: Position, stated: dict[Fact, object]) -> Iterator[str]:
    """Beside the facts that the proof chose, some must be among them whatever rule chose."""
    required = {Fact.NODE}
    if at.adds_or_removes_lines:
        required |= {Fact.HOLDER, Fact.NEIGHBOURS}
    if at.replaces_value:
        required |= {Fact.KEYS, Fact.DECLARATION}
    if not required.issubset(stated):
        yield "its proof leaves out part of the context"
    if at.rebinds:
        yield "it binds a name that was already bound"
    for fact, value in stated.items():
        if measure(fact, at) != value:
            yield f"its context is not as stated ({fact})"


# Format


class _OutlineNode(NamedTuple):
    depth: int
    kind: str
    text: bytes  # Of a leaf or a string.


def format_faults(parser: Parser, site: Site) -> list[str]:
    faults = []
    if not raw.differs_only_by(*_raw_sides(parser, site)):
        faults.append("its bytes differ in more than layout")
    span = site.extent
    sides = (parser[site.file][OLD], span.on(OLD)), (parser[site.file][NEW], span.on(NEW))
    if not all(file.has_syntax(lines.start, lines.stop) for file, lines in sides):
        return [*faults, "no grammar says which of its spaces count"]
    if any(line in file.error_lines for file, lines in sides for line in lines):
        faults.append("a syntax error touches it")
    if _outline(*sides[OLD]) != _outline(*sides[NEW]):
        faults.append("its syntax trees differ")
    # Comments and the layout that counts are not nodes.
    old, new = (file.tokens(lines.start, lines.stop) for file, lines in sides)
    if old != new:
        faults.append("its text differs, or layout that has a meaning does")
    return faults


def _outline(file: ParsedFile, lines: range) -> list[_OutlineNode]:
    """The nodes that start in these lines, with depths counted from the first. The lexer has no part in it."""
    wanted = range(file.starts[lines.start], file.starts[lines.stop])
    nodes = list(_walk(file, file.root, "", 0, wanted, in_macro=False))
    return [node._replace(depth=node.depth - nodes[0].depth) for node in nodes]


def _walk(
    file: ParsedFile, node: "Node", parent: str, depth: int, wanted: range, in_macro: bool
) -> Iterator[_OutlineNode]:
    language = file.language
    passed_over = language.comments | language.ignored | language.markup_text
    for index, child in children_in(node, wanted.start, wanted.stop):
        kind, starts_here = child.type, child.start_byte in wanted
        if kind in passed_over:
            continue
        if kind in (",", ";", "(", ")") and not in_macro and language.is_optional(node, index, parent):
            continue
        if kind in language.strings:
            if starts_here:
                text = file.data[child.start_byte : min(child.end_byte, wanted.stop)]
                yield _OutlineNode(depth, "string", text.translate(None, b"'\"\\"))
        elif kind in language.parentheses:  # Its two signs stay, unless they are optional.
            yield from _walk(file, child, node.type, depth, wanted, in_macro)
        else:
            if starts_here:
                yield _OutlineNode(depth, kind, b"" if child.child_count else file.text(child).strip())
            is_macro = kind in language.macros and language.is_macro(child)
            yield from _walk(file, child, node.type, depth + 1, wanted, in_macro or is_macro)


# Sorted imports


def import_faults(parser: Parser, proof: SortedImports) -> list[str]:
    faults = []
    change = parser.file(proof.file)
    for span in proof.imports:
        if raw.import_parts(change.old.text(*span[:2])) != raw.import_parts(change.new.text(*span[2:])):
            faults.append("the bytes of an import differ in more than order and layout")
    found = []
    for side, file in enumerate(parser[proof.file]):
        ranges = [span.on(side) for span in proof.imports]
        imports = sortable_imports(file, {line for lines in ranges for line in lines})
        sortable = {range(each.first, each.stop): (each.run, each.text) for each in imports}
        if len(set(ranges)) < len(ranges):
            faults.append("an import is counted twice")
        found.append([sortable.get(lines) for lines in ranges])
    if None in found[OLD]:
        faults.append("not all its lines are imports that may be sorted")
    elif found[OLD] != found[NEW]:
        faults.append("an import differs, or leaves its run of imports")
    return faults
