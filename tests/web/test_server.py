"""Who gets in, and what a call can reach. Each test asks only the server that it has started."""

import json
import re
import stat
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.review.support import seen_paths


class Client:
    def __init__(self, address):
        self.url = urlsplit(address)
        self.version = re.search(r'"version":"(\w+)"', self.ask(self.url.path).text)[1]

    def ask(self, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.url.port, timeout=60)
        headers = {"Content-Type": "application/json"} | {
            name.replace("_", "-"): text for name, text in headers.items()
        }
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def body(self, **facts):
        return json.dumps({"version": self.version, "revision": 1, **facts})

    def call(self, name, **facts):
        return self.ask(self.url.path + name, self.body(**facts))


def test_a_request_needs_the_token_this_host_and_no_other_origin(shop, serve):
    client = Client(serve(shop).address)
    page, port = client.url.path, client.url.port
    mark = client.body(hunks=[hunk["id"] for hunk in shop.plan()["hunks"]], seen=True)
    refused = [
        ("/", {}),
        ("//", {}),
        (page[:-2] + "/", {}),
        ("/%C3%A9/", {}),
        (page, {"Host": "review.example"}),
        (page, {"Host": f"review.example:{port}", "Origin": f"http://review.example:{port}"}),
        (page, {"Host": f"127.0.0.1:{port + 1}"}),
        (page, {"Origin": "https://review.example"}),
        (page, {"Origin": f"http://127.0.0.1:{port + 1}"}),
        (page, {"Origin": "null"}),
    ]
    for path, headers in refused:
        for answer in (client.ask(path, **headers), client.ask(path + "mark", mark, **headers)):
            assert (answer.status, "pay.py" in answer.text) == (403, False), (path, headers)
    assert client.ask(page + "mark", mark, **{"Content-Type": "text/plain"}).status == 400
    assert client.ask(page + "mark").status == 404
    assert seen_paths(shop.plan()) == []

    assert client.ask(page + "mark", mark, Origin=f"http://127.0.0.1:{port}").status == 200
    assert seen_paths(shop.plan()) == ["pay.py", "tax.py"]
    answer = client.ask(page, Host=f"localhost:{port}")
    assert answer.getheader("Content-Security-Policy") == "frame-ancestors 'none'"
    assert "default-src &#39;none&#39;; style-src &#39;sha256-" in answer.text


def test_only_files_of_the_repositorys_versions_are_given(shop, serve, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("not for the page\n")
    (shop.path / "link.txt").symlink_to(outside)
    shop.write({"private.txt": "not for the page\n"})  # It is ignored.
    client = Client(serve(shop).address)

    def answers(path):
        place = {"path": path, "line": 1}
        yield client.call("lines_at", place=place)
        yield client.call("names", place=place, relation="definition", word="")
        yield client.call("suggestion", draft={**place, "key": "0" * 16})

    for path in ["../outside.txt", str(outside), "tests/../../outside.txt", "pay.py\0", "private.txt", ".git/config"]:
        for answer in answers(path):
            assert "error" in json.loads(answer.text), path
            assert "not for the page" not in answer.text
    assert "not for the page" not in client.call("lines_at", place={"path": "link.txt", "line": 1}).text
    assert json.loads(client.call("mentions", text="not for the page").text)["places"] == []
    assert client.ask(client.url.path + "../outside.txt").status == 404
    assert "checkout" in client.call("lines_at", place={"path": "shop.py", "line": 1}).text


def test_a_call_that_the_page_would_never_make_is_refused(shop, serve):
    client = Client(serve(shop).address)
    for body in ("", "[]", "{}", "[" * 100_000):
        assert client.ask(client.url.path + "mark", body).status == 400
    for name, facts in [
        ("data", {}),
        ("_text", {}),
        ("mark", {"hunks": "h0", "seen": True}),
        ("mark", {"hunks": ["h99"], "seen": True}),
        ("rows", {"blocks": [-1], "colour": True}),
        ("rows", {"blocks": [99], "colour": True}),
        ("keep", {"draft": {"text": 7}}),
        ("post", {"preview": 0}),
    ]:
        assert client.call(name, **facts).status == 400, name


def test_the_browser_gets_an_address_that_works_once(shop, serve, tmp_path):
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\necho "$1" > {told}.new && mv {told}.new {told}\n')
    browser.chmod(stat.S_IRWXU)
    client = Client(serve(shop, opens=True, env={"BROWSER": str(browser)}).address)
    deadline = time.monotonic() + 60
    while not told.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    once = urlsplit(told.read_text().strip()).path
    assert once != client.url.path
    assert client.ask(once).getheader("Location") == client.url.path
    assert client.ask(once).status == 403


def test_two_servers_of_one_worktree_have_their_own_ports_and_tokens(shop, serve):
    first, second = (Client(serve(shop).address) for _ in range(2))
    assert first.url.port != second.url.port
    assert (second.ask(second.url.path).status, second.ask(first.url.path).status) == (200, 403)


@pytest.mark.parametrize("arguments", [["review", "--no-open"], ["review", "--web", "no-such-branch"]])
def test_bad_usage_starts_no_server(shop, arguments):
    done = shop.run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
