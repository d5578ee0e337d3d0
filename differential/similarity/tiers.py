"""Two tiers of likeness: equal keys merge; a high cosine only nominates."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

FEWEST_DOCUMENTS = 5  # With fewer, every token looks rare and IDF says nothing.
NOMINATING_COSINE = 0.5  # Half of the weight is shared.
RARE_SHARE = 0.1  # A token in at most a tenth of the documents tells them apart.


def merge_equal(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Tier 0: the items with equal keys, in order of first sight. An empty key never merges."""
    merged: dict[Hashable, list[Item]] = {}
    for item in items:
        merged.setdefault(key(item) or object(), []).append(item)
    return list(merged.values())


class Likeness(NamedTuple):
    nominated: bool
    vetoed_by: frozenset[str]  # Rare tokens that only one of the pair holds: it is not the same thing.


class Corpus:
    """Tier 1: TF-IDF over documents of tokens."""

    def __init__(self, documents: Iterable[Iterable[str]]) -> None:
        self.size = 0
        self.frequency: Counter[str] = Counter()
        for document in documents:
            self.size += 1
            self.frequency.update(set(document))

    @property
    def usable(self) -> bool:
        return self.size >= FEWEST_DOCUMENTS

    def idf(self, token: str) -> float:
        return math.log((1 + self.size) / (1 + self.frequency[token])) + 1

    def is_rare(self, token: str) -> bool:
        return self.frequency[token] <= max(1, RARE_SHARE * self.size)

    def vector(self, tokens: Iterable[str]) -> dict[str, float]:
        """Of unit length, or empty."""
        weights = {token: times * self.idf(token) for token, times in Counter(tokens).items()}
        length = math.hypot(*weights.values())
        return {token: weight / length for token, weight in weights.items()}

    def cosine(self, first: Iterable[str], second: Iterable[str]) -> float:
        other = self.vector(second)
        return sum(weight * other.get(token, 0.0) for token, weight in self.vector(first).items())

    def compare(self, first: Sequence[str], second: Sequence[str]) -> Likeness:
        if not self.usable:
            return Likeness(False, frozenset())
        rare = frozenset(filter(self.is_rare, set(first) ^ set(second)))
        return Likeness(self.cosine(first, second) >= NOMINATING_COSINE, rare)
