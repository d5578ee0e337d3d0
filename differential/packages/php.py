"""composer.json and composer.lock."""

import json

from differential.packages.listing import Entry, Listing, source_of


def manifest(text: str) -> Listing:
    """A name with no vendor, such as `php` or `ext-json`, is part of the platform."""
    document = json.loads(text)
    entries = [
        Entry(name.lower(), wanted, spelling=name)
        for section in ("require", "require-dev")
        for name, wanted in (document.get(section) or {}).items()
        if "/" in name and wanted != "self.version"
    ]
    return Listing("manifest", entries)


def lockfile(text: str) -> Listing:
    document = json.loads(text)
    entries, members = [], []
    for package in (*document["packages"], *(document.get("packages-dev") or ())):
        name, version, origin = package["name"], package["version"], package.get("source") or {}
        if (package.get("dist") or {}).get("type") == "path":
            members.append(Entry(name.lower()))
        else:
            is_branch = version.startswith("dev-") or version.endswith("-dev")
            source = source_of(origin.get("url", ""), origin.get("reference")) if is_branch else ""
            entries.append(Entry(name.lower(), version, source, name, None))
    return Listing("lockfile", entries, members)
