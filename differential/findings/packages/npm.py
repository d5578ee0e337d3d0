"""package.json, and the lockfiles of npm, pnpm, Yarn and Bun."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from differential.findings.packages.entries import Download, Entry, Listing, brought, from_repository, source_of

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_LOCAL = ("workspace:", "file:", "link:", "portal:", "catalog:", "./", "../")
_NAMED = re.compile(r"(@?[^@]+)@(.*)")
_ROW = re.compile(r"""( *)("[^"]*"|'[^']*'|[^\s"'#].*?):(?: +(.*))?""")
_TEXT = re.compile(r"([ \t]*)[^\s#\]}-]")
_LONG_KEY = re.compile(r"^( *)\? (.*?) *\n *:", re.MULTILINE)  # YAML's form for a key of over 1,024 characters.
_FLOW_FIELD = re.compile(r"""(\w+)["']? *: +["']?([^,}"']*)""")
_YARN_FIELD = re.compile(r'\n  "?(version|resolved|resolution|integrity|checksum|cacheKey)"? *:? *"?([^"\n]*[^"\s])')
_YARN_STRAY_LINE = re.compile(r'\n ++(?!#|("[^"\n]*"|\S+)(:( .*)?| +("[^"\n]*"|\S+)) *$)\S', re.MULTILINE)
_YARN_NEEDS = re.compile(r"\n  (?:dependencies|optionalDependencies): *((?:\n    .*)+)")
_YARN_KEY = re.compile(r'\n    "?([^\s":]+)')
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[\]}])')
_FROM_GIT = re.compile(r"^git|^ssh:|\.git#|#commit=|//codeload\.")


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


def _fetched(entry: Entry, url: str, integrity: str = "") -> Entry:
    """The entry with its download. A registry's URL is that of its tarballs, up to the package's name."""
    if _FROM_GIT.search(url):
        return from_repository(entry, url)
    url, _, sha1 = url.partition("#")
    hashes = [*integrity.split(), f"sha1hex:{sha1}"] if sha1 else integrity.split()
    entry = entry._replace(downloads=(Download(tuple(hashes), url),))
    if entry.source:
        return entry._replace(origin=url)
    registry, name, _ = unquote(url, errors="replace").partition(f"/{entry.name}/")
    return entry._replace(origin=registry if name else url.rpartition("/")[0])


def _brought(package: Mapping[str, Any]) -> frozenset[str]:
    commands = package.get("bin", {})
    files = commands.items() if isinstance(commands, dict) else [("", commands)]
    return brought(
        dependency=[*package.get("dependencies", ()), *package.get("optionalDependencies", ())],
        command=[f"{name} ({posixpath.normpath(file)})".strip() for name, file in files],
    )


def package_lock(text: str) -> Listing:
    document = json.loads(text)
    if "packages" not in document:
        top = document.get("dependencies", {})
        linked = [Entry(name) for name, package in top.items() if package.get("version", "").startswith(_LOCAL)]
        return Listing("lockfile", list(_nested(document, None)), linked)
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
        name = folder.rpartition("node_modules/")[2]
        if package.get("link"):
            members.append(Entry(name))
        elif folder not in own:
            entry = Entry(package.get("name", name), package.get("version", ""), "", name, folder in direct)
            has_script = bool(package.get("hasInstallScript"))
            entry = entry._replace(installed_as=name, has_script=has_script, brings=_brought(package))
            entries.append(_fetched(entry, package.get("resolved") or "", package.get("integrity", "")))
    # The format's second version has everything again for npm 6, which installs what that copy says.
    known = {(entry.name, entry.source or entry.downloads) for entry in entries}
    entries += (
        entry for entry in _nested(document, False) if (entry.name, entry.source or entry.downloads) not in known
    )
    return Listing("lockfile", entries, members)


def _installed(name: str, folder: str, packages: Mapping[str, Any]) -> str:
    """Where Node finds a package from this folder."""
    while folder and f"{folder}/node_modules/{name}" not in packages:
        folder = folder.rpartition("/")[0]
    return f"{folder}/node_modules/{name}".removeprefix("/")


def _nested(package: Mapping[str, Any], direct: bool | None) -> Iterator[Entry]:
    """The first version of the format. Only a package at the top can be direct."""
    for name, inner in package.get("dependencies", {}).items():
        version = inner.get("version", "")
        if entry := _required(name, version):
            url = version if entry.source else inner.get("resolved") or ""
            yield _fetched(entry._replace(direct=direct, ranges=(), installed_as=name), url, inner.get("integrity", ""))
        yield from _nested(inner, False)


def _without_long_keys(text: str) -> str:
    return _LONG_KEY.sub(r"\1\2:\n\1 ", text) if "? " in text else text


def _rows(text: str) -> Iterator[tuple[list[str], str]]:
    """The keys that lead to each value, in YAML's block style. A YAML library takes seconds over a large lockfile."""
    keys: list[str] = []
    indents: list[int] = []
    for number, line in enumerate(_without_long_keys(text).split("\n"), 1):
        if found := _ROW.fullmatch(line.rstrip()):
            while indents and indents[-1] >= len(found[1]):
                del indents[-1], keys[-1]
            indents.append(len(found[1]))
            keys.append(found[2].strip("'\""))
            yield keys, (found[3] or "").partition(" #")[0].strip(" '\"")
        # Other text is a value that is indented below its key, or part of an author's message.
        elif (stray := _TEXT.match(line)) and len(stray[1]) <= max(indents, default=0) and "deprecated" not in keys:
            raise ValueError(f"line {number} is not a key and its value")


def pnpm_catalogs(text: str) -> Listing:
    entries = (
        _required(keys[-1], value)
        for keys, value in _rows(text)
        if (keys[0], len(keys)) in (("catalog", 2), ("catalogs", 3))
    )
    return Listing("manifest", list(filter(None, entries)))


def pnpm_lock(text: str) -> Listing:
    if not (format_version := re.search(r"^lockfileVersion: ['\"]?(\d+)", text, re.MULTILINE)):
        raise ValueError("it has no lockfileVersion")
    slashed = format_version[1] in ("3", "4", "5")  # These have /name/1.0.0_peer for name@1.0.0.
    tells_scripts = slashed or format_version[1] == "6"
    packages: dict[str, dict[str, str]] = {}
    wanted, aliases, members = set(), {}, []
    needs: dict[tuple[str, str], set[str]] = defaultdict(set)
    peers: dict[tuple[str, str], set[str]] = defaultdict(set)  # They are listed among the needs as they come and go.
    for keys, value in _rows(text):
        if keys[-1] == "version":
            keys = keys[:-1] if len(keys) > 2 and keys[-3] in _SECTIONS else keys
        if len(keys) > 1 and keys[-2] in _SECTIONS:
            # The value is a version, or for an alias or a git source the whole key.
            if value and not value[0].isdigit():
                aliases[_pnpm_key(value, slashed)] = keys[-1]
            if value.startswith(_LOCAL):
                members.append(Entry(keys[-1]))
            if keys[0] in ("packages", "snapshots"):
                (peers if keys[-2] == "peerDependencies" else needs)[_pnpm_key(keys[1], slashed)].add(keys[-1])
            elif value:
                own_key = f"/{keys[-1]}/{value}" if slashed else f"{keys[-1]}@{value}"
                wanted |= {_pnpm_key(value, slashed), _pnpm_key(own_key, slashed)}
        elif keys[0] == "packages" and keys[2:3] == ["peerDependenciesMeta"]:
            peers[_pnpm_key(keys[1], slashed)].update(keys[3:4])
        elif keys[0] == "packages" and len(keys) > 1:
            fields = packages.setdefault(keys[1], {})
            if len(keys) == 3 or "resolution" in keys:
                fields[keys[-1]] = value
            if "resolution" in keys or len(keys) == 2:
                fields.update(_FLOW_FIELD.findall(value))
    entries = []
    for key, fields in packages.items():
        name, version = _pnpm_key(key, slashed)
        if key.startswith(_LOCAL) or version.startswith(_LOCAL):
            continue
        entry = Entry(name, version, direct=(name, version) in wanted, installed_as=aliases.get((name, version), name))
        entry = entry._replace(brings=brought(dependency=needs[name, version] - peers[name, version]))
        if "name" in fields or "/" in version:
            source = source_of(version if "/" in version else key)
            entry = entry._replace(name=fields.get("name", name), version=fields.get("version", ""), source=source)
        url = f"git+{fields['repo']}#{fields.get('commit', '')}" if "repo" in fields else fields.get("tarball", "")
        entry = _fetched(entry, url.replace("git+git", "git", 1), fields.get("integrity", ""))
        entries.append(entry._replace(has_script="requiresBuild" in fields if tells_scripts else None))
    return Listing("lockfile", entries, members)


def _pnpm_key(key: str, slashed: bool) -> tuple[str, str]:
    key = key.removeprefix("/").partition("(")[0]
    if slashed:
        name, _, version = key.rpartition("/")
        return name, version.partition("_")[0]
    found = _NAMED.fullmatch(key)
    return (found[1], found[2]) if found else (key, "")


def yarn_lock(text: str) -> Listing:
    """Both Yarn 1's own format and the YAML of later versions."""
    entries, members, patched, cache_key = [], [], [], ""
    for block in re.split(r"\n(?=[^\s#])", "\n" + _without_long_keys(text))[1:]:
        head, fields = block.partition("\n")[0].rstrip(), dict(_YARN_FIELD.findall(block))
        if head == "__metadata:":
            cache_key = fields.get("cacheKey", "")
            continue
        parts = (_NAMED.fullmatch(part.strip(' "')) for part in head.removesuffix(":").split(","))
        asked = [(found[1], found[2]) for found in parts if found]
        if not head.endswith(":") or not asked or "version" not in fields:
            raise ValueError("an entry has no name or no version")
        if _YARN_STRAY_LINE.search(block):
            raise ValueError("a line is not a key and its value")
        url = fields.get("resolved") or _yarn_url(fields.get("resolution", ""))
        # A checksum is of the archive in Yarn's cache, so all change when the cache's format does.
        checksum = f"cache{cache_key}:{fields['checksum'].rpartition('/')[2]}" if "checksum" in fields else ""
        # Later versions add node-gyp to what looks like native code.
        brings = brought(dependency=set(_YARN_KEY.findall("".join(_YARN_NEEDS.findall(block)))) - {"node-gyp"})
        for name, wanted in dict(reversed(asked)).items():
            if url.startswith(_LOCAL) or (wanted.startswith(_LOCAL) and "://" not in url):
                members.append(Entry(name))
                continue
            ranges = tuple(form for _, each in asked for form in (each, each.removeprefix("npm:")))
            real = _required(name, wanted) or Entry(name)
            entry = Entry(real.name, fields["version"], "", name, None, ranges, installed_as=name, brings=brings)
            if wanted.startswith("patch:"):
                patched.append(_fetched(entry, url))
            else:
                entry = entry._replace(source=source_of(url) if real.source else "")
                entries.append(_fetched(entry, url, fields.get("integrity", checksum)))
    # What is patched should have an entry of its own.
    known = {(entry.installed_as, download.url) for entry in entries for download in entry.downloads}
    entries += (
        entry for entry in patched if entry.downloads[0].url and (entry.name, entry.downloads[0].url) not in known
    )
    return Listing("lockfile", entries, members)


def _yarn_url(resolution: str) -> str:
    """Where later versions of Yarn fetch this from. Without a host, it is in the project's registry."""
    if not (found := _NAMED.fullmatch(resolution)):
        return ""
    name, reference = found.groups()
    if reference.startswith("patch:"):
        return _yarn_url(unquote(reference.removeprefix("patch:").partition("#")[0]))
    if not reference.startswith("npm:"):
        return reference
    version, _, options = reference.removeprefix("npm:").partition("::")
    if archive := re.search(r"__archiveUrl=([^&]*)", options):
        return unquote(archive[1])
    return f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"


def bun_lock(text: str) -> Listing:
    """JSON with trailing commas. A package's key is its name, after those of any packages that it is nested in."""
    document = json.loads(_STRING_OR_LAST_COMMA.sub(r"\1", text))
    packages, trusted = document.get("packages", {}), document.get("trustedDependencies", ())
    direct = set()
    for folder, workspace in document["workspaces"].items():
        for name in (name for section in _SECTIONS for name in workspace.get(section, ())):
            nested = f"{workspace.get('name')}/{name}"
            direct.add(nested if folder and nested in packages else name)
    entries, members = [], []
    for key, (resolution, *rest) in packages.items():
        at = resolution.index("@", 1)
        name, version = resolution[:at], resolution[at + 1 :]
        if version.startswith((*_LOCAL, "root:")):
            members.append(Entry(name))
            continue
        alias = re.findall(r"(?:@[^/]+/)?[^/]+", key)[-1]
        entry = Entry(name, direct=key in direct, installed_as=alias, has_script=name in trusted)
        entry = entry._replace(brings=_brought(next((part for part in rest if isinstance(part, dict)), {})))
        if isinstance(rest[0], str):  # From a registry: its URL if not the default, its needs, and its hash.
            entries.append(_fetched(entry._replace(version=version), rest[0], "".join(rest[2:])))
        else:
            entries.append(_fetched(entry._replace(source=source_of(version)), version, "".join(rest[1:])))
    return Listing("lockfile", entries, members)
