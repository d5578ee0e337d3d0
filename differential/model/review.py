"""How far a review has got. It stands beside a plan, which is never changed once it is checked."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from differential.model.change import NEW, Span
from differential.model.kinds import HunkKind, Side
from differential.model.plan import Annotation, Hunk, Location, Plan, Since, Withdrawn
from differential.model.published import published, record

GENERATED = "generated lines"  # The note of a mark in a folded file.
NO_ENTRY = "000000"  # Of a file that does not exist.

# What a hunk of no lines changes. An empty file that comes or goes has only its mode to show for it.
Aspect = Literal["path", "mode", "entry"]
ASPECTS: dict[HunkKind, Aspect] = {
    "rename": "path",
    "mode": "mode",
    "empty": "mode",
    "binary": "entry",
    "submodule": "entry",
    "not_analysed": "entry",
}

# "outdated": it is open, but its lines are gone.
CommentState = Literal["open", "outdated", "resolved"]


@record
class CodeChange:
    """What has changed under a comment since it was written."""

    since: str = published("The id of that comment.")
    path: str | None = published("Null for a comment on the whole change.")
    diff: tuple[str, ...] = published("The edits in its lines or their context, as lines of a diff.", default=())
    other_lines: int = published("How many lines have changed further away in its file.", default=0)
    files: tuple[str, ...] = published("Those that it is about and that have changed at all.", default=())
    unchanged_sites: tuple[Location, ...] = published("Those of its `also_at` that are as they were.", default=())
    is_stale: bool = published("True if there are later edits, which the plan does not have.", default=False)


@record
class Comment:
    """A reviewer's comment, placed in the version of the change that is under review."""

    id: str = published("Such as c1. It is never used twice in one review.")
    path: str | None = published("Null for a comment on the whole change.")
    line: int | None = published("Counted from 1. Null for a comment on a file, and for one that is outdated.")
    end_line: int | None = published("The last line, which may be the first.")
    side: Side = published("Whose lines they are. Removed lines are the base's.")
    body: str = published("What it says.")
    state: CommentState = published("Whether it is still open.")
    suggestion: str | None = published("What should replace the lines, without a last line end.", default=None)
    quote: tuple[str, ...] = published("The lines as they were when it was written.", default=())
    changed: bool = published("True if the lines are no longer as quoted.", default=False)
    also_at: tuple[Location, ...] = published("The other sites of its exemplar, if it holds for them.", default=())
    author: str | None = published("Null for the reviewer's own. Others' cannot be edited.", default=None)
    reply_to: str | None = published("The id of the comment that starts its thread.", default=None)
    forge_id: str | None = published("The forge's name for its thread, once it is there.", default=None)
    posted: bool = published("True if it is on the forge.", default=False)
    resolved_by: str | None = published("The author who resolved it here, if not the reviewer.", default=None)
    is_unsent: bool = published("True if the reviewer has yet to send it to a waiting agent.", default=False)
    code_change: CodeChange | None = published("For a reply, what has changed under what it answers.", default=None)
    key: str = ""  # Random. It is posted with the comment, so that a retry finds it.
    has_unposted_state: bool = False  # It starts a thread of the forge that the reviewer has resolved or reopened here.


@record
class Delivery:
    """What the reviewer has sent to an agent that waits."""

    approved: bool = published("True only if the change is still as it was approved.")
    commit: str | None = published("The commit that was approved. Null for uncommitted work, and with no approval.")
    changed_since_approval: tuple[str, ...] = published("The files that make an approval void.")
    left_out_files: int = published("How many files `--path` kept out of what was approved.")
    comments: tuple[Comment, ...] = published("The open threads in which something was sent.")


class ReviewState(NamedTuple):
    seen: frozenset[str] = frozenset()  # Hunk ids.
    since: Since | None = None
    comments: tuple[Comment, ...] = ()  # In the order of their places. Replies follow the comment that they answer.
    withdrawn: tuple[Withdrawn, ...] = ()  # Changes that were seen and are no longer made, until they are marked.
    altered: frozenset[str] = frozenset()  # Skipped and generated hunks that have changed since their file was marked.
    stale: tuple[str, ...] = ()  # The files that are no longer as planned.
    approved: bool = False  # This very version, for an agent that waits.
    uncollected: bool = False  # Something was sent that no agent has picked up.
    dismissed: frozenset[Annotation] = frozenset()


NOT_STARTED = ReviewState()


def with_state(plan: Plan, state: ReviewState) -> Plan:
    """A copy with the review's state in it, since JSON gives all as one object."""
    hunks = tuple(replace(hunk, seen=True) if hunk.id in state.seen else hunk for hunk in plan.hunks)
    return replace(without_dismissed(plan, state), hunks=hunks, since=state.since, withdrawn=state.withdrawn)


def without_dismissed(plan: Plan, state: ReviewState) -> Plan:
    return replace(plan, annotations=tuple(each for each in plan.annotations if each not in state.dismissed))


class Mark(NamedTuple):
    """Some lines of one version of a file, which the reviewer has finished with. See spec/storage.md."""

    review: str
    path: str
    base: str  # The hashes of the file's two texts.
    head: str
    span: Span = Span(0, 0, 0, 0)
    scope: str = ""
    read: bool = True  # False if it was skipped or folded, on evidence that a push can take away.
    step: int = 0  # Which `mark` command made it.
    commit: str = ""  # The head of the change, or for uncommitted work the commit that was checked out.
    is_committed: bool = True
    kind: HunkKind = "text"
    before: str = ""  # For a hunk of no lines, what the file had: a path, a mode or a tree entry.
    after: str = ""
    mode: str = ""  # Of the new file. Empty if an earlier release made the mark.
    note: str | None = None
    retires: Sequence[Sequence[int]] = ()  # The lines of earlier marks that it stands in for: id, side, start, stop.
    id: int = 0


class ChangedFile(NamedTuple):
    """A file as it is in the version under review. One that has left the change has no hunks."""

    path: str
    base: bytes
    head: bytes
    hunks: Sequence[Hunk] = ()
    old_path: str | None = None
    entries: tuple[str, str] = (NO_ENTRY, NO_ENTRY)  # The mode and id of either side, as a tree has them.

    @property
    def exists(self) -> bool:
        return self.entries[NEW] != NO_ENTRY

    @property
    def modes(self) -> tuple[str, str]:
        old, new = (entry.partition(" ")[0] for entry in self.entries)
        return old, new

    def change_in(self, aspect: Aspect) -> tuple[str, str]:
        if aspect == "path":
            return self.old_path or self.path, self.path if self.exists else ""
        return self.modes if aspect == "mode" else self.entries

    def mark_on(self, hunk: Hunk, version: Mark) -> Mark:
        """`version` has what all the marks of this file share."""
        mark = version._replace(kind=hunk.kind, mode=self.modes[NEW])
        if hunk.kind in ASPECTS:
            before, after = self.change_in(ASPECTS[hunk.kind])
            return mark._replace(before=before, after=after, note=hunk.note)
        return mark._replace(span=hunk.span, scope=hunk.scope or "", note=GENERATED if hunk.action == "fold" else None)


FileAt = Callable[[str], ChangedFile | None]  # By path. None if the plan lacks it.


class Lineage(NamedTuple):
    """What tells a review from any other, through all the versions of its change."""

    branch: str = ""
    request: str = ""  # Its URL, or else its name.
    request_branch: str = ""  # What the forge calls the request's branch.
    birth: str = ""  # Git's record of when the branch was made, if it has one.
    branch_tip: str = ""  # As it was last planned by the branch's name.
    fork: str = ""  # Where the change leaves its target.
    tip: str = ""
    stamps: Sequence[str] = ()  # The date and subject of each commit, which a rebase keeps. The tip's is first.
    paths: Sequence[str] = ()  # Those that the commits change.
    commits: Sequence[str] = ()  # All that were ever in a plan of it.
    joined_to: str = ""  # The review that it turned out to be, and that now has all its work.
