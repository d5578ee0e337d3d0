"""Notices that need no parser, and so cover every lockfile: a new download host, and that it was not checked."""

import json
import re
from collections.abc import Iterator

from differential.findings.files import Finding
from differential.findings.finds import Findings
from differential.findings.packages.formats import format_of, installed_folder, is_lockfile
from differential.model.change import ABSENT, FileChange
from differential.model.classification import FilePolicy
from differential.text import decode, lazy, legible

NAMED_HOSTS = 3

_PINNED_REQUIREMENTS = lazy(r"(requirements|constraints).*\.txt\Z")  # A lockfile in all but name.
# After `scheme://` and any credentials, or as in `git@host:path`.
_HOST = lazy(r"(?:://(?:[^\s/\"'\\?#]*@)?|\bgit@(?=[\w.-]+\.[a-z]+:))(\[[\da-f:]+\]|[\w.%-]+)", re.IGNORECASE)
# Lockfiles also quote links that a package shows to people. Nothing is fetched from those.
_LINK_KEYS = ("funding", "homepage", "support", "authors", "deprecated", "description", "license", "_readme")
# Where each package manager downloads from unless it is told otherwise.
_DEFAULT_HOSTS = frozenset(
    {"registry.npmjs.org", "registry.yarnpkg.com", "pypi.org", "files.pythonhosted.org", "rubygems.org", "pub.dev"}
)
_REMARK = lazy(r"\s*(#|//|deprecated:)")
_ESCAPE = lazy(r"\\(?:x([\da-fA-F]{2})|(?:u|U0000)([\da-fA-F]{4})|/)")  # In the strings of TOML, YAML and Yarn.


def _lockfiles(findings: Findings) -> Iterator[tuple[FileChange, FilePolicy]]:
    for file, policy in zip(findings.change.files.values(), findings.policies.values(), strict=True):
        is_pinned = policy.generated and _PINNED_REQUIREMENTS.search(file.path)
        if (is_pinned or is_lockfile(file.path)) and file.new.mode != ABSENT and file.old.id != file.new.id:
            yield file, policy


def not_checked(findings: Findings) -> Iterator[Finding]:
    """No package manager reads the lockfile of a package that is itself installed."""
    for file, policy in _lockfiles(findings):
        cause = file.not_analysed or ("binary" if file.binary else None)
        if policy.generated and (cause or not format_of(file.path)) and not installed_folder(file.path):
            one = f"is folded, but its packages were not checked ({cause or 'its format is not parsed'})"
            yield Finding(file.path, one, "{} are folded lockfiles whose packages were not checked")


def download_hosts(findings: Findings) -> Iterator[Finding]:
    for file, _ in _lockfiles(findings):
        if hosts := _gained_hosts(file):
            more = f" and {len(hosts) - NAMED_HOSTS} more" if len(hosts) > NAMED_HOSTS else ""
            names = ", ".join(list(hosts)[:NAMED_HOSTS]) + more
            verb = "is new, and downloads" if file.status == "added" else "now downloads"
            line = next(iter(hosts.values()))
            yield Finding(file.path, f"{verb} from {names}", f"{{}} now download from {names}", line)


def _gained_hosts(file: FileChange) -> dict[str, int | None]:
    """Each host that only the new version downloads from, and the first line that names it."""
    before = _hosts_in(file.old.data)
    gained = _hosts_in(file.new.data) - before
    if before <= _DEFAULT_HOSTS:  # After a private registry, the public one may serve a stranger's namesake.
        gained -= _DEFAULT_HOSTS
    return {host: _first_line(file.new.data, host) for host in sorted(gained)}


def _hosts_in(data: bytes) -> set[str]:
    try:
        texts = list(_values(json.loads(data)))
    except (ValueError, RecursionError):
        texts = [_unescaped(line) for line in map(decode, legible(data).splitlines()) if not _REMARK.match(line)]
    return {host.lower() for host in _HOST.findall("\n".join(texts))}


def _unescaped(line: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1] or found[2] or "2f", 16)), line) if "\\" in line else line


def _values(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _values(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _LINK_KEYS or (isinstance(item, dict) and "version" in item):  # A package of that name.
                yield key
                yield from _values(item)


def _first_line(data: bytes, host: str) -> int | None:
    found = re.search(rb"[/@]%b(?![\w.-])" % re.escape(host.encode()), data, re.IGNORECASE)
    return data.count(b"\n", 0, found.start()) + 1 if found else None
