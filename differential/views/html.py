"""The plan as one page that works offline and loads nothing. Its template, styles and script are in page/."""

import base64
import hashlib
import json
from importlib.resources import files

import jinja2
from markupsafe import Markup

from differential.model.change import Texts
from differential.model.plan import Plan
from differential.model.review import NOT_STARTED, ReviewState
from differential.text import count, printable
from differential.views import outline, overview, packages
from differential.views.index import Index
from differential.views.json import escape_for_logs
from differential.views.links import Links
from differential.views.page_data import page_data, shades
from differential.views.page_notices import PageNotices, ReadFile

OPEN_NOTICES = 10  # More would push the groups off the first screen, so the rest are folded.
OUTLINE_ROOM = 300  # Characters: two or three rows under a heading.

_STYLES = ("page", "diff")
_SCRIPTS = ("dom", "table", "cards", "excerpts", "place", "ticks", "map", "search", "contents", "keys", "page")


def render_html(plan: Plan, texts: Texts, state: ReviewState = NOT_STARTED, read_file: ReadFile | None = None) -> str:
    """Without `read_file`, a notice in a file that did not change has its own line and no context."""
    index = Index(plan, state)
    rows = overview.group_rows(index)
    links, notices = Links(index), PageNotices(index, texts, read_file)
    style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    diffs = page_data(index, rows, texts, notices)
    data = escape_for_logs(json.dumps(diffs, separators=(",", ":")).encode()).decode()
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.from_string(_asset("page.html")).render(
        plan=plan,
        index=index,
        rows=rows,
        shades=shades(index, plan.hunks),
        overview=overview,
        outline=outline,
        packages=packages,
        outline_room=OUTLINE_ROOM,
        count=count,
        open_notices=OPEN_NOTICES,
        address=notices.address,
        request_url=links.request,
        policy=_policy(style, script),
        style=Markup(style),
        script=Markup(script),
        data=Markup(data.replace("<", "\\u003c")),  # Only `<` can end a script element.
    )


def _asset(name: str) -> str:
    return files("differential.views").joinpath("page", name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Nothing runs or loads but the page's own style and script, and that script cannot turn text into markup."""
    style, script = (base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in (style, script))
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
