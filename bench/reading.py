"""The read stage beside git: how its renames agree with `git diff -M`, and how long it takes.

python -m bench.reading --clones DIR
"""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.corpus import git, option_parser, read, rows, scratch_repository
from differential.policy.rulebook import RELOCATED_FROM

COMMITS = 150  # For each repository: the newest that rename a file, up to its first row in the corpus.
LARGE = ("git/git", "2d9685d47a7e516281aa093bf0cddc8aafa72448", "8be58deda2ccce7d036072ec34439f9fad88204f")


def renames_by_git(directory: Path, commit: str) -> dict[tuple[bytes, bytes], int]:
    options = ("-r", "-z", "-M", "-l0", "--diff-filter=R", "--name-status")
    fields = git(directory, "diff-tree", *options, f"{commit}^", commit).split(b"\0")[:-1]
    return {(old, new): int(score[1:]) for score, old, new in zip(fields[::3], fields[1::3], fields[2::3], strict=True)}


def agreement(clones: Path, tips: dict[str, str]) -> None:
    theirs, ours = {}, {}
    for name, tip in tips.items():
        with scratch_repository(clones, name) as directory:
            options = ("-M", "--diff-filter=R", "--no-patch", "--format=%H", f"--max-count={COMMITS}")
            for commit in git(directory, "log", *options, tip).decode().split():
                theirs |= {(commit, *paths): score for paths, score in renames_by_git(directory, commit).items()}
                for file in read(directory, f"{commit}^!").files.values():
                    if file.status == "renamed":
                        ours[commit, file.old.raw_path, file.new.raw_path] = file.rename_similarity
    edited = [key for key in theirs.keys() & ours.keys() if ours[key] < 100]
    gaps = [abs(theirs[key] - ours[key]) for key in edited]
    across = sum((theirs[key] < RELOCATED_FROM) != (ours[key] < RELOCATED_FROM) for key in edited)
    print(f"git pairs {len(theirs)} renames; {len(theirs.keys() - ours.keys())} of them are not paired here")
    print(f"{len(ours.keys() - theirs.keys())} are paired here and not by git")
    print(f"of {len(edited)} with edits, {gaps.count(0)} score the same, and the widest gap is {max(gaps, default=0)}")
    print(f"{across} fall on the other side of {RELOCATED_FROM}")


def seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def large_range(clones: Path) -> None:
    name, base, head = LARGE
    with scratch_repository(clones, name) as directory:
        ours = seconds(lambda: read(directory, base, head))
        theirs = seconds(lambda: git(directory, "diff", "-U0", "-M", base, head))
    print(f"git/git v2.30.0..v2.45.0: {ours:.2f} s, {ours / theirs:.2f} times `git diff -U0 -M`")


def many_renames(files: int, edited: bool) -> None:
    """Files of 40 lines, 10 of them the same in all, that each get a new folder and a new name."""
    names = random.Random(0).sample(range(files), files)
    stream = []
    for folder in ("old", "new"):
        stream.append(f"commit refs/heads/{folder}\ncommitter bench <bench@example.invalid> 0 +0000\ndata 0\n")
        for number in range(files):
            lines = [f"# licence, line {n}\n" for n in range(10)] + [f"value_{number}_{n} = {n}\n" for n in range(30)]
            text = "".join(lines) + ("edited = True\n" if edited and folder == "new" else "")
            name = number if folder == "old" else f"module_{names[number]}"
            stream.append(f"M 644 inline {folder}/{name}.py\ndata {len(text)}\n{text}\n")
    with tempfile.TemporaryDirectory() as folder:
        directory = Path(folder)
        git(directory, "init", "--quiet", "--bare")
        git(directory, "fast-import", "--quiet", stdin="".join(stream).encode())
        found = sum(file.status == "renamed" for file in read(directory, "old", "new").files.values())
        taken = seconds(lambda: read(directory, "old", "new"))
    print(f"{files} {'edited' if edited else 'unedited'} renames: {found} found in {taken:.2f} s")


def main() -> None:
    options = option_parser(__doc__).parse_args()
    tips = {row.repository: row.head for row in reversed(rows(options))}
    if LARGE[0] in tips:
        large_range(options.clones)
    for edited in (False, True):
        for files in (500, 5000):
            many_renames(files, edited)
    agreement(options.clones, tips)


if __name__ == "__main__":
    main()
