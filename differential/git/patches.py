"""From a diff or a mailbox to two sides, by `git apply` on a scratch index. See docs/recipes.md."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.git.history import lookup
from differential.git.ranges import commit_id, resolve
from differential.git.repository import Repository, aside, scratch_folder
from differential.git.stack import AUTHOR, move_ref
from differential.model.change import Comparison
from differential.text import as_utf8, decode

REF = "refs/differential/patch"  # Keeps the last patch's objects from `git gc`.

_NO_DATE = "@0 +0000"
_MAIL = re.compile(rb"(From [^\n]*\n)?(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*)*?Subject:")
_START = re.compile(rb"^(?:diff --git |--- [^\n]*\n\+\+\+ )[^\n]*", re.MULTILINE)
_BASE = re.compile(rb"^base-commit: ([0-9a-f]{40,64})$", re.MULTILINE)
_NO_PREFIX = re.compile(rb"^diff --git (.+) \1$", re.MULTILINE)
_CONTEXT = re.compile(rb"^@@ .*\n(?:[-+\\].*\n)*+ ", re.MULTILINE)


class _Patch(NamedTuple):
    diff: bytes
    subject: str = ""
    date: str = _NO_DATE


def apply_patch(repository: Repository, data: bytes, name: str, revisions: Sequence[str]) -> Comparison:
    data = _as_git_wrote_it(data, name)
    base, target = _base_and_target(repository, data, name, revisions)
    is_mail = bool(_MAIL.match(data))
    parent = base and lookup(repository, base)
    with scratch_folder() as folder:
        index = {"GIT_INDEX_FILE": str(folder / "index")}
        repository.run(*aside(folder), "read-tree", base or "--empty", env=index)
        for patch in _mails(repository, data, folder) if is_mail else [_Patch(data)]:
            _apply(repository, patch, folder, name, base)
            tree = repository.run(*aside(folder), "write-tree", env=index).decode().strip()
            parent = _commit(repository, tree, parent, patch._replace(subject=patch.subject or name))
    if parent is None or parent == base:
        raise UsageError(f"No message in {name} contains a diff.", "Save the patches with `git format-patch`.")
    move_ref(repository, REF, parent)
    # A plain diff claims nothing, so its head is a tree, which has no commits to list.
    return Comparison(base, parent if is_mail else tree, target, f"{name} on {base[:10] if base else 'nothing'}")


def _as_git_wrote_it(data: bytes, name: str) -> bytes:
    data = as_utf8(data).lstrip(b"\r\n")
    start = _START.search(data)
    if not start and not _MAIL.match(data):
        hint = (
            "Make it again with --no-color."
            if b"\x1b[" in data
            else "Give the output of `git diff` or `git format-patch`."
        )
        raise UsageError(f"There is no diff in {name}{'' if data else ', which is empty'}.", hint)
    if start and start[0].endswith(b"\r"):  # Git ends no header so. The lines of a CRLF file keep their own return.
        data = data.replace(b"\r\n", b"\n")
    return data.removesuffix(b"\n") + b"\n"


def _base_and_target(
    repository: Repository, data: bytes, name: str, revisions: Sequence[str]
) -> tuple[str | None, str | None]:
    if len(revisions) > 1 or any(".." in each or each.endswith("^!") for each in revisions):
        comparison = resolve(repository, revisions)
        return comparison.base, comparison.target
    if revisions:
        return (commit_id(repository, revisions[0]),) * 2
    head, named = lookup(repository, "HEAD"), _BASE.search(data)
    base = lookup(repository, named[1].decode()) if named else head
    if named and not base:
        raise DifferentialError(
            f"The base commit of {name}, {named[1][:10].decode()}, is not in this repository.",
            "Fetch it, or name another, as in `differential plan HEAD --patch FILE`.",
        )
    return base, head  # The author chose that base, so its rules are not the ones to trust.


def _mails(repository: Repository, data: bytes, folder: Path) -> Iterator[_Patch]:
    """Those with a diff, which a cover letter lacks."""
    (mails := folder / "mails").mkdir()
    repository.run("mailsplit", "-b", "--keep-cr", "-d9", f"-o{mails}", stdin=data)
    for mail in sorted(mails.iterdir()):
        command = "mailinfo", "-b", "--encoding=UTF-8", str(folder / "message"), str(folder / "diff")
        headers = dict(re.findall(r"^(\w+): (.*)", decode(repository.run(*command, stdin=mail.read_bytes())), re.M))
        if _START.search(diff := (folder / "diff").read_bytes()):
            yield _Patch(diff, headers.get("Subject", ""), headers.get("Date", _NO_DATE))


def _apply(repository: Repository, patch: _Patch, folder: Path, name: str, base: str | None) -> None:
    command = [*aside(folder), "-c", "apply.ignoreWhitespace=no", "apply", "--cached", "--whitespace=nowarn"]
    command += ["-p0"] * bool(_NO_PREFIX.search(patch.diff)) + ["--unidiff-zero"] * (not _CONTEXT.search(patch.diff))
    index = {"GIT_INDEX_FILE": str(folder / "index")}
    try:
        repository.run(*command, stdin=patch.diff, env=index)
    except DifferentialError as error:
        reason = error.message.partition("failed: ")[2].removesuffix(".")
        hint = "Name the commit that it was made from, as in `differential plan COMMIT --patch FILE`."
        if "binary" in reason:
            hint = "Make it with `git diff --binary` or `git format-patch`, or plan a pull request with --pr."
        elif re.search(r"(at|on) line \d|\(line \d|valid patches", reason):
            hint = "The patch was truncated or altered. Save it again, straight from git to a file."
        with suppress(DifferentialError):
            repository.run(*command, "--reverse", "--check", stdin=patch.diff, env=index)
            hint = f"That commit has the change already. {hint}"
        what = f'"{patch.subject}" in {name}' if patch.subject else name
        raise DifferentialError(f"Cannot apply {what} to {(base or 'nothing')[:10]}: {reason}.", hint) from error


def _commit(repository: Repository, tree: str, parent: str | None, patch: _Patch) -> str:
    """The same patch gives the same commit."""
    facts = {"NAME": AUTHOR[0], "EMAIL": AUTHOR[1], "DATE": patch.date}
    env = {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in facts.items()}
    command = [
        "-c",
        "i18n.commitEncoding=UTF-8",
        "commit-tree",
        "--no-gpg-sign",
        tree,
        *["-p", parent or ""] * bool(parent),
    ]
    try:
        return repository.run(*command, stdin=patch.subject.encode(errors="replace") + b"\n", env=env).decode().strip()
    except DifferentialError:
        if patch.date == _NO_DATE:
            raise
        return _commit(repository, tree, parent, patch._replace(date=_NO_DATE))  # A mail's date may be anything.
