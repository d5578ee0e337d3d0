"""What every view says about a plan as a whole, in words. Nothing here is escaped yet."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple, assert_never, get_args

from differential.model.kinds import CheckState, Effort, Role, Why
from differential.model.plan import Annotation, Check, Generator, Group, Hunk, Notice, Plan, Since, Withdrawn
from differential.model.review import CodeChange, Comment, CommentState
from differential.text import count
from differential.views.index import Index, first_line, lines_in, seen_original

TIER_TITLES: dict[Effort, str] = {"close": "Read closely", "skim": "Skim", "noise": "Generated"}
TIER_NAMES = {effort: title.lower() for effort, title in TIER_TITLES.items()}  # Inside a line.

# The parts of the bar, each with its sign. The first three are read.
SHARES = {"code": "█", "tests": "▓", "docs": "▚", "list": "▒", "skip": "░", "generated": "·"}
_SHARE_OF_ROLE: dict[Role, str] = {"source": "code", "test": "tests", "snapshot": "tests", "docs": "docs"}

NAMED_IN_A_LIST = 3  # More than this no longer reads as a phrase.
LONGEST_FAILED = 40  # Characters of the failed checks' names, in the heading.

# Whoever names one of these means the changes since it, and never its own last commit.
_MAIN_BRANCHES = ("main", "master", "trunk", "develop")


class Remark(NamedTuple):
    template: str  # Our own words, with `{}` for each of `quoted`.
    quoted: tuple[str, ...] = ()  # Text from the change, the user or a backend.
    warning: bool = False  # The plan is less than what was asked for.

    def worded(self, quote: Callable[[str], str] = str) -> str:
        return self.template.format(*map(quote, self.quoted))


class Flag(NamedTuple):
    """A notice or an annotation, for the views that list them."""

    about: Notice | Annotation
    sign: str
    kind: str  # For a count of those like it: "odd_one_out", "from ruff".
    words: str
    places: list[tuple[str, int | None]]  # At least one.
    code: str | None = None


class Share(NamedTuple):
    """A part of the bar."""

    name: str  # One of `SHARES`.
    lines: int

    @property
    def words(self) -> str:
        return f"{self.name} {self.lines:,}"


class GroupRow(NamedTuple):
    group: Group
    hunks: list[Hunk]  # In reading order.
    files: int
    explanation: list[str]  # What a model says of it.
    effort: str  # "212 lines", "read 1 of 62", "moved unchanged, 140 lines".
    brief_effort: str  # "moved unchanged".
    to_read: int  # Hunks.
    left: int  # Hunks to read that are not seen.
    left_over: str  # "5 lines left", once a part of it is seen.
    news: str  # "2 new, 1 changed", since an earlier version.

    @property
    def tested(self) -> str:
        return f"for {some(self.group.tests_of)}" if self.group.tests_of else ""

    @property
    def is_seen(self) -> bool:
        return self.to_read > 0 and not self.left

    @property
    def progress(self) -> str:
        return "seen" if self.is_seen else dotted(self.left_over, self.news)


class Section(NamedTuple):
    title: str
    effort: Effort
    rows: list[GroupRow]


def place(path: str, line: int | None, end_line: int | None = None) -> str:
    """As the commands take it: "a.py", "a.py:3" or "a.py:3-9"."""
    if not line:
        return path
    return f"{path}:{line}" if end_line in (None, line) else f"{path}:{line}-{end_line}"


def where(comment: Comment) -> str:
    return place(comment.path, comment.line, comment.end_line) if comment.path else "the whole change"


def on_side(words: str, side: str) -> str:
    """A place is in head unless it says otherwise."""
    return f"{words} in the base" if side == "base" else words


def dotted(*parts: str | None) -> str:
    """Those that say something, with a dot between them."""
    return " · ".join(filter(None, parts))


def place_of(hunk: Hunk) -> str:
    return place(hunk.path, first_line(hunk))


def other_places(notice: Notice) -> list[tuple[str, int | None]]:
    places = dict.fromkeys([(notice.path, notice.line), *((other.path, other.line) for other in notice.also_at)])
    return list(places)[1:]


def some(names: Sequence[str], most: int = NAMED_IN_A_LIST) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def heading(plan: Plan) -> list[str]:
    """Such as "main...#7", "12 files", "640 lines" and "checks: 11 passed, lint failed"."""
    audit, request = plan.audit, plan.source.pull_request
    lines = audit.read_lines + audit.skipped_lines + audit.folded_lines
    size = [count(len(plan.files), "file"), count(lines, "line")] if plan.hunks else ["no changes"]
    checks = [about_checks(request.checks)] if request and request.checks else []
    return [plan.source.description, *size, *checks]


def about_checks(checks: Sequence[Check]) -> str:
    """Those that failed are named, while they are few. Those that were skipped are of no interest beside others."""
    names = {state: [each.name for each in checks if each.state == state] for state in get_args(CheckState)}
    if len(names["skipped"]) < len(checks):
        del names["skipped"]
    words = {state: f"{len(found):,} {state}" for state, found in names.items() if found}
    failed = " and ".join(dict.fromkeys(names["failed"]))
    if 0 < len(failed) <= LONGEST_FAILED:
        words["failed"] = f"{failed} failed"
    return f"checks: {', '.join(words.values())}"


def shares(index: Index) -> list[Share]:
    """Those that have any hunk."""
    lines: Counter[str] = Counter()
    for hunk in index.plan.hunks:
        lines[share_of(hunk, index)] += hunk.size
    return [Share(name, lines[name]) for name in SHARES if name in lines]


def share_of(hunk: Hunk, index: Index) -> str:
    if hunk.action != "read":
        return "skip" if hunk.action == "skip" else "generated"
    if hunk.listed:
        return "list"
    role = index.files[hunk.path].role
    return "tests" if role == "source" and index.group_of(hunk).role == "test" else _SHARE_OF_ROLE[role]


def bar(parts: Sequence[Share], length: int) -> list[str]:
    """The cells of each. No share is rounded away."""
    total = sum(share.lines for share in parts) or 1
    cells = [max(round(length * share.lines / total), 1) for share in parts]
    cells[cells.index(max(cells))] += length - sum(cells)
    return [SHARES[share.name] * number for share, number in zip(parts, cells, strict=True)]


def summary(plan: Plan) -> Remark | None:
    """It is always named as a model's, since nothing checks it."""
    if not plan.summary:
        return None
    if plan.generator.backend == "agent":
        return Remark("The agent's summary: {}", (plan.summary,))
    return Remark("The model's summary ({}): {}", (plan.generator.backend, plan.summary))


def suggestion(plan: Plan) -> tuple[str, str]:
    """For an empty change: what to try, and the command that does it."""
    if plan.source.left_out_files:
        return "Name another --path, or plan the whole change", "differential plan"
    named = plan.source.named_commit
    if named and named.rpartition("/")[2] not in _MAIN_BRANCHES:
        return "To plan that commit itself", f"differential plan {shlex.quote(f'{named}^!')}"
    if plan.source.head is None:
        return "To plan the last commit", "differential plan 'HEAD^!'"
    return "Name the target first and the change second", "differential plan main...my-branch"


def remarks(index: Index) -> Iterator[Remark]:
    plan = index.plan
    source, generator = plan.source, plan.generator
    if generator.degraded:
        yield Remark("The backend failed: {}", (generator.degraded,), warning=True)
    if generator.incomplete:
        yield Remark("{}", (generator.incomplete,), warning=True)
    if generator.cut_short:
        yield Remark("{}", (" ".join(generator.cut_short),))
    if failed := plan.audit.failed_proofs:
        yield Remark(f"Read because a check failed, which is a bug in differential: {some(failed)}.", warning=True)
    if source.paths:
        left_out = f"{count(source.left_out_files, 'file')} and {count(source.left_out_lines, 'changed line')}"
        yield Remark(
            f"Limited to {{}}: {left_out if source.left_out_files else 'nothing'} left out.", (some(source.paths),)
        )
    if generator.backend != "local" or generator.usage:
        yield _backend(generator, plan.audit.coverage)
    yield from _about_tools(plan)
    if index.since:
        yield _since(index.since)
    if withdrawn := [each for each in index.withdrawn if not (index.since and each in index.since.withdrawn)]:
        yield about_withdrawn(withdrawn)
    if altered_files(index):
        yield about_altered(index)
    if index.comments:
        yield Remark(about_comments(index.comments))
    if index.has_begun:
        left = what_is_left(index)
        yield Remark("{}", (left,)) if index.stale else Remark(left)  # It may then name files.


def _about_tools(plan: Plan) -> Iterator[Remark]:
    """What the annotations leave out, and what no test ran."""
    audit = plan.audit
    if audit.dropped_annotations:
        dropped = count(audit.dropped_annotations, "annotation")
        yield Remark(f"Dropped {dropped} from {{}}: misquoted, or one too many.", (plan.generator.backend,))
    for report in plan.reports:
        if report.warning:
            yield Remark("{}", (report.warning,), warning=True)
        elif report.format in ("sarif", "checks") and (report.left_out or not report.findings):
            elsewhere = f", {report.left_out:,} elsewhere" if report.left_out else ""
            yield Remark(f"{{}}: {count(report.findings, 'finding')} on changed lines{elsewhere}.", (report.name,))
    if audit.measured_lines:
        measured = count(audit.measured_lines, "changed line")
        yield Remark(f"Coverage: tests ran {audit.measured_lines - audit.uncovered_lines:,} of {measured} of code.")


def flags(index: Index) -> list[Flag]:
    """The notices, and then the annotations."""
    notices = [
        Flag(each, "!", each.kind, each.message, [(each.path, each.line), *other_places(each)], each.text)
        for each in index.plan.notices
    ]
    annotations = [
        Flag(each, "◆", f"from {each.source}", about_annotation(each), [(each.path, each.line)])
        for each in index.findings
    ]
    return notices + annotations


def about_annotation(annotation: Annotation) -> str:
    """Such as "ruff: F821 Undefined name `x`". A warning is the usual level, so only the others are named."""
    level = "" if annotation.level == "warning" else f" ({annotation.level})"
    return f"{annotation.source}{level}: {annotation.text}"


def about_withdrawn(withdrawn: Sequence[Withdrawn]) -> Remark:
    amounts = []
    if lines := sum(gone.old_count + gone.new_count for gone in withdrawn):
        amounts.append(count(lines, "line"))
    if others := sum(not (gone.old_count or gone.new_count) for gone in withdrawn):
        amounts.append(count(others, "other change" if lines else "change"))
    paths = some(list(dict.fromkeys(gone.path for gone in withdrawn)))
    return Remark(f"Withdrawn from what you saw: {' and '.join(amounts)} in {{}}.", (paths,))


def altered_files(index: Index) -> list[str]:
    return sorted({index.hunks[name].path for name in index.altered - index.seen})


def about_altered(index: Index) -> Remark:
    return Remark("Changed since you marked it, though skipped or generated: {}.", (some(altered_files(index)),))


def what_is_left(index: Index) -> str:
    plan = index.plan
    unseen = [hunk for hunk in plan.hunks if not index.is_seen(hunk)]
    left = [hunk for hunk in unseen if hunk.action == "read"]
    if index.stale and not left:
        return f"There is more to read: {about_stale(index.stale)}"
    if unseen and not left:
        return f"Only what needs no reading is left: {deferral(unseen)}."
    if not left:
        return "Nothing else is left to read." if index.withdrawn else "Nothing is left to read."
    lines, hunks = lines_in(left), count(len(left), "hunk")
    if not lines:
        return f"Left to read: {hunks}."
    if any(map(seen_original, left)):  # Lines of the seen text are no share of the change.
        return f"Left to read: {count(lines, 'line')}, old and new, in {hunks}."
    return f"Left to read: {lines:,} of {count(plan.audit.read_lines, 'line')}, in {hunks}."


def about_stale(paths: Sequence[str]) -> str:
    return f"{some(list(paths))} {'has' if len(paths) == 1 else 'have'} changed since the plan was made."


def about_code_change(change: CodeChange, quote: Callable[[str], str] = str) -> str:
    """What stands beside a reply. If the change has a diff, that follows. `quote` sets off the paths."""
    since, later = f"since {change.since}", "later edits, which this plan does not have"
    if change.diff:
        words = f"Changed here {since}"
    elif change.is_stale:
        return f"Not known yet what has changed {since}: there are {later}."
    elif change.other_lines:
        words = f"Nothing has changed here {since}, but {count(change.other_lines, 'line')} elsewhere in the file"
    elif change.files:
        words = f"Changed {since}: {quote(some(list(change.files)))}"
    else:
        words = f"Nothing has changed {'in this file ' if change.path else ''}{since}"
    if change.unchanged_sites:
        words += f"; still as before at {quote(some([place(at.path, at.line) for at in change.unchanged_sites]))}"
    if change.is_stale:
        words += f"; there are {later}"
    return words + (":" if change.diff else ".")


def about_comments(comments: Sequence[Comment]) -> str:
    """Such as "Comments: 4 open (2 on code that has changed), 1 outdated, 3 resolved."."""
    first = [comment for comment in comments if not comment.reply_to]
    states = Counter(comment.state for comment in first)
    changed = sum(comment.changed and comment.state == "open" for comment in first)
    words = {state: f"{states[state]:,} {state}" for state in get_args(CommentState) if states[state]}
    if changed:
        words["open"] += f" ({changed:,} on code that has changed)"
    return f"Comments: {', '.join(words.values())}."


def _backend(generator: Generator, coverage: float) -> Remark:
    parts = ["Backend: {}"]
    if (usage := generator.usage) and usage.requests:
        tokens = f"{'about ' if usage.estimated else ''}{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
        parts += [count(usage.requests, "request"), tokens]
    if generator.cache in ("hit", "partial"):
        parts.append("from the cache" if generator.cache == "hit" else "partly from the cache")
    if coverage < 1 and not generator.degraded:
        parts.append(f"its first answer placed {int(100 * coverage)}% of the hunks")
    return Remark(" · ".join(parts), (generator.backend + (f" ({generator.model})" if generator.model else ""),))


def _since(since: Since) -> Remark:
    words = f"Since {{}}: {count(len(since.new), 'hunk')} new, {len(since.changed):,} changed"
    paths = list(dict.fromkeys(hunk.path for hunk in since.withdrawn))
    words += f", {len(since.withdrawn):,} withdrawn" + (" (from {})." if paths else ".")
    return Remark(words, (since.head[:10], some(paths)))


def group_rows(index: Index) -> list[GroupRow]:
    rows = []
    for group in index.plan.groups:
        hunks = index.in_group[group.id]
        read = [hunk for hunk in hunks if hunk.action == "read"]
        effort, left = _effort(hunks, read), index.progress_of(group)
        row = GroupRow(
            group=group,
            hunks=hunks,
            files=len({hunk.path for hunk in hunks}),
            explanation=explanation(group, index.plan),
            effort=", ".join(effort),
            brief_effort=effort[0],
            to_read=len(read),
            left=left.hunks,
            left_over=f"{count(left.lines, 'line') if left.lines else count(left.hunks, 'hunk')} left"
            if left.hunks and index.is_begun(hunks)
            else "",
            news=news(hunks, index),
        )
        rows.append(row)
    return rows


def sections(rows: Sequence[GroupRow]) -> list[Section]:
    """The tiers, with the tests that are read closely apart from the code."""

    def title(row: GroupRow) -> tuple[str, Effort]:
        effort = row.group.effort
        return "Tests" if effort == "close" and row.group.role in ("test", "snapshot") else TIER_TITLES[effort], effort

    return [Section(*key, list(run)) for key, run in groupby(rows, title)]


def explanation(group: Group, plan: Plan) -> list[str]:
    """The local grouper's description and reason only restate the label."""
    if plan.generator.backend == "local":
        return []
    return list(filter(None, [group.description, f"To check: {group.check}" if group.check else group.reason]))


def news(hunks: Sequence[Hunk], index: Index) -> str:
    counts = Counter(index.news.get(hunk.id) for hunk in hunks) if index.news else Counter()
    return ", ".join(f"{counts[word]:,} {word}" for word in ("new", "changed") if counts[word])


def _effort(hunks: list[Hunk], read: list[Hunk]) -> list[str]:
    """One phrase, and perhaps a size after it. In lines of the change, as in the headline, whatever was seen."""
    lines = sum(hunk.size for hunk in hunks)
    size = count(lines, "line") if lines else "no lines"
    whys = {hunk.why for hunk in hunks}
    if whys == {"move"}:
        fate = "indentation only" if all(hunk.id in hunk.moved_with for hunk in hunks) else "moved unchanged"
        return [fate, size] if lines else [fate]
    if whys == {"format"}:
        return ["layout only", size]
    if all(hunk.listed for hunk in hunks):
        return [f"{len(hunks):,} listed"]
    if len(read) == len(hunks) or whys == {"generated"}:
        return [size]
    if read and whys <= {None, "move", "removal", "copy"} and lines:  # How these are cut into hunks says nothing.
        return [f"read {sum(hunk.size for hunk in read):,} of {size}"]
    return [f"read {len(read):,} of {len(hunks):,}" if read else f"skip {size}"]


def without_lines(hunk: Hunk) -> str:
    """What a hunk of no lines changes."""
    return hunk.note or hunk.kind.replace("_", " ")


def renamed(old: str, new: str) -> str:
    """As git writes it: "src/{old → new}/a.py"."""
    before, after = old.split("/"), new.split("/")
    start = _in_common(before[:-1], after[:-1])
    stop = _in_common(before[start:][::-1], after[start:][::-1])
    was, now = ("/".join(names[start : len(names) - stop]) for names in (before, after))
    edit = f"{{{was} → {now}}}" if start or stop else f"{was} → {now}"
    return "/".join([*before[:start], edit, *before[len(before) - stop :]])


def _in_common(first: list[str], second: list[str]) -> int:
    """How many names both start with."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def deferral(hunks: Sequence[Hunk]) -> str:
    """How many hunks are deferred and why: "61 repeats, 2 moves (130 lines)"."""
    whys = Counter(hunk.why for hunk in hunks if hunk.why)
    words = ", ".join(count(number, _deferred(why)) for why, number in whys.items())
    return f"{words} ({count(lines, 'line')})" if (lines := lines_in(hunks)) else words


def _deferred(why: Why) -> str:
    match why:
        case "repeat":
            return "repeat"
        case "move":
            return "unchanged move"
        case "format":
            return "layout change"
        case "removal":
            return "removed block"
        case "copy":
            return "copied block"
        case "generated":
            return "generated hunk"
        case _:
            assert_never(why)


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").strip("\n").split("\n") if text.strip() else []
