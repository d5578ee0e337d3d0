"""GitHub, and GitHub Actions."""

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from differential.errors import UsageError
from differential.events import Events
from differential.forges.protocol import Conversation, DiffLine, Job, JobRange, describe_request
from differential.git.names import object_id
from differential.model.kinds import ForgeName
from differential.model.plan import Notice
from differential.text import count, printable, shorten

if TYPE_CHECKING:
    from differential.forges.client import Client
    from differential.forges.reviews import Reviews

# GitHub's own limits. It drops what is past them, without a word.
ANNOTATIONS_PER_LEVEL = 10
ANNOTATION_CHARACTERS = 4096


class GitHub:
    name: ForgeName = "github"
    label = "GitHub"
    sign = "#"
    ssh_hosts: Mapping[str, str] = {"ssh.github.com": "github.com"}
    headers: Mapping[str, str] = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    edit_method = "PATCH"
    longest_comment = 65_536
    unnamed_login: str | None = "github-actions[bot]"
    token_advice = (
        "Set GITHUB_TOKEN, with `pull-requests: write`. For a fork, comment from `workflow_run`: see docs/ci.md."
    )
    deepen_advice = "Set `fetch-depth: 0` on actions/checkout, or let it keep its credentials."
    longest_summary = 1024 * 1024
    public_site = "https://github.com"
    site_variables: Sequence[str] = ("GH_HOST", "GITHUB_SERVER_URL")
    token_variables: Sequence[str] = ("GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_TOKEN")
    needs_body = True
    write_gap = 1.0  # As GitHub asks. It also keeps under its limit of 80 new comments a minute.
    longest_request = 10.0

    def request_ref(self, number: int) -> str:
        return f"refs/pull/{number}"

    def request_url(self, project_url: str, number: int) -> str:
        return f"{project_url}/pull/{number}"

    def split_request_url(self, url: str) -> tuple[str, int] | None:
        found = re.fullmatch(r"(https?://[^/]+/[^/]+/[^/]+)/pull/([0-9]+)([/?#].*)?", url)
        return (found[1], int(found[2])) if found else None

    def diff_url(self, request_url: str, path: bytes, line: DiffLine | None) -> str:
        anchor = "" if line is None else f"R{line.new}" if line.added else f"L{line.old}"
        return f"{request_url}/files#diff-{hashlib.sha256(path).hexdigest()}{anchor}"

    def files_url(self, request_url: str, commit: str) -> str:
        return re.sub(r"/pull/\d+$", "", request_url) + f"/blob/{commit}"

    def conversation(self, api: str, project: str, number: int, environment: Mapping[str, str]) -> Conversation:
        issues = f"{api}/repos/{project}/issues"
        return Conversation(api, f"{issues}/{number}/comments", f"{issues}/comments", _token(environment))

    def api_url(self, site: str) -> str:
        return site.replace("://", "://api.") if _is_cloud(site) else f"{site}/api/v3"

    def site_of_token(self, variable: str, environment: Mapping[str, str]) -> str:
        named, job = (environment.get(name, "").strip() for name in self.site_variables)
        if "ENTERPRISE" in variable:
            return "" if _is_cloud(named or job) else named or job
        if job and (variable == "GITHUB_TOKEN" or not named):  # A job's token is for the server that runs it.
            return job
        return named if _is_cloud(named) else self.public_site

    def token_commands(self, host: str) -> Sequence[Sequence[str]]:
        return [("gh", "auth", "token", "--hostname", host)]

    def login_advice(self, host: str) -> str:
        variables = "GH_TOKEN" if _is_cloud(host) else "GH_ENTERPRISE_TOKEN"
        variables += "" if host == "github.com" else f" and GH_HOST={host}"
        return f"Run `gh auth login --hostname {host}`, or set {variables}. The token must be able to write reviews."

    def suggestion_tag(self, lines: int) -> str | None:
        return "suggestion"

    def reviews(self, client: "Client", project: str, number: int) -> "Reviews":
        from differential.forges.github_reviews import GitHubReviews

        return GitHubReviews(client, project, number)

    def read_job(self, environment: Mapping[str, str]) -> Job | None:
        if environment.get("GITHUB_ACTIONS") != "true":
            return None
        event = _event(environment.get("GITHUB_EVENT_PATH"))
        summary = Path(name) if (name := environment.get("GITHUB_STEP_SUMMARY")) else None
        if queue := event.get("merge_group"):
            branch = _field(queue, "base_ref").removeprefix("refs/heads/")
            head, base = (object_id(_field(queue, name)) for name in ("head_sha", "base_sha"))
            return Job(self, JobRange(head, base, branch), summary=summary)
        return self._job_for(event.get("pull_request"), environment, summary, object_id(_field(event, "before")))

    def look_up(self, job: Job, environment: Mapping[str, str], events: Events) -> Job | None:
        """For `workflow_run`, whose event names no request from a fork. The earlier run's own output is not trusted."""
        run = _event(environment.get("GITHUB_EVENT_PATH")).get("workflow_run")
        api, project = environment.get("GITHUB_API_URL"), environment.get("GITHUB_REPOSITORY")
        if not (run and api and project):
            return job
        from differential.forges.client import Client, as_documented

        client = Client(api, _token(environment) or "", self.headers, "The token needs `pull-requests: read`.")
        branch = f"{_field(run, 'head_repository', 'owner', 'login')}:{_field(run, 'head_branch')}"
        query = urlencode({"state": "open", "head": branch, "per_page": 100})
        # Anyone can push another's commit to a fork, so the commit alone does not name a request.
        wanted = _field(run, "head_repository", "id"), _field(run, "head_branch"), _field(run, "head_sha")
        with as_documented():
            for pull in client.send("GET", f"{api}/repos/{project}/pulls?{query}"):
                if (_field(pull["head"], "repo", "id"), pull["head"]["ref"], pull["head"]["sha"]) == wanted:
                    return replace(self._job_for(pull, environment, job.summary, None), annotates=False)
        return None

    def _job_for(self, pull: Any, environment: Mapping[str, str], summary: Path | None, before: str | None) -> Job:
        merge_ref = re.fullmatch(r"refs/pull/(\d+)/merge", environment.get("GITHUB_REF", ""))
        number = _field(pull, "number") or (merge_ref[1] if merge_ref else "")
        if not number.isdecimal():
            return Job(self, summary=summary)
        job_range = JobRange(
            head=object_id(_field(pull, "head", "sha")),
            branch=_field(pull, "base", "ref") or environment.get("GITHUB_BASE_REF"),
            # On pull_request_target, GITHUB_SHA is the default branch and not a trial merge.
            merge=object_id(environment.get("GITHUB_SHA")) if merge_ref else None,
            once_on_target=object_id(_field(pull, "base", "sha")),
        )
        project, server, api = (environment.get(f"GITHUB_{name}") for name in ("REPOSITORY", "SERVER_URL", "API_URL"))
        project_url = f"{server}/{project}" if server and project else None
        request = describe_request(self, int(number), project_url, _field(pull, "title"))
        conversation = self.conversation(api, project, int(number), environment) if api and project else None
        return Job(self, job_range, request, conversation, before, summary)

    def log_lines(self, notices: Sequence[Notice], failing: Collection[str]) -> Iterator[str]:
        return annotations(notices, failing)

    def reports(self, notices: Sequence[Notice], failing: Collection[str]) -> Mapping[str, bytes]:
        return {}


def _is_cloud(site: str) -> bool:
    """Whether GitHub itself runs the host, unlike an Enterprise Server."""
    return bool(re.fullmatch(r"(https://)?(github\.com|[\w-]+\.ghe\.com)/?", site.lower()))


def _token(environment: Mapping[str, str]) -> str | None:
    return environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN")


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


def annotations(notices: Sequence[Notice], failing: Collection[str]) -> Iterator[str]:
    """Workflow commands, one a line: an error for a kind that fails the job, else a warning."""
    left_out = 0
    for level in ("error", "warning"):
        chosen = [notice for notice in notices if (notice.kind in failing) == (level == "error")]
        left_out += len(chosen[ANNOTATIONS_PER_LEVEL:])
        for notice in chosen[:ANNOTATIONS_PER_LEVEL]:
            line = f",line={notice.line}" if notice.line else ""
            title = _property(f"differential: {notice.kind.replace('_', ' ')}")
            message = _data(shorten(printable(notice.message), ANNOTATION_CHARACTERS))
            yield f"::{level} file={_property(printable(notice.path))}{line},title={title}::{message}"
    if left_out:
        yield f"::notice title=differential::The job summary has {count(left_out, 'more notice')}."


def _data(text: str) -> str:
    return text.replace("%", "%25")  # `printable` has left no line break.


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
