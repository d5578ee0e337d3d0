"""Exit codes and usage errors, through the real entry point."""

import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from differential.cli.main import COMMANDS, build_app
from tests.support import ROOT, run


@pytest.fixture
def change(repo):
    return repo.change({"pay.py": "limit = 10\n"}, {"pay.py": "limit = 25\n"})


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("plan mian", 2, "No revision named 'mian'"),
        ("plan main topic HEAD", 2, "not a range"),
        ("plan main --staged", 2, "cannot be combined"),
        ("plan --pr 1 --staged", 2, "--pr cannot be used with"),
        ("plan --pr 1 main..topic", 2, "--pr takes no range"),
        ("plan --pr 0", 2, "number 0"),
        ("plan 123", 2, "use --pr 123."),
        ("plan https://example.invalid/a/b/-/merge_requests/7", 2, "use --pr 7."),
        ("show g2", 2, "It has only g1."),
        ("comment pya.py:1 -m Why?", 2, "Did you mean pay.py?"),
        ("plan --pr abc", 2, "--pr 123"),
        ("plan --pr topic", 2, "--pr 123."),
        ("plan --format jsn", 2, "Did you mean `json`?"),
        ("show -U -1", 2, "0 or more"),
        ("find limit -n few", 2, "1 or more"),
        ("show main...topic", 2, "differential plan RANGE"),
        ("comment Why?", 2, "after -m"),
        ("plan --open --format json", 2, "--open"),
        ("plan --dry-run -o plan.txt", 2, "--dry-run"),
        ("plan --backend opnai", 2, "openai"),
        ("plan --config missing.toml", 2, "missing.toml"),
        ("plan -C missing", 2, "no folder"),
        ("plan -o missing/plan.txt", 1, "Cannot write"),
        ("mark", 2, "Nothing to mark"),
        ("mark g1 --all", 2, "--all cannot be used with"),
        ("ci main...topic --fail-on odd_one", 2, "odd_one_out"),
        ("ci main...topic --max-read-lines 1", 3, "2 lines to read"),
    ],
)
def test_an_error_is_a_cause_and_a_next_step(change, arguments, code, words):
    done = change.run(*arguments.split())
    cause, step = done.stderr.splitlines()[-2:]
    assert (done.returncode, cause.split()[0], step.split()[0]) == (code, "error:", "hint:"), done.stderr
    assert words in cause + step
    assert code == 3 or done.stdout == ""


@pytest.mark.parametrize("arguments", ["paln", "help paln", "find", "plan --no-such-flag"])
def test_what_the_parser_refuses_exits_2(change, arguments):
    done = change.run(*arguments.split())
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (2, "", False)


@pytest.mark.parametrize("command", [[], ["plan"], ["cache"], ["cache", "clear"]])
def test_help_is_also_a_command(command):
    asked, flagged = (CliRunner().invoke(build_app(words), words) for words in (["help", *command], [*command, "-h"]))
    assert (asked.exit_code, asked.stdout) == (0, flagged.stdout)
    assert asked.stdout.startswith("Usage:")


@pytest.mark.parametrize(("command", "arguments"), [("find", "QUERY..."), ("explain", "PART"), ("show", "[PART]...")])
def test_the_usage_line_has_no_braces(command, arguments):
    usage = CliRunner().invoke(build_app([command]), [command, "-h"]).stdout.splitlines()[0]
    assert usage.endswith(f"{command} [OPTIONS] {arguments}")


def test_help_lists_every_command(tmp_path):
    listed = run("--help", cwd=tmp_path).stdout.partition("Commands:")[2]
    assert set(COMMANDS) <= {line.split()[0] for line in listed.splitlines() if line.strip()}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete a folder that is in use.")
def test_a_current_folder_that_was_deleted(tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    done = run("plan", cwd=None)
    assert (done.returncode, done.stderr.splitlines()[0]) == (2, "error: The current folder no longer exists.")


def test_a_format_is_named_in_any_case(change):
    assert change.run("plan", "--format", "JSON").stdout.startswith("{")


def test_files_are_named_from_the_folder_that_dash_c_gives(change, tmp_path):
    change.write({".git/mine.toml": 'generated = ["pay.py"]\n'})
    done = run("plan", "main", "topic", "-C", change.path, "--config", ".git/mine.toml", "-o", "out", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "Generated" in (change.path / "out").read_text()


def test_a_plain_plan_imports_only_what_it_uses(change):
    done = change.run("plan", "--format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "differential.pipeline" in imported
    assert not imported & {"httpx", "rich", "jinja2", "pygments"}


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ma", ["mark"]),
        ("plan --sta", ["--staged"]),
        ("plan --format h", ["html"]),
        ("plan main...to", ["main...topic"]),
        ("plan --since la", ["last"]),
        ("mark g", ["g1"]),
        ("mark p", ["pay.py"]),
        ("ci --fail-on odd", ["odd_one_out"]),
    ],
)
def test_completion(change, typed, offered):
    if typed.startswith("mark "):
        change.write({"p$(date).py": "import os\n"})
        change.plan("--path", "p*")
    asking = {"COMP_WORDS": f"differential {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = change.run(env={"_DIFFERENTIAL_COMPLETE": "complete_bash", **asking})
    assert (done.stdout.split()[: len(offered)], "$" in done.stdout, done.stderr) == (offered, False, "")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_no_python_types_or_formulas(name):
    shown = CliRunner().invoke(build_app([name]), [name, "--help"]).output
    assert "Options:" in shown
    assert not re.search(r"<\w|>=|\[\[", shown)


_INTERRUPTED = """
import atexit, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell ignores it in a job in the background.

def interrupt(*_):
    signal.raise_signal(signal.SIGINT)

def in_pydantic(*_):
    from pydantic_core import to_json
    to_json(object(), fallback=interrupt)

def wrapped(*_):
    try:
        interrupt()
    except BaseException as error:
        raise ValueError from error

class Dropped:
    __del__ = interrupt

def on_import(module, action):
    sys.addaudithook(lambda event, about: event == "import" and about[0] == module and action())

{}
from differential.cli.main import main
main()
"""


@pytest.mark.parametrize(
    "moment",
    [
        "on_import('typer', interrupt)",
        "on_import('pygit2', Dropped)",
        "from differential import checked; checked.assemble = in_pydantic",
        "from differential import checked; checked.assemble = wrapped",
        "atexit.register(interrupt)",
    ],
)
def test_ctrl_c_at_any_moment_is_exit_130_and_no_traceback(change, moment):
    command = [sys.executable, "-c", _INTERRUPTED.format(moment), "plan", "-C", change.path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
