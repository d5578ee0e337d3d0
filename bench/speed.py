"""Wall time of `differential plan --format json`, as a ratio to a yardstick that is run beside it.

python -m bench.speed --clones DIR [--part everyday|ranges|growth|data|names]

A plan is cold when the cache is empty. "After one edit" adds a commit that appends a line to one changed file.
The part `data` gives processor time, which a busy machine does not stretch.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench.corpus import find_clone, git, option_parser, rows, scratch_repository
from differential.languages import language_of

PLAN = [sys.executable, "-m", "differential", "plan", "--backend", "local", "--format", "json"]
IMPORTS = [sys.executable, "-c", "import pygit2, typer; from pydantic import BaseModel"]
DIFF = ["git", "diff", "-U0", "-M"]
RANGES = [("v2.44.0", "v2.45.0"), ("v2.30.0", "v2.45.0")]
SAMPLE_SECONDS = 0.25  # To sample a gigabyte takes some milliseconds, which the run would lack.


def _numbered(count: int, line: str) -> dict[str, str]:
    """A hundred hunks a file, each between lines that stay."""
    return {
        f"part{start}.py": "".join(f"{line.replace('@', str(n))}\nkeep_{n}()\n" for n in range(start, start + 100))
        for start in range(0, count, 100)
    }


def _module(number: int, last: str) -> str:
    return "".join(f"value_{number}_{n} = compute({n})\n" for n in range(60)) + last


# Each gives the files before and after, for a size.
GROWTH: dict[str, tuple[int, Callable[[int], tuple[dict[str, str], dict[str, str]]]]] = {
    "identical hunks": (50_000, lambda n: (_numbered(n, "fetch_user(key)"), _numbered(n, "load_user(key)"))),
    "distinct hunks": (50_000, lambda n: (_numbered(n, "fetch_@(key)"), _numbered(n, "load_@(key, @)"))),
    "edited renames": (
        5_000,
        lambda n: (
            {f"old/m{k}.py": _module(k, "a()\n") for k in range(n)},
            {f"new/n{k}.py": _module(k, "b()\n") for k in range(n)},
        ),
    ),
    "one repeated line": (
        50_000,
        lambda n: ({"a.py": "old(line)\n" * n}, {"a.py": "new(line)\n" * n, "b.py": "more()\n" * n}),
    ),
}


def _table(rows: int, columns: int, *, edited: bool = False) -> dict[str, str]:
    numbers = random.Random(0)
    cells = [[str(numbers.randrange(1000)) for _ in range(columns)] for _ in range(rows)]
    for row in cells if edited else ():
        row[numbers.randrange(columns)] = "1000"
    return {"table.csv": "".join(",".join(row) + "\n" for row in cells)}


def _records(middle: int) -> dict[str, str]:
    ids = [*range(12_000), middle, *range(12_001, 24_500)]
    return {
        f"part{k}.json": json.dumps(
            [{"id": n, "name": f"n{k}_{at}", "at": [at, 1, 2]} for at, n in enumerate(ids)], indent=1
        )
        for k in range(8)
    }


DATA: dict[str, Callable[[], tuple[dict[str, str], dict[str, str]]]] = {
    "1,500 rows of 400 numbers, one changed in each": lambda: (_table(1_500, 400), _table(1_500, 400, edited=True)),
    "100,000 blank lines added to a test": lambda: ({"tests/a.sql": "a\n"}, {"tests/a.sql": "b" + "\n" * 100_000}),
    "an added CSV of 12 MB": lambda: ({}, _table(77_000, 40)),
    "one line edited in each of eight JSON files of 1.9 MB": lambda: (_records(12_000), _records(-1)),
}


def seconds(command: list[str], directory: Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=directory, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def peak_megabytes(command: list[str], directory: Path) -> float:
    """Of the process and its children together, with shared pages counted once. Linux only."""
    process, peak = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        try:
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            reports = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in (process.pid, *children)]
            peak = max(peak, sum(int(report.partition("\nPss:")[2].split()[0]) for report in reports if report))
        except OSError:  # One of them has just ended.
            pass
        time.sleep(SAMPLE_SECONDS)
    return peak / 1000


def edited(directory: Path, base: str, head: str) -> str:
    """A child of head, with one more line in the source file whose change is of middle size."""
    rows = (
        row.split(b"\t") for row in git(directory, "diff", "--numstat", "--diff-filter=AM", base, head).splitlines()
    )
    sizes = {path.decode(): int(added) for added, _, path in rows if added.isdigit() and b"=>" not in path}
    paths = [path for path in sizes if language_of(path).content == "code"] or list(sizes)
    path = sorted(paths, key=sizes.__getitem__)[len(paths) // 2]
    text = git(directory, "show", f"{head}:{path}") + b"one_more_line(1);\n"
    # Dated as a real edit is. From a commit that is older than its parents, git walks all of history.
    committer = f"bench <bench@example.invalid> {int(time.time())} +0000"
    header = f"commit refs/heads/edited\ncommitter {committer}\ndata 0\nfrom {head}\n"
    stream = f"{header}M 644 inline {path}\ndata {len(text)}\n".encode() + text
    git(directory, "fast-import", "--quiet", "--force", stdin=stream)
    return "edited"


def cold_again_and_edited(directory: Path, base: str, head: str) -> tuple[float, float, float]:
    shutil.rmtree(directory / "differential", ignore_errors=True)
    cold, again = (seconds([*PLAN, base, head], directory) for _ in range(2))
    return cold, again, seconds([*PLAN, base, edited(directory, base, head)], directory)


def report(name: str, runs: list[tuple[float, ...]], yardstick: str) -> None:
    """Each run ends with the yardstick's time."""
    *times, unit = map(median, zip(*runs, strict=True))
    for state, time_taken in zip(("cold", "again", "after one edit"), times, strict=False):
        print(f"{name}, {state}: {time_taken:.2f} s, {time_taken / unit:.1f}× {yardstick} ({unit:.2f} s)")


def everyday(options) -> None:
    runs = []
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            runs.append((*cold_again_and_edited(directory, row.base, row.head), seconds(IMPORTS, directory)))
    report("median change", runs, "the imports")


def ranges(options) -> None:
    clone = find_clone(options.clones, "git/git")
    small, large = ([git(clone, "rev-parse", f"{tag}^{{commit}}").decode().strip() for tag in tags] for tags in RANGES)
    with scratch_repository(options.clones, "git/git") as directory:
        runs = [(*cold_again_and_edited(directory, *small), seconds([*DIFF, *small], directory)) for _ in range(3)]
        report("..".join(RANGES[0]), runs, "git diff")
        if "v2.44" not in options.only:
            shutil.rmtree(directory / "differential")
            start = time.perf_counter()
            peak = peak_megabytes([*PLAN, *large], directory)
            report(
                "..".join(RANGES[1]), [(time.perf_counter() - start, seconds([*DIFF, *large], directory))], "git diff"
            )
            print(f"{'..'.join(RANGES[1])}: {peak:.0f} MB")


def growth(options) -> None:
    for name, (size, make) in GROWTH.items():
        small, large = (_planned(*make(count)) for count in (size // 10, size))
        print(f"{size:,} {name}: {large:.1f} s, {large / small:.1f}× a tenth of it ({small:.1f} s)")


def data(options) -> None:
    for name, make in DATA.items():
        with _committed(*make()) as directory:
            start = sum(os.times()[2:4])
            peak = peak_megabytes([*PLAN, "main^!"], directory)
            print(f"{name}: {sum(os.times()[2:4]) - start:.1f} s of processor time, {peak:.0f} MB")


def names(options) -> None:
    """The same edit to a function that nothing uses, and to one with 5,000 mentions, among 100,000 files."""
    library = "def rare(a):\n    return a + {}\n\n\ndef common(a):\n    return a + {}\n"
    others = {f"p{n // 100}/m{n}.py": f"def f{n}(a):\n    return a * {n}\n" for n in range(100_000)}
    for files in (500, 5_000):
        calls = "from library import common\n\n\ndef f{}(a):\n" + "    a = common(a)\n" * (5_000 // files)
        tree = others | {f"p{n // 100}/m{n}.py": calls.format(n) for n in range(0, 100_000, 100_000 // files)}
        versions = [
            tree | {"library.py": library.format(*each), "notes.txt": f"{note}\n"}
            for note, *each in ((0, 1, 1), (1, 1, 1), (1, 2, 1), (1, 2, 2))
        ]
        with _committed(*versions) as directory:
            no_name, rare, common = (seconds([*PLAN, f"main~{back}^!"], directory) for back in (2, 1, 0))
        print(
            f"5,000 mentions in {files:,} files: {common:.1f} s; a name with none {rare:.1f} s; no name {no_name:.1f} s"
        )


def _planned(*versions: dict[str, str]) -> float:
    with _committed(*versions) as directory:
        return seconds([*PLAN, "main^!"], directory)


@contextmanager
def _committed(*versions: dict[str, str]) -> Iterator[Path]:
    stream = b""
    for files in versions:
        stream += b"commit refs/heads/main\ncommitter bench <bench@example.invalid> 0 +0000\ndata 0\ndeleteall\n"
        stream += "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()).encode()
    with tempfile.TemporaryDirectory() as folder:
        git(Path(folder), "init", "--quiet", "--bare")
        git(Path(folder), "fast-import", "--quiet", stdin=stream)
        yield Path(folder)


if __name__ == "__main__":
    parts = {"everyday": everyday, "ranges": ranges, "growth": growth, "data": data, "names": names}
    parser = option_parser(__doc__)
    parser.set_defaults(corpus=Path(__file__).with_name("everyday.tsv"))
    parser.add_argument("--part", choices=parts, action="append")
    chosen = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    for part in chosen.part or parts:
        parts[part](chosen)
