"""Tests and checks that a change makes weaker."""

import pytest

from tests.classify.planning import Planned

FRAMES = {
    "py": ("tests/test_a.py", "def test_pay():\n    order = pay()\n    @\n    done()\n"),
    "ts": ("a.spec.ts", "it('pays', async () => {\n  const order = pay()\n  @\n  done()\n})\n"),
    "go": ("a_test.go", "package a\n\nfunc TestPay(t *testing.T) {\n\torder, err := pay()\n\t@\n\tdone()\n}\n"),
    "rs": ("src/a.rs", "#[cfg(test)]\nmod tests {\n#[test]\nfn pays() {\n    @\n    done();\n}\n}\n"),
    "java": ("PayTest.java", "class PayTest {\n  @Test\n  void pays() {\n    @\n    done();\n  }\n}\n"),
    "kt": ("PayTest.kt", "class PayTest {\n  @Test\n  fun pays() {\n    @\n    done()\n  }\n}\n"),
    "scala": ("PaySpec.scala", 'class PaySpec {\n  test("pays") {\n    @\n    done()\n  }\n}\n'),
    "cs": ("PayTests.cs", "class PayTests {\n  [Fact]\n  void Pays() {\n    @\n    Done();\n  }\n}\n"),
    "cc": ("test/pay.cc", "TEST(Pay, Works) {\n  @\n  done();\n}\n"),
    "rb": ("spec/pay_spec.rb", "it 'pays' do\n  @\n  done\nend\n"),
    "php": ("PayTest.php", "<?php\nclass PayTest {\n  function testPay() {\n    @\n    done();\n  }\n}\n"),
    "swift": ("PayTests.swift", "class PayTests {\n  func testPay() {\n    @\n    done()\n  }\n}\n"),
    "sh": ("t/t1-pay.sh", "test_expect_success 'pays' '\n\tpay >actual &&\n\t@\n\tdone_\n'\n"),
}


def edited(language, old, new):
    path, frame = FRAMES[language]
    before, after = frame.rsplit("@", 1)
    return Planned({path: before + old + after}, {path: before + new + after})


def cases(table):
    return [[part.strip().replace("\\n", "\n") for part in row.split(" ¦")] for row in table.strip().splitlines()]


WEAKENED = r"""
py ¦ self.assertEqual(order.total, 30) ¦ self.assertIsNotNone(order.total) ¦ assertEqual → assertIsNotNone
py ¦ assert order.total == 30 ¦ assert order.total ¦ == → assert
py ¦ assert order.total == 30 ¦ assert order.total >= 30 ¦ == → >=
py ¦ assert order.total == 30 ¦ assert order.total > 0 ¦ == → > 0
py ¦ assert order.status == 200 ¦ assert order.status in (200, 404) ¦ == → in
py ¦ assert order.total == 30 ¦ assert True ¦ always true
py ¦ assert order.total == 30 ¦ assert order.total == 30 or True ¦ always true
py ¦ assert order.paid and order.sent ¦ assert order.paid ¦ fewer conditions
py ¦ assert order.total == 30 ¦ # assert order.total == 30 ¦ removes 1 assertion from test_pay
py ¦ assert order.total == approx(3, rel=1e-6) ¦ assert order.total == approx(3, rel=0.1) ¦ 1e-06 → 0.1
py ¦ self.assertAlmostEqual(\n a,\n b,\n places=7) ¦ self.assertAlmostEqual(\n a,\n b,\n places=2) ¦ 1e-07 → 0.01
py ¦ assert order.seconds < 2 ¦ assert order.seconds < 20 ¦ 2 → 20
py ¦ with pytest.raises(Declined):\n        pay() ¦ pay() ¦ no longer expects a failure
py ¦ with raises(Declined):\n        pay() ¦ with raises(Exception):\n        pay() ¦ any Exception
py ¦ with raises(E, match="no"):\n        pay() ¦ with raises(E):\n        pay() ¦ any message
py ¦ send.assert_called_once_with(order) ¦ send.assert_called() ¦ → assert_called
py ¦ assert order.total == 30 ¦ assert order.total == pytest.approx(30, abs=5) ¦ approx
py ¦ assert order.total == approx(30) ¦ assert order.total == approx(30, abs=5) ¦ 1e-06 → 5
java ¦ assertThat(total, is(30)); ¦ assertThat(total, notNullValue()); ¦ is → notNullValue
py ¦ assert order.total == 30 ¦ return\n    assert order.total == 30 ¦ returns early
go ¦ assert.NoError(t, err) ¦ // assert.NoError(t, err) ¦ removes 1 assertion
ts ¦ expect(order.total).toBe(30) ¦ expect(order.total).toBeDefined() ¦ toBe → toBeDefined
ts ¦ expect(order).toEqual({ a: 1 }) ¦ expect(order).toMatchObject({ a: 1 }) ¦ toEqual → toMatchObject
ts ¦ expect(total).toBeCloseTo(0.3, 5) ¦ expect(total).toBeCloseTo(0.3, 1) ¦ 1e-05 → 0.1
ts ¦ expect(() => pay()).toThrow() ¦ expect(() => pay()).not.toThrow() ¦ no longer expects
ts ¦ await expect(pay()).rejects.toThrow() ¦ await pay() ¦ no longer expects
ts ¦ assert.strictEqual(order.total, 30) ¦ assert.ok(order.total) ¦ strictEqual →
go ¦ assert.Equal(t, 30, order.Total) ¦ assert.NotNil(t, order.Total) ¦ Equal → NotNil
go ¦ require.Error(t, err) ¦ require.NoError(t, err) ¦ no longer expects
go ¦ if err == nil {\nt.Fatal("no")\n} ¦ _ = err ¦ no longer expects
go ¦ if order.Sum != 30 {\nt.Errorf("no")\n} ¦ if order.Sum == 0 {\nt.Errorf("no")\n} ¦ == → != 0
go ¦ assert.InDelta(t, want, got, 0.01) ¦ assert.InDelta(t, want, got, 0.5) ¦ 0.01 → 0.5
go ¦ assert.Equal(t, want, got) ¦ assert.InDelta(t, want, got, 0.5) ¦ Equal → InDelta
go ¦ assert.InDelta(t, want, got, 0) ¦ assert.InDelta(t, want, got, 0.5) ¦ 0 → 0.5
go ¦ s.Equal(30, order.Total) ¦ s.NotNil(order.Total) ¦ Equal → NotNil
go ¦ s.Require().Error(err) ¦ _ = err ¦ no longer expects
go ¦ if bad {\nassert.Error(t, err)\n} ¦ if bad {\nassert.NoError(t, err)\n} ¦ no longer expects
rs ¦ assert_eq!(pay(), Some(30)); ¦ assert!(pay().is_some()); ¦ assert_eq → is_some
rs ¦ assert!(pay().is_err()); ¦ let _ = pay(); ¦ no longer expects
java ¦ assertEquals(30, order.total()); ¦ assertNotNull(order.total()); ¦ assertEquals → assertNotNull
java ¦ assertThat(name).isEqualTo("Ann"); ¦ assertThat(name).contains("A"); ¦ isEqualTo → contains
java ¦ assertEquals(0.3, total, 0.001); ¦ assertEquals(0.3, total, 0.1); ¦ 0.001 → 0.1
java ¦ assertThrows(Declined.class, () -> pay()); ¦ pay(); ¦ no longer expects
kt ¦ order.total shouldBe 30 ¦ ¦ removes 1 assertion from pays
kt ¦ assertFailsWith<Declined> { pay() } ¦ pay() ¦ no longer expects
scala ¦ assert(order.total == 30) ¦ assert(order.total > 0) ¦ == → > 0
cs ¦ Assert.Equal(30, order.Total); ¦ Assert.NotNull(order.Total); ¦ Equal → NotNull
cs ¦ order.Total.Should().Be(30); ¦ order.Total.Should().NotBeNull(); ¦ Be → NotBeNull
cc ¦ EXPECT_EQ(total, 30); ¦ EXPECT_GE(total, 30); ¦ EXPECT_EQ → EXPECT_GE
cc ¦ EXPECT_NEAR(total, 0.3, 1e-9); ¦ EXPECT_NEAR(total, 0.3, 1e-2); ¦ 1e-09 → 0.01
rb ¦ expect(order.total).to eq(30) ¦ expect(order.total).not_to be_nil ¦ eq → be_nil
rb ¦ assert_equal 30, order.total ¦ assert order.total ¦ assert_equal → assert
php ¦ $this->assertSame(30, $total); ¦ $this->assertNotNull($total); ¦ assertSame → assertNotNull
php ¦ $this->expectException(Declined::class); ¦ ¦ no longer expects
swift ¦ XCTAssertEqual(order.total, 30) ¦ XCTAssertNotNil(order.total) ¦ XCTAssertEqual → XCTAssertNotNil
sh ¦ test_cmp expect actual && ¦ ¦ removes 1 assertion from pays
sh ¦ test_must_fail git pay && ¦ git pay && ¦ no longer expects
"""
AS_STRONG = r"""
py ¦ self.assertEqual(order.total, 30) ¦ assert order.total == 30
py ¦ self.assertEqual(order.paid, True) ¦ assert order.paid
py ¦ self.assertIsNone(order.error) ¦ assert order.error is None
py ¦ assert not isinstance(order, Late) ¦ assert isinstance(order, Late)
py ¦ assert order.total == 30 ¦ assert order.total == 40
py ¦ assert order.total ¦ assert order.total == 30
py ¦ assert order.paid and order.sent ¦ assert order.paid\n    assert order.sent
py ¦ assert order.a == 1\n    assert order.b == 2 ¦ assert (order.a, order.b) == (1, 2)
py ¦ assert order.a == 1\n    assert order.b == 2 ¦ check_order(order)
py ¦ self.assertRaises(Declined, pay) ¦ with pytest.raises(Declined):\n        pay()
py ¦ assert total == approx(3, rel=0.1) ¦ assert total == approx(3, rel=0.01)
py ¦ assert total == approx(3, rel=0.1) ¦ assert total == approx(4, rel=0.1)
py ¦ note = "assert order.total == 30" ¦ note = ""
ts ¦ expect(a).toBe(2) ¦ if (old)\n    return\n  expect(a).toBe(2)
ts ¦ expect(items.length).toBe(2) ¦ expect(items).toHaveLength(2)
go ¦ if order.Total != 30 {\nt.Errorf("total")\n} ¦ assert.Equal(t, 30, order.Total)
go ¦ if err != nil {\nt.Fatal(err)\n} ¦
go ¦ assert.Equal(t, want, got) ¦ assert.InDelta(t, want, got, 0.0)
cc ¦ EXPECT_EQ(total, want); ¦ EXPECT_NEAR(total, want, 0);
go ¦ require.NoError(t, save(order)) ¦ req.NoError(save(order))
go ¦ assert.Error(t, err)\nassert.Contains(t, err.Error(), "late") ¦ assert.ErrorContains(t, err, "late")
go ¦ suite.Equal(want, order.Body) ¦ suite.JSONEq(want, order.Body)
go ¦ log.Error("late") ¦
rb ¦ expect { pay }.to raise_error Late ¦ expect do\n pay\n end.to raise_error Late
java ¦ assertFalse(total == 20); ¦ assertThat(total).isNotEqualTo(20);
java ¦ assertEquals(a.size(), b.size()); ¦ assertThat(b).hasSize(a.size());
java ¦ assertTrue(s.contains("a"));\nassertTrue(s.contains("b")); ¦ assertThat(s).isEqualTo("a b");
cc ¦ EXPECT_FAILURE(\nEXPECT_ERROR(f()), "a"); ¦ EXPECT_FAILURE(EXPECT_ERROR(f()),\n"a");
py ¦ assert all[0] == "a"\n    assert all[1] == "b" ¦ assert all == ["a", "b"]
java ¦ assertEquals(2, items.size()); ¦ assertThat(items).hasSize(2);
java ¦ assertFalse(items.isEmpty()); ¦ assertThat(items).isNotEmpty();
java ¦ assertFalse(items.contains(a)); ¦ assertThat(items).doesNotContain(a);
java ¦ try {\npay();\nfail();\n} catch (Declined e) {\n} ¦ assertThrows(Declined.class, () -> pay());
"""


@pytest.mark.parametrize(("language", "old", "new", "words"), cases(WEAKENED))
def test_a_weaker_test_is_a_notice(language, old, new, words):
    [notice] = edited(language, old, new).plan.notices
    assert notice.kind == "weakened_test"
    assert words in notice.message
    assert notice.text in [line.strip() for line in f"{old}\n{new}".splitlines()]


@pytest.mark.parametrize(("language", "old", "new"), cases(AS_STRONG))
def test_another_style_or_value_is_no_notice(language, old, new):
    assert edited(language, old, new).plan.notices == ()


def test_an_assertion_that_moves_to_another_test_is_no_notice():
    one = "def test_pay():\n    assert pay().total == 30\n"
    after = one + "\n\ndef test_mail():\n    assert outbox.count == 1\n"
    assert Planned({"test_a.py": one + "    assert outbox.count == 1\n"}, {"test_a.py": after}).plan.notices == ()


@pytest.mark.parametrize("verb", ["Error", "NoError"])
def test_a_restyled_assertion_is_not_taken_for_one_that_moved_from_another_test(verb):
    frame = "package a\n\nfunc TestA(t *testing.T) {\n\t%s\n}\n\nfunc TestB(t *testing.T) {\n\t%s\n}\n"
    before = frame % (f"assert.{verb}(t, err)", f"require.{verb}(t, err)")
    after = frame % (f"require.{verb}(t, err)", f'require.{verb}(t, err, "why")')
    assert Planned({"a_test.go": before}, {"a_test.go": after}).plan.notices == ()


def test_tests_that_now_share_a_helper_are_no_notice():
    body = "    order = pay()\n    assert order.total == 30\n    assert order.paid\n"
    before = f"def test_a():\n{body}\n\ndef test_b():\n    strict()\n{body}"
    after = f"def verify():\n{body}\n\ndef test_a():\n    verify()\n\n\ndef test_b():\n    strict()\n    verify()\n"
    assert Planned({"test_a.py": before}, {"test_a.py": after}).plan.notices == ()


def test_a_renamed_test_is_still_compared():
    before, after = "def test_a():\n    pay()\n    assert x == 3\n", "def test_b():\n    pay()\n"
    [notice] = Planned({"test_a.py": before}, {"test_a.py": after}).plan.notices
    assert (notice.message, notice.text) == ("removes 1 assertion from test_b", "assert x == 3")


def test_a_sweep_of_weakenings_is_read_closely_and_the_sweep_beside_it_is_not():
    text = "def test_a():\n    user = fetch_user()\n" + "    step()\n" * 12 + "    self.assertEqual(user.age, 30)\n"
    weaker = text.replace("assertEqual(user.age, 30)", "assertIsNotNone(user.age)").replace("fetch", "load")
    planned = Planned(*({f"tests/test_{n}.py": each for n in range(12)} for each in (text, weaker)))
    [notice] = planned.plan.notices
    assert notice.message == "12 assertions got weaker: assertEqual → assertIsNotNone"
    assert planned.read.count("self.assertIsNotNone(user.age)") == 12
    assert planned.read.count("user = load_user()") == 1
    held = {name for name, shape in planned.classification.classes.items() if shape.hold == "notice"}
    assert {group.effort for group in planned.plan.groups if held.intersection(group.class_ids)} == {"close"}


CI = ".github/workflows/ci.yml"
CHECKS = rf"""
{CI} ¦ steps:\n- run: mypy .\n- run: pytest ¦ steps:\n- run: pytest ¦ removes a step that runs mypy
{CI} ¦ - run: npm test\n- run: x ¦ # - run: npm test\n- run: x ¦ removes a step that runs npm test
{CI} ¦ - run: pytest ¦ - run: pytest\n  continue-on-error: true ¦ continue-on-error: true
{CI} ¦ - run: go test ./... ¦ - run: go test ./... || true ¦ || true
{CI} ¦ - run: cargo clippy -- -D warnings ¦ - run: cargo clippy ¦ turns off -D warnings
{CI} ¦ - run: pytest --cov-fail-under=90 ¦ - run: pytest --cov-fail-under=60 ¦ lowers cov-fail-under from 90 to 60
{CI} ¦ - run: scripts/test\n- run: x ¦ - run: x ¦ removes a step that runs scripts/test
tox.ini ¦ [pytest]\nfilterwarnings =\n  error ¦ [pytest]\nfilterwarnings =\n  ignore ¦ warnings as errors
.gitlab-ci.yml ¦ test:\n  script: rspec ¦ test:\n  script: rspec\n  allow_failure: true ¦ allow_failure: true
pyproject.toml ¦ [tool.coverage.report]\nfail_under = 95 ¦ [tool.coverage.report]\nfail_under = 80 ¦ from 95 to 80
pyproject.toml ¦ [tool.mypy]\nstrict = true ¦ [tool.mypy] ¦ turns off strict
pyproject.toml ¦ [tool.ruff]\nignore = ["E1"] ¦ [tool.ruff]\nignore = [\n  "E1",\n  "F401",\n] ¦ turns off F401
pyproject.toml ¦ [tool.ruff]\nselect = ["E", "B"] ¦ [tool.ruff]\nselect = ["E"] ¦ turns off B
tsconfig.json ¦ {{\n "strict": true\n}} ¦ {{\n "strict": false\n}} ¦ turns off strict
.eslintrc.js ¦ rules: {{\n  eqeqeq: 'error',\n}} ¦ rules: {{\n  eqeqeq: 'off',\n}} ¦ turns off eqeqeq
.eslintrc.js ¦ rules: {{\n  eqeqeq: 'error',\n}} ¦ rules: {{\n  eqeqeq: 'warn',\n}} ¦ only warns of eqeqeq
jest.config.js ¦ coverageThreshold: {{ lines: 90 }} ¦ coverageThreshold: {{ lines: 50 }} ¦ lowers lines from 90 to 50
.golangci.yml ¦ linters:\n  enable:\n  - errcheck\n  - vet ¦ linters:\n  enable:\n  - vet ¦ turns off errcheck
.rubocop.yml ¦ Lint/Void:\n  Enabled: true ¦ Lint/Void:\n  Enabled: false ¦ turns off Lint/Void
phpstan.neon ¦ parameters:\n  level: 8 ¦ parameters:\n  level: 5 ¦ lowers level from 8 to 5
a.csproj ¦ <Nullable>enable</Nullable> ¦ <Nullable>disable</Nullable> ¦ turns off Nullable
src/lib.rs ¦ #![deny(missing_docs)]\nmod a; ¦ mod a; ¦ turns off missing_docs
"""
AS_STRICT = rf"""
{CI} ¦ - run: flake8 . ¦ - run: ruff check .
{CI} ¦ - run: npm test ¦ - run: pnpm run test
{CI} ¦ - run: pip install mypy\n- run: x ¦ - run: x
{CI} ¦ - run: rm out ¦ - run: rm out || true
pyproject.toml ¦ [tool.coverage.report]\nfail_under = 80 ¦ [tool.coverage.report]\nfail_under = 95
pyproject.toml ¦ [tool.ruff]\nignore = ["E1", "F401"] ¦ [tool.ruff]\nignore = [\n  "F401",\n]
package.json ¦ {{\n"jest": "^29.0.0",\n"a": "1"\n}} ¦ {{\n"a": "1"\n}}
app/settings.json ¦ {{"strict": true}} ¦ {{"strict": false}}
"""


@pytest.mark.parametrize(("path", "old", "new", "words"), cases(CHECKS))
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_weaker_check_is_a_notice(path, old, new, words, end):
    [notice] = Planned(*({path: f"{text}\n".replace("\n", end)} for text in (old, new))).plan.notices
    assert notice.kind == "weakened_check"
    assert words in notice.message


@pytest.mark.parametrize(("path", "old", "new"), cases(AS_STRICT))
def test_a_check_that_is_as_strict_is_no_notice(path, old, new):
    assert Planned({path: old + "\n"}, {path: new + "\n"}).plan.notices == ()


def test_a_setting_that_moves_to_another_file_is_no_notice():
    before = {"setup.cfg": "[mypy]\nstrict = True\nignore_missing_imports = True\n", "pyproject.toml": "[project]\n"}
    after = {
        "setup.cfg": "\n",
        "pyproject.toml": "[project]\n[tool.mypy]\nstrict = true\nignore_missing_imports = true\n",
    }
    assert Planned(before, after).plan.notices == ()
