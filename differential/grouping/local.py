"""The `local` grouper: no model and no network. See spec/grouping.md and adrs/0007-the-local-grouper.md."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, pairwise

from differential.grouping.commits import main_commit
from differential.grouping.gate import gate
from differential.grouping.labels import Labeller, Topic, label_of_kinds, landing_of, main_rewrites
from differential.grouping.tests import purpose_of, subject_of, tested
from differential.grouping.uses import using_hunks
from differential.languages import language_of
from differential.model.change import FileChange
from differential.model.classification import Classification
from differential.model.edit import summary_of
from differential.model.kinds import Effort
from differential.model.plan import Group, Hunk, ShapeClass
from differential.similarity.tiers import sharing_a_key
from differential.similarity.words import split_name

SITTING = 500  # Lines that a reviewer reads well without a break. A huge change makes groups larger, not more.
MOST_GROUPS = 8  # Of one kind, so that the first screen has room for their outlines.
SMALL = 12  # Lines. Less is not worth a row beside other groups, and always fits in the group that it is linked to.
MINOR_SHARE = 0.1  # Of a group. An edit this small is taken to be part of what the group does.
MOST_SHARERS = 12  # Files. A new word that more have is a sweep, and links none of them.
LARGE_TOPIC = 16  # Lines, as in eight sites of a sweep. Less is gathered with the others of its kind.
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
        self.is_linked = True  # False once much in it has no link to the rest.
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
        return self.classes[0].hunks[0].path

    @cached_property
    def has_code(self) -> bool:
        return any(language_of(shape.hunks[0].path).content == "code" for shape in self.classes)

    def as_group(self, label: str, reason: str, effort: Effort) -> Group:
        return Group(label, "", reason, effort, tuple(shape.id for shape in self.classes))


def group_locally(offered: Sequence[ShapeClass], classification: Classification) -> list[Group]:
    """Each offered class lands in exactly one group."""
    by_sort: dict[str, list[ShapeClass]] = defaultdict(list)
    for shape in offered:
        by_sort[_sort_of(shape, classification)].append(shape)
    features = _features(by_sort["code"], classification)
    suites = _suites(by_sort["tests"], features, classification)
    topics = _without_guests({topic: by_sort[topic] for topic in _REASONS}, [*features, *suites.values()])

    labeller = Labeller(classification)
    held = gate([_Cluster(by_sort["held"]).as_group("", "", "skim")], classification)
    groups = [replace(group, label=labeller.of_held(group)) for group in held]
    groups += (each.as_group(labeller.of_code(each.classes, each.is_linked), _NEW, "close") for each in features)
    for feature, suite in suites.items():
        subject = feature.classes if feature and feature.is_linked else ()
        groups.append(suite.as_group(labeller.of_tests(suite.classes, subject), _NEW, "close"))
    return _told_apart([*groups, *_skim_groups(topics, labeller, classification)])


def _lines_of(shape: ShapeClass) -> int:
    return sum(hunk.size or RENAME_LINES for hunk in shape.hunks)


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
        return "comments"
    return "list" if shape.kind == "list" else purpose


def _features(shapes: Sequence[ShapeClass], classification: Classification) -> list[_Cluster]:
    """Commits come in their own order. In each, code comes before settings, and then the largest first."""
    parts = _parts(shapes, classification)
    room = max(SITTING, sum(part.lines for part in parts) // MOST_GROUPS)
    features: list[_Cluster] = []
    for cluster in sorted(_linked(parts, room, classification), key=lambda each: (not each.has_code, -each.lines)):
        if host := _host_for(cluster, features, room):
            host.add(cluster.classes)
            host.is_linked = host.is_linked and cluster.lines <= MINOR_SHARE * host.lines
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
        in_file[shape.hunks[0].path][commits[shape.id]] += _lines_of(shape)
    large = {commit for commit, size in sizes.most_common(MOST_GROUPS) if size >= 2 * SMALL}
    parts: dict[tuple[str, int | None], _Cluster] = {}
    for shape in shapes:
        path, commit = shape.hunks[0].path, commits[shape.id]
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
        fits = small.commit == large.commit and lines[small] + lines[large] <= room
        if small is not large and (fits or lines[small] < SMALL):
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
            sharers["deleted", part.path.partition("/")[0]].append(part)
        for word in sorted({word for hunk in part.hunks for word in hunk.uses ^ hunk.used}):
            by_word[word].append(part)
        for hunk in part.hunks:
            using = (user.id for each in hunk.declarations for user in users.get((hunk.path, each.scope), ()))
            others = (part_of.get(name, part) for name in (*hunk.moved_with, *using))
            links.update((part, other) for other in others if other is not part)
    for word, having in by_word.items():
        if 1 < len(having) <= MOST_SHARERS:
            sharers["word", word] = [part for part in having if _comes_or_goes(word, files[part.path])]
    for having in sharers.values():
        links.update(combinations(having, 2) if len(having) <= MOST_SHARERS else pairwise(having))
    return links


def _comes_or_goes(word: str, file: FileChange) -> bool:
    """Only one version of the file has it. This links what the resolver cannot, so a plain word is no use."""
    return len(split_name(word)) > 1 and not all(word.encode() in side.data for side in (file.old, file.new))


def _host_for(cluster: _Cluster, larger: Sequence[_Cluster], room: int) -> _Cluster | None:
    """Settings are gathered. Code that is not worth a row joins the nearest code of its commit."""
    alike = [each for each in larger if each.has_code == cluster.has_code]
    if len(larger) < MOST_GROUPS:
        if cluster.has_code and cluster.lines >= SMALL:
            return None
        alike = [each for each in alike if cluster.commit in (each.commit, None)]
    if len(larger) < 2 * MOST_GROUPS and cluster.lines >= SMALL:
        alike = [each for each in alike if each.lines + cluster.lines <= room]
    folders = cluster.path.split("/")[:-1]
    return max(alike, key=lambda each: len(posixpath.commonprefix([folders, each.path.split("/")[:-1]])), default=None)


def _suites(
    shapes: Sequence[ShapeClass], features: Sequence[_Cluster], classification: Classification
) -> dict[_Cluster | None, _Cluster]:
    """For each feature, the files that mostly test it. Under None are the rest."""
    feature_of = {hunk.id: feature for feature in features for hunk in feature.hunks}
    by_file: dict[str, list[ShapeClass]] = defaultdict(list)
    for shape in shapes:
        by_file[shape.hunks[0].path].append(shape)
    suites: dict[_Cluster | None, _Cluster] = {feature: _Cluster() for feature in (*features, None)}
    for held in by_file.values():
        votes: Counter[_Cluster | None] = Counter()
        for name, weight in tested(held, classification).items():
            if name in feature_of:
                votes[feature_of[name]] += weight
        suites[max(votes, key=votes.__getitem__, default=None)].add(held)
    filled = {feature: suite for feature, suite in suites.items() if suite.classes}
    if None in filled:  # Two rows for the tests of one feature would say nothing more than one.
        for feature in [each for each in filled if each and (len(filled) == 2 or filled[each].lines < SMALL)]:
            filled[None].add(filled.pop(feature).classes)
    return filled


def _without_guests(topics: Topics, hosts: Sequence[_Cluster]) -> Topics:
    """A list or a comment joins the one group that has its files, or that declares the names that it brings in."""
    host_of: dict[Hashable, _Cluster] = {}
    for host in reversed(hosts):
        for hunk in host.hunks:
            host_of[hunk.path, hunk.in_test] = host
            for each in () if hunk.in_test else hunk.declarations:
                names = [each.own_name] if each.change == "added" else each.added_parameters
                host_of.update((name, host) for name in names if len(split_name(name)) > 1)

    def host_for(hunk: Hunk) -> _Cluster | None:
        keys = [(hunk.path, hunk.in_test), *(() if hunk.in_test else sorted(hunk.uses - hunk.used))]
        return next((host_of[key] for key in keys if key in host_of), None)

    left = dict(topics)
    for topic in ("list", "imports", "comments"):
        left[topic] = []
        for shape in topics[topic]:
            found = set(map(host_for, shape.hunks))
            if len(found) == 1 and (only := found.pop()):
                only.add([shape])
            else:
                left[topic].append(shape)
    return left


def _skim_groups(topics: Topics, labeller: Labeller, classification: Classification) -> Iterator[Group]:
    """Those that are not worth a row each share one, whose label names their kinds."""
    found = {each: topic for topic in topics for each in _by_subject(topic, topics[topic], classification)}
    small = [each for each, topic in found.items() if each.lines < SMALL and topic not in ("docs", "data")]
    for each, topic in found.items():
        if len(small) < 2 or each not in small:
            yield each.as_group(labeller.of_topic(topic, each.classes), _REASONS[topic], "skim")
    if len(small) > 1:
        kinds = list(dict.fromkeys(found[each] for each in small))
        gathered = _Cluster(shape for each in small for shape in each.classes)
        yield gathered.as_group(label_of_kinds(kinds), " ".join(_REASONS[topic] for topic in kinds), "skim")


def _by_subject(topic: Topic, shapes: Sequence[ShapeClass], classification: Classification) -> list[_Cluster]:
    """One edit in all its forms, or the moves to one file. The small ones are gathered, and come last."""
    if topic not in ("sweep", "list", "move"):
        return [_Cluster(shapes)] if shapes else []
    joined = sharing_a_key(_subject_keys(shape, classification) for shape in shapes)
    clusters = sorted((_Cluster(shapes[at] for at in found) for found in joined), key=lambda each: -each.lines)
    alone = sum(1 for each in clusters[: MOST_GROUPS // 2] if each.lines >= LARGE_TOPIC)
    rest = [shape for each in clusters[alone:] for shape in each.classes]
    return [*clusters[:alone], _Cluster(rest)] if rest else clusters


def _subject_keys(shape: ShapeClass, classification: Classification) -> list[Hashable]:
    first = shape.hunks[0]
    if shape.kind == "move":
        return [(landing_of(first, classification).path, first.id in first.moved_with) if first.size else shape.id]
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
