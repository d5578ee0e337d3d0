"""Python's manifests and lockfiles."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import tomli

from differential.packages.listing import Entry, Listing, source_of

_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*+)\s*+(?:\[[^\]]*\])?\s*+(?:@\s*(\S+).*|\(?([<>=!~][^;)]*).*|;.*)?")
_URL = re.compile(r"(?:-e\s+|--editable[\s=]+)?((?:git|hg|svn|bzr|https?)[+:]\S+).*")
_COMPILED = re.compile(r"#\s+via\b|generated (by|via) (pip-compile|uv)")
_VIA_THE_PROJECT = re.compile(r"\s-r\s|\((\S*/)?(pyproject\.toml|setup\.py|setup\.cfg)\b")
# One row for each wheel is nine tenths of a lockfile, and says nothing that is needed here.
_WHEEL = re.compile(r'\n +\{ ?(?:url|file|name = "[^"\n]*\.whl", [\w-]+) = [^\n]*\},(?=\n)')


def _entry(name: str, version: str = "", source: str = "", direct: bool | None = True) -> Entry:
    version = "".join(version.split()) if "," in version or version.count(" ") == 1 else version.strip()
    version = re.sub(r"^===?(?=[^,]*$)|^\*$", "", version)
    return Entry(re.sub(r"[-_.]+", "-", name).lower(), version, source, name, direct)


def _requirement(text: str) -> Entry | None:
    """None for what names no package of another project, such as an option or a path."""
    if found := _URL.fullmatch(text):  # With no `egg`, its repository or file is all the name that it has.
        egg, source = re.search(r"[#&]egg=([\w.-]+)", found[1]), source_of(found[1])
        return _entry(
            egg[1] if egg else re.split(r"-\d", source.partition("@")[0].rpartition("/")[2])[0], source=source
        )
    found = _REQUIREMENT.fullmatch(text)
    if not found or found[1].endswith((".whl", ".tar.gz", ".zip")):
        return None
    name, url, version = found.groups("")
    if url and ("://" not in url or url.startswith("file:")):
        return None
    return _entry(name, version, source_of(url.rstrip(";")) if url else "")


def requirements(text: str) -> Listing:
    """A file that pip-compile or uv wrote is a lockfile, whose `# via` comments say what is direct."""
    compiled, entries = bool(_COMPILED.search(text)), []
    for block in re.split(r"\n(?![ \t]+#)", text.replace("\\\n", " ")):
        line, *remarks = re.split(r"(?:^|\s)#", block, maxsplit=1)
        if entry := _requirement(re.split(r"\s--(?:hash|config)", line)[0].strip()):
            via = "".join(remarks) if compiled else ""
            entries.append(entry._replace(direct="via" not in via or bool(_VIA_THE_PROJECT.search(via))))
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
        entry._replace(source=entry.source or _source(sources.get(entry.name, {})))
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
    tables = (table for key, table in json.loads(text).items() if key != "_meta")
    return Listing("lockfile", list(_in_tables(tables, direct=None)))


def _in_tables(tables: Iterable[Mapping[str, Any]], direct: bool | None = True) -> Iterator[Entry]:
    """As Poetry and Pipenv write them: each name has a range, a table, or a list of tables."""
    for name, specs in (item for table in tables for item in table.items()):
        for spec in specs if isinstance(specs, list) else [specs]:
            if isinstance(spec, str):
                yield _entry(name, spec, direct=direct)
            elif not _is_local(spec):
                yield _entry(name, spec.get("version", ""), _source(spec), direct)


def _is_local(spec: Mapping[str, Any]) -> bool:
    is_folder = any(key in spec for key in ("path", "workspace", "editable", "virtual", "directory"))
    return (is_folder and not _source(spec)) or spec.get("type") == "directory"


def _source(spec: Mapping[str, Any]) -> str:
    url = spec.get("git") or spec.get("file") or (spec.get("url") if spec.get("type") != "legacy" else None)
    keys = ("resolved_reference", "commit-id", "revision", "rev", "ref", "tag", "branch")
    return source_of(url, next((spec[key] for key in keys if key in spec), None)) if url else ""


def toml_lock(text: str) -> Listing:
    """uv.lock, poetry.lock, pdm.lock or pylock.toml. Only the first has the project's own requirements."""
    document = tomli.loads(_WHEEL.sub("\n", text))
    entries: list[Entry] = []
    members: list[Entry] = []
    wanted = set()
    for package in document.get("package") or document.get("packages", ()):
        source = package.get("source") or package.get("vcs") or package.get("archive") or package
        entry = _entry(package["name"], package.get("version", ""), _source(source), None)
        (members if _is_local(source) else entries).append(entry)
        if "editable" in source.keys() - package.keys() or "virtual" in source:
            groups = (*package.get("optional-dependencies", {}).values(), *package.get("dev-dependencies", {}).values())
            wanted |= {item["name"] for group in (package.get("dependencies", ()), *groups) for item in group}
    if wanted:
        groups = document.get("manifest", {}).get("dependency-groups", {}).values()
        wanted |= {item["name"] for group in groups for item in group}
        entries = [entry._replace(direct=entry.name in wanted) for entry in entries]
    return Listing("lockfile", entries, members)
