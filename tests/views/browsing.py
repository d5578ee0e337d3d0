"""What the tests of the page and of the browser reviewer do in Chromium."""

from playwright.sync_api import expect

expect.set_options(timeout=20_000)

BARS = 48 + 38 + 28  # The toolbar, and the sticky headings of a card and a block.


def watch(page, faults, address):
    """A script error, a policy violation or a request for anything else is a fault."""
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: "net::ERR_" in message.text or faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))


def settle(page):
    """Until the last key has had its effect, and the page has stopped scrolling."""
    page.wait_for_selector("html[data-ready]", state="attached")
    page.evaluate(
        """new Promise((done, fail) => {
            const isBusy = () => holding || (underWay && !document.querySelector("dialog[open]"));
            const next = () => (isBusy() ? requestAnimationFrame(next) : done());
            requestAnimationFrame(next);
            setTimeout(() => fail(new Error("The page did not settle.")), 60_000);
        })"""
    )


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def card(page, group, path):
    return page.locator(f"#{group} > div > .card").filter(has=page.locator("> header", has_text=path))


def code(page, text, within="#groups"):
    return page.locator(f"{within} td.code").filter(has_text=text).last


def cursor(page):
    return page.locator(".cursor")


def current(page):
    return page.locator(".block.current, .fold.current")


def top(locator):
    return locator.evaluate("(node) => node.getBoundingClientRect().top")


def scroll(locator, to, edge="top"):
    locator.evaluate("(node, [edge, to]) => hold(node, to - (edge === 'top' ? 0 : node.offsetHeight))", [edge, to])
    settle(locator.page)


def is_painted(locator):
    """It is on the screen, and nothing covers it."""
    settle(locator.page)
    return locator.evaluate(
        """(node) => {
            const { left, top, width, height } = node.getBoundingClientRect();
            return node.contains(document.elementFromPoint(left + Math.min(20, width / 2), top + height / 2));
        }"""
    )


def choose(page, name):
    page.get_by_role("button", name="Menu").click()
    page.locator("#menu").get_by_role("button", name=name).click()
    settle(page)
