import pytest

from tests.ci.forge import Api, Project


@pytest.fixture(autouse=True)
def offline(only_loopback):
    pass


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
