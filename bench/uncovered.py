"""Whether the uncovered changed lines equal diff-cover's, on real changes with real test runs.

    python -m venv TOOLS
    TOOLS/bin/pip install coverage diff-cover 'pytest<9' flask asgiref python-dotenv attrs markdown-it-py
    python -m bench.uncovered --clones DIR --tools TOOLS

Only the test files that each change touches are run. None of them uses the network. Each report is then given for
the reverse change, whose head is the old version, to count the files for which it is seen not to fit.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from bench.corpus import find_clone, git
from differential import make_plan

# A repository, a commit, and the package that is measured.
CHANGES = [
    ("pallets/flask", "70d04b5a", "src/flask"),
    ("pallets/flask", "a5f97423", "src/flask"),
    ("pallets/flask", "7522c4bc", "src/flask"),
    ("Textualize/rich", "41019918", "rich"),
    ("Textualize/rich", "c478588f", "rich"),
]
REPORTS = {"xml": "coverage.xml", "lcov": "coverage.lcov"}

Lines = set[tuple[str, int]]


def run_tests(folder: Path, package: str, tools: Path) -> None:
    changed = git(folder, "diff", "--name-only", "--diff-filter=d", "HEAD^", "HEAD").decode().split()
    tests = [path for path in changed if Path(path).name.startswith("test_")]
    environment = {**os.environ, "PYTHONPATH": str((folder / package).parent)}
    command = [tools / "coverage", "run", "--source", package, "-m", "pytest", "-q", "-Wignore", *tests]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    print(" ", done.stdout.splitlines()[-1])
    for kind, name in REPORTS.items():
        subprocess.run([tools / "coverage", kind, "-q", "-o", name], cwd=folder, check=True)


def by_diff_cover(folder: Path, report: str, tools: Path) -> tuple[Lines, int]:
    command = [tools / "diff-cover", report, "--quiet", "--compare-branch=HEAD^", "--format", "json:theirs.json"]
    subprocess.run(command, cwd=folder, check=True)
    answer = json.loads((folder / "theirs.json").read_text())
    lines = {(path, line) for path, each in answer["src_stats"].items() for line in each["violation_lines"]}
    return lines, answer["total_num_lines"]


def by_differential(folder: Path, report: str) -> tuple[Lines, int]:
    plan = make_plan(folder, "HEAD^!", reports=[folder / report], backend="local")
    lines = {(each.path, line) for each in plan.annotations for line in range(each.line, each.end_line + 1)}
    return lines, plan.audit.measured_lines


def misfits(folder: Path, package: str) -> tuple[int, int]:
    """Of the files that have new lines in the reverse change."""
    rows = git(folder, "diff", "--numstat", "--diff-filter=M", "HEAD", "HEAD^", "--", f"{package}/*.py").splitlines()
    paths = [path.decode() for added, _, path in map(bytes.split, rows) if int(added)]
    report = [folder / REPORTS["xml"]]
    plans = (make_plan(folder, "HEAD..HEAD^", paths=[path], reports=report, backend="local") for path in paths)
    return sum("another version" in (plan.reports[0].warning or "") for plan in plans), len(paths)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clones", type=Path, required=True, help="a folder with a clone of each repository")
    parser.add_argument("--tools", type=Path, required=True, help="a virtual environment with the packages above")
    options = parser.parse_args()
    tools, differences = options.tools.absolute() / "bin", 0
    for repository, commit, package in CHANGES:
        print(repository, commit, flush=True)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            git(folder, "clone", "-q", "--shared", "--no-checkout", str(find_clone(options.clones, repository)), ".")
            git(folder, "checkout", "-q", commit)
            run_tests(folder, package, tools)
            for report in REPORTS.values():
                ours, measured = by_differential(folder, report)
                theirs, their_measured = by_diff_cover(folder, report, tools)
                verdict = f"DIFFERENT at {sorted(ours ^ theirs)}" if ours != theirs else "the same lines"
                print(f"  {report}: {len(ours)} of {measured}; diff-cover {len(theirs)} of {their_measured}: {verdict}")
                differences += ours != theirs
            print("  for the old version, it does not fit {} of {} files".format(*misfits(folder, package)))
    raise SystemExit(differences > 0)


if __name__ == "__main__":
    main()
