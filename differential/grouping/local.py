"""The `local` grouper: no model and no network."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence

from differential.classes import Classification, Group, ShapeClass
from differential.plan import Effort


def group_locally(offered: Sequence[ShapeClass], classification: Classification) -> list[Group]:
    members: dict[tuple[str, Effort], list[str]] = defaultdict(list)
    for shape in offered:
        folder = posixpath.dirname(classification.change.files[shape.hunks[0].file].path) or "the top folder"
        if not shape.hold and any(hunk.why for hunk in shape.hunks):
            members[shape.summary or "Repeated edits", "skim"].append(shape.id)
        elif not shape.hold and all(hunk.prose for hunk in shape.hunks):
            members["Docs and comments", "skim"].append(shape.id)
        else:
            members[f"Edit {folder}", "close"].append(shape.id)
    reasons = {"close": "Each edit is a decision of its own.", "skim": "Only what is new is read."}
    return [Group(label, "", reasons[effort], effort, tuple(ids)) for (label, effort), ids in members.items()]
