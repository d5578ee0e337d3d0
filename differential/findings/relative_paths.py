"""A file that changes folder, and keeps a relative path that then leads nowhere."""

import posixpath
from collections.abc import Iterable, Iterator

from differential.findings.finding import Finding, in_head
from differential.model.change import Change, Codebase, FileChange
from differential.text import decode, lazy, split_lines

# In quotes, in a link, or after a space, as in a shell script.
_PATH = lazy(rb"""(?<=["'`(\s=/])(?<!\./)\.\.?/[\w./@+-]*""")
_PYTHON_IMPORT = lazy(rb"^\s*from (\.+)(?: import )?(\w[\w.]*)")


def broken_paths(change: Change, codebase: Codebase) -> Iterator[Finding]:
    moved = {file.old.path: file for file in change.files.values() if _changes_folder(file)}
    if not moved or change.paths:  # With `--path`, what it leads to may have moved too.
        return
    in_base = set(codebase.base_paths())
    head_paths = in_base - {file.old.path for file in change.files.values()}
    head_paths |= {file.path for file in change.files.values() if file.status != "deleted"}
    before, after = _targets(in_base), _targets(head_paths)
    for version in codebase.base_files(moved.__contains__):
        file = moved[version.path]
        old_lines = split_lines(version.data)
        kept = set(old_lines)
        # A file that is only renamed is not read with the change.
        for number, line in enumerate(file.new.lines if file.spans else old_lines, 1):
            for path in _relative_paths(line) if line in kept else ():
                if _target(file.old.path, path) in before and _target(file.path, path) not in after:
                    message = f"still refers to {path}, which is not there from its new folder"
                    summary = "{count} relative paths lead nowhere from their new folders: {names}"
                    place = in_head(file.path, number)
                    yield Finding("dangling_reference", place, message, summary, path, decode(line))


def _changes_folder(file: FileChange) -> bool:
    return not file.binary and posixpath.dirname(file.old.path) != posixpath.dirname(file.path)


def _relative_paths(line: bytes) -> Iterator[str]:
    yield from map(decode, _PATH.findall(line))
    if found := _PYTHON_IMPORT.match(line):
        dots, module = map(decode, found.groups())
        yield "../" * (len(dots) - 1) + module.replace(".", "/")


def _target(source: str, path: str) -> str:
    """Without its suffix, which an import may leave out, or give as `.js` for a `.ts` file."""
    return _without_suffix(posixpath.normpath(posixpath.join(posixpath.dirname(source), path)))


def _targets(paths: Iterable[str]) -> set[str]:
    """Each file, and each folder above one."""
    found = {"."}
    for path in paths:
        while path and path not in found:
            found.add(path)
            path = posixpath.dirname(path)
    return set(map(_without_suffix, found))


def _without_suffix(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(folder, name.partition(".")[0] or name)
