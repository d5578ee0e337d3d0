"""What the offline page draws, and its ticks, in Chromium."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from differential.cli.session import last_review
from differential.model.plan import Annotation, Check
from differential.model.review import ReviewState
from differential.views import page_data
from differential.views.html import render_html
from tests.review.support import QuickRepo
from tests.review.test_rounds import FILE, edited
from tests.support import alter
from tests.views.browsing import card, choose, code, current, cursor, is_painted, press
from tests.views.sample import GITHUB, Edit, build, filler, shop


def test_groups_in_order_with_changed_words_and_syntax(visit):
    plan, texts = shop()
    page = visit(plan, texts)
    expect(page.locator(".group h2")).to_have_text([f"{group.id} {group.label}" for group in plan.groups])
    orders = card(page, "g2", "orders.py")
    expect(orders.locator(".code:not(.aside) ins .changed")).to_have_text(["load_user", "3000"])
    expect(orders.locator("tr.notice")).to_have_text("also changes 30 → 3000")
    expect(orders.locator(".code.aside.added")).to_have_text("seller = load_user(30)")
    expect(page.locator("#g1 .keyword").first).to_have_text("class")
    assert "after g1" not in page.inner_text("main")


def test_repeats_are_folded_beside_their_exemplar(visit):
    fold = card(visit(*shop()), "g3", "orders.py").locator(".fold")
    button = fold.get_by_role("button", name="3 repeats")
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
    expect(listed.locator(".scope .heading")).to_have_text([f"m{n}.pyrun" for n in range(4)])
    expect(listed.locator(".code.same")).to_have_count(0)
    listed.get_by_role("button", name="More context").first.click()
    expect(listed.locator(".code.same")).to_have_count(3)
    press(page, "g", "n", "x")
    expect(page.locator("#left")).to_have_text("Nothing left to read")


def test_a_move_shows_both_ends_and_a_landing_leads_to_its_old_end(visit):
    page = visit(*shop())
    page.get_by_role("button", name="moved unchanged from http/client.py to http/util.py").click()
    expect(page.locator("#g4 :is(del, ins)", has_text="def parse_headers")).to_have_count(2)
    page.get_by_role("link", name="moved here from http/client.py:13").click()
    expect(page.locator("#g4 .cursor del")).to_have_text("check_auth()")
    assert is_painted(cursor(page))


def test_the_overview_has_the_authors_words_the_checks_and_the_models_summary(visit):
    plan, texts = shop(backend="work")
    checks = [Check("lint", "failed", "https://ci.example/1?job=2"), Check("unit", "passed", "javascript:alert(1)")]
    description = "Calls drop now and then.\n\n" + "".join(f"- Point {number}\n" for number in range(20))
    alter(plan.source, pull_request=replace(GITHUB))
    alter(plan.source.pull_request, title="Retry calls", description=description, checks=checks)
    alter(plan, summary="It retries.")
    alter(plan.groups[0], check="Is a POST repeated?")
    page = visit(plan, texts)
    for words in ('"Retry calls"', "Calls drop now and then.", "The model's summary (work): It retries."):
        expect(page.get_by_text(words)).to_be_in_viewport()
    expect(page.get_by_text("Point 19")).to_be_hidden()
    page.get_by_text("Read the rest").click()
    expect(page.get_by_text("Point 19")).to_be_visible()
    page.get_by_text("checks: 1 passed, lint failed").click()
    expect(page.locator(".checks a")).to_have_attribute("href", "https://ci.example/1?job=2")
    expect(page.locator("#g1 > header")).to_contain_text("Is a POST repeated?")


def test_the_tree_leads_to_declarations_their_callers_and_their_tests(visit, tmp_path):
    before = {
        "pay.py": "def charge(order):\n    return order.total\n",
        "shop.py": "from pay import charge\n\n\ndef checkout(order):\n    return charge(order)\n",
        "tests/test_pay.py": "from pay import charge\n\n\ndef test_charge():\n    assert charge(ORDER)\n",
    }
    after = {
        "pay.py": "def charge(order):\n    return with_tax(order)\n\n\ndef with_tax(it):\n    return it.total * 1.2\n",
        "tests/test_pay.py": before["tests/test_pay.py"] + "\n\ndef test_tax():\n    assert charge(ORDER) == 12\n",
    }
    repo = QuickRepo.create(tmp_path / "repo").change(before, after)
    page = visit.written(repo.run("plan", "--format", "html").stdout)
    charge = page.locator("#map li", has=page.locator("> .node", has_text="charge"))
    expect(charge.locator("ul .declaration")).to_have_text("+with_tax")
    expect(page.locator("#map h2")).to_have_text(["Read closely", "Tests"])

    charge.get_by_role("button", name="1 other caller").click()
    assert is_painted(code(page, "return charge(order)", "#dock"))
    charge.get_by_role("button", name="2 tests").first.click()
    page.locator("#places").get_by_role("button", name="test_tax").click()
    assert is_painted(code(page, "def test_tax", "#dock"))
    press(page, "Backspace")
    expect(page.locator("#dock-title")).to_contain_text("1 other caller")

    charge.get_by_role("button", name="with_tax").click()
    expect(current(page)).to_contain_text("def with_tax")
    expect(page.locator("#dock")).to_be_hidden()
    press(page, "x")
    expect(page.locator("#contents .node.seen", has_text="with_tax")).to_be_visible()


def test_annotations_stand_at_their_lines_and_can_be_listed_and_stepped_through(visit):
    plan, texts = shop()
    annotations = [
        Annotation("ruff", "error", "api/orders.py", 48, 48, "<b>F821</b> undefined name"),
        Annotation("work", "warning", "http/retry.py", 2, 2, "Four attempts?"),
        Annotation("coverage", "uncovered", "http/retry.py", 1, 2, ""),
    ]
    alter(plan, annotations=annotations)
    page = visit(plan, texts)
    expect(page.locator("#g1 td.uncovered")).to_have_text(["1", "2"])
    expect(page.locator("tr:has-text('attempts = 4') + .notes")).to_have_text("workFour attempts?")
    for key, words in [("}", "Four attempts?"), ("}", "<b>F821</b>"), ("}", "Four attempts?"), ("{", "<b>F821</b>")]:
        press(page, key)
        expect(cursor(page)).to_contain_text(words)
        assert is_painted(cursor(page))
    page.get_by_role("button", name="Annotations 2").click()
    expect(page.locator("#places .name")).to_have_text(["ruff: <b>F821</b> undefined name", "work: Four attempts?"])
    assert is_painted(page.locator("#dock .annotation"))


def test_a_second_round_has_the_amendment_the_comments_and_what_was_withdrawn(visit, tmp_path):
    repo = QuickRepo.create(tmp_path / "repo").change({"keep.txt": "keep\n"}, {"a.py": FILE, "b.py": "import os\n"})
    repo.plan()
    repo.run("comment", "a.py:34", "-m", "<b>Why?</b>")
    repo.run("comment", "a.py:300", "-m", "On a line that is seen")
    repo.mark("--all")
    repo.amend({"a.py": edited(FILE, 3), "b.py": None})
    repo.plan()
    review = last_review(repo.path)
    page = visit(review.plan, review.texts, state=review.state)
    expect(page.locator("#left")).to_have_text("3 lines left")
    expect(page.locator("#withdrawn del")).to_have_text("import os")
    amended = card(page, "g1", "a.py")
    expect(amended.locator(".block > table > tbody > .line del")).to_contain_text("compute_3_2")
    expect(amended.locator(".said .prose")).to_have_text("<b>Why?</b>")
    expect(page.locator(".fold.closed").get_by_text("On a line that is seen")).to_be_visible()
    press(page, "C")
    expect(page.locator("#dock .thread")).to_have_count(2)


def test_ticks_persist_and_follow_content(visit):
    page = visit(*shop())
    expect(page.locator("#left")).to_have_text("10 lines left")
    page.get_by_label("All of g1 seen").check()
    card(page, "g2", "orders.py").get_by_role("checkbox").check()
    page.reload()
    expect(page.locator("#left")).to_have_text("5 lines left")
    expect(page.locator("#to-g1")).to_have_class("seen")
    expect(page.locator("#g1 .card")).to_contain_class("closed")

    later = [filler(9), Edit("", "class RetryPolicy:\n    attempts = 4\n"), filler(9), Edit("", "# Waits treble.\n", 2)]
    page = visit(*build({"http/retry.py": later}, [("Kept", "close"), ("Changed", "close")]))
    expect(page.get_by_label("All of g1 seen")).to_be_checked()
    expect(page.get_by_label("All of g2 seen")).not_to_be_checked()


def test_ticks_belong_to_one_repository(visit, tmp_path):
    repos = [QuickRepo.create(tmp_path / name).change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"}) for name in "xy"]
    own, other = (repo.run("plan", "--format", "html").stdout for repo in repos)
    visit.written(own).get_by_label("All of g1 seen").check()
    expect(visit.written(own).get_by_label("All of g1 seen")).to_be_checked()
    expect(visit.written(other).get_by_label("All of g1 seen")).not_to_be_checked()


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


def test_ticks_work_where_storage_is_refused(visit):
    visit.context.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})")
    page = visit(*shop())
    page.get_by_label("All of g1 seen").check()
    expect(page.locator("#left")).to_have_text("7 lines left")


def test_what_is_read_keeps_its_colour_however_much_is_folded(visit, monkeypatch):
    monkeypatch.setitem(page_data.MOST_COLOURED_LINES, "skip", 0)
    fold = card(page := visit(*shop()), "g3", "orders.py").locator(".fold")
    fold.get_by_role("button", name="3 repeats").click()
    expect(fold.locator("ins .changed").first).to_have_text("load_user")
    expect(fold.locator(".code .number")).to_have_count(0)
    expect(page.locator("#g3 .code .number").first).to_be_visible()


def test_side_by_side_and_more_context(visit):
    page = visit(*shop())
    choose(page, "Side by side")
    page.reload()
    orders = card(page, "g3", "orders.py")
    row = orders.get_by_role("row").filter(has_text="buyer")
    expect(row.locator(".code")).to_have_text(["buyer = fetch_user(30)", "buyer = load_user(30)"])
    expect(orders.get_by_text("gap_20")).to_have_count(0)
    orders.get_by_role("button", name="More lines below").click()
    expect(orders.get_by_text("gap_20")).to_have_count(2)
    expect(orders.get_by_text("keep_0")).to_have_count(0)
    orders.get_by_role("button", name="Less context").click()
    expect(orders.get_by_text("gap_20")).to_have_count(0)


def test_context_stops_at_the_next_block(visit):
    page = visit(*build({"a.py": [Edit("a\n", "b\n"), filler(12), Edit("c\n", "d\n")]}))
    press(page, "n", "+", "]", "+")
    expect(page.locator(".code.same")).to_have_text(filler(12).splitlines())


def test_file_order_and_the_list_of_files(visit):
    page = visit(*shop())
    press(page, "f", "F")
    paths = ["api/orders.py", "bin/run", "http/client.py", "http/retry.py"]
    assert list(dict.fromkeys(page.locator("#by-file > .card > header .path").all_text_contents())) == paths
    page.locator("#files").get_by_role("button", name="retry.py").click()
    press(page, "x")
    expect(page.locator("#files .seen")).to_have_text("retry.py")
    page.locator("#files").get_by_role("button", name="users.py").click()  # All of this file is folded.
    assert is_painted(code(page, "owner = fetch_user(30)"))
    press(page, "f")
    expect(page.get_by_label("All of g1 seen")).to_be_checked()


def test_the_theme_follows_the_system_until_it_is_chosen(visit):
    page = visit(*shop())
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    choose(page, "Dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_it_is_usable_at_320_pixels_and_with_keys_off(visit):
    page = visit(*build({"deep/" * 30 + "a.py": [Edit("a\n", "b" * 500 + "\n")]}, [("Word" * 50, "close")]))
    press(page, "s")
    page.set_viewport_size({"width": 320, "height": 600})
    expect(page.locator("table.unified")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.get_by_role("searchbox").bounding_box()["width"] > 100
    for is_on in (False, True):
        page.get_by_role("button", name="Keys").click()
        page.get_by_label("Use these keys").set_checked(is_on)
        page.get_by_role("button", name="Close").click()
        page.get_by_role("button", name="Sidebar").click()
        page.click("#to-g1")
        assert is_painted(page.locator("td.code.removed"))
        press(page, "x")
        expect(page.get_by_label("All of g1 seen")).to_be_checked(checked=is_on)


def test_a_long_name_is_never_cut_off_and_breaks_only_if_no_row_holds_it(visit, tmp_path):
    name = "retry_when_the_carrier_drops_a_safe_call"
    repo = QuickRepo.create(tmp_path / "repo").change({"a.py": ""}, {"b.py": f"def {name}():\n    pass\n"})
    page = visit.written(repo.run("plan", "--format", "html").stdout)
    for place, is_broken in ("#sidebar", True), ("#map", False):
        word = page.locator(place).get_by_text(name).last
        assert word.evaluate("(node) => node.parentElement.scrollWidth <= node.parentElement.clientWidth")
        assert (word.bounding_box()["height"] > 28) == is_broken


def test_a_screen_reader_gets_landmarks_names_and_signs(visit):
    plan, texts = shop()
    alter(plan.source, pull_request=GITHUB)
    page = visit(plan, texts)
    expect(page.get_by_role("navigation", name="Groups in reading order").get_by_role("link")).to_have_count(5)
    expect(page.get_by_role("cell", name="added: class RetryPolicy:")).to_be_visible()
    for role in ("button", "link", "checkbox", "searchbox", "table"):
        assert page.get_by_role(role).count() == page.get_by_role(role, name=re.compile(r"\w")).count() > 0


def test_a_generated_file_too_long_for_the_page_says_where_to_see_it(visit, monkeypatch):
    monkeypatch.setattr(page_data, "MOST_GENERATED_LINES", 1)
    page = visit(*shop(), "#h13")
    expect(page.get_by_text("differential show --all g5")).to_be_visible()


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, tmp_path):
    file = tmp_path / "page.html"
    file.write_text(render_html(*shop()).replace("</body>", "<script>document.title = 'ran'</script>"), "utf-8")
    page = browser.new_page()
    page.goto(file.as_uri())
    assert page.title() == "Reading plan: main...HEAD"


def test_an_empty_change(visit):
    page = visit(*build({}, ()))
    press(page, "j", "n", "x", "]", "f")
    expect(page.get_by_role("heading", level=1)).to_contain_text("no changes")
