"""Small mistakes of the kind that people make, to plant in lines that a plan skips."""

import re
from collections.abc import Callable
from random import Random

# Given a file's lines from the chosen one on: how many of them it replaces, and with what. None if it does not fit.
Slip = Callable[[list[bytes], Random], tuple[int, list[bytes]] | None]

_OPPOSITES = [(b" == ", b" != "), (b" < ", b" <= "), (b" > ", b" >= "), (b" && ", b" || "), (b" and ", b" or "),
              (b" + ", b" - "), (b"true", b"false"), (b"True", b"False")]  # fmt: skip


def _in_line(pattern: bytes, replacement: bytes | Callable[[re.Match[bytes]], bytes]) -> Slip:
    def slip(lines: list[bytes], random: Random) -> tuple[int, list[bytes]] | None:
        matches = list(re.finditer(pattern, lines[0]))
        if not matches:
            return None
        found = random.choice(matches)
        text = replacement(found) if callable(replacement) else found.expand(replacement)
        line = lines[0][: found.start()] + text + lines[0][found.end() :]
        return (1, [line]) if line != lines[0] else None

    return slip


def _opposite(found: re.Match[bytes]) -> bytes:
    return next(a if found[0] == b else b for a, b in _OPPOSITES if found[0] in (a, b))


def _wrong_name(lines: list[bytes], random: Random) -> tuple[int, list[bytes]] | None:
    others = sorted(set(re.findall(rb"\b[a-z_]\w{3,}(?=[,)])", b"".join(lines[1:40]))))
    return _in_line(rb"(?<=[(, ])[a-z_]\w{3,}(?=[,)])", random.choice(others))(lines, random) if others else None


def _is_statement(line: bytes) -> bool:
    return bool(re.fullmatch(rb"\s+\w[\w.>\[\]-]*( ?[:+-]?= |\().*[\w);]\s*", line)) and line.count(b"(") == line.count(
        b")"
    )


def _two_statements(lines: list[bytes]) -> bool:
    return len(lines) > 1 and all(map(_is_statement, lines[:2])) and lines[0].strip() != lines[1].strip()


SLIPS: dict[str, Slip] = {
    "opposite": _in_line(b"|".join(re.escape(sign) for pair in _OPPOSITES for sign in pair), _opposite),
    "off by one": _in_line(rb"(?<![\w.])\d+(?![\w.])", lambda found: b"%d" % (int(found[0]) + 1)),
    "negation added": _in_line(rb"\b(if \(?|while \(?|return )(?=\w)", rb"\1!"),
    "negation lost": _in_line(rb"(?<=[( ])(!(?=\w)|not )", b""),
    "argument lost": _in_line(rb", [\w.]+(?=[,)])", b""),
    "arguments swapped": _in_line(rb"(?<=[( ])([\w.]+), ([\w.]+)(?=[,)])", rb"\2, \1"),
    "qualifier lost": _in_line(rb"(?<=[( ])\w+(\.|->)(?=\w)", b""),
    "call lost": _in_line(rb"\.\w+\(\)", b""),
    "space in a string": _in_line(rb'(?<=[(= ]")(\w)', rb" \1"),
    "letter case": _in_line(rb'(?<=[(= ]")[a-z]', lambda found: found[0].upper()),
    "wrong name": _wrong_name,
    "commented out": lambda lines, _: (
        (1, [re.sub(rb"\S", rb"// \g<0>", lines[0], count=1)]) if _is_statement(lines[0]) else None
    ),
    "line doubled": lambda lines, _: (1, lines[:1] * 2) if _is_statement(lines[0]) else None,
    "lines swapped": lambda lines, _: (2, lines[1::-1]) if _two_statements(lines) else None,
}
