"""How soon the page of a large real change can be used, in headless Chromium.

It is usable once its script has run, the first diff is drawn, and a key has moved to it.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.corpus import option_parser, scratch_repository
from playwright.sync_api import Browser, sync_playwright

from differential.git.repository import Repository
from differential.review.last import load_review

# git/git v2.44.0..v2.45.0.
BASE, HEAD = "3c2a3fdc388747b9eaf4a4a4f2035c1c9ddb26d0", "786a3e4b8d754d2b14b1208b98eeb0a554ef19a8"

AFTER_THE_NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def measure(browser: Browser, file: Path) -> dict[str, float]:
    """Seconds, by the page's own clock, which starts when the browser is given the address."""
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.goto(file.as_uri())
    page.keyboard.press("j")
    page.wait_for_selector(".card:focus-within .block:not(:empty)")
    times = {"usable": page.evaluate(AFTER_THE_NEXT_FRAME)}
    for name, key in (("tick", "x"), ("next group", "n"), ("side by side", "s")):
        started = page.evaluate("performance.now()")
        page.keyboard.press(key)
        times[name] = page.evaluate(AFTER_THE_NEXT_FRAME) - started
    started = page.evaluate("performance.now()")
    page.fill("#search", "return")
    page.keyboard.press("Enter")
    times["search"] = page.evaluate(AFTER_THE_NEXT_FRAME) - started
    page.context.close()
    return {name: milliseconds / 1000 for name, milliseconds in times.items()}


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--change", nargs=3, metavar=("OWNER/NAME", "BASE", "HEAD"), default=("git/git", BASE, HEAD))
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
        times = [run[step] for run in runs]
        print(f"{step:<13} median {statistics.median(times):.2f} s, slowest {max(times):.2f} s of {len(times)}")


if __name__ == "__main__":
    main()
