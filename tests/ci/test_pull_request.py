"""`plan --pr`, with git alone."""

import pytest

from differential.forges.request import web_address
from tests.ci.forge import HOMES
from tests.review.support import QuickRepo, left


def clone_of(project, tmp_path, *options):
    project.git("clone", "-q", *options, project.path.as_uri(), tmp_path / "mine")
    return QuickRepo(tmp_path / "mine")


def sides(plan):
    return [plan["source"][side] for side in ("base", "head", "target")]


def own_refs(clone):
    return [line for line in clone.git("for-each-ref").splitlines() if "refs/differential/" not in line]


@pytest.mark.parametrize("options", [[], ["--depth=1"], ["--bare"]])
def test_it_fetches_the_request_and_touches_nothing_else(project, tmp_path, options):
    clone = clone_of(project, tmp_path, *options)
    # Git reaches the local copy, while the remote keeps a web address.
    clone.git("config", f"url.{project.path.as_uri()}.insteadOf", "git@forge.example:shop/till.git")
    clone.git("remote", "set-url", "origin", "git@forge.example:shop/till.git")
    main = project.commit({"newest.py": "import re\n"})
    project.git("tag", "v1")
    before = own_refs(clone)
    plan = clone.plan("--pr", 7)
    assert sides(plan) == [project.fork_point, project.head, main]
    page = {"github": "pull/7", "gitlab": "-/merge_requests/7"}[project.forge]
    url = f"https://forge.example/shop/till/{page}"
    request = {"forge": project.forge, "number": 7, "url": url, "title": None, "branch": "topic"}
    assert plan["source"]["pull_request"] == request | {"description": None, "checks": []}
    assert own_refs(clone) == before
    assert not list(clone.path.glob("**/FETCH_HEAD"))


def test_a_force_push_is_followed_and_since_last_knows_the_request(github, tmp_path):
    clone = clone_of(github, tmp_path)
    first = clone.plan("--pr", 7)["source"]["head"]
    clone.mark("--all")
    github.push({"refund.py": "import decimal\n"}, amend=True)
    plan = clone.plan("--pr", 7, "--since", "last")
    assert (plan["since"]["head"], left(plan)) == (first, [("refund.py", 1)])


def test_a_target_that_is_not_the_default_branch(github, tmp_path):
    """The release branch lags behind main, so the request also brings it one of main's commits."""
    github.git("branch", "release", github.stale_base)
    github.push({}, target="release")
    clone = clone_of(github, tmp_path)
    plan = clone.plan("--pr", 7)
    assert (plan["source"]["description"], plan["source"]["base"]) == ("release...#7", github.stale_base)
    github.lengthen("release", 1)
    assert clone.plan("--pr", 7)["source"]["base"] == github.stale_base
    assert "--pr 7 BRANCH" in clone.run("plan", "--pr", 7).stderr
    assert clone.plan("--pr", 7, "origin/release")["source"]["target"] == github.git("rev-parse", "release")


def test_with_no_trial_merge_the_default_branch_is_assumed_aloud(github, tmp_path):
    github.git("update-ref", "-d", f"{HOMES['github']}/merge")
    done = clone_of(github, tmp_path).run("plan", "--pr", 7)
    assert ("Assuming main" in done.stderr, "main...#7" in done.stdout) == (True, True)


def test_a_request_that_is_already_merged(project, tmp_path):
    before = project.git("rev-parse", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge topic", "topic")
    project.commit({"afterwards.py": "import re\n"})
    plan = clone_of(project, tmp_path).plan("--pr", 7)
    assert sides(plan) == [project.fork_point, project.head, before]
    assert plan["source"]["description"].startswith("main...")


def test_a_fast_forwarded_request_is_an_error_rather_than_an_empty_plan(github, tmp_path):
    github.git("update-ref", "-d", f"{HOMES['github']}/merge")
    github.git("reset", "-q", "--hard", "topic")
    github.commit({"afterwards.py": "import re\n"})
    done = clone_of(github, tmp_path).run("plan", "--pr", 7)
    assert (done.returncode, "Give the range" in done.stderr) == (1, True)


def test_upstream_comes_before_origin(github, tmp_path):
    clone = clone_of(github, tmp_path, "--origin", "upstream")
    clone.git("remote", "add", "origin", tmp_path / "gone")
    assert clone.plan("--pr", 7)["source"]["head"] == github.head


SHOP, FORK = "git@work:shop/till.git", "git@work:me/till.git"


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ([("origin.url", SHOP), ("origin.url", FORK)], 7),
        ([("origin.url", SHOP), ("upstream.url", FORK), ("origin.gh-resolved", "base")], 7),
        ([("origin.url", FORK), ("origin.gh-resolved", "shop/till")], 7),
        ([("origin.url", FORK), ("shop.url", SHOP)], "https://forge.example/shop/till/pull/7/files"),
        ([("origin.url", FORK)], "https://forge.example/shop/till/pull/7"),
        ([], "https://forge.example/shop/till/pull/7"),
    ],
    ids=["the first URL", "gh's remote", "gh's project", "a URL's remote", "a URL beside a fork", "a URL alone"],
)
def test_which_project_is_asked(github, tmp_path, settings, name):
    clone = clone_of(github, tmp_path)
    clone.git("remote", "remove", "origin")
    for key, value in settings:
        clone.git("config", "--add", f"remote.{key}", value)
    # Every address leads to this machine, and only the right one to the project.
    clone.git(
        "config", f"url.{github.path.as_uri()}.insteadOf", SHOP if settings else "https://forge.example/shop/till.git"
    )
    for start in ("git@", "https://"):
        clone.git("config", "--add", f"url.{tmp_path}/gone/.insteadOf", start)
    source = clone.plan("--pr", name)["source"]
    assert (source["head"], source["pull_request"]["url"]) == (github.head, "https://forge.example/shop/till/pull/7")


def test_errors(github, tmp_path):
    clone = clone_of(github, tmp_path)
    done = clone.run("plan", "--pr", 8)
    assert (done.returncode, "no pull or merge request 8" in done.stderr) == (2, True)
    clone.git("remote", "set-url", "origin", tmp_path / "gone")
    done = clone.run("plan", "--pr", 7)
    assert (done.returncode, "your access" in done.stderr) == (1, True)
    assert github.run("plan", "--pr", 7).returncode == 2


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("https://user:secret@forge.example:8443/a/b/c.git/", "https://forge.example:8443/a/b/c"),
        ("ssh://git@forge.example:2222/a/b.git", "https://forge.example/a/b"),
        ("ssh://git@ssh.github.com:443/a/b.git", "https://github.com/a/b"),
        ("forge.example:a/b", "https://forge.example/a/b"),
        ("git@work:a/b.git", "https://forge.example/a/b"),
        ("ssh://git@forge.example-work/a/b.git", "https://forge.example/a/b"),
        ("git@my.hub:a/b.git", "https://github.com/a/b"),
        ("git@inner.example:a/b.git", "https://inner.example/a/b"),
        ("https://work/a/b", "https://work/a/b"),
        ("file:///srv/a/b.git", None),
        ("C:/code/b", None),
        ("../b", None),
    ],
)
def test_web_addresses(remote, page):
    assert web_address(remote) == page
