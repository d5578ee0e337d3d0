"""GitHub and GitLab, behind one protocol."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from differential.errors import UsageError
from differential.forges.github import GitHub
from differential.forges.gitlab import GitLab
from differential.forges.protocol import Forge, Job
from differential.model.kinds import ForgeName

FORGES: dict[ForgeName, Forge] = {"github": GitHub(), "gitlab": GitLab()}


def current_job(environment: Mapping[str, str]) -> Job | None:
    return next(filter(None, (forge.read_job(environment) for forge in FORGES.values())), None)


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
