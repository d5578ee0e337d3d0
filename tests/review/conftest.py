import pytest

from tests.review.support import QuickRepo, function


@pytest.fixture
def repo(tmp_path):
    return QuickRepo.create(tmp_path / "repo")


@pytest.fixture
def change(repo):
    """Three unrelated edits, each on line 2 of its file."""
    return repo.change(
        {
            "pay.py": function("charge", "limit = 10", "return limit"),
            "api/auth.py": function("allow", "role = 'guest'", "return role"),
            "api/log.py": function("note", "write(line)", "flush()"),
        },
        {
            "pay.py": function("charge", "limit = 25", "return limit"),
            "api/auth.py": function("allow", "role = 'admin'", "return role"),
            "api/log.py": function("note", "write(line.strip())", "flush()"),
        },
    )
