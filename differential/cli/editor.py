"""Text that the user writes in their editor."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from differential.cli.output import say
from differential.errors import DifferentialError, UsageError
from differential.git.repository import Repository
from differential.text import decode_saved, printable

SCISSORS = "# ------------------------ >8 ------------------------"  # As in git. Markdown has its own use for `#`.


@contextmanager
def edited(repository: Repository, text: str, notes: list[str], keep: Callable[[str], None]) -> Iterator[str]:
    """What the user makes of `text`. If the editor or the block fails, or the terminal closes, `keep` gets it."""
    if not os.isatty(0) and "GIT_EDITOR" not in os.environ:  # Most editors would wait for keys for ever.
        raise UsageError("There is no terminal to run your editor in.", "Give the text with -m, or set GIT_EDITOR.")
    editor = os.fsdecode(repository.attempt("var", "GIT_EDITOR") or b"").strip()
    if not editor:
        raise UsageError("No editor is set.", "Give the text with -m, or set EDITOR.")
    below = [
        SCISSORS,
        *(f"# {printable(note)}".rstrip() for note in ["Everything below the line above is ignored.", *notes]),
    ]
    handle, name = tempfile.mkstemp(prefix="differential-comment-", suffix=".md")
    with open(handle, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write("\n".join([text, "", *below, ""]))

    def written() -> str:
        return as_typed(Path(name).read_bytes() if Path(name).exists() else b"").partition(SCISSORS)[0].strip("\n")

    try:
        if subprocess.run(repository.in_shell(editor, name), check=False).returncode:
            raise DifferentialError(f"The editor, {editor}, failed, so nothing was saved.", "Set EDITOR, or use -m.")
        yield written()
    except BaseException:
        if written().strip() not in ("", text.strip()):
            try:
                keep(written())
            except DifferentialError:
                say(f"Your text is kept in {name}")
                raise
        Path(name).unlink(missing_ok=True)
        raise
    Path(name).unlink(missing_ok=True)


def as_typed(data: bytes) -> str:
    """Without the byte order mark and the line ends that an editor or a shell may add."""
    return decode_saved(data).replace("\r\n", "\n")
