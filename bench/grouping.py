"""How well `local` finds the commits again in a squashed run of them: pairwise F1 over hunks.

    python -m bench.grouping --clones DIR

Each repository's first-parent history is cut into runs of 2 to 4 commits, and the runs are dealt into two samples
that share no commit. Tune on `--sample tune`; report `--sample report`.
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

from bench.corpus import classified, git, option_parser, rows, scratch_repository
from differential.classes import Classification
from differential.events import Events
from differential.pipeline import local_grouper, plan_classes

SINCE = "2018-01-01T00:00:00Z"  # As for the corpus.
FEWEST_HUNKS, MOST_HUNKS = 10, 3_000  # Fewer have next to no pairs; the upper limit is the corpus's.
SAMPLES = ("tune", "report")
METHODS = ("local", "one group", "by file", "by folder")


class Squash(NamedTuple):
    name: str
    classification: Classification
    commits: list[str]  # For each hunk, the commit that it came from.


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
        file, span = classification.change.files[hunk.file], hunk.span
        suspects = list(dict.fromkeys(touched_by[file.new.raw_path] + touched_by[file.old.raw_path]))
        votes = Counter()
        if len(suspects) > 1 and span.size:
            if hunk.file not in blamed:
                between = f"{run[0]}..{run[-1]}"
                # In reverse, blame names the last commit that still had the line.
                last_seen = blame(file.old.raw_path, "--reverse", between) if file.old.data else []
                added = blame(file.new.raw_path, between) if file.new.data else []
                blamed[hunk.file] = [following.get(commit) for commit in last_seen], added
            removed, added = blamed[hunk.file]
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
                # A squashed run has no subjects to give its commits away.
                change = dataclasses.replace(classification.change, subjects=())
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


def scores(squash: Squash) -> dict[str, tuple[float, float, float]]:
    plan = plan_classes(squash.classification, local_grouper, Events())
    group_of = {class_id: group.id for group in plan.groups for class_id in group.class_ids}
    labellings = (
        [group_of[hunk.class_id] for hunk in plan.hunks],
        [0] * len(plan.hunks),
        [hunk.path for hunk in plan.hunks],
        [posixpath.dirname(hunk.path) for hunk in plan.hunks],
    )
    return {method: pair_scores(found, squash.commits) for method, found in zip(METHODS, labellings, strict=True)}


def report(results: dict[str, dict[str, tuple[float, float, float]]]) -> None:
    print(f"{'mean F1':20}{'runs':>5}" + "".join(f"{method:>11}" for method in METHODS))
    for repository in [*sorted({name.split()[0] for name in results}), ""]:
        chosen = [row for name, row in results.items() if name.startswith(repository)]
        means = "".join(f"{mean(row[method][2] for row in chosen):11.3f}" for method in METHODS)
        print(f"{repository or 'all':20}{len(chosen):5}{means}")
    for at, measure in enumerate(("precision", "recall")):
        print(f"{measure:25}" + "".join(f"{mean(r[method][at] for r in results.values()):11.3f}" for method in METHODS))
    for method in METHODS[1:]:
        leads = [row["local"][2] - row[method][2] for row in results.values()]
        print(f"local less {method}: {mean(leads):+.3f}, standard error {stdev(leads) / len(leads) ** 0.5:.3f}")


def parser():
    parser = option_parser(__doc__)
    parser.add_argument("--sample", choices=SAMPLES, default="report")
    parser.add_argument("--runs", type=int, default=40, help="how many runs to take from each repository")
    return parser


if __name__ == "__main__":
    report({squash.name: scores(squash) for squash in squashes(parser().parse_args())})
