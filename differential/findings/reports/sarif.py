"""Findings as SARIF 2.1. The structs name the few properties that are read; msgspec skips the rest unparsed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec
from msgspec import Raw, Struct

from differential.findings.annotations import LONGEST_SOURCE
from differential.findings.reports import WHOLE_FILE, FormatError, HeadText, MisfitError, Names, Remarks
from differential.findings.reports.paths import under
from differential.model.kinds import AnnotationLevel, ReportFormat
from differential.model.plan import Annotation
from differential.text import shorten

T = TypeVar("T")

_LEVELS: dict[str, AnnotationLevel] = {"error": "error", "warning": "warning", "note": "note", "none": "note"}
_NO_PROBLEM = ("pass", "notApplicable", "informational")  # Kinds of result. `open` and `review` want a person's look.
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,4})\}")
_LINK_TO_LOCATION = re.compile(r"\[([^\[\]]*)\]\(\d+\)")
_REDACTED = re.compile(r"REDACTED|\*\*\*|\.\.\.")  # In a snippet, which a scanner for secrets does not give whole.


class _Object(Struct, rename="camel", frozen=True, gc=False):
    pass


class _Message(_Object, frozen=True):
    text: str | None = None
    id: str | None = None
    arguments: list[str] | None = None


class _ArtifactLocation(_Object, frozen=True):
    uri: str | None = None
    uri_base_id: str | None = None
    index: int | None = None


class _Artifact(_Object, frozen=True):
    location: _ArtifactLocation = _ArtifactLocation()


class _Region(_Object, frozen=True):
    start_line: int | None = None
    start_column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    char_offset: int = -1
    byte_offset: int = -1
    snippet: _Message | None = None


class _PhysicalLocation(_Object, frozen=True):
    artifact_location: _ArtifactLocation = _ArtifactLocation()
    region: _Region | None = None


class _Location(_Object, frozen=True):
    physical_location: _PhysicalLocation | None = None


class _Suppression(_Object, frozen=True):
    status: str | None = None


class _Configuration(_Object, frozen=True):
    level: str | None = None


class _Rule(_Object, frozen=True):
    """A rule, or a result's reference to one."""

    id: str | None = None
    default_configuration: _Configuration | None = None
    message_strings: dict[str, _Message] | None = None


class _Result(_Object, frozen=True):
    rule_id: str | None = None
    rule_index: int | None = None
    rule: _Rule = _Rule()
    kind: str | None = None
    level: str | None = None
    message: _Message = _Message()
    locations: list[_Location] | None = None
    related_locations: list[_Object] | None = None
    suppressions: list[_Suppression] | None = None
    baseline_state: str | None = None

    @property
    def is_finding(self) -> bool:
        states = {each.status for each in self.suppressions or ()}
        is_suppressed = bool(states) and states <= {None, "accepted"}
        return not (is_suppressed or self.kind in _NO_PROBLEM or self.baseline_state == "absent")

    @property
    def places(self) -> list[_PhysicalLocation]:
        return [each.physical_location for each in self.locations or () if each.physical_location]


class _Component(_Object, frozen=True):
    name: str = "SARIF"
    rules: list[_Rule] | None = None
    global_message_strings: dict[str, _Message] | None = None


class _Tool(_Object, frozen=True):
    driver: _Component = _Component()
    extensions: list[_Component] | None = None


class _Invocation(_Object, frozen=True):
    execution_successful: bool = True


class _Run(_Object, frozen=True):
    tool: _Tool = _Tool()
    invocations: list[_Invocation] | None = None
    original_uri_base_ids: dict[str, _ArtifactLocation] | None = None
    artifacts: list[_Artifact] | None = None
    results: list[Raw] | None = None  # Each is a view of the report's bytes, so a large report takes little more.


class _Log(_Object, frozen=True):
    version: str = ""
    runs: list[Raw] | None = None


class Sarif:
    format: ReportFormat = "sarif"

    def __init__(self, data: bytes) -> None:
        log = _decode(data, _Log | list[Raw], "the report")
        if not isinstance(log, _Log) or log.runs is None:
            raise FormatError("it is JSON with no SARIF runs")
        if log.version.startswith("1."):
            raise FormatError("it is SARIF 1, and version 2.1 is needed")
        self.findings = 0
        self.warning: str | None = None
        self.files: dict[Names, dict[_RunReader, list[Raw]]] = defaultdict(lambda: defaultdict(list))
        for at, raw in enumerate(log.runs):
            self._index(_decode(raw, _Run, f"run {at + 1}"))

    def _index(self, run: _Run) -> None:
        if run.results is None or not all(each.execution_successful for each in run.invocations or ()):
            tool = shorten(run.tool.driver.name, LONGEST_SOURCE)
            self.warning = f"says that {tool} failed, so findings may be missing. See that tool's log."
        reader = _RunReader(run)
        for at, raw in enumerate(run.results or ()):
            result = _decode(raw, _Result, f"result {at + 1}")
            if result.is_finding:
                if result.level and result.level not in _LEVELS and not self.warning:
                    self.warning = f"has a level that SARIF lacks, in result {at + 1}. It is shown as a warning."
                places = result.places
                self.findings += len(places) or 1
                for path in {reader.path_of(each.artifact_location) for each in places} - {""}:
                    self.files[path,][reader].append(raw)

    def about(self, names: Names, text: HeadText) -> Remarks:
        return Remarks(
            reader.finding(result, place.region or _Region(), text)
            for reader, results in self.files[names].items()
            for result in (_decode(raw, _Result, "a result") for raw in results)
            for place in result.places
            if reader.path_of(place.artifact_location) in names
        )


class _RunReader:
    """A result leaves its file's base, its level and its words to be looked up in its run."""

    def __init__(self, run: _Run) -> None:
        self._run, self._driver = run, run.tool.driver
        components = [*(run.tool.extensions or ()), self._driver]
        self._rules = {rule.id: rule for each in components for rule in each.rules or ()}
        self.path_of = cache(self._path_of)

    def _path_of(self, location: _ArtifactLocation) -> str:
        if location.uri is None:
            location = (_at(self._run.artifacts, location.index) or _Artifact()).location
        if not location.uri:
            return ""
        path, bases = _uri_path(location.uri), dict(self._run.original_uri_base_ids or {})
        while base := bases.pop(location.uri_base_id or "", None):  # Each is used once, so a loop of them ends.
            path, location = under(_uri_path(base.uri or ""), path), base
        return path

    def finding(self, result: _Result, region: _Region, text: HeadText) -> Annotation:
        name = result.rule_id or result.rule.id
        rule = self._rules.get(name) or _at(self._driver.rules, result.rule_index) or result.rule
        level = result.level or (rule.default_configuration or _Configuration()).level
        if result.kind in ("open", "review"):
            level = "note"
        words = ": ".join(filter(None, (name or rule.id, self._words(result, rule))))
        first, last = _lines_of(region, text)
        return Annotation(self._driver.name, _LEVELS.get(level or "", "warning"), text.path, first, last, words)

    def _words(self, result: _Result, rule: _Rule) -> str:
        message, words = result.message, result.message.text
        if words is None:
            known = (self._driver.global_message_strings or {}) | (rule.message_strings or {})
            words = known.get(message.id or "", message).text or ""

        def filled(found: re.Match[str]) -> str:
            return _at(message.arguments, int(found[1])) or "" if found[1] else found[0][0]

        # With nothing to refer to, braces and brackets are those of quoted code.
        if message.arguments:
            words = _PLACEHOLDER.sub(filled, words)
        return _LINK_TO_LOCATION.sub(r"\1", words) if result.related_locations else words


def _lines_of(region: _Region, text: HeadText) -> tuple[int, int]:
    """The first and the last."""
    if text.path.endswith(".ipynb") and not _is_quoted(region, text):  # A linter counts the lines of its cells.
        return WHOLE_FILE, WHOLE_FILE
    first = max(region.start_line or WHOLE_FILE, WHOLE_FILE)
    if first:
        text.line(first, region.start_column or 1)
    elif region.char_offset >= 0:
        first = text.data.decode("utf-8-sig", "replace").count("\n", 0, region.char_offset) + 1
    elif region.byte_offset >= 0:
        first = text.data.count(b"\n", 0, region.byte_offset) + 1
    else:
        return WHOLE_FILE, WHOLE_FILE
    last = region.end_line or first
    if region.end_column == 1:  # It ends with the line break before that line.
        last -= 1
    if region.start_line and region.snippet and region.snippet.text:
        _check_snippet(region.snippet.text, first, text)
    return first, max(first, last)


def _is_quoted(region: _Region, text: HeadText) -> bool:
    """Whether its snippet is at its line."""
    snippet, number = region.snippet and region.snippet.text, region.start_line or 0
    return bool(snippet and 0 < number <= len(text.lines) and snippet.strip().encode() in text.lines[number - 1])


def _check_snippet(snippet: str, number: int, text: HeadText) -> None:
    """Some tools quote the region alone, and some the lines round it too."""
    line = b"".join(text.line(number).split())
    quoted = [b"".join(each.encode().split()) for each in snippet.strip().splitlines()]
    if quoted and line.isascii() and not _REDACTED.search(snippet) and quoted[0] not in line and line not in quoted:
        raise MisfitError(f"it quotes other code at line {number:,}")


def _uri_path(uri: str) -> str:
    return unquote(re.sub(r"(?i)^file:(//localhost)?", "", uri))


def _at(items: Sequence[T] | None, index: int | None) -> T | None:
    return items[index] if items and index is not None and 0 <= index < len(items) else None


def _decode(data: bytes | Raw, kind: Any, what: str) -> Any:
    try:
        return msgspec.json.decode(data, type=kind, strict=False)  # Some tools write a number as a string.
    except msgspec.ValidationError as error:
        raise FormatError(f"{what} is not valid SARIF ({error})") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise FormatError(f"its JSON is damaged or cut short ({error})") from error
