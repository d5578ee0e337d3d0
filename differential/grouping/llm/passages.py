"""What a backend is sent to annotate: the code that is read, the code that it needs, and what the author says."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from differential.analyse.syntax.declarations import Declaration, declarations_in
from differential.analyse.syntax.parsed import Parser
from differential.analyse.workers import Workers
from differential.credentials import is_secret_file
from differential.git.codebase import GitCodebase
from differential.git.read import generated_attributes
from differential.git.repository import Repository
from differential.grouping.audit import Line
from differential.grouping.choose import Background
from differential.grouping.llm.describe import MOST_SUBJECTS, heading_of, withheld_files
from differential.grouping.llm.question import COMMIT_TOKENS, ID_TOKENS, PromptEntry, tokens_of
from differential.grouping.relations import using_hunks
from differential.languages import language_of
from differential.masking import Secrets
from differential.model.change import NEW, OLD, REGULAR, FileChange, Version
from differential.model.classification import Classification, Links
from differential.model.kinds import CONTEXT, Role
from differential.model.plan import Hunk, Reference, Symbol
from differential.names.navigator import Answer, Navigator
from differential.names.terms import Definition
from differential.policy.rulebook import Rulebook
from differential.similarity.hashing import canonical_hash
from differential.similarity.tiers import merge_equal
from differential.text import count, decode, legible, printable, shorten

# For each role: the longest declaration that is sent whole, and the lines on each side of a hunk in any other place.
REACH: dict[Role, tuple[int, int]] = {"source": (150, 25), "test": (40, 6), "docs": (0, 6), "snapshot": (0, 3)}
_ROLES = list(REACH)  # The order in which files are sent, so that a budget runs out on what matters least.
INNERMOST_TIMES = 3  # The innermost function may be this much longer, since only there are its variables set.
MOST_OF_TEST_DATA = 60  # Rows of one file. A recording can be longer than all the code, and its start shows what it is.
SIGNATURE = 4  # The first lines of a declaration that is too long to send whole.
LARGEST_PASSAGE = 8_000  # Tokens: some five hundred lines. It is the unit in which code is asked about again.
ROW_TOKENS = 8  # For a line's number and sign, whatever they are, so that a shift of lines moves no cut.
LONGEST_LINE = 1_000  # Any line that a person wrote is shorter.
MOST_EXPLAINING = 60  # Lines of one description or commit message.
GAP = "⋮"

MOST_CALLERS = 6  # Of one declaration.
MOST_IN_TESTS = 2  # Of those. A test that the change breaks will say so itself.
MOST_NOT_CALLS = 2  # Of those. A type is named in many places that its change does not affect.
AROUND_CALLER = 6  # Lines on each side: enough to see what it passes, and what it does with the result.
MOST_DEFINITIONS = 8  # For one hunk.
NEARBY = 12  # Lines on each side of a hunk. What they call runs just before or after the new lines.
MOST_NEARBY = 4  # Functions that those lines call, for one hunk.
LONGEST_FUNCTION = 70  # Lines that are sent of one that is called.
LONGEST_OTHER = 15  # Of a type or a variable, whose start says most.
MOST_RESOLVED = 40  # Files whose names are looked up. Each takes up to a second.


class Passage(NamedTuple):
    entry: PromptEntry  # Its digest holds no line number.
    path: str
    lines: frozenset[Line]
    uses: str  # A hash of the changed code that it uses.


class Material(NamedTuple):
    explanations: list[tuple[str, ...]]  # The request's, which may be empty, and then each commit's from the oldest.
    passages: list[Passage]


class _Excerpt(NamedTuple):
    """Unchanged code without which a hunk cannot be judged: a use of its declarations, or what it uses or is near."""

    title: str
    path: str = ""
    lines: range = range(0)  # Of head, from 0.
    is_cut: bool = False


class _Row(NamedTuple):
    side: int
    at: int  # Its line, from 0.
    hunk: Hunk | None = None
    starts_scope: bool = False  # It is the first of a declaration that is sent whole.
    follows_gap: bool = False

    @property
    def is_read(self) -> bool:
        return bool(self.hunk and not self.hunk.evidence)

    def text_in(self, file: FileChange) -> bytes:
        return (file.old, file.new)[self.side].lines[self.at]


def material_of(classification: Classification, background: Background, room: int = 2 * LARGEST_PASSAGE) -> Material:
    """No passage takes more than `room` tokens, with its related code. Secrets are masked."""
    change, roles = classification.change, classification.roles
    generated = {path for path, policy in classification.policies.items() if policy.generated}
    withheld = withheld_files(classification) | generated
    hunks: dict[str, list[Hunk]] = defaultdict(list)
    for hunk in sorted(classification.hunks, key=lambda hunk: _ROLES.index(roles[hunk.path])):
        if hunk.size and hunk.path not in withheld:
            hunks[hunk.path].append(hunk)
    codebase = GitCodebase(background.repository, change, background.analyses)
    with background.analyses, Workers(change.files, background.analyses) as workers:
        workers.start_processes()
        parsed = [path for path in hunks if any(hunk.scope or hunk.defines for hunk in hunks[path])]
        scopes = workers.ask(changed_scopes, dict.fromkeys(parsed))
        rows = {path: _rows(change.files[path], hunks[path], scopes.get(path, []), roles[path]) for path in hunks}
        sent = {path: {row.at for row in rows[path] if row.side == NEW} for path in rows}
        symbols = {hunk.id: _symbols(hunk, scopes.get(path, [])) for path in hunks for hunk in hunks[path]}
        related = _related_code(hunks, symbols, sent, classification, Navigator(codebase, workers, {}))

    quoted = {each.path for excerpts in related.values() for each in excerpts if each.lines} - withheld
    texts = _sendable(codebase.head_files(sorted(quoted)), classification, background.repository)
    known = replace(classification, noticed_files=(*classification.noticed_files, *texts.items()))
    secrets = Secrets.of_change(known, wary=True)
    writer = _PassageWriter(secrets, _used(classification, symbols), related, texts, room)
    passages = [each for path in rows for each in writer.passages(change.files[path], rows[path])]

    request = background.pull_request
    messages = [("Pull request", f"{request.title or ''}\n{request.description or ''}" if request else "")]
    messages += [("Commit", f"{each.subject}\n{each.body}") for each in change.history.commits[:MOST_SUBJECTS]]
    return Material([_explanation(name, secrets.masked(text)) for name, text in messages], passages)


def _sendable(texts: Mapping[str, bytes], classification: Classification, repository: Repository) -> dict[str, bytes]:
    """A file outside the change is withheld as one inside it would be: if it holds secrets, or is generated."""
    change, book = classification.change, Rulebook(classification.rules)
    attributes = generated_attributes(repository, change.comparison.target, [path.encode() for path in texts])

    def is_generated(path: str) -> bool:
        version = Version(path, path.encode(), REGULAR, None, texts[path], True, attributes.get(path.encode()))
        return path not in change.files and bool(book.sign(version)) and not book.of(version).not_generated

    return {path: data for path, data in texts.items() if not (is_secret_file(path, data) or is_generated(path))}


def changed_scopes(parser: Parser, path: str, _: None) -> list[Declaration]:
    """Those of head that the change touches, each before the ones inside it."""
    head, ranges = parser[path][NEW], []
    for span in parser.file(path).spans:
        start = min(span.new_start, len(head.lines) - 1)
        ranges.append((start, max(span.new_stop, start + 1)))
    return [each for each in declarations_in(head, ranges) if each.is_scope] if head.lines else []


def _symbols(hunk: Hunk, scopes: Sequence[Declaration]) -> list[Symbol]:
    """The declarations of head that it touches."""
    start, stop = hunk.span.new
    around = (each.scope for each in scopes if each.first < stop and start < each.stop)
    named = (each.scope for each in hunk.declarations if each.change != "removed")
    return [(hunk.path, scope) for scope in dict.fromkeys([*named, *around])]


def _used(classification: Classification, symbols: Mapping[str, Sequence[Symbol]]) -> dict[str, set[str]]:
    """By a hunk's id: the digests of the hunks in the declarations that it uses."""
    users, used = using_hunks(classification), defaultdict(set)
    for hunk in classification.hunks:
        for symbol in symbols.get(hunk.id, ()):
            for user in users.get(symbol, ()):
                used[user.id].add(hunk.digest)
    return used


def _explanation(name: str, text: str) -> tuple[str, ...]:
    lines = [_shown(line) for line in text.splitlines() if line.strip()]
    return (f"{name}:", *(f"> {line}" for line in lines[:MOST_EXPLAINING])) if lines else ()


def _shown(line: str) -> str:
    return printable(shorten(line.rstrip(), LONGEST_LINE))


def _rows(file: FileChange, hunks: Sequence[Hunk], scopes: Sequence[Declaration], role: Role) -> list[_Row]:
    """Those to send, of the whole file as a diff."""
    rows, done = [], 0
    for hunk in hunks:
        rows += [_Row(NEW, at) for at in range(done, hunk.span.new_start)]
        rows += [_Row(side, at, hunk) for side in (OLD, NEW) for at in hunk.span.on(side)]
        done = hunk.span.new_stop
    rows += [_Row(NEW, at) for at in range(done, len(file.new.lines))]

    is_code = language_of(file.path, file.new.data).content == "code"
    longest, around = REACH[role if is_code else "docs"]
    of_head = [position for position, row in enumerate(rows) if row.side == NEW]
    types = {each.scope for hunk in hunks for each in hunk.declarations if each.kind == "type"}
    wanted: set[int] = set()
    in_whole: set[int] = set()
    for at, each in enumerate(scopes):
        first = of_head[each.first - 1] + 1 if each.first else 0  # With any lines that its first one replaces.
        extent = range(first, of_head[min(each.stop, len(of_head)) - 1] + 1)
        if extent[-1] in in_whole or not any(rows[position].is_read for position in extent):
            continue
        holds_others = any(other.is_whole and other.first < each.stop for other in scopes[at + 1 :])
        times = 1 if holds_others or each.scope in types else INNERMOST_TIMES
        if each.stop - each.first <= times * longest:
            rows[first] = rows[first]._replace(starts_scope=True)
            in_whole.update(extent)
        else:
            wanted.update(range(of_head[each.head], min(of_head[each.head] + SIGNATURE, extent.stop)))
    for position, row in enumerate(rows):
        if row.hunk and row.is_read:
            is_plain = position in in_whole or row.hunk.listed or row.hunk.prose or not row.text_in(file).strip()
            reach = CONTEXT if is_plain else around
            wanted.update(range(max(position - reach, 0), min(position + reach + 1, len(rows))))
    wanted |= in_whole
    is_test_data = role == "snapshot" or (role == "test" and not is_code)
    positions = sorted(wanted)[: MOST_OF_TEST_DATA if is_test_data else None]
    return [rows[position]._replace(follows_gap=position - 1 not in wanted) for position in positions]


class _PassageWriter:
    def __init__(
        self,
        secrets: Secrets,
        used: Mapping[str, set[str]],
        related: dict[str, list[_Excerpt]],
        related_texts: Mapping[str, bytes],
        room: int,
    ) -> None:
        self._secrets, self._used, self._related, self._room = secrets, used, related, room
        self._related_lines = {path: self._masked_lines(path, data) for path, data in related_texts.items()}

    def passages(self, file: FileChange, rows: Sequence[_Row]) -> Iterator[Passage]:
        """Once one has something to read, it ends at the next gap or declaration."""
        texts = [self._masked_lines(side.path, side.data) for side in (file.old, file.new)]
        held: list[tuple[_Row, str]] = []
        size, has_read = 0, False
        for row in rows:
            text = f"{'-+'[row.side] if row.hunk else ' '} {_shown(decode(texts[row.side][row.at]))}"
            cost = tokens_of([text]) + ROW_TOKENS
            is_full = size + cost > min(self._room // 2, LARGEST_PASSAGE)
            if held and (is_full or (has_read and (row.follows_gap or row.starts_scope))):
                yield self._passage(file, held, size)
                held, size, has_read = [], 0, False
            held.append((row, text))
            size, has_read = size + cost, has_read or (row.is_read and bool(row.text_in(file).strip()))
        if held:
            yield self._passage(file, held, size)

    def _passage(self, file: FileChange, held: Sequence[tuple[_Row, str]], size: int) -> Passage:
        hunks = {row.hunk.id: row.hunk for row, _ in held if row.hunk and row.is_read}
        heading = self._words(heading_of(file))
        scope = self._words(next((f"in {hunk.scope}" for hunk in hunks.values() if hunk.scope), ""))
        code: list[str] = []
        for row, text in held:
            if code and row.follows_gap:
                code.append(GAP)
            code.append(f"{row.at + 1} {text}".rstrip())
        beside: list[str] = []
        size += tokens_of([heading, scope]) + ID_TOKENS + COMMIT_TOKENS
        for excerpt in (each for name in hunks for each in self._related.pop(name, ())):
            lines = self._excerpt(excerpt)
            if size + tokens_of(lines) <= self._room:
                beside += lines
                size += tokens_of(lines)
        digest = canonical_hash((heading, scope, [text for _, text in held], beside))
        first, _ = held[0]
        entry = PromptEntry(f"{file.path}:{first.side}:{first.at}", heading, (scope, *code, *beside), digest)
        used = canonical_hash(sorted({digest for name in hunks for digest in self._used[name]}))
        return Passage(entry, file.path, frozenset((row.side, row.at + 1) for row, _ in held), used)

    def _excerpt(self, excerpt: _Excerpt) -> list[str]:
        """With no line numbers, since an annotation belongs on a changed line."""
        lines = self._related_lines.get(excerpt.path, [])[excerpt.lines.start : excerpt.lines.stop]
        shown = [f"| {_shown(decode(line))}".rstrip() for line in lines]
        if shown and excerpt.is_cut:
            shown.append(GAP)
        return [self._words(excerpt.title), *shown] if shown or not excerpt.lines else []

    def _words(self, text: str) -> str:
        return printable(self._secrets.masked(text))

    def _masked_lines(self, path: str, data: bytes) -> list[bytes]:
        return legible(self._secrets.masked_file(path, data)).split(b"\n")  # In UTF-16, the last may be left empty.


def _related_code(
    hunks: Mapping[str, Sequence[Hunk]],
    symbols: Mapping[str, Sequence[Symbol]],
    sent: Mapping[str, Container[int]],
    classification: Classification,
    navigator: Navigator,
) -> dict[str, list[_Excerpt]]:
    """By a hunk's id. Each stands with the first hunk that needs it, unless its line of head is `sent` anyway."""
    found: dict[str, list[_Excerpt]] = defaultdict(list)
    done: set[object] = set()
    for number, (path, in_file) in enumerate(hunks.items()):
        read = [hunk for hunk in in_file if not hunk.evidence and classification.roles[path] == "source"]
        nearby = {hunk.id: _nearby(hunk, sent[path]) for hunk in read}
        lines = [line + 1 for hunk in read if not hunk.listed for line in (*hunk.span.on(NEW), *nearby[hunk.id])]
        answers = navigator.definitions_on(path, lines) if number < MOST_RESOLVED else {}
        for hunk in read:
            for symbol in (each for each in symbols[hunk.id] if each not in done):
                done.add(symbol)
                is_type = any(each.scope == symbol[1] and each.kind == "type" for each in hunk.declarations)
                found[hunk.id] += _callers(symbol[1], is_type, classification.links.get(symbol, Links()), sent)
            used, near = (_used_on(on, answers, sent, done) for on in (hunk.span.on(NEW), nearby[hunk.id]))
            chosen = sorted(used, key=lambda each: not each.is_function)[:MOST_DEFINITIONS]
            chosen += [each for each in near if each.is_function and each not in chosen][:MOST_NEARBY]
            done.update(chosen)
            found[hunk.id] += map(_definition, chosen)
    return found


def _nearby(hunk: Hunk, sent: Container[int]) -> list[int]:
    """The lines of head round it that are sent, the nearest first."""
    if hunk.listed or hunk.prose:
        return []
    start, stop = hunk.span.new
    return [line for step in range(NEARBY) for line in (start - 1 - step, stop + step) if line in sent]


def _used_on(
    lines: Iterable[int],
    answers: Mapping[int, Sequence[Answer]],
    sent: Mapping[str, Container[int]],
    done: Container[object],
) -> list[Definition]:
    """Those that the request does not have yet."""
    sure = (each for line in lines for each in answers.get(line + 1, ()) if each.is_sure)
    used = dict.fromkeys(definition for answer in sure for definition in answer.definitions)
    return [each for each in used if each not in done and each.line not in sent.get(each.path, ())]


def _callers(name: str, is_type: bool, links: Links, sent: Mapping[str, Container[int]]) -> Iterator[_Excerpt]:
    """Product code and calls first, and one from each file before a second from any."""
    others = [each for each in links.callers if not each.changed and each.line - 1 not in sent.get(each.path, ())]
    nth: dict[Reference, int] = {}
    for in_file in merge_equal(others, lambda each: (each.path, each.usage)):
        nth |= {same[0]: at for at, same in enumerate(merge_equal(in_file, lambda each: each.name))}
    in_turn = sorted(nth, key=lambda each: (nth[each], each.in_test))
    ranked = [each for each in in_turn if each.usage != "use"]
    ranked += [each for each in in_turn if each.usage == "use"][: MOST_NOT_CALLS if is_type else None]
    in_tests = [each for each in ranked if each.in_test][:MOST_IN_TESTS]
    shown = [*(each for each in ranked if not each.in_test), *in_tests][:MOST_CALLERS]
    for each in shown:
        title = f"Unchanged {each.usage} of {name}, in {each.path} {each.name}".rstrip()
        yield _Excerpt(f"{title}:", each.path, range(max(each.line - 1 - AROUND_CALLER, 0), each.line + AROUND_CALLER))
    if more := len(others) - len(shown):
        yield _Excerpt(f"{name} has {count(more, 'more unchanged use')}.")


def _definition(found: Definition) -> _Excerpt:
    stop = min(found.stop, found.line + (LONGEST_FUNCTION if found.is_function else LONGEST_OTHER))
    lines = range(max(found.first, found.line - LONGEST_OTHER), stop)  # With the comment above it.
    return _Excerpt(f"Definition of {found.title}, in {found.path}:", found.path, lines, stop < found.stop)
