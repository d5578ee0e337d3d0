"""A small change with a caller outside the diff and a test, and what a reviewer does on its page."""

import json

from playwright.sync_api import expect

from tests.views.browsing import code, press, settle
from tests.views.sample import filler

PAY = (
    "import math\n\n\ndef charge(order):\n"
    + filler(30, "    step")
    + "    total = order.total\n    return total\n\n\n"
    + filler(60, "rate")
    + "\n\ndef refund(order):\n    return -order.total\n"
)
BEFORE = {
    "pay.py": PAY,
    "shop.py": "from pay import charge\n\n\ndef checkout(order):\n    return charge(order)\n",
    "notes.txt": "We charge at checkout.\n",
    "tests/test_pay.py": "from pay import charge\n\n\ndef test_charge():\n    assert charge(ORDER)\n",
    ".gitignore": "private.txt\n",
}
AFTER = {
    "pay.py": PAY.replace("total = order.total", "total = with_tax(order.total)").replace("-order", "-1 * order")
    .replace("import math\n", "import math\nfrom tax import with_tax\n"),
    "tax.py": "def with_tax(net):\n    rate = 20\n    return net + net * rate\n",
}  # fmt: skip


def row(page, text):
    return code(page, text).locator("xpath=..")


def write_comment(page, on, text):
    """By mouse, and it is left open."""
    row(page, on).locator("td.number").last.click()
    expect(page.locator(".editor textarea").last).to_be_visible()
    settle(page)
    page.keyboard.insert_text(text)


def comment(page, on, text):
    write_comment(page, on, text)
    press(page, "Control+s")


def comments_of(repo):
    return json.loads(repo.run("comments", "--all", "--format", "json").stdout)


def saved(page):
    """Waits until the server has answered all that was written."""
    page.evaluate("writes")


def take_in(page):
    expect(page.locator("#take-in")).to_be_visible()
    with page.expect_event("load"):  # Saving the place counts as a navigation too.
        page.keyboard.press("L")
    settle(page)
