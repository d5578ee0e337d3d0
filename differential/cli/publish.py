"""Where `ci` puts a plan: the log, the job summary, files and the comment."""

from collections.abc import Collection, Sequence
from pathlib import Path

from differential.cli.output import say, warn, write_document, write_text
from differential.cli.views import Format, Views
from differential.errors import DifferentialError
from differential.events import Events
from differential.forges.checkout import prepare_folder
from differential.forges.comments import Marker, StickyComment, scope_of
from differential.forges.protocol import Job
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.views.markdown import render_markdown

FILES = {"plan.json": Format.json, "plan.md": Format.markdown, "plan.html": Format.html}


def write_log(job: Job | None, views: Views, failing: Collection[str]) -> None:
    write_text(views.render(Format.text).decode())
    if job and job.annotates:
        write_text("".join(f"{line}\n" for line in job.forge.log_lines(views.plan.notices, failing)))


def write_summary(job: Job | None, views: Views) -> None:
    if job is None or job.summary is None:
        return
    try:
        with job.summary.open("ab") as file:
            room = job.forge.longest_summary - file.tell() - 1
            file.write(b"\n" + render_markdown(views.plan, views.state, limit=room).encode())
    except OSError as error:
        warn(f"Cannot write the job summary: {error.strerror}.")


def write_files(job: Job | None, repository: Repository, views: Views, folder: Path, failing: Collection[str]) -> None:
    documents = {name: views.render(format) for name, format in FILES.items()}
    if job:
        documents.update(job.forge.reports(views.plan.notices, failing))
    folder = prepare_folder(repository, folder, documents)
    for name, document in documents.items():
        write_document(document, folder / name)
    say(f"Wrote {', '.join(documents)} in {folder}")


class Commenter:
    """Whatever goes wrong with the comment costs one warning, not the job."""

    def __init__(self, job: Job | None, paths: Sequence[str], events: Events) -> None:
        self._scope = scope_of(paths)
        self._sticky: StickyComment | None = None
        self._last: Marker | None = None
        if job is None or job.conversation is None:
            events.warning("The comment was not posted: this job is not for a pull or merge request.")
            return
        self._limit = job.forge.longest_comment
        try:
            sticky = StickyComment(job.forge, job.conversation, self._scope)
            found = sticky.find()
        except DifferentialError as error:
            events.warning(_not_posted(error))
        else:
            self._sticky, self._last = sticky, found and found.marker

    def previous_head(self, comparison: Comparison) -> str | None:
        """The head that the comment describes. A second run on the same head keeps its earlier one."""
        if self._last is None:
            return None
        return self._last.since if self._last.head == comparison.head else self._last.head

    def publish(self, views: Views) -> None:
        if self._sticky is None:
            return
        plan, state = views.plan, views.state
        marker = Marker(self._scope, plan.source.head or "", state.since.head if state.since else "")
        try:
            self._sticky.publish(marker, render_markdown(plan, state, limit=self._limit - len(str(marker))))
        except DifferentialError as error:
            warn(_not_posted(error))
        else:
            say("The comment is up to date.")


def _not_posted(error: DifferentialError) -> str:
    return f"The comment was not posted. {error.message} {error.hint}"
