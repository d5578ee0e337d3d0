"""`differential plan --dry-run`: what would be sent, and where."""

import json
from pathlib import Path
from typing import Any

from differential.cache import reply_cache
from differential.cli.output import reporting, say, write_document, write_lines, write_text
from differential.grouping.choose import Choice
from differential.grouping.gate import offered_classes
from differential.grouping.llm.annotator import Annotator
from differential.grouping.llm.asking import as_last_asked
from differential.grouping.llm.describe import describe
from differential.grouping.llm.handed import agent_request
from differential.grouping.llm.passages import material_of
from differential.grouping.llm.question import GROUP, pack
from differential.pipeline import PlanRequest, classified
from differential.text import count
from differential.views.json import escape_for_logs


def _agent_request(request: PlanRequest) -> dict[str, Any]:
    with reporting() as events:
        classification = classified(request, events)
        material = material_of(classification, request.background) if request.backend.annotate else None
        return agent_request(classification, material)


def write_agent_request(request: PlanRequest, output: Path | None) -> None:
    document = _agent_request(request)
    # A key on each line: indented, the schema's ids would take a line each.
    rows = ",\n".join(f'  "{key}": {json.dumps(value, ensure_ascii=False)}' for key, value in document.items())
    write_document(escape_for_logs(f"{{\n{rows}\n}}\n".encode()), output)


def print_requests(request: PlanRequest, choice: Choice) -> None:
    if choice.settings.kind == "local" and request.backend.annotate:
        say("Nothing would be sent: the backend is local. This is the request for a coding agent; see `skill`.")
        write_text(_agent_request(request)["request"])
        return
    if choice.settings.kind == "local":
        write_text("Nothing would be sent: the backend is local. Choose another with --backend.\n")
        return
    connection = choice.connect()
    with reporting() as events:
        classification = classified(request, events)
        events.progress("Writing the requests")
        description = describe(offered_classes(classification), classification)
        options = request.backend
        cache = reply_cache(request.repository.common_dir, events, enabled=options.use_cache, refresh=options.refresh)
        packed = pack(GROUP, description.context, description.entries, connection)
        annotator = None
        if connection.annotates(options.annotate):
            annotator = Annotator(classification, request.background, connection, cache)
            packed += annotator.questions
        questions = list(as_last_asked(packed, connection, cache))
        unsent = [question for question in questions if not cache.get(question.key(connection.identity))]
        cache.close()
    for number, question in enumerate(unsent, 1):
        noun = ("class", "classes") if question.task is GROUP else ("passage", "passages")
        size = f"{count(len(question.entries), *noun)}, about {question.tokens:,} tokens"
        write_text(
            f"===== Request {number} of {len(unsent)}: {size} =====\n{question.request.text}"
            f"----- The reply's schema, where the backend takes one -----\n{json.dumps(question.request.schema)}\n\n"
        )
    tokens = sum(question.tokens for question in unsent)
    output = sum(question.max_output_tokens for question in unsent)
    over = "; the backend may not be asked everything" if tokens + output > connection.token_budget else ""
    cached = len(questions) - len(unsent)
    facts = {
        "Backend": choice.name + (f", model {connection.model}" if connection.model else ""),
        "Sent to": connection.destination,
        "Requests": f"{len(unsent):,}" + (f", and {cached:,} more that the cache answers" if cached else ""),
        "Tokens": f"about {tokens:,} in, and at most {output:,} out",
        "Budget": count(connection.token_budget, "token") + over,
    }
    if annotator and annotator.cached:
        facts["Requests"] += f"; the cache has the annotations of {count(annotator.cached, 'passage')}"
    if unsent and (obstacle := connection.obstacle()):
        facts["Problem"] = f"It {obstacle.message}. {obstacle.hint}"
    write_lines(f"{name:<9} {fact}" for name, fact in facts.items())
    write_text("Nothing was sent. A real run may ask again, to split a request, repair a reply or merge groups.\n")
