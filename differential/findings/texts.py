"""The last step for every notice: it gets the text of its line."""

from collections.abc import Sequence
from dataclasses import replace

from differential.findings.finds import Findings
from differential.masking import Secrets
from differential.model.plan import Notice
from differential.text import decode, shorten

TEXT_WIDTH = 160  # Two rows of a terminal.
SEARCHED_WIDTH = 2_000  # Of a long line, this much is masked before it is cut, so that no cut splits a secret.


def with_texts(notices: Sequence[Notice], findings: Findings) -> tuple[Notice, ...]:
    """The line may be of a file outside the change, whose secrets nothing later would know. So it is masked here."""
    heads = {file.path: file.new for file in findings.change.files.values()}
    secrets = Secrets(())
    finished = []
    for notice in notices:
        text, head = notice.text, heads.get(notice.path)
        if text is None and head and notice.line and notice.line < len(head.starts):
            text = decode(head.text(notice.line - 1, notice.line))
        if text is not None:
            line = text.lstrip("\ufeff").strip()[:SEARCHED_WIDTH].encode(errors="replace")
            text = shorten(decode(secrets.masked_file(notice.path, line)), TEXT_WIDTH)
        finished.append(replace(notice, text=text))
    return tuple(finished)
