import os
import shlex
import shutil
import sys
import threading

import pytest

from fixtures.build_demo import BRANCH, build
from tests.backends.support import Service
from tests.manual.examples import Reader
from tests.review.support import QuickRepo
from tests.submit.github import GitHub
from tests.submit.support import Reviewer
from tests.support import ROOT


@pytest.fixture
def forge(tmp_path, monkeypatch, only_loopback):
    """Its pull request 7 is the demo's branch."""
    project = QuickRepo(build(tmp_path / "project"))
    project.git("checkout", "-q", "-b", "topic")
    with GitHub(project) as server:
        server.title = "Retry failed carrier requests"
        server.push()
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def model(monkeypatch):
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "key-for-tests")
        yield server
        server.shutdown()


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """This checkout's `differential`, and stand-ins for the programs that the examples start."""
    needed = ("bash", "jq", "tmux")
    if os.name != "posix" or not (all(map(shutil.which, needed)) or os.environ.get("CI")):
        pytest.skip(f"needs {', '.join(needed)}")
    scripts = {"differential": f'exec {shlex.quote(sys.executable)} -m differential "$@"', "delta": "cat"}
    scripts |= {"browser": 'rm "${1#file://}"', "claude": "false", "codex": "false"}
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("BROWSER", "browser")


@pytest.fixture
def reader(programs, forge, model, tmp_path, monkeypatch):
    """In a clone of the demo, on its branch."""
    clone = Reviewer.of(forge, tmp_path / "demo")
    clone.git("checkout", "-q", BRANCH)
    monkeypatch.chdir(clone.path)
    return Reader(clone, forge)
