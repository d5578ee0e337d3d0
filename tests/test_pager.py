"""A pager that fails."""

import os
import signal

import pytest

from tests.views.test_commands import Terminal, posix_only

pytestmark = posix_only


@pytest.fixture
def changed(repo):
    return repo.change({"menu.txt": "tea\n"}, {"menu.txt": "coffee\n"})


@pytest.mark.parametrize(
    ("pager", "fault"),
    [("false", "failed with status 1"), ("cat >/dev/null; exit 2", "status 2"), ("no-such-pager", "was not found")],
)
def test_the_text_is_shown_with_a_warning(changed, pager, fault):
    terminal = Terminal(changed, "show", env={"GIT_PAGER": pager})
    shown = terminal.read()
    assert (shown.count("menu.txt:1"), terminal.process.returncode) == (1, 0)
    assert fault in shown.splitlines()[-1]


def test_a_pager_that_is_left_with_ctrl_c_has_not_failed(changed):
    terminal = Terminal(changed, "show", env={"GIT_PAGER": "cat >/dev/null; echo waiting; exec sleep 60"})
    terminal.read(until=b"waiting")
    os.killpg(terminal.process.pid, signal.SIGINT)  # As a terminal does: to us, to git and to the pager.
    shown = terminal.read()
    assert "coffee" not in shown and "pager" not in shown
