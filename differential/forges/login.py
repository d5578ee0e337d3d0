"""The reviewer's token for the host of a request. Each token has one host, whatever a remote's URL says."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from differential.errors import DifferentialError
from differential.forges.client import Client
from differential.forges.github import GitHubApi
from differential.forges.gitlab import GitLabApi
from differential.forges.hosts import FORGES, Forge
from differential.forges.request_api import RequestApi
from differential.model.kinds import ForgeName
from differential.model.plan import PullRequest
from differential.system import find_program
from differential.text import decode

CLI_SECONDS = 60  # A keyring may ask to be unlocked.

_APIS: dict[ForgeName, type[RequestApi]] = {"github": GitHubApi, "gitlab": GitLabApi}


class NoTokenError(DifferentialError):
    """There is none for this host."""


class Login(NamedTuple):
    """Access to one project."""

    forge: Forge
    api: str
    project: str  # Its path on the forge.
    token: str
    advice: str  # For when the token is refused.

    def client(self, deadline: float | None = None) -> Client:
        headers = _APIS[self.forge.name].headers
        return Client(self.api, self.token, headers, self.advice, deadline, self.forge.write_gap)

    def open(self, number: int, deadline: float | None = None) -> RequestApi:
        return _APIS[self.forge.name](self.client(deadline), self.project, number)


def connect(request: PullRequest, seconds: float | None = None) -> RequestApi:
    """With `seconds`, this and all that is asked through it end within that time."""
    deadline = None if seconds is None else time.monotonic() + seconds
    forge = FORGES[request.forge]
    found = forge.split_request_url(request.url or "")
    if found is None:
        raise DifferentialError(
            "The remote is not a GitHub or GitLab URL.", "Give the pull request's URL: `differential submit --pr URL`."
        )
    return find_login(forge, found[0], os.environ, deadline).open(request.number, deadline)


def find_login(forge: Forge, project_url: str, environment: Mapping[str, str], deadline: float | None = None) -> Login:
    page = _parts(project_url)
    if page is None:
        raise DifferentialError(f"{project_url} is not a valid URL.", "Correct the remote's URL.")
    for variable in forge.token_variables:
        token = environment.get(variable, "").strip()
        if token and (place := _on_site(page, forge.site_of_token(variable, environment))):
            return _login(forge, *place, token)
    named = [environment.get(variable, "").strip() for variable in forge.site_variables]
    place = next(filter(None, (_on_site(page, site) for site in [*named, page.netloc])), None)
    if place and (token := _stored_token(forge, urlsplit(place[0]).netloc, environment, deadline)):
        return _login(forge, *place, token)
    raise NoTokenError(f"There is no token for {page.netloc}.", forge.login_advice(page.netloc))


def _login(forge: Forge, site: str, project: str, token: str) -> Login:
    return Login(forge, forge.api_url(site), project, token, forge.login_advice(urlsplit(site).netloc))


def _parts(address: str) -> SplitResult | None:
    """Of a URL or a bare host, without the scheme's usual port."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        usual = parts.port == (80 if parts.scheme == "http" else 443)
    except ValueError:
        return None
    host = parts.netloc.lower().rpartition("@")[2].removeprefix("www." if parts.hostname == "www.github.com" else "")
    return parts._replace(netloc=host.rpartition(":")[0] if usual else host) if parts.hostname else None


def _on_site(page: SplitResult, site: str) -> tuple[str, str] | None:
    """The site's URL and the project's path in it. None if the page is on another host."""
    named = _parts(site)
    # An SSH remote does not tell the port of the pages, so there the site may add one.
    if named is None or page.netloc not in (named.netloc, named.hostname):
        return None
    # A token travels in the clear only inside this machine, or where the user wrote http:// beside it.
    scheme = named.scheme or (page.scheme if named.hostname in ("localhost", "127.0.0.1", "::1") else "https")
    folder = named.path.rstrip("/")
    return f"{scheme}://{named.netloc}{folder}", page.path.removeprefix(f"{folder}/").strip("/")


def _stored_token(forge: Forge, host: str, environment: Mapping[str, str], deadline: float | None) -> str:
    # With a token in its environment, either CLI would print that one for any host.
    without_tokens = {name: value for name, value in environment.items() if name not in forge.token_variables}
    printed = None
    for command in forge.token_commands(host):
        seconds = CLI_SECONDS if deadline is None else deadline - time.monotonic()
        try:
            printed = output_of(command, without_tokens, seconds)
        except subprocess.TimeoutExpired as error:
            message = f"{command[0]} timed out when asked for a token."
            raise DifferentialError(message, forge.login_advice(host)) from error
        if printed is None:
            break
    return (printed or "").strip()


def output_of(command: Sequence[str], environment: Mapping[str, str], seconds: float) -> str | None:
    """None if the program is missing or fails. Raises subprocess.TimeoutExpired."""
    if (program := find_program(command[0])) is None:
        return None
    try:
        done = subprocess.run([program, *command[1:]], env=environment, input=b"", capture_output=True, timeout=seconds)
    except OSError:
        return None
    return None if done.returncode else decode(done.stdout)
