"""What the URL of a registry, a repository or a download says."""

import re
from urllib.parse import unquote

from differential.findings.packages.formats import Download, Entry

SHORT_COMMIT = 7  # As git abbreviates it.

_SCHEME_AND_LOGIN = re.compile(r"^([\w+]+://([^/]*@)?|git@)")
_COMMIT = re.compile(r"\b[\da-f]{40}\b")
# GitHub serves one repository under several names.
_GITHUB = re.compile(r"(?:github:|(?:codeload\.github\.com|api\.github\.com/repos)/)([^/]+/[^/]+)(.*)")
_DEFAULT_REGISTRIES = frozenset(
    """
    registry.npmjs.org registry.yarnpkg.com pypi.org/simple pypi.python.org/simple rubygems.org index.crates.io
    github.com/rust-lang/crates.io-index registry.terraform.io registry.opentofu.org
    """.split()  # noqa: SIM905
)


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
