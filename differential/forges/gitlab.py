"""GitLab, and GitLab CI."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote

from differential.errors import DifferentialError
from differential.events import Events
from differential.forges.protocol import Conversation, DiffLine, Job, JobRange, describe_request
from differential.git.names import object_id
from differential.model.kinds import ForgeName
from differential.model.plan import Notice
from differential.similarity.hashing import canonical_hash
from differential.text import printable

if TYPE_CHECKING:
    from differential.forges.client import Client
    from differential.forges.reviews import Reviews

LONGEST_SUGGESTION = 101  # GitLab's limit: the comment's line, and 100 above it.


class GitLab:
    name: ForgeName = "gitlab"
    label = "GitLab"
    sign = "!"
    ssh_hosts: Mapping[str, str] = {"altssh.gitlab.com": "gitlab.com"}
    headers: Mapping[str, str] = {}
    edit_method = "PUT"
    longest_comment = 1_000_000
    unnamed_login: str | None = None
    token_advice = "Set GITLAB_TOKEN to a token with the scope `api`. CI_JOB_TOKEN cannot write."
    deepen_advice = 'Set `GIT_DEPTH: "0"` on the job, and let it fetch the target branch.'
    longest_summary = 0  # Its jobs have none.
    public_site = "https://gitlab.com"
    site_variables: Sequence[str] = ("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL")
    token_variables: Sequence[str] = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")
    needs_body = False
    write_gap = 0.0
    longest_request = 60.0  # The default of GITLAB_RAILS_RACK_TIMEOUT.

    def request_ref(self, number: int) -> str:
        return f"refs/merge-requests/{number}"

    def request_url(self, project_url: str, number: int) -> str:
        return f"{project_url}/-/merge_requests/{number}"

    def split_request_url(self, url: str) -> tuple[str, int] | None:
        found = re.fullmatch(r"(https?://[^/]+/.+?)(?:/-)?/merge_requests/([0-9]+)([/?#].*)?", url)
        return (found[1], int(found[2])) if found else None

    def diff_url(self, request_url: str, path: bytes, line: DiffLine | None) -> str:
        anchor = "" if line is None else f"_{line.old}_{line.new}"
        return f"{request_url}/diffs#{hashlib.sha1(path, usedforsecurity=False).hexdigest()}{anchor}"

    def files_url(self, request_url: str, commit: str) -> str:
        return re.sub(r"/(-/)?merge_requests/\d+$", "", request_url) + f"/-/blob/{commit}"

    def conversation(self, api: str, project: str, number: int, environment: Mapping[str, str]) -> Conversation:
        notes = f"{api}/projects/{project}/merge_requests/{number}/notes"
        return Conversation(api, notes, notes, environment.get("GITLAB_TOKEN"))

    def api_url(self, site: str) -> str:
        return f"{site}/api/v4"

    def site_of_token(self, variable: str, environment: Mapping[str, str]) -> str:
        named = next(filter(None, (environment.get(name, "").strip() for name in self.site_variables)), "")
        # A name as general as OAUTH_TOKEN may hold some other service's token.
        return named or ("" if variable == "OAUTH_TOKEN" else self.public_site)

    def token_commands(self, host: str) -> Sequence[Sequence[str]]:
        # The first renews a login that has expired. It fails for an unknown host, which the second would answer
        # with a token that is stored for no host in particular.
        return [("glab", "auth", "status", "--hostname", host), ("glab", "config", "get", "token", "--host", host)]

    def login_advice(self, host: str) -> str:
        variables = "GITLAB_TOKEN" if host == "gitlab.com" else f"GITLAB_TOKEN and GITLAB_HOST={host}"
        return f"Run `glab auth login --hostname {host}`, or set {variables}. The token needs the scope `api`."

    def suggestion_tag(self, lines: int) -> str | None:
        return f"suggestion:-{lines - 1}+0" if lines <= LONGEST_SUGGESTION else None

    def reviews(self, client: "Client", project: str, number: int) -> "Reviews":
        from differential.forges.gitlab_reviews import GitLabReviews

        return GitLabReviews(client, project, number)

    def read_job(self, environment: Mapping[str, str]) -> Job | None:
        def about(name: str) -> str:
            return environment.get(f"CI_MERGE_REQUEST_{name}", "")

        number, project = about("IID"), about("PROJECT_ID")
        if environment.get("GITLAB_CI") != "true" and not number:
            return None
        if not number.isdecimal():
            return Job(self)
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
        api = environment.get("CI_API_V4_URL")
        conversation = self.conversation(api, project, int(number), environment) if api and project else None
        request = describe_request(self, int(number), about("PROJECT_URL") or None, about("TITLE"))
        return Job(self, job_range, request, conversation)

    def look_up(self, job: Job, environment: Mapping[str, str], events: Events) -> Job | None:
        """For a branch pipeline, which is told of its branch's open requests but not of their targets."""
        head, branch = object_id(environment.get("CI_COMMIT_SHA")), environment.get("CI_COMMIT_BRANCH")
        here, default = environment.get("CI_PROJECT_PATH"), environment.get("CI_DEFAULT_BRANCH")
        if not (head and branch and default):
            return job
        requests = re.findall(r"([\w./-]+)!([0-9]+)", environment.get("CI_OPEN_MERGE_REQUESTS", ""))
        if not requests:
            return job if branch == default else Job(self, JobRange(head, branch=default, of_branch=True))
        project, number = min(requests, key=lambda request: request[0] != here)  # The project's own comes first.
        api, name = environment.get("CI_API_V4_URL", ""), quote(project, safe="")
        from differential.forges.client import Client, as_documented

        target, title = default, ""
        try:
            token = environment.get("GITLAB_TOKEN") or environment.get("CI_JOB_TOKEN", "")
            client = Client(api, token, self.headers, self.token_advice)
            with as_documented():
                found = client.send("GET", f"{api}/projects/{name}/merge_requests/{number}")
                target, title = str(found["target_branch"]), str(found["title"])
        except DifferentialError as error:
            events.warning(f"Assuming that !{number} targets {default}. {error.message} Set GITLAB_TOKEN.")
        url = f"{environment.get('CI_SERVER_URL', self.public_site)}/{project}"
        remote = "origin" if project == here else f"{url}.git"
        return Job(
            self,
            JobRange(head, branch=target, target_remote=remote, of_branch=True),
            describe_request(self, int(number), url, title),
            self.conversation(api, name, int(number), environment),
        )

    def log_lines(self, notices: Sequence[Notice], failing: Collection[str]) -> Iterable[str]:
        return ()

    def reports(self, notices: Sequence[Notice], failing: Collection[str]) -> Mapping[str, bytes]:
        return {"code-quality.json": code_quality_report(notices, failing)}


def code_quality_report(notices: Sequence[Notice], failing: Collection[str]) -> bytes:
    """GitLab shows each entry on the merge request. It knows one again by its fingerprint, which has no line."""
    alike: Counter[tuple[str, str, str]] = Counter()
    entries = []
    for notice in notices:
        what = notice.kind, notice.path, notice.message
        alike[what] += 1
        entries.append(
            {
                "check_name": notice.kind,
                "description": printable(notice.message),
                "fingerprint": canonical_hash((*what, alike[what])),
                "severity": "major" if notice.kind in failing else "minor",
                "location": {"path": notice.path, "lines": {"begin": notice.line or 1}},
            }
        )
    return json.dumps(entries, indent=2).encode() + b"\n"
