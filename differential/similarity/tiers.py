"""Two tiers of likeness: equal keys merge; a high cosine only nominates."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")
Token = TypeVar("Token", bound=Hashable)

FEWEST_DOCUMENTS = 5  # With fewer, every token looks rare and IDF says nothing.
NOMINATING_COSINE = 0.5  # Half of the weight is shared.
RARE_SHARE = 0.1  # A token in at most a tenth of the documents tells them apart.


def merge_equal(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Tier 0: the items with equal keys, in order of first sight. An empty key never merges."""
    merged: dict[Hashable, list[Item]] = {}
    for item in items:
        merged.setdefault(key(item) or object(), []).append(item)
    return list(merged.values())


class Nomination(NamedTuple, Generic[Token]):
    nominated: bool
    vetoed_by: frozenset[Token]  # Rare tokens that only one of the pair holds: it is not the same thing.


class Corpus(Generic[Token]):
    """Tier 1: TF-IDF over documents of tokens."""

    def __init__(self, documents: Iterable[Iterable[Token]]) -> None:
        self.size = 0
        self.frequency: Counter[Token] = Counter()
        for document in documents:
            self.size += 1
            self.frequency.update(set(document))

    def absorb(self, size: int, frequency: Counter[Token]) -> None:
        """Documents that were counted elsewhere."""
        self.size += size
        self.frequency.update(frequency)

    @property
    def usable(self) -> bool:
        return self.size >= FEWEST_DOCUMENTS

    def idf(self, token: Token) -> float:
        return math.log((1 + self.size) / (1 + self.frequency[token])) + 1

    def is_rare(self, token: Token) -> bool:
        return self.frequency[token] <= max(1, RARE_SHARE * self.size)

    def vector(self, tokens: Iterable[Token]) -> dict[Token, float]:
        """Of unit length, or empty."""
        weights = {token: times * self.idf(token) for token, times in Counter(tokens).items()}
        length = math.hypot(*weights.values())
        return {token: weight / length for token, weight in weights.items()}

    def cosine(self, first: Iterable[Token], second: Iterable[Token]) -> float:
        other = self.vector(second)
        return sum(weight * other.get(token, 0.0) for token, weight in self.vector(first).items())

    def compare(self, first: Sequence[Token], second: Sequence[Token]) -> Nomination[Token]:
        if not self.usable:
            return Nomination(False, frozenset())
        rare = frozenset(filter(self.is_rare, set(first) ^ set(second)))
        return Nomination(self.cosine(first, second) >= NOMINATING_COSINE, rare)


def sharing_a_key(keys: Iterable[Sequence[Hashable]]) -> list[list[int]]:
    """The positions that are joined by any chain of shared keys."""
    leader: list[int] = []

    def leader_of(at: int) -> int:
        while leader[at] != at:
            leader[at] = leader[leader[at]]
            at = leader[at]
        return at

    first_with: dict[Hashable, int] = {}
    for at, own in enumerate(keys):
        leader.append(at)
        for key in own:
            if (first := first_with.setdefault(key, at)) != at:
                leader[leader_of(at)] = leader_of(first)
    members: dict[int, list[int]] = defaultdict(list)
    for at in range(len(leader)):
        members[leader_of(at)].append(at)
    return list(members.values())
