"""One small file of each format. `$A` is the version of a direct package, and `$B` that of an indirect one."""

import json
from types import SimpleNamespace

from differential.findings.finding import FinderInput
from differential.findings.lockfiles import lockfile_findings
from differential.findings.notices import notices_of
from differential.findings.packages import package_changes
from differential.model.change import Change, Comparison, Rules
from differential.policy.rulebook import policies_of
from differential.views.packages import describe
from tests.classify.planning import Texts, _file


def pretty(document):
    return json.dumps(document, indent=2) + "\n"


def package_json(name="app", version="0.0.1", **dependencies):
    return pretty({"name": name, "version": version, "dependencies": dependencies})


def yarn_lock(*entries):
    """Each is a descriptor and its version."""
    return "# yarn lockfile v1\n" + "".join(f'\n{head}:\n  version "{version}"\n' for head, version in entries)


PYPROJECT = '[project]\nname = "app"\ndependencies = [\n    "alpha[fast]>=1; os_name == \'nt\'",\n]\n'
TOML_LOCK = '[[package]]\nname = "alpha"\nversion = "$A"\n\n[[package]]\nname = "beta"\nversion = "$B"\n'
REGISTRY = 'source = "registry+https://example.com/index"\n'
NPM = {"package.json": package_json(alpha="*")}

# For each, the lockfile and then any manifest that it needs.
LOCKFILES = {
    "uv": {
        "uv.lock": """version = 1

[[package]]
name = "alpha"
version = "$A"
source = { registry = "https://example.com/simple" }
dependencies = [
    { name = "beta" },
]
wheels = [
    { url = "https://example.com/alpha-$A-py3-none-any.whl", hash = "sha256:00" },
]

[[package]]
name = "app"
version = "$A"
source = { editable = "." }

[package.dev-dependencies]
dev = [{ name = "alpha" }]

[[package]]
name = "beta"
version = "$B"
source = { registry = "https://example.com/simple" }
"""
    },
    "poetry": {
        "poetry.lock": TOML_LOCK + '\n[package.source]\ntype = "legacy"\nurl = "https://example.com/simple"\n',
        "pyproject.toml": '[tool.poetry.group.dev.dependencies]\npython = "^3.11"\nAlpha = { version = "*" }\n',
    },
    "pdm": {"pdm.lock": TOML_LOCK, "pyproject.toml": PYPROJECT},
    "pylock": {"pylock.dev.toml": TOML_LOCK.replace("package", "packages"), "pyproject.toml": PYPROJECT},
    "pipenv": {
        "Pipfile.lock": pretty(
            {
                "_meta": {"pipfile-spec": 6},
                "default": {"alpha": {"hashes": ["sha256:00", "sha256:11"], "version": "==$A"}},
                "develop": {"beta": {"version": "==$B"}},
            }
        ),
        "Pipfile": '[packages]\nalpha = "*"\n\n[requires]\npython_version = "3.11"\n',
    },
    "pip-compile": {
        "requirements/dev.txt": "alpha==$A \\\n    --hash=sha256:00\n    # via\n    #   -r dev.in\n    #   other\n"
        "beta==$B  # via alpha\n"
    },
    "npm 1": {
        "package-lock.json": pretty({"dependencies": {"alpha": {"version": "$A"}, "beta": {"version": "$B"}}}),
        **NPM,
    },
    "npm 3": {
        "npm-shrinkwrap.json": pretty(
            {
                "packages": {
                    "": {"version": "$A"},
                    "libs/own": {"version": "$A", "dependencies": {"alpha": "*"}},
                    "node_modules/own": {"resolved": "libs/own", "link": True},
                    "node_modules/alpha": {"version": "$A"},
                    "node_modules/alpha/node_modules/beta": {"version": "$B"},
                }
            }
        )
    },
    "pnpm 5": {
        "pnpm-lock.yaml": "lockfileVersion: 5.4\n\ndependencies:\n  alpha: $A_peer@1.0.0\n\npackages:\n\n"
        "  /alpha/$A_peer@1.0.0:\n    dev: false\n\n  /beta/$B:\n    dev: false\n"
    },
    "pnpm 6": {
        "pnpm-lock.yaml": "lockfileVersion: '6.0'\n\ndevDependencies:\n  alpha:\n    specifier: '*'\n"
        "    version: $A(peer@1.0.0)\n\npackages:\n\n  /alpha@$A(peer@1.0.0):\n    dev: true\n\n  /beta@$B:\n"
    },
    "pnpm 9": {
        "pnpm-lock.yaml": "lockfileVersion: '9.0'\n\nimporters:\n\n  libs/own:\n    dependencies:\n      alpha:\n"
        "        specifier: 'catalog:'\n        version: $A\n      other:\n        version: link:../other\n\n"
        "packages:\n\n  alpha@$A:\n    resolution: {integrity: sha512-00}\n\n  'beta@$B':\n\nsnapshots:\n\n"
        "  alpha@$A: {}\n"
    },
    "yarn 1": {"yarn.lock": yarn_lock(('alpha@*, "alpha@>= 1"', "$A"), ("beta@*", "$B")), **NPM},
    "yarn berry": {
        "yarn.lock": '__metadata:\n  version: 8\n\n"alpha@npm:*":\n  version: $A\n  resolution: "alpha@npm:$A"\n\n'
        '"app@workspace:.":\n  version: 0.0.0-use.local\n\n"beta@npm:*":\n  version: $B\n\n'
        '"beta@patch:beta@npm%3A*#builtin<compat/beta>":\n  version: $B\n',
        **NPM,
    },
    "bun": {
        "bun.lock": '{\n  "workspaces": {\n    "": { "dependencies": { "alpha": "*", }, },\n  },\n  "packages": {\n'
        '    "alpha": ["alpha@$A", "", {}, "sha512-00"],\n\n'
        '    "alpha/beta": ["beta@$B", "", {}, "sha512-00"],\n  }\n}\n'
    },
    "uv script": {
        "tool.py.lock": 'version = 1\n\n[manifest]\nrequirements = [{ name = "alpha" }]\n\n' + TOML_LOCK,
    },
    "nuget": {
        "packages.lock.json": pretty(
            {
                "dependencies": {
                    "net8.0": {
                        "Alpha": {"type": "Direct", "requested": "[1.0.0, )", "resolved": "$A"},
                        "Beta": {"type": "Transitive", "resolved": "$B"},
                        "own": {"type": "Project"},
                    }
                }
            }
        )
    },
    "cargo": {
        "Cargo.lock": TOML_LOCK.replace('"\n\n', f'"\n{REGISTRY}\n')
        + f'{REGISTRY}\n[[package]]\nname = "app"\nversion = "$A"\ndependencies = [\n "alpha",\n]\n'
    },
    "go": {"go.mod": "module app\n\ngo 1.22\n\nrequire alpha $A\n\nrequire (\n\tbeta $B // indirect\n)\n"},
    "bundler": {
        "Gemfile.lock": "PATH\n  remote: .\n  specs:\n    app ($A)\n      alpha (>= 1)\n\nGEM\n  specs:\n"
        "    alpha ($A)\n      beta (>= 1)\n    alpha ($A-x86_64-linux)\n    beta ($B)\n\nDEPENDENCIES\n  app!\n"
    },
    "composer": {
        "composer.lock": pretty(
            {"packages": [{"name": "x/alpha", "version": "$A"}], "packages-dev": [{"name": "x/beta", "version": "$B"}]}
        ),
        "composer.json": pretty({"require": {"php": "^8.2", "x/alpha": "*"}}),
    },
}

MANIFESTS = {
    "pyproject.toml": '[dependency-groups]\ndev = [\n  { include-group = "test" },\n  "Alpha == $A",\n]\n',
    "poetry/pyproject.toml": '[tool.poetry.dependencies]\npython = "$A"\nalpha = [{ version = "$A" }]\n',
    "requirements-dev.txt": "-r base.txt\n-e .\n./wheels/own.whl\nalpha[fast]==$A ; os_name == 'nt'  # Why.\n",
    "Pipfile": '[dev-packages]\nalpha = { version = "==$A", extras = ["fast"] }\nown = { path = "." }\n',
    "package.json": pretty({"version": "$A", "devDependencies": {"other": "npm:alpha@$A", "own": "workspace:$A"}}),
    "pnpm-workspace.yaml": "packages:\n  - 'libs/*'\ncatalog:\n  'alpha': $A # Why.\n",
    "Cargo.toml": '[dependencies]\nown = { path = "own", version = "$A" }\n\n'
    '[target.\'cfg(unix)\'.dependencies.alpha]\nfeatures = ["fast"]\nversion = "$A"\n',
    "Gemfile": "# gem 'old', '$A'\ngem 'own', '$A', path: 'own'\n"
    "group :test do\n  gem 'alpha', '$A', require: false\nend\n",
    "app.gemspec": 'Gem::Specification.new do |s|\n  s.version = "$A"\n  s.add_dependency("alpha", ["$A"])\nend\n',
    "composer.json": pretty({"require": {"php": "$A"}, "require-dev": {"x/alpha": "$A"}}),
}


def filled(files, direct, indirect=""):
    return {path: text.replace("$A", direct).replace("$B", indirect) for path, text in files.items()}


def changes(before, after):
    files = [_file(path, before.get(path), after.get(path)) for path in sorted({*before, *after})]
    change = Change(Comparison(None, None, None, "test"), {file.path: file for file in files if file.spans})
    packages = package_changes(change, Texts(before, after))
    evidence = FinderInput(change, policies_of(change, Rules()), Rules(), packages)
    findings = [finding for finding in lockfile_findings(evidence) if finding.kind != "download_host"]
    return SimpleNamespace(changed=packages.changed, majors=packages.majors, notices=notices_of(findings, change.files))


def said(before, after):
    found = changes(before, after)
    assert not found.notices
    return [describe(package) + " [indirect]" * (not package.direct) for package in found.changed]
