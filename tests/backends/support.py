"""Scripted models: as an object, behind a loopback server, and as a program."""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from differential import Reply, make_plan
from differential.events import Events

RANGE = "main...topic"


def ids_in(prompt):
    return re.findall(r"^([CG]\d+)\b", prompt, re.MULTILINE)


def files_in(prompt):
    """The file that each id of a request stands under."""
    found, path = {}, None
    for line in prompt.splitlines():
        if line.startswith("File "):
            path = line.split()[1]
        found.update(dict.fromkeys(ids_in(line), path))
    return found


def group(label, ids, effort="close"):
    return {"label": label, "description": "What it does.", "reason": "Why.", "effort": effort, "classes": list(ids)}


def answer(*groups):
    return json.dumps({"groups": groups})


def one_group(prompt, effort="close"):
    return answer(group("Everything", ids_in(prompt), effort))


class Warnings(Events, list):
    def warning(self, message):
        self.append(message)


class Scripted:
    """A backend whose reply is `script(prompt)`."""

    name = "scripted"

    def __init__(self, script=one_group, context_window=None):
        self.script = script
        self.context_window = context_window
        self.requests = []

    def complete(self, request):
        self.requests.append(request)
        reply = self.script(request.prompt)
        return Reply(reply) if isinstance(reply, str) else reply

    @property
    def sent(self):
        return "\n".join(request.text for request in self.requests)


def new_files(number):
    """One class each, with ids in this order."""
    return {f"src/part{n:04}.py": f"limit_{n} = {n}\n" for n in range(number)}


def with_classes(repo, number):
    return repo.change({"README.md": "A project.\n"}, new_files(number))


def plan_with(repo, backend, **options):
    plan = make_plan(repo.path, RANGE, backend=backend, **options)
    assert sorted(name for each in plan.groups for name in each.class_ids) == sorted(each.id for each in plan.classes)
    return plan


def placed(plan):
    return {each.label: each.class_ids for each in plan.groups}


def write_config(folder, **settings):
    """A config that chooses a backend named `work`."""
    path = folder / "config.toml"
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    path.write_text("\n".join(['backend = "work"', "[backends.work]", *lines, ""]))
    return path


# Logs each call, and puts every id in one group. A test's own code runs in between.
PROGRAM = """
import json, os, re, sys, time
prompt = sys.stdin.read()
ids = re.findall(r"^([CG]\\d+)\\b", prompt, re.M)
call = dict(prompt=prompt, arguments=sys.argv[1:], folder=os.getcwd(), files=os.listdir(), pid=os.getpid(),
            variables=dict(os.environ))
with open(__file__ + ".calls", "a") as log:
    log.write(json.dumps(call) + "\\n")
reply = json.dumps(dict(groups=[dict(label="Everything", effort="close", classes=ids)]))
{code}
print(reply)
"""


class Program:
    def __init__(self, path, code=""):
        self.path = path
        self.command = [sys.executable, "-S", str(path)]
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!{sys.executable} -S\n" + PROGRAM.format(code=code))
        path.chmod(0o755)

    @property
    def calls(self):
        log = self.path.with_name(self.path.name + ".calls")
        lines = log.read_text().splitlines(keepends=True) if log.exists() else []
        return [json.loads(line) for line in lines if line.endswith("\n")]


def success(kind, text, *, cut_off=False, read=120):
    if kind == "anthropic":
        blocks = [{"type": "thinking", "thinking": answer(group("Draft", ["C0"]))}, {"type": "text", "text": text}]
        usage = {"input_tokens": read - 20, "cache_read_input_tokens": 20, "output_tokens": 30}
        return {"content": blocks, "stop_reason": "max_tokens" if cut_off else "end_turn", "usage": usage}
    message, reason = {"role": "assistant", "content": text}, "length" if cut_off else "stop"
    if kind == "ollama":
        return {"message": message, "done": True, "done_reason": reason, "prompt_eval_count": read, "eval_count": 30}
    usage = {"prompt_tokens": read, "completion_tokens": 30}
    return {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}


class Service(ThreadingHTTPServer):
    """Gives the replies in `script`, then well-formed ones.

    A reply is (status, body) or (status, body, headers), a function of the call that gives one, or a fault's name.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.always = None
        self.calls = []
        self.ended = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.prompt = self.body["messages"][-1]["content"]
        self.kind = "anthropic" if "/messages" in self.path else "ollama" if "/api/" in self.path else "openai"
        self.server.calls.append(self)
        reply = self.server.script.pop(0) if self.server.script else self.server.always
        reply = (reply(self) if callable(reply) else reply) or (200, success(self.kind, one_group(self.prompt)))
        try:
            if isinstance(reply, str):
                getattr(self, reply)()
            else:
                self.send(*reply)
        except ConnectionError:
            pass

    def send(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def hang(self):
        self.server.ended.wait()

    def drop(self):
        pass

    def drop_midway(self):
        self.send(200, b'{"choices": [', {"content-length": 500})

    def trickle(self):
        self.send(200, b"", {"content-length": 1 << 20})
        while not self.server.ended.wait(0.05):
            self.wfile.write(b" ")

    def trickle_headers(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nx-slow: ")
        while not self.server.ended.wait(0.05):
            self.wfile.write(b"x")

    def log_message(self, *arguments):
        pass
