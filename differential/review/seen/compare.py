"""What was seen of one file, laid over the version that is under review.

A line is seen if it pairs with a line that was marked, and nothing near it has changed out of the reader's sight. Every
other difference from the seen text is put where the reader will meet it: in a hunk, or among what is withdrawn.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

from differential.model.change import NEW, OLD, Span
from differential.model.kinds import CONTEXT
from differential.model.plan import Hunk, Withdrawn
from differential.model.review import ASPECTS, NO_ENTRY, Aspect, ChangedFile, Mark
from differential.review.linemap import LineMap, differences, equal_ends, has_words
from differential.text import decode, split_lines

SAME_CHANGE = 0.5  # Another review's text is an earlier version of this change if this share of it is still there.
_MODES = {NO_ENTRY: "deleted", "100644": "a plain file", "100755": "executable", "120000": "a symbolic link"}

MarkedLine = tuple[int, int, int]  # A mark's id, a side, and a line of that side.


def whole(mark: Mark) -> MarkedLine:
    """A mark on a hunk of no lines is retired as if it had one."""
    return mark.id, OLD, 0


@dataclass(eq=False)
class SeenText:
    """One version of a file, with the marks that one review made on it."""

    path: str
    base: bytes
    head: bytes
    is_own: bool  # It is a version of this change, so what has gone from it is news.
    source: object = None  # All that it was made from, which tells whether it still holds.
    marks: list[Mark] = field(default_factory=list)  # Those that still hold, in part at least.
    marked: tuple[dict[int, Mark], dict[int, Mark]] = field(default_factory=lambda: ({}, {}))  # By side and line.
    retired: tuple[set[int], set[int]] = field(default_factory=lambda: (set(), set()))  # A later mark stands for these.

    @cached_property
    def lines(self) -> tuple[list[bytes], list[bytes]]:
        return split_lines(self.base), split_lines(self.head)

    def marked_lines(self, side: int, lines: Iterable[int]) -> list[MarkedLine]:
        return [(self.marked[side][at].id, side, at) for at in lines if at in self.marked[side]]


class Against(NamedTuple):
    """The lines of a seen text that some lines of head are read against."""

    text: SeenText
    lines: range


class Withdrawal(NamedTuple):
    change: Withdrawn
    retires: list[MarkedLine]
    note: str | None = None


class FileComparison:
    """All the seen texts of one file, against its hunks."""

    def __init__(self, file: ChangedFile, texts: Sequence[SeenText]) -> None:
        self.file, self.texts = file, texts
        self.lines = split_lines(file.base), split_lines(file.head)
        self.holder = tuple({at: hunk for hunk in file.hunks for at in hunk.span.on(side)} for side in (OLD, NEW))
        # These are by side and line.
        self.seen: tuple[dict[int, Mark], dict[int, Mark]] = ({}, {})
        self.reasons: tuple[dict[int, str], dict[int, str]] = ({}, {})  # Why a marked line is read again.
        # Besides the marked line that a line pairs with.
        self.stands_for: tuple[dict[int, list[MarkedLine]], ...] = (defaultdict(list), defaultdict(list))
        self.against: dict[int, Against] = {}  # By line of head.
        self.withdrawals: list[Withdrawal] = []

        self._overlays = [_Overlay(self, text) for text in texts if text.is_own or self._has_a_line_of(text)]
        self.own = [overlay for overlay in self._overlays if overlay.text.is_own] or self._borrowed()
        self._vouched = set[int]().union(*(overlay.pairs[NEW] for overlay in self._overlays))
        near = {overlay: self._settle(overlay) for overlay in self._overlays}
        for overlay in self._overlays:
            self._take_marks(overlay, near[overlay])
        for at in self.against:
            self.seen[NEW].pop(at, None)
        for overlay in self.own:
            self._find_restored(overlay)
        self._tell_of_file()
        self._withdraw_lineless()

    def marks_on(self, hunk: Hunk) -> list[Mark]:
        """Those that make the whole hunk seen, or none."""
        if not hunk.size:
            return self._steps_to(hunk)
        marks = {}
        for side in (OLD, NEW):
            for mark, _ in groupby(map(self.seen[side].get, hunk.span.on(side))):
                if mark is None or not _counts(mark, hunk):
                    return []
                marks[mark.id] = mark
        return list(marks.values())

    @cached_property
    def marked_hunks(self) -> list[tuple[Hunk, list[Mark]]]:
        return [(hunk, marks) for hunk in self.file.hunks if (marks := self.marks_on(hunk))]

    def seen_lines(self, hunk: Hunk, side: int) -> set[int]:
        marks, lines = self.seen[side], set[int]()
        for mark, run in groupby(hunk.span.on(side), marks.get):
            if mark and _counts(mark, hunk):
                lines.update(run)
        return lines

    def is_altered(self, hunk: Hunk) -> bool:
        """Whether a hunk that need not be read, and is not seen, stands where such a hunk was marked."""
        return hunk.action != "read" and (self._had_deferred_marks or bool(self._lineless(ASPECTS.get(hunk.kind))))

    @cached_property
    def _had_deferred_marks(self) -> bool:
        earlier = (text for text in self.texts if text.is_own and text.head != self.file.head)
        return any(not mark.read for text in earlier for mark in text.marks)

    def _lineless(self, aspect: Aspect | None, *, own: bool = False) -> list[Mark]:
        marks = (mark for text in self.texts if text.is_own or not own for mark in text.marks)
        return [mark for mark in marks if mark.kind != "text" and ASPECTS[mark.kind] == aspect]

    def _expected(self, aspect: Aspect) -> set[str]:
        """Where the marked changes end. In a stack, each commit starts from what the one below it has left."""
        balance: Counter[str] = Counter()
        for before, after in {(mark.before, mark.after) for mark in self._lineless(aspect, own=True)}:
            balance[before] -= 1
            balance[after] += 1
        return {value for value in balance if balance[value] > 0}

    def _steps_to(self, hunk: Hunk) -> list[Mark]:
        """The marks that lead from the old path, mode or content to the new one, if that is the one expected."""
        aspect = ASPECTS[hunk.kind]
        start, end = self.file.change_in(aspect)
        if self._lineless(aspect, own=True) and self._expected(aspect) != {end}:
            return []
        marks = [mark for mark in self._lineless(aspect) if _counts(mark, hunk)]
        ways, reached = {start: list[Mark]()}, [start]
        for value in reached:
            for mark in sorted(marks, key=_rank, reverse=True):
                if mark.before == value and mark.after not in ways:
                    ways[mark.after] = [*ways[value], mark]
                    reached.append(mark.after)
        return ways.get(end, [])

    def _withdraw_lineless(self) -> None:
        """A change that was merged, or that a later commit undoes, is no news. One with a hunk in its place is read."""
        for aspect in sorted(set(ASPECTS.values()) - {ASPECTS.get(hunk.kind) for hunk in self.file.hunks}):
            marks, lost = self._lineless(aspect, own=True), self._expected(aspect) - {self.file.change_in(aspect)[NEW]}
            for mark in (mark for mark in marks if mark.after in lost):
                change = Withdrawn(path=self.file.path, scope=None, old_count=0, new_count=0, note=mark.note)
                self.withdrawals.append(Withdrawal(change, list(map(whole, marks))))

    def retired_by(self, hunk: Hunk) -> list[MarkedLine]:
        """What a mark on this hunk would stand in for."""
        if not hunk.size:
            return list(map(whole, self._lineless(ASPECTS[hunk.kind], own=True) + self._steps_to(hunk)))
        retired = []
        for side in (OLD, NEW):
            lines = hunk.span.on(side)
            retired += [each for at in lines for each in self.stands_for[side].get(at, ())]
            for overlay in self._overlays:
                pairs = overlay.pairs[side]
                retired += overlay.text.marked_lines(side, (pairs[at] for at in lines if at in pairs))
        return retired

    @cached_property
    def base_of(self) -> dict[int, int]:
        """By each line of head that the change leaves alone, its line in the base."""
        return _unchanged(self.lines, self.holder)

    @cached_property
    def head_of(self) -> dict[int, int]:
        return {old: new for new, old in self.base_of.items()}

    @cached_property
    def _changed_texts(self) -> list[set[bytes]]:
        return [{self.lines[side][at] for at in self.holder[side]} for side in (OLD, NEW)]

    def _has_a_line_of(self, text: SeenText) -> bool:
        """Most marks of other reviews are about other lines, and are not worth a diff."""
        return any(text.lines[side][at] in self._changed_texts[side] for side in (OLD, NEW) for at in text.marked[side])

    def _borrowed(self) -> list["_Overlay"]:
        """With no marks of its own in the file, a review starts from the same change under another name."""
        shares = {overlay: overlay.share() for overlay in reversed(self._overlays)}
        best = max(shares, key=shares.__getitem__, default=None)
        return [best] if best and shares[best] >= SAME_CHANGE else []

    def _take_marks(self, overlay: "_Overlay", near: set[int]) -> None:
        for side in (OLD, NEW):
            marked, held, seen = overlay.text.marked[side], self.holder[side], self.seen[side]
            marks = {at: marked[then] for at, then in overlay.pairs[side].items() if at in held}
            for at in list(marks) if near else ():
                if at in near if side == NEW else self._is_removed_among(at, near):
                    self.reasons[side][at] = "the code around this has changed since you saw it"
                    del marks[at]
            for at in marks.keys() & seen.keys():
                marks[at] = max(seen[at], marks[at], key=_rank)
            seen.update(marks)

    def _is_removed_among(self, at: int, lines: set[int]) -> bool:
        """Whether a removed line is at an edge of its run, and that edge lies between two of these lines of head."""
        for step in (-1, 1):
            beside = range(at + step, at + step * (CONTEXT + 1), step)
            kept = next((self.head_of[line] for line in beside if line in self.head_of), None)
            if kept is not None and lines.issuperset((kept, kept - step)):
                return True
        return False

    def _settle(self, overlay: "_Overlay") -> set[int]:
        """Finds a place for each difference from a seen text. Returns the lines near those that are not shown."""
        hidden = [lines for change in overlay.head_map.differences for lines in self._place(overlay, change)]
        return {at for lines in hidden for at in range(lines.start - CONTEXT, lines.stop + CONTEXT)}

    def _place(self, overlay: "_Overlay", change: Span) -> list[range]:
        """Returns where in head some of the difference is not shown, as when a rebase brought it in."""
        text, hidden = overlay.text, []
        added = [at for at in change.on(NEW) if at in self.holder[NEW]]
        gone, back = [], []  # Lines of the seen text that are not in head, and lines of head that it had lost.
        for at in change.on(OLD):
            if at in text.retired[NEW] or self._is_seen_to_go(overlay, at):
                continue
            if at in text.marked[NEW] or (not added and overlay.shifted and overlay.kept(at) is not None):
                gone.append(at)
            elif not added and text.lines[NEW][at].strip():
                hidden = [change.on(NEW)]
        for at in change.on(NEW):
            then = overlay.base_map.backward.get(self.base_of.get(at, -1))
            if at in self.holder[NEW] or at in self._vouched or then in text.retired[OLD]:
                continue
            if then in text.marked[OLD] or (not added and overlay.shifted and then in overlay.head_of):
                back.append(at)
            elif self.lines[NEW][at].strip() and not (added and then in overlay.head_of):
                hidden.append(range(at, at + 1))
        if overlay in self.own:
            self._report(overlay, change, gone, back)
        elif back or (gone and not added):
            hidden.append(change.on(NEW))
        return hidden

    def _is_seen_to_go(self, overlay: "_Overlay", at: int) -> bool:
        """Whether the plan itself removes this line of a seen text, or a later commit that was marked did."""
        if overlay.in_base(at) in self.holder[OLD]:
            return True
        line = overlay.text.lines[NEW][at]
        return any(
            overlay.map_to(other.text.base).forward.get(at) in other.text.marked[OLD]
            for other in self._overlays
            if other.text.base != overlay.text.base and line in other.removed_texts
        )

    def _report(self, overlay: "_Overlay", change: Span, gone: list[int], back: list[int]) -> None:
        text = overlay.text
        added = [at for at in change.on(NEW) if at in self.holder[NEW]]
        if added:
            # What was deferred and has something else in its place is no news, nor are brackets that git pairs anew.
            old_news = [at for at in gone if not text.marked[NEW][at].read]
            brackets = [] if any(has_words(self.lines[NEW][at]) for at in back) else back
            self.stands_for[NEW][added[0]] += text.marked_lines(NEW, old_news) + overlay.removals(brackets)
            gone, back = [at for at in gone if text.marked[NEW][at].read], [] if brackets else back
        to_read = [at for at in added if self.holder[NEW][at].action == "read"]
        first_hunk = [at for at in to_read if self.holder[NEW][at] is self.holder[NEW][to_read[0]]]
        is_only_taken_out = not (added or back)
        if gone and (
            self._read_against(first_hunk, text, gone, gone)
            or (is_only_taken_out and self._read_beside(overlay, change, gone))
        ):
            gone = []
        if gone or back:
            retires = text.marked_lines(NEW, gone) + overlay.removals(back)
            is_unmarked = len(retires) < len(gone) + len(back)
            self._withdraw(text, change.new_start, gone, back, retires + overlay.shifted if is_unmarked else retires)

    def _read_beside(self, overlay: "_Overlay", change: Span, gone: list[int]) -> bool:
        """Lines that were taken out of an addition are shown with a line that is left of it, which is read again."""
        text = overlay.text
        scopes = {
            text.marked[NEW][at].scope for at in gone if at in text.marked[NEW] and has_words(text.lines[NEW][at])
        }
        if not all(at in text.marked[NEW] and text.marked[NEW][at].read for at in gone):
            return False
        for at in sorted((change.new_start - 1, change.new_stop), key=self.against.__contains__):
            hunk, then = self.holder[NEW].get(at), overlay.pairs[NEW].get(at)
            mark = None if then is None else text.marked[NEW][then]
            if hunk and hunk.action == "read" and then is not None and mark and mark.read and scopes <= {mark.scope}:
                return self._read_against([at], text, [*gone, then], gone)
        return False

    def _read_against(self, lines: list[int], text: SeenText, shown: list[int], gone: list[int]) -> bool:
        """False if there are no such lines, or they are read against another text."""
        earlier = [self.against[at] for at in lines if at in self.against]
        if not lines or any(each.text is not text for each in earlier):
            return False
        shown = [*shown, *(at for each in earlier for at in each.lines)]
        self.against.update(dict.fromkeys(lines, Against(text, range(min(shown), max(shown) + 1))))
        self.stands_for[NEW][lines[0]] += text.marked_lines(NEW, gone)
        return True

    def _find_restored(self, overlay: "_Overlay") -> None:
        """One commit adds or removes a line, and the next undoes that. If the author drops the second, it is news."""
        text = overlay.text
        lost = [then for then in text.marked[OLD] if then not in overlay.base_map.forward]
        if any(text.lines[OLD][then] in self._changed_texts[NEW] for then in lost):
            in_head = LineMap(text.lines[OLD], self.lines[NEW]).forward
            for then in lost:
                if in_head.get(then) not in overlay.head_map.backward:
                    self._read_again(NEW, in_head.get(then), text.marked_lines(OLD, [then]))
        for then in text.marked[NEW]:
            if then not in overlay.head_map.forward:
                self._read_again(OLD, overlay.in_base(then), text.marked_lines(NEW, [then]))

    def _read_again(self, side: int, at: int | None, despite: list[MarkedLine]) -> None:
        if at is not None and at in self.holder[side] and has_words(self.lines[side][at]):
            self.seen[side].pop(at, None)
            self.stands_for[side][at] += despite

    def _tell_of_file(self) -> None:
        """Where no hunk tells of another name or mode, the first line is read again, so that it carries a note."""
        file, kinds = self.file, {hunk.kind for hunk in self.file.hunks}
        hunk = min((hunk for hunk in file.hunks if hunk.size), key=lambda hunk: hunk.action != "read", default=None)
        if not hunk:
            return
        side = NEW if hunk.new_count else OLD
        at = hunk.span.on(side).start
        if not (mark := self.seen[side].get(at)):
            return
        marks = [mark, *(each for text in self.texts if text.is_own for each in text.marks)]
        if {file.path, file.old_path}.isdisjoint(each.path for each in marks):
            self.reasons[side][at] = f"this file was {mark.path} when you saw it"
            del self.seen[side][at]
        elif "mode" not in kinds and {file.modes[NEW], ""}.isdisjoint(each.mode for each in marks):
            self.reasons[side][at] = f"this file was {_MODES.get(mark.mode, mark.mode)} when you saw it"
            del self.seen[side][at]

    def _withdraw(self, text: SeenText, line: int, gone: list[int], back: list[int], retires: list[MarkedLine]) -> None:
        marks = [text.marked[side][at] for _, side, at in retires if has_words(text.lines[side][at])]
        change = Withdrawn(
            path=self.file.path,
            scope=marks[0].scope or None if marks else None,
            old_count=len(back),
            new_count=len(gone),
            line=line + 1 if self.file.head else None,
            old_lines=tuple(decode(self.lines[NEW][at]).rstrip("\r\n") for at in back),
            new_lines=tuple(decode(text.lines[NEW][at]).rstrip("\r\n") for at in gone),
        )
        self.withdrawals.append(Withdrawal(change, retires, marks[0].note if marks else None))


def _unchanged(lines: Sequence[Sequence[bytes]], changed: Sequence[Container[int]]) -> dict[int, int]:
    old, new = ([at for at in range(len(lines[side])) if at not in changed[side]] for side in (OLD, NEW))
    return dict(zip(new, old, strict=True))


def _counts(mark: Mark, hunk: Hunk) -> bool:
    """A mark on text that was deferred does not count once that text is to be read."""
    return mark.read or hunk.action != "read"


def _rank(mark: Mark) -> tuple[bool, int]:
    return mark.read, mark.id


class _Overlay:
    """One seen text, mapped to the present file: base to base, and head to head."""

    def __init__(self, now: FileComparison, text: SeenText) -> None:
        self._now, self.text = now, text
        self._maps: dict[bytes, LineMap] = {}
        self.base_map = LineMap(text.lines[OLD], now.lines[OLD])
        self.head_map = LineMap(text.lines[NEW], now.lines[NEW], self._landmarks())
        # By side and present line, the marked line that it is.
        self.pairs = [
            {line_map.forward[then]: then for then in text.marked[side] if then in line_map.forward}
            for side, line_map in ((OLD, self.base_map), (NEW, self.head_map))
        ]

    def _landmarks(self) -> Iterator[tuple[int, int]]:
        """Lines of a kind that neither version changes. What was marked above one is not what now stands below it."""
        if not (self.text.base and self._now.file.base):
            return
        lines = self.text.lines[NEW]
        seen, base, head = map(Counter, (lines, *self._now.lines))

        def among(numbers: range) -> Iterator[tuple[int, int]]:
            for then in numbers:
                line = lines[then]
                is_unique = seen[line] == 1 and base[line] <= 1 and head[line] <= 1
                if is_unique and has_words(line) and (at := self.kept(then)) is not None:
                    yield then, at

        # Where the two heads are equal, only the nearest to the rest can matter.
        top, bottom = equal_ends(lines, self._now.lines[NEW])
        yield from islice(among(range(top)[::-1]), 1)
        yield from among(range(top, len(lines) - bottom))
        yield from islice(among(range(len(lines) - bottom, len(lines))), 1)

    @cached_property
    def base_of(self) -> dict[int, int]:
        """By each line of the seen head that its change left alone, its line in the base of that time."""
        spans = differences(self.text.base, self.text.head)
        changed = [{at for span in spans for at in span.on(side)} for side in (OLD, NEW)]
        return _unchanged(self.text.lines, changed)

    @cached_property
    def head_of(self) -> dict[int, int]:
        return {old: new for new, old in self.base_of.items()}

    def in_base(self, then: int) -> int | None:
        """Where a line of the seen head is in the present base, which it may have been merged into."""
        if then in self.base_of:
            return self.base_map.forward.get(self.base_of[then])
        if self.text.base == self._now.file.base:
            return None
        at = self.map_to(self._now.file.base).forward.get(then)
        return None if at in self.base_map.backward else at

    def kept(self, then: int) -> int | None:
        """Where a line that neither version changes is in head."""
        return self._now.head_of.get(self.base_map.forward.get(self.base_of.get(then, -1), -1))

    def map_to(self, text: bytes) -> LineMap:
        if text not in self._maps:
            self._maps[text] = LineMap(self.text.lines[NEW], split_lines(text))
        return self._maps[text]

    def removals(self, back: list[int]) -> list[MarkedLine]:
        """The marked removals of these lines of head."""
        return self.text.marked_lines(OLD, [self.base_map.backward[self._now.base_of[at]] for at in back])

    @cached_property
    def removed_texts(self) -> set[bytes]:
        return {self.text.lines[OLD][at] for at in self.text.marked[OLD]}

    @cached_property
    def shifted(self) -> list[MarkedLine]:
        """Marked lines that are no longer changed, though an equal line took the blame in the diff."""
        now, paired = self._now, self.head_map.backward
        old = [then for at, then in self.pairs[OLD].items() if now.head_of.get(at) in paired]
        new = [then for at, then in self.pairs[NEW].items() if now.base_of.get(at) in self.base_map.backward]
        return self.text.marked_lines(OLD, old) + self.text.marked_lines(NEW, new)

    def share(self) -> float:
        """How much of what was marked is in the present change."""
        marked = [
            (side, at) for side in (OLD, NEW) for at in self.text.marked[side] if has_words(self.text.lines[side][at])
        ]
        kept = {
            (side, then) for side in (OLD, NEW) for at, then in self.pairs[side].items() if at in self._now.holder[side]
        }
        return len(kept.intersection(marked)) / max(len(marked), 1)
