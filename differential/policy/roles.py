"""Whether a path holds source, tests, docs or test snapshots."""

import re

from differential.model.plan import Role

_SNAPSHOT = re.compile(r"(^|/)__snapshots__/|\.(snap|golden|ambr)$|\.approved\.\w+$")
_TEST = re.compile(
    r"(^|/)([Tt]ests?|[\w.]+\.Tests?|[a-z]+Test|__(tests|mocks)__|testdata|e2e)/|^t/|^spec/.*\.rb$"
    r"|(^|/)(test_[^/]*|conftest\.py|tests\.(py|rs))$"
    r"|[._-](test|spec|test-d|unittest)\.\w+$|[a-z0-9](Tests?|IT)\.(java|kt|cs|php)$"
)
_PROSE = re.compile(
    r"\.(md|markdown|rst|adoc|asciidoc|po|pot)$|(^|/)(docs?|Documentation)/.*\.txt$"
    r"|(^|/)(README|LICEN[CS]E|UNLICENSE|COPYING|NOTICE|AUTHORS|CHANGES|CHANGELOG|NEWS)(-\w+)?(\.txt)?$"
)
# These read like docs but steer a build or an agent.
_NOT_PROSE = re.compile(r"(^|/)([\w.-]*requirements[\w.-]*\.txt|CMakeLists\.txt|(AGENTS|CLAUDE|SKILL)\.md)$")


def role_of(path: str) -> Role:
    if _SNAPSHOT.search(path):
        return "snapshot"
    if _PROSE.search(path) and not _NOT_PROSE.search(path):
        return "docs"
    return "test" if _TEST.search(path) else "source"
