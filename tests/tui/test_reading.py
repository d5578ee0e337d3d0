import random
import re

import pytest
from textual import events

from differential.config.keys import ACTIONS
from differential.events import Events
from differential.review.folders import marks_path
from differential.tui.actions import HANDLERS
from differential.tui.reviewer import Look
from differential.views.drawer import DARK, Drawer
from differential.views.index import Index
from differential.views.layout import Showing
from differential.views.show import render_show
from differential.views.styled import Pen
from tests.tui.driving import SMALL, WIDE, in_a_loop, planner, reviewing, stored


def long_function(name, changed=""):
    return f"def {name}():\n" + "".join(f"    {name}_{n} = step({n}){changed * (n == 15)}\n" for n in range(30))


def three_functions(changed=""):
    return "\n\n".join([long_function("first"), long_function("second", changed), long_function("third")])


@in_a_loop
async def test_it_opens_on_the_first_thing_to_read_beside_the_groups_and_notices(demo):
    async with reviewing(demo) as s:
        assert "parcel/api/orders.py:26" in s.cursor
        assert "84 lines left" in s.lines[0]
        assert all(words in s.screen for words in ("! sync.py:8", "Read closely", "Skim", "uv.lock"))
        assert s.footer.startswith("x mark seen") and s.footer.endswith("? keys")


@in_a_loop
async def test_it_draws_the_lines_of_show(demo):
    review = planner(demo)(Events())
    shown = "".join(render_show(Drawer(Index(review.plan), review.texts, Pen(159, False), wraps=True), Showing()))
    async with reviewing(demo, (160, 250)) as s:
        await s.press("S")
        drawn = [line[1:].rstrip() for line in s.lines]
    is_body = re.compile(r" *(\d+([ ┆]|$)|[┌▸] )").match
    lines = [" ".join(line.split()) for line in shown.splitlines() if is_body(line)]
    assert len(lines) > 100 and [" ".join(line.split()) for line in drawn if is_body(line)] == lines


@in_a_loop
async def test_a_mark_is_saved_at_once_and_moves_on_and_can_be_undone(demo):
    async with reviewing(demo) as s:
        await s.press("x")
        assert "orders.py" not in s.cursor and "──" in s.cursor and "82 lines left" in s.lines[0]
        assert len(stored(demo).seen) == 1
        await s.press("u")
        assert "orders.py:26" in s.cursor and "timeout=3000" in s.diff
        assert not stored(demo).seen
        await s.press("x", "g", "j", "x")
        assert "Unmarked" in s.footer and not stored(demo).seen
        await s.press("u")
        assert len(stored(demo).seen) == 1


@in_a_loop
async def test_one_key_goes_through_a_whole_review_and_takes_along_what_is_skipped(demo):
    async with reviewing(demo, SMALL) as s:
        for _ in range(20):
            if "all read" not in s.lines[0]:
                await s.press("x")
        assert "Only what needs no reading is left" in s.diff
    review = planner(demo)(Events())
    assert {hunk.path for hunk in review.plan.hunks if hunk.id not in review.state.seen} == {"uv.lock"}


@in_a_loop
async def test_a_mark_on_lines_that_were_never_shown_says_so(repo):
    repo.change({"a.py": ""}, {"a.py": long_function("first"), "docs/b.md": "A note.\n" * 40})
    async with reviewing(repo, SMALL) as s:
        assert s.footer.endswith("↓ 11 more")
        await s.press("x")
        assert "11 lines of it had not been on the screen" in s.footer
        await s.press("u", "space", "x")
        assert s.footer.startswith("Marked a.py:1: 31 lines.")


@in_a_loop
async def test_a_line_that_is_longer_than_the_screen_can_be_read_to_its_end(repo):
    repo.change({"a.txt": ""}, {"a.txt": "".join(f"w{n:04} {'.' * 13} " for n in range(250)) + "\n"})
    async with reviewing(repo, SMALL) as s:
        read = set()
        for _ in range(6):
            read.update(re.findall(r"w\d{4}", s.diff))
            await s.type("", "pagedown")
        assert len(read) == 250


@in_a_loop
async def test_a_heading_gives_up_folders_before_the_declaration(repo):
    path = "service/src/main/python/com/example/shop/orders/internal/handlers/a.py"
    repo.change({path: three_functions()}, {path: three_functions(" + 1")})
    async with reviewing(repo, SMALL) as s:
        assert re.search(r"── …/\S+/handlers/a.py:50 · second", s.cursor)


@in_a_loop
async def test_a_list_is_marked_a_screen_at_a_time(repo):
    def module(returns):
        return "".join(f"def get_{n}(){returns(n)}:\n    return load({n})\n\n\n" for n in range(20))

    repo.change({"a.py": module(lambda n: "")}, {"a.py": module(lambda n: f" -> Kind{n}")})
    async with reviewing(repo, SMALL) as s:
        visible = s.diff.count("-> Kind")
        await s.press("x")
        assert 1 < visible == len(stored(repo).seen) < 20
        assert f"get_{visible}" in s.cursor


@in_a_loop
async def test_a_mark_that_cannot_be_saved_is_taken_back_with_the_reason(demo):
    async with reviewing(demo) as s:
        marks_path(s.app.reviewer.session.repository).write_text("Not a database, and long enough to be read as none.")
        await s.press("x")
        assert "are damaged" in s.footer and "84 lines left" in s.lines[0]


@in_a_loop
async def test_a_fold_opens_as_a_list_and_its_sites_can_be_widened(demo):
    async with reviewing(demo) as s:
        await s.go_to("21 repeats")
        before = s.diff.count("load_user(")
        await s.press("o")
        assert s.diff.count("load_user(") > before + 3
        await s.press("j", "j")
        listed = s.diff
        await s.press("+")
        assert "load_user(" in s.diff and s.diff != listed
        await s.press("-", "[", "[", "o")
        assert "▸  21 repeats" in s.cursor
        await s.press("G", "k", "o")
        assert "uv.lock" in s.lines[1] and "httpx 0.27.0 → 0.28.1" in s.diff and "anyio-4.8.0" in s.diff


@in_a_loop
async def test_context_widens_to_the_declaration_and_then_the_file(repo):
    repo.change({"a.py": three_functions()}, {"a.py": three_functions(" + 1")})
    async with reviewing(repo, (100, 110)) as s:
        assert "def second" not in s.diff
        await s.go_to("+ 1")
        await s.press("+")
        assert "def second" in s.diff and "second_29" in s.diff
        assert "first_29" not in s.diff and "def third" not in s.diff and "+ 1" in s.cursor
        await s.press("+", "g")
        assert "def first" in s.diff and "third_29" in s.diff
        await s.press("j", "-", "-")
        assert "def second" not in s.diff


@in_a_loop
async def test_both_ends_of_a_move_are_on_the_screen_and_its_inside_opens(demo):
    async with reviewing(demo) as s:
        await s.go_to("moved here from")
        await s.press("m")
        assert "Moved from" in s.diff and "parcel/shipping/webhooks.py:5 · in the base" in s.diff
        assert re.search(r"\+ def parse_headers.*- def parse_headers", s.diff, re.DOTALL)
        await s.press("enter")
        assert "moved to parcel/http/headers.py:7" in s.diff and "Moved from" not in s.diff
        await s.press("backspace", "backspace")
        assert "moved here from" in s.cursor
        await s.type("jjjjjjj")
        assert "13 more lines" in s.cursor
        await s.press("o")
        assert "+     return headers" in s.diff


@in_a_loop
async def test_side_by_side_follows_the_width_until_it_is_chosen(demo):
    paired = re.compile(r"fetch_user\(friend_id.*load_user\(friend_id")
    async with reviewing(demo) as s:
        assert not paired.search(s.diff)
        await s.pilot.resize_terminal(230, 40)
        await s.settle()
        assert paired.search(s.diff)
        await s.press("s")
        assert not paired.search(s.diff) and "orders.py:26" in s.cursor


@in_a_loop
async def test_search_opens_what_hides_a_match_and_gives_back_the_key_for_groups(demo):
    async with reviewing(demo) as s:
        await s.type("/SNIFFIO", "enter")
        assert "Nothing matches 'SNIFFIO'" in s.footer
        await s.type("/httpcore-1.0.9", "enter")
        assert "httpcore-1.0.9.tar.gz" in s.diff and "uv.lock" in s.diff
        await s.type("/headers[name] = value", "enter")
        first = s.cursor
        await s.press("n")
        assert "headers[name] = value" in s.cursor and s.cursor != first
        await s.press("N")
        assert s.cursor.split("│")[1] == first.split("│")[1]
        await s.press("escape", "g", "n")
        assert "━━ g2" in s.cursor


@in_a_loop
async def test_a_definition_is_peeked_at_without_losing_the_place(demo):
    async with reviewing(demo) as s:
        await s.go_to("RetryPolicy().wait(0")
        await s.press("d")
        assert "parcel/http/retry.py:10" in s.diff and "class RetryPolicy" in s.cursor
        await s.press("l")
        assert "def wait" in s.cursor
        await s.press("q")
        assert "RetryPolicy().wait(0" in s.cursor


@in_a_loop
async def test_a_notice_outside_the_diff_shows_its_line_which_takes_a_comment(demo):
    async with reviewing(demo, SMALL) as s:
        await s.press("!", "enter")
        assert "Outside the diff" in s.screen and "fetch_user" in s.cursor
        await s.press("e")
        assert s.app.reviewer.setup.desktop.edited == [("parcel/jobs/sync.py", 8, "head")]
        await s.type("cMissed one.", "ctrl+s")
        assert "Missed one." in s.screen
    assert [(each.path, each.line) for each in stored(demo).comments] == [("parcel/jobs/sync.py", 8)]


@in_a_loop
async def test_a_small_screen_has_the_sidebar_on_demand(demo):
    async with reviewing(demo, SMALL) as s:
        assert "g1 of " in s.lines[0] and "! 2" in s.lines[0] and "Generated" not in s.screen
        await s.press("tab")
        await s.down_to("Add RetryPolicy")
        await s.press("enter")
        assert "Add RetryPolicy" in s.cursor and "━━ g" in s.cursor and "Generated" not in s.screen
        await s.press("i")
        assert "skip 82" in s.screen and "differential show" not in s.screen


@in_a_loop
async def test_code_is_copied_as_it_is_written_and_the_editor_gets_a_line_of_head(repo):
    repo.change(
        {"a.go": "package a\n\nfunc f() {\n\told()\n}\n"}, {"a.go": "package a\n\nfunc f() {\n\tg()\n\th()\n}\n"}
    )
    async with reviewing(repo) as s:
        await s.go_to("old()")
        await s.press("e", "j", "v", "j", "y")
        assert s.app.clipboard == "\tg()\n\th()"
        await s.press("Y")
        assert s.app.clipboard == "a.go:5"
        assert s.app.reviewer.setup.desktop.edited == [("a.go", 4, "head")]


@in_a_loop
async def test_a_reload_takes_in_edits_and_keeps_marks_and_the_place(demo):
    async with reviewing(demo) as s:
        await s.press("x")
        await s.go_to("longest_wait: float")
        file = demo.path / "parcel/http/retry.py"
        file.write_text(file.read_text().replace("attempts: int = 4", "attempts: int = 9"))
        await s.press("ctrl+r")
        assert "attempts: int = 9" in s.diff and "longest_wait: float" in s.cursor
        assert "82 lines left" in s.lines[0] and s.footer.startswith("Reloaded.")


@in_a_loop
async def test_a_second_round_has_what_was_withdrawn_the_new_lines_and_the_comments(repo):
    first = {"a.py": three_functions(), "b.py": "def check(order):\n    assert order.paid\n    ship(order)\n"}
    repo.change({"b.py": "def check(order):\n    ship(order)\n"}, first)
    async with reviewing(repo) as s:
        await s.go_to("first_3 ")
        await s.type("cA poor name.", "ctrl+s", "g")
        await s.type(".xxxx")
        assert "all read" in s.lines[0]
        repo.commit({"a.py": three_functions(" + 1"), "b.py": "def check(order):\n    ship(order)\n"})
        await s.wait_for("changed: L reloads")
        assert "+ 1" not in s.diff
        await s.press("ctrl+r")
        assert (
            "Withdrawn from b.py" in s.cursor and "-     assert order.paid" in s.diff and "2 lines left" in s.lines[0]
        )
        assert "step(15) + 1" in s.diff and "A poor name." in s.diff and "third_3" not in s.diff
        await s.press("x")
        assert not stored(repo).withdrawn
        await s.press("u")
        assert stored(repo).withdrawn
        await s.press("x", "x")
        assert "all read" in s.lines[0]
    assert not stored(repo).withdrawn


@in_a_loop
async def test_a_reload_that_fails_keeps_the_plan(demo):
    demo.git("branch", "gone")
    async with reviewing(demo, WIDE, "main...gone") as s:
        demo.git("branch", "-D", "gone")
        await s.press("ctrl+r")
        assert "gone" in s.footer and "timeout=3000" in s.diff
        await s.press("x")
        assert "82 lines left" in s.lines[0]


@in_a_loop
async def test_it_reopens_where_it_was_left(demo):
    async with reviewing(demo) as s:
        await s.press("x")
        await s.go_to("self.retry = retry")
    async with reviewing(demo) as s:
        assert "self.retry = retry" in s.cursor and "You left off here" in s.footer
    (demo.path / ".git/differential/bookmarks.json").write_text("{")
    async with reviewing(demo) as s:
        assert "g2" in s.diff.splitlines()[1] + s.diff.splitlines()[0] and "You left off" not in s.footer


@in_a_loop
async def test_what_was_seen_before_is_one_fold_that_opens_when_its_mark_comes_off(demo):
    async with reviewing(demo) as s:
        await s.press("x")
    async with reviewing(demo) as s:
        await s.press("g")
        assert "1 hunk already seen" in s.diff and "timeout=3000" not in s.diff
        await s.press("X", ".")
        assert "timeout=3000" in s.diff and "orders.py:26" in s.cursor and not stored(demo).seen


@in_a_loop
async def test_the_mouse_follows_scrolls_selects_and_peeks(demo):
    async with reviewing(demo) as s:
        await s.press("F")
        await s.mouse(events.MouseDown, "+ retry.py")
        assert "parcel/http/retry.py:1" in s.cursor and "Trying a request" in s.diff
        await s.mouse(events.MouseScrollDown, "import time", 0)
        assert "Trying a request" not in s.diff and "parcel/http/retry.py" in s.lines[1]
        await s.mouse(events.MouseScrollUp, "from dataclasses", 0)
        await s.mouse(events.MouseDown, "import time")
        await s.mouse(events.MouseMove, "from dataclasses")
        await s.press("y")
        assert s.app.clipboard == "import time\nfrom dataclasses import dataclass"
        y = next(y for y, line in enumerate(s.lines) if "wait(attempt))" in line)
        for _ in range(2):
            s.app.post_message(events.MouseDown(None, s.lines[y].index("wait("), y, 0, 0, 1, False, False, False))
        await s.settle()
        assert "def wait" in s.cursor


@in_a_loop
async def test_a_key_that_arrives_with_escape_counts_as_both(demo):
    async with reviewing(demo) as s:
        await s.type("?", "alt+shift+c")
        assert "━━ Comments" in s.diff
        await s.type("", "alt+c")
        assert "Comment on parcel/api/orders.py" in s.screen


@in_a_loop
async def test_every_key_is_in_the_help_and_can_be_rebound(demo):
    assert set(HANDLERS) == {name for name, action in ACTIONS.items() if action.scope != "draft"}
    async with reviewing(demo, (160, 80), keys={"mark": ("m",), "help": ("H",)}) as s:
        assert s.footer.startswith("m mark seen")
        await s.press("x", "m")
        assert len(stored(demo).seen) == 1
        await s.press("H")
        assert all(action.does in s.diff and name in s.diff for name, action in ACTIONS.items())


@in_a_loop
async def test_text_from_a_change_stays_text(repo):
    hostile = "[bold red]x[/] \x1b[2J\x1b]0;title\x07 \u202e"
    repo.change({"keep": ""}, {"[b]\x1b[31m.py": f"a = '{hostile}'\n"})
    async with reviewing(repo) as s:
        assert r"[bold red]x[/] \x1b[2J\x1b]0;title\x07 \u202e" in s.diff
        await s.press("j", "c", "ctrl+r")
        s.app.post_message(events.Paste(hostile))
        await s.settle()
        screens = [s.screen]
        for key in ("ctrl+s", "C", "i", "!", "q", "x"):
            await s.press(key)
            screens.append(s.screen)
    assert not re.search("[\x1b\x07\u202e]", "".join(screens))


@in_a_loop
async def test_without_colour_the_cursor_and_the_changed_words_still_show(demo, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with reviewing(demo, SMALL, look=Look(DARK, has_colour=False, ascii_only=True)) as s:
        styled = [(text, style) for strip in s.strips for text, style, _ in strip if style]
        assert not any(style.color or style.bgcolor for _, style in styled)
        assert "3000" in [text for text, style in styled if style.underline]
        assert "orders.py:26" in s.cursor
        await s.press("x", "s", "g", "tab")
        assert s.screen.isascii()


@pytest.mark.parametrize("size", [WIDE, SMALL, (20, 5)])
@in_a_loop
async def test_no_run_of_keys_breaks_it(demo, size):
    choose = random.Random(size[0]).choice
    keys = [action.keys.split()[0] for name, action in ACTIONS.items() if name not in ("quit", "suspend", "reload")]
    async with reviewing(demo, size, keeps_overview=True) as s:
        for _ in range(12):
            for key in (choose([*keys, *"jjj]]]", "enter", "escape", "ctrl+s", "ctrl+s"]) for _ in range(25)):
                s.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await s.settle()
            assert {strip.cell_length for strip in s.strips} == {size[0]}
        assert s.app.reviewer.index.seen == stored(demo).seen


@in_a_loop
async def test_undoing_a_group_s_mark_leaves_what_was_withdrawn_alone(repo):
    repo.change({"keep": ""}, {"a.py": "a = 1\n", "b.py": "check(order)\n"})
    async with reviewing(repo) as s:
        await s.type(".x.x")
        repo.commit({"a.py": "a = 2\n", "b.py": None})
        await s.press("ctrl+r")
        assert "Withdrawn from b.py" in s.cursor
        await s.press("tab", "j", "x", "u")
        assert s.footer == "Unmarked 1 hunk."


@in_a_loop
async def test_a_line_of_utf_16_is_copied_as_text(repo):
    repo.change({"keep": ""}, {"a.ps1": "first\r\nsecond\r\n".encode("utf-16")})
    async with reviewing(repo) as s:
        await s.go_to("second")
        await s.press("y")
        assert s.app.clipboard == "second"
