"""Why a hunk is read or skipped, with the code that it repeats, and what calls and tests the code."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import assert_never

from differential.model.edit import Fact
from differential.model.kinds import ClassKind
from differential.model.plan import Group, Hunk, Reference, ShapeClass
from differential.model.proof import ProvenEdit
from differential.text import count
from differential.views.drawer import Drawer
from differential.views.first_screen import sign_of
from differential.views.index import Index, lines_in, seen_original
from differential.views.layout import Layout
from differential.views.outline import Linked, tree
from differential.views.overview import (
    TIER_NAMES,
    dotted,
    explanation,
    flags,
    on_side,
    place,
    place_of,
    some,
)
from differential.views.styled import BOLD, DIM, PLAIN, Pen, Segment, StyledLine, pad

LISTED_MEMBERS = 20  # Of a class. `show` has them all.
# Of one declaration. The tests that the change touches come first, and then the nearest.
LISTED_CALLERS = 20
LISTED_TESTS = 5

_FIELD = 8
_TIERS = {"close": "Read closely: nothing is skipped", "skim": "Skim: only what is new is read", "noise": "Not shown"}
_KINDS: dict[ClassKind, str] = {
    "unique": "read in full",
    "sweep": "repeated edit",
    "combination": "edits shown elsewhere",
    "list": "listed edits",
    "format": "formatting",
    "move": "moved code",
    "removal": "removed code",
    "copy": "copied code",
    "generated": "generated file",
}
FACTS_IN_WORDS = {
    Fact.NODE: "kind of syntax node",
    Fact.HOLDER: "enclosing code",
    Fact.NEIGHBOURS: "kinds of code above and below",
    Fact.SURROUNDINGS: "statements above and below",
    Fact.STATEMENT: "rest of the statement",
    Fact.KEYS: "enclosing keys",
    Fact.PATH: "enclosing keys",
    Fact.LINES: "lines above and below",
    Fact.TIES: "situation",
    Fact.UNBOUND: "names from outside the file",
    Fact.DECLARATION: "enclosing declaration",
    Fact.ANNOTATIONS: "annotations",
    Fact.IMPORT: "imported module",
    Fact.TYPED: "declared name and function",
    Fact.ARGUMENT: "position",
    Fact.CALL: "enclosing call",
    Fact.NEAREST_NAMES: "nearest names",
    Fact.NAME_BEFORE: "name before it",
    Fact.TOKEN_AFTER: "token after it",
    Fact.ADJACENT_KINDS: "kinds of token beside it",
    Fact.WORD: "rest of the word",
    Fact.OWNER: "call, key or variable that takes it",
    Fact.LEFTOVER: "remaining use of the old form",
    Fact.REUSE: "reuse of a name from the line",
    Fact.HOLES: "rearranged expressions",
}


def explain_hunk(drawer: Drawer, hunk: Hunk) -> str:
    index, pen = drawer.index, drawer.pen
    shape = index.classes[hunk.class_id]
    lines = pen.paragraph(f"{hunk.id} at {place_of(hunk)} {verdict(hunk, index)}.", BOLD)
    lines += _class_fields(shape, index, pen) + _proof(hunk, pen)
    if index.is_seen(hunk):
        lines += _field("Seen", "You do not need to read it again.", pen)
    lines += _drawn(drawer, [hunk])
    lines += _declarations(index, [hunk], pen)
    if not hunk.shown_by and shape.exemplar and shape.exemplar not in (hunk.id, *hunk.moved_with):
        lines += _section("The example to read", [shape.exemplar], drawer)
    lines += _evidence(hunk, drawer)
    return pen.render(lines)


def explain_class(drawer: Drawer, shape: ShapeClass) -> str:
    index, pen = drawer.index, drawer.pen
    members = [index.hunks[name] for name in shape.hunk_ids]
    sample = index.hunks[shape.exemplar] if shape.exemplar else members[0]
    if shape.kind == "generated":  # Folded whole, for one reason.
        return pen.render(_class_fields(shape, index, pen))
    proven = next((hunk for hunk in members if hunk.proof), sample)
    lines = [
        *_class_fields(shape, index, pen),
        *_proof(proven, pen),
        [],
        *_listing(members[:LISTED_MEMBERS], index, pen),
    ]
    if more := len(members[LISTED_MEMBERS:]):
        lines += pen.paragraph(f"and {more:,} more: differential show --all {shape.id}", DIM)
    lines += _section("The example to read" if shape.exemplar else "The first hunk", [sample.id], drawer)
    return pen.render(lines + _evidence(sample, drawer))


def explain_each(index: Index, hunks: Sequence[Hunk], pen: Pen, group: Group | None = None) -> str:
    """The declarations that they change, their notices and annotations, and a line for each."""
    lines: list[StyledLine] = []
    if group:
        lines += pen.paragraph(f"{group.id} · {group.label} · {TIER_NAMES[group.effort]}", BOLD)
        lines += (line for words in explanation(group, index.plan) for line in pen.paragraph(words))
    lines += _declarations(index, hunks, pen)
    ids = {hunk.id for hunk in hunks}
    for flag in flags(index):
        if at := next((at for at in flag.places if (own := index.hunk_at(at[0], at[1] or 0)) and own.id in ids), None):
            lines += pen.paragraph(f"{place(*at)}  {flag.words}", PLAIN, sign_of(flag, pen))
    lines += [
        [],
        *_listing(hunks, index, pen),
        [],
        *pen.paragraph(f"For more: differential explain {hunks[0].id}", DIM),
    ]
    return pen.render(dropwhile(lambda line: not line, lines))


def _declarations(index: Index, hunks: Sequence[Hunk], pen: Pen) -> Iterator[StyledLine]:
    """Those of the outline that the hunks change, each with its other callers and its tests by place."""
    ids, groups = {hunk.id for hunk in hunks}, {index.group_of(hunk).id for hunk in hunks}
    for group in (group for group in index.plan.groups if group.id in groups):
        whole = tree(group, index)
        rows = [row for row in whole if any(hunk.id in ids for hunk in row.hunks)]
        is_whole = all(hunk.id in ids for hunk in index.in_group[group.id])
        if rows or (is_whole and whole):
            yield []
        listed: Sequence[Reference] = ()
        for row in whole if is_whole else rows:
            entry, branch = row.entry, row.branch if is_whole else ""
            where = on_side(place(entry.path, entry.line), "base" if entry.change == "removed" else "head")
            yield [pen.say(branch, DIM), pen.say(row.words, BOLD), pen.say(f"  {where}")]
            stem = pen.say(f"{row.stem if is_whole else ''}    ", DIM)
            find = f": differential find {shlex.quote(entry.short_name)}"
            yield from _references(row.callers, LISTED_CALLERS, stem, pen, find)
            tests = row.tests
            if tests.references and tests.references == listed:
                tests = Linked(f"{tests.words}, as above")
            yield from _references(tests, LISTED_TESTS, stem, pen)
            listed = row.tests.references


def _references(linked: Linked, most: int, stem: Segment, pen: Pen, advice: str = "") -> Iterator[StyledLine]:
    """A row for each, which is not wrapped, so that a terminal can open its place."""
    if linked.words:
        yield [stem, pen.say(linked.words, DIM)]
    for each in sorted(linked.references, key=lambda each: not each.changed)[:most]:
        is_changed = each.changed or (each.usage == "override" and each.symbol)
        name = dotted(each.name, "overrides it" if each.usage == "override" else "", "changed" if is_changed else "")
        yield [stem, pen.say(f"  {place(each.path, each.line)}  {name}".rstrip())]
    if more := len(linked.references[most:]):
        yield [stem, pen.say(f"  and {more:,} more{advice}", DIM)]


def explain_notices(drawer: Drawer, target: str) -> str | None:
    """For a line that has a notice but is not changed: a site that a sweep missed, or where a test stood."""
    named = [
        (notice, at)
        for notice in drawer.index.plan.notices
        for at in notice.places
        if at.line and place(at.path, at.line) == target
    ]
    hunk = drawer.index.hunk_at(named[0][1].path, named[0][1].line or 0) if named else None
    if not named or (hunk and hunk.new_count):
        return None
    lines = drawer.pen.paragraph(f"{target} is not changed, but has a notice.", BOLD)
    for notice in {id(notice): notice for notice, _ in named}.values():
        lines += drawer.warning(notice.message)
    return drawer.pen.render(lines + _drawn(drawer, [hunk] if hunk else []))


def verdict(hunk: Hunk, index: Index) -> str:
    match hunk.why:
        case "repeat":
            return f"is skipped: it repeats {some(hunk.shown_by)}"
        case "move" if hunk.id in hunk.moved_with:
            return "is skipped: only its indentation changes"
        case "move" if edits := [name for name in hunk.moved_with if index.hunks[name].original]:
            return f"is skipped: it moved, and is drawn with its edit in {some(edits)}"
        case "move":
            other = f" {'from' if hunk.new_count else 'to'} {some(hunk.moved_with)}" if hunk.moved_with else ""
            return f"is skipped: it moved unchanged{other}"
        case "format":
            return "is skipped: only its layout changes"
        case "removal":
            return "is skipped: it is inside deleted code whose name is no longer used"
        case "copy":
            return "is skipped: it is a copy of other code"
        case "generated" if hunk.drawn_open:
            return "is shown although its file is generated, since the edit may be by hand"
        case "generated":
            return "is not shown: its file is generated"
        case None:
            return _why_read(hunk, index)
        case _:
            assert_never(hunk.why)


def _why_read(hunk: Hunk, index: Index) -> str:
    if hunk.id in index.plan.audit.failed_proofs:
        return "is read, because a check of it failed"
    if hunk.listed:
        return "is listed: its lines are shown without their context"
    if seen_original(hunk):
        return "is read, compared with the version that you saw"
    if hunk.original:
        return f"is read, compared with {place(hunk.original.path, hunk.original.start)}"
    if repeats := index.repeats_of.get(hunk.id):
        return f"is read, and stands for {count(len(repeats), 'skipped repeat')}"
    if index.classes[hunk.class_id].kind != "unique" and (group := index.group_of(hunk)).effort == "close":
        return f"is read, because nothing in {group.id} is skipped"
    return "is read"


def _listing(hunks: Sequence[Hunk], index: Index, pen: Pen) -> Iterator[StyledLine]:
    column = max(len(hunk.id) for hunk in hunks) + 1
    for hunk in hunks:
        yield from pen.paragraph(f"at {place_of(hunk)} {verdict(hunk, index)}", PLAIN, Segment(pad(hunk.id, column)))


def _class_fields(shape: ShapeClass, index: Index, pen: Pen) -> list[StyledLine]:
    members = [index.hunks[name] for name in shape.hunk_ids]
    group = index.group_of_class[shape.id]
    files = count(len({hunk.path for hunk in members}), "file")
    size = f"{count(len(members), 'hunk')} in {files}, {count(lines_in(members), 'line')}"
    return [
        *_field("Class", f"{shape.id} · {_KINDS[shape.kind]} · {size}", pen),
        *_field("Edit", shape.summary or "", pen),
        *_field("Why", shape.reason, pen),
        *_field("Group", f"{group.id} · {group.label}", pen),
        *_field("", f"{_TIERS[group.effort]}. {group.reason}".strip(), pen),
    ]


def _proof(hunk: Hunk, pen: Pen) -> list[StyledLine]:
    return [line for at, words in enumerate(proof_in_words(hunk)) for line in _field("" if at else "Proof", words, pen)]


def _field(name: str, text: str, pen: Pen) -> list[StyledLine]:
    return pen.paragraph(text, PLAIN, Segment(pad(name, _FIELD), DIM)) if text else []


def _evidence(hunk: Hunk, drawer: Drawer) -> list[StyledLine]:
    lines = _section("The code that it repeats", hunk.shown_by, drawer)
    lines += _section("The other end of the move", [name for name in hunk.moved_with if name != hunk.id], drawer)
    if (original := hunk.original) and hunk.why == "copy" and not hunk.shown_by:
        title = f"The original, at {place(original.path, original.start)} in the {original.side}"
        lines += [
            [],
            *drawer.pen.paragraph(title, BOLD),
            *drawer.draw(drawer.rows.original(original, syntax=drawer.pen.colour)),
        ]
    return lines


def _section(title: str, names: Sequence[str], drawer: Drawer) -> list[StyledLine]:
    drawn = _drawn(drawer, [drawer.index.hunks[name] for name in names])
    return [[], [Segment(title, BOLD)], *drawn[1:]] if drawn else []


def _drawn(drawer: Drawer, hunks: list[Hunk]) -> list[StyledLine]:
    return [line for block in Layout(drawer.index).blocks(hunks) for line in ([], *drawer.block(block))]


def proof_in_words(hunk: Hunk) -> list[str]:
    """A sentence for the proof, and one for each edit. Empty for a hunk that has none."""
    if hunk.proof is None:
        return []
    shown_by = some(hunk.shown_by)
    match hunk.proof.kind:
        case "format":
            said = "Both sides have the same syntax tree, strings and comments. Only the formatting differs."
        case "imports":
            said = "Both versions have the same imports in the same block, and no two of them define the same name."
        case "repeat":
            said = f"It makes only these edits, and you read each of them in {shown_by}."
        case "copy":
            where = shown_by or (hunk.original and f"{hunk.original.path}:{hunk.original.start} in the base")
            said = f"Its lines equal those at {where}, apart from indentation and replaced names."
            said += " You read its first and last lines, each difference, and the first use of each replaced name."
        case "removal":
            said = "The whole declaration or file is deleted, and no code uses its name now. You read its header."
        case "move":
            said = "The same lines are in the same order at both ends of the move. You read the first at each end."
        case "rename":
            said = f"The file keeps its name, and moves between the same folders as {shown_by}, which you read."
        case _:
            assert_never(hunk.proof.kind)
    return [said, *map(_edit_in_words, hunk.proof.edits)]


def _edit_in_words(edit: ProvenEdit) -> str:
    if edit.old and edit.new:
        what = f"{edit.old} becomes {edit.new}"
    elif edit.new:
        what = f"{edit.new} is added"
    else:
        what = f"{edit.old or 'White space'} is removed"
    words = f"{what} (rule: {edit.rule})."
    same = "; ".join(f"{FACTS_IN_WORDS[fact]} ({value})" for fact, value in edit.context.items())
    return f"{words} Both places have the same {same}." if same else words
