"""Plan commits drawn at random from real repositories, and report each check that fails. None should."""

import argparse
import random
import time
from collections import Counter
from itertools import chain, zip_longest
from pathlib import Path

from bench.corpus import find_clone, git, scratch_repository
from differential.events import Events
from differential.git.ranges import resolve
from differential.git.repository import Repository
from differential.model.plan import Plan
from differential.pipeline import PlanRequest, run

# Neither corpus has any of these, so no rule was fitted to them.
REPOSITORIES = [
    "helm/helm",
    "psf/black",
    "sharkdp/bat",
    "junegunn/fzf",
    "honojs/hono",
    "jhy/jsoup",
    "jqlang/jq",
    "rack/rack",
    "Seldaek/monolog",
    "square/moshi",
    "App-vNext/Polly",
    "Alamofire/Alamofire",
]


class Warnings(Events):
    def __init__(self) -> None:
        self.heard: list[str] = []

    def warning(self, message: str) -> None:
        self.heard.append(message)


def drawn_commits(clones: Path, repository: str, grep: str, seed: int) -> list[tuple[str, str]]:
    """All that have one parent, shuffled."""
    options = ["--min-parents=1", "--max-parents=1", "--all", "-i", "--extended-regexp", f"--grep={grep}"]
    commits = sorted(git(find_clone(clones, repository), "rev-list", *options).decode().split())
    random.Random(seed).shuffle(commits)
    return [(repository, commit) for commit in commits]


def plan_of(clones: Path, name: str, commit: str, events: Events) -> Plan:
    with scratch_repository(clones, name) as folder:
        repository = Repository.open(folder)
        return run(PlanRequest(repository, resolve(repository, [f"{commit}^!"])), events).plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="a folder with a clone of each repository")
    parser.add_argument("--count", type=int, default=100, help="how many commits to plan")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--grep", default="", help="draw only commits whose message matches, such as 'move|format'")
    parser.add_argument("repositories", nargs="*", default=REPOSITORIES, metavar="OWNER/NAME")
    options = parser.parse_args()

    drawn = [drawn_commits(options.clones, name, options.grep, options.seed) for name in options.repositories]
    in_turn = [each for each in chain.from_iterable(zip_longest(*drawn)) if each][: options.count]
    started, failed = time.monotonic(), 0
    proven: Counter[str] = Counter()
    for name, commit in in_turn:
        warnings = Warnings()
        try:
            plan = plan_of(options.clones, name, commit, warnings)
        except Exception as error:
            problem = f"no plan: {error!r}"
        else:
            proven.update(hunk.proof.kind for hunk in plan.hunks if hunk.proof)
            problem = " ".join(warnings.heard)
        if problem:
            failed += 1
            print(f"{name} {commit[:10]}: {problem}", flush=True)
    print(f"{len(in_turn)} changes in {time.monotonic() - started:.0f} s, {failed} with a warning or no plan")
    print("Hunks whose proofs held:", ", ".join(f"{kind} {number}" for kind, number in proven.most_common()))
    raise SystemExit(1 if failed else 0)


if __name__ == "__main__":
    main()
