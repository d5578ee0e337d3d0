"""Takes a change's secrets out of whatever is about to leave this machine. See spec/backends.md.

A label or a notice may hold a secret with no name beside it, cut short or in pieces:

    open_db("postgres://app:OldXk9mQ2vLp8@db")    gives the label    OldXk9mQ2v… → NewXk9mQ2v…

So the secrets are first learned from the files, where they stand whole and named. Values are then masked string by
string, whatever field holds them, and before a view escapes or colours them.
"""

import re
import string
from collections.abc import Container, Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, get_origin

from differential import credentials
from differential.credentials import Span, without
from differential.errors import DifferentialError
from differential.git.blobs import files_at
from differential.git.repository import Repository
from differential.languages import language_of
from differential.model.change import NEW, OLD, FileChange
from differential.model.classification import Classification
from differential.model.kinds import CONTEXT
from differential.model.plan import Notice
from differential.text import is_utf16, lazy, legible

if TYPE_CHECKING:
    from differential.analyse.syntax.parsed import Parser

T = TypeVar("T")
File = tuple[str, bytes]  # A path, and its content.

SHORTEST_STRETCH = 8  # So many characters in a row are not shared with a secret by chance.
LARGEST_SEARCHED = 50_000  # Bytes. Of a larger file, only the lines round its changes are searched.
SHORTEST_PIECE = 3  # A shorter word of a secret gives nothing away.

_WORD = lazy(r"[^\W_]+")
_PLAIN = lazy(r"(?:[\W_]|[A-Z]?[a-z]++(?![\dA-Z])|[A-Z]++(?![\da-z])|\d++(?![A-Za-z]))*+$")
_ID = lazy(r"[0-9a-f]{16,}$|[A-Za-z]\d+$")  # A hash, or the id of a hunk or the like.

# Only lines with a hint are searched. Finding those is far quicker than any pattern.
_NAME_HINTS = (b"secret", b"pass", b"pwd", b"token", b"key", b"auth", b"credential", b"webhook", b"salt", b"dsn")
_SHAPE_HINTS = (*(start.encode() for start in credentials.ISSUED_STARTS), b"Bearer ", b"Basic ", b" -u ", b" --user ")
_SHAPE_HINTS += (b"://", b" -p")
# A random string has a digit beside a letter, and so has a hash. These turn each kind of character into one byte.
_KINDS = bytes.maketrans(b"0123456789" + string.ascii_lowercase.encode(), b"0" * 10 + b"a" * 26)
_RANDOM_HINTS = (b"0a", b"a00")

_PRIVATE_KEY = lazy(r"(?s)PRIVATE KEY(?: BLOCK)?-----.{0,200}?([A-Za-z0-9+/]{40}.{0,16000}?)(?:-----END|\Z)")
_KEY_TEXT = lazy(r"([A-Za-z0-9+/=]{4,})")
_SECRET_DATA = lazy(r"(?m)^( *)(?:data|stringData):[ \r]*\n((?:\1 .*\n?)+)")  # Of a Kubernetes Secret.
# A value that is one word. One with spaces may be a command, which a reviewer must see.
_VALUE = lazy(
    r"""(?mx)^[ \t]* (?:- [ ]|export[ ])? (?>["']?[\w./-]+["']?[ ]*[:=](?!=*\s*$)[ ]*)? ["']?
    (?!(?i:true|false|null)\b|[\d.]{1,7}\W*$|\$[{(A-Z]|[\[{#;-]) (\S*?\w\S*?) (?<!:) ["']?,? (?:[ ]+\#.*|[ \t\r]*)$"""
)
_LINE = lazy(r"(\S.*)")


class Secrets:
    """The secrets of some files. For a model it is `wary`, and takes more for secret than people could do without."""

    def __init__(
        self, files: Iterable[File], excerpts: Iterable[File] = (), *, clean: Iterable[File] = (), wary: bool = False
    ) -> None:
        """An excerpt may lack the name beside a secret, so it cannot show that a word is harmless.

        The `clean` files are known to have none to learn, and only show which words are harmless.
        """
        self._wary = wary
        # The two versions of a file share most lines.
        self._by_shape, self._by_name = cache(self._shaped), cache(self._named)
        self._files: dict[File, None] = dict.fromkeys(clean)
        self._values: set[str] = set()
        self._everywhere: set[str] = set()  # Those that are masked with no name beside them, and have no known shape.
        for path, data in files:
            self._learn(path, data)
        self._whole = list(self._files)
        for path, data in excerpts:
            self._learn(path, data)
        self._is_clear, self._clear_text = cache(self._stands_in_clear), cache(self._without_secrets)
        self._masked: dict[str, str] = {}
        self._copies: dict[int, tuple[object, object]] = {}  # By identity, each with the value that it keeps alive.
        for path in dict.fromkeys(path for path, _ in self._files):
            self._mask_path(path)

    @classmethod
    def of_change(cls, classification: Classification, *, wary: bool = False) -> "Secrets":
        """Those of both versions, and of the other files that notices point to."""
        files, clean = list(classification.noticed_files), []
        for file in classification.change.files.values():
            versions = [(side.path, side.data) for side in (file.old, file.new)]
            if file.path in classification.without_secrets and not wary:
                clean += versions
            else:
                files += versions
        return cls(files, clean=clean, wary=wary)

    def finds_any(self, path: str, data: bytes) -> bool:
        text = _text_of(data)
        return any(self._by_line(text, _is_code(path, data))) or any(self._by_place(path, data, text))

    def masked(self, value: T) -> T:
        """With every string masked, at any depth. What has nothing to mask is not copied."""
        copy: Any = value
        if isinstance(value, str):
            copy = self._masked.get(value) or self._masked.setdefault(value, self._mask(value))
        elif isinstance(value, list | tuple):
            items = list(map(self.masked, value))
            if items != list(value):
                copy = getattr(type(value), "_make", type(value))(items)
        elif isinstance(value, dict):
            copy = {key: self.masked(each) for key, each in value.items()}
        elif names := _free_fields(copy.__class__):
            copy = self._masked_fields(value, names)
        result: T = copy
        return result

    def _masked_fields(self, value: Any, names: list[str]) -> Any:
        if id(value) not in self._copies:  # A hunk is in the plan twice: in its list, and in its class.
            changed = {}
            for name in names:
                if (own := getattr(value, name)) and (masked := self.masked(own)) is not own and masked != own:
                    changed[name] = masked
            self._copies[id(value)] = value, replace(value, **changed) if changed else value
        return self._copies[id(value)][1]

    def masked_file(self, path: str, data: bytes) -> bytes:
        """Any file, whether or not it was learned from. Its lines keep their numbers."""
        masked = self._clear_text((path, data))
        return data if masked == _text_of(data) else masked.encode(errors="surrogateescape")

    def masked_prose(self, text: str) -> str:
        """What the user wrote. It loses no ordinary word, link or example for being like a secret."""
        real = [found.value for found in credentials.credentials_in(text, code=True)]
        pieces = [(start, stop) for start, stop in self._pieces(text) if not _PLAIN.match(text[start:stop])]
        return self._without(text, [*_places(text, real), *pieces])

    def _mask(self, text: str) -> str:
        if _ID.match(text) and text not in self._values:
            return text
        spans = [*self._by_line(text, is_code=True), *self._by_place("", text.encode(errors="replace"), text)]
        # It may be prose, such as a commit's message, where a value needs no quotes.
        for start, stop in self._by_line(text, is_code=False):
            if credentials.is_distinctive(text[start:stop]) and not self._is_clear(text[start:stop], False):
                spans.append((start, stop))
        return self._without(text, [*spans, *self._pieces(text)])

    def _mask_path(self, path: str) -> None:
        """A name that is only random, as a bundler makes, is kept. Files that differ in a secret stay apart."""
        real = [found.value for found in credentials.credentials_in(path, code=True)]
        if (masked := self._without(path, _places(path, real))) != path:
            while masked in self._masked.values():
                masked += "'"
        self._masked[path] = masked

    def _without(self, text: str, spans: Iterable[Span]) -> str:
        return without(text, [*spans, *_places(text, self._everywhere), *_places(text, self._keys)])

    def _learn(self, path: str, data: bytes) -> None:
        if (path, data) in self._files:
            return
        text = _text_of(data)
        by_line = list(self._by_line(text, _is_code(path, data)))
        self._files[path, data] = None
        spans = [*by_line, *self._by_place(path, data, text)]
        for value in {text[start:stop] for start, stop in by_line} - self._values:
            if credentials.is_distinctive(value) and (0, len(value)) not in self._by_shape(value):
                self._everywhere.add(value)
        self._values.update(text[start:stop] for start, stop in spans)

    def _by_line(self, text: str, is_code: bool) -> Iterator[Span]:
        """The secrets that a name or a shape gives away."""
        narrow = text.encode("ascii", "replace")  # A byte for each character.
        lowered = narrow.lower()
        for start, stop in _lines_with(narrow, _SHAPE_HINTS) | _lines_with(lowered.translate(_KINDS), _RANDOM_HINTS):
            yield from _shifted(self._by_shape(text[start:stop]), start)
        for start, stop in _lines_with(lowered, _NAME_HINTS):
            line = text[start:stop]
            yield from _shifted(self._by_name(line, "", is_code), start)
            if credentials.may_continue(line):
                following = text[stop + 1 : _line_end(narrow, stop + 1)]
                yield from _shifted(self._by_name(following, line[-credentials.LONGEST_LINE :], is_code), stop + 1)

    def _shaped(self, line: str) -> list[Span]:
        return list(credentials.suspect_shapes(line) if self._wary else credentials.shaped_spans(line))

    def _named(self, line: str, previous: str, is_code: bool) -> list[Span]:
        search = credentials.suspect_values if self._wary else credentials.named_spans
        return list(search(line, previous, code=is_code))

    def _by_place(self, path: str, data: bytes, text: str) -> Iterator[Span]:
        """The values that are secret for the file or the block that they are in."""
        blocks = []
        if self._wary and credentials.is_secret_file(path, data):
            blocks.append((_LINE, (0, len(text))))
        elif _holds_only_secrets(path, data):
            blocks.append((_VALUE, (0, len(text))))
        if "PRIVATE KEY" in text:
            blocks += [(_KEY_TEXT, found.span(1)) for found in _PRIVATE_KEY.finditer(text)]
        if "Secret" in text and credentials.is_secret_file("", data):
            blocks += [(_VALUE, found.span(2)) for found in _SECRET_DATA.finditer(text)]
        return (found.span(1) for pattern, block in blocks for found in pattern.finditer(text, *block))

    def _pieces(self, text: str) -> Iterator[Span]:
        """The parts of secrets. What also stands in the change outside any secret is none."""
        if not self._values:
            return
        for start, stop in self._shared_stretches(text):
            if not self._is_clear(text[start:stop].strip(" \"'`"), False):
                yield start, stop
        for word in _WORD.finditer(text):
            if len(word[0]) < SHORTEST_PIECE:
                continue
            is_cut = "…" in text[max(word.start() - 1, 0) : word.end() + 1]
            is_part = word[0] in self._words or ((is_cut or not _PLAIN.match(word[0])) and self._is_in_secret(word[0]))
            if is_part and not self._is_clear(word[0], not is_cut):
                yield word.span()

    def _shared_stretches(self, text: str) -> list[Span]:
        spans: list[Span] = []
        for at, stretch in enumerate(_stretches(text)):
            if stretch in self._stretches:
                start = spans.pop()[0] if spans and spans[-1][1] == at + SHORTEST_STRETCH - 1 else at
                spans.append((start, at + SHORTEST_STRETCH))
        return spans

    def _is_in_secret(self, word: str) -> bool:
        return len(word) < SHORTEST_STRETCH and word in self._joined

    def _stands_in_clear(self, piece: str, as_word: bool) -> bool:
        pattern = re.compile(rf"(?<![^\W_]){re.escape(piece)}(?![^\W_])" if as_word else re.escape(piece))
        encoded = piece.encode(errors="ignore")
        texts = (self._clear_text(file) for file in self._whole if encoded in legible(file[1]))
        paths = (self._masked[path] for path, _ in self._files)
        return any(piece in text and pattern.search(text, text.find(piece)) for text in chain(paths, texts))

    def _without_secrets(self, file: File) -> str:
        (path, data), text = file, _text_of(file[1])
        return self._without(text, [*self._by_line(text, _is_code(path, data)), *self._by_place(path, data, text)])

    @cached_property
    def _keys(self) -> list[str]:
        return credentials.environment_keys()

    @cached_property
    def _joined(self) -> str:
        return "\n".join(self._values)

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORD.findall(self._joined))

    @cached_property
    def _stretches(self) -> set[str]:
        return {stretch for value in self._values for stretch in _stretches(value)}


def may_hold_secrets(parser: "Parser", path: str, _: None) -> bool:
    """In either version. To search a large change takes seconds, so workers do it, and the answers are cached."""
    file = parser.file(path)
    is_alike = file.old.path == path and not credentials.is_secret_file(path, b"")
    is_large = is_alike and len(file.new.data) > LARGEST_SEARCHED
    # The other lines of the base are in head too.
    old = _round_changes(file, OLD) if is_alike else file.old.data
    new = _round_changes(file, NEW) if is_large else file.new.data
    return _searcher().finds_any(path, new) or _searcher().finds_any(file.old.path, old)


@cache
def _searcher() -> Secrets:
    return Secrets(())


def _round_changes(file: FileChange, side: int) -> bytes:
    """Its changed lines, with those that may name them and the first, which may say what language it is."""
    version = file.old if side == OLD else file.new
    if is_utf16(version.data) or credentials.is_secret_file("", version.data):
        return version.data
    last = len(version.starts) - 1
    runs = [range(min(1, last)), *(span.on(side) for span in file.spans)]
    return b"".join(version.text(max(run.start - CONTEXT, 0), min(run.stop + CONTEXT, last)) for run in runs)


def noticed_files(
    repository: Repository, base: str | None, notices: Iterable[Notice], changed: Container[str]
) -> tuple[File, ...]:
    """The unchanged files that notices point to. A secret of the change may have its name only in one of those."""
    paths = {place.path for notice in notices for place in notice.places if place.path not in changed}
    try:
        return tuple(files_at(repository, base, sorted(paths)).items())
    except DifferentialError:  # A partial clone may lack them. The notices' own lines are masked already.
        return ()


@cache
def _free_fields(kind: Any) -> list[str]:
    """Of a dataclass, all but those that hold a number or one of a few fixed words."""

    def is_fixed(annotation: object) -> bool:
        if get_origin(annotation) is Literal or annotation in (int, float, bool, type(None)):
            return True
        return bool(get_args(annotation)) and all(map(is_fixed, get_args(annotation)))

    return [each.name for each in fields(kind) if not is_fixed(each.type)] if is_dataclass(kind) else []


def _text_of(data: bytes) -> str:
    return legible(data).decode(errors="surrogateescape")


def _is_code(path: str, data: bytes) -> bool:
    """A shell's values need no quotes."""
    language = language_of(path, data)
    return language.content == "code" and language.name != "shell"


def _holds_only_secrets(path: str, data: bytes) -> bool:
    """Terraform's variables are mostly settings, which a reviewer must see."""
    is_settings = credentials.SAMPLE_PATH.search(path) or ".tfvars" in path
    return credentials.is_secret_file(path, b"") and not is_settings and not _is_code(path, data)


def _stretches(text: str) -> Iterator[str]:
    return (text[at : at + SHORTEST_STRETCH] for at in range(len(text) - SHORTEST_STRETCH + 1))


def _places(text: str, values: Iterable[str]) -> Iterator[Span]:
    for value in values:
        at = text.find(value)
        while at >= 0:
            yield at, at + len(value)
            at = text.find(value, at + len(value))


def _shifted(spans: list[Span], offset: int) -> Iterator[Span]:
    return ((start + offset, stop + offset) for start, stop in spans)


def _line_end(data: bytes, at: int) -> int:
    end = data.find(b"\n", at)
    return len(data) if end < 0 else end


def _lines_with(data: bytes, hints: Iterable[bytes]) -> set[Span]:
    lines = set()
    for hint in hints:
        at = data.find(hint)
        while at >= 0:
            end = _line_end(data, at)
            lines.add((data.rfind(b"\n", 0, at) + 1, end))
            at = data.find(hint, end)
    return lines
