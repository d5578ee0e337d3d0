"""Joining groups of one purpose that came from different requests."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from differential.grouping.backends.connection import Connection
from differential.grouping.llm.asking import Asker
from differential.grouping.llm.batches import pack
from differential.grouping.llm.question import MERGE, Context, Entry
from differential.masking import Secrets
from differential.model.classes import Classification, Group
from differential.similarity.tiers import merge_equal
from differential.text import printable, shorten

LONGEST_DESCRIPTION = 160


def join_equal(groups: Sequence[Group]) -> list[Group]:
    """Those with one label and one effort. A skim group never takes in a close one."""
    same = merge_equal(groups, lambda group: (group.effort, " ".join(group.label.casefold().rstrip(".").split())))
    return [_joined(members[0], members) for members in same]


def join_alike(
    groups: Sequence[Group], classification: Classification, secrets: Secrets, connection: Connection, asker: Asker
) -> list[Group]:
    """Those that the backend, shown only their labels and folders, says have one purpose."""
    by_id = {str(number): group for number, group in enumerate(groups)}
    # Sorted, so that like labels share a request if there are too many for one.
    ordered = sorted(by_id, key=lambda name: (by_id[name].effort, by_id[name].label.casefold()))
    entries = secrets.masked([_entry(name, by_id[name], classification) for name in ordered])
    for answer in asker.ask(pack(MERGE, Context(), entries, connection), "Merging groups"):
        for proposal in answer.audited.groups:
            for names in merge_equal(sorted(proposal.class_ids, key=int), lambda name: by_id[name].effort):
                if len(names) > 1:
                    members = [by_id[names[0]], *map(by_id.pop, names[1:])]
                    by_id[names[0]] = _joined(proposal, members)
    return join_equal(list(by_id.values()))


def _joined(words: Group, members: Sequence[Group]) -> Group:
    class_ids = tuple(class_id for group in members for class_id in group.class_ids)
    return words._replace(effort=members[0].effort, class_ids=class_ids)


def _entry(name: str, group: Group, classification: Classification) -> Entry:
    files = (classification.classes[class_id].hunks[0].path for class_id in group.class_ids)
    folder = Counter(posixpath.dirname(file) for file in files).most_common(1)[0][0]
    lines = (f"{group.label} (in {printable(folder)}/)", shorten(group.description, LONGEST_DESCRIPTION))
    return Entry(name, f"Effort {group.effort}", lines)
