"""A retry never posts twice, and a failure loses nothing."""

import copy
import shutil
from itertools import count

import pytest

from differential.forges.hosts import FORGES
from tests.submit.forge import ME
from tests.submit.support import push, thread_with, times_posted
from tests.support import run

only_gitlab = pytest.mark.parametrize("forge", ["gitlab"], indirect=True)

WORDS = ["On a line.", "On a file.", "Refused late.", "Out of the diff.", "A reply.", "The summary."]


def write_one_of_each(forge, me):
    forge.add_thread("author", "A question.", "pay.py", 11)
    forge.unplaceable = {"added.py"}
    me.submit()  # With nothing to post, it only learns the thread.
    me.reply(me.comments()[0].id, "A reply.")
    me.comment("On a line.", "pay.py", 10)
    me.comment("On a file.", "pay.py")
    me.comment("Refused late.", "added.py", 1)
    me.comment("Out of the diff.", "pay.py", 25)


def break_at(forge, number, fault, then):
    """The write of that number gets `fault`, and every request after it gets `then`."""
    start = len(forge.writes())

    def interfere(request):
        writes = forge.writes()[start:]
        return None if len(writes) <= number else fault if request is writes[number] else then

    forge.interfere = interfere
    return lambda: len(forge.writes()) - start > number


@pytest.mark.parametrize(
    ("fault", "then", "verdict"),
    [("fail", None, "approve"), ("lose", None, "request_changes"), ("lose", "fail", "approve")],
    ids=["a request fails", "an answer is lost", "the network goes with an answer"],
)
def test_whichever_write_breaks_everything_arrives_once(forge, me, tmp_path, fault, then, verdict):
    write_one_of_each(forge, me)
    arguments = [f"--{verdict.replace('_', '-')}", "-m", "The summary."]
    kept = {name: value for name, value in vars(forge).items() if name in ("threads", "reviews", "given", "reviewer")}
    kept = copy.deepcopy(kept)
    store = me.path / ".git/differential/marks.sqlite"
    shutil.copy(store, tmp_path / "store")
    for number in count():
        vars(forge).update(copy.deepcopy(kept))
        shutil.copy(tmp_path / "store", store)
        was_reached = break_at(forge, number, fault, then)
        first = me.run("submit", "--yes", *arguments)
        if not was_reached():
            break
        forge.interfere = lambda request: None
        if first.returncode:
            assert (first.returncode, "will post only" in first.stderr) == (1, True), first.stderr
            me.submit(*arguments)
        assert ([times_posted(forge, words) for words in WORDS], number) == ([1] * len(WORDS), number)
        assert (len(forge.summaries()), forge.verdicts(), forge.drafts()) == (1, [verdict], [])
        assert [each.posted for each in me.comments()] == [True] * 6
    assert number >= 7


def test_the_same_command_again_posts_nothing_and_a_new_comment_goes_alone(forge, me):
    me.comment("On a line.", "pay.py", 10)
    me.submit("--approve", "-m", "The summary.")
    writes = len(forge.writes())
    assert "already has this review" in me.submit("--approve", "-m", "The summary.").stdout
    assert len(forge.writes()) == writes
    me.comment("On a file.", "pay.py")
    me.submit("--approve", "-m", "The summary.")
    assert [times_posted(forge, words) for words in ("On a line.", "On a file.", "The summary.")] == [1, 1, 1]
    assert forge.verdicts() == ["approve"]


def test_the_summary_of_a_failed_attempt_is_kept_and_its_verdict_is_not(forge, me):
    break_at(forge, 0, "fail", None)
    me.submit("--approve", "-m", "The summary.", code=1)
    me.submit()
    assert (times_posted(forge, "The summary."), forge.verdicts()) == (1, [])


def lose_the_last_answer(forge, me, *arguments):
    last = "/events" if forge.name == "github" else "/notes" if arguments else "/bulk_publish"

    def interfere(request):
        if request.path.endswith(last):
            forge.interfere = lambda request: "fail"
            return "lose"
        return None

    forge.interfere = interfere
    me.submit(*arguments, code=1)
    forge.interfere = lambda request: None


def test_what_arrived_unannounced_is_known_after_a_push(forge, me):
    me.comment("On a line.", "pay.py", 10)
    lose_the_last_answer(forge, me, "-m", "The summary.")
    push(forge, {"more.py": "import re\n"})
    me.plan("--pr", 7)
    assert "Nothing to submit" in me.submit().stdout
    assert [(each.body, each.author, each.posted) for each in me.comments()] == [("On a line.", None, True)]


def test_an_edit_to_what_arrived_unannounced_is_kept_and_pointed_out(forge, me):
    id = me.comment("On a line.", "pay.py", 10)
    lose_the_last_answer(forge, me)
    me.edit(id, "Better words.")
    assert f"{id} was posted before you edited it" in me.submit().stderr
    assert ([each.body for each in me.comments()], times_posted(forge, "Better words.")) == (["Better words."], 0)


def test_a_key_that_someone_else_pasted_counts_for_nothing(forge, me):
    me.comment("On a line.", "pay.py", 10)
    lose_the_last_answer(forge, me)
    thread_with(forge, "On a line.").notes[0].author = "stranger"
    me.submit()
    assert [thread.notes[0].author for thread in forge.threads] == ["stranger", ME]


@only_gitlab
def test_a_publication_that_stops_halfway(forge, me):
    me.comment("On a line.", "pay.py", 10)
    me.comment("On a file.", "pay.py")

    def interfere(request):
        return (forge.publish_one(forge.draft_notes[0]) and "fail") if request.path.endswith("publish") else None

    forge.interfere = interfere
    assert "1 comment arrived" in me.submit(code=1).stderr
    forge.interfere = lambda request: None
    me.submit()
    assert [times_posted(forge, words) for words in ("On a line.", "On a file.")] == [1, 1]


def test_throttling_is_waited_out_and_reads_are_tried_again(forge, me):
    me.comment("On a line.", "pay.py", 10)
    turns = count()

    def interfere(request):
        is_write = any(request is each for each in forge.writes())
        return None if next(turns) % 2 else (429, {}, {"Retry-After": "0"}) if is_write else "fail"

    forge.interfere = interfere
    assert (me.submit().stderr, times_posted(forge, "On a line.")) == ("", 1)


def test_a_second_submit_at_the_same_time_is_turned_away(forge, me):
    me.comment("On a line.", "pay.py", 10)
    second = []

    def interfere(request):
        if forge.writes():
            forge.interfere = lambda request: None
            second.append(run("submit", "--yes", cwd=me.path))

    forge.interfere = interfere
    me.submit()
    assert (second[0].returncode, "the other `submit`" in second[0].stderr) == (1, True)
    assert times_posted(forge, "On a line.") == 1


@only_gitlab
@pytest.mark.parametrize("slow", ["/bulk_publish", "/notes"])
def test_a_request_that_gitlab_finishes_after_its_504_is_waited_for(forge, me, monkeypatch, slow):
    monkeypatch.setattr(FORGES["gitlab"], "longest_request", 600)
    me.comment("On a line.", "pay.py", 10)
    at_work = []

    def interfere(request):
        if request.path.endswith(slow) and not at_work:
            at_work.extend([request, list(forge.draft_notes)])
            return 504, {"message": "Gateway Timeout"}
        if at_work and request.path.endswith("/discussions") and not request.query.get("page") and next(reads) == 4:
            forge.draft_notes = at_work[1]  # It had loaded them already.
            forge.answer(at_work[0])
        return None

    forge.interfere, reads = interfere, count()
    me.submit("-m", "The summary.", code=1)
    me.submit("-m", "The summary.")
    assert next(reads) > 4
    assert [times_posted(forge, words) for words in ("On a line.", "The summary.")] == [1, 1]


@only_gitlab
def test_a_request_that_never_arrives_is_sent_again_in_the_end(forge, me, monkeypatch):
    monkeypatch.setattr(FORGES["gitlab"], "longest_request", 1)
    me.comment("On a line.", "pay.py", 10)
    forge.interfere = lambda request: (504, {}) if request.path.endswith("/bulk_publish") else None
    me.submit(code=1)
    forge.interfere = lambda request: None
    me.submit()
    assert (times_posted(forge, "On a line."), forge.drafts()) == (1, [])


def test_what_arrived_unannounced_is_known_in_the_review_that_takes_it(forge, clone):
    clone.plan(f"{forge.base}..{forge.head}")
    clone.comment("On a line.", "pay.py", 10)
    lose_the_last_answer(forge, clone)
    clone.plan("--pr", 7)
    assert "--take-from" in clone.submit("--dry-run").stderr
    [name] = clone.session.other_reviews()
    assert clone.run("comment", "--take-from", name).returncode == 0
    clone.submit()
    assert times_posted(forge, "On a line.") == 1
