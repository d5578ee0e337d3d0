"""A review as it may leave this machine, in each format: with no secret in it. A view is imported when it is used."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import StrEnum

from differential.errors import DifferentialError
from differential.git.repository import Repository
from differential.masking import File, Secrets, noticed_files
from differential.model.review import without_dismissed
from differential.review.files import Files
from differential.review.folders import marks_path
from differential.review.last import Review

FILE_WIDTH = 100  # Of the text view in a file, which has no terminal to ask.


def secrets_of(repository: Repository, review: Review) -> Secrets:
    """Those of both versions, of the other files that notices point to, and of lines that are gone but quoted."""
    quotes = [(each.path, [*each.quote]) for each in review.state.comments if each.path]
    withdrawn = [*review.state.withdrawn, *(review.state.since.withdrawn if review.state.since else ())]
    quotes += [(each.path, [*each.old_lines, *each.new_lines]) for each in withdrawn]
    files: list[File] = []
    clean: list[File] = []
    for prefix, old, new in _files(review):
        is_clean = not prefix and new[0] in review.without_secrets
        (clean if is_clean else files).extend((old, new))
    if review.state.comments:
        files += _commented_versions(repository, review)
    files += noticed_files(repository, review.plan.source.base, review.plan.notices, review.texts)
    excerpts = [(path, "\n".join(lines).encode(errors="replace")) for path, lines in quotes]
    return Secrets(files, excerpts, clean=clean)


def masked_review(review: Review, secrets: Secrets, *, with_diff: bool) -> Review:
    """Only for showing. Unless `with_diff`, the files keep their text, for a reviewer who has them anyway."""
    texts = {}
    for prefix, (old_path, old), (path, new) in _files(review):
        if with_diff:
            old, new = secrets.masked_file(old_path, old), secrets.masked_file(path, new)
        texts[prefix + secrets.masked(path)] = old, new
    plan, state = without_dismissed(review.plan, review.state), review.state._replace(dismissed=frozenset())
    return replace(review, plan=secrets.masked(plan), state=secrets.masked(state), texts=texts)


def _commented_versions(repository: Repository, review: Review) -> list[tuple[str, bytes]]:
    """A quoted line may be known for a secret only by the lines round it."""
    from differential.review import store
    from differential.review.comments import CommentTable

    with store.reading(marks_path(repository)) as stored:
        comments = CommentTable(stored, review.key).all().values() if stored else ()
    return [(anchor.path, anchor.text) for each in comments for anchor in (*each.anchors[:1], *each.in_head[:1])]


def _files(review: Review) -> Iterator[tuple[str, tuple[str, bytes], tuple[str, bytes]]]:
    """For each of its texts: what precedes the path in its key, and the path and content of either side."""
    old_paths = {file.path: file.old_path for file in review.plan.files if file.old_path}
    for key, (old, new) in review.texts.items():
        path = key.rpartition("\0")[2]
        yield key.removesuffix(path), (old_paths.get(key, path), old), (path, new)


class PlanFormat(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"
    html = "html"


class Views:
    """Any of them may be posted or logged, so all are drawn from a review with its secrets masked."""

    def __init__(self, repository: Repository, review: Review, *, mask_diff: bool) -> None:
        self._files = Files(repository, review)
        self.secrets = secrets_of(repository, review)
        masked = masked_review(review, self.secrets, with_diff=mask_diff)
        self.plan, self.state, self._texts = masked.plan, masked.state, masked.texts

    def render(self, format: PlanFormat) -> bytes:
        """The view as the content of a file."""
        if format == PlanFormat.json:
            from differential.views.json import render_json

            return render_json(self.plan, self.state)
        if format == PlanFormat.markdown:
            from differential.views.markdown import render_markdown

            return render_markdown(self.plan, self.state).encode()
        if format == PlanFormat.html:
            from differential.views.html import render_html

            return render_html(self.plan, self._texts, self.state, self.read_file, self._project()).encode()
        from differential.views.first_screen import render_text

        return render_text(self.plan, self.state, width=FILE_WIDTH, colour=False).encode()

    def _project(self) -> str:
        """What tells this repository from others. A web address is the same in every CI job, and a folder is not."""
        from differential.forges.request import default_remote

        with suppress(DifferentialError):
            if page := default_remote(self._files.repository).page:
                return page
        return str(self._files.repository.common_dir)

    def read_file(self, path: str, side: int) -> bytes | None:
        """For the lines round a notice, which the diff never showed."""
        data = self._files.text(path, side)
        return data and self.secrets.masked_file(path, data)
