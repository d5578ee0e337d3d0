"""The comments of a review: where they stand, how they are kept, and what can be done to them."""

from differential.review.comments.changes import (
    WHOLE_CHANGE,
    Place,
    add_reply,
    delete_comment,
    edit_comment,
    lines_at,
    list_comments,
    load_submission,
    other_reviews,
    record_posted,
    resolve_comment,
    save_submission,
    store_threads,
)

__all__ = [
    "WHOLE_CHANGE",
    "Place",
    "add_reply",
    "delete_comment",
    "edit_comment",
    "lines_at",
    "list_comments",
    "load_submission",
    "other_reviews",
    "record_posted",
    "resolve_comment",
    "save_submission",
    "store_threads",
]
