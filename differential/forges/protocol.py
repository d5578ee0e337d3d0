"""What differs between forges. Nothing here needs a CI job but `read_job` and `look_up`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from differential.events import Events
from differential.model.kinds import ForgeName
from differential.model.plan import Notice, PullRequest

if TYPE_CHECKING:
    from differential.forges.client import Client
    from differential.forges.reviews import Reviews


class DiffLine(NamedTuple):
    """A changed line, and where both sides of git's diff stand at it. A side that has no file stands at 0."""

    added: bool
    old: int
    new: int


@dataclass(frozen=True)
class Conversation:
    """Where the comments of one request are."""

    api: str
    comments: str  # The URL that lists and creates them.
    comment: str  # The URL that, with an id after it, names one.
    token: str | None


@dataclass(frozen=True)
class JobRange:
    """What a job is to plan. Only the forge speaks here, never the checkout."""

    head: str | None  # None where the forge gave only its trial merge.
    target: str | None = None  # The target's tip, where the forge knows it for certain.
    branch: str | None = None  # The target's name.
    merge: str | None = None  # The forge's trial merge of head into the target.
    once_on_target: str | None = None  # A commit that the target is known to hold. It may be stale.
    target_remote: str = "origin"  # In a fork's own pipeline, origin is the author's.
    of_branch: bool = False  # A branch, unlike a request, need have no commit of its own.


@dataclass(frozen=True)
class Job:
    forge: "Forge"
    range: JobRange | None = None  # None for a job that is not about a request.
    request: PullRequest | None = None
    conversation: Conversation | None = None
    previous_head: str | None = None  # Before the push that started the job.
    summary: Path | None = None
    annotates: bool = True  # False where the forge would show the notices on another commit than the request's.


class Forge(Protocol):
    name: ForgeName
    label: str  # Its name for people.
    sign: str  # What stands before a request's number.
    ssh_hosts: Mapping[str, str]  # Hosts that serve only git, each with the host of its pages.

    def request_ref(self, number: int) -> str:
        """Under it are `head`, and `merge`, a trial merge into the target, while there is no conflict."""

    # Links
    def request_url(self, project_url: str, number: int) -> str: ...
    def split_request_url(self, url: str) -> tuple[str, int] | None:
        """The project's URL and the number, if this is one of a request's pages."""

    def diff_url(self, request_url: str, path: bytes, line: DiffLine | None) -> str: ...
    def files_url(self, request_url: str, commit: str) -> str:
        """With a path after it, it names a file of the commit."""

    # The API
    headers: Mapping[str, str]
    edit_method: str
    longest_comment: int
    unnamed_login: str | None  # Whose a token is that may not ask who it is.
    token_advice: str

    def conversation(self, api: str, project: str, number: int, environment: Mapping[str, str]) -> Conversation: ...

    def api_url(self, site: str) -> str:
        """`site` is where its pages are, such as https://github.com."""

    # The reviewer's login
    public_site: str
    site_variables: Sequence[str]  # They name another site.
    token_variables: Sequence[str]  # The first that is set counts.

    def site_of_token(self, variable: str, environment: Mapping[str, str]) -> str:
        """The one host or URL that the variable's token may go to. Empty if none is named."""

    def token_commands(self, host: str) -> Sequence[Sequence[str]]:
        """Of its own CLI. Each must succeed, and the last prints the token of that host."""

    def login_advice(self, host: str) -> str: ...

    # Reviews
    needs_body: bool  # Whether a review must have some text of its own.
    write_gap: float  # Seconds to leave between two writes.
    longest_request: float  # Seconds after which it gives up on a request.

    def suggestion_tag(self, lines: int) -> str | None:
        """Of a fence that replaces so many lines, up to the comment's last. None if they are too many."""

    def reviews(self, client: "Client", project: str, number: int) -> "Reviews": ...

    # CI
    deepen_advice: str
    longest_summary: int

    def read_job(self, environment: Mapping[str, str]) -> Job | None:
        """None outside this forge's CI."""

    def look_up(self, job: Job, environment: Mapping[str, str], events: Events) -> Job | None:
        """The job with its range and request, where only the API can tell them. None if it has nothing left to plan."""

    def log_lines(self, notices: Sequence[Notice], failing: Collection[str]) -> Iterable[str]:
        """What a job prints to have the forge show its notices."""

    def reports(self, notices: Sequence[Notice], failing: Collection[str]) -> Mapping[str, bytes]:
        """The files that a job writes to the same end, by name."""


def describe_request(forge: Forge, number: int, project_url: str | None, title: str = "") -> PullRequest:
    url = project_url and forge.request_url(project_url, number)
    return PullRequest(forge=forge.name, number=number, url=url, title=title.strip() or None)
