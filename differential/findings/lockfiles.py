"""What a lockfile changes that no new version accounts for, and which lockfiles were not checked. See spec/trust.md.

 "node_modules/left-pad": {
   "version": "1.3.0",
-  "resolved": "https://registry.npmjs.org/left-pad/-/left-pad-1.3.0.tgz",
+  "resolved": "https://registry.npmjs.org/other/-/other-9.9.9.tgz",
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from differential.findings.finding import FinderInput, Finding, in_head
from differential.findings.packages.entries import ANY_FILE, Download, Entry, address_of, is_unencrypted, place_of
from differential.findings.packages.formats import (
    format_of,
    installed_folder,
    is_lockfile,
    is_pinned_requirements,
)
from differential.findings.packages.package_files import PackageFile
from differential.findings.packages.versions import bounds
from differential.model.change import ABSENT, NEW, OLD, FileChange
from differential.similarity.tiers import merge_equal
from differential.text import count, decode, lazy, legible, shorten

MOST_PLACES = 20  # In one notice. A change of registry touches every entry, and each place takes a search.
DETAIL_WIDTH = 90  # Of a package's name or a URL in a message.
NAMED_HOSTS = 3

_WITHOUT_REGISTRY = ("php", "swift")  # Each package comes from a repository of its own.
_WEAK_ALGORITHMS = frozenset({"md5", "sha1", "sha1hex"})
_HASH = re.compile(r"(\w*)\W?(.*)", re.DOTALL)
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


class Problem(NamedTuple):
    what: str  # Follows the package's name. Problems that say the same share a notice.
    detail: str = ""  # Follows that.
    quote: str = ""  # Text of the line that shows it.


def lockfile_findings(given: FinderInput) -> Iterator[Finding]:
    yield from _changed_sources(given.packages.files, given.change.files)
    for path, error in given.packages.unparsed.items():
        message = f"{path} could not be parsed ({error}), so its packages were not listed or checked"
        summary = "{count} files could not be parsed, so their packages were not listed or checked: {first_name}, …"
        yield Finding("not_analysed", in_head(path), message, summary, f"{path} ({error})")
    for file, policy in given.files():
        is_locked = is_lockfile(file.path) or (policy.generated and is_pinned_requirements(file.path))
        if not is_locked or file.new.mode == ABSENT or file.old.id == file.new.id:
            continue
        yield from _download_hosts(file)
        cause = file.not_analysed or ("binary" if file.binary else None)
        # No package manager reads the lockfile of a package that is itself installed.
        if policy.generated and (cause or not format_of(file.path)) and not installed_folder(file.path):
            message = f"is folded, but its packages were not checked ({cause or 'its format is not parsed'})"
            summary = "{count} lockfiles are folded, but their packages were not checked"
            yield Finding("not_analysed", in_head(file.path), message, summary)


def _changed_sources(files: Sequence[PackageFile], changed: Mapping[str, FileChange]) -> Iterator[Finding]:
    asked_for = _added_to_manifests(files, changed)
    found = []
    for file in files:
        if file.kind != "manifest" and not file.path.endswith("go.mod"):  # That one is written by hand, and is read.
            base = _Base(file, asked_for)
            for entry in dict.fromkeys(file.entries[NEW]):
                if entry not in base.entries and (problem := next(base.problems(entry), None)):
                    found.append((file, entry, problem))
            for entry in base.replaced_by_folders(file):
                found.append((file, entry, Problem("is replaced by files in the repository")))
    for same in merge_equal(found, lambda each: each[2].what):
        _, entry, problem = same[0]
        package = shorten(f"{entry.name} {entry.version}".strip(), DETAIL_WIDTH)
        message = f"{package} {problem.what} {shorten(problem.detail, DETAIL_WIDTH)}".strip()
        if others := len({entry.name for _, entry, _ in same}) - 1:
            message += f"; likewise {count(others, 'other package')}"
        for file, entry, problem in same[:MOST_PLACES]:
            yield Finding("package_source", in_head(file.path, _line(file, entry, problem)), message)


def _added_to_manifests(files: Sequence[PackageFile], changed: Mapping[str, FileChange]) -> str:
    """The reviewer reads these lines, so a source that they name needs no notice."""
    locked = {file.path for file in files if file.kind == "lockfile"}
    manifests = [
        file
        for file in changed.values()
        if file.path.endswith("Package.swift")
        or (format_of(file.path) and not is_lockfile(file.path) and file.path not in locked)
    ]
    return "".join(decode(file.new.text(*span[2:])) for file in manifests for span in file.spans).lower()


def _line(file: PackageFile, entry: Entry, problem: Problem) -> int | None:
    lines = file.lines[NEW]
    number = lines.holding(problem.quote) if problem.quote else None
    if number is None:
        number = next(iter(lines.of(entry)), None)
    return None if number is None else number + 1


class _Base:
    """What a lockfile held before the change, which each changed entry is compared with."""

    def __init__(self, file: PackageFile, asked_for: str) -> None:
        self.entries = set(file.entries[OLD])
        self._ecosystem, self._asked_for = file.ecosystem, asked_for
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        self._names_behind: dict[str, set[str]] = defaultdict(set)  # By the name that they are installed as.
        self._by_origin: dict[str, list[Entry]] = defaultdict(list)
        for entry in file.entries[OLD]:
            self._by_name[entry.name].append(entry)
            self._names_behind[entry.installed_as].add(entry.name)
            self._by_origin[entry.origin].append(entry)
        self._places = set(map(place_of, self._by_origin))
        self._hosts: dict[str, set[str]] = {}
        self._tells_scripts = any(entry.has_script is not None for entry in self.entries)
        urls = (url for entry in file.entries[OLD] for url in _urls(entry)[:2])
        self._unencrypted_hosts = {_host(url) for url in urls if is_unencrypted(url)}

    def problems(self, entry: Entry) -> Iterator[Problem]:
        """The gravest first."""
        earlier = self._by_name.get(entry.name, [])
        known = {download for each in earlier if each.version == entry.version for download in each.downloads}
        fresh = [download for download in entry.downloads if download not in known]
        names = self._names_behind.get(entry.installed_as)
        if entry.installed_as and names and entry.name not in names and not self._is_asked_for(entry.name):
            yield Problem("is installed in the place of", min(names), entry.name)
        for download in fresh:
            if not self._is_its_own(download, entry) and not self._is_asked_for(address_of(download.url)):
                address = address_of(download.url) or download.file
                yield Problem("downloads something else:", address, address.rpartition("/")[2])
        yield from self._of_origin(entry, earlier)
        yield from self._of_hosts(entry, earlier, fresh)
        twins = [each for each in earlier if (each.version, each.source) == (entry.version, entry.source)]
        yield from _of_same_version(entry, twins)
        alike = twins or ([] if entry.source else earlier)
        if alike and all(map(_has_hashes, alike)) and not _has_hashes(entry):
            yield Problem("loses its hash")
        for tagged in (each for each in earlier if "?tag=" in each.origin):
            if tagged.origin.partition("#")[0] == entry.origin.partition("#")[0] and tagged.source != entry.source:
                yield Problem("keeps its tag, but has another commit", quote=entry.source.rpartition("@")[2])
        if entry.has_script and self._tells_scripts and not any(each.has_script for each in earlier):
            yield Problem("has a new install script")

    def replaced_by_folders(self, file: PackageFile) -> Iterator[Entry]:
        """The list of packages would only call these removed."""
        before, after = ({member.name for member in side} for side in file.members)
        for name in sorted((after - before) & self._by_name.keys()):
            if not self._is_asked_for(name):
                yield Entry(name)

    def _is_asked_for(self, name: str) -> bool:
        """Manifests may name a repository on GitHub by its path alone."""
        name = name.lower().removeprefix("github.com/")
        return bool(name and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", self._asked_for))

    def _is_its_own(self, download: Download, entry: Entry) -> bool:
        address = address_of(download.url)
        if "/../" in address:
            return False
        if self._ecosystem == "php" and address:
            # An archive on the repository's host is of that repository, at that commit.
            repository = place_of(entry.origin)
            commits = [digest.removeprefix("commit:") for digest in download.hashes if digest.startswith("commit:")]
            is_of_commit = all(commit in download.url for commit in commits)
            return _host(download.url) != _host(repository) or (is_of_commit and _is_under(address, repository))
        if entry.source or self._ecosystem not in ("npm", "python"):
            return True
        if self._ecosystem == "npm" and address:
            # GitHub's registry has the version as a folder. `@scope/name` is another package than `name`.
            registry, name, rest = address.partition(f"/{entry.name}/")
            is_scoped = registry.rpartition("/")[2].startswith("@") and not entry.name.startswith("@")
            return bool(name) and not is_scoped and (rest.startswith(f"{entry.version}/") or _is_named(rest, entry))
        return download.file == ANY_FILE or all(_is_named(name, entry) for name in (address, download.file) if name)

    def _of_origin(self, entry: Entry, earlier: Sequence[Entry]) -> Iterator[Problem]:
        place, before = place_of(entry.origin), {place_of(each.origin) for each in earlier}
        is_fork = bool(entry.source and earlier) and all(each.source for each in earlier)
        if place in before or (self._is_asked_for(place) and not is_fork):
            return
        if earlier and not all(each.source and not entry.source for each in earlier):
            # After a private registry, the public one may serve a stranger's namesake.
            detail = f"{place or 'the default registry'}, not {min(before) or 'the default registry'}"
            yield Problem("now comes from", detail, entry.origin.partition("#")[0])
        elif place and self.entries and place not in self._places and self._ecosystem not in _WITHOUT_REGISTRY:
            yield Problem("comes from a source that no manifest adds:", place, entry.origin.partition("#")[0])

    def _of_hosts(self, entry: Entry, earlier: Sequence[Entry], fresh: Sequence[Download]) -> Iterator[Problem]:
        used = {url for each in earlier for url in _urls(each)}
        for url in _urls(entry):
            is_usual = any(map(is_unencrypted, used)) if used else _host(url) in self._unencrypted_hosts
            if is_unencrypted(url) and not is_usual:
                yield Problem("is downloaded without encryption, from", _host(url), url)
        if entry.origin not in self._hosts:
            others = self._by_origin.get(entry.origin, ())
            self._hosts[entry.origin] = {_host(each.url) for other in others for each in other.downloads if each.url}
        hosts = self._hosts[entry.origin]
        for url in (download.url for download in fresh if download.url):
            if hosts and _host(url) not in hosts and _host(url) != _host(entry.origin):
                yield Problem("is downloaded from another host than its source uses:", _host(url), url)


def _of_same_version(entry: Entry, twins: Sequence[Entry]) -> Iterator[Problem]:
    """A release may gain files, as when wheels are built for a new Python. Those that it has never change."""
    by_file: dict[str, list[Download]] = defaultdict(list)
    for download in (download for twin in twins for download in twin.downloads):
        by_file[download.file].append(download)
    for download in entry.downloads:
        before = by_file.get(download.file, [])
        yield from _of_hashes([digest for each in before for digest in each.hashes], download)
        # Without a host it is in the project's registry, and the origins have been compared.
        addresses = {address_of(each.url).lower() for each in before if "://" in each.url}
        if addresses and "://" in download.url and address_of(download.url).lower() not in addresses:
            yield Problem("keeps its version, but is downloaded from", address_of(download.url), download.url)
    known = [twin.brings for twin in twins if twin.brings is not None]
    if known and entry.brings and (gained := entry.brings.difference(*known)):
        yield Problem("keeps its version, but gains", min(gained), min(gained).split(" ")[2])


def _of_hashes(before: Sequence[str], download: Download) -> Iterator[Problem]:
    old, new = _by_algorithm(before), _by_algorithm(download.hashes)
    for algorithm in sorted(old.keys() & new.keys()):
        gained, lost = new[algorithm] - old[algorithm], old[algorithm] - new[algorithm]
        if gained and (lost or download.file != ANY_FILE):
            yield Problem("keeps its version, but has another hash", quote=min(gained))
    # Tools replace weak hashes, and Yarn renews all its checksums with its cache.
    strong = old.keys() - _WEAK_ALGORITHMS
    if strong and strong.isdisjoint(new) and not all(algorithm.startswith("cache") for algorithm in new):
        yield Problem("keeps its version, but has another kind of hash", quote=download.hashes[0])


def _by_algorithm(hashes: Iterable[str]) -> dict[str, set[str]]:
    found = defaultdict(set)
    for digest in hashes:
        algorithm, value = _HASH.findall(digest)[0]
        found[algorithm].add(value)
    return found


def _has_hashes(entry: Entry) -> bool:
    return bool(entry.downloads) and all(download.hashes for download in entry.downloads)


def _urls(entry: Entry) -> list[str]:
    return [url for url in (entry.origin, *(download.url for download in entry.downloads)) if url]


def _host(url: str) -> str:
    return address_of(url).partition("/")[0].lower()


def _is_under(address: str, place: str) -> bool:
    """GitLab's archives have the project's path in the middle."""
    path = place.partition("/")[2]
    return address.lower().startswith((f"{place}/", f"{_host(place)}/api/v4/projects/{path}/"))


def _is_named(address: str, entry: Entry) -> bool:
    """The file's name starts with the package's name and version, however each is spelt."""
    words = re.split(r"[-_.]+", entry.name.rpartition("/")[2])
    found = re.match("[-_.]+".join(map(re.escape, words)) + r"-v?(\d.*)", address.rpartition("/")[2], re.IGNORECASE)
    named, locked = bounds(found[1]).low if found else None, bounds(entry.version).low
    return bool(named) and (not named or not locked or named.numbers == locked.numbers)


def _download_hosts(file: FileChange) -> Iterator[Finding]:
    """It reads the whole text, so it covers every format, and the fields that a parser passes over."""
    before = _hosts_in(file.old.data)
    gained = _hosts_in(file.new.data) - before
    if before <= _DEFAULT_HOSTS:  # After a private registry, the public one may serve a stranger's namesake.
        gained -= _DEFAULT_HOSTS
    if hosts := sorted(gained):
        more = f" and {len(hosts) - NAMED_HOSTS} more" if len(hosts) > NAMED_HOSTS else ""
        verb = "is new, and downloads" if file.status == "added" else "now downloads"
        place = in_head(file.path, _first_line(file.new.data, hosts[0]))
        yield Finding("download_host", place, f"{verb} from {', '.join(hosts[:NAMED_HOSTS])}{more}")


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
