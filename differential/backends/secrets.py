"""Finding secrets in text, so that they reach neither a prompt nor a message, and so that a new one is noticed.

Masking errs towards too much: a masked string costs the model a little, and a leaked one cannot be called back.
`credentials_in` errs the other way, since each of its finds is put before a reviewer.
"""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from differential.model.patterns import lazy
from differential.text import printable, shorten

MASK = "[masked]"
SHORTEST_KEY = 8  # Shorter ones are placeholders, such as "ollama", and replacing them would garble a reply.
SHORTEST_MADE = 16  # Characters. No service issues a shorter key.
LONGEST_MESSAGE = 300  # Of a service's or a program's own words, in an error.

_SECRET_PATH = lazy(
    r"(^|/)(\.env([._-][^/]*)?|\.envrc|\.dev\.vars|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|s3cfg)"
    r"|id_(rsa|dsa|ecdsa|ed25519)[^/.]*|credentials|kubeconfig|\.kube/config|\.docker/config\.json"
    r"|[^/]*(secrets?|credentials?)[^/]*\.(ya?ml|json|toml|ini|properties|txt|conf|xml)|\.?secrets/[^/.]+)$"
    r"|\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfvars\.json|tfstate)$",
    re.IGNORECASE,
)
_SECRET_CONTENT = lazy(rb"PRIVATE KEY( BLOCK)?-----|kind: *[\"']?Secret\b")

SECRET_NAME = lazy(
    r"(?i:secret|pass(?:word|wd|phrase|code)|token(?!i[sz])|credential|authorization|webhook"
    r"|(?:api|access|private|signing|encryption|license|master|account|client|app|auth)[_. -]?key"
    r"|(?<![a-z])(?:pwd|pass|auth|salt|dsn)(?=[\"']? ?[:=]))|_KEY\b"
)
_REST_OF_NAME = lazy(r"[\w.-]*(?P<quote>\\?[\"'`])?\]?")
_QUOTE = lazy(r"[\"`]|(?<![A-Za-z]{2})'|(?<=[^A-Za-z](?:rb|br))'")
_BARE_VALUE = lazy(r"(?:\s*(?:[:?]?=>?|:|>)\s*|\s+(?=\S+\s*$|\S*\d))(?![\s=:>]|\$[{(A-Z]|\{\{)(\S.*)")
_FLAG_VALUE = lazy(r"\s+([^\s$-].*)")
_NOT_A_NAME = lazy(r"(?=[^\s(\[.]*\d)[^\s(\[.]{6,}(\s|$)")
_COMMENT = lazy(r"(^|\s)(# |//|/\*)")
_VALUE_FOLLOWS = lazy(r"(?:[=:(,+\\]|^\s*(?:- )?[\"']?(?:name|key)[\"']?: .*)\s*$")
_VALUE_LINE = lazy(r"\s*(?:[\"']?value[\"']?:\s*|[a-z]?[\"'`])")
_BLOCK_FOLLOWS = lazy(r"(?::\s*[|>][+-]?|=\s*[a-z]?(?:\"\"\"|'''|`))\s*$")

# The keys that services issue, by how they start.
ISSUED = {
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
_ISSUER = {start: what for what, starts in ISSUED.items() for start in starts.split()}
_ALSO_NAMES = ("AKIA", "ASIA", "npm_", "hf_")  # These start ordinary names too, but no `_` follows in a key.
_ISSUED = lazy(
    r"\b(?P<start>{})(?P<rest>[\w./-]{{12,}})".format(
        "|".join(re.escape(start) + "(?=[A-Za-z0-9]{16})" * (start in _ALSO_NAMES) for start in _ISSUER)
    )
)
_IN_ADDRESS = r"(://[^\s/:@]*:)[^\s/]+(?=@)"
_IN_HEADER = r"(\b(?:Bearer|Basic) )(?=[A-Za-z]*[\d._=-]|[A-Za-z]{16})[\w.~+/=-]{8,}"
# What else is a secret wherever it stands. The first group, where there is one, is kept.
_SHAPED = lazy(
    rf"{_IN_ADDRESS}|(://)[\w-]{{16,}}(?=@)|{_IN_HEADER}"
    r"|(hooks\.slack\.com/)\S+|( (?:-u|--user) [\"']?[\w.@-]+:)[^\s$]\S*"
    r"|\b[0-9a-fA-F]{32,}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
)
_LONG_RUN = lazy(r"[A-Za-z0-9+/_-]{20,}={0,2}")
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


class Credential(NamedTuple):
    what: str  # "a GitHub token"
    value: str
    is_issued: bool  # Its own shape tells what it is, wherever it stands.


class Masked(NamedTuple):
    text: str
    hidden: str  # What a secret's name pointed to, which may stand elsewhere without that name.


def is_secret_file(path: str, data: bytes) -> bool:
    return bool(_SECRET_PATH.search(path) or _SECRET_CONTENT.search(data))


def mask_line(line: str, previous: str = "", *, code: bool = False) -> Masked:
    """In `code`, a value without quotes is mostly an expression, and is kept unless it looks like none."""
    start = _value_start(line, previous, code)
    if start is None or not line[start:].strip(" \t\r\n\"'`,;)"):
        return Masked(mask_shaped(line), "")
    quote = line[start - 1] if start and line[start - 1] in "\"'`" else ""
    return Masked(mask_shaped(line[:start]) + MASK + quote, line[start:])


def mask_shaped(text: str) -> str:
    text = _SHAPED.sub(lambda found: "".join(filter(None, found.groups())) + MASK, text)
    return _LONG_RUN.sub(lambda found: MASK if _is_random(found[0]) else found[0], _ISSUED.sub(MASK, text))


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


def redact(text: str, keys: list[str]) -> str:
    for key in keys:
        if len(key) >= SHORTEST_KEY:
            text = text.replace(key, MASK)
    return text


def quotable(message: str) -> str:
    """Another program's words, fit to stand in an error and in the plan."""
    words = " ".join(redact(message, environment_keys())[: 10 * LONGEST_MESSAGE].split())
    return printable(shorten(mask_shaped(words), LONGEST_MESSAGE)).rstrip(".")


def _value_start(line: str, previous: str, code: bool) -> int | None:
    """Everything from here to the end of the line is masked, so quotes need not be paired."""
    if SECRET_NAME.search(previous):
        if _BLOCK_FOLLOWS.search(previous):
            return 0
        if _VALUE_FOLLOWS.search(previous) and (value := _VALUE_LINE.match(line)):
            return value.end()
    starts = []
    for name in SECRET_NAME.finditer(line):
        before, rest = line[: name.start()], _REST_OF_NAME.match(line, name.end())
        assert rest  # It can match nothing.
        if quote := _QUOTE.search(line, rest.end()):
            starts.append(quote.end())
        is_flag = re.search(r"--[\w-]*$", before[-32:])
        bare = _BARE_VALUE.match(line, rest.end()) or (is_flag and _FLAG_VALUE.match(line, rest.end()))
        in_string = (before.count('"') % 2 or before.count("'") % 2) and not rest["quote"]
        is_expression = code and not in_string and not _COMMENT.search(before)
        if bare and not _QUOTE.match(bare[1]) and (not is_expression or _NOT_A_NAME.match(bare[1])):
            starts.append(bare.start(1))
    return min(starts, default=None)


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
