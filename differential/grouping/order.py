"""The reading order, among groups and inside them."""

from collections.abc import Sequence

from differential.classes import Classification, Group, Ordering

_TIERS = ("close", "skim", "noise")


def order(groups: Sequence[Group], classification: Classification) -> Ordering:
    ordered = sorted(groups, key=lambda group: (_TIERS.index(group.effort), group.backfill))
    members = [[hunk for name in group.class_ids for hunk in classification.classes[name].hunks] for group in ordered]
    return Ordering(tuple(ordered), tuple(tuple(sorted(hunks, key=lambda h: int(h.id[1:]))) for hunks in members))
