"""What a parser finds in a manifest or lockfile, and what the URLs in it say."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from differential.text import lazy

# A manifest gives ranges, and a lockfile the versions in use. Checksums may be of versions that nothing uses.
Kind = Literal["manifest", "lockfile", "checksums"]

ANY_FILE = "*"  # Some formats list the hashes of a release's files, and do not say which is of which.
SHORT_COMMIT = 7  # As git abbreviates it.

_SCHEME_AND_LOGIN = lazy(r"^([\w+]+://([^/]*@)?|git@)")
_COMMIT = lazy(r"\b[\da-f]{40}\b")
# GitHub serves one repository under several names.
_GITHUB = lazy(r"(?:github:|(?:codeload\.github\.com|api\.github\.com/repos)/)([^/]+/[^/]+)(.*)")
_DEFAULT_REGISTRIES = frozenset(
    """
    registry.npmjs.org registry.yarnpkg.com pypi.org/simple pypi.python.org/simple rubygems.org index.crates.io
    github.com/rust-lang/crates.io-index registry.terraform.io registry.opentofu.org
    """.split()  # noqa: SIM905
)


class Download(NamedTuple):
    hashes: tuple[str, ...] = ()  # Each starts with its algorithm, as in "sha256:00" or "sha512-AA".
    url: str = ""
    file: str = ""  # Which of the release's files it is, where there are several.


class Entry(NamedTuple):
    name: str  # As its registry compares names.
    version: str = ""  # Or a range. Empty where any will do.
    source: str = ""  # Its place and revision in words, if it is not a release from a registry.
    spelling: str = ""  # The name as this file has it, if that differs.
    direct: bool | None = True  # None where only the manifest can say.
    ranges: tuple[str, ...] = ()  # Those that resolve to it, if the lockfile says.
    origin: str = ""  # The URL of its registry or repository. Empty for the default registry.
    downloads: tuple[Download, ...] = ()
    installed_as: str = ""  # The name that code knows it by, where another package could take that name.
    has_script: bool | None = None  # It runs code when it is installed. None where the format does not say.
    brings: frozenset[str] | None = None  # Such as "the dependency a" and "the command b". None where it does not say.

    @property
    def words(self) -> str:
        return f"{self.version} from {self.source}" if self.version and self.source else self.version or self.source


def brought(**kinds: Iterable[str]) -> frozenset[str]:
    """For `Entry.brings`: what a release says of itself, and an installer believes without looking."""
    return frozenset(f"the {kind} {name}" for kind, names in kinds.items() for name in names)


class Listing(NamedTuple):
    kind: Kind
    entries: Sequence[Entry] = ()
    members: Sequence[Entry] = ()  # The project's own packages.
    workspaces: Sequence[str] = ()  # Globs for the folders of further manifests.


def source_of(url: str, revision: str | None = None) -> str:
    """Such as "github.com/pallets/click@1a2b3c4". Credentials and queries are left out."""
    url, _, fragment = url.partition("#")
    place, pinned = _SCHEME_AND_LOGIN.sub("", url).partition("?")[0], ""
    if "/@" not in place:
        place, _, pinned = place.partition("@")
    revision = revision or pinned or re.sub(r"^commit=|^(egg|subdirectory|sha\d+)=.*", "", fragment)
    if re.fullmatch(r"[\da-f]{20,}", revision):
        revision = revision[:SHORT_COMMIT]
    place = place.removesuffix(".git")
    return f"{place}@{revision}" if revision else place


def from_repository(entry: Entry, url: str, revision: str | None = None) -> Entry:
    """The entry, as taken from a repository or an archive instead of a registry."""
    commits = _COMMIT.findall(revision or url)[-1:]
    downloads = entry.downloads or (Download(tuple(f"commit:{commit}" for commit in commits)),)
    return entry._replace(source=source_of(url, revision), origin=url, downloads=downloads)


def address_of(url: str) -> str:
    """Its host and path. Node takes a backslash for a slash, which can turn what looks like a login into the host."""
    url = url.replace("\\", "/").partition("#")[0].partition("?")[0]
    address = unquote(_SCHEME_AND_LOGIN.sub("", url), errors="replace")
    if found := _GITHUB.fullmatch(address):
        return f"github.com/{found[1]}{found[2]}"
    return address.replace("registry.yarnpkg.com/", "registry.npmjs.org/", 1)


def place_of(origin: str) -> str:
    """One spelling of a registry or a repository, without a revision. Empty for a default registry."""
    place = re.sub(r"^([\w.-]+):(?!\d+/)(?=.*/)", r"\1/", address_of(origin).lower())  # As in git@host:owner/name.
    place = re.sub(r"(?<!/)@[^/]*$|/(tar\.gz|zipball|tarball)/[^/]*$", "", place).rstrip("/").removesuffix(".git")
    return "" if place in _DEFAULT_REGISTRIES else place


def is_unencrypted(url: str) -> bool:
    return bool(re.match(r"(\w+\+)?(http|git|ftp)://", url, re.IGNORECASE))
