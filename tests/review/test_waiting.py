"""The loop with a coding agent: the reviewer sends, the agent waits, fixes and replies."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from differential.cli.session import refreshed_session
from differential.errors import UsageError
from differential.review import handover, store
from differential.review.comments import Place
from differential.views.captions import comment_lines
from tests.review.support import function
from tests.support import ROOT

EDIT = {"pay.py": function("charge", "limit = 99", "return limit")}


@pytest.fixture
def repo_with_plan(change):
    change.plan()
    return change


def reviewer(repo):
    return refreshed_session(repo.path)


def collect(repo):
    """What is waiting, or None."""
    done = repo.run("comments", "--wait", "--timeout", 0, "--format", "json")
    assert (done.returncode, bool(done.stdout)) in ((0, True), (4, False)), done.stderr
    return json.loads(done.stdout or "null")


def sent(repo):
    return [each["body"] for each in collect(repo)["comments"]]


def reply(repo, to, body, author="bot"):
    done = repo.run("comment", "--reply", to, "-m", body, *(["--author", author] if author else []))
    assert done.returncode == 0, done.stderr


def test_a_process_waits_until_the_comments_are_sent_whatever_was_planned_before(change):
    change.plan("main^!")
    command = [sys.executable, "-m", "differential", "comments", "--wait", "--timeout", "60"]
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, cwd=change.path, env=env, stdout=subprocess.PIPE, text=True) as agent:
        change.plan()
        change.add_comment("Why 25?", "pay.py", 2)
        session = reviewer(change)
        change.plan("main^!")
        with pytest.raises(subprocess.TimeoutExpired):
            agent.wait(1)
        session.send()
        printed = agent.communicate()[0]
    assert (agent.returncode, "## `pay.py:2` (c1)" in printed, "Why 25?" in printed) == (0, True, True)


def test_each_sending_comes_once_and_nothing_unsent_comes_with_it(repo_with_plan):
    repo = repo_with_plan
    assert collect(repo) is None
    with pytest.raises(UsageError, match="no comment to send"):
        reviewer(repo).send()
    for body in ("First.", "Second."):
        repo.add_comment(body, "pay.py", 2)
        assert [each.body for each in reviewer(repo).send()] == [body]
    repo.add_comment("Third.", "pay.py", 2)
    reply(repo, "c1", "Still thinking.", author=None)
    assert (sent(repo), collect(repo)) == (["First.", "Second."], None)
    assert [each.id for each in reviewer(repo).unsent()] == ["c4", "c3"]
    reviewer(repo).send()
    assert sent(repo) == ["First.", "Still thinking.", "Third."]


def test_what_is_edited_or_reopened_is_unsent_again_and_what_is_withdrawn_never_comes(repo_with_plan):
    repo = repo_with_plan
    for body in ("One.", "Two."):
        repo.add_comment(body, "pay.py", 2)
    assert comment_lines(reviewer(repo).comment("c1"))[0] == "c1 · you, not sent"
    reviewer(repo).send()
    assert comment_lines(reviewer(repo).comment("c1"))[0] == "c1 · you"
    repo.run("comment", "--resolve", "c1")
    repo.run("comment", "--delete", "c2")
    assert (collect(repo), reviewer(repo).review.state.uncollected) == (None, False)
    repo.run("comment", "--reopen", "c1")
    assert [each.id for each in reviewer(repo).send()] == ["c1"]
    assert sent(repo) == ["One."]
    repo.run("comment", "--edit", "c1", "-m", "One, reworded.")
    reviewer(repo).send()
    assert sent(repo) == ["One, reworded."]


def test_an_approval_holds_through_a_commit_and_brings_the_last_comments(repo_with_plan):
    repo = repo_with_plan
    repo.write(EDIT)
    repo.plan()
    repo.add_comment("A nit.", "pay.py", 2)
    reviewer(repo).approve()
    repo.commit()
    printed = repo.run("comments", "--wait").stdout
    assert printed.startswith("# Approved\n") and "A nit." in printed
    assert collect(repo) is None


@pytest.mark.parametrize("planned", [(), ("main...topic",), ("main", "COMMIT")])
def test_an_approval_of_an_earlier_version_is_none(change, planned):
    def plan():
        change.plan(*(change.git("rev-parse", "HEAD") if word == "COMMIT" else word for word in planned))

    plan()
    reviewer(change).approve()
    change.commit(EDIT)
    if "COMMIT" in planned:  # No ref tells of the commit, so only a later plan can.
        plan()
    delivery = collect(change)
    assert (delivery["approved"], delivery["changed_since_approval"]) == (False, ["pay.py"])
    plan()
    reviewer(change).approve()
    change.commit({"more.py": "a = 1\n"})
    plan()
    printed = change.run("comments", "--wait").stdout
    assert "`more.py`" in printed and "approved" not in printed.lower()


def test_later_comments_take_an_approval_back(repo_with_plan):
    repo = repo_with_plan
    reviewer(repo).approve()
    repo.add_comment("Wait.", "pay.py", 2)
    reviewer(repo).send()
    assert (collect(repo)["approved"], reviewer(repo).review.state.approved) == (False, False)


def test_an_approval_of_some_paths_says_so(change):
    change.plan("--path", "api")
    assert "--path left 1 file out" in reviewer(change).approval_warnings()[-1]
    reviewer(change).approve()
    assert "kept 1 changed file out" in change.run("comments", "--wait").stdout


def test_with_a_store_that_is_read_only_a_sending_still_comes_once(repo_with_plan, monkeypatch, tmp_path):
    @contextmanager
    def read_only(path):
        raise store.StoreError("Cannot use it.", "")
        yield

    repo = repo_with_plan
    monkeypatch.setattr(handover.tempfile, "tempdir", str(tmp_path))
    for body in ("First.", "Second."):
        repo.add_comment(body, "pay.py", 2)
        reviewer(repo).send()
        with monkeypatch.context() as sandbox:  # Modes would not stop root.
            sandbox.setattr(store, "writing", read_only)
            assert (sent(repo), collect(repo)) == ([body], None)


@pytest.mark.parametrize("words", ["--timeout 5", "--wait --timeout -1", "--wait --timeout nan", "--wait --all"])
def test_options_that_make_no_sense(repo_with_plan, words):
    assert repo_with_plan.run("comments", *words.split()).returncode == 2


def test_authors_keep_to_their_own_words(repo_with_plan):
    repo = repo_with_plan
    repo.add_comment("Why?", "pay.py", 2)
    reply(repo, "c1", "Because.")
    assert comment_lines(reviewer(repo).comment("c2"))[0] == "c2 · bot · reply to c1"
    for words, problem in [
        ("--edit c1 -m Mine --author bot", "c1 is by the reviewer"),
        ("--delete c2 --author other", "c2 is by bot"),
        ("--edit c2 -m Mine", "c2 is by bot"),
        ("-m Hello --author You", "cannot be named"),
        ("-m Hello --author=", "cannot be named"),
    ]:
        assert problem in repo.run("comment", *words.split()).stderr
    assert repo.run("comment", "--edit", "c2", "-m", "So.", "--author", "bot").returncode == 0
    assert repo.run("comment", "--delete", "c2").returncode == 0


def test_a_reply_reopens_what_an_agent_has_resolved(repo_with_plan):
    repo = repo_with_plan
    repo.add_comment("Why?", "pay.py", 2)
    repo.run("comment", "--resolve", "c1", "--author", "bot")
    assert comment_lines(reviewer(repo).comment("c1")) == ["c1 · resolved by bot: Why?"]
    reply(repo, "c1", "Not so fast.", author=None)
    reviewer(repo).send()
    assert sent(repo) == ["Why?", "Not so fast."]


def test_an_agent_never_takes_up_the_reviewers_draft(repo_with_plan):
    session = reviewer(repo_with_plan)
    draft = session.begin_reply(session.save(replace(session.begin(Place()), text="Why?")))
    session.keep(replace(draft, text="Half a thou"))
    agent = reviewer(repo_with_plan)
    agent.act_as("bot")
    assert (agent.begin_reply(agent.comment("c1")).text, session.unfinished()[0].text) == ("", "Half a thou")


def test_a_wait_whose_reader_has_gone_collects_nothing(repo_with_plan):
    repo_with_plan.add_comment("Why 25?", "pay.py", 2)
    reviewer(repo_with_plan).send()
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "differential", "comments", "--wait", "-C", repo_with_plan.path]
    done = subprocess.run(command, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1 and sent(repo_with_plan) == ["Why 25?"]


@pytest.mark.parametrize("is_sent_first", [True, False])
def test_a_reply_arrives_though_the_agent_resolves_its_thread_meanwhile(repo_with_plan, is_sent_first):
    repo = repo_with_plan
    repo.add_comment("Why 25?", "pay.py", 2)
    reviewer(repo).send()
    assert sent(repo) == ["Why 25?"]
    reply(repo, "c1", "And name it.", author=None)
    if is_sent_first:
        reviewer(repo).send()
    repo.run("comment", "--resolve", "c1", "--author", "bot")
    if not is_sent_first:
        reviewer(repo).send()
    assert sent(repo) == ["Why 25?", "And name it."]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such mode.")
def test_another_mode_makes_an_approval_void(repo_with_plan):
    reviewer(repo_with_plan).approve()
    (repo_with_plan.path / "pay.py").chmod(0o755)
    assert collect(repo_with_plan)["changed_since_approval"] == ["pay.py"]


def test_an_approval_of_some_paths_counts_what_was_edited_elsewhere_since(change):
    change.plan("--path", "api", "--path", "pay.py")
    reviewer(change).approve()
    change.write({"backdoor.py": "import os\n"})
    assert collect(change)["left_out_files"] == 1


def test_a_closed_stdin_is_an_empty_one(repo_with_plan):
    command = [sys.executable, "-m", "differential", "comment", "-m", "-", "-C", repo_with_plan.path]
    done = subprocess.run(["sh", "-c", '"$@" <&-', "sh", *command], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "The comment is empty" in done.stderr) == (2, True)
