import pytest

from differential.grouping.gate import offered_classes
from differential.model.plan import Group
from tests.grouping.changes import classify, function, paths_by_label, plan, sites

RULES = 'always_close = ["auth/**"]\n'


@pytest.fixture
def held(repo):
    """A sweep, and one class under each hold."""
    before = {".differential.toml": RULES, "old.py": function("work", lines=20), **sites("fetch_user", 12)}
    before |= sites("fetch_user", 1, "auth")
    after = {".differential.toml": RULES + 'generated = ["jobs/**"]\n', **sites("load_user", 12)}
    after |= sites("load_user", 1, "auth")
    after |= {"old.py": None, "new.py": function("work", "flush", "close", lines=16)}
    after["jobs/job3.py"] = after["jobs/job3.py"].replace("3)", "3000)")
    return classify(repo, before, after)


def all_in_one(classification, effort):
    return plan(classification, [Group("All", "", "", effort, tuple(s.id for s in offered_classes(classification)))])


def test_each_hold_is_pulled_out_of_skim(held):
    made = all_in_one(held, "skim")
    assert paths_by_label(made, "close") == {
        "Changes to the review rules": [".differential.toml"],
        "Odd ones out": ["jobs/job3.py"],
        "Modified during move": ["new.py"],
        "Always read closely": ["auth/job0.py"],
    }
    assert made.audit.skipped_hunks == 10


def test_a_close_group_is_left_whole_and_nothing_in_it_is_skipped(held):
    made = all_in_one(held, "close")
    assert [group.label for group in made.groups] == ["All"]
    assert made.audit.skipped_hunks == 0


def test_local_names_the_holds_that_are_no_ordinary_code(held):
    assert paths_by_label(plan(held), "close") == {
        "Changes to the review rules": [".differential.toml"],
        "Odd one out in fetch_user → load_user": ["jobs/job3.py"],
        "Change work and job0": ["new.py", "auth/job0.py"],
    }


def test_a_group_that_the_gate_empties_goes(repo):
    before = {"old.py": function("work", lines=20)}
    classification = classify(repo, before, {"old.py": None, "new.py": function("work", "flush", lines=16)})
    assert [group.label for group in all_in_one(classification, "skim").groups] == ["Modified during move"]
