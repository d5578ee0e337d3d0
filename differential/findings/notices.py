"""The list of finders, and how their findings become notices. See spec/notices.md."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import get_args

from differential.findings import changed_lines, whole_files
from differential.findings.finding import FinderInput, Finding
from differential.findings.packages.formats import format_of, is_lockfile, is_pinned_requirements
from differential.findings.weakened_checks import weakened_checks
from differential.findings.weakened_tests import weakened_tests
from differential.masking import Secrets
from differential.model.change import NEW, FileChange
from differential.model.kinds import NoticeKind
from differential.model.plan import Location, Notice
from differential.model.proof import Lines
from differential.similarity.tiers import merge_equal
from differential.text import decode, shorten

MOST_NAMED = 2  # Names in one summary.
NAME_WIDTH = 40
TEXT_WIDTH = 160  # Two rows of a terminal.
MASKED_WIDTH = 2_000  # Of a long line, this much is masked before it is cut, so that no cut splits a secret.


def _lockfiles(given: FinderInput) -> Iterable[Finding]:
    paths = (side.path for file in given.change.files.values() for side in (file.old, file.new))
    if not any(format_of(path) or is_lockfile(path) or is_pinned_requirements(path) for path in paths):
        return ()
    from differential.findings.lockfiles import lockfile_findings  # Most changes do not wait for this import.

    return lockfile_findings(given)


# Those that need syntax come last, so that the rest run while the workers parse.
FINDERS: Sequence[Callable[[FinderInput], Iterable[Finding]]] = (
    whole_files.rules_changed,
    whole_files.generated_claims,
    whole_files.generated_alone,
    whole_files.executables,
    whole_files.symlinks,
    whole_files.submodules,
    whole_files.not_analysed,
    _lockfiles,
    changed_lines.secrets,
    weakened_checks,
    changed_lines.invisible_characters,
    changed_lines.suppressions,
    changed_lines.skipped_tests,
    changed_lines.deleted_tests,
    weakened_tests,
    changed_lines.swallowed_errors,
)


def find_all(given: FinderInput) -> list[Finding]:
    """All but odd ones out and leftover names, which come from the sweeps."""
    return [finding for finder in FINDERS for finding in finder(given)]


def notices_of(findings: Iterable[Finding], files: Mapping[str, FileChange]) -> tuple[Notice, ...]:
    """The gravest first."""
    notices = [_notice(same, files) for same in merge_equal(findings, lambda finding: finding.topic)]
    return tuple(sorted(notices, key=lambda notice: get_args(NoticeKind).index(notice.kind)))


def _notice(findings: Sequence[Finding], files: Mapping[str, FileChange]) -> Notice:
    place, *others = (_location(finding.place, files) for finding in findings)
    return Notice(
        kind=findings[0].kind,
        message=_message(findings),
        path=place.path,
        line=place.line,
        old_line=place.old_line,
        also_at=others,
        text=_quote(findings[0], place, files.get(place.path)),
    )


def _message(findings: Sequence[Finding]) -> str:
    first = findings[0]
    if len(findings) == 1 or not first.summary:
        return first.message
    names = list(dict.fromkeys(finding.name for finding in findings))
    shown = [shorten(name, NAME_WIDTH) for name in names[:MOST_NAMED]]
    if len(names) > MOST_NAMED:
        shown.append("…")
    return first.summary.format(count=f"{len(findings):,}", names=", ".join(shown), first_name=first.name)


def _location(place: Lines | Location, files: Mapping[str, FileChange]) -> Location:
    """For removed lines, `line` is the line of head that follows them."""
    if isinstance(place, Location):
        return place
    if place.side == NEW:
        return Location(path=place.file, line=place.first + 1)
    file = files[place.file]
    hunk = min(bisect_right(file.spans, place.first, key=lambda span: span.old_stop), len(file.spans) - 1)
    following = min(file.spans[hunk].new_start + 1, len(file.new.starts) - 1)
    return Location(path=place.file, line=following or None, old_line=place.first + 1)


def _quote(finding: Finding, place: Location, file: FileChange | None) -> str | None:
    """The line may be of a file outside the change, whose secrets nothing later would know. So it is masked here."""
    text = finding.text
    if text is None and file:
        version, line = (file.old, place.old_line) if place.old_line else (file.new, place.line)
        if line and line < len(version.starts):
            text = decode(version.text(line - 1, line))
    if text is None:
        return None
    start = text.lstrip("\ufeff").strip()[:MASKED_WIDTH].encode(errors="replace")
    return shorten(decode(Secrets(()).masked_file(place.path, start)), TEXT_WIDTH)
