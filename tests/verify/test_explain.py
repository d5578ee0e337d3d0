def test_explain_prints_the_proof(repo):
    before = {f"m{n}.py": f"send(key_{n})\n" for n in range(9)}
    repo.change(before, {path: text.replace("(", "(context, ") for path, text in before.items()})
    repo.plan()
    said = " ".join(repo.run("explain", "m3.py:1").stdout.split())
    assert "Proof It makes only these edits, and you read each of them in h0." in said
    assert "context, is added (rule: argument). Both places have the same kind of syntax node" in said
    assert "position (argument 1 of send)" in said
