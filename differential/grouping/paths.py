"""What paths say: a file's subject, and the source that a test is about."""

import posixpath
import re
from collections import defaultdict
from functools import lru_cache

from differential.grouping.once import once
from differential.model.classification import Classification
from differential.similarity.words import split_name

MOST_NAMESAKES = 100  # Keeps a thousand folders that each hold a `view.ts` from costing a million comparisons.

_TEST_WORDS = frozenset({"test", "tests", "spec", "it"})
_NUMBERED_TEST = re.compile(r"^t\d{3,}-")
# These are named after their place in a folder, so the folder says what they are about.
_FOLDER_FILES = frozenset({"__init__", "index", "mod", "lib", "main"})


def module_of(path: str) -> str:
    """The name by which other files know this one."""
    folder, name = posixpath.split(path)
    name = name.lstrip(".").partition(".")[0]
    return posixpath.basename(folder) if name in _FOLDER_FILES and folder else name


@lru_cache(maxsize=1 << 14)
def subject_of(path: str) -> str:
    """The same for `retry.c`, `retry.h`, `test_retry.py` and `RetryTest.java`."""
    return "".join(word for word in split_name(_NUMBERED_TEST.sub("", module_of(path))) if word not in _TEST_WORDS)


def shared_folders(first: str, second: str) -> int:
    """How many folders of one path are named in the other: tests often mirror the source tree."""
    return len(set(first.split("/")[:-1]) & set(second.split("/")[:-1]))


@once
def tested_files(classification: Classification) -> dict[str, str]:
    """For each test file that is named after a changed source file, that file."""
    sources: dict[tuple[str, str], str] = {}
    by_subject: dict[str, list[str]] = defaultdict(list)
    for path in classification.change.files:
        if classification.roles[path] == "source":
            subject = subject_of(path)
            by_subject[subject].append(path)
            sources.setdefault((posixpath.dirname(path), subject), path)
    tested = {}
    for path in classification.change.files:
        if classification.roles[path] == "test" and (subject := subject_of(path)) and subject in by_subject:
            beside = sources.get((posixpath.dirname(path), subject))
            named = by_subject[subject][:MOST_NAMESAKES] if beside is None else [beside]
            tested[path] = max(named, key=lambda source: shared_folders(path, source))
    return tested
