"""A proof in plain words."""

from typing import assert_never

from differential.model.edit import Fact
from differential.model.plan import Hunk, ProvenEdit
from differential.render.overview import some


def in_words(hunk: Hunk) -> list[str]:
    """A sentence for the proof, and one for each edit. Empty for a hunk that has none."""
    if hunk.proof is None:
        return []
    shown_by = some(hunk.shown_by)
    match hunk.proof.kind:
        case "format":
            said = "Both sides have the same syntax tree, strings and comments. Only layout with no meaning differs."
        case "imports":
            said = "The same imports stand on both sides, in the same run of imports. No two of them bind one name."
        case "repeat":
            said = f"It makes these edits and no other. Each is also made, and read, in {shown_by}."
        case "copy":
            where = shown_by or (hunk.original and f"{hunk.original.path}:{hunk.original.start} in the base")
            said = f"Its lines equal those at {where}, but for depth and renames."
            said += " Each rename, each difference and both edges are read."
        case "removal":
            said = "It is inside something that is removed whole. Its header is read, and nothing in head names it."
        case "move":
            said = "Its lines stand in the same order at the other end. The first line is read at both ends."
        case "rename":
            said = f"The file keeps its name and its role, and changes folder as {shown_by} does, which is read."
        case _:
            assert_never(hunk.proof.kind)
    return [said, *map(_edit, hunk.proof.edits)]


def _edit(edit: ProvenEdit) -> str:
    what = (
        f"{edit.old} becomes {edit.new}"
        if edit.old and edit.new
        else f"{edit.new} comes"
        if edit.new
        else f"{edit.old or 'Space'} goes"
    )
    same = "; ".join(f"{_name(fact)} ({value})" for fact, value in edit.context.items())
    return f'{what}. By the rule "{edit.rule}", both have the same {same}.'


def _name(fact: Fact) -> str:
    match fact:
        case Fact.NODE:
            return "kind of syntax node"
        case Fact.HOLDER:
            return "holder"
        case Fact.NEIGHBOURS:
            return "kinds of neighbour"
        case Fact.SURROUNDINGS:
            return "statements above and below"
        case Fact.STATEMENT:
            return "rest of the statement"
        case Fact.KEYS | Fact.PATH:
            return "enclosing keys"
        case Fact.DECLARATION:
            return "enclosing declaration"
        case Fact.ANNOTATIONS:
            return "annotations"
        case Fact.IMPORT:
            return "imported module"
        case Fact.TYPED:
            return "declared name and function"
        case Fact.ARGUMENT:
            return "position"
        case Fact.CALL:
            return "enclosing call"
        case Fact.NEAREST_NAMES:
            return "nearest names"
        case Fact.NAME_BEFORE:
            return "name before it"
        case Fact.TOKEN_BEFORE:
            return "token before it"
        case Fact.TOKEN_AFTER:
            return "token after it"
        case Fact.ADJACENT_KINDS:
            return "kinds of token beside it"
        case Fact.WORD:
            return "rest of the word"
        case Fact.OWNER:
            return "owner"
        case Fact.LEFTOVER:
            return "old form left on the line"
        case Fact.REUSE:
            return "reuse of a name from the line"
        case Fact.HOLES:
            return "expressions in the holes"
        case _:
            assert_never(fact)
