"""What notices need of the code near changed lines: its assertions, and its handlers of errors."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from differential.analyse.syntax.declarations import declarations_in
from differential.analyse.syntax.nodes import is_code, without_comments
from differential.analyse.syntax.parsed import ParsedFile, Parser
from differential.analyse.syntax.tree import Tree
from differential.languages.base import Range
from differential.model.change import NEW, OLD
from differential.model.proof import Lines
from differential.text import decode

if TYPE_CHECKING:
    from differential.analyse.syntax.tree import Node

LONGEST_HEADING = 4  # Lines.
LONGEST_GUARD = 3  # Lines from an `if` to the call that fails the test.
LONGEST_ASSERTION = 20  # Lines above a change at which its assertion may start.
_FAILS = re.compile(rb"(?:[\w.]*[fF]ail\w*|[tb]\.(?:Error|Fatal)f?)\(")  # Its `if` is what it asserts.
_CALLED = re.compile(rb"(\w+)[?!]?\s*[(<]")


Test = tuple[str, ...]  # Its scope, and its name.
OUTSIDE: Test = ("", "the file")

LONGEST_HANDLER = 8  # Lines, with its comments. A longer one does something.
NODES_UP = 8  # From its first word, a handler ends with one of so many nodes.


class Assertion(NamedTuple):
    lines: Lines
    hunk: int  # The index of the first of git's hunks that touches it.
    test: Test  # As head knows it; empty if it is gone.
    before: str  # The statement up to the word that makes it an assertion.
    code: str  # The rest.
    is_alone: bool  # Its hunk has nothing else on this side.
    is_guard: bool  # It is the condition under which a test fails.


class Asserted(NamedTuple):
    """Of one file."""

    assertions: list[Assertion]
    new_calls: dict[Test, set[str]]  # For each test, the names that it calls only now.
    early_returns: list[Lines]


def asserted_in(parser: Parser, path: str, is_test: bool) -> Asserted:
    """The assertions that the change touches, each with the test that holds it."""
    files = parser[path]
    found = [list(_assertions(file, side, path, is_test)) for side, file in enumerate(files)]
    early = [Lines(NEW, path, line, line + 1) for line in _early_returns(files[NEW])] if is_test else []
    if not any(found):
        return Asserted([], {}, early)
    tests = [_Tests(file) for file in files]
    spans = parser.file(path).spans
    in_head = {test: test for test in tests[NEW].heads}
    for span in spans:  # A test was renamed if its hunk ends with its heading, and with a new one.
        old, new = (
            list(filter(None, map(tests[side].at_head.get, span.on(side)[-LONGEST_HEADING:]))) for side in (OLD, NEW)
        )
        if old and new and new[-1] not in tests[OLD].heads:
            in_head.setdefault(old[-1], new[-1])
    bodies = [each.bodies(file) for each, file in zip(tests, files, strict=True)] if found[OLD] else [{}, {}]
    assertions = [each._replace(test=tests[NEW].at(each.lines.first)) for each in found[NEW]]
    new_calls, added = {}, {each.code for each in found[NEW]}
    for each in found[OLD]:
        was = tests[OLD].at(each.lines.first)
        test = in_head.get(was, ())
        before, after = bodies[OLD].get(was, b""), bodies[NEW].get(test, b"")
        text = b"".join(files[OLD].lines[each.lines.first : each.lines.stop])
        # Among tests that are alike, git may remove a line from one and leave it the same line of another.
        if each.code in added or not 0 < before.count(text) <= after.count(text):
            assertions.append(each._replace(test=test))
        if test not in new_calls:
            new_calls[test] = set(map(decode, set(_CALLED.findall(after)) - set(_CALLED.findall(before))))
    return Asserted(assertions, new_calls, early)


def _early_returns(file: ParsedFile) -> Iterator[int]:
    """Added ones that stand in the same block as an assertion below them."""
    language = file.language
    for found in _near_changes(file, rb"(?m)^[ \t]+(return);?[ \t]*(?://.*|#.*)?\r?$", 0):
        path = file.path_to(found.start(1))
        block = next((node for node in reversed(path) if node.type in language.blocks), None)
        # After an `if` with no braces, it is one level further down.
        rest = file.data[found.end() : block.end_byte] if block and block in path[-3:] else b""
        if language.assertion and is_code(file, path) and re.search(language.assertion, rest):
            yield file.line_of(found.start())


class _Tests:
    """The tests and other declarations round a file's changed lines."""

    def __init__(self, file: ParsedFile) -> None:
        language = file.language
        # Some frameworks write a test as a macro or a command, whose name is an argument.
        found = re.finditer(rb"(?m)^[ \t]*(?:%b)" % language.test_heading, file.data) if language.test_heading else ()
        names = {file.line_of(each.start(each.lastindex or 0)): decode(each[each.lastindex or 0]) for each in found}
        around = [(max(first - 1, 0), min(stop + 1, len(file.lines))) for first, stop in file.changed]
        extents = [
            (each.first, each.head, each.stop, (each.scope, names.get(each.head, each.name)))
            for each in declarations_in(file, around)
            if each.is_scope
        ]
        if language.tests_are_strings:
            extents = [(a, a, b, ("", names[a])) for a, b in pairwise([*names, len(file.lines)])] + extents
        self._holders = {line: test for first, _, stop, test in extents for line in range(first, stop)}
        self.at_head = {head: test for _, head, _, test in extents}
        self.heads: set[Test] = {test for *_, test in extents} | ({OUTSIDE} if file.data else set())

    def bodies(self, file: ParsedFile) -> dict[Test, bytes]:
        lines: dict[Test, list[bytes]] = {}
        for line, test in sorted(self._holders.items()):
            lines.setdefault(test, []).append(file.lines[line])
        return {test: b"".join(own) for test, own in lines.items()}

    def at(self, line: int) -> Test:
        return self._holders.get(line, OUTSIDE)


def _assertions(file: ParsedFile, side: int, path: str, is_test: bool) -> Iterator[Assertion]:
    language, starts = file.language, set()
    if not (is_test or file.test_lines):
        return
    for found in _near_changes(file, language.assertion, LONGEST_ASSERTION, LONGEST_GUARD):
        at, line = found.start(), file.line_of(found.start())
        if not (is_test or any(first <= line < stop for first, stop in file.test_lines)):
            continue
        if language.tests_are_strings:
            node, start, stop, is_guard = file.root, file.starts[line], file.starts[line + 1], False
            stop = start + len(file.data[start:stop].rstrip(b"& \t\r\n"))
            if file.data[start:at].lstrip().startswith(b"#"):
                continue
        elif extent := _extent(file, found):
            node, start, stop, is_guard = extent
        else:
            continue
        first, last = file.lines_over(start, stop)
        if start not in starts and _is_touched(file.changed, first, last):
            starts.add(start)
            at = start if is_guard else at
            hunk = bisect_right(file.changed, first, key=lambda lines: lines[1])
            is_alone = not is_guard and tuple(file.changed[hunk]) == (first, last)
            before, code = (decode(without_comments(file, node, *part)) for part in ((start, at), (at, stop)))
            yield Assertion(Lines(side, path, first, last), hunk, (), before, code, is_alone, is_guard)


def _extent(file: ParsedFile, found: re.Match[bytes]) -> tuple["Node", int, int, bool] | None:
    """The node and the bytes of the assertion, and whether it is a guard."""
    language, path = file.language, file.path_to(found.start())
    if not is_code(file, path) or any(node.type in language.imports for node in path):
        return None
    for depth in range(len(path) - 1, 0, -1):
        node = path[depth]
        if node.type in language.annotations:
            return node, node.start_byte, node.end_byte, False
        if language.is_declaration(node):  # A function that is one expression; or the name of a helper.
            is_name = language.declared_name(node) == path[-1]
            return None if is_name else (node, found.start(), node.end_byte, False)
        if language.is_statement(node.type, path[depth - 1].type in language.blocks):
            break
    else:
        return None
    if path[-2].type in language.unparsed_arguments:  # In a macro, whose statements the grammar cannot tell apart.
        arguments = next((each for each in path[-2].children if each.start_byte >= found.end() - 1), path[-2])
        return path[-2], found.start(), (arguments.next_sibling or arguments).end_byte, False
    guards = (each for each in path[max(depth - 3, 0) : depth + 1] if each.type.startswith("if"))
    if _FAILS.match(found[0]) and (guard := next(guards, None)) and (test := guard.child_by_field_name("condition")):
        return guard, guard.start_byte, test.end_byte, True
    body = language.body_of(node)
    return node, node.start_byte, body.start_byte if body and body.start_byte > found.start() else node.end_byte, False


class Handler(NamedTuple):
    lines: Lines
    code: bytes


def silent_handlers(parser: Parser, path: str, is_test: bool) -> list[Handler]:
    """The handlers that discard every error, among the changed lines."""
    return [
        Handler(Lines(side, path, first, stop), code)
        for side, file in enumerate(parser[path])
        for first, stop, code in _silent(file, is_test)
    ]


def _silent(file: ParsedFile, is_test: bool) -> Iterator[tuple[int, int, bytes]]:
    language = file.language
    for found in _near_changes(file, language.handler, LONGEST_HANDLER):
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
                is_new = _is_touched(file.changed, first, stop + 1)  # It may have lost a last line, such as a `raise`.
                if is_new and (not is_test or re.search(rb"(?i)assert|expect", guarded)):
                    yield first, stop, code
                break


def _near_changes(file: Tree, pattern: bytes, above: int, below: int = 0) -> Iterator[re.Match[bytes]]:
    """The matches on changed lines, and on so many lines above and below each."""
    if not (pattern and file.has_code):
        return
    search, done = re.compile(pattern).finditer, 0
    for first, stop in file.changed:
        start, done = max(done, first - above), min(stop + below, len(file.lines))
        yield from search(file.data, file.starts[start], file.starts[done])


def _is_touched(changed: Sequence[Range], first: int, stop: int) -> bool:
    """One of these lines is changed, or the other side has lines between two of them."""
    at = bisect_left(changed, first + 1, key=lambda each: each[1])
    return at < len(changed) and changed[at][0] < stop
