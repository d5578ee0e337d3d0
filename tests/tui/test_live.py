"""The reviewer while an agent, or another command, works on the same review."""

import subprocess
import sys

from tests.review.support import QuickRepo
from tests.submit.github import GitHub
from tests.submit.support import Reviewer, numbered, times_posted
from tests.tui.driving import in_a_loop, reviewing, stored
from tests.tui.test_terminal import needs_a_shell, needs_tmux
from tests.tui.tmux import PATIENCE_SECONDS, Tmux

AGENT = """
import pathlib, subprocess, sys

def differential(*words):
    return subprocess.run([sys.executable, "-m", "differential", *words], capture_output=True, text=True).stdout

sent = differential("comments", "--wait")
assert "Thirty is too many." in sent and "Name this." in sent, sent
file = pathlib.Path("pay.py")
file.write_text(file.read_text().replace("compute(30)", "compute(3)"))
subprocess.run(["git", "commit", "-qam", "Lower the limit"], check=True)
differential("comment", "--reply", "c1", "--author", "robot", "-m", "Lowered it.")
differential("comment", "--reply", "c2", "--author", "robot", "-m", "Done as well.")
print(differential("comments", "--wait"))
"""


@needs_a_shell
@needs_tmux
def test_from_the_overview_through_an_agent_s_fix_to_the_posted_review(tmp_path, monkeypatch, only_loopback):
    after = {"pay.py": numbered("pay", 60, at30="limit = compute(30)"), "tax.py": numbered("tax", 8)}
    project = QuickRepo.create(tmp_path / "project").change({"pay.py": numbered("pay", 60)}, after)
    with GitHub(project) as forge:
        forge.push()
        for name, value in forge.variables.items():
            monkeypatch.setenv(name, value)
        clone = Reviewer.of(forge, tmp_path / "mine")
        clone.git("checkout", "-q", "topic")
        with Tmux(clone.path, "review", 100, 40) as tmux:
            tmux.wait_for("Overview")
            tmux.press("Enter")
            for line, text in [("compute(30)", "Thirty is too many."), ("tax_4", "Name this.")]:
                tmux.type(f"/{line}\r")
                tmux.type(f"c{text}")
                tmux.press("C-s", "x")
            tmux.wait_for("all read")
            agent = subprocess.Popen([sys.executable, "-c", AGENT], cwd=clone.path, stdout=subprocess.PIPE, text=True)
            try:
                tmux.press("P")
                screen = tmux.wait_for("Done as well.")
                assert "1 file changed: L reloads" in screen and "robot" in screen
                assert "all read" not in screen and "Nothing is left" not in screen

                tmux.press("L")
                screen = tmux.wait_for("2 lines left")
                assert "against what you saw" in screen and "+ limit = compute(3)" in screen and "pay_20" not in screen
                tmux.press("x")
                assert "Nothing has changed" in tmux.wait_for("all read").partition("Done as well.")[2]
                tmux.press("A")
                tmux.wait_for("Approve the change?")
                tmux.press("y")
                assert "approve" in agent.communicate(timeout=PATIENCE_SECONDS)[0].lower()
            finally:
                agent.kill()
                agent.wait()
            tmux.press("q")
            tmux.wait_for("exit 0")
        project.git("checkout", "-q", "main")
        clone.git("push", "-q", "origin", "topic")
        forge.push()
        clone.plan("--pr", 7)
        clone.submit()
        assert [times_posted(forge, text) for text in ("Thirty is too many.", "Name this.", "Lowered it.")] == [1, 1, 0]


@in_a_loop
async def test_an_edit_is_announced_and_the_diff_holds_still_until_it_is_taken_in(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\n"})
    async with reviewing(repo) as s:
        before = s.diff.partition("Left to read")[0]
        repo.write({"a.py": "total = 2\n"})
        await s.wait_for("1 file changed: L reloads")
        assert s.diff.startswith(before.rstrip())
        await s.press("x", "A")
        assert "all read" not in s.screen and "Nothing is left" not in s.screen and "y/n" not in s.footer
        await s.press("L")
        assert "total = 2" in s.diff and "reloads" not in s.lines[0]


@in_a_loop
async def test_marks_and_replies_from_elsewhere_appear_and_close_nothing_in_sight(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\nrate = 2\n"})
    async with reviewing(repo) as s:
        await s.go_to("rate")
        await s.type("cWhy two?", "ctrl+s")
        repo.run("mark", "--all")
        await s.wait_for("all read")
        assert "rate = 2" in s.cursor
        await s.type("cHalf a thought")
        repo.run("comment", "--reply", "c1", "--author", "robot", "-m", "It is the law.")
        await s.wait_for("robot replied to c1")
        assert "It is the law." in s.diff and "Half a thought" in s.screen and "rate = 2" in s.diff
        await s.press("ctrl+s")
    assert [each.author for each in stored(repo).comments] == [None, "robot", None]


@needs_a_shell
@needs_tmux
def test_the_last_words_escape_the_name_of_a_file(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\n"})
    repo.run("mark", "--all")
    with Tmux(repo.path, "review") as tmux:
        tmux.wait_for("all read")
        repo.write({"b\x1b[31m.py": "rate = 2\n"})
        tmux.press("q")
        assert "b\\x1b[31m.py has changed" in tmux.wait_for("exit 0")
