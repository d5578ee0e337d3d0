"""`differential explain`."""

from typing import Annotated

import typer

from differential.cli import completion, options
from differential.cli.pager import page
from differential.cli.session import last_review, selected
from differential.cli.show import drawer
from differential.views.explain import explain_class, explain_each, explain_hunk, explain_notices


def command(
    target: Annotated[
        str,
        typer.Argument(
            metavar="PART",
            autocompletion=completion.targets,
            help="PATH:LINE, a hunk (h0) or a class of related hunks (C0). A file or group lists its hunks.",
        ),
    ],
    no_pager: options.NoPager = False,
    directory: options.Directory = options.HERE,
) -> None:
    """Explain why a line must be read, or why it can be skipped."""
    review = last_review(directory)
    drawing = drawer(review)
    text = explain_notices(drawing, target)
    if text is None:
        [selection] = selected(review, [target], directory)
        classes = {hunk.class_id for hunk in selection.hunks}
        is_generated_file = selection.kind == "path" and len(classes) == 1 and selection.hunks[0].why == "generated"
        if selection.kind == "class" or is_generated_file:
            text = explain_class(drawing, drawing.index.classes[classes.pop()])
        elif len(selection.hunks) == 1:
            text = explain_hunk(drawing, selection.hunks[0])
        else:
            text = explain_each(drawing.index, selection.hunks, drawing.pen)
    page([text], directory, wanted=not no_pager)
