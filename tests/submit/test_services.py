"""The ways in which each forge departs from the plain reading of its API."""

from itertools import pairwise

import pytest

from differential.forges import client
from differential.forges.hosts import FORGES
from tests.ci.forge import HOMES
from tests.submit.support import thread_with, times_posted

only_github = pytest.mark.parametrize("forge", ["github"], indirect=True)
only_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


def test_with_no_trial_merge_the_forge_names_the_target(forge, clone):
    forge.project.git("branch", "release", "main")
    forge.project.git("update-ref", "-d", f"{HOMES[forge.name]}/merge")
    forge.target_branch = "release"
    done = clone.run("plan", "--pr", 7)
    assert (done.stdout.startswith("release..."), "Assuming" in done.stderr) == (True, False)


@only_gitlab
def test_a_range_keeps_its_place_where_long_pages_and_numbered_ranges_are_refused(forge, me):
    me.comment("Which limit?", "pay.py", 10, 12)
    assert me.submit().stderr == ""
    thread = thread_with(forge, "Which limit?")
    assert (thread.path, thread.start, thread.line) == ("pay.py", 10, 12)


@only_gitlab
@pytest.mark.parametrize(
    ("before", "after"), [("unreviewed", "reviewed"), ("requested_changes",) * 2, ("approved",) * 2]
)
def test_comments_end_the_review_and_keep_a_standing_verdict(forge, me, before, after):
    forge.reviewer["state"] = before
    me.comment("Which limit?", "pay.py", 10)
    me.submit()
    assert forge.reviewer["state"] == after


@only_gitlab
@pytest.mark.parametrize("broken", ["/bulk_publish", "/notes"])
def test_a_standing_verdict_outlives_a_failed_attempt(forge, me, broken):
    forge.reviewer["state"] = "requested_changes"
    me.comment("Which limit?", "pay.py", 10)
    forge.interfere = lambda request: "fail" if request.path.endswith(broken) else None
    me.submit(code=1)
    assert forge.reviewer["state"] == "review_started"
    forge.interfere = lambda request: None
    me.submit()
    assert (forge.reviewer["state"], times_posted(forge, "Which limit?")) == ("requested_changes", 1)


@only_github
@pytest.mark.parametrize(
    ("message", "headers"),
    [
        ("You have exceeded a secondary rate limit.", {"Retry-After": "0"}),
        ("API rate limit exceeded", {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}),
        ("was submitted too quickly", {}),
    ],
)
def test_throttling_with_the_status_of_success_is_waited_out(forge, me, monkeypatch, message, headers):
    monkeypatch.setattr(client, "THROTTLE_SECONDS", 0.01)
    me.comment("On a file.", "pay.py")
    throttled = set()

    def interfere(request):
        if (query := request.body.get("query")) and query not in throttled:
            throttled.add(query)
            return 200, {"data": None, "errors": [{"type": "UNPROCESSABLE", "message": message}]}, headers
        return None

    forge.interfere = interfere
    assert (me.submit().stderr, thread_with(forge, "On a file.").path, len(throttled)) == ("", "pay.py", 2)


@only_github
def test_after_one_bad_line_the_rest_go_with_a_pause_between(forge, me, monkeypatch):
    monkeypatch.setattr(FORGES["github"], "write_gap", 0.2)
    forge.unplaceable = {"added.py"}
    for path, line in (("pay.py", 10), ("added.py", 1), ("pay.py", 11), ("pay.py", 12)):
        me.comment(f"On {line}.", path, line)
    me.submit()
    gaps = [later.time - earlier.time for earlier, later in pairwise(forge.writes())]
    assert (len(forge.threads), len(gaps) > 4, min(gaps) >= 0.2) == (3, True, True)
