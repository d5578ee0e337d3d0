"""The last step for every notice: it gets the text of its line, and loses any secret."""

import re
from collections.abc import Sequence

from differential.backends.secrets import MASK, credentials_in, is_secret_file, mask_line, mask_shaped
from differential.model.plan import Notice
from differential.notices.findings import Findings
from differential.text import decode, shorten

TEXT_WIDTH = 160  # Two rows of a terminal.
SEARCHED_WIDTH = 2_000  # Of a long line, this much is masked before it is cut, so that no cut splits a secret.
_PART = re.compile(r"\w{6,}")  # A message may quote one word of a secret. A shorter one gives little away.


def with_texts(notices: Sequence[Notice], findings: Findings) -> tuple[Notice, ...]:
    heads = {file.path: file.new for file in findings.change.files}
    secrets = sorted({value for risk in findings.risks for value in risk.secrets}, key=len, reverse=True)
    finished = []
    for notice in notices:
        text, head = notice.text, heads.get(notice.path)
        if text is None and head and notice.line and notice.line < len(head.starts):
            text = decode(head.text(notice.line - 1, notice.line))
        if text is not None:
            text = _without(text.lstrip("\ufeff").strip()[:SEARCHED_WIDTH], secrets)
            text = _without(text, [found.value for found in credentials_in(text, code=False)])
            text = mask_line(text).text if is_secret_file(notice.path, b"") else mask_shaped(text)
            text = shorten(text, TEXT_WIDTH)
        message = notice.message if notice.kind == "secret" else _without(notice.message, secrets)
        finished.append(notice.model_copy(update={"message": message, "text": text}))
    return tuple(finished)


def _without(text: str, secrets: Sequence[str]) -> str:
    for value in secrets:
        text = text.replace(value, MASK)
    return _PART.sub(lambda word: MASK if any(word[0] in value for value in secrets) else word[0], text)
