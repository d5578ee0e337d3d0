"""Wall time of `differential plan --format json`, as a ratio to a yardstick that is run beside it.

python -m bench.speed --clones DIR [--part corpus|ranges|growth|data]

The part `data` gives processor time, which a busy machine does not stretch.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench.corpus import find_clone, git, option_parser, rows, scratch_repository

PLAN = [sys.executable, "-m", "differential", "plan", "--backend", "local", "--format", "json"]
IMPORTS = [sys.executable, "-c", "import pygit2, typer; from pydantic import BaseModel"]
RANGES = [("v2.44.0", "v2.45.0"), ("v2.30.0", "v2.45.0")]
SAMPLE_SECONDS = 0.05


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


def corpus(options) -> None:
    times = []
    for row in rows(options):
        with scratch_repository(options.clones, row.repository) as directory:
            times.append((seconds([*PLAN, row.base, row.head], directory), seconds(IMPORTS, directory)))
    plan, imports = map(median, zip(*times, strict=True))
    print(f"median change: {plan:.2f} s, {plan / imports:.1f}× the imports ({imports:.2f} s)")


def ranges(options) -> None:
    clone = find_clone(options.clones, "git/git")
    with scratch_repository(options.clones, "git/git") as directory:
        for tags in RANGES:
            ids = [git(clone, "rev-parse", f"{tag}^{{commit}}").decode().strip() for tag in tags]
            commands = [*PLAN, *ids], ["git", "diff", "-U0", "-M", *ids]
            plan, diff = map(median, zip(*([seconds(c, directory) for c in commands] for _ in range(3)), strict=True))
            memory = f", {peak_megabytes(commands[0], directory):.0f} MB" if sys.platform == "linux" else ""
            print(f"{'..'.join(tags)}: {plan:.2f} s, {plan / diff:.1f}× git diff ({diff:.2f} s){memory}")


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
    parts = {"corpus": corpus, "ranges": ranges, "growth": growth, "data": data}
    parser = option_parser(__doc__)
    parser.add_argument("--part", choices=parts, action="append")
    chosen = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    for part in chosen.part or parts:
        parts[part](chosen)
