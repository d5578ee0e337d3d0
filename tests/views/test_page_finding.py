"""Notices, search and moves lead to their lines, in Chromium."""

import pytest
from playwright.sync_api import expect

from differential.cli.session import last_review
from differential.git.repository import Repository
from differential.model.plan import Notice, Package
from differential.review.outgoing import Views
from differential.views import page_data
from tests.review.support import QuickRepo, function
from tests.support import alter
from tests.views.browsing import code, cursor, is_painted, press, scroll, settle, top
from tests.views.sample import Edit, build, filler, shop
from tests.views.test_page_place import SKIM, long_change

TOKEN = "ghp_" + "k3Jd9fLq2Zx8Vb1Nm5Rt7Yw4Hs6Gc0PeAu9X"


def find(page, query):
    page.get_by_role("searchbox").fill(query)
    press(page, "Enter")


def test_notices_lead_to_a_line_outside_the_diff_and_to_removed_lines(visit, tmp_path):
    job = f'import users\n\nKEY = "{TOKEN}"\npassword = "hunter2-staging"\nusers.fetch_user(1)\nfinish()\n'
    first, gone, last = (function(f"test_{name}", f"assert {name}({name!r})") for name in ("add", "refund", "total"))
    before = {"users.py": function("fetch_user", "return 1"), "job.py": job, "test_a.py": first + gone + last}
    after = {"users.py": function("load_user", "return 1"), "test_a.py": first + last}
    repo = QuickRepo.create(tmp_path / "repo").change(before, after)
    written = repo.run("plan", "main...HEAD", "--format", "html").stdout
    assert ("finish" in written, TOKEN in written, "hunter2" in written) == (True, False, False)
    review = last_review(repo.path)
    page = visit(
        review.plan, review.texts, read_file=Views(Repository.open(repo.path), review, mask_diff=False).read_file
    )

    page.get_by_role("link", name="job.py:5").click()
    expect(page.locator(".cursor .code")).to_have_text("users.fetch_user(1)")
    assert is_painted(cursor(page))
    lines = ["", 'KEY = "[masked]"', 'password = "[masked]"', "users.fetch_user(1)", "finish()"]
    expect(page.locator("#dock td.code")).to_have_text(lines)
    assert TOKEN not in page.content()
    assert "hunter2" not in page.content()

    page.locator(".notices").get_by_role("link", name="test_a.py").click()
    expect(page.locator(".cursor del")).to_have_text("def test_refund():")
    expect(page.locator(".cursor + tr.notice")).to_contain_text("deletes 1 test")
    expect(page.locator("tr.notice", has_text="deletes")).to_have_count(1)


def test_a_notice_far_from_a_hunk_has_context_but_none_from_a_file_of_secrets(visit):
    notices = tuple(
        Notice(kind="missed_site", message="still says it", path=path, line=line, text="its line")
        for path, line in (("a.py", 10), (".env", 2))
    )
    plan, texts = build({"a.py": [filler(60), Edit("a\n", "b\n")]}, notices=notices)
    files = {"a.py": texts["a.py"][1].decode().encode("utf-16"), ".env": b"A=private\nits line\n"}
    page = visit(plan, texts, "#n0", read_file=lambda path, _: files[path])
    expect(page.locator("#dock td.code")).to_have_text([f"keep_{n} = {n}" for n in range(6, 13)])
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name=".env:2").click()
    expect(page.locator("#dock td.code")).to_have_text(["its line"])
    assert "A=private" not in page.content()


def test_search_finds_old_names_and_packages_and_says_what_it_left_out(visit, monkeypatch):
    monkeypatch.setattr(page_data, "MOST_GENERATED_LINES", 1)
    plan, texts = shop()
    for at, old in ((1, "api/people.py"), (3, "http/agent.py")):  # One in a fold's list, and one with a card.
        alter(plan.files[at], status="renamed", old_path=old)
    versions = {"old": "0.27", "new": "0.28", "direct": False, "major": False, "locations": []}
    alter(plan, packages=[Package(name="httpcore", ecosystem="pypi", change="upgraded", **versions)])
    page = visit(plan, texts)
    for query in ("people.py", "agent.py", "httpcore"):
        find(page, query)
        assert page.evaluate("[...CSS.highlights.get('match')].join()") == query
        assert 48 < page.evaluate("[...CSS.highlights.get('match')][0].getBoundingClientRect().top") < 800
    page.get_by_role("searchbox").fill("sha256")
    expect(page.locator("#found")).to_have_text("No match")
    expect(page.get_by_text("Not searched")).to_contain_text("uv.lock")


def test_each_hit_in_a_very_long_line_comes_into_view(visit):
    page = visit(*build({"a.txt": [Edit("", "needle " + "hay " * 6000 + "needle\n")]}))
    find(page, "needle")
    for found in ("1 of 2", "2 of 2"):
        expect(page.locator("#found")).to_have_text(found)
        settle(page)
        assert 100 < page.evaluate("[...CSS.highlights.get('match')][0].getBoundingClientRect().top") < 700
        page.keyboard.press("Enter")


def test_the_two_ends_of_a_move_stand_together(visit):
    def end(name, other, text, why=None):
        return Edit(*(("", text) if name.startswith("to") else (text, "")), name=name, moved_with=other, why=why)

    head, body = "def parse():\n", filler(80, "    step")
    spaced = body.replace("= 9\n", "= 9\n\n")
    files = {
        "a.py": [filler(5, "old_home"), end("from", "to", head), end("from_body", "to_body", body, "move")],
        "b.py": [Edit("", filler(90, "between"))],
        "c.py": [filler(5, "new_home"), end("to", "from", head), end("to_body", "from_body", spaced, "move")],
    }
    page = visit(*build(files, SKIM), "#h3")
    settle(page)
    press(page, "m")
    assert is_painted(code(page, "old_home_4", "#dock"))
    assert is_painted(code(page, "new_home_4"))
    press(page, "Escape")
    page.get_by_role("button", name="moved unchanged from a.py to c.py").click()
    old, new = (page.locator(f".fold {tag}", has_text="step_70 =") for tag in ("del", "ins"))
    assert top(old) == top(new)


def test_side_by_side_has_room_at_1024_pixels(visit):
    page = visit(*build({"a.py": [filler(3), Edit("a" * 40 + "\n" + "c" * 56 + "\n", "b" * 40 + "\n")]}))
    page.set_viewport_size({"width": 1024, "height": 700})
    press(page, "s", "n")
    expect(page.locator("#contents")).to_be_hidden()
    assert code(page, "c" * 56).bounding_box()["height"] == 20
    page.get_by_role("button", name="Sidebar").click()
    page.reload()
    expect(page.locator("#contents")).to_be_visible()
    assert code(page, "a" * 40).bounding_box()["height"] == 20


@pytest.mark.parametrize("view", ["side by side", "phone"])
def test_the_line_of_a_notice_is_painted_in_every_view(visit, view):
    files = {f"f{n:02}.py": [Edit("old " * 60 + "\n", filler(30, f"new{n}"))] for n in range(40)}
    page = visit(*build(files, notices=(Notice(kind="odd_one_out", message="odd", path="f33.py", line=21),)))
    if view == "phone":
        page.set_viewport_size({"width": 360, "height": 700})
    else:
        press(page, "s")
    page.get_by_role("link", name="f33.py:21").click()
    assert is_painted(code(page, "new33_20 ="))


def test_a_hit_deep_in_a_long_fold_is_painted(visit):
    files = {"a.py": [Edit("f()\n", "g()\n", name="first")]}
    files |= {f"b{n:03}.py": [Edit("f()\n", f"g(site_{n}_) " * 20 + "\n", repeats="first")] for n in range(400)}
    page = visit(*build(files, SKIM))
    find(page, "site_333_")
    assert is_painted(code(page, "site_333_"))


def test_search_finds_folded_lines_paths_labels_and_headings(visit):
    page = visit(*shop())
    page.keyboard.press("/")
    page.keyboard.type("guest = ")
    expect(page.locator("#found")).to_have_text("1 of 2")
    press(page, "Enter", "n")
    expect(page.locator(".cursor .code")).to_have_text("guest = load_user(30)")
    assert is_painted(cursor(page))
    assert page.evaluate("[...CSS.highlights.get('match')].join()") == "guest = "
    press(page, "N")
    expect(page.locator("#found")).to_have_text("1 of 2")
    for query, found in [("in the client", "1 of 1"), ("GUEST", "No match"), ("refund", "1 of 1")]:
        find(page, query)
        expect(page.locator("#found")).to_have_text(found)
    assert is_painted(page.locator(".scope", has_text="refund"))


def test_escape_ends_a_search_where_it_began_unless_one_has_moved_on(visit):
    page = visit(*long_change(), "#h3")
    line = code(page, "a_new_2")
    scroll(line, 300)
    for keys in (["Escape"], ["Enter", "Escape"], ["Enter", "j", "Escape", "Backspace"]):
        press(page, "/")
        page.keyboard.type("c_new_6")
        expect(code(page, "c_new_6")).to_be_in_viewport()
        press(page, *keys[:-1])
        assert is_painted(code(page, "c_new_6"))
        press(page, keys[-1])
        expect(line).to_be_in_viewport()
        settle(page)
        assert top(line) == pytest.approx(300, abs=2), keys


@pytest.mark.parametrize("width", [320, 1280])
def test_what_was_not_searched_does_not_cover_the_hit(visit, monkeypatch, width):
    monkeypatch.setattr(page_data, "MOST_GENERATED_LINES", 1)
    page = visit(*shop())
    page.set_viewport_size({"width": width, "height": 600})
    find(page, "attempts")
    hit, note = cursor(page).bounding_box(), page.get_by_text("Not searched").bounding_box()
    assert is_painted(cursor(page))
    assert hit["y"] + hit["height"] < note["y"]
