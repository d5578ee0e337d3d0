"""Each file in fixtures/names/ is a small repository, whose marks say what each name must resolve to."""

import re
from collections import defaultdict

import pytest

from differential.analyse.workers import Workers
from differential.git.codebase import GitCodebase
from differential.git.repository import Repository
from differential.model.change import Change, Comparison
from differential.names.navigator import Navigator
from tests.support import ROOT

CASES = sorted((ROOT / "fixtures/names").glob("*.txt"))


def read_case(text):
    """The files without their marks, and the places of each mark."""
    files, marks = {}, defaultdict(list)
    for path, body in re.findall(r"(?ms)^== (\S+)\n(.*?)(?=^== |\Z)", text):
        rows = [line.partition("¦") for line in body.splitlines()]
        files[path] = "".join(code.rstrip() + "\n" for code, _, _ in rows)
        for number, (_, _, marked) in enumerate(rows, 1):
            for mark in marked.split():
                marks[mark].append((path, number))
    return files, marks


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_callers_and_definitions_are_as_marked(repo, case):
    files, marks = read_case(case.read_text("utf-8"))
    head = repo.commit(files)
    codebase = GitCodebase(Repository.open(repo.path), Change(Comparison(head, head, None, ""), {}))
    names, wrong = Navigator(codebase, Workers({}), {}), []
    labels = [mark[1:] for mark in marks if mark.startswith("=")]
    assert labels
    for label in labels:
        name, [home] = label.rstrip("'"), marks["=" + label]
        on_line = (each for answer in names.definitions_at(*home) for each in answer.definitions)
        found = list({each for each in on_line if (each.path, each.line + 1, each.name) == (*home, name)})
        assert len(found) == 1, label
        assert name == "(new)" or found[0] in names.definitions_named(name), label
        [(callers, _, unresolved)] = names.callers_of(found)
        places = {(each.path, each.line) for each in callers}
        wrong += [f"{label}: false {place}" for place in places - set(marks[label])]
        wrong += [f"{label}: missed {place}" for place in set(marks[label]) - places]
        if unresolved != len(marks["?" + label]):
            wrong.append(f"{label}: {unresolved} unresolved")
        for path, line in ((each.path, each.line) for each in callers if each.usage != "override"):
            answers = [each for each in names.definitions_at(path, line) if each.name == name and each.is_sure]
            if answers and not any(found[0] in each.definitions for each in answers):
                wrong.append(f"{label}: another definition from {path}:{line}")
    assert not wrong, "; ".join(wrong)
