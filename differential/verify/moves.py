"""Check lines that move, and files that change folder."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import pairwise

from differential.model.change import NEW, OLD
from differential.model.classes import Hunk
from differential.model.proof import (
    Lines,
    Move,
    Rename,
    lines_of,
)
from differential.model.tokens import has_words
from differential.model.vouching import Provenance, may_vouch
from differential.verify.replay import Replay
from differential.verify.text import are_equal, text_of


def move_faults(replay: Replay, move: Move) -> Iterator[str]:
    if move in replay.sound_moves:
        return
    ends = list(lines_of(move.old_file, move.new_file, move.stretches))
    olds, news = ([lines for lines in ends if lines.side == side] for side in (OLD, NEW))
    texts = [[replay.answer(text_of, lines) for lines in end] for end in (olds, news)]
    if any(a.stop > b.first for end in (olds, news) for a, b in pairwise(end)) or not are_equal(*texts):
        yield "its lines are not the same, in the same order, at the other end"
    provenances = ([each for lines in end for each in replay.provenances_by_line(lines)] for end in (olds, news))
    if not all(may_vouch(old, new) and may_vouch(new, old) for old, new in zip(*provenances, strict=False)):
        yield "its ends may not vouch for each other"
    origin, landing = ([each for lines in end for each in _with_hunks(replay, lines)] for end in (olds, news))
    for end in (origin, landing):
        first = next((hunk for _, hunk in end if hunk and hunk.proof in (None, move)), None)
        if first is None or first.proof:
            yield "an end does not show its first line"
    for (tokens, old), (_, new) in zip(origin, landing, strict=True):
        is_skipped = any(hunk and hunk.proof is move for hunk in (old, new))
        if is_skipped and has_words(tokens) and not all(hunk and hunk.proof in (None, move) for hunk in (old, new)):
            yield "a line did not leave its origin, or is counted twice"
    replay.sound_moves.add(move)


def drawn_at_landing(replay: Replay, move: Move) -> set[Lines]:
    """The old lines that are drawn as removed where the move lands, one by one."""
    landing = replay.files[move.new_file].new
    hunks = replay.finder.holding(Lines(NEW, move.new_file, 0, len(landing.starts)))
    originals = [hunk.original for hunk in hunks if hunk.original and not (hunk.proof or hunk.listed)]
    return {
        Lines(OLD, move.old_file, line, line + 1)
        for original in originals
        if (original.side, original.version) == (OLD, replay.files[move.old_file].old)
        for line in range(original.first, original.stop)
    }


def rename_faults(replay: Replay, proof: Rename, hunks: Sequence[Hunk]) -> Iterator[str]:
    file, exemplar = replay.files[proof.file], replay.files[proof.exemplar]
    shown = replay.finder.renames.get(proof.exemplar)
    if shown is None or shown.proof or [hunk.file for hunk in hunks] != [proof.file]:
        yield "no rename is read for it"
    if replay.policies[proof.file].crosses_rule:
        yield "its role changes, or the rules for it do"
    if not may_vouch(*(Provenance("", replay.policies[at].rank) for at in (proof.exemplar, proof.file))):
        yield "its exemplar may not vouch for it"
    old, new = exemplar.old.path.split("/"), exemplar.path.split("/")
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    below = posixpath.relpath("/" + file.old.path, "/" + "/".join(old))
    if below == "." or below.startswith("../") or file.path != posixpath.join(*new, below):
        yield "it does not change folder as its exemplar does"


def _with_hunks(replay: Replay, lines: Lines) -> Iterator[tuple[bytes, Hunk | None]]:
    """Each line that has tokens, with its hunk unless it is unchanged."""
    hunks = {line: hunk for hunk in replay.finder.holding(lines) for line in hunk.span.on(lines.side)}
    return ((tokens, hunks.get(line)) for line, tokens in replay.answer(text_of, lines).tokens.items())
