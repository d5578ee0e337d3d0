"""Findings in the changed lines: secrets, silenced checks and errors, lost tests and invisible characters."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from differential.analyse.syntax.checks import LONGEST_HANDLER
from differential.credentials import ISSUED_STARTS, SAMPLE_PATH, Credential, credentials_in
from differential.findings.finding import FinderInput, Finding, one_line, unmatched
from differential.languages import language_of, pattern_of
from differential.model.change import NEW, OLD, FileChange, Version
from differential.model.classification import FilePolicy
from differential.model.proof import Lines, Rank
from differential.text import decode, is_utf16, lazy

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

SECRET_REACH = 2_000  # Bytes on each side of a hint that are looked at. A minified file is one line.

# Looking for these few bytes is far quicker than any pattern, and leaves few lines to look at.
_KEY_STARTS = (*(start.encode() for start in ISSUED_STARTS), b"PRIVATE KEY")
_SECRET_NAMES = (b"secret", b"pass", b"pwd", b"token", b"key", b"auth", b"credential", b"bearer", b"basic ", b"://")
_PRIVATE_KEY = lazy(rb"BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?s:.){0,200}?([A-Za-z0-9+/]{40,})")

Words = frozenset[bytes]


class _Match(NamedTuple):
    """Of a pattern, in a changed line."""

    found: re.Match[bytes]
    path: str
    hunk: int
    line: int
    version: Version

    @property
    def text(self) -> bytes:
        return self.version.text(self.line, self.line + 1)


def _matches(file: FileChange, side: int, pattern: re.Pattern[bytes]) -> Iterator[_Match]:
    version = file.new if side == NEW else file.old
    starts = version.starts
    for hunk, span in enumerate(file.spans):
        if lines := span.on(side):
            for found in pattern.finditer(version.data, starts[lines.start], starts[lines.stop]):
                line = bisect_right(starts, found.end() - 1) - 1
                yield _Match(found, file.path, hunk, line, version)


def _test_files(given: FinderInput) -> list[FileChange]:
    files = given.written_files()
    return [file for file, policy in files if policy.role == "test" or language_of(file.path).has_inline_tests]


def suppressions(given: FinderInput) -> Iterator[Finding]:
    """Tests and examples misuse things on purpose."""
    code = [file for file, policy in given.written_files() if policy.rank == Rank.SOURCE]
    for match in _new_markers(code, "suppression"):
        customary = language_of(match.path).customary_suppression
        if not (customary and re.fullmatch(customary, match.text.strip())):
            place, name = one_line(NEW, match.path, match.line), _marker(match)
            yield Finding(
                "suppression", place, f"adds 1 suppression: {name}", "adds {count} suppressions: {names}", name
            )


def skipped_tests(given: FinderInput) -> Iterator[Finding]:
    """One that is skipped on a condition still runs somewhere."""
    for match in _new_markers(_test_files(given), "skipped_test"):
        above = given.change.files[match.path].new.text(max(match.line - 1, 0), match.line)
        is_inside = len(match.text) - len(match.text.lstrip()) > len(above) - len(above.lstrip())
        if not (_CONDITION.match(match.text) or (is_inside and _CONDITION.match(above))):
            place, name = one_line(NEW, match.path, match.line), _marker(match)
            yield Finding("skipped_test", place, f"adds 1 test skip: {name}", "adds {count} test skips: {names}", name)


def _marker(match: _Match) -> str:
    return decode(match.found[0]).strip(" \t\n#/*<!-([,")


def _new_markers(files: Sequence[FileChange], kind: Literal["suppression", "skipped_test"]) -> list[_Match]:
    """Those that moved with their line, or take the place of another, are not new."""
    added = [match for file in files for match in _matches(file, NEW, pattern_of(kind))]
    if not added:
        return []
    removed = [match for file in files for match in _matches(file, OLD, pattern_of(kind))]
    removed, added = unmatched(removed, added, lambda match: (match.path, match.hunk, _marker(match)))
    removed, added = unmatched(removed, added, lambda match: match.text.strip())
    removed, added = unmatched(removed, added, lambda match: (match.path, _marker(match)))
    if kind == "suppression":  # But `.skip` in place of `.only` is news.
        removed, added = unmatched(removed, added, lambda match: (match.path, match.hunk))
    return added


def deleted_tests(given: FinderInput) -> Iterator[Finding]:
    """Tests whose heading is removed, and that were neither renamed nor moved."""
    files = _test_files(given)
    lost = list(_lost_tests(files))
    added = b"\n".join(file.new.text(*span[2:]) for file in files for span in file.spans) if lost else b""
    unclaimed = Counter(_worded(added))
    for heading, body in lost:
        lines = Counter(_worded(body))
        found_again = lines & unclaimed
        if lines.total() >= FEWEST_TO_KNOW_AGAIN and found_again.total() >= KEPT_SHARE * lines.total():
            unclaimed.subtract(found_again)  # An added line stands for one old line at most.
        else:
            place, name = one_line(OLD, heading.path, heading.line), decode(_test_name(heading))
            yield Finding("deleted_test", place, f"deletes 1 test: {name}", "deletes {count} tests: {names}", name)


def _lost_tests(files: Sequence[FileChange]) -> Iterator[tuple[_Match, bytes]]:
    """The heading and the removed body of each test whose name is gone, in a file that has fewer tests than it had."""
    added = {file.path: list(_matches(file, NEW, pattern_of("test_heading"))) for file in files}
    new_names = {_test_name(heading) for headings in added.values() for heading in headings}
    all_removed = {file.path: list(_matches(file, OLD, pattern_of("test_heading"))) for file in files}
    old_names = {_test_name(heading) for headings in all_removed.values() for heading in headings}
    fresh = {_words(name) for name in new_names - old_names}
    a_word_short = {words - {word} for words in fresh for word in words}
    for file in files:
        removed = all_removed[file.path]
        if len(removed) <= len(added[file.path]):
            continue
        hunks_with_a_heading = {heading.hunk for heading in added[file.path]}
        ends = [*(heading.line for heading in removed[1:]), len(file.old.starts)]
        for heading, end in zip(removed, ends, strict=True):
            name, span = _test_name(heading), file.spans[heading.hunk]
            is_renamed = len(span.on(OLD)) <= 2 and heading.hunk in hunks_with_a_heading
            is_still_named = name in file.new.data and re.search(rb"%b(?!\w)" % re.escape(name), file.new.data)
            if not (
                name in new_names or is_renamed or is_still_named or _has_a_like(_words(name), fresh, a_word_short)
            ):
                yield heading, file.old.text(heading.line + 1, min(end, span.old_stop))


def _test_name(heading: _Match) -> bytes:
    return heading.found[heading.found.lastindex or 0]


def _words(name: bytes) -> Words:
    return frozenset(map(bytes.lower, re.findall(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name))) - {b"test"}


def _has_a_like(old: Words, names: set[Words], a_word_short: set[Words]) -> bool:
    """Among the names of tests, one that has a single word more or less, at most."""
    if len(old) >= FEWEST_SHARED_WORDS and (old in names or old in a_word_short):
        return True
    return len(old) > FEWEST_SHARED_WORDS and any(old - {word} in names for word in old)


def _worded(text: bytes) -> list[bytes]:
    """Each line that has words, as those words alone."""
    lines = (line.split() for line in text.translate(_SIGNS_TO_SPACES).splitlines())
    return [b" ".join(words) for words in lines if words]


def invisible_characters(given: FinderInput) -> Iterator[Finding]:
    for file, policy in given.written_files():
        data = file.new.data
        is_plain = data.isascii() and not any(byte in data for byte in b"\x00\x1b\r")
        if (
            is_plain or is_utf16(data) or not (added := list(_matches(file, NEW, _INVISIBLE)))
        ):  # UTF-16 is full of NULs.
            continue
        _, added = unmatched(list(_matches(file, OLD, _INVISIBLE)), added, lambda match: match.found[0])
        content = language_of(file.path, data).content
        is_translation = content != "code" and _RIGHT_TO_LEFT.search(data)
        for match in added:
            character = match.found[0].decode(errors="replace")[0]
            is_usual = (
                (character == "\ufeff" and match.found.start() == 0)
                or (policy.role == "snapshot" and character in "\x1b\r")
                or (policy.role == "test" and content == "data" and character in "\x00\x1b\r")
                or (is_translation and character in _MARKS + _EMBEDDINGS)
                or (character in _MARKS and _RIGHT_TO_LEFT.search(match.text))
            )
            if not is_usual:
                name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
                message, summary = f"adds 1 invisible character: {name}", "adds {count} invisible characters: {names}"
                yield Finding("invisible_character", one_line(NEW, file.path, match.line), message, summary, name)


def swallowed_errors(given: FinderInput) -> Iterator[Finding]:
    for file, policy in given.written_files():
        if policy.role == "source":
            for lines in _dropped_results(file):
                message, summary = "now ignores the error of 1 call", "now ignores the error of {count} calls"
                yield Finding("swallowed_error", lines[0], message, summary, must_read=lines)
    handlers = [handler for analysis in given.analyses().values() for handler in analysis.handlers]
    removed = [handler for handler in handlers if handler.lines.side == OLD]
    added = [handler for handler in handlers if handler.lines.side == NEW]
    removed, added = unmatched(removed, added, lambda each: (each.lines.file, each.code))
    removed, added = unmatched(removed, added, lambda each: each.lines.file)  # Edited where it stands.
    removed, added = unmatched(removed, added, lambda each: each.code)  # Moved.
    for handler in added:
        message, summary = "a new handler discards every error", "{count} new handlers discard every error"
        yield Finding("swallowed_error", handler.lines, message, summary, must_read=(handler.lines,))


def _dropped_results(file: FileChange) -> Iterator[tuple[Lines, Lines]]:
    """The new and the old line of each. To drop a result is an idiom, and is news only if it was used before."""
    if not (source := language_of(file.path).dropped_result):
        return
    pattern = re.compile(source)
    for span in (span for span in file.spans if 0 < len(span.on(OLD)) <= LONGEST_HANDLER):
        for line in span.on(NEW):
            if found := pattern.fullmatch(file.new.text(line, line + 1).strip()):
                call = found[found.lastindex or 0]
                for old_line in span.on(OLD):
                    old = file.old.text(old_line, old_line + 1).strip()
                    # As a statement of its own, a call fails aloud only in a language with exceptions.
                    was_dropped = pattern.fullmatch(old) or (old.rstrip(b";") == call and b"_ =" in found[0])
                    if call in old and not was_dropped and b"assert" not in old:
                        yield one_line(NEW, file.path, line), one_line(OLD, file.path, old_line)
                        break


def secrets(given: FinderInput) -> Iterator[Finding]:
    added = [
        (one_line(NEW, file.path, line), credential)
        for file, policy in given.files()
        for line, credential in _credentials(file, policy)
    ]
    values = {credential.value for _, credential in added}
    files = given.change.files.values()
    in_base = {value for value in values if any(value.encode() in file.old.data for file in files)}
    for place, what in dict.fromkeys((place, found.what) for place, found in added if found.value not in in_base):
        yield Finding("secret", place, f"adds {what}", f"adds {what} in {{count}} places", must_read=(place,))


def _credentials(file: FileChange, policy: FilePolicy) -> Iterator[tuple[int, Credential]]:
    # Tests, examples and docs are full of passwords that open nothing.
    is_live = policy.rank == Rank.SOURCE and not policy.generated and not SAMPLE_PATH.search(file.path)
    code = language_of(file.path, file.new.data).content == "code" and language_of(file.path).name != "shell"
    for line, added, hints in _hinted(file, is_live):
        counted, seen = 0, 0
        for at in hints:
            if at < seen:
                continue
            line, counted = line + added.count(b"\n", counted, at), at
            low = max(0, at - SECRET_REACH)
            start = max(low, added.rfind(b"\n", low, at) + 1)
            stop = seen = added.find(b"\n", at, at + SECRET_REACH)
            if stop < 0:  # In a long line the windows overlap, so that none splits a secret.
                stop, seen = at + SECRET_REACH, at + SECRET_REACH // 2
            if (key := _PRIVATE_KEY.search(added, start, stop + SECRET_REACH)) and key.start() < stop:
                yield line, Credential("a private key", decode(key[1]), is_issued=True)
            else:
                values: list[str] = []
                for found in credentials_in(decode(added[start:stop]), code=code):
                    if (found.is_issued or is_live) and not any(value in found.value for value in values):
                        values.append(found.value)
                        yield line, found


def _hinted(file: FileChange, is_live: bool) -> Iterator[tuple[int, bytes, list[int]]]:
    """Each run of added lines that has hints: its first line, its text, and their offsets in that."""
    spans = [span for span in file.spans if span.new_stop > span.new_start]
    texts = [file.new.text(span.new_start, span.new_stop) for span in spans]
    added, offsets = b"".join(texts), list(accumulate(map(len, texts), initial=0))
    hints = sorted([*_places(added, _KEY_STARTS), *(_places(added.lower(), _SECRET_NAMES) if is_live else ())])
    for run, found in groupby(hints, lambda at: bisect_right(offsets, at) - 1):
        yield spans[run].new_start, texts[run], [at - offsets[run] for at in found]


def _places(data: bytes, hints: Sequence[bytes]) -> Iterator[int]:
    for hint in hints:
        at = data.find(hint)
        while at >= 0:
            yield at
            at = data.find(hint, at + 1)
