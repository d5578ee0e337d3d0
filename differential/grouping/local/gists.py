"""What a few changed lines are about, read from their text: a version that is bumped, a heading, a mark."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from differential.model.change import FileChange
from differential.model.classes import Hunk
from differential.text import decode

LONGEST_LINE = 300  # Bytes. A longer line is minified or is prose, and is not searched.
LONGEST_SECTION = 400  # Lines. No heading is looked for further up.

_VERSION = re.compile(r"(?<![\d.])(\d+(?:\.\d+)+(?:-[\w.]+)?|(?<=[@\s]v)\d+\b)")
_PACKAGE = re.compile(r"[A-Za-z][\w./-]*\w")
_FIELDS = ("version", "rev", "tag")  # These name the field, not what has the version.
_ARTIFACT = re.compile(r"<artifactId>([\w.-]+)<")
_HASH_HEADING = re.compile(r"#{1,6} +(.*?)[ #]*")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}")
_MARKS = {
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


def heading_of(hunk: Hunk, file: FileChange) -> str:
    """Of the section of Markdown, reStructuredText or AsciiDoc that the hunk opens or is in. Empty if there is none."""
    lines, start, stop = file.new.lines, hunk.span.new_start, hunk.span.new_stop
    if start == stop:
        lines, start, stop = file.old.lines, hunk.span.old_start, hunk.span.old_stop
    first = next((at for at in range(start, stop) if lines[at].strip()), start - 1)
    in_code = sum(line.startswith(b"```") for line in lines[: first + 1]) % 2 == 1
    for at in islice(range(first, -1, -1), LONGEST_SECTION):
        line, below = (decode(b"".join(lines[n : n + 1])[:LONGEST_LINE]).rstrip() for n in (at, at + 1))
        if line.startswith("```"):
            in_code = not in_code
        elif not in_code and (found := _HASH_HEADING.fullmatch(line)):
            return found[1].replace("`", "")
        elif not in_code and _UNDERLINE.fullmatch(below) and 0 < len(line) <= len(below) and line != below:
            return line.strip().replace("`", "")
    return ""


def word_changes(pairs: Iterable[tuple[str, str]]) -> Counter[str]:
    """Such as "#__PURE__ → @__PURE__": what differs in each pair of lines, widened to the words that it touches."""
    found: Counter[str] = Counter()
    for old, new in pairs:
        head = old[: Prefix.similarity(old, new)]
        tail = old[len(old) - Postfix.similarity(old[len(head) :], new[len(head) :]) :]
        start = len(head) - len(_word_at_start(head[::-1]))
        stop = len(tail) - len(_word_at_start(tail))
        found[f"{old[start : len(old) - stop].strip()} → {new[start : len(new) - stop].strip()}"] += 1
    return found


def _word_at_start(text: str) -> str:
    return re.split(r"\W", text, maxsplit=1)[0]


def marks_in_words(summary: str) -> str:
    """Such as "Add semicolons", for a summary of nothing but marks that have names. Otherwise empty."""
    verb, _, marks = summary.partition(" ")
    sides = {"Add": ("", marks), "Remove": (marks, "")}.get(verb) or summary.partition(" → ")[::2]
    old, new = (Counter(re.sub(r"\$\d+|\s", "", side)) for side in sides)
    gone, come = ({_MARKS.get(mark, "") for mark in side} for side in (old - new, new - old))
    if len(gone) > 1 or len(come) > 1 or "" in gone | come or not gone | come:
        return ""
    if gone and come:
        return f"{min(gone).capitalize()} → {min(come)}"
    return f"Add {min(come)}" if come else f"Remove {min(gone)}"
