"""Passages: hunks described by their content.

A passage also records the run of changed lines that it was cut from, so that text is known again when the same run
is cut at other places. Passages are stored: see spec/storage.md.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from differential.model.change import Span, Texts
from differential.model.classes import Classification
from differential.review.last import Review
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines

CONTEXT = 3  # Lines of the base on each side, as in a diff. They only tell identical hunks apart.

# These rest on something outside the hunk, which a push can take away. Their text was never read.
_UNREAD = ("move", "removal", "copy", "generated")


class HunkText(NamedTuple):
    """What is needed of a hunk, whether it comes from a plan or from a classification."""

    id: str
    scope: str
    span: Span
    digest: str
    read: bool = True
    part: bool = False  # It was cut from a hunk that was partly seen.


class Passage(NamedTuple):
    path: str
    scope: str
    text: str  # A hash of the scope and the exact bytes.
    nth: int  # How many of the same text, between the same lines, stand before it.
    removed: str  # A hash of the old lines; empty if there are none.
    # The run, and where it stands in the base.
    run_text: str
    run_nth: int
    run_start: int
    run_stop: int
    before: str
    after: str
    base: str  # A hash of the old file.
    # The hunk's lines, counted from the start of the run.
    old_start: int
    old_stop: int
    new_start: int
    new_stop: int
    read: bool = True  # False if it was deferred, on evidence that the reader may not have seen.
    step: int = 0  # Which `mark` command marked it.


def describe_plan(review: Review, paths: Container[str] | None = None) -> dict[str, Passage]:
    """By hunk id, as they stand for someone who has read the whole plan."""
    files: dict[str, list[HunkText]] = defaultdict(list)
    parts = set(review.carried.pieces)
    for hunk in review.plan.hunks:
        if paths is None or hunk.path in paths:
            files[hunk.path].append(
                HunkText(hunk.id, hunk.scope or "", hunk.span, hunk.digest, hunk.why not in _UNREAD, hunk.id in parts)
            )
    found: dict[str, Passage] = {}
    for path, hunks in files.items():
        found |= passages_of(path, *review.texts[path], hunks)
    return found


def describe_classification(classification: Classification, paths: Container[str] | None = None) -> dict[str, Passage]:
    changed = classification.change.files
    files: dict[int, list[HunkText]] = defaultdict(list)
    for hunk in classification.hunks:
        if paths is None or changed[hunk.file].path in paths:
            files[hunk.file].append(HunkText(hunk.id, hunk.scope, hunk.span, hunk.digest, hunk.why not in _UNREAD))
    found: dict[str, Passage] = {}
    for index, hunks in files.items():
        found |= passages_of(changed[index].path, changed[index].old.data, changed[index].new.data, hunks)
    return found


def passages_of(path: str, old: bytes, new: bytes, hunks: Sequence[HunkText]) -> dict[str, Passage]:
    """By hunk id. `hunks` are all the hunks of one file, in line order."""
    old_lines, new_lines = split_lines(old), split_lines(new)
    base, base_hash = canonical_hash(old), partial(hash_of, old_lines)
    alike: Counter[tuple[str, ...]] = Counter()
    runs: Counter[tuple[str, ...]] = Counter()

    def text_of(hunk: HunkText, span: Span) -> str:
        if not span.size:
            return hunk.digest
        sides = old_lines[span.old_start : span.old_stop], new_lines[span.new_start : span.new_stop]
        return canonical_hash((hunk.scope, *map(b"".join, sides)))

    found = {}
    for run in _runs(hunks):
        first, last = run[0], run[-1]
        whole = Span(first.span.old_start, last.span.old_stop, first.span.new_start, last.span.new_stop)
        run_text = text_of(first, whole)
        before = base_hash(whole.old_start - CONTEXT, whole.old_start) if whole.size else ""
        after = base_hash(whole.old_stop, whole.old_stop + CONTEXT) if whole.size else ""
        for hunk in run:
            text = run_text if len(run) == 1 else text_of(hunk, hunk.span)
            if hunk.part:  # It may be one common line, so it is known again only in the same run.
                text = canonical_hash((text, run_text))
            found[hunk.id] = Passage(
                path=path,
                scope=hunk.scope,
                text=text,
                nth=alike[text, before, after],
                removed=base_hash(hunk.span.old_start, hunk.span.old_stop),
                run_text=run_text,
                run_nth=runs[run_text, before, after],
                run_start=whole.old_start,
                run_stop=whole.old_stop,
                before=before,
                after=after,
                base=base,
                old_start=hunk.span.old_start - whole.old_start,
                old_stop=hunk.span.old_stop - whole.old_start,
                new_start=hunk.span.new_start - whole.new_start,
                new_stop=hunk.span.new_stop - whole.new_start,
                read=hunk.read,
            )
            alike[text, before, after] += 1
        runs[run_text, before, after] += 1
    return found


def rescoped(earlier: Iterable[Passage], present: Collection[Passage], texts: Texts) -> list[Passage]:
    """The earlier passages, with today's hash for each run that was stored under another scope.

    A release may learn a language's declarations, or cut a run elsewhere, so that another of its hunks comes first.
    The run must then be the same text between the same lines.
    """
    earlier = list(earlier)
    known = {(each.path, each.run_text) for each in present}
    strays: dict[tuple[str, str, str], list[Passage]] = defaultdict(list)
    for each in earlier:
        if (each.path, each.run_text) not in known:
            strays[each.path, each.before, each.after].append(each)
    hashes = {}
    for path in {path for path, _, _ in strays}.intersection(texts):
        old, new = map(split_lines, texts[path])
        growth = 0
        for _, same in groupby(
            (each for each in present if each.path == path), lambda each: (each.run_start, each.run_text)
        ):
            run = list(same)
            first, start, length = run[0], run[0].run_start + growth, run[-1].new_stop
            growth += length - (first.run_stop - first.run_start)
            if stored := strays.get((path, first.before, first.after)):
                sides = b"".join(old[first.run_start : first.run_stop]), b"".join(new[start : start + length])
                scopes = {"", *(each.scope for each in run)}
                # A run that crosses declarations may have had a scope that none of its hunks has today.
                is_alike = not scopes.isdisjoint(each.scope for each in stored if each.scope)
                is_here = any((each.base, each.run_start) == (first.base, first.run_start) for each in stored)
                for scope in scopes.union(each.scope for each in stored if is_alike or is_here):
                    hashes[path, canonical_hash((scope, *sides)), first.before, first.after] = first.run_text
    return [
        each._replace(run_text=hashes.get((each.path, each.run_text, each.before, each.after), each.run_text))
        for each in earlier
    ]


def hash_of(lines: Sequence[bytes], start: int, stop: int) -> str:
    part = lines[max(start, 0) : stop]
    return canonical_hash(b"".join(part)) if part else ""


def _runs(hunks: Sequence[HunkText]) -> Iterator[list[HunkText]]:
    run: list[HunkText] = []
    for hunk in hunks:
        if run and not _joins(run[-1].span, hunk.span):
            yield run
            run = []
        run.append(hunk)
    if run:
        yield run


def _joins(first: Span, second: Span) -> bool:
    return bool(first.size and second.size) and (first.old_stop, first.new_stop) == (second.old_start, second.new_start)
