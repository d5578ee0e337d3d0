"""A pull or merge request, found among the remotes and fetched with git. The API adds what git cannot tell."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from differential.errors import DifferentialError, UsageError
from differential.events import Events
from differential.forges.client import RefusedError
from differential.forges.hosts import FORGES, RequestName, short_name
from differential.forges.login import NoTokenError, connect, output_of
from differential.forges.request_api import Overview, RequestApi
from differential.git import remote as git
from differential.git.history import is_ancestor, merge_base, parents
from differential.git.ranges import commit_id, resolve
from differential.git.refs import object_id
from differential.git.repository import Repository
from differential.model.change import Comparison
from differential.model.plan import Annotation, PullRequest

OVERVIEW_SECONDS = 4  # For the description and the checks: two small requests, to a host that git has just reached.
ANNOTATION_SECONDS = 10  # They come a hundred to a page, and GitHub itself gives up on a query after this long.
SSH_SECONDS = 5  # It only reads its config, though a `Match exec` there may run a command.

_URL = re.compile(r"(?P<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/(?P<path>.+)")
# A host of one letter would be a Windows drive.
_SCP_ADDRESS = re.compile(r"(?:[^/@]+@)?(?P<host>[\w.-]{2,}):(?!//)/?(?P<path>.+)")
_SSH_HOSTS = {host: pages for forge in FORGES.values() for host, pages in forge.ssh_hosts.items()}


class Remote(NamedTuple):
    name: str  # For git: that of a remote, or a URL.
    page: str | None  # None for a path on this machine.


def fetch_request(
    repository: Repository, name: RequestName, branch: str | None, events: Events
) -> tuple[Comparison, PullRequest]:
    """`branch` is the target, where the user named it."""
    number, page = name.number, name.project_url and web_address(name.project_url)
    remote, project_url = remote_for(repository, page) if page else default_remote(repository)
    events.progress(f"Fetching request {number} from {project_url or remote}")
    homes = {forge: f"{forge.request_refs}/{number}" for forge in FORGES.values()}
    patterns = [f"{home}/{end}" for home in homes.values() for end in ("head", "merge")]
    refs = git.list_refs(repository, remote, ["HEAD", "refs/heads/*", *patterns])
    forge = next((forge for forge, home in homes.items() if f"{home}/head" in refs), None)
    request, here = (forge or FORGES["gitlab"]).request(number, project_url), f"pull/{number}"
    if forge is None:
        overview = _fetch_closed(repository, remote, request, here)
        start, head = overview.ends
        target, commit = branch or start[:10], _Target(repository, remote, refs, here, head).named(branch or start)[1]
    else:
        overview, request = _ask_forge(request, refs[f"{homes[forge]}/head"], events)
        ends = [end for end in ("head", "merge") if f"{homes[forge]}/{end}" in refs]
        fetched = git.fetch(repository, remote, {f"{here}/{end}": f"{homes[forge]}/{end}" for end in ends})
        head = fetched[f"{here}/head"]
        ways = _Target(repository, remote, refs, here, head)
        if branch or overview.target in ways.tips:
            target, commit = ways.named(branch or overview.target)
        else:
            target, commit = ways.found(fetched.get(f"{here}/merge"), request, events)
    at_head = [ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/") and refs[ref] == head]
    source = overview.branch or (at_head[0] if len(at_head) == 1 else None)
    request = replace(
        request, title=overview.title or None, branch=source, description=overview.description.strip() or None
    )
    return compare_request(repository, commit, head, f"{target}...{short_name(request)}"), request


def named_request(repository: Repository, name: RequestName) -> PullRequest:
    if name.forge and name.project_url:
        return name.forge.request(name.number, web_address(name.project_url))
    remote = default_remote(repository)
    if requests := _requests(repository, remote, name.number):
        return requests[0][1]
    raise _no_such_request(remote.name, name.number)


def request_with_head(repository: Repository, head: str) -> PullRequest:
    remote = default_remote(repository)
    requests = [request for commit, request in _requests(repository, remote, None) if commit == head]
    if len(requests) != 1:
        which = f"Each of {', '.join(map(short_name, requests))}" if requests else "No pull request"
        raise UsageError(
            f"{which} on {remote.name} ends at the commit that you planned, {head[:10]}.",
            "Push that commit if it is new, or choose the pull request with --pr N.",
        )
    return requests[0]


def _requests(repository: Repository, remote: Remote, number: int | None) -> list[tuple[str, PullRequest]]:
    """One or all of the remote's requests, each after its head."""
    homes = {forge.request_refs: forge for forge in FORGES.values()}
    patterns = [f"{home}/{'*' if number is None else number}/head" for home in homes]
    return [
        (commit, homes[found[1]].request(int(found[2]), remote.page))
        for ref, commit in git.list_refs(repository, remote.name, patterns).items()
        if (found := re.fullmatch("(.+)/([0-9]+)/head", ref)) and found[1] in homes
    ]


def _no_such_request(remote: str, number: int) -> UsageError:
    return UsageError(
        f"{remote} has no pull or merge request {number}.",
        f"Check the number, and that {remote} is the GitHub or GitLab project that it was opened on."
        " GitLab deletes a request's refs 14 days after it closes: to plan one, set GITLAB_TOKEN or log in with glab.",
    )


def _fetch_closed(repository: Repository, remote: str, request: PullRequest, here: str) -> Overview:
    """GitLab deletes the refs of a request that is closed, but keeps its commits, and its API names them."""
    if request.url is None or request.url.startswith(f"{FORGES['github'].public_site}/"):
        raise _no_such_request(remote, request.number)
    try:
        overview = connect(request).overview()
    except (NoTokenError, RefusedError) as error:
        if isinstance(error, RefusedError) and error.status != 404:
            raise
        raise _no_such_request(remote, request.number) from error
    start, head = (object_id(str(commit)) for commit in overview.ends)
    if not (start and head):
        raise DifferentialError(
            f"GitLab names no commits for {short_name(request)}.", "Fetch its branch, and give a range instead of --pr."
        )
    git.fetch(repository, remote, {f"{here}/target": start, f"{here}/head": head})
    return overview._replace(ends=(start, head))


def _ask_forge(request: PullRequest, head: str, events: Events) -> tuple[Overview, PullRequest]:
    """The request gains its checks. A fault costs one warning, since git alone is enough for a plan."""
    if request.url is None:
        return Overview(), request
    try:
        api = connect(request, OVERVIEW_SECONDS)
        overview = api.overview()
    except DifferentialError as error:
        hint = f" {error.hint}" if isinstance(error, NoTokenError) else ""
        events.warning(f"The request's description, checks and comments were not fetched. {error.message}{hint}")
        return Overview(), request
    return overview, with_checks(request, lambda: api, head, events)


def with_checks(request: PullRequest, api: Callable[[], RequestApi], head: str, events: Events) -> PullRequest:
    try:
        return replace(request, checks=api().checks(head))
    except DifferentialError as error:
        rights = " A job's token needs `checks: read` and `statuses: read`." if request.forge == "github" else ""
        events.warning(f"The request's checks were not fetched. {error.message}{rights}")
        return request


def check_annotations(request: PullRequest, head: str | None, events: Events) -> list[Annotation]:
    if not (head and request.checks and request.forge == "github"):
        return []
    try:
        return connect(request, ANNOTATION_SECONDS).annotations(head)
    except DifferentialError as error:
        events.warning(f"The checks' annotations were not fetched. {error.message} {error.hint}")
        return []


class _Target:
    """The ways to a request's target. Each gives a name and a commit, with enough history for a merge base."""

    def __init__(self, repository: Repository, remote: str, refs: dict[str, str], here: str, head: str) -> None:
        self.repository, self.remote, self.here, self.head = repository, remote, here, head
        self.tips = {ref.removeprefix("refs/heads/"): refs[ref] for ref in refs if ref.startswith("refs/heads/")}
        self.default = refs.get("HEAD", "").removeprefix("refs/heads/")

    def named(self, name: str) -> tuple[str, str]:
        """A branch of the remote, or else any revision of this clone."""
        branch = name if name in self.tips else name.removeprefix(f"{self.remote}/")
        if branch in self.tips:
            kept_as = f"{self.here}/target"
            commit = git.fetch(self.repository, self.remote, {kept_as: f"refs/heads/{branch}"})[kept_as]
        else:
            commit = commit_id(self.repository, name)
        git.deepen(self.repository, commit, self.head, {commit: self.remote, self.head: self.remote})
        return name, commit

    def found(self, merge: str | None, request: PullRequest, events: Events) -> tuple[str, str]:
        """The first parent of the trial merge was the target's tip, though perhaps some pushes ago."""
        what, how = short_name(request), f"--pr {request.number} BRANCH"
        default = self.named(self.default) if self.default in self.tips else None
        sides = parents(self.repository, merge) if merge else []
        if len(sides) != 2:
            if default is None:
                raise UsageError(f"{self.remote} does not say which branch {what} targets.", f"Name the branch: {how}.")
            events.warning(
                f"{self.remote} does not say which branch {what} targets; it may be closed or have conflicts."
                f" Assuming {self.default}. Log in so that the API can tell, or name the target with {how}."
            )
            return default
        tip, merged = sides
        git.deepen(self.repository, tip, merged, {tip: self.remote, merged: self.remote})
        if default and self._continues(default[1], tip, merged):
            return default
        if branch := next((name for name in self.tips if self.tips[name] == tip), None):
            return self.named(branch)
        events.warning(f"Comparing {what} with {tip[:10]}, an older commit of its target. For the latest, use {how}.")
        return tip[:10], self.named(tip)[1]

    def _continues(self, commit: str, tip: str, merged: str) -> bool:
        """A branch that lags behind the default one is in its history too, but gives another merge base."""
        repository = self.repository
        if is_ancestor(repository, merged, commit):
            commit = git.before_merge(repository, commit, merged) or commit
        same_base = merge_base(repository, commit, merged) == merge_base(repository, tip, merged)
        return same_base and is_ancestor(repository, tip, commit)


def compare_request(repository: Repository, target: str, head: str, description: str) -> Comparison:
    """A request that is already merged is compared with the target as it was before that."""
    if target != head and is_ancestor(repository, head, target):
        target = git.before_merge(repository, target, head) or head
    if target == head:
        raise DifferentialError(
            f"{description} is already merged, and git cannot tell which commit was its first.",
            f"Give the range instead: FIRST_COMMIT^..{head[:12]}",
        )
    return replace(resolve(repository, [f"{target}...{head}"]), description=description)


def default_remote(repository: Repository) -> Remote:
    """A choice made with `gh repo set-default` comes first. It is "base" for a remote, or a project on its host."""
    names = git.remotes(repository)
    for name in names:
        if chosen := git.remote_setting(repository, name, "gh-resolved"):
            url = git.remote_url(repository, name)
            if chosen == "base":
                return Remote(name, web_address(url))
            url = _with_project(url, "/".join(chosen.split("/")[-2:]))
            return Remote(url, web_address(url))
    if len(names) != 1 and not {"upstream", "origin"}.intersection(names):
        raise UsageError(
            "Cannot look for the pull request: no remote is named upstream or origin.",
            "Give its URL with --pr, or add its repository with `git remote add upstream URL`.",
        )
    return Remote(names[0], web_address(git.remote_url(repository, names[0])))


def remote_for(repository: Repository, page: str) -> Remote:
    """The project's own remote. Failing that, it is reached as another project on its host is, perhaps by SSH."""
    urls = {name: git.remote_url(repository, name) for name in git.remotes(repository)}
    pages = {name: (web_address(url) or "").lower() for name, url in urls.items()}
    for name in urls:
        if pages[name] == page.lower():
            return Remote(name, page)
    wanted = urlsplit(page)
    for name in urls:
        if urlsplit(pages[name]).netloc == wanted.netloc.lower():
            return Remote(_with_project(urls[name], wanted.path.strip("/")), page)
    return Remote(f"{page}.git", page)


def web_address(remote_url: str) -> str | None:
    """The project's page, with no user name or token in it. None for a path on this machine."""
    if not (found := _URL.fullmatch(remote_url) or _SCP_ADDRESS.fullmatch(remote_url)):
        return None
    scheme, host = found.groupdict().get("scheme", "ssh"), found["host"]
    path = found["path"].rstrip("/").removesuffix(".git")
    if scheme.startswith("http"):
        return f"{scheme}://{host}{found['port'] or ''}/{path}"
    if "ssh" in scheme:
        host = _behind_alias(host)
    return f"https://{_SSH_HOSTS.get(host, host)}/{path}"


def _with_project(remote_url: str, project: str) -> str:
    found = _URL.fullmatch(remote_url) or _SCP_ADDRESS.fullmatch(remote_url)
    return f"{remote_url[: found.start('path')]}{project}.git" if found else remote_url


def _behind_alias(host: str) -> str:
    """The config of SSH may also send a real host to an inner address that has no pages. Such a host is kept."""
    sites = [forge.public_site for forge in FORGES.values()]
    sites += [os.environ.get(name, "") for forge in FORGES.values() for name in forge.site_variables]
    known = {*_SSH_HOSTS, *(re.sub(r"^\w+://|[:/].*", "", site.strip().lower()) for site in sites)}
    if host.lower() in known:
        return host
    try:
        printed = output_of(["ssh", "-G", "--", host], os.environ, SSH_SECONDS) or ""
    except subprocess.TimeoutExpired:
        return host
    found = re.search(r"(?m)^hostname ([\w.-]+)\r?$", printed)
    is_alias = found and ("." not in host or found[1] in known or found[1] in host)  # As in code.example-work.
    return found[1] if found and is_alias else host
