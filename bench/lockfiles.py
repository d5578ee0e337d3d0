"""What real changes to lockfiles raise, and how much tampering with them is caught.

    python -m bench.lockfiles --clones DIR            prints every notice about a lockfile
    python -m bench.lockfiles --clones DIR --plant    tampers with one line of each change, in each way that fits

It takes the latest commits that modify a lockfile, for each format in each clone.
"""

import argparse
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from bench.corpus import find_clone, git, scratch_repository
from differential.findings.finding import FinderInput
from differential.findings.notices import find_all, notices_of
from differential.findings.packages import package_changes
from differential.findings.packages.formats import format_of, is_lockfile
from differential.git.codebase import GitCodebase
from differential.git.ranges import resolve
from differential.git.read import read_change
from differential.git.repository import Repository
from differential.model.change import Change, Codebase, FileChange, Rules, Span
from differential.model.plan import Notice
from differential.policy.rulebook import policies_of

PATHS = ("*.lock", "*lock.json", "*lock.yaml", "*lock.hcl", "*.lockfile", "*go.sum", "*Package.resolved")
KINDS = ("package_source", "download_host", "not_analysed", "generated_claim")

_HASH = r'(sha\d+[-:=]|h1:|zh:|checksum"?\s?[=:] "?(\w+/)?|"(contentHash|revision)" ?: "|"reference": ")'
_URL = r'(?:resolved"?:? "|url = "|"location" : "|tarball: |  remote: |"url": "(?=\S*(?:zipball|\.git")))'
# Each is a pattern for a line, and its replacement. They know nothing of the parsers.
TAMPERING = {
    "another hash": (rf"({_HASH})[\w+/]{{8}}(?=[\w+/]{{30}})", r"\g<1>0123abcd"),
    "no hash": (r'^ +(integrity |checksum: |"contentHash".*,$).*\n|^checksum = .*\n|, hash = "[^"]*"| sha256=\w+', ""),
    "another download": (r"(/-/|/packages/\S*/|resolution: \"(?=[^\"]*@npm:))(?=[\w@])", r"\1other-"),
    "another owner": (rf"({_URL}\S*github\.com/(repos/)?)[\w-]+", r"\1stranger"),
    "no encryption": (rf"({_URL})https:", r"\1http:"),
    "an install script": (r'("node_modules/[^"]*": \{)', r'\1"hasInstallScript": true,'),
}


def kind_of(path: str) -> str:
    name = posixpath.basename(path)
    return "*.py.lock" if name.endswith(".py.lock") else "gradle.lockfile" if name.endswith(".lockfile") else name


def commits(clone: Path, most: int) -> dict[str, str]:
    """Each with the kind of lockfile that it was taken for."""
    log = git(
        clone, "log", "--no-merges", "--no-renames", "--diff-filter=M", "--name-only", "--format=%x00%H", "--", *PATHS
    )
    found: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for commit, *paths in map(str.split, log.decode().split("\0")[1:]):
        kinds = [kind_of(path) for path in paths if is_lockfile(path) and format_of(path)]
        if kind := next((kind for kind in kinds if taken[kind] < most), None):
            taken[kind] += 1
            found[commit] = kind
    return found


def changes(clones: Path, only: str, most: int) -> Iterator[tuple[str, str, Change, Codebase]]:
    """Of each commit, only the manifests and lockfiles."""
    for name in sorted(folder.name.replace("+", "/") for folder in clones.iterdir() if only in folder.name):
        with scratch_repository(clones, name) as directory:
            repository = Repository.open(directory)
            for commit, kind in commits(find_clone(clones, name), most).items():
                changed = git(directory, "diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit).decode()
                paths = [path for path in changed.split("\0") if format_of(path) or path.endswith("Package.swift")]
                comparison = resolve(repository, [f"{commit}^", commit])
                change = read_change(repository, comparison, paths)
                yield f"{name} {commit[:10]}", kind, change, GitCodebase(repository, change)


def raised(change: Change, codebase: Codebase) -> list[Notice]:
    evidence = FinderInput(change, policies_of(change, Rules()), Rules(), package_changes(change, codebase))
    return [notice for notice in notices_of(find_all(evidence), change.files) if notice.kind in KINDS]


def tampered(file: FileChange, way: str, random: Random) -> tuple[FileChange, str] | None:
    """One line that the commit did not add, so that its package keeps its version."""
    pattern, replacement = TAMPERING[way]
    old, lines = set(file.old.lines), list(file.new.lines)
    fitting = [at for at, line in enumerate(lines) if line in old and re.search(pattern.encode(), line)]
    if not fitting:
        return None
    at = random.choice(fitting)
    before = lines[at]
    lines[at] = re.sub(pattern.encode(), replacement.encode(), before, count=1)
    new = replace(file.new, data=b"".join(lines), id="tampered")
    return replace(file, new=new, spans=(Span(0, len(file.old.lines), 0, len(new.lines)),)), before.decode().strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="a folder of clones, each named owner+name")
    parser.add_argument("--only", default="", help="take only the clones whose names hold this text")
    parser.add_argument("--most", type=int, default=20, help="commits for each format in a clone")
    parser.add_argument("--plant", action="store_true")
    options = parser.parse_args()
    tried: Counter[str] = Counter()
    noticed: Counter[str] = Counter()
    for name, kind, change, codebase in changes(options.clones, options.only, options.most):
        notices = raised(change, codebase)
        if not options.plant:
            tried[kind] += 1
            noticed[kind] += bool(notices)
            for notice in notices:
                print(name, notice.kind, f"{notice.path}:{notice.line or ''}", notice.message, sep="\t", flush=True)
            continue
        file = next(
            (file for file in change.files.values() if kind_of(file.path) == kind and file.status == "modified"), None
        )
        for way in TAMPERING if file and not notices else ():
            if file and (planted := tampered(file, way, Random(name + way))):
                files = {**change.files, file.path: planted[0]}
                is_caught = any(
                    each.kind == "package_source" for each in raised(replace(change, files=files), codebase)
                )
                tried[f"{kind}, {way}"] += 1
                noticed[f"{kind}, {way}"] += is_caught
                if not is_caught:
                    print(name, file.path, f"missed {way}", planted[1][:160], sep="\t", flush=True)
    for kind in sorted(tried):
        print(f"{kind}: {noticed[kind]} of {tried[kind]}")
    print(f"{noticed.total()} of {tried.total()} have a notice")


if __name__ == "__main__":
    main()
