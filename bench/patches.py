"""Whether the whole patch and the stack give head's tree, and a patch is planned as its range is."""

import os
import subprocess
from collections import Counter
from pathlib import Path

from bench.corpus import Row, git, option_parser, rows, scratch_repository
from differential.cli.show import series_of
from differential.events import Events
from differential.git.patches import apply_patch
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.git.stack import REF, write_stack
from differential.model.kinds import CONTEXT
from differential.pipeline import PlanRequest, run
from differential.review.last import Review, texts_of
from differential.views.index import Index
from differential.views.layout import Showing
from differential.views.patch import render_whole_patch, stack_parts
from differential.views.show_formats import render_diff


def measure(directory: Path, row: Row) -> dict[str, bool]:
    def apply(patch: bytes, *options: str) -> bool:
        done = subprocess.run(["git", "apply", *options], cwd=directory, input=patch, capture_output=True)
        return done.returncode == 0

    repository = Repository.open(directory)
    plan, classification = run(PlanRequest(repository, resolve(repository, [row.base, row.head])), Events())
    review, index = Review(plan, texts_of(classification)), Index(plan)
    series, head = series_of(repository, review), git(directory, "rev-parse", f"{row.head}^{{tree}}")
    git(directory, "read-tree", row.base)
    applies = apply(b"".join(render_whole_patch(index, series, None, CONTEXT)), "--cached")
    for_pagers = b"".join(render_diff(index, review.texts, Showing(), series.files))
    write_stack(series, list(stack_parts(index)))
    patch = git(directory, "diff-tree", "-p", "-M", "--binary", row.base, row.head)
    from_patch = run(PlanRequest(repository, apply_patch(repository, patch, "patch", [row.base])), Events()).plan
    return {
        "the whole patch gives head's tree": applies and git(directory, "write-tree") == head,
        "the stack ends at head's tree": git(directory, "rev-parse", f"{REF}^{{tree}}") == head,
        "git can parse the patch for pagers": b"\ndiff --git " not in for_pagers or apply(for_pagers, "--numstat"),
        "its patch has the same hunks and actions": from_patch.hunks == plan.hunks,
    }


def main() -> None:
    options = option_parser(__doc__).parse_args()
    os.environ.pop("DIFFERENTIAL_BACKEND", None)
    changes = rows(options)
    passed: Counter[str] = Counter()
    for row in changes:
        with scratch_repository(options.clones, row.repository) as directory:
            results = measure(directory, row)
        passed.update({name: int(holds) for name, holds in results.items()})
        print(
            row.name, "; ".join(f"FAILED: {name}" for name, holds in results.items() if not holds) or "ok", flush=True
        )
    for name, number in passed.items():
        print(f"{number} of {len(changes)}: {name}")
    raise SystemExit(any(number < len(changes) for number in passed.values()))


if __name__ == "__main__":
    main()
