"""The reader's place on the page, and the keys, in Chromium."""

import pytest
from playwright.sync_api import expect

from differential.config.keys import ACTIONS
from tests.support import alter
from tests.views.browsing import BARS, card, code, current, cursor, is_painted, press, scroll, settle, top
from tests.views.sample import Edit, build, filler, shop

SKIM = [("Everything", "skim")]  # A close group folds nothing.


def long_change():
    """Three files of several screens each, and a move from the first to the last."""

    def edits(name):
        pairs = ([filler(30, f"{name}{n}"), Edit(f"{name}_old_{n}()\n" * 4, f"{name}_new_{n}()\n")] for n in range(8))
        return [part for pair in pairs for part in pair]

    start, end = Edit("go()\n", "", name="from", moved_with="to"), Edit("", "go()\n", name="to", moved_with="from")
    return build({"a.py": [start, *edits("a")], "b.py": edits("b"), "c.py": [*edits("c"), filler(9), end]})


def test_back_and_forward_return_to_where_one_was(visit):
    page = visit(*long_change(), "#g1")
    moved = page.get_by_role("link", name="moved here from")
    press(page, "G")
    scroll(moved, 400)
    moved.click()
    expect(page.locator(".cursor del")).to_be_in_viewport()
    page.go_back()
    expect(moved).to_be_in_viewport()
    settle(page)
    assert top(moved) == pytest.approx(400, abs=2)
    page.go_forward()
    expect(page.locator(".cursor del")).to_be_in_viewport()
    press(page, "Backspace")
    expect(moved).to_be_in_viewport()


def test_a_change_of_view_or_context_and_a_reload_keep_the_line(visit):
    page = visit(*long_change(), "#h14")
    line = code(page, "b5_29 =")
    scroll(line, BARS - 2)
    press(page, "k")
    scroll(line, BARS + 30)
    for act in ("s", "+", "reload", "S", "f", "-", "s"):
        page.reload() if act == "reload" else press(page, act)
        settle(page)
        assert top(line) == pytest.approx(BARS + 30, abs=2), act
        expect(page.get_by_role("button", name="Less context")).to_have_count(int(act in ("+", "reload", "S", "f")))


def test_a_jump_far_into_what_is_not_drawn_lands_on_its_mark(visit):
    long = "wraps " * 90 + "\n"
    files = {
        f"f{n:03}.py": [Edit("", long * 3, n // 100 + 1), filler(9), Edit("", long, n // 100 + 1)] for n in range(300)
    }
    page = visit(*build(files, [("A", "close"), ("B", "close"), ("C", "close")]))
    page.click("#to-g3")
    page.get_by_role("navigation").get_by_role("button", name="f250.py").click()
    expect(page.locator(".node[aria-current]")).to_contain_text("f250.py")
    assert is_painted(card(page, "g3", "f250.py").locator("td.code").first)
    page.evaluate("location.hash = '#h301'")
    assert is_painted(card(page, "g2", "f150.py").locator(".cursor"))


@pytest.mark.parametrize("below", [0, 60])
def test_a_fold_is_reached_with_its_exemplar_in_view(visit, below):
    """With `below`, the exemplar's block goes on for more than a screen."""
    files = {
        "a.py": [Edit("", filler(60, "above")), Edit("f()\n", "g()\n", name="first"), Edit("", filler(below) + "x\n")],
        "b.py": [Edit("f()\n", "g()\n", repeats="first")],
    }
    page = visit(*build(files, SKIM))
    press(page, "]", "]")
    assert is_painted(page.get_by_role("button", name="1 repeat"))
    if below:
        press(page, "m")
    for text in ("f()", "g()"):
        assert is_painted(code(page, text, "#dock" if below else "#groups"))


@pytest.mark.parametrize("by_mouse", [False, True])
def test_a_repeat_far_down_its_list_shows_its_own_exemplar_whole(visit, by_mouse):
    long = Edit("old()\n", filler(10, "second"), name="second", listed=True)
    files = {"a.py": [Edit("f()\n", "g()\n", name="first", listed=True), filler(20), long]}
    files |= {f"b{n:02}.py": [Edit("f()\n", "g()\n", repeats="first")] for n in range(60)}
    files["c.py"] = [Edit("old()\n", "last()\n", repeats="second")]
    plan, texts = build(files, SKIM)
    alter(plan.hunks[-1], shown_by=("h1", "h0"))
    page = visit(plan, texts, f"#{plan.hunks[-1].id}")
    if by_mouse:
        current(page).get_by_role("button", name="Exemplar").click()
    else:
        press(page, "m")
    assert is_painted(code(page, "second_0", "#dock"))
    assert is_painted(code(page, "last()"))
    expect(code(page, "second_9", "#dock")).to_be_visible()


def test_n_then_x_ticks_one_block(visit):
    page = visit(*long_change())
    press(page, "n", "x")
    expect(page.locator(".block.seen")).to_have_count(1)
    expect(current(page)).to_contain_text("a_new_0")


def test_x_ticks_the_block_that_is_marked_as_current(visit):
    page = visit(*long_change())
    press(page, "n")
    scroll(page.locator(".card").first, 48 + 6, "bottom")
    expect(current(page)).to_contain_text("b_new_0")
    expect(page.locator(".node[aria-current]")).to_contain_text("b.py")
    press(page, "x")
    expect(page.locator(".block.seen")).to_contain_text("b_new_0")
    expect(current(page)).to_contain_text("b_new_1")


def test_keys_at_the_end_leave_the_last_blocks_alone(visit):
    page = visit(*build({f"m{n}.py": [Edit("a\n", f"b{n}\n")] for n in range(12)}))
    press(page, "n", *"x" * 12)
    expect(page.locator("#map li > .seen")).to_have_count(1)
    for key in "xXjx":
        press(page, key)
        expect(page.locator("#left")).to_have_text("Nothing left to read")
        assert is_painted(page.locator("#end-title"))


def test_x_says_if_the_end_was_never_on_the_screen(visit):
    page = visit(*build({"a.py": [Edit("", filler(90))], "b.py": [Edit("", "b\n")]}))
    press(page, "n", "x")
    expect(page.locator("#said")).to_contain_text("its end had not been on the screen")
    page.locator("#said").get_by_role("button", name="Undo").click()
    expect(page.locator(".block.seen")).to_have_count(0)
    settle(page)
    press(page, "Space", "Space", "x")
    expect(page.locator("#said")).to_contain_text("Marked 90 lines")


def test_j_and_k_go_by_a_line_and_c_says_what_it_needs(visit):
    page = visit(*long_change())
    press(page, "n", "]", "j", "j")
    expect(cursor(page)).to_contain_text("a0_28")
    press(page, "k")
    expect(cursor(page)).to_contain_text("a0_27")
    for _ in range(50):
        page.keyboard.press("j")
    expect(cursor(page)).to_contain_text("a4_29")
    assert is_painted(cursor(page))
    press(page, "c")
    expect(page.locator("#said")).to_contain_text("review --web")
    expect(page.get_by_role("button", name="Less context")).to_have_count(0)


def test_space_scrolls_unless_tab_led_to_a_control(visit):
    page = visit(*long_change())
    for reach in (lambda: press(page, "n"), page.get_by_role("button", name="Tree").click):
        reach()
        before = top(page.locator(".card").first)
        press(page, "Space")
        assert 500 < before - top(page.locator(".card").first) < 800 - BARS
    expect(page.locator(".closed")).to_have_count(0)
    press(page, "]")
    while page.evaluate("document.activeElement.type") != "checkbox":
        press(page, "Tab")
    press(page, "Space")
    expect(page.locator(".block.seen")).to_have_count(1)


@pytest.mark.parametrize("why", ["repeat", "removal"])
def test_a_reload_inside_a_fold_paints_the_line_under_its_files_name(visit, why):
    """A fold holds a list of repeats, or a card for each file."""
    files = {"a.py": [Edit("f()\n", "g()\n", name="first")]}
    files |= {f"b{n:02}.py": [Edit(filler(90, f"gone{n}"), "", repeats="first")] for n in range(30)}
    plan, texts = build(files, SKIM)
    for hunk in plan.hunks[1:]:
        alter(hunk, why=why)
    page = visit(plan, texts, "#h25")
    scroll(code(page, "gone24_40 ="), 300)
    page.reload()
    assert is_painted(code(page, "gone24_40 ="))
    bars = "[66, 100].map((y) => document.elementFromPoint(700, y).closest('header, .scope').textContent).join()"
    assert "b24.py" in page.evaluate(bars)
    assert "a.py" not in page.evaluate(bars)


def test_the_keys_are_those_of_the_terminal_reviewer(visit):
    page = visit(*shop())

    def act(*names):
        press(page, *(ACTIONS[name].keys.split()[0].replace("escape", "Escape") for name in names))

    here, seen = page.locator(".card.current"), page.locator(".card.seen")
    act("next_block", "next_block")
    expect(here).to_contain_text("orders.py")
    act("more_context")
    expect(here.get_by_role("button", name="Less context")).to_be_visible()
    act("less_context")
    expect(here.get_by_role("button", name="Less context")).to_be_hidden()
    act("open")
    expect(here).to_contain_class("closed")
    act("mark_group")
    expect(seen).to_have_count(3)
    act("undo")
    expect(seen).to_have_count(0)
    act("previous_group", "mark", "top", "next_unread")
    expect(here).to_contain_text("orders.py")
    act("next_group")
    expect(page.locator("#to-g3")).to_have_attribute("aria-current", "location")
    act("hide_sidebar")
    expect(page.locator("#contents")).to_be_hidden()
    act("notices")
    expect(page.locator("#places li")).to_have_count(3)
    act("close", "help")
    expect(page.locator("[data-key=mark] kbd")).to_have_text("x")
    expect(page.locator("[data-key=comment]")).to_have_count(0)
