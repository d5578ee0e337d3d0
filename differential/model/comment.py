"""A reviewer's comment, placed in the version of the change that is under review."""

from typing import Literal

from pydantic import Field

from differential.model.plan import Location, Model

# "outdated": it is open, but its lines are gone.
CommentState = Literal["open", "outdated", "resolved"]
Side = Literal["base", "head"]


class Comment(Model):
    id: str  # "c1", "c2", …, never used twice in one review.
    path: str | None  # None for a comment on the whole change.
    line: int | None  # One-based. None for a comment on a file, and for one that is outdated.
    end_line: int | None  # The last line, which may be the first.
    side: Side  # Whose lines they are. Removed lines are the base's.
    body: str
    state: CommentState
    suggestion: str | None = None  # What should stand in place of the lines, without a last line end.
    quote: tuple[str, ...] = ()  # The lines as they were when it was written.
    changed: bool = False  # The lines are no longer as quoted.
    also_at: tuple[Location, ...] = ()  # The other sites, for a comment that holds for all the sites of an exemplar.
    author: str | None = None  # None for the reviewer's own. Others come from the forge, and cannot be edited.
    reply_to: str | None = None  # The id of the comment that starts its thread.
    forge_id: str | None = None  # The forge's name for its thread, once it is there.
    posted: bool = False
    key: str = Field(default="", exclude=True)  # Random. It is posted with the comment, so that a retry finds it.
