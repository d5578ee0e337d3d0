"""The preview, the question, the verdicts, and what `submit` refuses."""

import os
import subprocess
import sys

import pytest

from tests.ci.forge import HOMES, TITLE
from tests.ci.test_secrets import OLD, assert_has_no_part
from tests.review.test_surroundings import LOCK
from tests.submit.forge import ME
from tests.submit.support import push, thread_with, times_posted
from tests.support import ROOT

only_github = pytest.mark.parametrize("forge", ["github"], indirect=True)
only_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)


def test_a_dry_run_prints_the_review_and_writes_nothing(forge, me):
    me.comment("Which limit?", "pay.py", 10, 12)
    me.comment("Far away.", "pay.py", 25)
    done = me.run("submit", "--dry-run", "--request-changes", "-m", "Nearly.")
    sign = {"github": "#", "gitlab": "!"}[forge.name]
    assert done.stdout.startswith(
        f'Request changes {sign}7 "{TITLE}"\n{forge.page} · at {forge.head[:10]} · as {ME}\n\n'
        "c1  pay.py:10-12\n    Which limit?\n\nThe review's body, with c2\n    Nearly.\n"
    )
    assert (done.returncode, forge.writes(), [each.posted for each in me.comments()]) == (0, [], [False, False])

    without = me.run("submit", "--dry-run", "--request-changes", "-m", "Nearly.", env=dict.fromkeys(forge.variables))
    assert without.stdout == done.stdout.replace(f" · as {ME}", "")
    assert "There is no token" in without.stderr


@only_github
def test_without_a_terminal_it_takes_yes(forge, me):
    me.comment("Which limit?", "pay.py", 10)
    done = me.run("submit")
    assert (done.returncode, "--yes" in done.stderr, "Which limit?" in done.stdout) == (2, True, True)
    assert forge.writes() == []


def at_the_question(me, meanwhile, answer):
    """Run `submit` on a real terminal. Returns its exit code, and what it said after the question."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "differential", "submit", "-C", me.path]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=theirs, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        said = b""
        while b"[y/N]" not in said:
            said += (letter := process.stderr.read(1))
            assert letter, said
        meanwhile()
        os.write(ours, answer)
        rest = process.stderr.read().decode()
    os.close(ours)
    os.close(theirs)
    return process.returncode, rest


@only_github
def test_on_a_terminal_it_asks_and_posts_only_what_was_previewed(forge, me):
    id = me.comment("Which limit?", "pay.py", 10)
    assert at_the_question(me, lambda: None, b"\n")[0] == 1
    code, said = at_the_question(me, lambda: me.edit(id, "Not previewed."), b"y\n")
    assert (code, "since the preview" in said, forge.writes()) == (1, True, [])
    assert at_the_question(me, lambda: None, b"y\n")[0] == 0
    assert times_posted(forge, "Not previewed.") == 1


@pytest.mark.parametrize("verdict", ["approve", "request_changes"])
def test_a_verdict_needs_no_comment(forge, me, verdict):
    done = me.submit(f"--{verdict.replace('_', '-')}")
    assert (forge.verdicts(), forge.page in done.stdout.splitlines()[-1]) == ([verdict], True)
    assert ("Not all of the plan is marked" in done.stderr) == (verdict == "approve")


def test_a_head_that_has_moved_is_refused(forge, me):
    me.comment("Which limit?", "pay.py", 10)
    planned = forge.head
    push(forge, {"more.py": "import re\n"})
    for arguments in ([], ["--dry-run"]):
        assert f"is at {forge.head[:10]}, but you planned {planned[:10]}" in me.submit(*arguments, code=1).stderr
    assert forge.writes() == []


@pytest.mark.parametrize("commented", [True, False])
def test_a_push_while_posting_approves_nothing(forge, me, commented):
    if commented:
        me.comment("Which limit?", "pay.py", 10)

    def interfere(request):
        if forge.writes():
            forge.interfere = lambda request: None
            push(forge, {"more.py": "import re\n"})

    forge.interfere = interfere
    assert "The pull request is at" in me.submit("--approve", code=1).stderr
    assert (forge.verdicts(), forge.visible(), forge.drafts()) == ([], [], [])


def test_ones_own_request_takes_comments_but_no_approval(forge, me):
    forge.author = ME
    me.comment("Note to self.", "pay.py", 10)
    assert "approve" in me.submit("--approve", code={"github": 2, "gitlab": 1}[forge.name]).stderr
    me.submit()
    assert (times_posted(forge, "Note to self."), forge.verdicts()) == (1, [])


@only_gitlab
def test_a_request_for_changes_that_gitlab_ignores_is_an_error(forge, me):
    forge.is_reviewer = False
    assert "Add yourself" in me.submit("--request-changes", code=1).stderr


@pytest.mark.parametrize("after_a_failure", [False, True])
def test_a_review_begun_in_the_browser_is_neither_published_nor_deleted(forge, me, after_a_failure):
    me.comment("On a file.", "pay.py")
    if after_a_failure:
        forge.interfere = lambda request: "fail" if len(forge.writes()) > 1 else None
        me.submit(code=1)
        forge.interfere = lambda request: None
        assert forge.drafts()
    forge.draft_in_the_browser("Half a thought.")
    writes = len(forge.writes())
    assert "Submit or discard it there" in me.submit(code=1).stderr
    assert (len(forge.writes()), [each.body for each in me.comments()]) == (writes, ["On a file."])


def test_a_plan_of_a_branch_finds_its_request_or_is_told(forge, clone):
    clone.git("checkout", "-q", "topic")
    for arguments in ([], ["main...topic"]):
        clone.plan(*arguments)
        clone.comment(f"From {arguments}.", "pay.py", 10)
        clone.submit()
        assert times_posted(forge, f"From {arguments}.") == 1
    forge.project.git("update-ref", HOMES[forge.name].replace("7", "8") + "/head", forge.head)
    assert "--pr N" in clone.submit("-m", "Which?", code=2).stderr
    assert "no pull or merge request 9" in clone.submit("-m", "Which?", "--pr", 9, code=2).stderr
    clone.submit("-m", "By number.", "--pr", 7)
    clone.git("remote", "remove", "origin")
    clone.submit("-m", "By its page.", "--pr", f"{forge.page}/files#top")
    assert [times_posted(forge, words) for words in ("By number.", "By its page.", "Which?")] == [1, 1, 0]


@only_github
@pytest.mark.parametrize("arguments", [[], ["--uncommitted"]])
def test_uncommitted_work_is_refused(forge, clone, arguments):
    clone.git("checkout", "-q", "topic")
    clone.write({"added.py": "import os\n"})
    clone.plan(*arguments)
    assert "not committed" in clone.submit("--approve", "--pr", 7, code=2).stderr
    assert forge.requests == []


@only_github
def test_bad_usage(forge, clone):
    assert "no review to submit" in clone.submit("--approve", code=2).stderr
    clone.plan("--pr", 7)
    assert "no open comment" in clone.submit().stdout
    assert "cannot be used with" in clone.submit("--approve", "--request-changes", code=2).stderr
    assert "is not a pull request" in clone.submit("--pr", "topic", code=2).stderr
    assert "not of #8" in clone.submit("--pr", forge.page.replace("pull/7", "pull/8"), code=2).stderr
    clone.comment("x" * 70_000, "pay.py", 10)
    assert "c1 has 70,000 characters" in clone.submit(code=2).stderr
    assert forge.writes() == []


def test_an_approval_warns_of_a_generated_file_that_changed_after_its_mark(forge, me):
    for version in ("2.0.1", "2.0.7"):
        me.mark("--all")
        push(forge, {"uv.lock": LOCK.format(version)})
        me.plan("--pr", 7)
    assert "generated: uv.lock" in me.submit("--approve", "--dry-run").stderr


def test_an_approval_warns_of_what_was_withdrawn(forge, me):
    me.mark("--all")
    push(forge, {"added.py": None})
    me.plan("--pr", 7)
    assert "Withdrawn from what you saw: 3 lines in added.py" in me.submit("--approve", "--dry-run").stderr
    me.mark("--all")
    assert me.submit("--approve", "--dry-run").stderr == ""


@only_github
@pytest.mark.parametrize("uncommitted", [{}, {"more.py": "import re\n"}])
def test_a_dry_run_needs_no_remote(forge, clone, uncommitted):
    clone.git("checkout", "-q", "topic")
    clone.git("remote", "remove", "origin")
    clone.write(uncommitted)
    clone.plan()
    clone.comment("Which limit?", "pay.py", 10)
    done = clone.submit("--dry-run")
    assert ("c1  pay.py:10\n    Which limit?" in done.stdout, "This preview assumes" in done.stderr) == (True, True)
    clone.submit(code=2)


@pytest.mark.parametrize("amend", [False, True])
def test_comments_on_a_branch_are_posted_after_a_push_and_the_hint(forge, clone, amend):
    clone.git("checkout", "-q", "topic")
    clone.plan()
    clone.comment("Which limit?", "pay.py", 10)
    (forge.project.amend if amend else forge.project.commit)({"more.py": "import re\n"})
    forge.push()
    assert "--pr N" in clone.submit(code=2).stderr
    assert "review --pr" in clone.submit("--pr", 7, code=1).stderr
    clone.plan("--pr", 7)
    clone.submit()
    assert (thread_with(forge, "Which limit?").line, times_posted(forge, "Which limit?")) == (10, 1)


@pytest.mark.parametrize(
    ("path", "text", "secret"),
    [
        ("keys.py", f'import os\nconnect("{OLD}")\n', OLD[4:]),
        ("pod.yml", "- name: DB_PASSWORD\n  value: marzipan\n", "marzipan"),
        (".env", "REGION=eu\nSTORE=quokka\n", "quokka"),
    ],
)
def test_an_outdated_comment_does_not_quote_a_secret(forge, clone, path, text, secret):
    push(forge, {path: text})
    clone.plan("--pr", 7)
    clone.comment("Remove this.", path, 2)
    push(forge, {path: None})
    clone.plan("--pr", 7)
    done = clone.submit()
    assert (times_posted(forge, "Remove this."), times_posted(forge, "[masked]")) == (1, 1)
    assert_has_no_part(done.stdout + "".join(forge.visible()), secret)


@only_github
def test_nor_do_the_reviewers_own_words_and_a_masked_suggestion_cannot_be_applied(forge, clone):
    push(forge, {"keys.py": f'connect("{OLD}")\n'})
    clone.plan("--pr", 7)
    clone.comment(f"Revoke {OLD}; see commit {forge.head}.", "keys.py", 1, suggestion=f'connect("{OLD}", retries=3)')
    clone.submit("-m", f"It starts with {OLD[:16]}.")
    assert_has_no_part("".join(forge.visible()), OLD[4:])
    assert [times_posted(forge, words) for words in ("```suggestion", "retries=3", forge.head)] == [0, 1, 1]
