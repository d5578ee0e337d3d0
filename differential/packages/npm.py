"""package.json, and the lockfiles of npm, pnpm and Yarn."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from differential.packages.listing import Entry, Listing, source_of

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_LOCAL = ("workspace:", "file:", "link:", "portal:", "catalog:", "./", "../")
_NAMED = re.compile(r"(@?[^@]+)@(.*)")
_ROW = re.compile(r"""( *)("[^"]*"|'[^']*'|[^\s"'#].*?):(?: +(.*))?""")
_YARN_FIELD = re.compile(r'\n  "?(version|resolved|resolution)"?:? "?([^"\s]*)')
_FROM_GIT = re.compile(r"^git|\.git#|#commit=|//codeload\.")


def _required(name: str, wanted: str) -> Entry | None:
    """An alias, as in `"old-react": "npm:react@17"`, stands for the package that it names."""
    if wanted.startswith(_LOCAL):
        return None
    if wanted.startswith("npm:") and (alias := _NAMED.fullmatch(wanted[4:])):
        return Entry(alias[1], alias[2], spelling=name, ranges=(wanted,))
    if "/" in wanted:
        return Entry(name, source=source_of(wanted), ranges=(wanted,))
    return Entry(name, wanted, ranges=(wanted,))


def package_json(text: str) -> Listing:
    document = json.loads(text)
    entries = (_required(*item) for section in _SECTIONS for item in (document.get(section) or {}).items())
    globs = document.get("workspaces") or ()
    globs = globs.get("packages", ()) if isinstance(globs, dict) else globs
    own = Entry(str(document.get("name") or ""), str(document.get("version") or ""))
    return Listing("manifest", list(filter(None, entries)), [own], list(map(str, globs)))


def package_lock(text: str) -> Listing:
    document = json.loads(text)
    if "packages" not in document:
        return Listing("lockfile", list(_nested(document, None)))
    packages = document["packages"]
    own = {folder: package for folder, package in packages.items() if "node_modules/" not in folder}
    direct = {
        _installed(name, folder, packages)
        for folder, package in own.items()
        for section in _SECTIONS
        for name in package.get(section, ())
    }
    entries, members = [], []
    for folder, package in packages.items():
        name, url = folder.rpartition("node_modules/")[2], str(package.get("resolved", ""))
        if package.get("link"):
            members.append(Entry(name))
        elif folder not in own:
            source = source_of(url) if _FROM_GIT.search(url) else ""
            entries.append(Entry(package.get("name", name), package.get("version", ""), source, name, folder in direct))
    return Listing("lockfile", entries, members)


def _installed(name: str, folder: str, packages: Mapping[str, Any]) -> str:
    """Where Node finds a package from this folder."""
    while folder and f"{folder}/node_modules/{name}" not in packages:
        folder = folder.rpartition("/")[0]
    return f"{folder}/node_modules/{name}".removeprefix("/")


def _nested(package: Mapping[str, Any], direct: bool | None) -> Iterator[Entry]:
    """The first version of the format. Only a package at the top can be direct."""
    for name, inner in package.get("dependencies", {}).items():
        if entry := _required(name, inner.get("version", "")):
            yield entry._replace(direct=direct, ranges=())
        yield from _nested(inner, False)


def _rows(text: str) -> Iterator[tuple[list[str], str]]:
    """The keys that lead to each value, in YAML's block style. A YAML library takes seconds over a large lockfile."""
    keys: list[str] = []
    indents: list[int] = []
    for line in text.split("\n"):
        if found := _ROW.fullmatch(line.rstrip()):
            while indents and indents[-1] >= len(found[1]):
                del indents[-1], keys[-1]
            indents.append(len(found[1]))
            keys.append(found[2].strip("'\""))
            yield keys, (found[3] or "").partition(" #")[0].strip(" '\"")


def pnpm_catalogs(text: str) -> Listing:
    entries = (
        _required(keys[-1], value)
        for keys, value in _rows(text)
        if (keys[0], len(keys)) in (("catalog", 2), ("catalogs", 3))
    )
    return Listing("manifest", list(filter(None, entries)))


def pnpm_lock(text: str) -> Listing:
    if "lockfileVersion" not in text:
        raise ValueError("it has no lockfileVersion")
    slashed = bool(re.search(r"lockfileVersion: ['\"]?[345]\b", text))  # These have /name/1.0.0_peer for name@1.0.0.
    packages: dict[str, dict[str, str]] = {}
    wanted = set()
    for keys, value in _rows(text):
        if keys[0] == "packages":
            if len(keys) == 2:
                packages[keys[1]] = {}
            elif len(keys) == 3:
                packages[keys[1]][keys[2]] = value
        elif value:
            inside = keys[2:] if keys[0] == "importers" else keys
            if len(inside) > 1 and inside[0] in _SECTIONS and inside[2:] in ([], ["version"]):
                # The value is a version, or for an alias or a git source the whole key.
                wanted |= {_pnpm_key(value, slashed), _pnpm_key(f"/{inside[1]}{'@/'[slashed]}{value}", slashed)}
    entries = []
    for key, fields in packages.items():
        name, version = _pnpm_key(key, slashed)
        direct = (name, version) in wanted
        if key.startswith(_LOCAL) or version.startswith(_LOCAL):
            continue
        if "name" in fields or "/" in version:
            source = source_of(version if "/" in version else key)
            entries.append(Entry(fields.get("name", name), fields.get("version", ""), source, direct=direct))
        else:
            entries.append(Entry(name, version, direct=direct))
    return Listing("lockfile", entries)


def _pnpm_key(key: str, slashed: bool) -> tuple[str, str]:
    key = key.removeprefix("/").partition("(")[0]
    if slashed:
        name, _, version = key.rpartition("/")
        return name, version.partition("_")[0]
    found = _NAMED.fullmatch(key)
    return (found[1], found[2]) if found else (key, "")


def yarn_lock(text: str) -> Listing:
    """Both Yarn 1's own format and the YAML of later versions."""
    entries, members = [], []
    for block in re.split(r"\n(?=[^\s#])", "\n" + text)[1:]:
        head = block.partition("\n")[0].rstrip()
        if head == "__metadata:":
            continue
        fields = dict(_YARN_FIELD.findall(block))
        asked = [_NAMED.fullmatch(part.strip(' "')) for part in head.removesuffix(":").split(",")]
        if not head.endswith(":") or not asked[0] or "version" not in fields:
            raise ValueError("an entry has no name or no version")
        name, wanted = asked[0].groups()
        url = fields.get("resolved") or fields.get("resolution", "")[1:].partition("@")[2]
        if wanted.startswith(_LOCAL) or url.startswith(_LOCAL):
            members.append(Entry(name))
        elif not wanted.startswith("patch:"):  # What is patched has an entry of its own.
            ranges = tuple(form for found in asked if found for form in (found[2], found[2].removeprefix("npm:")))
            source = source_of(url) if _FROM_GIT.search(url) else ""
            real = _required(name, wanted) or Entry(name)
            entries.append(Entry(real.name, fields["version"], source, name, None, ranges))
    return Listing("lockfile", entries, members)
