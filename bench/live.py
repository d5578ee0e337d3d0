"""What an open review costs: watching a large repository, marking in a large change, and planning again after marks.

    python -m bench.live [watch] [mark] [again]

The repositories are made up. CPU time includes that of git and any other child.
"""

import argparse
import os
import queue
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from differential.config import load_config
from differential.events import Events
from differential.git.repository import Repository
from differential.grouping.choose import BackendOptions
from differential.review.last import Review
from differential.review.live import LiveReview
from differential.review.planning import PlanArguments
from differential.review.session import Session

WATCHED_FILES, IGNORED_FOLDERS, IDLE_SECONDS = 100_000, 5_000, 60
MARKED_FILES, HUNKS_IN_A_FILE, MARKED_HUNKS = 300, 10, 2_500
LONG_FILE_LINES = 40_000
RUNS = 5


def cpu() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def git(folder: Path, *arguments: str) -> None:
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


@contextmanager
def change(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[Path]:
    """`after` is not committed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder, before)
        git(folder, "init", "-b", "main")
        git(folder, "add", "-A")
        git(folder, "commit", "-m", "Start")
        git(folder, "checkout", "-b", "topic")
        write(folder, after)
        yield folder


def planner(folder: Path) -> Callable[[Events], Review]:
    return partial(PlanArguments(backend=BackendOptions("local")).review, Repository.open(folder), load_config(None))


def watch() -> None:
    files = {f"p{n // 1000}/m{n // 10 % 100}/f{n % 10}.txt": "a\n" for n in range(WATCHED_FILES)}
    ignored = {f"node_modules/m{n}/index.js": "" for n in range(IGNORED_FOLDERS)}
    with change({**files, ".gitignore": "node_modules/\n"}, {**ignored, "p0/m0/f0.txt": "b\n"}) as folder:
        plan, news = planner(folder), queue.SimpleQueue[float]()
        live = LiveReview(Repository.open(folder), plan(Events()), plan)
        started = cpu()
        live.watch(lambda: news.put(time.perf_counter()))
        time.sleep(20)
        print(f"{WATCHED_FILES:,} files in {WATCHED_FILES // 10:,} folders: {cpu() - started:.2f} s of CPU to start")
        started = cpu()
        time.sleep(IDLE_SECONDS)
        print(f"Idle for {IDLE_SECONDS} s: {100 * (cpu() - started) / IDLE_SECONDS:.2f}% of one core")
        waits, costs = [], []
        for n in range(1, RUNS + 1):
            started, written = cpu(), time.perf_counter()
            write(folder, {f"p{n}/m{n}/f0.txt": "b\n"})
            waits.append(news.get() - written)
            time.sleep(3)
            costs.append(cpu() - started)
        print(f"An edit is named after {statistics.median(waits):.2f} s, for {statistics.median(costs):.2f} s of CPU")
        live.close()


def mark() -> None:
    def module(file: int, is_edited: bool) -> str:
        functions = []
        for n in range(file * HUNKS_IN_A_FILE, (file + 1) * HUNKS_IN_A_FILE):
            body = "".join(f"    step_{n}_{at} = work_{at}(order, {n + at})\n" for at in range(12))
            edit = f"    if order.total_{n} > limit_{n}:\n        raise Refused{n}(order)\n" if is_edited else ""
            functions.append(f"def handle_{n}(order):\n{body}{edit}    return step_{n}_0\n")
        return "\n\n".join(functions)

    before, after = ({f"m{n}.py": module(n, is_edited) for n in range(MARKED_FILES)} for is_edited in (False, True))
    with change(before, after) as folder:
        session = Session(Repository.open(folder), planner(folder)(Events()))
        hunks = session.review.plan.hunks
        print(f"{len(hunks):,} hunks in {MARKED_FILES} files. CPU ms, median and slowest:")

        def report(what: str, steps: list[Callable[[], object]]) -> None:
            costs = []
            for step in steps:
                started = cpu()
                step()
                costs.append(1000 * (cpu() - started))
            print(f"  {what:<32}{statistics.median(costs):>6.0f}{max(costs):>6.0f}")

        def marks(start: int) -> list[Callable[[], object]]:
            return [partial(session.mark, [hunk]) for hunk in hunks[start : start + 20]]

        report("the first mark", marks(0)[:1])
        report("a mark, with few", marks(1))
        session.mark(hunks[:MARKED_HUNKS])
        report(f"a mark, with {MARKED_HUNKS:,}", marks(MARKED_HUNKS))
        report("undo", [session.undo] * 10)
        report("reading the store again", [partial(session.refresh, Events())] * 10)


def again() -> None:
    def text(edited: int) -> str:
        return "".join(f"Rate {n} is {'not ' if n == edited else ''}due.\n" for n in range(LONG_FILE_LINES))

    def timed(folder: Path, *arguments: str) -> float:
        started = cpu()
        subprocess.run([sys.executable, "-m", "differential", *arguments], cwd=folder, check=True, capture_output=True)
        return cpu() - started

    print(f"A file of {LONG_FILE_LINES:,} lines. Least CPU s of a first plan, and after a mark and an edit:")
    name = "rates.txt"
    for kind, before in (("new", {}), ("1% changed", {name: text(-1).replace("00 is", "00 was")})):
        firsts, seconds = [], []
        for _ in range(RUNS):
            with change({"README": "Rates\n", **before}, {name: text(-1)}) as folder:
                firsts.append(timed(folder, "plan", "--backend=local"))
                timed(folder, "mark", "--all")
                write(folder, {name: text(LONG_FILE_LINES // 2)})
                seconds.append(timed(folder, "plan", "--backend=local"))
        print(f"  {kind:<12}{min(firsts):>6.2f}{min(seconds):>6.2f}")


def main() -> None:
    parts = {"watch": watch, "mark": mark, "again": again}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="Default: all three.")
    for name in parser.parse_args().parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
