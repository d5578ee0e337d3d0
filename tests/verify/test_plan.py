import pytest

from differential.errors import DifferentialError
from differential.events import Events
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.pipeline import PlanRequest, run
from differential.verify.plan import check


def unread_exemplar(plan):
    repeat = next(hunk for hunk in plan.hunks if hunk.why == "repeat")
    repeat.shown_by = [repeat.id]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda plan: plan.hunks.pop(0), "do not rebuild"),
        (lambda plan: setattr(plan.hunks[0], "old_start", 2), "do not rebuild"),
        (lambda plan: plan.hunks.pop(), "has no hunk"),
        (lambda plan: plan.classes[0].hunk_ids.pop(), "exactly one class"),
        (lambda plan: plan.groups[0].class_ids.append("C0"), "exactly one group"),
        (lambda plan: plan.reading_plan.pop(), "exactly one step"),
        (lambda plan: setattr(plan.groups[0], "effort", "close"), "fit its tier"),
        (unread_exemplar, "repeats no hunk that is read"),
    ],
)
def test_a_damaged_plan_fails_the_check(repo, damage, words):
    before = {"a.py": "fetch_user(1)\nkeep()\nfetch_user(2)\n", "b.py": "fetch_user(3)\n"}
    repo.change(before, {path: text.replace("fetch", "load") for path, text in before.items()})
    repository = Repository.open(repo.path)
    plan, classification = run(PlanRequest(repository, resolve(repository, ["main...topic"])), Events())
    damage(plan)
    with pytest.raises(DifferentialError, match=words):
        check(plan, classification.change)
