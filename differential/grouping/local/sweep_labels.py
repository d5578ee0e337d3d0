"""Words for a sweep. A summary is exact, but may be too long for a label or say nothing out of its place."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from differential.grouping.local.line_changes import bumps_in, line_pairs, signs_in_words, word_changes
from differential.grouping.local.topics import Topic, main_rewrites, size_of
from differential.grouping.local.wording import LABEL_WIDTH, LONGEST_LABEL, first_fitting, places, ranked
from differential.model.classes import Classification, Hunk, ShapeClass
from differential.model.edit import Fact, Rewrite
from differential.model.proof import Repeat
from differential.model.tokens import HOLE, START, bare
from differential.model.wording import summary_of
from differential.similarity.words import split_name
from differential.text import count, shorten

TYPICAL_SHARE = 0.6  # A summary speaks for its whole topic if it covers this much.
LEADING_SHARE = 0.25  # A topic with this much of a gathering, or a name with this much of a sweep, is named.
MOST_SWAPS = 4  # A site that changes more names does not say which became which.
SAMPLED_SITES = 50  # Enough to tell whether they all touch one word.

_WORDS = re.compile(rb"\w\w|\d\.\d")

Rewrites = tuple[Rewrite, ...]


class SweepLabel(NamedTuple):
    words: str
    is_typical: bool = True  # It speaks for most of the sweep.
    names_something: bool = True

    def __str__(self) -> str:
        return self.words + ", and the like" * (not self.is_typical)


def names_something(rewrites: Rewrites) -> bool:
    """Unlike "Add ?", "# → @" or "White space"."""
    return any(
        _WORDS.search(bare(token))
        for rewrite in rewrites
        for part in rewrite
        for token in part
        if token[:1] not in (START, HOLE)
    )


def summaries_of(shapes: Sequence[ShapeClass]) -> Counter[str]:
    """The lines under each."""
    lines: Counter[str] = Counter()
    for shape in shapes:
        if shape.summary:
            lines[shape.summary] += size_of(shape)
    return lines


def sweep_label(topic: Topic, classification: Classification, width: int = LABEL_WIDTH) -> SweepLabel:
    """Its own words if they fit and speak for it, else what its sites show. A place is added only within `width`."""
    (whole, whole_lines), (main, main_lines) = (
        _commonest(topic, lambda shape: shape.rewrites),
        _commonest(topic, main_rewrites),
    )
    enough, files = TYPICAL_SHARE * topic.lines, classification.change.files

    if all(files[file].status == "added" for file in topic.files):
        names = {posixpath.basename(files[file].path) for file in topic.files}
        if len(names) == 1 < len(topic.files):
            return SweepLabel(shorten(f"Add {min(names)} to {count(len(topic.files), 'folder')}", LONGEST_LABEL))
    if main_lines >= enough and (words := _as_a_bump(topic, main, classification)):
        return SweepLabel(words)
    own = summary_of(main, letters=True)
    if not names_something(main):
        if words := _in_its_word(topic, classification):
            return SweepLabel(words)
        words, where = signs_in_words(main), places({files[file].path: lines for file, lines in topic.files.items()})
        label = first_fitting([*(f"{words or own} in {place}" for place in where), words or own], width)
        return SweepLabel(label, names_something=bool(words))
    if whole_lines >= enough and _fits(words := summary_of(whole, letters=True)):
        return SweepLabel(words)
    labels = [SweepLabel(own, main_lines >= enough)]
    if main_lines < enough or not _fits(own):
        labels[:0] = islice(_by_names(topic, only_swaps=_fits(own)), 1)
    return next((label for label in labels if len(str(label)) <= LONGEST_LABEL), SweepLabel(shorten(own, LABEL_WIDTH)))


def _commonest(topic: Topic, rewrites_of: Callable[[ShapeClass], Rewrites]) -> tuple[Rewrites, int]:
    lines: Counter[Rewrites] = Counter()
    for shape in topic.classes:
        lines[rewrites_of(shape)] += size_of(shape)
    return lines.most_common(1)[0]


def _fits(words: str) -> bool:
    return len(words) <= LABEL_WIDTH


def _sampled(topic: Topic) -> list[Hunk]:
    return list(islice((hunk for shape in topic.classes for hunk in shape.hunks), SAMPLED_SITES))


def _as_a_bump(topic: Topic, rewrites: Rewrites, classification: Classification) -> str:
    """Such as "bstr 0.1.2 → 0.2.0", where a sweep changes nothing but one package's version."""
    if len(rewrites) != 1 or not all(part and bare(part[-1])[-1:].isdigit() for part in rewrites[0]):
        return ""
    bumps = {bump for hunk in _sampled(topic) for bump in bumps_in(hunk, classification.change.files[hunk.file])}
    if len(bumps) != 1 or not (bump := min(bumps)).package:
        return ""
    return first_fitting([f"{bump.package} {bump.old} → {bump.new}", summary_of(rewrites)])


def _in_its_word(topic: Topic, classification: Classification) -> str:
    """The edit with the word that it touches, if that is the same at most sites."""
    hunks = _sampled(topic)
    found = word_changes(pair for hunk in hunks for pair in line_pairs(hunk, classification.change.files[hunk.file]))
    words = "".join(ranked(found)[:1])
    is_typical = found[words] >= TYPICAL_SHARE * max(len(hunks), found.total())
    return words if is_typical and _WORDS.search(words.encode()) and _fits(words) else ""


def _by_names(topic: Topic, only_swaps: bool) -> Iterator[SweepLabel]:
    """By the compound names that most of its sites lose and gain, best first."""
    swaps: Counter[str] = Counter()
    come: Counter[str] = Counter()
    gone: Counter[str] = Counter()
    are_imports = all(map(is_of_imports, topic.classes))
    use, stop = ("Import", "Stop importing") if are_imports else ("Adopt", "Drop")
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
    for found in (swaps,) if only_swaps else (swaps, come, gone):
        for words in ranked(found)[:1]:
            if found[words] >= LEADING_SHARE * topic.lines:
                yield SweepLabel(words, found[words] >= TYPICAL_SHARE * topic.lines)


def odd_label(odd: Sequence[ShapeClass], sweeps: Sequence[Topic]) -> str:
    """Names the sweep, if one makes an edit that they all make, and there is room. Otherwise empty."""
    shared = set.intersection(*(set(shape.rewrites) for shape in odd))
    what = "Odd one out" if len(odd) == 1 else "Odd ones out"
    for topic in sweeps if shared else ():
        main, _ = _commonest(topic, main_rewrites)
        is_swap = len(main) == 1 and main[0] in shared and all(main[0]) and names_something(main)
        if is_swap and _fits(label := f"{what} in {summary_of(main)}"):
            return label
    return ""


def is_of_imports(shape: ShapeClass) -> bool:
    proof = next((hunk.proof for hunk in shape.hunks if isinstance(hunk.proof, Repeat)), None)
    return proof is not None and all(edit.fact(Fact.IMPORT) is not None for edit in proof.site.edits)
