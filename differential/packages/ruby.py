"""Gemfiles, gemspecs and Gemfile.lock."""

import re

from differential.packages.listing import Entry, Listing, source_of

_CALL = re.compile(
    r"""^[ \t]*(?:gem|\w+\.add_(?:runtime_|development_)?dependency)[ (]+(?:["']|%q<)([\w.-]+)["'>]"""
    r"""((?:.*,\n){0,9}.*)""",
    re.MULTILINE,
)
_RANGE = re.compile(r"""[,\[]\s*["']([<>=~! ]*\d[\w.]*)["']""")
_OPTION = re.compile(r"""\b(path|git|github|ref|tag|branch)(?::|\s*=>)\s*["']([^"']*)""")
_SPEC = re.compile(r"^( +)([\w.-]+)(?: \(([^)\n]*)\))?!? *$", re.MULTILINE)


def gemfile(text: str) -> Listing:
    """These files are programs, and are not run: only literal names and ranges count."""
    entries = []
    for name, rest in _CALL.findall(re.sub(r"(^|[ \t])#(?!\{).*", "", text, flags=re.MULTILINE)):
        options = dict(_OPTION.findall(rest))
        if "path" not in options:
            url = options.get("git") or options.get("github")
            source = source_of(url, options.get("ref") or options.get("tag") or options.get("branch")) if url else ""
            entries.append(Entry(name, ", ".join(_RANGE.findall(rest)), source))
    return Listing("manifest", entries)


def lockfile(text: str) -> Listing:
    sections = [section.partition("\n")[::2] for section in re.split(r"\n(?=\S)", text)]
    if not any(title.strip() == "DEPENDENCIES" for title, _ in sections):
        raise ValueError("it has no DEPENDENCIES section")
    entries, members, wanted = [], [], set()
    for title, body in ((title.strip(), body) for title, body in sections):
        fields = dict(re.findall(r"^  (remote|revision): (.*)", body, re.MULTILINE))
        source = source_of(fields.get("remote", ""), fields.get("revision")) if title == "GIT" else ""
        for indent, name, version in _SPEC.findall(body):
            if title == "DEPENDENCIES" or (title == "PATH" and len(indent) > 4):
                wanted.add(name)
            elif title == "PATH":
                members.append(Entry(name))
            elif title in ("GEM", "GIT") and len(indent) == 4:
                entries.append(Entry(name, version.partition("-")[0], source))  # A platform follows the hyphen.
    return Listing("lockfile", [entry._replace(direct=entry.name in wanted) for entry in entries], members)
