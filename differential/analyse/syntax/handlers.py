"""The handlers that discard every error, among the changed lines of one file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from differential.analyse.syntax.parsed import ParsedFile, Parser
from differential.analyse.syntax.patterns import is_code, is_touched, near_changes, without_comments
from differential.model.proof import Lines

LONGEST_HANDLER = 8  # Lines, with its comments. A longer one does something.
NODES_UP = 8  # From its first word, a handler ends with one of so many nodes.


class Handler(NamedTuple):
    lines: Lines
    code: bytes


def silent_handlers(parser: Parser, path: str, is_test: bool) -> list[Handler]:
    return [
        Handler(Lines(side, path, first, stop), code)
        for side, file in enumerate(parser[path])
        for first, stop, code in _silent(file, is_test)
    ]


def _silent(file: ParsedFile, is_test: bool) -> Iterator[tuple[int, int, bytes]]:
    language = file.language
    for found in near_changes(file, language.handler, LONGEST_HANDLER):
        path = file.path_to(found.start())
        if not is_code(file, path):
            continue
        for depth, node in reversed(list(enumerate(path))[-NODES_UP:]):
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
