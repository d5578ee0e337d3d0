"""How much a plan defers, and how many slips it hides when they are planted in what it deferred.

    python -m bench.promise --clones DIR [--seed N] [--baseline]

Each round plants at most one slip of each kind, each in a file of its own, and plans the change again. A slip is
hidden unless a hunk that is read holds one of its lines. The baseline erases names and literals from each of git's
hunks, and reads one of those that are then equal.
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

from bench.corpus import Row, classified, git, option_parser, planned, rows, scratch_repository
from bench.slips import SLIPS
from differential.languages import language_of
from differential.model.change import FileChange, Span

_NOT_LOGIC = re.compile(rb"\s*($|#|//|/\*|\*|import\b|from\b|use\b)")
_NAME_OR_LITERAL = re.compile(rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+""")

# For each path, its hunks and why each is deferred: None if it is read.
Verdicts = dict[str, list[tuple[Span, str | None]]]


@dataclass
class Result:
    name: str
    lines: Counter[str | None]  # By why they are deferred.
    notices: Counter[str]
    planted: int = 0
    hidden: list[str] = field(default_factory=list)

    def share(self, *whys: str) -> float:
        return sum(self.lines[why] for why in whys) / self.lines.total()


def judged(directory: Path, base: str, head: str, baseline: bool) -> tuple[list[FileChange], Verdicts, list[str]]:
    classification = classified(directory, base, head)
    files = list(classification.change.files)
    verdicts: Verdicts = {file.path: [] for file in files}
    if not baseline:
        plan = planned(classification)
        for hunk in plan.hunks:
            verdicts[hunk.path].append((hunk.span, hunk.why))
        return files, verdicts, [notice.kind for notice in plan.notices]
    seen = set()
    for file, policy in zip(files, classification.policies, strict=True):
        for span in file.spans:
            sides = file.old.lines[span.old_start : span.old_stop], file.new.lines[span.new_start : span.new_stop]
            shape = tuple(b" ".join(_NAME_OR_LITERAL.sub(b"x", b"".join(lines)).split()) for lines in sides)
            verdicts[file.path].append((span, "generated" if policy.generated else "repeat" if shape in seen else None))
            seen.add(shape)
    return files, verdicts, []


def plant(files: list[FileChange], verdicts: Verdicts, random: Random) -> dict[str, tuple[str, range, bytes]]:
    """For each path that got a slip: what it is, its lines, and the file's new content."""
    sites = [
        (file, line, span.new_stop)
        for file in files
        if language_of(file.path, file.new.data).grammar
        for span, why in verdicts[file.path]
        if why not in (None, "generated")
        for line in range(span.new_start, span.new_stop)
        if not _NOT_LOGIC.match(file.new.lines[line])
    ]
    known = {line.strip() for file in files for line in file.old.lines + file.new.lines}
    planted: dict[str, tuple[str, range, bytes]] = {}
    for kind in random.sample(list(SLIPS), len(SLIPS)):
        for file, at, _ in random.sample(sites, min(len(sites), 300)):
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
        result = Result(row.name, Counter(), Counter(notices))
        for span, why in (verdict for hunks in verdicts.values() for verdict in hunks):
            result.lines[why] += span.size
        for turn in range(options.rounds):
            planted = plant(files, verdicts, Random(f"{options.seed} {row.head} {turn}"))
            if not planted:
                break
            head = with_contents(directory, row.head, files, {path: slip[2] for path, slip in planted.items()})
            _, after, _ = judged(directory, row.base, head, options.baseline)
            for path, (text, lines, _) in planted.items():
                whys = [why for span, why in after.get(path, []) if set(lines) & set(range(*span[2:]))]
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
    whys = ("repeat", "generated", "format", "move")
    for result in results:
        print(f"{result.name}: {result.share(*whys):.0%} deferred", *result.hidden, sep="\n    hidden: ")
    shares = ", ".join(f"{why} {mean(result.share(why) for result in results):.1%}" for why in whys)
    print(f"{len(results)} changes: {mean(result.share(*whys) for result in results):.1%} of lines deferred ({shares})")
    print(
        f"{sum(len(result.hidden) for result in results)} of {sum(result.planted for result in results)} slips hidden"
    )
    notices = sum((result.notices for result in results), Counter())
    print(f"{notices.total()} notices in {sum(bool(result.notices) for result in results)} changes:", dict(notices))


if __name__ == "__main__":
    main()
