"""`differential comment` and `differential comments`."""

import math
import re
import shlex
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from differential.cli import options
from differential.cli.output import reporting, say, warn, write_document, write_lines
from differential.cli.session import open_session, warn_if_stale
from differential.cli.user_programs import as_typed, edited
from differential.errors import DifferentialError, UsageError
from differential.model.review import Comment
from differential.review.comments import Draft
from differential.review.handover import acknowledge, wait_for_reviewer
from differential.review.select import place_named
from differential.review.session import Session
from differential.text import count
from differential.views.json import to_json
from differential.views.markdown import render_comments, render_delivery
from differential.views.overview import place as address_of
from differential.views.overview import where
from differential.views.styled import safe_in_logs

SHOWN_LINES = 5  # Of those commented on. Enough to see that the numbers were right.

Place = Annotated[
    str | None,
    typer.Argument(
        metavar="PLACE",
        show_default=False,
        autocompletion=options.complete_targets,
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


def comment(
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
    author: Annotated[
        str | None,
        typer.Option("--author", metavar="NAME", help="Act as NAME, such as a coding agent, and not as the reviewer."),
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
    session = open_session(directory)
    if author is not None:
        session.act_as(author)
    if take is not None:
        said = [f"Moved {count(session.take_from(take), 'comment')} here from {take}."]
    elif ids := resolve or reopen or delete:
        said = []
        for each in {each.id: each for each in map(session.comment, ids)}.values():
            if delete:
                session.delete(each)
            else:
                session.resolve(each, bool(resolve))
            said.append(f"{'Deleted' if delete else 'Resolved' if resolve else 'Reopened'} {each.id} on {where(each)}.")
            if not delete and session.comment(each.reply_to or each.id).has_unposted_state:
                said.append("`differential submit` will do the same on the pull request.")
    elif reply is not None:
        first = session.comment(reply)
        notes = [f"A reply to {first.id}:", *first.body.splitlines()]
        said = [f"Added {_write(session, session.begin_reply(first), message, None, notes).id}, a reply to {first.id}."]
    elif edit is not None:
        old = session.comment(edit)
        _write(session, session.begin_edit(old), message, suggest, [f"{old.id}, on {where(old)}."])
        said = [f"Changed {old.id} on {where(old)}."]
    else:
        at = place_named(session.files, place, base=base)
        draft = session.begin(at, suggests=suggest is not None, all_sites=all_sites)
        notes = [f"A comment on {place or 'the whole change'}.", *_quoted(draft.quote, at.line, len(draft.quote))]
        if draft.can_suggest:
            notes += ["", "To suggest other lines, put them in a block that opens with ```suggestion."]
        new = _write(session, draft, message, suggest, notes)
        side = " in the base" if draft.quote and at.side == "base" else ""
        sites = f" and {count(len(new.also_at), 'other site')}" if new.also_at else ""
        said = [f"Added {new.id} on {where(new)}{side}{sites}.", *_quoted(draft.quote, at.line, SHOWN_LINES)]
        warn_if_stale(session.check_stale())
    write_lines(said)


def _check_options(actions: dict[str, object], details: dict[str, object]) -> None:
    chosen = [name for name, value in actions.items() if value is not None]
    allowed = {"--reply": ["-m"], "--edit": ["-m", "--suggest"]}.get(chosen[0], []) if chosen else list(details)
    extra = chosen[1:] + [name for name, value in details.items() if value is not None and name not in allowed]
    if extra:
        raise UsageError(f"{extra[0]} cannot be used with {chosen[0]}.", "Leave out one or the other.")


def _write(session: Session, draft: Draft, message: list[str] | None, suggest: str | None, notes: list[str]) -> Comment:
    """Each -m is a paragraph, as in git. With neither -m nor --suggest, the text is typed in the editor."""

    def keep(text: str) -> None:
        session.keep(replace(draft, text=text))
        say("Your text is kept. Run the same command to go on with it.")

    if message is None and suggest is None:
        with edited(session.repository, draft.text, notes, keep) as text:
            if not text.strip():  # As in git, that is the way to give up.
                session.discard(draft)
            return session.save(replace(draft, text=text))
    if message == ["-"]:
        message = [as_typed(typer.get_binary_stream("stdin").read())]
    body = None if message is None else "\n\n".join(message)
    return session.save_given(draft, body, None if suggest is None else suggest.removesuffix("\n"))


def _quoted(lines: tuple[str, ...], first: int | None, most: int) -> list[str]:
    shown = [f"{number:>6}  {line}" for number, line in enumerate(lines[:most], first or 1)]
    if len(lines) > most:
        shown.append(f"        and {count(len(lines) - most, 'more line')}")
    return shown


class Format(StrEnum):
    markdown = "markdown"
    json = "json"


def _seconds(text: str | None) -> float | None:
    if text is not None and not re.fullmatch(r"[0-9]*\.?[0-9]+", text):
        raise UsageError(f"--timeout cannot be '{text}'.", "Give a number of seconds. With 0, it looks only once.")
    return None if text is None else float(text)


Timeout = Annotated[
    float | None,
    typer.Option(
        "--timeout", metavar="SECONDS", callback=_seconds, help="With --wait, give up then, with exit code 4."
    ),
]


def comments(
    everything: Annotated[bool, typer.Option("--all", help="Include resolved comments, as JSON always does.")] = False,
    format: Annotated[Format, options.format_option(Format, "markdown (default) or json.")] = Format.markdown,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait until the reviewer sends comments or approves, and print that.")
    ] = False,
    timeout: Timeout = None,
    directory: options.Directory = options.HERE,
) -> None:
    """Print the comments, for the author or a coding agent."""
    _check_waiting(wait, timeout, everything)
    session = open_session(directory)
    if wait:
        _wait(session, math.inf if timeout is None else timeout, format)
        return
    stale = session.check_stale()
    comments, review = session.comments(), session.review
    if format == Format.json:
        write_document(to_json(comments))
    elif shown := [comment for comment in comments if everything or comment.state != "resolved"]:
        about = review.name or review.plan.source.description
        document = render_comments(shown, about, session.lines_of)
        write_document(safe_in_logs(document).encode())
    else:
        say("Every comment is resolved. To see them, add --all." if comments else f"No comments on {review.key}.")
    for draft in session.unfinished():
        say(f"A comment was left unfinished. To go on with it: {shlex.join(_command_for(draft))}")
    if comments:
        warn_if_stale(stale)
    if everything or not comments:
        others = session.other_reviews()
        for name, number in others.items():
            say(f"Another review has {count(number, 'comment')}: {name}")
        if others:
            name = shlex.quote(next(iter(others))) if len(others) == 1 else "NAME"
            say(f"Plan that change to see them, or move them here: differential comment --take-from {name}")


def _check_waiting(wait: bool, timeout: float | None, everything: bool) -> None:
    if timeout is not None and not wait:
        raise UsageError("--timeout needs --wait.", "Add --wait, or leave out --timeout.")
    if wait and everything:
        raise UsageError("--all cannot be used with --wait.", "Leave out one or the other.")


def _wait(session: Session, seconds: float, format: Format) -> None:
    """What was sent counts as collected only once it is printed, so a run that is killed loses nothing."""
    with reporting() as events:
        parcel = wait_for_reviewer(session.repository, session.review, seconds, events)
    if format == Format.json:
        document = to_json(parcel.delivery)
    else:
        about = parcel.review.name or parcel.review.plan.source.description
        lines_of = Session(session.repository, parcel.review).lines_of
        document = safe_in_logs(render_delivery(parcel.delivery, about, lines_of)).encode()
    if not write_document(document):  # As when an agent's time ran out, and it left this process behind.
        raise DifferentialError("Nothing reads this output any more.", "Run this again. Nothing is missed.")
    if parcel.delivery.comments:
        warn_if_stale(parcel.review.state.stale)
    if not acknowledge(session.repository, parcel):
        warn("Neither the git directory nor TMPDIR can be written, so the next --wait will print this again.")


def _command_for(draft: Draft) -> list[str]:
    words, (path, line, end_line, side) = ["differential", "comment"], draft.place
    if about := draft.edited or draft.reply_to:
        return [*words, "--edit" if draft.edited else "--reply", about.id]
    if path:
        words.append(address_of(path, line, end_line))
    return [*words, "--base"] if line and side == "base" else words
