"""Packing entries into requests that fit a backend's window."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from differential.grouping.backends.connection import Connection
from differential.grouping.backends.tokens import estimate_tokens
from differential.grouping.llm.question import Context, Entry, Question, Task
from differential.similarity.hashing import canonical_hash
from differential.similarity.tiers import merge_equal

MOST_ENTRIES = 250  # OpenAI puts further limits on a longer list of ids, and a longer reply is slow to come.
OUTPUT_PER_ENTRY = 12  # Its id in the reply, and its share of the labels.
ID_TOKENS = 14  # An id of three digits, in the prompt and in the schema.
FAMILY_TOKENS = 5
COMMIT_TOKENS = 6  # Its number, on a class or before its subject. Kept whether used or not, so that it moves no class.
CONTEXT_SHARE = 8  # An eighth is kept for commit subjects and the like, used or not, so that they move no class.


def pack(task: Task, context: Context, entries: Sequence[Entry], connection: Connection) -> list[Question]:
    """Every entry goes into one request. A family is parted only if it fills more than a request."""
    empty = Question(task, Context(), (), connection.max_output_tokens, connection.takes_max_items)
    room = connection.context_window - connection.max_output_tokens - empty.tokens - ID_TOKENS
    context = _fitting_context(context, room // CONTEXT_SHARE)
    room -= room // CONTEXT_SHARE
    most = min(MOST_ENTRIES, connection.max_output_tokens // OUTPUT_PER_ENTRY)
    position = {entry.id: number for number, entry in enumerate(entries)}
    units: list[list[Entry]] = []
    for family in merge_equal((_trimmed(e, room) for e in entries), lambda e: e.family is not None and (e.family,)):
        whole = len(family) <= most and _cost(family, set()) <= room
        units += [family] if whole else [[entry] for entry in family]
    return [
        replace(
            empty,
            context=context._replace(notices=()) if number else context,  # So that a new notice changes one request.
            entries=tuple(sorted(batch, key=lambda entry: position[entry.id])),
        )
        for number, batch in enumerate(_batches(units, room, most))
    ]


def _batches(units: Sequence[list[Entry]], room: int, most: int) -> Iterator[list[Entry]]:
    """Where a batch ends depends on the text there. Were each filled up, one more class would shift all that follow."""

    def rank(at: int) -> tuple[bool, str]:
        entry = units[at][0]
        inside_a_file = entry.heading == units[at - 1][0].heading
        return inside_a_file, canonical_hash((entry.heading, inside_a_file and entry.lines))

    start = 0
    while start < len(units):
        fitting = _how_many_fit(units[start : start + most], room, most)
        stop = start + fitting
        if stop < len(units):
            stop = min(range(stop - fitting // 2, stop + 1), key=rank)
        yield list(chain(*units[start:stop]))
        start = stop


def _how_many_fit(units: Sequence[list[Entry]], room: int, most: int) -> int:
    headings: set[str] = set()
    for number, unit in enumerate(units):
        room, most = room - _cost(unit, headings), most - len(unit)
        if number and min(room, most) < 0:
            return number
        headings.update(entry.heading for entry in unit)
    return len(units)


def _cost(entries: Sequence[Entry], written: set[str]) -> int:
    lines = chain({entry.heading for entry in entries} - written, *(entry.lines for entry in entries))
    return _tokens(lines) + sum(
        ID_TOKENS + COMMIT_TOKENS + FAMILY_TOKENS * (entry.family is not None) for entry in entries
    )


def _trimmed(entry: Entry, room: int) -> Entry:
    """An excerpt gives way so that its class can be offered."""
    if _cost([entry], set()) <= room:
        return entry
    third = (room - ID_TOKENS - COMMIT_TOKENS - FAMILY_TOKENS) // 3  # No text takes more tokens than it has bytes.
    heading, first = (text.encode()[: third - 2].decode(errors="ignore") for text in (entry.heading, entry.lines[0]))
    return entry._replace(heading=heading, lines=(first, *_fitting(entry.lines[1:], third)))


def _fitting_context(context: Context, room: int) -> Context:
    parts = []
    for lines in context:
        parts.append(_fitting(lines, room, COMMIT_TOKENS * (lines is context.subjects)))
        room -= _tokens(parts[-1])
    return Context(*parts)


def _fitting(lines: Sequence[str], room: int, each: int = 0) -> tuple[str, ...]:
    while _tokens(lines) + each * len(lines) > room and lines:
        lines = lines[:-1]
    return tuple(lines)


def _tokens(lines: Iterable[str]) -> int:
    return sum(estimate_tokens(f" {line}\n") for line in lines)
