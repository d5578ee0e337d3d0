import shutil

import pytest

from fixtures.build_demo import build
from tests.support import Repo


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    return build(tmp_path_factory.mktemp("demo") / "shop")


@pytest.fixture
def demo(built_demo, tmp_path):
    return Repo(shutil.copytree(built_demo, tmp_path / "shop"))
