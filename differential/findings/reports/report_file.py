"""A file that was given with --report: its bytes, its format, and the version of the change that it was made for."""

import io
import json
import os
import re
import stat
from collections.abc import Callable
from pathlib import Path
from typing import IO

from differential.errors import UsageError
from differential.findings.reports import Contents, FormatError, MisfitError
from differential.git.limits import MB
from differential.model.change import Change, FileChange
from differential.text import decode

LARGEST_REPORT = 200 * MB  # A report is held in memory, and takes two or three times its size there.
STDIN = Path("-")

_FORMATS = "Give SARIF 2.1, LCOV, Cobertura or a Go cover profile, as the tool wrote it. See docs/reports.md."
_NOT_TEXT = {
    b"\x1f\x8b": "it is compressed with gzip",
    b"PK\x03\x04": "it is a zip archive",
    b"SQLite format": "it is a database, such as the one that `coverage xml` makes a report from",
}


class ReportFile:
    """A review plans again with the same object, which so knows what has been edited since it was first read."""

    def __init__(self, given: Path, directory: Path, *, required: bool = True) -> None:
        """If it is not `required`, a report that cannot be read costs a warning and not the plan."""
        self.path = None if given == STDIN else Path(os.path.abspath(directory / given))
        self.name = decode(os.fsencode(given.name)) if self.path else "stdin"
        self.required = required
        self._written: float | None = None  # When. None for a pipe.
        self._blobs: dict[str, str | None] | None = None  # Head's when it was first read. None where it did not fit.
        if required and self.path:  # Before the change is fetched or analysed.
            try:
                self._refuse_past(self.path.stat().st_size)
            except OSError as error:
                raise self._unreadable(error) from error

    def read(self) -> Contents:
        """Raises UsageError or FormatError."""
        try:
            with open(self.path or 0, "rb", closefd=self.path is not None) as file:
                status = os.fstat(file.fileno())
                self._refuse_past(status.st_size)
                written = status.st_mtime if stat.S_ISREG(status.st_mode) else None
                if written != self._written:
                    self._written, self._blobs = written, None
                return _parse(self._as_utf8(file, file.peek(16)))
        except OSError as error:
            raise self._unreadable(error) from error

    def not_parsed(self, error: FormatError) -> UsageError:
        return UsageError(f"Cannot parse the report {self.name}: {error}.", _FORMATS)

    def check_age(self, file: FileChange, work_tree: Path | None, has_unplanned_edits: bool) -> None:
        """An edit need move no line, so the report's own lines may not show it."""
        if fitted := self._fitted(file):
            is_edited = fitted != file.new.id
        elif self._saved_since(file, work_tree) is not None:
            is_edited = not file.new.stored
        elif has_unplanned_edits:
            raise MisfitError("it was made after uncommitted edits, which this plan does not have")
        else:
            is_edited = False
        if is_edited:
            raise MisfitError("the file was edited after the report was made")

    def may_be_older(self, file: FileChange, work_tree: Path | None, committed: Callable[[], int]) -> bool:
        """It was saved between the report and the commit. A rebase or a hook does that too, so this is only a doubt."""
        saved = None if self._fitted(file) else self._saved_since(file, work_tree)
        return saved is not None and int(saved) <= committed()

    def _fitted(self, file: FileChange) -> str | None:
        """The blob that it was used for in an earlier plan."""
        return None if self._blobs is None else self._blobs.get(file.path, file.old.id)

    def _saved_since(self, file: FileChange, work_tree: Path | None) -> float | None:
        """When the file was saved, if that was after the report."""
        if work_tree is None or self._written is None:
            return None
        try:
            saved = (work_tree / os.fsdecode(file.new.raw_path)).lstat().st_mtime
        except OSError:
            return None
        return saved if saved > self._written else None

    def remember(self, change: Change, misfits: set[str]) -> None:
        self.required = False  # The tests may be writing it again while the reviewer takes an edit in.
        if self._blobs is None:
            self._blobs = {path: None if path in misfits else file.new.id for path, file in change.files.items()}

    def _as_utf8(self, file: IO[bytes], start: bytes) -> bytes:
        """With LF for each line break. It is converted in pieces, since a string can take four bytes a character."""
        for mark, what in _NOT_TEXT.items():
            if start.startswith(mark):
                raise FormatError(what)
        text, converted = io.TextIOWrapper(file, json.detect_encoding(start), "replace"), io.BytesIO()
        while piece := text.read(MB):
            converted.write(piece.encode())
            self._refuse_past(converted.tell())
        return converted.getvalue()

    def _refuse_past(self, size: int) -> None:
        if size > LARGEST_REPORT:
            raise UsageError(
                f"The report {self.name} is larger than {LARGEST_REPORT // MB} MB.",
                "Make it for fewer files, or split it and give each part with --report.",
            )

    def _unreadable(self, error: OSError) -> UsageError:
        return UsageError(
            f"Cannot read the report {self.path or self.name}: {error.strerror}.",
            "Check that the tool wrote it, and name one file with each --report.",
        )


def _parse(data: bytes) -> Contents:
    from differential.findings.reports.coverage import Cobertura, GoProfile, Lcov

    if re.match(rb"\s*[{\[]", data):
        from differential.findings.reports.sarif import Sarif

        return Sarif(data)
    if re.match(rb"\s*<", data):
        return Cobertura(data.lstrip())
    if re.match(rb"\s*mode: ", data):
        return GoProfile(data)
    if re.match(rb"\s*(#.*\s*+)*+(TN|SF):", data):
        return Lcov(data)
    raise FormatError("it does not start as any known format does" if data.strip() else "it is empty")
