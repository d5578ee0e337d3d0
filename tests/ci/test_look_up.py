"""Requests that only the API can name: in a workflow_run, in a branch pipeline, and once their refs are gone."""

import socket
import threading
import time

import pytest

from differential.errors import DifferentialError
from differential.forges.client import Client
from tests.ci.forge import HOMES, NUMBER, TITLE, TOKEN, written_plan

only_github = pytest.mark.parametrize("project", ["github"], indirect=True)
only_gitlab = pytest.mark.parametrize("project", ["gitlab"], indirect=True)


def pull(number, head, repository=5):
    source = {"sha": head, "ref": "fix/a&b", "repo": repository and {"id": repository}}
    return {"number": number, "title": TITLE, "head": source, "base": {"ref": "main"}}


def after_a_forks_run(project, api, tmp_path, *pulls, arguments=()):
    api.documents["/api/repos/shop/till/pulls"] = pulls
    fork = {"id": 5, "owner": {"login": "visitor"}}
    run = {"head_sha": project.head, "head_branch": "fix/a&b", "head_repository": fork, "pull_requests": []}
    main = project.git("rev-parse", "main")
    variables = project.variables(api.url, pull_request=None, workflow_run=run)
    variables |= {"GITHUB_REF": "refs/heads/main", "GITHUB_SHA": main, "GITHUB_BASE_REF": ""}
    clone = project.checkout(tmp_path / "job", main)
    done = clone.run("ci", "--comment", *arguments, env=variables)
    assert (done.returncode, clone.git("rev-parse", "HEAD")) == (0, main), done.stderr
    return clone, done


@only_github
def test_a_workflow_run_comments_on_the_forks_request(project, api, tmp_path):
    project.push({"hidden.py": "name = 'a\u202eb'\n"})
    others = pull(8, project.head, repository=6), pull(9, project.head, repository=None)
    clone, done = after_a_forks_run(project, api, tmp_path, *others, pull(NUMBER, project.head))
    plan = written_plan(clone)
    assert (plan["source"]["base"], plan["source"]["head"]) == (project.fork_point, project.head)
    assert (api.queries[0]["head"], len(api.comments)) == (["visitor:fix/a&b"], 1)
    assert plan["notices"] and "::warning" not in done.stdout, "they would be shown on the default branch"


@only_github
def test_a_workflow_run_that_a_later_push_has_outdated_does_nothing(project, api, tmp_path):
    _, done = after_a_forks_run(project, api, tmp_path, pull(NUMBER, "1" * 40))
    assert "Nothing to plan" in done.stderr and not api.comments


@only_github
def test_a_workflow_run_with_a_range_asks_nothing(project, api, tmp_path):
    after_a_forks_run(project, api, tmp_path, arguments=["HEAD..HEAD"])
    assert not api.requests


def in_a_branch_pipeline(project, api, tmp_path, head=None, **more):
    variables = {name: value for name, value in project.variables(api.url).items() if "MERGE_REQUEST" not in name}
    variables |= {"CI_COMMIT_BRANCH": "topic", "CI_DEFAULT_BRANCH": "main", "CI_PROJECT_PATH": "shop/till"}
    variables |= {"CI_SERVER_URL": project.path.parent.as_uri(), "CI_COMMIT_SHA": head or project.head}
    clone = project.checkout(tmp_path / "job", head or project.head)
    done = clone.run("ci", "--comment", env=variables | more)
    assert done.returncode == 0, done.stderr
    return written_plan(clone), done.stderr


@only_gitlab
@pytest.mark.parametrize(("token", "comments"), [("GITLAB_TOKEN", 1), ("CI_JOB_TOKEN", 0)])
def test_a_branch_pipeline_finds_its_request_and_the_target(project, api, tmp_path, token, comments):
    project.git("branch", "release", project.stale_base)
    api.documents["/api/projects/shop%2Ftill/merge_requests/7"] = {
        "target_branch": "release",
        "source_branch": "topic",
        "title": TITLE,
        "diff_refs": None,
    }
    variables = {"CI_OPEN_MERGE_REQUESTS": "other/till!3,shop/till!7", "GITLAB_TOKEN": ""} | {token: TOKEN}
    plan, _ = in_a_branch_pipeline(project, api, tmp_path, **variables)
    assert (plan["source"]["base"], len(api.comments)) == (project.stale_base, comments)


@only_gitlab
@pytest.mark.parametrize("requests", ["", "shop/till!7"])
def test_a_branch_whose_target_is_unknown_is_compared_with_the_default(project, api, tmp_path, requests):
    plan, said = in_a_branch_pipeline(project, api, tmp_path, CI_OPEN_MERGE_REQUESTS=requests)
    assert (plan["source"]["base"], "Assuming that !7" in said) == (project.fork_point, bool(requests))


@only_gitlab
def test_a_new_branch_has_an_empty_plan(project, api, tmp_path):
    assert in_a_branch_pipeline(project, api, tmp_path, project.fork_point)[0]["files"] == []


@only_gitlab
def test_a_request_whose_refs_gitlab_has_deleted(project, api, tmp_path):
    project.git("update-ref", f"refs/keep-around/{project.head}", project.head)
    for ref in (f"{HOMES['gitlab']}/head", f"{HOMES['gitlab']}/merge", "refs/heads/topic"):
        project.git("update-ref", "-d", ref)
    ends = {"start_sha": project.git("rev-parse", "main"), "head_sha": project.head}
    api.documents["/api/v4/projects/shop%2Ftill/merge_requests/7"] = {
        "diff_refs": ends,
        "title": TITLE,
        "source_branch": "topic",
        "target_branch": "main",
    }
    clone, site = project.checkout(tmp_path / "clone", ends["start_sha"]), api.url.removesuffix("/api")
    clone.git("remote", "set-url", "origin", f"{site}/shop/till")
    clone.git("config", f"url.{project.path.as_uri()}.insteadOf", f"{site}/shop/till")
    login = {"GITLAB_HOST": site, "GITLAB_TOKEN": TOKEN}

    for number, variables in ((7, {}), (8, login)):
        done = clone.run("plan", "--pr", number, env=variables)
        assert (done.returncode, "14 days" in done.stderr) == (2, True), done.stderr
    done = clone.run("plan", "--pr", 7, env=login)
    assert "pay.py" in done.stdout and "later.py" not in done.stdout and TITLE in done.stdout, done.stderr


def test_a_forge_that_sends_its_headers_slowly_is_given_up_on():
    given_up = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as server:

        def trickle():
            with server.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 200 OK\r\nx-slow: ")
                while not given_up.wait(0.05):
                    connection.sendall(b"x")

        threading.Thread(target=trickle, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(DifferentialError, match="did not answer: timed out"):
            Client(url, TOKEN, {}, "", time.monotonic() + 1).send("GET", url)
        given_up.set()
