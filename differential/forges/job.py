"""A CI job, in the terms that both forges share."""

import re
from dataclasses import dataclass
from pathlib import Path

from differential.forges.request import Forge
from differential.plan import PullRequest


@dataclass(frozen=True)
class Wanted:
    """What a job is to plan. Only the forge speaks here, never the checkout."""

    head: str | None  # None where the forge gave only its trial merge.
    target: str | None = None  # The target's tip, where the forge knows it for certain.
    branch: str | None = None  # The target's name.
    merge: str | None = None  # The forge's trial merge of head into the target.
    once_on_target: str | None = None  # A commit that the target is known to hold. It may be stale.
    target_remote: str = "origin"  # In a fork's own pipeline, origin is the author's.


@dataclass(frozen=True)
class Thread:
    """The comments of one request."""

    forge: Forge
    api: str
    comments: str  # The URL that lists and creates them.
    comment: str  # The URL that, with an id after it, names one.
    token: str | None
    advice: str  # What to do about a token that is missing or cannot write.


@dataclass(frozen=True)
class Job:
    forge: Forge
    deepen_advice: str
    wanted: Wanted | None = None  # None for a job that is not about a request.
    request: PullRequest | None = None
    thread: Thread | None = None
    previous_head: str | None = None  # Before the push that started the job.
    summary: Path | None = None


def object_id(text: str | None) -> str | None:
    """None for anything else, including the zeros by which a forge says "no commit"."""
    return text if text and text.strip("0") and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", text) else None
