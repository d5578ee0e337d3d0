import pytest

from differential.grouping.local.line_changes import signs_in_words
from differential.model.tokens import HOLE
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
            'needs = ["rich>=13.0", "httpx>={}"]\n',
            "0.27",
            "0.28",
            "httpx 0.27 → 0.28 in pyproject.toml",
        ),
        ("Cargo.toml", 'bstr = {{ version = "{}" }}\n', "0.1.2", "0.2.0", "bstr 0.1.2 → 0.2.0 in Cargo.toml"),
        ("Cargo.toml", 'version = "{}"\n', "1.0.0", "1.1.0", "version 1.0.0 → 1.1.0 in Cargo.toml"),
        ("pom.xml", POM, "1.1", "1.2", "truth 1.1 → 1.2 in pom.xml"),
        ("ci.yml", "- uses: actions/cache@v{}\n", "3", "4", "actions/cache 3 → 4 in ci.yml"),
        ("requirements.txt", "{}\n", "rich==1.0\nidna==2.0", "rich==1.1\nidna==2.4", "New versions of rich and idna"),
        # A label that told of the version alone would hide that the package is another.
        ("requirements.txt", "{}\n", "httpx==0.27", "htpx==0.28", "Change requirements.txt"),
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
        ("src/m{}.rs", "fn f{}() {{\n    step()\n}}\n", "fn f{}() {{\n    step();\n}}\n", "Add semicolons in src/"),
        ("p{}/requirements.txt", "bstr==0.1.2\nbyte\nx{}\n", "bstr==0.2.0\nbyte\nx{}\n", "bstr 0.1.2 → 0.2.0"),
    ],
)
def test_a_sweep_whose_summary_says_little_is_put_in_words(repo, path, old, new, label):
    before, after = ({path.format(n): text.format(n) for n in range(9)} for text in (old, new))
    assert labels(repo, before, after) == [label]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{ $1 }", "$1", "Remove braces"),
        ("$1", "{ $1", "Add braces"),
        ('"', "`", "Double quotes → backticks"),
        ("\\", "", "Remove backslashes"),
        ("#", "@", ""),
        ("", "( ) ;", ""),
        ("( $1 , $2 )", "( $2 , $1 )", ""),
        ("", "", ""),
    ],
)
def test_punctuation_is_named_only_where_one_name_says_it_all(old, new, words):
    rewrite = tuple(tuple(side.encode().replace(b"$", HOLE).split()) for side in (old, new))
    assert signs_in_words([rewrite]) == words
