"""The parsers of Cargo, Go, Ruby, PHP, NuGet, Swift, Gradle and Terraform. Each is short."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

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

_CARGO_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")

_GO_MAJOR_SUFFIX = re.compile(r"/v([2-9]|[1-9]\d+)$|^(gopkg\.in/.*)\.v\d+$")
_GO_SUM = re.compile(r"(\S+)\s+(v[^\s/]+)(/go\.mod)?\s+(h\d+:\S+)")

_GEM_CALL = re.compile(
    r"""^[ \t]*(?:gem|\w+\.add_(?:runtime_|development_)?dependency)[ (]+(?:["']|%q<)([\w.-]+)["'>]"""
    r"""((?:.*,\n){0,9}.*)""",
    re.MULTILINE,
)
_GEM_RANGE = re.compile(r"""[,\[]\s*["']([<>=~! ]*\d[\w.]*)["']""")
_GEM_OPTION = re.compile(r"""\b(path|git|github|ref|tag|branch)(?::|\s*=>)\s*["']([^"']*)""")
_GEM_SPEC = re.compile(r"^( +)([\w.-]+)(?: \(([^)\n]*)\))?!? *$(?=((?:\n {6}.*)*))", re.MULTILINE)
_GEM_CHECKSUM = re.compile(r"^  (\S+) \((\S+)\) (\S+)", re.MULTILINE)
_GEM_LINE = re.compile(r"[A-Z ]+|ruby \d.*|[\w.-]+(:.*|( \([^)]*\))?(!| \w+=\S+)?)")

_GRADLE_MODULE = re.compile(r"([\w.-]+:[\w.-]+):([^\s=]+)=[\w,.-]*|empty=[\w,.-]*")

_TERRAFORM_LINE = re.compile(
    r"""provider\s+"(?P<host>[^"/]+)/(?P<name>[^"]+)"\s*\{|version\s*=\s*"(?P<version>[^"]*)"|constraints\s*=\s*"[^"]*\""""
    r"""|(hashes\s*=\s*\[)?(?P<hashes>(\s*"\w+:[^"]*",?)*)\s*\]?|\}"""
)


def _matched_lines(text: str, pattern: re.Pattern[str], what: str) -> list[re.Match[str]]:
    """Every line must match, but for comments, or any text at all would pass as a lockfile."""
    matches = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            if not (found := pattern.fullmatch(line)):
                raise ValueError(f"line {number} is not {what}")
            matches.append(found)
    return matches


def cargo_toml(text: str) -> Listing:
    document, entries = tomli.loads(text), []
    holders = (document, document.get("workspace", {}), *document.get("target", {}).values())
    for name, spec in (item for holder in holders for key in _CARGO_SECTIONS for item in holder.get(key, {}).items()):
        if isinstance(spec, str):
            entries.append(Entry(name, spec))
        elif "path" not in spec and "workspace" not in spec:
            revision = spec.get("rev") or spec.get("tag") or spec.get("branch")
            source = source_of(spec["git"], revision) if "git" in spec else ""
            entries.append(Entry(spec.get("package", name), spec.get("version", ""), source, name))
    return Listing("manifest", entries)


def cargo_lock(text: str) -> Listing:
    """A crate with no source is the project's own. It names a dependency's version only where there are several."""
    document = tomli.loads(text)
    crates = document.get("package", [])
    own = [crate for crate in (document.get("root"), *crates) if crate and "source" not in crate]
    wanted = {tuple(item.split()[:2]) for crate in own for item in crate.get("dependencies", ())}
    entries = []
    for crate in (crate for crate in crates if "source" in crate):
        name, version, source = crate["name"], crate["version"], crate["source"]
        entry = Entry(name, version, direct=(name,) in wanted or (name, version) in wanted)
        if source.startswith("git+"):
            entries.append(from_repository(entry, source))
        else:  # The first version of the format keeps its checksums at the end.
            checksum = crate.get("checksum") or document.get("metadata", {}).get(
                f"checksum {name} {version} ({source})"
            )
            downloads = (Download((f"sha256:{checksum}",)),) if checksum else ()
            entries.append(entry._replace(origin=source, downloads=downloads))
    return Listing("lockfile", entries, [Entry(crate["name"], crate["version"]) for crate in own])


def _go_module(path: str, version: str, direct: bool) -> Entry:
    """`example.com/a` and `example.com/a/v2` are two versions of one package."""
    return Entry(_GO_MAJOR_SUFFIX.sub(r"\2", path), version, spelling=path, direct=direct)


def go_mod(text: str) -> Listing:
    """It has the exact version of every module in the build, as a lockfile does."""
    required, replaced = [], {}
    for number, verb, words, remark in _go_directives(text):
        if verb == "require":
            if len(words) != 2:
                raise ValueError(f"line {number} is not a module and its version")
            required.append(_go_module(words[0], words[1], direct=not re.match(r"\s*indirect\s*(;|$)", remark)))
        elif verb == "replace" and "=>" in words:
            arrow = words.index("=>")
            replaced[tuple(words[:arrow])] = words[arrow + 1 :]
    entries = []
    for entry in required:
        match replaced.get((entry.spelling, entry.version)) or replaced.get((entry.spelling,)):
            case [path, version]:
                entries.append(entry._replace(version=version, source="" if path == entry.spelling else path))
            case None:  # What is left is replaced by a folder, and so is the project's own.
                entries.append(entry)
    return Listing("lockfile", entries)


def _go_directives(text: str) -> Iterator[tuple[int, str, list[str], str]]:
    block = ""
    for number, line in enumerate(text.split("\n"), 1):
        code, _, remark = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[1:] == ["("]:
            block = words[0]
        elif words == [")"]:
            block = ""
        elif words and words[1:] != ["(", ")"]:
            yield (number, block, words, remark) if block else (number, words[0], words[1:], remark)
    if block:
        raise ValueError("a bracket is not closed")


def go_sum(text: str) -> Listing:
    rows = (found.groups("") for found in _matched_lines(text, _GO_SUM, "a module, its version and a hash"))
    entries = [
        _go_module(path, version, direct=False)._replace(downloads=(Download((digest,), file=path + file),))
        for path, version, file, digest in rows
    ]
    return Listing("checksums", entries)


def gemfile(text: str) -> Listing:
    """These files are programs, and are not run: only literal names and ranges count."""
    entries = []
    for name, rest in _GEM_CALL.findall(re.sub(r"(^|[ \t])#(?!\{).*", "", text, flags=re.MULTILINE)):
        options = dict(_GEM_OPTION.findall(rest))
        if "path" not in options:
            url = options.get("git") or options.get("github")
            source = source_of(url, options.get("ref") or options.get("tag") or options.get("branch")) if url else ""
            entries.append(Entry(name, ", ".join(_GEM_RANGE.findall(rest)), source))
    return Listing("manifest", entries)


def gemfile_lock(text: str) -> Listing:
    _matched_lines(text, _GEM_LINE, "a title, an option or a gem")
    parts = (section.partition("\n") for section in re.split(r"\n(?=\S)", text))
    sections = [(title.strip(), body) for title, _, body in parts]
    if "DEPENDENCIES" not in dict(sections):
        raise ValueError("it has no DEPENDENCIES section")
    checksums = defaultdict(list)
    for name, release, hashes in _GEM_CHECKSUM.findall(dict(sections).get("CHECKSUMS", "")):
        checksums[name, release].append(Download(tuple(hashes.split(",")), file=release))
    entries, members, wanted = [], [], set()
    for title, body in sections:
        remotes = re.findall(r"^  remote: (\S*)", body, re.MULTILINE)
        revision = "".join(re.findall(r"^  revision: (\S*)", body, re.MULTILINE))
        if tag := re.search(r"^  tag: (\S*)", body, re.MULTILINE):
            remotes = [f"{remote}?tag={tag[1]}" for remote in remotes]
        for indent, name, release, needs in _GEM_SPEC.findall(body):
            if title == "DEPENDENCIES" or (title == "PATH" and len(indent) > 4):
                wanted.add(name)
            elif title == "PATH":
                members.append(Entry(name))
            elif title in ("GEM", "GIT") and len(indent) == 4:
                version, _, platform = release.partition("-")  # Each platform's gem has needs of its own.
                brings = None if platform else brought(dependency=re.findall(r"\n +([\w.-]+)", needs))
                entry = Entry(name, version, downloads=tuple(checksums[name, release]), brings=brings)
                for remote in remotes or [""]:  # Of several, any may serve it.
                    is_git = title == "GIT"
                    entries.append(
                        from_repository(entry, remote, revision) if is_git else entry._replace(origin=remote)
                    )
    return Listing("lockfile", [entry._replace(direct=entry.name in wanted) for entry in entries], members)


def composer_json(text: str) -> Listing:
    """A name with no vendor, such as `php` or `ext-json`, is part of the platform."""
    document = json.loads(text)
    entries = [
        Entry(name.lower(), wanted, spelling=name)
        for section in ("require", "require-dev")
        for name, wanted in (document.get(section) or {}).items()
        if "/" in name and wanted != "self.version"
    ]
    return Listing("manifest", entries)


def composer_lock(text: str) -> Listing:
    document = json.loads(text)
    entries, members = [], []
    for package in (*document["packages"], *(document.get("packages-dev") or ())):
        name, version = package["name"], package["version"]
        repository, archive = package.get("source") or {}, package.get("dist") or {}
        if archive.get("type") == "path":
            members.append(Entry(name.lower()))
            continue
        url, commit = repository.get("url", ""), repository.get("reference")
        hashes = [("commit", commit), ("commit", archive.get("reference")), ("sha1", archive.get("shasum"))]
        download = Download(tuple(f"{kind}:{value}" for kind, value in hashes if value), archive.get("url", ""))
        is_plugin = package.get("type") in ("composer-plugin", "composer-installer")
        entry = Entry(name.lower(), version, "", name, None, origin=url, downloads=(download,), has_script=is_plugin)
        loaded = (package.get("autoload") or {}).get("files", ())  # These run whenever the program starts.
        brings = brought(dependency=package.get("require", ()), command=package.get("bin", ()), script=loaded)
        entry = entry._replace(brings=brings)
        is_branch = version.startswith("dev-") or version.endswith("-dev")
        entries.append(from_repository(entry, url, commit) if is_branch else entry)
    return Listing("lockfile", entries, members)


def nuget_lock(text: str) -> Listing:
    """It lists the packages again for each target framework. Their names ignore case."""
    entries, members = [], []
    for packages in json.loads(text)["dependencies"].values():
        for name, package in packages.items():
            if package["type"] == "Project":
                members.append(Entry(name.lower()))
            else:
                downloads = (Download((f"sha512:{package['contentHash']}",)),) if "contentHash" in package else ()
                direct = package["type"] == "Direct"
                entries.append(Entry(name.lower(), package["resolved"], "", name, direct, downloads=downloads))
    return Listing("lockfile", list(dict.fromkeys(entries)), members)


def swift_resolved(text: str) -> Listing:
    """It does not say which packages are direct, so all count as such. Its first version has no `identity`."""
    document, entries = json.loads(text), []
    for pin in document.get("object", document)["pins"]:
        url, state = pin.get("location", pin.get("repositoryURL", "")), pin["state"]
        name = pin.get("identity") or url.rstrip("/").rpartition("/")[2].removesuffix(".git").lower()
        entry = Entry(name, state.get("version") or "", spelling=pin.get("package", ""))
        entry = from_repository(entry, url, state.get("revision"))
        entries.append(entry._replace(source="") if entry.version else entry)
    return Listing("lockfile", entries)


def gradle_lockfile(text: str) -> Listing:
    """It has no hashes or URLs, and does not say which modules are direct, so all count as such."""
    rows = _matched_lines(text, _GRADLE_MODULE, "a module and its configurations")
    return Listing("lockfile", [Entry(found[1], found[2]) for found in rows if found[1]])


def terraform_lock(text: str) -> Listing:
    """The registry gives every `zh` hash at once. An `h1` hash is added for each platform that installs it."""
    blocks: list[list[re.Match[str]]] = []
    for found in _matched_lines(text, _TERRAFORM_LINE, "part of a provider"):
        if found["name"]:
            blocks.append([])
        blocks[-1].append(found)
    entries = []
    for heading, *rows in blocks:
        name, version = heading["name"], "".join(row["version"] or "" for row in rows)
        hashes = re.findall(r'"([^"]*)"', "".join(row["hashes"] or "" for row in rows))
        zipped = tuple(digest for digest in hashes if digest.startswith("zh:"))
        unpacked = tuple(digest for digest in hashes if digest not in zipped)
        downloads = tuple(each for each in (Download(zipped), Download(unpacked, file=ANY_FILE)) if each.hashes)
        host, short_name = heading["host"], name.rpartition("/")[2]
        entries.append(Entry(name, version, "", f"{host}/{name}", True, (), host, downloads, short_name))
    return Listing("lockfile", entries)
