from differential.cli.session import last_review
from differential.events import Events
from differential.forges.request_api import ForgeNote, Thread
from differential.git.repository import Repository
from differential.review.folders import marks_path
from differential.review.session import Session
from differential.review.submit.threads import copy_threads
from tests.tui.driving import SMALL, in_a_loop, planner, reviewing, stored


def places(repo):
    return [(each.path, each.line, each.end_line, each.side) for each in stored(repo).comments]


@in_a_loop
async def test_a_comment_is_saved_at_once_and_drawn_under_its_line(demo):
    async with reviewing(demo, SMALL) as s:
        await s.go_to("timeout=3000")
        await s.type("cIs x quite right?", "enter", "A", "B", "backspace", "ctrl+s")
        assert [each.body for each in stored(demo).comments] == ["Is x quite right?\nA"]
        assert s.screen.index("timeout=3000") < s.screen.index("Is x quite right?") < s.screen.index("db.query")
        assert places(demo) == [("parcel/api/orders.py", 26, 26, "head")] and not stored(demo).seen


@in_a_loop
async def test_a_comment_can_be_on_the_change_a_file_a_removed_line_or_a_range(demo):
    async with reviewing(demo) as s:
        await s.type("cFile", "ctrl+s", "k", "c", "A", "ctrl+s")
        await s.go_to("def vat(net)")
        await s.type("cRemoved", "ctrl+s")
        await s.go_to("attempts: int")
        await s.type("vjjcRange", "ctrl+s")
    assert places(demo) == [
        (None, None, None, "head"),
        ("parcel/api/orders.py", None, None, "head"),
        ("parcel/billing/invoices.py", 10, 10, "base"),
        ("parcel/http/retry.py", 11, 13, "head"),
    ]


@in_a_loop
async def test_side_by_side_a_comment_is_on_the_side_of_the_cursor(demo):
    async with reviewing(demo, (230, 40)) as s:
        await s.go_to("timeout=3000")
        await s.type("hcOld", "ctrl+s", "l", "c", "N", "ctrl+s")
    assert {each.body: each.side for each in stored(demo).comments} == {"Old": "base", "N": "head"}


@in_a_loop
async def test_a_suggestion_starts_from_the_lines_and_survives_an_edit(demo):
    async with reviewing(demo) as s:
        await s.go_to("attempts: int")
        await s.type("cFewer.", "ctrl+r", "backspace", "3", "ctrl+s")
        await s.type("je")
        assert "```suggestion" in s.screen
        await s.press("ctrl+o", "ctrl+z", "escape")
        await s.press("y", "e", "ctrl+s")
    (comment,) = stored(demo).comments
    assert (comment.body, comment.suggestion) == ("Fewer.", "    attempts: int = 3")


@in_a_loop
async def test_a_comment_on_an_exemplar_can_hold_for_all_its_sites(demo):
    async with reviewing(demo) as s:
        await s.go_to("customer = users.load_user")
        await s.type("cKeep the old name.", "ctrl+t")
        assert "other sites" in s.screen
        await s.press("ctrl+o", "ctrl+s")
    (comment,) = stored(demo).comments
    assert len(comment.also_at) >= 21 and comment.body == "Keep the old name. And more."


@in_a_loop
async def test_comments_are_listed_answered_resolved_and_deleted(demo):
    async with reviewing(demo) as s:
        await s.go_to("timeout=3000")
        await s.type("cWhy?", "ctrl+s", "x", "G", "C")
        assert "parcel/api/orders.py:26" in s.cursor and "Why?" in s.diff
        await s.press("enter")
        assert "c1" in s.cursor and "timeout=3000" in s.diff
        await s.type("rBecause.", "ctrl+s", "R")
        assert [(each.reply_to, each.state) for each in stored(demo).comments] == [
            (None, "resolved"),
            ("c1", "resolved"),
        ]
        await s.press("R", "j", "j", "D", "n")
        assert len(stored(demo).comments) == 2
        await s.press("D", "y")
        assert [(each.id, each.state) for each in stored(demo).comments] == [("c1", "open")]


@in_a_loop
async def test_what_was_typed_is_not_lost_to_a_stray_key_or_a_failed_save(demo):
    async with reviewing(demo) as s:
        await s.type("jcHard won", "escape")
        assert "Discard" in s.footer
        await s.press("n")
        store = marks_path(s.app.reviewer.session.repository)
        store.write_text("Not a database, and long enough to be read as none.")
        await s.press("ctrl+s")
        assert "are damaged" in s.footer and "Hard won" in s.screen
        store.unlink()
        await s.press("ctrl+s")
    assert [each.body for each in stored(demo).comments] == ["Hard won"]


@in_a_loop
async def test_a_thread_from_the_forge_can_be_answered_but_not_edited(demo):
    theirs = Thread("T1", (ForgeNote("1", "ana", "[b]Pin it?", own=False),), path="pyproject.toml", lines=(5, 5))
    copy_threads(Session(Repository.open(demo.path), planner(demo)(Events())), [theirs])
    async with reviewing(demo) as s:
        await s.go_to("[b]Pin it?")
        await s.press("e")
        assert "is posted on the pull request" in s.footer
        await s.type("rYes.", "ctrl+s")
    assert [(each.author, each.reply_to) for each in stored(demo).comments] == [("ana", None), (None, "c1")]


@in_a_loop
async def test_an_outdated_comment_is_still_reached(demo):
    async with reviewing(demo) as s:
        await s.go_to("def test_honours_retry_after")
        await s.type("cToo weak.", "ctrl+s")
        (demo.path / "tests/test_retry.py").unlink()
        await s.press("ctrl+r")
        assert s.footer.startswith("Reloaded")
        await s.press("tab", "G", "enter")
        assert "outdated" in s.cursor and "Too weak." in s.diff


@in_a_loop
async def test_a_suggestion_keeps_its_line_as_written(repo):
    line = "echo '##[group]Build \U0001f469\u200d\U0001f4bb'"
    repo.change({"keep": ""}, {"build.sh": line + "\n"})
    async with reviewing(repo) as s:
        await s.go_to("echo")
        await s.type("cQuieter.", "ctrl+r")
        await s.type(" >&2", "ctrl+s")
    assert [comment.suggestion for comment in stored(repo).comments] == [line + " >&2"]


@in_a_loop
async def test_a_reply_waits_for_a_reload(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\n"})
    async with reviewing(repo) as s:
        await s.go_to("total")
        await s.type("cWhy one?", "ctrl+s")
        await s.go_to("Why one")
        s.app.reviewer.is_reloading = True
        await s.press("enter")
        assert s.footer.startswith("Still reloading")


@in_a_loop
async def test_the_reviewer_and_the_command_take_a_suggestion_alike(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\n"})
    typed = "Before.\n```suggestion\ntotal = 2\n```\nAfter."
    async with reviewing(repo) as s:
        await s.go_to("total")
        await s.type(f"c{typed}", "ctrl+s")
    repo.run("comment", "a.py:1", "-m", typed)
    assert [(each.body, each.suggestion) for each in stored(repo).comments] == [("Before.\n\nAfter.", "total = 2")] * 2


@in_a_loop
async def test_commands_act_on_the_review_that_was_last_left(repo):
    repo.change({"keep": ""}, {"a.py": "total = 1\n"})
    repo.commit({"b.py": "other = 2\n"})
    async with reviewing(repo, SMALL, "HEAD~^!"):
        repo.plan("HEAD^!")
    assert [file.path for file in last_review(repo.path).plan.files] == ["a.py"]
