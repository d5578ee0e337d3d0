import pytest

from tests.grouping.changes import classify, paths_by_label, plan

POM = "<dependency>\n<artifactId>truth</artifactId>\n<version>{}</version>\n</dependency>\n"
FENCED = "# Guide\n\n## Install\n\n```sh\n# As root\n{}\n```\n"


def labels(repo, before, after):
    return list(paths_by_label(plan(classify(repo, before, after))))


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "label"),
    [
        (
            "pyproject.toml",
            '[project]\ndependencies = ["rich>=13.0", "httpx>={}"]\n',
            "0.27",
            "0.28",
            "Upgrade httpx >=0.27 → >=0.28",
        ),
        ("Cargo.toml", '[dependencies]\nbstr = "{}"\n', "0.1.2", "0.1.3", "Upgrade bstr 0.1.2 → 0.1.3"),
        ("Cargo.toml", 'version = "{}"\n', "1.0.0", "1.1.0", "version 1.0.0 → 1.1.0 in Cargo.toml"),
        ("pom.xml", POM, "1.1", "1.2", "version 1.1 → 1.2 in pom.xml"),
        ("ci.yml", "- uses: actions/cache@v{}\n", "3", "4", "actions/cache 3 → 4 in ci.yml"),
        ("requirements.txt", "{}\n", "rich==1.0\nidna==2.0", "rich==1.1\nidna==2.4", "Upgrade idna and rich"),
        # A label that told of the version alone would hide that the package is another.
        ("requirements.txt", "{}\n", "httpx==0.27", "htpx==0.28", "Replace httpx with htpx"),
        ("rates.py", "print({})\n", "0.27", "0.28", "Change rates.py"),
        ("guide.md", "# Guide\n\n## Retries\n\n{}\n", "None.", "Four.", "guide.md: Retries"),
        ("guide.md", "# Guide\n\nHello.\n{}", "", "\n## Retries\n\nFour.\n", "guide.md: Retries"),
        ("guide.md", "# Guide\n\nHello.\n{}", "\n## Retries\n\nFour.\n", "", "guide.md: Retries"),
        ("guide.md", FENCED, "make", "pip install .", "guide.md: Install"),
        ("guide.rst", "Guide\n=====\n\nRetries\n-------\n\n{}\n", "None.", "Four.", "guide.rst: Retries"),
        ("guide.md", "{}\n", "# A\none\n# B\ntwo", "# A\nthree\n# B\nfour", "Update guide.md"),
        ("CHANGELOG.md", "# 1.0\n{}", "", "- Faster.\n", "Update the changelog"),
    ],
)
def test_a_small_edit_is_named_by_what_it_is_about(repo, path, text, old, new, label):
    assert labels(repo, {path: text.format(old)}, {path: text.format(new)}) == [label]


@pytest.mark.parametrize(
    ("path", "old", "new", "label"),
    [
        (
            "src/m{}.js",
            "const map = /*#__PURE__*/ f()\nx{}\n",
            "const map = /*@__PURE__*/ f()\nx{}\n",
            "#__PURE__ → @__PURE__",
        ),
        ("src/m{}.rs", "fn f{}() {{\n    step()\n}}\n", "fn f{}() {{\n    step();\n}}\n", "Add semicolons"),
        ("p{}/requirements.txt", "bstr==0.1.2\nbyte\nx{}\n", "bstr==0.2.0\nbyte\nx{}\n", "Upgrade bstr 0.1.2 → 0.2.0"),
    ],
)
def test_a_sweep_whose_summary_says_little_is_put_in_words(repo, path, old, new, label):
    before, after = ({path.format(n): text.format(n) for n in range(9)} for text in (old, new))
    assert labels(repo, before, after) == [label]
