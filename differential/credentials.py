"""What a secret looks like. There are three degrees of doubt, since a wrong find costs more in some places.

`credentials_in` finds what looks real, for a notice. `named_spans` and `shaped_spans` also find weak and made-up
values, for text that people read. `suspect_values` and `suspect_shapes` take more, since a model loses little by it.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from differential.text import lazy, printable, shorten

MASK = "[masked]"
SHORTEST_KEY = 8  # Shorter ones are placeholders, such as "ollama", and replacing them would garble a reply.
SHORTEST_PASSWORD = 4  # As a PIN.
LONGEST_KEY = 200  # A longer run of random characters is an image or the like. Longer keys have a prefix or a name.
SHORTEST_MADE = 16  # Characters. No service issues a shorter key.
LONGEST_LINE = 2_000  # How far from its name a value is looked for. A minified file is one line.
LONGEST_MESSAGE = 300  # Of a service's or a program's own words, in an error.

_SECRET_PATH = lazy(
    r"(^|/)(\.env([._-][^/]*)?|\.envrc|\.dev\.vars|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|s3cfg)"
    r"|id_(rsa|dsa|ecdsa|ed25519)[^/.]*|credentials|kubeconfig|\.kube/config|\.docker/config\.json"
    r"|[^/]*(secrets?|credentials?)[^/]*\.(ya?ml|json|toml|ini|properties|txt|conf|xml)|\.?secrets/[^/.]+)$"
    r"|\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfvars\.json|tfstate)$",
    re.IGNORECASE,
)
_SECRET_CONTENT = lazy(rb"PRIVATE KEY( BLOCK)?-----|kind: *[\"']?Secret\b")
SAMPLE_PATH = lazy(r"(?i)[._-](example|sample|template|dist)(\.|$)")

SECRET_NAME = lazy(
    r"(?i:secret|pass(?:word|wd|phrase|code)|token(?!i[sz])|credential|authorization|webhook"
    r"|(?:api|access|private|signing|encryption|license|master|account|client|app|auth)[_. -]?key"
    r"|(?<![a-z])(?:pwd|pass|auth|salt|dsn)(?=[\"']? ?[:=]))|_KEY\b"
)
_REST_OF_NAME = lazy(r"[\w.-]*(?P<quote>\\?[\"'`])?\]?")
_QUOTE = lazy(r"[\"`]|(?<![A-Za-z]{2})'|(?<=[^A-Za-z](?:rb|br))'")
_BARE_VALUE = lazy(r"(?:\s*(?:[:?]?=>?|:|>)\s*|\s+(?=\S+\s*$|\S*\d))(?![\s=:>]|\$[{(A-Z]|\{\{)(\S)")
_FLAG_VALUE = lazy(r"\s+([^\s$-])")
_NOT_A_NAME = lazy(r"(?=[^\s(\[.]*\d)[^\s(\[.]{6,}(\s|$)")
_COMMENT = lazy(r"(^|\s)(# |//|/\*)")
_VALUE_FOLLOWS = lazy(r"(?:[=:(,+\\]|^\s*(?:- )?[\"']?(?:name|key)[\"']?: .*)\s*$")
_VALUE_LINE = lazy(r"\s*(?:[\"']?value[\"']?:\s*[\"']?|[a-z]?[\"'`])")
_BLOCK_FOLLOWS = lazy(r"(?::\s*[|>][+-]?|=\s*[a-z]?(?:\"\"\"|'''|`))\s*$")

# The keys that services issue, by how they start.
_ISSUERS = {
    "an AWS access key": "AKIA ASIA",
    "a GitHub token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "a GitLab token": "glpat-",
    "a Slack token": "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-",
    "a Slack webhook": "hooks.slack.com/",
    "a Stripe key": "sk_live_ rk_live_ sk_test_ rk_test_ whsec_",
    "a Google key": "AIza GOCSPX-",
    "a SendGrid key": "SG.",
    "an npm token": "npm_",
    "a PyPI token": "pypi-AgE",
    "a Hugging Face token": "hf_",
    "an API key": "sk-",
    "a JSON web token": "eyJ",
}
_ISSUER = {start: what for what, starts in _ISSUERS.items() for start in starts.split()}
ISSUED_STARTS = tuple(_ISSUER)
_ALSO_NAMES = ("AKIA", "ASIA", "npm_", "hf_")  # These start ordinary names too, but no `_` follows in a key.
_STARTS = "|".join(f"{start}(?=[A-Za-z0-9]{{16}})" if start in _ALSO_NAMES else re.escape(start) for start in _ISSUER)
_ISSUED = lazy(rf"\b(?P<start>{_STARTS})(?P<rest>[\w./-]{{12,}})")
_IN_ADDRESS = r"(://[^\s/:@]*:)[^\s/]+(?=@)"
_IN_HEADER = r"(\b(?:Bearer|Basic) )(?=[A-Za-z]*[\d._=-]|[A-Za-z]{16})[\w.~+/=-]{8,}"
# What else is a secret wherever it stands. It starts after the first group that matched.
_SHAPED = lazy(
    rf"{_IN_ADDRESS}|(://)[\w-]{{16,}}(?=@)|{_IN_HEADER}"
    r"|(hooks\.slack\.com/)[\w/]+|( (?:-u|--user) [\"']?[\w.@-]+:)[^\s$][^\s\"']*"
    r"|(\b(?:mysql\w*|mariadb) .{0,200}?(?<= )-p[\"']?)[^\s$\"']+"
)
_HEX = lazy(r"\b[0-9a-fA-F]{32,}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")
_CHECKSUM = lazy(r"(?i)(?:hash|checksum|digest|integrity|sha\d+|h1)\W+$")
_LONG_RUN = lazy(r"[A-Za-z0-9+/_-]{20,}={0,2}")
_QUOTED_RUN = lazy(r"""(?<=["'`])[A-Za-z0-9+/_-]{8,}={0,2}(?=["'`])""")
_WORDS = lazy(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])|[_/-]|(?<![A-Za-z0-9])v?[0-9]+[bk]?(?![A-Za-z0-9])")
_SWITCH = lazy(r"[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])")

_ASSIGNED = lazy(
    r"""(?<![\w.-])(?P<name>[\w.-]{3,80})["']?\]?(?:: ?[\w&' ]{1,16}(?==)| string)?"""
    r"""\s*(?::=|=>|[:=>]|\|\||\?\?|or |,(?= ?["'])| (?="))\s*"""
    r"""(?=[bru@]?(?P<quote>["'`])(?P<quoted>\S+?)(?P=quote)|(?P<bare>[^\s"'`<;,]+))"""
)
# Such a name holds where a secret is or what it is called, or a value that is public.
_ABOUT_A_SECRET = lazy(
    r"(?i)public|(?:url|uri|path|file|dir|name|id|type|env|var|header|field|label|hash|pattern|regex|prefix|format)$"
)
_PLACEHOLDER = lazy(
    r"(?i)example|sample|dummy|fake|placeholder|change.?(?:me|this)|your|redacted|x{4}|\*{3}|\.{3}|0{8}|123456|abcdef"
)
_NOT_A_VALUE = lazy(r"^[$%<@!/~.\[(*&]|[$#%]?\{.*\}|\$\(|%[s(]|://|\(.*\)|\\[wsd]|(?i:test|mock)")
_REFERENCE = lazy(r"^(?:\$[A-Za-z_]+$|[<\[{(]|[~.]*/)|[$#%]?\{.*\}|\$\(|%[s(]|://|\w\(.*\)|\\[wsd]")
_KEYWORD = lazy(r"(?i)(?:true|false|null|none|string|required|optional|\W*)$|[\^~<>=]*v?\d+\.\d")  # Or a version.
# Whatever is given straight to such a name is secret. A `token` may be a lexer's.
_PASSWORD_NAME = lazy(r"(?i)(?:pass(?:word|wd|phrase|code)?|pwd|secret|(?:api|secret|access)[_. -]?key)\W*$")
# What stands between a name and its value: a sign, with perhaps a type before it and a string's prefix after it.
_SIGN = lazy(r"""(?:: ?[\w&' ]+(?==))?\s*(?:[:=!?]?==?>?|[:>(]|value=|\|\||\?\?|or )\s*[bru@]?\\?["'`]?$""")
# Where a space or a comma is enough: after a flag, a variable of the environment, or a keyword of .netrc.
_NEEDS_NO_SIGN = lazy(r"(?:--[\w-]+|[A-Z_]{4}\W*|(?:^|login \S+)\s*password)$")
_NO_SIGN = lazy(r""",?\s*(?:default=)?["']?$""")

Span = tuple[int, int]  # Where a secret starts and stops in a text.


class Credential(NamedTuple):
    what: str  # "a GitHub token"
    value: str
    is_issued: bool  # Its own shape tells what it is, wherever it stands.


class _Value(NamedTuple):
    """A place where one may start, after a secret's name."""

    start: int
    name: str  # The line up to the end of the name.
    is_given: bool  # Straight to that name. Otherwise it only follows it.
    is_expression: bool = False


def is_secret_file(path: str, data: bytes) -> bool:
    has_hint = b"PRIVATE KEY" in data or b"Secret" in data  # Far quicker than the pattern.
    return bool(_SECRET_PATH.search(path) or (has_hint and _SECRET_CONTENT.search(data)))


def named_spans(line: str, previous: str = "", *, code: bool = False) -> Iterator[Span]:
    """Only literals, so that the code round them stays legible. In `code`, a value without quotes is an expression."""
    for start, name, is_given, is_expression in _values_after_names(line, previous, code):
        value = _literal_at(line, start)
        if is_expression or _REFERENCE.search(value) or _KEYWORD.match(value):
            continue
        is_label = SECRET_NAME.search(value) and not re.search(r"\d", value)  # As in `password: "Your password"`.
        is_password = _PASSWORD_NAME.search(name[-32:]) and len(value) >= SHORTEST_PASSWORD and not is_label
        is_its_value = is_given and not _ABOUT_A_SECRET.search(name[-32:].rstrip("\"'`]"))
        if is_its_value and (is_password or is_distinctive(value)):
            yield start, start + len(value)
    if named := SECRET_NAME.search(line):  # As in `auth=("ci", "Xk9mQ2vLp8")`.
        yield from (found.span() for found in _QUOTED_RUN.finditer(line, named.end()) if _is_key(found[0], ""))


def suspect_values(line: str, previous: str = "", *, code: bool = False) -> Iterator[Span]:
    """All from a value's start to the end of the line, so quotes need not be paired."""
    for start, _, _, is_expression in _values_after_names(line, previous, code):
        if line[start:].strip(" \t\r\n\"'`,;)") and (not is_expression or _NOT_A_NAME.match(line, start)):
            yield start, len(line.rstrip().rstrip("\"'`,;)"))


def shaped_spans(text: str) -> Iterator[Span]:
    """The secrets that need no name beside them."""
    for found in _ISSUED.finditer(text):
        if _looks_made(found["rest"]) or _SWITCH.search(found["rest"]):
            yield found.span()
    for found in _SHAPED.finditer(text):
        start = found.end(found.lastindex or 0)
        if not _REFERENCE.search(text[start : found.end()]):
            yield start, found.end()
    for found in chain(_LONG_RUN.finditer(text), _QUOTED_RUN.finditer(text)):
        if len(found[0]) >= SHORTEST_MADE and _is_key(found[0], text[max(found.start() - 16, 0) : found.start()]):
            yield found.span()


def suspect_shapes(text: str) -> Iterator[Span]:
    """Also any hash or id, and whatever starts like a key."""
    yield from shaped_spans(text)
    for pattern in (_ISSUED, _HEX):
        yield from (found.span() for found in pattern.finditer(text))
    yield from (found.span() for found in _LONG_RUN.finditer(text) if _is_random(found[0]))


def may_continue(line: str) -> bool:
    """Whether the value of a name on this line may stand on the next."""
    end = line[-LONGEST_LINE:]
    return bool(_VALUE_FOLLOWS.search(end) or _BLOCK_FOLLOWS.search(end))


def is_distinctive(value: str) -> bool:
    """Whether it is unlike any word or number, so that it is the same secret wherever it stands."""
    if len(value) < SHORTEST_KEY or re.search(r"\s", value):
        return False
    is_phrase = value.isalpha() and value.islower() and len(value) >= SHORTEST_MADE
    return is_phrase or _looks_made(value) or bool(_SWITCH.search(value))


def without(text: str, spans: Iterable[Span]) -> str:
    """With one mask for spans that touch or overlap."""
    parts: list[str] = []
    kept = 0
    for start, stop in sorted(spans):
        if start > kept or not parts:
            parts += [text[kept:start], MASK]
        kept = max(kept, stop)
    return "".join(parts) + text[kept:]


def mask_message(text: str) -> str:
    """For a warning or an error, which is written with no change at hand."""
    text = redact(text, environment_keys())
    return without(text, shaped_spans(text))


def mask_suspects(line: str, previous: str = "", *, code: bool = False) -> str:
    return without(line, [*suspect_shapes(line), *suspect_values(line, previous, code=code)])


def credentials_in(line: str, *, code: bool) -> Iterator[Credential]:
    """Those that look real, the surest first. In `code`, a value without quotes is an expression."""
    for found in _ISSUED.finditer(line):
        is_whole = found["start"] != "eyJ" or found["rest"].count(".") == 2  # Else it is any JSON, in base 64.
        if is_whole and _looks_made(found["rest"]) and not _PLACEHOLDER.search(found["rest"]):
            yield Credential(_ISSUER[found["start"]], found[0], is_issued=True)
    for what, pattern in (("a password in a URL", _IN_ADDRESS), ("an authorization header", _IN_HEADER)):
        for found in re.finditer(pattern, line):
            if _is_real(value := found[0].removeprefix(found[1])):
                yield Credential(what, value, is_issued=False)
    for found in _ASSIGNED.finditer(line):
        name, value = found["name"], found["quoted"] or ("" if code else found["bare"] or "")
        is_named = SECRET_NAME.search(name + "=") and not _ABOUT_A_SECRET.search(name)
        is_password = bool(re.search(r"(?i)(?:pass(?:word|wd|phrase)?|pwd)$", name))
        if is_named and _is_real(value) and (is_password or _looks_made(value)):
            yield Credential("a password" if is_password else "a key or token", value, is_issued=False)


def environment_keys() -> list[str]:
    """The values of the variables whose names say that they are secret."""
    values = (value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name))
    return [value for value in values if len(value) >= SHORTEST_KEY and not value.isalpha()]


def redact(text: str, keys: Iterable[str]) -> str:
    for key in keys:
        if len(key) >= SHORTEST_KEY:
            text = text.replace(key, MASK)
    return text


def quotable(message: str) -> str:
    """Another program's words, fit to stand in an error and in the plan."""
    words = " ".join(redact(message, environment_keys())[: 10 * LONGEST_MESSAGE].split())
    return printable(shorten(without(words, suspect_shapes(words)), LONGEST_MESSAGE)).rstrip(".")


def _values_after_names(line: str, previous: str, code: bool) -> Iterator[_Value]:
    if SECRET_NAME.search(previous):
        name = previous.rstrip(" \t\r\n=:(|>+-\"'`\\")
        if _BLOCK_FOLLOWS.search(previous):
            yield _Value(len(line) - len(line.lstrip()), name, is_given=True)
        elif _VALUE_FOLLOWS.search(previous) and (value := _VALUE_LINE.match(line)):
            yield _Value(value.end(), name, is_given=not name.endswith(","))
    for found in SECRET_NAME.finditer(line):
        start, rest = max(found.start() - LONGEST_LINE, 0), _REST_OF_NAME.match(line, found.end())
        assert rest  # It can match nothing.
        before, name = line[start : found.start()], line[start : rest.end()]
        if quote := _QUOTE.search(line, rest.end(), rest.end() + LONGEST_LINE):
            yield _Value(quote.end(), name, _joins(name, line[rest.end() : quote.end()]))
        is_flag = re.search(r"--[\w-]*$", before[-32:])
        bare = _BARE_VALUE.match(line, rest.end()) or (is_flag and _FLAG_VALUE.match(line, rest.end()))
        if bare and not _QUOTE.match(line, bare.start(1)):
            in_string = (before.count('"') % 2 or before.count("'") % 2) and not rest["quote"]
            is_expression = code and not in_string and not _COMMENT.search(before)
            yield _Value(bare.start(1), name, _joins(name, line[rest.end() : bare.start(1)]), is_expression)


def _joins(name: str, gap: str) -> bool:
    return bool(_SIGN.match(gap) or (_NO_SIGN.match(gap) and _NEEDS_NO_SIGN.search(name[-80:])))


def _literal_at(line: str, start: int) -> str:
    """Up to its closing quote, or without one, a word."""
    quote = line[start - 1] if start and line[start - 1] in "\"'`" else ""
    pattern = rf"(?:\\[^{quote}]|[^\\\r\n{quote}])*" if quote else r"""[^\s"'`<;,]*?(?=[\s"'`<;,]|&\w+=|$)"""
    found = re.match(pattern, line[start : start + LONGEST_LINE])
    return found[0] if found else ""


def _is_key(run: str, before: str) -> bool:
    """Hashes and ids, which are seldom secret, have letters of one case."""
    is_mixed = re.search(r"[a-z]\d*[A-Z]", run) and len(_SWITCH.findall(run)) > 2
    is_checksum = re.match(r"sha\d+-", run) or _CHECKSUM.search(before)
    return bool(is_mixed and not is_checksum and len(run) <= LONGEST_KEY and _is_random(run))


def _is_random(run: str) -> bool:
    """Names and paths are mostly made of words, and seldom switch between letters and digits. Keys are the reverse."""
    switches = len(_SWITCH.findall(run))
    in_words = sum(map(len, _WORDS.findall(run)))
    return switches > 2 + len(run) / 10 or (switches > 0 and in_words < 0.6 * len(run))


def _looks_made(value: str) -> bool:
    """By a machine, at random. Words have one capital each, at most."""
    is_key_id = value.isalnum() and value.isupper()
    is_jumbled = len(re.findall(r"[a-z][A-Z]{2}|[A-Z]{2}[a-z]|[A-Z][a-z][A-Z]", value)) > 2
    return len(value) >= SHORTEST_MADE and value.isascii() and (is_key_id or is_jumbled or _is_random(value))


def _is_real(value: str) -> bool:
    """No placeholder, reference or label."""
    if len(value) < SHORTEST_KEY or not value.isascii() or _PLACEHOLDER.search(value) or _NOT_A_VALUE.search(value):
        return False
    is_phrase = value.isalpha() and value.islower() and len(value) >= SHORTEST_MADE and not SECRET_NAME.search(value)
    return is_phrase or _looks_made(value) or bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
