"""Checks that a change takes away: a step of CI, a threshold, a strict setting or a lint rule."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from differential.findings import tools
from differential.findings.finding import Evidence, Finding, one_line, unmatched
from differential.findings.settings import Setting, code_lines, settings_in
from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.classification import FilePolicy
from differential.model.proof import Lines, Rank
from differential.text import decode

LARGEST_SETTINGS = 200_000  # Bytes. Nobody writes a longer file of settings.
_NUMBER = re.compile(r"(\d+(?:\.\d+)?)%?")


class _Said(NamedTuple):
    """Something that one line of one side says."""

    what: str
    key: str  # Two with the same key stand for each other.
    lines: Lines


def _finding(does: str, what: str, *lines: Lines) -> Finding:
    return Finding("weakened_check", lines[0], f"{does} {what}", does + " {names}", what, must_read=lines)


def weakened_checks(evidence: Evidence) -> Iterator[Finding]:
    files = evidence.change.files
    policies = {file.path: policy for file, policy in evidence.written_files()}
    texts = {
        at: (code_lines(file.old.data), code_lines(file.new.data))
        for at, policy in policies.items()
        if (tools.RUNS_CHECKS.search((file := files[at]).path) or tools.SETS_CHECKS.search(file.path))
        and policy.rank != Rank.EXAMPLE
        and not tools.FIXTURE.search(file.path)
        and max(len(file.old.data), len(file.new.data)) <= LARGEST_SETTINGS
    }
    topics: set[str] = set()
    seen: set[Lines] = set()
    for finding in [*_commands(files, texts), *_settings(files, texts), *_in_code(files, policies)]:
        if finding.place not in seen or finding.summary in topics:
            topics.add(finding.summary)
            seen.update(finding.must_read)
            yield finding


def _commands(files: Mapping[str, FileChange], texts: Mapping[str, tuple[list[str], list[str]]]) -> Iterator[Finding]:
    def changed(side: int) -> Iterator[tuple[str, Lines]]:
        for at in texts:
            for line in (line for span in files[at].spans for line in span.on(side)):
                yield texts[at][side][line], Lines(side, at, line, line + 1)

    def saying(pattern: re.Pattern[str], side: int) -> list[_Said]:
        found = ((match[0].strip(" \t\"'"), lines) for text, lines in changed(side) for match in pattern.finditer(text))
        return [_Said(what, "".join(what.split()), lines) for what, lines in found]

    olds, news = (
        [
            _Said(what, purpose, lines)
            for text, lines in changed(side)
            if tools.RUNS_CHECKS.search(lines.file)
            for purpose, what in tools.checks_run_by(text)
        ]
        for side in (OLD, NEW)
    )
    # One tool may take over from several, and a matrix may take over from several steps.
    replaced = {new.key for new in unmatched(olds, news, lambda each: (each.lines.file, each.what))[NEW]}
    for old in unmatched(olds, news, lambda each: each.what)[OLD]:
        if old.key not in replaced and not any(new.key == old.key and new.lines.file == old.lines.file for new in news):
            yield _finding("removes a step that runs", old.what, old.lines)
    for new in unmatched(saying(tools.MAY_FAIL, OLD), saying(tools.MAY_FAIL, NEW), lambda each: each.key)[NEW]:
        text = texts[new.lines.file][NEW][new.lines.first]
        is_about_a_check = not new.what.startswith(("|", ";")) or _is_a_check(text)
        if files[new.lines.file].status != "added" and is_about_a_check:
            yield _finding("lets a check fail or skips it:", new.what, new.lines)
    for old in unmatched(saying(tools.STRICT_FLAG, OLD), saying(tools.STRICT_FLAG, NEW), lambda each: each.key)[OLD]:
        if files[old.lines.file].status != "deleted":
            yield _finding("turns off", old.what, old.lines)


def _is_a_check(line: str) -> bool:
    is_a_step = re.match(r"""[\s-]*(?:(?:run|script):|"[\w:-]+":)""", line)
    return any(tools.checks_run_by(line)) or bool(is_a_step and tools.SOUNDS_LIKE_A_CHECK.search(line))


def _settings(files: Mapping[str, FileChange], texts: Mapping[str, tuple[list[str], list[str]]]) -> Iterator[Finding]:
    olds, news = ([(at, each) for at in texts for each in _with_flags(texts[at][side])] for side in (OLD, NEW))
    olds, news = unmatched(olds, news, lambda each: (each[0], *each[1][:3]))
    olds, news = unmatched(olds, news, lambda each: (_plain(each[1].key), each[1].value.lower()))  # Moved.
    before = {(at, each.within, each.key): each for at, each in reversed(olds)}
    after = {(at, each.within, each.key) for at, each in news}
    still_set = {_plain(each.key) for _, each in news}
    for at, new in news:
        old = before.get((at, new.within, new.key))
        if files[at].status != "added" and (found := _loosened(at, old, new)):
            sides = [(NEW, new), *([(OLD, old)] if old else [])]
            yield _finding(*found, *(one_line(side, at, each.line) for side, each in sides))
    for at, old in olds:
        is_unset = (at, old.within, old.key) not in after and _plain(old.key) not in still_set
        if files[at].status != "deleted" and (found := _dropped(at, old, is_unset)):
            yield _finding(*found, one_line(OLD, at, old.line))


def _with_flags(lines: list[str]) -> Iterator[Setting]:
    yield from settings_in(lines)
    for number, line in enumerate(lines):
        for key, value in re.findall(r"--([a-z][\w-]+)[= ](\d[\d.]*)\b", line) if "--" in line else ():
            yield Setting((), key, value, number)


def _plain(key: str) -> str:
    return re.sub(r"[-_]", "", key).lower()


def _place(path: str, setting: Setting) -> str:
    return " ".join([path.rpartition("/")[2], *setting.within, setting.key]).lower()


def _loosened(path: str, old: Setting | None, new: Setting) -> tuple[str, str] | None:
    key, place, value = _plain(new.key), _place(path, new), new.value.lower()
    was = old.value.lower() if old else ""
    if old and (first := _NUMBER.fullmatch(was.replace("max", "99"))) and (second := _NUMBER.fullmatch(value)):
        rise, what = float(second[1]) - float(first[1]), f"{new.key} from {old.value} to {new.value}"
        if rise < 0 and tools.is_floor(key, place):
            return "lowers", what
        if rise > 0 and tools.CEILING.fullmatch(key):
            return "raises", what
    if tools.STRICT.fullmatch(key) and value in tools.OFF:
        return "turns off", new.key
    if tools.LAX.fullmatch(key) and value in tools.ON:
        return "turns on", new.key
    if not tools.LINTER.search(place):
        return None
    if tools.IGNORED.fullmatch(key) or "per-file-ignores" in new.within:
        is_rule = re.fullmatch(r"[A-Za-z][\w:-]*", value) and value not in tools.OFF | tools.ON
        return ("turns off", new.value) if is_rule else None
    if tools.RULES.search(place) and value in tools.SEVERITY:
        name = new.within[-1] if key in ("enabled", "active", "level", "severity") and new.within else new.key
        level = tools.SEVERITY[value]
        if level < tools.SEVERITY.get(was, 1) and (old or not value.isdigit() or "eslint" in place):
            return ("only warns of" if level else "turns off"), name
    return None


def _dropped(path: str, old: Setting, is_unset: bool) -> tuple[str, str] | None:
    key, place, value = _plain(old.key), _place(path, old), old.value.lower()
    if tools.LINTER.search(place) and tools.SELECTED.fullmatch(key):
        return "turns off", old.value
    if (key, value) == ("filterwarnings", "error"):
        return "turns off", "warnings as errors"
    if not is_unset:
        return None
    if tools.is_floor(key, place) and _NUMBER.fullmatch(value):
        return "removes the threshold", old.key
    is_rule = tools.LINTER.search(place) and tools.RULES.search(place) and value in ("error", "deny", "forbid")
    return ("turns off", old.key) if is_rule or (tools.STRICT.fullmatch(key) and value in tools.ON) else None


def _in_code(files: Mapping[str, FileChange], policies: Mapping[str, FilePolicy]) -> Iterator[Finding]:
    for at in policies:
        file, pattern = files[at], language_of(at).strictness
        for line in (n for span in file.spans for n in span.on(OLD)) if pattern and file.new.data else ():
            if found := re.match(pattern, file.old.text(line, line + 1)):
                rules = re.findall(rb"[\w:]+", found[0])[1:]
                kept = b" ".join(re.findall(rb"(?m)^" + pattern, file.new.data))
                if lost := [rule for rule in rules if rule not in kept]:
                    yield _finding("turns off", decode(lost[0]), one_line(OLD, at, line))
