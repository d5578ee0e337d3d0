"""The labels of the local grouper. Each must be true of all that is under it, so in doubt it names only a place."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from differential.grouping.outline import edges_of, outliner_of, reached_from
from differential.languages import language_of
from differential.model.change import NEW, OLD
from differential.model.classification import Classification
from differential.model.edit import Rewrite, summary_of
from differential.model.kinds import LABEL_WIDTH, Verb
from differential.model.plan import Group, Hunk, Location, OutlineEntry, Package, ShapeClass
from differential.model.tokens import ACCESS, is_name
from differential.similarity.words import split_name
from differential.text import count, lazy

Topic = Literal["sweep", "list", "move", "copy", "removal", "format", "imports", "comments", "docs", "data"]

MOST_NAMES = 3  # More is a heap, which the outline shows better.
COVERED_SHARE = 0.75  # Of a group's lines. What is named must account for this much, and the rest is linked to it.
HELPER_LINES = 15  # A declaration this short is only part of the edit that needs it.
NEWS_WEIGHT = 1.5  # What is new, or changes for its users, is usually why the rest changed.
EXPLAINED_TIMES = 2  # New code accounts for edits to its callers of up to this many times its own size.
MOST_TRIED = 60  # Declarations. Each is tried against the whole outline.

_CHANGELOG = lazy(r"(?i)(^|/)(change(s|log)|news|rel(ease)?.?notes)([./]|$)")
_VERBS: dict[Verb, str] = {"added": "Add", "removed": "Remove", "changed": "Change", "moved": "Move"}
_FILE_VERBS = {"added": "Add", "deleted": "Remove"}
_PACKAGE_VERBS = {"added": "Add", "removed": "Remove", "upgraded": "Upgrade", "downgraded": "Downgrade"}
_PLAIN: dict[Topic, str] = {
    "sweep": "Repeated edits",
    "list": "Short edits",
    "move": "Moved code",
    "copy": "Copied code",
    "removal": "Unused code removed",
    "format": "Formatting",
    "imports": "Imports",
    "comments": "Comments",
    "docs": "Docs",
    "data": "Test data",
}


class Labeller:
    def __init__(self, classification: Classification) -> None:
        self._classification, self._files = classification, classification.change.files
        self._outliner = outliner_of(classification)
        self._packages: dict[str, list[tuple[Package, Location]]] = defaultdict(list)
        for package in classification.packages:
            for place in package.locations:
                self._packages[place.path].append((package, place))

    def of_code(self, shapes: Sequence[ShapeClass], is_linked: bool) -> str:
        """`is_linked` says that all of it is known to belong together."""
        return _first_fitting(self._code_labels(shapes, is_linked))

    def of_tests(self, shapes: Sequence[ShapeClass], feature: Sequence[ShapeClass]) -> str:
        subjects, share = self._subjects(feature)
        names = list(dict.fromkeys(entry.short_name for entry in subjects))
        of_feature = [f"Tests of {_listed(names)}"] if share >= COVERED_SHARE else []
        return _first_fitting([*of_feature, *_placed("Tests", shapes)])

    def of_held(self, group: Group) -> str:
        shapes = [self._classification.classes[name] for name in group.class_ids]
        if shapes[0].hold == "major_upgrade":
            return _first_fitting([*self._package_labels(shapes), group.label])
        if shapes[0].hold != "odd_one_out":
            return group.label
        what = "Odd one out" if len(shapes) == 1 else "Odd ones out"
        shared = set.intersection(*(set(shape.rewrites) for shape in shapes))
        sweeps = (shape for shape in self._classification.classes.values() if shape.kind == "sweep")
        renames = [rewrite for shape in sweeps for rewrite in shape.rewrites if rewrite in shared and _renames(rewrite)]
        return _first_fitting([*(f"{what} in {summary_of([each])}" for each in renames[:1]), *_placed(what, shapes)])

    def of_topic(self, topic: Topic, shapes: Sequence[ShapeClass]) -> str:
        return _first_fitting([*self._topic_labels(topic, shapes), *_placed(_PLAIN[topic], shapes)])

    def _code_labels(self, shapes: Sequence[ShapeClass], is_linked: bool) -> Iterator[str]:
        """Best first."""
        yield from self._package_labels(shapes)
        paths = _paths(shapes)
        files = [self._files[path] for path in paths]
        if len(files) == 1 and files[0].status == "renamed":
            yield from _rename_labels(files[0].old.path, paths[0], any(hunk.size for hunk in _hunks(shapes)))
        subjects, share = self._subjects(shapes)
        if share >= COVERED_SHARE:
            if len(paths) == 1 and all(len(split_name(entry.short_name)) == 1 for entry in subjects):
                yield from _placed(_in_words(subjects), shapes)  # `run` could be anybody's.
            yield _in_words(subjects)
        statuses = {file.status for file in files}
        verb = _FILE_VERBS.get(statuses.pop(), "Change") if len(statuses) == 1 else "Change"
        if subjects and is_linked and verb != "Remove":
            yield f"{_in_words(subjects[:2])} and more"
            yield f"{_in_words(subjects[:1])} and more"
        if len(paths) == 1 and len(entries := self._outliner.outline(shapes)) == 1 and entries[0].kind == "key":
            yield from _placed(f"{_VERBS[entries[0].change]} {entries[0].name}", shapes)[:-1]
        yield from (f"{verb} {place}" for place in _places(paths) if not place.endswith("/"))
        yield from _placed(f"{verb} {count(len(paths), 'file')}", shapes)

    def _subjects(self, shapes: Sequence[ShapeClass]) -> tuple[list[OutlineEntry], float]:
        """The few declarations that account for most of a group, and the share of its lines that they do."""
        entries = self._outliner.outline(shapes)
        covers = _covers(entries, list(_hunks(shapes)))
        outlined = {entry.path for entry in entries if entry.is_code}
        total = sum(entry.lines for entry in entries if entry.is_code)
        total += sum(hunk.size for hunk in _hunks(shapes) if hunk.path not in outlined and not hunk.listed)
        chosen: list[OutlineEntry] = []
        covered: set[int] = set()
        share = 0.0

        def gain(at: int) -> tuple[float, int]:
            lines = sum(entries[other].lines for other in covers[at] - covered)
            return lines if entries[at].is_of_body else NEWS_WEIGHT * lines, entries[at].lines

        while covers and len(chosen) < MOST_NAMES and share < COVERED_SHARE:
            best = max(covers, key=gain)
            chosen.append(entries[best])
            covered |= covers.pop(best)
            share = sum(entries[at].lines for at in covered) / total
        return chosen, share

    def _package_labels(self, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        """For edits that are all to the lines of packages."""
        found: dict[str, Package] = {}
        for hunk in _hunks(shapes):
            own = {package.name: package for package, place in self._packages.get(hunk.path, ()) if _holds(hunk, place)}
            if not own:
                return
            found |= own
        verbs = {_PACKAGE_VERBS.get(package.change, "Change") for package in found.values()}
        verb = verbs.pop() if len(verbs) == 1 else "Change"
        for package in found.values() if len(found) == 1 else ():
            if package.old and package.new:
                yield f"{verb} {package.name} {package.old} → {package.new}"
            yield f"{verb} the dependency {package.name}"
        yield f"{verb} {_listed(list(found))}"
        yield f"{verb} {count(len(found), 'dependency', 'dependencies')}"

    def _topic_labels(self, topic: Topic, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        summaries = {shape.summary for shape in shapes}
        if topic in ("sweep", "list"):
            yield from self._package_labels(shapes)
            edits = {summary_of(main_rewrites(shape), letters=True) if shape.rewrites else "" for shape in shapes}
            if len(edits) == 1 and (topic == "sweep" or len({hunk.order for hunk in _hunks(shapes)}) == 1):
                yield from filter(None, edits)
            yield from _shared_name_labels(shapes)
            if len(summaries) == 1 and not shapes[0].rewrites:
                yield from _placed(shapes[0].summary or _PLAIN[topic], shapes)
        elif topic in ("move", "removal", "copy"):
            yield from filter(None, summaries) if len(summaries) == 1 else ()
            yield from self._whole_labels(topic, shapes)
        elif topic == "comments" and any(self._classification.roles[path] == "docs" for path in _paths(shapes)):
            yield "Comments and docs"
        elif topic == "docs" and all(map(_CHANGELOG.search, _paths(shapes))):
            yield "Changelog"
        elif topic == "docs" and len(entries := self._outliner.outline(shapes)) == 1 and entries[0].kind == "heading":
            yield from (f"{place}: {entries[0].name}" for place in _places(_paths(shapes)) if len(_paths(shapes)) == 1)

    def _whole_labels(self, topic: Topic, shapes: Sequence[ShapeClass]) -> Iterator[str]:
        hunks, paths = list(_hunks(shapes)), _paths(shapes)
        if topic == "removal" and all(self._files[path].status == "deleted" for path in paths):
            yield from _placed(f"Remove {count(len(paths), 'unused file')}", shapes)
        elif topic == "move" and not any(hunk.size for hunk in hunks):
            yield from (f"Move {count(len(paths), 'file')} to {place}" for place in _places(paths) if place[-1] == "/")
            yield f"Move {count(len(paths), 'file')}"
        elif topic == "move" and all(hunk.id in hunk.moved_with for hunk in hunks):
            yield from _placed("Indentation", shapes)
        elif topic == "move":
            landings = list(dict.fromkeys(landing_of(hunk, self._classification).path for hunk in hunks))
            way = "within" if landings == paths else "to"
            yield from (f"Move code {way} {place}" for place in _places(landings))


def label_of_kinds(topics: Sequence[Topic]) -> str:
    """Such as "Imports and comments"."""
    return _first_fitting([_listed([_PLAIN[topic] for topic in topics]).capitalize(), "Small edits"])


def _covers(entries: Sequence[OutlineEntry], hunks: Sequence[Hunk]) -> dict[int, set[int]]:
    """For each declaration, those that its name accounts for: what it needs, and the edits that are made for it."""
    edges = edges_of(entries)
    callers: list[set[int]] = [set() for _ in entries]
    for at, used in enumerate(edges):
        for other in used if entries[at].change == "changed" else ():
            callers[other].add(at)
    # A field or a parameter is passed along where no link can follow it.
    position = {(entry.path, entry.name): at for at, entry in enumerate(entries) if entry.change == "changed"}
    bringing: dict[str, set[int]] = defaultdict(set)
    for hunk in hunks:
        own = {position[key] for each in hunk.declarations if (key := (hunk.path, each.name)) in position}
        for word in hunk.uses ^ hunk.used if own else ():
            bringing[word] |= own
    for at, entry in enumerate(entries):
        words = entry.added_parameters if entry.change == "changed" else [entry.name.rpartition(".")[2]]
        callers[at].update(*(bringing[word] for word in words))

    covers = {}
    candidates = [at for at, entry in enumerate(entries) if entry.is_code]
    for at in sorted(candidates, key=lambda at: -entries[at].lines - len(edges[at]) - len(callers[at]))[:MOST_TRIED]:
        below = reached_from([at], edges)
        if entries[at].is_of_body:
            most = max(entries[at].lines, HELPER_LINES)
            covers[at] = {other for other in below | reached_from([at], callers) if entries[other].lines <= most}
            continue
        users = reached_from((other for other in below if not entries[other].is_of_body), callers) - below
        # A small helper does not explain a large edit, but a field or a parameter that is passed along does.
        is_passed = len(users) > 1 and (entries[at].is_field or entries[at].added_parameters)
        ours, theirs = (sum(entries[other].lines for other in part) for part in (below, users))
        most = ours if entries[at].change == "removed" else EXPLAINED_TIMES * ours
        covers[at] = below | users if is_passed or theirs <= most else below
    return covers


def _in_words(subjects: Sequence[OutlineEntry]) -> str:
    """Such as "Add a and b, change c"."""
    first = subjects[0]
    if len(subjects) == 1 and first.old_name:
        return f"Rename {first.old_name.rpartition('.')[2]} to {first.name.rpartition('.')[2]}"
    if len(subjects) == 1 and first.added_parameters and not first.removed_parameters:
        return f"Add {_listed(first.added_parameters)} to {first.short_name}"
    if len(subjects) == 1 and first.removed_parameters and not first.added_parameters:
        return f"Remove {_listed(first.removed_parameters)} from {first.short_name}"
    by_verb: dict[str, dict[str, None]] = defaultdict(dict)
    for entry in subjects:
        by_verb[_VERBS[entry.change]][entry.short_name] = None
    words = ", ".join(f"{verb.lower()} {_listed(list(names))}" for verb, names in by_verb.items())
    return words[0].upper() + words[1:]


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
            if names:
                yield from _placed(f"{verb} {max(sorted(names), key=len)}", shapes)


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
    return (place.line or 0) - 1 in hunk.span.on(NEW) or (place.old_line or 0) - 1 in hunk.span.on(OLD)


def _hunks(shapes: Iterable[ShapeClass]) -> Iterator[Hunk]:
    return (hunk for shape in shapes for hunk in shape.hunks)


def _paths(shapes: Iterable[ShapeClass]) -> list[str]:
    """The file with the most lines first."""
    lines: Counter[str] = Counter()
    for hunk in _hunks(shapes):
        lines[hunk.path] += hunk.size
    return [path for path, _ in lines.most_common()]


def _places(paths: Sequence[str]) -> list[str]:
    """Ways to say where all these files are, best first. There are none if they are all over."""
    names = [posixpath.basename(path) for path in paths]
    if len(paths) == 1:
        return [paths[0], names[0]]
    ways = [_listed(names if len(set(names)) == len(names) else paths)] if len(paths) <= MOST_NAMES else []
    if len(set(names)) == 1:
        ways.append(f"{len(paths):,} {names[0]} files")
    folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    return [*ways, folder + "/", posixpath.basename(folder) + "/"] if folder else ways


def _placed(words: str, shapes: Sequence[ShapeClass]) -> list[str]:
    """With a place, and then without."""
    return [*(f"{words} in {place}" for place in _places(_paths(shapes))), words]


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def _first_fitting(labels: Iterable[str]) -> str:
    """The labels come best first. If none fits, the shortest is taken whole."""
    tried = []
    for label in labels:
        if len(label) <= LABEL_WIDTH:
            return label
        tried.append(label)
    return min(tried, key=len)
