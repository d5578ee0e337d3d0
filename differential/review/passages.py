"""Passages: hunks described by their content.

A passage also records the run of changed lines that it was cut from, so that text is known again when the same run
is cut at other places. Passages are stored: see spec/storage.md.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from differential.change import Span
from differential.classes import Classification
from differential.review.last import Review
from differential.similarity.hashing import canonical_hash
from differential.text import split_lines

CONTEXT = 3  # Lines of the base on each side, as in a diff. They only tell identical hunks apart.

# A move or a fold rests on something outside the hunk, which a push can take away. Its text was never read.
_UNREAD = ("move", "generated")


class Piece(NamedTuple):
    """What is needed of a hunk, whether it comes from a plan or from a classification."""

    id: str
    scope: str
    span: Span
    digest: str
    read: bool = True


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
    files: dict[str, list[Piece]] = defaultdict(list)
    for hunk in review.plan.hunks:
        if paths is None or hunk.path in paths:
            files[hunk.path].append(Piece(hunk.id, hunk.scope or "", hunk.span, hunk.digest, hunk.why not in _UNREAD))
    found: dict[str, Passage] = {}
    for path, pieces in files.items():
        found |= passages_of(path, *review.texts[path], pieces)
    return found


def describe_classification(classification: Classification, paths: Container[str] | None = None) -> dict[str, Passage]:
    changed = classification.change.files
    files: dict[int, list[Piece]] = defaultdict(list)
    for hunk in classification.hunks:
        if paths is None or changed[hunk.file].path in paths:
            files[hunk.file].append(Piece(hunk.id, hunk.scope, hunk.span, hunk.digest, hunk.why not in _UNREAD))
    found: dict[str, Passage] = {}
    for index, pieces in files.items():
        found |= passages_of(changed[index].path, changed[index].old.data, changed[index].new.data, pieces)
    return found


def passages_of(path: str, old: bytes, new: bytes, pieces: Sequence[Piece]) -> dict[str, Passage]:
    """By hunk id. `pieces` are all the hunks of one file, in line order."""
    old_lines, new_lines = split_lines(old), split_lines(new)
    base, base_hash = canonical_hash(old), partial(hash_of, old_lines)
    hunks: Counter[tuple[str, ...]] = Counter()
    runs: Counter[tuple[str, ...]] = Counter()

    def text_of(piece: Piece, span: Span) -> str:
        if not span.size:
            return piece.digest
        sides = old_lines[span.old_start : span.old_stop], new_lines[span.new_start : span.new_stop]
        return canonical_hash((piece.scope, *map(b"".join, sides)))

    found = {}
    for run in _runs(pieces):
        first, last = run[0], run[-1]
        whole = Span(first.span.old_start, last.span.old_stop, first.span.new_start, last.span.new_stop)
        run_text = text_of(first, whole)
        before = base_hash(whole.old_start - CONTEXT, whole.old_start) if whole.size else ""
        after = base_hash(whole.old_stop, whole.old_stop + CONTEXT) if whole.size else ""
        for piece in run:
            text = run_text if len(run) == 1 else text_of(piece, piece.span)
            found[piece.id] = Passage(
                path=path,
                scope=piece.scope,
                text=text,
                nth=hunks[text, before, after],
                removed=base_hash(piece.span.old_start, piece.span.old_stop),
                run_text=run_text,
                run_nth=runs[run_text, before, after],
                run_start=whole.old_start,
                run_stop=whole.old_stop,
                before=before,
                after=after,
                base=base,
                old_start=piece.span.old_start - whole.old_start,
                old_stop=piece.span.old_stop - whole.old_start,
                new_start=piece.span.new_start - whole.new_start,
                new_stop=piece.span.new_stop - whole.new_start,
                read=piece.read,
            )
            hunks[text, before, after] += 1
        runs[run_text, before, after] += 1
    return found


def hash_of(lines: Sequence[bytes], start: int, stop: int) -> str:
    part = lines[max(start, 0) : stop]
    return canonical_hash(b"".join(part)) if part else ""


def _runs(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    run: list[Piece] = []
    for piece in pieces:
        if run and not _joins(run[-1].span, piece.span):
            yield run
            run = []
        run.append(piece)
    if run:
        yield run


def _joins(first: Span, second: Span) -> bool:
    return bool(first.size and second.size) and (first.old_stop, first.new_stop) == (second.old_start, second.new_start)
