"""The comments of a review. Each function that changes them saves at once, and returns the review as it then stands."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from differential.errors import UsageError
from differential.git.repository import Repository
from differential.model.change import NEW, OLD, SIDE_NAMES
from differential.model.kinds import Side
from differential.model.plan import Location
from differential.model.review import Comment
from differential.review import store
from differential.review.comments.anchors import Anchor, follow, path_now
from differential.review.comments.table import CommentTable, Stored
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.identity import writing
from differential.review.last import Review
from differential.text import count, decode, split_lines


class Place(NamedTuple):
    """With no path it is the whole change, and with no line the whole file."""

    path: str | None = None  # As the plan names the file, for either side.
    line: int | None = None  # One-based.
    end_line: int | None = None  # The last line, if there are several.
    side: Side = "head"


WHOLE_CHANGE = Place()


def list_comments(repository: Repository, review: Review) -> tuple[Comment, ...]:
    """Placed in this version, and in its order. Replies follow the comment that they answer, and share its place."""
    with store.reading(marks_path(repository)) as stored:
        if not stored:
            return ()
        table = CommentTable(stored, review.key)
        comments, anchors = table.all(), table.anchors()
    files = Files(repository, review) if comments else None
    threads = {n: [_placed(each, anchors[n], files)] for n, each in comments.items() if files and not each.reply_to}
    for each in comments.values():
        if each.reply_to in threads:
            own = {**_own_fields(each), "reply_to": f"c{each.reply_to}", "also_at": ()}
            threads[each.reply_to].append(replace(threads[each.reply_to][0], **own))
    ordered = sorted(threads.values(), key=lambda thread: (thread[0].path or "", thread[0].line or 0))
    return tuple(comment for thread in ordered for comment in thread)


def with_comments(repository: Repository, review: Review) -> Review:
    return replace(review, state=review.state._replace(comments=list_comments(repository, review)))


def add_comment(
    repository: Repository, review: Review, body: str, anchors: list[Anchor], suggestion: str | None
) -> tuple[Review, Comment]:
    """`suggestion` is what should stand in place of the lines, without a last line end. An empty one removes them."""
    _check_words(body, suggestion)
    if suggestion is not None:
        check_suggestable(anchors)
    with _writing(repository, review) as table:
        number, path = table.next_number(), anchors[0].path if anchors else None
        table.put(Stored(number, body, path, quote_of(anchors), suggestion, key=_new_key()), anchors)
    return _with_new(repository, review, number)


def add_reply(repository: Repository, review: Review, to: str, body: str) -> tuple[Review, Comment]:
    """`to` is the id of any comment of the thread."""
    _check_words(body, None)
    with _writing(repository, review) as table:
        first, number = _first_of_thread(table, to), table.next_number()
        table.put(Stored(number, body, reply_to=first.number, key=_new_key()))
    return _with_new(repository, review, number)


def edit_comment(repository: Repository, review: Review, id: str, body: str, suggestion: str | None) -> Review:
    """Both the text and the suggestion are replaced."""
    _check_words(body, suggestion)
    with _writing(repository, review) as table:
        comment = _find(table, id)
        check_editable(id, comment.author, comment.posted)
        if suggestion is not None:
            check_suggestable(table.anchors()[comment.number])
        table.put(comment._replace(body=body, suggestion=suggestion))
    return with_comments(repository, review)


def resolve_comment(repository: Repository, review: Review, id: str, resolved: bool = True) -> Review:
    """Resolve the comment's whole thread, or with False reopen it."""
    with _writing(repository, review) as table:
        table.put(_first_of_thread(table, id)._replace(resolved=resolved))
    return with_comments(repository, review)


def delete_comment(repository: Repository, review: Review, id: str) -> Review:
    with _writing(repository, review) as table:
        comment = _find(table, id)
        check_editable(id, comment.author, comment.posted)
        if replies := [f"c{each.number}" for each in table.all().values() if each.reply_to == comment.number]:
            raise UsageError(f"{id} has replies: {', '.join(replies)}.", "Delete them first, or resolve it.")
        table.delete(comment.number)
    return with_comments(repository, review)


def record_posted(repository: Repository, review: Review, posted: Mapping[str, str | None]) -> Review:
    """By comment id, the forge's name for its thread, or None if that is not known."""
    with _writing(repository, review) as table:
        for comment in table.all().values():
            if (id := f"c{comment.number}") in posted:
                table.put(comment._replace(posted=True, forge_id=posted[id] or comment.forge_id))
    return with_comments(repository, review)


def load_submission(repository: Repository, review: Review) -> dict[str, Any] | None:
    """What `submit` noted before it began to post."""
    with store.reading(marks_path(repository)) as stored:
        return stored.value(review.key, "submission") if stored else None


def save_submission(repository: Repository, review: Review, record: Mapping[str, Any] | None) -> None:
    """Any JSON object. None clears it."""
    with writing(repository, review) as stored:
        stored.put_value(review.key, "submission", None if record is None else dict(record))


def store_threads(repository: Repository, review: Review, threads: Sequence[Comment]) -> Review:
    """Replace the copy of the forge's comments. Their `id` and `reply_to` are the forge's, and their lines are today's.

    Each has an `author` and its thread's `forge_id`, and follows the comment that it answers. One that the user posted
    from here is known by its key, or else by its text, and is kept once.
    """
    files = Files(repository, review)
    with _writing(repository, review) as table:
        before = table.all()
        known = {each.forge_comment: each for each in before.values() if each.forge_comment}
        unclaimed = [each for each in before.values() if each.posted and not each.forge_comment]
        answered_anew = {each.reply_to for each in threads if each.id not in known}
        numbers: dict[str | None, int] = {}
        for theirs in threads:
            first = numbers.get(theirs.reply_to)
            comment = known.get(theirs.id) or _claim(unclaimed, theirs, first)
            anchors, resolved = None, theirs.state == "resolved"
            # What the user resolved or reopened here stays so, until there is news of the thread.
            is_news = not comment or bool(comment.forge_resolved) != resolved or theirs.id in answered_anew
            shown = comment.resolved if comment and not is_news else resolved
            if comment is None or comment.author is not None:
                number = comment.number if comment else table.next_number()
                anchors = [] if first else _their_anchors(files, theirs)
                quote, author = theirs.quote or quote_of(anchors), theirs.author or ""
                key = comment.key if comment else _new_key()
                comment = Stored(
                    number, theirs.body, theirs.path, quote, theirs.suggestion, False, first, author, key=key
                )
            comment = comment._replace(forge_id=theirs.forge_id, forge_comment=theirs.id, posted=True)
            table.put(comment._replace(resolved=shown, forge_resolved=resolved), anchors)
            numbers[theirs.id] = comment.number
        copies = {number for number, each in before.items() if each.posted and each.author is not None}
        gone = copies - set(numbers.values())
        answered = {each.reply_to for each in table.all().values() if each.number not in gone}
        for number in gone - answered:
            table.delete(number)
    return with_comments(repository, review)


def other_reviews(repository: Repository, review: Review) -> dict[str, int]:
    """By name, how many of the user's comments in each other review are neither posted nor resolved."""
    with store.reading(marks_path(repository)) as stored:
        others = {table.review: table.all() for table in CommentTable(stored, review.key).others()} if stored else {}
    counts = {
        name: sum(not (each.posted or own.get(each.reply_to or 0, each).resolved) for each in own.values())
        for name, own in others.items()
    }
    return {name: number for name, number in counts.items() if number}


def take_comments(repository: Repository, review: Review, other: str) -> tuple[Review, int]:
    """Move here the comments of another review that are not on a forge. Also returns how many moved."""
    with _writing(repository, review) as table:
        others = {
            each.review: each for each in table.others() if any(own.author is None for own in each.all().values())
        }
        if other not in others:
            hint = f"These reviews have comments: {'; '.join(others)}." if others else "No other review has any."
            raise UsageError(f"No other review named '{other}' has comments.", hint)
        moved = table.take_from(others[other])
    return with_comments(repository, review), moved


def anchors_at(repository: Repository, review: Review, place: Place) -> list[Anchor]:
    """None for the whole change, and otherwise one. Raises UsageError if there is no such place."""
    return [_anchor(Files(repository, review), place)] if place.path is not None else []


def lines_at(repository: Repository, review: Review, comment: Comment) -> tuple[str, ...]:
    """The lines that a comment stands on now."""
    return quote_of(anchors_at(repository, review, Place(comment.path, comment.line, comment.end_line, comment.side)))


def no_such_comment(id: str) -> UsageError:
    return UsageError(f"This review has no comment {id}.", "`differential comments --all` lists them.")


def check_editable(id: str, author: str | None, posted: bool) -> None:
    if author is not None or posted:
        raise UsageError(
            f"{id} is posted on the pull request, so it cannot be changed here.", "Reply to it, or change it there."
        )


@contextmanager
def _writing(repository: Repository, review: Review) -> Iterator[CommentTable]:
    with writing(repository, review) as stored:
        yield CommentTable(stored, review.key)


def _new_key() -> str:
    return secrets.token_hex(8)


def _with_new(repository: Repository, review: Review, number: int) -> tuple[Review, Comment]:
    review = with_comments(repository, review)
    return review, next(comment for comment in review.state.comments if comment.id == f"c{number}")


def _find(table: CommentTable, id: str) -> Stored:
    for number, comment in table.all().items():
        if id == f"c{number}":
            return comment
    raise no_such_comment(id)


def _first_of_thread(table: CommentTable, id: str) -> Stored:
    comment = _find(table, id)
    return table.all()[comment.reply_to] if comment.reply_to else comment


def _check_words(body: str, suggestion: str | None) -> None:
    if not body.strip() and suggestion is None:
        raise UsageError("The comment is empty, so it was not saved.", "Write something, or suggest a replacement.")


def check_suggestable(anchors: list[Anchor]) -> None:
    if not anchors or anchors[0].side == OLD or anchors[0].start == anchors[0].stop:
        raise UsageError(
            "A suggestion can only replace lines of the new version.", "Comment on those lines, as in PATH:12-14."
        )


def _anchor(files: Files, place: Place) -> Anchor:
    path, side = place.path or "", SIDE_NAMES.index(place.side)
    if (text := files.text(path, side)) is None:
        raise UsageError(f"The change has no file {path}.", "Give its path from the top of the repository.")
    if place.line is None:
        return Anchor(path, side, 0, 0, text)
    last, length = place.line if place.end_line is None else place.end_line, len(split_lines(text))
    if not 1 <= place.line <= last <= length:
        lines = f"line {last}" if last == place.line else f"lines {place.line} to {last}"
        hint = f"It has {count(length, 'line')}." if length else "Comment on the other version, or on the whole file."
        raise UsageError(f"{path} has no {lines} in the {'new' if side else 'old'} version.", hint)
    return Anchor(path, side, place.line - 1, last, text)


def other_sites(repository: Repository, review: Review, anchors: list[Anchor]) -> list[Anchor]:
    """The repeats of the exemplar at these lines. In a close group they are read, and only their class tells."""
    plan, files = review.plan, Files(repository, review)
    here = [
        hunk
        for path, side, start, stop, _ in anchors
        for hunk in plan.hunks
        if hunk.path == path and max(start, hunk.span.on(side).start) < min(stop, hunk.span.on(side).stop)
    ]
    ids = {hunk.id for hunk in here}
    sweeps = {shape.id for shape in plan.classes if shape.kind == "sweep"} & {hunk.class_id for hunk in here}
    sites = [h for h in plan.hunks if h.id not in ids and (h.class_id in sweeps or not ids.isdisjoint(h.shown_by))]
    return [
        Anchor(hunk.path, side, hunk.span.on(side).start, hunk.span.on(side).stop, files.text(hunk.path, side) or b"")
        for hunk in sites
        for side in [NEW if hunk.new_count else OLD]
    ]


def _their_anchors(files: Files, theirs: Comment) -> list[Anchor]:
    """With none, a comment that has a path is outdated."""
    try:
        is_placed = theirs.path and (theirs.line or not (theirs.quote or theirs.state == "outdated"))
        return [_anchor(files, Place(theirs.path, theirs.line, theirs.end_line, theirs.side))] if is_placed else []
    except UsageError:
        return []


def _claim(posted: list[Stored], theirs: Comment, first: int | None) -> Stored | None:
    """Take from the user's posted comments the one that this is. Posting may have added to its text."""

    def fits(own: Stored) -> bool:
        if theirs.key:
            return own.key == theirs.key
        if own.forge_id and not first:
            return not own.reply_to and own.forge_id == theirs.forge_id
        is_there = own.reply_to == first and bool(first or own.path == theirs.path)
        return is_there and " ".join(own.body.split()) in " ".join(theirs.body.split())

    if own := max(filter(fits, posted), key=lambda own: (bool(own.forge_id), len(own.body)), default=None):
        posted.remove(own)
    return own


def quote_of(anchors: list[Anchor]) -> tuple[str, ...]:
    lines = split_lines(anchors[0].text)[anchors[0].start : anchors[0].stop] if anchors else []
    return tuple(decode(line).removesuffix("\n").removesuffix("\r") for line in lines)


def _own_fields(stored: Stored) -> dict[str, Any]:
    """What a reply does not share with its thread."""
    fields = {name: getattr(stored, name) for name in ("body", "suggestion", "author", "key")}
    return {**fields, "id": f"c{stored.number}", "posted": bool(stored.posted)}


def _placed(stored: Stored, anchors: list[Anchor], files: Files) -> Comment:
    found, *sites = [follow(files, anchor) for anchor in anchors] or [None]
    lines = found.lines if found else range(0)
    is_gone = stored.path is not None and not found
    return Comment(
        **_own_fields(stored),
        path=found.path if found else (anchors and path_now(files, anchors[0])) or stored.path,
        line=lines.start + 1 if lines else None,
        end_line=lines.stop if lines else None,
        side="base" if anchors and anchors[0].side == OLD else "head",
        state="resolved" if stored.resolved else "outdated" if is_gone else "open",
        quote=stored.quote,
        changed=found.changed if found else is_gone,
        also_at=tuple(Location(path=at.path, line=at.lines.start + 1 if at.lines else None) for at in sites if at),
        forge_id=stored.forge_id,
    )
