"""In data, the key says which old entry became which new one, however unlike their values are."""

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.edits.alignment import equal_pairs, with_gaps
from differential.analyse.syntax.nodes import key_path
from differential.analyse.syntax.parsed import ParsedFile
from differential.model.change import Span
from differential.model.tokens import TEXT_TOKEN, is_name

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node


class Entry(NamedTuple):
    first: int
    stop: int
    keys: tuple[bytes, ...]  # From the top of the file down to its own.
    value: bytes


def cut_by_key(old: ParsedFile, new: ParsedFile, span: Span) -> list[Span]:
    """The next cut of `span`, into parts that cover it in order. It stays whole once keys can tell no more."""
    olds, news = list(_entries(old, *span.old)), list(_entries(new, *span.new))
    if not (olds and news):
        return [span]
    pairs = _pairs(olds, news, [entry.keys for entry in olds], [entry.keys for entry in news])
    pairs = pairs or _pairs(olds, news, list(map(_telling_value, olds)), list(map(_telling_value, news)))
    if pairs == [span]:
        return _inside(old, new, span)
    if pairs:
        return list(with_gaps(pairs, span))
    # Lines with no key may still pair up, where both sides start or end with some.
    old_start, old_stop, new_start, new_stop = span
    if olds[0].first > old_start and news[0].first > new_start:
        old_start, new_start = olds[0].first, news[0].first
    if olds[-1].stop < old_stop and news[-1].stop < new_stop:
        old_stop, new_stop = olds[-1].stop, news[-1].stop
    removal, insertion = Span(old_start, old_stop, new_start, new_start), Span(old_stop, old_stop, new_start, new_stop)
    return list(with_gaps([removal, insertion], span))


def _inside(old: ParsedFile, new: ParsedFile, pair: Span) -> list[Span]:
    """Where both versions of an entry hold entries, the line of its own key is parted from them."""
    rest = Span(pair.old_start + 1, pair.old_stop, pair.new_start + 1, pair.new_stop)
    is_nested = any(_entries(old, *rest.old)) and any(_entries(new, *rest.new))
    return list(with_gaps([rest], pair)) if is_nested else [pair]


def _pairs(olds: list[Entry], news: list[Entry], before: Sequence[Hashable], after: Sequence[Hashable]) -> list[Span]:
    """The most entries, in order, that are known by the same thing."""
    return [Span(olds[a].first, olds[a].stop, news[b].first, news[b].stop) for a, b in equal_pairs(before, after)]


def _telling_value(entry: Entry) -> Hashable:
    """What shows that a key was renamed. Unrelated keys often share an empty string, a number or `true`."""
    has_words = any(map(is_name, TEXT_TOKEN.findall(entry.value)))
    return (entry.keys[:-1], entry.value) if has_words else entry.keys


def _entries(file: ParsedFile, first: int, stop: int) -> Iterator[Entry]:
    """The outermost ones that start a line and lie within these lines."""
    line = first
    while line < stop and file.has_syntax(first, stop):
        entry = _entry_at(file, line, first)
        if entry and entry.stop <= stop:
            yield entry
        line = entry.stop if entry and entry.stop <= stop else line + 1


def _entry_at(file: ParsedFile, line: int, first: int) -> Entry | None:
    language, start = file.language, file.starts[line + 1] - len(file.lines[line].lstrip())
    path = file.path_to(start) if file.lines[line].strip() else []
    for depth, node in enumerate(path):
        if node.start_byte == start and node.type in language.entries and (key := language.key_of(node)):
            if _is_in_a_changed_member(file, path[:depth], first):
                return None
            text = file.text(node).rstrip()
            stop = file.line_of(start + len(text) - 1) + 1
            return Entry(line, stop, key_path(file, path[: depth + 1]), text[key.end_byte - start :])
    return None


def _is_in_a_changed_member(file: ParsedFile, holders: list["Node"], first: int) -> bool:
    """The members of a list share their keys, which say nothing where it is not known which member is which."""
    is_in_list = any(node.type in file.language.sequences for node in holders)
    return is_in_list and holders[-1].start_byte >= file.starts[first]
