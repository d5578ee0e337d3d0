"""Words for a sweep. A summary is exact, but may be too long for a label or say nothing out of its place."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from differential.grouping.local.gists import bumps_in, line_pairs, marks_in_words, word_changes
from differential.grouping.local.topics import Topic, gist_of, size_of
from differential.grouping.local.wording import LABEL_WIDTH, LONGEST_LABEL, first_fitting, places, ranked
from differential.model.classes import Classification, Hunk, ShapeClass
from differential.similarity.words import split_name
from differential.text import count, shorten

TYPICAL_SHARE = 0.6  # A summary speaks for its whole topic if it covers this much.
LEADING_SHARE = 0.25  # A topic with this much of a gathering, or a name with this much of a sweep, is named.
MOST_SWAPS = 4  # A site that changes more names does not say which became which.
SAMPLED_SITES = 50  # Enough to tell whether they all touch one word.

AND_THE_LIKE = ", and the like"
_VERB = re.compile(r"\b(Add|Remove) |White space")
_HOLE = re.compile(r"\$([1-3])\b")
_NUMBERS = re.compile(r"\S*\d → \S*\d")
_IMPORT = re.compile(r"(Add|Remove) (import|from|use|#include) ")


def names_something(words: str) -> bool:
    """Unlike "Add ?", "# → @" or "White space"."""
    return bool(re.search(r"\w\w|\d\.\d", _VERB.sub("", words)))


def summaries_of(shapes: Sequence[ShapeClass]) -> Counter[str]:
    """The lines under each."""
    lines: Counter[str] = Counter()
    for shape in shapes:
        if shape.summary:
            lines[shape.summary] += size_of(shape)
    return lines


def sweep_label(topic: Topic, classification: Classification, width: int = LABEL_WIDTH) -> str:
    """Its own words if they fit and speak for it, else what its sites show. A place is added only within `width`."""
    summaries = summaries_of(topic.classes)
    gists: Counter[str] = Counter()
    for summary, lines in summaries.items():
        gists[gist_of(summary)] += lines
    summary, gist, enough = ranked(summaries)[0], ranked(gists)[0], TYPICAL_SHARE * topic.lines
    files = classification.change.files
    where = places({files[file].path: lines for file, lines in topic.files.items()})

    if all(files[file].status == "added" for file in topic.files):
        names = {posixpath.basename(files[file].path) for file in topic.files}
        if len(names) == 1 < len(topic.files):
            return shorten(f"Add {min(names)} to {count(len(topic.files), 'folder')}", LONGEST_LABEL)
    if gists[gist] >= enough and (words := _as_a_bump(topic, gist, classification)):
        return words
    if not names_something(gist):
        if words := _in_its_word(topic, classification):
            return words
        words = marks_in_words(gist) or _with_letters(gist)
        return first_fitting([*(f"{words} in {place}" for place in where), words], width)
    if summaries[summary] >= enough and _is_whole(summary):
        return _with_letters(summary)
    wordings = [_with_letters(gist) + ("" if gists[gist] >= enough else AND_THE_LIKE)]
    if gists[gist] < enough or not _is_whole(gist):
        by_name = list(_by_names(topic, gist))
        wordings = by_name[:1] + wordings if "→" in "".join(by_name[:1]) or not _is_whole(gist) else wordings
    return first_fitting([*wordings, shorten(_with_letters(gist), LABEL_WIDTH)], LONGEST_LABEL)


def _is_whole(summary: str) -> bool:
    return len(summary) <= LABEL_WIDTH and "…" not in summary


def _with_letters(summary: str) -> str:
    """`try!(x) → x?` for `try!($1) → $1?`. A template has its holes on both sides, unlike a shell's `$1`."""
    old, _, new = summary.partition(" → ")
    is_template = set(_HOLE.findall(old)) == set(_HOLE.findall(new))
    return _HOLE.sub(lambda hole: "xyz"[int(hole[1]) - 1], summary) if is_template else summary


def _sampled(topic: Topic) -> list[Hunk]:
    return list(islice((hunk for shape in topic.classes for hunk in shape.hunks), SAMPLED_SITES))


def _as_a_bump(topic: Topic, gist: str, classification: Classification) -> str:
    """Such as "bstr 0.1.2 → 0.2.0", where a sweep changes nothing but one package's version."""
    if not _NUMBERS.fullmatch(gist):
        return ""
    bumps = {bump for hunk in _sampled(topic) for bump in bumps_in(hunk, classification.change.files[hunk.file])}
    if len(bumps) != 1 or not (bump := min(bumps)).package:
        return ""
    return first_fitting([f"{bump.package} {bump.old} → {bump.new}", gist])


def _in_its_word(topic: Topic, classification: Classification) -> str:
    """The edit with the word that it touches, if that is the same at most sites."""
    hunks = _sampled(topic)
    found = word_changes(pair for hunk in hunks for pair in line_pairs(hunk, classification.change.files[hunk.file]))
    words = "".join(ranked(found)[:1])
    is_typical = found[words] >= TYPICAL_SHARE * max(len(hunks), found.total())
    return words if is_typical and names_something(words) and _is_whole(words) else ""


def _by_names(topic: Topic, gist: str) -> Iterator[str]:
    """By the compound names that most of its sites lose and gain, best first."""
    swaps: Counter[str] = Counter()
    come: Counter[str] = Counter()
    gone: Counter[str] = Counter()
    use, stop = ("Import", "Stop importing") if _IMPORT.match(gist) else ("Adopt", "Drop")
    for shape in topic.classes:
        site, lines = shape.exemplar or shape.hunks[0], size_of(shape)
        lost, gained = (
            [name for name in names if len(split_name(name)) > 1]
            for names in (site.used - site.uses, site.uses - site.used)
        )
        if len(lost) * len(gained) <= MOST_SWAPS:
            swaps.update({f"{old} → {new}": lines for old in lost for new in gained})
        come.update({f"{use} {name}": lines for name in gained})
        gone.update({f"{stop} {name}": lines for name in lost})
    for found in (swaps, come, gone):
        for words in ranked(found)[:1]:
            if found[words] >= LEADING_SHARE * topic.lines:
                yield words if found[words] >= TYPICAL_SHARE * topic.lines else words + AND_THE_LIKE


def odd_label(odd: Sequence[ShapeClass], sweeps: Sequence[Topic]) -> str:
    """Names the sweep, if one makes an edit that they all make, and there is room. Otherwise empty."""
    shared = set.intersection(*(set(shape.summary.split(", ")) for shape in odd))
    what = "Odd one out" if len(odd) == 1 else "Odd ones out"
    for topic in sweeps if shared else ():
        gist = gist_of(ranked(summaries_of(topic.classes))[0])
        if (
            gist in shared
            and "→" in gist
            and names_something(gist)
            and len(label := f"{what} in {gist}") <= LABEL_WIDTH
        ):
            return label
    return ""
