"""Whether a path holds source, tests, docs or test snapshots."""

import re
from functools import lru_cache

from differential.languages import LANGUAGES, language_of
from differential.model.kinds import Role
from differential.model.proof import Rank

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
# These read like docs but steer a build or a server.
_FOR_A_BUILD = re.compile(
    r"(?i:requirements|constraints|\breqs\b)[\w./-]*\.txt$|(^|/)(CMakeLists|robots|runtime|packages|apt)\.txt$"
)
_FOR_AN_AGENT = re.compile(
    r"(^|/)(AGENTS?|CLAUDE|GEMINI|QWEN|WARP|CRUSH|CONVENTIONS|SKILL)(\.\w+)?\.md$"
    r"|[.-](instructions|prompt|agent|chatmode)\.md$"
)
# In a manual these are topics. Anywhere else they are what a model is given.
_LIKE_A_PROMPT = re.compile(r"(?i)(^|/)(skills|agents|commands|rules|instructions)/|(?<![a-z])prompts?(?![a-z])")
_MANUAL = re.compile(r"(?i)(^|/)(docs?|documentation|website)/")
# A hidden folder belongs to a tool, which acts on all but the pages that a forge shows to people.
_HIDDEN_FOLDER = re.compile(r"(^|/)\.[^/]+/")
_FOR_PEOPLE = re.compile(
    r"(?i)(^|/)(readme|changelog)\.\w+$|^\.git(hub|lab)/((contributing|code_of_conduct|security|support)\.|\w+_template)"
)
_EXAMPLE = re.compile(r"(^|/)(docs?|examples?|samples?|bench(es|marks?)?)/")
_RANKS: dict[Role, Rank] = {"source": Rank.SOURCE, "test": Rank.TEST, "snapshot": Rank.SNAPSHOT, "docs": Rank.DOCS}


@lru_cache(maxsize=1 << 14)
def role_of(path: str) -> Role:
    if _SNAPSHOT.search(path):
        return "snapshot"
    if (language_of(path).content == "prose" or _PROSE.search(path)) and not _steers_a_tool(path):
        return "docs"
    return "test" if _TEST.search(path) else "source"


def _steers_a_tool(path: str) -> bool:
    if _FOR_A_BUILD.search(path) or _FOR_AN_AGENT.search(path):
        return True
    if _HIDDEN_FOLDER.search(path) or (_LIKE_A_PROMPT.search(path) and not _MANUAL.search(path)):
        return not _FOR_PEOPLE.search(path)
    return False


def rank_of(path: str) -> Rank:
    role = role_of(path)
    return Rank.EXAMPLE if role == "source" and _EXAMPLE.search(path) else _RANKS[role]
