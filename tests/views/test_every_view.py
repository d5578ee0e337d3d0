"""What every view must say, and what none may let through."""

import html
import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from differential import Plan
from differential.model.change import Commit
from differential.model.plan import (
    Annotation,
    Check,
    Location,
    Notice,
    OutlineEntry,
    Package,
    PullRequest,
    Reference,
    Report,
    Since,
    Usage,
    Withdrawn,
)
from differential.model.review import ReviewState
from differential.text import printable
from differential.views.drawer import Drawer
from differential.views.explain import explain_class, explain_each, explain_hunk
from differential.views.first_screen import render_text
from differential.views.html import render_html
from differential.views.index import Index
from differential.views.json import render_json
from differential.views.markdown import render_markdown
from differential.views.styled import Pen
from tests.support import alter
from tests.views.sample import Edit, build, shop, show, squeezed, without_colour


def page_words(plan, texts, state):
    page = render_html(plan, texts, state)
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    return html.unescape(re.sub("<.*?>", "", page[: page.index("<script")])) + json.dumps(data, ensure_ascii=False)


VIEWS = {
    "text": lambda plan, texts, state: render_text(plan, state, width=80, colour=False),
    "show": lambda plan, texts, state: show(plan, texts, state=state),
    "markdown": lambda plan, texts, state: re.sub("[`*]", "", render_markdown(plan, state)),
    "page": page_words,
}


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_says_what_qualifies_the_plan(view):
    usage = Usage(requests=2, input_tokens=12300, output_tokens=400, estimated=True)
    plan, texts = shop(backend="work", model="small", cache="partial", degraded="the key was refused", usage=usage)
    alter(plan.generator, cut_short=["too many renames to pair"])
    alter(plan.source, paths=["api"], left_out_files=3, left_out_lines=1200)
    gone = Withdrawn(path="old.py", scope=None, old_count=1, new_count=1)
    since = Since(head="c" * 40, new=["h2"], changed=["h9"], withdrawn=[gone])
    said = squeezed(VIEWS[view](plan, texts, ReviewState(frozenset({"h0"}), since)))
    for words in (
        "the key was refused",
        "too many renames to pair",
        "work (small) · 2 requests · about 12,300 tokens in, 400 out · partly from the cache",
        "Limited to api: 3 files and 1,200 changed lines left out",
        "Since cccccccccc: 1 hunk new, 1 changed, 1 withdrawn (from old.py)",
        "1 new, 1 changed",
        "Left to read: 8 of 10 lines, in 6 hunks",
        "jobs/mail.py:3",
        "bin/run",
        "mode 100644 → 100755",
    ):
        assert words in said


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_has_the_totals_and_what_others_say(view):
    plan, texts = shop(backend="work", summary="It retries.", dropped_annotations=2)
    checks = [Check("lint", "failed", None), Check("unit", "passed", None), Check("docs", "skipped", None)]
    alter(plan.source, pull_request=PullRequest("github", 1, None, "Retry", description="Calls drop.", checks=checks))
    alter(plan.groups[0], check="Whether four is enough.")
    alter(plan.audit, measured_lines=8, uncovered_lines=3)
    alter(plan, annotations=[Annotation("ruff", "error", "http/retry.py", 2, 2, "F821: undefined")])
    alter(plan, reports=[Report("ruff.sarif", "sarif", 1, 41), Report("c.xml", None, warning="c.xml is empty.")])
    said = squeezed(VIEWS[view](plan, texts, ReviewState()))
    for words in (
        "code 10 · skip 11 · generated 2",
        "checks: 1 passed, lint failed",
        "Calls drop.",
        "The model's summary (work): It retries.",
        "To check: Whether four is enough.",
        "F821: undefined",
        "Dropped 2 annotations from work",
        "ruff.sarif: 1 finding on changed lines, 41 elsewhere.",
        "c.xml is empty.",
        "tests ran 5 of 8 changed lines",
    ):
        assert words in said


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_says_that_a_change_is_empty(view):
    assert "no changes" in VIEWS[view](*build({}, ()), ReviewState())


HOSTILE = [
    "\x1b[2J\x1b]0;title\x07",
    "\x9b2J\x7f",
    "\u202egnp.exe\u2066\U000e0041",
    "</script><img src=x onerror=alert(1)><!--",
    "[red]bold[/red] {0} {{ 7 * 7 }}",
    "@all #1 `@all` ``` ![x](https://evil.example/x.png) |",
    "::error::boom " + "::error::boom " * 20,
    "##[error]boom",
    "a\n/approve\r\n\n::error::boom\u2028</details>",
]


def hostile_plan(attack):
    """With the attack in every string that comes from a change, a model or a user."""
    line = f"x = 1  {attack.replace(chr(10), ' ')}\n"
    plan, texts = build(
        {
            attack: [line, Edit(line, "y" + line, name="first", scope=attack, summary=attack), line],
            f"{attack}.py": [Edit(line, "y" + line, repeats="first"), Edit(kind="binary", note=attack)],
        },
        [(attack, "skim", attack)],
        notices=(
            Notice(kind="symlink", message=attack, path=attack, line=2, also_at=[Location(path=attack, line=None)]),
        ),
        backend=attack,
        model=attack,
        degraded=attack,
    )
    alter(plan.source, description=attack, paths=[attack])
    alter(plan.generator, cut_short=[attack])
    url, checks = f"https://forge.example/{attack}/pull/1", [Check(attack, "failed", attack)]
    alter(plan.source, pull_request=PullRequest("github", 1, url, attack, description=f"x {attack}", checks=checks))
    alter(plan, summary=attack, annotations=[Annotation(attack, "error", attack, 2, 2, attack)])
    alter(plan, reports=[Report(attack, "sarif", 0, 1), Report(attack, None, warning=attack)])
    alter(plan.files[0], status="renamed", old_path=attack)
    alter(plan.classes[0], reason=attack)
    alter(plan.notices[0], text=attack)
    alter(plan.groups[0], commit=attack, check=attack)
    alter(plan.source, commits=[Commit(attack, f"y {attack}", attack)], commit_count=2)
    texts_of = dict.fromkeys(("name", "path", "old_name", "old_signature", "new_signature"), attack)
    parameters = {"added_parameters": [attack], "removed_parameters": []}
    entry = OutlineEntry(change="changed", kind="function", line=1, lines=1, public=True, **texts_of, **parameters)
    alter(plan.groups[0], outline=[replace(entry, callers=[Reference(attack, attack, 1, False)], unresolved=1)])
    versions = dict.fromkeys(("name", "ecosystem", "old", "new"), attack)
    alter(plan, packages=[Package(change="upgraded", direct=True, major=True, locations=[], **versions)])
    return plan, texts


def assert_safe_in_a_log(output):
    for line in output.split("\n"):
        assert printable(line) == line  # No control, no direction mark, and no `##[`.
        assert not line.lstrip().startswith("::")


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("attack", HOSTILE)
def test_hostile_text_stays_text_in_a_terminal(attack, colour):
    plan, texts = hostile_plan(attack)
    index, pen = Index(plan), Pen(80, colour)
    for output in (
        render_text(plan, width=80, colour=colour),
        show(plan, texts, pen, everything=True),
        show(plan, texts, pen, wraps=True),
        explain_hunk(Drawer(index, texts, pen), plan.hunks[1]),
        explain_class(Drawer(index, texts, pen), plan.classes[0]),
        explain_each(index, plan.hunks, pen, plan.groups[0]),
    ):
        plain = without_colour(output) if colour else output
        assert_safe_in_a_log(plain)
        assert printable(attack).split()[0] in plain


@pytest.mark.parametrize("attack", [*HOSTILE, "lone \ud800"])
def test_hostile_text_keeps_its_value_in_json(attack):
    plan, _ = hostile_plan(attack) if attack in HOSTILE else shop()
    alter(plan.groups[0], label=attack)
    document = render_json(plan).decode()
    assert_safe_in_a_log(document)
    assert json.loads(document) == Plan.model_validate(plan, from_attributes=True).model_dump()


@pytest.mark.parametrize(("limit", "effort"), [(65_536, "close"), (65_536, "skim"), (900, "skim")])
@pytest.mark.parametrize("attack", HOSTILE)
def test_hostile_text_stays_in_code_spans_in_markdown(attack, limit, effort):
    plan, _ = hostile_plan(attack)
    alter(plan.groups[0], effort=effort)
    document = render_markdown(plan, limit=limit)
    assert_safe_in_a_log(document)
    assert not re.search(r"^\s*/", document, re.MULTILINE)
    blocks = MarkdownIt().parse(document)
    inline = [child for block in blocks for child in block.children or ()]
    markup = {token.content.strip() for token in blocks + inline if token.type.startswith("html")}
    assert markup <= {"<br>", "<details><summary>Where</summary>", "</details>"}
    assert not [token for token in blocks + inline if token.type in ("image", "fence", "code_block")]
    assert all(
        token.attrs["href"].startswith("https://forge.example/") for token in inline if token.type == "link_open"
    )
    live = " ".join(token.content for token in inline if token.type == "text")
    assert re.fullmatch(r"[\w\s.,:;·()']*", live)
    assert printable(attack)[:30] in " ".join(token.content for token in inline if token.type == "code_inline")


@pytest.mark.parametrize("attack", HOSTILE)
def test_the_page_is_safe_to_print_too(attack):
    assert_safe_in_a_log(render_html(*hostile_plan(attack)))


def test_hostile_text_stays_text_on_the_page(visit):
    attack = " ".join(HOSTILE)
    page = visit(*hostile_plan(attack))
    page.click(".fold .heading")
    page.wait_for_selector(".fold table")
    assert page.locator("img, script").count() == 2  # The page's own data and script.
    for selector in ("h1", ".group .label", ".path", ".notices li", ".scope", "tr.notice", ".fold .heading"):
        assert printable(attack) in page.locator(selector).first.text_content()
    assert printable(attack.replace("\n", " ")).replace("##\\[", "##[") in page.locator("ins").first.text_content()
    assert page.locator(".hidden").first.text_content() == "\\x1b"


def test_only_a_web_address_becomes_a_link():
    plan, texts = shop()
    alter(plan.source, pull_request=PullRequest(forge="github", number=1, url="javascript:alert(1)//https://x/y"))
    assert "javascript:" not in render_html(plan, texts) + render_markdown(plan) + show(plan, texts)
