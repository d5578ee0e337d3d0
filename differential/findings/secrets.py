"""Credentials on added lines. credentials.py knows what one looks like."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from differential.credentials import ISSUED_STARTS, SAMPLE_PATH, Credential, credentials_in
from differential.findings.finding import Evidence, Finding, one_line
from differential.languages import language_of
from differential.model.change import NEW, FileChange
from differential.model.classification import FilePolicy
from differential.model.proof import Rank
from differential.text import decode, lazy

REACH = 2_000  # Bytes on each side of a hint that are looked at. A minified file is one line.

# Looking for these few bytes is far quicker than any pattern, and leaves few lines to look at.
_STARTS = (*(start.encode() for start in ISSUED_STARTS), b"PRIVATE KEY")
_NAMES = (b"secret", b"pass", b"pwd", b"token", b"key", b"auth", b"credential", b"bearer", b"basic ", b"://")
_PRIVATE_KEY = lazy(rb"BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?s:.){0,200}?([A-Za-z0-9+/]{40,})")


def secrets(evidence: Evidence) -> Iterator[Finding]:
    added = [
        (one_line(NEW, file.path, line), credential)
        for file, policy in evidence.files()
        for line, credential in _credentials(file, policy)
    ]
    values = {credential.value for _, credential in added}
    files = evidence.change.files.values()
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
            low = max(0, at - REACH)
            start = max(low, added.rfind(b"\n", low, at) + 1)
            stop = seen = added.find(b"\n", at, at + REACH)
            if stop < 0:  # In a long line the windows overlap, so that none splits a secret.
                stop, seen = at + REACH, at + REACH // 2
            if (key := _PRIVATE_KEY.search(added, start, stop + REACH)) and key.start() < stop:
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
    hints = sorted([*_places(added, _STARTS), *(_places(added.lower(), _NAMES) if is_live else ())])
    for run, found in groupby(hints, lambda at: bisect_right(offsets, at) - 1):
        yield spans[run].new_start, texts[run], [at - offsets[run] for at in found]


def _places(data: bytes, hints: Sequence[bytes]) -> Iterator[int]:
    for hint in hints:
        at = data.find(hint)
        while at >= 0:
            yield at
            at = data.find(hint, at + 1)
