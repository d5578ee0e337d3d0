import os
import socket

import pytest
from hypothesis import settings

from differential import checked
from tests.support import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Anything that could point a test at a real service, or change what it prints.
_OUTSIDE = ("GIT", "CI", "GH_", "DIFFERENTIAL_", "OPENAI_", "ANTHROPIC_", "OLLAMA_", "CLAUDE", "CODEX", "AZURE_")
_OUTSIDE += ("GL_", "GLAB_", "OAUTH_TOKEN")
_TERMINAL = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "PAGER", "LESS")


@pytest.fixture(scope="session")
def logged_out(tmp_path_factory):
    """A folder with a `gh` and a `glab` that know no host. The real ones can reach a keyring from any HOME."""
    folder = tmp_path_factory.mktemp("logged-out")
    for name in ("gh", "glab"):
        (folder / name).write_text("#!/bin/sh\nexit 1\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def only_loopback(monkeypatch):
    """Fails a test that looks up any other host from its own process."""
    look_up = socket.getaddrinfo

    def checked(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A request was about to go to {host}.")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", checked)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory, logged_out):
    """No config, key, login or date of the machine reaches a test."""
    monkeypatch.setenv("PATH", str(logged_out), prepend=os.pathsep)
    for name in list(os.environ):
        if (name.startswith(_OUTSIDE) and name != "CI") or name in _TERMINAL:
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_NAME", "test")
        monkeypatch.setenv(f"GIT_{who}_EMAIL", "test@example.invalid")
        monkeypatch.setenv(f"GIT_{who}_DATE", "2026-01-01T00:00:00Z")


@pytest.fixture(autouse=True)
def checks_must_hold(monkeypatch):
    """For a user, a check that fails is a warning. Here it is an error."""
    monkeypatch.setattr(checked, "set_aside", lambda _, failures, events: pytest.fail(f"A check failed: {failures}"))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")
