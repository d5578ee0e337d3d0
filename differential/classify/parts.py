"""A file's changed lines, cut wherever their claim changes, as they would stand in a diff."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.classify.ledger import Claim, Claims, Ledger, runs_of
from differential.model.change import NEW, OLD, Span


class Part(NamedTuple):
    span: Span
    claim: Claim | None
    first_row: int  # In a unified diff that has the whole file as context.
    stop_row: int

    @property
    def rows(self) -> int:
        return self.stop_row - self.first_row


Runs = Sequence[tuple[Claim | None, int]]


def parts_of(spans: Sequence[Span], sides: Sequence[Claims]) -> list[Part]:
    """Of one file, given git's hunks and the claims on each side."""
    parts, added = [], 0
    for whole in spans:
        old_start, old_stop, new_start, new_stop = whole
        olds, news = runs_of(sides[OLD], old_start, old_stop), runs_of(sides[NEW], new_start, new_stop)
        runs = olds + news
        is_whole = len(runs) == 1 or (len(runs) == 2 and runs[0][0] is runs[1][0])
        row = old_start + added
        for span, claim in ((whole, runs[0][0]),) if is_whole else _cut(whole, olds, news):
            parts.append(Part(span, claim, row, row := row + span.size))
        added += new_stop - new_start
    return parts


def scope_of(ledger: Ledger, file: str, span: Span) -> str:
    """The declaration at its first line that is not blank: a new line, if it has such a one."""
    old, new = ledger.analyses[file].versions
    if not (old.declarations or new.declarations):
        return ""
    found = ledger.declaration_at(*_first_filled(file, span, old.tokens, new.tokens))
    return found.scope if found else ""


def _first_filled(file: str, span: Span, olds: dict[int, bytes], news: dict[int, bytes]) -> tuple[int, str, int]:
    old_start, old_stop, new_start, new_stop = span
    for line in range(new_start, new_stop):
        if news[line].strip():
            return NEW, file, line
    for line in range(old_start, old_stop):
        if olds[line].strip():
            return OLD, file, line
    return (NEW, file, new_start) if old_start == old_stop and new_start < new_stop else (OLD, file, old_start)


def _cut(span: Span, olds: Runs, news: Runs) -> Iterator[tuple[Span, Claim | None]]:
    """Old and new lines stay together where they have the same claim, or none."""
    later = {claim: at for at, (claim, _) in enumerate(news) if claim}
    old_at, new_at, old_line, new_line = 0, 0, span.old_start, span.new_start
    while old_at < len(olds) or new_at < len(news):
        old_claim, old_stop = olds[old_at] if old_at < len(olds) else (None, old_line)
        new_claim, new_stop = news[new_at] if new_at < len(news) else (None, new_line)
        takes_old = old_at < len(olds) and (not old_claim or later.get(old_claim, -1) <= new_at)
        takes_new = new_at < len(news) and (not takes_old or old_claim is new_claim)
        part = Span(old_line, old_stop if takes_old else old_line, new_line, new_stop if takes_new else new_line)
        yield part, old_claim if takes_old else new_claim
        if takes_old:
            old_at, old_line = old_at + 1, old_stop
        if takes_new:
            new_at, new_line = new_at + 1, new_stop
