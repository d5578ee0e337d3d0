"""A whole review in Chromium: a script plays the coding agent, and a loopback server the forge."""

import os
import subprocess
import sys

from playwright.sync_api import expect

from tests.submit.github import GitHub
from tests.submit.support import Reviewer
from tests.support import ROOT
from tests.views.browsing import press
from tests.web.sample import comment, take_in

AGENT = """
import json, pathlib, subprocess, sys

def differential(*arguments):
    return subprocess.run([sys.executable, "-m", "differential", *arguments], check=True, capture_output=True).stdout

def wait():
    return json.loads(differential("comments", "--wait", "--timeout", "200", "--format", "json"))

for comment in wait()["comments"]:
    file = pathlib.Path(comment["path"])
    file.write_text(file.read_text().replace("rate = 20", "rate = 0.2"))
    subprocess.run(["git", "commit", "-qam", "Make the rate a share"], check=True)
    differential("comment", "--reply", comment["id"], "--author", "robot", "-m", "Done.")
print(wait()["approved"])
"""


def test_the_whole_story(shop, review, tmp_path):
    with GitHub(shop) as forge:
        forge.push()
        clone = Reviewer.of(forge, tmp_path / "clone")
        clone.git("checkout", "-q", "topic")
        page = review(clone, env={**forge.variables, "no_proxy": "*"})
        environment = {**os.environ, "PYTHONPATH": str(ROOT)}
        agent = subprocess.Popen([sys.executable, "-c", AGENT], cwd=clone.path, env=environment, stdout=subprocess.PIPE)
        try:
            comment(page, "rate = 20", "A share, not a percentage.")
            press(page, "g", ".")
            while page.locator("#next-unread").is_visible():
                press(page, "x")
            page.get_by_role("button", name="Send to agent 1").click()

            reply = page.locator("#groups .said", has_text="robot")
            expect(reply).to_contain_text("Done.")
            expect(page.locator("#left")).to_have_text("Out of date")
            take_in(page)
            expect(page.locator("#left")).to_have_text("2 lines left")
            changed = page.locator("#groups .block > table > tbody > .line > :not(.aside) > :is(del, ins)")
            expect(changed).to_have_text(["rate = 20", "rate = 0.2"])
            expect(reply).to_contain_text("Changed here since c1")
            expect(reply.locator("tr").first).to_have_text("line 2")
            expect(reply.locator("ins")).to_have_text("rate = 0.2")
            press(page, "x")
            expect(page.locator("#left")).to_have_text("Nothing left to read")
            press(page, "A")
            assert agent.communicate(timeout=200)[0].strip() == b"True"
        finally:
            agent.kill()

        shop.git("pull", "-q", "--ff-only", clone.path, "topic")
        forge.push()
        page.get_by_role("button", name="Submit…").first.click()
        page.get_by_label("Summary").fill("Thanks.")
        page.get_by_role("radio", name="Approve").check()
        expect(page.get_by_role("button", name="Post this review")).to_be_hidden()
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#preview")).to_contain_text("A share, not a percentage.")
        assert forge.visible() == []
        page.get_by_role("button", name="Post this review").click()
        expect(page.locator("#preview")).to_contain_text("Posted 1 comment")
        posted = "\n".join(forge.visible())
        assert ("A share" in posted, "Thanks." in posted, "Done." in posted) == (True, True, False)
        assert forge.verdicts() == ["approve"]
        page.get_by_role("button", name="Close").click()
        expect(page.locator("#groups .fact", has_text="posted")).to_be_visible()
