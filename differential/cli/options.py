"""Arguments and options that more than one command takes."""

from pathlib import Path
from typing import Annotated

import typer

from differential.cli import completion

Range = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="RANGE",
        show_default=False,
        autocompletion=completion.revisions,
        help="BRANCH, A..B, A B, A...B or REV^!. With none: the default branch against your files.",
    ),
]
Staged = Annotated[bool, typer.Option("--staged", help="Plan what is staged.")]
Uncommitted = Annotated[bool, typer.Option("--uncommitted", help="Plan what is not committed yet.")]
Request = Annotated[
    int | None,
    typer.Option("--pr", metavar="N", help="Fetch and plan a pull or merge request. RANGE may name its target."),
]
Since = Annotated[
    str | None,
    typer.Option(
        "--since",
        metavar="OLD_HEAD",
        autocompletion=completion.earlier_versions,
        help="Say what is new since this version of the change. `last` is the version last marked.",
    ),
]
Patch = Annotated[
    Path | None,
    typer.Option("--patch", metavar="FILE", help="Plan a diff or a mailbox; - is stdin. RANGE may name its base."),
]
Groups = Annotated[
    Path | None,
    typer.Option("--groups", metavar="FILE", help="Take the groups from an agent's answer; - is stdin. See `skill`."),
]
Directory = Annotated[Path, typer.Option("-C", metavar="DIR", show_default=False, help="Run as if started in DIR.")]
BackendName = Annotated[
    str | None, typer.Option("--backend", metavar="NAME", help="What groups the classes. The default is local.")
]
ModelName = Annotated[str | None, typer.Option("--model", metavar="NAME", help="The backend's model.")]
ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Use this file in place of the user's config.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the reply cache.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Ask the backend again, and cache its new replies.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail if the backend does, rather than group locally.")]
Paths = Annotated[
    list[str] | None, typer.Option("--path", metavar="PATH", help="Plan only this folder or glob. May be repeated.")
]

HERE = Path()
