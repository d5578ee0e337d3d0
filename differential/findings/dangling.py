"""A declaration that is removed or renamed, while head still uses its name.

A word proves little: it may be in a comment, in another language, or the name of something else. So a use counts only
if it is code that could reach the old declaration, and nothing else in head declares the name.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.analyse.syntax.declarations import Declaration
from differential.analyse.syntax.uses import Use, uses_in
from differential.analyse.workers import Workers
from differential.findings.finding import Finding, in_head
from differential.languages import language_of, runtime_of
from differential.model.change import NEW, OLD, Codebase, FileChange, Occurrence, Version
from differential.text import lazy

MOST_SEARCHED = 200  # Names. So many take one pass over head.
MOST_FILES = 30  # A name that stands in more files is some other thing's too.
MOST_PARSED = 60  # Files, for all names together.

_NAME = lazy(r"(?!__)[A-Za-z_]\w{2,}")
_COMPOUND = lazy(r"[a-zA-Z\d]_[a-zA-Z]|[a-z\d][A-Z]")
# Such a name is declared elsewhere too.
_SHARED = lazy(rb"(?im)^[^/#*\n]*\b(?:override|namespace|declare|extern|partial)\b")
_SELF = frozenset({"self", "this", "cls", "Self", "static"})
_IMPORT_WORDS = frozenset({"import", "use", "using", "static", "function", "const", "as"})
_WHOLE_MODULE = frozenset({"__init__", "index", "mod", "lib", "main"})

Declarations = Mapping[str, Sequence[Sequence[Declaration]]]  # For each side of each file, those at changed lines.


class Gone(NamedTuple):
    name: str
    file: str
    path: str
    owner: str  # The type that it was a member of.

    @property
    def spellings(self) -> list[str]:
        """What is searched for. A member with a plain name, such as `close`, has too many namesakes on its own."""
        if self.owner and not _COMPOUND.search(self.name):
            return [f"{self.owner}{dot}{self.name}" for dot in (".", "::")]
        return [self.name]

    @property
    def modules(self) -> set[str]:
        """The words by which an import may lead to it."""
        *folders, name = self.path.replace("-", "_").split("/")
        stem = name.partition(".")[0]
        if language_of(self.path).folder_is_module:
            return set(folders[-1:])
        return {stem, *folders[-1:] * (stem in _WHOLE_MODULE)}


def gone_declarations(files: Mapping[str, FileChange], declarations: Declarations) -> list[Gone]:
    """Those whose names the change declares nowhere else."""
    declared = {(runtime_of(files[at].path), each.name) for at, sides in declarations.items() for each in sides[NEW]}
    gone = []
    for at, sides in declarations.items():
        old = files[at].old
        runtime, removed = runtime_of(old.path), {line for span in files[at].spans for line in span.on(OLD)}
        for each in sides[OLD] if language_of(old.path).content == "code" else ():
            is_gone = each.is_symbol and each.head in removed and (runtime, each.name) not in declared
            # A variable with a plain name has a namesake in every other function.
            is_distinct = each.is_whole or not each.name.islower() or "_" in each.name
            if (
                is_gone
                and _NAME.fullmatch(each.name)
                and is_distinct
                and not _SHARED.search(old.text(each.first, each.head + 1))
            ):
                gone.append(Gone(each.name, at, old.path, each.scope.rpartition(".")[0].rpartition(".")[2]))
    names = {each.name for each in gone}
    return [each for each in gone if each.owner not in names]  # A type that is gone speaks for its members.


def worth_searching(gone: Sequence[Gone]) -> list[str]:
    return list(dict.fromkeys(word for each in gone for word in each.spellings))[:MOST_SEARCHED]


def dangling_references(
    files: Mapping[str, FileChange],
    gone: Sequence[Gone],
    found: Sequence[Occurrence],
    codebase: Codebase,
    workers: Workers,
) -> dict[str, list[Finding]]:
    """By name. `found` has the places in head of the names that are worth searching."""
    paths: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in found:
        paths[runtime_of(each.path), each.word].add(each.path)
    holders: dict[Gone, set[str]] = {}
    for old in gone:
        own = files[old.file].new
        near = {path for word in old.spellings for path in paths[runtime_of(old.path), word]}
        near |= {own.path} if old.name.encode() in own.data else set()
        if 0 < len(near) <= MOST_FILES:
            holders[old] = near
    texts, uses = _uses(files, holders, codebase, workers)
    notices: dict[str, list[Finding]] = {}
    for old, near in holders.items():
        if near <= uses.keys() and old.name not in notices:
            named = {path: [use for use in uses[path] if use.name == old.name] for path in sorted(near)}
            if left := list(_left(old, files[old.file], named, texts)):
                notices[old.name] = _findings(left)
    return notices


def _uses(
    files: Mapping[str, FileChange], holders: Mapping[Gone, set[str]], codebase: Codebase, workers: Workers
) -> tuple[dict[str, Version], dict[str, list[Use]]]:
    """Each file that could be read, and what it does with the names."""
    names: dict[str, set[str]] = defaultdict(set)
    asker: dict[str, str] = {}
    for old, paths in sorted(holders.items(), key=lambda each: len(each[1])):
        if len(paths | names.keys()) <= MOST_PARSED:
            for path in paths:
                names[path].add(old.name)
                asker.setdefault(path, old.file)
    versions = {file.path: file.new for file in files.values() if file.path in names and file.new.data}
    # A file that did not change is the same in the base, under its old name.
    in_base = {path: path for path in names.keys() - versions.keys()}
    in_base |= {file.old.path: file.path for file in files.values() if file.path in in_base}
    near = codebase.files_near(in_base) if in_base else ()
    versions |= {in_base[version.path]: version for version in near if version.path in in_base}
    questions: dict[str, dict[str, tuple[Version, list[str]]]] = defaultdict(dict)
    for path, version in versions.items():
        questions[asker[path]][path] = version, sorted(names[path])
    answers = workers.ask(uses_in, questions).values()
    return versions, {path: uses for answer in answers for path, uses in answer.items()}


def _left(
    old: Gone, change: FileChange, uses: Mapping[str, Sequence[Use]], texts: Mapping[str, Version]
) -> Iterator[tuple[str, Use]]:
    """The uses that can only mean the old declaration."""
    language, home = language_of(old.path), change.path
    roles = {path: {use.role for use in found} for path, found in uses.items()}
    folder = posixpath.dirname(old.path)
    declarers = [path for path in uses if "declares" in roles[path]]
    if "imports" in roles.get(home, ()) or home in declarers:
        return  # Its module still offers the name.
    # Those that may stand in for it: in the same type or package, or in a language with one space for all names.
    if old.owner:
        rivals = [path for path in declarers if _has_word(texts[path], old.owner)]
    elif language.folder_is_module:
        rivals = [path for path in declarers if posixpath.dirname(path) == folder]
    else:
        rivals = [] if language.imports_names else declarers
    namesakes = {word for path in declarers for word in re.findall(r"[^\W_]+", path)} - set(folder.split("/"))
    # A package may pass on the names of all its files.
    leads = {*old.modules, old.owner, *folder.replace("-", "_").split("/")[-2:] * (not declarers)}
    for path, found in () if rivals else uses.items():
        source = {word for use in found if use.role == "imports" for word in use.source}
        if "imports" in roles[path] and (source.isdisjoint(leads) or not source.isdisjoint(namesakes)):
            continue
        # Where an import spells out a package, the old file said that it was in that package.
        if not (language.imports_names or all(_has_word(change.old, word) for word in source - _IMPORT_WORDS)):
            continue
        has_its_own = not roles[path].isdisjoint(("binds", "declares"))
        is_global = not (language.imports_names or language.folder_is_module)
        is_beside = language.folder_is_module and posixpath.dirname(path) == folder
        for use in (use for use in found if use.role in ("calls", "uses", "imports")):
            if use.qualifier in ({old.owner} if old.owner else old.modules) or use.role == "imports":
                is_meant = not (has_its_own and use.role == "imports")
            elif old.owner:
                is_meant = not (has_its_own or declarers) and _is_member(old, use, path == home, texts[path])
            else:
                sees_it = path == home or "imports" in roles[path] or is_global or is_beside
                is_meant = sees_it and use.qualifier is None and not has_its_own
            if is_meant:
                yield path, use


def _has_word(file: Version, word: str) -> bool:
    return bool(re.search(rb"\b%b\b" % re.escape(word.encode()), file.data))


def _is_member(old: Gone, use: Use, is_home: bool, file: Version) -> bool:
    """No type is worked out. A member of a library's type may have the same name."""
    if use.qualifier is None:
        return is_home and not language_of(old.path).imports_names
    if is_home and use.qualifier in _SELF:
        return True
    if not _COMPOUND.search(old.name) or use.qualifier[:1].isupper() or not (is_home or use.role == "calls"):
        return False
    is_named_after_it = bool(use.qualifier) and use.qualifier.lower().replace("_", "") in old.owner.lower()
    return is_named_after_it or _has_word(file, old.owner)


def _findings(left: Sequence[tuple[str, Use]]) -> list[Finding]:
    path, first = min(left, key=lambda each: (each[1].role != "calls", each[1].role == "imports"))
    message = f"still {first.role} {first.name}, which is gone"
    texts = {(at, use.line): use.text for at, use in [(path, first), *left]}
    return [Finding("dangling_reference", in_head(*place), message, text=text) for place, text in texts.items()]
