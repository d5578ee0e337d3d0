"""What a plan says of each changed declaration's uses, callers and tests, and what `find` adds."""

import gc
import json

from differential import make_plan
from differential.analyse.syntax.parsed import ParsedFile, Parser
from differential.git.repository import Repository
from differential.names import links
from differential.names.reading import read_names
from differential.names.sources import question
from differential.review.last import load_review
from differential.review.session import Session

CLIENT = """\
class Client:
    def send(self):
        return {}

class Slow(Client):
    def send(self): ...
"""
BEFORE = {
    "shop/client.py": CLIENT.format("1"),
    "shop/jobs.py": "from .client import Client\ndef run(one: Client, other):\n    one.send()\n    other.send()\n",
    "tests/test_client.py": "from shop.client import Client\ndef test_send():\n    Client().send()\n",
}
AFTER = {"shop/client.py": CLIENT.format("delay()") + "\ndef delay():\n    return 2\n"}


def entries(plan):
    return {entry["name"]: entry for group in plan["groups"] for entry in group["outline"]}


def places(references):
    return [(each["name"], each["path"], each["line"], each["changed"]) for each in references]


def test_an_entry_has_its_uses_callers_and_tests(repo):
    found = entries(repo.change(BEFORE, AFTER).plan("main...topic"))
    send, delay = found["Client.send"], found["delay"]
    assert places(send["uses"]) == [("delay", "shop/client.py", 8, True)]
    assert places(send["callers"]) == [
        ("Slow.send", "shop/client.py", 6, False),
        ("run", "shop/jobs.py", 3, False),
        ("test_send", "tests/test_client.py", 3, False),
    ]
    assert send["unresolved"] == 1
    assert places(delay["callers"]) == [("Client.send", "shop/client.py", 3, True)]
    assert places(delay["tests"]) == places(send["tests"]) == [("test_send", "tests/test_client.py", 2, False)]


def test_uncommitted_work_has_the_same_links(repo):
    repo.commit(BEFORE)
    repo.write(AFTER)
    uncommitted = entries(repo.plan("HEAD"))
    repo.commit()
    assert uncommitted == entries(repo.plan("HEAD^!"))
    assert uncommitted["Client.send"]["callers"]


def test_a_path_narrows_the_change_but_not_its_callers(repo):
    after = AFTER | {"shop/jobs.py": "\n" + BEFORE["shop/jobs.py"]}
    send = entries(repo.change(BEFORE, after).plan("main...topic", "--path", "shop/client.py"))["Client.send"]
    assert ("run", "shop/jobs.py", 4, False) in places(send["callers"])


def test_inline_tests_and_titled_blocks_are_tests(repo):
    rust = "pub fn size() -> u8 {{\n    {}\n}}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n"
    rust += "    #[test]\n    fn is_small() {{\n        assert!(size() < 3);\n    }}\n}}\n"
    script = "export function width() {{\n  return {}\n}}\n"
    test = "import { width } from './a'\ndescribe('a', () => {\n  it('is narrow', () => {\n    width()\n  })\n})\n"
    before = {"src/lib.rs": rust.format(1), "a.js": script.format(1), "a.test.js": test}
    found = entries(repo.change(before, {"src/lib.rs": rust.format(2), "a.js": script.format(7)}).plan("main...topic"))
    assert places(found["size"]["tests"]) == [("tests.is_small", "src/lib.rs", 8, False)]
    assert places(found["width"]["tests"]) == [("is narrow", "a.test.js", 3, False)]


def test_a_bound_is_told_and_what_it_kept_out_is_unresolved(repo, monkeypatch):
    monkeypatch.setattr(links, "ROOM_FOR_OTHERS", 0)
    plan = make_plan(repo.change(BEFORE, AFTER).path, "main...topic")
    assert list(plan.generator.cut_short) == ["The search for callers of send reached its limit."]
    [send] = (entry for group in plan.groups for entry in group.outline if entry.name == "Client.send")
    assert ([each.name for each in send.callers], send.unresolved) == (["Slow.send"], 2)


def test_find_shows_a_name_that_the_change_does_not_touch(repo):
    repo.change(BEFORE | {"main.py": "from shop import jobs\njobs.run(1, 2)\n"}, AFTER).plan("main...topic")
    assert repo.run("find", "run").stdout.splitlines() == ["shop/jobs.py:2  defines run · 1 use", "  main.py:2"]
    [found] = json.loads(repo.run("find", "Client.send", "--format", "json").stdout)["definitions"]
    assert (found["path"], found["line"], len(found["callers"]), found["unresolved"]) == ("shop/client.py", 2, 3, 1)


def test_a_session_answers_for_the_plan_though_the_work_tree_moves_on(repo):
    repo.commit(BEFORE)
    repo.write(AFTER)
    repo.plan("HEAD")
    repo.write({"shop/client.py": "", "shop/jobs.py": ""})
    repository = Repository.open(repo.path)
    session = Session(repository, load_review(repository))
    names = session.lookup().navigator("head")
    assert names.text("shop/jobs.py").decode() == BEFORE["shop/jobs.py"]
    [delay] = names.definitions_at("shop/client.py", 3, 16)
    assert [(each.title, each.line + 1) for each in delay.definitions] == [("delay", 8)]
    assert session.lookup().navigator("base").definitions_at("shop/client.py", 3) == []
    [sure], [guess] = (names.definitions_at("shop/jobs.py", line, 10) for line in (3, 4))
    assert (sure.is_sure, [each.title for each in sure.definitions]) == (True, ["Client.send"])
    assert (guess.is_sure, [each.title for each in guess.definitions]) == (False, ["Client.send", "Slow.send"])
    [used] = names.callers_of(sure.definitions)
    assert [each.name for each in used.tests] == ["test_send"]


def test_an_override_leads_to_the_method_of_its_base(repo):
    base, method = "class Agent:\n    def run(self):\n        pass\n", "    def run(self):\n        return {}\n"
    derived = "from base import Agent\n\n\nclass Durable(Agent):\n" + method
    repo.change({"base.py": base, "durable.py": derived.format(1)}, {"durable.py": derived.format(2)})
    repo.plan("main...topic")
    repository = Repository.open(repo.path)
    names = Session(repository, load_review(repository)).lookup().navigator("head")
    [override] = names.definitions_named("Durable.run")
    [found] = names.overridden(override)
    assert (found.path, found.title, names.overridden(found)) == ("base.py", "Agent.run", [])


def test_reading_a_file_s_names_leaves_no_cycle_to_hold_its_tree():
    text = b"import os\n\nclass A:\n    def send(self):\n        return os.send(self.send())\n"
    gc.collect()
    gc.disable()
    try:
        assert read_names(Parser({}), "a.py", question("a.py", text, ["send"])).mentions
        assert [each for each in gc.get_objects() if isinstance(each, ParsedFile) and each.data == text] == []
    finally:
        gc.enable()
