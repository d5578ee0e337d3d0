"""What a model is told of each kind of class."""

import re
from typing import get_args

from differential.grouping.llm.describe import MOST_HUNKS, MOST_SHOWN
from differential.grouping.llm.question import GROUP, MERGE, Preamble, Question
from differential.model.kinds import ClassKind
from tests.backends.support import Scripted, ids_in, plan_with
from tests.grouping.changes import function, sites, steps


def prompt_for(repo, before, after):
    backend = Scripted()
    plan_with(repo.change(before, after), backend)
    [request] = backend.requests
    return request.prompt


def test_the_instructions_explain_every_kind_that_is_offered():
    instructions = Question(GROUP, Preamble(), (), 100).request.system
    for kind in {*get_args(ClassKind), "near copy"} - {"unique", "generated"}:
        assert re.search(rf"\b{kind}(:|\" is| holds)", instructions), kind


def test_other_instructions_are_another_key():
    first, second = (
        Question(GROUP._replace(instructions=task.instructions), Preamble(), (), 100) for task in (GROUP, MERGE)
    )
    assert first.request.prompt == second.request.prompt
    assert first.key("backend") != second.key("backend")


def test_a_class_of_several_hunks_shows_from_each(repo):
    edited = steps("pay").replace("step2(", "check(").replace("step14(", "charge(").replace("step26(", "notify(")
    prompt = prompt_for(repo, {"pay.py": steps("pay")}, {"pay.py": edited})
    assert ids_in(prompt) == ["C0"]
    assert re.findall(r"^ (\+\w+|@)", prompt, re.MULTILINE) == ["+check", "@", "+charge", "@", "+notify"]


def test_an_excerpt_has_a_bound(repo):
    edited = steps("pay", lines=400)
    for n in range(0, 400, 20):
        edited = edited.replace(f"    step{n}(order, {n})\n", function(f"task{n}x", lines=40).partition("\n")[2])
    prompt = prompt_for(repo, {"pay.py": steps("pay", lines=400)}, {"pay.py": edited})
    assert ids_in(prompt) == ["C0"]
    assert (prompt.count("\n +"), prompt.count("\n @")) == (MOST_SHOWN, MOST_HUNKS - 1)


def test_a_sweep_shows_one_site(repo):
    assert prompt_for(repo, sites("fetch_user", 9), sites("load_user", 9)).count("\n +") == 1


def test_a_list_says_which_file_each_line_is_from(repo):
    before = {"a.py": "import os\n\nx = os, re\n", "b.py": "import os\n\ny = os, sys\n"}
    after = {"a.py": "import os\nimport re\n\nx = os, re\n", "b.py": "import os\nimport sys\n\ny = os, sys\n"}
    prompt = prompt_for(repo, before, after)
    assert "C0 list " in prompt
    assert " +import re\n @ b.py\n +import sys\n" in prompt


def test_a_secret_in_a_later_hunk_is_masked(repo):
    edited = steps("pay").replace("step2(", "check(").replace("step20(order, 20)", 'password = "hunter2-x9"')
    prompt = prompt_for(repo, {"pay.py": steps("pay")}, {"pay.py": edited})
    assert "password = " in prompt and "hunter2" not in prompt


def test_a_near_copy_and_a_removal_are_called_so(repo):
    before = {"pay.py": steps("charge"), "old.py": function("dial_out", lines=9)}
    after = {"pay.py": steps("charge") + "\n\n" + steps("refund").replace("step15(", "undo("), "old.py": None}
    prompt = prompt_for(repo, before, after)
    assert sorted(re.findall(r"^C\d+ ([a-z ]+?) [+-]", prompt, re.MULTILINE)) == ["copy", "near copy", "removal"]
    assert "Summary: refund, a copy of charge" in prompt
