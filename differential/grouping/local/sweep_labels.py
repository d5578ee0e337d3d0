"""Words for a sweep or a list. A summary is exact, but may be too long for a label or say nothing out of its place."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from differential.grouping.local.line_changes import (
    TYPICAL_SHARE,
    bumps_in,
    sampled,
    signs_in_words,
    typical,
    word_changes,
    word_swaps,
)
from differential.grouping.local.topics import Topic, main_rewrites, size_of
from differential.grouping.local.wording import LABEL_WIDTH, LONGEST_LABEL, first_fitting, is_whole, one_place, ranked
from differential.model.classes import Classification, ShapeClass
from differential.model.edit import Fact, Rewrite
from differential.model.proof import Repeat
from differential.model.tokens import HOLE, START, bare
from differential.model.wording import summary_of
from differential.similarity.words import split_name
from differential.text import count, shorten

LEADING_SHARE = 0.25  # A topic with this much of a gathering, or a name with this much of a sweep, is named.
MOST_SWAPS = 4  # A site that changes more names does not say which became which.

_UNNAMED = "Similar edits"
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


def summaries_of(shapes: Sequence[ShapeClass], classification: Classification) -> Counter[str]:
    """The lines under each. One that was cut short gives way to the word that changes."""
    lines: Counter[str] = Counter()
    for shape in shapes:
        is_cut = shape.rewrites and not is_whole(shape.summary)
        if summary := (is_cut and typical(word_swaps, [shape], classification)) or shape.summary:
            lines[summary] += size_of(shape)
    return lines


def sweep_label(topic: Topic, classification: Classification, width: int = LABEL_WIDTH) -> SweepLabel:
    """Its own words if they fit and speak for it, else what its sites show. A place is added only within `width`."""
    (whole, whole_lines), (main, main_lines) = (
        _commonest(topic, lambda shape: shape.rewrites),
        _commonest(topic, main_rewrites),
    )
    enough, files = TYPICAL_SHARE * topic.lines, classification.change.files
    where = one_place({files[file].path: lines for file, lines in topic.files.items()})

    def placed(words: str) -> str:
        return first_fitting([*(f"{words} in {place}" for place in where), words], width)

    if all(files[file].status == "added" for file in topic.files):
        names = {posixpath.basename(files[file].path) for file in topic.files}
        if len(names) == 1 < len(topic.files):
            return SweepLabel(shorten(f"Add {min(names)} to {count(len(topic.files), 'folder')}", LONGEST_LABEL))
    if main_lines >= enough and (words := _as_a_bump(topic, main, classification)):
        return SweepLabel(words)
    swap = typical(word_swaps, topic.classes, classification)
    if not main:  # Most of it is a list whose sites share no one edit.
        family = max((shape for shape in topic.classes if not shape.rewrites), key=size_of).summary
        return SweepLabel(swap if _fits(swap) else family if " in " in family else placed(family))
    own = _spelled(main)
    if not names_something(main):
        if _fits(words := typical(word_changes, topic.classes, classification)):
            return SweepLabel(words)
        words = signs_in_words(main)
        return SweepLabel(placed(words or own or _UNNAMED), names_something=bool(words))
    if whole_lines >= enough and _fits(words := _spelled(whole)):
        return SweepLabel(words)
    labels = [SweepLabel(own, main_lines >= enough)]
    if main_lines < enough or not _fits(own):
        labels[:0] = [SweepLabel(swap), *islice(_by_names(topic, only_swaps=_fits(own)), 1)]
    sound = (label for label in labels if label.words and len(str(label)) <= LONGEST_LABEL)
    return next(sound, SweepLabel(placed(_UNNAMED), names_something=False))


def _spelled(rewrites: Rewrites) -> str:
    """Empty unless it is one edit, or several swaps, in whole words."""
    is_one = len(rewrites) == 1 or all(map(all, rewrites))
    words = summary_of(rewrites, letters=True)
    return words if is_one and is_whole(words) and all(is_whole(summary_of([each])) for each in rewrites) else ""


def _commonest(topic: Topic, rewrites_of: Callable[[ShapeClass], Rewrites]) -> tuple[Rewrites, int]:
    lines: Counter[Rewrites] = Counter()
    for shape in topic.classes:
        lines[rewrites_of(shape)] += size_of(shape)
    return lines.most_common(1)[0]


def _fits(words: str) -> bool:
    return 0 < len(words) <= LABEL_WIDTH and is_whole(words)


def _as_a_bump(topic: Topic, rewrites: Rewrites, classification: Classification) -> str:
    """Such as "bstr 0.1.2 → 0.2.0", where a sweep changes nothing but one package's version."""
    if len(rewrites) != 1 or not all(part and bare(part[-1])[-1:].isdigit() for part in rewrites[0]):
        return ""
    files = classification.change.files
    bumps = {bump for hunk in sampled(topic.classes) for bump in bumps_in(hunk, files[hunk.file])}
    if len(bumps) != 1 or not (bump := min(bumps)).package:
        return ""
    return first_fitting([f"{bump.package} {bump.old} → {bump.new}", summary_of(rewrites)])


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
