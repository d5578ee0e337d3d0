"""Where the last plan and the marks are kept."""

from pathlib import Path

from differential.git.repository import Repository


def last_plan_path(repository: Repository) -> Path:
    return repository.git_dir / "differential" / "last-plan"


def marks_path(repository: Repository) -> Path:
    return repository.common_dir / "differential" / "marks.sqlite"
