"""Markdown, reStructuredText and AsciiDoc. They have no grammar here, but their headings are scopes."""

import re
from collections.abc import Iterator, Sequence

from differential.languages.base import Content, Heading, Language

_HASHES = re.compile(rb" {0,3}#{1,6}[ \t]+(\S.*?)(?:[ \t]+#+)?\s*")
_EQUALS = re.compile(rb"={1,6}[ \t]+(\S.*?)\s*")
_UNDERLINE = re.compile(rb"([=~^-])\1{2,}\s*")
_FENCE = re.compile(rb"\s*(```+|~~~+)")
LONGEST_HEADING = 300  # Bytes. A longer line is a paragraph.


class Prose(Language):
    content: Content = "prose"
    hash_is_comment = False
    continued_by = b" \\"  # Straight after a word, it only breaks the line.


class ReStructuredText(Prose):
    name = "rst"

    def headings(self, lines: Sequence[bytes]) -> Iterator[Heading]:
        return (Heading(at, lines[at].strip()) for at in range(len(lines) - 1) if _is_underlined(lines, at))


class AsciiDoc(Prose):
    name = "asciidoc"

    def headings(self, lines: Sequence[bytes]) -> Iterator[Heading]:
        for at, line in enumerate(lines):
            if found := _EQUALS.fullmatch(line[:LONGEST_HEADING]):
                yield Heading(at, found[1])
            elif _is_underlined(lines, at):
                yield Heading(at, line.strip())


class Markdown(Prose):
    name = "markdown"

    def headings(self, lines: Sequence[bytes]) -> Iterator[Heading]:
        fence = b"---" if lines[:1] and lines[0].rstrip() == b"---" else b""  # Front matter.
        for at, line in enumerate(lines):
            if fence:
                fence = b"" if at and line.strip().startswith(fence) and not line.strip().strip(fence[:1]) else fence
            elif found := _FENCE.match(line):
                fence = found[1]
            elif found := _HASHES.fullmatch(line[:LONGEST_HEADING]):
                yield Heading(at, found[1])
            elif _is_underlined(lines, at) and lines[at + 1][:1] in b"=-":
                yield Heading(at, line.strip())


class Mdx(Markdown):
    content = "other"  # It holds code.


def _is_underlined(lines: Sequence[bytes], at: int) -> bool:
    below = lines[at + 1] if at + 1 < len(lines) else b""
    if not _UNDERLINE.fullmatch(below):
        return False
    title = lines[at].strip()
    return (
        bool(title) and not _UNDERLINE.fullmatch(title) and abs(len(title) - len(below.strip())) <= len(title) // 2 + 2
    )
