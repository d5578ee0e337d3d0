"""Notices that come from the changed lines themselves: silenced checks, lost tests and invisible characters."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from differential.evidence.ledger import NEW, OLD, Ledger
from differential.model.change import FileChange
from differential.model.plan import Location, Notice, NoticeKind
from differential.syntax.directives import SKIPPED_TEST, SUPPRESSION
from differential.text import count, decode, shorten

NAMED = 3  # Things that one notice names before it only counts.

_TEST_HEAD = re.compile(
    rb"""^\s*(?:(?:async )?def (test_?\w+)|func (Test[A-Z_]\w*)|(?:public )?(?:void|function) (test[A-Z_]\w*)"""
    rb"""|(?:it|test|test_expect_success(?: [A-Z!][A-Z_,!0-9]+)?)[( ]\s*(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`)"""
    rb"""|(?:#\[(?:\w+::)?test\]|@Test\b.*|\[(?:Test|Fact|Theory)\])\s*\n(?:\s*[@#\[].*\n)*[^(\n]*?(\w+)\s*\()""",
    re.MULTILINE,
)
# Direction controls, zero-width spaces and fillers, line separators, tags and ESC. Joiners are part of many scripts.
# It starts with one set of bytes, which lets the search leap over all others.
_INVISIBLE = re.compile(
    rb"[\x00\x1b\r\xc2\xe1\xe2\xe3\xef\xf3](?:(?<=[\x00\x1b])|(?<=\r)(?!\n)|(?<=\xc2)\xad|(?<=\xe1)\x85[\x9f\xa0]"
    rb"|(?<=\xe2)(?:\x80[\x8b\xa8-\xae]|\x81[\xa0-\xa4\xa6-\xa9]|\x80[\x8c-\x8f](?<=[ -~]...)(?=[ -~]))"
    rb"|(?<=\xe3)\x85\xa4|(?<=\xef)\xbb\xbf|(?<=\xf3)\xa0[\x80\x81].)",
    re.DOTALL,
)


class Find(NamedTuple):
    what: str
    path: str
    line: int | None


def line_notices(ledger: Ledger) -> list[Notice]:
    texts = [index for index, file in enumerate(ledger.files) if file.spans and not ledger.policies[index].generated]
    code = [ledger.files[index] for index in texts if ledger.roles[index] in ("source", "test")]
    tests = [ledger.files[index] for index in ledger.facts if _may_hold_tests(ledger, index)]
    invisible = [find for index in texts for find in _invisible(ledger.files[index], ledger.roles[index])]
    kinds: list[tuple[NoticeKind, str, str, list[Find]]] = [
        ("invisible_character", "adds", "invisible or direction-changing character", invisible),
        ("suppression", "adds", "suppression", _added(code, SUPPRESSION)),
        ("skipped_test", "adds", "test skip", _added(tests, SKIPPED_TEST)),
        ("deleted_test", "deletes", "test", _deleted_tests(ledger)),
    ]
    return [_notice(*kind) for kind in kinds if kind[-1]]


def _may_hold_tests(ledger: Ledger, index: int) -> bool:
    return ledger.roles[index] == "test" or ledger.facts[index].dialect == "rust"


def _notice(kind: NoticeKind, verb: str, noun: str, finds: list[Find]) -> Notice:
    names = list(dict.fromkeys(find.what for find in finds))
    listed = ", ".join(shorten(name, 40) for name in names[:NAMED]) + (", …" if len(names) > NAMED else "")
    first, *rest = finds
    also_at = [Location(path=find.path, line=find.line) for find in rest]
    message = f"{verb} {count(len(finds), noun)}: {listed}"
    return Notice(kind=kind, message=message, path=first.path, line=first.line, also_at=also_at)


def _matches(file: FileChange, side: int, pattern: re.Pattern[bytes]) -> Iterator[tuple[re.Match[bytes], int]]:
    """The matches in one side's changed lines, with their zero-based lines."""
    version = file.new if side == NEW else file.old
    for span in file.spans:
        start, stop = version.starts[span[2 * side]], version.starts[span[2 * side + 1]]
        for found in pattern.finditer(version.data, start, stop) if stop > start else ():
            yield found, bisect_right(version.starts, found.start()) - 1


def _added(files: list[FileChange], pattern: re.Pattern[bytes]) -> list[Find]:
    """Those that were only edited where they stand, or that moved with their line, are not new."""

    def name(found: re.Match[bytes]) -> str:
        return decode(found[0]).strip(" \t\n#/*<!-([")

    added = [(file, name(found), line) for file in files for found, line in _matches(file, NEW, pattern)]
    removed = [(file, name(found), line) for file in files if added for found, line in _matches(file, OLD, pattern)]
    in_file = Counter((file.path, what) for file, what, _ in removed)
    as_line = Counter(file.old.text(line, line + 1).strip() for file, _, line in removed)
    finds = []
    for file, what, line in sorted(added, key=lambda one: one[0].new.text(one[2], one[2] + 1).strip() not in as_line):
        text = file.new.text(line, line + 1).strip()
        if as_line[text] > 0 or in_file[file.path, what] > 0:
            as_line[text] -= 1
            in_file[file.path, what] -= 1
        else:
            finds.append(Find(what, file.path, line + 1))
    return sorted(finds, key=lambda find: find[1:])


def _deleted_tests(ledger: Ledger) -> list[Find]:
    """Tests whose head is removed, and that were neither renamed in place nor moved."""
    indexes = [index for index in ledger.facts if _may_hold_tests(ledger, index)]

    def heads(index: int, side: int) -> list[tuple[bytes, int]]:
        return [(found[found.lastindex or 0], line) for found, line in _matches(ledger.files[index], side, _TEST_HEAD)]

    removed = {index: found for index in indexes if (found := heads(index, OLD))}
    added = {index: heads(index, NEW) for index in indexes if removed}
    kept = {name for found in added.values() for name, _ in found}
    finds = []
    for index, gone in removed.items():
        file, claims = ledger.files[index], ledger.claims[index][OLD]
        lost = [(name, line) for name, line in gone if name not in kept and name not in file.new.data]
        lost = [(name, line) for name, line in lost if not ((claim := claims[line]) and claim.moved_with)]
        if lost and len(_TEST_HEAD.findall(file.new.data)) < len(_TEST_HEAD.findall(file.old.data)):
            for name, line in lost:
                span = file.span_of_old(line)
                if (
                    not any(span.new_start <= at < span.new_stop for _, at in added[index])
                    or span.old_stop - span.old_start > 2
                ):
                    finds.append(Find(decode(name), file.path, min(span.new_start + 1, len(file.new.lines)) or None))
    return finds


def _invisible(file: FileChange, role: str) -> Iterator[Find]:
    data = file.new.data
    is_plain = data.isascii() and not any(byte in data for byte in b"\x00\x1b\r")
    if is_plain or data.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 is full of NULs.
        return
    added = [(found[0], line, found.start()) for found, line in _matches(file, NEW, _INVISIBLE)]
    removed = Counter(found[0] for found, _ in _matches(file, OLD, _INVISIBLE)) if added else Counter()
    for raw, line, offset in added:
        removed[raw] -= 1
        is_usual = (raw == b"\xef\xbb\xbf" and offset == 0) or (role == "snapshot" and raw in (b"\x1b", b"\r"))
        if removed[raw] < 0 and not is_usual:
            character = raw.decode(errors="replace")[0]
            name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
            yield Find(name, file.path, line + 1)
