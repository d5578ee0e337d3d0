"""The text of any file in the version under review, changed or not."""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

from differential.git.blobs import files_at
from differential.git.listing import entries_at, list_changes
from differential.git.repository import Repository
from differential.model.change import NEW, Comparison
from differential.model.plan import Hunk
from differential.model.review import NO_ENTRY, ChangedFile
from differential.review.last import Review
from differential.text import decode
from differential.views.index import by_path


class Files:
    def __init__(self, repository: Repository, review: Review) -> None:
        self.repository, self.review = repository, review
        self.planned = {file.path: file for file in review.plan.files}
        self.renamed = {file.old_path: file.path for file in review.plan.files if file.old_path}
        self._kept_out = {hunk.path for hunk in review.plan.hunks if hunk.kind in ("not_analysed", "submodule")}
        self.text, self._outside = cache(self._text), lru_cache(maxsize=1)(self._read_outside)

    def changed(self, path: str) -> ChangedFile | None:
        """With the texts that the plan has, which are empty unless it has hunks of text."""
        if path not in self.planned:
            return None
        base, head = self.review.texts[path]
        return ChangedFile(path, base, head, self._hunks[path], self.planned[path].old_path, self.review.entries[path])

    @cached_property
    def _hunks(self) -> dict[str, list[Hunk]]:
        return by_path(self.review.plan.hunks)

    def outside(self, paths: Iterable[str]) -> dict[str, ChangedFile]:
        """Those that are not in the change. A file that a plan with `--path` lacks may only be out of sight."""
        return self._outside(frozenset(paths).difference(self.planned))

    def _read_outside(self, paths: frozenset[str]) -> dict[str, ChangedFile]:
        source, missing = self.review.plan.source, set(paths)
        if missing and source.left_out_files:
            whole = Comparison(source.base, source.head, None, "", self.review.origin.staged)
            for old, new, _ in list_changes(self.repository, whole, ()).pairs:
                missing -= {decode(old.path), decode(new.path)}
        entries = entries_at(self.repository, source.base) if missing and source.base else {}
        files = {}
        for path, text in files_at(self.repository, source.base, sorted(missing)).items():
            entry = entries.get(path, NO_ENTRY)
            files[path] = ChangedFile(path, text, text, entries=(entry, entry))
        return files

    def _text(self, path: str, side: int) -> bytes | None:
        """None if there is no such file. A binary one is empty."""
        source = self.review.plan.source
        if file := self.planned.get(path):
            texts = self.review.texts[path]
            if any(texts) or file.binary or path in self._kept_out or file.status in ("added", "deleted"):
                return texts[side]
            commit, path = source.base, file.old_path or path  # The plan keeps no text of what is only renamed.
        elif path in self.renamed:
            return None
        elif side == NEW and source.paths:
            commit = self.review.commit
        else:
            commit = source.base
        return self.repository.file_at(commit, path) if commit else None
