"""GitHub and GitLab, behind one protocol."""

from collections.abc import Mapping

from differential.forges.github import GitHub
from differential.forges.gitlab import GitLab
from differential.forges.protocol import Forge, Job
from differential.model.kinds import ForgeName

FORGES: dict[ForgeName, Forge] = {"github": GitHub(), "gitlab": GitLab()}


def current_job(environment: Mapping[str, str]) -> Job | None:
    return next(filter(None, (forge.read_job(environment) for forge in FORGES.values())), None)
