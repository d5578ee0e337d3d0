"""Notices, search and moves lead to their lines, in Chromium."""

from playwright.sync_api import expect

from differential.cli.session import last_review
from differential.git.repository import Repository
from differential.model.plan import Notice, Package
from differential.review.outgoing import Views
from differential.views import html
from tests.review.support import QuickRepo, function
from tests.support import alter
from tests.views.sample import Edit, build, filler, shop
from tests.views.test_page_place import SKIM, code, press, settle, top

TOKEN = "ghp_" + "k3Jd9fLq2Zx8Vb1Nm5Rt7Yw4Hs6Gc0PeAu9X"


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
    expect(page.locator(".pointed")).to_have_text("users.fetch_user(1)")
    expect(page.locator(".pointed")).to_be_in_viewport()
    lines = ["", 'KEY = "[masked]"', 'password = "[masked]"', "users.fetch_user(1)", "finish()"]
    expect(page.locator(".notices td.code")).to_have_text(lines)
    assert TOKEN not in page.content()
    assert "hunter2" not in page.content()

    page.locator(".notices").get_by_role("link", name="test_a.py").click()
    expect(page.locator(".pointed del")).to_have_text("def test_refund():")
    expect(page.locator("tr:has(.pointed) + tr.notice")).to_contain_text("deletes 1 test")
    expect(page.locator("tr.notice", has_text="deletes")).to_have_count(1)


def test_a_notice_far_from_a_hunk_has_context_but_none_from_a_file_of_secrets(visit):
    notices = tuple(
        Notice(kind="missed_site", message="still says it", path=path, line=line, text="its line")
        for path, line in (("a.py", 10), (".env", 2))
    )
    plan, texts = build({"a.py": [filler(60), Edit("a\n", "b\n")]}, notices=notices)
    files = {"a.py": texts["a.py"][1].decode().encode("utf-16"), ".env": b"A=private\nits line\n"}
    page = visit(plan, texts, "#n0", read_file=lambda path, _: files[path])
    expect(page.locator(".notices td.code")).to_have_text([f"keep_{n} = {n}" for n in range(6, 13)])
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name=".env:2").click()
    expect(page.locator(".notices td.code")).to_have_text(["its line"])
    assert "A=private" not in page.content()


def test_search_finds_old_names_and_packages_and_says_what_it_left_out(visit, monkeypatch):
    monkeypatch.setattr(html, "MOST_GENERATED_LINES", 1)
    plan, texts = shop()
    for at, old in ((1, "api/people.py"), (3, "http/agent.py")):  # One in a fold's list, and one with a card.
        alter(plan.files[at], status="renamed", old_path=old)
    versions = {"old": "0.27", "new": "0.28", "direct": False, "major": False, "locations": []}
    alter(plan, packages=[Package(name="httpcore", ecosystem="pypi", change="upgraded", **versions)])
    page = visit(plan, texts)
    for query in ("people.py", "agent.py", "httpcore"):
        page.get_by_role("searchbox").fill(query)
        page.keyboard.press("Enter")
        settle(page)
        assert page.evaluate("[...CSS.highlights.get('match')].join()") == query
        assert 48 < page.evaluate("[...CSS.highlights.get('match')][0].getBoundingClientRect().top") < 800
    page.get_by_role("searchbox").fill("sha256")
    expect(page.locator("#found")).to_have_text("No match")
    expect(page.get_by_text("Not searched")).to_contain_text("uv.lock")


def test_each_hit_in_a_very_long_line_comes_into_view(visit):
    page = visit(*build({"a.txt": [Edit("", "needle " + "hay " * 6000 + "needle\n")]}))
    page.get_by_role("searchbox").fill("needle")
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
    for text in ("old_home_4", "new_home_4"):
        expect(code(page, text)).to_be_in_viewport()
    page.get_by_role("button", name="moved unchanged from a.py to c.py").click()
    old, new = (page.locator(f".fold {tag}", has_text="step_70 =") for tag in ("del", "ins"))
    assert top(old) == top(new)


def test_side_by_side_has_room_at_1024_pixels(visit):
    page = visit(*build({"a.py": [filler(3), Edit("a" * 40 + "\n" + "c" * 56 + "\n", "b" * 40 + "\n")]}))
    page.set_viewport_size({"width": 1024, "height": 700})
    press(page, "s", "j")
    expect(page.locator("#contents")).to_be_hidden()
    assert code(page, "c" * 56).bounding_box()["height"] == 20
    page.get_by_role("button", name="Sidebar").click()
    page.reload()
    expect(page.locator("#contents")).to_be_visible()
    assert code(page, "a" * 40).bounding_box()["height"] == 20
