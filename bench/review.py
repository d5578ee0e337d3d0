"""How soon `differential review` answers on a large real change, in a pseudo-terminal. It reads /proc, so needs Linux.

The first screen is timed from when the plan is saved. A key is timed until the screen's answer to it has been written.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from bench.corpus import option_parser, scratch_repository
from differential.git.repository import Repository
from differential.review.folders import last_plan_path
from differential.review.last import load_review

# From 1.1.0 to 2.3.0: a little over 3,000 hunks.
CHANGE = ("pallets/flask", "1b4ace9ba5e77679bf9d8e409283654f7589907e", "8728c3e4cd4e929a4327d917acd4b96c75f963d0")
COLUMNS, LINES = 160, 50
PAUSE_SECONDS = 0.12  # Between keys: a quick typist. The screen must have been still for this long.
PATIENCE_SECONDS = 1  # For a key that changes nothing on the screen.
IDLE_SECONDS = 10

# Each step's keys are timed. Those in brackets only lead up to them.
STEPS = {
    "overview": [*["j"] * 10, "]"],
    "line": ["j"] * 50,
    "screen": [" "] * 30,
    "block": ["]"] * 30,
    "group": [["g"], *["n"] * 25],
    "mark": [["g", "]"], *["x"] * 40],
    "undo": ["u"] * 10,
    "context": ["+", "+", "-", "-", ["]"]] * 5,
    "side by side": ["s"] * 6,
    "file order": ["f"] * 4,
    "look up": [["."], "U", "\x7f", ["x"]] * 3,
    "panels": ["?", "q", "i", "q", "!", "q", "\t", "\t"] * 2,
    "search": [["/", *"return"], "\r", *["n"] * 20, ["/", *"not in there"], "\r"],
    "comment": [[".", "j", "j"], "c", *"Why?", "\x13"] * 3,
    "end, top": ["G", "g"] * 3,
}


class Terminal:
    def __init__(self, command: list[str], directory: Path) -> None:
        self._screen, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
        env = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor", "COLORFGBG": "15;0"}
        self.process = subprocess.Popen(command, cwd=directory, env=env, stdin=inner, stdout=inner, stderr=inner)
        os.close(inner)

    def read(self, seconds: float) -> bytes:
        return os.read(self._screen, 1 << 20) if select.select([self._screen], [], [], seconds)[0] else b""

    def wait_for(self, text: bytes) -> None:
        written = b""
        while text not in written:
            written += self.read(1)

    def settle(self) -> None:
        while self.read(PAUSE_SECONDS):
            pass

    def press(self, key: str) -> tuple[float, float] | None:
        """The seconds that passed, and those of CPU on the thread that answers keys. None if nothing was drawn."""
        started, cpu = time.perf_counter(), self.cpu()
        os.write(self._screen, key.encode())
        if not self.read(PATIENCE_SECONDS):
            return None
        ended = time.perf_counter()
        while self.read(0.002):  # The rest of the same frame.
            ended = time.perf_counter()
        times = ended - started, self.cpu() - cpu
        self.settle()
        return times

    def cpu(self, of_all_threads: bool = False) -> float:
        files = Path(f"/proc/{self.process.pid}").glob("task/*/schedstat" if of_all_threads else "schedstat")
        return sum(int(file.read_text().split()[0]) for file in files) / 1e9

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--change", nargs=3, metavar=("OWNER/NAME", "BASE", "HEAD"), default=CHANGE)
    options = parser.parse_args()
    name, base, head = options.change
    with scratch_repository(options.clones, name) as directory:
        repository = Repository.open(directory)
        terminal = Terminal([sys.executable, "-m", "differential", "review", base, head, "--backend=local"], directory)
        try:
            terminal.wait_for(b" left")
            first = time.time() - last_plan_path(repository).stat().st_mtime
            plan = load_review(repository).plan
            print(f"{len(plan.hunks):,} hunks ({plan.audit.read_hunks:,} to read) in {len(plan.files):,} files")
            print(f"First screen {first:.2f} s after the plan, at {COLUMNS}x{LINES}")
            terminal.settle()
            print(f"{'ms':<13} keys  median  slowest  CPU median  slowest")
            every = [times for step, keys in STEPS.items() for times in _report(step, _measure(terminal, keys))]
            _report("all", every)
            print(f"{sum(passed <= 0.05 for passed, _ in every)} of {len(every)} keys were answered within 50 ms")
            started = terminal.cpu(of_all_threads=True)
            time.sleep(IDLE_SECONDS)
            print(f"Idle, it takes {(terminal.cpu(of_all_threads=True) - started) / IDLE_SECONDS:.2%} of a core")
            print(f"Peak memory {terminal.peak_megabytes():.0f} MB, planning included")
        finally:
            terminal.process.kill()
            terminal.process.wait()


def _measure(terminal: Terminal, keys: list) -> list[tuple[float, float]]:
    times = []
    for key in keys:
        answers = [terminal.press(each) for each in key]
        times += filter(None, answers if isinstance(key, str) else [])
    return times


def _report(step: str, times: list[tuple[float, float]]) -> list[tuple[float, float]]:
    passed, cpu = ([1000 * seconds for seconds in each] for each in zip(*times, strict=True))
    figures = statistics.median(passed), max(passed), statistics.median(cpu), max(cpu)
    print(f"{step:<13} {len(times):>4}  " + "{:>6.0f}  {:>7.0f}  {:>10.0f}  {:>7.0f}".format(*figures))
    return times


if __name__ == "__main__":
    main()
