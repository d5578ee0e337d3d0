"""A whole review through the real command line: plan, mark, comment, a force-push, the second round, and submit."""

import json
import random

import pytest

from tests.review.support import QuickRepo
from tests.submit.support import numbered, thread_with, times_posted
from tests.support import Repo

WORDS = ["order", "price", "stock", "carrier", "refund", "parcel", "invoice", "coupon", "basket", "address"]


def billing():
    """A file of 500 lines, with a function every ten, no two alike."""
    pick = random.Random(0).sample
    lines = []
    for number in range(50):
        a, b, c, d, e = pick(WORDS, 5)
        lines += [
            f"def {a}_{b}_{number}({c}, {d}):",
            f"    {e} = {c}.{a}s[{number}] + {d}.{b}",
            f"    assert {e} > {number}, '{a} {b}'",
            f"    for {b} in {d}.{c}s:",
            f"        if {b}.{e} == {number * 7}:",
            f"            {e} -= {b}.{a}({number + 3})",
            f"    {d}.record_{a}({e}, {number * 11})",
            f"    return {e} * {c}.{d}_{number}",
            "",
            "",
        ]
    return lines


def text(lines):
    return "".join(f"{line}\n" for line in lines)


@pytest.fixture
def project(tmp_path):
    after = {"billing.py": text(billing()), "pay.py": numbered("pay", 60, at30="limit = compute(30)")}
    return QuickRepo.create(tmp_path / "project").change({"pay.py": numbered("pay", 60)}, after)


def test_from_the_first_plan_to_the_posted_review(forge, clone):
    def differential(*arguments, code=0):
        done = Repo(clone.path).run(*arguments, env={"COLUMNS": "100"})
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    # The first round. Someone else has asked something already.
    forge.add_thread("maintainer", "Who sets this limit?", "pay.py", 30)
    differential("plan", "--pr", 7)
    first_round = differential("show")
    assert (first_round.count("\n") > 500, "Who sets this limit?" in first_round) == (True, True)
    differential("mark", "--all")
    differential("comment", "billing.py:102", "-m", "This can be out of range.")
    differential("comment", "billing.py:303", "-m", "Do not rely on an assertion.")
    differential("comment", "billing.py:404-406", "-m", "Use a helper.", "--suggest", "    settle(all)")
    differential("comment", "pay.py:30", "--base", "-m", "Was the old value used?")
    differential("comment", "--reply", "c1", "-m", "I wonder too.")

    # The author amends ten lines, and rebases on a main that has moved the other file's lines down.
    lines = billing()
    dropped = lines.pop(302)
    old_line, lines[101] = lines[101], lines[101].replace("[10]", ".get(10, 0)")
    lines[101:101] = [f"    require_{word}(10)" for word in WORDS[:7]]
    forge.project.amend({"billing.py": text(lines)})
    forge.project.rebase_onto({"pay.py": "import from_main\n\n" + numbered("pay", 60)})
    forge.push()
    assert "The pull request is at" in differential("submit", "--yes", code=1)

    # The second round has the amendment and the comments, and nothing else. The first head is gone by then.
    first_head = clone.git("rev-parse", "refs/differential/pull/7/head")
    clone.git("fetch", "-q", "--prune")
    clone.git("update-ref", "-d", "refs/differential/pull/7/head")
    clone.git("update-ref", "-d", "refs/differential/pull/7/merge")
    clone.git("reflog", "expire", "--expire=now", "--all")
    clone.git("gc", "-q", "--prune=now")
    assert first_head not in clone.git("cat-file", "--batch-all-objects", "--batch-check")
    forge.threads[0].line = 32
    differential("plan", "--pr", 7)
    second_round = differential("show")
    assert second_round.count("\n") < 100, second_round
    for shown in (old_line, dropped, *lines[101:109], "This can be out of range.", "Do not rely on an assertion."):
        assert shown.strip() in second_round, second_round
    assert "from_main" not in second_round
    listed = {each["body"]: each for each in json.loads(differential("comments", "--format", "json"))}
    assert [
        (listed[body]["line"], listed[body]["state"]) for body in ("Use a helper.", "Do not rely on an assertion.")
    ] == [
        (410, "open"),
        (None, "outdated"),
    ]

    # One comment is settled, and the rest go as one review.
    differential("mark", "--all")
    differential("comment", "--resolve", listed["This can be out of range."]["id"])
    submit = ("submit", "--request-changes", "-m", "Nearly there.")
    preview = differential(*submit, "--dry-run")
    assert ("billing.py:410-412" in preview, forge.writes()) == (True, [])
    assert differential(*submit, "--yes").startswith(preview)
    assert "Nothing to submit" in differential(*submit, "--yes")

    helper, old_value = thread_with(forge, "Use a helper."), thread_with(forge, "Was the old value used?")
    assert (helper.path, helper.start, helper.line) == ("billing.py", 410, 412)
    assert "```suggestion" in helper.notes[0].body
    assert (old_value.path, old_value.side, old_value.line) == ("pay.py", "base", 32)
    assert thread_with(forge, "I wonder too.") is thread_with(forge, "Who sets this limit?")
    (body,) = forge.summaries()
    assert all(part in body for part in ("Nearly there.", "`billing.py`", dropped, "Do not rely on an assertion."))
    assert (forge.verdicts(), times_posted(forge, "out of range"), forge.drafts()) == (["request_changes"], 0, [])
