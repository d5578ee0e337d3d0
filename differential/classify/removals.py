"""A declaration or a file that is removed is read by its header or outline, if nothing took its place."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from differential.analyse.syntax.declarations import Declaration, outline_of
from differential.classify.families import FEWEST_ALIKE
from differential.classify.ledger import Claim, ClassDraft, Ledger
from differential.languages import language_of
from differential.model.change import NEW, OLD
from differential.model.kinds import CONTEXT, LONGEST_LISTED
from differential.model.proof import Format, Lines, Move, Rank, Removal
from differential.model.tokens import bare, distinctive_names, has_words, is_comment, is_prose, join, split, split_level

REWRITTEN_SHARE = 0.5  # Of its names. Unrelated code in one project seldom shares so many uncommon ones.
SUCCESSOR_SHARE = 0.3  # Of its names, in one declaration. One with fewer is not worth reading beside it.
MOST_GAINERS = 8  # A name or a line that more declarations gain says nothing of where code went.
FEWEST_TELLING_NAMES = 3  # A line with fewer, such as `return result`, is written anew everywhere.
LONGEST_CHAIN = 50  # Of removed callers that are followed. Python's stack is limited, and past this the code is read.

_WORD = re.compile(rb"\w+")
_ALIAS = re.compile(rb"\b(\w+) as (\w+)")

SHORTEST_INSIDE = CONTEXT + 1  # Lines. Fewer are on the screen anyway, as the header's context.

_REASON = "All of it is removed, its header is read, and nothing in head names it."


class _Place(NamedTuple):
    """A declaration that holds changed lines, or the top level of a file."""

    file: str
    scope: str


class _Added(NamedTuple):
    """The added lines that are more than old ones in a new place or layout."""

    first_line: dict[_Place, Lines]
    by_name: dict[bytes, set[_Place]]
    by_line: dict[bytes, set[_Place]]
    declared: dict[str, _Place]


def _removed_declarations(ledger: Ledger, file: str) -> Iterator[Declaration]:
    """Those of which nothing but brackets stays. Each comes before the ones inside it."""
    changed, version = ledger.claims[file][OLD], ledger.analyses[file].versions[OLD]
    for found in version.declarations:
        if found.is_whole and found.head in changed:
            kept = (line for line in range(found.first, found.stop) if line not in changed)
            if all(line in version.tokens and not has_words(version.tokens[line]) for line in kept):
                yield found


class _Replacements:
    """What took the place of removed code. What was rewritten is read, since what it lost is the point."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.removed = {file: list(_removed_declarations(ledger, file)) for file in ledger.analyses}
        self._verdicts: dict[Lines, bool] = {}

    def is_rewritten(self, lines: Lines, name: str, depth: int = 0) -> bool:
        """Of removed lines, and the name by which other code used them."""
        if lines not in self._verdicts:
            self._verdicts[lines] = False  # For functions that call each other.
            self._verdicts[lines] = (
                depth > LONGEST_CHAIN
                or self._turns_up(lines)
                or name.encode() in self._aliased
                or any(self._lives_on(call, name, depth) for call in self.calls_of(name, lines))
            )
        return self._verdicts[lines]

    def successor_of(self, file: str, removed: Declaration) -> Lines | None:
        """The first added line of the declaration that most likely does its work now."""
        lines, added = Lines(OLD, file, removed.first, removed.stop), self._added
        names = self._telling_names(lines)
        shared = Counter(place for name in names for place in added.by_name.get(name, ()))
        shares = {place: count / len(names) for place, count in shared.items()}
        callers = {self._place_of(call) for call in self.calls_of(removed.name, lines)}
        namesake = added.declared.get(removed.name)
        # Having its name or its call is a sign by itself, so less is needed.
        likely = [
            place
            for place, share in shares.items()
            if share >= (SUCCESSOR_SHARE / 2 if place == namesake or place in callers else SUCCESSOR_SHARE)
            and place.scope
            and self._is_alike(added.first_line[place], lines)
        ]
        best = max(sorted(likely), key=lambda place: (place == namesake, shares[place]), default=None)
        return best and added.first_line[best]

    def calls_of(self, name: str, own: Lines) -> Iterator[Lines]:
        """The removed lines of code that have the name, but for imports and those among its `own`."""
        wanted = name.encode()
        longest_word = max(_WORD.findall(wanted), key=len, default=b"")
        for call in self._removed_lines.get(longest_word, ()):
            is_own = call.file == own.file and call.first in own.numbers
            text = self._ledger.files[call.file].old.text(call.first, call.stop)
            if not is_own and re.search(rb"(?<!\w)" + re.escape(wanted), text):
                yield call

    def _lives_on(self, call: Lines, name: str, depth: int) -> bool:
        """The code that made this call was edited rather than removed, or was itself rewritten."""
        if holders := [each for each in self.removed[call.file] if each.first <= call.first < each.stop]:
            caller = holders[-1]
            lines = Lines(OLD, call.file, caller.first, caller.stop)
            return caller.name in self._added.declared or self.is_rewritten(lines, caller.name, depth + 1)
        if (
            self._ledger.files[call.file].status == "deleted"
        ):  # It exports or runs the code, for those who name the file.
            return self._is_swapped(posixpath.basename(call.file).partition(".")[0])
        # Outside a declaration it may be an export or a prototype, which goes without anything taking its place.
        place = self._place_of(call)
        return place in self._added.first_line or not (place.scope == "" or place.scope.rpartition(".")[2] == name)

    def _is_swapped(self, module: str) -> bool:
        """A line that named it was edited rather than removed, so another may have taken its place."""
        return all(word in self._edited_words for word in _WORD.findall(module.encode()))

    @cached_property
    def _edited_words(self) -> set[bytes]:
        """Those that an edit takes out of code."""
        words: set[bytes] = set()
        for path in self._ledger.analyses:
            file = self._ledger.files[path]
            for span in file.spans:
                if span.on(OLD) and span.on(NEW) and self._ledger.policies[path].role != "docs":
                    words |= set(_WORD.findall(file.old.text(*span.old))) - set(_WORD.findall(file.new.text(*span.new)))
        return words

    @cached_property
    def _aliased(self) -> set[bytes]:
        """The names that a changed line imported or exported under another, which is still in use."""
        files = (self._ledger.files[path] for path in self._ledger.analyses)
        return {
            name
            for file in files
            for span in file.spans
            for name, alias in _ALIAS.findall(file.old.text(*span.old))
            if alias in file.new.data
        }

    def _turns_up(self, lines: Lines) -> bool:
        """One of its lines, or many of its names, are among the added lines."""
        claims, tokens = self._ledger.claims[lines.file][OLD], self._ledger.tokens(OLD, lines.file)
        for line in lines.numbers:
            claim = claims.get(line)
            if claim and claim.moved_with:
                return True
            gainers = self._added.by_line.get(split_level(tokens[line])[0], ())
            if 0 < len(gainers) <= MOST_GAINERS:
                return True
        names = self._telling_names(lines)
        return bool(names) and len(names & self._added.by_name.keys()) >= REWRITTEN_SHARE * len(names)

    def _telling_names(self, lines: Lines) -> set[bytes]:
        tokens = self._ledger.tokens(lines.side, lines.file)
        names = _names(join(filter(None, map(tokens.get, lines.numbers))))
        return {name for name in names if len(self._added.by_name.get(name, ())) <= MOST_GAINERS}

    def _place_of(self, line: Lines) -> _Place:
        found = self._ledger.declaration_at(line.side, line.file, line.first)
        return _Place(line.file, found.scope if found else "")

    def _is_alike(self, added: Lines, removed: Lines) -> bool:
        """A successor may be in another language, but a style sheet does not live on in a workflow."""
        ours, theirs = (language_of(lines.file).content for lines in (added, removed))
        return ours == theirs and self._rank(added) == self._rank(removed)

    def _rank(self, lines: Lines) -> Rank:
        return self._ledger.provenance_of(lines).rank

    def _code_lines(self, side: int) -> Iterator[tuple[Lines, bytes]]:
        """Each changed line of code that is no import, with its tokens."""
        ledger = self._ledger
        imports = {
            (lines.file, line)
            for site in ledger.sites
            if site.subject == "import"
            for lines in site.lines
            if lines.side == side
            for line in lines.numbers
        }
        for file, analysis in ledger.analyses.items():
            if ledger.policies[file].role == "docs":
                continue
            tokens = analysis.versions[side].tokens
            for line, claim in ledger.claims[file][side].items():
                is_old = side == NEW and claim and isinstance(claim.proof, Move | Format)
                if not (is_old or (file, line) in imports or is_prose(tokens[line])):
                    yield Lines(side, file, line, line + 1), tokens[line]

    @cached_property
    def _added(self) -> _Added:
        added = _Added({}, defaultdict(set), defaultdict(set), {})
        for line, tokens in self._code_lines(NEW):
            place, names = self._place_of(line), _names(tokens)
            added.first_line.setdefault(place, line)
            for name in names:
                added.by_name[name].add(place)
            if len(names) >= FEWEST_TELLING_NAMES:
                added.by_line[split_level(tokens)[0]].add(place)
        for file, analysis in self._ledger.analyses.items():
            for found in analysis.versions[NEW].declarations:
                if found.is_whole and found.head in self._ledger.claims[file][NEW]:
                    added.declared[found.name] = _Place(file, found.scope)
        return added

    @cached_property
    def _removed_lines(self) -> dict[bytes, list[Lines]]:
        """By each word in them."""
        found = defaultdict(list)
        for line, tokens in self._code_lines(OLD):
            for word in set(_WORD.findall(tokens)):
                found[word].append(line)
        return found


def _names(joined: bytes) -> set[bytes]:
    return {bare(name) for name in distinctive_names(set(split(joined))) if not is_comment(name)}


def _successors(ledger: Ledger, replacements: _Replacements) -> Iterator[tuple[Lines, Lines]]:
    """For each removed function that is read and was rewritten, the first added line of what took its place."""
    for file, removed in replacements.removed.items():
        claims = ledger.claims[file][OLD]
        for each, following in zip(removed, [*removed[1:], None], strict=False):
            holds_others = following is not None and following.first < each.stop
            if not (holds_others or claims[each.head]) and (successor := replacements.successor_of(file, each)):
                yield Lines(OLD, file, each.head, each.stop), successor


class _Candidate(NamedTuple):
    lines: Lines
    headers: tuple[int, ...]
    title: str
    known_by: tuple[str, ...]  # The absence of any one of these from head is enough.
    is_data: bool = False


def claim_removals(ledger: Ledger) -> None:
    replacements = _Replacements(ledger)

    def is_unused(found: _Candidate) -> bool:
        if found.is_data and not any(replacements.calls_of(found.title, found.lines)):
            return False  # Nothing named it before either, so a tool finds it by its folder.
        return not replacements.is_rewritten(found.lines, found.title)

    found = {file: [each for each in _candidates(ledger, file) if is_unused(each)] for file in ledger.open_files}
    names = {name for candidates in found.values() for each in candidates for name in each.known_by}
    in_use = names & _declared(ledger)
    in_use |= ledger.codebase.names_in_use(names - in_use)
    for file, candidates in found.items():
        removals: list[Removal] = []
        titles = []
        for lines, headers, title, known_by, _ in candidates:
            name = next((name for name in known_by if name not in in_use), None)
            if name and not (removals and lines.first < removals[-1].stop):
                removals.append(Removal(file, lines.first, lines.stop, headers, name))
                titles.append(title)
        if removals:
            _claim(ledger, file, removals, titles)
    ledger.successors = dict(_successors(ledger, replacements))


def removed_names(ledger: Ledger) -> set[str]:
    """Those that `claim_removals` may have to search head for."""
    return {
        name for file in ledger.open_files for each in _removed(ledger, file) for name in each.known_by
    } - _declared(ledger)


def _declared(ledger: Ledger) -> set[str]:
    """Most names are ruled out by the changed files alone, which saves a search of the whole tree."""
    return {
        each.name
        for analysis in ledger.analyses.values()
        for each in analysis.versions[NEW].declarations
        if each.is_symbol
    }


def _candidates(ledger: Ledger, file: str) -> Iterator[_Candidate]:
    claims = ledger.claims[file][OLD]
    return (each for each in _removed(ledger, file) if not any(claims.get(line, True) for line in each.headers))


def _removed(ledger: Ledger, file: str) -> Iterator[_Candidate]:
    change, policy, analysis = ledger.files[file], ledger.policies[file], ledger.analyses[file]
    tokens, declarations, tests = analysis.versions[OLD]
    if change.status == "deleted" and language_of(change.path, change.old.data).content in ("data", "prose"):
        name, whole = posixpath.basename(change.path), Lines(OLD, file, 0, len(tokens))
        yield _Candidate(whole, tuple(outline_of(declarations) or [0]), name, (name,), is_data=policy.role != "docs")
        return
    if policy.rank <= Rank.TEST:
        return
    for found in _removed_declarations(ledger, file):
        known_by = analysis.needed_names.get(found.offset)
        has_test = any(first < found.stop and found.first < stop for first, stop in tests)
        if known_by and not has_test and (change.status == "deleted" or found.stop - found.head > SHORTEST_INSIDE):
            headers = tuple(line for line in range(found.first, found.head + 1) if _is_code(tokens[line]))
            yield _Candidate(Lines(OLD, file, found.first, found.stop), headers, found.name, known_by)


def _is_code(tokens: bytes) -> bool:
    return bool(tokens) and not is_comment(tokens)


def _claim(ledger: Ledger, file: str, removals: Sequence[Removal], titles: Sequence[str]) -> None:
    change, tokens = ledger.files[file], ledger.tokens(OLD, file)
    is_deleted = change.status == "deleted"
    what = change.path if is_deleted else " and ".join(list(dict.fromkeys(titles))[:2])
    more = "" if is_deleted or len(removals) <= 2 else f", among {len(removals)} declarations"
    draft = ClassDraft("removal", f"Remove {what}{more}", _REASON)

    def follows(at: int) -> bool:
        between = Lines(OLD, file, removals[at - 1].stop, removals[at].first)
        return at > 0 and ledger.is_free(between) and not any(tokens[line] for line in between.numbers)

    # The first header of a run shows where the run stood. The rest, and a deleted file's outline, can be a list.
    listable = [is_deleted or follows(at) for at in range(len(removals))]
    runs = [_runs(each.headers) for each in removals]
    has_list = sum(len(own) for own, can in zip(runs, listable, strict=True) if can) >= FEWEST_ALIKE
    for removal, own, can in zip(removals, runs, listable, strict=True):
        for run in own:
            ledger.claim_free(Lines(OLD, file, run.start, run.stop), Claim(draft, listed=can and has_list))
        ledger.claim_free(Lines(OLD, file, removal.first, removal.stop), Claim(draft, removal))


def _runs(lines: Sequence[int]) -> list[range]:
    runs: list[range] = []
    for line in lines:
        if runs and runs[-1].stop == line and len(runs[-1]) < LONGEST_LISTED:
            runs[-1] = range(runs[-1].start, line + 1)
        else:
            runs.append(range(line, line + 1))
    return runs
