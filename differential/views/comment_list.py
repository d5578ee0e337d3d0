"""Comments as a document for an author or a coding agent."""

import json
from collections.abc import Callable, Iterator, Sequence

from differential.model.comment import Comment
from differential.text import count, printable
from differential.views.comments import fenced, lines_of, where
from differential.views.json import escape_for_logs
from differential.views.markdown import code
from differential.views.overview import place


def render_comments_json(comments: Sequence[Comment]) -> bytes:
    document = json.dumps([comment.model_dump() for comment in comments], indent=2, ensure_ascii=False)
    return escape_for_logs(document.encode(errors="backslashreplace")) + b"\n"


def render_comments(comments: Sequence[Comment], about: str, lines_now: Callable[[Comment], Sequence[str]]) -> str:
    """Markdown. The user's own words stay Markdown; text from the change or from a forge is fenced."""
    threads = sum(not comment.reply_to for comment in comments)
    blocks = [[f"# {count(threads, 'comment')} on {code(about)}"]]
    for comment in comments:
        if comment.reply_to:
            blocks.append([f"Reply {comment.id}{_by(comment)}:"])
        else:
            blocks += _place(comment, lines_now)
        body = lines_of(comment.body)
        blocks.append(body if comment.author is None else _fenced(body, "text"))
        if comment.suggestion is not None:
            lines = comment.suggestion.split("\n") if comment.suggestion else []
            blocks += [["Replace these lines with:" if lines else "Remove these lines."], _fenced(lines, "suggestion")]
        if comment.also_at:
            blocks += [["The same holds at:"], [f"- {code(place(at.path, at.line))}" for at in comment.also_at]]
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks if block) + "\n"


def _place(comment: Comment, lines_now: Callable[[Comment], Sequence[str]]) -> Iterator[list[str]]:
    name = code(where(comment)) if comment.path else "The whole change"
    facts = [comment.id + _by(comment), "lines of the base" * (comment.side == "base" and bool(comment.quote))]
    facts += [comment.state * (comment.state != "open"), "posted" * (comment.posted and comment.author is None)]
    yield [f"## {name} ({', '.join(filter(None, facts))})"]
    if comment.changed and comment.quote:
        yield [f"It was written on this code, which {'has changed' if comment.line else 'is gone'}:"]
    yield _fenced(comment.quote)
    if comment.changed and comment.line:
        yield from (["It is now:"], _fenced(lines_now(comment)))


def _by(comment: Comment) -> str:
    return f" by {code(comment.author)}" if comment.author else ""


def _fenced(lines: Sequence[str], language: str = "") -> list[str]:
    return fenced(lines, language) if lines else []
