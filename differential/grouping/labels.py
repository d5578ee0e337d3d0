"""The labels of the local grouper. Each must be true of all that is under it, so in doubt it says less."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from differential.grouping.outline import edges_of, outliner_of, reached_from
from differential.grouping.tests import CHANGELOG
from differential.languages import language_of
from differential.model.change import NEW, OLD
from differential.model.classification import Classification
from differential.model.edit import Rewrite, summary_of
from differential.model.kinds import LABEL_WIDTH, Verb
from differential.model.plan import Group, Hunk, Location, OutlineEntry, Package, ShapeClass
from differential.model.tokens import ACCESS, is_name
from differential.similarity.words import is_compound
from differential.text import count, decode, lazy, listed

Topic = Literal["sweep", "list", "move", "copy", "removal", "format", "imports", "comments", "docs", "data"]

MOST_NAMES = 3  # More is a heap, which the outline shows better.
SHORTEST_NAME = 4  # Characters. "Use r" says nothing.
WHOLE_SHARE = 0.85  # Of a group's lines. A label that accounts for less says that there are other edits.
LEADING_SHARE = 0.25  # Names that account for less would give the wrong idea, so files are named instead.
HELPER_LINES = 15  # A declaration this short is only part of the edit that needs it.
NEWS_WEIGHT = 1.5  # What is new, or changes for its users, is usually why the rest changed.
REMOVAL_WEIGHT = 0.75  # What goes has usually been made needless by the rest.
EXPLAINED_TIMES = 2  # An edit accounts for those to its callers or helpers of up to this many times its own size.
MOST_COMPARED = 1_000  # Hunks. A larger sweep is named by its class's summary, which costs nothing.
MOST_TRIED = 60  # Declarations. Each is tried against the whole outline.

_WORDS = lazy(r"[\w.@#/^~+-]+|.")  # A version, a date or a path is one word.
_USUAL_FOLDER = lazy(r"(?i)|src|lib|app|pkg|packages|crates|tests?|spec|docs?")  # To name one says nothing.
_VERBS: dict[Verb, str] = {"added": "Add", "removed": "Remove", "changed": "Change", "moved": "Move"}
_PREPOSITIONS = {"Add": "to", "Move": "to", "Remove": "from"}
_FILE_VERBS = {"added": "Add", "deleted": "Remove"}
_PACKAGE_VERBS = {"added": "Add", "removed": "Remove", "upgraded": "Upgrade", "downgraded": "Downgrade"}
_KINDS: dict[Topic, str] = {
    "sweep": "repeated edits",
    "list": "short edits",
    "move": "moves",
    "copy": "duplicates",
    "removal": "removals",
    "format": "formatting",
    "imports": "imports",
    "comments": "comments",
    "docs": "docs",
    "data": "test data",
}


class _Subject(NamedTuple):
    """Something that a label can name."""

    verb: str
    name: str
    own: set[int]  # Its positions in the outline.
    covers: set[int]  # With those that it needs, or that are edited for it.
    weight: float = 1
    alone: str = ""  # A fuller label, for when nothing else is named.


class _Account(NamedTuple):
    """The few subjects that account for most of a group."""

    subjects: list[_Subject]
    shares: list[float]  # Of its lines, after each subject.
    is_whole: bool  # No edit to what was there before is left out, and little that is new.


class Labeller:
    def __init__(self, classification: Classification) -> None:
        self._classification, self._files = classification, classification.change.files
        self._outliner = outliner_of(classification)
        self._packages: dict[str, list[tuple[Package, Location]]] = defaultdict(list)
        for package in classification.packages:
            for place in package.locations:
                self._packages[place.path].append((package, place))

    def of_code(self, shapes: Sequence[ShapeClass]) -> str:
        return _first_fitting(self._code_labels(shapes))

    def of_tests(self, shapes: Sequence[ShapeClass], feature: Sequence[ShapeClass]) -> str:
        """They are tests of what the label of `feature` names only if each of them uses some of that."""
        tests = {(entry.path, entry.name) for entry in self._outliner.outline(shapes)}
        entries = self._outliner.outline(feature)
        testing: dict[str, set[tuple[str, str]]] = {}
        for subject in self._account(feature).subjects:
            own = (entry for entry in entries if f"{entry.short_name}.".startswith(f"{subject.name}."))
            if found := tests.intersection((test.path, test.name) for entry in own for test in entry.tests):
                testing[subject.name] = found
        is_known = tests and tests == set().union(*testing.values())
        of_feature = [f"Tests of {listed(list(testing))}"] if is_known else []
        places = sorted(_places(_paths(shapes)), key=lambda place: place.endswith("/"))  # All tests share a folder.
        return _first_fitting([*of_feature, *(f"Tests in {place}" for place in places), "Tests"])

    def of_held(self, group: Group) -> str:
        shapes = [self._classification.classes[name] for name in group.class_ids]
        if shapes[0].hold == "major_upgrade":
            return _first_fitting([*self._package_labels(shapes), *_placed(group.label, shapes)])
        if shapes[0].hold != "odd_one_out":
            return group.label
        what = "Odd one out" if len(shapes) == 1 else "Odd ones out"
        shared = set.intersection(*(set(shape.rewrites) for shape in shapes))
        sweeps = (shape for shape in self._classification.classes.values() if shape.kind == "sweep")
        renames = [rewrite for shape in sweeps for rewrite in shape.rewrites if rewrite in shared and _renames(rewrite)]
        return _first_fitting([*(f"{what} in {summary_of([each])}" for each in renames[:1]), *_placed(what, shapes)])

    def of_edit(self, topic: Topic, shapes: Sequence[ShapeClass]) -> str | None:
        """What all of these do, if more can be said than their kind."""
        return next((label for label in self._edit_labels(topic, shapes) if len(label) <= LABEL_WIDTH), None)

    def _code_labels(self, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        """Best first."""
        yield from self._package_labels(shapes)
        paths = _paths(shapes)
        files = [self._files[path] for path in paths]
        if len(files) == 1 and files[0].status == "renamed":
            yield from _rename_labels(files[0].old.path, paths[0], any(hunk.size for hunk in _hunks(shapes)))
        entries = self._outliner.outline(shapes)
        if replacement := self._replacement(shapes):
            yield from (f"Change {entry.short_name}: {replacement}" for entry in entries if len(entries) == 1)
            yield from _placed(replacement, shapes)[:-1]
        subjects, shares, is_whole = self._account(shapes)
        if is_whole:
            if len(paths) == len(subjects) == 1 and not (subjects[0].alone or is_compound(subjects[0].name)):
                yield from _placed(_in_words(subjects), shapes)  # `run` could be anybody's.
            yield from _long_and_short(subjects)
        statuses = {file.status for file in files}
        verb = _FILE_VERBS.get(statuses.pop(), "Change") if len(statuses) == 1 else "Change"
        if all(hunk.kind == "rename" for hunk in _hunks(shapes)):
            verb = "Rename"
        if verb != "Remove":
            for named in (2, 1):
                leaves_some = len(subjects) > named or (len(subjects) == named and not is_whole)
                if leaves_some and shares[named - 1] >= LEADING_SHARE:
                    yield from _with_other_edits(_long_and_short(subjects[:named]))
        if len(paths) == 1 and len(entries) == 1 and entries[0].kind == "key":
            yield from _placed(f"{_VERBS[entries[0].change]} {entries[0].name}", shapes)[:-1]
        for place in _places(paths):
            yield f"{verb} {count(len(paths), 'file')} in {place}" if place.endswith("/") else f"{verb} {place}"
        yield f"{verb} {count(len(paths), 'file')}"

    def _account(self, shapes: Sequence[ShapeClass]) -> _Account:
        entries = [entry for entry in self._outliner.outline(shapes) if entry.is_code]
        hunks = list(_hunks(shapes))
        candidates = [*_declaration_subjects(entries, hunks)]
        candidates += self._file_subjects(entries, hunks, candidates)
        outlined = {entry.path for entry in entries}
        undeclared = (shape for shape in shapes if not any(self._is_declared(hunk, outlined) for hunk in shape.hunks))
        elsewhere = [hunk for hunk in _hunks(undeclared) if not (hunk.listed or hunk.moved_with or hunk.prose)]
        total = sum(entry.lines for entry in entries) + sum(hunk.size for hunk in elsewhere)
        chosen: list[_Subject] = []
        shares: list[float] = []
        covered: set[int] = set()
        unsaid = {at for at, entry in enumerate(entries) if entry.change in ("changed", "removed")}

        def said_by(subject: _Subject) -> set[int]:
            """A long edit has a point of its own, whatever it calls. An edit to a body forces no other."""
            if all(entries[at].is_of_body for at in subject.own):
                return subject.own
            return subject.own | {at for at in subject.covers if entries[at].lines <= HELPER_LINES}

        def gain(subject: _Subject) -> float:
            fresh = (subject.covers - covered) | (said_by(subject) & unsaid)
            return subject.weight * sum(entries[at].lines for at in fresh)

        is_whole = False
        while len(chosen) < MOST_NAMES and not is_whole and any(map(gain, candidates)):
            chosen.append(best := max(candidates, key=gain))
            covered |= best.covers
            unsaid -= said_by(best)
            shares.append(sum(entries[at].lines for at in covered) / total)
            is_whole = shares[-1] >= WHOLE_SHARE and not unsaid
        return _Account(chosen, shares, is_whole and all(map(self._is_incidental, elsewhere)))

    def _is_declared(self, hunk: Hunk, outlined: set[str]) -> bool:
        """The declarations of a file that comes or goes speak for its header too."""
        return hunk.path in outlined and bool(hunk.declarations or self._files[hunk.path].status in _FILE_VERBS)

    def _is_incidental(self, hunk: Hunk) -> bool:
        """Outside any declaration, a feature needs packages and imports. A setting is an edit of its own."""
        is_of_package = any(_holds(hunk, place) for _, place in self._packages.get(hunk.path, ()))
        return is_of_package or (language_of(hunk.path).content == "code" and not hunk.span.on(OLD))

    def _file_subjects(
        self, entries: Sequence[OutlineEntry], hunks: Sequence[Hunk], subjects: Sequence[_Subject]
    ) -> list[_Subject]:
        """A file that comes or goes speaks for all that it declares, if most of it is in this group."""
        here: Counter[str] = Counter()
        for hunk in hunks:
            here[hunk.path] += hunk.size
        found = []
        for path in dict.fromkeys(entry.path for entry in entries):
            file = self._files[path]
            if file.status in _FILE_VERBS and 2 * here[path] > sum(span.size for span in file.spans):
                own = {at for at, entry in enumerate(entries) if entry.path == path}
                names = {entries[at].short_name for at in own}
                covers = own.union(*(each.covers for each in subjects if each.name in names))
                found.append(_Subject(_FILE_VERBS[file.status], posixpath.basename(path), own, covers))
        return found

    def _replacement(self, shapes: Sequence[ShapeClass]) -> str | None:
        """Such as "1.4.0 → 1.5.0", if each hunk changes just that in one line."""
        if sum(len(shape.hunks) for shape in shapes) > MOST_COMPARED:
            return None
        found = set()
        for hunk in _hunks(shapes):
            file, span = self._files[hunk.path], hunk.span
            is_one_line = len(span.on(OLD)) == len(span.on(NEW)) == 1
            if not is_one_line or hunk.path in self._classification.paths_with_secrets:
                return None
            old, new = (_WORDS.findall(decode(text)) for text in (file.old.text(*span.old), file.new.text(*span.new)))
            while old and new and old[-1] == new[-1]:
                del old[-1], new[-1]
            same = len(posixpath.commonprefix([old, new]))
            found.add(("".join(old[same:]), "".join(new[same:])))
            if len(found) > 1:
                return None
        sides = found.pop()
        is_a_word = all(side.strip() and side.isprintable() and _WORDS.fullmatch(side) for side in sides)
        return " → ".join(sides) if is_a_word else None

    def _package_labels(self, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        """For edits that are all to the lines of packages."""
        found: dict[str, Package] = {}
        for hunk in _hunks(shapes):
            own = {package.name: package for package, place in self._packages.get(hunk.path, ()) if _holds(hunk, place)}
            if len(own) < max(1, len(hunk.span.on(OLD)), len(hunk.span.on(NEW))):
                return
            found |= own
        verbs = {_PACKAGE_VERBS.get(package.change, "Change") for package in found.values()}
        verb = verbs.pop() if len(verbs) == 1 else "Change"
        for package in found.values() if len(found) == 1 else ():
            if package.old and package.new:
                yield f"{verb} {package.name} {package.old} → {package.new}"
            yield f"{verb} the dependency {package.name}"
        by_change = {package.change: name for name, package in found.items()}
        if len(found) == 2 and by_change.keys() == {"added", "removed"}:
            yield f"Replace {by_change['removed']} with {by_change['added']}"
        yield f"{verb} {listed(list(found))}"
        yield f"{verb} {count(len(found), 'dependency', 'dependencies')}"

    def _edit_labels(self, topic: Topic, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        summaries, paths = {shape.summary or "" for shape in shapes}, _paths(shapes)
        if topic in ("sweep", "list"):
            yield from self._package_labels(shapes)
            edits = {summary_of(main_rewrites(shape), letters=True) if shape.rewrites else "" for shape in shapes}
            is_rename = all(_renames(rewrite) for shape in shapes for rewrite in shape.rewrites)
            if not is_rename and (replacement := self._replacement(shapes)):
                yield replacement
            if len(edits) == 1 and (topic == "sweep" or len({hunk.order for hunk in _hunks(shapes)}) == 1):
                does_more = any(shape.rewrites != main_rewrites(shape) for shape in shapes)
                named = list(filter(None, edits))
                yield from _with_other_edits(named) if does_more else named
            yield from _shared_name_labels(shapes)
            if len(summaries) == 1 and shapes[0].summary and not shapes[0].rewrites:
                yield from _placed(shapes[0].summary, shapes)
        elif topic == "removal":
            removed = sum(span.size for path in paths for span in self._files[path].spans)
            is_all = sum(hunk.size for hunk in _hunks(shapes)) == removed
            if is_all and all(self._files[path].status == "deleted" for path in paths):
                yield from _placed(f"Remove {count(len(paths), 'unused file')}", shapes) if paths[1:] else summaries
            elif len(summaries) == 1 and self._files[paths[0]].status != "deleted":
                yield from summaries
            yield from _placed("Remove unused code", shapes)
        elif topic in ("move", "copy"):
            yield from summaries - {""} if len(summaries - {""}) == 1 else ()
            yield from self._move_labels(shapes) if topic == "move" else ()
        elif topic == "docs" and all(map(CHANGELOG.search, paths)):
            yield "Changelog"
        elif topic == "docs" and any(language_of(path).content in ("code", "data") for path in paths):
            yield "Docs and comments"
        elif topic == "docs" and not paths[1:] and len(entries := self._outliner.outline(shapes)) == 1:
            yield from (f"{place}: {entries[0].name}" for place in _places(paths) if entries[0].kind == "heading")
        elif topic == "docs":
            yield from (f"Docs in {place}" for place in _places(paths))

    def _move_labels(self, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        hunks, paths = list(_hunks(shapes)), _paths(shapes)
        if not any(hunk.size for hunk in hunks):
            yield from (f"Move {count(len(paths), 'file')} to {place}" for place in _places(paths) if place[-1] == "/")
            yield f"Move {count(len(paths), 'file')}"
        elif all(hunk.id in hunk.moved_with for hunk in hunks):
            yield from _placed("Indentation", shapes)
        else:
            ends = (landing_of(hunk, self._classification) for hunk in hunks if hunk.moved_with)
            landings = list(dict.fromkeys(hunk.path for hunk in ends)) or paths
            way = "within" if landings == paths else "to"
            yield from (f"Move code {way} {place}" for place in _places(landings))


def label_of_kinds(topics: Sequence[Topic], shapes: Sequence[ShapeClass], leading: str | None) -> str:
    """Such as "Imports and comments". `leading` names an edit that is much of them."""
    kinds = listed([_KINDS[topic] for topic in topics]).capitalize()
    led = _with_other_edits([leading] if leading else [])
    return _first_fitting([*led, *_placed(kinds, shapes), "Small edits of several kinds"])


def _declaration_subjects(entries: Sequence[OutlineEntry], hunks: Sequence[Hunk]) -> Iterator[_Subject]:
    """A declaration accounts for what it needs, and for the edits that are made for it."""
    edges = edges_of(entries)
    small = {at for at, entry in enumerate(entries) if entry.lines <= HELPER_LINES}
    is_new = [entry.change in ("added", "moved") for entry in entries]
    new_types = {entry.name for entry in entries if entry.change == "added" and entry.kind == "type"}
    helpers = [[other for other in used if other in small] for used in edges]
    needs = [[other for other in used if is_new[other] or other in small] for used in edges]
    callers: list[set[int]] = [set() for _ in entries]
    for at, used in enumerate(edges):
        for other in used if not is_new[at] or at in small else ():
            callers[other].add(at)
    naming = _edits_by_name(entries, hunks)
    parameter_edits = [(entry.added_parameters, entry.removed_parameters) for entry in entries]

    def lines(positions: Iterable[int]) -> int:
        return sum(entries[at].lines for at in positions)

    def with_users(at: int, names: Iterable[str]) -> set[int]:
        return reached_from({at, *(callers[at] & small)}.union(*(naming[name] for name in names)), helpers)

    for at in sorted(range(len(entries)), key=lambda at: -entries[at].lines - len(callers[at]))[:MOST_TRIED]:
        entry = entries[at]
        verb, name, own_name = _VERBS[entry.change], entry.short_name, entry.name.rpartition(".")[2]
        gained, lost = parameter_edits[at]
        parameters = () if gained and lost else gained or lost
        alike = {other for other, edit in enumerate(parameter_edits) if edit == (gained, lost)}
        passed = [each for each in parameters if len(alike) > 1 or (is_compound(each) and len(naming[each]) > 1)]
        if entry.change == "removed":
            users = naming[own_name] if is_compound(own_name) else set()
            is_explained = lines(users) <= max(entry.lines, HELPER_LINES)
            yield _Subject(verb, name, {at}, {at, *users} if is_explained else {at}, REMOVAL_WEIGHT)
        elif entry.name.rpartition(".")[0] in new_types:
            continue
        elif is_new[at] and entry.kind != "variable":
            below = reached_from([at], needs)
            own = (other for other in below if f"{entries[other].name}.".startswith(f"{entry.name}."))
            users = reached_from(own, callers).union(*(callers[other] & small for other in below if is_new[other]))
            is_explained = lines(users - below) <= EXPLAINED_TIMES * lines(below)
            alone = f"Move {name} to {entry.path}" if entry.change == "moved" else ""
            yield _Subject(verb, name, {at}, below | users if is_explained else below, NEWS_WEIGHT, alone)
        elif is_new[at]:  # A value or a parameter is passed along by name, where no link can follow it.
            users = with_users(at, [own_name] if is_compound(own_name) and len(naming[own_name]) > 1 else [])
            yield _Subject(verb, name, {at}, users | callers[at] if entry.is_field else users, NEWS_WEIGHT)
        elif passed or (parameters and at in small):
            edit, takers = "Add" if gained else "Remove", name if len(alike) == 1 else count(len(alike), "function")
            alone = f"{edit} {listed(parameters)} {_PREPOSITIONS[edit]} {takers}"
            if passed:
                verb, name = edit, f"parameter{'s' if passed[1:] else ''} {listed(passed)}"
            yield _Subject(verb, name, alike, with_users(at, passed), NEWS_WEIGHT, alone)
        elif not entry.is_of_body:
            alone = f"Rename {entry.old_name.rpartition('.')[2]} to {own_name}" if entry.old_name else ""
            yield _Subject(verb, name, {at}, with_users(at, []), NEWS_WEIGHT, alone)
        else:
            below = reached_from([at], helpers)
            yield _Subject(verb, name, {at}, below if lines(below - {at}) <= EXPLAINED_TIMES * entry.lines else {at})


def _edits_by_name(entries: Sequence[OutlineEntry], hunks: Sequence[Hunk]) -> dict[str, set[int]]:
    """The old declarations whose edits bring each name in or take it out, and the new fields that have it."""
    position = {(entry.path, entry.name): at for at, entry in enumerate(entries) if entry.change == "changed"}
    found: dict[str, set[int]] = defaultdict(set)
    for hunk in hunks:
        own = {position[key] for each in hunk.declarations if (key := (hunk.path, each.name)) in position}
        for word in hunk.uses ^ hunk.used if own else ():
            found[word] |= own
    for at, entry in enumerate(entries):
        if entry.is_field and entry.change != "changed":
            found[entry.name.rpartition(".")[2]].add(at)
    return found


def _in_words(subjects: Sequence[_Subject]) -> str:
    """Such as "Add a and b, change c"."""
    if len(subjects) == 1 and subjects[0].alone:
        return subjects[0].alone
    by_verb: dict[str, dict[str, None]] = defaultdict(dict)
    for subject in subjects:
        if not any(subject.name.startswith(f"{other.name}.") for other in subjects):
            by_verb[subject.verb][subject.name] = None
    words = ", ".join(f"{verb.lower()} {listed(list(names))}" for verb, names in by_verb.items())
    return words[0].upper() + words[1:]


def _long_and_short(subjects: Sequence[_Subject]) -> list[str]:
    """A member whose own name has several words is clear without its type."""
    short = []
    for subject in subjects:
        own = subject.name.rpartition(".")[2]
        short.append(subject._replace(name=own if is_compound(own) else subject.name, alone=""))
    return [_in_words(subjects), _in_words(short)]


def _with_other_edits(labels: Sequence[str]) -> list[str]:
    return [f"{label}, {rest}" for rest in ("with other edits", "and more") for label in labels]


def _rename_labels(old: str, new: str, is_edited: bool) -> Iterator[str]:
    (_, old_name), (folder, new_name) = posixpath.split(old), posixpath.split(new)
    edits = ", with edits" if is_edited else ""
    if old_name == new_name:
        yield from (f"Move {what} to {folder or '.'}/{edits}" for what in (old, old_name))
    else:
        yield from (f"Rename {old} to {new}{edits}", f"Rename {old_name} to {new_name}{edits}")


def _shared_name_labels(shapes: Sequence[ShapeClass]) -> Iterator[str]:
    """Sites that differ are named by what they all bring in, or all take out."""
    if all(language_of(path).content == "code" for path in _paths(shapes)):
        brought = frozenset.intersection(*(hunk.uses - hunk.used for hunk in _hunks(shapes)))
        taken = frozenset.intersection(*(hunk.used - hunk.uses for hunk in _hunks(shapes)))
        for verb, names in (("Use", brought), ("Stop using", taken)):
            if len(name := max(sorted(names), key=len, default="")) >= SHORTEST_NAME:
                yield f"{verb} {name}"


def main_rewrites(shape: ShapeClass) -> tuple[Rewrite, ...]:
    """Of a sweep that renames something and does more besides, the rename."""
    return shape.rewrites[:1] if shape.rewrites and _renames(shape.rewrites[0]) else shape.rewrites


def _renames(rewrite: Rewrite) -> bool:
    return all(side and all(is_name(token) or token in ACCESS for token in side) for side in rewrite)


def landing_of(hunk: Hunk, classification: Classification) -> Hunk:
    """The new end of a move."""
    if hunk.span.on(NEW) or not hunk.moved_with:
        return hunk
    return classification.by_id[hunk.moved_with[0]]


def _holds(hunk: Hunk, place: Location) -> bool:
    """A package that is removed has no line, so any hunk with old lines may hold it."""
    return place.line - 1 in hunk.span.on(NEW) if place.line else bool(hunk.span.on(OLD))


def _hunks(shapes: Iterable[ShapeClass]) -> Iterator[Hunk]:
    return (hunk for shape in shapes for hunk in shape.hunks)


def _paths(shapes: Iterable[ShapeClass]) -> list[str]:
    """The file with the most lines first."""
    lines: Counter[str] = Counter()
    for hunk in _hunks(shapes):
        lines[hunk.path] += hunk.size
    return [path for path, _ in lines.most_common()]


def _places(paths: Sequence[str], sample: bool = True) -> Iterator[str]:
    """Ways to say where all these files are, best first. With `sample`, the last names only the first of them."""
    names = [posixpath.basename(path) for path in paths]
    if len(paths) == 1:
        yield from (paths[0], names[0])
        return
    if len(paths) <= MOST_NAMES:
        yield listed(names if len(set(names)) == len(names) else paths)
    if len(set(names)) == 1:
        yield f"{len(paths):,} {names[0]} files"
    folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    if not _USUAL_FOLDER.fullmatch(folder):
        yield from (folder + "/", posixpath.basename(folder) + "/")
    if sample:
        yield f"{names[0]} and {count(len(paths) - 1, 'other file')}"


def _placed(words: str, shapes: Sequence[ShapeClass]) -> list[str]:
    """With a place, and then without."""
    way = _PREPOSITIONS.get(words.split()[0], "in")
    return [*(f"{words} {way} {place}" for place in _places(_paths(shapes), sample=False)), words]


def _first_fitting(labels: Iterable[str]) -> str:
    """The labels come best first. If none fits, the shortest is taken whole."""
    tried = []
    for label in labels:
        if len(label) <= LABEL_WIDTH:
            return label
        tried.append(label)
    return min(tried, key=len)
