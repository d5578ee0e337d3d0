"""Whether a path holds source, tests, docs or test snapshots."""

import re
from functools import lru_cache

from differential.languages import LANGUAGES, language_of
from differential.model.kinds import Role
from differential.model.vouching import Rank

_SNAPSHOT = re.compile(r"(^|/)__snapshots__/|\.(snap|golden|ambr)$|\.approved\.\w+$")
_TEST = re.compile(
    r"(^|/)([Tt]ests?|[\w.]+\.Tests?|[a-z]+Test|__(tests|mocks)__|testdata|e2e)/|^t/"
    r"|(^|/)test_[^/]*$|[._-](test|spec|test-d|unittest)\.\w+$|"
    + "|".join(dict.fromkeys(language.test_paths for language in LANGUAGES if language.test_paths))
)
_PROSE = re.compile(
    r"(^|/)(docs?|Documentation)/.*\.txt$"
    r"|(^|/)(README|LICEN[CS]E|UNLICENSE|COPYING|NOTICE|AUTHORS|CHANGES|CHANGELOG|NEWS)(-\w+)?(\.txt)?$"
)
# These read like docs but steer a build, a server or an agent.
_NOT_PROSE = re.compile(
    r"(^|/)\.changeset/|(?i:requirements|constraints|\breqs\b)[\w./-]*\.txt$|(^|/)((CMakeLists|robots|runtime|packages|apt)\.txt|(AGENTS|CLAUDE|SKILL)\.md)$"
)
_EXAMPLE = re.compile(r"(^|/)(docs?|examples?|samples?|bench(es|marks?)?)/")
_RANKS: dict[Role, Rank] = {"source": Rank.SOURCE, "test": Rank.TEST, "snapshot": Rank.SNAPSHOT, "docs": Rank.DOCS}


@lru_cache(maxsize=1 << 14)
def role_of(path: str) -> Role:
    if _SNAPSHOT.search(path):
        return "snapshot"
    if (language_of(path).content == "prose" or _PROSE.search(path)) and not _NOT_PROSE.search(path):
        return "docs"
    return "test" if _TEST.search(path) else "source"


def rank_of(path: str) -> Rank:
    role = role_of(path)
    return Rank.EXAMPLE if role == "source" and _EXAMPLE.search(path) else _RANKS[role]
