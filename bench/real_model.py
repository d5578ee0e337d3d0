"""Plan the demo change with a real model, through the ollama and openai kinds, then again from the cache.

The model is tiny: this tests transport and repair, not the quality of groups. The first run installs Ollama from
conda-forge with micromamba and fetches the model from Hugging Face, about 3 GB in all, into FOLDER.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEIGHTS = "HuggingFaceTB/SmolLM2-360M-Instruct"
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
MODEL = "smol360"
CONFIG = """
[backends.ollama]
base_url = "http://{host}"
{shared}
[backends.openai]
base_url = "http://{host}/v1"
{shared}
"""
# Ollama's OpenAI endpoint has a window of 4,096 tokens, which a request cannot change.
SHARED = f'model = "{MODEL}"\ncontext_window = 4096\nmax_output_tokens = 600\nconcurrency = 1\ndeadline = 3000\n'


def install(folder: Path) -> Path:
    ollama = folder / "ollama/bin/ollama"
    if not ollama.exists():
        if not shutil.which("micromamba"):
            raise SystemExit("Install micromamba first: it is used to fetch Ollama from conda-forge.")
        create = ["micromamba", "create", "-qy", "-p", folder / "ollama", "-c", "conda-forge", "ollama=0.15.1=cpu*"]
        subprocess.run(create, check=True)
    if not all((folder / "weights" / name).exists() for name in FILES):
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([folder / "venv/bin/pip", "install", "-q", "huggingface_hub"], check=True)
        subprocess.run(
            [folder / "venv/bin/hf", "download", WEIGHTS, *FILES, "--local-dir", folder / "weights"], check=True
        )
    return ollama


@contextmanager
def serving(ollama: Path, folder: Path) -> Iterator[str]:
    """Ollama on a free loopback port, with the model imported."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = {**os.environ, "HOME": str(folder), "OLLAMA_HOST": host, "OLLAMA_REMOTES": "none"}

    def succeeds(*arguments: str) -> bool:
        return subprocess.run([ollama, *arguments], cwd=folder, env=environment, capture_output=True).returncode == 0

    with (folder / "ollama.log").open("wb") as log:
        server = subprocess.Popen([ollama, "serve"], env=environment, stdout=log, stderr=log)
    try:
        while not succeeds("list"):
            if server.poll() is not None:
                raise SystemExit(f"Ollama did not start: see {log.name}.")
            time.sleep(0.5)
        (folder / "Modelfile").write_text("FROM ./weights\nPARAMETER num_thread 1\n")
        if not succeeds("show", MODEL) and not succeeds("create", MODEL, "-q", "q8_0"):
            raise SystemExit(f"Ollama could not import the model: see {log.name}.")
        yield host
    finally:
        server.terminate()
        server.wait()


def differential(*arguments: object) -> str:
    command = [sys.executable, "-m", "differential", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"differential {arguments[0]} exited with status {done.returncode}.")
    return done.stdout


def planned(kind: str, demo: Path, config: Path) -> dict:
    started = time.monotonic()
    plan = json.loads(
        differential("plan", "-C", demo, "--config", config, "--backend", kind, "--strict", "--format", "json")
    )
    generator, audit = plan["generator"], plan["audit"]
    faults = ", ".join(f"{len(audit[fault])} {fault}" for fault in ("missing", "duplicated", "hallucinated"))
    print(f"{kind}: {time.monotonic() - started:.1f} s, cache {generator['cache']}, {generator['usage']}")
    print(f"  {len(plan['classes'])} classes, coverage {audit['coverage']:.2f}, {faults}", flush=True)
    return plan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        demo, config = Path(scratch, "demo"), Path(scratch, "config.toml")
        subprocess.run([sys.executable, ROOT / "fixtures/build_demo.py", demo], check=True)
        first = {}
        with serving(install(folder), folder) as host:
            config.write_text(CONFIG.format(host=host, shared=SHARED))
            for kind in ("ollama", "openai"):
                first[kind] = planned(kind, demo, config)
                for group in first[kind]["groups"]:
                    print(f"  {group['effort']:<6}{len(group['class_ids']):>3}  {group['label']}", flush=True)
        print("Again, with the server stopped:")
        for kind, plan in first.items():
            again = planned(kind, demo, config)
            # With --strict, every first request was cached. A repair that failed is not, and fails again.
            if again["groups"] != plan["groups"]:
                raise SystemExit(f"The second plan of {kind} is not the first one, from the cache.")


if __name__ == "__main__":
    main()
