import os
import pickle
import subprocess
import sys
from array import array
from collections import Counter, defaultdict

import pytest

from differential import values
from differential.model.change import Span, Version
from differential.model.edit import Fact


def sealed(body):
    return values._seal(body) + b"\n" + body


def test_plain_values_come_back_equal():
    containers = [range(3), {1}, frozenset("a"), Counter("aab"), defaultdict(list, a=[1]), array("I", [7])]
    value = (Span(1, 2, 3, 4), Version("a", b"a", 0, None, b"\n"), Fact.NODE, "\ud800", containers)
    assert values.load(values.dump(value)) == value


def test_a_planted_pickle_runs_nothing(tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(ValueError, match="mkdir is not allowed"):
        values.load(values.dump(Planted()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "name",
    [
        "builtins eval",
        "differential.values dump",
        "differential.values os",
        "differential.values os.system",
        "differential.values EnumType",
        "differential.errors DifferentialError",
        "differential.__main__ main",
    ],
)
def test_only_the_classes_of_plain_values_can_be_named(name):
    with pytest.raises(ValueError, match="not plain values"):
        values.load(sealed(b"\x80\x04c" + name.replace(" ", "\n").encode() + b"\n."))


def test_getattr_reaches_only_the_members_of_an_enum():
    member = b"cbuiltins\ngetattr\n(cdifferential.model.edit\nFact\nV%b\ntR."
    assert values.load(sealed(member % b"NODE")) is Fact.NODE
    with pytest.raises(ValueError, match="not plain values"):
        values.load(sealed(member % b"__init__"))


def test_damage_is_refused():
    saved = values.dump(["some", "words"])
    for damaged in (b"", saved[:-1], saved.replace(b"words", b"wards"), pickle.dumps(1)):
        with pytest.raises(ValueError, match="damaged"):
            values.load(damaged)


def test_another_version_of_a_library_makes_another_build(tmp_path):
    def dumped():
        script = "import sys; from differential import values; sys.stdout.buffer.write(values.dump(1))"
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=environment)

    assert values.load(dumped()) == 1
    (tmp_path / "tree_sitter_go-9.0.dist-info").mkdir()
    with pytest.raises(ValueError, match="another build"):
        values.load(dumped())
