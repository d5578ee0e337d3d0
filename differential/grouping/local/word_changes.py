"""What some hunks do, read from their text, so that every word is whole and as it is written."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from differential.languages import language_of
from differential.model.change import Change
from differential.model.plan import Hunk
from differential.similarity.words import split_name
from differential.text import decode

SAMPLED_SITES = 40
LONGEST_SITE = 2_000  # Bytes. More is minified, or is no short edit.
LONGEST_QUOTE = 30  # Characters of one side of an edit.
MOST_SWAPPED = 2  # Words on a side. A site that changes more does not say which became which.
TYPICAL_SHARE = 0.5  # Of the sites. What so many do speaks for all.

# A name, a version or a date, with the signs that are written as part of it: `#__PURE__`, `try!`, `--force`.
_WORD = re.compile(r"(?:[#@$]|(?<![\w-])--?)?\w+(?:-\w+|(?<=\d)\.\d+)*(?:!(?=[(\[]))?")
_TOKEN = re.compile(rf"{_WORD.pattern}|\s+|.")
_QUOTABLE = re.compile(
    r"(?![(=|*<>+])(?!.*\\n).*\w.*(?<![=|&+-])"
)  # One line with a word, that no operator hangs from.
_VERSION = re.compile(r"(?:@v|(?<![\w.])(?=\d+\.\d))(\d[\w.]*)")
_PACKAGE = re.compile(r"[A-Za-z][\w./-]*\w")
_EDGES = " \t\r\n,;:."
_CALLEE = re.compile(r"(\w{3,})\(")
_SIGNS = {";": "semicolons", ",": "commas", '"': "double quotes", "'": "single quotes", "`": "backticks"}
_SIGNS |= {"(": "parentheses", "{": "braces", "[": "brackets", "\\": "backslashes", "?": "question marks"}
_GERUNDS = {"": "", "Add": "adding", "Remove": "removing", "Use": "using", "Stop using": "dropping"}


class Phrase(NamedTuple):
    rank: int  # 0 says the most.
    verb: str  # Empty for a swap.
    what: str
    is_bump: bool = False

    def __str__(self) -> str:
        return f"{self.verb} {self.what}".strip()

    @property
    def is_telling(self) -> bool:
        """It says something even where it is true of few hunks."""
        return self.rank <= 1 or (len(split_name(self.what)) > 1 and " " not in self.what)

    @property
    def as_example(self) -> str:
        return f"{_GERUNDS[self.verb]} {self.what}".strip()


def is_whole(words: str) -> bool:
    """Each bracket and quote has its mate."""
    is_paired = all(words.count(opening) == words.count(closing) for opening, closing in ("()", "[]", "{}"))
    return is_paired and not any(words.count(quote) % 2 for quote in "\"'`")


def common_changes(hunks: Sequence[Hunk], change: Change, share: float = TYPICAL_SHARE) -> list[Phrase]:
    """Such as "fetch_user → load_user" and "Add any". Each is true of this share of the hunks. Best first."""
    sampled = hunks[:: math.ceil(len(hunks) / SAMPLED_SITES) or 1]
    found: Counter[Phrase] = Counter()
    for hunk in sampled:
        file = change.files[hunk.path]
        old, new = file.old.text(*hunk.span[:2]), file.new.text(*hunk.span[2:])
        language = language_of(file.path)
        # Outside code, a plain word is no name.
        names = hunk.uses | hunk.used if language.content == "code" else frozenset()
        if len(old) + len(new) <= LONGEST_SITE:
            found.update(_said_of(old.strip(), new.strip(), names, language.is_manifest))
        else:
            found.update(Phrase(2, "Use", name) for name in sorted(names - hunk.used))
    common = [phrase for phrase, times in found.items() if times >= share * len(sampled)]
    return sorted(common, key=lambda phrase: (-found[phrase] / (1 + phrase.rank / 4), -len(phrase.what)))


@lru_cache(maxsize=1 << 12)  # A hunk is asked about for its topic, and again for each label that is tried.
def _said_of(old: bytes, new: bytes, names: frozenset[str], is_manifest: bool) -> tuple[Phrase, ...]:
    texts = decode(old).strip(), decode(new).strip()
    return tuple(dict.fromkeys([*(_bumps(*texts) if is_manifest else ()), *_phrases(*texts, names)]))


def _phrases(old: str, new: str, names: frozenset[str]) -> Iterator[Phrase]:
    before, after = Counter(_WORD.findall(old)), Counter(_WORD.findall(new))
    gone = [word for word, times in before.items() if times > after.get(word, 0)]
    come = [word for word, times in after.items() if times > before.get(word, 0)]
    if not (gone or come):
        yield from _of_signs(old, new)
        return
    was, now = _middles(old, new)
    if all(len(each) <= LONGEST_QUOTE and _QUOTABLE.fullmatch(each) and is_whole(each) for each in (was, now) if each):
        if was and now:
            yield Phrase(0, "", f"{was} → {now}")
        else:
            what = f"`{was or now}`" if " " in (was or now) and "`" not in was + now else was or now
            verb, preposition = ("Add", "to") if now else ("Remove", "from")
            callees = [name for name in _CALLEE.findall(new) if name in before]
            yield from (Phrase(0, verb, f"{what} {preposition} {callee}") for callee in callees[-1:])
            yield from [Phrase(1, verb, what)] * (len(what) > 2)
    if len(gone) == len(come) <= MOST_SWAPPED:
        yield from (Phrase(1, "", f"{first} → {second}") for first, second in zip(gone, come, strict=True))
    for rank, verb, words in ((2, "Use", come), (3, "Stop using", gone)):
        for word in words:
            if len(word) > 2 and (word.strip("#@$!") in names or not word.isalnum() or len(split_name(word)) > 1):
                yield Phrase(rank, verb, word)


def _bumps(old: str, new: str) -> list[Phrase]:
    """A version says more with the name before it: "actions/cache 3 → 4"."""
    before, after = _VERSION.split(old), _VERSION.split(new)  # The versions are at the odd positions.
    if len(before) != 3 or len(after) != 3 or before[::2] != after[::2]:
        return []
    return [
        Phrase(0, "", f"{name} {before[1]} → {after[1]}", is_bump=True) for name in _PACKAGE.findall(before[0])[-1:]
    ]


def _middles(old: str, new: str) -> tuple[str, str]:
    """What is left of each without the words that both start and end with."""
    if not (old and new):
        return old.strip(_EDGES), new.strip(_EDGES)
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    start = Prefix.similarity(before, after)
    stop = Postfix.similarity(before[start:], after[start:])
    was, now = ("".join(tokens[start : len(tokens) - stop]).strip(_EDGES) for tokens in (before, after))
    return was, now


def _of_signs(old: str, new: str) -> Iterator[Phrase]:
    lost, gained = (
        [name for sign, name in _SIGNS.items() if first.count(sign) > second.count(sign)]
        for first, second in ((old, new), (new, old))
    )
    if len(lost) == len(gained) == 1:
        yield Phrase(2, "Use", f"{gained[0]} for {lost[0]}")
    elif len(lost + gained) == 1:
        yield Phrase(2, "Add" if gained else "Remove", (gained or lost)[0])
