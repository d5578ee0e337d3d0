"""Markdown: the plan as a comment for a forge, and the comments as a document for an author.

Mentions, references, quick actions and images are live in a forge's Markdown, and only a code span turns
them all off. So every word that comes from the change or a model stands in one, and never starts a line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from differential.model.plan import Group, Hunk, Notice, Plan
from differential.model.review import NOT_STARTED, Comment, Delivery, ReviewState
from differential.text import count, printable, shorten
from differential.views import outline, overview, packages
from differential.views.forge_links import ForgeLinks
from differential.views.index import Index, by_path, first_line, lines_in
from differential.views.layout import as_planned
from differential.views.messages import about_commits, messages
from differential.views.overview import Flag, GroupRow, dotted, lines_of, place, where

GITHUB_COMMENT_LIMIT = 65_536
BAR_CELLS = 24
MOST_PARAGRAPHS = 4  # Of the author's message, which a forge shows whole on the same page.


class _Limits(NamedTuple):
    files: int  # Listed under each group; none, and the folded part goes.
    hunks: int  # Linked for each file.
    notices: int
    rows: int  # Of a group's tree, and paragraphs of the author's message.
    places: int  # Further places of one notice.
    text: int  # Characters of one label, message or path.
    links: bool = True
    table: bool = True  # False: each tier is one line that names its groups.


# From the most detail to the least. The first that fits is used.
_LIMITS = (
    _Limits(files=200, hunks=12, notices=200, rows=30, places=20, text=600),
    _Limits(files=40, hunks=4, notices=100, rows=15, places=5, text=400),
    _Limits(files=10, hunks=1, notices=50, rows=8, places=3, text=300),
    _Limits(files=3, hunks=1, notices=30, rows=4, places=1, text=200),
    _Limits(files=0, hunks=0, notices=30, rows=0, places=1, text=200),
    _Limits(files=0, hunks=0, notices=20, rows=0, places=0, text=120, links=False),
    _Limits(files=0, hunks=0, notices=5, rows=0, places=0, text=40, links=False),
    _Limits(files=0, hunks=0, notices=5, rows=0, places=0, text=80, links=False, table=False),
    _Limits(files=0, hunks=0, notices=0, rows=0, places=0, text=40, links=False, table=False),
)

_DROPPED = "_Some detail was left out to fit. `differential show` has all of it._"


def render_markdown(plan: Plan, state: ReviewState = NOT_STARTED, *, limit: int = GITHUB_COMMENT_LIMIT) -> str:
    """At most `limit` bytes, and so characters, unless not even the headline and the tiers fit in that."""
    index = Index(plan, state)
    rows = overview.group_rows(index)
    for detail in _LIMITS:
        text = _PlanWriter(index, rows, detail).document()
        if len(text.encode()) <= limit:
            break
    return text


def code(text: str) -> str:
    """Any text as one code span."""
    text = printable(text).strip() or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    gap = " " if "`" in text or text.endswith("\\") else ""
    return f"{fence}{gap}{text}{gap}{fence}"


class _PlanWriter:
    def __init__(self, index: Index, rows: list[GroupRow], detail: _Limits) -> None:
        self.index, self.plan = index, index.plan
        self.rows = rows
        self.detail = detail
        self.links, self.messages = ForgeLinks(index), messages(index)
        self.dropped = not (detail.files and detail.table)

    def document(self) -> str:
        blocks = ["## Reading plan", *self._heading(), *self._flags(), *self._packages(), *self._tiers()]
        if self.dropped:
            blocks.append(_DROPPED)
        return "\n\n".join(blocks) + "\n"

    def _code(self, text: str, url: str | None = None) -> str:
        self.dropped |= len(text) > self.detail.text
        span = code(shorten(text, self.detail.text))
        return f"[{span}]({url})" if url and self.detail.links else span

    def _more(self, total: int, shown: int, noun: str) -> list[str]:
        self.dropped |= total > shown
        return [f"and {count(total - shown, f'more {noun}')}"] if total > shown else []

    def _heading(self) -> Iterator[str]:
        plan = self.plan
        compared, *figures = overview.heading(plan)
        request = plan.source.pull_request
        if request and request.checks:  # A comment outlasts their state.
            figures[-1] = f"{self._code(figures[-1])} when planned"
        yield dotted(self._code(compared), *figures)
        if plan.hunks:
            yield from self._claim()
            if summary := overview.summary(plan):
                yield summary.worded(self._code)
            shares = overview.shares(self.index)
            yield f"`{''.join(overview.bar(shares, BAR_CELLS))}` {dotted(*(share.words for share in shares))}"
        if remarks := list(overview.remarks(self.index)):
            yield "\n".join(f"- {'**Warning:** ' if each.warning else ''}{each.worded(self._code)}" for each in remarks)

    def _claim(self) -> Iterator[str]:
        for claim in self.messages[:1]:
            most = min(self.detail.rows, MOST_PARAGRAPHS)
            lines = [f"{self._code(claim.quoted())} {about_commits(self.index)}".rstrip()]
            lines += (code(shorten(each, self.detail.text)) for each in claim.paragraphs[:most])
            if more := len(claim.paragraphs[most:]):
                lines.append(f"({count(more, 'more paragraph')})")
            yield f"> {'<br>'.join(lines)}"

    def _flags(self) -> Iterator[str]:
        most = self.detail.notices
        for kind, run in groupby(overview.flags(self.index), lambda flag: type(flag.about)):
            flags, noun = list(run), "notice" if kind is Notice else "annotation"
            yield f"### {count(len(flags), noun)}"
            items = [*map(self._flag, flags[:most]), *self._more(len(flags), most, noun)]
            yield "\n".join(f"- {item}" for item in items)

    def _flag(self, flag: Flag) -> str:
        most, (first, *places) = self.detail.places, flag.places
        others = [self._place(*other) for other in places[:most]]
        also = " ".join([", ".join(others), *self._more(len(places), most, "place")]).strip()
        if also:
            also = f" (also at {also})" if others else f" ({also})"
        text = f"<br>{self._code(flag.code)}" if flag.code and most else ""
        return f"{self._place(*first)}: {self._code(flag.words)}{also}{text}"

    def _packages(self) -> Iterator[str]:
        if self.plan.packages:
            yield "### Packages"
            yield " · ".join(map(self._code, packages.summary(self.plan.packages, self.detail.notices)))

    def _place(self, path: str, line: int | None) -> str:
        return self._code(place(path, line), self.links.to_place(path, line))

    def _tiers(self) -> Iterator[str]:
        for title, _, rows in overview.sections(self.rows):
            yield f"### {title}"
            if not self.detail.table:
                names = " to ".join(dict.fromkeys([rows[0].group.id, rows[-1].group.id]))
                yield f"{count(len(rows), 'group')}: {names}, {count(sum(lines_in(r.hunks) for r in rows), 'line')}"
                continue
            # A list, not a table: a table's cells are split before code spans are found, and not alike on each forge.
            yield "\n".join(line for row in rows for line in self._group(row))

    def _group(self, row: GroupRow) -> Iterator[str]:
        progress = row.progress and f"**{row.progress}**"
        figures = dotted(count(row.files, "file"), row.effort, row.tested, progress)
        label = self._code(row.group.label, self.links.to_hunk(row.hunks[0]) if row.hunks else None)
        yield f"- **{row.group.id}** {label} · {figures}"
        if self.detail.files:
            quoted = [each.quoted() for each in self.messages[1:] if each.commit == row.group.commit]
            said = overview.explanation(row.group, self.plan) if row.group.check else []
            yield from (f"  <br>{self._code(words)}" for words in quoted + said)
            yield from self._outline(row.group)
            yield "  <details><summary>Where</summary>\n"
            files = by_path(row.hunks)
            items = [self._file(hunks) for hunks in list(files.values())[: self.detail.files]]
            yield from (f"  - {item}" for item in items + self._more(len(files), self.detail.files, "file"))
            yield "\n  </details>\n"

    def _outline(self, group: Group) -> Iterator[str]:
        rows, most = outline.worth_saying(group, self.index), self.detail.rows
        if not (group.effort == "close" and any(row.entry.is_code for row in rows)):
            if rows:
                yield f"  <br>{' '.join(map(self._code, outline.names(rows, most)))}"
            return
        shown = outline.pruned(rows, most)
        for row in shown:
            name = self._code(row.words, self.links.to_hunk(row.hunks[0]) if row.hunks else None)
            branch = row.branch.replace("  ", "&emsp;&ensp;")
            yield f"  <br>{branch}{dotted(name, count(row.lines, 'line'), row.links)}"
        if len(shown) < len(rows):
            yield f"  <br>and {len(rows) - len(shown):,} more"

    def _file(self, hunks: list[Hunk]) -> str:
        parts = [self._code(overview.without_lines(hunk)) for hunk in hunks if not hunk.size]
        for way, bold in (("read", "**"), ("list", "")):
            if shown := sorted((h for h in hunks if h.size and as_planned(h) == way), key=lambda hunk: hunk.span):
                shown = [hunk for hunk in shown if not self.index.is_seen(hunk)] or shown
                starts = [self._line(hunk) for hunk in shown[: self.detail.hunks]]
                places = " ".join([", ".join(starts), *self._more(len(shown), self.detail.hunks, "hunk")])
                seen = ", seen" if all(map(self.index.is_seen, shown)) else ""
                parts.append(f"{bold}{way} {count(sum(hunk.size for hunk in shown), 'line')}{bold} at {places}{seen}")
        originals = dict.fromkeys(
            "what you saw" if hunk.original.side == "seen" else self._code(hunk.original.path)
            for hunk in hunks
            if hunk.original
        )
        parts += [f"against {each}" for each in list(originals)[: self.detail.hunks]]
        if deferred := [hunk for hunk in hunks if hunk.action != "read" and hunk.size]:
            parts.append(overview.deferral(deferred))
        if news := overview.news(hunks, self.index):
            parts.append(f"**{news}**")
        return f"{self._code(hunks[0].path, self.links.to_place(hunks[0].path, None))}: {'; '.join(parts)}"

    def _line(self, hunk: Hunk) -> str:
        words = f"{'' if hunk.new_count else 'old '}L{first_line(hunk)}"
        url = self.links.to_hunk(hunk)
        return f"[{words}]({url})" if url else words


def fenced(lines: Sequence[str], tag: str = "") -> list[str]:
    """As a Markdown code block that none of the lines can close."""
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return [fence + tag, *lines, fence]


def render_delivery(delivery: Delivery, about: str, lines_now: Callable[[Comment], Sequence[str]]) -> str:
    blocks = []
    if changed := delivery.changed_since_approval:
        blocks += ["# Review needed again", "The reviewer accepted an earlier version. These have changed since:"]
        blocks.append("\n".join(f"- {code(path)}" for path in changed))
    elif delivery.approved:
        version = f"commit {delivery.commit[:12]}" if delivery.commit else "the work as it is now"
        blocks += ["# Approved", f"The reviewer approved {version}. That does not cover any later edit."]
        if delivery.left_out_files:
            blocks.append(f"`--path` kept {count(delivery.left_out_files, 'changed file')} out of what they saw.")
    if delivery.comments:
        blocks.append(render_comments(delivery.comments, about, lines_now).removesuffix("\n"))
    return "\n\n".join(blocks) + "\n"


def render_comments(comments: Sequence[Comment], about: str, lines_now: Callable[[Comment], Sequence[str]]) -> str:
    """Markdown. The user's own words stay Markdown; text from the change or from a forge is fenced."""
    threads = sum(not comment.reply_to for comment in comments)
    blocks = [[f"# {count(threads, 'comment')} on {code(about)}"]]
    for comment in comments:
        if comment.reply_to:
            blocks.append([f"Reply {comment.id}{_by(comment)}:"])
        else:
            blocks += _thread_start(comment, lines_now)
        body = lines_of(comment.body)
        blocks.append(body if comment.author is None else _fenced(body, "text"))
        if comment.suggestion is not None:
            lines = comment.suggestion.split("\n") if comment.suggestion else []
            blocks += [["Replace these lines with:" if lines else "Remove these lines."], _fenced(lines, "suggestion")]
        if comment.also_at:
            blocks += [["The same holds at:"], [f"- {code(place(at.path, at.line))}" for at in comment.also_at]]
        if change := comment.code_change:
            blocks += [[overview.about_code_change(change, code)], _fenced(change.diff, "diff")]
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block) + "\n"


def _thread_start(comment: Comment, lines_now: Callable[[Comment], Sequence[str]]) -> Iterator[list[str]]:
    name = code(where(comment)) if comment.path else "The whole change"
    facts = [comment.id + _by(comment)]
    if comment.side == "base" and comment.quote:
        facts.append("lines of the base")
    if comment.state != "open":
        facts.append(comment.state + (f" by {code(comment.resolved_by)}" if comment.resolved_by else ""))
    if comment.posted and comment.author is None:
        facts.append("posted")
    yield [f"## {name} ({', '.join(facts)})"]
    if comment.changed and comment.quote:
        yield [f"It was written on this code, which {'has changed' if comment.line else 'is gone'}:"]
    yield _fenced(comment.quote)
    if comment.changed and comment.line:
        yield from (["It is now:"], _fenced(lines_now(comment)))


def _by(comment: Comment) -> str:
    return f" by {code(comment.author)}" if comment.author else ""


def _fenced(lines: Sequence[str], language: str = "") -> list[str]:
    return fenced(lines, language) if lines else []
