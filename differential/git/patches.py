"""From a diff or a mailbox to two sides, by `git apply` on a scratch index. See docs/recipes.md."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from differential.errors import DifferentialError, UsageError
from differential.git.ranges import commit_id, resolve
from differential.git.refs import lookup
from differential.git.repository import GitError, Repository, scratch_folder
from differential.model.change import Comparison
from differential.text import decode, decode_saved

AUTHOR = "differential", "differential@invalid"  # The same for every user, so that the commits are too.

_KEPT = b"The last patch that differential planned: "
_NO_DATE = "@0 +0000"
_MAIL = re.compile(rb"(From [^\n]*\n)?(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*)*?Subject:")
_START = re.compile(rb"^(?:diff --git |--- [^\n]*\n\+\+\+ )[^\n]*", re.MULTILINE)
_FILE = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_PADDED_HEADER = re.compile(rb"^index [0-9a-f]+\.\.[0-9a-f]+(?: \d+)?[ \t]+$", re.MULTILINE)
_BASE = re.compile(rb"^base-commit: ([0-9a-f]{40,64})$", re.MULTILINE)
_NO_PREFIX = re.compile(rb"^diff --git (.+) \1$", re.MULTILINE)
_CONTEXT = re.compile(rb"^@@ .*\n(?:[-+\\].*\n)*+ ", re.MULTILINE)
_ENDED_LINE = re.compile(rb"^([ +-].*)\n(?!\\)", re.MULTILINE)
_ONLY_HEADER = re.compile(rb"^(?:new mode|rename to|copy to) .*\n", re.MULTILINE)
_HEADERS = (b"diff --git ", b"--- ", b"@@ -")

_SAVE_AGAIN = "Save it again with `git diff --output=FILE` or `git format-patch`, which write the file themselves."


class _Patch(NamedTuple):
    diff: bytes
    subject: str = ""
    date: str = _NO_DATE
    was_converted: bool = False  # To CRLF, on its way here. That can lose line ends, and often garbles characters.


def apply_patch(repository: Repository, data: bytes, name: str, revisions: Sequence[str]) -> Comparison:
    try:  # A patch's lines are bytes, in whatever encoding their files have.
        data = decode_saved(data, "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError as error:
        raise DifferentialError(f"The patch {name} is truncated or damaged: {error}.", _SAVE_AGAIN) from error
    text = _with_lf(_Patch(data.lstrip(b"\r\n")))
    is_mail = bool(_MAIL.match(text.diff))
    _refuse_other_text(text.diff, name, is_mail)
    if not os.access(repository.objects_dir, os.W_OK):
        raise DifferentialError(
            f"Cannot apply {name}, because {repository.objects_dir} is read-only.",
            f"Plan it in a copy that you can write to: git clone --shared {repository.common_dir} FOLDER",
        )
    patches = _mails(repository, text, name) if is_mail else [text]
    whole = b"\n".join(patch.diff for patch in (text, *patches))
    base, target = _base_and_target(repository, whole, name, revisions)
    commit, remark = base and lookup(repository, base), ""
    with repository.scratch_index() as scratch:
        scratch.run("read-tree", base or "--empty")
        for patch in patches:
            if not _apply(scratch, patch, f'"{patch.subject}" in {name}' if patch.subject else name, base):
                remark = " (edited or truncated)"  # One that is cut between two hunks is still a patch.
            tree = scratch.run("write-tree").decode().strip()
            commit = _commit(repository, tree, commit, patch._replace(subject=patch.subject or name))
    assert commit
    # A plain diff claims nothing, so its head is a tree, which has no commits to list.
    head = commit if is_mail else tree
    _keep(repository, base, head)
    return Comparison(base, head, target, f"{name}{remark} on {base[:10] if base else 'nothing'}")


def is_patch(repository: Repository, head: str) -> bool:
    """Whether this is the head of the last patch."""
    return head.encode() in _kept(repository).values()


def _keep(repository: Repository, base: str | None, head: str) -> None:
    """From `git gc`, in a pack that is marked as kept. A ref would be pushed, and a patch may hold a secret."""
    # Head may be a tree, from which the base's commit alone would exclude nothing.
    revisions = f"{head}\n^{base}\n^{base}^{{tree}}\n" if base else f"{head}\n"
    prefix = repository.objects_dir / "pack" / "pack"
    pack = repository.run("pack-objects", "--quiet", "--revs", str(prefix), stdin=revisions.encode()).split()
    for mark in _kept(repository):
        mark.unlink(missing_ok=True)
    for id in pack:
        prefix.with_name(f"pack-{id.decode()}.keep").write_bytes(_KEPT + head.encode())


def _kept(repository: Repository) -> dict[Path, bytes]:
    """Our marks, each with its head."""
    marks = {mark: mark.read_bytes() for mark in (repository.objects_dir / "pack").glob("*.keep")}
    return {mark: reason.removeprefix(_KEPT) for mark, reason in marks.items() if reason.startswith(_KEPT)}


def _refuse_other_text(data: bytes, name: str, is_mail: bool) -> None:
    if b"\r" in data and b"\n" not in data:
        raise UsageError(f"The lines of {name} end in a carriage return alone, which git cannot read.", _SAVE_AGAIN)
    if _PADDED_HEADER.search(data):
        raise UsageError(f"Spaces were added to the ends of the lines in {name}, as by a terminal.", _SAVE_AGAIN)
    if is_mail or _START.search(data):
        return
    if b"\x1b[" in data:
        raise UsageError(f"The diff in {name} has colour codes.", "Make it again with --no-color.")
    what = f"There is no diff in {name}." if data else f"There is no diff in {name}, which is empty."
    raise UsageError(what, "Give the output of `git diff` or `git format-patch`.")


def _with_lf(patch: _Patch) -> _Patch:
    """Git ends no header with a return. If the conversion added one to every line, a CRLF file keeps its own."""
    header = _MAIL.match(patch.diff) or _START.search(patch.diff)
    if header and patch.diff[header.start() :].partition(b"\n")[0].endswith(b"\r"):
        return patch._replace(diff=patch.diff.replace(b"\r\n", b"\n"), was_converted=True)
    return patch


def _base_and_target(
    repository: Repository, data: bytes, name: str, revisions: Sequence[str]
) -> tuple[str | None, str | None]:
    if len(revisions) > 1 or any(".." in each or each.endswith("^!") for each in revisions):
        comparison = resolve(repository, revisions)
        return comparison.base, comparison.target
    if revisions:
        given = commit_id(repository, revisions[0])
        return given, given
    head, named = lookup(repository, "HEAD"), _BASE.search(data)
    base = lookup(repository, named[1].decode()) if named else head
    if named and not base:
        raise DifferentialError(
            f"The base commit of {name}, {named[1][:10].decode()}, is not in this repository.",
            "Fetch it, or name another, as in `differential plan HEAD --patch FILE`.",
        )
    return base, head  # The author chose that base, so its rules are not the ones to trust.


def _mails(repository: Repository, mailbox: _Patch, name: str) -> list[_Patch]:
    """Those with a diff, which a cover letter lacks."""
    patches = []
    with scratch_folder() as folder:
        (mails := folder / "mails").mkdir()
        repository.run("mailsplit", "-b", "--keep-cr", "-d9", f"-o{mails}", stdin=mailbox.diff)
        command = "mailinfo", "-b", "--encoding=UTF-8", str(folder / "message"), str(folder / "diff")
        for mail in map(Path.read_bytes, sorted(mails.iterdir())):
            headers = dict(re.findall(r"^(\w+): (.*)", decode(repository.run(*command, stdin=mail)), re.MULTILINE))
            if _START.search(diff := (folder / "diff").read_bytes()):
                patch = _Patch(diff, headers.get("Subject", ""), headers.get("Date", _NO_DATE), mailbox.was_converted)
                patches.append(_with_lf(patch))  # Base64 has line ends of its own.
            elif not mail.endswith(b"\n"):
                raise _cut_short(name)
    if not patches:
        raise UsageError(f"No message in {name} contains a diff.", "Save the patches with `git format-patch`.")
    return patches


def _apply(repository: Repository, patch: _Patch, name: str, base: str | None) -> bool:
    """Return whether it gives the blobs that it names. It must, if it shows other signs of being cut or altered."""
    diff = patch.diff
    last_file, unended = _FILE.split(diff)[-1], diff.rpartition(b"\n")[2]
    has_hunks, last_blobs = b"\n@@ " in last_file, _BLOBS.search(last_file)
    ends_in_header = unended and any(header.startswith(unended[: len(header)]) for header in _HEADERS)
    if ends_in_header or not (has_hunks or last_blobs or _ONLY_HEADER.search(last_file)):
        raise _cut_short(name)
    if unended:  # As after copying and pasting. Git compares the line with the base, unless it is added.
        diff += b"\n"
    if patch.was_converted:
        diff = b"".join(_with_own_line_ends(repository, file) for file in _FILE.split(diff))
    before = repository.run("ls-files", "--stage")
    _git_apply(repository, diff, name, base, is_ended=not unended)
    after = repository.run("ls-files", "--stage")
    may_be_cut = unended.startswith(b"+") if has_hunks else last_blobs is not None
    if may_be_cut and not (last_blobs and _lists(after, last_blobs[2])):
        raise _cut_short(name)
    # On another version of a file, the result is rightly another blob.
    is_as_made = all(_lists(after, new) for old, new in _BLOBS.findall(diff) if _lists(before, old))
    if patch.was_converted and not is_as_made:
        message = f"Line ends or characters in {name} were changed when it was saved, as by PowerShell's >."
        raise DifferentialError(message, _SAVE_AGAIN)
    return is_as_made


def _lists(index: bytes, id: bytes) -> bool:
    """The id may be abbreviated, or stand for no file."""
    return _is_null(id) or b" " + id in index


def _with_own_line_ends(repository: Repository, file: bytes) -> bytes:
    """PowerShell ends every line alike. The blobs that a file's diff names tell whether its lines had returns."""
    header, at, hunks = file.partition(b"\n@@")
    if b"\r\n" in hunks or not (blobs := _BLOBS.search(header)):
        return file
    restored = _ENDED_LINE.sub(rb"\1\r\n", hunks)
    if _is_null(blobs[1]):
        added = b"".join(line[1:] + b"\n" for line in restored.split(b"\n") if line.startswith(b"+"))
        content = added.removesuffix(b"\n") if b"\n\\" in restored else added
        is_crlf = repository.blob_id(content).startswith(blobs[2].decode())
    else:
        old = repository.attempt("cat-file", "blob", blobs[1].decode()) or b""
        is_crlf = old.count(b"\r\n") == old.count(b"\n") > 0
    return header + at + restored if is_crlf else file


def _git_apply(repository: Repository, diff: bytes, name: str, base: str | None, is_ended: bool) -> None:
    command = ["-c", "apply.ignoreWhitespace=no", "apply", "--cached", "--whitespace=nowarn"]
    if _NO_PREFIX.search(diff):
        command.append("-p0")
    if not _CONTEXT.search(diff):
        command.append("--unidiff-zero")

    def applies(*options: str) -> bool:
        with suppress(DifferentialError):
            repository.run(*command, "--check", *options, stdin=diff)
            return True
        return False

    try:
        repository.run(*command, stdin=diff)
    except GitError as error:
        reason = error.reason
        name_it = "Name the commit that it was made from, as in `differential plan COMMIT --patch FILE`."
        if applies():  # The fault is the repository's, such as a full disk.
            hint = error.hint
        elif "binary" in reason:
            hint = "Make it with `git diff --binary` or `git format-patch`, or plan a pull request with --pr."
        elif applies("--reverse"):
            hint = f"That commit has the change already. {name_it}"
        elif applies("--ignore-whitespace"):
            hint = f"Its line ends or white space differ from those of the files. {_SAVE_AGAIN}"
        elif not is_ended or re.search(r"(at|on) line \d|\(line \d|valid patches", reason):
            hint = f"The patch was truncated or altered. {_SAVE_AGAIN}"
        else:
            hint = name_it
        raise DifferentialError(f"Cannot apply {name} to {(base or 'nothing')[:10]}: {reason}.", hint) from error


def _cut_short(name: str) -> DifferentialError:
    return DifferentialError(
        f"The patch {name} seems to be truncated: it ends in the middle of a line or header.", _SAVE_AGAIN
    )


def _is_null(id: bytes) -> bool:
    return not id.strip(b"0")


def _commit(repository: Repository, tree: str, parent: str | None, patch: _Patch) -> str:
    """The same patch gives the same commit."""
    facts = {"NAME": AUTHOR[0], "EMAIL": AUTHOR[1], "DATE": patch.date}
    env = {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in facts.items()}
    command = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--no-gpg-sign", tree]
    if parent:
        command += ["-p", parent]
    try:
        return repository.run(*command, stdin=patch.subject.encode(errors="replace") + b"\n", env=env).decode().strip()
    except DifferentialError:
        if patch.date == _NO_DATE:
            raise
        return _commit(repository, tree, parent, patch._replace(date=_NO_DATE))  # A mail's date may be anything.
