"""Python's manifests and lockfiles."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import tomli

from differential.findings.packages.entries import (
    ANY_FILE,
    Download,
    Entry,
    Listing,
    brought,
    from_repository,
    source_of,
)

_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*\])?\s*+(?:@\s*(\S+).*|\(?([<>=!~][^;)]*).*|;.*)?")
_URL = re.compile(r"(?:-e\s+|--editable[\s=]+)?((?:git|hg|svn|bzr|https?)[+:]\S+).*")
_COMPILED = re.compile(r"#\s+via\b|generated (by|via) (pip-compile|uv)")
_VIA_THE_PROJECT = re.compile(r"\s-r\s|\((\S*/)?(pyproject\.toml|setup\.py|setup\.cfg)\b")
_INDEX = re.compile(r"^[ \t]*(?:-i|-f|--(?:extra-)?index-url|--find-links)[ =]*(\S+)", re.MULTILINE)


def _entry(name: str, version: str = "", direct: bool | None = True) -> Entry:
    version = "".join(version.split()) if "," in version or version.count(" ") == 1 else version.strip()
    version = re.sub(r"^===?(?=[^,]*$)|^\*$", "", version)
    return Entry(re.sub(r"[-_.]+", "-", name).lower(), version, "", name, direct)


def _requirement(text: str) -> Entry | None:
    """None for what names no package of another project, such as an option or a path."""
    if found := _URL.fullmatch(text):  # With no `egg`, its repository or file is all the name that it has.
        egg = re.search(r"[#&]egg=([\w.-]+)", found[1])
        last_part = source_of(found[1]).partition("@")[0].rpartition("/")[2]
        return from_repository(_entry(egg[1] if egg else re.split(r"-\d", last_part)[0]), found[1])
    found = _REQUIREMENT.fullmatch(text)
    if not found or found[1].endswith((".whl", ".tar.gz", ".zip")):
        return None
    name, url, version = found.groups("")
    if url and ("://" not in url or url.startswith("file:")):
        return None
    return from_repository(_entry(name, version), url.rstrip(";")) if url else _entry(name, version)


def requirements(text: str) -> Listing:
    """A file that pip-compile or uv wrote is a lockfile, whose `# via` comments say what is direct."""
    compiled, entries = bool(_COMPILED.search(text)), []
    indexes = (_INDEX.findall(text) if compiled else []) or [""]  # Of several, any may serve a package.
    for block in re.split(r"\n(?![ \t]+#)", text.replace("\\\n", " ")):
        line, *remarks = re.split(r"(?:^|\s)#", block, maxsplit=1)
        if entry := _requirement(re.split(r"\s--(?:hash|config)", line)[0].strip()):
            via = "".join(remarks) if compiled else ""
            entry = entry._replace(direct="via" not in via or bool(_VIA_THE_PROJECT.search(via)))
            entry = _with_hashes(entry, re.findall(r"--hash[= ]+(\S+)", line))
            entries += [entry] if entry.source else [entry._replace(origin=index) for index in indexes]
    return Listing("lockfile" if compiled else "manifest", entries)


def pyproject(text: str) -> Listing:
    document = tomli.loads(text)
    project, tool = document.get("project", {}), document.get("tool", {})
    poetry, uv, flit = tool.get("poetry", {}), tool.get("uv", {}), tool.get("flit", {}).get("metadata", {})
    lists = [
        project.get("dependencies", ()),
        *project.get("optional-dependencies", {}).values(),
        *document.get("dependency-groups", {}).values(),
        document.get("build-system", {}).get("requires", ()),
        flit.get("requires", ()),
        *flit.get("requires-extra", {}).values(),
        uv.get("dev-dependencies", ()),
        *tool.get("pdm", {}).get("dev-dependencies", {}).values(),
        *(env.get("dependencies", ()) for env in tool.get("hatch", {}).get("envs", {}).values()),
    ]
    tables = [poetry.get("dependencies", {}), poetry.get("dev-dependencies", {})]
    tables += (group.get("dependencies", {}) for group in poetry.get("group", {}).values())
    listed = (_requirement(item.strip()) for items in lists for item in items if isinstance(item, str))
    own = _entry(project.get("name") or poetry.get("name", ""), project.get("version") or poetry.get("version", ""))
    sources = {_entry(name).name: spec for name, spec in uv.get("sources", {}).items() if isinstance(spec, dict)}
    entries = [
        entry if entry.source else _with_source(entry, sources.get(entry.name, {}))
        for entry in (*filter(None, listed), *_in_tables(tables))
        if entry.name not in (own.name, "python") and not _is_local(sources.get(entry.name, {}))
    ]
    return Listing("manifest", entries, [own])


def pipfile(text: str) -> Listing:
    tables = (
        table for key, table in tomli.loads(text).items() if key not in ("source", "requires", "scripts", "pipenv")
    )
    return Listing("manifest", list(_in_tables(tables)))


def pipfile_lock(text: str) -> Listing:
    document, entries, members = json.loads(text), [], []
    indexes = {source.get("name"): source["url"] for source in document.pop("_meta").get("sources", ())}
    for name, spec in (item for table in document.values() for item in table.items()):
        if _is_local(spec):
            members.append(_entry(name))
        else:
            index = indexes.get(spec.get("index")) or next(iter(indexes.values()), "")
            entry = _entry(name, spec.get("version", ""), direct=None)._replace(origin=index)
            entries.append(_with_source(_with_hashes(entry, spec.get("hashes", ())), spec))
    return Listing("lockfile", entries, members)


def _in_tables(tables: Iterable[Mapping[str, Any]]) -> Iterator[Entry]:
    """As Poetry and Pipenv write them: each name has a range, a table, or a list of tables."""
    for name, specs in (item for table in tables for item in table.items()):
        for spec in specs if isinstance(specs, list) else [specs]:
            if isinstance(spec, str):
                yield _entry(name, spec)
            elif not _is_local(spec):
                yield _with_source(_entry(name, spec.get("version", "")), spec)


def _is_local(spec: Mapping[str, Any]) -> bool:
    is_folder = any(key in spec for key in ("path", "workspace", "editable", "virtual", "directory"))
    return (is_folder and not _repository(spec)) or spec.get("type") == "directory"


def _repository(spec: Mapping[str, Any]) -> str | None:
    """Or the URL of an archive. Poetry's "legacy" source is an index."""
    return spec.get("git") or spec.get("file") or (spec.get("url") if spec.get("type") != "legacy" else None)


def _with_source(entry: Entry, spec: Mapping[str, Any]) -> Entry:
    keys = ("resolved_reference", "commit-id", "revision", "rev", "ref", "tag", "branch")
    url = _repository(spec)
    return from_repository(entry, url, next((spec[key] for key in keys if key in spec), None)) if url else entry


def _with_hashes(entry: Entry, hashes: Iterable[str]) -> Entry:
    return entry._replace(downloads=(Download(tuple(hashes), file=ANY_FILE),)) if hashes else entry


def toml_lock(text: str) -> Listing:
    """uv.lock, poetry.lock, pdm.lock or pylock.toml. Only the first has the project's own requirements."""
    document = tomli.loads(text)
    entries: list[Entry] = []
    members: list[Entry] = []
    manifest = document.get("manifest", {})  # A script's requirements, or those of a workspace with no root project.
    groups = [manifest.get("requirements", ()), *manifest.get("dependency-groups", {}).values()]
    # Older releases of Poetry and PDM keep the files at the end, under "name" and "name version".
    files = {key.lower(): listed for key, listed in document.get("metadata", {}).get("files", {}).items()}
    for package in document.get("package") or document.get("packages", ()):
        source = package.get("source") or package.get("vcs") or package.get("archive") or package
        name, version = package["name"], package.get("version", "")
        listed = [*package.get("wheels", ()), *package.get("files", ()), package.get("sdist"), package.get("archive")]
        listed += files.get(f"{name} {version}".lower()) or files.get(name.lower(), ())
        index = source.get("registry") or source.get("url") or package.get("index", "")
        downloads = tuple(_download(file) for file in listed if file)
        entry = _with_source(_entry(name, version, direct=None)._replace(origin=index, downloads=downloads), source)
        entry = entry._replace(brings=brought(dependency=_needs(package)))
        (members if _is_local(source) else entries).append(entry)
        if "editable" in source.keys() - package.keys() or "virtual" in source:
            groups += (package.get("dependencies", ()), *package.get("optional-dependencies", {}).values())
            groups += package.get("dev-dependencies", {}).values()
    if wanted := {item["name"] for group in groups for item in group}:
        entries = [entry._replace(direct=entry.name in wanted) for entry in entries]
    return Listing("lockfile", entries, members)


def _needs(package: Mapping[str, Any]) -> Iterator[str]:
    """Poetry has a table by name, PDM a list of requirements, and uv a list of tables."""
    for need in package.get("dependencies", ()):
        yield _entry(need["name"] if isinstance(need, dict) else re.split(r"[^\w.-]", need)[0]).name


def _download(file: Mapping[str, Any]) -> Download:
    url = file.get("url") or file.get("path", "")
    hashes = [file["hash"]] if "hash" in file else [f"{kind}:{value}" for kind, value in file.get("hashes", {}).items()]
    return Download(tuple(hashes), url, file.get("file") or file.get("name") or url.rpartition("/")[2])
