"""How soon a large real change can be read in headless Chromium: in `review --web`, and as the offline page.

A page is usable once its script has run, a key has moved to the first diff, and that is painted. For `review --web`,
the time counts from the moment at which the plan is saved. A mark counts from its key to the server's answer.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from bench.corpus import option_parser, scratch_repository
from differential.git.repository import Repository
from differential.review.folders import last_plan_path
from differential.review.last import load_review

# From 1.1.0 to 2.3.0: a little over 3,000 hunks.
CHANGE = ("pallets/flask", "1b4ace9ba5e77679bf9d8e409283654f7589907e", "8728c3e4cd4e929a4327d917acd4b96c75f963d0")
COMMAND = [sys.executable, "-m", "differential"]
MARKS = 20
READING_SECONDS = 0.5  # Between marks, as for a very quick reader.

THE_NEXT_FRAME = (
    "async () => { await underWay; await new Promise((go) => requestAnimationFrame(() => setTimeout(go))) }"
)
TIMED_MARK = """async () => {
    await underWay;
    const [started, before] = [performance.now(), state.seen.length];
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "x", bubbles: true }));
    await writes;
    if (state.seen.length <= before) throw new Error("The server has marked nothing.");
    return (performance.now() - started) / 1000;
}"""


@contextmanager
def served(directory: Path, *revisions: str) -> Iterator[str]:
    """The address of a running `review --web`."""
    command = [*COMMAND, "review", "--web", "--no-open", "--backend", "local", *revisions]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def use(page: Page, address: str, started: float) -> dict[str, float]:
    """The seconds that each step took."""
    page.goto(address)
    page.keyboard.press("]")
    page.evaluate(THE_NEXT_FRAME)
    times = {"usable": time.time() - started}
    assert page.locator(".block.current td.code").first.is_visible()
    for name, keys in {"next group": "n", "side by side": "s", "search": ["/", *"self", "Enter"]}.items():
        started = time.time()
        for key in keys:
            page.keyboard.press(key)
        page.evaluate(THE_NEXT_FRAME)
        times[name] = time.time() - started
    page.keyboard.press("Escape")
    return times


def marks(page: Page, name: str) -> dict[str, float]:
    times = []
    for _ in range(MARKS):
        time.sleep(READING_SECONDS)
        times.append(page.evaluate(TIMED_MARK))
    return {name: statistics.median(times), f"{name}, slowest": max(times)}


def review_once(browser: Browser, directory: Path, revisions: list[str]) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    with served(directory, *revisions) as address:
        repository = Repository.open(directory)
        times = use(page, address, last_plan_path(repository).stat().st_mtime) | marks(page, "mark")
        # All but the last hunks that are left to read.
        plan = load_review(repository).plan
        order = [name for step in plan.reading_plan for name in step.hunk_ids]
        read = {hunk.id for hunk in plan.hunks if hunk.action == "read" and not hunk.listed}
        most = order[: order.index([name for name in order if name in read][-10 * MARKS])]
        page.evaluate("async (hunks) => { await host.saveSeen(hunks, true); await goToUnread() }", most)
        times |= marks(page, "mark, near the end")
        page.evaluate("host.saveSeen([...seenHunks], false)")
        page.context.close()
    return times


def report(title: str, runs: list[dict[str, float]]) -> None:
    print(f"\n{title}: the median of {len(runs)} runs, and the slowest")
    for step in runs[0]:
        times = [run[step] for run in runs]
        print(f"  {step:<28} {statistics.median(times):.3f} s  {max(times):.3f} s")


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--change", nargs=3, metavar=("OWNER/NAME", "BASE", "HEAD"), default=CHANGE)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--part", choices=["served", "offline"], help="Default: both.")
    options = parser.parse_args()
    name, *revisions = options.change
    with scratch_repository(options.clones, name) as directory, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if options.part != "offline":
            report("review --web", [review_once(browser, directory, revisions) for _ in range(options.runs)])
        if options.part != "served":
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "plan.html")
                command = [*COMMAND, "plan", *revisions, "--backend", "local", "--format", "html", "-o", file]
                subprocess.run(command, cwd=directory, check=True)
                runs = [use(browser.new_page(), file.as_uri(), time.time()) for _ in range(options.runs)]
                report(f"The offline page, of {file.stat().st_size / 1e6:.1f} MB", runs)
        plan = load_review(Repository.open(directory)).plan
        print(f"\n{len(plan.hunks):,} hunks ({plan.audit.read_hunks:,} to read) in {len(plan.files):,} files")


if __name__ == "__main__":
    main()
