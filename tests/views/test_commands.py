"""The views as commands: pipes, terminals, consoles, pagers and files."""

import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.views.sample import filler, squeezed, without_colour

posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs a pseudo-terminal, signals or limits.")


@pytest.fixture
def changed(repo):
    return repo.change({"menu.txt": b"caf\xe9\n", "排.py": "x = 1\n"}, {"menu.txt": b"caf\xe8\n", "排.py": "x = '→'\n"})


def start(repo, *arguments, env=None, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TERM": "xterm", **(env or {})}
    command = [sys.executable, "-m", "differential", *map(str, arguments)]
    return subprocess.Popen(command, cwd=repo.path, env=environment, **options)


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell ignores it in a job in the background.


class Terminal:
    def __init__(self, repo, *arguments, env=None):
        self.screen, device = os.openpty()
        self.process = start(
            repo,
            *arguments,
            env=env,
            stdin=device,
            stdout=device,
            stderr=device,
            preexec_fn=heed_ctrl_c,
            process_group=0,
        )
        os.close(device)
        self.output = b""

    def read(self, until=None):
        while until is None or until not in self.output:
            try:
                chunk = os.read(self.screen, 65536)
            except OSError:  # Linux's way of saying that the other end has closed.
                chunk = b""
            if not chunk:
                os.close(self.screen)
                self.process.wait()
                break
            self.output += chunk
        return self.output.decode()


@pytest.mark.parametrize("env", [{"LC_ALL": "C"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}, {"PYTHONIOENCODING": "cp1252"}])
def test_any_console_can_show_a_change_in_any_encoding(changed, env):
    plan, show = (changed.run(command, env=env) for command in ("plan", "show"))
    assert (plan.returncode, plan.stderr, show.returncode, show.stderr) == (0, "", 0, "")
    assert "- caf\\xe9" in show.stdout
    assert "+ caf\\xe8" in show.stdout
    assert "x = '→'" in show.stdout or "x = '\\u2192'" in show.stdout
    assert "\x1b" not in plan.stdout + show.stdout
    assert plan.stdout.replace("排", "").isascii()
    assert "\\u" not in plan.stdout.replace("\\u6392", "")


def test_an_empty_change_says_so_and_suggests_a_range(repo):
    repo.commit({"a.txt": "a\n"})
    for command in ("plan", "show"):
        done = repo.run(command)
        assert (done.returncode, done.stderr) == (0, "")
        assert "no changes" in done.stdout
        assert "differential plan 'HEAD^!'" in done.stdout


def test_an_empty_change_since_one_commit_suggests_that_commit(repo):
    repo.commit({"a.txt": "a\n"})
    repo.git("tag", "it's-v1")
    commit = repo.git("rev-parse", "HEAD")
    for named, suggested in ((commit, commit[:10]), ("main", "HEAD"), ("it's-v1", "it's-v1")):
        command = shlex.split(repo.run("plan", named).stdout.partition(": differential ")[2])
        assert command == ["plan", f"{suggested}^!"]
    assert "-v1^!" in repo.run("stack").stderr
    assert "1 file" in repo.run(*command).stdout


def test_show_and_explain_take_places_and_ids(changed):
    assert "x = " not in changed.run("show", "menu.txt").stdout
    assert changed.run("explain", "排.py:1").stdout.startswith("h1 at 排.py:1 is read")
    assert changed.run("explain", "C1").stdout.startswith("Class   C1")
    assert "h1 at 排.py:1" in changed.run("explain", ".").stdout
    wrong = changed.run("explain", "menu.txt:9")
    assert (wrong.returncode, wrong.stdout) == (2, "")
    assert "The nearest hunk is h0" in wrong.stderr


@pytest.mark.parametrize(
    "arguments", ["plan", "plan --format json", "show", "-h", "help plan", "cache clear -h", "--version"]
)
def test_a_closed_pipe_is_no_error(changed, arguments):
    changed.plan()
    reader, writer = os.pipe()
    os.close(reader)
    process = start(changed, *arguments.split(), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="It needs /dev/full.")
def test_a_full_disk_on_stdout_is_an_error_without_a_traceback(changed):
    with open("/dev/full", "w") as full:
        process = start(changed, "plan", stdout=full, stderr=subprocess.PIPE, text=True)
    error, hint = process.communicate()[1].splitlines()
    assert (error, process.returncode) == ("error: Cannot write the output: No space left on device.", 1)
    assert hint.startswith("hint: ")


@posix_only
def test_a_write_that_fails_half_way_leaves_the_old_file(changed, tmp_path):
    import resource

    (folder := tmp_path / "out").mkdir()
    (page := folder / "plan.html").write_text("old")

    def room_for_half():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    options = {"env": {"PYTHONDONTWRITEBYTECODE": "1"}, "stderr": subprocess.PIPE, "preexec_fn": room_for_half}
    process = start(changed, "plan", "--format", "html", "-o", page, **options)
    assert f"error: Cannot write {page}" in process.communicate()[1].decode()
    assert (process.returncode, os.listdir(folder), page.read_text()) == (1, ["plan.html"], "old")


@posix_only
def test_colour_is_for_a_terminal_that_wants_it(changed):
    coloured, plain = Terminal(changed, "plan").read(), Terminal(changed, "plan", env={"NO_COLOR": "1"}).read()
    assert "\x1b[1m" in coloured
    assert without_colour(plain) == plain
    assert "\x1b[1m" in changed.run("plan", env={"FORCE_COLOR": "1"}).stdout


@posix_only
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_progress_shows_on_a_terminal_and_is_wiped_on_a_signal(changed, tmp_path, ending):
    config = tmp_path / "config.toml"
    config.write_text(
        f'[backends.slow]\nkind = "command"\ncommand = ["{sys.executable}", "-c", "import time; time.sleep(60)"]'
    )
    terminal = Terminal(changed, "plan", "--config", config, "--backend", "slow")
    assert " s)" in terminal.read(until=b" s)")
    terminal.process.send_signal(ending)
    output = terminal.read()
    assert terminal.process.returncode == 128 + ending
    assert output.endswith("\r\x1b[K")
    assert "Traceback" not in output


@posix_only
def test_show_uses_the_pager_that_git_would(changed, tmp_path):
    changed.git("config", "core.pager", f"cat > {shlex.quote(str(tmp_path / 'paged'))}")
    assert "menu.txt" not in Terminal(changed, "show").read()
    assert "menu.txt" in (tmp_path / "paged").read_text()
    assert "menu.txt" in Terminal(changed, "show", "--no-pager").read()
    assert "menu.txt" in Terminal(changed, "show", env={"GIT_PAGER": "no-such-pager"}).read()


@posix_only
def test_leaving_the_pager_early_is_no_error(repo):
    repo.change({"a.txt": ""}, {"a.txt": filler(5000)}).plan()
    terminal = Terminal(repo, "show", env={"GIT_PAGER": "head -1"})
    assert len(terminal.read().splitlines()) == 1
    assert terminal.process.returncode == 0


@posix_only
def test_open_hands_the_page_to_the_browser(changed, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {shlex.quote(str(opened))}\n')
    browser.chmod(0o755)
    done = changed.run("plan", "--open", env={"BROWSER": str(browser), "TMPDIR": str(tmp_path)})
    [page] = tmp_path.glob("differential-*.html")
    assert (done.returncode, done.stdout, opened.read_text().strip()) == (0, "", page.as_uri())
    assert page.read_text().startswith("<!doctype html>")
    assert page.stat().st_mode & 0o077 == 0


def test_explain_gives_the_rule_that_folds_a_file(repo):
    rules = {".differential.toml": 'generated = ["client/**"]\n'}
    repo.change({**rules, "client/api.py": filler(20)}, {"client/api.py": "a = 1\n" + filler(20) + "b = 2\n"})
    [shape] = repo.plan()["classes"]
    said = squeezed(repo.run("explain", "client/api.py").stdout)
    assert "generated file · 2 hunks in 1 file" in said
    assert shape["reason"] in said


@posix_only
def test_a_change_without_lines_is_in_every_view(repo):
    repo.commit({"run.sh": "true\n", "logo.png": b"\x89PNG\0\1\xff"})
    repo.git("checkout", "-q", "-b", "topic")
    (repo.path / "run.sh").chmod(0o755)
    repo.commit({"logo.png": b"\x89PNG\0\2\xff", "blank": ""})
    notes = {hunk["path"]: hunk["note"] for hunk in repo.plan()["hunks"]}
    assert sorted(notes) == ["blank", "logo.png", "run.sh"]
    for arguments in (["plan"], ["show"], ["plan", "--format", "markdown"], ["plan", "--format", "html"]):
        view = repo.run(*arguments).stdout.replace("\\u2192", "→")
        assert all(path in view and note in view for path, note in notes.items())
