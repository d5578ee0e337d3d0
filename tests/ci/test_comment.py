"""One comment, kept up to date."""

import time
from itertools import count

import pytest

from tests.ci.forge import TOKEN, Api, written_plan

only_github = pytest.mark.parametrize("project", ["github"], indirect=True)


@pytest.fixture
def comment(project, api, tmp_path):
    """Run a job in a fresh shallow checkout. The comment never costs the job."""
    numbers = count()

    def run(*arguments, **variables):
        clone = project.checkout(tmp_path / f"job{next(numbers)}")
        done = clone.run("ci", "--comment", *arguments, env=project.variables(api.url) | variables)
        assert done.returncode == 0, done.stderr
        assert TOKEN not in done.stdout + done.stderr
        done.plan = written_plan(clone)
        return done

    return run


def test_a_second_run_edits_the_first_comment_among_many_and_says_what_is_new(project, api, comment):
    for _ in range(130):
        api.add("reader", "Looks fine.")
    comment()
    first_head, ours = project.head, api.comments[-1]
    for _ in range(130):
        api.add(None, "From an account that is gone.")
    assert "Since" not in ours["body"]

    project.push({"refund.py": "import decimal\n"}, amend=True)
    for _ in ("the push", "the same job, run again"):
        plan = comment().plan
        assert len(api.comments) == 261
        assert "refund.py" in ours["body"]
        assert "1 hunk new" in ours["body"]
        assert plan["since"]["head"] == first_head
        assert not any(hunk["seen"] for hunk in plan["hunks"]), "nobody is known to have read it"


def test_a_strangers_comment_with_the_marker_is_left_alone(project, api, comment):
    pasted = f"<!-- differential:plan scope=all head={project.stale_base} since= -->\n\nAll is well."
    api.add("stranger", pasted)
    assert comment().plan["since"] is None
    comment()
    assert (len(api.comments), api.comments[0]["body"]) == (2, pasted)


def test_a_token_that_cannot_write_still_leaves_the_summary(project, api, comment, tmp_path):
    api.faults["POST"] = [(403, {})]
    done = comment()
    assert (done.stderr.count("warning"), "403" in done.stderr, api.comments) == (1, True, [])
    assert {"github": "pull-requests: write", "gitlab": "scope `api`"}[project.forge] in done.stderr
    assert project.forge == "gitlab" or "pay.py" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize("token", ["", "wrong", "two\nlines"])
def test_a_missing_or_bad_token_costs_one_warning(api, comment, token):
    done = comment(GITHUB_TOKEN=token, GITLAB_TOKEN=token)
    assert (done.stderr.count("The comment was not posted"), api.comments) == (1, [])


def test_throttling_is_waited_out(api, comment):
    api.faults["GET"] = [(429, {"Retry-After": "0"}), (502, {})]
    api.faults["POST"] = [(403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time())})]
    assert "warning" not in comment().stderr
    assert len(api.comments) == 1


@only_github
def test_a_long_wait_and_a_post_that_may_have_landed_are_not_retried(api, comment):
    api.faults["POST"] = [(429, {"Retry-After": "3600"}), (502, {})]
    assert "rate limit" in comment().stderr
    assert "502" in comment().stderr
    assert [method for method, _ in api.requests].count("POST") == 2


@only_github
@pytest.mark.parametrize("login", ["maintainer", "some-app[bot]"])
def test_other_kinds_of_token_keep_one_comment_too(api, comment, login):
    api.login = login
    comment()
    comment()
    assert len(api.comments) == 1


@only_github
def test_jobs_for_different_paths_keep_a_comment_each(api, comment):
    for arguments in ([], ["--path", "pay.py"], []):
        comment(*arguments)
    assert len(api.comments) == 2


@only_github
def test_the_token_does_not_follow_a_link_to_another_server(api, comment):
    for _ in range(101):
        api.add("reader", "Looks fine.")
    with Api("github") as other:
        api.next_page = other.next_page
        assert "another address" in comment().stderr
        other.shutdown()
    assert other.requests == []


@only_github
def test_a_previous_head_that_is_gone_costs_only_what_is_new(api, comment):
    api.add(api.login, f"<!-- differential:plan scope=all head={'1' * 40} since= -->\n\nOld.")
    assert "Cannot say what is new" in comment().stderr
    assert "pay.py" in api.comments[0]["body"]


def test_without_a_comment_the_event_gives_the_previous_head(github, tmp_path):
    before = github.head
    github.push({"pay.py": "limit = 99\n"})
    clone = github.checkout(tmp_path / "job")
    clone.run("ci", env=github.variables(before=before))
    assert written_plan(clone)["since"] == {"head": before, "new": [], "changed": ["h0"], "withdrawn": []}
