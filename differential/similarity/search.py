"""Search: split a query into sub-queries, rank the documents for each, and fuse the rankings."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from differential.similarity.words import stems

CORE_FROM = 5  # From this many significant words, the common ones start to drown the telling ones.
SPLIT_FROM = 9  # From this many, a query usually asks for several things.
MOST_SUB_QUERIES = 4
CORE_TERMS = 3
FUSION_K = 60

# BM25's usual constants: how soon repeats stop counting, and how much a long document is discounted.
SATURATION = 1.2
LENGTH_DISCOUNT = 0.75
USUAL_LENGTH = 100  # Words. A shorter document gains nothing, or a lone brace under the right heading would win.
HEADING_WORTH = 0.5  # Of a word in the text.

SHORTEST_ABBREVIATION = 4  # `auth` stands for "authentication"; `con` stands for too much.
ABBREVIATION_WORTH = 0.5  # Of the word itself.

_TERM = re.compile(r'"[^"]+"|`[^`]+`|\w+(?:(?:[-./\']|::|->)\w+)*|[,;]')
_CONNECTORS = frozenset(re.findall(r"\S+", ", ; and or but then also plus while when after before because unless so"))
_STOP_WORDS = _CONNECTORS | frozenset(
    re.findall(
        r"\S+",
        """a an the this that these those it its it's i we you my our me is are was were be been being am do does did
        has have had can could should would will may might of in on at to for from by with into about as if than
        there here where what which who whom whose why how where's what's any some""",
    )
)

Term = tuple[str, ...]  # The stems of a word, or of a compound such as `fetch_user`, which is matched whole.
Query = tuple[Term, ...]


class Document(NamedTuple):
    text: str
    heading: str = ""  # Where it stands, which many documents may share.
    weight: float = 1.0  # Scales its score.


class Match(NamedTuple):
    document: int
    score: float


def _clauses(query: str) -> list[list[Term]]:
    """The significant terms between connectors."""
    clauses: list[list[Term]] = [[]]
    for word in _TERM.findall(query):
        if word.lower() in _CONNECTORS:
            clauses.append([])
        elif word.lower() not in _STOP_WORDS and (term := tuple(stems(word.removesuffix("'s")))):
            clauses[-1].append(term)
    return [clause for clause in clauses if clause]


def terms_of(query: str) -> Query:
    """Stop words go, unless they are all there is: `if` and `while` are code too."""
    terms: list[Term] = list(chain.from_iterable(_clauses(query))) or [(word,) for word in stems(query)]
    return tuple(dict.fromkeys(terms))


def sub_queries(query: str, rarity: Callable[[Term], float]) -> list[Query]:
    """The whole query comes first. `rarity` picks the keyword core."""
    whole = terms_of(query)
    if len(whole) < CORE_FROM:
        return [whole] if whole else []
    clauses = _clauses(query)
    if len(whole) < SPLIT_FROM or len(clauses) <= 1:
        core = sorted(whole, key=rarity, reverse=True)[:CORE_TERMS]
        return [whole, tuple(term for term in whole if term in core)]
    while len(clauses) >= MOST_SUB_QUERIES:
        at = min(range(len(clauses) - 1), key=lambda at: len(clauses[at]) + len(clauses[at + 1]))
        clauses[at : at + 2] = [clauses[at] + clauses[at + 1]]
    return list(dict.fromkeys([whole, *(tuple(dict.fromkeys(clause)) for clause in clauses)]))


def fuse(rankings: Iterable[Sequence[int]]) -> list[Match]:
    """Reciprocal rank fusion. A tie goes to the document that an earlier ranking put higher."""
    scores: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for rank, document in enumerate(ranking, 1):
            scores[document] += 1 / (FUSION_K + rank)
    return sorted((Match(*pair) for pair in scores.items()), key=lambda match: -match.score)


def _spaced(words: Iterable[str]) -> str:
    """A form in which a run of words is found by substring search."""
    return f" {'  '.join(words)} "


class RankedIndex:
    """Ranks documents by BM25."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._texts: list[str] = []
        self._weights: list[float] = []
        self._under: dict[str, list[int]] = defaultdict(list)  # The documents under each heading.
        spaced = cache(lambda heading: _spaced(stems(heading)))
        for at, (text, heading, weight) in enumerate(documents):
            self._texts.append(_spaced(stems(text)))
            self._weights.append(weight)
            self._under[spaced(heading)].append(at)
        lengths = [max(1, text.count("  ") / USUAL_LENGTH) for text in self._texts]
        self._damping = [SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * length) for length in lengths]
        self._counts: dict[Term, dict[int, float]] = {}

    def search(self, query: str) -> list[Match]:
        return fuse(map(self._rank, sub_queries(query, self._rarity)))

    def line_scores(self, query: str, lines: Iterable[str]) -> list[float]:
        """How much of the query each line holds, to choose which lines of a match to show."""
        rarities = {term: self._rarity(term) for term in self._loosened(terms_of(query))}
        spaced = (_spaced(stems(line)) for line in lines)
        return [sum(rarity * min(1, _times(term, line)) for term, rarity in rarities.items()) for line in spaced]

    def _found(self, term: Term) -> dict[int, float]:
        """How often each document holds the term."""
        if term not in self._counts:
            start = " " + term[0][:SHORTEST_ABBREVIATION]
            counts = ((at, _times(term, text)) for at, text in enumerate(self._texts) if start in text)
            found = self._counts[term] = {at: times for at, times in counts if times}
            for heading, documents in self._under.items():
                if start in heading and (times := min(1, _times(term, heading))):
                    found.update({at: found.get(at, 0) + HEADING_WORTH * times for at in documents})
        return self._counts[term]

    def _rarity(self, term: Term) -> float:
        holders = len(self._found(term))
        return math.log(1 + len(self._texts) / holders) if holders else 0.0

    def _loosened(self, query: Query) -> Query:
        """A compound that stands nowhere is looked for by its words."""
        return tuple(part for term in query for part in ([term] if self._found(term) else zip(term)))

    def _rank(self, query: Query) -> list[int]:
        terms = self._loosened(query)
        # Neighbours in the query may be one name in the code: "retry timeout" is `retry_timeout`.
        pairs = [first + second for first, second in pairwise(terms)]
        scores: dict[int, float] = defaultdict(float)
        for term in (*terms, *pairs):
            rarity = self._rarity(term)
            for at, times in self._found(term).items():
                scores[at] += rarity * times / (times + self._damping[at])
        return sorted(scores, key=lambda at: (-scores[at] * self._weights[at], at))


def _times(term: Term, spaced: str) -> float:
    """How often a term stands in a text. For one word, an abbreviation or a longer form counts a little."""
    if times := spaced.count(_spaced(term)):
        return times
    word = term[0]
    if len(term) > 1 or len(word) < SHORTEST_ABBREVIATION or not word.isalpha():
        return 0
    shorter = (f" {word[:length]} " in spaced for length in range(SHORTEST_ABBREVIATION, len(word)))
    return ABBREVIATION_WORTH if f" {word}" in spaced or any(shorter) else 0
