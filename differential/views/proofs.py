"""A proof in plain words."""

from typing import assert_never

from differential.model.edit import Fact
from differential.model.plan import Hunk, ProvenEdit
from differential.views.overview import some


def in_words(hunk: Hunk) -> list[str]:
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
    return [said, *map(_edit, hunk.proof.edits)]


def _edit(edit: ProvenEdit) -> str:
    what = (
        f"{edit.old} becomes {edit.new}"
        if edit.old and edit.new
        else f"{edit.new} is added"
        if edit.new
        else f"{edit.old or 'White space'} is removed"
    )
    same = "; ".join(f"{_name(fact)} ({value})" for fact, value in edit.context.items())
    return f"{what} (rule: {edit.rule})." + f" Both places have the same {same}." * bool(same)


def _name(fact: Fact) -> str:
    match fact:
        case Fact.NODE:
            return "kind of syntax node"
        case Fact.HOLDER:
            return "enclosing code"
        case Fact.NEIGHBOURS:
            return "kinds of code above and below"
        case Fact.SURROUNDINGS:
            return "statements above and below"
        case Fact.STATEMENT:
            return "rest of the statement"
        case Fact.KEYS | Fact.PATH:
            return "enclosing keys"
        case Fact.LINES:
            return "lines above and below"
        case Fact.TIES:
            return "situation"
        case Fact.UNBOUND:
            return "names from outside the file"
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
            return "call, key or variable that takes it"
        case Fact.LEFTOVER:
            return "remaining use of the old form"
        case Fact.REUSE:
            return "reuse of a name from the line"
        case Fact.HOLES:
            return "rearranged expressions"
        case _:
            assert_never(fact)
