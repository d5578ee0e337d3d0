"""How soon the page of a large real change can be used, in headless Chromium.

It is usable once its script has run, the first diff is drawn, and a key has moved to it.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from bench.corpus import option_parser, scratch_repository
from differential.git.repository import Repository
from differential.review.last import load_review

# From 1.1.0 to 2.3.0: a little over 3,000 hunks.
CHANGE = ("pallets/flask", "1b4ace9ba5e77679bf9d8e409283654f7589907e", "8728c3e4cd4e929a4327d917acd4b96c75f963d0")

THE_NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def measure(browser: Browser, file: Path) -> dict[str, tuple[float, float]]:
    """For each step: the seconds that passed, and the seconds of CPU that the page's main thread took."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def clocks() -> tuple[float, float]:
        page.evaluate(THE_NEXT_FRAME)
        metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
        return time.perf_counter(), metrics["TaskDuration"]

    def load() -> None:
        page.goto(file.as_uri())
        page.keyboard.press("j")
        page.wait_for_selector(".card:focus-within .block:not(:empty)")

    def search() -> None:
        page.fill("#search", "return")
        page.keyboard.press("Enter")

    keys = {"tick": "x", "next group": "n", "side by side": "s"}
    steps = {
        "usable": load,
        **{name: partial(page.keyboard.press, key) for name, key in keys.items()},
        "search": search,
    }
    times = {}
    for name, step in steps.items():
        before = clocks()
        step()
        after = clocks()
        times[name] = after[0] - before[0], after[1] - before[1]
    page.context.close()
    return times


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--change", nargs=3, metavar=("OWNER/NAME", "BASE", "HEAD"), default=CHANGE)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    name, base, head = options.change
    with scratch_repository(options.clones, name) as directory, tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plan.html")
        started = time.perf_counter()
        command = [sys.executable, "-m", "differential", "plan", base, head, "--backend", "local", "--format", "html"]
        subprocess.run([*command, "-o", file], cwd=directory, check=True)
        written = time.perf_counter() - started
        plan = load_review(Repository.open(directory)).plan
        print(f"{len(plan.hunks):,} hunks ({plan.audit.read_hunks:,} to read) in {len(plan.files):,} files")
        print(f"{file.stat().st_size / 1e6:.1f} MB, planned and written in {written:.1f} s")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            runs = [measure(browser, file) for _ in range(options.runs)]
    for step in runs[0]:
        passed, cpu = (statistics.median(times) for times in zip(*(run[step] for run in runs), strict=True))
        print(f"{step:<13} {passed:.2f} s, of which CPU {cpu:.2f} s (medians of {len(runs)})")


if __name__ == "__main__":
    main()
