import os

import pytest

from tests.ci.forge import Api, Project

SSH = """#!/bin/sh
[ "$1 $2" = "-G --" ] || exit 1
echo user git
case "$3" in
  work | forge.example-work) echo hostname forge.example;;
  my.hub) echo hostname ssh.github.com;;
  inner.example) echo hostname 10.0.0.5;;
  *) echo "hostname $3";;
esac
"""


@pytest.fixture(autouse=True)
def offline(only_loopback, tmp_path_factory, monkeypatch):
    """With a stand-in for `ssh -G`, since the real one reads the machine's config whatever HOME says."""
    ssh = tmp_path_factory.mktemp("programs") / "ssh"
    ssh.write_text(SSH)
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", str(ssh.parent), prepend=os.pathsep)


@pytest.fixture
def github(tmp_path):
    return Project.start(tmp_path / "project")


@pytest.fixture
def gitlab(tmp_path):
    return Project.start(tmp_path / "project", "gitlab")


@pytest.fixture(params=["github", "gitlab"])
def project(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def api(project):
    with Api(project.forge) as server:
        yield server
        server.shutdown()
