"""The names of manifests and lockfiles, and the parser of each."""

import re
from importlib import import_module
from typing import NamedTuple
from weakref import WeakKeyDictionary

from differential.findings.packages.entries import Listing
from differential.model.change import Version
from differential.text import decode, lazy, legible


class FileFormat(NamedTuple):
    ecosystem: str
    parser: str  # Its module and function. Most changes need none, so it is imported on first use.
    manifest: str = ""  # For a lockfile that may not say which packages are direct: the file beside it that does.


# Keys are names, or else globs whose `*` is the start of a name.
_MANIFESTS = {
    "pyproject.toml": FileFormat("python", "python.pyproject"),
    "Pipfile": FileFormat("python", "python.pipfile"),
    "package.json": FileFormat("npm", "npm.package_json"),
    "pnpm-workspace.yaml": FileFormat("npm", "npm.pnpm_catalogs"),
    "Cargo.toml": FileFormat("cargo", "others.cargo_toml"),
    "go.mod": FileFormat("go", "others.go_mod"),
    "Gemfile": FileFormat("ruby", "others.gemfile"),
    "gems.rb": FileFormat("ruby", "others.gemfile"),
    "*.gemfile": FileFormat("ruby", "others.gemfile"),
    "*.gemspec": FileFormat("ruby", "others.gemfile"),
    "composer.json": FileFormat("php", "others.composer_json"),
}
_LOCKFILES = {
    "Pipfile.lock": FileFormat("python", "python.pipfile_lock", "Pipfile"),
    "uv.lock": FileFormat("python", "python.toml_lock", "pyproject.toml"),
    "*.py.lock": FileFormat("python", "python.toml_lock"),
    "poetry.lock": FileFormat("python", "python.toml_lock", "pyproject.toml"),
    "pdm.lock": FileFormat("python", "python.toml_lock", "pyproject.toml"),
    "pylock.toml": FileFormat("python", "python.toml_lock", "pyproject.toml"),
    "package-lock.json": FileFormat("npm", "npm.package_lock", "package.json"),
    "npm-shrinkwrap.json": FileFormat("npm", "npm.package_lock", "package.json"),
    "pnpm-lock.yaml": FileFormat("npm", "npm.pnpm_lock"),
    "yarn.lock": FileFormat("npm", "npm.yarn_lock", "package.json"),
    "bun.lock": FileFormat("npm", "npm.bun_lock"),
    "Cargo.lock": FileFormat("cargo", "others.cargo_lock"),
    "go.sum": FileFormat("go", "others.go_sum"),
    "go.work.sum": FileFormat("go", "others.go_sum"),
    "Gemfile.lock": FileFormat("ruby", "others.gemfile_lock"),
    "gems.locked": FileFormat("ruby", "others.gemfile_lock"),
    "*.gemfile.lock": FileFormat("ruby", "others.gemfile_lock"),
    "composer.lock": FileFormat("php", "others.composer_lock", "composer.json"),
    "packages.lock.json": FileFormat("nuget", "others.nuget_lock"),
    "Package.resolved": FileFormat("swift", "others.swift_resolved"),
    "gradle.lockfile": FileFormat("gradle", "others.gradle_lockfile"),
    "buildscript-gradle.lockfile": FileFormat("gradle", "others.gradle_lockfile"),
    "settings-gradle.lockfile": FileFormat("gradle", "others.gradle_lockfile"),
    ".terraform.lock.hcl": FileFormat("terraform", "others.terraform_lock"),
}
_UNPARSED_LOCKFILES = frozenset(
    """
    bun.lockb deno.lock pixi.lock Gopkg.lock glide.lock mix.lock rebar.lock pubspec.lock Podfile.lock paket.lock
    MODULE.bazel.lock conan.lock flake.lock Chart.lock renv.lock Cartfile.resolved Berksfile.lock maven_install.json
    Brewfile.lock.json conda-lock.yml cabal.project.freeze stack.yaml.lock shard.lock cpanfile.snapshot devbox.lock
    devenv.lock mise.lock buf.lock jsonnetfile.lock.json devcontainer-lock.json symfony.lock
    """.split()  # noqa: SIM905
)
_REQUIREMENTS = FileFormat("python", "python.requirements")
FORMATS = frozenset([*_MANIFESTS.values(), *_LOCKFILES.values(), _REQUIREMENTS])

_ENDINGS = tuple(key[1:] for key in (*_MANIFESTS, *_LOCKFILES) if key.startswith("*"))
_NAMED_PYLOCK = lazy(r"pylock\.[^.]+\.toml")
_REQUIREMENTS_PATH = lazy(r"(^|/)(([^/]*[-_.])?requirements([-_.][^/]*)?|requirements/[^/]+)\.(txt|in)$")
# Deeper down, `vendor` is as likely to be a shop's own code, so there it counts only in Go's layout or among static
# files.
_INSTALLED_FOLDER = lazy(
    r"\Avendor/|.*?(\A|/)(node_modules/|(assets|static|public)/vendor/|vendor/(?=modules\.txt\Z|[\w-]+(\.[\w-]+)+/))",
    re.DOTALL,
)
_CONFLICT = lazy(r"\n<{7}[ \n]")

# A parser takes the shape of its format for granted, and these are how it finds that a file has another.
_MISSHAPEN = (TypeError, AttributeError, LookupError, RecursionError, UnicodeError)
# A lockfile is parsed to decide whether it is folded, and is needed again for its packages.
_LISTINGS: WeakKeyDictionary[Version, Listing] = WeakKeyDictionary()


def _key(path: str) -> str:
    name = path.rpartition("/")[2]
    if name.endswith(_ENDINGS):
        return "*" + next(ending for ending in _ENDINGS if name.endswith(ending))
    return "pylock.toml" if name.startswith("pylock.") and _NAMED_PYLOCK.fullmatch(name) else name


def is_lockfile(path: str) -> bool:
    key = _key(path)
    return key in _LOCKFILES or key in _UNPARSED_LOCKFILES


def is_pinned_requirements(path: str) -> bool:
    """If it is generated, it is a lockfile in all but name."""
    return path.endswith(".txt") and ("requirements" in path or "constraints" in path)


def installed_folder(path: str) -> str | None:
    """The folder of installed or vendored packages that this lies in, with its last slash."""
    found = _INSTALLED_FOLDER.match(path)
    return found[0] if found else None


def format_of(path: str) -> FileFormat | None:
    """None too for the manifest of a package that is itself installed or vendored."""
    key = _key(path)
    found = _MANIFESTS.get(key) or _LOCKFILES.get(key)
    if not found and path.endswith((".txt", ".in")) and _REQUIREMENTS_PATH.search(path):
        found = _REQUIREMENTS
    return found if found and not installed_folder(path) else None


def parse(version: Version) -> Listing | None:
    """None for an empty file, or one of no known format. Raises ValueError if it is not laid out as its format is."""
    format = format_of(version.path)
    if not format or not version.data.strip():
        return None
    if version not in _LISTINGS:
        try:
            _LISTINGS[version] = _parse(format, version.data)
        except _MISSHAPEN as error:
            raise ValueError("it is not laid out as this format is") from error
    return _LISTINGS[version]


def try_parse(version: Version) -> Listing | None:
    try:
        return parse(version)
    except ValueError:
        return None


def _parse(format: FileFormat, data: bytes) -> Listing:
    text = decode(legible(data)).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if marker := _CONFLICT.search("\n" + text):
        line = text.count("\n", 0, marker.start()) + 1
        raise ValueError(f"a merge conflict at line {line}")
    module, _, function = format.parser.partition(".")
    listing: Listing = getattr(import_module(f"differential.findings.packages.{module}"), function)(text)
    # This fails on what is not a string, and on half a surrogate pair, which JSON can spell but no plan can hold.
    for entry in (*listing.entries, *listing.members):
        "".join((entry.name, entry.version, entry.source, entry.spelling, entry.origin, entry.installed_as)).encode()
        "".join(entry.brings or ()).encode()
        for download in entry.downloads:
            "".join((*download.hashes, download.url, download.file)).encode()
    return listing._replace(entries=[entry for entry in listing.entries if entry.name])
