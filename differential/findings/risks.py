"""The notices that are found before any line is skipped, since their lines must not be."""

from collections.abc import Mapping

from differential.analyse.file import FileAnalysis
from differential.findings.checks import weakened_checks
from differential.findings.finds import Risk
from differential.findings.handlers import swallowed_errors
from differential.findings.secrets import secrets
from differential.findings.weakened import weakened_tests
from differential.model.change import FileChange
from differential.model.classification import FilePolicy


def risks_in_text(files: Mapping[str, FileChange], policies: Mapping[str, FilePolicy]) -> list[Risk]:
    """These take no syntax tree, so they can be found while the workers parse."""
    written = {at: policy for at, policy in policies.items() if files[at].spans and not policy.generated}
    return [*secrets(files, policies), *weakened_checks(files, written)]


def risks_in_trees(
    files: Mapping[str, FileChange], policies: Mapping[str, FilePolicy], analyses: Mapping[str, FileAnalysis]
) -> list[Risk]:
    asserted = {path: analysis.asserted for path, analysis in analyses.items() if analysis.asserted}
    handlers = {path: analysis.handlers for path, analysis in analyses.items()}
    return [*weakened_tests(files, asserted), *swallowed_errors(files, policies, handlers)]
