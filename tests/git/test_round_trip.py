"""Any two trees: the old one and the plan's hunks give the new one."""

import base64

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from differential.events import Events
from differential.pipeline import PlanRequest, run
from tests.git.reading import between, opened

PATHS = [b"a.py", b"b.py", b"src/a.py", b"c.go", b"d.yaml", b"doc.md", b"uv.lock", b"caf\xe9", b"caf\\xe9", b'q"\n.js']
LINES = [
    *(b"def f(x):\n", b"    return g(x, 1)\n", b"    return h(x, 1)\n", b"x = g(2)\n", b"x = h(2)\n", b"import os\n"),
    *(b"}\n", b"\n", b"# note\n", b"key: 'v'\r\n", b'"""\n', b"\xe9\f\r", b"\0", b"-- a/x\n", b"no end"),
]
CONTENT = st.lists(st.sampled_from(LINES), max_size=12)
MODES = st.sampled_from(["100644", "100644", "100644", "100755", "120000"])


@st.composite
def trees(draw):
    before = draw(st.dictionaries(st.sampled_from(PATHS), st.tuples(MODES, CONTENT), max_size=5))
    after = {}
    for path, (mode, lines) in before.items():
        edited = list(lines)
        for at, removed, added in draw(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2), CONTENT), max_size=2)):
            edited[at : at + removed] = added[:2]
        after[draw(st.sampled_from([path, None]) | st.sampled_from(PATHS))] = (draw(st.just(mode) | MODES), edited)
    after |= draw(st.dictionaries(st.sampled_from(PATHS), st.tuples(MODES, CONTENT), max_size=2))
    return [{path: (mode, b"".join(lines)) for path, (mode, lines) in side.items() if path} for side in (before, after)]


def lines_of(data):
    *whole, rest = data.split(b"\n")
    return [line + b"\n" for line in whole] + [rest] * bool(rest)


def raw(path, exact):
    return base64.b64decode(exact) if exact else path.encode()


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(trees())
def test_random_trees_round_trip(repo, sides):
    before, after = sides
    comparison = between(repo, before, after).comparison
    plan = run(PlanRequest(opened(repo), comparison), Events()).plan
    listed = set()
    for file in plan.files:
        new_path = raw(file.path, file.path_base64)
        old_path = raw(file.old_path, file.old_path_base64) if file.old_path else new_path
        listed |= {old_path, new_path}
        old, new = before.get(old_path, ("", b""))[1], after.get(new_path, ("", b""))[1]
        if file.binary:
            assert b"\0" in old + new
            continue
        rebuilt = lines_of(old)
        for hunk in reversed([hunk for hunk in plan.hunks if hunk.path == file.path and hunk.size]):
            old_start, old_stop, new_start, new_stop = hunk.span
            rebuilt[old_start:old_stop] = lines_of(new)[new_start:new_stop]
        assert b"".join(rebuilt) == new
    assert listed == {path for path in before | after if before.get(path) != after.get(path)}
