"""A request's description and checks, with --pr."""

import threading

import pytest

from differential.forges import request as requests
from tests.ci.forge import TITLE

only_github = pytest.mark.parametrize("forge", ["github"], indirect=True)
only_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


def checks(clone):
    return {each["name"]: each["state"] for each in clone.plan("--pr", 7)["source"]["pull_request"]["checks"]}


def run_checks(forge, **outcomes):
    if forge.name == "github":
        forge.checks = [
            {"name": name, "conclusion": outcome, "detailsUrl": f"https://ci.example/{name}"}
            for name, outcome in outcomes.items()
        ]
    else:
        forge.checks = [
            {"name": name, "status": outcome, "web_url": f"https://ci.example/{name}"}
            for name, outcome in outcomes.items()
        ]
        forge.pipeline = {"status": "failed"}


def fail_lint(forge):
    good, bad = ("SUCCESS", "FAILURE") if forge.name == "github" else ("success", "failed")
    run_checks(forge, a=good, b=good, c=good, d=good, lint=bad)  # More than a page.


def test_the_first_screen_starts_with_the_checks_and_the_description(forge, clone):
    forge.description = "<!-- Say why. -->\r\n## Summary\r\n\r\nTen is too few\r\nfor a weekend."
    fail_lint(forge)
    heading, title, description, *_ = clone.run("plan", "--pr", 7).stdout.splitlines()
    assert heading.endswith(" · checks: 4 passed, lint failed")
    assert (title, description) == (f'"{TITLE}"', "│ Ten is too few for a weekend.")
    request = clone.plan("--pr", 7)["source"]["pull_request"]
    assert request["description"] == forge.description
    assert request["checks"][-1] == {"name": "lint", "state": "failed", "url": "https://ci.example/lint"}


def test_a_request_may_have_neither(forge, clone):
    done = clone.run("plan", "--pr", 7)
    assert ("checks" in done.stdout, "│" in done.stdout, done.stderr) == (False, False, "")


def test_a_check_that_ends_shows_in_the_next_plan(forge, clone):
    run_checks(forge, lint=None if forge.name == "github" else "running")
    assert checks(clone)["lint"] == "pending"
    fail_lint(forge)
    assert checks(clone)["lint"] == "failed"


@only_github
def test_runs_and_statuses_have_one_set_of_states(forge, clone):
    run_checks(forge, slow="TIMED_OUT", broken="STARTUP_FAILURE", old="CANCELLED", docs="SKIPPED", busy=None)
    forge.checks += [{"context": f"ci/{state}", "state": state, "targetUrl": None} for state in ("ERROR", "EXPECTED")]
    assert list(checks(clone).values()) == ["failed", "failed", "cancelled", "skipped", "pending", "failed", "pending"]


@only_gitlab
def test_a_pipeline_that_fails_in_none_of_its_own_jobs_is_not_called_passed(forge, clone):
    run_checks(forge, unit="success", deploy="manual")
    assert checks(clone) == {"unit": "passed", "deploy": "skipped", "pipeline": "failed"}


@only_gitlab
@pytest.mark.parametrize(("ref", "counts"), [("topic", False), ("refs/merge-requests/7/merge", True)])
def test_a_pipeline_of_another_commit_counts_only_if_that_is_the_trial_merge(forge, clone, ref, counts):
    fail_lint(forge)
    forge.pipeline |= {"sha": "0" * 40, "ref": ref}
    assert bool(checks(clone)) == counts


def test_the_checks_of_another_head_are_left_out(forge, clone):
    fail_lint(forge)
    forge.head = "0" * 40
    assert checks(clone) == {}


@pytest.mark.parametrize("fault", ["refused", "silent", "nonsense"])
def test_checks_that_cannot_be_had_cost_one_warning(forge, clone, monkeypatch, fault):
    forge.description = "Ten is too few."
    fail_lint(forge)
    ended = threading.Event()
    if fault == "silent":
        monkeypatch.setattr(requests, "OVERVIEW_SECONDS", 1.5)

    def interfere(request):
        if request.path.endswith("/jobs") or "query Checks" in request.body.get("query", ""):
            answers = {"refused": (403, {"message": "Not allowed"}), "nonsense": (200, [1])}
            return answers.get(fault) or (ended.wait() and "lose")
        return None

    forge.interfere = interfere
    done = clone.run("plan", "--pr", 7)
    ended.set()
    assert (done.returncode, done.stderr.count("\n"), "checks were not fetched" in done.stderr) == (0, 1, True)
    assert "│ Ten is too few." in done.stdout
