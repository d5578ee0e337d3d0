"""The reader's place on the page, and the keys, in Chromium."""

import pytest
from playwright.sync_api import expect

from differential.config.keys import ACTIONS
from tests.support import alter
from tests.views.sample import Edit, build, filler, shop

BARS = 48 + 38  # The toolbar, and a card's sticky heading.
SKIM = [("Everything", "skim")]  # A close group folds nothing.


def settle(page):
    page.evaluate("new Promise((done) => { const next = () => requestAnimationFrame(holding ? next : done); next() })")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def code(page, text):
    return page.locator("td.code").filter(has_text=text).last


def top(locator):
    return locator.evaluate("(node) => node.getBoundingClientRect().top")


def scroll(locator, to, edge="top"):
    locator.evaluate(
        "(node, [edge, to]) => hold(node, () => to - (edge === 'top' ? 0 : node.offsetHeight))", [edge, to]
    )
    settle(locator.page)


def is_uncovered(locator):
    return locator.evaluate(
        """(node) => {
            const { left, top, height } = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(left + 20, top + height / 2));
        }"""
    )


def long_change():
    """Three files of several screens each, and a move from the first to the last."""

    def edits(name):
        pairs = ([filler(30, f"{name}{n}"), Edit(f"{name}_old_{n}()\n" * 4, f"{name}_new_{n}()\n")] for n in range(8))
        return [part for pair in pairs for part in pair]

    start, end = Edit("go()\n", "", name="from", moved_with="to"), Edit("", "go()\n", name="to", moved_with="from")
    return build({"a.py": [start, *edits("a")], "b.py": edits("b"), "c.py": [*edits("c"), filler(9), end]})


def test_back_and_forward_return_to_where_one_was(visit):
    page = visit(*long_change())
    page.click("#to-g1")
    settle(page)
    moved = page.get_by_role("link", name="moved here from")
    press(page, "G")
    scroll(moved, 400)
    moved.click()
    expect(page.locator(".pointed del")).to_be_in_viewport()
    page.go_back()
    expect(moved).to_be_in_viewport()
    settle(page)
    assert top(moved) == pytest.approx(400, abs=2)
    page.go_forward()
    expect(page.locator(".pointed del")).to_be_in_viewport()
    press(page, "Backspace")
    expect(moved).to_be_in_viewport()


def test_a_change_of_view_or_context_and_a_reload_keep_the_line(visit):
    page = visit(*long_change(), "#g1")
    press(page, "j", "j")
    line = code(page, "b5_29 =")
    scroll(line, BARS - 2)
    for act in ("s", "+", "reload", "S", "-", "s"):
        page.reload() if act == "reload" else press(page, act)
        settle(page)
        assert top(line) == pytest.approx(BARS - 2, abs=2), act
        expect(page.get_by_role("button", name="Less context")).to_have_count(int(act in ("+", "reload", "S")))


@pytest.mark.parametrize("below", [0, 60])
def test_a_fold_is_reached_with_its_exemplar_in_view(visit, below):
    """With `below`, the exemplar's block goes on for more than a screen."""
    files = {
        "a.py": [Edit("", filler(60, "above")), Edit("f()\n", "g()\n", name="first"), Edit("", filler(below) + "x\n")],
        "b.py": [Edit("f()\n", "g()\n", repeats="first")],
    }
    page = visit(*build(files, SKIM))
    press(page, "j", "j")
    assert is_uncovered(page.get_by_role("button", name="1 repeat of"))
    assert is_uncovered(code(page, "f()"))
    assert is_uncovered(code(page, "g()"))


def test_x_ticks_the_file_that_is_marked_as_current(visit):
    page = visit(*long_change())
    press(page, "j")
    scroll(page.locator(".card").first, 48 + 6, "bottom")
    expect(page.locator(".card.current .path")).to_have_text("b.py")
    expect(page.locator(".file[aria-current]")).to_have_text("b.py")
    press(page, "x")
    expect(page.locator(".card.seen .path")).to_have_text("b.py")
    expect(page.locator(".card.current .path")).to_have_text("c.py")


def test_space_scrolls_unless_tab_led_to_a_control(visit):
    page = visit(*long_change())
    for reach in (lambda: press(page, "j"), page.get_by_role("button", name="Dark").click):
        reach()
        before = top(page.locator(".card").first)
        press(page, "Space")
        assert 500 < before - top(page.locator(".card").first) < 800 - BARS
    expect(page.locator(".card.closed")).to_have_count(0)
    press(page, "j", "Tab", "Tab", "Space")
    expect(page.locator(".card.seen")).to_have_count(1)


@pytest.mark.parametrize("why", ["repeat", "removal"])
def test_the_sticky_bar_names_the_file_on_screen_inside_a_fold(visit, why):
    """A fold holds a list of repeats, or a card for each file."""
    plan, texts = build(
        {
            "a.py": [Edit("f()\n", "g()\n", name="first")],
            "b.py": [Edit(filler(90, "gone"), "", repeats="first")],
        },
        SKIM,
    )
    alter(plan.hunks[1], why=why)
    page = visit(plan, texts, "#h1")
    settle(page)
    scroll(code(page, "gone_40 ="), 300)
    page.reload()  # The fold is open again.
    settle(page)
    bar = page.evaluate("document.elementFromPoint(700, 66).closest('header').textContent")
    expect(page.locator(".fold").get_by_text("gone_40 =")).to_be_in_viewport()
    assert "b.py" in bar
    assert "a.py" not in bar


def test_the_keys_are_those_of_the_terminal_reviewer(visit):
    page = visit(*shop())

    def act(name):
        press(page, ACTIONS[name].keys.split()[0].replace("escape", "Escape"))

    current, seen = page.locator(".current"), page.locator(".card.seen")
    act("next_block")
    act("next_block")
    expect(current).to_contain_text("orders.py")
    act("more_context")
    expect(current.get_by_role("button", name="Less context")).to_be_visible()
    act("less_context")
    expect(current.get_by_role("button", name="More context")).to_be_visible()
    act("mark_group")
    expect(seen).to_have_count(3)
    act("undo")
    expect(seen).to_have_count(0)
    act("previous_block")
    act("mark")
    act("top")
    act("next_unread")
    expect(current).to_contain_text("orders.py")
    act("hide_sidebar")
    expect(page.locator("#contents")).to_be_hidden()
    act("notices")
    expect(page.locator(".notices")).to_be_in_viewport()

    page.get_by_role("searchbox").fill("guest")
    expect(page.locator("#found")).to_have_text("1 of 2")
    page.get_by_role("searchbox").blur()
    act("next_match")
    expect(page.locator("#found")).to_have_text("2 of 2")
    act("previous_match")
    expect(page.locator("#found")).to_have_text("1 of 2")
    act("close")
    act("next_group")
    expect(page.locator("#to-g4")).to_have_attribute("aria-current", "location")
