"""`differential comments`."""

import shlex
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli import options
from differential.cli.output import say, write_document
from differential.cli.session import open_session, warn_if_stale
from differential.review.comments import lines_at, list_comments, other_reviews
from differential.review.comments.drafts import Draft
from differential.text import count
from differential.views.markdown import render_comments, render_comments_json
from differential.views.styled import page_of


class Format(StrEnum):
    markdown = "markdown"
    json = "json"


def command(
    everything: Annotated[bool, typer.Option("--all", help="Include resolved comments, as JSON always does.")] = False,
    format: Annotated[Format, options.format_option(Format, "markdown (default) or json.")] = Format.markdown,
    directory: options.Directory = options.HERE,
) -> None:
    """Print the comments, for the author or a coding agent."""
    session = open_session(directory)
    repository, review = session.repository, session.review
    comments = list_comments(repository, review)
    if format == Format.json:
        write_document(render_comments_json(comments))
    elif shown := [comment for comment in comments if everything or comment.state != "resolved"]:
        about = review.name or review.plan.source.description
        document = render_comments(shown, about, lambda comment: lines_at(repository, review, comment))
        write_document(page_of([document.removesuffix("\n")]).encode())
    else:
        say("Every comment is resolved. To see them, add --all." if comments else f"No comments on {review.key}.")
    for draft in session.unfinished():
        say(f"A comment was left unfinished. To go on with it: {shlex.join(_command_for(draft))}")
    if comments:
        warn_if_stale(repository, review)
    if everything or not comments:
        others = other_reviews(repository, review)
        for name, number in others.items():
            say(f"Another review has {count(number, 'comment')}: {name}")
        if others:
            name = shlex.quote(next(iter(others))) if len(others) == 1 else "NAME"
            say(f"Plan that change to see them, or move them here: differential comment --take-from {name}")


def _command_for(draft: Draft) -> list[str]:
    words, (path, line, end_line, side) = ["differential", "comment"], draft.place
    if about := draft.edited or draft.reply_to:
        return [*words, "--edit" if draft.edited else "--reply", about.id]
    if path and line:
        words.append(f"{path}:{line}" if end_line in (None, line) else f"{path}:{line}-{end_line}")
    elif path:
        words.append(path)
    return [*words, "--base"] if line and side == "base" else words
