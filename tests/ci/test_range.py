"""`ci` plans the request's own commits, or fails."""

import pytest

from tests.ci.forge import DESCRIPTION, TITLE, Project, written_plan


def assert_plans_the_request(project, clone, variables, *arguments):
    done = clone.run("ci", *arguments, env=variables)
    assert done.returncode == 0, done.stderr
    plan = written_plan(clone)
    sides = [plan["source"][side] for side in ("base", "head", "target")]
    assert sides == [project.fork_point, project.head, project.git("rev-parse", "main")]
    assert [file["path"] for file in plan["files"]] == ["pay.py"]
    return plan


@pytest.mark.parametrize("depth", [1, 2, 0])
def test_a_trial_merge_with_a_stale_base(github, tmp_path, depth):
    clone = github.checkout(tmp_path / "job", depth=depth)
    plan = assert_plans_the_request(github, clone, github.variables())
    url = "https://forge.example/shop/till/pull/7"
    expected = {"forge": "github", "number": 7, "url": url, "title": TITLE, "branch": None}
    expected |= {"description": DESCRIPTION, "checks": []}
    assert plan["source"]["pull_request"] == expected
    assert clone.git("rev-parse", "HEAD") == github.merge


def test_an_empty_event(github, tmp_path):
    assert_plans_the_request(github, github.checkout(tmp_path / "job"), github.variables(pull_request=None))


def test_pull_request_target_has_only_the_default_branch(github, tmp_path):
    main = github.git("rev-parse", "main")
    variables = github.variables() | {"GITHUB_REF": "refs/heads/main", "GITHUB_SHA": main}
    assert_plans_the_request(github, github.checkout(tmp_path / "job", main), variables)


def test_a_merge_queue(github, tmp_path):
    main = github.git("rev-parse", "main")
    queue = {"base_sha": main, "head_sha": github.merge, "base_ref": "refs/heads/main"}
    variables = github.variables(pull_request=None, merge_group=queue) | {"GITHUB_REF": "refs/heads/queue"}
    clone = github.checkout(tmp_path / "job")
    assert clone.run("ci", env=variables).returncode == 0
    plan = written_plan(clone)
    assert (plan["source"]["base"], [file["path"] for file in plan["files"]]) == (main, ["pay.py"])


def test_a_long_history_is_deepened_no_further_than_needed(project, tmp_path):
    project.lengthen("main", 1500)
    project.git("branch", "-f", "topic", "main")
    project.fork_point = project.git("rev-parse", "main")
    project.lengthen("main", 150)
    project.push({"pay.py": "limit = 30\n"})
    clone = project.checkout(tmp_path / "job", project.head)
    assert_plans_the_request(project, clone, project.variables())
    assert (clone.path / ".git/shallow").exists()


def test_a_shallow_clones_false_merge_base_is_not_believed(github, tmp_path):
    """Main reaches the first commit by a short way, and the true fork point only by a long one."""
    github.lengthen("main", 150)
    github.git("checkout", "-q", "-b", "side", github.stale_base)
    github.commit({"side.py": "import re\n"})
    github.git("checkout", "-q", "main")
    github.git("merge", "-q", "--no-ff", "-m", "Merge side", "side")
    clone = github.checkout(tmp_path / "job", github.head, depth=10)
    clone.git("fetch", "-q", "--depth=10", "origin", "main")
    assert clone.git("merge-base", "origin/main", "HEAD") == github.stale_base
    assert_plans_the_request(github, clone, {}, "origin/main...HEAD")


def test_a_run_after_the_merge_plans_the_same(github, tmp_path):
    variables = github.variables()
    github.git("merge", "-q", "--no-ff", "-m", "Merge topic", "topic")
    github.commit({"afterwards.py": "import re\n"})
    clone = github.checkout(tmp_path / "job")
    assert clone.run("ci", env=variables).returncode == 0
    assert written_plan(clone)["source"]["base"] == github.fork_point


@pytest.mark.parametrize("event", ["merged_result", "merge_train"])
def test_a_merged_results_pipeline(gitlab, tmp_path, event):
    variables = gitlab.variables() | {
        "CI_COMMIT_SHA": gitlab.merge,
        "CI_MERGE_REQUEST_EVENT_TYPE": event,
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": gitlab.head,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": gitlab.git("rev-parse", "main"),
    }
    plan = assert_plans_the_request(gitlab, gitlab.checkout(tmp_path / "job"), variables)
    assert plan["source"]["pull_request"]["title"] == TITLE
    assert plan["source"]["pull_request"]["url"] == "https://forge.example/shop/till/-/merge_requests/7"


def test_a_forks_own_main_is_not_the_target(gitlab, tmp_path):
    gitlab.git("clone", "-q", "--bare", ".", tmp_path / "upstream.git")
    gitlab.git("clone", "-q", "--bare", ".", tmp_path / "fork")
    fork = Project(tmp_path / "fork")
    fork.git("update-ref", "refs/heads/main", gitlab.stale_base)
    variables = {"CI_PROJECT_ID": "43", "CI_MERGE_REQUEST_PROJECT_URL": (tmp_path / "upstream").as_uri()}
    assert_plans_the_request(gitlab, fork.checkout(tmp_path / "job", gitlab.head), gitlab.variables() | variables)


def test_a_request_with_no_commit_yet_is_an_empty_plan(gitlab, tmp_path):
    gitlab.head = gitlab.fork_point
    clone = gitlab.checkout(tmp_path / "job", gitlab.head)
    assert clone.run("ci", env=gitlab.variables()).returncode == 0
    assert written_plan(clone)["files"] == []


def test_a_job_that_cannot_fetch_needs_a_full_checkout_and_says_so(project, tmp_path):
    commit = project.merge if project.forge == "github" else project.head
    shallow, full = project.checkout(tmp_path / "shallow", commit), project.checkout(tmp_path / "full", commit, 0)
    for clone in (shallow, full):
        clone.git("remote", "set-url", "origin", tmp_path / "gone")
    done = shallow.run("ci", env=project.variables())
    assert (done.returncode, done.stdout) == (1, "")
    assert {"github": "fetch-depth: 0", "gitlab": 'GIT_DEPTH: "0"'}[project.forge] in done.stderr
    assert_plans_the_request(project, full, project.variables())


def test_anywhere_else_needs_a_range(github):
    push = github.variables(pull_request=None) | {"GITHUB_REF": "refs/heads/main"}
    for variables in ({}, push, {"GITLAB_CI": "true"}):
        done = github.run("ci", env=variables)
        assert (done.returncode, "origin/main...HEAD" in done.stderr) == (2, True)
    assert_plans_the_request(github, github, {}, "main...topic")
