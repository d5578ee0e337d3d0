"""What a lockfile may not change in silence, in every format."""

import pytest

from tests.packages.samples import changes, package_json, pretty

COMMIT, OTHER_COMMIT = "1" * 40, "2" * 40
TARBALL = "https://registry.npmjs.org/alpha/-/alpha-1.0.0.tgz"
WHEEL = "https://files.pythonhosted.org/packages/ab/alpha-1.0.0-py3-none-any.whl"

# Each has the package alpha 1.0.0, whose hash is AAAA and which needs beta. Some have `tool`, from acme's repository.
FILES = {
    "package-lock.json": pretty(
        {
            "packages": {
                "node_modules/alpha": {
                    "version": "1.0.0",
                    "resolved": TARBALL,
                    "integrity": "sha512-AAAA",
                    "dependencies": {"beta": "1"},
                },
                "node_modules/tool": {"version": "3.0.0", "resolved": f"git+ssh://git@github.com/acme/tool#{COMMIT}"},
            }
        }
    ),
    "npm-shrinkwrap.json": pretty(
        {"dependencies": {"alpha": {"version": "1.0.0", "resolved": TARBALL, "integrity": "sha512-AAAA"}}}
    ),
    "yarn.lock": f"""# yarn lockfile v1

alpha@^1:
  version "1.0.0"
  resolved "{TARBALL}"
  integrity sha512-AAAA
  dependencies:
    beta "1"

"tool@github:acme/tool":
  version "3.0.0"
  resolved "https://codeload.github.com/acme/tool/tar.gz/{COMMIT}"
""",
    "berry/yarn.lock": f"""__metadata:
  version: 8
  cacheKey: 10c0

? "alpha@npm:^1, alpha@npm:*"
:
  version: 1.0.0
  resolution: "alpha@npm:1.0.0"
  dependencies:
    beta: "npm:1"
  checksum: 10c0/AAAA

"tool@github:acme/tool":
  version: 3.0.0
  resolution: "tool@https://github.com/acme/tool.git#commit={COMMIT}"
""",
    "pnpm-lock.yaml": f"""lockfileVersion: '9.0'

importers:
  .:
    dependencies:
      alpha:
        specifier: ^1
        version: 1.0.0

packages:
  alpha@1.0.0:
    resolution: {{integrity: sha512-AAAA}}
    peerDependencies:
      peer: '*'

  tool@https://codeload.github.com/acme/tool/tar.gz/{COMMIT}:
    resolution: {{tarball: https://codeload.github.com/acme/tool/tar.gz/{COMMIT}}}
    version: 3.0.0

snapshots:
  alpha@1.0.0:
    dependencies:
      beta: 5.0.0
""",
    "bun.lock": """{
  "workspaces": { "": { "dependencies": { "alpha": "^1", }, }, },
  "packages": {
    "alpha": ["alpha@1.0.0", "", { "dependencies": { "beta": "1" } }, "sha512-AAAA"],
    "tool": ["tool@github:acme/tool#1111111", {}, "tool-1111111"],
  }
}
""",
    "uv.lock": f"""[[package]]
name = "alpha"
version = "1.0.0"
source = {{ registry = "https://pypi.org/simple" }}
dependencies = [{{ name = "beta" }}]
wheels = [{{ url = "{WHEEL}", hash = "sha256:AAAA" }}]

[[package]]
name = "tool"
version = "3.0.0"
source = {{ git = "https://github.com/acme/tool?tag=v3#{COMMIT}" }}
""",
    "poetry.lock": f"""[[package]]
name = "alpha"
version = "1.0.0"
files = [{{file = "alpha-1.0.0-py3-none-any.whl", hash = "sha256:AAAA"}}]

[package.dependencies]
beta = "*"

[[package]]
name = "tool"
version = "3.0.0"
source = {{type = "git", url = "https://github.com/acme/tool.git", resolved_reference = "{COMMIT}"}}
""",
    "pylock.toml": '[[packages]]\nname = "alpha"\nversion = "1.0.0"\n'
    f'wheels = [{{ url = "{WHEEL}", hashes = {{ sha256 = "AAAA" }} }}]\n',
    "Pipfile.lock": pretty(
        {
            "_meta": {"sources": [{"name": "pypi", "url": "https://pypi.org/simple"}]},
            "default": {
                "alpha": {"hashes": ["sha256:AAAA"], "version": "==1.0.0"},
                "tool": {"git": "https://github.com/acme/tool.git", "ref": COMMIT},
            },
        }
    ),
    "requirements.txt": "alpha==1.0.0 \\\n    --hash=sha256:AAAA\n    # via app\n"
    f"tool @ git+https://github.com/acme/tool@{COMMIT}\n",
    "Cargo.lock": f"""[[package]]
name = "alpha"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
checksum = "AAAA"

[[package]]
name = "tool"
version = "3.0.0"
source = "git+https://github.com/acme/tool?tag=v3#{COMMIT}"
""",
    "go.sum": "example.com/alpha v1.0.0 h1:AAAA=\nexample.com/alpha v1.0.0/go.mod h1:CCCC=\n",
    "Gemfile.lock": f"""GIT
  remote: https://github.com/acme/tool.git
  revision: {COMMIT}
  tag: v3
  specs:
    tool (3.0.0)

GEM
  remote: https://rubygems.org/
  specs:
    alpha (1.0.0)
      beta (>= 1)

DEPENDENCIES
  alpha

CHECKSUMS
  alpha (1.0.0) sha256=AAAA
""",
    "composer.lock": pretty(
        {
            "packages": [
                {
                    "name": "x/alpha",
                    "version": "1.0.0",
                    "source": {"url": "https://github.com/acme/alpha.git", "reference": "AAAA"},
                    "dist": {"url": "https://api.github.com/repos/acme/alpha/zipball/AAAA"},
                    "require": {"x/beta": "*"},
                    "type": "library",
                }
            ]
        }
    ),
    "packages.lock.json": pretty(
        {"dependencies": {"net8.0": {"alpha": {"type": "Direct", "resolved": "1.0.0", "contentHash": "AAAA"}}}}
    ),
    "Package.resolved": pretty(
        {
            "pins": [
                {
                    "identity": "alpha",
                    "location": "https://github.com/acme/alpha",
                    "state": {"revision": "a" * 40, "version": "1.0.0"},
                }
            ]
        }
    ),
    ".terraform.lock.hcl": """provider "registry.terraform.io/acme/alpha" {
  version = "1.0.0"
  hashes = [
    "h1:CCCC=",
    "zh:AAAA",
  ]
}
""",
}


def edited(path, *replacements):
    text = FILES[path]
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    return {path: text}


def raised(path, *replacements, manifests=None):
    found = changes({path: FILES[path]}, edited(path, *replacements) | (manifests or {})).notices
    assert {(notice.kind, notice.path) for notice in found} <= {("package_source", path)}
    return "\n".join(notice.message for notice in found)


def having(text):
    return [path for path in FILES if text in FILES[path]]


def another_hash(path):
    return ("AAAA", "BBBB") if "AAAA" in FILES[path] else ("a" * 40, "b" * 40)


@pytest.mark.parametrize("path", FILES)
def test_an_upgrade_raises_nothing(path):
    assert raised(path, ("1.0.0", "1.1.0"), another_hash(path)) == ""


@pytest.mark.parametrize("path", FILES)
def test_another_hash_for_the_same_version(path):
    after = edited(path, another_hash(path))
    (notice,) = changes({path: FILES[path]}, after).notices
    assert notice.message.endswith("1.0.0 keeps its version, but has another hash")
    assert another_hash(path)[1] in after[path].split("\n")[notice.line - 1]


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("path", having("acme/"))
def test_another_owner(path, upgraded):
    upgrade = [("1.0.0", "1.1.0"), another_hash(path)] if upgraded else []
    assert "stranger/" in raised(path, ("acme/", "stranger/"), *upgrade)


@pytest.mark.parametrize("path", having("https://"))
def test_no_encryption(path):
    assert "without encryption" in raised(path, ("https://", "http://"))


@pytest.mark.parametrize("path", having("alpha-1.0.0"))
@pytest.mark.parametrize("file", ["other-1.1.0", "alpha-0.1.0"])
def test_an_upgrade_that_downloads_something_else(path, file):
    assert "downloads something else" in raised(path, ("alpha-1.0.0", file), ("1.0.0", "1.1.0"))


@pytest.mark.parametrize("path", having("beta"))
def test_a_release_never_gains_a_dependency(path):
    assert "keeps its version, but gains the dependency" in raised(path, ("beta", "other"))
    assert raised(path, ("beta", "other"), ("1.0.0", "1.1.0")) == ""


def test_a_dependency_with_no_name_is_gained_too():
    assert "but gains the dependency" in raised("package-lock.json", ("beta", ""))


@pytest.mark.parametrize("path", ["uv.lock", "Cargo.lock", "Gemfile.lock"])
def test_a_tag_keeps_its_commit_and_a_branch_does_not(path):
    assert "keeps its tag" in raised(path, (COMMIT, OTHER_COMMIT))
    assert raised(path, (COMMIT, OTHER_COMMIT), ("v3", "v4")) == ""


JAVA_CHECKSUM = "AAAA\n  alpha (1.0.0-java) sha256=BBBB"
INTEGRITY = '"integrity": "sha512-AAAA"'


@pytest.mark.parametrize(
    ("path", "old", "new", "words"),
    [
        ("package-lock.json", INTEGRITY, f'{INTEGRITY}, "hasInstallScript": true', "new install script"),
        ("package-lock.json", INTEGRITY, f'{INTEGRITY}, "bin": {{"node": "a.js"}}', "gains the command node"),
        ("package-lock.json", INTEGRITY, f'{INTEGRITY}, "name": "other"', "in the place of alpha"),
        ("package-lock.json", INTEGRITY, '"link": true', "replaced by files in the repository"),
        ("package-lock.json", INTEGRITY, '"dev": true', "loses its hash"),
        ("package-lock.json", "sha512-AAAA", "sha1-BBBB", "another kind of hash"),
        ("package-lock.json", "sha512-AAAA", "sha512-AAAA sha512-BBBB", "another hash"),
        ("package-lock.json", TARBALL, "file:tools/alpha-1.0.0.tgz", "something else"),
        ("package-lock.json", "org/alpha/", "org/@stranger/alpha/", "something else"),
        ("package-lock.json", "/-/", "/../other/-/", "something else"),
        ("npm-shrinkwrap.json", '"1.0.0"', '"file:tools/alpha"', "replaced by files in the repository"),
        ("yarn.lock", '.tgz"\n  integrity sha512-AAAA', '.tgz#abcd"', "another kind of hash"),
        ("berry/yarn.lock", '"alpha@npm:1.0.0"', '"other@npm:1.0.0"', "something else"),
        ("berry/yarn.lock", '"alpha@npm:1.0.0"', '"alpha@portal:tools"', "replaced by files in the repository"),
        ("berry/yarn.lock", 'npm:1.0.0"', 'npm:1.0.0::__archiveUrl=https%3A%2F%2Fa.example%2Fa.tgz"', "something else"),
        ("pnpm-lock.yaml", "AAAA}", "AAAA, tarball: https://registry.npmjs.org/b/-/b-1.0.0.tgz}", "something else"),
        ("pnpm-lock.yaml", "version: 1.0.0", "version: link:tools", "replaced by files in the repository"),
        ("bun.lock", '["alpha@', '["other@', "in the place of alpha"),
        ("bun.lock", '"packages"', '"trustedDependencies": ["alpha"], "packages"', "new install script"),
        ("uv.lock", "pypi.org/simple", "test.pypi.org/simple", "now comes from test.pypi.org"),
        ("uv.lock", "files.pythonhosted.org", "a.example", "another host"),
        ("uv.lock", 'registry = "https://pypi.org/simple"', 'path = "a.whl"', "replaced by files in the repository"),
        ("poetry.lock", 'AAAA"}', 'AAAA"}, {file = "alpha-1.0.0.tar.gz"}', "loses its hash"),
        ("bun.lock", '{ "dependencies": { "beta": "1" } }, "sha512-AAAA"', '""', "loses its hash"),
        ("requirements.txt", "alpha==", "--extra-index-url https://a.example\nalpha==", "now comes from a.example"),
        ("Cargo.lock", "rust-lang", "stranger", "now comes from github.com/stranger"),
        ("Cargo.lock", 'checksum = "AAAA"', "", "loses its hash"),
        ("go.sum", "CCCC", "DDDD", "another hash"),
        ("Gemfile.lock", "org/\n", "org/\n  remote: https://a.example/\n", "now comes from a.example"),
        ("composer.lock", "repos/acme", "repos/stranger", "something else"),
        ("composer.lock", '"dist": {', '"dist": {"reference": "BBBB",', "something else"),
        ("composer.lock", '"library"', '"composer-plugin"', "new install script"),
        ("composer.lock", '"library"', '"library", "autoload": {"files": ["a.php"]}', "gains the script a.php"),
        ("packages.lock.json", '"contentHash"', '"other"', "loses its hash"),
        (".terraform.lock.hcl", '"zh:AAAA",', '"zh:AAAA",\n    "zh:BBBB",', "another hash"),
        (".terraform.lock.hcl", "registry.terraform.io", "a.example", "now comes from a.example"),
    ],
    ids=lambda value: value[:24],
)
def test_what_no_change_of_version_accounts_for(path, old, new, words):
    assert words in raised(path, (old, new))


def test_an_upgrade_may_not_drop_the_hash():
    assert "loses its hash" in raised("pnpm-lock.yaml", ("1.0.0", "1.1.0"), ("integrity: sha512-AAAA", ""))


@pytest.mark.parametrize(
    ("path", "replacements"),
    [
        ("package-lock.json", [(COMMIT, OTHER_COMMIT)]),
        ("package-lock.json", [("ssh://git@", "https://")]),
        ("yarn.lock", [("registry.npmjs.org", "registry.yarnpkg.com")]),
        ("berry/yarn.lock", [("10c0", "11"), ("AAAA", "BBBB")]),
        (
            "pnpm-lock.yaml",
            [("    peerD", "    deprecated: |-\n      Note: old.\n      Use another.\n    peerD")],
        ),
        ("pnpm-lock.yaml", [("      beta:", "      peer: 2.0.0\n      beta:")]),
        ("poetry.lock", [('AAAA"}', 'AAAA"}, {file = "alpha-1.0.0-cp314-none-any.whl", hash = "sha256:BBBB"}')]),
        ("requirements.txt", [("AAAA", "AAAA --hash=sha256:BBBB")]),
        ("Gemfile.lock", [("(>= 1)\n", "(>= 1)\n    alpha (1.0.0-java)\n      other\n"), ("AAAA", JAVA_CHECKSUM)]),
        (".terraform.lock.hcl", [('"h1:CCCC=",', '"h1:CCCC=",\n    "h1:DDDD=",')]),
    ],
)
def test_what_package_managers_do_by_themselves_raises_nothing(path, replacements):
    assert raised(path, *replacements) == ""


def test_a_source_that_a_manifest_adds_is_read_there():
    moved = (TARBALL, f"git+https://github.com/acme/alpha#{COMMIT}")
    assert "now comes from github.com/acme/alpha" in raised("package-lock.json", moved)
    assert raised("package-lock.json", moved, manifests={"package.json": package_json(alpha="acme/alpha")}) == ""


def test_a_fork_is_noticed_even_if_a_manifest_names_it():
    manifests = {"package.json": package_json(tool="stranger/tool")}
    assert "stranger/tool" in raised("package-lock.json", ("acme", "stranger"), manifests=manifests)


def test_a_login_in_a_url_is_not_repeated():
    message = raised("package-lock.json", ("registry.npmjs.org", "me:hunter2@a.example"))
    assert ("a.example" in message, "hunter2" in message) == (True, False)
