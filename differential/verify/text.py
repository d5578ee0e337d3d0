"""Lines as the verifier reads them from the blobs."""

from typing import NamedTuple

from differential.model.proof import Lines
from differential.model.tokens import join
from differential.syntax.parsed import Parser


class Text(NamedTuple):
    language: str
    tokens: dict[int, bytes]  # Joined, for each line that has any.
    in_test: tuple[bool, ...]  # Whether they are built only for tests: the first line's answer, then any other.


def text_of(parser: Parser, lines: Lines) -> Text:
    file = parser[lines.file][lines.side]
    lexed = enumerate(file.lexed(lines.first, lines.stop), lines.first)
    in_test = dict.fromkeys(any(first <= line < stop for first, stop in file.test_lines) for line in lines.numbers)
    return Text(
        file.language.name, {number: join(line.tokens) for number, line in lexed if line.tokens}, tuple(in_test)
    )
