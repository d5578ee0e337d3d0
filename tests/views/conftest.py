import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from differential.model.review import NOT_STARTED
from differential.views.html import render_html
from tests.views.browsing import settle, watch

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
        return open_written(render_html(plan, texts, state, read_file), address)

    def open_written(html, address=""):
        file = tmp_path / f"page{len(context.pages)}.html"
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        watch(page, faults, file.as_uri())
        page.goto(file.as_uri() + address)
        settle(page)
        return page

    open_page.written = open_written
    open_page.context = context
    yield open_page
    context.close()
    assert not faults
