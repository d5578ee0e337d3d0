"""Write a plan in the format that was asked for. Each view is imported only when it is used."""

import os
from enum import StrEnum
from pathlib import Path

from differential.cli import terminal
from differential.cli.output import say, warn, write_document, write_text
from differential.git.repository import Repository
from differential.review.last import Review

FILE_WIDTH = 100  # Of the text view in a file, which has no terminal to ask.


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"


def write_plan(
    repository: Repository, review: Review, format: Format, output: Path | None, open_page: bool = False
) -> None:
    """`open_page` makes it the page, whatever the format, and opens it from `output` or a temporary file."""
    if open_page:
        output = output or _temporary_page()
        write_document(render(repository, review, Format.html), output)
        _open(output)
    elif format == Format.text and output is None:
        from differential.render.text import render_text

        pen = terminal.pen()
        write_text(
            render_text(review.plan, review.state, width=pen.width, colour=pen.colour, ascii_only=pen.ascii_only)
        )
    else:
        write_document(render(repository, review, format), output)


def render(repository: Repository, review: Review, format: Format) -> bytes:
    """The view as the content of a file."""
    plan, state = review.plan, review.state
    if format == Format.json:
        from differential.render.json import render_json

        return render_json(plan, state)
    if format == Format.markdown:
        from differential.render.markdown import render_markdown

        return render_markdown(plan, state).encode()
    if format == Format.html:
        from differential.render.html import render_html
        from differential.review.files import Files

        return render_html(plan, review.texts, state, Files(repository, review).text).encode()
    from differential.render.text import render_text

    return render_text(plan, state, width=FILE_WIDTH, colour=False).encode()


def _temporary_page() -> Path:
    """Readable by the user alone, and left behind: the browser reads it after this process has ended."""
    import tempfile

    handle, name = tempfile.mkstemp(prefix="differential-", suffix=".html")
    os.close(handle)
    return Path(name)


def _open(page: Path) -> None:
    import webbrowser

    say(f"The page is at {page}")
    if not webbrowser.open(page.resolve().as_uri()):
        warn("No browser could be started. Open the file yourself, or set BROWSER.")
