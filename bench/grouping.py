"""How well `local` finds the commits again in a squashed run of them: pairwise F1 over hunks.

    python -m bench.grouping --clones DIR

Each repository's first-parent history is cut into runs of 2 to 4 commits, and the runs are dealt into two samples
that share no commit. Tune on `--sample tune`; report `--sample report`.

A plan may not put close, skim and generated hunks in one group, and the baselines may. So the last row cuts every
method by the same tiers. "error" is the largest standard error of local's lead over a baseline.
"""

import dataclasses
import posixpath
import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from math import comb
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from bench.corpus import classified, git, option_parser, planned, rows, scratch_repository
from differential.model.change import History
from differential.model.classification import Classification

SINCE = "2018-01-01T00:00:00Z"  # As for the corpus.
FEWEST_HUNKS, MOST_HUNKS = 10, 3_000  # Fewer have next to no pairs; the upper limit is the corpus's.
SAMPLES = ("tune", "report")
BASELINES = ("one group", "by file", "by folder")
BALANCED_SHARE = 2 / 3

Scores = dict[str, tuple[float, float, float]]


class Squash(NamedTuple):
    name: str
    classification: Classification
    commits: list[str]  # For each hunk, the commit that it came from.


class Result(NamedTuple):
    repository: str
    balanced: bool
    free: Scores
    tiered: Scores  # With each method's groups cut by the tiers of the plan.


def runs(directory: Path, heads: list[str], sample: str) -> list[list[str]]:
    """Each is a base, then its commits. The history ends at the corpus's newest change, so it never grows."""
    newest = git(directory, "rev-list", "-1", *heads).decode().strip()
    history = git(directory, "rev-list", "--first-parent", "--reverse", f"--since={SINCE}", newest).decode().split()
    draw = random.Random(0)
    found, at = [], 0
    while at + (length := draw.randint(2, 4)) < len(history):
        found.append(history[at : at + length + 1])
        at += length
    draw.shuffle(found)
    return found[SAMPLES.index(sample) :: len(SAMPLES)]


def origins(directory: Path, run: list[str], classification: Classification) -> list[str]:
    """The commit that added or removed most of each hunk's lines."""
    touched_by = defaultdict(list)
    for parent, commit in pairwise(run):
        for path in git(directory, "diff", "--name-only", "--no-renames", "-z", parent, commit).split(b"\0"):
            touched_by[path].append(commit)

    def blame(path: bytes, *options: str) -> list[str]:
        text = git(directory, "blame", "--porcelain", "--first-parent", *options, "--", path.decode())
        return re.findall(r"^([0-9a-f]{40}) \d+ \d+", text.decode(errors="replace"), re.MULTILINE)

    following = dict(pairwise(run))
    blamed = {}
    found = []
    for hunk in classification.hunks:
        file, span = classification.change.files[hunk.path], hunk.span
        suspects = list(dict.fromkeys(touched_by[file.new.raw_path] + touched_by[file.old.raw_path]))
        votes = Counter()
        if len(suspects) > 1 and span.size:
            if hunk.path not in blamed:
                between = f"{run[0]}..{run[-1]}"
                # In reverse, blame names the last commit that still had the line.
                last_seen = blame(file.old.raw_path, "--reverse", between) if file.old.data else []
                added = blame(file.new.raw_path, between) if file.new.data else []
                blamed[hunk.path] = [following.get(commit) for commit in last_seen], added
            removed, added = blamed[hunk.path]
            lines = removed[span.old_start : span.old_stop] + added[span.new_start : span.new_stop]
            votes.update(commit for commit in lines if commit in suspects)
        found.append(votes.most_common(1)[0][0] if votes else suspects[-1])
    return found


def squashes(options) -> Iterator[Squash]:
    heads = defaultdict(list)
    for row in rows(options):
        heads[row.repository].append(row.head)
    for repository in heads:
        with scratch_repository(options.clones, repository) as directory:
            wanted = options.runs
            for run in runs(directory, heads[repository], options.sample):
                classification = classified(directory, run[0], run[-1])
                if not FEWEST_HUNKS <= len(classification.hunks) <= MOST_HUNKS:
                    continue
                commits = origins(directory, run, classification)
                if len(set(commits)) < 2:
                    continue
                # A squashed run has no history to give its commits away.
                change = dataclasses.replace(classification.change, history=History())
                yield Squash(
                    f"{repository} {run[-1][:10]}", dataclasses.replace(classification, change=change), commits
                )
                if not (wanted := wanted - 1):
                    break


def pair_scores(found: Sequence[Hashable], truth: Sequence[Hashable]) -> tuple[float, float, float]:
    """Precision, recall and F1 over the pairs that share a label."""
    both, claimed, true = (
        sum(comb(size, 2) for size in Counter(labels).values())
        for labels in (zip(found, truth, strict=True), found, truth)
    )
    return both / claimed if claimed else 1.0, both / true, 2 * both / (claimed + true)


def scores(squash: Squash) -> Result:
    plan = planned(squash.classification)
    group_of = {class_id: group for group in plan.groups for class_id in group.class_ids}
    tiers = [group_of[hunk.class_id].effort for hunk in plan.hunks]
    labellings = {
        "local": [group_of[hunk.class_id].id for hunk in plan.hunks],
        "one group": [0] * len(plan.hunks),
        "by file": [hunk.path for hunk in plan.hunks],
        "by folder": [posixpath.dirname(hunk.path) for hunk in plan.hunks],
        "perfect": squash.commits,
    }
    return Result(
        squash.name.split()[0],
        max(Counter(squash.commits).values()) <= BALANCED_SHARE * len(squash.commits),
        {method: pair_scores(found, squash.commits) for method, found in labellings.items()},
        {
            method: pair_scores(list(zip(found, tiers, strict=True)), squash.commits)
            for method, found in labellings.items()
        },
    )


def report(results: Sequence[Result]) -> None:
    def row(title: str, chosen: Sequence[Scores], measure: int = 2) -> None:
        if len(chosen) > 1:
            means = "".join(f"{mean(found[method][measure] for found in chosen):11.3f}" for method in chosen[0])
            leads = [[found["local"][measure] - found[method][measure] for found in chosen] for method in BASELINES]
            print(f"{title:34}{len(chosen):5}{means}{max(map(stdev, leads)) / len(chosen) ** 0.5:9.3f}")

    print(f"{'mean F1':34}{'runs':>5}" + "".join(f"{method:>11}" for method in results[0].free) + f"{'error':>9}")
    for repository in sorted({result.repository for result in results}):
        row(repository, [result.free for result in results if result.repository == repository])
    row("all", [result.free for result in results])
    row("  precision", [result.free for result in results], 0)
    row("  recall", [result.free for result in results], 1)
    row("no commit over 2/3 of the hunks", [result.free for result in results if result.balanced])
    row("one commit over 2/3", [result.free for result in results if not result.balanced])
    row("all, each method cut by tier", [result.tiered for result in results])


def parser():
    parser = option_parser(__doc__)
    parser.add_argument("--sample", choices=SAMPLES, default="report")
    parser.add_argument("--runs", type=int, default=40, help="how many runs to take from each repository")
    return parser


if __name__ == "__main__":
    report([scores(squash) for squash in squashes(parser().parse_args())])
