"""What the usual CI services, linters, type checkers and coverage tools call their files, commands and settings.

Settings are read line by line, since tools keep them in any format or in code.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from differential.text import decode, lazy, split_lines

LONGEST_LINE = 1_000  # Bytes. The rest of a longer one is data.

RUNS_CHECKS = lazy(
    r"(^|/)\.(github/(workflows|actions)|circleci|buildkite|gitlab|woodpecker)/.*\.ya?ml$|(^|/)\.?(ci|husky)/[^.]*(\.sh)?$"
    r"|(^|/)(\.?(gitlab-ci|travis|cirrus|drone|appveyor|pre-commit-config|lefthook|[\w-]*pipelines?)\.ya?ml"
    r"|Jenkinsfile|Makefile|[Jj]ustfile|tox\.ini|noxfile\.py|package\.json|composer\.json)$"
    r"|(^|/)scripts?/(check|lint|test|ci|coverage)(\.sh)?$"
)
_LINTERS = (
    r"eslint|oxlint|biome|stylelint|ruff|flake8|pylint|mypy|pyright|golangci|clippy|rubocop|phpstan|psalm|swiftlint"
    r"|detekt|ktlint|clang-tidy|shellcheck|tflint"
)
SETS_CHECKS = lazy(
    rf"(?i)(^|/)\.?(({_LINTERS}|[tj]sconfig|codecov|coveragerc|nycrc|c8rc|simplecov|phpunit|pytest)[^/]*"
    r"(?<!\.md)(?<!\.go)(?<!\.py)(?<!\.rs)|(jest|vitest|vite|karma)\.conf[^/]*|(spec|test)_helper\.rb|pyproject\.toml"
    r"|setup\.cfg|Cargo\.toml|pom\.xml|CMakeLists\.txt|meson\.build|editorconfig|Package\.swift)$"
    r"|\.(gradle(\.kts)?|sbt|csproj|props|cmake|mk|mak(\.\w+)?|xcconfig)$"
)
SCRIPT = lazy(r"(^|/)[^./]+(\.sh)?$")  # Such as a Makefile. It has commands, but no settings.
FIXTURE = lazy(r"(?i)(^|/)(_*fixtures?_*|testdata|templates?|playground)/")

# Tools with one purpose can take each other's place.
_TASK = (
    r"\b(?:npm|pnpm|yarn|bun|make|just|composer|rake|cargo|go|dotnet|swift|sbt|mvnw?|gradlew?)(?: [-+\w=:./]+){0,3}? "
)
_PURPOSES = {
    "tests": rf"\b(?:pytest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|playwright test)\b"
    rf"|{_TASK}(?:test|nextest|verify)",
    "types": rf"\b(?:mypy|pyright|tsc|phpstan|psalm)\b|{_TASK}type-?check",
    "lint": rf"\b(?:{_LINTERS}|pre-commit run|staticcheck)\b|{_TASK}(?:lint|vet|check)",
    "security": rf"\b(?:codeql-action/analyze|bandit|trivy|gitleaks|govulncheck|pip-audit|semgrep)\b"
    rf"|{_TASK}(?:audit|deny)",
    "script": r"\b(?:scripts?|ci|bin)/(?:run-)?(?:[\w-]+-)?(?:tests?|lint|check|coverage)(?!-fail)[\w-]*(?:\.sh)?",
    "format": r"\b(?:black|prettier|fmt|format)\b.* --check",
}
_COMMAND = lazy("|".join(rf"(?P<{purpose}>(?:{pattern})[\w:-]*)" for purpose, pattern in _PURPOSES.items()))
# Such a line names a tool without running it.
_NOT_RUN = lazy(
    r"""^[\s-]*["']?(?:name|repo|key|path|if|needs|description|image|deps|envlist|\.PHONY)["']?\s*[:=]"""
    r"""|\b(?:install|echo|add|rm)\b|^[\s-]*[\w-]+:$|^\[|": *"(?:[~^<>=*]|\d|workspace:|catalog:)|[=>~]=\s*\d"""
)
MAY_FAIL = lazy(
    r"""\b(?:continue-on-error|continueOnError|allow_failure|soft_fail): *["']?true|\ballow_failures:|\bwhen: *never"""
    r"|\bif: *(?:\$\{\{ *)?false\b|(?:\|\||;) *(?:true\b|exit 0|:(?!\S))|\|\| *echo\b|--exit-zero|--passWithNoTests"
    r"|-DskipTests|-Dmaven\.test\.(?:skip|failure\.ignore)|--issues-exit-code[= ]0|-x test\b"
    r"""|"(?:test|lint|type-?check)": *"(?:echo\b[^&]*|exit 0|true)(?=")"""
)
STRICT_FLAG = lazy(
    r"(?<![\w-])(?:-Werror|/WX|-Xfatal-warnings|-warnings-as-errors|-D ?warnings|--deny[= ]warnings|--strict[\w-]*"
    r"|-W ?error|--max-warnings|--cov-fail-under|--fail-under|-race)(?![\w-])"
)

# Keys are in lower case, without `-` and `_`.
STRICT = lazy(
    r"strict\w*|alwaysstrict|no(?:implicit|unused|unchecked|fallthrough)\w+|exactoptionalpropertytypes|checkjs"
    r"|useunknownincatchvariables|disallow\w+|warn(?:unused|return|redundant|unreachable)\w*|checkuntypeddefs|xfailstrict"
    r"|(?:treat|all)?warningsaserrors|failon(?:warning|error|violation|risky)s?|nullable|abortonerror|checkcoverage"
)
LAX = lazy(
    r"ignore(?:errors|missingimports|failures|builderrors|duringbuilds)|allow(?:untyped\w+|unreachablecode)"
    r"|skiptests|testfailureignore|informational|disableall|passwithnotests"
)
CEILING = lazy(r"max(?:warnings|issues|allowedviolations)|errorlevel")
_FLOOR = lazy(r"(?:cov)?failunder\w*|minimumcoverage|min(?:imum)?score")
_COVERAGE = lazy(r"cov|threshold|nyc|c8|limit")
_COVERAGE_FLOOR = lazy(r"branches|functions|lines|statements|target|minimum|threshold")

LINTER = lazy(rf"{_LINTERS}|\blints\b|editorconfig|\bnowarn\b")
ESLINT = lazy(r"eslint")
RULES = lazy(r"\b(?:rules|lints|severity|enabled|active|report\w+)\b")
IGNORED = lazy(r"(?:extend)?ignore|disabled?(?:rules|errorcodes?)?|nowarn")
SELECTED = lazy(r"(?:extend)?select|enable(?:errorcode)?|optinrules")

# A line that may run a check whose tool we do not know.
SOUNDS_LIKE_A_CHECK = lazy(r"(?i)test|lint|check|verify|\brake\b|coverage")

ON = frozenset({"true", "yes", "on", "enable", "1"})
OFF = frozenset({"false", "no", "off", "disable", "0"})
SEVERITY = {
    **dict.fromkeys(("off", "allow", "none", "false", "silent", "0"), 0),
    **dict.fromkeys(("warn", "warning", "suggestion", "1"), 1),
    **dict.fromkeys(("error", "deny", "forbid", "true", "2"), 2),
}

_COMMENT = lazy(r"(?:^|\s)(?:#|//).*|<!--.*?-->|/\*.*?\*/(?=\s|$)|^\s*;.*")
_SECTION = lazy(r"\[+([\w.:*\"' ,-]+)\]+")
_KEY = lazy(r"""(?:^[\s-]*|[{,<]\s*|\s(?=[\w-]+="))["']?([\w@$][\w@$./-]*)["']?(?:\s*(?::|\+?=)|>|\.set(?=\())""")
_ITEM = lazy(r"""[^\s,;\[\]{}()"'<>]+""")
_CLOSING_TAG = lazy(r"</[\w.-]+>")
_NUMERIC_FLAG = lazy(r"--([a-z][\w-]+)[= ](\d[\d.]*)\b")


class Setting(NamedTuple):
    """A key with one value. A list is one setting for each item."""

    path: str
    within: tuple[str, ...]  # The section and the keys round it.
    key: str
    value: str
    line: int

    @property
    def address(self) -> tuple[str, tuple[str, ...], str]:
        return self.path, self.within, self.key

    @property
    def plain_key(self) -> str:
        return self.key.replace("-", "").replace("_", "").lower()

    def is_under(self, pattern: re.Pattern[str]) -> bool:
        """The pattern is found in its file's name, its section or its key."""
        return bool(pattern.search(" ".join([self.path.rpartition("/")[2], *self.within, self.key]).lower()))

    def is_floor(self) -> bool:
        """A lower number lets more pass. In Codecov alone, a `threshold` is how far coverage may drop."""
        key = self.plain_key
        if _COVERAGE_FLOOR.fullmatch(key):
            return self.is_under(_COVERAGE) and not (key == "threshold" and "codecov" in self.path)
        return bool(_FLOOR.fullmatch(key)) or (key == "level" and "phpstan" in self.path)


def checks_run_by(line: str) -> Iterator[tuple[str, str]]:
    """The purpose and the command of each."""
    if not _NOT_RUN.search(line):
        for found in _COMMAND.finditer(line):
            is_part_of_a_path = line.endswith(".", 0, found.start()) or line.startswith((".", "/", "="), found.end())
            if not is_part_of_a_path:
                yield found.lastgroup or "", found[0]


def code_lines(data: bytes) -> list[str]:
    """Without their comments."""
    return [_code(line[:LONGEST_LINE]) for line in split_lines(data)]


@lru_cache(maxsize=1 << 12)  # The two versions of a file have most lines in common.
def _code(line: bytes) -> str:
    return _COMMENT.sub("", decode(line).lstrip("\ufeff")).rstrip()


@lru_cache(maxsize=1 << 12)
def _items(line: str) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """Those before any key, and each key with its own."""
    loose, *parts = _KEY.split(_CLOSING_TAG.sub("", line))
    return _ITEM.findall(loose.lstrip(" \t-")), list(zip(parts[::2], map(_ITEM.findall, parts[1::2]), strict=True))


def settings_in(path: str, lines: list[str]) -> Iterator[Setting]:
    section: tuple[str, ...] = ()
    above: list[tuple[int, tuple[str, ...]]] = []  # The keys that are open: the indentation and full name of each.
    is_script = SCRIPT.search(path)
    for number, line in enumerate(lines):
        if "--" in line:
            yield from (Setting(path, (), key, value, number) for key, value in _NUMERIC_FLAG.findall(line))
        if is_script:
            continue
        if header := _SECTION.fullmatch(line):
            section, above = tuple(header[1].split(".")), []
        elif line:
            indent = len(line) - len(line.lstrip(" \t-"))
            while above and above[-1][0] >= indent:
                above.pop()
            loose, keys = _items(line)
            within = above[-1][1] if above else section
            for item in loose if above else ():
                yield Setting(path, within[:-1], within[-1], item, number)
            if keys:
                above.append((indent, (*within, keys[0][0])))
            for key, items in keys:
                for item in items:
                    yield Setting(path, within, key, item, number)
                if not items:
                    within += (key,)
