"""How many slips a plan hides when they are planted in what it skips.

    python -m bench.promise --clones DIR [--seed N] [--baseline]

Each round plants at most one slip of each kind, each in a file of its own, and plans the change again. A slip is
hidden unless a hunk that is read, in a list or with its context, holds one of its lines.
"""

import argparse
import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean

from bench.baseline import baseline
from bench.corpus import Row, classified, git, option_parser, planned, rows, scratch_repository
from bench.effort import Verdict, rows_saved, verdicts_of
from bench.slips import SLIPS
from differential.languages import language_of
from differential.model.change import NEW, FileChange

_NOT_LOGIC = re.compile(rb"\s*($|#|//|/\*|\*|import\b|from\b|use\b)")


@dataclass
class Result:
    name: str
    saved: float
    notices: Counter[str]
    planted: int = 0
    hidden: list[str] = field(default_factory=list)


def judged(directory: Path, base: str, head: str, unsafe: bool) -> tuple[list[FileChange], list[Verdict], list[str]]:
    classification = classified(directory, base, head)
    files = list(classification.change.files.values())
    if unsafe:
        generated = {path for path, policy in classification.policies.items() if policy.generated}
        return files, baseline(files, generated), []
    plan = planned(classification)
    return files, verdicts_of(plan), [notice.kind for notice in plan.notices]


def plant(files: list[FileChange], verdicts: list[Verdict], random: Random) -> dict[str, tuple[str, range, bytes]]:
    """For each path that got a slip: what it is, its lines, and the file's new content."""
    parsed = {file.path: file for file in files if language_of(file.path, file.new.data).grammar}
    sites = [
        (parsed[verdict.path], line)
        for verdict in verdicts
        if verdict.path in parsed and verdict.why not in (None, "generated")
        for line in verdict.span.on(NEW)
        if not _NOT_LOGIC.match(parsed[verdict.path].new.lines[line])
    ]
    known = {line.strip() for file in files for line in file.old.lines + file.new.lines}
    planted: dict[str, tuple[str, range, bytes]] = {}
    for kind in random.sample(list(SLIPS), len(SLIPS)):
        for file, at in random.sample(sites, min(len(sites), 300)):
            lines = file.new.lines
            if file.path in planted or not (slip := SLIPS[kind](lines[at : at + 40], random)):
                continue
            count, after = slip
            # A line that the change really holds, or held, could be deferred with good reason.
            if count == len(after) == 1 and after[0].strip() in known:
                continue
            text = f"{kind} at {file.path}:{at + 1}: {lines[at].strip()!r} → {after[0].strip()!r}"
            planted[file.path] = text, range(at, at + len(after)), b"".join([*lines[:at], *after, *lines[at + count :]])
            break
    return planted


def with_contents(directory: Path, head: str, files: list[FileChange], contents: dict[str, bytes]) -> str:
    git(directory, "read-tree", head)
    for file in files:
        if file.path in contents:
            blob = git(directory, "hash-object", "-w", "--stdin", stdin=contents[file.path]).decode().strip()
            git(directory, "update-index", "--cacheinfo", f"{file.new.mode:o},{blob},{file.path}")
    tree = git(directory, "write-tree").decode().strip()
    author = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    return git(directory, *author, "commit-tree", tree, "-m", "Slips").decode().strip()


def measure(options: argparse.Namespace, row: Row) -> Result:
    with scratch_repository(options.clones, row.repository) as directory:
        files, verdicts, notices = judged(directory, row.base, row.head, options.baseline)
        result = Result(row.name, rows_saved(verdicts), Counter(notices))
        for turn in range(options.rounds):
            planted = plant(files, verdicts, Random(f"{options.seed} {row.head} {turn}"))
            if not planted:
                break
            head = with_contents(directory, row.head, files, {path: slip[2] for path, slip in planted.items()})
            _, after, _ = judged(directory, row.base, head, options.baseline)
            for path, (text, lines, _) in planted.items():
                whys = [each.why for each in after if each.path == path and set(lines).intersection(each.span.on(NEW))]
                result.planted += bool(whys)  # With none, the slip undid the change.
                result.hidden += [text] if whys and all(whys) else []
    return result


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--baseline", action="store_true")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(measure, options), rows(options)))
    for result in results:
        print(f"{result.name}: {result.saved:.0%} of rows saved", *result.hidden, sep="\n    hidden: ")
    print(f"{len(results)} changes: {mean(result.saved for result in results):.1%} of rows saved")
    print(
        f"{sum(len(result.hidden) for result in results)} of {sum(result.planted for result in results)} slips hidden"
    )
    notices = sum((result.notices for result in results), Counter())
    print(f"{notices.total()} notices in {sum(bool(result.notices) for result in results)} changes:", dict(notices))


if __name__ == "__main__":
    main()
