"""The real changes that every figure is measured on, read from clones that are never written to."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from differential import pipeline
from differential.events import Events
from differential.git.ranges import resolve
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.grouping.choose import local_grouper
from differential.grouping.gate import offered_classes
from differential.model.change import Change
from differential.model.classification import Classification
from differential.model.plan import Plan
from differential.pipeline import PlanRequest


class Row(NamedTuple):
    repository: str  # "owner/name"
    base: str
    head: str

    @property
    def name(self) -> str:
        return f"{self.repository} {self.head[:10]}"


def option_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--clones", type=Path, required=True, help="a folder with a clone of each repository")
    parser.add_argument("--corpus", type=Path, default=Path(__file__).with_name("corpus.tsv"))
    parser.add_argument("--only", default="", help="take only the rows that hold this text")
    return parser


def rows(options: argparse.Namespace) -> list[Row]:
    return [Row(*line.split()) for line in options.corpus.read_text().splitlines() if options.only in line]


def git(directory: Path, *arguments: str, stdin: bytes | None = None) -> bytes:
    return subprocess.run(["git", *arguments], cwd=directory, input=stdin, capture_output=True, check=True).stdout


def find_clone(clones: Path, repository: str) -> Path:
    """The git directory of "owner/name", cloned as owner+name, owner/name or name."""
    for folder in (repository.replace("/", "+"), repository, repository.partition("/")[2]):
        for objects in sorted((clones / folder).glob("objects")) + sorted((clones / folder).glob("*/objects")):
            if (objects.parent / "HEAD").is_file():
                return objects.parent.resolve()
    raise SystemExit(f"No clone of {repository} in {clones}. Make one with `git clone`.")


@contextmanager
def scratch_repository(clones: Path, repository: str) -> Iterator[Path]:
    """A bare repository with no refs that can read the clone's objects."""
    with tempfile.TemporaryDirectory() as folder:
        git(Path(folder), "init", "--quiet", "--bare")
        Path(folder, "objects/info/alternates").write_text(f"{find_clone(clones, repository) / 'objects'}\n")
        yield Path(folder)


def read(directory: Path, *revisions: str) -> Change:
    repository = Repository.open(directory)
    return read_change(repository, resolve(repository, revisions))


def classified(directory: Path, base: str, head: str) -> Classification:
    repository = Repository.open(directory)
    return pipeline.classified(PlanRequest(repository, resolve(repository, [base, head])), Events())


class NoWarnings(Events):
    """For a user, a check that fails is a warning. In a benchmark it is an error."""

    def warning(self, message: str) -> None:
        raise AssertionError(message)


def planned(classification: Classification) -> Plan:
    """With the local grouper."""
    return pipeline.planned(
        classification, local_grouper(offered_classes(classification), classification), NoWarnings()
    )
