import os
import shutil
import threading

import pytest

from differential import transport
from tests.backends.support import Service, with_classes


@pytest.fixture(autouse=True)
def programs(monkeypatch, tmp_path):
    """The only folder on PATH. It holds git, so no test can start a real `claude` or `codex`."""
    folder = tmp_path / "bin"
    folder.mkdir()
    os.symlink(shutil.which("git"), folder / "git")
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_WAIT", 0.001)
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.ended.set()
        server.shutdown()


@pytest.fixture
def small(repo):
    """A change of four classes."""
    return with_classes(repo, 4)
