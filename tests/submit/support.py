"""A request with every kind of place in it, and a reviewer's clone of its project."""

from dataclasses import replace

from differential.cli.session import open_session
from tests.review.support import QuickRepo


def numbered(name, length, **changed):
    """Lines such as `pay_3 = 3`. `at3="text"` replaces the third, and None leaves it out."""
    lines = (changed.get(f"at{n}", f"{name}_{n} = {n}") for n in range(1, length + 1))
    return "".join(f"{line}\n" for line in lines if line is not None)


def callers(name):
    return {f"jobs/job{n}.py": f"def job{n}(order):\n    return {name}(order.id)\n" for n in range(9)}


BEFORE = {
    "pay.py": numbered("pay", 60),
    "old_name.py": numbered("tax", 30),
    "gone.py": "import legacy\n",
    "untouched.py": "import os\n",
    **callers("fetch_user"),
}
# Lines 10 and 11 of pay.py become 10 to 12, and line 40 goes. From there on, old and new numbers are equal again.
PAY = {"at10": "limit = compute(10)", "at11": "retries = guess()\nbackoff = retries * 2", "at40": None}
AFTER = {
    "pay.py": numbered("pay", 60, **PAY),
    "old_name.py": None,
    "new_name.py": numbered("tax", 30, at5="rate = lookup('vat')"),
    "gone.py": None,
    "added.py": "def refund(order):\n    total = order.total\n    return -total\n",
    **callers("load_user"),
}


class Reviewer(QuickRepo):
    @classmethod
    def of(cls, forge, path):
        """Git reaches the project on disk, while the remote keeps the forge's address."""
        forge.project.git("clone", "-q", "-b", "main", forge.project.path, path)
        clone = cls(path)
        url = f"{forge.site}/shop/till.git"
        clone.git("config", f"url.{forge.project.path}.insteadOf", url)
        clone.git("remote", "set-url", "origin", url)
        clone.git("remote", "set-head", "origin", "main")
        return clone

    @property
    def session(self):
        return open_session(self.path)

    def comment(self, body, *place, **options):
        return self.add_comment(body, *place, **options)

    def reply(self, to, body):
        session = self.session
        return session.save_given(session.begin_reply(session.comment(to)), body, None).id

    def edit(self, id, body):
        session = self.session
        session.save(replace(session.begin_edit(session.comment(id)), text=body))

    def resolve(self, id):
        self.session.resolve(self.session.comment(id), True)

    def comments(self):
        return self.session.comments()

    def submit(self, *arguments, code=0, **options):
        done = self.run("submit", "--yes", *arguments, **options)
        assert done.returncode == code, done.stderr
        return done


def push(forge, files):
    forge.project.amend(files)
    forge.push()


def thread_with(forge, words):
    (thread,) = (thread for thread in forge.threads if any(words in note.body for note in thread.notes))
    return thread


def times_posted(forge, words):
    return sum(text.count(words) for text in forge.visible())
