"""Generated files: they go straight to the noise tier, and no backend sees them."""

import posixpath
from collections import defaultdict

from differential.model.classification import Classification
from differential.model.plan import Group, ShapeClass
from differential.text import count

# More names than this no longer fit a row of the text view.
NAMED_PLACES = 3


def offered_classes(classification: Classification) -> list[ShapeClass]:
    return [shape for shape in classification.classes.values() if shape.kind != "generated"]


def noise_groups(classification: Classification) -> list[Group]:
    folded = [shape for shape in classification.classes.values() if shape.kind == "generated"]
    if not folded:
        return []
    paths = [shape.hunks[0].path for shape in folded]
    description = "Generated files, which are not verified."
    reason = "The target branch's rules say that these files are generated."
    return [Group(_label(paths), description, reason, "noise", tuple(shape.id for shape in folded))]


def _label(paths: list[str]) -> str:
    """Such as "uv.lock, api/client/ (7 files)"."""
    by_top: dict[str, list[str]] = defaultdict(list)
    for path in sorted(set(paths), key=lambda path: ("/" in path, path)):
        by_top[path.split("/")[0]].append(path)
    names = [
        inside[0] if len(inside) == 1 else f"{posixpath.commonpath(inside)}/ ({count(len(inside), 'file')})"
        for inside in by_top.values()
    ]
    more = f" and {len(names) - NAMED_PLACES} more" if len(names) > NAMED_PLACES else ""
    return ", ".join(names[:NAMED_PLACES]) + more
