"""New handlers that discard every error."""

import re
from collections.abc import Iterator, Mapping, Sequence

from differential.analyse.syntax.handlers import LONGEST_HANDLER, Handler
from differential.findings.finds import Find, Risk, risk_at, unmatched
from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.classification import FilePolicy
from differential.model.proof import Lines
from differential.text import count


def swallowed_errors(
    files: Mapping[str, FileChange], policies: Mapping[str, FilePolicy], handlers: Mapping[str, Sequence[Handler]]
) -> Iterator[Risk]:
    found = [handler for own in handlers.values() for handler in own]
    removed = [handler for handler in found if handler.lines.side == OLD]
    added = [handler for handler in found if handler.lines.side == NEW]
    removed, added = unmatched(removed, added, lambda each: (each.lines.file, each.code))
    removed, added = unmatched(removed, added, lambda each: each.lines.file)  # Edited where it stands.
    removed, added = unmatched(removed, added, lambda each: each.code)  # Moved.
    dropped = [find for at in handlers if policies[at].role == "source" for find in _dropped(at, files[at])]
    if dropped:
        yield risk_at("swallowed_error", f"now ignores the error of {count(len(dropped), 'call')}", dropped, files)
    if added:
        message = f"{len(added):,} new handlers discard" if added[1:] else "a new handler discards"
        yield risk_at("swallowed_error", f"{message} every error", [Find("", (each.lines,)) for each in added], files)


def _dropped(path: str, file: FileChange) -> Iterator[Find]:
    """To drop a result is an idiom. It is news where the same call's error went somewhere before."""
    pattern = language_of(file.path).dropped_result
    for span in file.spans if pattern else ():
        for line in span.on(NEW) if 0 < len(span.on(OLD)) <= LONGEST_HANDLER else ():
            if found := re.fullmatch(pattern, file.new.text(line, line + 1).strip()):
                call = found[found.lastindex or 0]
                for at in span.on(OLD):
                    old = file.old.text(at, at + 1).strip()
                    # As a statement of its own, a call fails aloud only in a language with exceptions.
                    is_ignored = re.fullmatch(pattern, old) or (old.rstrip(b";") == call and b"_ =" in found[0])
                    if call in old and not is_ignored and b"assert" not in old:
                        yield Find("", (Lines(NEW, path, line, line + 1), Lines(OLD, path, at, at + 1)))
                        break
