"""What differs between the seen text of a file and head, told as parts of the plan's hunks.

A line of head is seen only if it pairs with a line that was read, and the pairs keep their order. Every other
difference is put where the reader will meet it: in a part that is read against the seen text, or in what is withdrawn.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from differential.model.change import NEW, OLD, Span
from differential.model.plan import Hunk
from differential.review.lines import differences, has_words
from differential.review.snapshots import Replacement, Snapshot
from differential.text import split_lines


class Part(NamedTuple):
    span: Span
    seen: bool
    original: range | None = None  # Lines of the seen text.


class _Run(NamedTuple):
    seen: bool
    original: range | None
    length: int


class Withdrawal(NamedTuple):
    line: int  # Where in head, from zero.
    base_line: int
    gone: list[int]  # Lines of the seen text that were added, and no longer are.
    back: list[int]  # Lines of the base that were removed, and no longer are.
    scope: str


class Interdiff:
    def __init__(self, snapshot: Snapshot, head: bytes, hunks: Sequence[Hunk], known: Collection[str]) -> None:
        """`hunks` are the file's hunks of text. Those in `known` are seen whole, by their passages."""
        self.lines = snapshot.lines()
        self.withdrawals: list[Withdrawal] = []
        self._old, self._new = split_lines(snapshot.base), split_lines(head)
        self._removed = {
            at: replacement
            for replacement in snapshot.replacements
            for at in range(replacement.start, replacement.stop)
        }
        self._holder = {at: hunk for hunk in hunks for at in hunk.span.on(NEW)}
        self._open = {hunk.id: hunk for hunk in hunks if hunk.action == "read" and hunk.id not in known}
        self._removals = {hunk.span.new_start: hunk for hunk in self._open.values() if not hunk.new_count}
        taken = {at for hunk in hunks for at in hunk.span.on(OLD)}
        unchanged = (at for at in range(len(self._new)) if at not in self._holder)
        self._base_of = dict(zip(unchanged, (at for at in range(len(self._old)) if at not in taken), strict=True))
        self._kept = set(self._base_of.values())

        self._partner: dict[int, int] = {}  # By line of head, its line in the seen text.
        changes = list(self._align())
        # By side, the lines that are read in any case. Those with the same value are one part, read against it.
        self._shown: tuple[dict[int, range | None], dict[int, range | None]] = ({}, {})
        self._elsewhere = Counter(
            self._new[at] for at, hunk in self._holder.items() if hunk.id in known and at not in self._partner
        )
        # Of two equal lines, either may be the one that is paired. So an unchanged line can stand for a marked one.
        unchanged_now = (self.lines[self._partner[at]] for at in self._base_of if at in self._partner)
        self._no_longer_added = {line.text for line in unchanged_now if line.replacement}
        self._no_longer_removed = {self._old[at] for at in self._kept.intersection(self._removed)}
        unpaired = {self.lines[at].base for change in changes for at in change.on(OLD)}
        self._crossed = unpaired & {self._base_of.get(at, -1) for change in changes for at in change.on(NEW)}
        for change in changes:
            self._place(change)

    def read_share(self) -> float:
        """How much of what was added to the seen text is still there."""
        added = {at for at, line in enumerate(self.lines) if line.replacement and has_words(line.text)}
        return len(added.intersection(self._partner.values())) / max(len(added), 1)

    def parts(self, hunk: Hunk) -> list[Part]:
        """They tile the hunk. There are none if it is deferred or known."""
        if hunk.id not in self._open:
            return []
        olds, news = (list(self._runs(hunk, side)) for side in (OLD, NEW))
        old_at, _, new_at, _ = hunk.span
        parts = []
        while olds or news:
            # A part that is read against the seen text does not draw its old lines, so it takes only seen ones.
            if olds and news and not olds[0].original and olds[0].seen == bool(news[0].seen or news[0].original):
                (_, _, old), (seen, original, new) = olds.pop(0), news.pop(0)
            elif olds and not (news and news[0].seen and any(not (run.seen or run.original) for run in news)):
                (seen, original, old), new = olds.pop(0), 0
            else:
                (seen, original, new), old = news.pop(0), 0
            parts.append(Part(Span(old_at, old_at + old, new_at, new_at + new), seen, original))
            old_at, new_at = old_at + old, new_at + new
        return parts

    def earlier(self, part: Part) -> list[tuple[int, bool]]:
        """The added lines of the seen text that a part stands for, and whether each will still count as read there."""
        against = part.original or range(0)
        paired = {self._partner[at] for at in part.span.on(NEW) if at in self._partner}
        has_moved = not against or any(self.lines[at].base in self._kept for at in against)
        lines = ((at, self.lines[at].replacement) for at in sorted(paired.union(against)))
        return [(at, replacement.read and not (has_moved and at in paired)) for at, replacement in lines if replacement]

    def _runs(self, hunk: Hunk, side: int) -> Iterator[_Run]:
        shown = self._shown[side]
        states = ((at not in shown and self.was_read(side, at), shown.get(at)) for at in hunk.span.on(side))
        return (_Run(seen, original, len(list(run))) for (seen, original), run in groupby(states))

    def was_read(self, side: int, at: int) -> bool:
        if side == OLD:
            return at in self._removed and self._removed[at].read
        replacement = self.lines[self._partner[at]].replacement if at in self._partner else None
        return bool(replacement and replacement.read)

    def _align(self) -> Iterator[Span]:
        """Pair the lines, and give the rest. No pair crosses an unchanged line that is one of a kind."""
        times = Counter(self._old) | Counter(self._new) | Counter(line.text for line in self.lines)
        in_seen = {line.base: at for at, line in enumerate(self.lines)}
        fixed = [
            (in_seen[base], at, base)
            for at, base in self._base_of.items()
            if base in in_seen and times[self._old[base]] == 1 and has_words(self._old[base])
        ]
        ends = [(-1, -1, -1), *fixed, (len(self.lines), len(self._new), len(self._old))]
        for (seen_at, at, base), (seen_stop, stop, base_stop) in pairwise(ends):
            lines, seen_at, at = self.lines[seen_at + 1 : seen_stop], seen_at + 1, at + 1
            if len(lines) == base_stop - base - 1 and not any(line.replacement for line in lines):
                continue  # Nothing here was marked.
            spans = differences(b"".join(line.text for line in lines), b"".join(self._new[at:stop]))
            old = new = 0
            for span in [*spans, Span(len(lines), len(lines), stop - at, stop - at)]:
                self._partner.update((at + new + n, seen_at + old + n) for n in range(span.new_start - new))
                if span.size:
                    yield Span(seen_at + span.old_start, seen_at + span.old_stop, at + span[2], at + span[3])
                old, new = span.old_stop, span.new_stop

    def _place(self, change: Span) -> None:
        # A line of the base that the plan removes is drawn by its hunk.
        gone = [at for at in change.on(OLD) if self.lines[at].replacement or self.lines[at].base in self._kept]
        if (texts := Counter(self.lines[at].text for at in gone)) <= self._elsewhere:
            self._elsewhere, gone = self._elsewhere - texts, []
        unchanged = [self._base_of[at] for at in change.on(NEW) if at in self._base_of]
        back = [at for at in unchanged if self._old[at] in self._no_longer_removed]
        added = [at for at in change.on(NEW) if self._is_open(at)]
        beside = [at for at in (change.new_start - 1, change.new_stop) if self._is_open(at)]
        if (added or beside) and not any(has_words(self._old[at]) for at in back):
            back = []  # Git has only paired its blank lines and brackets in another way.
        elif not (added or beside):
            back = [at for at in unchanged if at in back or at in self._crossed]
        if len(back) < len(unchanged):  # An unchanged line now stands elsewhere among the lines that were read.
            self._shown[NEW].update((at, self._shown[NEW].get(at)) for at in beside)
        if gone and added:
            first = [at for at in added if self._holder[at] is self._holder[added[0]]]
            self._shown[NEW].update(dict.fromkeys(first, range(gone[0], gone[-1] + 1)))
            gone = []
        elif gone and not back and not self._is_whole(gone) and self._give(gone, change, beside):
            gone = []
        # What was deferred, and has something else in its place, is no news to the reader.
        is_replaced = any(at in self._holder for at in change.on(NEW))
        gone = [
            at
            for at in gone
            for text, base, replacement in [self.lines[at]]
            if (
                replacement.read or not is_replaced
                if replacement
                else text in self._no_longer_added or base in self._crossed
            )
        ]
        if gone or back:
            replacements = [self._removed[at] for at in back if at in self._removed] + self._replacements(gone)
            holder = self._holder.get(change.new_start)
            base_line = holder.span.old_start if holder else self._base_of.get(change.new_start, len(self._old))
            scope = replacements[0].scope if replacements else ""
            self.withdrawals.append(Withdrawal(change.new_start, base_line, gone, back, scope))

    def _is_open(self, at: int) -> bool:
        return at in self._holder and self._holder[at].id in self._open

    def _replacements(self, gone: list[int]) -> list[Replacement]:
        """One for each line that has words."""
        return [line.replacement for at in gone if (line := self.lines[at]).replacement and has_words(line.text)]

    def _is_whole(self, gone: list[int]) -> bool:
        """Whether these are whole additions, rather than lines taken from one that stays."""
        runs = [list(run) for _, run in groupby(self._replacements(gone), id)]
        return bool(runs) and all(
            run[0].start == run[0].stop and len(run) == sum(map(has_words, run[0].lines)) for run in runs
        )

    def _give(self, gone: list[int], change: Span, beside: list[int]) -> bool:
        """Lines that were only taken out belong to a changed line beside them, which is read again."""
        if (removal := self._removals.get(change.new_start)) and self.was_read(OLD, removal.span.old_stop - 1):
            side, at = OLD, removal.span.old_stop - 1
        elif beside:
            scopes = {replacement.scope for replacement in self._replacements(gone)}
            fitness = {at: ((self._holder[at].scope or "") in scopes, not self._shown[NEW].get(at)) for at in beside}
            side, at = NEW, max(beside, key=fitness.__getitem__)
            gone = [*gone, self._partner[at]] if self.was_read(NEW, at) else gone
        else:
            return False
        gone = [*gone, *(self._shown[side].get(at) or ())]
        self._shown[side][at] = range(min(gone), max(gone) + 1)
        return True
