"""New handlers that discard every error."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.classes import FilePolicy
from differential.model.proof import Lines
from differential.notices.code import is_code, is_touched, near_changes, without_comments
from differential.notices.findings import Find, Risk, risk_at, unmatched
from differential.syntax.parsed import ParsedFile, Parser
from differential.syntax.workers import Workers
from differential.text import count

LONGEST_HANDLER = 8  # Lines, with its comments. A longer one does something.
NODES_UP = 8  # From its first word, a handler ends with one of so many nodes.


class Handler(NamedTuple):
    lines: Lines
    code: bytes


def swallowed_errors(
    files: Sequence[FileChange], policies: Mapping[int, FilePolicy], workers: Workers
) -> Iterator[Risk]:
    questions = {at: policy.role == "test" for at, policy in policies.items() if policy.role in ("source", "test")}
    found = [handler for handlers in workers.ask(_silent_handlers, questions).values() for handler in handlers]
    removed = [handler for handler in found if handler.lines.side == OLD]
    added = [handler for handler in found if handler.lines.side == NEW]
    removed, added = unmatched(removed, added, lambda each: (each.lines.file, each.code))
    removed, added = unmatched(removed, added, lambda each: each.lines.file)  # Edited where it stands.
    removed, added = unmatched(removed, added, lambda each: each.code)  # Moved.
    dropped = [find for at, is_test in questions.items() if not is_test for find in _dropped(at, files[at])]
    if dropped:
        yield risk_at("swallowed_error", f"now ignores the error of {count(len(dropped), 'call')}", dropped, files)
    if added:
        message = f"{len(added):,} new handlers discard" if added[1:] else "a new handler discards"
        yield risk_at("swallowed_error", f"{message} every error", [Find("", (each.lines,)) for each in added], files)


def _dropped(index: int, file: FileChange) -> Iterator[Find]:
    """To drop a result is an idiom. It is news where the same call's error went somewhere before."""
    pattern = language_of(file.path).dropped_result
    for span in file.spans if pattern else ():
        for line in span.on(NEW) if 0 < len(span.on(OLD)) <= LONGEST_HANDLER else ():
            if found := re.fullmatch(pattern, file.new.text(line, line + 1).strip()):
                call = found[found.lastindex or 0]
                for at in span.on(OLD):
                    old = file.old.text(at, at + 1).strip()
                    # As a statement of its own, a call fails aloud only in a language with exceptions.
                    is_ignored = re.fullmatch(pattern, old) or (old.rstrip(b";") == call and b"_ =" in found[0])
                    if call in old and not is_ignored and b"assert" not in old:
                        yield Find("", (Lines(NEW, index, line, line + 1), Lines(OLD, index, at, at + 1)))
                        break


def _silent_handlers(parser: Parser, index: int, is_test: bool) -> list[Handler]:
    return [
        Handler(Lines(side, index, first, stop), code)
        for side, file in enumerate(parser[index])
        for first, stop, code in _silent(file, is_test)
    ]


def _silent(file: ParsedFile, is_test: bool) -> Iterator[tuple[int, int, bytes]]:
    language = file.language
    for found in near_changes(file, language.handler, LONGEST_HANDLER):
        path = file.path_to(found.start())
        for depth, node in list(enumerate(path))[: -NODES_UP - 1 : -1] if is_code(file, path) else ():
            first, stop = file.lines_over(found.start(), node.end_byte)
            if stop - first > LONGEST_HANDLER:
                break
            code = b"".join(without_comments(file, node, found.start(), node.end_byte).split())
            # The first word alone is a whole handler only where nothing more belongs to it.
            is_whole = node.child_count and node.end_byte >= path[-2].end_byte
            if is_whole and re.fullmatch(language.swallowed_error, code):
                # A test provokes errors on purpose. What matters there is a handler that silences an assertion.
                guarded = file.data[path[max(depth - 1, 0)].start_byte : found.start()]
                is_new = is_touched(file.changed, first, stop + 1)  # It may have lost a last line, such as a `raise`.
                if is_new and (not is_test or re.search(rb"(?i)assert|expect", guarded)):
                    yield first, stop, code
                break
