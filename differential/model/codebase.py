"""What lies outside the change."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Protocol

from differential.model.change import Occurrence, Version


class Codebase(Protocol):
    def search_ahead(self, words: Collection[str]) -> None:
        """These will be asked about. One search of head for them all can go on beside other work."""

    def find_words(self, words: Sequence[str]) -> list[Occurrence]:
        """The lines of head that hold them."""

    def names_in_use(self, names: Collection[str]) -> set[str]:
        """Those that stand anywhere in head but its docs, or that cannot be ruled out."""

    def base_paths(self) -> Iterable[str]:
        """Those of all the files of the base."""

    def base_files(self, is_wanted: Callable[[str], bool]) -> Iterable[Version]:
        """The files of the base whose paths are wanted."""

    def files_near(self, paths: Collection[str]) -> Iterable[Version]:
        """Files of the base with the name of one of these paths, or with its folder and suffix."""
