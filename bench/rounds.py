"""The rows of a second round, against `git range-diff`, on commits that were amended.

    python -m bench.rounds CLONE [--most N] [--keep DIR]

Two commits are versions of one if they have the same author, date and subject, and other changed lines. A clone that
has its pull requests' refs holds many. The older is marked whole, and the newer is planned and shown.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from shutil import rmtree

SIZES = range(40, 2_000)  # Changed lines. A smaller commit is read again at a glance, and a larger one is slow to try.


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode(errors="replace")


def changed(folder: Path, commit: str) -> Counter[str]:
    patch = run(folder, "git", "show", "--format=", "-U0", commit).split("\n")
    return Counter(line[0] + line[1:].strip() for line in patch if re.match(r"(?!\+\+\+ |--- )[-+].*\w", line))


def amended(folder: Path) -> Iterator[tuple[str, str]]:
    versions = defaultdict(list)
    for line in run(folder, "git", "log", "--all", "--no-merges", "--min-parents=1", "--format=%H %at %ae %s").split(
        "\n"
    ):
        versions[line[41:]].append(line[:40])
    for newer, *rest in versions.values():
        if rest and (lines := changed(folder, rest[-1])).total() in SIZES:
            now = changed(folder, newer)
            if now != lines and 2 * (now & lines).total() > max(lines.total(), now.total()):
                yield rest[-1], newer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--most", type=int, default=10, help="How many commits to try.")
    parser.add_argument("--keep", type=Path, help="A folder for what was shown.")
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        folder, ours = Path(name), (sys.executable, "-m", "differential")
        run(folder, "git", "clone", "-q", "--mirror", "--shared", str(options.clone.resolve()), ".")
        for _, (old, new) in zip(range(options.most), amended(folder), strict=False):
            for commit in (old, new):
                run(folder, "git", "update-ref", "refs/heads/under-review", commit)
                run(folder, *ours, "plan", "under-review^!")
                shown = run(folder, *ours, *(["mark", "--all"] if commit == old else ["show"]))
            theirs = run(folder, "git", "range-diff", "--creation-factor=999", f"{old}^!", f"{new}^!")
            rows = {"show": shown.count("\n"), "range-diff": theirs.count("\n")}
            rows["diff"] = run(folder, "git", "show", "--format=", new).count("\n")
            print(old[:10], new[:10], rows, flush=True)
            totals.update(rows)
            if options.keep:
                (options.keep / f"{new[:10]}.txt").write_text(f"{shown}\n{theirs}", "utf-8")
            rmtree(folder / "differential")
    print(dict(totals))


if __name__ == "__main__":
    main()
