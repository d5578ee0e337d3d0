"""The browser reviewer in Chromium, beside the commands."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from differential.cli.session import open_session
from tests.review.support import QuickRepo, left, seen_paths
from tests.views.browsing import choose, code, current, cursor, is_painted, press, settle
from tests.web.sample import AFTER, comment, comments_of, row, saved, take_in, write_comment


def test_marks_are_those_of_the_commands_both_ways(shop, review):
    page = review(shop)
    before = left(shop.plan())
    press(page, "n", "x")
    saved(page)
    assert len(left(shop.plan())) == len(before) - 1
    press(page, "u")
    saved(page)
    assert left(shop.plan()) == before

    page.get_by_role("checkbox", name="Seen: tax.py", exact=True).check()
    saved(page)
    assert seen_paths(shop.plan()) == ["tax.py"]
    shop.mark("--all")
    expect(page.locator("#left")).to_have_text("Nothing left to read")

    press(page, "q", "y")
    expect(page.get_by_role("alert")).to_contain_text("The review has ended")
    assert page.server.wait(60) == 0
    assert page.server.stdout.read() == "Nothing is left to read.\n"


def test_comments_on_a_line_a_range_a_file_and_the_change(shop, review):
    page = review(shop)
    row(page, "total = order.total").locator("td.code").click()
    page.keyboard.type("cWhy was it `net`? x")  # With no pause, so none of it may be taken for a key.
    press(page, "Control+s")
    expect(page.locator(".said code")).to_have_text("net")

    row(page, "rate = 20").locator("td.number").last.hover()
    page.mouse.down()
    row(page, "net + net").locator("td.number").last.hover()
    page.mouse.up()
    page.get_by_label("Comment on tax.py:2-3").fill("A share.")
    page.get_by_role("button", name="Suggest a change").click()
    editor = page.get_by_label("Comment on tax.py:2-3")
    expect(editor).to_have_value("A share.\n\n```suggestion\n    rate = 20\n    return net + net * rate\n```")
    editor.fill(editor.input_value().replace("20", "0.2"))
    page.get_by_role("button", name="Comment", exact=True).click()
    expect(page.locator(".part ins").first).to_have_text("rate = 0.2")

    page.get_by_role("button", name="Comment on the file").first.click()
    page.get_by_label("Comment on pay.py").fill("The file.")
    press(page, "Control+Enter", "g", "c")
    page.keyboard.type("The change.")
    press(page, "Control+s")
    found = {each["body"]: (each["path"], each["line"], each["end_line"], each["side"]) for each in comments_of(shop)}
    assert found == {
        "Why was it `net`? x": ("pay.py", 35, 35, "base"),
        "A share.": ("tax.py", 2, 3, "head"),
        "The file.": ("pay.py", None, None, "head"),
        "The change.": (None, None, None, "head"),
    }
    assert seen_paths(shop.plan()) == []
    expect(page.locator("#dock .thread")).to_have_count(4)


def test_reply_edit_resolve_and_delete_by_key(shop, review):
    page = review(shop)
    comment(page, "rate = 20", "First")
    press(page, "j", "e")
    expect(page.get_by_label("Edit c1")).to_have_value("First")
    page.keyboard.type(" of all")
    press(page, "Control+s", "r")
    page.keyboard.type("Second")
    press(page, "Control+s")
    assert [(each["body"], each["reply_to"]) for each in comments_of(shop)] == [
        ("First of all", None),
        ("Second", "c1"),
    ]
    press(page, "j", "D", "y", "R")
    expect(page.locator("#groups .thread > summary")).to_have_text("c1 · resolved: First of all")
    assert [(each["id"], each["state"]) for each in comments_of(shop)] == [("c1", "resolved")]
    page.locator("#groups .thread > summary").click()
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_role("button", name="Resolve")).to_be_visible()


def test_a_draft_survives_a_reload_a_reply_and_a_server_that_has_gone(shop, review):
    page = review(shop)
    write_comment(page, "rate = 20", "Half a")
    shop.run("comment", "tax.py:2", "--author", "helper", "-m", "Meanwhile")
    expect(page.locator(".said")).to_contain_text("Meanwhile")
    shop.mark("tax.py")  # Its block closes, and the editor moves.
    expect(page.locator(".block.seen")).to_have_count(1)
    page.keyboard.type(" thought")
    saved(page)
    page.reload()
    editor = page.get_by_label("Comment on tax.py:2")
    expect(editor).to_have_value("Half a thought")

    page.server.kill()
    expect(page.get_by_role("alert")).to_contain_text("server has stopped")
    assert [draft.text for draft in open_session(shop.path).unfinished()] == ["Half a thought"]
    editor.fill("Half a thought, and the rest")
    press(page, "Control+s")
    expect(editor).to_have_value("Half a thought, and the rest")
    page.get_by_role("checkbox", name="Seen: pay.py", exact=True).first.click()
    expect(page.locator(".block.seen")).to_have_count(1)  # It does not claim a mark that was not saved.
    page.close()

    page = review(shop)
    page.get_by_role("button", name="Go on").click()
    settle(page)
    press(page, "Control+s")
    assert [each["body"] for each in comments_of(shop)] == ["Meanwhile", "Half a thought, and the rest"]
    assert open_session(shop.path).unfinished() == []


def test_any_amount_of_context(shop, review):
    page = review(shop)
    line = code(page, "with_tax(order.total)")
    line.click()
    block = current(page)
    press(page, "+")
    expect(block).to_contain_text("step_0 ")
    expect(block).not_to_contain_text("rate_9 ")
    block.get_by_role("button", name="More lines below").click()
    expect(block).to_contain_text("rate_9 ")
    press(page, "+")
    expect(block).to_contain_text("rate_59 ")
    press(page, "-", "-", "-")
    expect(block).not_to_contain_text("step_0 ")
    assert is_painted(line)


def test_definitions_callers_tests_and_mentions(shop, review):
    page = review(shop)
    page.locator("#map").get_by_role("button", name="1 other caller").click()
    expect(code(page, "return charge(order)", "#dock")).to_be_in_viewport()
    press(page, "Escape")
    code(page, "with_tax(order.total)").click()
    press(page, "d")
    assert is_painted(code(page, "def with_tax", "#dock"))
    press(page, "U")  # From the line in the dock.
    expect(page.locator("#dock-title")).to_contain_text("Callers of with_tax")
    press(page, "Backspace", "Backspace")
    expect(cursor(page)).to_contain_text("with_tax(order.total)")

    press(page, "U", "l")
    expect(page.locator("#dock-title")).to_contain_text("Callers of charge: 1 unchanged")
    assert is_painted(code(page, "return charge(order)", "#dock"))
    press(page, "c")
    page.keyboard.type("This now pays tax.")
    press(page, "Control+s")
    assert [(each["path"], each["line"]) for each in comments_of(shop)] == [("shop.py", 5)]
    page.locator("#dock").get_by_role("button", name="Tests", exact=True).click()
    assert is_painted(code(page, "def test_charge", "#dock"))

    press(page, "Escape", "*")
    page.keyboard.type("charge")
    press(page, "Enter")
    expect(page.locator("#places")).to_contain_text("notes.txt:1")
    press(page, "Escape")
    code(page, "def with_tax").locator(".function").dblclick()
    page.locator("#look-ups").get_by_role("button", name="Callers").click()
    expect(page.locator("#dock-title")).to_contain_text("Callers of with_tax")


def test_the_diff_holds_still_until_the_change_is_taken_in(shop, review):
    page = review(shop)
    other = review(server=page.server)
    page.bring_to_front()
    shop.mark("--all")
    expect(page.locator("#left")).to_have_text("Nothing left to read")
    shop.write({"tax.py": AFTER["tax.py"].replace("20", "21"), "pay.py": AFTER["pay.py"].replace("-1 * ", "-")})
    expect(page.locator("#left")).to_have_text("Out of date")
    press(page, "A")
    expect(page.locator("#said")).to_contain_text("Take the change in")
    assert "21" not in page.inner_text("#groups")

    take_in(page)
    expect(page.locator("#withdrawn del")).to_have_text("return -1 * order.total")
    expect(page.locator("#groups .code:not(.aside) ins")).to_have_text(["return -order.total", "rate = 21"])

    other.get_by_role("checkbox", name="Seen: tax.py", exact=True).click()  # Its hunks are of the old plan.
    expect(other.locator("#said")).to_contain_text("Another window")
    press(page, "g", ".", "x", "x")
    expect(page.locator("#left")).to_have_text("Nothing left to read")
    saved(page)
    plan = shop.plan()
    assert (left(plan), plan["withdrawn"]) == ([], [])


@pytest.fixture
def report(tmp_path):
    def finding(line, text):
        place = {"artifactLocation": {"uri": "tax.py"}, "region": {"startLine": line}}
        return {"message": {"text": text}, "locations": [{"physicalLocation": place}]}

    results = [finding(2, "A magic number"), finding(3, "Twenty times?")]
    (report := tmp_path / "lint.sarif").write_text(
        json.dumps({"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]})
    )
    return report


def test_an_annotation_is_dismissed_for_good_or_made_a_comment(shop, review, report):
    page = review(shop, "--report", report)
    press(page, "}", "D")
    expect(page.locator(".annotation .prose")).to_have_text(["Twenty times?"])
    press(page, "u")
    page.locator(".annotation", has_text="magic").get_by_role("button", name="Dismiss").click()
    expect(page.locator(".annotation")).to_have_count(1)
    press(page, "}", "c")
    expect(page.get_by_label("Comment on tax.py:3")).to_have_value("From `lint`: `Twenty times?`")
    press(page, "Control+s")
    expect(page.locator(".annotation")).to_have_count(0)
    assert [each["line"] for each in comments_of(shop)] == [3]
    assert shop.plan("--report", report)["annotations"] == []


def test_the_list_of_annotations_goes_on_to_the_next_when_one_is_dismissed(shop, review, report):
    page = review(shop, "--report", report)
    press(page, "a", "D")
    expect(page.locator("#places .name")).to_have_text(["lint: Twenty times?"])
    expect(cursor(page)).to_contain_text("Twenty times?")
    press(page, "D")
    expect(page.locator("#peek")).to_have_text("There are no annotations.")
    choose(page, "Undo")
    expect(page.locator("#dock .annotation")).to_contain_text("Twenty times?")
    expect(page.locator("#dock-back")).to_be_hidden()


def test_a_warning_about_a_report_is_given_once(shop, review, tmp_path):
    (report := tmp_path / "lcov.info").write_text("SF:tax.py\nDA:99,0\nend_of_record\n")
    expect(review(shop, "--report", report).locator("#remarks .warning")).to_have_count(1)


def test_callers_that_are_only_counted_lead_to_the_mentions(tmp_path, review):
    cart = "class Cart:\n    def weigh(self):\n        return 1\n"
    before = {"cart.py": cart, "post.py": "import cart\n\n\ndef send(it):\n    return it.weigh()\n"}
    page = review(QuickRepo.create(tmp_path / "repo").change(before, {"cart.py": cart.replace("1", "2")}))
    page.get_by_role("button", name="maybe 1 other caller").click()
    expect(page.locator("#places")).to_contain_text("post.py:5")


def test_news_still_arrives_after_a_call_for_it_has_failed(shop, review):
    page = review(shop)
    with page.expect_response(lambda response: response.headers.get("x-failed")):
        page.route("**/news", lambda route: route.fulfill(json={"error": "No."}, headers={"x-failed": "1"}), times=1)
        shop.mark("tax.py")
    shop.write({"tax.py": "rate = 0\n"})
    expect(page.locator("#take-in")).to_be_visible()


def test_a_draft_follows_its_line_when_the_change_is_taken_in(shop, review):
    page = review(shop)
    write_comment(page, "rate = 20", "Half a thought")
    row(page, "def with_tax").locator("td.code").click()
    shop.write({"tax.py": f"import math\n\n\n{AFTER['tax.py']}"})
    take_in(page)
    expect(page.get_by_label("Comment on tax.py:5")).to_have_value("Half a thought")


def test_the_answer_to_a_question_is_no_key_of_the_page(shop, review):
    page = review(shop)
    press(page, "A", "n")
    expect(page.locator("#question")).to_be_hidden()
    expect(current(page)).to_have_count(0)


def test_the_users_own_keys_and_editor(shop, review, tmp_path):
    config = Path(os.environ["XDG_CONFIG_HOME"], "differential", "config.toml")
    config.parent.mkdir(parents=True)
    config.write_text('[keys]\nmark = "m"\nsave = "ctrl+x"\n')
    page = review(shop, env={"GIT_EDITOR": f"echo >{tmp_path / 'opened'}"})
    press(page, "n", "x")
    expect(page.locator(".block.seen")).to_have_count(0)
    press(page, "m")
    expect(page.locator(".block.seen")).to_have_count(1)
    write_comment(page, "rate = 20", "Rebound")
    press(page, "Control+x", "e")
    expect(page.locator(".said")).to_contain_text("Rebound")
    expect(page.locator("#said")).to_be_empty()
    assert (tmp_path / "opened").read_text() == f"+2 {shop.path / 'tax.py'}\n"


def test_no_key_reaches_the_page_behind_a_dialog(shop, review):
    page = review(shop)
    press(page, "n")
    page.get_by_role("button", name="Submit…").first.click()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#preview")).to_contain_text("no remote")
    press(page, "x")
    expect(page.locator(".block.seen")).to_have_count(0)


@pytest.fixture
def sweep(tmp_path):
    before = {f"m{n:03}.py": f"def job_{n}(order):\n    return fetch(order, site_{n})\n" for n in range(60)}
    after = {path: text.replace("fetch", "load") for path, text in before.items()}
    return QuickRepo.create(tmp_path / "repo").change(before, after)


def test_an_exemplar_speaks_for_its_repeats(sweep, review):
    page = review(sweep)
    write_comment(page, "load(order", "Everywhere")
    page.get_by_label("Also for the 59 repeats").check()
    page.get_by_role("button", name="Comment", exact=True).click()
    expect(page.locator(".said")).to_contain_text("Also at 59 other sites")
    press(page, "x")
    saved(page)
    assert len(seen_paths(sweep.plan())) == 60
    press(page, "u")
    saved(page)
    assert seen_paths(sweep.plan()) == []


def test_search_finds_lines_that_were_never_fetched(sweep, review):
    page = review(sweep)
    page.keyboard.type("/load(order, site_47")
    press(page, "Enter")
    expect(page.locator("#found")).to_have_text("1 of 1")
    assert is_painted(code(page, "load(order, site_47"))
    expect(cursor(page).locator(".keyword")).to_have_text("return")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name.")
def test_text_from_a_change_or_a_comment_stays_text(tmp_path, review):
    attack = "<img src=x onerror=alert(1)><script>alert(2)<\\/script>\x1b[2J\u202e"
    repo = QuickRepo.create(tmp_path / "repo").change({"a.py": "a = 1\n"}, {f"{attack[:28]}\x1b.py": f"# {attack}\n"})
    page = review(repo)
    comment(page, "onerror", attack)
    repo.run("comment", "--reply", "c1", "--author", "<b>bot</b>", "-m", f"`{attack}`\n```\n{attack}\n```")
    expect(page.locator(".said")).to_have_count(2)
    expect(page.locator(".said pre")).to_have_text(attack.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e"))
    assert page.locator("img, script").count() == 2  # The page's own data and script.
    assert comments_of(repo)[0]["path"] == f"{attack[:28]}\x1b.py"
