"""Tests are groups of their own, whichever backend made the groups, and so is their data."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from differential.grouping.relations import using_hunks
from differential.languages import language_of
from differential.model.classification import Classification, once
from differential.model.plan import Group, Hunk, ShapeClass
from differential.similarity.words import split_name
from differential.text import lazy

Purpose = Literal["code", "docs", "tests", "data"]  # In reading order.
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
_APART: dict[Purpose, str] = {"tests": "Tests", "data": "Test data"}

MOST_NAMESAKES = 100  # Keeps a thousand folders that each hold a `view.ts` from costing a million comparisons.

CHANGELOG = lazy(r"(?i)(^|/)\.?(change(s|log|sets?)|news|rel(ease)?.?notes)([./]|$)")
_DATA_FOLDER = lazy(r"(?i)(^|/)_*(fixtures?|test_?data|data|cassettes|recordings|snapshots?|resources)_*/")
_TEST_WORDS = frozenset({"test", "tests", "spec", "it"})
_NUMBERED_TEST = lazy(r"^t\d{3,}-")
# These are named after their place in a folder, so the folder says what they are about.
_FOLDER_FILES = frozenset({"__init__", "index", "mod", "lib", "main"})


def purpose_of(hunks: Iterable[Hunk], classification: Classification) -> Purpose:
    """Of hunks that have several, the first in reading order."""
    by_file = _purposes(classification)
    found = {"tests" if hunk.in_test and by_file[hunk.path] == "code" else by_file[hunk.path] for hunk in hunks}
    return next((purpose for purpose in PURPOSES if purpose in found), "code")


@once
def _purposes(classification: Classification) -> dict[str, Purpose]:
    found: dict[str, Purpose] = {}
    for path, role in classification.roles.items():
        content = language_of(path).content
        is_data = content == "data" or classification.change.files[path].binary or _DATA_FOLDER.search(path)
        if role == "snapshot" or (role == "test" and is_data):
            found[path] = "data"
        elif role == "test":
            found[path] = "tests"
        else:  # A release tool reads the notes in its hidden folder, but they are written for people.
            found[path] = "docs" if role == "docs" or (content == "prose" and CHANGELOG.search(path)) else "code"
    return found


def with_tests_apart(groups: Iterable[Group], classification: Classification) -> Iterator[Group]:
    """In a skim group, the repeats and lists in tests stay beside those in the code, since they are one edit."""
    for group in groups:
        shapes = [classification.classes[name] for name in group.class_ids]
        own = purpose_of((hunk for shape in shapes for hunk in shape.hunks), classification)
        parts: dict[Purpose, list[str]] = {own: [], "tests": [], "data": []}
        for shape in shapes:
            purpose = purpose_of(shape.hunks, classification)
            leaves = purpose in _APART and (group.effort == "close" or shape.kind == "unique")
            parts[purpose if leaves else own].append(shape.id)
        yield replace(group, class_ids=tuple(parts.pop(own)))
        for purpose, class_ids in parts.items():
            if class_ids:
                label = f"{_APART[purpose]}: {group.label}"
                yield replace(group, label=label, description="", class_ids=tuple(class_ids))


def tested(tests: Iterable[ShapeClass], classification: Classification) -> Counter[str]:
    """The hunks of code that these tests are about, by what they use and by their files' names, with weights."""
    by_use, by_name = _subjects(classification)
    hunks = [hunk for shape in tests for hunk in shape.hunks]
    found = Counter(subject for hunk in hunks for subject in by_use.get(hunk.id, ()))
    for path in dict.fromkeys(hunk.path for hunk in hunks):
        found.update(by_name.get(path, ()))
    return found


@once
def _subjects(classification: Classification) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The ids of the hunks of code that each test's hunk uses, and of those that each test file is named after."""
    code: dict[str, list[Hunk]] = defaultdict(list)
    by_use: dict[str, list[str]] = defaultdict(list)
    users = using_hunks(classification)
    for hunk in classification.hunks:
        is_new_work = not (hunk.evidence or hunk.listed or hunk.prose)
        if is_new_work and not hunk.in_test and classification.roles[hunk.path] == "source":
            code[hunk.path].append(hunk)
            for user in (user for each in hunk.declarations for user in users.get((hunk.path, each.scope), ())):
                if user.in_test:
                    by_use[user.id].append(hunk.id)
    named: dict[str, list[str]] = defaultdict(list)
    for path in code:
        named[subject_of(path)].append(path)
    by_name = {}
    for path in dict.fromkeys(hunk.path for hunk in classification.hunks if hunk.in_test):
        if sources := [path] if path in code else named[subject_of(path)][:MOST_NAMESAKES]:
            by_name[path] = [hunk.id for hunk in code[_nearest(path, sources)]]
    return by_use, by_name


def subject_of(path: str) -> str:
    """The same for `retry.c`, `retry.h`, `test_retry.py` and `RetryTest.java`."""
    folder, name = posixpath.split(path)
    name = name.lstrip(".").partition(".")[0]
    module = posixpath.basename(folder) if name in _FOLDER_FILES and folder else name
    return "".join(word for word in split_name(_NUMBERED_TEST.sub("", module)) if word not in _TEST_WORDS) or path


def _nearest(test: str, sources: Sequence[str]) -> str:
    """Tests often mirror the source tree, so this is the one whose folders it names most."""
    folders = set(test.split("/")[:-1])
    return max(sources, key=lambda source: len(folders.intersection(source.split("/")[:-1])))
