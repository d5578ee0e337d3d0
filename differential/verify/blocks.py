"""Check the proofs about blocks of lines and whole files: moves, renames, copies and removals."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.analyse.syntax.declarations import declarations_in, outline_of
from differential.analyse.syntax.parsed import ParsedFile, Parser
from differential.analyse.syntax.signatures import needed_names
from differential.model.change import NEW, OLD
from differential.model.plan import Hunk
from differential.model.proof import Copy, Lines, Move, Provenance, Rank, Removal, Rename, may_vouch
from differential.model.tokens import Token, first_level, has_words, is_comment, is_name, relative, split
from differential.verify import raw
from differential.verify.replay import Replay, Text, are_in_order, original_text, spelling, text_of

Stretch = list[list[Token]]  # The tokens of each line that is not blank.


def _stretch(text: Text, lines: range) -> Stretch:
    return [split(text.tokens[line]) for line in lines if line in text.tokens]


def _levelled(stretches: Sequence[Stretch]) -> list[list[tuple[Token, ...]]]:
    """So that they are equal at any one difference of depth."""
    level = first_level(*(line for stretch in stretches for line in stretch))
    return [[relative(line, level) for line in stretch] for stretch in stretches]


# Moves


def end_of(move: Move, side: int) -> list[Lines]:
    file = move.old_file if side == OLD else move.new_file
    return [Lines(side, file, span.on(side).start, span.on(side).stop) for span in move.stretches]


def move_faults(replay: Replay, move: Move) -> Iterator[str]:
    versions = replay.version(OLD, move.old_file), replay.version(NEW, move.new_file)
    for span in move.stretches:
        if not raw.differs_only_by(versions[OLD].text(*span[:2]), versions[NEW].text(*span[2:])):
            yield "its bytes differ at the other end"
    ends = end_of(move, OLD), end_of(move, NEW)
    for version, end in zip(versions, ends, strict=True):
        if not are_in_order([lines.numbers for lines in end], range(len(version.starts))):
            yield "its lines are in another order at the other end"
    olds, news = ([_stretch(replay.answer(text_of, lines), lines.numbers) for lines in end] for end in ends)
    if _levelled(olds) != _levelled(news):
        yield "its lines differ at the other end"

    origin, landing = (list(_moved_lines(replay, end)) for end in ends)
    for end_lines in (origin, landing):
        hunks = [line.hunk for line in end_lines if line.hunk and (line.hunk.evidence is move or _is_drawn(line.hunk))]
        edges = hunks[:1] + hunks[-1:]
        if not edges or any(hunk.evidence for hunk in edges):
            yield "an end does not show its first and its last line"
    for old, new in zip(origin, landing, strict=False):
        if not (may_vouch(old.provenance, new.provenance) and may_vouch(new.provenance, old.provenance)):
            yield "its ends may not vouch for each other"
        is_skipped = any(hunk and hunk.evidence is move for hunk in (old.hunk, new.hunk))
        is_paired = all(hunk and hunk.evidence in (None, move) for hunk in (old.hunk, new.hunk))
        if is_skipped and has_words(old.tokens) and not is_paired:
            yield "a line did not leave its origin, or is counted twice"


def indentation_faults(parser: Parser, move: Move) -> list[str]:
    """For a move that stays in place. The lexer has no part in it."""
    faults = []
    old, new = parser[move.old_file][OLD], parser[move.new_file][NEW]
    olds = [line for span in move.stretches for line in span.on(OLD)]
    news = [line for span in move.stretches for line in span.on(NEW)]
    if not raw.is_shifted([old.lines[line] for line in olds], [new.lines[line] for line in news]):
        faults.append("its lines are not all indented by the same amount")
    if any(_starts_in_a_string(new, line) for line in news):
        faults.append("it indents a line of a string")
    return faults


def _starts_in_a_string(file: ParsedFile, line: int) -> bool:
    start = file.starts[line]
    return any(node.type in file.language.strings and node.start_byte < start for node in file.path_to(start))


def _is_drawn(hunk: Hunk) -> bool:
    """It is read with its context."""
    return not (hunk.evidence or hunk.listed)


class _MovedLine(NamedTuple):
    tokens: bytes
    provenance: Provenance
    hunk: Hunk | None  # None if git takes it for unchanged.


def _moved_lines(replay: Replay, end: Sequence[Lines]) -> Iterator[_MovedLine]:
    """Those that are not blank."""
    for lines in end:
        text, rank = replay.answer(text_of, lines), replay.policies[lines.file].rank
        hunks = {line: hunk for hunk in replay.finder.holding(lines) for line in hunk.span.on(lines.side)}
        for line, tokens in text.tokens.items():
            yield _MovedLine(tokens, text.provenance(rank, line), hunks.get(line))


def drawn_at_landing(replay: Replay, move: Move) -> set[Lines]:
    """The old lines that are drawn as removed where the move lands, one by one."""
    origin, landing = replay.version(OLD, move.old_file), replay.version(NEW, move.new_file)
    hunks = replay.finder.holding(Lines(NEW, move.new_file, 0, len(landing.starts)))
    originals = [hunk.original for hunk in hunks if hunk.original and _is_drawn(hunk)]
    return {
        Lines(OLD, move.old_file, line, line + 1)
        for original in originals
        if original.version == origin
        for line in range(original.first, original.stop)
    }


def rename_faults(replay: Replay, proof: Rename, hunks: Sequence[Hunk]) -> Iterator[str]:
    file, exemplar = replay.files[proof.file], replay.files[proof.exemplar]
    if [hunk.path for hunk in hunks] != [proof.file]:
        yield "its proof is about another file"
    if replay.finder.renames[proof.exemplar].evidence:
        yield "its exemplar is not read"
    if replay.policies[proof.file].crosses_rule:
        yield "its role changes, or the rules for it do"
    if not may_vouch(*(Provenance("", replay.policies[at].rank) for at in (proof.exemplar, proof.file))):
        yield "its exemplar may not vouch for it"
    old, new = exemplar.old.path.split("/"), exemplar.path.split("/")
    kept = len(posixpath.commonprefix([old[::-1], new[::-1]]))
    left, entered = old[: len(old) - kept], new[: len(new) - kept]
    parts = file.old.path.split("/")
    if parts[:-1][: len(left)] != left or file.path.split("/") != entered + parts[len(left) :]:
        yield "it does not change folder as its exemplar does"


# Copies


def copy_faults(replay: Replay, proof: Copy) -> Iterator[str]:
    source, copy = replay.answer(original_text, proof.original), replay.answer(text_of, proof.lines)
    yield from _original_faults(replay, proof, source)
    yield from _likeness_faults(replay, proof, source, copy)
    yield from _showing_faults(replay, proof, source, copy)


def _original_faults(replay: Replay, proof: Copy, source: Text) -> Iterator[str]:
    version, lines = proof.original.version, proof.original.lines
    if lines is None:
        if (proof.original.side, proof.lines.side) != ("base", NEW):
            yield "its original is not in the base"
    elif version != replay.version(lines.side, lines.file) or not replay.is_read(lines):
        yield "its original is not read"
    shown, skipped = source.provenances(replay.rank_of(version.path)), replay.provenances(proof.lines)
    if not all(may_vouch(one, other) for one in shown for other in skipped):
        yield "its original may not vouch for it"


def _likeness_faults(replay: Replay, proof: Copy, source: Text, copy: Text) -> Iterator[str]:
    renames, version = dict(proof.renames), replay.version(proof.lines.side, proof.lines.file)
    for side, text in ((OLD, source), (NEW, copy)):
        if not are_in_order([span.on(side) for span in proof.stretches], text.lines):
            yield "its lines are in another order than the original's"
    olds = [_stretch(source, span.on(OLD)) for span in proof.stretches]
    news = [_stretch(copy, span.on(NEW)) for span in proof.stretches]
    for span, stretch in zip(proof.stretches, olds, strict=True):
        stated = [(spelling([t]), spelling([renames[t]])) for line in stretch for t in line if t in renames]
        if not raw.differs_only_by(proof.original.version.text(*span[:2]), version.text(*span[2:]), stated):
            yield "its bytes differ from the original's"
    renamed = [[[renames.get(token, token) for token in line] for line in stretch] for stretch in olds]
    if _levelled(renamed) != _levelled(news):
        yield "its lines differ from the original's"
    used = {token for stretch in olds for line in stretch for token in line}
    if len({renames.get(token, token) for token in used}) < len(used):
        yield "a rename makes two names one"
    if not all(is_name(name) for rename in proof.renames for name in rename):
        yield "it renames what is no name"


def _showing_faults(replay: Replay, proof: Copy, source: Text, copy: Text) -> Iterator[str]:
    """All in which the two differ is read."""
    side = proof.lines.side
    read = [hunk for hunk in replay.finder.holding(proof.lines) if not hunk.evidence]
    read_lines = {line for hunk in read for line in hunk.span.on(side)}
    if not read_lines.issuperset((min(copy.tokens), max(copy.tokens))):
        yield "an edge is not read"
    if set(copy.tokens).difference(read_lines, *(span.on(NEW) for span in proof.stretches)):
        yield "a difference is not read"
    drawn = [(range(hunk.original.first, hunk.original.stop), hunk.span.on(side)) for hunk in read if hunk.original]
    if set(source.tokens).difference(*(span.on(OLD) for span in proof.stretches), *(old for old, _ in drawn)):
        yield "a line that the copy left out is not shown"
    for old_name, new_name in proof.renames:
        if not any(_holds(source, old, old_name) and _holds(copy, new, new_name) for old, new in drawn):
            yield "a rename is not shown"


def _holds(text: Text, lines: range, token: Token) -> bool:
    return any(token in line for line in _stretch(text, lines))


# Removals


def removal_faults(replay: Replay, proof: Removal, hunks: Sequence[Hunk]) -> Iterator[str]:
    lines = Lines(OLD, proof.file, proof.first, proof.stop)
    filled, removable = replay.answer(text_of, lines).tokens, replay.answer(removable_lines, proof)
    if any(line in filled and line not in removable for hunk in hunks for line in hunk.span.on(OLD)):
        yield "it is not inside a whole declaration or file that is removed"
    if not (proof.headers and all(replay.is_read(lines._replace(first=n, stop=n + 1)) for n in proof.headers)):
        yield "its header is not read"
    if replay.is_in_use(proof.name):
        yield "head still names it"
    is_file = proof.name == posixpath.basename(proof.file)
    if not is_file and any(each.rank <= Rank.TEST for each in replay.provenances(lines)):
        yield "it is a test"


def removable_lines(parser: Parser, proof: Removal) -> frozenset[int]:
    """The lines that it can be a proof for, given that its headers are read and its name is not in head."""
    change, file = parser.file(proof.file), parser[proof.file][OLD]
    lines, nothing = range(proof.first, proof.stop), frozenset[int]()
    declarations = declarations_in(file, [(proof.first, proof.stop)])
    if proof.name == posixpath.basename(change.path) and file.language.content in ("data", "prose"):
        has_outline = set(proof.headers).issuperset(outline_of(declarations))
        return frozenset(lines) if change.status == "deleted" and has_outline else nothing
    for found in declarations:
        if (found.first, found.stop) == (proof.first, proof.stop) and proof.name in needed_names(file, found):
            removed = {line for span in change.spans for line in span.on(OLD)}
            tokens = text_of(parser, Lines(OLD, proof.file, proof.first, proof.stop)).tokens
            header = {line for line, joined in tokens.items() if line <= found.head and not is_comment(joined)}
            is_gone = all(line in removed or not has_words(joined) for line, joined in tokens.items())
            return frozenset(lines) if is_gone and header.issubset(proof.headers) else nothing
    return nothing
