"""Notices that come from the changed lines themselves: silenced checks, lost tests and invisible characters."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from differential.findings.finds import Find, Findings, listed, notice_at, unmatched
from differential.languages import language_of, pattern_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.classification import FilePolicy
from differential.model.kinds import NoticeKind
from differential.model.plan import Notice
from differential.model.proof import Rank
from differential.text import count, decode, is_utf16, lazy

KEPT_SHARE = 0.7  # Of a test's lines. If so many are added elsewhere, it lives on under another name.
FEWEST_SHARED_WORDS = 2  # One word is only the subject of a test.
FEWEST_TO_KNOW_AGAIN = 4  # Lines. Shorter tests are alike by chance.

# Direction controls, zero-width spaces and fillers, line separators, tags and ESC. Joiners are part of many scripts.
# One variation selector picks a glyph, but a run of them hides data.
# It starts with one set of bytes, which lets the search leap over all others.
_INVISIBLE = lazy(
    rb"[\x00\x1b\r\xc2\xe1\xe2\xe3\xef\xf3](?:(?<=[\x00\x1b])|(?<=\r)(?!\n)|(?<=\xc2)\xad|(?<=\xe1)\x85[\x9f\xa0]"
    rb"|(?<=\xe2)(?:\x80[\x8b\xa8-\xae]|\x81[\xa0-\xa4\xa6-\xa9]|\x80[\x8c-\x8f](?<=[ -~]...)(?=[ -~]))"
    rb"|(?<=\xe3)\x85\xa4|(?<=\xef)\xbb\xbf|(?<=\xf3)\xa0(?:[\x80\x81]|[\x84-\x87](?=.\xf3)).)",
    re.DOTALL,
)
_RIGHT_TO_LEFT = lazy(rb"[\xd6-\xdb][\x80-\xbf]")  # Hebrew and Arabic letters.
_MARKS = "\u200c\u200d\u200e\u200f"
_EMBEDDINGS = "\u202a\u202b\u202c\u2066\u2067\u2068\u2069"  # Unlike an override, none turns a word round.
_CONDITION = lazy(rb"\s*(?:\} *)?(?:if|unless|elif|else|except|catch|guard|case)\b(?![ (]*[Tt]rue\b)")
_SIGNS_TO_SPACES = re.sub(rb"[^\w\r\n]", b" ", bytes(range(256)))

Words = frozenset[bytes]


def suppressions(findings: Findings) -> list[Notice]:
    """Tests and examples misuse things on purpose."""
    code = _texts(findings, lambda _, policy: policy.rank == Rank.SOURCE)
    finds = [find for find in _added(code, "suppression") if not _is_customary(code, find)]
    return _notice(findings, "suppression", "adds", "suppression", finds)


def skipped_tests(findings: Findings) -> list[Notice]:
    """One that is skipped on a condition still runs somewhere."""
    files = _texts(findings, _has_tests)
    finds = [find for find in _added(files, "skipped_test") if not _is_conditional(files, find)]
    return _notice(findings, "skipped_test", "adds", "test skip", finds)


def deleted_tests(findings: Findings) -> list[Notice]:
    return _notice(findings, "deleted_test", "deletes", "test", _deleted_tests(findings))


def invisible_characters(findings: Findings) -> list[Notice]:
    files = _texts(findings, lambda *_: True)
    finds = [find for at, file in files.items() for find in _invisible(at, file, findings.policies[at].role)]
    return _notice(findings, "invisible_character", "adds", "invisible character", finds)


def _texts(findings: Findings, is_wanted: Callable[[FileChange, FilePolicy], bool]) -> dict[str, FileChange]:
    files = zip(findings.change.files.values(), findings.policies.values(), strict=True)
    return {
        file.path: file for file, policy in files if file.spans and not policy.generated and is_wanted(file, policy)
    }


def _has_tests(file: FileChange, policy: FilePolicy) -> bool:
    return policy.role == "test" or language_of(file.path).has_inline_tests


def _notice(findings: Findings, kind: NoticeKind, verb: str, noun: str, finds: list[Find]) -> list[Notice]:
    """One for the whole change."""
    message = f"{verb} {count(len(finds), noun)}: {listed(finds)}"
    return [notice_at(kind, message, finds, findings.change.files)] if finds else []


def _matches(file: FileChange, side: int, pattern: re.Pattern[bytes]) -> Iterator[tuple[re.Match[bytes], int]]:
    """The matches in one side's changed lines, with their zero-based lines."""
    version = file.new if side == NEW else file.old
    starts = version.starts
    for span in file.spans:
        start, stop = starts[span[2 * side]], starts[span[2 * side + 1]]
        for found in pattern.finditer(version.data, start, stop) if stop > start else ():
            yield found, bisect_right(starts, found.end() - 1) - 1


def _added(files: Mapping[str, FileChange], kind: Literal["suppression", "skipped_test"]) -> list[Find]:
    """Those that moved with their line, or take the place of another, are not new."""

    def found_on(side: int) -> list[Find]:
        found = ((at, *each) for at, file in files.items() for each in _matches(file, side, pattern_of(kind)))
        return [Find.on_line(decode(match[0]).strip(" \t\n#/*<!-([,"), side, at, line) for at, match, line in found]

    def text(find: Find) -> bytes:
        side, at, first, stop = find.lines[0]
        return (files[at].new if side == NEW else files[at].old).text(first, stop).strip()

    def hunk(find: Find) -> tuple[str, int]:
        side, at, line, _ = find.lines[0]
        return at, bisect_right(files[at].spans, line, key=lambda span: span.on(side).stop)

    added = found_on(NEW)
    removed = found_on(OLD) if added else []
    removed, added = unmatched(removed, added, lambda find: (hunk(find), find.what))
    removed, added = unmatched(removed, added, text)
    removed, added = unmatched(removed, added, lambda find: (find.lines[0].file, find.what))
    # `.skip` in place of `.only` is news.
    return unmatched(removed, added, hunk)[NEW] if kind == "suppression" else added


def _is_customary(files: Mapping[str, FileChange], find: Find) -> bool:
    _, at, line, _ = find.lines[0]
    pattern = language_of(files[at].path).customary_suppression
    return bool(pattern and re.fullmatch(pattern, files[at].new.text(line, line + 1).strip()))


def _is_conditional(files: Mapping[str, FileChange], find: Find) -> bool:
    _, at, line, _ = find.lines[0]
    above, own = files[at].new.text(max(line - 1, 0), line), files[at].new.text(line, line + 1)
    is_inside = len(own) - len(own.lstrip()) > len(above) - len(above.lstrip())
    return bool(_CONDITION.match(own) or (is_inside and _CONDITION.match(above)))


def _deleted_tests(findings: Findings) -> list[Find]:
    """Tests whose head is removed, and that were neither renamed nor moved."""
    files = _texts(findings, _has_tests)
    if not files:
        return []
    heading = pattern_of("test_heading")

    def heads(path: str, side: int) -> list[tuple[bytes, int]]:
        return [(found[found.lastindex or 0], line) for found, line in _matches(files[path], side, heading)]

    removed = {path: found for path in files if (found := heads(path, OLD))}
    if not removed:
        return []
    added = {path: heads(path, NEW) for path in files}
    kept = {name for found in added.values() for name, _ in found}
    new_names = {_words(name) for name in kept - {name for found in removed.values() for name, _ in found}}
    a_word_short = {words - {word} for words in new_names for word in words}
    moved = {(h.path, line) for h in findings.hunks if h.moved_with and h.path in removed for line in h.span.on(OLD)}
    suspects = []
    for path, gone in removed.items():
        file, lost = files[path], []
        for (name, line), (_, following) in pairwise([*gone, (b"", len(file.old.starts) - 1)]):
            if name in kept or (path, line) in moved or _has_a_like(_words(name), new_names, a_word_short):
                continue
            span = file.span_of_old(line)
            if not (len(span.on(OLD)) <= 2 and any(at in span.on(NEW) for _, at in added[path])):
                lost.append((name, line, max(line + 1, min(following, span.old_stop))))
        if lost and len(heading.findall(file.new.data)) < len(heading.findall(file.old.data)):
            suspects += [
                (Find.on_line(decode(name), OLD, path, line), Counter(_worded(file.old.text(line + 1, stop))))
                for name, line, stop in lost
                if not _is_named(name, file.new.data)
            ]
    return list(_not_kept(suspects, files.values()))


def _not_kept(tests: Sequence[tuple[Find, Counter[bytes]]], files: Iterable[FileChange]) -> Iterator[Find]:
    """Each test comes with the lines of its body. An added line stands for one of them at most."""
    spans = ((file, span) for file in files for span in file.spans)
    is_needed = any(body.total() >= FEWEST_TO_KNOW_AGAIN for _, body in tests)
    added = Counter(_worded(b"\n".join(file.new.text(*span[2:]) for file, span in spans)) if is_needed else ())
    for find, body in tests:
        if body.total() >= FEWEST_TO_KNOW_AGAIN and (kept := body & added).total() >= KEPT_SHARE * body.total():
            added.subtract(kept)
        else:
            yield find


def _words(name: bytes) -> Words:
    return frozenset(map(bytes.lower, re.findall(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name))) - {b"test"}


def _has_a_like(old: Words, names: set[Words], a_word_short: set[Words]) -> bool:
    """Among the names of tests, one that has a single word more or less, at most."""
    if len(old) >= FEWEST_SHARED_WORDS and (old in names or old in a_word_short):
        return True
    return len(old) > FEWEST_SHARED_WORDS and any(old - {word} in names for word in old)


def _is_named(name: bytes, data: bytes) -> bool:
    return name in data and bool(re.search(rb"%b(?!\w)" % re.escape(name), data))


def _worded(text: bytes) -> list[bytes]:
    """Each line that has words, as those words alone."""
    return list(filter(None, map(b" ".join, map(bytes.split, text.translate(_SIGNS_TO_SPACES).splitlines()))))


def _invisible(path: str, file: FileChange, role: str) -> Iterator[Find]:
    data = file.new.data
    is_plain = data.isascii() and not any(byte in data for byte in b"\x00\x1b\r")
    if is_plain or is_utf16(data):  # UTF-16 is full of NULs.
        return
    added = [(found[0], line, found.start()) for found, line in _matches(file, NEW, _INVISIBLE)]
    removed = Counter(found[0] for found, _ in _matches(file, OLD, _INVISIBLE)) if added else Counter()
    is_translation = added and language_of(file.path, data).content != "code" and _RIGHT_TO_LEFT.search(data)
    for raw, line, offset in added:
        removed[raw] -= 1
        character = raw.decode(errors="replace")[0]
        is_usual = (
            (character == "\ufeff" and offset == 0)
            or (role == "snapshot" and character in "\x1b\r")
            or (role == "test" and character in "\x00\x1b\r" and language_of(file.path, data).content == "data")
            or (is_translation and character in _MARKS + _EMBEDDINGS)
            or (character in _MARKS and _RIGHT_TO_LEFT.search(file.new.text(line, line + 1)))
        )
        if removed[raw] < 0 and not is_usual:
            name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
            yield Find.on_line(name, NEW, path, line)
