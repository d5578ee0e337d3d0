"""Where on the forge each comment goes: in a thread, on lines, on a file, or else in the review's body."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from differential.forges.patches import Patch, PatchLine, patch_lines
from differential.forges.protocol import Forge
from differential.forges.reviews import Draft, RequestState
from differential.model.change import NEW, OLD
from differential.model.comment import Comment
from differential.model.kinds import CONTEXT
from differential.review.last import Review
from differential.review.linemap import differences
from differential.review.submit_text import in_place
from differential.text import decode, split_lines


class Entry(NamedTuple):
    """What is to be said in one thread. It goes as one note, since GitLab takes only one draft for each thread."""

    comments: tuple[Comment, ...]
    draft: Draft | None  # None for the body.


def unposted(comments: Sequence[Comment]) -> list[tuple[Comment, ...]]:
    """By thread. Resolving a comment before it is posted withdraws it, but a reply to a posted one is always meant."""
    threads: dict[str, list[Comment]] = {}
    for comment in comments:
        threads.setdefault(comment.reply_to or comment.id, []).append(comment)
    wanted = (thread for thread in threads.values() if thread[0].posted or thread[0].state != "resolved")
    return [new for thread in wanted if (new := tuple(comment for comment in thread if not comment.posted))]


class Places:
    def __init__(self, review: Review, forge: Forge, patches: Iterable[Patch]) -> None:
        """`patches` is read only as far as the comments need."""
        self._review, self._forge = review, forge
        self._old_paths = {file.path: file.old_path or file.path for file in review.plan.files}
        self._unread = iter(patches)
        self._read: list[Patch] = []

    def entry(self, comments: tuple[Comment, ...], state: RequestState) -> Entry:
        first = comments[0]
        if first.reply_to:
            thread = next((thread for thread in state.threads if thread.id == first.forge_id), None)
            return Entry(comments, thread and Draft(in_place(comments, None), thread))
        if not first.path or first.state == "outdated" or not (patch := self._patch(first.path, first.side)):
            return Entry(comments, None)
        if first.line is None:
            return Entry(comments, Draft(in_place(comments, None), patch=patch))
        numbers = range(first.line, (first.end_line or first.line) + 1)
        if not (ends := self._ends(patch, first.path, first.side, numbers)):
            return Entry(comments, None)
        return Entry(comments, Draft(in_place(comments, self._forge.suggestion_tag(len(numbers))), None, patch, ends))

    def _patch(self, path: str, side: str) -> Patch | None:
        """By the name on that side, as the forge may pair renamed files otherwise than the plan does."""

        def fits(patch: Patch) -> bool:
            return patch.path == path if side == "head" else patch.old_path == self._old_paths.get(path, path)

        if found := next(filter(fits, self._read), None):
            return found
        for patch in self._unread:
            self._read.append(patch)
            if fits(patch):
                return patch
        return None

    def _ends(self, patch: Patch, path: str, side: str, numbers: range) -> tuple[PatchLine, PatchLine] | None:
        """None unless one hunk shows all of the lines."""
        old, new = self._review.texts[path] if path in self._old_paths else (b"", b"")
        # A diff that the forge finds too long to send is likely to be ours. If it is not, the forge will say no.
        shown = patch_lines(patch.text or _unified(old, new))
        if side == "head":
            lines = [line for line in shown if line.sign != "-" and line.new in numbers]
        else:
            # The plan's base need not be the request's, as in a plan of its last commit.
            planned = {number: decode(text).strip() for number, text in enumerate(split_lines(old), 1)}
            lines = [line for line in shown if line.sign != "+" and line.old in numbers]
            lines = [line for line in lines if line.text.strip() == planned.get(line.old)]
        return (lines[0], lines[-1]) if len(lines) == len(numbers) and lines[0].hunk == lines[-1].hunk else None


def _unified(old: bytes, new: bytes) -> str:
    """The hunks that git would show."""
    before, after = ([decode(line).removesuffix("\n") for line in split_lines(text)] for text in (old, new))
    rows: list[str] = []
    done = 0  # Old lines.
    for span in differences(old, new):
        if not rows or span.old_start - done > 2 * CONTEXT:
            rows += [f" {line}" for line in before[done : done + CONTEXT]] if rows else []
            done = max(span.old_start - CONTEXT, 0)
            rows.append(f"@@ -{done + bool(before)} +{done + span.new_start - span.old_start + bool(after)} @@")
        rows += [f" {line}" for line in before[done : span.old_start]]
        rows += [f"-{before[at]}" for at in span.on(OLD)] + [f"+{after[at]}" for at in span.on(NEW)]
        done = span.old_stop
    return "\n".join([*rows, *(f" {line}" for line in before[done : done + CONTEXT])])
