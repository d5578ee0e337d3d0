"""Findings about whole files: the rules, claims to be generated, modes and limits."""

import posixpath
from collections.abc import Iterator

from differential.findings.finding import FinderInput, Finding, in_head
from differential.findings.packages.formats import format_of, is_lockfile
from differential.languages import LANGUAGES
from differential.model.change import ABSENT, EXECUTABLE, RULES_FILE, SUBMODULE, SYMLINK, FileChange
from differential.model.classification import FilePolicy
from differential.policy.generated import banner_line, generator_glob
from differential.policy.rulebook import Rulebook
from differential.text import decode, lazy, shorten

LINK_WIDTH = 80

# Those that hide a file from us or from a forge, and a macro, which may stand for one.
_HIDING_ATTRIBUTE = lazy(rb"generated|linguist|diff|binary|filter|\[attr\]")
_GLOB_SYNTAX = lazy(r'[][*\\"]')
_PROTOBUF = tuple(suffix for language in LANGUAGES for suffix in language.generated_suffixes if "pb" in suffix)


def rules_changed(given: FinderInput) -> Iterator[Finding]:
    ending = "the review rules; this plan follows the target's"
    for file, policy in given.files():
        if policy.hold == "rules" and _may_change_folding(file):
            place = in_head(file.path, file.spans[0].new_start + 1 if file.spans and file.new.data else None)
            yield Finding("rules_changed", place, f"changes {ending}", "{count} files change " + ending)


def _may_change_folding(file: FileChange) -> bool:
    if posixpath.basename(file.path) != ".gitattributes" or not file.spans or file.status == "renamed":
        return True
    changed = (file.old.text(*span[:2]) + file.new.text(*span[2:]) for span in file.spans)
    return b"[attr]" in file.new.data or any(map(_HIDING_ATTRIBUTE.search, changed))


def generated_claims(given: FinderInput) -> Iterator[Finding]:
    """Files that look generated and are not folded, though no rule says that they must be read."""
    book = Rulebook(given.rules)
    for file, policy in given.files():
        if policy.generated or policy.hold in ("rules", "always_close"):
            continue
        if file.new.mode in (ABSENT, SYMLINK, SUBMODULE) or not book.sign(file.new) or book.of(file.new).not_generated:
            continue
        place = in_head(file.path, banner_line(file.path, file.new.data))
        if file.status == "added":
            if not (is_lockfile(file.path) and format_of(file.path)):  # One that fails to parse has its own notice.
                glob = generator_glob(file.path) or "/" + _GLOB_SYNTAX.sub("?", file.path)
                hint = f"to generated in {RULES_FILE}"
                one = f'looks generated but is new, so it is read; to fold it, add "{glob}" {hint}'
                many = "{count} files look generated but are new, so they are read; to fold them, add globs like "
                yield Finding("generated_claim", place, one, many + '"{first_name}" ' + hint, glob)
        elif book.sign(file.old):
            continue
        elif file.status == "renamed" and book.of(file.new).is_generated_path:
            ending = "into a generated path, where later changes will be folded"
            yield Finding("generated_claim", place, f"moves {ending}", "{count} files move " + ending)
        elif place.line:
            ending = "to be generated, so later changes will be folded"
            yield Finding("generated_claim", place, f"now claims {ending}", "{count} files now claim " + ending)


def generated_alone(given: FinderInput) -> Iterator[Finding]:
    """A generator's output changes when its input does. If none did, a person may have edited the output."""
    if given.change.left_out_files:  # The input may be among them.
        return
    inputs = {kind for file, policy in given.files() for kind in _input_kinds(file.path, policy)}
    # The plan names the packages that change in these, which says more.
    explained = {place.path for package in given.packages.changed for place in package.locations}
    for file, policy in given.files():
        if policy.generated and file.new.mode != ABSENT and file.old.id != file.new.id and file.path not in explained:
            needed = _made_from(file.path)
            # Docs may be what other docs are generated from.
            if needed not in inputs and not (policy.role == "docs" and "docs" in inputs):
                why = f"folded as generated, but no {needed} changes with"
                yield Finding("generated_alone", in_head(file.path), f"is {why} it", f"{{count}} files are {why} them")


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
        yield "docs" if policy.role == "docs" else "source"


def executables(given: FinderInput) -> Iterator[Finding]:
    for file, policy in given.files():
        if file.new.mode != EXECUTABLE or file.old.mode == EXECUTABLE:
            continue
        if file.old.mode != ABSENT:
            yield Finding("executable", in_head(file.path), "becomes executable", "{count} files become executable")
        elif file.binary or policy.role != "test":  # In some projects every test is a script.
            message = "is a new executable binary" if file.binary else "is a new executable"
            yield Finding("executable", in_head(file.path), message, "{count} files are new executables")


def symlinks(given: FinderInput) -> Iterator[Finding]:
    for file in given.change.files.values():
        old, new = file.old, file.new
        if new.mode == SYMLINK and (old.mode, old.id) != (new.mode, new.id):
            verb = {ABSENT: "is a new symlink to", SYMLINK: "now links to"}.get(old.mode, "becomes a symlink to")
            target = shorten(decode(new.data), LINK_WIDTH)
            yield Finding(
                "symlink", in_head(file.path), f"{verb} {target}", "{count} files now link to {names}", target
            )


def submodules(given: FinderInput) -> Iterator[Finding]:
    for file in given.change.files.values():
        if file.new.mode == SUBMODULE and file.old.id != file.new.id:
            was, now = (file.old.id or "")[:10], (file.new.id or "")[:10]
            is_new = file.old.mode != SUBMODULE
            what = f"is a new submodule at {now}" if is_new else f"moves its submodule from {was} to {now}"
            summary = "{count} submodules are new or move; their code is not in this plan"
            yield Finding("submodule", in_head(file.path), f"{what}; its code is not in this plan", summary)


def not_analysed(given: FinderInput) -> Iterator[Finding]:
    for file, policy in given.files():
        if file.not_analysed and file.new.mode != ABSENT and not policy.generated:
            message = f"was not analysed ({file.not_analysed}); read it with git"
            summary = "{count} files were not analysed ({names}); read them with git"
            yield Finding("not_analysed", in_head(file.path), message, summary, file.not_analysed)
