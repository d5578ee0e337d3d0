"""What the usual CI services, linters, type checkers and coverage tools call their files, commands and settings."""

import re
from collections.abc import Iterator

from differential.text import lazy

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
_COVERAGE_FLOOR = lazy(r"branches|functions|lines|statements|target|minimum|threshold")

LINTER = lazy(rf"{_LINTERS}|\blints\b|editorconfig|\bnowarn\b")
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


def is_floor(key: str, place: str) -> bool:
    """A lower number lets more pass. In Codecov alone, a `threshold` is how far coverage may drop."""
    if _COVERAGE_FLOOR.fullmatch(key):
        return bool(re.search(r"cov|threshold|nyc|c8|limit", place)) and not (key == "threshold" and "codecov" in place)
    return bool(_FLOOR.fullmatch(key)) or (key == "level" and "phpstan" in place)


def checks_run_by(line: str) -> Iterator[tuple[str, str]]:
    """The purpose and the command of each."""
    for found in () if _NOT_RUN.search(line) else _COMMAND.finditer(line):
        if (
            line[found.end() : found.end() + 1] not in (".", "/", "=")
            and line[found.start() - 1 : found.start()] != "."
        ):
            yield found.lastgroup or "", found[0]
