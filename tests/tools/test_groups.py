"""An agent as the backend, and the hint."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from differential.errors import DifferentialError, UsageError
from differential.grouping.llm.handed import read_groups
from tests.git.reading import posix_only
from tests.support import ROOT
from tests.tools.support import answer, call, ids_of, plan, request, sweep

CLEAN = '{"state": "0a1b", "groups": [\n{"label": "Café", "effort": "skim", "classes": ["C0", "C1"]}\n]}\n'


def test_the_request_has_the_ids_of_the_plan_and_a_schema_for_the_answer(repo):
    sweep(repo, {"uv.lock": '[[package]]\nname = "a"\nversion = "1"\n'})
    asked = request(repo, "--backend", "openai")  # Whatever the backend, with no key.
    assert sorted(ids_of(asked)) == [each["id"] for each in plan(repo)["classes"] if each["kind"] != "generated"]
    assert asked["state"] in asked["request"] and "fetch_user → load_user" in asked["request"]
    group = {"label": "All", "description": "", "reason": "", "effort": "close", "classes": ids_of(asked)}
    reply = {"state": asked["state"], "groups": [group]}
    jsonschema.validate(reply, asked["schema"])
    made = plan(repo, "--groups", "-", stdin=json.dumps(reply).encode())
    assert (made["generator"]["backend"], [each["label"] for each in made["groups"]]) == ("agent", ["All", "uv.lock"])


def test_the_audit_the_backfill_and_the_gate_apply(repo):
    sweep(repo, {".differential.toml": 'generated = ["x"]\n'})
    asked = request(repo)
    rules, rename, new = ids_of(asked)
    reply = answer(asked, [rules, rename.lower(), "C99"], [rename])
    done = call(repo, "plan", "--format", "json", "--groups", "-", stdin=reply)
    made = json.loads(done.stdout)
    assert [(group["label"], group["effort"], group["class_ids"]) for group in made["groups"]] == [
        ("Changes to the review rules", "close", [rules]),
        ("Carried by no group", "close", [new]),
        ("Part 0", "skim", [rename]),
    ]
    assert [made["audit"][key] for key in ("missing", "duplicated", "hallucinated")] == [[new], [rename], ["C99"]]
    assert f"leave out 1 id ({new}) and repeat 1 id ({rename}) and use 1 unknown id (C99)" in done.stderr
    with pytest.raises(DifferentialError, match="leave out"):
        plan(repo, "--strict", "--groups", "-", stdin=reply)


def test_the_state_outlives_a_mark_and_a_new_commit_id_but_no_edit(repo):
    sweep(repo)
    asked = request(repo)
    reply = answer(asked, ids_of(asked))
    plan(repo)
    call(repo, "mark", "m0.py")
    repo.git("commit", "-q", "--amend", "-m", "Other words")
    assert len(plan(repo, "--groups", "-", stdin=reply)["groups"]) == 1
    repo.write({"m8.py": (repo.path / "m8.py").read_text().replace("* 2", "* 3")})
    with pytest.raises(DifferentialError, match="edited since"):
        plan(repo, "--groups", "-", stdin=reply)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        f"Here it is:\n```json\n{CLEAN}```\n".encode(),
        CLEAN.replace('"]}', '",]}, // all\n').encode(),
        json.dumps(json.loads(CLEAN), sort_keys=True).encode(),
    ],
)
def test_as_people_and_agents_save_it(saved):
    assert read_groups(saved, "f") == read_groups(CLEAN.encode(), "f")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it is empty"),
        (CLEAN[:60], "not JSON at line 2"),
        (CLEAN.replace('"Café"', "“Café”"), "line 2, near `“Café”"),
        (CLEAN.replace("classes", "class_ids"), 'each have "classes"'),
        (CLEAN.replace("state", "hash"), 'no "state"'),
        ("[" * 100_000, "Cannot read"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_names_its_cause(text, words):
    with pytest.raises(UsageError, match=words):
        read_groups(text.encode(), "f")


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.binary(max_size=4) | st.sampled_from([b"\\ud800", b"\\u001b"]))
def test_damage_gives_printable_groups_or_an_error(at, removed, added):
    with suppress(UsageError):
        _, groups = read_groups(CLEAN.encode()[:at] + added + CLEAN.encode()[at + removed :], "f")
        assert all(b"\x1b" not in "".join([group.label, *group.class_ids]).encode() for group in groups)


def in_terminal(repo, *arguments):
    import pty

    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "differential", "plan", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, cwd=repo.path, env=environment, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"load_user" in shown
    return shown.decode()


@posix_only
def test_the_hint_goes_to_a_terminal_once_and_runs_nothing(repo, tmp_path, monkeypatch):
    sweep(repo)
    (tmp_path / "claude").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert repo.run("plan").stderr == ""
    assert "hint" not in in_terminal(repo, "--backend", "local")
    assert "hint: --backend claude" in in_terminal(repo).splitlines()[-1]
    assert "hint" not in in_terminal(repo)
    assert not (tmp_path / "ran").exists()


def test_the_request_ties_classes_to_commits_packages_and_signatures(repo):
    manifest = '[project]\nname = "p"\ndependencies = ["httpx==0.27"]\n'
    code = "def send(order):\n    return post(order)\n\n\ndef legacy():\n    return 1\n"
    repo.change({"pyproject.toml": manifest, "a.py": code}, {"pyproject.toml": manifest.replace("0.27", "1.0")})
    repo.commit({"a.py": "def send(order, retry):\n    return post(order)\n"}, "Retry")
    text = request(repo)["request"]
    assert re.search(r"Package upgraded: httpx \W*0.27 → \W*1.0 \(major\)\nCommit 1: Change\nCommit 2: Retry\n", text)
    assert "in send (commit 2)" in text and "redeclares send(+retry)" in text and "removes legacy" in text
