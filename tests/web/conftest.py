import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.review.support import QuickRepo
from tests.support import ROOT
from tests.views.browsing import settle, watch
from tests.views.conftest import browser  # noqa: F401
from tests.web.sample import AFTER, BEFORE


@pytest.fixture
def shop(tmp_path):
    return QuickRepo.create(tmp_path / "shop").change(BEFORE, AFTER)


@pytest.fixture
def serve():
    """Starts `review --web`, and gives its process with its `address`. A traceback fails the test."""
    servers = []

    def start(repo, *arguments, opens=False, env=None):
        command = [sys.executable, "-m", "differential", "review", "--web", *map(str, arguments)]
        server = subprocess.Popen(
            command if opens else [*command, "--no-open"],
            cwd=repo.path,
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        servers.append(server)
        server.address = server.stdout.readline().strip()
        assert server.address.startswith("http://127.0.0.1:"), server.stderr.read()
        return server

    yield start
    for server in servers:
        server.terminate()
    for server in servers:
        errors = server.communicate()[1]
        assert "Traceback" not in errors, errors


@pytest.fixture
def review(browser, serve):  # noqa: F811
    """Opens a new server's page, or with `server` a running one's. The page gains `server`."""
    faults = []
    with ExitStack() as stack:
        context = stack.enter_context(browser.new_context(viewport={"width": 1280, "height": 800}))

        def open_page(repo=None, *arguments, server=None, env=None):
            page = context.new_page()
            page.server = server or serve(repo, *arguments, env=env)
            watch(page, faults, page.server.address)
            page.goto(page.server.address)
            settle(page)
            return page

        yield open_page
    assert not faults
