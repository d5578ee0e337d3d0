"""The gate: the tiers that no backend decides. Held classes are read closely, and generated files are noise."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from differential.model.classification import Classification
from differential.model.kinds import Hold
from differential.model.plan import Group, ShapeClass
from differential.text import count

_GATES: dict[Hold, tuple[str, str, str]] = {
    "rules": (
        "Changes to the review rules",
        "Edits to the files that say what is generated and what is always read.",
        "Once merged, they decide what later plans fold.",
    ),
    "odd_one_out": (
        "Odd ones out",
        "Sites that resemble a sweep but differ from it.",
        "A mistake in a sweep is easily taken for one more repeat.",
    ),
    "notice": (
        "Edits with a notice",
        "Edits that a notice is about.",
        "A mistake that is made many times is still a mistake.",
    ),
    "major_upgrade": (
        "Major upgrades",
        "Packages that move to another major version.",
        "A major version may break its users.",
    ),
    "rewritten": (
        "Modified during move",
        "Files that were renamed and rewritten at once.",
        "Under 95% similarity a rename is a rewrite.",
    ),
    "always_close": (
        "Always read closely",
        "Files that an always_close rule names.",
        "The rules ask for every hunk in them to be read.",
    ),
}

# More names than this no longer fit a row of the text view.
NAMED_PLACES = 3


def gate(groups: Sequence[Group], classification: Classification) -> list[Group]:
    """Pull each held class out of its skim group, into a close group named after the hold."""
    kept: list[Group] = []
    pulled: dict[Hold, list[str]] = defaultdict(list)
    for group in groups:
        staying = []
        for class_id in group.class_ids:
            hold = classification.classes[class_id].hold
            if hold and group.effort != "close":
                pulled[hold].append(class_id)
            else:
                staying.append(class_id)
        if staying:
            kept.append(replace(group, class_ids=tuple(staying)))
    return [Group(*words, "close", tuple(pulled[hold])) for hold, words in _GATES.items() if hold in pulled] + kept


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
