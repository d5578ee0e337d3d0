"""Notices about whole files: the rules, claims to be generated, modes, download hosts and limits."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from differential.languages import LANGUAGES
from differential.model.change import ABSENT, EXECUTABLE, RULES_FILE, SUBMODULE, SYMLINK, FileChange
from differential.model.classes import FilePolicy
from differential.model.kinds import NoticeKind
from differential.model.patterns import lazy
from differential.model.plan import Location, Notice
from differential.notices.findings import Findings
from differential.notices.hosts import gained_hosts
from differential.policy.files import Rulebook
from differential.policy.generated import banner_line, generator_glob, is_lockfile
from differential.policy.roles import role_of
from differential.similarity.tiers import merge_equal
from differential.text import count, decode, shorten

MOST_APART = 2  # More notices than this that say the same become one, or they would bury the rest.
NAMED_HOSTS = 3
LINK_WIDTH = 80

_PINNED_REQUIREMENTS = lazy(r"(requirements|constraints).*\.txt\Z")  # A lockfile in all but name.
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
    return zip(findings.change.files, findings.policies, strict=True)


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


def generated_claims(findings: Findings) -> Iterator[Finding]:
    """Files that are not folded, though they look as if they should be."""
    book = Rulebook(findings.rules)
    for file, policy in _files(findings):
        if (
            policy.generated
            or policy.hold in ("rules", "always_close")
            or file.new.mode in (ABSENT, SYMLINK, SUBMODULE)
        ):
            continue
        old, new = book.of(file.old), book.of(file.new)
        if new.not_generated:
            continue
        line = banner_line(file.path, file.new.data)
        was_generated = old.named or old.generator_glob or banner_line(file.old.path, file.old.data)
        if file.status == "renamed" and not was_generated and (new.named or new.generator_glob):
            ending = "into a generated path, where later changes will be folded"
            yield Finding(file.path, f"moves {ending}", f"{{}} move {ending}")
        elif file.status != "added" and line and not was_generated:
            ending = "to be generated, so later changes will be folded"
            yield Finding(file.path, f"now claims {ending}", f"{{}} now claim {ending}", line)
        elif file.status == "added" and (line or new.generator_glob):
            hint = f'to fold such files, add "{_glob_for(file.path)}" to generated in {RULES_FILE}'
            one, many = f"looks generated but is new, so it is read; {hint}", f"{{}} look generated but are new; {hint}"
            yield Finding(file.path, one, many, line)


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
    for file in findings.change.files:
        old, new = file.old, file.new
        if new.mode == SYMLINK and (old.mode, old.id) != (new.mode, new.id):
            verb = {ABSENT: "is a new symlink to", SYMLINK: "now links to"}.get(old.mode, "becomes a symlink to")
            message = f"{verb} {shorten(decode(new.data), LINK_WIDTH)}"
            yield Finding(file.path, message, "{} are new symlinks, or link elsewhere")


def submodules(findings: Findings) -> Iterator[Finding]:
    for file in findings.change.files:
        old, new = file.old, file.new
        if new.mode == SUBMODULE and old.id != new.id:
            was, now = (old.id or "")[:10], (new.id or "")[:10]
            what = (
                f"moves its submodule from {was} to {now}" if old.mode == SUBMODULE else f"is a new submodule at {now}"
            )
            many = "{} are submodules that are new or move; their code is not in this plan"
            yield Finding(file.path, f"{what}; its code is not in this plan", many)


def download_hosts(findings: Findings) -> Iterator[Finding]:
    for file, policy in _files(findings):
        if file.new.data and _locks(file, policy) and (hosts := gained_hosts(file)):
            more = f" and {len(hosts) - NAMED_HOSTS} more" if len(hosts) > NAMED_HOSTS else ""
            names = ", ".join(list(hosts)[:NAMED_HOSTS]) + more
            verb = "is new, and downloads" if file.status == "added" else "now downloads"
            yield Finding(
                file.path, f"{verb} from {names}", f"{{}} now download from {names}", next(iter(hosts.values()))
            )


def not_analysed(findings: Findings) -> Iterator[Finding]:
    for file, policy in (each for each in _files(findings) if each[0].new.mode != ABSENT):
        # A lockfile made to look binary would otherwise be folded with no word. Bun's old one always is binary.
        unread = file.not_analysed or ("binary" if file.binary and not file.path.endswith(".lockb") else None)
        if unread and policy.generated and _locks(file, policy):
            ending = "so download hosts were not checked"
            yield Finding(file.path, f"was not analysed ({unread}), {ending}", f"{{}} were not analysed, {ending}")
        elif file.not_analysed and not policy.generated:
            one = f"was not analysed ({file.not_analysed}); read it with git"
            yield Finding(file.path, one, "{} were not analysed; read them with git")


def _locks(file: FileChange, policy: FilePolicy) -> bool:
    return is_lockfile(file.path) or bool(policy.generated and _PINNED_REQUIREMENTS.search(file.path))
