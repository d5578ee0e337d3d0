"""The label of a close group: whole names, taken from its outline, its packages and its files."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence

from differential.grouping.causes import Cause
from differential.grouping.local.parts import Part, lines_by_path
from differential.grouping.local.word_changes import TYPICAL_SHARE, common_changes
from differential.grouping.local.wording import (
    MAIN_SHARE,
    PLAIN_FOLDERS,
    file_names,
    first_fitting,
    leading,
    listed,
    main_files,
    main_folder,
    placed,
    places,
    whole_files,
)
from differential.grouping.outline import outliner_of
from differential.grouping.uses import Use
from differential.languages import language_of
from differential.model.change import OLD
from differential.model.classification import Classification
from differential.model.kinds import PackageChange, Verb
from differential.model.plan import OutlineEntry, Package
from differential.model.proof import Copy
from differential.similarity.words import split_name

VERBS: dict[Verb, str] = {"added": "Add", "removed": "Remove", "changed": "Change", "moved": "Move"}
_PREPOSITIONS: dict[Verb, str] = {"added": "to", "removed": "from", "changed": "in", "moved": "to"}
_PACKAGE_VERBS: dict[PackageChange, str] = {
    "added": "Add the dependency",
    "removed": "Remove the dependency",
    "upgraded": "Upgrade",
    "downgraded": "Downgrade",
    "changed": "Change the dependency",
}
CODE_SHARE = 0.1  # With less code than this, a group is named after its tests or its settings.
OTHER_LINE = 0.25  # What a line of tests or docs counts for in that, since they outgrow the code that they are about.
RIVAL_SHARE = 1 / 3  # Of the first declaration's weight. A second with less would only lengthen the label.
MOST_USERS = 4  # Files. A name that more use is a helper, and no more the point for that.
EXPLAINED_WEIGHT = 10  # What each edit that a declaration explains adds to its weight: about its rows on the screen.
FEWEST_ALIKE = 4  # Hunks. Fewer have a word in common by chance.
LINES_A_PACKAGE = 4  # In a manifest: its old line and its new, and as many again of something else.


class Labeller:
    def __init__(self, classification: Classification, uses: Sequence[Use], causes: Sequence[Cause]) -> None:
        self._classification, self._files = classification, classification.change.files
        self._causes, self.outliner = causes, outliner_of(classification)
        users = {(use.user.path, use.symbol) for use in uses if use.user.path != use.definer.path}
        self._users = Counter(name for _, name in users)

    def labels(self, parts: Sequence[Part]) -> Iterator[str]:
        """Best first."""
        lines = lines_by_path(parts)
        outline = self.outliner.outline(shape for part in parts for shape in part.classes)
        code = [entry for entry in outline if entry.is_code]
        source = [part for part in parts if part.role == "source"]
        own = sum(part.lines for part in source)
        has_code = code and sum(entry.lines for entry in code) >= CODE_SHARE * (
            own + OTHER_LINE * (lines.total() - own)
        )
        main = source if has_code or 2 * own >= lines.total() else parts
        yield from package_labels(lines, self._classification.packages)
        yield from self._by_folder(parts)
        yield from self._by_copy(parts)
        if has_code:
            yield from self._by_declaration(main, code)
        else:
            yield from self._by_edit(main)
        yield from self._by_files(main, outline)

    def _by_folder(self, parts: Sequence[Part]) -> Iterator[str]:
        """A folder that is new is a new module."""
        lines = lines_by_path([part for part in parts if part.role != "test"])
        folder = main_folder(lines)
        new = [each for each in self._classification.change.new_folders if folder.startswith(each)]
        if len(lines) > 1 and (named := [f for f in new if _last_folder(f)[:-1].lower() not in PLAIN_FOLDERS]):
            deepest = max(named, key=len)
            names = [deepest, _last_folder(deepest)]
            if source := main_folder(self._originals(parts)):
                yield from (f"Add {name}, copied from {_last_folder(source)}" for name in names)
            yield first_fitting(f"Add {name}" for name in names)

    def _originals(self, parts: Sequence[Part]) -> Counter[str]:
        """The lines that these files copy from each other file. Empty unless they outweigh what is read here."""
        files, lines = {part.path for part in parts}, Counter[str]()
        for hunk in self._classification.hunks:
            if hunk.path in files and isinstance(hunk.evidence, Copy) and hunk.evidence.original.file not in files:
                lines[hunk.evidence.original.path] += hunk.span.size
        return lines if lines.total() >= sum(part.lines for part in parts) else Counter()

    def _by_copy(self, parts: Sequence[Part]) -> Iterator[str]:
        shapes = [shape for part in parts for shape in part.classes]
        sizes = Counter({shape.id: sum(hunk.span.size for hunk in shape.hunks) for shape in shapes})
        copies = sorted((shape for shape in shapes if shape.is_copy), key=lambda shape: -sizes[shape.id])
        if copies and 2 * sizes[copies[0].id] >= sizes.total():
            yield f"Add {copies[0].summary}"
        if copies:
            yield from (f"Copies of {names} that differ" for names in leading(file_names(self._originals(parts)), 2))

    def _by_declaration(self, parts: Sequence[Part], code: Sequence[OutlineEntry]) -> Iterator[str]:
        hunks = {hunk.id for part in parts for hunk in part.hunks}
        causes = {cause.declaration.name: cause.explained for cause in reversed(self._causes) if cause.hunk.id in hunks}

        def weight(entry: OutlineEntry) -> float:
            """Use by other files marks the declaration that matters, and so do the edits that it explains."""
            users = min(self._users[entry.name.rpartition(".")[2]], MOST_USERS)
            return entry.weight * (1 + users / 2) + EXPLAINED_WEIGHT * causes.get(entry.name, 0)

        entries = sorted(code, key=lambda entry: -weight(entry))
        first, verb = entries[0], entries[0].change
        if (first.name in causes or len(entries) == 1) and not first.is_of_body:
            yield from _of_interface(first)
        if verb == "changed":
            yield from self._by_edit(parts)
        removed = sum(len(hunk.span.on(OLD)) for part in parts for hunk in part.hunks)
        only_goes = verb == "changed" and removed >= MAIN_SHARE * sum(part.lines for part in parts)
        words, preposition = ("Remove code from", "in") if only_goes else (VERBS[verb], _PREPOSITIONS[verb])
        chosen = [entry for entry in entries if entry.change == verb and weight(entry) >= RIVAL_SHARE * weight(first)][
            :2
        ]
        for most in range(len(chosen), 0, -1):
            names = list(dict.fromkeys(entry.short_name for entry in chosen[:most]))
            # `New` or `run` could be anybody's.
            if verb == "changed" or all(len(split_name(name)) == 1 for name in names):
                where = places(Counter(entry.path for entry in chosen[:most]))
                yield from (f"{words} {listed(names)} {preposition} {place}" for place in where)
            yield f"{words} {listed(names)}"

    def _by_edit(self, parts: Sequence[Part]) -> Iterator[str]:
        """Such as "Use RetryPolicy", where many hunks have something in common."""
        unquoted = self._classification.paths_with_secrets
        hunks = [hunk for part in parts for hunk in part.hunks if hunk.span.size and part.path not in unquoted]
        is_data = all(language_of(part.path).is_manifest for part in parts)
        for phrase in common_changes(
            hunks, self._classification.change, 1 if len(hunks) < FEWEST_ALIKE else TYPICAL_SHARE
        ):
            is_common = len(hunks) >= FEWEST_ALIKE or (is_data and phrase.is_bump)
            if (is_common and phrase.is_telling) or (phrase.verb == "Use" and self._users[phrase.what]):
                yield from placed(str(phrase), lines_by_path(parts))

    def _by_files(self, parts: Sequence[Part], outline: Sequence[OutlineEntry]) -> Iterator[str]:
        lines, verb = lines_by_path(parts), self._verb_of(parts)
        if [hunk.kind for part in parts for hunk in part.hunks] == ["rename"]:
            yield from rename_labels(self._files[parts[0].path].old.path, parts[0].path)
        if len(parts) == 1 and len(outline) == 1 and (only := outline[0]).kind == "key":
            yield from (f"{VERBS[only.change]} {only.name} {_PREPOSITIONS[only.change]} {at}" for at in places(lines))
        tests: Counter[Verb] = Counter()
        for entry in (entry for entry in outline if entry.kind == "test" and entry.path in lines):
            tests[entry.change] += entry.lines
        if verb == "Change" and 2 * tests.total() >= lines.total():
            verb = f"{VERBS[tests.most_common(1)[0][0]]} tests in"
        if verb in ("Add", "Remove"):
            yield from whole_files(verb, "to" if verb == "Add" else "from", lines)
        yield from (f"{verb} {names}" for names in main_files(lines))

    def _verb_of(self, parts: Sequence[Part]) -> str:
        """What happens to the files as wholes."""
        total = sum(part.lines for part in parts)
        for status, verb in (("added", "Add"), ("deleted", "Remove")):
            if sum(part.lines for part in parts if self._files[part.path].status == status) >= MAIN_SHARE * total:
                return verb
        return "Change"


def _last_folder(folder: str) -> str:
    return posixpath.basename(folder[:-1]) + "/"


def _of_interface(change: OutlineEntry) -> Iterator[str]:
    *owners, own = change.name.split(".")
    if change.change != "changed":
        if change.kind == "variable" and owners:
            yield f"{VERBS[change.change]} {own} {_PREPOSITIONS[change.change]} {owners[-1]}"
        return
    for name in dict.fromkeys([change.short_name, own]):
        if change.old_name:
            yield f"Rename {change.old_name.rpartition('.')[2]} to {own}"
        elif bool(change.added_parameters) != bool(change.removed_parameters):
            verb: Verb = "added" if change.added_parameters else "removed"
            names = change.added_parameters or change.removed_parameters
            what = f"{'parameters' if names[1:] else 'parameter'} {listed(names)}"
            yield f"{VERBS[verb]} {what} {_PREPOSITIONS[verb]} {name}"
        yield f"Change {'the signature of ' * (change.kind == 'function')}{name}"


def package_labels(lines: Counter[str], packages: Sequence[Package]) -> Iterator[str]:
    """For manifests in which little changes but packages."""
    found = [package for package in packages if any(each.path in lines for each in package.locations)]
    sites = Counter(each.path for package in found for each in package.locations)
    if not found or sum(min(size, LINES_A_PACKAGE * sites[path]) for path, size in lines.items()) < lines.total() / 2:
        return
    first, *rest = sorted(found, key=lambda package: (not package.major, not package.direct, len(package.name)))
    alike = [first, *(package for package in rest if (package.change, package.major) == (first.change, first.major))]
    verb = _PACKAGE_VERBS[first.change]
    if sorted(package.change for package in found if package.direct) == ["added", "removed"]:
        names = {package.change: package.name for package in found if package.direct}
        yield f"Replace {names['removed']} with {names['added']}"
    if len(alike) == 1 and first.old and first.new:
        yield f"{verb} {first.name} {first.old} → {first.new}"
    for some in leading(list(dict.fromkeys(package.name for package in alike))):
        yield f"{verb.replace('dependency', 'dependencies') if ' and ' in some else verb} {some}"


def rename_labels(old: str, new: str) -> Iterator[str]:
    (_, old_name), (folder, new_name) = posixpath.split(old), posixpath.split(new)
    if old_name == new_name:
        yield from (f"Move {what} to {folder or '.'}/" for what in (old, old_name))
    else:
        yield from (f"Rename {old} to {new}", f"Rename {old_name} to {new_name}")
