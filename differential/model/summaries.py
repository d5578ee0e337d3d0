"""A proof as the plan records it: enough for a reader to follow, without the positions that the verifier needs."""

from functools import lru_cache
from typing import assert_never, cast

from differential.model.edit import Context, Fact, Rewrite, Slot, Value
from differential.model.kinds import ProofKind
from differential.model.plan import ProofSummary, ProvenEdit
from differential.model.proof import Copy, Format, Generated, Move, Proof, Removal, Rename, Repeat, SortedImports
from differential.model.tokens import HERE, Tokens
from differential.model.wording import spell
from differential.text import decode, shorten

WIDTH = 72  # Of one fact or one side of an edit.

_OF_TOKENS = (Fact.SURROUNDINGS, Fact.STATEMENT, Fact.NEAREST_NAMES, Fact.WORD, Fact.TOKEN_BEFORE, Fact.TOKEN_AFTER)


def summarise(proof: Proof) -> ProofSummary | None:
    match proof:
        case Format():
            return _summary("format")
        case SortedImports():
            return _summary("imports")
        case Repeat(site):
            return _summary("repeat", *dict.fromkeys((edit.rewrite, edit.context) for edit in site.edits))
        case Copy():
            return _summary("copy")
        case Move():
            return _summary("move")
        case Rename():
            return _summary("rename")
        case Removal():
            return _summary("removal")
        case Generated():
            return None
        case _:
            assert_never(proof)


@lru_cache(maxsize=1 << 12)  # The sites of a sweep share one.
def _summary(kind: ProofKind, *edits: tuple[Rewrite, Context]) -> ProofSummary:
    return ProofSummary(kind=kind, edits=[_edit(*edit) for edit in edits])


def _edit(rewrite: Rewrite, context: Context) -> ProvenEdit:
    facts = {fact: shorten(words, WIDTH) for fact, value in context.facts if (words := _in_words(fact, value))}
    return ProvenEdit(old=spell(rewrite[0], WIDTH), new=spell(rewrite[1], WIDTH), rule=context.rule, context=facts)


def _in_words(fact: Fact, value: Value) -> str:
    if isinstance(value, Slot):
        position = value.position + 1 if isinstance(value.position, int) else decode(value.position)
        if value.callee is None:
            return f"parameter {position}"
        return f"argument {position} of {decode(value.callee)}" if position else decode(value.callee)
    if not isinstance(value, tuple):
        return "yes" if value is True else spell([value], WIDTH) if value else ""
    parts = ["…".encode() if part == HERE else part for part in cast(Tokens, value)]
    if fact in _OF_TOKENS or fact is Fact.HOLES:
        return spell(parts, WIDTH)
    words = (" ".join(decode(part).split()) for part in parts if part)
    return ", ".join(dict.fromkeys(words) if fact is Fact.NODE else words)
