"""Cargo.toml and Cargo.lock."""

import tomli

from differential.packages.listing import Entry, Listing, source_of

_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")


def manifest(text: str) -> Listing:
    document, entries = tomli.loads(text), []
    holders = (document, document.get("workspace", {}), *document.get("target", {}).values())
    for name, spec in (item for holder in holders for key in _SECTIONS for item in holder.get(key, {}).items()):
        if isinstance(spec, str):
            entries.append(Entry(name, spec))
        elif "path" not in spec and "workspace" not in spec:
            revision = spec.get("rev") or spec.get("tag") or spec.get("branch")
            source = source_of(spec["git"], revision) if "git" in spec else ""
            entries.append(Entry(spec.get("package", name), spec.get("version", ""), source, name))
    return Listing("manifest", entries)


def lockfile(text: str) -> Listing:
    """A crate with no source is the project's own. It names a dependency's version only where there are several."""
    document = tomli.loads(text)
    crates = document.get("package", [])
    own = [document.get("root", {}), *(crate for crate in crates if "source" not in crate)]
    wanted = {tuple(item.split()[:2]) for crate in own for item in crate.get("dependencies", ())}
    entries = [
        Entry(
            crate["name"],
            crate["version"],
            source_of(crate["source"]) if crate["source"].startswith("git+") else "",
            direct=not wanted.isdisjoint([(crate["name"],), (crate["name"], crate["version"])]),
        )
        for crate in crates
        if "source" in crate
    ]
    return Listing("lockfile", entries)
