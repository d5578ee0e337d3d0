"""Set the workers to study each file that a person wrote."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from differential.analyse.edits.bulk import is_bulk_data
from differential.analyse.file import FileAnalysis, analyse_file
from differential.analyse.workers import Workers
from differential.model.change import Change, Rules
from differential.model.classes import FilePolicy
from differential.policy.files import policies_of


class Studies(NamedTuple):
    change: Change
    rules: Rules
    policies: Mapping[str, FilePolicy]
    bulk_files: int  # Data files that are too large to study.
    workers: Workers
    wait: Callable[[], dict[str, FileAnalysis]]


def start_studies(change: Change, rules: Rules, workers: Workers) -> Studies:
    policies = policies_of(change, rules)
    written = [path for path, file in change.files.items() if file.spans and not policies[path].generated]
    studied = {path: policies[path] for path in written if not is_bulk_data(change.files[path])}
    workers.share_out(list(studied))
    return Studies(change, rules, policies, len(written) - len(studied), workers, workers.start(analyse_file, studied))
