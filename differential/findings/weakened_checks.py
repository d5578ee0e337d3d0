"""Checks that a change takes away: a step of CI, a threshold, a strict setting or a lint rule."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.findings import tools
from differential.findings.finding import FinderInput, Finding, one_line, unmatched
from differential.findings.tools import Setting
from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.proof import Lines, Rank
from differential.text import decode, lazy

LARGEST_SETTINGS = 200_000  # Bytes. Nobody writes a longer file of settings.

_NUMBER = lazy(r"(\d+(?:\.\d+)?)%?")
_STEP = lazy(r"""[\s-]*(?:(?:run|script):|"[\w:-]+":)""")

ChangedLines = Mapping[Lines, str]  # Of one side, without their comments.


class _Phrase(NamedTuple):
    """A command or a flag in a changed line."""

    text: str
    meaning: str  # Two with the same meaning stand for each other.
    line: Lines


def weakened_checks(given: FinderInput) -> Iterator[Finding]:
    changed: tuple[dict[Lines, str], ...] = ({}, {})
    settings: tuple[list[Setting], ...] = ([], [])
    for file, policy in given.written_files():
        yield from _in_code(file)
        if policy.rank != Rank.EXAMPLE and _is_for_a_tool(file):
            for side, version in ((OLD, file.old), (NEW, file.new)):
                lines = tools.code_lines(version.data)
                settings[side].extend(tools.settings_in(file.path, lines))
                for span in file.spans:
                    changed[side].update((one_line(side, file.path, at), lines[at]) for at in span.on(side))
    files = given.change.files
    of_commands = [*_steps(changed[OLD], changed[NEW]), *_flags(changed[OLD], changed[NEW], files)]
    first_on_line: dict[object, Finding] = {}
    for finding in [*of_commands, *_settings(settings[OLD], settings[NEW], files)]:
        # A step that goes takes its flags and thresholds with it.
        if first_on_line.setdefault(finding.place, finding).topic == finding.topic:
            yield finding


def _is_for_a_tool(file: FileChange) -> bool:
    is_named = tools.RUNS_CHECKS.search(file.path) or tools.SETS_CHECKS.search(file.path)
    size = max(len(file.old.data), len(file.new.data))
    return bool(is_named) and not tools.FIXTURE.search(file.path) and size <= LARGEST_SETTINGS


def _finding(does: str, what: str, *lines: Lines) -> Finding:
    return Finding("weakened_check", lines[0], f"{does} {what}", does + " {names}", what, must_read=lines)


def _steps(removed: ChangedLines, added: ChangedLines) -> Iterator[Finding]:
    olds, news = _commands(removed), _commands(added)
    # One tool may take over from several, and a matrix may take over from several steps.
    _, fresh = unmatched(olds, news, lambda each: (each.line.file, each.text))
    replaced, kept_in_file = {new.meaning for new in fresh}, {(new.line.file, new.meaning) for new in news}
    for old in unmatched(olds, news, lambda each: each.text)[OLD]:
        if old.meaning not in replaced and (old.line.file, old.meaning) not in kept_in_file:
            yield _finding("removes a step that runs", old.text, old.line)


def _commands(lines: ChangedLines) -> list[_Phrase]:
    running = ((line, text) for line, text in lines.items() if tools.RUNS_CHECKS.search(line.file))
    return [_Phrase(command, purpose, line) for line, text in running for purpose, command in tools.checks_run_by(text)]


def _flags(removed: ChangedLines, added: ChangedLines, files: Mapping[str, FileChange]) -> Iterator[Finding]:
    for new in _only_in(added, removed, tools.MAY_FAIL):
        text = added[new.line]
        runs_a_check = any(tools.checks_run_by(text)) or (_STEP.match(text) and tools.SOUNDS_LIKE_A_CHECK.search(text))
        # `|| true` follows any kind of command.
        if files[new.line.file].status != "added" and (runs_a_check or not new.text.startswith(("|", ";"))):
            yield _finding("lets a check fail or skips it:", new.text, new.line)
    for old in _only_in(removed, added, tools.STRICT_FLAG):
        if files[old.line.file].status != "deleted":
            yield _finding("turns off", old.text, old.line)


def _only_in(lines: ChangedLines, others: ChangedLines, pattern: re.Pattern[str]) -> list[_Phrase]:
    def phrases(side: ChangedLines) -> list[_Phrase]:
        found = ((match.strip(" \t\"'"), line) for line, text in side.items() for match in pattern.findall(text))
        return [_Phrase(text, "".join(text.split()), line) for text, line in found]

    return unmatched(phrases(lines), phrases(others), lambda each: each.meaning)[0]


def _settings(olds: Sequence[Setting], news: Sequence[Setting], files: Mapping[str, FileChange]) -> Iterator[Finding]:
    olds, news = unmatched(olds, news, lambda each: (each.address, each.value))
    olds, news = unmatched(olds, news, lambda each: (each.plain_key, each.value.lower()))  # Moved.
    before = {old.address: old for old in reversed(olds)}
    for new in news:
        old = before.get(new.address)
        if files[new.path].status != "added" and (found := _loosened(old, new)):
            old_lines = [one_line(OLD, old.path, old.line)] if old else []
            yield _finding(*found, one_line(NEW, new.path, new.line), *old_lines)
    still_set = {new.plain_key for new in news}
    for old in olds:
        if files[old.path].status != "deleted" and (found := _dropped(old, old.plain_key not in still_set)):
            yield _finding(*found, one_line(OLD, old.path, old.line))


def _loosened(old: Setting | None, new: Setting) -> tuple[str, str] | None:
    key, value, was = new.plain_key, new.value.lower(), old.value.lower() if old else ""
    if old and (first := _NUMBER.fullmatch(was.replace("max", "99"))) and (second := _NUMBER.fullmatch(value)):
        rise, what = float(second[1]) - float(first[1]), f"{new.key} from {old.value} to {new.value}"
        if rise < 0 and new.is_floor():
            return "lowers", what
        if rise > 0 and tools.CEILING.fullmatch(key):
            return "raises", what
    if tools.STRICT.fullmatch(key) and value in tools.OFF:
        return "turns off", new.key
    if tools.LAX.fullmatch(key) and value in tools.ON:
        return "turns on", new.key
    if not new.is_under(tools.LINTER):
        return None
    if tools.IGNORED.fullmatch(key) or "per-file-ignores" in new.within:
        is_rule = re.fullmatch(r"[A-Za-z][\w:-]*", value) and value not in tools.OFF | tools.ON
        return ("turns off", new.value) if is_rule else None
    if new.is_under(tools.RULES) and value in tools.SEVERITY:
        name = new.within[-1] if key in ("enabled", "active", "level", "severity") and new.within else new.key
        level = tools.SEVERITY[value]
        if level < tools.SEVERITY.get(was, 1) and (old or not value.isdigit() or new.is_under(tools.ESLINT)):
            return ("only warns of" if level else "turns off"), name
    return None


def _dropped(old: Setting, is_unset: bool) -> tuple[str, str] | None:
    key, value = old.plain_key, old.value.lower()
    if old.is_under(tools.LINTER) and tools.SELECTED.fullmatch(key):
        return "turns off", old.value
    if (key, value) == ("filterwarnings", "error"):
        return "turns off", "warnings as errors"
    if not is_unset:
        return None
    if old.is_floor() and _NUMBER.fullmatch(value):
        return "removes the threshold", old.key
    is_rule = value in ("error", "deny", "forbid") and old.is_under(tools.LINTER) and old.is_under(tools.RULES)
    return ("turns off", old.key) if is_rule or (tools.STRICT.fullmatch(key) and value in tools.ON) else None


def _in_code(file: FileChange) -> Iterator[Finding]:
    """Such as Rust's `#![deny(missing_docs)]`."""
    pattern = language_of(file.path).strictness
    if not (pattern and file.new.data):
        return
    for line in (line for span in file.spans for line in span.on(OLD)):
        if found := re.match(pattern, file.old.text(line, line + 1)):
            kept = b" ".join(re.findall(rb"(?m)^" + pattern, file.new.data))
            if lost := [rule for rule in re.findall(rb"[\w:]+", found[0])[1:] if rule not in kept]:
                yield _finding("turns off", decode(lost[0]), one_line(OLD, file.path, line))
