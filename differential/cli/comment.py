"""`differential comment`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from differential.cli import completion, options
from differential.cli.editor import as_typed, edited
from differential.cli.output import write_text
from differential.cli.session import saved_review, warn_if_stale
from differential.errors import UsageError
from differential.git.repository import Repository
from differential.model.comment import Comment
from differential.render.comments import fenced, where
from differential.review import comments
from differential.review.last import Review
from differential.review.places import place_named
from differential.text import count, printable

SHOWN_LINES = 5  # Of those commented on. Enough to see that the numbers were right.
_SUGGESTION = re.compile(r"^(`{3,})suggestion[ \t]*\n(.*?)\n?^\1[ \t]*$", re.MULTILINE | re.DOTALL)

Place = Annotated[
    str | None,
    typer.Argument(
        metavar="PLACE",
        show_default=False,
        autocompletion=completion.targets,
        help="PATH:LINE, PATH:LINE-LINE, a hunk (h0) or a file. Default: the whole change.",
    ),
]
Message = Annotated[
    list[str] | None,
    typer.Option("-m", "--message", metavar="TEXT", help="The comment (- for stdin). Without it, your editor opens."),
]
Suggest = Annotated[
    str | None,
    typer.Option("--suggest", metavar="TEXT", help="Suggest replacing the lines with TEXT, which may be empty."),
]


def command(
    place: Place = None,
    message: Message = None,
    base: Annotated[
        bool, typer.Option("--base", help="Use the old version's line numbers, as for removed lines.")
    ] = False,
    suggest: Suggest = None,
    all_sites: Annotated[
        bool, typer.Option("--all-sites", help="Apply the comment everywhere the same edit is made.")
    ] = False,
    reply: Annotated[str | None, typer.Option("--reply", metavar="ID", help="Reply to a comment, such as c1.")] = None,
    edit: Annotated[str | None, typer.Option("--edit", metavar="ID", help="Change a comment's text.")] = None,
    resolve: Annotated[list[str] | None, typer.Option("--resolve", metavar="ID", help="Resolve a thread.")] = None,
    reopen: Annotated[
        list[str] | None, typer.Option("--reopen", metavar="ID", help="Reopen a resolved thread.")
    ] = None,
    delete: Annotated[list[str] | None, typer.Option("--delete", metavar="ID", help="Delete a comment.")] = None,
    take: Annotated[
        str | None,
        typer.Option(
            "--take-from", metavar="NAME", help="Move another review's comments here. `comments --all` lists the names."
        ),
    ] = None,
    directory: options.Directory = options.HERE,
) -> None:
    """Comment on lines, a file or the whole change. Comments stay on this machine until you run `submit`.

    \b
    Example:
      differential comment src/api.py:26 -m "Is this in seconds?"
    """
    actions = {"--reply": reply, "--edit": edit, "--resolve": resolve, "--reopen": reopen, "--delete": delete}
    details = {"A file or line": place, "--base": base or None, "--all-sites": all_sites or None}
    _check_options({**actions, "--take-from": take}, {**details, "-m": message, "--suggest": suggest})
    repository = Repository.open(directory)
    review = saved_review(repository)
    if take is not None:
        said = [f"Moved {count(comments.take_comments(repository, review, take)[1], 'comment')} here from {take}."]
    elif ids := resolve or reopen or delete:
        said = []
        for each in {each.id: each for each in (_find(repository, review, id) for id in ids)}.values():
            if delete:
                comments.delete_comment(repository, review, each.id)
            else:
                comments.resolve_comment(repository, review, each.id, bool(resolve))
            said.append(f"{'Deleted' if delete else 'Resolved' if resolve else 'Reopened'} {each.id} on {where(each)}.")
            if each.posted:
                said.append("That changed only your local copy, not the thread on the pull request.")
    elif reply is not None:
        first = _find(repository, review, reply)
        with _words(repository, message, "", [f"A reply to {first.id}:", *first.body.splitlines()]) as text:
            said = [f"Added {comments.add_reply(repository, review, first.id, text)[1].id}, a reply to {first.id}."]
    elif edit is not None:
        said = [_edit(repository, review, _find(repository, review, edit), message, suggest)]
    else:
        at = place_named(repository, review, place, base=base)
        anchors = comments.anchors_at(repository, review, at, suggests=suggest is not None, all_sites=all_sites)
        quote = comments.quote_of(anchors)
        notes = [f"A comment on {place or 'the whole change'}.", *_quoted(quote, at.line, len(quote))]
        hint = ["", "To suggest other lines, put them in a block that opens with ```suggestion."]
        can_suggest = bool(quote) and at.side == "head"
        with _words(
            repository, message or ([""] if suggest is not None else None), "", notes + hint * can_suggest
        ) as text:
            body, suggestion = _parted(text, suggest) if can_suggest else (text, None)
            _, new = comments.add_comment(repository, review, body, at, suggestion=suggestion, all_sites=all_sites)
        sites = f" and {count(len(new.also_at), 'other site')}" if new.also_at else ""
        said = [f"Added {new.id} on {where(new)}{' in the base' * bool(quote and at.side == 'base')}{sites}."]
        said += _quoted(quote, at.line, SHOWN_LINES)
        warn_if_stale(repository, review)
    write_text("".join(f"{printable(line)}\n" for line in said))


def _check_options(actions: dict[str, object], details: dict[str, object]) -> None:
    chosen = [name for name, value in actions.items() if value is not None]
    allowed = {"--reply": ["-m"], "--edit": ["-m", "--suggest"]}.get(chosen[0], []) if chosen else list(details)
    extra = chosen[1:] + [name for name, value in details.items() if value is not None and name not in allowed]
    if extra:
        raise UsageError(f"{extra[0]} cannot be used with {chosen[0]}.", "Leave out one or the other.")


def _find(repository: Repository, review: Review, id: str) -> Comment:
    for comment in comments.list_comments(repository, review):
        if comment.id in (id.lower(), f"c{id}"):
            return comment
    raise comments.no_such_comment(id)


def _edit(repository: Repository, review: Review, old: Comment, message: list[str] | None, suggest: str | None) -> str:
    """On the command line, what is not given stays. In the editor, the suggestion is part of the text."""
    comments.check_editable(old.id, old.author, old.posted)
    given = message or ([old.body] if suggest is not None else None)
    text = old.body
    if old.suggestion is not None:
        text += "\n\n" + "\n".join(fenced([old.suggestion], "suggestion"))
    with _words(repository, given, text, [f"{old.id}, on {where(old)}."]) as text:
        can_suggest = old.quote and old.side == "head" and not old.reply_to
        body, suggestion = _parted(text, suggest) if can_suggest else (text, suggest)
        kept = old.suggestion if given and suggestion is None else suggestion
        comments.edit_comment(repository, review, old.id, body, kept)
    return f"Changed {old.id} on {where(old)}."


@contextmanager
def _words(repository: Repository, message: list[str] | None, start: str, notes: list[str]) -> Iterator[str]:
    """Each -m is a paragraph, as in git."""
    if message == ["-"]:
        yield as_typed(typer.get_binary_stream("stdin").read()).strip("\n")
    elif message:
        yield "\n\n".join(message).strip("\n")
    else:
        with edited(repository, start, notes) as text:
            yield text


def _parted(text: str, suggest: str | None) -> tuple[str, str | None]:
    """The words, and the suggestion: that of --suggest, or else that of a fenced block."""
    if suggest is not None:
        return text, suggest.removesuffix("\n")
    if found := _SUGGESTION.search(text):
        return "\n\n".join(part.strip("\n") for part in (text[: found.start()], text[found.end() :])).strip(), found[2]
    return text, None


def _quoted(lines: tuple[str, ...], first: int | None, most: int) -> list[str]:
    shown = [f"{number:>6}  {line}" for number, line in enumerate(lines[:most], first or 1)]
    return shown + [f"        and {count(len(lines) - most, 'more line')}"] * (len(lines) > most)
