"""What a few changed lines are about, read from their text: a version that is bumped, a word, or punctuation."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from differential.model.change import NEW, OLD, FileChange
from differential.model.classes import Classification, Hunk, ShapeClass
from differential.model.edit import Rewrite
from differential.model.tokens import HOLE, Tokens
from differential.model.wording import spell
from differential.text import decode

LONGEST_LINE = 300  # Bytes. A longer line is minified or is prose, and is not searched.
TYPICAL_SHARE = 0.6  # Words speak for many sites if they are true of this share.
SAMPLED_SITES = 50  # Enough to tell whether they all touch one word.

_VERSION = re.compile(r"(?<![\d.])(\d+(?:\.\d+)+(?:-[\w.]+)?|(?<=[@\s]v)\d+\b)")
_PACKAGE = re.compile(r"[A-Za-z][\w./-]*\w")
_FIELDS = ("version", "rev", "tag")  # These name the field, not what has the version.
_WORD = re.compile(r"(?:\w|[.:-](?=\d)|(?<=\d)[.:-](?=\w))+")  # A date or a version is one word.
_ARTIFACT = re.compile(r"<artifactId>([\w.-]+)<")
_SIGNS = {
    ";": "semicolons",
    ",": "commas",
    "\\": "backslashes",
    '"': "double quotes",
    "'": "single quotes",
    "`": "backticks",
    **dict.fromkeys("()", "parentheses"),
    **dict.fromkeys("{}", "braces"),
    **dict.fromkeys("[]", "brackets"),
}


class Bump(NamedTuple):
    package: str  # Empty where the line says no more than "version".
    old: str
    new: str


def line_pairs(hunk: Hunk, file: FileChange) -> list[tuple[str, str]]:
    """Each old line with its new one. Empty unless they pair up."""
    old, new = (
        file.old.lines[hunk.span.old_start : hunk.span.old_stop],
        file.new.lines[hunk.span.new_start : hunk.span.new_stop],
    )
    if len(old) != len(new) or any(len(line) > LONGEST_LINE for line in old + new):
        return []
    return [(decode(before).strip(), decode(after).strip()) for before, after in zip(old, new, strict=True)]


def sampled(shapes: Sequence[ShapeClass]) -> list[Hunk]:
    hunks = [hunk for shape in shapes for hunk in shape.hunks]
    return hunks[:: math.ceil(len(hunks) / SAMPLED_SITES)]


def typical(
    describe: Callable[[Iterable[tuple[str, str]]], Counter[str]],
    shapes: Sequence[ShapeClass],
    classification: Classification,
) -> str:
    """What `describe` says of the changed lines, if that is the same at most sites. Otherwise empty."""
    hunks = sampled(shapes)
    found = describe(pair for hunk in hunks for pair in line_pairs(hunk, classification.change.files[hunk.file]))
    enough = TYPICAL_SHARE * max(len(hunks), found.total())
    return next((words for words, times in found.items() if times >= enough), "")


def bumps_in(hunk: Hunk, file: FileChange) -> Iterator[Bump]:
    """One for each line in which nothing changes but one version."""
    for at, (before, after) in enumerate(line_pairs(hunk, file)):
        old, new = _VERSION.split(before), _VERSION.split(after)  # The versions are at the odd positions.
        if old[::2] != new[::2] or len(changed := [n for n in range(len(old)) if old[n] != new[n]]) != 1:
            continue
        [n] = changed
        names = [name for name in _PACKAGE.findall(old[n - 1]) if name.lower() not in _FIELDS]
        above = file.new.lines[max(hunk.span.new_start + at - 1, 0)][:LONGEST_LINE]
        yield Bump("".join(names[-1:] or _ARTIFACT.findall(decode(above))[:1]), old[n], new[n])


def word_changes(pairs: Iterable[tuple[str, str]]) -> Counter[str]:
    """Such as "#__PURE__ → @__PURE__": what differs in each pair of lines, widened to the words that it touches."""
    found: Counter[str] = Counter()
    for old, new in pairs:
        head = old[: Prefix.similarity(old, new)]
        tail = old[len(old) - Postfix.similarity(old[len(head) :], new[len(head) :]) :]
        start = len(head) - len(_word_at_start(head[::-1]))
        stop = len(tail) - len(_word_at_start(tail))
        gone, come = (line[start : len(line) - stop].strip() for line in (old, new))
        if re.search(r"\w\w", f"{gone} {come}"):
            found[_in_words(gone, come)] += 1
    return found


def word_swaps(pairs: Iterable[tuple[str, str]]) -> Counter[str]:
    """Such as "Add any": the pairs of lines in which one word comes, goes or takes another's place."""
    found: Counter[str] = Counter()
    for pair in pairs:
        old, new = (Counter(word for word in _WORD.findall(line) if word.strip("_")) for line in pair)
        gone, come = list(old - new), list(new - old)
        if max(len(gone), len(come)) == 1:
            found[_in_words("".join(gone), "".join(come))] += 1
    return found


def _in_words(gone: str, come: str) -> str:
    return f"{gone} → {come}" if gone and come else f"Add {come}" if come else f"Remove {gone}"


def _word_at_start(text: str) -> str:
    return text[: found.end()] if (found := _WORD.match(text)) else ""


def signs_in_words(rewrites: Sequence[Rewrite]) -> str:
    """Such as "Add semicolons", for edits of nothing but punctuation that has a name. Otherwise empty."""
    old, new = (Counter(sign for rewrite in rewrites for sign in _signs(rewrite[side])) for side in (OLD, NEW))
    gone, come = ({_SIGNS.get(sign, "") for sign in side} for side in (old - new, new - old))
    if len(gone) > 1 or len(come) > 1 or "" in gone | come or not gone | come:
        return ""
    if gone and come:
        return f"{min(gone).capitalize()} → {min(come)}"
    return f"Add {min(come)}" if come else f"Remove {min(gone)}"


def _signs(tokens: Tokens) -> str:
    return spell([token for token in tokens if token[:1] != HOLE]).replace(" ", "")
