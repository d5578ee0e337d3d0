"""The reports of linters and coverage tools: what one holds, whatever its format. See docs/reports.md."""

from collections.abc import Iterable, Mapping, Sized
from typing import NamedTuple, Protocol

from differential.model.change import Version
from differential.model.kinds import ReportFormat
from differential.model.plan import Annotation
from differential.text import count, legible, split_lines

# One file, as a report names it. There are several paths if the report does not say which of its folders holds it.
Names = tuple[str, ...]

WHOLE_FILE = 0  # As the line of a finding.


class FormatError(ValueError):
    """A report cannot be parsed. The message never quotes it: in CI, it could be a link to a file of secrets."""


class MisfitError(Exception):
    """A report was made from another version of a file. The message says how that shows."""


class HeadText:
    """A changed file's lines in head."""

    def __init__(self, version: Version) -> None:
        self.path, self.data = version.path, legible(version.data)
        self.lines = [line.rstrip(b"\r\n") for line in split_lines(self.data)]

    def line(self, number: int, column: int = 1) -> bytes:
        """Raises MisfitError if there is no such place. The end of a line, or of the file, is a place."""
        if number > len(self.lines) + 1:
            raise MisfitError(f"it names line {number:,}, and the file has {count(len(self.lines), 'line')}")
        line = self.lines[number - 1] if 0 < number <= len(self.lines) else b""
        if column > len(line.expandtabs()) + 2:  # No tool counts more columns than this, with the line break.
            raise MisfitError(f"it names column {column:,} of line {number:,}, which is shorter")
        return line


class Remarks(NamedTuple):
    """What a report says of one file, changed lines or not."""

    findings: Iterable[Annotation] = ()
    ran: Iterable[int] = ()
    missed: Iterable[int] = ()  # A line that is in both ran.


class Contents(Protocol):
    """A report with an index of its files. Most are not in the change, so their parts are never read."""

    format: ReportFormat
    findings: int
    warning: str | None

    @property
    def files(self) -> Mapping[Names, Sized]: ...

    def about(self, names: Names, text: HeadText) -> Remarks:
        """Raises MisfitError or FormatError."""
