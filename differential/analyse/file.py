"""All that can be learnt of one file alone. These run in the process that holds the file's trees."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from differential.analyse.edits.context_rules import Names, context_of
from differential.analyse.edits.outline import declaration_changes
from differential.analyse.edits.sites import Stretches, indented_blocks, sites_in, sorted_imports, without
from differential.analyse.edits.subjects import subject_of
from differential.analyse.syntax.checks import Asserted, Handler, asserted_in, silent_handlers
from differential.analyse.syntax.declarations import Declaration, declarations_in
from differential.analyse.syntax.parsed import LARGEST_PARSED, ParsedFile, Parser
from differential.analyse.syntax.position import Position
from differential.analyse.syntax.signatures import needed_names
from differential.languages import language_of
from differential.languages.base import Range
from differential.model.change import NEW, OLD, Change, DeclarationChange, FileChange, Span, Version
from differential.model.classification import FilePolicy
from differential.model.edit import Context, Edit
from differential.model.proof import Lines, Original, Site
from differential.model.tokens import Token, is_name, join

MOVED_SHARE = 0.5  # A declaration with fewer of its lines changed was edited where it stands.

# The bounds on one data file, in bytes. Data can be a token to every other byte, which code never is.
MOST_CHANGED = 2_000_000  # Tokens take a hundred times the memory of their text.
MOST_IN_LONG_LINES = 500_000  # To pair two lines takes the square of their length.
LONG_LINE = 200
LARGE_TO_PARSE = 1_000_000  # Both versions of such a file take a second or more.
MOST_PARSED_A_LINE = 10_000  # In a large file, for each changed line. Fewer lines are as soon read as parsed.


class VersionAnalysis(NamedTuple):
    tokens: dict[int, bytes]  # Joined, for each changed line and each line of a declaration that may have moved.
    declarations: list[Declaration]
    test_lines: list[Range]


class FileAnalysis(NamedTuple):
    language: str
    has_code: bool  # False for plain text.
    sites: list[Site]
    sorted_imports: list[Span]
    indented: list[Stretches]
    versions: tuple[VersionAnalysis, VersionAnalysis]
    carried: Counter[Token]  # For each name, the sites with edits that leave it alone.
    outline: list[DeclarationChange]
    asserted: Asserted | None  # None if it cannot hold tests.
    handlers: list[Handler]
    needed_names: dict[int, tuple[str, ...]]  # By the offset of each old declaration that may be removed.


def files_to_analyse(change: Change, policies: Mapping[str, FilePolicy]) -> dict[str, FilePolicy]:
    """Those whose lines a person wrote."""
    written = (path for path, file in change.files.items() if file.spans and not policies[path].generated)
    return {path: policies[path] for path in written if not _is_bulk_data(change.files[path])}


def _is_bulk_data(file: FileChange) -> bool:
    """It would take too much work, so its changes are read whole."""
    size = max(len(file.old.data), len(file.new.data))
    if 2 * size <= MOST_IN_LONG_LINES:
        return False
    language = language_of(file.path, file.new.data or file.old.data)
    if language.content in ("code", "prose"):
        return False
    starts = file.old.starts, file.new.starts
    lengths = [starts[s][at + 1] - starts[s][at] for span in file.spans for s in (OLD, NEW) for at in span.on(s)]
    return (
        sum(lengths) > MOST_CHANGED
        or sum(length for length in lengths if length > LONG_LINE) > MOST_IN_LONG_LINES
        or (bool(language.grammar) and LARGEST_PARSED >= size > max(LARGE_TO_PARSE, MOST_PARSED_A_LINE * len(lengths)))
    )


def analyse_file(parser: Parser, path: str, policy: FilePolicy) -> FileAnalysis:
    old, new = parser[path]
    spans = () if policy.hold else parser.file(path).spans
    imports = sorted_imports(old, new, spans)
    known: dict[Any, Any] = {}
    sites = []
    for site in sites_in(path, old, new, list(without(spans, imports)) if imports else spans):
        subject = subject_of(old, new, site, policy.role == "docs") if site.edits else None
        sites.append(Site(path, site.spans, _shared(site.edits, known), subject))
    edited = [site.extent for site in sites if site.edits]
    kept = (set(old.tokens(*whole.old)).intersection(new.tokens(*whole.new)) for whole in edited)
    carried = Counter(token for tokens in kept for token in tokens if is_name(token))
    versions = _version(old), _version(new)
    touched = [version.declarations for version in versions]
    is_test = policy.role == "test"
    outline = declaration_changes((old, new), parser.file(path).spans, touched, is_test)
    holds_tests = is_test or language_of(parser.file(path).path).has_inline_tests
    asserted = asserted_in(parser, path, is_test) if holds_tests else None
    handlers = silent_handlers(parser, path, is_test) if policy.role in ("source", "test") else []
    language, has_code = new.language.name, old.has_code or new.has_code
    removed = (each for each in touched[OLD] if each.is_whole and each.head in versions[OLD].tokens)
    needed = {each.offset: needed_names(old, each) for each in removed}
    return FileAnalysis(
        language=language,
        has_code=has_code,
        sites=sites,
        sorted_imports=imports,
        indented=indented_blocks(old, new, spans),
        versions=versions,
        carried=carried,
        outline=outline,
        asserted=asserted,
        handlers=handlers,
        needed_names=needed,
    )


def contexts_of(parser: Parser, path: str, question: tuple[Sequence[Site], Names]) -> list[list[Context | None]]:
    """For each site, the context of each edit."""
    sites, names = question
    known: dict[Context | None, Context | None] = {}
    found = []
    for site in sites:
        whole = site.extent
        old, new = parser[site.file][OLD].excerpt(*whole.old), parser[path][NEW].excerpt(*whole.new)
        contexts = [context_of(Position(old, new, edit), site.provenance.rank, names) for edit in site.edits]
        found.append(list(map(known.setdefault, contexts, contexts)))
    return found


class OriginalAnalysis(NamedTuple):
    first: int
    stop: int
    name: str  # Empty for a whole file.
    head: int | None  # The line of that name.
    tokens: dict[int, bytes]  # Joined, for each line that is not blank.
    has_tests: bool


def analyse_original(parser: Parser, path: str, question: tuple[Original, Lines]) -> OriginalAnalysis | None:
    """Within some lines of any file, the whole declaration or file that some new lines of this one are most like."""
    source, copy = question
    file = parser.whole(source.version)
    declarations = declarations_in(file, [(source.first, source.stop)])
    wholes: list[tuple[int, int, str, int | None]] = [(0, len(file.lines), "", None)]
    wholes += [(d.first, d.stop, d.name, d.head) for d in declarations if d.is_whole]
    wholes = [each for each in wholes if source.first <= each[0] and each[1] <= source.stop]
    if not wholes:
        return None
    olds = [line.strip() for line in file.lines]
    news = [line.strip() for line in parser.file(path).new.text(copy.first, copy.stop).splitlines()]
    likeness = {each: Indel.normalized_similarity(olds[each[0] : each[1]], news) for each in wholes}
    first, stop, name, head = max(reversed(wholes), key=likeness.__getitem__)  # A tie goes to the innermost.
    tokens = {at: join(line.tokens) for at, line in enumerate(file.lexed(first, stop), first) if line.tokens}
    has_tests = any(start < stop and first < end for start, end in file.test_lines)
    return OriginalAnalysis(first, stop, name, head, tokens, has_tests)


def all_declarations(parser: Parser, _: str, version: Version) -> list[Declaration]:
    return declarations_in(parser.whole(version), [(0, len(version.lines))]) if version.data else []


def may_have_moved(found: Declaration, changed: set[int]) -> bool:
    lines = range(found.first, found.stop)
    return found.is_whole and found.head in changed and len(changed.intersection(lines)) >= MOVED_SHARE * len(lines)


def _shared(edits: Iterable[Edit], known: dict[Any, Any]) -> tuple[Edit, ...]:
    """Equal values become one object. Edits are most of a large plan's memory, and this halves it."""
    one, shared = known.setdefault, []
    for old, new, form, at, holes, _ in edits:
        old = known.get(old) or one(old, tuple(map(one, old, old)))
        new = known.get(new) or one(new, tuple(map(one, new, new)))
        shared.append(Edit(old, new, form, one(at, at), holes))
    return tuple(shared)


def _version(file: ParsedFile) -> VersionAnalysis:
    ranges = [(first, stop) for first, stop in file.changed if stop > first]
    declarations = declarations_in(file, ranges)
    tokens = {at: join(line.tokens) for first, stop in ranges for at, line in enumerate(file.lexed(first, stop), first)}
    changed = set(tokens)
    for found in declarations:
        if may_have_moved(found, changed) and not changed.issuperset(range(found.first, found.stop)):
            lexed = enumerate(file.lexed(found.first, found.stop), found.first)
            tokens.update((at, join(line.tokens)) for at, line in lexed)
    return VersionAnalysis(tokens, declarations, file.test_lines if ranges else [])
