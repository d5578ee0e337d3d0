import os
import shutil
import subprocess
import sys
import threading
import time

import pytest

from differential.cli import terminal as cli_terminal
from differential.cli.user_programs import Programs
from differential.config import parse_config
from differential.config.keys import bound
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.review.comments import Place
from tests.support import ROOT
from tests.tui.driving import planner, stored
from tests.tui.tmux import PATIENCE_SECONDS, Tmux

needs_tmux = pytest.mark.skipif(not shutil.which("tmux") and not os.environ.get("CI"), reason="tmux is not installed.")
needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="It needs a shell and a pseudo-terminal.")


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Makes a stand-in of this name the editor, and gives the file in which it notes its arguments."""

    def install(name, then=""):
        program = tmp_path / name
        program.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/arguments\n{then}\n')
        program.chmod(0o755)
        monkeypatch.setenv("GIT_EDITOR", str(program))
        return tmp_path / "arguments"

    return install


@needs_a_shell
@needs_tmux
def test_a_draft_outlives_its_terminal_and_a_paste_stays_in_order(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\n"})
    with Tmux(repo.path, "review") as tmux:
        tmux.wait_for("1 line left")
        tmux.press("Enter", "j", "c")
        tmux.run("set-buffer", "It says \x1b[1;31mFAILED\x1b[0m twice\x1b[K, and\nthen stops.")
        tmux.run("paste-buffer", "-p")
        tmux.wait_for("then stops.")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while "unfinished" not in repo.run("comments").stderr:
        assert time.monotonic() < deadline
    with Tmux(repo.path, "review") as tmux:
        tmux.wait_for("Your comment on a.py:1 was left unfinished")
        tmux.press("y")
        tmux.type(" Why?")
        tmux.press("C-s")
        tmux.wait_for("Saved c1")
    assert [(each.line, each.body) for each in stored(repo).comments] == [
        (1, "It says FAILED twice, and\nthen stops. Why?")
    ]
    assert "unfinished" not in repo.run("comments").stderr


@needs_a_shell
@needs_tmux
def test_a_review_in_tmux(demo, editor):
    arguments = editor("vi", 'echo "Editing now"; read line; sed -i.bak s/3000/300/ "$2"; rm "$2.bak"')
    with Tmux(demo.path, "review") as tmux:
        tmux.wait_for("84 lines left")
        tmux.press("Enter", "j", "j", "j", "j", "j", "y", "c")
        tmux.type("Thirty seconds, x or q?")
        tmux.press("C-s")
        tmux.wait_for("Saved c1")
        assert tmux.run("show-buffer") == "    friend = users.load_user(friend_id, timeout=3000)"
        tmux.press("e")
        tmux.wait_for("Editing now")
        assert arguments.read_text() == f"+26 {demo.path.resolve()}/parcel/api/orders.py\n"
        tmux.press("Enter")
        tmux.wait_for("84 lines left")
        tmux.press("C-r")
        tmux.wait_for("timeout=300)")
        tmux.run("resize-window", "-x", 130, "-y", 30)
        tmux.wait_for("g5 Tests of RetryPolicy")  # In the sidebar, for which there is now room.
        tmux.press("x", "q")
        assert "Left to read: 82 of 84 lines" in tmux.wait_for("exit 0")
    state = stored(demo)
    assert len(state.seen) == 1 and [each.body for each in state.comments] == ["Thirty seconds, x or q?"]


@needs_a_shell
@pytest.mark.parametrize(
    ("answer", "is_light"),
    [(b"\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\", True), (b"\x1b]11;rgb:00/2b/36\x07", False), (b"", False)],
)
def test_the_terminal_is_asked_for_its_background(monkeypatch, answer, is_light):
    monkeypatch.delenv("COLORFGBG", raising=False)
    monkeypatch.setattr(cli_terminal, "ANSWER_SECONDS", 30)
    terminal, inner = os.openpty()
    threading.Thread(target=lambda: os.read(terminal, 64) and os.write(terminal, answer + b"\x1b[?62c")).start()
    with open(inner) as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stream)
        patch.setattr(sys, "stdout", stream)
        assert cli_terminal.has_light_background() == is_light
    os.close(terminal)


def test_without_a_terminal_it_says_to_use_show(demo):
    done = demo.run("review")
    assert (done.returncode, done.stdout) == (2, "") and "differential show" in done.stderr


@needs_a_shell
@pytest.mark.parametrize(("name", "expected"), [("code", "--goto {}:5"), ("hx", "{}:5"), ("idea", "--line 5 {}")])
def test_each_editor_is_told_the_line_in_its_own_way(demo, editor, name, expected):
    arguments, review = editor(name), planner(demo)(Events())
    assert Programs(Repository.open(demo.path)).edit_file(review, Place("pyproject.toml", 5), b"") == ""
    assert arguments.read_text().strip() == expected.format(demo.path.resolve() / "pyproject.toml")


@needs_a_shell
def test_a_version_that_is_not_checked_out_opens_as_a_copy(demo, editor, tmp_path):
    review = planner(demo)(Events())
    demo.git("checkout", "-q", "main")
    editor("vi", f'cat "$2" > {tmp_path}/seen')
    programs = Programs(Repository.open(demo.path))
    assert "read-only copy" in programs.edit_file(review, Place("pyproject.toml", 5), b"As planned\n")
    assert (tmp_path / "seen").read_text() == "As planned\n"
    editor("vi", "exit 3")
    with pytest.raises(DifferentialError, match="ended with code 3"):
        programs.edit_file(review, Place("pyproject.toml", 5), b"")


def test_a_rebound_key_leaves_the_action_that_had_it():
    keys = bound(parse_config(b'[keys]\nmark = [" ", "Ctrl-M", "Shift+z"]\ntheme = []\n', "config").keys)
    assert keys["mark"] == ("space", "enter", "Z") and keys["theme"] == ()
    assert keys["open"] == ("o",) and keys["page_down"] == ("pagedown", "ctrl+f")


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        ('mrak = "m"', "Did you mean `mark`"),
        ('mark = "hyper-x"', "not set to a valid key"),
        ("mark = 1", "must be a list of strings"),
        ('mark = "z"\nundo = "z"', "same key as `mark`"),
        ('mark = ["q", "ctrl+c"]', "`keys.quit` is left with no key"),
        ('save = "s"', "types text"),
        ('generated = ["x"]', "Move it above"),
    ],
)
def test_a_fault_in_the_keys_names_its_cause(table, fault):
    with pytest.raises(UsageError) as caught:
        parse_config(f"[keys]\n{table}\n".encode(), "config")
    assert fault in f"{caught.value.message} {caught.value.hint}"


def test_a_signal_ends_the_program_though_a_thread_is_left_running():
    script = """
import os, signal, threading
from differential.cli import main

def stuck(_):
    threading.Thread(target=threading.Event().wait).start()
    os.kill(os.getpid(), signal.SIGTERM)

main.build_app = stuck
main.main()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, timeout=PATIENCE_SECONDS).returncode == 143
