"""Which files declare a whole name. In most languages no import says so."""

import posixpath
from collections.abc import Sequence

from differential.languages import language_of
from differential.languages.naming import Naming, folders_above, shared_depth
from differential.names.sources import Sources, naming_of, runtime_at
from differential.names.terms import CONSTRUCTOR, Definition, Qualified

MOST_NAMESAKES = 12  # Files that are named after one type. More are the `index` or `utils` of every folder.
LARGEST_FOLDER = 300  # Files that are looked through for a name that none is named after.


def declared(sources: Sources, qualified: Qualified, asker: str) -> list[Definition]:
    """What has this whole name, as one file sees it."""
    naming = naming_of(asker) or Naming()
    name = qualified[-2] if qualified[-1] == CONSTRUCTOR else qualified[-1]
    if naming.module == "file":
        sources.require([path for path in qualified[:1] if sources.has(path) and len(qualified) > 1], name)
        found = list(sources.definitions.get(qualified, ()))
        if qualified[1:] or not found or any(each.name == name for each in sources.parsed(asker).imports):
            return found
        return [each for each in found if _project(sources, each.path, naming) == _project(sources, asker, naming)]

    # The type that holds it may be in several parts.
    parts = [each.path for each in sources.definitions.get(qualified[:-1], ()) if each.is_member or each.bases]
    package = sources.parsed(asker).package
    sources.require([asker, *parts[:MOST_NAMESAKES]] if qualified[: len(package)] == package else parts, name)
    is_package = qualified in sources.spaces and not name[:1].isupper()
    if not (is_package or visible(sources.definitions.get(qualified, ()), asker)):
        sources.require(_homes(sources, qualified, asker, naming), name)
    found = visible(sources.definitions.get(qualified, ()), asker)
    # Two programs in one repository may each have the name. The nearer is meant, unless they are overloads.
    rivals = [each for each in found if each.kind != "prototype"]
    if len(rivals) < 2 or naming.module == "folder" or (naming.has_overloads and rivals[0].is_function):
        return found
    nearest = max(shared_depth(each.path, asker) for each in rivals)
    return [each for each in found if each not in rivals or shared_depth(each.path, asker) == nearest]


def read_extensions(sources: Sources, owner: Definition, name: str) -> None:
    """The files beside a type's own, which may add the member to it."""
    if language_of(owner.path).extensions:
        folders = posixpath.dirname(owner.path), posixpath.splitext(owner.path)[0]
        sources.require([path for folder in folders for path in _in_folder(sources, folder, name, owner.path)], name)


def visible(found: Sequence[Definition], asker: str) -> list[Definition]:
    if (naming_of(asker) or Naming).module == "file":  # There an import decides.
        return list(found)
    own = [each for each in found if each.path == asker and each.is_private]
    return own or [each for each in found if not each.is_private and runtime_at(each.path) == runtime_at(asker)]


def _project(sources: Sources, path: str, naming: Naming) -> str | None:
    return next((folder for folder in folders_above(path) if sources.has(folder + naming.manifest)), None)


def _homes(sources: Sources, qualified: Qualified, asker: str, naming: Naming) -> list[str]:
    name = qualified[-1]
    if naming.module == "folder":
        return _in_folder(sources, qualified[0], name, asker) if len(qualified) > 1 else []
    if name[:1].isupper():
        named = [path for path in sources.named_after(name) if runtime_at(path) == runtime_at(asker)]
        if named:
            return sorted(named, key=lambda path: -shared_depth(path, asker))[:MOST_NAMESAKES]
    # A package's files are mostly in one folder. C's take too long to parse for the little that they would tell.
    known = [asker] if qualified[:-1] == sources.parsed(asker).package else sources.in_package.get(qualified[:-1], [])
    folders = dict.fromkeys(map(posixpath.dirname, [] if language_of(asker).skips_bodies else known[:MOST_NAMESAKES]))
    return [path for folder in folders for path in _in_folder(sources, folder, name, asker)]


def _in_folder(sources: Sources, folder: str, name: str, asker: str) -> list[str]:
    near = [path for path in sources.in_folder(folder) if runtime_at(path) == runtime_at(asker)]
    return sources.likely_to_declare(name, near) if len(near) <= LARGEST_FOLDER else []
