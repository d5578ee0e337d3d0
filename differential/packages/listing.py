"""What a parser finds in one version of a manifest or a lockfile."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

SHORT_COMMIT = 7  # As git abbreviates it.

# A manifest gives ranges, and a lockfile the versions in use. Checksums may be of versions that nothing uses.
Kind = Literal["manifest", "lockfile", "checksums"]


class Entry(NamedTuple):
    name: str  # As its registry compares names.
    version: str = ""  # Or a range. Empty where any will do.
    source: str = ""  # Where it comes from, if not from a registry.
    spelling: str = ""  # The name as this file has it, if that differs.
    direct: bool | None = True  # None where only the manifest can say.
    ranges: tuple[str, ...] = ()  # Those that resolve to it, if the lockfile says.

    @property
    def words(self) -> str:
        return f"{self.version} from {self.source}" if self.version and self.source else self.version or self.source


class Listing(NamedTuple):
    kind: Kind
    entries: Sequence[Entry] = ()
    members: Sequence[Entry] = ()  # The project's own packages.
    workspaces: Sequence[str] = ()  # Globs for the folders of further manifests.


def source_of(url: str, revision: str | None = None) -> str:
    """Such as "github.com/pallets/click@1a2b3c4". Credentials and queries are left out."""
    url, _, fragment = url.partition("#")
    place = re.sub(r"^([\w+]+://([^/]*@)?|git@)", "", url).partition("?")[0]
    place, at, pinned = place.partition("@") if "/@" not in place else (place, "", "")
    revision = revision or (pinned if at else "") or re.sub(r"^commit=|^(egg|subdirectory|sha\d+)=.*", "", fragment)
    if re.fullmatch(r"[\da-f]{20,}", revision):
        revision = revision[:SHORT_COMMIT]
    return place.removesuffix(".git") + f"@{revision}" * bool(revision)
