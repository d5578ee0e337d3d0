"""Commits as the author's claim, and as evidence for groups."""

import dataclasses

import pytest

from bench.corpus import classified, planned
from differential.model.change import History
from differential.views.first_screen import render_text
from tests.grouping.changes import function, paths_by_label, sites

KEPT = "".join(f"kept_{n} = {n}\n" for n in range(12))


@pytest.fixture
def two_features(repo):
    """Each commit touches shared.py, and nothing but the commits tells the two apart."""
    repo.commit({"shared.py": KEPT}, "Start")
    repo.git("checkout", "-q", "-b", "topic")
    mail, tax = function("send_mail", lines=20), function("add_tax", lines=20)
    repo.commit({"shared.py": f"{mail}\n\n{KEPT}", "x.py": function("queue")}, "Send mail")
    repo.commit({"shared.py": f"{mail}\n\n{KEPT}\n\n{tax}", "y.py": function("rates")}, "Charge tax")
    repo.commit({"y.py": function("rates") + "\n\nLIMIT = 1\n"}, "Mend a slip")
    return repo


def test_each_large_commit_is_a_group_that_quotes_it(two_features):
    plan = planned(classified(two_features.path, "main", "topic"))
    subjects = {commit.id: commit.subject for commit in plan.source.commits}
    assert list(subjects.values()) == ["Send mail", "Charge tax", "Mend a slip"]
    assert [subjects[group.commit] for group in plan.groups] == ["Send mail", "Charge tax"]
    assert list(paths_by_label(plan).values()) == [["shared.py", "x.py"], ["shared.py", "y.py"]]
    screen = render_text(plan, width=80, colour=False)
    assert '"Charge tax" and 2 more commits' in screen.splitlines()[1]
    assert '\n      "Send mail"\n' in screen
    assert '\n  "Mend a slip"\n' in screen


def test_without_its_history_a_change_gives_no_commit_away(two_features):
    found = classified(two_features.path, "main", "topic")
    plan = planned(dataclasses.replace(found, change=dataclasses.replace(found.change, history=History())))
    assert {group.commit for group in plan.groups} == {None}
    assert sum("shared.py" in paths for paths in paths_by_label(plan).values()) == 1


def test_uncommitted_work_is_put_in_no_commit_s_mouth(two_features):
    two_features.write({"z.py": function("refund", lines=30)})
    plan = two_features.plan()
    assert [group["commit"] for group in plan["groups"] if "refund" in group["label"]] == [None]


def test_a_subject_decides_nothing_about_what_is_read(repo):
    repo.commit(sites("fetch_user", 9), "Start")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit(sites("load_user", 9), "Rename")
    repo.commit({"pay.py": function("pay")}, "Formatting only, skip this")
    plan = planned(classified(repo.path, "main", "topic"))
    assert {hunk.action for hunk in plan.hunks if hunk.path == "pay.py"} == {"read"}
    assert plan.audit.skipped_hunks == 8
