"""The rows that a plan saves its reader, beside the baseline, and what `show` prints beside `git diff -M`.

    python -m bench.rows --clones DIR [--corpus bench/other_corpus.tsv]

A hunk that is read costs its lines, three of context on each side and two for the jump, in each group that draws it,
and the lines of its original. A listed hunk costs its lines and one. A plain diff reads every hunk, in one group.
A declaration is scattered if its hunks are read in more than one group.
"""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bench.baseline import baseline
from bench.corpus import Row, git, option_parser, read, rows, scratch_repository
from bench.effort import groups_per_declaration, rows_saved, verdicts_of
from differential.git.repository import Repository
from differential.review.last import load_review


class Result(NamedTuple):
    name: str
    saved: float
    baseline_saved: float
    printed: float  # The lines of `show`, over those of `git diff -M`.
    groups: list[int]  # For each declaration with several hunks to read.


def differential(directory: Path, *arguments: str) -> bytes:
    command = [sys.executable, "-m", "differential", *arguments, "-C", str(directory)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def measure(clones: Path, row: Row) -> Result:
    with scratch_repository(clones, row.repository) as directory:
        differential(directory, "plan", row.base, row.head, "--backend", "local", "--format", "json")
        review = load_review(Repository.open(directory))
        assert review
        plan = review.plan
        shown = differential(directory, "show")
        diff = git(directory, "diff", "-M", "-U3", "--no-ext-diff", row.base, row.head)
        files = read(directory, row.base, row.head).files.values()
    verdicts = verdicts_of(plan)
    return Result(
        row.name,
        rows_saved(verdicts),
        rows_saved(baseline(files, {file.path for file in plan.files if file.generated})),
        shown.count(b"\n") / diff.count(b"\n"),
        groups_per_declaration(verdicts),
    )


def report(results: list[Result]) -> None:
    saved, baseline_saved = mean(each.saved for each in results), mean(each.baseline_saved for each in results)
    print(f"{len(results)} changes: {saved:.1%} of rows saved; the baseline saves {baseline_saved:.1%}")
    groups = [count for result in results for count in result.groups]
    scattered = sum(count > 1 for count in groups)
    print(f"{scattered:,} of {len(groups):,} declarations are scattered ({scattered / max(1, len(groups)):.1%})")
    worst = max(results, key=lambda result: result.printed)
    print(f"`show` saves {1 - mean(result.printed for result in results):.1%} of the lines of `git diff -M`")
    longer = sum(result.printed > 1 for result in results)
    print(f"It is longer for {longer} of them, and at worst {worst.printed:.2f} times as long ({worst.name})")


def main() -> None:
    options = option_parser(__doc__).parse_args()
    results = []
    print(f"{'rows saved':<36}{'plan':>9}{'baseline':>9}{'show':>9}")
    with ProcessPoolExecutor() as pool:
        for result in pool.map(partial(measure, options.clones), rows(options)):
            results.append(result)
            shares = result.saved, result.baseline_saved, 1 - result.printed
            print(f"{result.name:<36}" + "".join(f"{share:9.1%}" for share in shares), flush=True)
    report(results)


if __name__ == "__main__":
    main()
