"""Check that some removed lines are what a proof of removal says that they are."""

import posixpath
from collections.abc import Iterator, Sequence

from differential.model.change import OLD
from differential.model.classes import Hunk
from differential.model.proof import Lines, Removal
from differential.model.tokens import has_words, is_comment, join
from differential.model.vouching import Rank
from differential.syntax.declarations import declarations_in, outline_of
from differential.syntax.nodes import preamble_of
from differential.syntax.parsed import Parser
from differential.verify.replay import Replay
from differential.verify.text import text_of


def removal_faults(replay: Replay, proof: Removal, hunks: Sequence[Hunk]) -> Iterator[str]:
    lines = Lines(OLD, proof.file, proof.first, proof.stop)
    filled, removable = replay.answer(text_of, lines).tokens, replay.answer(removable_lines, proof)
    if any(line in filled and line not in removable for hunk in hunks for line in hunk.span.on(OLD)):
        yield "it is not inside a whole declaration or file that is removed"
    if not (proof.headers and all(replay.is_read(lines._replace(first=n, stop=n + 1)) for n in proof.headers)):
        yield "its header is not read"
    if proof.name in replay.in_use:
        yield "head still names it"
    is_file = proof.name == posixpath.basename(replay.files[proof.file].path)
    if proof.name and not is_file and any(each.rank <= Rank.TEST for each in replay.provenances(lines)):
        yield "it is a test"


def removable_lines(parser: Parser, proof: Removal) -> frozenset[int]:
    """The lines that it can be a proof for, given that its headers are read and its name is not in head."""
    change, file = parser.files[proof.file], parser[proof.file][OLD]
    lines, nothing = range(proof.first, proof.stop), frozenset[int]()
    if not proof.name:
        return frozenset(preamble_of(file)) if change.status == "deleted" else nothing
    declarations = declarations_in(file, [(proof.first, proof.stop)])
    if proof.name == posixpath.basename(change.path) and file.language.content in ("data", "prose"):
        has_outline = bool(proof.headers) and set(proof.headers).issuperset(outline_of(declarations))
        return frozenset(lines) if change.status == "deleted" and has_outline else nothing
    found = next((each for each in declarations if (each.first, each.stop) == (proof.first, proof.stop)), None)
    if not (found and found.is_removable and proof.name in found.known_by):
        return nothing
    removed = {line for span in change.spans for line in span.on(OLD)}
    tokens = {line: join(lexed.tokens) for line, lexed in zip(lines, file.lexed(proof.first, proof.stop), strict=True)}
    header = {line for line in range(found.first, found.head + 1) if tokens[line] and not is_comment(tokens[line])}
    is_gone = all(line in removed or not has_words(tokens[line]) for line in lines)
    return frozenset(lines) if is_gone and header.issubset(proof.headers) else nothing
