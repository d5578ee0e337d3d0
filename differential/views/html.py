"""The plan as one page that loads nothing. Its template, styles and scripts are in page/, and web/ adds to them."""

import base64
import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from differential.config.keys import ACTIONS, TOPICS, Keys, bound
from differential.model.change import Texts
from differential.model.plan import Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.text import count, printable
from differential.views import messages, overview, packages
from differential.views.forge_links import ForgeLinks, web_address
from differential.views.index import Index
from differential.views.json import escape_for_logs
from differential.views.page_data import Json, PageData, ReadFile
from differential.views.page_notes import PageNotes

OPEN_NOTICES = 10  # More would push the groups off the first screen, so the rest are folded.
OPEN_CHARACTERS = 900  # Of the author's text, for the same reason.


class Assets(NamedTuple):
    """Each is looked for in the folder page/ of these packages."""

    packages: Sequence[str]
    template: str
    styles: Sequence[str]
    scripts: Sequence[str]


OFFLINE = Assets(
    ["differential.views"],
    "page.html",
    ["page", "diff"],
    ["dom", "table", "blocks", "notes", "place", "ticks", "dock", "tree", "search", "keys", "page"],
)


def render_html(
    plan: Plan, texts: Texts, state: ReviewState = NOT_STARTED, read_file: ReadFile | None = None, repository: str = ""
) -> str:
    """Without `read_file`, a place in a file that did not change has no context. Ticks belong to `repository`."""
    index = Index(plan, state)
    page = PageData(index, texts, read_file)
    data = {**page.build(), "state": PageNotes(page).of(index), "repository": fingerprint(repository)}
    return render_page(index, data, bound({}))


def fingerprint(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def render_page(index: Index, data: Json, keys: Keys, assets: Assets = OFFLINE) -> str:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package, "page") for package in assets.packages])
    environment = jinja2.Environment(
        loader=loader,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    style, script = (
        "\n".join(loader.get_source(environment, name + suffix)[0] for name in names)
        for names, suffix in ((assets.styles, ".css"), (assets.scripts, ".js"))
    )
    actions = {name: {"keys": keys[name], "does": each.does, "scope": each.scope} for name, each in ACTIONS.items()}
    written = escape_for_logs(json.dumps({**data, "keys": actions}, separators=(",", ":")).encode()).decode()
    return environment.get_template(assets.template).render(
        plan=index.plan,
        sections=overview.sections(overview.group_rows(index)),
        has_withdrawn=bool(index.withdrawn),
        shares=overview.shares(index),
        messages=messages.messages(index),
        about_commits=messages.about_commits(index),
        place_numbers={(each["path"], each["at"]): number for number, each in enumerate(data["places"])},
        overview=overview,
        packages=packages,
        topics=TOPICS,
        count=count,
        opening=_opening,
        web_address=web_address,
        open_notices=OPEN_NOTICES,
        request_url=ForgeLinks(index).request,
        policy=_policy(style, script, is_served=assets != OFFLINE),
        style=Markup(style),
        script=Markup(script),
        data=Markup(written.replace("<", "\\u003c")),  # Only `<` can end a script element.
    )


def _opening(paragraphs: Sequence[str]) -> int:
    """How many of them are shown before the rest is asked for."""
    length = 0
    for number, paragraph in enumerate(paragraphs):
        length += max(len(paragraph), OPEN_CHARACTERS // 8)  # A short one takes a row too.
        if length > OPEN_CHARACTERS and number:
            return number
    return len(paragraphs)


def _policy(style: str, script: str, *, is_served: bool) -> str:
    """Nothing runs or loads but the page's own style and script, and that script cannot turn text into markup."""
    style, script = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; "
        f"connect-src '{'self' if is_served else 'none'}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
