"""Check that some removed lines are what a proof of removal says that they are."""

import posixpath

from differential.model.change import OLD
from differential.model.proof import Removal
from differential.model.tokens import has_words, is_comment, join
from differential.syntax.declarations import declarations_in, outline_of
from differential.syntax.nodes import preamble_of
from differential.syntax.parsed import Parser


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
