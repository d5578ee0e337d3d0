"""The resolver of names, set up for either side of a saved plan."""

from collections.abc import Iterator

from differential.analyse.workers import Workers
from differential.cache import analysis_cache
from differential.git.codebase import GitCodebase
from differential.git.repository import Repository
from differential.languages import code_suffixes
from differential.model.change import ABSENT, NEW, Change, Comparison, FileChange, Version
from differential.names.navigator import Navigator
from differential.review.last import Review
from differential.views.index import by_path

_FILE = 0o100644


def navigator_for(repository: Repository, review: Review, side: int) -> Navigator:
    """Its process starts with the first question, and ends with ours."""
    source, cache = review.plan.source, analysis_cache(repository.common_dir)
    if side == NEW:
        comparison = Comparison(source.base, source.head, None, "", review.origin.staged)
        files = {} if source.head else {file.path: file for file in _uncommitted(review)}
        change = Change(comparison, files, left_out_files=source.left_out_files)
    else:
        change = Change(Comparison(source.base, source.base, None, ""), {})
    workers = Workers({}, cache)
    workers.start_processes("spawn")
    changed = {
        path: {line for hunk in hunks for line in hunk.span.on(side)}
        for path, hunks in by_path(review.plan.hunks).items()
    }
    return Navigator(GitCodebase(repository, change, cache, code_suffixes()), workers, changed)


def _uncommitted(review: Review) -> Iterator[FileChange]:
    """As the plan has them, whatever has become of the work tree since."""
    hunks = by_path(review.plan.hunks)
    for file in review.plan.files:
        old_path, (old, new) = file.old_path or file.path, review.texts[file.path]
        spans = tuple(hunk.span for hunk in hunks[file.path] if hunk.span.size)
        is_unread = file.status in ("modified", "renamed") and not spans
        yield FileChange(
            Version(old_path, old_path.encode(), _FILE, "base", old),
            Version(
                file.path,
                file.path.encode(),
                ABSENT if file.status == "deleted" else _FILE,
                "base" if is_unread else None,
                new,
            ),
            file.status,
            spans,
        )
