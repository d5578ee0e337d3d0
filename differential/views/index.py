"""Look-ups into a plan, shared by the views."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from differential.model.change import NEW, OLD, Span
from differential.model.kinds import CONTEXT, Side
from differential.model.plan import Annotation, File, Group, Hunk, Notice, OutlineEntry, Plan, ShapeClass
from differential.model.proof import Original
from differential.model.review import NOT_STARTED, Comment, ReviewState


class Progress(NamedTuple):
    """What is left to read of a group, or of the plan."""

    hunks: int
    lines: int
    is_done: bool  # With nothing to read, a group is done only if it was marked.


class Index:
    def __init__(self, plan: Plan, state: ReviewState = NOT_STARTED) -> None:
        self.plan = plan
        self.seen, self.since = state.seen, state.since
        since = state.since.withdrawn if state.since else []
        self.withdrawn = [*since, *(each for each in state.withdrawn if each not in since)]
        self.altered, self.stale = state.altered, state.stale
        self.hunks: dict[str, Hunk] = {hunk.id: hunk for hunk in plan.hunks}
        self.files: dict[str, File] = {file.path: file for file in plan.files}
        self._git_spans: dict[str, Span] = {}
        self._outline_hunks: dict[str, list[list[Hunk]]] = {}
        self._by_line: dict[str, dict[int, Hunk]] = {}
        self._progress: dict[str, Progress] = {}  # The reviewer asks on every frame.
        self.take_comments(state.comments)
        self.take_dismissed(state.dismissed)

    @cached_property
    def classes(self) -> dict[str, ShapeClass]:
        return {shape.id: shape for shape in self.plan.classes}

    @cached_property
    def group_of_class(self) -> dict[str, Group]:
        return {class_id: group for group in self.plan.groups for class_id in group.class_ids}

    @cached_property
    def in_group(self) -> dict[str, list[Hunk]]:
        """Each group's hunks, in reading order."""
        hunks: dict[str, list[Hunk]] = defaultdict(list)
        for step in self.plan.reading_plan:
            hunks[step.group] += (self.hunks[name] for name in step.hunk_ids)
        return hunks

    @cached_property
    def in_file(self) -> dict[str, list[Hunk]]:
        """Each file's hunks, in line order."""
        return by_path(self.plan.hunks)

    @cached_property
    def repeats_of(self) -> dict[str, list[Hunk]]:
        """By the id of a hunk that is read, the skipped hunks that it vouches for."""
        repeats: dict[str, list[Hunk]] = defaultdict(list)
        for hunk in self.plan.hunks:
            for name in hunk.shown_by:
                repeats[name].append(hunk)
        return repeats

    @cached_property
    def notices_at(self) -> dict[tuple[str, Side, int | None], list[Notice]]:
        """By path, side and line, for each place that a notice names. With no line, it is on the file."""
        notices: dict[tuple[str, Side, int | None], list[Notice]] = {}
        for notice in self.plan.notices:
            for at in notice.places:
                here = notices.setdefault((at.path, "base" if at.old_line else "head", at.old_line or at.line), [])
                if not here or here[-1] is not notice:
                    here.append(notice)
        return notices

    def take_dismissed(self, dismissed: frozenset[Annotation]) -> None:
        """`findings` are the annotations that have words to show."""
        self.findings = [each for each in self.plan.annotations if each.is_finding and each not in dismissed]
        self.findings_at: dict[tuple[str, Side, int], list[Annotation]] = {}  # Each is drawn under its first line.
        for each in self.findings:
            side: Side = "base" if each.old_line else "head"
            self.findings_at.setdefault((each.path, side, each.old_line or each.line), []).append(each)

    @cached_property
    def uncovered(self) -> dict[str, set[int]]:
        """By path, the changed lines of head that no test ran."""
        lines: dict[str, set[int]] = {}
        for each in self.plan.annotations:
            if not each.is_finding:
                lines.setdefault(each.path, set()).update(range(each.line, each.end_line + 1))
        return lines

    @cached_property
    def news(self) -> dict[str, str]:
        """By hunk id: "new" or "changed", since the earlier version that the plan was compared with."""
        since = self.since
        return dict.fromkeys(since.new, "new") | dict.fromkeys(since.changed, "changed") if since else {}

    def is_seen(self, hunk: Hunk) -> bool:
        return hunk.id in self.seen

    def is_begun(self, hunks: Iterable[Hunk]) -> bool:
        """Some of them are seen, or are read against what was seen."""
        return any(hunk.id in self.seen or hunk.id in self.altered or seen_original(hunk) for hunk in hunks)

    @property
    def has_begun(self) -> bool:
        return self.is_begun(self.plan.hunks)

    def is_unread(self, hunk: Hunk) -> bool:
        return hunk.action == "read" and hunk.id not in self.seen

    def git_span(self, hunk: Hunk) -> Span:
        """Of git's hunk, which this one is the whole or a piece of."""
        if hunk.id not in self._git_spans:
            runs: list[list[Hunk]] = []
            for piece in (piece for piece in self.in_file[hunk.path] if piece.size):
                if not runs or runs[-1][-1].span.new_stop != piece.span.new_start:
                    runs.append([])
                runs[-1].append(piece)
            for run in runs:
                whole = run[0].span._replace(old_stop=run[-1].span.old_stop, new_stop=run[-1].span.new_stop)
                self._git_spans.update((piece.id, whole) for piece in run)
        return self._git_spans[hunk.id]

    def start_of_move(self, hunk: Hunk) -> Hunk:
        """The first of the adjoining hunks that moved together with this one."""
        return self._move_starts[hunk.id]

    @cached_property
    def _move_starts(self) -> dict[str, Hunk]:
        starts: dict[str, Hunk] = {}
        for above, hunk in zip([None, *self.plan.hunks], self.plan.hunks, strict=False):
            if hunk.moved_with:
                starts[hunk.id] = starts[above.id] if above and self._goes_on(above, hunk) else hunk
        return starts

    def _goes_on(self, above: Hunk, hunk: Hunk) -> bool:
        """The two adjoin at both ends of a move, but for a few lines between them."""
        if not above.moved_with:
            return False
        ends = (above, hunk), (self.hunks[above.moved_with[-1]], self.hunks[hunk.moved_with[0]])
        return all(first is second or _adjoin(first, second) for first, second in ends)

    def hunk_at(self, path: str, line: int) -> Hunk | None:
        """The hunk that holds a line of head, or else one that only removes, and stood just before or after it."""
        if path not in self._by_line:
            hunks = self.in_file.get(path, ())
            self._by_line[path] = {
                **{hunk.new_start + n: hunk for n in (0, 1) for hunk in hunks if hunk.old_count and not hunk.new_count},
                **{hunk.new_start + n: hunk for hunk in hunks for n in range(hunk.new_count)},
            }
        return self._by_line[path].get(line)

    def group_of(self, hunk: Hunk) -> Group:
        return self.group_of_class[hunk.class_id]

    def outline_hunks(self, group: Group) -> list[list[Hunk]]:
        """For each entry of its outline, the hunks that change it."""
        if group.id not in self._outline_hunks:
            self._outline_hunks[group.id] = _hunks_by_entry(group.outline, self.in_group[group.id])
        return self._outline_hunks[group.id]

    def take_marks(self, seen: frozenset[str]) -> None:
        for name in seen ^ self.seen:
            self._progress.pop(self.group_of(self.hunks[name]).id, None)
        self.seen = seen

    def progress_of(self, group: Group) -> Progress:
        if group.id not in self._progress:
            self._progress[group.id] = self.progress_in(self.in_group[group.id])
        return self._progress[group.id]

    def progress_in(self, hunks: Sequence[Hunk]) -> Progress:
        to_read = [hunk for hunk in hunks if hunk.action == "read"]
        left = list(filter(self.is_unread, to_read))
        return Progress(len(left), lines_in(left), all(map(self.is_seen, to_read or hunks)))

    @property
    def progress(self) -> Progress:
        groups = list(map(self.progress_of, self.plan.groups))
        hunks = sum(each.hunks for each in groups)
        return Progress(hunks, sum(each.lines for each in groups), is_done=not hunks)

    def take_comments(self, comments: Sequence[Comment]) -> None:
        threads = defaultdict(list)
        # By path, side and last line, which is the one that they are drawn under.
        comments_at = defaultdict(list)
        for comment in comments:
            threads[comment.reply_to or comment.id].append(comment)
            comments_at[comment.path, comment.side, comment.end_line].append(comment)
        self.comments, self.comments_at, self.threads = comments, dict(comments_at), list(threads.values())

    def threads_by_hunk(self, *, with_resolved: bool = False) -> dict[str | None, list[list[Comment]]]:
        """Each under the id of the hunk that is nearest to it, or under None if it is on no changed file."""
        found: dict[str | None, list[list[Comment]]] = {}
        for thread in self.threads:
            if with_resolved or thread[0].state != "resolved":
                hunk = self.nearest_hunk(thread[0])
                found.setdefault(hunk.id if hunk else None, []).append(thread)
        return found

    def nearest_hunk(self, comment: Comment) -> Hunk | None:
        """The hunk that holds its line, or else the nearest in its file. With no line, the first that is unread."""
        hunks = self.in_file.get(comment.path or "", [])
        if not comment.end_line:
            return min(hunks, key=lambda hunk: not self.is_unread(hunk), default=None)
        at = comment.end_line - 1

        def distance(hunk: Hunk) -> int:
            lines = hunk.span.on(side_number(comment.side))
            return 0 if at in lines else 1 + min(abs(at - lines.start), abs(at - lines.stop))

        return min(hunks, key=distance, default=None)


def by_path(hunks: Iterable[Hunk]) -> dict[str, list[Hunk]]:
    found: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in hunks:
        found[hunk.path].append(hunk)
    return found


def lines_in(hunks: Iterable[Hunk]) -> int:
    """A hunk that is read against the seen text has those lines in place of its old ones."""
    return sum(hunk.new_count + seen.count if (seen := seen_original(hunk)) else hunk.size for hunk in hunks)


def seen_original(hunk: Hunk) -> Original | None:
    return hunk.original if hunk.original and hunk.original.side == "seen" else None


def first_line(hunk: Hunk) -> int | None:
    """In head, unless the hunk only removes."""
    if hunk.new_count:
        return hunk.new_start
    return hunk.old_start if hunk.old_count else None


def side_number(side: Side) -> int:
    return NEW if side == "head" else OLD


def _hunks_by_entry(outline: Sequence[OutlineEntry], hunks: Sequence[Hunk]) -> list[list[Hunk]]:
    """A hunk belongs to each declaration that starts in it, and to the innermost one that it starts in."""
    named: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    starts: dict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
    for at, entry in sorted(enumerate(outline), key=lambda item: item[1].line):
        named[entry.path, None if entry.kind == "file" else entry.name].append(at)
        starts[entry.path, OLD if entry.change == "removed" else NEW].append((entry.line - 1, at))
    found: list[list[Hunk]] = [[] for _ in outline]
    for hunk in hunks:
        owners: set[int] = set()
        for side in (OLD, NEW):
            lines, here = hunk.span.on(side), starts[hunk.path, side]
            owners.update(at for _, at in here[bisect_left(here, (lines.start,)) : bisect_left(here, (lines.stop,))])
        # A scope may have namespaces before an entry's name, and members after it.
        parts = (hunk.scope or "").split(".")
        names = [".".join(parts[start:stop]) for stop in range(len(parts), 0, -1) for start in range(stop)]
        if same := next(filter(None, (named.get((hunk.path, name)) for name in [*names, None])), None):
            above = [at for at in same if outline[at].line <= hunk.new_start]  # Overloads share a name.
            owners.add(above[-1] if above else same[0])
        for at in owners:
            found[at].append(hunk)
    return found


def _adjoin(first: Hunk, second: Hunk) -> bool:
    side = NEW if second.new_count else OLD
    above, below = first.span.on(side), second.span.on(side)
    return first.path == second.path and bool(above) and 0 <= below.start - above.stop <= CONTEXT
