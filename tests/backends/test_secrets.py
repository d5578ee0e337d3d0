"""No secret in a change reaches a prompt."""

from dataclasses import replace

import pytest

from bench.corpus import classified
from differential.credentials import mask_suspects
from differential.grouping.llm.describe import describe
from differential.model.plan import Notice
from tests.backends.support import Scripted, plan_with

# Put together here, so that no scanner takes this file for a leak.
RANDOM = "Zq7" + "xK2mP9vL4nR8tW1yB6cD3fG5hJ0"
SHAPED = [
    "AKIA" + "ABCDEFGHIJKLMNOP",
    "ghp" + "_abcdefghijklmnopqrstuvwxyz",
    "sk-" + "ant-abcdefghijklmnop",
    "xoxb" + "-abcdefghijkl-mnop",
    "eyJ" + "abcdefghij.klmnop.qrstuv",
    "0123456789abcdef" * 2,
    RANDOM,
    RANDOM.lower(),
    "qwhd7" + "kzmx2plvn9rtyb4cdfg",
]


@pytest.mark.parametrize("secret", SHAPED, ids=range(len(SHAPED)))
def test_a_secret_of_a_known_shape_is_masked_anywhere(secret):
    assert mask_suspects(f"connect({secret}, retries=3)", code=True) == "connect([masked], retries=3)"


@pytest.mark.parametrize(
    "line",
    [
        'password = "hunter"',
        "dbPassword: str = b'hunter'",
        'headers["X-Api-Key"] = `hunter`',
        'os.getenv("DB_PASSWORD", "hunter")',
        'user.setPassword("a \\" hunter")',
        """body = '{"client_secret": "hunter"}'""",
        'body = "{\\"token\\": \\"hunter\\"}"',
        "# don't share the password: hunter",
        'dsn = "host=db password=hunter"',
        'connect("password=hunter")',
        'get("https://example.com/?access_token=hunter")',
        'url = "postgres://me:hunter@db/main"',
        'send("Bearer hunter-two")',
        'const STRIPE_KEY = "hunter',
        "PASSWORD = hunter2",
    ],
)
def test_a_named_secret_in_code_is_masked(line):
    assert "hunter" not in mask_suspects(line, code=True)


@pytest.mark.parametrize(
    ("previous", "line"),
    [
        ("", "password: hunter two"),
        ("", "export DB_PASS=hunter"),
        ("", "ENV API_TOKEN hunter"),
        ("", "<password>hunter</password>"),
        ("", '<add key="ApiKey" value="hunter"/>'),
        ("", "mysql --password hunter --host db"),
        ("", "curl -u me:hunter example.com"),
        ("  - name: DB_PASSWORD\n", "value: hunter"),
        ("password: |\n", "hunter"),
        ("PASSWORD = (\n", '"hunter"'),
    ],
)
def test_a_named_secret_elsewhere_is_masked(previous, line):
    assert "hunter" not in mask_suspects(line, previous)


@pytest.mark.parametrize(
    "line",
    [
        "token = next_token(lexer)",
        "def check_password(user, password: str) -> bool:",
        'author = "Ada"',
        'tokenizer.load("words")',
        "import com.google.gson.internal.bind.util.ISO8601Utils;",
        "test_http2_connection_is_reused_after_404()",
        "t/t5516-fetch-push-with-sha256.sh",
        "load(claude-3-5-sonnet-20241022)",
        "if token == other_token:",
    ],
)
def test_ordinary_code_is_kept(line):
    assert mask_suspects(line, code=True) == line


def test_nothing_secret_is_sent(repo, monkeypatch):
    monkeypatch.setenv("WORK_API_KEY", "from-the-environment")
    armour = "-----{} OPENSSH " + "PRIVATE KEY-----\n"
    key = armour.format("BEGIN") + "one\n{}\nthree\n" + armour.format("END")
    sites = {f"site{n}.py": 'import db\n\ndb.connect(password="{}")\n' for n in range(6)}
    repo.change(
        {".env": "A=olddotenv\n", "deploy/identity": key.format("oldline"), "prod.env": "B=beforemove\n" * 20}
        | {path: text.format("oldswordfish") for path, text in sites.items()},
        {".env": "A=newdotenv\n", "deploy/identity": key.format("newline"), "prod.env": None}
        | {"notes.txt": "B=beforemove\n" * 19 + "B=aftermove\n", "a.py": "use('from-the-environment')\n"}
        | {path: text.format("newswordfish7") for path, text in sites.items()},
    )
    repo.commit(message=f"Rotate to newswordfish7, and {RANDOM}.")
    backend = Scripted()
    plan_with(repo, backend)
    for secret in ("dotenv", "oldline", "newline", "beforemove", "aftermove", "swordfish", "from-the-env", RANDOM):
        assert secret not in backend.sent
    for kept in ("File .env", "File deploy/identity", 'password="[masked]"', "Rotate to [masked], and [masked]"):
        assert kept in backend.sent


def test_a_summary_or_a_notice_cannot_quote_a_piece_of_a_secret(repo):
    before = {".env": "A=old\n", "a.py": 'token = "red fox"\n', "b.py": "timeout = 30\n"}
    repo.change(before, {".env": "A=elk\n", "a.py": 'token = "red owl"\n', "b.py": "timeout = 3000\n"})
    found = classified(repo.path, "main", "topic")
    words = dict(zip(before, ["old → elk", "fox → ow…", "30 → 3000"], strict=True))
    shapes = [replace(shape, summary=text) for shape, text in zip(found.classes.values(), words.values(), strict=True)]
    notices = [Notice(kind="odd_one_out", message=f"also {text}", path=path, line=1) for path, text in words.items()]
    described = str(describe(shapes, replace(found, notices=tuple(notices))))
    assert "elk" not in described and "fox" not in described
    assert "Notice, odd_one_out: also 30 → 3000" in described and described.count("30 → 3000") == 2
