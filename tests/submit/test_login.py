"""Where the token comes from, and that it goes nowhere else."""

import os

import pytest

from differential.forges.hosts import FORGES
from differential.forges.login import NoTokenError, find_login
from tests.ci.forge import TOKEN
from tests.submit.support import times_posted

GH, GHE, LAB = {"GH_TOKEN": "t"}, {"GH_ENTERPRISE_TOKEN": "t"}, {"GITLAB_TOKEN": "t"}
JOB = {"GITHUB_TOKEN": "t", "GITHUB_SERVER_URL": "https://code.example"}


@pytest.mark.parametrize(
    ("name", "project", "variables", "api"),
    [
        ("github", "https://github.com/a/b", GH, "https://api.github.com"),
        ("github", "http://WWW.GitHub.com/a/b", {"GITHUB_TOKEN": " t\r\n"}, "https://api.github.com"),
        ("github", "https://github.com/a/b", GH | {"GH_HOST": "code.example"}, "https://api.github.com"),
        ("github", "https://code.example/a/b", GH, None),
        ("github", "https://code.example/a/b", GH | {"GH_HOST": "code.example"}, None),
        ("github", "https://github.com.code.example/a/b", GH, None),
        ("github", "https://github.com:8443/a/b", GH, None),
        ("github", "https://shop.ghe.com/a/b", GH, None),
        ("github", "https://shop.ghe.com/a/b", GH | {"GH_HOST": "shop.ghe.com"}, "https://api.shop.ghe.com"),
        ("github", "https://code.example/a/b", GHE | {"GH_HOST": "code.example"}, "https://code.example/api/v3"),
        ("github", "http://code.example/a/b", GHE | {"GH_HOST": "code.example"}, "https://code.example/api/v3"),
        ("github", "https://other.example/a/b", GHE | {"GH_HOST": "code.example"}, None),
        ("github", "https://code.example/a/b", GHE, None),
        ("github", "https://github.com/a/b", GHE | {"GH_HOST": "github.com"}, None),
        ("github", "https://code.example/a/b", JOB, "https://code.example/api/v3"),
        ("github", "https://github.com/a/b", JOB, None),
        ("gitlab", "https://github.com/a/b", GH | LAB, None),
        ("gitlab", "https://gitlab.com/a/b", LAB, "https://gitlab.com/api/v4"),
        ("gitlab", "https://gitlab.com/a/b", {"OAUTH_TOKEN": "t"}, None),
        ("gitlab", "https://gitlab.com/a/b", LAB | {"GITLAB_HOST": "code.example"}, None),
        ("gitlab", "https://code.example/a/b", LAB, None),
        ("gitlab", "https://code.example/a/b", LAB | {"GITLAB_HOST": "[oops"}, None),
        ("gitlab", "https://code.example:443/a/b", LAB | {"GL_HOST": "code.example"}, "https://code.example/api/v4"),
        ("gitlab", "https://lab/a/b", LAB | {"GITLAB_HOST": "http://lab:8080/"}, "http://lab:8080/api/v4"),
        ("gitlab", "https://lab/git/a/b", LAB | {"GITLAB_HOST": "https://lab/git"}, "https://lab/git/api/v4"),
    ],
)
def test_each_variable_has_one_host(name, project, variables, api):
    """It only works out addresses, and sends nothing."""
    forge, environment = FORGES[name], {"PATH": os.environ["PATH"], **variables}
    if api is None:
        with pytest.raises(NoTokenError):
            find_login(forge, project, environment)
    else:
        login = find_login(forge, project, environment)
        assert (login.api, login.project, login.token) == (api, "a/b", "t")


@pytest.fixture
def logged_in(forge, tmp_path, monkeypatch):
    """Stand-ins for the CLIs. Like the real ones, they answer for any host with a token from the environment."""
    for name in forge.variables:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def log_in(host):
        (tmp_path / "gh").write_text(
            '#!/bin/sh\n[ -n "$GH_ENTERPRISE_TOKEN" ] && exec echo "$GH_ENTERPRISE_TOKEN"\n'
            f'[ "$*" = "auth token --hostname {host}" ] && echo {TOKEN}\n'
        )
        (tmp_path / "glab").write_text(
            '#!/bin/sh\n[ -n "$GITLAB_TOKEN" ] && exec echo "$GITLAB_TOKEN"\n'
            f'case "$*" in "auth status --hostname {host}") ;; "config get token --host {host}") echo {TOKEN};;\n'
            '"config get token"*) echo for-no-host;; *) exit 1;; esac\n'
        )
        for name in ("gh", "glab"):
            (tmp_path / name).chmod(0o755)

    return log_in


def test_the_forges_own_cli_gives_the_token_of_that_host_only(forge, me, logged_in):
    for_others = dict.fromkeys(["GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"], "for-another-host")
    logged_in("other.example")
    forge.requests.clear()
    done = me.submit("-m", "Fine.", code=1, env=for_others)
    assert (f"auth login --hostname {forge.host}" in done.stderr, forge.requests) == (True, [])
    logged_in(forge.host)
    me.submit("-m", "Fine.", env=for_others)
    assert ({request.token for request in forge.requests}, times_posted(forge, "Fine.")) == ({f"Bearer {TOKEN}"}, 1)


def test_neither_a_redirect_nor_a_next_page_takes_the_token_elsewhere(forge, me):
    me.comment("Which limit?", "pay.py", 10)
    with type(forge)(forge.project) as other:
        ways = [
            lambda request: (307, {}, {"Location": other.site + request.path}),
            lambda request: (200, [], {"Link": f'<{other.site}{request.path}>; rel="next"'}) if request.query else None,
        ]
        for forge.interfere in ways:
            assert "another address" in me.submit(code=1).stderr
    assert other.requests == []


def test_a_project_that_has_moved_is_followed_on_its_own_host(forge, me):
    def interfere(request):
        new = request.path.replace("repos/shop/till", "repositories/42").replace("shop%2Ftill", "42")
        status = 301 if request.method == "GET" else {"github": 307, "gitlab": 405}[forge.name]
        return None if new == request.path else (status, {}, {"Location": forge.site + new})

    forge.interfere = interfere
    me.comment("Which limit?", "pay.py", 10)
    me.submit()
    assert times_posted(forge, "Which limit?") == 1


@pytest.mark.parametrize(
    "answer",
    [(401, {"message": f"{TOKEN} has expired"}), (200, {"errors": [{"message": TOKEN}]}), (200, "<html>"), (200, None)],
)
def test_an_odd_answer_is_a_plain_error_without_the_token(forge, me, answer):
    forge.interfere = lambda request: answer
    stderr = me.submit("--approve", code=1).stderr
    assert (stderr.startswith("error: The API"), TOKEN in stderr) == (True, False)
