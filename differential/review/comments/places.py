"""From what the user typed to the place of a comment."""

import re
from difflib import get_close_matches

from differential.errors import UsageError
from differential.git.repository import Repository
from differential.model.change import NEW
from differential.model.kinds import Side
from differential.review.comments.changes import WHOLE_CHANGE, Place
from differential.review.files import Files
from differential.review.last import Review
from differential.review.select import paths_named, select

_LINES = re.compile(r"(.+):(\d{1,12})(?:-(\d{1,12}))?", re.DOTALL)


def place_named(repository: Repository, review: Review, target: str | None, *, base: bool = False) -> Place:
    """Any file of the repository may be named, since a change can be wrong by what it leaves alone."""
    if target is None:
        if base:
            raise UsageError("--base needs a line number.", "Give one as PATH:LINE.")
        return WHOLE_CHANGE
    if re.fullmatch(r"h\d+", target, re.IGNORECASE) and (found := select(review.plan, target)).kind == "hunk":
        [hunk] = found.hunks
        if hunk.old_count and (base or not hunk.new_count):
            return Place(hunk.path, hunk.old_start, hunk.old_start + hunk.old_count - 1, "base")
        return Place(hunk.path, hunk.new_start, hunk.new_start + hunk.new_count - 1) if hunk.size else Place(hunk.path)
    files = Files(repository, review)
    spellings: list[tuple[str, int | None, int | None]] = [(target, None, None)]
    if lines := _LINES.fullmatch(target):
        spellings = [(lines[1], int(lines[2]), int(lines[3] or lines[2])), *spellings]
    for name, line, last in spellings:
        for path in paths_named(name, repository.directory, repository.work_tree):
            path = path if path in files.planned else files.renamed.get(path, path)
            if files.text(path, NEW) is not None:
                is_deleted = path in files.planned and files.planned[path].status == "deleted"
                side: Side = "base" if is_deleted or (base and line) else "head"
                return Place(path, line, last, side)
    name = spellings[0][0]
    near = [path for path in files.planned if path.endswith(f"/{name}")] or get_close_matches(name, files.planned, 1)
    hint = (
        f"Did you mean {near[0]}?"
        if near
        else "Give PATH:LINE, a hunk (h0) or a file. The comment's text goes after -m."
    )
    raise UsageError(f"The last plan, {review.plan.source.description}, has no file '{name}'.", hint)
