"""What is known of each forge without asking it: its addresses, its limits, and where its tokens are kept."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from differential.errors import UsageError
from differential.model.kinds import ForgeName
from differential.model.plan import PullRequest


class DiffPosition(NamedTuple):
    """A changed line, and where both sides of git's diff stand at it. A side that has no file stands at 0."""

    added: bool
    old: int
    new: int


class Forge(ABC):
    name: ForgeName
    label: str  # Its name for people.
    sign: str  # What stands before a request's number.

    public_site: str
    site_variables: Sequence[str]  # They name another site.
    ssh_hosts: Mapping[str, str]  # Hosts that serve only git, each with the host of its pages.
    token_variables: Sequence[str]  # The first that is set counts.

    request_refs: str  # Under it, each number has `head`, and `merge`, a trial merge, while there is no conflict.
    request_path: str  # Between a project's URL and a request's number.
    request_page: str  # A pattern of a request's first page, with groups for the project's URL and the number.

    longest_comment: int
    needs_body: bool  # Whether a review must have some text of its own.
    write_gap: float  # Seconds to leave between two writes.
    longest_request: float  # Seconds after which it gives up on a request.

    def request(self, number: int, project_url: str | None, title: str = "", description: str = "") -> PullRequest:
        url = project_url and f"{project_url}/{self.request_path}/{number}"
        return PullRequest(self.name, number, url, title.strip() or None, description=description.strip() or None)

    def split_request_url(self, url: str) -> tuple[str, int] | None:
        """The project's URL and the number, if this is one of a request's pages."""
        found = re.fullmatch(f"{self.request_page}([/?#].*)?", url)
        return (found[1], int(found[2])) if found else None

    @abstractmethod
    def diff_url(self, request_url: str, path: bytes, line: DiffPosition | None) -> str: ...

    @abstractmethod
    def files_url(self, request_url: str, commit: str) -> str:
        """With a path after it, it names a file of the commit."""

    @abstractmethod
    def api_url(self, site: str) -> str:
        """`site` is where its pages are, such as https://github.com."""

    @abstractmethod
    def site_of_token(self, variable: str, environment: Mapping[str, str]) -> str:
        """The one host or URL that the variable's token may go to. Empty if none is named."""

    @abstractmethod
    def token_commands(self, host: str) -> Sequence[Sequence[str]]:
        """Of its own CLI. Each must succeed, and the last prints the token of that host."""

    @abstractmethod
    def login_advice(self, host: str) -> str: ...

    @abstractmethod
    def suggestion_tag(self, lines: int) -> str | None:
        """Of a fence that replaces so many lines, up to the comment's last. None if they are too many."""


class GitHub(Forge):
    name = "github"
    label = "GitHub"
    sign = "#"
    public_site = "https://github.com"
    site_variables = ("GH_HOST", "GITHUB_SERVER_URL")
    ssh_hosts: Mapping[str, str] = {"ssh.github.com": "github.com"}
    token_variables = ("GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_TOKEN")
    request_refs = "refs/pull"
    request_path = "pull"
    request_page = r"(https?://[^/]+/[^/]+/[^/]+)/pull/([0-9]+)"
    longest_comment = 65_536
    needs_body = True
    write_gap = 1.0  # As GitHub asks. It also keeps under its limit of 80 new comments a minute.
    longest_request = 10.0

    def diff_url(self, request_url: str, path: bytes, line: DiffPosition | None) -> str:
        anchor = "" if line is None else f"R{line.new}" if line.added else f"L{line.old}"
        return f"{request_url}/files#diff-{hashlib.sha256(path).hexdigest()}{anchor}"

    def files_url(self, request_url: str, commit: str) -> str:
        return re.sub(r"/pull/\d+$", "", request_url) + f"/blob/{commit}"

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


def _is_cloud(site: str) -> bool:
    """Whether GitHub itself runs the host, unlike an Enterprise Server."""
    return bool(re.fullmatch(r"(https://)?(github\.com|[\w-]+\.ghe\.com)/?", site.lower()))


class GitLab(Forge):
    name = "gitlab"
    label = "GitLab"
    sign = "!"
    public_site = "https://gitlab.com"
    site_variables = ("GITLAB_HOST", "GITLAB_URI", "GL_HOST", "CI_SERVER_URL")
    ssh_hosts: Mapping[str, str] = {"altssh.gitlab.com": "gitlab.com"}
    token_variables = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")
    request_refs = "refs/merge-requests"
    request_path = "-/merge_requests"
    request_page = r"(https?://[^/]+/.+?)(?:/-)?/merge_requests/([0-9]+)"
    longest_comment = 1_000_000
    longest_suggestion = 101  # The comment's line, and 100 above it.
    needs_body = False
    write_gap = 0.0
    longest_request = 60.0  # The default of GITLAB_RAILS_RACK_TIMEOUT.

    def diff_url(self, request_url: str, path: bytes, line: DiffPosition | None) -> str:
        anchor = "" if line is None else f"_{line.old}_{line.new}"
        return f"{request_url}/diffs#{hashlib.sha1(path, usedforsecurity=False).hexdigest()}{anchor}"

    def files_url(self, request_url: str, commit: str) -> str:
        return re.sub(r"/(-/)?merge_requests/\d+$", "", request_url) + f"/-/blob/{commit}"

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
        return f"suggestion:-{lines - 1}+0" if lines <= self.longest_suggestion else None


FORGES: dict[ForgeName, Forge] = {"github": GitHub(), "gitlab": GitLab()}


def short_name(request: PullRequest) -> str:
    return f"{FORGES[request.forge].sign}{request.number}"


class RequestName(NamedTuple):
    """What `--pr` was given: a number, or a URL, which tells the rest too."""

    number: int
    forge: Forge | None = None
    project_url: str | None = None

    @classmethod
    def parse(cls, text: str) -> "RequestName":
        for forge in FORGES.values():
            if found := forge.split_request_url(text.strip()):
                return cls(found[1], forge, found[0])
        if not re.fullmatch("[#!]?[0-9]{1,12}", text.strip()):
            raise UsageError(f"'{text}' is not a pull request's number or URL.", "Give one of those, as in --pr 123.")
        return cls(int(text.strip().lstrip("#!")))
