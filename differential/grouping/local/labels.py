"""Words for a close group, taken from what it adds, removes, uses and changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from differential.grouping.local.line_changes import bumps_in
from differential.grouping.local.parts import Part, class_ids, lines_by_path
from differential.grouping.local.wording import (
    LABEL_WIDTH,
    LONGEST_LABEL,
    MAIN_SHARE,
    file_names,
    first_fitting,
    in_a_row,
    listed,
    main_folder,
    places,
    ranked,
    rename_labels,
)
from differential.grouping.paths import subject_of
from differential.grouping.symbols import Symbols
from differential.languages import language_of
from differential.model.change import Status
from differential.model.classes import Classification, Group, Hunk
from differential.similarity.words import split_name
from differential.text import count, shorten

Verb = Literal["Add", "Remove", "Change"]
Deeds = dict[Verb, Counter[str]]  # Changed lines by declaration. Those in none are under "".

# What is added is usually why the rest was changed or removed.
_EMPHASIS: dict[Verb, float] = {"Add": 2.5, "Change": 1.0, "Remove": 0.8}
# The share of a group's lines that two names must cover to speak for it.
_NAMING_SHARE: dict[Verb, float] = {"Add": 0.1, "Change": 0.45, "Remove": 0.3}
_PREPOSITIONS: dict[Verb, str] = {"Add": "to", "Change": "in", "Remove": "from"}
_WHOLE_FILES: dict[Status, Verb] = {"added": "Add", "deleted": "Remove"}
SOURCE_SHARE = 0.1  # With less source than this, a group is named after its tests.
THEME_SHARE = 0.3  # Of the lines, in hunks that bring in or take out one name.
FILE_SHARE = 0.25  # A file with less does not speak for its group.
FEWEST_THEME_FILES = 3  # For a name that the change does not define.
FEWEST_IN_A_RANGE = 25  # Clusters. So many are better told by the first and the last than by the largest.
THEMES_TRIED = 5  # Each costs a pass over the group.

_INLINE_TESTS = ("tests", "test")  # Some languages keep them in a module of the source file.


class Labeller:
    """Gives no two groups the same label, where it has a choice."""

    def __init__(self, parts: Sequence[Part], symbols: Symbols, classification: Classification) -> None:
        self._files = classification.change.files
        self._symbols = symbols
        self._taken: set[str] = set()
        defined: dict[int, set[str]] = defaultdict(set)
        removed: dict[int, set[str]] = defaultdict(set)
        for hunk in classification.hunks:
            if hunk.defines or hunk.removes:
                defined[hunk.file].update(hunk.defines)
                removed[hunk.file].update(hunk.removes)
        self._new = {part.file: defined[part.file] - removed[part.file] for part in parts}
        self._gone = {part.file: removed[part.file] - defined[part.file] for part in parts}
        self._users = Counter(
            name
            for part in parts
            for name in part.uses & symbols.names
            if any(definer.file != part.file for definer in symbols.definers(part.file, name))
        )

    def group(self, parts: Sequence[Part], reason: str, assorted: Sequence[str] = ()) -> Group:
        """For parts with no one purpose, `assorted` holds the sorted paths by which they were gathered."""
        source = [part for part in parts if part.role == "source"]
        code_lines = sum(part.lines for part in source if not _is_data(part))
        has_code = code_lines >= SOURCE_SHARE * sum(part.lines for part in parts)
        main = source if has_code else parts
        deeds = self._deeds(main)
        labels = list(self._bump_labels(parts))
        if [hunk.kind for part in parts for hunk in part.hunks] == ["rename"]:
            labels += rename_labels(self._files[parts[0].file].old.path, parts[0].path)
        elif assorted:
            labels += _assorted_labels(parts, assorted, "Other edits" if self._taken else "Edits")
        else:
            labels += self._labels(main, deeds)
        return self._group(parts, reason, labels, deeds, LABEL_WIDTH)

    def named(self, parts: Sequence[Part], reason: str, labels: Sequence[str]) -> Group:
        """Under one of these labels. They name two things, so they get more room."""
        return self._group(parts, reason, labels, self._deeds(parts), LONGEST_LABEL)

    def _group(self, parts: Sequence[Part], reason: str, labels: Sequence[str], deeds: Deeds, width: int) -> Group:
        label = first_fitting([label for label in labels if label not in self._taken] or labels, width)
        self._taken.add(label)
        return Group(label, _description(parts, deeds), reason, "close", class_ids(parts))

    def subject(self, parts: Sequence[Part]) -> str:
        """The declaration that speaks for these parts, if a label so far has named it. Otherwise empty."""
        source = [part for part in parts if part.role == "source"]
        deeds = self._deeds(source)
        said = {word for label in self._taken for word in label.split()}
        return next((name for name in self._leading_names(source, _main_verb(deeds), deeds) if name in said), "")

    def _bump_labels(self, parts: Sequence[Part]) -> Iterator[str]:
        """For manifests in which little changes but versions."""
        if not all(map(_is_manifest, parts)):
            return
        bumps = [bump for part in parts for hunk in part.hunks for bump in bumps_in(hunk, self._files[hunk.file])]
        if 2 * len(bumps) < MAIN_SHARE * sum(part.lines for part in parts):
            return
        packages = list(dict.fromkeys(bump.package for bump in bumps))
        if len({(bump.package, bump.new) for bump in bumps}) == 1:
            package, old, new = bumps[0]
            names = [package, package.rpartition("/")[2]] if package else ["version"]
            yield from (f"{names[0]} {old} → {new} in {place}" for place in places(lines_by_path(parts)))
            yield from (f"{name} {old} → {new}" for name in names)
        elif all(packages):
            yield from (f"New versions of {listed(packages, most)}" for most in (3, 2, 1))
        yield from (f"New versions in {place}" for place in places(lines_by_path(parts)))

    def _deeds(self, parts: Sequence[Part]) -> Deeds:
        deeds: Deeds = {verb: Counter() for verb in _EMPHASIS}
        for part in parts:
            whole, is_data = self._verb_of([part]), _is_data(part)
            for hunk in part.hunks:
                verb, name = (whole, "") if is_data else self._deed(hunk, part.file, whole)
                if name not in _INLINE_TESTS:
                    deeds[verb][name] += hunk.span.size or 1
        return deeds

    def _deed(self, hunk: Hunk, file: int, whole: Verb) -> tuple[Verb, str]:
        """A new class speaks for its methods, so the outermost name that came or went is taken."""
        new, gone = self._new[file], self._gone[file]
        for name in hunk.scope.split("."):
            if name in new or name in gone or name in _INLINE_TESTS:
                return "Add" if name in new else "Remove", name
        if hunk.defines and (names := [name for name in hunk.defines if name in new]):
            return "Add", max(names, key=self._users.__getitem__)
        if hunk.removes and (names := [name for name in hunk.removes if name in gone]):
            return "Remove", names[0]
        return whole, "" if " " in hunk.scope else hunk.scope

    def _verb_of(self, parts: Sequence[Part]) -> Verb:
        """What happens to the files as wholes."""
        total = sum(part.lines for part in parts)
        for status, verb in _WHOLE_FILES.items():
            if sum(part.lines for part in parts if self._files[part.file].status == status) >= MAIN_SHARE * total:
                return verb
        return "Change"

    def _labels(self, parts: Sequence[Part], deeds: Deeds) -> Iterator[str]:
        """Best first."""
        lines = lines_by_path(parts)
        verb = _main_verb(deeds)
        if verb == "Change" and (theme := self.theme(parts)):
            yield from (f"{theme} in {place}" for place in places(lines))
            yield theme
        code = [part for part in parts if not _is_data(part)]
        tests = sum(part.lines for part in code if part.role == "test")
        if 2 * tests >= sum(part.lines for part in code) and tests >= FILE_SHARE * sum(lines.values()):
            yield from (f"{verb} tests in {place}" for place in places(lines))
        else:
            yield from self._by_declaration(parts, verb, deeds)
        verb, names = self._verb_of(parts), file_names(lines)
        if len(parts) == 1:
            keys = {hunk.scope.partition(".")[0] for hunk in parts[0].hunks}
            if verb == "Change" and _is_manifest(parts[0]) and len(keys) == 1 and (key := keys.pop()):
                yield from (f"Change {place}: {key}" for place in places(lines))
            yield from (f"{verb} {place}" for place in places(lines))
            return
        by_file = [f"{verb} {listed(names, most)}" for most in (3, 2, 1)]
        by_place = [f"{verb} {count(len(parts), 'file')} in {place}" for place in places(lines)]
        leads = max(lines.values()) >= FILE_SHARE * sum(lines.values())
        yield from by_file + by_place if leads or not main_folder(lines) else by_place + by_file

    def _leading_names(self, parts: Sequence[Part], verb: Verb, deeds: Deeds) -> list[str]:
        """The declaration that speaks for the parts, and its rival if it has one. Empty if none does."""
        subjects = {subject_of(part.path) for part in parts if self._verb_of([part]) == verb != "Change"}

        def has_own_file(name: str) -> bool:
            return "".join(split_name(name)) in subjects

        def weight(name: str) -> float:
            """Other files' use of a name, a file named after it and a capital all mark the one that matters."""
            marks = (
                min(self._users[name], 4) / 2 + 2 * has_own_file(name) + name[0].isupper() - name.startswith("_") / 2
            )
            return deeds[verb][name] * (1 + marks)

        weights = {name: weight(name) for name in deeds[verb] if name and not name.endswith("__")}
        names = ranked(weights)[:2]
        covered = sum(deeds[verb][name] for name in names)
        if not names or covered < _NAMING_SHARE[verb] * sum(lines.total() for lines in deeds.values()):
            return []
        return [name for name in names if 2 * weights[name] >= weights[names[0]]]

    def _by_declaration(self, parts: Sequence[Part], verb: Verb, deeds: Deeds) -> Iterator[str]:
        names = self._leading_names(parts, verb, deeds)
        for chosen in (names[:most] for most in range(len(names), 0, -1)):
            homes = [part for part in parts if any(_is_about(hunk, chosen) for hunk in part.hunks)]
            # A new file needs no naming, unless all that is said is a word such as `New`.
            word = chosen[0].lower() if len(chosen) == len(split_name(chosen[0])) == 1 else ""
            is_vague = word and all(subject_of(part.path) != word for part in homes)
            if homes and (verb == "Change" or is_vague or self._verb_of(homes) != verb):
                where = places(lines_by_path(homes))
                yield from (f"{verb} {listed(chosen)} {_PREPOSITIONS[verb]} {place}" for place in where)
            yield f"{verb} {listed(chosen)}"

    def theme(self, parts: Sequence[Part]) -> str:
        """Such as "Use RetryPolicy": a name that most of the files start or stop using. Empty if there is none."""
        gained: Counter[str] = Counter()
        lost: Counter[str] = Counter()
        for part in parts:
            gained.update(part.uses - part.used)
            lost.update(part.used - part.uses)
        for verb, files in (("Use", gained), ("Stop using", lost)):
            common = ranked({name: number for name, number in files.items() if 2 * number >= len(parts)})
            defined = [name for name in common if files is gained and self._users[name]]
            others = [name for name in common if files[name] >= FEWEST_THEME_FILES and len(split_name(name)) > 1]
            if name := next((name for name in (defined + others)[:THEMES_TRIED] if self._is_theme(name, parts)), None):
                return f"{verb} {name}"
        return ""

    def _is_theme(self, name: str, parts: Sequence[Part]) -> bool:
        """It is in much of the change, and is not what the files have always used."""
        held = sum(hunk.span.size for part in parts for hunk in part.hunks if name in hunk.uses or name in hunk.used)
        if held < THEME_SHARE * sum(part.lines for part in parts):
            return False
        files, word = (self._files[part.file] for part in parts), name.encode()
        return 2 * sum(word in file.old.data and word in file.new.data for file in files) <= len(parts)


def _is_data(part: Part) -> bool:
    """What it declares says less than its name."""
    return language_of(part.path).content == "data"


def _is_manifest(part: Part) -> bool:
    return part.role == "source" and language_of(part.path).is_manifest


def _main_verb(deeds: Deeds) -> Verb:
    return max(deeds, key=lambda verb: deeds[verb].total() * _EMPHASIS[verb])


def _is_about(hunk: Hunk, names: Sequence[str]) -> bool:
    return any(name in hunk.defines or name in hunk.removes or name == hunk.scope for name in names)


def _assorted_labels(parts: Sequence[Part], mains: Sequence[str], what: str) -> Iterator[str]:
    lines = lines_by_path(parts)
    names = file_names(lines)
    if len(names) <= 3:
        yield f"Change {listed(names)}"
    if len(mains) >= FEWEST_IN_A_RANGE:
        # As on the spines of an encyclopaedia.
        first, last = ("".join(path.partition("/")[:2]) for path in (mains[0], mains[-1]))
        if first != last and not main_folder(lines):
            yield f"{what}, {first} to {last}"
            yield f"Edits, {shorten(first, LABEL_WIDTH // 3)} to {shorten(last, LABEL_WIDTH // 3)}"
    yield from (f"{what} in {place}" for place in places(lines))
    yield from (f"{what} in {listed(names, most)}" for most in (2, 1))
    yield f"{what} in {count(len(parts), 'file')}"


def _description(parts: Sequence[Part], deeds: Deeds) -> str:
    said = [f"{verb}s {listed(names)}." for verb in deeds if (names := [name for name in ranked(deeds[verb]) if name])]
    if copies := list(dict.fromkeys(shape.summary for part in parts for shape in part.classes if shape.is_copy)):
        said.append(f"Read as differences: {in_a_row(copies)}.")
    return " ".join([*said, f"In {listed(file_names(lines_by_path(parts)))}."])
