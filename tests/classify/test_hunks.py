import json

import pytest

from differential.policy.roles import role_of
from tests.classify.planning import Planned


@pytest.mark.parametrize(
    ("path", "text", "scope"),
    [
        ("a.py", "class Client:\n    def send(self):\n        return %d\n", "Client.send"),
        ("a.ts", "export const send = () => {\n  return %d\n}\n", "send"),
        ("a.spec.js", "describe('Client', () => {\n  it('sends', () => {\n    f(%d)\n  })\n})\n", "Client.sends"),
        ("a.go", "package a\nfunc (c *Client) send() int {\n\treturn %d\n}\n", "Client.send"),
        ("a.rs", "impl Send for Client {\n    fn send() -> u8 {\n        %d\n    }\n}\n", "Client.send"),
        ("A.java", "class Client {\n  int send() {\n    return %d;\n  }\n}\n", "Client.send"),
        ("a.kt", "class Client {\n  fun send(): Int {\n    return %d\n  }\n}\n", "Client.send"),
        ("a.c", "static char *send(void)\n{\n\treturn %d;\n}\n", "send"),
        ("a.cs", "class Client {\n  int Send() {\n    return %d;\n  }\n}\n", "Client.Send"),
        ("a.rb", "class Client\n  def send\n    %d\n  end\nend\n", "Client.send"),
        ("a.php", "<?php\nclass Client {\n  function send() {\n    return %d;\n  }\n}\n", "Client.send"),
        ("a.sh", "send() {\n  echo %d\n}\n", "send"),
        ("a.yaml", "jobs:\n  test:\n    tries: %d\n", "jobs.test"),
        ("a.toml", "[tool.send]\ntries = %d\n", "tool.send"),
    ],
)
def test_a_hunk_knows_its_declaration(path, text, scope):
    assert [hunk.scope for hunk in Planned({path: text % 1}, {path: text % 2}).plan.hunks] == [scope]


def test_a_digest_follows_path_declaration_and_bytes_but_not_lines():
    def digest(path="a.py", name="send", above="", value=2):
        text = f"{above}def {name}():\n    return %d\n"
        return Planned({path: text % 1}, {path: text % value}).plan.hunks[0].digest

    assert digest() == digest(above="import os\n\n")
    assert len({digest(), digest(path="b.py"), digest(name="other"), digest(value=3)}) == 4


def test_comments_and_docs_are_prose():
    planned = Planned({}, {"a.py": "# A note.\n", "b.py": "x = 1  # A note.\n", "c.md": "Words.\n"})
    assert [hunk.prose for hunk in planned.plan.hunks] == [True, False, True]


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("src/latest.py", "source"),
        ("docs/conf.py", "source"),
        ("docs/requirements.txt", "source"),
        ("src/Contest.java", "source"),
        ("pkg/a_test.go", "test"),
        ("src/__snapshots__/a.snap", "snapshot"),
        ("docs/a.rst", "docs"),
    ],
)
def test_roles(path, role):
    assert role_of(path) == role


def test_the_plan_is_the_same_whatever_the_hash_seed(repo):
    before = {f"m{n}.py": f"old_put(old_get(key_{n}), {n})\nold_get(other)\n" for n in range(12)}
    repo.change(before, {path: text.replace("old_", "new_").replace("11)", "7)") for path, text in before.items()})
    assert len({json.dumps(repo.plan(env={"PYTHONHASHSEED": seed})) for seed in "123"}) == 1
