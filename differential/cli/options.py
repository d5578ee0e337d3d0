"""Arguments and options that more than one command takes."""

from pathlib import Path
from typing import Annotated

import typer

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
