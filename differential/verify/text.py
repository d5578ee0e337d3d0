"""Lines as the verifier reads them from the blobs."""

from collections.abc import Sequence
from typing import NamedTuple

from differential.model.proof import Lines, Original
from differential.model.tokens import first_level, join, relative, split
from differential.syntax.parsed import ParsedFile, Parser


class Text(NamedTuple):
    language: str
    tokens: dict[int, bytes]  # Joined, for each line that has any.
    in_test: tuple[bool, ...]  # Whether they are built only for tests: the first line's answer, then any other.
    test_lines: set[int]


def text_of(parser: Parser, lines: Lines) -> Text:
    return text_in(parser[lines.file][lines.side], lines.numbers)


def original_text(parser: Parser, original: Original) -> Text:
    return text_in(parser.whole(original.version), range(original.first, original.stop))


def text_in(file: ParsedFile, lines: range) -> Text:
    lexed = zip(lines, file.lexed(lines.start, lines.stop), strict=True)
    tokens = {number: join(line.tokens) for number, line in lexed if line.tokens}
    tests = {line for first, stop in file.test_lines for line in range(max(first, lines.start), min(stop, lines.stop))}
    return Text(file.language.name, tokens, tuple(dict.fromkeys(line in tests for line in lines)), tests)


def are_equal(first: Sequence[Text], second: Sequence[Text]) -> bool:
    """Line for line, at any one difference of depth."""

    def levelled(texts: Sequence[Text]) -> list[list[tuple[bytes, ...]]]:
        parts = [list(map(split, text.tokens.values())) for text in texts]
        level = first_level(*(line for part in parts for line in part))
        return [[relative(line, level) for line in part] for part in parts]

    return levelled(first) == levelled(second)
