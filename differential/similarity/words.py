"""The words in a name or a text, so that `RetryPolicy`, `retry_policy` and "retry policies" meet."""

import re
from functools import lru_cache

_NAME = re.compile(r"[^\W_]+")
# In order: a plural acronym (URLs), an acronym (the HTTP of HTTPClient), a word in any script, a number.
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_PLURAL = re.compile(r"(?<=\w\w[^sui])s$")
_TENSE = re.compile(r"^(\w*[aeiouy]\w*?)(?:(?<!e)ed|ing)$")
_DOUBLED = re.compile(r"(?<=\w\w)([^\Waeioufls\d])\1$")

SHORTEST_STEM = 3  # Below this, what is left of a word meets too many others.


def split_name(name: str) -> list[str]:
    """`parseHTTPHeader_v2` gives parse, http, header, v, 2."""
    return list(map(str.lower, _PART.findall(name)))


def is_compound(name: str) -> bool:
    """A name of several words is seldom shared by chance, as `run` or `value` is."""
    return len(split_name(name)) > 1


def stem(word: str) -> str:
    """Drop a lower-case word's inflection. A wrong stem does no harm while both sides get the same one."""
    word = _DOUBLED.sub(r"\1", _TENSE.sub(r"\1", _PLURAL.sub("", word)))
    if word.endswith("y") and len(word) >= SHORTEST_STEM:
        return word[:-1] + "i"
    return word[:-1] if word.endswith("e") and len(word) >= SHORTEST_STEM else word


@lru_cache(maxsize=1 << 17)
def _stems_of_name(name: str) -> tuple[str, ...]:
    return tuple(map(stem, split_name(name)))


def stems(text: str) -> list[str]:
    return [found for name in _NAME.findall(text) for found in _stems_of_name(name)]
