"""What the reports say of the changed lines: annotations, and then the counts in the plan."""

import heapq
import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.findings.reports import (
    WHOLE_FILE,
    Contents,
    FormatError,
    HeadText,
    MisfitError,
    Names,
    Remarks,
)
from differential.findings.reports.paths import Locator, Root, folders_above, normal
from differential.findings.reports.report_file import ReportFile
from differential.git.blobs import files_at
from differential.git.codebase import GitCodebase
from differential.git.history import commit_time, parents
from differential.git.line_diff import spans_between
from differential.git.listing import changed_in_work
from differential.git.refs import lookup
from differential.git.repository import Repository
from differential.model.change import NEW, OLD, Change, FileChange
from differential.model.plan import Annotation, OutlineEntry, Plan, Report
from differential.text import count, decode, printable, shorten, split_lines

MOST_FINDINGS = 1_000  # Of one report. Nobody reads more, and each costs time in every view.
LONGEST_PATH = 120  # Of one that a warning quotes.

_MAKE_AGAIN = "Make the report again, from the version that you plan."
_GRAVITY = {"error": 0, "warning": 1, "note": 2}
_GO_MODULE = re.compile(rb'(?m)^[^\S\n]*module[\s(]+"?([^\s"]+)')

_Coverage = dict[str, dict[int, bool]]  # By path and changed line: whether a test ran it.


def read_reports(
    repository: Repository, change: Change, files: Iterable[ReportFile], checks: Sequence[Annotation], events: Events
) -> "Reported":
    reported = Reported(repository, change, events)
    for file in files:
        reported.add_file(file)
    if checks:
        reported.add_checks(checks)
    return reported


class Reported:
    """Takes the reports in one at a time, so that only one is in memory."""

    def __init__(self, repository: Repository, change: Change, events: Events) -> None:
        self._repository, self._change, self._events = repository, change, events
        self._codebase = GitCodebase(repository, change)
        self._reports: list[Report] = []
        self._findings: dict[Annotation, None] = {}
        self._coverage: _Coverage = defaultdict(dict)

    def add_file(self, file: ReportFile) -> None:
        self._events.progress(f"Reading {file.name}")
        try:
            try:
                self._add_contents(file, file.read())
            except FormatError as error:
                raise file.not_parsed(error) from error
        except UsageError as error:
            if file.required:
                raise
            self._add(Report(file.name, None), [], [f"{error.message} {error.hint}"])

    def add_checks(self, annotations: Sequence[Annotation]) -> None:
        """A forge's own, whose paths are the repository's."""
        files = self._change.files
        found = [on for each in annotations if each.path in files for on in _on_changes([each], files[each.path])]
        self._add(Report("checks", "checks", left_out=len(annotations)), found, [])

    def annotations(self) -> Iterator[Annotation]:
        yield from self._findings
        for path, lines in self._coverage.items():
            missed = sorted(line for line, ran in lines.items() if not ran)
            for _, run in groupby(enumerate(missed), key=lambda pair: pair[1] - pair[0]):
                numbers = [line for _, line in run]
                yield Annotation("coverage", "uncovered", path, numbers[0], numbers[-1], "Not run by any test.")

    def counted(self, plan: Plan) -> Plan:
        missed = _missed_by_entry([entry for group in plan.groups for entry in group.outline], self._coverage)
        groups = tuple(
            replace(group, outline=[replace(entry, uncovered=missed.get(_key(entry))) for entry in group.outline])
            for group in plan.groups
        )
        ran = [ran for lines in self._coverage.values() for ran in lines.values()]
        audit = replace(plan.audit, measured_lines=len(ran), uncovered_lines=ran.count(False))
        return replace(plan, groups=groups, audit=audit, reports=tuple(self._reports))

    def _add_contents(self, report: ReportFile, contents: Contents) -> None:
        files = self._change.files
        located = self._locator.files_of(contents.files, self._known_roots(contents), self._near(report))
        named: dict[str, list[Names]] = defaultdict(list)
        for names, paths in located.items():
            if len(paths) == 1 and (path := min(paths)) in files:
                named[path].append(names)

        findings: list[Annotation] = []
        coverage: _Coverage = {}
        misfits: dict[str, str] = {}
        work_tree = self._repository.work_tree
        for path in sorted(named):
            if _has_new_lines(files[path]):
                try:
                    report.check_age(files[path], work_tree, path in self._unplanned)
                    found, coverage[path] = _about(files[path], contents, named[path], self._merged.get(path))
                except MisfitError as error:
                    misfits[path] = str(error)
                else:
                    findings = _gravest([*findings, *found])
        doubted = (path for path in coverage if report.may_be_older(files[path], work_tree, lambda: self._committed))
        doubt = _about_doubt(next(doubted, None))
        report.remember(self._change, set(misfits))

        for path, lines in coverage.items():
            for line, ran in lines.items():
                self._coverage[path][line] = ran or self._coverage[path].get(line, False)
        problems = [contents.warning, _about_misfits(misfits) or doubt, self._about_paths(contents, located, named)]
        warnings = [f"{report.name} {problem}" for problem in problems if problem]
        self._add(Report(report.name, contents.format, left_out=contents.findings), findings, warnings)

    def _add(self, report: Report, findings: Sequence[Annotation], warnings: list[str]) -> None:
        """The report comes with all its findings counted as left out."""
        shown = _gravest(findings)
        if len(shown) > MOST_FINDINGS:
            shown.pop()
            warnings.append(
                f"{report.name} has over {MOST_FINDINGS:,} findings on changed lines, and only the gravest are shown."
                " Run the tool with fewer rules, or plan a part with --path."
            )
        for warning in warnings:
            self._events.warning(warning)
        self._findings |= dict.fromkeys(shown)
        warning = printable(" ".join(warnings))
        self._reports.append(
            replace(report, findings=len(shown), left_out=report.left_out - len(shown), warning=warning or None)
        )

    def _about_paths(self, contents: Contents, located: Mapping[Names, set[str]], named: Collection[str]) -> str | None:
        unnamed = [path for path, file in self._change.files.items() if path not in named and _has_new_lines(file)]
        hint = "Run the tool from the top of the repository, or keep the report in the folder where it ran."
        for names, paths in located.items():
            if len(paths) > 1 and not paths.isdisjoint(self._change.files):
                one, other, *_ = sorted(paths)
                return f"names {_quoted(names)}, which may be {one} or {other}, so that part is not used. {hint}"
        if contents.files and not any(located.values()):
            first = _quoted(next(iter(contents.files)))
            return f"matches no file of this repository: its first is {first}. Is it from this project? {hint}"
        by_name = {posixpath.basename(path): path for path in unnamed}
        for names, paths in located.items():
            if not paths and (path := by_name.get(posixpath.basename(normal(names[0])))):
                return f"names {_quoted(names)}, which may or may not be {path}, so that part is not used. {hint}"
        if contents.format != "sarif" and not named:
            suffixes = {posixpath.splitext(names[0])[1] for names in contents.files}
            if alike := [path for path in unnamed if not suffixes or posixpath.splitext(path)[1] in suffixes]:
                return f"measures none of the changed files, such as {alike[0]}. Check what the tests were run on."
        return None

    @cached_property
    def _paths(self) -> set[str]:
        """With the files that are gone, or a report's path for one could be taken for another's."""
        return {*self._codebase.head_paths(), *self._codebase.base_paths(), *self._change.files}

    @cached_property
    def _committed(self) -> int:
        """When, in seconds. 0 if head is no commit."""
        return commit_time(self._repository, self._change.comparison.head or "HEAD")

    @cached_property
    def _merged(self) -> dict[str, bytes]:
        """The changed files that are otherwise in the checkout, if that is a trial merge of head, as CI jobs have."""
        head, files = self._change.comparison.head, self._change.files
        if not (head and lookup(self._repository, "HEAD") and parents(self._repository, "HEAD")[1:] == [head]):
            return {}
        texts = files_at(self._repository, "HEAD", files)
        return {path: text for path, text in texts.items() if text != files[path].new.data}

    @cached_property
    def _unplanned(self) -> set[str]:
        """The files that a tool would find edited, where the planned commit or index is the one that is checked out."""
        comparison, files = self._change.comparison, self._change.files
        is_checked_out = comparison.head == lookup(self._repository, "HEAD") if comparison.head else comparison.staged
        if not (self._repository.work_tree and is_checked_out):
            return set()
        try:
            work = changed_in_work(self._repository, replace(comparison, head=None, staged=False), (), ())
        except DifferentialError:  # As in the middle of a merge. The report's own lines are still checked.
            return set()
        return {path for path, file in files.items() if path not in work or work[path].id != file.new.id}

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self._paths)

    def _known_roots(self, contents: Contents) -> list[Root]:
        """The work tree, and each Go module."""
        top = self._repository.work_tree
        roots = [Root(f"{normal(str(top)).rstrip('/')}/", "")] if top else []
        if contents.format == "coverprofile":
            manifests = [path for path in self._paths if posixpath.basename(path) == "go.mod"]
            for path, data in self._codebase.head_files(manifests).items():
                if module := _GO_MODULE.search(data):
                    roots.append(Root(f"{decode(module[1])}/", path.removesuffix("go.mod")))
        return roots

    def _near(self, report: ReportFile) -> list[str]:
        """The folders that the tool most likely ran in: those above the report, then above the user, then the top."""
        top = self._repository.work_tree
        places: list[Path] = [report.path.parent.resolve()] if report.path else []
        inside = [each for each in (*places, self._repository.directory) if top and each.is_relative_to(top)]
        above = (folders_above(f"{each.relative_to(top or each).as_posix()}/") for each in inside)
        return [*(folder for folders in above for folder in folders if folder), ""]


def _has_new_lines(file: FileChange) -> bool:
    return any(span.on(NEW) for span in file.spans)


def _about(
    file: FileChange, contents: Contents, named: Iterable[Names], merged: bytes | None
) -> tuple[list[Annotation], dict[int, bool]]:
    """The findings on its changed lines, and whether each of those that is measured ran."""
    text = HeadText(file.new if merged is None else replace(file.new, data=merged))
    remarks = [contents.about(names, text) for names in named]
    if merged is not None:
        in_head = _lines_kept(merged, file.new.data)
        remarks = [_renumbered(each, in_head) for each in remarks]
    findings = _gravest(_on_changes((found for each in remarks for found in each.findings), file))
    lines = {line: False for each in remarks for line in each.missed}
    lines |= {line: True for each in remarks for line in each.ran}
    changed = (at + 1 for span in file.spans for at in span.on(NEW))
    return findings, {line: lines[line] for line in changed if line in lines}


def _lines_kept(old: bytes, new: bytes) -> dict[int, int]:
    """The new number of each old line that stays, counted from 1."""
    spans = spans_between(old, new)
    gone, come = ({line for span in spans for line in span.on(side)} for side in (OLD, NEW))
    olds = (line + 1 for line in range(len(split_lines(old))) if line not in gone)
    news = (line + 1 for line in range(len(split_lines(new))) if line not in come)
    return dict(zip(olds, news, strict=True))


def _renumbered(remarks: Remarks, numbers: Mapping[int, int]) -> Remarks:
    """Without what it says only of lines that have no number."""
    findings, last = [], max(numbers, default=0)
    for each in remarks.findings:
        if lines := [numbers[line] for line in range(each.line, min(each.end_line, last) + 1) if line in numbers]:
            findings.append(replace(each, line=lines[0], end_line=lines[-1]))
    ran, missed = ([numbers[line] for line in lines if line in numbers] for lines in (remarks.ran, remarks.missed))
    return Remarks(findings, ran, missed)


def _on_changes(findings: Iterable[Annotation], file: FileChange) -> Iterator[Annotation]:
    """Those that touch a changed line, each from the first such line to the last."""
    runs = [span for span in file.spans if span.on(NEW)]
    for each in findings:
        first, last = each.line, each.end_line
        if first == WHOLE_FILE and file.status == "added":
            first = last = 1
        start = bisect_left(runs, first, key=lambda span: span.new_stop)
        stop = bisect_left(runs, last, key=lambda span: span.new_start)
        if start < stop:
            yield replace(each, line=max(first, runs[start].new_start + 1), end_line=min(last, runs[stop - 1].new_stop))


def _gravest(findings: Iterable[Annotation]) -> list[Annotation]:
    """One more than can be shown, which tells that there are too many."""
    return heapq.nsmallest(MOST_FINDINGS + 1, findings, key=lambda each: _GRAVITY[each.level])


def _about_misfits(misfits: Mapping[str, str]) -> str | None:
    if not misfits:
        return None
    (path, reason), *others = misfits.items()
    which = f"that file or {count(len(others), 'other')}" if others else "that file"
    return f"is from another version of {path}: {reason}. It is not used for {which}. {_MAKE_AGAIN}"


def _about_doubt(path: str | None) -> str | None:
    return path and f"is older than the last save of {path}, so its lines may be wrong. {_MAKE_AGAIN}"


def _quoted(names: Names) -> str:
    return shorten(names[0], LONGEST_PATH)


def _key(entry: OutlineEntry) -> tuple[str, str, int]:
    return entry.path, entry.change, entry.line


def _missed_by_entry(entries: Iterable[OutlineEntry], coverage: _Coverage) -> dict[tuple[str, str, int], int]:
    """A line counts for the innermost entry round it. An entry with no measured line has no count."""
    owners: dict[tuple[str, int], OutlineEntry] = {}
    for entry in sorted(entries, key=lambda entry: entry.line - entry.end_line):
        if entry.change != "removed" and entry.path in coverage:
            owners |= {(entry.path, line): entry for line in range(entry.line, entry.end_line + 1)}
    missed: dict[tuple[str, str, int], int] = defaultdict(int)
    for (path, line), entry in owners.items():
        ran = coverage[path].get(line)
        # In Python and Ruby, the first line of a function runs when it is defined, which shows nothing.
        is_definition = entry.kind != "file" and line == entry.line < entry.end_line
        if ran is False or (ran and not is_definition):
            missed[_key(entry)] += not ran
    return missed
