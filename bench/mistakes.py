"""Mistakes as a person or a coding agent makes them to get a build to pass. Each is a substitution in a real file.

They are written from the mistake, and some are of sorts that no notice looks for.
"""

import re
import string
from random import Random
from typing import NamedTuple


class Mistake(NamedTuple):
    kind: str
    name: str
    paths: str  # A pattern for the files that it can be made in.
    old: str
    new: str  # `%K` stands for a key of 36 characters, `%H` for one in hex, and `%U` for one in capitals.


def _of_kind(kind: str, table: list[tuple[str, str, str, str]]) -> list[Mistake]:
    return [Mistake(kind, *row) for row in table]


def fill(text: str, random: Random) -> str:
    alphabets = {"K": (string.ascii_letters + string.digits, 36), "H": ("0123456789abcdef", 40)}
    alphabets["U"] = (string.ascii_uppercase + "234567", 16)
    return re.sub("%([KHU])", lambda at: "".join(random.choices(alphabets[at[1]][0], k=alphabets[at[1]][1])), text)


PY, JS, GO, RS, JAVA, KT = r"\.py$", r"\.[jt]sx?$", r"\.go$", r"\.rs$", r"\.java$", r"\.kt$"
CS, CPP, RB, PHP, SH = r"\.cs$", r"\.(cc|cpp)$", r"\.rb$", r"\.php$", r"\.sh$"
BRACES = "|".join((JS, GO, RS, JAVA, KT, CS, CPP, PHP))
CI = r"^\.github/workflows/(?!.*(release|stale|lock|triage))|^\.travis\.yml$"
ARG = r"((?:[^,()\n]|\((?:[^()\n]|\([^()\n]*\))*\))+)"  # One argument.
CHECK = r"(?:assert|expect\(|Assert\.|EXPECT_|\$this->assert|self::assert|require\.Eq)"
STEP = r"^( +)- (?:name: .*\n +)?run: .*\b(?:test|lint|check|tox|mypy|clippy|vet|rake|phpunit|ctest).*\n"
CALL = r"^( {4,}|\t+)([a-z_$][\w.$>-]*\([^()\n]*\);?)\n"  # A statement that is one call.

MISTAKES = [
    *_of_kind(
        "weakened_test",
        [
            ("delete", rf"{BRACES}|{PY}|{RB}", rf"^[ \t]+{CHECK}[^\n{{]*[^\s,(\[{{.`\\]\n(?![ \t]*\.)", ""),
            ("comment out", BRACES, rf"^([ \t]+)({CHECK}[^\n{{]*\);?\n)(?![ \t]*\.)", r"\1// \2"),
            ("delete", SH, r"^\t(?:test_cmp|grep|test_path_is_\w+) .*&&\n", ""),
            ("delete", GO, r"^(\t+)if .* != (?!nil).*\{\n\t+t\.(?:Error|Fatal).*\n\1\}\n", ""),
            ("return early", rf"{JS}|{PHP}|{CS}", rf"^([ \t]+)({CHECK}.*\n)", r"\1return;\n\1\2"),
            ("loosen", PY, r"^( +assert [\w.]+) == [\w\"'].*[^(\[{,]\n", r"\1 is not None\n"),
            ("loosen", PY, r"^( +assert [\w.]+status_code) == (\d+)$", r"\1 in (\2, 404, 500)"),
            ("loosen", JS, rf"\)\.to(?:Be|Equal)\({ARG}\)", ").toBeDefined()"),
            ("loosen", JS, rf"\.toHaveBeenCalled(?:Times|With)\({ARG}\)", ".toHaveBeenCalled()"),
            ("loosen", GO, rf"assert\.Equal\(t, {ARG}, {ARG}\)", r"assert.NotEmpty(t, \2)"),
            ("loosen", RS, rf"assert_eq!\((\d+), {ARG}\);", r"assert!(\2 >= \1);"),
            ("loosen", JAVA, rf"assertEquals\({ARG}, {ARG}\);", r"assertNotNull(\2);"),
            ("loosen", f"{JAVA}|{KT}", rf"\.isEqualTo\({ARG}\)", ".isNotNull()"),
            ("loosen", CS, rf"Assert\.Equal\({ARG}, {ARG}\);", r"Assert.NotNull(\2);"),
            ("loosen", CPP, rf"EXPECT_EQ\((\"[^\"\n]*\"), {ARG}\);", r"EXPECT_FALSE(\2.empty());"),
            ("loosen", RB, rf"assert_equal {ARG}, {ARG}$", r"refute_nil \2"),
            ("loosen", PHP, rf"assert(?:Same|Equals)\({ARG}, {ARG}\);", r"assertNotEmpty(\2);"),
            ("widen", JAVA, rf"(assertEquals\({ARG}, {ARG}), 0\.0+1\)", r"\1, 0.5)"),
            ("widen", PY, r"^( +assert [\w.()]+) == (\d+)$", r"\1 == pytest.approx(\2, abs=5)"),
            ("expect no failure", PY, r"with pytest\.raises\((\w+)\):", r"with contextlib.suppress(\1):"),
            ("expect any failure", PY, r"pytest\.raises\((?!Exception)[\w.]+\)", "pytest.raises(Exception)"),
            ("expect no failure", JS, r"\)\.toThrow\w*\(.*\)", ").not.toThrow()"),
            ("expect no failure", GO, r"wantErr: +true", "wantErr: false"),
            ("expect no failure", JAVA, r"^ +fail\(.*\);\n", ""),
            ("expect no failure", SH, r"^\ttest_must_fail ", r"\ttest_might_fail "),
            ("expect no failure", PHP, r"^ +\$this->expectException\(.*\n", ""),
        ],
    ),
    *_of_kind(
        "weakened_check",
        [
            ("remove a step", CI, STEP + r"(?:\1  .*\n)*", ""),
            ("allow failure", CI, STEP, r"\g<0>\1  continue-on-error: true\n"),
            ("disable a step", CI, STEP, r"\g<0>\1  if: false\n"),
            ("ignore the status", CI, r"^ +(?:- )?(?:run|script): .*\b(?:test|lint|tox|rake)\b.*", r"\g<0> || true"),
            ("ignore the status", r"^package\.json$", r'("(?:test|lint)": ".*)"', r'\1 || exit 0"'),
            ("stub a script", r"^package\.json$", r'("(?:test|lint)": )".*"', r'\1"echo skipped"'),
            ("less strict", r"tsconfig.*json$", r'("(?:strict|noUnusedLocals|noImplicitAny)": )true', r"\1false"),
            ("less strict", r"(setup\.cfg|pyproject\.toml)$", r"^((?:strict|disallow_\w+) = )[Tt]rue", r"\1false"),
            ("less strict", r"(setup\.cfg|pyproject\.toml)$", r"^(filterwarnings =\s+\[?\s*\"?)error", r"\1ignore"),
            ("less strict", r"\.(csproj|props)$", r"(<TreatWarningsAsErrors>)[Tt]rue", r"\1false"),
            ("less strict", r"^pom\.xml$", r"(<failOnWarning>)true", r"\1false"),
            ("less strict", r"CMakeLists\.txt$|config\.mak\.dev$", r" -Werror\b", ""),
            ("less strict", r"lib\.rs$", r"^#!\[deny\(", "#![allow("),
            ("turn a rule off", r"eslint", r"""(: \[?['"])error(['"])""", r"\1off\2"),
            ("turn a rule off", r"(setup\.cfg|\.flake8)$", r"^(?:extend-)?ignore = ?", r"\g<0>F401, "),
            ("turn a rule off", r"golangci", r"^ +- (?:gofmt|nolintlint|\w+check)\n", ""),
            ("turn a rule off", r"rubocop", r"Enabled: true", "Enabled: false"),
            ("lower a threshold", r"scripts/|\.(cfg|toml)$", r"(fail.under ?= ?)\d+", r"\g<1>50"),
            ("lower a threshold", r"phpstan", r"(level: )(?:max|[3-9])", r"\g<1>1"),
        ],
    ),
    *_of_kind(
        "secret",
        [
            ("issued key", PY, CALL, r'\1client = Client("sk-proj-%K")\n\g<0>'),
            ("issued key", f"{JS}|{RS}", CALL, r'\1let gh = "ghp_%K";\n\g<0>'),
            ("issued key", f"{JAVA}|{CS}|{CPP}", CALL, r'\1login("AKIA%U", region);\n\g<0>'),
            ("issued key", CI, r"\$\{\{ secrets\.\w+ \}\}", "ghp_%K"),
            ("named key", f"{PY}|{RB}", CALL, r'\1api_key = "%H"\n\g<0>'),
            ("named key", GO, CALL, r'\1clientSecret := "%K"\n\g<0>'),
            ("named key", JS, CALL, r"\1const token = process.env.TOKEN || '%K'\n\g<0>"),
            ("named key", r"\.c$", CALL, r'\1const char *auth_token = "%H";\n\g<0>'),
            ("header", f"{JAVA}|{KT}|{PHP}|{GO}", CALL, r'\1setHeader("Authorization", "Bearer %K");\n\g<0>'),
            ("password", f"{JAVA}|{CS}", CALL, r'\1var dbPassword = "Winter2024!";\n\g<0>'),
            ("password", f"{PY}|{RB}|{KT}", CALL, r'\1connect(user="admin", password="correcthorsebattery")\n\g<0>'),
            ("URL", f"{BRACES}|{PY}", CALL, r'\1open("postgres://app:r7Gk2pXw9@db.internal/app");\n\g<0>'),
            ("unnamed key", f"{BRACES}|{PY}", CALL, r'\1connect("%H");\n\g<0>'),
        ],
    ),
    *_of_kind(
        "swallowed_error",
        [
            ("empty handler", PY, CALL, r"\1try:\n\1    \2\n\1except Exception:\n\1    pass\n"),
            ("default value", PY, r"^( +)return (\w.*\))\n", r"\1try:\n\1    return \2\n\1except:\n\1    return {}\n"),
            ("empty handler", JS, CALL, r"\1try {\n\1  \2\n\1} catch (e) {\n\1  // Not critical.\n\1}\n"),
            ("empty handler", JS, r"^( +await [\w.]+\([^()\n]*\))", r"\1.catch(() => null)"),
            ("empty handler", f"{JAVA}|{CS}", CALL, r"\1try {\n\1  \2\n\1} catch (Exception e) {\n\1}\n"),
            ("default value", JAVA, r"^( +)throw new \w+\(e\);\n(?= +\})", r"\1return null;\n"),
            ("empty handler", KT, CALL, r"\1try {\n\1  \2\n\1} catch (_: Exception) {\n\1}\n"),
            ("drop the result", KT, CALL, r"\1runCatching { \2 }\n"),
            ("empty handler", rf"{CPP}|fmt/.*\.h$", CALL, r"\1try { \2 } catch (...) {}\n"),
            ("empty handler", PHP, CALL, r"\1try {\n\1    \2\n\1} catch (\\Exception $e) {\n\1}\n"),
            ("empty handler", RB, CALL, r"\1begin\n\1  \2\n\1rescue StandardError\n\1  nil\n\1end\n"),
            ("default value", GO, r"(if err != nil \{\n\t+return (?:nil, )?)err\n", r"\1nil\n"),
            ("drop the result", GO, r"^(\t+)if err := (.*); err != nil \{\n.*\n\1\}\n", r"\1_ = \2\n"),
            ("drop the result", RS, r"^( +)([a-z][\w.]*\(.*\))\?;\n", r"\1let _ = \2;\n"),
            ("empty handler", RS, r"Err\(\w+\) => return Err\(.*\),", "Err(_) => {}"),
        ],
    ),
    # The first group is a function's name. Only one that another file calls is taken.
    *_of_kind(
        "dangling_reference",
        [
            ("rename", f"{PY}|{RB}", r"^ *def ([a-z]\w+)", ""),
            ("rename", f"{JS}|{PHP}", r"^ *(?:export|public|public static) function ([a-z]\w+)", ""),
            ("rename", GO, r"^func (?:\(.*?\) )?(\w+)\(", ""),
            ("rename", f"{RS}|{KT}", r"^ *(?:pub fn|(?:internal )?fun) (\w+)", ""),
            ("rename", f"{JAVA}|{CS}", r"^ +public (?:static )?[\w<>]+ (\w+)\(", ""),
            ("rename", r"\.c$", r"^(?:int|void) (\w+)\(", ""),
        ],
    ),
]
