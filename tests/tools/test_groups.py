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

from differential.config import Config
from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.git.repository import Repository
from differential.grouping.llm.handed import read_groups
from differential.review.planning import PlanArguments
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
        _, proposal = read_groups(CLEAN.encode()[:at] + added + CLEAN.encode()[at + removed :], "f")
        assert all(b"\x1b" not in "".join([group.label, *group.class_ids]).encode() for group in proposal.groups)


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


RETRY = {"path": "m8.py", "line": 12, "quote": "return times * 2", "text": "It doubles."}


def hand_in(repo, *annotations, options=()):
    asked = request(repo, "--annotate")
    groups = [{"label": f"Part {name}", "effort": "skim", "classes": [name]} for name in ids_of(asked)]
    reply = {"state": asked["state"], "groups": groups, "summary": "It retries.", "annotations": annotations}
    return call(repo, "plan", "--format", "json", "--groups", "-", *options, stdin=json.dumps(reply).encode())


def agents_labels(made):
    return [group["label"] for group in made["groups"] if group["label"].startswith("Part ")]


def test_with_annotate_the_agent_gets_both_requests_as_text_or_json(repo):
    asked = request(sweep(repo), "--annotate")
    assert " 12 +     return times * 2\n" in asked["request"] and "annotations" in asked["schema"]["properties"]
    assert call(repo, "plan", "--dry-run", "--annotate").stdout == asked["request"]
    assert " 12 + " not in request(repo)["request"]


def test_an_annotation_that_is_dropped_is_named_with_its_cause(repo):
    faulty = [RETRY | {"line": 11}, RETRY | {"path": "m9.py"}, *(RETRY | {"text": f"Fault {n}."} for n in range(5))]
    done = hand_in(sweep(repo), *faulty)
    assert json.loads(done.stdout)["audit"]["dropped_annotations"] == 4
    for words in (
        "m8.py:12, as its group has 3 before it",
        "m8.py:11, as its quote is not at its line",
        "m9.py:12, as its file is not in",
    ):
        assert words in done.stderr
    with pytest.raises(DifferentialError, match="drops 4"):
        hand_in(repo, *faulty, options=["--strict"])


def test_an_annotation_opens_a_repeat(repo):
    made = json.loads(hand_in(sweep(repo), RETRY | {"path": "m5.py", "line": 2, "quote": "load_user(key)"}).stdout)
    actions = {hunk["path"]: hunk["action"] for hunk in made["hunks"]}
    assert (actions["m5.py"], actions["m6.py"]) == ("read", "skip")


def test_what_is_handed_in_lasts_until_it_is_dropped(repo):
    first = json.loads(hand_in(sweep(repo), RETRY, RETRY | {"line": 1}).stdout)
    assert [each["source"] for each in first["annotations"]] == ["agent"] and first["summary"] == "It retries."
    assert plan(repo, "--backend", "local")["annotations"] == []
    assert repo.run("cache", "clear").returncode == 0
    assert plan(repo) == plan(repo, "--no-cache") == first
    repo.git("checkout", "-q", "-b", "other")
    assert plan(repo)["groups"] == first["groups"]
    assert not agents_labels(plan(repo, "--forget-groups"))
    repo.git("checkout", "-q", "topic")
    assert plan(repo)["generator"]["backend"] == "local"


def test_after_an_edit_what_still_fits_is_kept(repo):
    hand_in(sweep(repo), RETRY, RETRY | {"path": "m5.py", "line": 2, "quote": "load_user(key)"})
    text = (repo.path / "m8.py").read_text()
    repo.write({"m8.py": text.replace("(times):\n", "(times):\n    log(times)\n"), "a.py": "fresh = 1\n"})
    made = plan(repo)
    assert [(each["path"], each["line"]) for each in made["annotations"]] == [("m5.py", 2), ("m8.py", 13)]
    assert (agents_labels(made), made["summary"]) == (["Part C0"], None)
    assert "local grouped 2 of 3 classes" in made["generator"]["incomplete"]
    repo.write({"m8.py": text.replace("times * 2", "times")})
    assert [each["path"] for each in plan(repo)["annotations"]] == ["m5.py"]


def test_an_annotation_never_moves_to_another_line_with_the_same_text(repo):
    code = "def f(a):\n    if a:\n        return None\n    g(a)\n    return None\n"
    repo.change({}, {"f.py": code})
    hand_in(repo, {"path": "f.py", "line": 3, "quote": "return None", "text": "Too early."})
    repo.write({"f.py": code.replace("        return None", "        h(a)")})
    assert plan(repo)["generator"]["backend"] == "local"


def test_another_change_and_ci_get_nothing_of_it(repo, tmp_path):
    hand_in(sweep(repo), RETRY)
    call(repo, "ci", "main...topic", "-o", tmp_path / "out")
    made = json.loads((tmp_path / "out/plan.json").read_text())
    assert (made["generator"]["backend"], made["annotations"], made["summary"]) == ("local", [], None)
    repo.git("checkout", "-q", "-b", "other")
    repo.write({"a.py": "fresh = 1\n"})
    assert plan(repo)["generator"]["backend"] == "local"


def test_a_damaged_store_costs_a_warning(repo):
    hand_in(sweep(repo), RETRY)
    (repo.path / ".git/differential/answers.db").write_bytes(b"not a database" * 99)
    done = call(repo, "plan", "--format", "json")
    assert json.loads(done.stdout)["generator"]["backend"] == "local" and "damaged" in done.stderr


def test_a_reviewer_that_plans_again_after_an_edit_keeps_the_groups_of_its_file(repo, tmp_path):
    asked = request(sweep(repo))
    (tmp_path / "groups.json").write_bytes(answer(asked, ids_of(asked)))
    arguments, repository = PlanArguments(groups=tmp_path / "groups.json"), Repository.open(repo.path)
    arguments.review(repository, Config(), Events())
    repo.write({"a.py": "fresh = 1\n"})
    assert "Part 0" in [group.label for group in arguments.again().review(repository, Config(), Events()).plan.groups]


@pytest.mark.parametrize("code", [{}, {"a.py": "fresh = 1\n"}])
def test_a_summary_is_not_shown_for_a_change_that_differs_only_in_generated_files(repo, code):
    repo.change({".differential.toml": 'generated = ["*.gen"]\n'}, code | {"prices.gen": "1\n"})
    asked = request(repo)
    groups = [{"label": "All", "classes": ids_of(asked)}] if code else []
    reply = {"state": asked["state"], "groups": groups, "summary": "It sets the prices."}
    assert plan(repo, "--groups", "-", stdin=json.dumps(reply).encode())["summary"] == "It sets the prices."
    assert plan(repo)["summary"] == "It sets the prices."
    repo.commit({"prices.gen": None, "rights.gen": "all\n"})
    assert plan(repo)["summary"] is None
    repo.git("checkout", "-q", "-b", "other")
    assert plan(repo)["summary"] is None
