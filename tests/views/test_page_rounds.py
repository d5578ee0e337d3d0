"""Comments and a second round on the page, in Chromium."""

from playwright.sync_api import expect

from differential.cli.session import last_review
from tests.review.support import QuickRepo
from tests.review.test_rounds import FILE, edited


def test_the_page_draws_the_amendment_the_comments_and_what_was_withdrawn(visit, tmp_path):
    repo = QuickRepo.create(tmp_path / "repo").change({"keep.txt": "keep\n"}, {"a.py": FILE, "b.py": "import os\n"})
    repo.plan()
    repo.run("comment", "a.py:34", "-m", "<b>Why?</b>")
    repo.run("comment", "a.py:300", "-m", "On a line that is seen")
    repo.mark("--all")
    repo.amend({"a.py": edited(FILE, 3), "b.py": None})
    repo.plan()
    review = last_review(repo.path)
    page = visit(review.plan, review.texts, state=review.state)
    card = page.locator(".card:not(.closed)")
    card.scroll_into_view_if_needed()
    expect(page.locator("#left")).to_have_text("2 lines left")
    expect(card.locator("td.code")).to_have_count(6)
    expect(card.locator("del")).to_contain_text("compute_3_2")
    expect(card.locator("tr.said").last).to_have_text("<b>Why?</b>")
    expect(page.locator(".excerpts del")).to_have_text("import os")
    expect(page.locator(".excerpts").get_by_text("On a line that is seen")).to_be_visible()
