"""Notices that come from the changed lines themselves: silenced checks, lost tests and invisible characters."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from differential.languages import language_of, pattern_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.plan import Location, Notice, NoticeKind, Role
from differential.notices.findings import Findings
from differential.text import count, decode, shorten

NAMED = 3  # Things that one notice names before it only counts.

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


def suppressions(findings: Findings) -> list[Notice]:
    code = [file for _, file, role in _texts(findings) if role in ("source", "test")]
    return _notice("suppression", "adds", "suppression", _added(code, pattern_of("suppression")))


def skipped_tests(findings: Findings) -> list[Notice]:
    return _notice(
        "skipped_test", "adds", "test skip", _added(list(_with_tests(findings).values()), pattern_of("skipped_test"))
    )


def deleted_tests(findings: Findings) -> list[Notice]:
    return _notice("deleted_test", "deletes", "test", _deleted_tests(findings))


def invisible_characters(findings: Findings) -> list[Notice]:
    finds = [find for _, file, role in _texts(findings) for find in _invisible(file, role)]
    return _notice("invisible_character", "adds", "invisible or direction-changing character", finds)


def _texts(findings: Findings) -> Iterator[tuple[int, FileChange, Role]]:
    files = enumerate(zip(findings.change.files, findings.policies, strict=True))
    return ((index, file, policy.role) for index, (file, policy) in files if file.spans and not policy.generated)


def _with_tests(findings: Findings) -> dict[int, FileChange]:
    return {
        at: file for at, file, role in _texts(findings) if role == "test" or language_of(file.path).has_inline_tests
    }


def _notice(kind: NoticeKind, verb: str, noun: str, finds: list[Find]) -> list[Notice]:
    """One for the whole change."""
    if not finds:
        return []
    names = list(dict.fromkeys(find.what for find in finds))
    listed = ", ".join(shorten(name, 40) for name in names[:NAMED]) + (", …" if len(names) > NAMED else "")
    first, *rest = finds
    also_at = [Location(path=find.path, line=find.line) for find in rest]
    message = f"{verb} {count(len(finds), noun)}: {listed}"
    return [Notice(kind=kind, message=message, path=first.path, line=first.line, also_at=also_at)]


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


def _deleted_tests(findings: Findings) -> list[Find]:
    """Tests whose head is removed, and that were neither renamed in place nor moved."""
    files, heading = _with_tests(findings), pattern_of("test_heading")

    def heads(index: int, side: int) -> list[tuple[bytes, int]]:
        return [(found[found.lastindex or 0], line) for found, line in _matches(files[index], side, heading)]

    removed = {index: found for index in files if (found := heads(index, OLD))}
    added = {index: heads(index, NEW) for index in files if removed}
    kept = {name for found in added.values() for name, _ in found}
    moved = {(h.file, line) for h in findings.hunks if h.moved_with and h.file in removed for line in h.span.on(OLD)}
    finds = []
    for index, gone in removed.items():
        file = files[index]
        lost = [(name, line) for name, line in gone if name not in kept and name not in file.new.data]
        lost = [(name, line) for name, line in lost if (index, line) not in moved]
        if lost and len(heading.findall(file.new.data)) < len(heading.findall(file.old.data)):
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
