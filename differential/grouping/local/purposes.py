"""A purpose is the parts and topics that seem to be one piece of work, whatever their tiers and their size."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from differential.grouping.local.affinity import Pulls, pulls_by_evidence
from differential.grouping.local.clusters import join
from differential.grouping.local.parts import Part, part_of
from differential.grouping.local.topics import Topic
from differential.grouping.symbols import Symbols
from differential.model.classes import Classification

WEAKEST_PULL = 0.04  # Half of what joins close files: a sweep or a page of docs has fewer words to go by.
SHARED_FILES = 1.0  # Times the cosine of the two sets of files.
MOST_MEMBERS = 150  # A larger change has more purposes than a plan has rows, and is divided by kind and place.


class Purpose(NamedTuple):
    parts: list[int]  # Positions among the parts.
    topics: list[int]  # Positions among the topics.


def purposes_of(
    parts: Sequence[Part], topics: Sequence[Topic], symbols: Symbols, classification: Classification
) -> list[Purpose]:
    """Empty where the change is too large to tell."""
    if len(parts) + len(topics) > MOST_MEMBERS:
        return []
    members = [*parts, *(part_of(topic.files.most_common(1)[0][0], topic.classes, classification) for topic in topics)]
    evidence = [*pulls_by_evidence(members, symbols, classification).values(), _shared_files(parts, topics)]
    return [
        Purpose([at for at in found if at < len(parts)], [at - len(parts) for at in found if at >= len(parts)])
        for found in join([0] * len(members), evidence, room=0, weakest=WEAKEST_PULL)
    ]


def _shared_files(parts: Sequence[Part], topics: Sequence[Topic]) -> Pulls:
    files = [*([part.file] for part in parts), *(list(topic.files) for topic in topics)]
    holders: dict[int, list[int]] = defaultdict(list)
    for at, held in enumerate(files):
        for file in held:
            holders[file].append(at)
    shared = Counter(pair for found in holders.values() for pair in combinations(found, 2))
    return {
        (first, second): SHARED_FILES * number / math.sqrt(len(files[first]) * len(files[second]))
        for (first, second), number in shared.items()
    }
