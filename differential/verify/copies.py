"""Check that a copy equals its original, and that all in which they differ is read."""

from collections.abc import Iterator
from itertools import pairwise

from differential.model.change import NEW, OLD
from differential.model.proof import (
    Copy,
    Lines,
)
from differential.model.tokens import is_name, join, split
from differential.model.vouching import Provenance, may_vouch
from differential.verify.replay import Replay
from differential.verify.text import Text, are_equal, original_text, text_of


def copy_faults(replay: Replay, proof: Copy) -> Iterator[str]:
    lines, original, renames = proof.lines, proof.original, dict(proof.renames)
    source, copy = replay.answer(original_text, original), replay.answer(text_of, lines)
    equal = [[_part(text, span.on(side)) for span in proof.stretches] for side, text in enumerate((source, copy))]
    renamed = [
        text._replace(tokens={n: join(renames.get(t, t) for t in split(line)) for n, line in text.tokens.items()})
        for text in equal[OLD]
    ]
    is_in_order = all(a.old_stop <= b.old_start and a.new_stop <= b.new_start for a, b in pairwise(proof.stretches))
    if not (is_in_order and are_equal(renamed, equal[NEW])):
        yield "its lines differ from the original's"
    if original.file is not None and not replay.is_read(
        Lines(original.side, original.file, original.first, original.stop)
    ):
        yield "its original is not read"
    if original.file is None and (original.side, lines.side) != (OLD, NEW):
        yield "its original is not in the base"
    whole = Provenance(source.language, replay.rank_of(original.version.path))
    shown_by = [whole.in_a_test() if in_test else whole for in_test in source.in_test]
    if not all(may_vouch(one, other) for one in shown_by for other in replay.provenances(lines)):
        yield "its original may not vouch for it"
    read = [hunk for hunk in replay.finder.holding(lines) if not hunk.proof]
    differing = set(copy.tokens).difference(*(text.tokens for text in equal[NEW]))
    if not (differing | {min(copy.tokens), max(copy.tokens)}).issubset(
        n for hunk in read for n in hunk.span.on(lines.side)
    ):
        yield "an edge or a difference is not read"
    drawn = [(hunk, range(hunk.original.first, hunk.original.stop)) for hunk in read if hunk.original]
    if set(source.tokens).difference(*(text.tokens for text in equal[OLD]), *(old for _, old in drawn)):
        yield "a line that the copy left out is not shown"
    used = {token for text in equal[OLD] for line in text.tokens.values() for token in split(line)}
    if len({renames.get(token, token) for token in used}) < len(used):
        yield "a rename makes two names one"
    if not all(is_name(name) for rename in proof.renames for name in rename):
        yield "it renames what is no name"
    for old_name, new_name in proof.renames:
        if not any(_holds(source, old, old_name) and _holds(copy, hunk.span.on(NEW), new_name) for hunk, old in drawn):
            yield "a rename is not shown"


def _part(text: Text, lines: range) -> Text:
    return text._replace(tokens={line: text.tokens[line] for line in lines if line in text.tokens})


def _holds(text: Text, lines: range, token: bytes) -> bool:
    return any(token in split(text.tokens.get(line, b"")) for line in lines)
