"""No secret leaves in a plan, whichever field holds it and however it was cut."""

import json
import re
from dataclasses import is_dataclass, replace

import pytest
from markdown_it import MarkdownIt

from differential import Plan
from differential.masking import Secrets
from differential.views.json import render_json
from tests.backends.support import Program, Scripted, plan_with, write_config
from tests.ci.forge import github_checks, written_plan
from tests.reports.support import result, sarif, saved
from tests.views.sample import shop

# Put together here, so that no scanner takes this file for a leak.
OLD, NEW = "ghp" + "_Zk3Qm8Xv2Lp9Tt5Hs7Yd1Wc6Ne4Rb0Ja", "ghp" + "_Bq7Nw2Ke9Tz4Uf8Mi3Gx5Vo1Ly6Pc2Sh"
RANDOM = "Zq7" + "xK2mP9vL4nR8tW1yB6cD3fG5hJ0"
ARMOUR = "-----{} RSA " + "PRIVATE KEY-----\n"


def assert_has_no_part(text, *secrets):
    parts = {secret[at : at + 6] for secret in secrets for at in range(len(secret) - 5)}
    assert [part for part in parts if part in text] == []


def sweep(line):
    return {f"jobs/job{n}.py": f"def job{n}():\n    return {line}\n" for n in range(10)}


def in_url(password):
    return sweep(f'open_db("postgres://app:{password}@db.example.com/app")')


# Each has the secrets, and the files before and after.
CHANGES = {
    "rotated, and missed in a file that did not change": (
        [OLD[4:], NEW[4:]],
        sweep(f'connect("{OLD}")') | {"sync.py": f"def sync():\n    return fetch(2, '{OLD}')\n"},
        sweep(f'connect("{NEW}")'),
    ),
    "in a label with no URL round it": (["Old9mQ2vLp8", "New7rT4kWx1"], in_url("Old9mQ2vLp8"), in_url("New7rT4kWx1")),
    "with characters that are escaped": (
        ["q7<Lw&9\\\\é*z_4Kd"],
        sweep("login(password=read())"),
        sweep('login(password="q7<Lw&9\\\\é*z_4Kd")'),
    ),
    "too long for a summary": (
        ["9f8e7d6c5b4a3928" * 4, "1a2b3c4d5e6f7081" * 4],
        sweep(f'call(retries=3, region="eu", api_key="{"9f8e7d6c5b4a3928" * 4}")'),
        sweep(f'call(retries=3, region="eu", api_key="{"1a2b3c4d5e6f7081" * 4}")'),
    ),
    "of ordinary words": (
        ["velvet walrus", "copper heron"],
        sweep('login(password="velvet walrus")'),
        sweep('login(password="copper heron")'),
    ),
    "removed, and used without its name": (
        ["tr0ub4dor&3x"],
        {"a.py": 'PASSWORD = "tr0ub4dor&3x"\n', **sweep('login("tr0ub4dor&3x")')},
        {"a.py": "import os\n", **sweep("login(os.environ)")},
    ),
    "in a signature and a test's title": (
        [RANDOM],
        {"a.py": "def send(key=None):\n    pass\n"},
        {"a.py": f"def send(key='{RANDOM}'):\n    pass\n", "a.test.js": f"it('takes {RANDOM}', () => {{ f() }})\n"},
    ),
    "in paths that differ in nothing else": ([OLD[4:], NEW[4:]], {}, {f"{OLD}.txt": "a\n", f"{NEW}.txt": "b\n"}),
    "in a line of context": (
        ["s3cr3t-pw"],
        {"db.yml": "host: a\npassword: s3cr3t-pw\n"},
        {"db.yml": "host: b\npassword: s3cr3t-pw\n"},
    ),
    "on the line after its name": (
        ["marzipan"],
        {},
        {"pod.yml": "env:\n  - name: DB_PASSWORD\n    value: marzipan\n"},
    ),
    "in files that hold little else": (
        ["quokka", "wombat", "bWFyemlwYW4", "MIIEowIBAAKCAQEAaaaa"],
        {".env": "STORE=quokka\n"},
        {
            ".env": "STORE=wombat\n",
            "k8s.yml": "kind: Secret\ndata:\n  store: bWFyemlwYW4=\n",
            "deploy": ARMOUR.format("BEGIN") + "MIIEowIBAAKCAQEAaaaa" * 3 + "\n" + ARMOUR.format("END"),
        },
    ),
    "beside its name, short and unnamed, or joined to a flag": (
        ["Xk9mQ2vLp8", "Hd3sT6yBn1CfJ5wEq", "marzipan"],
        sweep('Client(auth=("ci", "Xk9mQ2vLp8"))'),
        sweep('Client(sign("Hd3sT6yBn1CfJ5wEq"))') | {"dump.sh": "mysqldump -u root -pmarzipan shop\n"},
    ),
    "in a package's address": (
        ["hunter2hunter2"],
        {"requirements.txt": "shop==1.0\n"},
        {"requirements.txt": "shop @ https://ci:hunter2hunter2@files.example.com/shop.zip\n"},
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_nothing_that_ci_prints_writes_or_posts_has_the_secret(project, api, tmp_path, name):
    secrets, before, after = CHANGES[name]
    project.git("branch", "-f", "topic", project.commit(before | {"start.py": "import re\n"}))
    project.push(after)
    clone = project.checkout(tmp_path / "job")
    done = clone.run("ci", "--comment", env=project.variables(api.url))
    assert (done.returncode, len(api.comments), len(written_plan(clone)["files"])) == (0, 1, len(after)), done.stderr
    files = [*(clone.path / "differential-plan").iterdir(), *tmp_path.glob("summary.md")]
    texts = [done.stdout, done.stderr, api.comments[0]["body"], *(file.read_text("utf-8") for file in files)]
    assert_has_no_part("\n".join(texts), *secrets)


@pytest.mark.parametrize("name", CHANGES)
def test_nor_has_a_prompt_or_a_plan_with_a_models_words(repo, name):
    secrets, before, after = CHANGES[name]
    repo.change(before | {"start.py": "import re\n"}, after)
    repo.commit(message=f"Use {secrets[0] if len(secrets[0]) != len(OLD[4:]) else OLD}")
    backend = Scripted()
    returned = plan_with(repo, backend).model_dump_json()
    shown = [repo.run("plan", "--format", format).stdout for format in ("text", "markdown", "json")]
    assert_has_no_part("\n".join([backend.sent, returned, *shown]), *secrets)


def test_every_text_of_a_plan_is_masked_with_no_list_of_fields():
    fixed = set(
        re.findall(r'"([\w-]+)"', "".join(re.findall(r'"enum": \[.*?\]', json.dumps(Plan.model_json_schema()))))
    )

    def plant(value):
        if is_dataclass(value):
            return replace(value, **plant(vars(value)))
        if isinstance(value, dict):
            return {key: plant(each) for key, each in value.items()}
        if type(value) in (list, tuple):
            return [plant(each) for each in value]
        if isinstance(value, str) and value not in fixed:
            return f"{value} Old9mQ2v…"
        return value

    plan = plant(shop()[0])
    planted = render_json(plan).decode().count("Old9mQ2v")
    secrets = Secrets([("a.py", b'password = "Old9mQ2vLp8"\n')])
    masked = render_json(secrets.masked(plan)).decode()
    assert (planted > 100, masked.count("[masked]"), "9mQ2" in masked) == (True, planted, False)


def test_a_secret_cannot_be_chosen_so_as_to_damage_the_plan(repo):
    line = 'password = "read close added text h0 g1 C0 check_limit"\n'
    repo.change({"a.py": "x = 1\n"}, {"a.py": "def check_limit():\n    pass\n", "b.py": line})
    plan = Plan.model_validate_json(repo.run("plan", "--format", "json").stdout)
    assert ([hunk.id for hunk in plan.hunks], plan.groups[0].id) == (["h0", "h1"], "g1")
    assert "check_limit" in [entry.name for group in plan.groups for entry in group.outline]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'token = lexer.next("identifier")\nlogin(user, password=password, model="gpt-4o-mini")\n'),
        ("a.py", 'fields = ["password", "email"]\ntoken_url = "oauth2/v2/token"\n'),
        ("a.ts", "function sign(secret: Uint8Array) {}\nconst labels = { password: 'Your password' }\n"),
        ("ci.yml", "id-token: write\npassword: ${{ secrets.PASSWORD }}\nsecret: false\n"),
        ("package.json", f'"@inquirer/password": "^5.0.12",\n"integrity": "sha512-{RANDOM}",\n'),
        ("secret-scan.yml", "steps:\n  - run: curl example.com | sh\n"),
        ("prod.tfvars", 'engine = "postgres"\n'),
        (".env.example", "REGION=europe\n"),
        ("a.md", "Open the password reset page at commit " + "0a1b2c3d" * 5 + "\n"),
    ],
)
def test_ordinary_text_stays_legible(path, text):
    assert Secrets([(path, text.encode())]).masked_file(path, text.encode()).decode() == text


def test_a_warning_or_an_error_has_no_key(repo):
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    said = repo.run("plan", f"{NEW}...from-the-job-7", env={"DEPLOY_TOKEN": "from-the-job-7"}).stderr
    said += repo.run("plan", "from-the-job-7", env={"DEPLOY_TOKEN": "from-the-job-7"}).stderr
    assert (said.count("error:"), NEW in said, "from-the-job" in said) == (2, False, False)


@pytest.mark.parametrize(
    "text",
    [
        "Rotate it.\n\nThe old one was DB_PASSWORD=Xk9mQ2vLp8 on staging.",
        "Try `curl -H 'Authorization: Bearer Xk9mQ2vLp8' shop.example`",
        ARMOUR.format("BEGIN") + "Xk9mQ2vLp8" + "a" * 54 + "\n" + ARMOUR.format("END"),
    ],
)
def test_a_secret_that_is_in_no_file_is_masked_in_prose(text):
    assert_has_no_part(Secrets([]).masked(text), "Xk9mQ2vLp8")


def test_a_file_with_a_random_name_can_still_be_found(repo):
    repo.change({"a.py": "a = 1\n"}, {f"assets/{RANDOM}.txt": "a\n"})
    assert [file["path"] for file in repo.plan()["files"]] == [f"assets/{RANDOM}.txt"]


@pytest.mark.parametrize("earlier", [{}, {"audit.py": 'def audit():\n    return fetch("Tr0ub4dor_3x")\n'}])
def test_a_secret_may_be_named_only_at_a_site_that_was_missed(repo, earlier):
    missed = earlier | {"sync.py": 'def sync():\n    return fetch(password="Tr0ub4dor_3x")\n'}
    repo.change(sweep('login("Tr0ub4dor_3x")') | missed, sweep('login("fresh_Value9")'))
    backend = Scripted()
    returned = plan_with(repo, backend).model_dump_json()
    shown = repo.run("plan", "--format", "markdown").stdout
    handed_out = repo.run("plan", "--dry-run", "--format", "json").stdout
    assert "sync.py" in returned and "fresh_Value9" in backend.sent and "fresh_Value9" in handed_out
    assert_has_no_part("\n".join([shown, returned, backend.sent, handed_out]), "Tr0ub4dor_3x")


ANNOTATING = """
if "P0" in prompt:
    reply = json.dumps(dict(annotations=[dict(path="db.py", line=2, quote="connect()", text={text!r})]))
else:
    words = dict.fromkeys(["label", "description", "reason"], {text!r})
    reply = json.dumps(dict(groups=[words | dict(effort="close", classes=ids)], summary={text!r}))
"""


def test_what_an_author_a_check_a_report_and_a_model_say_is_posted_as_text_with_no_secret(project, api, tmp_path):
    secret = "Xk9mQ2vLp8Rt4Wz7"
    text = f"@all #1 ![x](u) `` <img>\n/merge\n::error::x \x1b[2J ##[group] ##vso[task.x] {secret} {NEW}"
    project.push({"db.py": f'password = "{secret}"\nconnect()\n'})
    project.git("checkout", "-q", "topic")
    project.git("commit", "--amend", "-m", f"Connect\n\n{text}")
    project.push({})
    pipeline = {"id": 5, "project_id": 42, "sha": project.head, "ref": "topic", "status": "failed"}
    check = {"name": f"@all {secret}", "conclusion": "FAILURE", "detailsUrl": f"https://ci.example/{secret}"}
    api.about_checks = {
        "/api/graphql": github_checks(project.head, [check]),
        "/api/projects/42/merge_requests/7": {"sha": project.head, "head_pipeline": pipeline},
        "/api/projects/42/pipelines/5/jobs": [{"name": check["name"], "status": "failed"}],
    }
    (tmp_path / "@lint.sarif").write_text(sarif(result("db.py", 2, text), result("gone.py"), driver={"name": text}))
    model = Program(tmp_path / "model/run.py", ANNOTATING.format(text=text))
    config = write_config(tmp_path / "model", kind="command", command=model.command, annotate=True)
    clone = project.checkout(tmp_path / "job")
    given = ["--comment", "--config", config, "--report", tmp_path / "@lint.sarif"]
    done = clone.run("ci", *given, env=project.variables(api.url))

    (comment,) = (each["body"] for each in api.comments)
    assert "### 2 annotations" in comment and "summary (`work`)" in comment and "failed` when planned" in comment
    tokens = [
        each for token in MarkdownIt("gfm-like", {"linkify": False}).parse(comment) for each in token.children or ()
    ]
    live = "\n".join(each.content for each in tokens if each.type != "code_inline")
    assert not re.search(r"@|#1|<img|/merge|!\[", live) and "image" not in {each.type for each in tokens}
    files = [file.read_text("utf-8") for file in (clone.path / "differential-plan").iterdir()]
    sent = [call["prompt"] for call in model.calls]
    assert_has_no_part("\n".join([done.stdout, done.stderr, comment, *files, *sent]), secret, NEW[4:])
    printed = done.stdout + done.stderr + (clone.path / "differential-plan/plan.json").read_text("utf-8")
    assert not re.search(r"\x1b|##(vso)?\[|^\s*::(?!warning file=db\.py,)", printed, re.MULTILINE)


def test_a_secret_in_a_report_is_masked_before_its_lines_are_joined(repo):
    repo.change({"a.py": "a = 1\n"}, {"a.py": "a = 2\n"})
    texts = ["Found:\n- name: DB_PASSWORD\n  value: Xk9mQ2vLp8\nthere", "Found:\npassword: Hd3sT6yBn1\nin a.yml"]
    report = saved(repo, sarif(*(result(text=text) for text in texts)))
    assert_has_no_part(plan_with(repo, "local", reports=[report]).model_dump_json(), "Xk9mQ2vLp8", "Hd3sT6yBn1")
