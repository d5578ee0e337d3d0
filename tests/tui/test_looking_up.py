"""The overview, the sidebar, file order, and the way from a name to its definition, callers and tests."""

import re

import pytest

from tests.tui.driving import SMALL, WIDE, in_a_loop, reviewing, stored

CLIENT = """from shop.money import rounded


class Client:
    def send(self, order):
        total = order.total
        return post(total{})


def post(amount):
    return amount
"""
IMPORT = "from shop.client import Client\n\n\n"
AROUND = {
    "shop/__init__.py": "",
    "shop/money.py": "def cents(x):\n    return x * 100\n\n\ndef rounded(amount):\n    return cents(amount) // 100\n",
    "shop/fake.py": IMPORT + "class Fake(Client):\n    def send(self, order):\n        return 'faked'\n",
    "shop/cart.py": IMPORT + "def check_out(client: Client, order):\n    client.send(order)\n",
    "shop/web.py": "from shop.cart import check_out\n\n\ndef view(request):\n    check_out(request.client, None)\n",
    "shop/mail.py": "def notify(anything):\n    anything.send('done')\n",
    "tests/test_client.py": IMPORT + "def test_it_sends():\n    sent = Client().send(None)\n    assert sent == 7\n",
}


@pytest.fixture
def shop(repo):
    repo.commit({**AROUND, "shop/client.py": CLIENT.format("")}, "Start")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit({"shop/client.py": CLIENT.format(" + rounded(order.tip)")}, "Send the tip\n\nDrivers asked for it.")
    return repo


@in_a_loop
async def test_only_the_first_time_it_opens_on_the_overview_whose_rows_lead_to_the_code(demo):
    async with reviewing(demo, SMALL, keeps_overview=True) as s:
        assert "━━ Overview" in s.screen and "q quit" in s.footer
        await s.go_to("+ RetryPolicy")
        await s.press("enter")
        assert "class RetryPolicy" in s.diff and "Overview" not in s.screen
        await s.press("backspace")
        assert "+ RetryPolicy" in s.cursor
        await s.press("enter")
    async with reviewing(demo, SMALL, keeps_overview=True) as s:
        assert "Overview" not in s.screen and "class RetryPolicy" in s.diff


@pytest.mark.parametrize("key", ["enter", "x", "]", "n", ".", "escape"])
@in_a_loop
async def test_every_way_on_from_the_overview_starts_at_the_first_block_and_marks_nothing(demo, key):
    async with reviewing(demo, SMALL, keeps_overview=True) as s:
        await s.press(key)
        assert "parcel/api/orders.py:26" in s.cursor and not stored(demo).seen


@in_a_loop
async def test_the_overview_has_the_message_and_a_declaration_there_has_its_callers(shop):
    async with reviewing(shop, keeps_overview=True) as s:
        assert "Drivers asked for it." in s.screen
        await s.go_to("~ Client.send")
        await s.press("U")
        assert "Callers of Client.send" in s.screen
        await s.press("?", "q")
        assert "~ Client.send" in s.cursor and "q quit" in s.footer


@in_a_loop
async def test_definitions_lead_through_files_outside_the_change_and_back_a_step_at_a_time(shop):
    async with reviewing(shop) as s:
        await s.go_to("rounded(order")
        before = s.diff
        await s.type("/rounded", "enter", "escape", "d")
        assert "shop/money.py:5" in s.diff and "def rounded" in s.cursor
        await s.press("j", "d")
        assert "def cents" in s.cursor
        await s.press("backspace")
        assert "return cents(amount)" in s.cursor
        await s.press("backspace")
        assert s.diff == before


@in_a_loop
async def test_callers_have_overrides_and_doubts_and_lead_up_to_their_own_callers(shop):
    async with reviewing(shop, (130, 60)) as s:
        await s.press("U")
        assert "Callers of Client.send: 1 unchanged override, 1 unchanged, 1 in tests, maybe 1 more" in s.diff
        assert re.search(r"fake.py:5 · Fake.send · unchanged override.*return 'faked'", s.diff, re.DOTALL)
        await s.press("]")
        assert "shop/cart.py:5 · check_out" in s.cursor
        await s.press("U")
        assert "Callers of check_out: 1 unchanged" in s.diff and "check_out(request.client" in s.cursor
        await s.type("cPass the tip.", "ctrl+s")
        await s.press("backspace", "[", "enter")
        assert "class Fake(Client)" in s.diff and "def send" in s.cursor
        await s.press("escape", "backspace")
        assert "Callers" not in s.diff
    assert [(each.path, each.line) for each in stored(shop).comments] == [("shop/web.py", 5)]


@in_a_loop
async def test_a_search_of_the_repository_has_what_could_not_be_resolved_and_files_of_any_kind(shop):
    shop.write({"notes.txt": "We send at noon, and resend at one.\n"})
    async with reviewing(shop, (130, 70)) as s:
        await s.press("U")
        await s.press("*", "enter")
        assert "Mentions of send: 6 in 6 files" in s.diff and "anything.send('done')" in s.diff
        await s.press("*", "ctrl+u")
        await s.type("at noon", "enter")
        assert "Mentions of at noon: 1 in 1 file" in s.diff and "We send at noon" in s.cursor
        await s.press("d")
        assert "No name here could be resolved" in s.footer
        await s.press("*", "tab", "tab", "tab", "tab", "enter")
        assert "Mentions of noon: 1" in s.diff


@in_a_loop
async def test_a_changed_override_leads_to_its_base_among_whose_callers_it_is_changed(shop):
    shop.commit({"shop/fake.py": AROUND["shop/fake.py"].replace("faked", "sent")})
    async with reviewing(shop) as s:
        await s.go_to("class Fake")
        await s.press("j", "d")
        assert "Definition of Client.send" in s.diff
        await s.press("backspace", "U")
        await s.press("l")
        assert "Callers of Client.send: 1 changed override, 1 unchanged," in s.diff


@in_a_loop
async def test_a_look_up_goes_through_the_names_of_its_line_and_ends_with_what_holds_it(shop):
    async with reviewing(shop) as s:
        await s.go_to("order.tip")
        await s.press("T")
        assert "Tests of post: none found" in s.diff and "l rounded" in s.footer
        await s.press("l", "l")
        assert "Tests of Client.send: 1 unchanged" in s.diff and "assert sent == 7" in s.diff
        await s.press("backspace")
        assert "Tests of" not in s.diff and "order.tip" in s.cursor


@in_a_loop
async def test_what_was_removed_has_its_callers_in_the_base(repo):
    main = "from lib import old\n\n\ndef main():\n    old(1)\n"
    repo.change({"lib.py": "def old(x):\n    return x\n", "main.py": main}, {"lib.py": "LIMIT = 3\n"})
    async with reviewing(repo) as s:
        await s.go_to("def old")
        await s.press("U")
        assert "Callers of old in the base: 1 unchanged" in s.diff and "old(1)" in s.cursor


@in_a_loop
async def test_the_sidebar_has_the_tree_or_the_files_with_what_is_seen(demo):
    async with reviewing(demo, (130, 60)) as s:
        await s.press("tab")
        await s.down_to("+ RetryPolicy")
        await s.press("x")
        assert re.search(r"\+ RetryPolicy +✓", s.screen) and stored(demo).seen
        await s.press("u", "F", "g")
        await s.down_to("+ retry.py")
        assert "── parcel/http " in s.screen and "✓" not in s.screen
        await s.press("x")
        assert re.search(r"\+ retry.py +✓", s.screen)
    plan = demo.plan()
    assert all(hunk["seen"] for hunk in plan["hunks"] if hunk["path"] == "parcel/http/retry.py")


@in_a_loop
async def test_file_order_keeps_the_line_and_has_every_hunk_to_read_from_top_to_bottom(demo):
    async with reviewing(demo, WIDE) as s:
        await s.go_to("longest_wait: float")
        await s.press("f")
        assert "longest_wait: float" in s.cursor and "── parcel/http " in s.screen
        await s.press("g", ".")
        places = []
        while "all read" not in s.lines[0]:
            places.append(re.search(r"── ([^ :]+)", s.cursor)[1])
            await s.press("x")
        assert len(places) > 5 and places == sorted(places)
        await s.press("f", "u")
        assert places[-1] in s.cursor and "Read closely" in s.screen


@in_a_loop
async def test_a_mark_takes_one_declaration_of_a_long_new_file(repo):
    def function(name):
        return f"def {name}():\n" + "".join(f"    {name}_{n} = {name}_step({n}, {len(name) * n})\n" for n in range(49))

    repo.change({"keep": ""}, {"a.py": "\n\n".join(map(function, ["one", "three", "eleven", "fourteen", "seventeen"]))})
    async with reviewing(repo, (100, 70)) as s:
        await s.press("x")
        assert "eleven" not in s.cursor and "three" in s.cursor
    assert 50 <= sum(hunk["new_count"] for hunk in repo.plan()["hunks"] if hunk["seen"]) <= 52
