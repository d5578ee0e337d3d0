import pytest

from differential import transport
from differential.forges.hosts import FORGES
from differential.review.submit import submitter
from tests.review.support import QuickRepo
from tests.submit.github import GitHub
from tests.submit.gitlab import GitLab
from tests.submit.support import AFTER, BEFORE, Reviewer


@pytest.fixture
def project(tmp_path):
    return QuickRepo.create(tmp_path / "project").change(BEFORE, AFTER)


@pytest.fixture(params=["github", "gitlab"])
def forge(request, project, monkeypatch, only_loopback):
    monkeypatch.setattr(transport, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(submitter, "POLL_SECONDS", 0.01)
    for each in FORGES.values():
        monkeypatch.setattr(each, "write_gap", 0)
        monkeypatch.setattr(each, "longest_request", 0)
    with {"github": GitHub, "gitlab": GitLab}[request.param](project) as server:
        server.push()
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def clone(forge, tmp_path):
    return Reviewer.of(forge, tmp_path / "mine")


@pytest.fixture
def me(clone):
    """A reviewer who has planned the request."""
    clone.plan("--pr", 7)
    return clone
