"""The time and memory that `plan` takes with a report of 100 MB in each format. It needs a Unix.

The repository has 5,000 files of 400 lines, and the change edits ten. In the worst case, the whole report is about
those ten. Time is the CPU's, so that other work on the machine counts less.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from bench.corpus import git

FILES, LINES, CHANGED = 5_000, 400, 10
PATHS = [f"src/part{number // 50}/module{number % 500}.go" for number in range(FILES)]
NUMBERS = range(1, LINES + 1)


def sarif(path: str) -> str:
    def result(line: int) -> dict[str, object]:
        region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 5}
        place = {"physicalLocation": {"artifactLocation": {"uri": f"file:///ci/shop/{path}"}, "region": region}}
        return {"ruleId": "R1", "level": "warning", "message": {"text": "A step is not used."}, "locations": [place]}

    return "".join(json.dumps(result(line)) + ",\n" for line in NUMBERS[::5])


def lcov(path: str) -> str:
    return f"SF:/ci/shop/{path}\n" + "".join(f"DA:{line},{line % 3}\n" for line in NUMBERS) + "end_of_record\n"


def cobertura(path: str) -> str:
    lines = "".join(f'<line number="{line}" hits="{line % 3}"/>\n' for line in NUMBERS)
    return f'<class filename="{path}"><methods/><lines>\n{lines}</lines></class>\n'


def go(path: str) -> str:
    return "".join(f"example.com/shop/{path}:{line}.1,{line}.5 1 {line % 3}\n" for line in NUMBERS)


# What a report starts with, what it says of a file, and what it ends with.
FORMATS: dict[str, tuple[str, Callable[[str], str], str]] = {
    "SARIF": ('{"runs": [{"results": [', sarif, '{}], "tool": {"driver": {"name": "lint"}}}], "version": "2.1.0"}'),
    "LCOV": ("TN:\n", lcov, ""),
    "Cobertura": ("<coverage><sources><source>/ci/shop</source></sources>\n", cobertura, "</coverage>"),
    "Go": ("mode: count\n", go, ""),
}


def build(folder: Path) -> None:
    git(folder, "init", "-q")
    (folder / "go.mod").write_text("module example.com/shop\n")
    for paths, argument in ((PATHS, ""), (PATHS[:CHANGED], "edited")):
        for path in paths:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text("".join(f"step{line}({argument if line < 20 else ''})\n" for line in NUMBERS))
        git(folder, "add", ".")
        git(folder, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "Change")


def write(report: Path, format: str, paths: list[str], size: int) -> None:
    start, about, end = FORMATS[format]
    template = about("PATH")
    with report.open("w") as file:
        written = file.write(start)
        for path in cycle(paths):
            written += file.write(template.replace("PATH", path))
            if written >= size:
                break
        file.write(end)


def measure(folder: Path, *arguments: str) -> str:
    command = [sys.executable, "-m", "differential", "plan", "HEAD^!", "--backend", "local", "--format", "json"]
    with subprocess.Popen([*command, "-C", folder, *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout
        plan = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{usage.ru_utime + usage.ru_stime:5.1f} s {megabytes:4.0f} MB {len(plan['annotations']):5} annotations"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--only", choices=FORMATS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, report = Path(name, "shop"), Path(name, "report")
        folder.mkdir()
        build(folder)
        measure(folder)  # Fills the cache.
        print(f"{'no report':28}", measure(folder))
        for format in [options.only] if options.only else FORMATS:
            for case, paths in (("every file", PATHS), ("the worst case", PATHS[:CHANGED])):
                write(report, format, paths, options.megabytes * 1_000_000)
                print(f"{format + ', ' + case:28}", measure(folder, f"--report={report}"), flush=True)


if __name__ == "__main__":
    main()
