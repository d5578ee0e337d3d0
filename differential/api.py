"""The Python entry. See docs/python.md."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from differential.config import load_config
from differential.events import Events
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.grouping.backends.protocol import Backend
from differential.grouping.choose import BackendOptions
from differential.masking import Secrets
from differential.model.schema import Plan
from differential.pipeline import PlanRequest, report_files, run


def make_plan(
    repository: str | PathLike[str] = ".",
    range: str | None = None,
    *,
    staged: bool = False,
    uncommitted: bool = False,
    paths: Sequence[str] = (),
    reports: Sequence[str | PathLike[str]] = (),
    backend: str | Backend | None = None,
    model: str | None = None,
    config: str | PathLike[str] | None = None,
    cache: bool = True,
    refresh: bool = False,
    strict: bool = False,
    annotate: bool | None = None,
) -> Plan:
    """Plan a change, as `differential plan` does. It prints nothing, and stores nothing but caches.

    `backend` is a name, or any object with the `Backend` protocol. Raises `DifferentialError`.
    """
    settings = load_config(None if config is None else Path(config))
    opened = Repository.open(Path(repository))
    revisions = re.findall(r"(?:\{[^{}]*\}|\S)+", range or "")  # `main@{2 days ago}` is one.
    comparison = resolve(opened, revisions, staged=staged, uncommitted=uncommitted)
    narrowed = [paths] if isinstance(paths, str) else paths
    options = BackendOptions(backend, model, cache, refresh, strict, annotate)
    given = [reports] if isinstance(reports, str | PathLike) else reports
    files = report_files([Path(each) for each in given], Path())
    plan, classification = run(PlanRequest(opened, comparison, settings, narrowed, options, reports=files), Events())
    return Plan.model_validate(Secrets.of_change(classification).masked(plan), from_attributes=True)
