"""One file a language, holding all that is particular to it, and the one table of suffixes."""

import re
from collections.abc import Collection
from functools import cache
from typing import Literal

from differential.languages.base import Language
from differential.languages.c import C, CHeader, Cpp
from differential.languages.csharp import CSharp
from differential.languages.css import Css
from differential.languages.go import Go
from differential.languages.hcl import Hcl
from differential.languages.java import Java
from differential.languages.javascript import Component, JavaScript, Tsx, TypeScript
from differential.languages.json import Json
from differential.languages.kotlin import Kotlin
from differential.languages.markup import AsciiDoc, Markdown, Mdx, ReStructuredText
from differential.languages.php import Php
from differential.languages.python import Python
from differential.languages.ruby import Ruby
from differential.languages.rust import Rust
from differential.languages.scala import Scala
from differential.languages.shell import Shell
from differential.languages.sql import Sql
from differential.languages.swift import Swift
from differential.languages.text import PlainText
from differential.languages.toml import Toml
from differential.languages.yaml import Yaml

# A name with no dot is its own suffix.
_SUFFIXES: dict[Language, str] = {
    Python(): "py pyi pyw",
    JavaScript(): "js jsx mjs cjs",
    TypeScript(): "ts mts cts",
    Tsx(): "tsx",
    Component(): "vue svelte",
    Go(): "go",
    Rust(): "rs",
    Java(): "java",
    Kotlin(): "kt kts",
    Scala(): "scala sbt sc",
    Swift(): "swift",
    C(): "c",
    CHeader(): "h",
    Cpp(): "cc cpp cxx hh hpp hxx",
    CSharp(): "cs",
    Ruby(): "rb rake gemspec Gemfile Rakefile",
    Php(): "php",
    Shell(): "sh bash",
    Hcl(): "tf tfvars hcl",
    Css(): "css",
    Sql(): "sql",
    Yaml(): "yml yaml",
    Json(): "json",
    Toml(): "toml",
    Markdown(): "md markdown",
    Mdx(): "mdx",
    ReStructuredText(): "rst",
    AsciiDoc(): "adoc asciidoc",
    PlainText("gettext", "prose"): "po pot",
    PlainText("objective-c", runtime="c", hash_is_comment=False): "m mm",
    PlainText("cython", runtime="python"): "pyx",
    PlainText("groovy", runtime="jvm"): "groovy",
    PlainText("zsh", runtime="shell"): "zsh",
    PlainText("powershell", continued_by=b"`"): "ps1 psm1",
    PlainText("batch", continued_by=b"^"): "bat cmd",
    PlainText("dart", "code"): "dart",
    PlainText("lua", "code"): "lua",
    PlainText("elixir", "code"): "ex exs",
    PlainText("xml", "data", is_manifest=True): "xml",
    PlainText("html", "data", is_manifest=True): "html",
    PlainText("text", "data", is_manifest=True): "txt",
    PlainText("gradle", is_manifest=True): "gradle",
    PlainText("settings", is_manifest=True): "mod in cfg properties",
}
_INTERPRETERS = {b"python": "py", b"node": "js", b"ruby": "rb", b"sh": "sh", b"bash": "sh"}
_SHEBANG = re.compile(rb"#!.*[/ ](%b)[\d.]*\s" % b"|".join(_INTERPRETERS))

LANGUAGES = tuple(_SUFFIXES)
_BY_SUFFIX = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def _suffix(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[2]


def language_of(path: str, data: bytes = b"") -> Language:
    if language := _BY_SUFFIX.get(_suffix(path)):
        return language.dialect(data)
    shebang = _SHEBANG.match(data)
    return _BY_SUFFIX[_INTERPRETERS[shebang[1]]] if shebang else as_text(path)


def as_text(path: str) -> Language:
    """For a file that is not parsed. Only files of the same suffix are taken to be in the same language."""
    return PlainText("." + _suffix(path))


def runtime_of(path: str) -> str:
    """The same for files that can use each other's names."""
    language = language_of(path)
    return language.runtime or language.name


def code_suffixes(runtimes: Collection[str] | None = None) -> list[str]:
    """Those of the languages whose names are resolved: of these runtimes, or else of all."""
    resolved = (suffix for suffix, language in _BY_SUFFIX.items() if language.naming)
    return [suffix for suffix in resolved if runtimes is None or runtime_of(suffix) in runtimes]


@cache
def pattern_of(kind: Literal["suppression", "skipped_test", "test_heading"]) -> re.Pattern[bytes]:
    """For all languages at once: a template or a script may hold any of them."""
    joined = b"|".join(dict.fromkeys(filter(None, (getattr(language, kind) for language in LANGUAGES))))
    # The first bytes let a search leap to the next place that could match.
    start = {"suppression": rb"(?=[#/<@\[-])", "test_heading": rb"^[^\S\n]*+"}.get(kind, b"")
    return re.compile(rb"%b(?:%b)" % (start, joined), re.MULTILINE)
