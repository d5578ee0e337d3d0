"""The hunks of a plan or of a classification, as passages."""

from collections import defaultdict
from collections.abc import Container

from differential.classes import Classification
from differential.review.last import Review
from differential.review.passages import Passage, Piece, passages_of

# A move or a fold rests on something outside the hunk, which a push can take away. Its text was never read.
_UNREAD = ("move", "generated")


def describe_plan(review: Review, paths: Container[str] | None = None) -> dict[str, Passage]:
    """By hunk id, as they stand for someone who has read the whole plan."""
    files: dict[str, list[Piece]] = defaultdict(list)
    for hunk in review.plan.hunks:
        if paths is None or hunk.path in paths:
            files[hunk.path].append(Piece(hunk.id, hunk.scope or "", hunk.span, hunk.digest, hunk.why not in _UNREAD))
    found: dict[str, Passage] = {}
    for path, pieces in files.items():
        found |= passages_of(path, *review.texts[path], pieces)
    return found


def describe_classification(classification: Classification, paths: Container[str] | None = None) -> dict[str, Passage]:
    changed = classification.change.files
    files: dict[int, list[Piece]] = defaultdict(list)
    for hunk in classification.hunks:
        if paths is None or changed[hunk.file].path in paths:
            files[hunk.file].append(Piece(hunk.id, hunk.scope, hunk.span, hunk.digest, hunk.why not in _UNREAD))
    found: dict[str, Passage] = {}
    for index, pieces in files.items():
        found |= passages_of(changed[index].path, changed[index].old.data, changed[index].new.data, pieces)
    return found
