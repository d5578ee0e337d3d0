"""Which project a clone's requests are in: where git fetches it from, and where its pages are."""

import os
import re
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit

from differential.errors import UsageError
from differential.forges.hosts import FORGES
from differential.forges.login import output_of
from differential.git import remote as git
from differential.git.repository import Repository

SSH_SECONDS = 5  # It only reads its config, though a `Match exec` there may run a command.

_URL = re.compile(r"(?P<scheme>https?|ssh|git|git\+ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?P<port>:\d+)?/(?P<path>.+)")
# A host of one letter would be a Windows drive.
_SCP_ADDRESS = re.compile(r"(?:[^/@]+@)?(?P<host>[\w.-]{2,}):(?!//)/?(?P<path>.+)")
_SSH_HOSTS = {host: pages for forge in FORGES.values() for host, pages in forge.ssh_hosts.items()}


class Remote(NamedTuple):
    name: str  # For git: that of a remote, or a URL.
    page: str | None  # None for a path on this machine.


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
