"""Marks: storing them, taking them off, and finding what they make of a plan."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import cache, cached_property

from differential.git.history import ancestors_among, is_ancestor
from differential.git.listing import paths_between
from differential.model.change import NEW, OLD
from differential.model.plan import Hunk, Withdrawn
from differential.model.review import ASPECTS, GENERATED, ChangedFile, Mark, ReviewState
from differential.review.files import Files
from differential.review.last import Review
from differential.review.linemap import alike
from differential.review.seen.compare import FileComparison, MarkedLine, SeenText, Withdrawal, whole
from differential.review.store import Store
from differential.similarity.hashing import canonical_hash

MOST_BORROWED = 100  # Versions of one file from other reviews. A stack has fewer commits, and each may cost a diff.
MOST_GENERATED_LINES = 20  # Of what is withdrawn from a generated file. More are only counted.
SETTLES = "withdrawn"  # The note of a mark that is on what was withdrawn from a file.


class Seen:
    """What some seen texts make of a plan, file by file."""

    def __init__(self, files: Files, texts: Sequence[SeenText], before: "Seen | None" = None) -> None:
        """A file that has the very same texts as `before` is not compared again."""
        self._files = files
        self._outside = files.outside(text.path for text in texts if text.is_own)
        self.texts: dict[str, list[SeenText]] = defaultdict(list)
        paths = self._new_paths([text for text in texts if text.is_own])
        for text in texts:
            self.texts[paths.get(text.path, text.path)].append(text)
        known = before._compared if before else {}
        self._compared: dict[str, FileComparison] = {
            path: known[path] for path in known if before and before.texts.get(path) == self.texts.get(path)
        }

    def of(self, path: str) -> FileComparison:
        if path not in self._compared:
            self._compared[path] = self._compare(path)
        return self._compared[path]

    @cached_property
    def paths(self) -> list[str]:
        return sorted(path for path in self.texts if path in self._files.planned or path in self._outside)

    @cached_property
    def hunk_ids(self) -> frozenset[str]:
        """Those that are seen."""
        return frozenset(hunk.id for path in self.paths for hunk, _ in self.of(path).marked_hunks)

    def seen_among(self, hunks: Iterable[Hunk]) -> frozenset[str]:
        """They may be parts of the plan's hunks."""
        return frozenset(hunk.id for hunk in hunks if hunk.path in self.texts and self.of(hunk.path).marks_on(hunk))

    def state(self, review: Review, marked: frozenset[str]) -> ReviewState:
        seen = marked | review.given
        unseen = (hunk for hunk in review.plan.hunks if hunk.id not in seen and hunk.path in self.texts)
        altered = frozenset(hunk.id for hunk in unseen if self.of(hunk.path).is_altered(hunk))
        return review.state._replace(seen=seen, withdrawn=tuple(self.withdrawn()), altered=altered)

    def withdrawn(self) -> list[Withdrawn]:
        return [change for path in self.paths for change in _summarised(self.of(path).withdrawals)]

    def _compare(self, path: str) -> FileComparison:
        file, texts = self._files.changed(path) or self._outside[path], self.texts.get(path, [])
        if any(ASPECTS.get(hunk.kind) == "entry" for hunk in file.hunks):  # There are no lines to compare.
            texts = [text for text in texts if not any(text.marked)]
        elif file.hunks and not any(hunk.size for hunk in file.hunks) and any(any(text.marked) for text in texts):
            unchanged = self._files.text(path, NEW) or b""
            file = file._replace(base=unchanged, head=unchanged)
        return FileComparison(file, texts)

    def _new_paths(self, own: Sequence[SeenText]) -> dict[str, str]:
        """By the name under which a file was seen, the one that it has now."""
        files, newest = self._files, {text.path: text for text in own}
        paths = {old: new for old, new in files.renamed.items() if old not in files.planned}
        renames = {mark.before: mark.after for text in own for mark in text.marks if mark.kind == "rename"}
        gone = [name for name, file in self._outside.items() if not file.exists]
        for name in gone:
            way = [name]
            while way[-1] in gone and way[-1] in renames and renames[way[-1]] not in way:
                way.append(renames[way[-1]])
            if way[-1] not in gone:
                paths[name] = way[-1]
        # Where the author or the target has renamed it since, the plan has no trace of that name.
        for name in (name for name in gone if name not in paths):
            taken = {*newest, *(paths[other] for other in gone if other in paths)}
            free = {path: files.review.texts[path] for path in files.planned if path not in taken}
            new = {path: free[path][NEW] for path in free if files.planned[path].status != "modified"}
            old = {path: free[path][OLD] for path in free}
            if found := alike(newest[name].head, new) or alike(newest[name].base, old):
                paths[name] = found[0]
        return paths


def _summarised(withdrawals: list[Withdrawal]) -> list[Withdrawn]:
    """Each once. A generated file's lines are only counted, unless they are few."""
    changes = list(dict.fromkeys(each.change for each in withdrawals))
    old, new = sum(each.old_count for each in changes), sum(each.new_count for each in changes)
    if old + new > MOST_GENERATED_LINES and {each.note for each in withdrawals} - {None} == {GENERATED}:
        return [Withdrawn(path=changes[0].path, scope=None, old_count=old, new_count=new, note=GENERATED)]
    return changes


def seen_texts(
    marks: Sequence[Mark],
    review: str,
    text_of: Callable[[str], bytes],
    is_own: Callable[[Mark], bool],
    known: Iterable[SeenText] = (),
) -> list[SeenText]:
    """Oldest first. A mark is retired by a later one of its own review, or of the review that is under way.

    One of the `known` texts is used again if it was made from the same marks.
    """
    owners = {mark.id: mark.review for mark in marks}
    retired: dict[int, set[tuple[int, int]]] = defaultdict(set)
    for mark in marks:
        for id, side, start, stop in mark.retires:
            if mark.review in (review, owners.get(id)):
                retired[id].update((side, at) for at in range(start, stop))
    versions: dict[tuple[str, str, str, str, bool], list[Mark]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.id):
        versions[mark.review, mark.path, mark.base, mark.head, is_own(mark)].append(mark)

    texts: list[SeenText] = []
    borrowed: Counter[str] = Counter()
    earlier = {text.marks[0].id: text for text in known}
    for (_, path, base, head, own), same in reversed(versions.items()):
        if not own and borrowed[path] >= MOST_BORROWED:
            continue
        source = own, [(mark, retired.get(mark.id)) for mark in same]
        text = next((earlier[mark.id] for mark in same if mark.id in earlier), None)
        if text is None or text.source != source:
            text = SeenText(path, b"", b"", own, source)
            for mark in same:
                _add(text, mark, retired.get(mark.id, set()))
            if not text.marks:
                continue
            text.base, text.head = text_of(base), text_of(head)
        if not own:
            borrowed[path] += 1
        texts.append(text)
    return texts[::-1]


def _add(text: SeenText, mark: Mark, retired: Set[tuple[int, int]]) -> None:
    holds = mark.kind != "text" and not retired
    for side in (OLD, NEW):
        lines: Sequence[int] = mark.span.on(side)
        if retired:
            text.retired[side].update(at for at in lines if (side, at) in retired)
            lines = [at for at in lines if (side, at) not in retired]
        text.marked[side].update(dict.fromkeys(lines, mark))
        text.retired[side].difference_update(lines)
        holds = holds or bool(lines)
    if holds:
        text.marks.append(mark)


class MarkReader:
    """Reads the marks of one plan, again and again. Only what has changed since the last time costs anything."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._texts: list[SeenText] = []
        self._seen: Seen | None = None
        # Git's answers about commits hold for ever.
        repository, source = files.repository, files.review.plan.source
        self._below = cache(lambda commits: ancestors_among(repository, commits, source.base) if source.base else set())
        self._is_after_head = cache(lambda commit: is_ancestor(repository, source.head or "", commit))
        self._touched = cache(lambda commit: set(paths_between(repository, commit, source.base or "") or ()))

    def seen(self, store: Store) -> Seen:
        texts = self.texts(store)
        if self._seen is None or texts != self._texts:
            self._seen, self._texts = Seen(self.files, texts, self._seen), texts
        return self._seen

    def texts(self, store: Store) -> list[SeenText]:
        """The marks of a review are its own, and so are those on any of its commits."""
        files, review = self.files, self.files.review
        source, commits = review.plan.source, set(review.lineage.commits if review.lineage else ())
        reviews = list(dict.fromkeys([review.key, *store.reviews_marked_at(commits)]))
        paths = files.planned.keys() | files.renamed.keys()
        marks = store.marks(reviews, paths, files.changed)

        marked_at = frozenset(mark.commit for mark in marks if mark.commit) - {source.base, source.head}
        below = self._below(marked_at)
        is_whole_branch = bool(review.lineage and review.lineage.fork == source.base != review.commit)

        def is_own(mark: Mark) -> bool:
            """Not if it is on another part of a stack, or on work that has been committed below the base."""
            if mark.review != review.key and not (mark.is_committed and mark.commit in commits):
                return False
            if not mark.is_committed:
                return mark.commit not in below or is_whole_branch or mark.path not in self._touched(mark.commit)
            if mark.commit == source.base or mark.commit in below:
                return False
            # A head that is named by its id may be a lower commit of a stack. A branch that is set back has lost it.
            is_named_by_id = bool(source.head and not review.origin.ref)
            return not (mark.commit in marked_at and is_named_by_id and self._is_after_head(mark.commit))

        relevant = [mark for mark in marks if mark.path in paths or mark.retires or is_own(mark)]
        return seen_texts(relevant, review.key, store.text, is_own, self._texts)


class Marker:
    """Changes the marks of one plan, inside one transaction."""

    def __init__(self, store: Store, reader: MarkReader) -> None:
        self._store, self._reader, self._files, self._review = store, reader, reader.files, reader.files.review
        self.seen = reader.seen(store)
        self._step = (store.value("", "step") or 0) + 1

    def mark(self, hunks: Collection[Hunk], withdrawn_from: Collection[str]) -> None:
        """What was seen of these files in earlier versions is stored again too, so that one seen text has it all."""
        review, chosen = self._review, {hunk.id for hunk in hunks}
        seen = self.seen.hunk_ids | chosen | review.given
        for path in sorted({hunk.path for hunk in hunks}.union(withdrawn_from)):
            found = self.seen.of(path)
            version = self._version(found.file)
            for hunk in found.file.hunks:
                marks = found.marks_on(hunk)
                is_vouched = hunk.why in (None, "format", "repeat") and seen.issuperset(hunk.shown_by)
                was_read = bool(marks) and all(mark.read for mark in marks)
                read = was_read or (hunk.id in chosen and is_vouched)
                is_stored = bool(marks) and read == was_read and all(_is_in(mark, version) for mark in marks)
                if not is_stored and (marks or hunk.id in chosen):
                    step = max((mark.step for mark in marks), default=self._step)
                    mark = found.file.mark_on(hunk, version)
                    self._store.add_mark(mark._replace(read=read, step=step, retires=_ranges(found.retired_by(hunk))))
            if path in withdrawn_from:
                self._retire(path, [line for each in found.withdrawals for line in each.retires], SETTLES)
        self._store.put_value("", "step", self._step)
        self._keep_version()
        self._refresh()

    def unmark(self, hunks: Collection[Hunk], restored: Collection[str], forgotten: Collection[str]) -> None:
        """What was withdrawn from the `restored` files is news again. Nothing was ever seen of the `forgotten`."""
        for hunk in hunks:
            found = self.seen.of(hunk.path)
            version = self._version(found.file)
            for mark in found.marks_on(hunk):
                is_inside = all(set(mark.span.on(side)) <= set(hunk.span.on(side)) for side in (OLD, NEW))
                if is_inside and (mark.path, mark.base, mark.head) == (version.path, version.base, version.head):
                    self._store.delete("mark", id=mark.id)
        for mark in self._settlements():
            if mark.path in restored:
                self._store.delete("mark", id=mark.id)
        self._refresh()
        # That has brought back the marks of earlier versions, which may make the same lines seen.
        lines: dict[str, list[MarkedLine]] = defaultdict(list)
        for hunk in hunks:
            found = self.seen.of(hunk.path)
            if hunk.path in forgotten or found.marks_on(hunk):
                lines[hunk.path] += found.retired_by(hunk)
        for path in forgotten:
            found = self.seen.of(path)
            for text in (overlay.text for overlay in found.own):
                for side in (OLD, NEW):
                    lines[path] += text.marked_lines(side, text.marked[side])
                lines[path] += (whole(mark) for mark in text.marks if mark.kind != "text")
        for path in lines:
            self._retire(path, lines[path])
        self._refresh()

    def last_step(self) -> tuple[list[Hunk], set[str]]:
        """The hunks that were marked last, and the files whose withdrawn changes were marked with them."""
        marked = (each for path in self.seen.paths for each in self.seen.of(path).marked_hunks)
        steps = [(hunk, max(mark.step for mark in marks)) for hunk, marks in marked]
        settlements = self._settlements()
        last = max([0, *(step for _, step in steps), *(mark.step for mark in settlements)])
        return [hunk for hunk, step in steps if step == last], {mark.path for mark in settlements if mark.step == last}

    def _refresh(self) -> None:
        self.seen = self._reader.seen(self._store)

    def _version(self, file: ChangedFile) -> Mark:
        base, head = self._store.put_text(file.base), self._store.put_text(file.head)
        mark = Mark(self._review.key, file.path, base, head, step=self._step, mode=file.modes[NEW])
        return mark._replace(commit=self._review.commit, is_committed=bool(self._review.plan.source.head))

    def _retire(self, path: str, lines: list[MarkedLine], note: str | None = None) -> None:
        if lines:
            mark = Mark(self._review.key, path, "", "", step=self._step, after=self._fingerprint, note=note)
            self._store.add_mark(mark._replace(retires=_ranges(lines)))

    def _settlements(self) -> list[Mark]:
        """The marks on what was withdrawn, in this version."""
        marks = self._store.marks([self._review.key], (), self._files.changed)
        return [mark for mark in marks if mark.note == SETTLES and mark.after == self._fingerprint]

    @cached_property
    def _fingerprint(self) -> str:
        source = self._review.plan.source
        return canonical_hash((source.base, source.head, self._review.origin.blobs, source.paths))

    def _keep_version(self) -> None:
        """For `--since last`. Only the first mark in a version has to go through every file."""
        store, review = self._store, self._review
        if (store.value(review.key, "version") or {}).get("fingerprint") != self._fingerprint:
            store.delete("last_marked", review=review.key)
            for file in filter(None, map(self._files.changed, self._files.planned)):
                version = self._version(file)
                store.add_last_marked(version, (file.mark_on(hunk, version) for hunk in file.hunks))
        store.put_value(
            review.key, "version", {"name": review.name, "head": review.commit, "fingerprint": self._fingerprint}
        )
        if head := review.plan.source.head:
            store.put_value(review.key, "heads", sorted({head, *(store.value(review.key, "heads") or ())}))
        store.drop_old_marks()


def _is_in(mark: Mark, version: Mark) -> bool:
    return all(getattr(mark, name) == getattr(version, name) for name in ("review", "path", "base", "head", "mode"))


def _ranges(lines: Iterable[MarkedLine]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for id, side, at in sorted(set(lines)):
        if ranges and ranges[-1][:2] == [id, side] and ranges[-1][3] == at:
            ranges[-1][3] += 1
        else:
            ranges.append([id, side, at, at + 1])
    return ranges
