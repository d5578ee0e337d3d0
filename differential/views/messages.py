"""What the author wrote, without what tools and templates put round it. Nothing here is escaped yet.

It is only ever quoted. The plan's JSON has it whole.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from differential.text import count, lazy, shorten
from differential.views.index import Index, lines_in

LONGEST_TITLE = 100  # Half as much again as git advises.
LONGEST_TEXT = 20_000  # Characters: six screens. What is longer is a pasted log, or a bot's release notes.

_COMMENT = lazy(r"(?s)(?<!`)<!--(?:(?!<!--).)*?-->")
_PICTURE = lazy(r"!\[[^][\n]*\]\([^()\s]*\)|<(?:img|video)\b[^<>]*>")
_NOISE = lazy(
    r"""(?ix) (?:
      (?: [a-z-]+-by | change-id | reviewed-on | cc | git-svn-id | \w+-revid | \w+-source-id ) :\ .*  # A trailer.
    | [-*_=]{3,}  # A rule.
    | (?: </?(?:details|summary|br|p|div|a|ul|blockquote)\b[^<>]*> \s* )+  # Tags alone.
    ) $"""
)
_FENCE = lazy(r"```|~~~")
_HEADING = lazy(r"(#{1,6}) ")
_USUAL_HEADING = lazy(r"(?i)#+ (?:summary|description|overview|what)\b")
_ITEM = lazy(r"(?:[-*+>]|\d+[.)]) |\||\[[^]]+\]: ")  # Of a list, a quotation, a table or footnotes.


class Message:
    """A request's title and description, or a commit's subject and body."""

    def __init__(self, title: str, text: str, commit: str | None = None) -> None:
        self.title, self._text, self.commit = title, text, commit

    def quoted(self, width: int = LONGEST_TITLE + 2) -> str:
        """The title. The width counts the quotes."""
        return f'"{shorten(self.title, min(width - 2, LONGEST_TITLE))}"'

    @cached_property
    def paragraphs(self) -> list[str]:
        """Each is one line, to be wrapped. So is an item of a list, and a line of code."""
        text = _PICTURE.sub("[image]", _COMMENT.sub("", shorten(self._text, LONGEST_TEXT)))
        # A squashed commit lists the subjects of its parts, and its own has the request's number after it.
        said = {self.title, self.title.rpartition(" (#")[0]}
        found = []
        for each in _paragraphs(text):
            if each.removeprefix("* ") not in said:
                found.append(each)
            if each.startswith("* "):
                said.add(each.removeprefix("* "))
        kept = [each for at, each in enumerate(found) if not _is_empty_heading(each, found[at + 1 : at + 2])]
        return kept[1:] if kept and _USUAL_HEADING.match(kept[0]) else kept


def messages(index: Index) -> list[Message]:
    """First the one that speaks for the whole change, and then those of the other commits, oldest first."""
    source = index.plan.source
    commits = [Message(each.subject, each.body, each.id) for each in source.commits if each.subject]
    request = source.pull_request
    if request and request.title:
        claim = Message(request.title, request.description or "")
        # A forge fills in the request from its commit.
        if same := next((each for each in commits if each.title == claim.title), None):
            claim = Message(claim.title, request.description or "", same.commit) if claim.paragraphs else same
    elif commits:
        lines: Counter[str | None] = Counter()  # That are read: a large rename is seldom the point.
        for group in index.plan.groups:
            lines[group.commit] += lines_in(hunk for hunk in index.in_group[group.id] if hunk.action == "read")
        claim = max(commits, key=lambda each: lines[each.commit])
    else:
        return []
    return [claim, *(each for each in commits if each.commit != claim.commit)]


def about_commits(index: Index) -> str:
    """Our words after the first message's title."""
    request, commits = index.plan.source.pull_request, index.plan.source.commit_count
    if commits < 2:
        return ""
    return f"in {count(commits, 'commit')}" if request and request.title else f"and {count(commits - 1, 'more commit')}"


def _paragraphs(text: str) -> Iterator[str]:
    started, in_code = "", False
    for line in text.expandtabs(4).replace("\r\n", "\n").split("\n"):
        words = line.strip()
        if _FENCE.match(words):
            in_code, words = not in_code, ""
        elif _NOISE.match(words) and not in_code:
            words = ""
        is_indented = line.startswith("    ") and not _ITEM.match(started.lstrip())
        stands_alone = in_code or is_indented or _HEADING.match(words)
        if started and (not words or stands_alone or _ITEM.match(words)):
            yield started
            started = ""
        if words and stands_alone:
            yield line.rstrip()
        elif words:
            started = f"{started} {words}" if started else line.rstrip()
    if started:
        yield started


def _is_empty_heading(paragraph: str, following: list[str]) -> bool:
    """A part of a template that was not filled in."""
    heading = _HEADING.match(paragraph)
    return bool(heading and all(each.startswith(heading[0]) for each in following))
