import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from differential.model.review import NOT_STARTED
from differential.views.html import render_html

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None and not os.environ.get("CI"):
        pytest.skip("The page's tests need Chromium on PATH.")
    with sync_playwright() as playwright:  # On macOS and Windows, Chrome is not on the PATH.
        yield playwright.chromium.launch(executable_path=CHROMIUM, channel=None if CHROMIUM else "chrome")


@pytest.fixture
def visit(browser, tmp_path):
    """Open a plan's page from a file. A script error, a policy violation or a request for anything fails the test."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
    faults = []

    def open_page(plan, texts, address="", state=NOT_STARTED, read_file=None):
        file = tmp_path / f"page{len(context.pages)}.html"
        file.write_text(render_html(plan, texts, state, read_file), encoding="utf-8")
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request.url))
        page.goto(file.as_uri() + address)
        page.wait_for_selector("html[data-ready]", state="attached")
        return page

    open_page.context = context
    yield open_page
    context.close()
    assert not faults
