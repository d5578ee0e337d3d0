"""What the views say about a file, a hunk, a fold or a comment. Nothing here is escaped yet."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from differential.model.plan import File, Hunk, Notice, Withdrawn
from differential.model.proof import Original
from differential.model.review import Comment
from differential.text import count, shorten
from differential.views import packages
from differential.views.index import Index, first_line, lines_in, seen_original
from differential.views.layout import Block, Elided, Fold, Placed, is_inside
from differential.views.overview import about_code_change, dotted, lines_of, on_side, place, place_of, some

NAMED_IN_A_HEADING = 2
LONGEST_NAMES = 36  # Characters that fit beside a usual path.


class Caption(NamedTuple):
    text: str
    other: Hunk | None = None  # The exemplar or the other end, to which a page can link.


def about_file(file: File) -> str:
    if file.status == "renamed":
        similar = f", {file.rename_similarity}% similar" if file.rename_similarity not in (None, 100) else ""
        return f"renamed from {file.old_path}{similar}"
    return {"added": "new file", "deleted": "deleted file"}.get(file.status, "")


def about_file_of(hunk: Hunk, index: Index) -> str:
    """For a heading. A rename's own hunk says it already, and a file that was seen is no longer new."""
    return "" if hunk.kind == "rename" or seen_original(hunk) else about_file(index.files[hunk.path])


def scope_of(block: Block) -> str:
    """The declarations that the block changes, and what it is read against. The top of a file needs no saying."""
    first = block.hunks[0]
    near = (part.hunk for part in block.parts if isinstance(part, Placed) and part.aside is None)
    original = next((hunk.original for hunk in near if hunk.original), None)
    against = f"against {about_original(original)}" if original else ""
    scopes = list(dict.fromkeys(hunk.scope for hunk in block.hunks if hunk.scope))
    names = some(scopes, NAMED_IN_A_HEADING)
    if len(names) > LONGEST_NAMES:
        names = some(scopes, 1)
    return dotted("" if first_line(first) == 1 else names, against)


def about_original(original: Original) -> str:
    if original.side == "seen":
        return "what you saw"
    return on_side(place(original.path, original.start), original.side)


def about_hunk(hunk: Hunk, index: Index) -> list[Caption]:
    """What a reader of a hunk must know, and cannot tell from its lines."""
    captions = []
    if hunk.moved_with and not is_inside(hunk):
        other = index.hunks[hunk.moved_with[0]]
        start = index.start_of_move(other)
        where = place_of(start) + (f" in {start.scope}" if start.scope not in (None, hunk.scope) else "")
        captions.append(Caption(f"moved here from {where}" if hunk.new_count else f"moved to {where}", start))
    if successor := index.hunks.get(hunk.successor or ""):
        captions.append(Caption(f"replaced by {successor.scope or 'code'} at {place_of(successor)}", successor))
    # Where marks fold all that is old, it goes without saying that the rest is new.
    if (
        index.since
        and not seen_original(hunk)
        and (news := index.news.get(hunk.id))
        and (news == "changed" or not index.seen)
    ):
        captions.append(Caption(f"{news} since {index.since.head[:10]}"))
    if hunk.size and hunk.note:
        captions.append(Caption(hunk.note))
    return captions


def other_ends(hunk: Hunk, index: Index) -> tuple[str, Sequence[Hunk | Original]]:
    """Where it was moved or copied from or to, or else its exemplars, or else its repeats; and their title."""
    if hunk.moved_with and hunk.id not in hunk.moved_with:
        return "Moved from" if hunk.new_count else "Moved to", [index.hunks[hunk.moved_with[0]]]
    if hunk.original and hunk.original.side != "seen":
        return "Original", [hunk.original]
    if hunk.shown_by:
        return "Exemplar", [index.hunks[name] for name in hunk.shown_by]
    repeats = index.repeats_of.get(hunk.id, [])
    return count(len(repeats), "repeat"), repeats


def tag(hunk: Hunk, index: Index) -> str:
    """In a word, what becomes of a hunk that is set aside: the group that reads it, or that none does."""
    if hunk.action == "read":
        return "seen" if index.is_seen(hunk) else index.group_of(hunk).id
    return hunk.action


def about_notice(notice: Notice, where: tuple[str, int | None]) -> str:
    """A notice with many places speaks of them all, which is said once."""
    return notice.message if where == (notice.path, notice.old_line or notice.line) else notice.kind.replace("_", " ")


def about_elided(elided: Elided, index: Index) -> Caption:
    fates = some(list(dict.fromkeys(_fate(hunk, index) for hunk in elided.hunks)))
    return Caption(f"{count(elided.lines, 'more line')}, {fates}", elided.hunks[0])


def _fate(hunk: Hunk, index: Index) -> str:
    match hunk.why:
        case None:
            return "seen" if index.is_seen(hunk) else f"read in {index.group_of(hunk).id}"
        case "move" if hunk.id in hunk.moved_with:
            return "changed only in indentation"
        case "move" if any(index.hunks[name].original for name in hunk.moved_with):
            return "read with their edits where they land"
        case "move":
            return "moved unchanged"
        case "removal":
            return "removed with it"
        case "copy":
            return "as in the original"
        case "repeat":
            return "repeated from elsewhere"
        case "format":
            return "layout only"
        case "generated":
            return "generated"
        case _:
            assert_never(hunk.why)


def about_fold(fold: Fold, index: Index) -> Caption:
    """How many hunks are folded, and why."""
    hunks, first = fold.hunks, fold.hunks[0]
    where, size = _where(hunks), count(lines_in(hunks), "line")
    if fold.is_seen:
        return Caption(f"{count(len(hunks), 'hunk')} already seen in {where}, {size}")
    match first.why:
        case "repeat":
            shown_by = [index.hunks[name] for name in dict.fromkeys(name for hunk in hunks for name in hunk.shown_by)]
            places = some([posixpath.basename(place_of(hunk)) for hunk in shown_by], NAMED_IN_A_HEADING)
            return Caption(f"{count(len(hunks), 'repeat')} of {places} in {where}", shown_by[0])
        case "move":
            return _about_move(hunks, index)
        case "format":
            return Caption(f"{count(len(hunks), 'hunk')} of layout only in {where}")
        case "removal":
            return Caption(f"{size} inside what is removed from {where}")
        case "copy":
            return Caption(f"{size} of {where} as in the original")
        case "generated" | None:
            changed = packages.in_file(index.plan.packages, first.path)
            about = f"{where}: generated, {size if lines_in(hunks) else first.note or 'no lines'}"
            return Caption(f"{about}, {packages.how_many(changed)}" if changed else about)
        case _:
            assert_never(first.why)


def packages_in(fold: Fold, index: Index) -> list[tuple[str, list[str]]]:
    """What changes in a lockfile is easier to read than its lines."""
    first = fold.hunks[0]
    return packages.listing(packages.in_file(index.plan.packages, first.path)) if first.action == "fold" else []


def about_withdrawal(gone: Withdrawn) -> str:
    scope = f" in {gone.scope}" if gone.scope else ""
    fates = [(gone.new_count, "added line", "gone"), (gone.old_count, "removed line", "back")]
    words = ", ".join(f"{count(number, noun)} {fate}" for number, noun, fate in fates if number)
    if gone.note:
        words = f"{words} ({gone.note})" if words else gone.note
    return f"Withdrawn from {place(gone.path, gone.line)}{scope}: {words}"


def _where(hunks: Sequence[Hunk]) -> str:
    paths = {hunk.path for hunk in hunks}
    return hunks[0].path if len(paths) == 1 else count(len(paths), "file")


def _about_move(hunks: Sequence[Hunk], index: Index) -> Caption:
    first = hunks[0]
    if not first.moved_with:
        if len(hunks) == 1:
            return Caption(f"{first.path}: {about_file(index.files[first.path])}, unchanged")
        return Caption(f"{count(len(hunks), 'file')} renamed, unchanged")
    if first.id in first.moved_with:
        return Caption(f"{count(lines_in(hunks), 'line')} of {_where(hunks)} changed only in indentation")
    other = index.hunks[first.moved_with[0]]
    old, new = (other, first) if first.new_count else (first, other)
    size = count(lines_in(hunks), "line")
    way = f"within {old.path}" if old.path == new.path else f"from {old.path} to {new.path}"
    if not {hunk.path for hunk in hunks} <= {old.path, new.path}:
        way = f"among {_where(hunks)}"
    names = some(list(dict.fromkeys(hunk.scope for hunk in hunks if hunk.scope and hunk.new_count)))
    return Caption(f"moved unchanged {way}, {size}" + (f": {names}" if names else ""))


RESOLVED_WIDTH = 60  # A resolved thread is one row.
MOST_DIFF_LINES = 12  # Beside a reply. A longer fix is better read in the plan, which shows it as new.


def comment_lines(comment: Comment) -> list[str]:
    """The first line names it."""
    body = [line.expandtabs(4) for line in lines_of(comment.body)]
    if comment.state == "resolved":
        by = f" by {comment.resolved_by}" if comment.resolved_by else ""
        return [] if comment.reply_to else [f"{comment.id} · resolved{by}: {shorten(' '.join(body), RESOLVED_WIDTH)}"]
    lines = [dotted(comment.id, *_facts(comment))]
    if comment.changed and not comment.reply_to:
        lines += (f"> {line.expandtabs(4)}" for line in comment.quote)
    lines += body
    if comment.suggestion is not None:
        lines.append("Suggestion:" if comment.suggestion else "Suggestion: remove these lines.")
        lines += (f"+ {line.expandtabs(4)}" for line in comment.suggestion.split("\n") if comment.suggestion)
    if comment.also_at:
        sites = [place(site.path, site.line) for site in comment.also_at]
        lines.append(f"Also at {count(len(sites), 'other site')}: {some(sites)}")
    if change := comment.code_change:
        lines.append(about_code_change(change))
        lines += (line.expandtabs(4) for line in change.diff[:MOST_DIFF_LINES])
        if rest := change.diff[MOST_DIFF_LINES:]:
            lines.append(f"and {count(len(rest), 'more line')}")
    return lines


def _facts(comment: Comment) -> list[str]:
    who = comment.author or ("you, posted" if comment.posted else "you, not sent" if comment.is_unsent else "you")
    if comment.reply_to:
        return [who, f"reply to {comment.reply_to}"]
    return [who, *about_lines_of(comment)]


def about_lines_of(comment: Comment) -> list[str]:
    if comment.state == "outdated":
        return ["outdated: what it was written on is gone"]
    facts = []
    if comment.line != comment.end_line:
        facts.append(f"lines {comment.line}-{comment.end_line}")
    if comment.changed:
        facts.append("the code has changed since")
    return facts
