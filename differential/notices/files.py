"""Notices about whole files: the rules, claims to be generated, modes, download hosts and limits."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from differential.model.change import ABSENT, EXECUTABLE, RULES_FILE, SUBMODULE, SYMLINK, Change, FileChange, Rules
from differential.model.classes import FilePolicy
from differential.model.plan import Location, Notice, NoticeKind
from differential.notices.hosts import gained_hosts
from differential.policy.files import Rulebook
from differential.policy.generated import banner_line, generator_glob, is_lockfile
from differential.policy.roles import role_of
from differential.text import count, decode, shorten

MOST_APART = 2  # More notices than this that say the same become one, or they would bury the rest.
NAMED_HOSTS = 3
LINK_WIDTH = 80

_PINNED_REQUIREMENTS = re.compile(r"(requirements|constraints).*\.txt\Z")  # A lockfile in all but name.
_GLOB_SYNTAX = re.compile(r'[][*\\"]|\A[!#]')
_PROTOBUF = (".pb.go", "_pb2.py")
# Folders and ends of names that set generated files apart. They only shape the hint.
_GENERATOR_MARKS = frozenset({"gen", "generated", "__generated__", "g", "mock", "mocks", "grpc", "pb", "string"})


class _Fact(NamedTuple):
    kind: NoticeKind
    path: str
    message: str
    together: str  # What is said of many such files; `{}` stands for how many.
    line: int | None = None


def file_notices(change: Change, policies: Sequence[FilePolicy], rules: Rules) -> list[Notice]:
    book = Rulebook(rules)
    facts = list(_generated_alone(change, policies))
    for file, policy in zip(change.files, policies, strict=True):
        if policy.hold == "rules":
            facts.append(_rules_changed(file))
        elif not (policy.generated or policy.hold == "always_close" or book.of(file.new).not_generated):
            facts += _generated_claim(file, book)
        facts += _modes(file)
        facts += _contents(file, policy)
    return _gathered(facts)


def _gathered(facts: list[_Fact]) -> list[Notice]:
    alike: dict[tuple[NoticeKind, str], list[_Fact]] = defaultdict(list)
    for fact in facts:
        alike[fact.kind, fact.together].append(fact)
    notices = []
    for (kind, together), (first, *rest) in alike.items():
        if len(rest) < (1 if kind == "generated_alone" else MOST_APART):
            notices += [Notice(kind=kind, message=f.message, path=f.path, line=f.line) for f in (first, *rest)]
        else:
            message = together.replace("{}", count(len(rest) + 1, "file"), 1)
            others = [Location(path=fact.path, line=fact.line) for fact in rest]
            notices.append(Notice(kind=kind, message=message, path=first.path, line=first.line, also_at=others))
    return notices


def _rules_changed(file: FileChange) -> _Fact:
    return _Fact(
        "rules_changed",
        file.path,
        "changes the review rules; this plan follows the target's",
        "{} change the review rules; this plan follows the target's",
        file.spans[0].new_start + 1 if file.spans and file.new.data else None,
    )


def _generated_claim(file: FileChange, book: Rulebook) -> Iterator[_Fact]:
    """For a file that is not folded, though it looks as if it should be."""
    if file.new.mode in (ABSENT, SYMLINK, SUBMODULE):
        return
    old, new = book.of(file.old), book.of(file.new)
    line = banner_line(file.path, file.new.data)
    was_generated = old.named or old.generator_glob or banner_line(file.old.path, file.old.data)
    if file.status == "renamed" and not was_generated and (new.named or new.generator_glob):
        ending = "into a generated path, where later changes will be folded"
        yield _Fact("generated_claim", file.path, f"moves {ending}", f"{{}} move {ending}")
    elif file.status != "added" and line and not was_generated:
        ending = "to be generated, so later changes will be folded"
        yield _Fact("generated_claim", file.path, f"now claims {ending}", f"{{}} now claim {ending}", line)
    elif file.status == "added" and (line or new.generator_glob):
        hint = f'to fold such files, add "{_glob_for(file.path)}" to generated in {RULES_FILE}'
        one, many = f"looks generated but is new, so it is read; {hint}", f"{{}} look generated but are new; {hint}"
        yield _Fact("generated_claim", file.path, one, many, line)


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


def _generated_alone(change: Change, policies: Sequence[FilePolicy]) -> Iterator[_Fact]:
    """A generator's output changes when its input does. If none did, a person may have edited the output."""
    if change.left_out_files:  # The input may be among them.
        return
    files = list(zip(change.files, policies, strict=True))
    inputs = {kind for file, policy in files for kind in _input_kinds(file.path, policy)}
    for file, policy in files:
        if policy.generated and file.new.mode != ABSENT and file.old.id != file.new.id:
            needed = _made_from(file.path)
            # Docs may be what other docs are generated from.
            if needed not in inputs and not (role_of(file.path) == "docs" and "docs" in inputs):
                why = f"folded as generated, but no {needed} changes with"
                yield _Fact("generated_alone", file.path, f"is {why} it", f"{{}} are {why} them")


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


def _modes(file: FileChange) -> Iterator[_Fact]:
    old, new = file.old, file.new
    if new.mode == EXECUTABLE != old.mode:
        if old.mode != ABSENT:
            yield _Fact("executable", file.path, "becomes executable", "{} become executable")
        elif file.binary or role_of(file.path) != "test":  # In some projects every test is a script.
            what = "executable binary" if file.binary else "executable"
            yield _Fact("executable", file.path, f"is a new {what}", "{} are new executables")
    elif new.mode == SYMLINK and (old.mode, old.id) != (new.mode, new.id):
        verb = {ABSENT: "is a new symlink to", SYMLINK: "now links to"}.get(old.mode, "becomes a symlink to")
        message = f"{verb} {shorten(decode(new.data), LINK_WIDTH)}"
        yield _Fact("symlink", file.path, message, "{} are new symlinks, or link elsewhere")
    elif new.mode == SUBMODULE and old.id != new.id:
        was, now = (old.id or "")[:10], (new.id or "")[:10]
        what = f"moves its submodule from {was} to {now}" if old.mode == SUBMODULE else f"is a new submodule at {now}"
        many = "{} are submodules that are new or move; their code is not in this plan"
        yield _Fact("submodule", file.path, f"{what}; its code is not in this plan", many)


def _contents(file: FileChange, policy: FilePolicy) -> Iterator[_Fact]:
    if file.new.mode == ABSENT:
        return
    locks = is_lockfile(file.path) or bool(policy.generated and _PINNED_REQUIREMENTS.search(file.path))
    # A lockfile made to look binary would otherwise be folded with no word. Bun's old one always is binary.
    unread = file.not_analysed or ("binary" if file.binary and not file.path.endswith(".lockb") else None)
    if unread and policy.generated and locks:
        ending = "so download hosts were not checked"
        one, many = f"was not analysed ({unread}), {ending}", f"{{}} were not analysed, {ending}"
        yield _Fact("not_analysed", file.path, one, many)
    elif file.not_analysed and not policy.generated:
        one = f"was not analysed ({file.not_analysed}); read it with git"
        yield _Fact("not_analysed", file.path, one, "{} passed a limit and were not analysed; read them with git")
    elif locks and (hosts := gained_hosts(file)):
        more = f" and {len(hosts) - NAMED_HOSTS} more" if len(hosts) > NAMED_HOSTS else ""
        names = ", ".join(list(hosts)[:NAMED_HOSTS]) + more
        verb = "is new, and downloads" if file.status == "added" else "now downloads"
        line = next(iter(hosts.values()))
        yield _Fact("download_host", file.path, f"{verb} from {names}", f"{{}} now download from {names}", line)
