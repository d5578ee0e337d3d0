"""Packing entries into requests that fit a backend's window."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from differential.backends.connection import Connection
from differential.backends.tokens import estimate_tokens
from differential.grouping.question import Entry, Question, Task
from differential.similarity.tiers import merge_equal

MOST_ENTRIES = 250  # OpenAI puts further limits on a longer list of ids, and a longer reply is slow to come.
OUTPUT_PER_ENTRY = 12  # Its id in the reply, and its share of the labels.
ID_TOKENS = 14  # An id of three digits, in the prompt and in the schema.
FAMILY_TOKENS = 5
CONTEXT_SHARE = 5  # Commit subjects and the like get a fifth of the room at most.


def pack(task: Task, context: Sequence[str], entries: Sequence[Entry], connection: Connection) -> list[Question]:
    """Every entry goes into one request. A family is parted only if it fills more than a request."""
    empty = Question(task, (), (), connection.max_output_tokens, connection.takes_max_items)
    room = connection.context_window - connection.max_output_tokens - empty.tokens - ID_TOKENS
    empty = replace(empty, context=_fitting(context, room // CONTEXT_SHARE))
    room -= _tokens(empty.context)
    most = min(MOST_ENTRIES, connection.max_output_tokens // OUTPUT_PER_ENTRY)
    position = {entry.id: number for number, entry in enumerate(entries)}
    families = merge_equal((_trimmed(entry, room) for entry in entries), lambda e: e.family is not None and (e.family,))
    return [
        replace(empty, entries=tuple(sorted(batch, key=lambda entry: position[entry.id])))
        for batch in _batches(families, room, most)
    ]


def _batches(families: Iterable[list[Entry]], room: int, most: int) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    headings: set[str] = set()
    used = 0
    for family in families:
        whole = len(family) <= most and _cost(family, set()) <= room
        for unit in [family] if whole else [[entry] for entry in family]:
            if batch and (len(batch) + len(unit) > most or used + _cost(unit, headings) > room):
                yield batch
                batch, headings, used = [], set(), 0
            used += _cost(unit, headings)
            batch += unit
            headings.update(entry.heading for entry in unit)
    if batch:
        yield batch


def _cost(entries: Sequence[Entry], written: set[str]) -> int:
    lines = chain({entry.heading for entry in entries} - written, *(entry.lines for entry in entries))
    return _tokens(lines) + sum(ID_TOKENS + FAMILY_TOKENS * (entry.family is not None) for entry in entries)


def _trimmed(entry: Entry, room: int) -> Entry:
    """An excerpt gives way so that its class can be offered."""
    if _cost([entry], set()) <= room:
        return entry
    third = (room - ID_TOKENS - FAMILY_TOKENS) // 3  # No text takes more tokens than it has bytes.
    heading, first = (text.encode()[: third - 2].decode(errors="ignore") for text in (entry.heading, entry.lines[0]))
    return entry._replace(heading=heading, lines=(first, *_fitting(entry.lines[1:], third)))


def _fitting(lines: Sequence[str], room: int) -> tuple[str, ...]:
    while _tokens(lines) > room and lines:
        lines = lines[:-1]
    return tuple(lines)


def _tokens(lines: Iterable[str]) -> int:
    return sum(estimate_tokens(f" {line}\n") for line in lines)
