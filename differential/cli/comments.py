"""`differential comments`."""

import shlex
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli import options
from differential.cli.output import say, write_document
from differential.cli.session import saved_review, warn_if_stale
from differential.git.repository import Repository
from differential.render.comment_list import render_comments, render_comments_json
from differential.render.pen import page_of
from differential.review.comments import lines_at, list_comments, other_reviews
from differential.text import count


class Format(StrEnum):
    markdown = "markdown"
    json = "json"


def command(
    everything: Annotated[bool, typer.Option("--all", help="Include resolved comments, as JSON always does.")] = False,
    format: Annotated[Format, options.format_option(Format, "markdown (default) or json.")] = Format.markdown,
    directory: options.Directory = options.HERE,
) -> None:
    """Print the comments, for the author or a coding agent."""
    repository = Repository.open(directory)
    review = saved_review(repository)
    comments = list_comments(repository, review)
    if format == Format.json:
        write_document(render_comments_json(comments))
    elif shown := [comment for comment in comments if everything or comment.state != "resolved"]:
        about = review.name or review.plan.source.description
        document = render_comments(shown, about, lambda comment: lines_at(repository, review, comment))
        write_document(page_of([document.removesuffix("\n")]).encode())
    else:
        say("Every comment is resolved. To see them, add --all." if comments else f"No comments on {review.key}.")
    if comments:
        warn_if_stale(repository, review)
    if everything or not comments:
        others = other_reviews(repository, review)
        for name, number in others.items():
            say(f"Another review has {count(number, 'comment')}: {name}")
        if others:
            name = shlex.quote(next(iter(others))) if len(others) == 1 else "NAME"
            say(f"Plan that change to see them, or move them here: differential comment --take-from {name}")
