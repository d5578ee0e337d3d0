"""What the check of each kind of proof may ask: lines as they are read from the blobs, and the hunks that hold them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from differential.analyse.syntax.parsed import ParsedFile, Parser
from differential.model.change import OLD, Version
from differential.model.classification import Classification, HunkFinder
from differential.model.proof import Lines, Original, Provenance, Rank
from differential.model.tokens import BREAK, END, Token, bare, is_start, join
from differential.verify.raw import without_layout

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", bound=Hashable)
ParserQuestion = tuple[Callable[[Parser, Any], Any], Any]  # It is answered by the process that has the syntax tree.


class Failure(NamedTuple):
    hunk_ids: tuple[str, ...]
    faults: tuple[str, ...]


class Crash(NamedTuple):
    """Stands for the answer to a question that raised an exception."""

    description: str


class CrashedQuestionError(Exception):
    """A check needs the answer to a question that raised an exception in the worker."""


class Text(NamedTuple):
    language: str
    lines: range
    tokens: dict[int, bytes]  # Joined, for each line that is not blank.
    test_lines: set[int]  # Those that are built only for tests.

    def provenance(self, rank: Rank, line: int) -> Provenance:
        whole = Provenance(self.language, rank)
        return whole.in_a_test() if line in self.test_lines else whole

    def provenances(self, rank: Rank) -> set[Provenance]:
        return {self.provenance(rank, line) for line in self.lines}


def text_of(parser: Parser, lines: Lines) -> Text:
    return _text_in(parser[lines.file][lines.side], lines.numbers)


def original_text(parser: Parser, original: Original) -> Text:
    return _text_in(parser.whole(original.version), range(original.first, original.stop))


def _text_in(file: ParsedFile, lines: range) -> Text:
    lexed = zip(lines, file.lexed(lines.start, lines.stop), strict=True)
    # A line is blank only if its bytes say so too.
    tokens = {number: join(line.tokens) for number, line in lexed if line.tokens or without_layout(file.lines[number])}
    tests = {line for first, stop in file.test_lines for line in range(max(first, lines.start), min(stop, lines.stop))}
    return Text(file.language.name, lines, tokens, tests)


def spelling(tokens: Iterable[Token]) -> bytes:
    """The bytes that some tokens claim to stand for, which `raw` then looks for."""
    return b"".join(bare(token) for token in tokens if not (is_start(token) or token in (END, BREAK)))


def are_in_order(parts: Sequence[range], within: range) -> bool:
    """Each starts after the one before it ends."""
    edges = [within.start, *(edge for part in parts for edge in (part.start, part.stop)), within.stop]
    return edges == sorted(edges)


class Replay:
    def __init__(
        self,
        classification: Classification,
        answers: Mapping[ParserQuestion, Any],
        in_use: set[str] | Crash,
        rank_of: Callable[[str], Rank],
    ) -> None:
        self.files, self.policies = classification.change.files, classification.policies
        self.finder = HunkFinder(classification.hunks)
        self.rank_of = rank_of
        self._answers, self._in_use = answers, in_use

    def answer(self, ask: Callable[[Parser, Subject], Answer], subject: Subject) -> Answer:
        found: Answer | Crash = self._answers[ask, subject]
        return _unless_crashed(found)

    def is_in_use(self, name: str) -> bool:
        return name in _unless_crashed(self._in_use)

    def version(self, side: int, file: str) -> Version:
        return self.files[file].old if side == OLD else self.files[file].new

    def is_read(self, lines: Lines) -> bool:
        read = {line for hunk in self.finder.holding(lines) if not hunk.evidence for line in hunk.span.on(lines.side)}
        return read.issuperset(lines.numbers)

    def provenance(self, lines: Lines, line: int) -> Provenance:
        """Of one among these lines."""
        return self.answer(text_of, lines).provenance(self.policies[lines.file].rank, line)

    def provenances(self, lines: Lines) -> set[Provenance]:
        return self.answer(text_of, lines).provenances(self.policies[lines.file].rank)


def _unless_crashed(answer: Answer | Crash) -> Answer:
    if isinstance(answer, Crash):
        raise CrashedQuestionError(answer.description)
    return answer
