"""A file's changed lines, cut wherever their claim changes, as they would stand in a diff."""

from collections.abc import Iterator
from typing import NamedTuple

from differential.evidence.ledger import Claim, Ledger
from differential.model.change import NEW, OLD, Span
from differential.model.proof import Lines


class Part(NamedTuple):
    span: Span
    claim: Claim | None
    rows: range  # In a unified diff that has the whole file as context.


def parts_of(ledger: Ledger, file: int) -> list[Part]:
    parts, added = [], 0
    for whole in ledger.files[file].spans:
        for span, claim in _cut(ledger, file, whole):
            parts.append(Part(span, claim, range(span.old_start + added, span.old_start + added + span.size)))
            added += len(span.on(NEW))
    return parts


def scope_of(ledger: Ledger, file: int, span: Span) -> str:
    """The declaration at its first line that is not blank: a new line, if it has such a one."""
    sides = (NEW, OLD) if span.on(NEW) and span.on(OLD) else (NEW,) if span.on(NEW) else (OLD,)
    filled = ((side, line) for side in sides for line in span.on(side) if ledger.tokens(side, file)[line].strip())
    side, line = next(filled, (sides[-1], span[2 * sides[-1]]))
    found = ledger.declaration_at(side, file, line)
    return found.scope if found else ""


def _cut(ledger: Ledger, file: int, span: Span) -> Iterator[tuple[Span, Claim | None]]:
    """Old and new lines stay together where they have the same claim, or none."""
    olds, news = (
        [(claim, lines.stop) for lines, claim in ledger.runs_in(Lines(side, file, *span[2 * side : 2 * side + 2]))]
        for side in (OLD, NEW)
    )
    later = {claim: at for at, (claim, _) in enumerate(news) if claim}
    old_at, new_at, old_line, new_line = 0, 0, span.old_start, span.new_start
    while old_at < len(olds) or new_at < len(news):
        old_claim, old_stop = olds[old_at] if old_at < len(olds) else (None, old_line)
        new_claim, new_stop = news[new_at] if new_at < len(news) else (None, new_line)
        takes_old = old_at < len(olds) and (not old_claim or later.get(old_claim, -1) <= new_at)
        takes_new = new_at < len(news) and (not takes_old or old_claim is new_claim)
        part = Span(old_line, old_stop if takes_old else old_line, new_line, new_stop if takes_new else new_line)
        yield part, old_claim if takes_old else new_claim
        old_at, new_at, old_line, new_line = old_at + takes_old, new_at + takes_new, part.old_stop, part.new_stop
