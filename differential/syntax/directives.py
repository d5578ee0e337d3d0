"""Comments and annotations that speak to a tool. Where one stands is the whole of its meaning."""

import re

SUPPRESSION = re.compile(
    rb"(?=[#/<@\[-])(?:"  # Lets the search leap to the next byte that could start one.
    rb"(?:#|//|/\*|<!--|--)\s*(?:(?:type|pyright|mypy|ty): ?ignore|(?:ruff: ?|flake8: ?)?noqa|nosec|nosemgrep|nolint"
    rb"|NOLINT|NOSONAR|pragma: no ?cover|(?:pylint|rubocop|phpcs|swiftlint): ?(?:disable|ignore)|shellcheck disable"
    rb"|(?:eslint|tslint|stylelint|oxlint)[-:]disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|lint:ignore"
    rb"|(?:istanbul|c8|v8) ignore|@phpstan-ignore|@psalm-suppress)"
    rb"|@Suppress(?:Warnings|FBWarnings|Lint)?\(|#!?\[(?:allow|expect)\(|#\s*pragma\s+warning\s*\(?\s*disable"
    rb"|#\s*pragma\s+\w+\s+diagnostic\s+ignored|\[SuppressMessage\()"
)
SKIPPED_TEST = re.compile(
    rb"\bpytest\.(?:mark\.)?(?:skip|skipif|xfail)\b|@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b"
    rb"|\.skipTest\(|\b(?:it|test|describe|context)\.(?:skip|only|todo)\b|^\s*(?:xit|xtest|xdescribe|fit|fdescribe)[( ]"
    rb"|\b[tb]\.Skip(?:f|Now)?\(|#\[ignore\b|^\s*@(?:Ignore|Disabled)\b|\[Ignore\b|\((?:Skip ?=)|->markTestSkipped\("
    rb"|\bGTEST_SKIP\(|, DISABLED_\w",
    re.MULTILINE,
)
_PRAGMA = rb"//go:|\+build|#!|#\s*(?:fmt|isort):|prettier-ignore|clang-format|@(?:Ignore|Disabled)"

DIRECTIVE = re.compile(b"|".join((SUPPRESSION.pattern, SKIPPED_TEST.pattern, _PRAGMA)), re.MULTILINE)
