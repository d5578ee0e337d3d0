"""One model gives the command's JSON, the Python API's pydantic model, and the last plan."""

import json
import pickle

import pytest
from pydantic import BaseModel, ValidationError

from differential import Plan, make_plan

BODY = "".join(f"    step_{n}(order, {n})\n" for n in range(40))


@pytest.fixture
def change(repo):
    """A sweep, and a copy of a file that does not change."""
    before = {f"m{n}.py": f"keep()\nfetch_user({n})\nkeep()\n" for n in range(9)}
    after = {path: text.replace("fetch", "load") for path, text in before.items()}
    repo.change(
        before | {"charge.py": "def charge(order):\n" + BODY}, after | {"refund.py": "def charge(order):\n" + BODY}
    )
    return repo


def test_the_api_gives_what_the_command_prints(change):
    printed = change.run("plan", "main...topic", "--format", "json").stdout
    plan = make_plan(change.path, "main...topic")
    assert plan.model_dump_json(indent=2) + "\n" == printed
    assert Plan.model_validate_json(printed) == plan == pickle.loads(pickle.dumps(plan))

    repeat = next(hunk for hunk in plan.hunks if hunk.why == "repeat")
    assert isinstance(repeat, BaseModel)
    assert (repeat.shown_by, repeat.proof.edits[0].new) == ([plan.classes[0].exemplar], "load_user")


def test_json_that_lacks_what_a_stage_fills_in_is_invalid(change):
    document = change.plan()
    del document["hunks"][0]["action"]
    with pytest.raises(ValidationError, match="action"):
        Plan.model_validate_json(json.dumps(document))


def test_the_last_plan_holds_neither_typed_proofs_nor_committed_text(change):
    assert {hunk["original"]["path"] for hunk in change.plan()["hunks"] if hunk["why"] == "copy"} == {"charge.py"}
    saved = (change.path / ".git/differential/last-plan").read_bytes()
    assert b"step_20" not in saved and b"Repeat" not in saved
