"""The `local` grouper: no model and no network. See spec/grouping.md and adrs/0007-the-local-grouper.md."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, pairwise

from differential.grouping.gate import gate
from differential.grouping.labels import LEADING_SHARE, Labeller, Topic, label_of_kinds, landing_of, main_rewrites
from differential.grouping.order import causes_in
from differential.grouping.relations import main_commit, using_hunks
from differential.grouping.tests import purpose_of, subject_of, tested
from differential.languages import language_of
from differential.model.change import FileChange
from differential.model.classification import Classification
from differential.model.edit import summary_of
from differential.model.kinds import Effort
from differential.model.plan import Group, Hunk, ShapeClass
from differential.similarity.tiers import sharing_a_key
from differential.similarity.words import is_compound

SITTING = 300  # Lines that a reviewer reads well without a break. A huge change makes groups larger, not more.
MOST_GROUPS = 8  # Of one kind, so that the first screen has room for their outlines.
SMALL = 12  # Lines. Less is not worth a row beside other groups.
TRIFLE = 2  # Lines. They are sooner read beside a long edit to their file than skipped in a group of their own.
MINOR = 30  # Lines. Less always fits in the group that it is linked to.
MOST_SHARERS = 12  # Files. A new word that more have is a sweep, and links none of them.
LARGE_EDIT = 16  # Lines, as in eight sites of a sweep. Less is gathered with the other things to skim.
LARGE_SHARE = 0.1  # Of the change. With this much, even edits of which only the kind is known have a row.
RENAME_LINES = 2  # What a hunk of no lines counts for.

_NEW = "Nothing else in the change proves that these edits can be skipped."
_REASONS: dict[Topic, str] = {
    "sweep": "Each edit that is skipped repeats one that is read.",
    "list": "Short edits are shown side by side, without their context.",
    "move": "Moved lines stand in the same order at the other end.",
    "copy": "Copied lines equal those of an original. What differs is read.",
    "removal": "What is removed whole, and named nowhere in head, is read by its header.",
    "format": "Formatting leaves the syntax and the values of literals unchanged.",
    "imports": "Imports are listed, as their context would add nothing.",
    "comments": "Prose does not run, so it can be read quickly.",
    "docs": "Prose does not run, so it can be read quickly.",
    "data": "Test data records what the tests give and expect.",
}

Topics = dict[Topic, list[ShapeClass]]


class _Cluster:
    """Classes that will be one group."""

    def __init__(self, classes: Iterable[ShapeClass] = (), commit: int | None = None) -> None:
        self.classes: list[ShapeClass] = []
        self.commit, self.lines = commit, 0
        self.add(classes)

    def add(self, classes: Iterable[ShapeClass]) -> None:
        for shape in classes:
            self.classes.append(shape)
            self.lines += _lines_of(shape)

    @property
    def hunks(self) -> Iterator[Hunk]:
        return (hunk for shape in self.classes for hunk in shape.hunks)

    @property
    def path(self) -> str:
        return _home_of(self.classes[0])

    @property
    def area(self) -> str:
        """Its top folder."""
        return posixpath.dirname(self.path).partition("/")[0]

    @cached_property
    def has_code(self) -> bool:
        return any(language_of(_home_of(shape)).content == "code" for shape in self.classes)

    def as_group(self, label: str, reason: str, effort: Effort) -> Group:
        return Group(label, "", reason, effort, tuple(shape.id for shape in self.classes))


def group_locally(offered: Sequence[ShapeClass], classification: Classification) -> list[Group]:
    """Each offered class lands in exactly one group."""
    by_sort: dict[str, list[ShapeClass]] = defaultdict(list)
    moved = {key for shape in offered if shape.kind == "move" for key in _moved_names(shape)}
    for shape in offered:
        sort = _sort_of(shape, classification)
        is_for_a_move = sort == "code" and not shape.hold and not moved.isdisjoint(_moved_names(shape))
        by_sort["move" if is_for_a_move else sort].append(shape)
    features = _features(by_sort["code"], classification)
    suites = _suites(by_sort["tests"], features, classification)
    topics = _without_guests({topic: by_sort[topic] for topic in _REASONS}, [*features, *suites.values()])

    labeller = Labeller(classification)
    held = gate([_Cluster(by_sort["held"]).as_group("", "", "skim")], classification)
    groups = [replace(group, label=labeller.of_held(group)) for group in held]
    groups += (each.as_group(labeller.of_code(each.classes), _NEW, "close") for each in features)
    # The code that an upgrade made necessary says more than its version does.
    groups.sort(key=lambda group: classification.classes[group.class_ids[0]].hold == "major_upgrade")
    for feature, suite in suites.items():
        label = labeller.of_tests(suite.classes, feature.classes if feature else ())
        groups.append(suite.as_group(label, _NEW, "close"))
    change_lines = sum(map(_lines_of, offered))
    return _told_apart([*groups, *_skim_groups(topics, change_lines, labeller, classification)])


def _lines_of(shape: ShapeClass) -> int:
    return sum(hunk.size or RENAME_LINES for hunk in shape.hunks)


def _home_of(shape: ShapeClass) -> str:
    """Code that was rewritten goes to the file of its successor, which is then read whole."""
    return next((hunk for hunk in shape.hunks if not hunk.successor), shape.hunks[0]).path


def _moved_names(shape: ShapeClass) -> list[tuple[str, str]]:
    """By file, the names that a move with a proof takes away, or those of an import that may stand in for them."""
    if any(hunk.evidence for hunk in shape.hunks):
        return [(hunk.path, name) for hunk in shape.hunks for name in hunk.removes]
    if _lines_of(shape) > 2 * TRIFLE:
        return []
    outside = [hunk for hunk in shape.hunks if not (hunk.scope or hunk.declarations)]
    names = [(hunk.path, name) for hunk in outside for name in hunk.uses - hunk.used]
    # The edge of the move is in the same class, since it shares the import's context.
    is_import = all(hunk in outside or (hunk.path, hunk.scope) in names for hunk in shape.hunks)
    return names if is_import else []


def _sort_of(shape: ShapeClass, classification: Classification) -> str:
    """New "code", new "tests", what is "held" in a group of its own, or else a topic to skim."""
    purpose = purpose_of(shape.hunks, classification)
    if shape.hold in ("always_close", "notice", "rewritten"):
        return "tests" if purpose in ("tests", "data") else "code"
    if shape.hold:
        return "held"
    if purpose in ("docs", "data"):
        return purpose
    if shape.is_imports:
        return "imports"
    if any(hunk.evidence for hunk in shape.hunks):
        return shape.kind if shape.kind in _REASONS else "sweep"
    if all(hunk.prose for hunk in shape.hunks):
        return "docs" if any(classification.roles[hunk.path] == "docs" for hunk in shape.hunks) else "comments"
    return "list" if shape.kind == "list" else purpose


def _features(shapes: Sequence[ShapeClass], classification: Classification) -> list[_Cluster]:
    """Commits come in their own order. In each, code comes before settings, and then the largest first."""
    parts = _parts(shapes, classification)
    room = max(SITTING, sum(part.lines for part in parts) // MOST_GROUPS)
    features: list[_Cluster] = []
    causes = {cause.hunk.id for cause in causes_in(classification)[:1]}
    clusters = sorted(_linked(parts, room, classification), key=lambda each: (not each.has_code, -each.lines))
    in_area: Counter[tuple[str, bool]] = Counter()
    for cluster in clusters:
        in_area[cluster.area, cluster.has_code] += cluster.lines
    for cluster in clusters:
        is_minor = not cluster.has_code or in_area[cluster.area, True] < MINOR or len(features) >= 2 * MOST_GROUPS
        near = [each for each in features if is_minor or each.area == cluster.area]
        host = _host_for(cluster, near, len(features), room)
        if host and causes.isdisjoint(hunk.id for hunk in cluster.hunks):
            host.add(cluster.classes)
        else:
            features.append(cluster)
    last = len(classification.change.history.commits)
    return sorted(features, key=lambda each: (not each.has_code, last if each.commit is None else each.commit))


def _parts(shapes: Sequence[ShapeClass], classification: Classification) -> list[_Cluster]:
    """What one commit does to one file. A small commit often mends an earlier one, so it joins a large one there."""
    commits = {shape.id: main_commit(shape.hunks, classification.change, share=0) for shape in shapes}
    sizes: Counter[int | None] = Counter()
    in_file: dict[str, Counter[int | None]] = defaultdict(Counter)
    for shape in shapes:
        sizes[commits[shape.id]] += _lines_of(shape)
        in_file[_home_of(shape)][commits[shape.id]] += _lines_of(shape)
    large = {commit for commit, size in sizes.most_common(MOST_GROUPS) if size >= 2 * SMALL}
    parts: dict[tuple[str, int | None], _Cluster] = {}
    for shape in shapes:
        path, commit = _home_of(shape), commits[shape.id]
        if commit not in large or in_file[path][commit] < SMALL:
            commit = next((each for each, _ in in_file[path].most_common() if each in large), None)
        parts.setdefault((path, commit), _Cluster(commit=commit)).add([shape])
    return list(parts.values())


def _linked(parts: Sequence[_Cluster], room: int, classification: Classification) -> list[_Cluster]:
    """The strongest links are followed first, while a cluster has room."""
    lines, home = {part: part.lines for part in parts}, {part: part for part in parts}
    members = {part: [part] for part in parts}
    for (first, second), _ in _links(parts, classification).most_common():
        small, large = sorted((home[first], home[second]), key=lines.__getitem__)
        fits = lines[small] < MINOR or lines[small] + lines[large] <= room
        if small is not large and (lines[small] < SMALL or (fits and small.commit == large.commit)):
            lines[large] += lines[small]
            home.update(dict.fromkeys(members[small], large))
            members[large] += members.pop(small)
    return [_Cluster((shape for each in members[part] for shape in each.classes), part.commit) for part in members]


def _links(parts: Sequence[_Cluster], classification: Classification) -> Counter[tuple[_Cluster, _Cluster]]:
    """How often one part uses what another declares, or the two have something rare in common."""
    part_of = {hunk.id: part for part in parts for hunk in part.hunks}
    users, files = using_hunks(classification), classification.change.files
    links: Counter[tuple[_Cluster, _Cluster]] = Counter()
    by_word: dict[str, list[_Cluster]] = defaultdict(list)
    sharers: dict[Hashable, list[_Cluster]] = defaultdict(list)
    for part in parts:
        sharers["subject", posixpath.dirname(part.path), subject_of(part.path)].append(part)
        if files[part.path].status == "deleted":
            sharers["deleted", part.area].append(part)
        for word in sorted({word for hunk in part.hunks for word in hunk.uses ^ hunk.used}):
            by_word[word].append(part)
        for hunk in part.hunks:
            using = (user.id for each in hunk.declarations for user in users.get((hunk.path, each.scope), ()))
            others = (part_of.get(name, part) for name in (*hunk.moved_with, *using))
            links.update((part, other) for other in others if other is not part)
    for word, having in by_word.items():
        if 1 < len(having) <= MOST_SHARERS and is_compound(word):  # A plain word proves nothing.
            sharers["word", word] = [part for part in having if _comes_or_goes(word, files[part.path])]
    settings = [each.name for each in classification.packages if each.direct and each.change in ("added", "removed")]
    changes = (each for part in parts if part.lines < SMALL for hunk in part.hunks for each in hunk.declarations)
    settings += (each.own_name for each in changes if each.kind == "key" and each.change != "changed")
    for name in settings[:MOST_SHARERS]:  # Code spells their hyphens as underscores.
        spellings = name, name.replace("-", "_")
        sharers["setting", name] = [
            part for part in parts if any(_comes_or_goes(word, files[part.path]) for word in spellings)
        ]
    for having in sharers.values():
        links.update(combinations(having, 2) if len(having) <= MOST_SHARERS else pairwise(having))
    return links


def _comes_or_goes(word: str, file: FileChange) -> bool:
    """Only one version of the file has it. This links what the resolver cannot."""
    return (word.encode() in file.old.data) != (word.encode() in file.new.data)


def _host_for(cluster: _Cluster, larger: Sequence[_Cluster], groups: int, room: int) -> _Cluster | None:
    """Settings are gathered. Code that is not worth a row joins the nearest code of its commit."""
    alike = [each for each in larger if each.has_code == cluster.has_code]
    if groups < MOST_GROUPS:
        if cluster.has_code and cluster.lines >= SMALL:
            return None
        alike = [each for each in alike if each.commit == cluster.commit]
    if groups < 2 * MOST_GROUPS:
        most = 2 * room if cluster.lines < SMALL else room
        alike = [each for each in alike if each.lines + cluster.lines <= most]
    folders = cluster.path.split("/")[:-1]
    return max(alike, key=lambda each: len(posixpath.commonprefix([folders, each.path.split("/")[:-1]])), default=None)


def _suites(
    shapes: Sequence[ShapeClass], features: Sequence[_Cluster], classification: Classification
) -> dict[_Cluster | None, _Cluster]:
    """For each feature, the files that mostly test it. Under None are the rest."""
    feature_of = {hunk.id: feature for feature in features for hunk in feature.hunks}
    by_file: dict[str, list[ShapeClass]] = defaultdict(list)
    for shape in shapes:
        by_file[_home_of(shape)].append(shape)
    suites: dict[_Cluster | None, _Cluster] = {feature: _Cluster() for feature in (*features, None)}
    for held in by_file.values():
        votes: Counter[_Cluster | None] = Counter()
        for name, weight in tested(held, classification).items():
            if name in feature_of:
                votes[feature_of[name]] += weight
        suites[max(votes, key=votes.__getitem__, default=None)].add(held)
    filled = {feature: suite for feature, suite in suites.items() if suite.classes}
    small = [each for each, suite in filled.items() if each is None or suite.lines < MINOR]
    if len(small) == 1 and (len(filled) == 2 or filled[small[0]].lines < MINOR):  # It is not worth a row alone.
        small += sorted((each for each in filled if each not in small), key=lambda each: filled[each].lines)[:1]
    if len(small) > 1:
        filled[None] = _Cluster([shape for each in small for shape in filled.pop(each).classes])
    return filled


def _without_guests(topics: Topics, hosts: Sequence[_Cluster]) -> Topics:
    """A list, a comment or a trifle joins the one group that has its files, or declares the names that it brings in."""
    host_of: dict[Hashable, _Cluster] = {}
    for host in reversed(hosts):
        for hunk in host.hunks:
            host_of[hunk.path, hunk.in_test] = host
            for each in () if hunk.in_test else hunk.declarations:
                names = [each.own_name] if each.change == "added" else each.added_parameters
                host_of.update((name, host) for name in names if is_compound(name))

    def host_for(hunk: Hunk) -> _Cluster | None:
        keys = [(hunk.path, hunk.in_test), *(() if hunk.in_test else sorted(hunk.uses - hunk.used))]
        return next((host_of[key] for key in keys if key in host_of), None)

    left = dict(topics)
    for topic in topics:
        is_trifle = topic in ("sweep", "format") and _Cluster(topics[topic]).lines <= TRIFLE
        if not (is_trifle or topic in ("list", "imports", "comments")):
            continue
        left[topic] = []
        for shape in topics[topic]:
            found = set(map(host_for, shape.hunks))
            only = found.pop() if len(found) == 1 else None
            if only and (only.lines >= MINOR or not any(hunk.evidence for hunk in shape.hunks)):
                only.add([shape])
            else:
                left[topic].append(shape)
    return left


def _skim_groups(
    topics: Topics, change_lines: int, labeller: Labeller, classification: Classification
) -> Iterator[Group]:
    """A large edit that can be named has a row, and so has a large kind of edit. All the rest share one."""
    named: dict[str, _Cluster] = defaultdict(_Cluster)
    reasons: dict[str, dict[str, None]] = defaultdict(dict)
    rest: dict[Topic, _Cluster] = defaultdict(_Cluster)
    for topic, shapes in topics.items():
        for at, each in enumerate(_by_edit(topic, shapes, classification)):
            is_large = at < MOST_GROUPS // 2 and each.lines >= LARGE_EDIT
            if is_large and (label := labeller.of_edit(topic, each.classes)):
                named[label].add(each.classes)
                reasons[label][_REASONS[topic]] = None
            else:
                rest[topic].add(each.classes)
    yield from (each.as_group(label, " ".join(reasons[label]), "skim") for label, each in named.items())

    edits = sorted((topic for topic in rest if topic not in ("docs", "data")), key=lambda topic: rest[topic].lines)
    small = [topic for topic in edits if rest[topic].lines < max(LARGE_EDIT, LARGE_SHARE * change_lines)]
    if small and sum(rest[topic].lines for topic in small) < SMALL:
        small = edits[: len(small) + 1]
    rows = [[topic] for topic in rest if topic not in small]
    if small:
        rows.append([topic for topic in rest if topic in small])
    for kinds in rows:
        gathered = _Cluster(shape for topic in kinds for shape in rest[topic].classes)
        label = labeller.of_edit(kinds[0], gathered.classes) if len(kinds) == 1 else None
        reason = " ".join(_REASONS[topic] for topic in kinds)
        sweeps = _by_edit("sweep", rest["sweep"].classes, classification) if "sweep" in kinds else []
        leads = sweeps and LEADING_SHARE * gathered.lines <= sweeps[0].lines < gathered.lines
        leading = labeller.of_edit("sweep", sweeps[0].classes) if leads else None
        yield gathered.as_group(label or label_of_kinds(kinds, gathered.classes, leading), reason, "skim")


def _by_edit(topic: Topic, shapes: Sequence[ShapeClass], classification: Classification) -> list[_Cluster]:
    """Each edit in all its forms, or the moves to one file. The largest comes first."""
    if topic not in ("sweep", "list", "move"):
        return [_Cluster(shapes)] if shapes else []
    joined = sharing_a_key(_edit_keys(topic, shape, classification) for shape in shapes)
    return sorted((_Cluster(shapes[at] for at in found) for found in joined), key=lambda each: -each.lines)


def _edit_keys(topic: Topic, shape: ShapeClass, classification: Classification) -> list[Hashable]:
    first = shape.hunks[0]
    if topic == "move":
        landing = (landing_of(first, classification).path, first.id in first.moved_with) if first.size else shape.id
        return [*_moved_names(shape), landing if shape.kind == "move" else shape.id]
    keys: list[Hashable] = [summary_of(main_rewrites(shape)) if shape.rewrites else shape.summary]
    return keys if shape.family is None else [*keys, shape.family]


def _told_apart(groups: Sequence[Group]) -> list[Group]:
    times = Counter(group.label for group in groups)
    seen: Counter[str] = Counter()
    told = []
    for group in groups:
        seen[group.label] += 1
        suffix = f" (part {seen[group.label]})" if times[group.label] > 1 else ""
        told.append(replace(group, label=group.label + suffix))
    return told
