"""The command kind, with stand-in programs."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from differential import DifferentialError
from tests.backends.support import RANGE, Program, plan_with, with_classes, write_config
from tests.support import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-ins need POSIX scripts and signals.")

# It starts a child that holds a lock for as long as it lives, then waits.
STUCK = """
import fcntl
if {condition}:
    lock = open(__file__ + ".lock", "w")
    fcntl.flock(lock, fcntl.LOCK_EX)
    if os.fork():
        open(__file__ + ".stuck", "w")
    time.sleep(100)
"""


def eventually(condition):
    give_up = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def has_ended(program):
    import fcntl

    with open(f"{program.path}.lock") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_it_reads_the_prompt_in_an_empty_folder(small, tmp_path, monkeypatch):
    program = Program(tmp_path / "model.py")
    config = write_config(tmp_path, kind="command", command=[*program.command, "-m", "{model}"])
    monkeypatch.setenv("GIT_DIR", str(small.path / ".git"))
    assert "has no model" in plan_with(small, None, config=config).generator.degraded
    generator = plan_with(small, None, config=config, model="big", strict=True).generator
    [call] = program.calls
    assert (call["arguments"], call["files"], generator.usage.estimated) == (["-m", "big"], [], True)
    assert "limit_3 = 3" in call["prompt"] and "GIT_DIR" not in call["variables"]
    assert not os.path.exists(call["folder"])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("sys.exit('Loading\\n' * 50 + 'Bad key ' + os.environ['MY_TOKEN'])", "status 1: Loading Bad key [masked];"),
        ("print(reply); sys.exit(3)", "exited with status 3"),
        ("while True: print('x' * 99999)", "printed more than 8 MiB"),
        ("sys.stdout.buffer.write(bytes([255, 254, 27])); sys.exit()", "no groups in it"),
    ],
)
def test_a_failure_gives_its_reason(small, tmp_path, monkeypatch, code, reason):
    monkeypatch.setenv("MY_TOKEN", "not-a-real-token")
    config = write_config(tmp_path, kind="command", command=Program(tmp_path / "model.py", code).command)
    assert reason in plan_with(small, None, config=config).generator.degraded


@pytest.mark.parametrize(
    ("script", "mode", "hint"),
    [
        (None, 0, "starts at the config's folder"),
        ("#!/bin/sh\n", 0o644, "chmod +x"),
        ("echo\n", 0o755, "#! line"),
        ("#!/no/such/shell\n", 0o755, "#! line"),
        ("#!/bin/sh\ngit log\n", 0o755, "empty folder"),
        (f"#!{sys.executable} -S\nopen('README.md')\n", 0o755, "empty folder"),
    ],
    ids=["absent", "not executable", "no interpreter", "wrong interpreter", "git", "relative file"],
)
def test_a_first_script_that_fails_is_told_the_next_step(small, tmp_path, monkeypatch, script, mode, hint):
    if script:
        (tmp_path / "group").write_text(script)
        (tmp_path / "group").chmod(mode)
    monkeypatch.chdir(small.path)
    with pytest.raises(DifferentialError) as raised:
        plan_with(small, None, config=write_config(tmp_path, kind="command", command="./group"), strict=True)
    assert hint in raised.value.hint


def test_a_program_in_the_repository_is_never_found(small, programs, monkeypatch):
    planted = Program(small.path / "claude")
    monkeypatch.chdir(small.path)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", str(programs)]))
    assert "claude was not found" in plan_with(small, "claude").generator.degraded
    assert not planted.calls


def test_a_timeout_ends_the_program_and_its_children(small, tmp_path):
    program = Program(tmp_path / "model.py", STUCK.format(condition=True))
    config = write_config(tmp_path, kind="command", command=program.command, timeout=2)
    assert "did not answer within 2 s" in plan_with(small, None, config=config).generator.degraded
    eventually(lambda: has_ended(program))


@pytest.mark.parametrize("sent", ["SIGINT", "SIGTERM"])
def test_ctrl_c_ends_the_children_and_keeps_what_was_paid_for(repo, tmp_path, sent):
    condition = "'limit_79 ' in prompt and not os.path.exists(__file__ + '.stuck')"
    program = Program(tmp_path / "model.py", STUCK.format(condition=condition))
    config = write_config(tmp_path, kind="command", command=program.command, context_window=2500, concurrency=1)
    with subprocess.Popen(
        [sys.executable, "-m", "differential", "plan", RANGE, "--config", config],
        cwd=with_classes(repo, 80).path,
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
    ) as run:
        eventually(Path(f"{program.path}.stuck").exists)
        run.send_signal(getattr(signal, sent))
        output, errors = run.communicate(timeout=30)
    assert run.returncode != 0 and not output and b"Traceback" not in errors
    eventually(lambda: has_ended(program))
    before = len(program.calls)
    assert plan_with(repo, None, config=config, strict=True).generator.cache == "partial"
    assert before > 1 and len(program.calls) == before + 1


@pytest.mark.parametrize("status", [0, 1])
def test_a_child_that_is_left_behind_is_ended(small, tmp_path, status):
    code = STUCK.format(condition=True).replace('open(__file__ + ".stuck", "w")', f"print(reply); sys.exit({status})")
    program = Program(tmp_path / "model.py", code)
    config = write_config(tmp_path, kind="command", command=program.command)
    assert (plan_with(small, None, config=config).generator.degraded is None) == (status == 0)
    eventually(lambda: has_ended(program))
