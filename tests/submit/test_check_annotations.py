"""What GitHub's checks say of the lines, with --pr."""

import pytest

pytestmark = pytest.mark.parametrize("forge", ["github"], indirect=True)


def annotation(path, first, last=None, level="WARNING", title=None, message="Look."):
    location = {"start": {"line": first}, "end": {"line": last or first}}
    return {"path": path, "annotationLevel": level, "title": title, "message": message, "location": location}


def check_run(name, *annotations):
    return {"name": name, "conclusion": "FAILURE", "detailsUrl": None, "annotations": list(annotations)}


def test_those_on_changed_lines_come_by_themselves(forge, clone):
    typed = annotation("pay.py", 8, 11, "FAILURE", "arg-type", "Wants\nan int.")
    elsewhere = [annotation("pay.py", 2), annotation("untouched.py", 1), annotation("other/pay.py", 10)]
    not_findings = [annotation(".github", 1), annotation("pay.py", 10, title="differential: secret")]
    forge.checks = [
        {"context": "ci/other", "state": "SUCCESS", "targetUrl": None},
        check_run("build"),
        check_run("lint (3.12)", *elsewhere, *not_findings, typed),  # More than a page.
        check_run("lint (3.13)", typed, annotation("added.py", 2, level=None)),
    ]
    plan = clone.plan("--pr", 7)
    assert [tuple(each.values())[:6] for each in plan["annotations"]] == [
        ("lint (3.13)", "warning", "added.py", 2, 2, "Look."),
        ("lint (3.12)", "error", "pay.py", 10, 11, "arg-type: Wants an int."),
    ]
    assert plan["reports"] == [{"name": "checks", "format": "checks", "findings": 2, "left_out": 3, "warning": None}]


def test_those_of_another_head_are_left_out(forge, clone):
    forge.checks, forge.head = [check_run("lint", annotation("pay.py", 10))], "0" * 40
    assert clone.plan("--pr", 7)["annotations"] == []


@pytest.mark.parametrize("answer", [(403, {"message": "Not allowed"}), (200, {"data": {"repository": 1}})])
def test_a_forge_that_does_not_give_them_costs_one_warning(forge, clone, answer):
    forge.checks = [check_run("lint", annotation("pay.py", 10))]
    forge.interfere = lambda request: answer if "query Annotations" in request.body.get("query", "") else None
    done = clone.run("plan", "--pr", 7)
    assert (done.returncode, done.stderr.count("\n"), "annotations were not fetched" in done.stderr) == (0, 1, True)
    assert "lint failed" in done.stdout
