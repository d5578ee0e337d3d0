"""What a backend is told about each class, and about the change as a whole.

Nothing here holds a line number, a commit id or a date, so a rebase leaves it as it is.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from differential.credentials import is_secret_file
from differential.grouping.llm.question import Preamble, PromptEntry
from differential.grouping.outline import outliner_of
from differential.grouping.relations import main_commit, symbol_links
from differential.masking import Secrets
from differential.model.change import FileChange, Version
from differential.model.classification import Classification
from differential.model.plan import Hunk, Notice, OutlineEntry, ShapeClass
from differential.similarity.hashing import canonical_hash
from differential.text import count, decode, printable, shorten, split_lines

# The model only has to tell what a class is for: the reviewer reads the rest.
WIDTH = 80
LINES_PER_SHOWN = 6  # A long hunk shows one line in this many, up to its share of the next.
MOST_SHOWN = 8  # Lines of each side, for a class.
MOST_HUNKS = 4  # Of a class.
MOST_NAMES = 4
MOST_SUBJECTS = 20
MOST_NOTICES = 3
MOST_PACKAGES = 8
LONGEST_SENTENCE = 160
LONGEST_LINE = 500  # Bytes of a line that are looked at. Far fewer are ever sent.
MOST_SEARCHED = 100  # Lines of a hunk, for those to show: enough to pass a licence and the imports.

# Holds a word, and is not how any new file starts.
_TELLING = re.compile(r"(?!(import|package|#include|use|using) |from \S+ import |\W*(Copyright|SPDX-))\W*\w")


class Description(NamedTuple):
    context: Preamble
    entries: list[PromptEntry]  # One for each class, in the order of their files.
    secrets: Secrets  # For whatever else is sent about the change.


def describe(offered: Sequence[ShapeClass], classification: Classification) -> Description:
    return _Describer(offered, classification).description()


def withheld_files(classification: Classification) -> set[str]:
    """Those that are made to hold secrets, of which no text is sent."""
    files = classification.change.files.values()
    return {file.path for file in files if any(is_secret_file(side.path, side.data) for side in (file.old, file.new))}


def heading_of(file: FileChange) -> str:
    notes = {"added": " (new)", "deleted": " (deleted)", "modified": ""}
    note = notes.get(file.status, f" (renamed from {file.old.path}, {file.rename_similarity}% similar)")
    return printable(f"File {file.path}{note}")


class _Describer:
    def __init__(self, offered: Sequence[ShapeClass], classification: Classification) -> None:
        self.offered = offered
        self.classification = classification
        self.files = classification.change.files
        self.secrets = Secrets.of_change(classification, wary=True)
        self.secret_files = withheld_files(classification)
        self.lines: dict[int, list[bytes]] = {}  # Masked, by the identity of their version.
        self.links = symbol_links(classification)
        self.used = {name for definers in self.links.values() for names in definers.values() for name in names}
        self.outliner = outliner_of(classification)
        self.commits = classification.change.history.commits
        self.subjects = list(dict.fromkeys(filter(None, (commit.subject for commit in self.commits))))[:MOST_SUBJECTS]
        self.notices: dict[str | None, list[str]] = defaultdict(list)  # By class; None for those of no class.

    def description(self) -> Description:
        self._place_notices()
        context = Preamble(
            notices=tuple(self.notices[None][:MOST_NOTICES]),
            packages=tuple(islice(self._packages(), MOST_PACKAGES)),
            subjects=tuple(map(_sentence, self.subjects)),
        )
        ordered = sorted(self.offered, key=lambda shape: _shown_hunk(shape).path)
        return self.secrets.masked(Description(context, list(map(self._entry, ordered)), self.secrets))

    def _packages(self) -> Iterator[str]:
        """Those whose manifest is offered, majors first."""
        paths = {hunk.path for shape in self.offered for hunk in shape.hunks} - self.secret_files
        for package in sorted(self.classification.packages, key=lambda package: not package.major):
            if package.direct and any(place.path in paths for place in package.locations):
                versions = " → ".join(filter(None, (package.old, package.new)))
                words = f"Package {package.change}: {package.name} {versions}".rstrip()
                yield _sentence(f"{words} (major)" if package.major else words)

    def _place_notices(self) -> None:
        hunks_in: dict[str, list[Hunk]] = defaultdict(list)
        class_of = {}
        for shape in self.offered:
            for hunk in shape.hunks:
                hunks_in[hunk.path].append(hunk)
                class_of[hunk.id] = shape.id
        for notice in self.classification.notices:
            hunks = hunks_in.get(notice.path, [])
            if notice.path in self.files and not hunks:  # A generated file.
                continue
            about = next((hunk for hunk in hunks if _holds(hunk, notice)), None)
            words = _sentence(notice.message)
            if about:
                self.notices[class_of[about.id]].append(f"Notice, {notice.kind}: {words}")
            else:
                self.notices[None].append(f"Notice, {notice.kind} in {_sentence(notice.path)}: {words}")

    def _entry(self, shape: ShapeClass) -> PromptEntry:
        hunk = _shown_hunk(shape)
        secret = any(member.path in self.secret_files for member in shape.hunks)
        added = sum(member.span.new_stop - member.span.new_start for member in shape.hunks)
        removed = sum(member.span.old_stop - member.span.old_start for member in shape.hunks)
        head = []
        if shape.is_copy:
            head.append("near copy")
        elif shape.kind != "unique":
            head.append(shape.kind)
        if added:
            head.append(f"+{added}")
        if removed:
            head.append(f"-{removed}")
        if len(shape.hunks) > 1:
            files = len({member.path for member in shape.hunks})
            head.append(count(len(shape.hunks), "hunk") + (f" in {files:,} files" if files > 1 else ""))
        if any(member.evidence for member in shape.hunks):
            head.append(f"(skim reads {sum(member.span.size for member in shape.hunks if not member.evidence)})")
        if secret:
            head.append("(text withheld)")
        elif hunk.scope:
            head.append(f"in {shorten(hunk.scope, WIDTH)}")
        lines = [" ".join(head), *self.notices.get(shape.id, [])[:MOST_NOTICES]]
        if not secret:
            lines += [*self._facts(shape, hunk), *self._excerpts(shape)]
        digest = canonical_hash([member.digest for member in shape.hunks])
        heading, commit = heading_of(self.files[hunk.path]), self._commit(shape)
        return PromptEntry(shape.id, heading, tuple(map(printable, lines)), digest, shape.family, commit)

    def _commit(self, shape: ShapeClass) -> int | None:
        at = main_commit(shape.hunks, self.classification.change)
        subject = None if at is None else self.commits[at].subject
        return self.subjects.index(subject) if subject in self.subjects else None

    def _facts(self, shape: ShapeClass, hunk: Hunk) -> Iterator[str]:
        if summary := shape.summary or hunk.note:
            yield f"Summary: {_sentence(summary)}"
        # Names that other classes use come first: they are what ties classes together.
        defined = (name for member in (hunk, *shape.hunks) for name in member.defines)
        defines = sorted(defined, key=lambda name: name not in self.used)
        uses = sorted({name for names in self.links.get(shape.id, {}).values() for name in names})
        outline = [entry for entry in self.outliner.outline([shape]) if entry.is_code and not entry.is_of_body]
        changes = {
            "removes": [entry.short_name for entry in outline if entry.change == "removed"],
            "moves here": [entry.short_name for entry in outline if entry.change == "moved"],
            "redeclares": [_redeclared(entry) for entry in outline if entry.change == "changed"],
        }
        for facts in ({"defines": defines, "uses": uses}, changes):
            if parts := [f"{verb} {_names(names)}" for verb, names in facts.items() if names]:
                yield _sentence("; ".join(parts))

    def _excerpts(self, shape: ShapeClass) -> Iterator[str]:
        hunks = _sample(shape)
        for above, hunk in zip([None, *hunks], hunks, strict=False):
            if above:
                path = [hunk.path] if hunk.path != above.path else []
                scope = [hunk.scope or ""] if hunk.scope != above.scope else []
                yield shorten(" ".join(["@", *path, *scope]).rstrip(), WIDTH)
            yield from self._excerpt(hunk, MOST_SHOWN // len(hunks))

    def _excerpt(self, hunk: Hunk, most: int) -> Iterator[str]:
        file, span = self.files[hunk.path], hunk.span
        old = self._telling(file.old, range(span.old_start, span.old_stop), most)
        new = self._telling(file.new, range(span.new_start, span.new_stop), most)
        # Where both lines start alike, the cut must not take the part that differs.
        start = _cut_before(old[0], new[0]) if old and new else 0
        for sign, lines in (("-", old), ("+", new)):
            for position, line in enumerate(lines):
                yield sign + shorten("…" + line[start:] if start and not position else line, WIDTH)

    def _telling(self, version: Version, numbers: range, most: int) -> list[str]:
        """The first lines that say something, or the very first if none does."""
        if id(version) not in self.lines:
            self.lines[id(version)] = split_lines(self.secrets.masked_file(version.path, version.data))
        searched = self.lines[id(version)][numbers.start : numbers.stop][:MOST_SEARCHED]
        lines = [" ".join(decode(line[:LONGEST_LINE]).split()) for line in searched]
        wanted = min(1 + len(numbers) // LINES_PER_SHOWN, most)
        return list(islice(filter(_TELLING.match, lines), wanted)) or lines[:1]


def _redeclared(entry: OutlineEntry) -> str:
    """Such as "get → fetch" or "Client.send(+retry)"."""
    changes = [*(f"+{each}" for each in entry.added_parameters), *(f"-{each}" for each in entry.removed_parameters)]
    name = f"{entry.old_name} → {entry.short_name}" if entry.old_name else entry.short_name
    return f"{name}({' '.join(changes)})" if changes else name


def _shown_hunk(shape: ShapeClass) -> Hunk:
    return shape.exemplar_hunk or shape.hunks[0]


def _sample(shape: ShapeClass) -> list[Hunk]:
    """The exemplar, then others that are read: those that declare a name, then the largest. Like ones count once."""
    first = _shown_hunk(shape)
    unlike: dict[Hashable, Hunk] = {}
    for hunk in (first, *shape.hunks):
        if hunk is first or (hunk.span.size and not hunk.evidence):
            unlike.setdefault(hunk.order if hunk.listed and shape.rewrites else hunk.id, hunk)
    others = list(unlike.values())[1:]
    best = nlargest(MOST_HUNKS - 1, others, key=lambda hunk: (bool(hunk.defines or hunk.removes), hunk.span.size))
    return [first, *(hunk for hunk in others if hunk in best)]


def _holds(hunk: Hunk, notice: Notice) -> bool:
    span = hunk.span
    return notice.line is None or span.new_start < notice.line <= max(span.new_stop, span.new_start + 1)


def _cut_before(old: str, new: str) -> int:
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    return same - WIDTH // 4 if same > WIDTH // 2 else 0


def _names(names: Iterable[str]) -> str:
    return ", ".join(islice(dict.fromkeys(names), MOST_NAMES))


def _sentence(text: str) -> str:
    return printable(shorten(text, LONGEST_SENTENCE))
