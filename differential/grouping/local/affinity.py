"""How strongly two parts belong together. A pull of 1 is as sure as a function and its only caller."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from differential.grouping.local.parts import Part
from differential.grouping.paths import subject_of, tested_files
from differential.grouping.uses import Use
from differential.model.classification import Classification
from differential.similarity.tiers import Corpus
from differential.text import split_lines

Pulls = dict[tuple[int, int], float]  # By two positions among the parts, the lower first.

# The strengths follow how often such pairs came from one commit in the tuning sample of bench/grouping.py.
SYMBOL = 1.0  # 95%.
NAMESAKE = 2.0  # 98%: a test and its subject, or a header and its source.
WORDS = 2.0  # Times the cosine: 53% at 0.05, and 90% from 0.4.
CHANCE_COSINE = 0.02  # Below this, no more often than any two files.

MOST_HOLDERS = 12  # Beyond this, each is compared with the next alone, which keeps the work linear.
SAMPLED_LINES = 100  # Of a part, which is enough to tell what it is about.
SAMPLED_BYTES = 20_000  # For minified lines.

_WORD = re.compile(rb"\w+")


def pulls_by_evidence(parts: Sequence[Part], uses: Sequence[Use], classification: Classification) -> list[Pulls]:
    namesakes = dict.fromkeys(_namesakes(parts, classification), NAMESAKE)
    return [_symbols(parts, uses), namesakes, _words(parts, classification)]


def _pairs(holders: Collection[int]) -> Iterable[tuple[int, int]]:
    return pairwise(holders) if len(holders) > MOST_HOLDERS else combinations(holders, 2)


def _positions(parts: Sequence[Part]) -> dict[str, int]:
    return {part.path: at for at, part in enumerate(parts)}


def _symbols(parts: Sequence[Part], uses: Sequence[Use]) -> Pulls:
    """A name that many files use pulls less on each."""
    position = _positions(parts)
    users: dict[tuple[str, int], set[int]] = defaultdict(set)
    part_of = {hunk.id: at for at, part in enumerate(parts) for hunk in part.hunks}
    for use in uses:
        at, home = part_of.get(use.user.id), position.get(use.definer.path)
        if at is not None and home is not None and at != home:
            users[use.symbol, home].add(at)
    pulls: Pulls = defaultdict(float)
    for (_, home), found in users.items():
        for user in found:
            pulls[min(home, user), max(home, user)] += SYMBOL / len(found)
    # The tenth name that two files share says less than the first.
    return {pair: math.sqrt(pull) for pair, pull in pulls.items()}


def _namesakes(parts: Sequence[Part], classification: Classification) -> Iterator[tuple[int, int]]:
    position = _positions(parts)
    for test, subject in tested_files(classification).items():
        if test in position and subject in position:
            yield min(position[test], position[subject]), max(position[test], position[subject])
    named: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, part in enumerate(parts):
        named[part.path.rpartition("/")[0], subject_of(part.path) or part.path].append(at)
    for found in named.values():
        yield from _pairs(found)


def _words(parts: Sequence[Part], classification: Classification) -> Pulls:
    documents = [_changed_words(part, classification) for part in parts]
    corpus = Corpus(documents)
    holders: dict[bytes, dict[int, float]] = defaultdict(dict)
    for at, document in enumerate(documents):
        for word, weight in corpus.vector(document).items():
            holders[word][at] = weight
    cosines: Pulls = defaultdict(float)
    for weights in holders.values():
        for first, second in _pairs(weights):
            cosines[first, second] += weights[first] * weights[second]
    return {pair: WORDS * (cosine - CHANCE_COSINE) for pair, cosine in cosines.items() if cosine > CHANCE_COSINE}


def _changed_words(part: Part, classification: Classification) -> list[bytes]:
    """The words that came or went, in strings and data as well as in code."""
    old: list[bytes] = []
    new: list[bytes] = []
    for hunk in part.hunks:
        file = classification.change.files[hunk.path]
        old += split_lines(file.old.text(*hunk.span[:2]))[:SAMPLED_LINES]
        new += split_lines(file.new.text(*hunk.span[2:]))[:SAMPLED_LINES]
        if len(old) + len(new) >= SAMPLED_LINES:
            break
    before, after = (set(_WORD.findall(b"".join(lines)[:SAMPLED_BYTES])) for lines in (old, new))
    return sorted(before ^ after)
