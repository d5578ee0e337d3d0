"""The audit: a reply is a proposal, and only what it validly places is kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from differential.model.plan import Group


class Audited(NamedTuple):
    groups: list[Group]  # With the plan's ids, each at most once.
    missing: list[str]
    duplicated: list[str]
    hallucinated: list[str]  # As the backend wrote them.


def audit(proposed: Sequence[Group], ids: Mapping[str, str]) -> Audited:
    """`ids` leads from the ids of the request to those of the plan."""
    placed: set[str] = set()
    groups, duplicated, hallucinated = [], [], []
    for group in proposed:
        kept = []
        for written in group.class_ids:
            class_id = ids.get(written.upper())
            if class_id is None:
                hallucinated.append(written)
            elif class_id in placed:
                duplicated.append(class_id)
            else:
                placed.add(class_id)
                kept.append(class_id)
        if kept:
            groups.append(replace(group, class_ids=tuple(kept)))
    return Audited(groups, [name for name in ids.values() if name not in placed], duplicated, hallucinated)


def backfill(class_ids: Sequence[str]) -> list[Group]:
    if not class_ids:
        return []
    description = "Classes that the backend left out of every group."
    return [Group("Carried by no group", description, "Nothing has rated them.", "close", tuple(class_ids), True)]
