"""Line coverage as LCOV, Cobertura or Go's profile. Branches are not read."""

import base64
import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Mapping, MutableSequence
from xml.parsers import expat

from differential.findings.reports import FormatError, HeadText, MisfitError, Names, Remarks
from differential.findings.reports.paths import under
from differential.model.kinds import ReportFormat

# A report that lists this many blank lines, and skips no line, is from a tool that lists a file's every line.
FEWEST_BLANKS = 3

_LCOV_FILE = re.compile(rb"SF:(.+)")
# Some tools write a count as 1.2e+06, and gcov's can overflow below zero.
_LCOV_LINE = re.compile(rb"DA: *(\d{1,9}), *(-?\d[\d.e+]*)(?:,(\S*))?\s*")
_LCOV_FUNCTION = re.compile(rb"\nFN:(\d{1,9}),(?:\d+,)?(.*)")  # Its first line, perhaps its last, and its name.
_LCOV_CALLS = re.compile(rb"\nFNDA:([^,\n]*),(.*)")
_MD5_LENGTH = 22  # In base64, without the padding.
# A run of lines about one file, or a line that profiles which were joined have between them.
_GO_FILE = re.compile(rb"(.+):(?=\d+\.\d+,\d+\.\d+ \d+ \d+ *$).*\n?(?:\1:.*\n?)*+|mode: \w+\s*|\s+", re.MULTILINE)
_GO_BLOCK = re.compile(rb"(\d{1,9})\.(\d{1,9}),(\d{1,9})\.(\d{1,9}) (\d{1,9}) (\d+) *")
_GO_NO_CODE = re.compile(rb"\s*(//|$)")


class _Coverage:
    findings = 0
    warning: str | None = None


class Lcov(_Coverage):
    """A record for each file, from `SF:path` to `end_of_record`, with `DA:line,count[,checksum]` for each line."""

    format: ReportFormat = "lcov"

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.files: dict[Names, list[slice]] = defaultdict(list)
        stop = 0
        while start := _LCOV_FILE.search(data, stop):
            stop = data.find(b"\nend_of_record", start.end())
            if stop < 0 or data.find(b"\nSF:", start.end(), stop) >= 0:
                raise FormatError(f"the record at line {_line_at(data, start.start()):,} is cut short")
            self.files[start[1].strip().decode(),].append(slice(start.end(), stop))

    def about(self, names: Names, text: HeadText) -> Remarks:
        ran: set[int] = set()
        missed: set[int] = set()
        for record in self.files[names]:
            for at, row in enumerate(self._data[record].split(b"\n")):
                if found := _LCOV_LINE.fullmatch(row):
                    (ran if found[2].strip(b"0.") else missed).add(int(found[1]))
                    if found[3]:
                        _check_sum(int(found[1]), found[3].rstrip(b"="), text)
                elif row.startswith(b"DA:"):
                    raise FormatError(f"line {_line_at(self._data, record.start) + at:,} is not DA:LINE,COUNT")
        measured = ran | missed
        _check_lines(measured, text)
        for record in self.files[names]:  # A function's first line, if no statement is on it, runs when it is called.
            called = {name for calls, name in _LCOV_CALLS.findall(self._data[record]) if calls.strip(b"0.")}
            for line, name in _LCOV_FUNCTION.findall(self._data[record]):
                if int(line) not in measured:
                    (ran if name in called else missed).add(int(line))
        return Remarks((), ran, missed)


def _check_sum(number: int, checksum: bytes, text: HeadText) -> None:
    """Tools differ in the encoding that they hash, so only a line in ASCII can be checked."""
    line = text.line(number)
    own = base64.b64encode(hashlib.md5(line, usedforsecurity=False).digest())[:_MD5_LENGTH]
    if len(checksum) == _MD5_LENGTH and line.isascii() and checksum != own:
        raise MisfitError(f"line {number:,} has another checksum")


class Cobertura(_Coverage):
    """`<line number= hits=>` in `<class filename=>`. A file's name is relative to one of the `<source>` folders."""

    format: ReportFormat = "cobertura"

    def __init__(self, data: bytes) -> None:
        self._sources: list[list[str]] = []  # The text of each comes in pieces.
        self._classes: dict[str, tuple[MutableSequence[int], MutableSequence[int]]] = {}  # The lines missed, and run.
        self._lines: tuple[MutableSequence[int], MutableSequence[int]] | None = None
        self._class = ""
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._root
        try:
            parser.Parse(data, True)
        except expat.ExpatError as error:
            raise FormatError(f"its XML is damaged or cut short ({error})") from error
        except FormatError:
            raise
        except (KeyError, ValueError, OverflowError) as error:
            line = parser.CurrentLineNumber
            raise FormatError(f"the element at line {line:,} lacks a valid filename, number or hits") from error
        finally:
            del self._parser  # Its handlers refer to this object.
        sources = ["".join(pieces).strip() for pieces in self._sources] or [""]
        self.files = {tuple(under(source, name) for source in sources): each for name, each in self._classes.items()}

    def about(self, names: Names, text: HeadText) -> Remarks:
        missed, ran = self.files[names]
        _check_lines({*ran, *missed}, text)
        return Remarks((), ran, missed)

    def _doctype(self, name: str, system_id: str | None, public_id: str | None, has_declarations: int) -> None:
        """Expat never fetches the DTD that a report names. Entities could only be declared in the report itself."""
        if has_declarations:
            raise FormatError("it declares XML entities or types, which are never expanded")

    def _root(self, tag: str, _: Mapping[str, str]) -> None:
        if tag != "coverage":
            raise FormatError("it is other XML, such as JaCoCo's or JUnit's")
        self._parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag == "line":
            if self._lines:
                self._lines[float(attributes["hits"]) != 0].append(int(attributes["number"]))
        elif tag == "class":
            self._class = attributes["filename"]
            self._lines = self._classes.setdefault(self._class, (array("I"), array("I")))
        elif tag == "methods":  # Their lines are the class's again, or else count the calls.
            self._lines = None
            self._parser.EndElementHandler = self._end
        elif tag == "source":
            self._sources.append([])
            self._parser.CharacterDataHandler = self._sources[-1].append
            self._parser.EndElementHandler = self._end
        elif tag == "project":
            raise FormatError("it is Clover's XML")

    def _end(self, tag: str) -> None:
        """It is set only where it is needed, since a call for every line would take as long as all the rest."""
        if tag in ("methods", "source"):
            self._lines = self._classes.get(self._class)
            self._parser.CharacterDataHandler = self._parser.EndElementHandler = None


def _check_lines(measured: Collection[int], text: HeadText) -> None:
    """Tools list each statement, each line of a function, each line that is not blank, or each line of the file.

    Only the last kind starts or ends a run of lines on a blank one.
    """
    last, length = max(measured, default=0), len(text.lines)
    text.line(last)
    if len(measured) == last and sum(not text.line(number).strip() for number in measured) >= FEWEST_BLANKS:
        if last < length:
            raise MisfitError(f"it lists every line up to {last:,}, and the file has {length:,}")
    elif len(measured) < length:
        for number in sorted(measured):
            is_inside = number - 1 in measured and number + 1 in measured
            if number and not is_inside and not text.line(number).strip():
                raise MisfitError(f"it measures line {number:,}, which is blank")


class GoProfile(_Coverage):
    """A line for each block of statements: `import/path/file.go:line.column,line.column statements count`."""

    format: ReportFormat = "coverprofile"

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.files: dict[Names, list[slice]] = defaultdict(list)
        at = 0
        while at < len(data):
            run = _GO_FILE.match(data, at)
            if run is None:
                raise self._not_a_block(at)
            if run[1]:
                self.files[run[1].decode(),].append(slice(*run.span()))
            at = run.end()

    def about(self, names: Names, text: HeadText) -> Remarks:
        ran: set[int] = set()
        missed: set[int] = set()
        # With -coverpkg, the tests of each package list every block again.
        for row in {row for run in self.files[names] for row in self._data[run].splitlines()}:
            block = _GO_BLOCK.fullmatch(row.rpartition(b":")[2])
            if block is None:
                raise self._not_a_block(self._data.rfind(row))
            first, first_column, last, last_column, statements = map(int, block.groups()[:5])
            if statements:
                text.line(first, first_column)
                text.line(last, last_column)
                lines = (number for number in range(first, last + 1) if not _GO_NO_CODE.match(text.line(number)))
                (ran if block[6].strip(b"0") else missed).update(lines)
        return Remarks((), ran, missed)

    def _not_a_block(self, offset: int) -> FormatError:
        return FormatError(f"line {_line_at(self._data, offset):,} is not a block of a Go profile")


def _line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1
