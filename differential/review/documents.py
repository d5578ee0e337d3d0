"""A review as a document in each format. Each view is imported only when it is used."""

from enum import StrEnum

from differential.git.repository import Repository
from differential.review.files import Files
from differential.review.last import Review
from differential.review.outgoing import masked_review, secrets_of

FILE_WIDTH = 100  # Of the text view in a file, which has no terminal to ask.


class PlanFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"


class Views:
    """Any of them may be posted or logged, so all are drawn from a review with its secrets masked."""

    def __init__(self, repository: Repository, review: Review, *, mask_diff: bool) -> None:
        self._files = Files(repository, review)
        self.secrets = secrets_of(repository, review)
        masked = masked_review(review, self.secrets, with_diff=mask_diff)
        self.plan, self.state, self._texts = masked.plan, masked.state, masked.texts

    def render(self, format: PlanFormat) -> bytes:
        """The view as the content of a file."""
        if format == PlanFormat.json:
            from differential.views.json import render_json

            return render_json(self.plan, self.state)
        if format == PlanFormat.markdown:
            from differential.views.markdown import render_markdown

            return render_markdown(self.plan, self.state).encode()
        if format == PlanFormat.html:
            from differential.views.html import render_html

            return render_html(self.plan, self._texts, self.state, self.read_file).encode()
        from differential.views.first_screen import render_text

        return render_text(self.plan, self.state, width=FILE_WIDTH, colour=False).encode()

    def read_file(self, path: str, side: int) -> bytes | None:
        """For the lines round a notice, which the diff never showed."""
        data = self._files.text(path, side)
        return data and self.secrets.masked_file(path, data)
