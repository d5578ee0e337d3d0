"""Damage a plan in one way, and see one check reject it."""

from copy import deepcopy
from dataclasses import replace

import pytest

from differential.model.change import EXECUTABLE, FileChange, Span
from differential.model.kinds import MOST_SHOWN_BY
from differential.verify.plan import plan_failures
from tests.classify.planning import Planned
from tests.support import alter
from tests.verify.forging import assert_only

MOVED = "def pack(order):\n" + "".join(f"    step_{n}(order)\n" for n in range(30))


@pytest.fixture(scope="module")
def planned():
    before = {f"m{n}.py": f"keep()\nfetch_user({n})\nkeep()\n" for n in range(9)}
    after = {path: text.replace("fetch", "load") for path, text in before.items()}
    before |= {"a.py": "a\nb\nb\nb\nc\nd\n", "x.py": "X = 1\n" + MOVED, "y.py": "Y = 1\n"}
    after |= {"a.py": "A\nb\nb\nb\nC\nd\n", "x.py": "X = 1\n", "y.py": "Y = 1\n" + MOVED}
    return Planned(before, after)


@pytest.fixture
def plan(planned):
    return deepcopy(planned.plan)


@pytest.fixture
def faults(planned):
    return lambda plan: sorted({f for each in plan_failures(plan, planned.classification.change) for f in each.faults})


def first(plan, why):
    return next(hunk for hunk in plan.hunks if hunk.why == why)


def test_a_true_plan(plan, faults):
    assert_only(None, faults(plan))


@pytest.mark.parametrize(
    ("spans", "words"),
    [
        ([Span(0, 3, 0, 3), Span(3, 5, 3, 5)], None),
        ([Span(0, 1, 0, 1), Span(5, 6, 5, 6)], "do not rebuild"),
        ([Span(0, 3, 0, 1), Span(2, 5, 1, 5)], "do not rebuild"),
        ([Span(0, 1, 0, 3), Span(1, 5, 2, 5)], "do not rebuild"),
    ],
)
def test_hunks_that_leave_out_a_change_or_overlap(plan, faults, spans, words):
    for hunk, span in zip(plan.hunks, spans, strict=False):
        alter(hunk, span=span)
    assert_only(words, faults(plan))


def test_a_change_that_is_left_to_a_hunk_whose_lines_are_not_drawn(plan, faults):
    alter(plan.hunks[0], kind="mode")
    assert_only("do not rebuild", faults(plan))


def test_a_file_with_no_hunk(plan, planned):
    change = planned.classification.change
    same = replace(next(iter(change.files.values())).old, path="script")
    mode_only = FileChange(same, replace(same, mode=EXECUTABLE), "modified")
    [failure] = plan_failures(plan, replace(change, files={**change.files, "script": mode_only}))
    assert_only("script has no hunk", failure.faults)


def test_a_hunk_in_a_second_class(plan, faults):
    alter(plan, classes=(*plan.classes, replace(plan.classes[0], id="C99")))
    assert_only("exactly one class", faults(plan))


def test_a_hunk_in_a_second_group(plan, faults):
    alter(plan, groups=(*plan.groups, plan.groups[0]))
    assert_only("exactly one group", faults(plan))


def test_a_hunk_in_no_step(plan, faults):
    alter(plan, reading_plan=plan.reading_plan[:-1])
    assert_only("exactly one step", faults(plan))


def test_a_step_with_a_hunk_that_does_not_exist(plan, faults):
    alter(plan.reading_plan[0], hunk_ids=(*plan.reading_plan[0].hunk_ids, "h99"))
    assert_only("does not exist", faults(plan))


@pytest.mark.parametrize(
    ("effort", "action", "words"),
    [
        ("close", "read", None),
        ("close", "skip", "its tier"),
        ("skim", "fold", "its tier"),
        ("noise", "fold", None),
        ("noise", "skip", "its tier"),
    ],
)
def test_an_action_that_the_tier_does_not_allow(plan, faults, effort, action, words):
    for group in plan.groups:
        alter(group, effort=effort)
    for hunk in plan.hunks:
        alter(hunk, action=action, why=None if action == "read" else "generated", shown_by=[])
    assert_only(words, faults(plan))


@pytest.mark.parametrize(
    ("why", "fields", "words"),
    [
        ("repeat", {"why": None}, "its reason"),
        ("repeat", {"shown_by": []}, "repeats no hunk"),
        ("repeat", {"shown_by": ["h0"] * (MOST_SHOWN_BY + 1)}, "too many"),
        ("repeat", {"shown_by": ["h5"]}, "is not read"),
        ("move", {"moved_with": []}, "no other end"),
        ("move", {"moved_with": ["h99"]}, "does not exist"),
    ],
)
def test_a_skipped_hunk_that_nothing_stands_for(plan, faults, why, fields, words):
    alter(first(plan, why), **fields)
    assert_only(words, faults(plan))


def test_a_renamed_file_is_a_move_that_needs_no_other_end(plan, faults):
    rename = replace(first(plan, "move"), id="h99", kind="rename", span=Span(0, 0, 0, 0), moved_with=())
    alter(plan, hunks=(*plan.hunks, rename))
    shape = next(shape for shape in plan.classes if shape.id == rename.class_id)
    alter(shape, hunks=(*shape.hunks, rename))
    alter(plan.reading_plan[-1], hunk_ids=(*plan.reading_plan[-1].hunk_ids, "h99"))
    assert_only(None, faults(plan))
