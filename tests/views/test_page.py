"""The page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from differential.model.review import ReviewState
from differential.views import html
from differential.views.html import render_html
from tests.support import alter
from tests.views.sample import GITHUB, Edit, build, filler, shop

expect.set_options(timeout=20_000)


def card(page, group, path):
    return page.locator(f"#{group} > .card").filter(has=page.locator("> header", has_text=path))


def focused(page):
    return page.locator(":focus")


def test_groups_in_order_with_changed_words_and_syntax(visit):
    plan, texts = shop()
    page = visit(plan, texts)
    expect(page.get_by_role("heading", level=2).filter(has=page.locator(".id"))).to_have_text(
        [f"{group.id} {group.label}" for group in plan.groups]
    )
    orders = card(page, "g2", "orders.py")
    expect(orders.locator(".code:not(.aside) ins .changed")).to_have_text(["load_user", "3000"])
    expect(orders.locator("tr.notice")).to_have_text("also changes 30 → 3000")
    expect(orders.locator(".code.aside.added")).to_have_text("seller = load_user(30)")
    expect(page.locator("#g1 .keyword").first).to_have_text("class")


def test_repeats_are_folded_beside_their_exemplar(visit):
    page = visit(*shop())
    fold = card(page, "g3", "orders.py").locator(".fold")
    button = fold.get_by_role("button", name="3 repeats of h0")
    expect(button).to_have_attribute("aria-expanded", "false")
    expect(fold.get_by_text("guest =")).to_have_count(0)
    button.click()
    expect(fold.locator("ins", has_text="guest = load_user")).to_be_visible()
    button.click()
    expect(fold.locator("ins", has_text="guest = load_user")).to_be_hidden()


def test_a_list_is_one_card_that_names_each_file_and_can_be_drawn_in_full(visit):
    files = {f"m{n}.py": [filler(5), Edit("f()\n", f"f({n})\n", scope="run", listed=True)] for n in range(4)}
    page = visit(*build(files))
    listed = card(page, "g1", "List of 4 hunks in 4 files")
    expect(listed.locator("tr.scope")).to_have_text([f"m{n}.pyrun" for n in range(4)])
    expect(listed.locator(".code.same")).to_have_count(0)
    listed.get_by_role("button", name="More context").click()
    expect(listed.locator(".code.same")).to_have_count(12)


def test_a_move_shows_both_ends_and_a_landing_leads_to_its_old_end(visit):
    page = visit(*shop())
    page.get_by_role("button", name="moved unchanged from http/client.py to http/util.py").click()
    expect(page.locator("#g4 :is(del, ins)", has_text="def parse_headers")).to_have_count(2)
    page.get_by_role("link", name="moved here from http/client.py:13").click()
    expect(page.locator("#g4 .pointed del")).to_have_text("check_auth()")
    expect(page.locator(".pointed")).to_be_in_viewport()


def test_the_map_is_sized_by_lines_and_leads_into_the_change(visit):
    page = visit(*shop())
    tiles = {name: page.locator(f".tile[title^='{name}']") for name in ("api/orders.py", "uv.lock", "api/users.py")}
    areas = {name: (box := tile.bounding_box())["width"] * box["height"] for name, tile in tiles.items()}
    assert areas["api/orders.py"] / areas["uv.lock"] == pytest.approx(3, rel=0.1)
    expect(page.locator(".tile")).to_have_count(7)
    tiles["api/users.py"].click()  # All of this file is folded.
    expect(page.locator(".pointed")).to_have_text("owner = fetch_user(30)")
    expect(page.locator(".pointed")).to_be_in_viewport()


def test_a_notice_and_an_address_lead_to_the_line(visit):
    page = visit(*shop())
    page.get_by_role("link", name="api/orders.py:48").click()
    expect(page.locator(".pointed")).to_have_text("admin = load_user(3000)")
    expect(visit(*shop(), "#h13").locator(".pointed")).to_be_in_viewport()


def test_a_jump_far_into_what_is_not_drawn_lands_on_its_mark(visit):
    long = "wraps " * 90 + "\n"
    files = {
        f"f{n:03}.py": [Edit("", long * 3, n // 100 + 1), filler(9), Edit("", long, n // 100 + 1)] for n in range(300)
    }
    page = visit(*build(files, [("A", "close"), ("B", "close"), ("C", "close")]))
    page.click("#to-g3")
    page.get_by_role("navigation").get_by_role("button", name="f250.py").click()
    expect(page.locator(".file[aria-current]")).to_have_text("f250.py")
    expect(focused(page)).to_be_in_viewport()
    page.evaluate("location.hash = '#h301'")
    expect(card(page, "g2", "f150.py").locator(".pointed")).to_be_in_viewport()


def test_keys_move_fold_and_tick(visit):
    page = visit(*shop())
    for key, heading in [
        ("j", "retry.py"),
        ("j", "orders.py"),
        ("k", "retry.py"),
        ("n", "g2"),
        ("n", "g3"),
        ("p", "g2"),
    ]:
        page.keyboard.press(key)
        expect(focused(page)).to_contain_text(heading)
        expect(focused(page)).to_be_in_viewport()
    page.keyboard.press("j")
    page.keyboard.press("o")
    expect(focused(page)).to_have_attribute("aria-expanded", "false")
    page.keyboard.press("x")
    expect(card(page, "g2", "orders.py").get_by_role("checkbox")).to_be_checked()
    expect(focused(page)).to_contain_text("bin/run")
    page.keyboard.press("?")
    page.get_by_label("Use these keys").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("x")
    expect(card(page, "g2", "bin/run").get_by_role("checkbox")).not_to_be_checked()


def test_ticks_persist_and_follow_content(visit):
    page = visit(*shop())
    expect(page.locator("#left")).to_have_text("10 lines left")
    page.get_by_label("All of g1 seen").check()
    card(page, "g2", "orders.py").get_by_role("checkbox").check()
    page.reload()
    expect(page.locator("#left")).to_have_text("5 lines left")
    expect(page.locator("#to-g1")).to_contain_text("seen")
    expect(page.locator("#g1 .body")).to_be_hidden()

    later = [filler(9), Edit("", "class RetryPolicy:\n    attempts = 4\n"), filler(9), Edit("", "# Waits treble.\n", 2)]
    page = visit(*build({"http/retry.py": later}, [("Kept", "close"), ("Changed", "close")]))
    expect(page.get_by_label("All of g1 seen")).to_be_checked()
    expect(page.get_by_label("All of g2 seen")).not_to_be_checked()


def test_marks_start_as_ticks_and_equal_hunks_are_ticked_apart(visit):
    plan, texts = build({"a.py": [Edit("", "x\n"), filler(9), Edit("", "x\n", 2)]}, [("A", "close"), ("B", "close")])
    page = visit(plan, texts, state=ReviewState(frozenset({"h0"})))
    expect(page.locator("#left")).to_have_text("1 line left")
    page.get_by_label("All of g1 seen").uncheck()
    page.get_by_label("All of g2 seen").check()
    page.reload()
    expect(page.get_by_label("All of g1 seen")).not_to_be_checked()


def test_a_tick_does_not_pass_to_an_equal_hunk_that_is_new(visit):
    groups = [("A", "close"), ("B", "close")]
    visit(*build({"a.py": [filler(9), Edit("", "x\n")]}, groups[:1])).get_by_label("All of g1 seen").check()
    page = visit(*build({"a.py": [Edit("", "x\n"), filler(9), Edit("", "x\n", 2)]}, groups))
    expect(page.locator("#left")).to_have_text("2 lines left")


def test_what_is_read_keeps_its_colour_however_much_is_folded(visit, monkeypatch):
    monkeypatch.setitem(html.MOST_COLOURED_LINES, "skip", 0)
    fold = card(page := visit(*shop()), "g3", "orders.py").locator(".fold")
    fold.get_by_role("button").click()
    expect(fold.locator("ins .changed").first).to_have_text("load_user")
    expect(fold.locator(".code .number")).to_have_count(0)
    expect(page.locator("#g3 .code .number").first).to_be_visible()


def test_ticks_work_where_storage_is_refused(visit):
    visit.context.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})")
    page = visit(*shop())
    page.get_by_label("All of g1 seen").check()
    expect(page.locator("#left")).to_have_text("7 lines left")


def test_search_finds_folded_lines_paths_and_labels(visit):
    page = visit(*shop())
    page.keyboard.press("/")
    page.keyboard.type("guest = ")
    expect(page.locator("#found")).to_have_text("1 of 2")
    page.keyboard.press("Enter")
    expect(page.locator(".pointed")).to_have_text("guest = load_user(30)")
    expect(page.locator(".pointed")).to_be_in_viewport()
    assert page.evaluate("[...CSS.highlights.get('match')].join()") == "guest = "
    for query, found in [("util.py", "1 of 2"), ("retrypolicy().", "1 of 1"), ("GUEST", "No match")]:
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#found")).to_have_text(found)


def test_side_by_side_and_more_context(visit):
    page = visit(*shop())
    page.get_by_role("button", name="Side by side").click()
    page.reload()
    orders = card(page, "g3", "orders.py")
    row = orders.get_by_role("row").filter(has_text="buyer")
    expect(row.locator(".code")).to_have_text(["buyer = fetch_user(30)", "buyer = load_user(30)"])
    expect(orders.get_by_text("gap_20")).to_have_count(0)
    orders.get_by_role("button", name="More context").click()
    expect(orders.get_by_text("gap_20")).to_have_count(2)
    expect(orders.locator(".fold")).to_be_visible()


def test_the_theme_follows_the_system_until_it_is_chosen(visit):
    page = visit(*shop())
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_nothing_overflows_a_phone(visit):
    page = visit(*build({"deep/" * 30 + "a.py": [Edit("a\n", "b" * 500 + "\n")]}, [("Word" * 50, "close")]))
    page.keyboard.press("s")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(page.locator("table.unified")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_screen_reader_gets_landmarks_names_and_signs(visit):
    plan, texts = shop()
    alter(plan.source, pull_request=GITHUB)
    page = visit(plan, texts)
    expect(page.get_by_role("navigation", name="Groups in reading order").get_by_role("link")).to_have_count(5)
    expect(page.get_by_role("cell", name="added: class RetryPolicy:")).to_be_visible()
    for role in ("button", "link", "checkbox", "searchbox", "table"):
        assert page.get_by_role(role).count() == page.get_by_role(role, name=re.compile(r"\w")).count() > 0


def test_a_generated_file_too_long_for_the_page_says_where_to_see_it(visit, monkeypatch):
    monkeypatch.setattr(html, "MOST_GENERATED_LINES", 1)
    page = visit(*shop(), "#h13")
    expect(page.get_by_text("differential show --all g5")).to_be_visible()


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, tmp_path):
    file = tmp_path / "page.html"
    file.write_text(render_html(*shop()).replace("</body>", "<script>document.title = 'ran'</script>"), "utf-8")
    page = browser.new_page()
    page.goto(file.as_uri())
    assert page.title() == "Reading plan: main...HEAD"


def test_an_empty_change(visit):
    expect(visit(*build({}, ())).get_by_role("heading", level=1)).to_contain_text("no changes")
