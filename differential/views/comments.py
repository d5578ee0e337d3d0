"""A comment in words, as the views draw it among the lines. Nothing here is escaped yet."""

import re
from collections.abc import Sequence

from differential.model.comment import Comment
from differential.text import count, shorten
from differential.views.overview import place, some

RESOLVED_WIDTH = 60  # A resolved thread is one row.


def where(comment: Comment) -> str:
    """As `differential comment` takes it."""
    if comment.path is None:
        return "the whole change"
    last = f"-{comment.end_line}" if comment.end_line != comment.line else ""
    return place(comment.path, comment.line) + last


def lines_of(text: str) -> list[str]:
    return text.replace("\r\n", "\n").strip("\n").split("\n") if text.strip() else []


def fenced(lines: Sequence[str], tag: str = "") -> list[str]:
    """As a Markdown code block that none of the lines can close."""
    fence = "`" * max([3, *(len(run) + 1 for line in lines for run in re.findall("`+", line))])
    return [fence + tag, *lines, fence]


def comment_lines(comment: Comment) -> list[str]:
    """The first line names it."""
    body = [line.expandtabs(4) for line in lines_of(comment.body)]
    if comment.state == "resolved":
        return [] if comment.reply_to else [f"{comment.id} · resolved: {shorten(' '.join(body), RESOLVED_WIDTH)}"]
    lines = [" · ".join(filter(None, [comment.id, *_facts(comment)]))]
    if comment.changed and not comment.reply_to:
        lines += (f"> {line.expandtabs(4)}" for line in comment.quote)
    lines += body
    if comment.suggestion is not None:
        lines.append("Suggestion:" if comment.suggestion else "Suggestion: remove these lines.")
        lines += (f"+ {line.expandtabs(4)}" for line in comment.suggestion.split("\n") if comment.suggestion)
    if comment.also_at:
        sites = [place(site.path, site.line) for site in comment.also_at]
        lines.append(f"Also at {count(len(sites), 'other site')}: {some(sites)}")
    return lines


def _facts(comment: Comment) -> list[str]:
    who = comment.author or ("you, posted" if comment.posted else "you")
    if comment.reply_to:
        return [who, f"reply to {comment.reply_to}"]
    lines = f"lines {comment.line}-{comment.end_line}" * (comment.line != comment.end_line)
    if comment.state == "outdated":
        return [who, "outdated: what it was written on is gone"]
    return [who, lines, "the code has changed since" * comment.changed]
