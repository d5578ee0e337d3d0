"""The gate: classes that are read closely, whatever a backend said."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from differential.model.classification import Classification
from differential.model.kinds import Hold
from differential.model.plan import Group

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
