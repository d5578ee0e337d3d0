"""Notices about whole files: the rules, claims to be generated, modes and limits."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.findings.finds import Findings
from differential.findings.packages.formats import format_of, is_lockfile
from differential.languages import LANGUAGES
from differential.model.change import ABSENT, EXECUTABLE, RULES_FILE, SUBMODULE, SYMLINK, FileChange
from differential.model.classification import FilePolicy
from differential.model.kinds import NoticeKind
from differential.model.plan import Location, Notice
from differential.policy.files import Rulebook
from differential.policy.generated import banner_line, generator_glob
from differential.policy.roles import role_of
from differential.similarity.tiers import merge_equal
from differential.text import count, decode, lazy, shorten

MOST_APART = 2  # More notices than this that say the same become one, or they would bury the rest.
LINK_WIDTH = 80

# Those that hide a file from us or from a forge, and a macro, which may stand for one.
_HIDING_ATTRIBUTE = lazy(rb"generated|linguist|diff|binary|filter|\[attr\]")
_GLOB_SYNTAX = lazy(r'[][*\\"]|\A[!#]')
_PROTOBUF = tuple(suffix for language in LANGUAGES for suffix in language.generated_suffixes if "pb" in suffix)
# Folders and ends of names that set generated files apart. They only shape the hint.
_GENERATOR_MARKS = frozenset({"gen", "generated", "__generated__", "g", "mock", "mocks", "grpc", "pb", "string"})


class Finding(NamedTuple):
    path: str
    message: str
    together: str  # What is said of many such files; `{}` stands for how many.
    line: int | None = None


def gathered(kind: NoticeKind, findings: Iterable[Finding], most_apart: int = MOST_APART) -> Iterator[Notice]:
    for first, *rest in merge_equal(findings, lambda finding: finding.together):
        if len(rest) < most_apart:
            yield from (Notice(kind=kind, message=f.message, path=f.path, line=f.line) for f in (first, *rest))
        else:
            message = first.together.replace("{}", count(len(rest) + 1, "file"), 1)
            others = [Location(path=finding.path, line=finding.line) for finding in rest]
            yield Notice(kind=kind, message=message, path=first.path, line=first.line, also_at=others)


def _files(findings: Findings) -> Iterator[tuple[FileChange, FilePolicy]]:
    return zip(findings.change.files.values(), findings.policies.values(), strict=True)


def rules_changed(findings: Findings) -> Iterator[Finding]:
    ending = "the review rules; this plan follows the target's"
    for file in (file for file, policy in _files(findings) if policy.hold == "rules"):
        if posixpath.basename(file.path) == ".gitattributes" and file.spans and not _changes_folding(file):
            continue
        line = file.spans[0].new_start + 1 if file.spans and file.new.data else None
        yield Finding(file.path, f"changes {ending}", f"{{}} change {ending}", line)


def _changes_folding(file: FileChange) -> bool:
    changed = (file.old.text(*span[:2]) + file.new.text(*span[2:]) for span in file.spans)
    return file.status == "renamed" or b"[attr]" in file.new.data or any(map(_HIDING_ATTRIBUTE.search, changed))


def _unfolded(findings: Findings, book: Rulebook) -> Iterator[FileChange]:
    """The files that are not folded, though no rule says that they must be read."""
    for file, policy in _files(findings):
        is_plain = file.new.mode not in (ABSENT, SYMLINK, SUBMODULE) and policy.hold not in ("rules", "always_close")
        if is_plain and not policy.generated and not book.of(file.new).not_generated:
            yield file


def generated_claims(findings: Findings) -> Iterator[Finding]:
    book = Rulebook(findings.rules)
    for file in _unfolded(findings, book):
        if file.status == "added" or book.sign(file.old):
            continue
        if file.status == "renamed" and book.of(file.new).is_generated_path:
            ending = "into a generated path, where later changes will be folded"
            yield Finding(file.path, f"moves {ending}", f"{{}} move {ending}")
        elif line := banner_line(file.path, file.new.data):
            ending = "to be generated, so later changes will be folded"
            yield Finding(file.path, f"now claims {ending}", f"{{}} now claim {ending}", line)


def new_generated_files(findings: Findings) -> Iterator[Notice]:
    """One notice for them all. A lockfile that fails to parse has its own."""
    book = Rulebook(findings.rules)
    new = [
        file
        for file in _unfolded(findings, book)
        if file.status == "added" and book.sign(file.new) and not (is_lockfile(file.path) and format_of(file.path))
    ]
    if new:
        hint = f'to fold such files, add "{_glob_for(new[0].path)}" to generated in {RULES_FILE}'
        one = f"looks generated but is new, so it is read; {hint}"
        many = f"{{}} look generated but are new, so they are read; {hint.replace('add', 'add globs like', 1)}"
        found = [Finding(file.path, one, many, banner_line(file.path, file.new.data)) for file in new]
        yield from gathered("generated_claim", found, most_apart=1)


def _glob_for(path: str) -> str:
    """Such as "api/*_mock.go": no wider than its folder, and by the end of its name where that marks it out."""
    if known := generator_glob(path):
        return known
    folder, name = posixpath.split(_GLOB_SYNTAX.sub("?", path))
    stem, extension = posixpath.splitext(name)
    mark = max(stem.rfind("_"), stem.rfind("."))
    pattern = "*" + (stem[mark:] if mark > 0 and stem[mark + 1 :] in _GENERATOR_MARKS else "") + extension
    is_narrow = pattern != "*" + extension or not _GENERATOR_MARKS.isdisjoint(folder.split("/"))
    return f"{folder}/{pattern if is_narrow else name}"


def generated_alone(findings: Findings) -> Iterator[Finding]:
    """A generator's output changes when its input does. If none did, a person may have edited the output."""
    if findings.change.left_out_files:  # The input may be among them.
        return
    files = list(_files(findings))
    inputs = {kind for file, policy in files for kind in _input_kinds(file.path, policy)}
    # The plan names the packages that change in these, which says more.
    explained = {place.path for package in findings.packages.changed for place in package.locations}
    for file, policy in files:
        if policy.generated and file.new.mode != ABSENT and file.old.id != file.new.id and file.path not in explained:
            needed = _made_from(file.path)
            # Docs may be what other docs are generated from.
            if needed not in inputs and not (role_of(file.path) == "docs" and "docs" in inputs):
                why = f"folded as generated, but no {needed} changes with"
                yield Finding(file.path, f"is {why} it", f"{{}} are {why} them")


def _made_from(path: str) -> str:
    if generator_glob(posixpath.dirname(path) + "/"):
        return "lockfile"
    return ".proto file" if path.endswith(_PROTOBUF) else "source"


def _input_kinds(path: str, policy: FilePolicy) -> Iterator[str]:
    if is_lockfile(path) or posixpath.basename(path) == "go.mod":
        yield "lockfile"
    if path.endswith(".proto"):
        yield ".proto file"
    if not policy.generated:
        yield "docs" if role_of(path) == "docs" else "source"


def executables(findings: Findings) -> Iterator[Finding]:
    for file, policy in _files(findings):
        if file.new.mode == EXECUTABLE != file.old.mode:
            if file.old.mode != ABSENT:
                yield Finding(file.path, "becomes executable", "{} become executable")
            elif file.binary or policy.role != "test":  # In some projects every test is a script.
                what = "executable binary" if file.binary else "executable"
                yield Finding(file.path, f"is a new {what}", "{} are new executables")


def symlinks(findings: Findings) -> Iterator[Finding]:
    for file in findings.change.files.values():
        old, new = file.old, file.new
        if new.mode == SYMLINK and (old.mode, old.id) != (new.mode, new.id):
            verb = {ABSENT: "is a new symlink to", SYMLINK: "now links to"}.get(old.mode, "becomes a symlink to")
            message = f"{verb} {shorten(decode(new.data), LINK_WIDTH)}"
            yield Finding(file.path, message, "{} are new symlinks, or link elsewhere")


def submodules(findings: Findings) -> Iterator[Finding]:
    for file in findings.change.files.values():
        old, new = file.old, file.new
        if new.mode == SUBMODULE and old.id != new.id:
            was, now = (old.id or "")[:10], (new.id or "")[:10]
            what = (
                f"moves its submodule from {was} to {now}" if old.mode == SUBMODULE else f"is a new submodule at {now}"
            )
            many = "{} are submodules that are new or move; their code is not in this plan"
            yield Finding(file.path, f"{what}; its code is not in this plan", many)


def not_analysed(findings: Findings) -> Iterator[Finding]:
    for file, policy in _files(findings):
        if file.not_analysed and file.new.mode != ABSENT and not policy.generated:
            one = f"was not analysed ({file.not_analysed}); read it with git"
            yield Finding(file.path, one, "{} were not analysed; read them with git")
