"""What head still refers to, though it is gone: a declaration that is removed or renamed, or a relative path.

A mention counts if it resolves to nothing in head, but would resolve to the removed declaration if that were there.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.analyse.syntax.declarations import Declaration
from differential.findings.finding import Finding, in_head
from differential.languages import language_of
from differential.model.change import NEW, OLD, Change, Codebase, FileChange
from differential.names.resolver import Resolver
from differential.names.sources import Sources, naming_of, question, runtime_at
from differential.names.terms import Definition, Member
from differential.names.users import Use
from differential.text import decode, lazy, split_lines

MOST_SEARCHED = 200  # Names. So many take one pass over head.

_NAME = lazy(r"(?!__)[A-Za-z_]\w{2,}")
_COMPOUND = lazy(r"[a-zA-Z\d]_[a-zA-Z]|[a-z\d][A-Z]")
# Such a name is declared elsewhere too.
_SHARED = lazy(rb"(?im)^[^/#*\n]*\b(?:override|namespace|declare|extern|partial)\b")
_VERBS = {"call": "calls", "use": "uses", "import": "imports"}  # The most telling first.

Declarations = Mapping[str, Sequence[Sequence[Declaration]]]  # For each side of each file, those at changed lines.

# In quotes, in a link, or after a space, as in a shell script.
_PATH = lazy(rb"""(?<=["'`(\s=/])(?<!\./)\.\.?/[\w./@+-]*""")
_PYTHON_IMPORT = lazy(rb"^\s*from (\.+)(?: import )?(\w[\w.]*)")


class Gone(NamedTuple):
    name: str
    file: str
    line: int  # In the base.


def gone_declarations(files: Mapping[str, FileChange], declarations: Declarations) -> list[Gone]:
    """Those that their file declares no more, and that something may still use."""
    declared = {(runtime_at(at), each.scope) for at, sides in declarations.items() for each in sides[NEW]}
    gone = []
    for at, sides in declarations.items():
        old, naming, kept = files[at].old, naming_of(files[at].old.path), {each.scope for each in sides[NEW]}
        removed, scopes = {line for span in files[at].spans for line in span.on(OLD)}, set()
        for each in sides[OLD]:
            if not (naming and each.is_symbol and each.head in removed) or each.scope in kept:
                continue
            scopes.add(each.scope)
            if each.scope.rpartition(".")[0] in scopes:  # A type that is gone speaks for its members.
                continue
            if naming.module == "package":
                is_moved = not naming.package_clause and (runtime_at(at), each.scope) in declared
                is_private = naming.is_private(old.data[old.starts[each.head] : each.offset], old.path)
                if is_moved or (is_private and each.name.encode() not in files[at].new.data):
                    continue
            if _NAME.fullmatch(each.name) and not _SHARED.search(old.text(each.first, each.head + 1)):
                gone.append(Gone(each.name, at, each.head))
    names = list(dict.fromkeys(each.name for each in gone))[:MOST_SEARCHED]
    return [each for each in gone if each.name in names]


def dangling_references(
    files: Mapping[str, FileChange], gone: Sequence[Gone], sources: Sources, searched: Collection[str]
) -> dict[str, list[Finding]]:
    """By name. `sources` has the mentions of the `searched` names. Any other may be declared somewhere."""
    mentions: dict[str, list[Use]] = defaultdict(list)
    for path in sorted(sources.files):
        for mention in sources.files[path].mentions:
            mentions[mention.word].append(Use(path, mention))
    gone = [each for each in gone if each.name in searched and _may_dangle(each, mentions[each.name], sources)]
    uses = [
        use
        for name in dict.fromkeys(each.name for each in gone)
        for use in mentions[name]
        if use.mention.usage in _VERBS
    ]
    now = Resolver(sources)
    meanings = sources.run(lambda use: now.meaning(*use), uses)
    lost = {use: found for use, found in zip(uses, meanings, strict=True) if found and not found.definitions}
    names = {use.mention.word for use in lost}
    removed = list(_definitions(files, [each for each in gone if each.name in names], sources))
    sources.add_deleted([each.path for each in removed])
    inherited = sources.run(now.may_inherit, removed)
    removed = [each for each, may_inherit in zip(removed, inherited, strict=True) if may_inherit is False]
    before = Resolver(sources, removed)

    def dangles(use: Use) -> bool:
        if any(each in removed for each in before.meaning(*use).definitions):
            return True
        namesakes = (each for each in removed if each.name == use.mention.word)
        return not lost[use].is_sure and any(
            _is_likely_meant(each, use, mentions[each.name], sources) for each in namesakes
        )

    left: dict[str, list[Use]] = defaultdict(list)
    for use, is_left in zip(lost, sources.run(dangles, list(lost)), strict=True):
        if is_left:
            left[use.mention.word].append(use)
    return {name: _findings(found, sources) for name, found in left.items()}


def _may_dangle(gone: Gone, mentions: Sequence[Use], sources: Sources) -> bool:
    """Where its own file binds the name in some other way, a macro or a decorator may declare it."""
    own = [use.mention.usage for use in mentions if use.path == gone.file]
    if own and language_of(gone.file).preprocessor and sources.may_declare(gone.file, gone.name):
        return False  # Macros can keep the grammar from seeing a declaration.
    return "declaration" not in own


def _definitions(files: Mapping[str, FileChange], gone: Sequence[Gone], sources: Sources) -> Iterator[Definition]:
    """As the old text of each file has them, in the place where that file now is."""
    words: dict[str, list[str]] = defaultdict(list)
    for each in gone:
        words[each.file].append(each.name)
    places = {(each.file, each.line, each.name) for each in gone}
    for path, names in sources.ask({path: question(path, files[path].old.data, words[path]) for path in words}).items():
        yield from (each for each in names.definitions if (path, each.line, each.name) in places)


def _is_likely_meant(removed: Definition, use: Use, mentions: Sequence[Use], sources: Sources) -> bool:
    """For a receiver of no known type: the method had a distinctive name, and nothing else in head has it."""
    if not (removed.is_member and _COMPOUND.search(removed.name) and isinstance(use.mention.term, Member)):
        return False
    if use.mention.usage != "call" or any(each.mention.usage in ("declaration", "override") for each in mentions):
        return False
    return removed.qualified[-2].lower().encode() in sources.read([use.path])[use.path].lower()


def _findings(left: Sequence[Use], sources: Sources) -> list[Finding]:
    first = min(left, key=lambda use: list(_VERBS).index(use.mention.usage))
    message = f"still {_VERBS[first.mention.usage]} {first.mention.word}, which is gone"
    lines = {path: split_lines(text) for path, text in sources.read([use.path for use in left]).items()}
    places = dict.fromkeys((path, mention.line) for path, mention in [first, *left])
    return [
        Finding("dangling_reference", in_head(path, line + 1), message, text=decode(lines[path][line]))
        for path, line in places
    ]


def broken_paths(change: Change, codebase: Codebase) -> Iterator[Finding]:
    """A file that changes folder may keep a relative path that then leads nowhere."""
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
