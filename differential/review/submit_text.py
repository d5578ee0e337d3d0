"""Comments as a forge's Markdown.

The reviewer's own words stay live, as if typed in the browser. Code and paths are the author's, so they stand in code
spans and fences. They never start a line either, where GitLab would look for a quick action.
"""

import re
from collections.abc import Iterator, Sequence

from differential.model.comment import Comment
from differential.render.comments import fenced, where
from differential.render.markdown import code
from differential.text import count, printable, shorten

MOST_QUOTED_LINES = 12  # Enough to find the place again. All that has no place shares one body's limit.
LONGEST_QUOTED_LINE = 200
MOST_SITES = 100  # Past this, a count says as much as a list.

RULE = "\n\n---\n\n"

_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")


def in_place(comments: Sequence[Comment], suggestion_tag: str | None) -> str:
    """A comment and the replies that go with it, for a thread. With no tag, a suggestion cannot be applied."""
    first = comments[0]
    # Applying a suggestion that was made for other text would undo the author's work.
    is_stale = first.changed and not first.reply_to
    then = ["The lines were these when this was written:", _quoted(first.quote)] if is_stale and first.quote else []
    words = [part for comment in comments for part in _words(comment, None if is_stale else suggestion_tag)]
    return "\n\n".join(words + then)


def in_body(comments: Sequence[Comment], link: str | None) -> str:
    """The same for the review's body, where it must say what it is about."""
    first, heading = comments[0], []
    if first.path:
        place = f"[{code(where(first))}]({link})" if link else code(where(first))
        if first.state == "outdated":
            place += ", on code that is gone"
        elif first.line:
            place += " in the old version" * (first.side == "base") + ", which has changed since" * first.changed
        heading = [f"{'In reply, on' if first.reply_to else 'On'} {place}:"]
    quote = [_quoted(first.quote)] if first.quote else []
    return "\n\n".join([*heading, *quote, *(part for comment in comments for part in _words(comment, None))])


def closed(text: str) -> str:
    """A fence that is left open would be closed by the next one, and bring the code inside that to life."""
    fence = ""
    for found in filter(None, map(_FENCE.fullmatch, re.split(r"\r\n?|\n", text))):
        if not fence:
            fence = found[1]
        elif found[1].startswith(fence) and not found[2].strip():
            fence = ""
    return f"{text}\n{fence}" if fence else text


def _words(comment: Comment, suggestion_tag: str | None) -> Iterator[str]:
    if comment.body.strip():
        yield closed(comment.body.strip("\r\n"))
    if comment.suggestion is not None:
        lines = comment.suggestion.split("\n") if comment.suggestion else []
        if suggestion_tag:
            yield "\n".join(fenced(lines, suggestion_tag))
        else:
            yield f"Suggested instead:\n\n{_set_off(lines)}" if lines else "Suggested: remove these lines."
    if sites := comment.also_at:
        places = [code(f"{at.path}:{at.line}" if at.line else at.path) for at in sites[:MOST_SITES]]
        rest = f", and {len(sites) - MOST_SITES:,} more" if len(sites) > MOST_SITES else ""
        yield f"This also holds for {count(len(sites), 'other site')}: {', '.join(places)}{rest}."


def _quoted(lines: Sequence[str]) -> str:
    shown = [shorten(line, LONGEST_QUOTED_LINE) for line in lines[:MOST_QUOTED_LINES]]
    return _set_off(shown + ["…"] * (len(lines) > MOST_QUOTED_LINES))


def _set_off(lines: Sequence[str]) -> str:
    return "\n".join(f"> {line}" for line in fenced([printable(line.removesuffix("\r")) for line in lines], ""))
