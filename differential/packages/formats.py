"""The names of manifests and lockfiles, and the parser of each."""

import re
from importlib import import_module
from typing import NamedTuple

from differential.packages.listing import Listing
from differential.policy.generated import generator_glob
from differential.text import decode, legible


class Format(NamedTuple):
    ecosystem: str  # Also the name of the module that holds its parser.
    parser: str
    manifest: str = ""  # For a lockfile that may not say which packages are direct: the file beside it that does.

    def parse(self, data: bytes) -> Listing:
        text = decode(legible(data)).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        if marker := _CONFLICT.search("\n" + text):
            line = text.count("\n", 0, marker.start()) + 1
            raise ValueError(f"a merge conflict at line {line}")
        listing: Listing = getattr(import_module(f"differential.packages.{self.ecosystem}"), self.parser)(text)
        # This fails on what is not a string, and on half a surrogate pair, which JSON can spell but no plan can hold.
        for entry in (*listing.entries, *listing.members):
            "".join((entry.name, entry.version, entry.source, entry.spelling)).encode()
        return listing._replace(entries=[entry for entry in listing.entries if entry.name])


_CONFLICT = re.compile(r"\n<{7}[ \n]")

_BY_NAME = {
    "pyproject.toml": Format("python", "pyproject"),
    "Pipfile": Format("python", "pipfile"),
    "Pipfile.lock": Format("python", "pipfile_lock", "Pipfile"),
    "uv.lock": Format("python", "toml_lock", "pyproject.toml"),
    "poetry.lock": Format("python", "toml_lock", "pyproject.toml"),
    "pdm.lock": Format("python", "toml_lock", "pyproject.toml"),
    "package.json": Format("npm", "package_json"),
    "pnpm-workspace.yaml": Format("npm", "pnpm_catalogs"),
    "package-lock.json": Format("npm", "package_lock", "package.json"),
    "npm-shrinkwrap.json": Format("npm", "package_lock", "package.json"),
    "pnpm-lock.yaml": Format("npm", "pnpm_lock"),
    "yarn.lock": Format("npm", "yarn_lock", "package.json"),
    "Cargo.toml": Format("cargo", "manifest"),
    "Cargo.lock": Format("cargo", "lockfile"),
    "go.mod": Format("go", "go_mod"),
    "go.sum": Format("go", "go_sum"),
    "Gemfile": Format("ruby", "gemfile"),
    "gems.rb": Format("ruby", "gemfile"),
    "Gemfile.lock": Format("ruby", "lockfile"),
    "gems.locked": Format("ruby", "lockfile"),
    "composer.json": Format("php", "manifest"),
    "composer.lock": Format("php", "lockfile", "composer.json"),
}
_BY_PATTERN = (
    (r"(^|/)(([^/]*[-_.])?requirements([-_.][^/]*)?|requirements/[^/]+)\.(txt|in)$", Format("python", "requirements")),
    (r"(^|/)pylock(\.[^./]+)?\.toml$", Format("python", "toml_lock", "pyproject.toml")),
    (r"\.gemfile\.lock$", Format("ruby", "lockfile")),
    (r"\.gem(spec|file)$", Format("ruby", "gemfile")),
)
FORMATS = frozenset([*_BY_NAME.values(), *(format for _, format in _BY_PATTERN)])


def format_of(path: str) -> Format | None:
    """None too for the manifest of a package that is itself installed or vendored."""
    found = _BY_NAME.get(path.rpartition("/")[2])
    if not found and path.endswith((".txt", ".in", ".toml", ".gemspec", ".gemfile", ".lock")):
        found = next((format for pattern, format in _BY_PATTERN if re.search(pattern, path)), None)
    return found if found and not generator_glob(path) else None
