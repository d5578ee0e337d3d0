"""What the check of each kind of proof may ask."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from differential.model.classes import Classification
from differential.model.links import HunkFinder
from differential.model.proof import (
    Lines,
    Move,
)
from differential.model.vouching import Provenance, Rank
from differential.syntax.parsed import Parser
from differential.verify.text import text_of

Answer = TypeVar("Answer")
Subject = TypeVar("Subject", bound=Hashable)
Question = tuple[Callable[[Parser, Any], Any], Any]


class Replay:
    def __init__(
        self,
        classification: Classification,
        answers: dict[Question, Any],
        in_use: set[str],
        rank_of: Callable[[str], Rank],
    ) -> None:
        self.in_use, self.rank_of = in_use, rank_of
        self.files, self.policies = classification.change.files, classification.policies
        self.finder, self.answers = HunkFinder(classification.hunks), answers
        self.sound_moves: set[Move] = set()

    def answer(self, ask: Callable[[Parser, Subject], Answer], subject: Subject) -> Answer:
        found: Answer = self.answers[ask, subject]
        return found

    def is_read(self, lines: Lines) -> bool:
        read = {line for hunk in self.finder.holding(lines) if not hunk.proof for line in hunk.span.on(lines.side)}
        return read.issuperset(lines.numbers)

    def provenances(self, lines: Lines) -> list[Provenance]:
        """That of the first line comes first."""
        text = self.answer(text_of, lines)
        whole = Provenance(text.language, self.policies[lines.file].rank)
        return [whole.in_a_test() if in_test else whole for in_test in text.in_test]

    def provenances_by_line(self, lines: Lines) -> list[Provenance]:
        """For each that has tokens."""
        text = self.answer(text_of, lines)
        whole = Provenance(text.language, self.policies[lines.file].rank)
        return [whole.in_a_test() if line in text.test_lines else whole for line in text.tokens]
