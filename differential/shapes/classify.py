"""Classify: cut a change into hunks, and bucket them into shape classes."""

from collections.abc import Callable, Sequence

from differential.change import Change, Occurrence, Rules, Span
from differential.classes import Classification, Hunk, ShapeClass, Standing
from differential.shapes.roles import role_of
from differential.similarity.hashing import canonical_hash

Search = Callable[[Sequence[str]], list[Occurrence]]


def classify(change: Change, rules: Rules, search: Search) -> Classification:
    """Each of git's hunks is a class of its own, so everything is read."""
    hunks: list[Hunk] = []
    for index, file in enumerate(change.files):
        for span in file.spans or [Span(0, 0, 0, 0)]:
            old, new = file.old.lines[span.old_start : span.old_stop], file.new.lines[span.new_start : span.new_stop]
            digest = canonical_hash((file.path, old, new))
            hunks.append(Hunk(f"h{len(hunks)}", index, "text" if span.size else "binary", span, digest))
    classes = {f"C{n}": ShapeClass(f"C{n}", "unique", (hunk,), hunk) for n, hunk in enumerate(hunks)}
    roles = tuple(role_of(file.path) for file in change.files)
    return Classification(change, (Standing(),) * len(roles), roles, tuple(hunks), classes, ())
