"""A job of GitHub Actions or GitLab CI: what it is to plan, and how it shows remarks and its one comment."""

import json
import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple
from urllib.parse import urlencode

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.forges.client import RefusedError, as_documented
from differential.forges.hosts import FORGES, Forge
from differential.forges.login import Login
from differential.forges.request import OVERVIEW_SECONDS, with_checks
from differential.forges.request_api import NOTICE_TITLE, ForgeNote, Overview, RequestApi
from differential.git.refs import object_id
from differential.model.plan import Plan, PullRequest
from differential.similarity.hashing import canonical_hash
from differential.text import printable, shorten

# GitHub's own limits. It drops what is past them, without a word.
ANNOTATIONS_PER_LEVEL = 10
ANNOTATION_CHARACTERS = 4096
LONGEST_SUMMARY = 1024 * 1024

_MARKER = re.compile(r"<!-- differential:plan scope=(\w+) head=([0-9a-f]*) since=([0-9a-f]*) -->")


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
    forge: ClassVar[Forge]
    deepen_advice: ClassVar[str]

    range: JobRange | None = None  # None for a job that is not about a request.
    request: PullRequest | None = None
    login: Login | None = None  # For the request's project.
    previous_head: str | None = None  # Before the push that started the job.
    summary: Path | None = None
    annotates: bool = True  # False where the forge would show the notices on another commit than the request's.

    def look_up(self, environment: Mapping[str, str], events: Events) -> "Job | None":
        """The job with its range and request, where only the API can tell them. None if it has nothing left to plan."""
        return self

    def checked_request(self, head: str | None, events: Events) -> PullRequest | None:
        """Its request, with the state of the checks if it has a token to ask with."""
        request, login, deadline = self.request, self.login, time.monotonic() + OVERVIEW_SECONDS
        if not (request and login and login.token and head):
            return request
        return with_checks(request, lambda: login.open(request.number, deadline), head, events)

    def log_lines(self, plan: Plan, failing: Collection[str]) -> Iterable[str]:
        """What it prints to have the forge show the notices and findings at their lines."""
        return ()

    def artifacts(self, plan: Plan, failing: Collection[str]) -> Mapping[str, bytes]:
        """The files that it writes to the same end, by name."""
        return {}


class _Remark(NamedTuple):
    """A notice or a finding, as a forge is to show it."""

    level: Literal["error", "warning", "notice"]  # Only what fails the job is an error.
    name: str  # The notice's kind, or the finding's source.
    title: str
    path: str
    line: int | None
    text: str


def _remarks(plan: Plan, failing: Collection[str]) -> Iterator[_Remark]:
    """Notices come first, so that a linter cannot crowd them out. Then come the findings, the gravest first."""
    for each in plan.notices:
        title = f"{NOTICE_TITLE}{each.kind.replace('_', ' ')}"
        yield _Remark(
            "error" if each.kind in failing else "warning", each.kind, title, each.path, each.line, each.message
        )
    for found in sorted(plan.annotations, key=lambda found: found.level != "error"):
        if found.is_finding:
            title = f"{found.source}, through differential"
            yield _Remark(
                "notice" if found.level == "note" else "warning",
                found.source,
                title,
                found.path,
                found.line,
                found.text,
            )


def current_job(environment: Mapping[str, str]) -> Job | None:
    return GitHubJob.read(environment) or GitLabJob.read(environment)


class GitHubJob(Job):
    forge = FORGES["github"]
    deepen_advice = "Set `fetch-depth: 0` on actions/checkout, or let it keep its credentials."

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Job | None:
        if environment.get("GITHUB_ACTIONS") != "true":
            return None
        event = _event(environment.get("GITHUB_EVENT_PATH"))
        summary = Path(name) if (name := environment.get("GITHUB_STEP_SUMMARY")) else None
        if queue := event.get("merge_group"):
            branch = _field(queue, "base_ref").removeprefix("refs/heads/")
            head, base = (object_id(_field(queue, name)) for name in ("head_sha", "base_sha"))
            return cls(JobRange(head, base, branch), summary=summary)
        return cls._for_request(event.get("pull_request"), environment, summary, object_id(_field(event, "before")))

    def look_up(self, environment: Mapping[str, str], events: Events) -> Job | None:
        """For `workflow_run`, whose event names no request from a fork. The earlier run's own output is not trusted."""
        run = _event(environment.get("GITHUB_EVENT_PATH")).get("workflow_run")
        login = self._login(environment, "The token needs `pull-requests: read`.")
        if not (run and login):
            return self
        branch = f"{_field(run, 'head_repository', 'owner', 'login')}:{_field(run, 'head_branch')}"
        query = urlencode({"state": "open", "head": branch, "per_page": 100})
        # Anyone can push another's commit to a fork, so the commit alone does not name a request.
        wanted = _field(run, "head_repository", "id"), _field(run, "head_branch"), _field(run, "head_sha")
        with as_documented():
            for pull in login.client().send("GET", f"{login.api}/repos/{login.project}/pulls?{query}"):
                if (_field(pull["head"], "repo", "id"), pull["head"]["ref"], pull["head"]["sha"]) == wanted:
                    return replace(self._for_request(pull, environment, self.summary, None), annotates=False)
        return None

    @classmethod
    def _for_request(cls, pull: Any, environment: Mapping[str, str], summary: Path | None, before: str | None) -> Job:
        merge_ref = re.fullmatch(r"refs/pull/(\d+)/merge", environment.get("GITHUB_REF", ""))
        number = _field(pull, "number") or (merge_ref[1] if merge_ref else "")
        if not number.isdecimal():
            return cls(summary=summary)
        job_range = JobRange(
            head=object_id(_field(pull, "head", "sha")),
            branch=_field(pull, "base", "ref") or environment.get("GITHUB_BASE_REF"),
            # On pull_request_target, GITHUB_SHA is the default branch and not a trial merge.
            merge=object_id(environment.get("GITHUB_SHA")) if merge_ref else None,
            once_on_target=object_id(_field(pull, "base", "sha")),
        )
        project, server = environment.get("GITHUB_REPOSITORY"), environment.get("GITHUB_SERVER_URL")
        project_url = f"{server}/{project}" if server and project else None
        request = cls.forge.request(int(number), project_url, _field(pull, "title"), _field(pull, "body"))
        advice = (
            "Set GITHUB_TOKEN, with `pull-requests: write`. For a fork, comment from `workflow_run`: see docs/ci.md."
        )
        return cls(job_range, request, cls._login(environment, advice), before, summary)

    @classmethod
    def _login(cls, environment: Mapping[str, str], advice: str) -> Login | None:
        api, project = environment.get("GITHUB_API_URL"), environment.get("GITHUB_REPOSITORY")
        token = environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN", "")
        return Login(cls.forge, api, project, token, advice) if api and project else None

    def log_lines(self, plan: Plan, failing: Collection[str]) -> Iterator[str]:
        """Workflow commands, one a line."""
        room = {"error": ANNOTATIONS_PER_LEVEL, "warning": ANNOTATIONS_PER_LEVEL, "notice": ANNOTATIONS_PER_LEVEL - 1}
        left_out = 0
        for each in _remarks(plan, failing):
            if not room[each.level]:
                left_out += 1
                continue
            room[each.level] -= 1
            place = f"file={_property(printable(each.path))}" + (f",line={each.line}" if each.line else "")
            message = _data(shorten(printable(each.text), ANNOTATION_CHARACTERS))
            yield f"::{each.level} {place},title={_property(each.title)}::{message}"
        if left_out:
            yield f"::notice title=differential::The plan has {left_out:,} more. See the job summary."


def _event(path: str | None) -> dict[str, Any]:
    try:
        event = json.loads(Path(path).read_bytes().strip() or b"{}") if path else {}
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the event in {path}: {error}.", "Check GITHUB_EVENT_PATH.") from error
    return event if isinstance(event, dict) else {}


def _field(value: Any, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return "" if value is None else str(value)


def _data(text: str) -> str:
    return text.replace("%", "%25")  # `printable` has left no line break.


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


class GitLabJob(Job):
    forge = FORGES["gitlab"]
    deepen_advice = 'Set `GIT_DEPTH: "0"` on the job, and let it fetch the target branch.'

    @classmethod
    def read(cls, environment: Mapping[str, str]) -> Job | None:
        def about(name: str) -> str:
            return environment.get(f"CI_MERGE_REQUEST_{name}", "")

        number, project = about("IID"), about("PROJECT_ID")
        if environment.get("GITLAB_CI") != "true" and not number:
            return None
        if not number.isdecimal():
            return cls()
        in_fork = bool(project) and environment.get("CI_PROJECT_ID", project) != project
        # The two branch commits are given only where the pipeline runs on a trial merge.
        head, commit = object_id(about("SOURCE_BRANCH_SHA")), object_id(environment.get("CI_COMMIT_SHA"))
        is_merge = about("EVENT_TYPE") in ("merged_result", "merge_train")
        job_range = JobRange(
            head=head or (None if is_merge else commit),
            target=object_id(about("TARGET_BRANCH_SHA")),
            branch=about("TARGET_BRANCH_NAME") or None,
            merge=commit if is_merge else None,
            once_on_target=object_id(about("DIFF_BASE_SHA")),
            target_remote=f"{about('PROJECT_URL')}.git" if in_fork else "origin",
        )
        login = cls._login(environment, project) if project and environment.get("CI_API_V4_URL") else None
        description = about("DESCRIPTION") + ("…" if about("DESCRIPTION_IS_TRUNCATED") == "true" else "")
        request = cls.forge.request(int(number), about("PROJECT_URL") or None, about("TITLE"), description)
        return cls(job_range, request, login)

    def look_up(self, environment: Mapping[str, str], events: Events) -> Job | None:
        """For a branch pipeline, which is told of its branch's open requests but not of their targets."""
        head, branch = object_id(environment.get("CI_COMMIT_SHA")), environment.get("CI_COMMIT_BRANCH")
        here, default = environment.get("CI_PROJECT_PATH"), environment.get("CI_DEFAULT_BRANCH")
        if not (head and branch and default):
            return self
        requests = re.findall(r"([\w./-]+)!([0-9]+)", environment.get("CI_OPEN_MERGE_REQUESTS", ""))
        if not requests:
            return self if branch == default else GitLabJob(JobRange(head, branch=default, of_branch=True))
        project, number = min(requests, key=lambda request: request[0] != here)  # The project's own comes first.
        login = self._login(environment, project)
        overview = Overview(target=default)
        try:
            reader = login._replace(token=login.token or environment.get("CI_JOB_TOKEN", ""))
            overview = reader.open(int(number)).overview()
        except DifferentialError as error:
            events.warning(f"Assuming that !{number} targets {default}. {error.message} Set GITLAB_TOKEN.")
        url = f"{environment.get('CI_SERVER_URL', self.forge.public_site)}/{project}"
        remote = "origin" if project == here else f"{url}.git"
        job_range = JobRange(head, branch=overview.target, target_remote=remote, of_branch=True)
        return GitLabJob(job_range, self.forge.request(int(number), url, overview.title, overview.description), login)

    @classmethod
    def _login(cls, environment: Mapping[str, str], project: str) -> Login:
        api, token = environment.get("CI_API_V4_URL", ""), environment.get("GITLAB_TOKEN", "")
        advice = "Set GITLAB_TOKEN to a token with the scope `api`. CI_JOB_TOKEN cannot write."
        return Login(cls.forge, api, project, token, advice)

    def artifacts(self, plan: Plan, failing: Collection[str]) -> Mapping[str, bytes]:
        """GitLab shows each entry on the merge request. It knows one again by its fingerprint, which has no line."""
        alike: Counter[tuple[str, str, str]] = Counter()
        entries = []
        for each in _remarks(plan, failing):
            what = each.name, each.path, each.text
            alike[what] += 1
            entries.append(
                {
                    "check_name": each.name,
                    "description": printable(each.text),
                    "fingerprint": canonical_hash((*what, alike[what])),
                    "severity": {"error": "major", "warning": "minor", "notice": "info"}[each.level],
                    "location": {"path": each.path, "lines": {"begin": each.line or 1}},
                }
            )
        return {"code-quality.json": json.dumps(entries, indent=2).encode() + b"\n"}


class PlanMarker(NamedTuple):
    """The comment's hidden first line."""

    scope: str  # Jobs that plan different paths keep a comment each.
    head: str
    since: str

    def __str__(self) -> str:
        return f"<!-- differential:plan scope={self.scope} head={self.head} since={self.since} -->\n\n"


class PlanComment:
    """The one comment that holds a request's plan. Anyone can paste the marker, so its author must be ours too."""

    def __init__(self, api: RequestApi, paths: Sequence[str]) -> None:
        self._api = api
        self.scope = canonical_hash(sorted(paths))[:12] if paths else "all"

    def last_marker(self) -> PlanMarker | None:
        return next((marker for note, marker in self._marked() if note.own), None)

    def publish(self, marker: PlanMarker, text: str) -> None:
        """Looks again first: planning takes time, and another job may have commented since."""
        notes, body = [note for note, _ in self._marked()], f"{marker}{text}"
        if own := next((note for note in notes if note.own), None):
            try:
                self._api.edit_comment(own.id, body)
                return
            except RefusedError as error:
                if error.status != 404:  # Deleted a moment ago.
                    raise
        author = self._api.add_comment(body)
        # An app's token cannot ask who it is. Only now is it known which earlier comments are its own.
        for note in notes:
            if author and note.author == author and not note.own:
                self._api.delete_comment(note.id)

    def _marked(self) -> list[tuple[ForgeNote, PlanMarker]]:
        """Oldest first."""
        notes = sorted(self._api.comments(), key=lambda note: int(note.id))
        matches = ((note, _MARKER.match(note.body)) for note in notes)
        return [(note, PlanMarker(*found.groups())) for note, found in matches if found and found[1] == self.scope]
