"""The notices that are found before any line is skipped, since their lines must not be."""

from collections.abc import Iterable, Sequence

from differential.model.change import FileChange
from differential.model.classes import FilePolicy
from differential.notices.checks import weakened_checks
from differential.notices.findings import Risk
from differential.notices.handlers import swallowed_errors
from differential.notices.secrets import secrets
from differential.notices.weakened import weakened_tests
from differential.syntax.workers import Workers


def risks_of(
    files: Sequence[FileChange], policies: Sequence[FilePolicy], parsed: Iterable[int], workers: Workers
) -> list[Risk]:
    """Only the files that are `parsed` anyway are searched for what takes a syntax tree."""
    with_trees = {at: policies[at] for at in parsed}
    written = {at: policy for at, policy in enumerate(policies) if files[at].spans and not policy.generated}
    return [
        *secrets(files, policies),
        *weakened_tests(files, with_trees, workers),
        *weakened_checks(files, written),
        *swallowed_errors(files, with_trees, workers),
    ]
