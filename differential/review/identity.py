"""Which review a plan belongs to. A branch and its request are one, and a new branch with an old name is another."""

from itertools import count

from differential.errors import UsageError
from differential.git import history, listing, refs
from differential.git.history import merge_base
from differential.git.refs import default_branch
from differential.git.repository import Repository
from differential.model.plan import PullRequest
from differential.model.review import Lineage
from differential.review.store import Store


def trace(repository: Repository, name: str, request: PullRequest | None, base: str | None, tip: str) -> Lineage:
    """`base` is the plan's. A branch is traced back to the default one, however little of it is planned."""
    planned = history.commits_between(repository, base, tip) if tip else {}
    lineage, fork = Lineage(stamps=[], paths=[], commits=list(planned)), base
    if request:
        lineage = lineage._replace(request=request.url or name, request_branch=request.branch or "")
    elif _is_patch(name):
        lineage = lineage._replace(branch=name)
    elif name:
        ref = next(iter(refs.refs_of_branch(repository, name)), f"refs/heads/{name}")
        log, fork = refs.reflog(repository, ref), tip and _fork_of(repository, name, tip)
        birth = refs.birth_in(log)
        lineage = lineage._replace(branch=name, birth=birth and f"{ref} {birth}", branch_tip=tip)
        if fork and fork == base:
            former = history.former_commits(repository, log, fork)
            lineage = lineage._replace(commits=list(dict.fromkeys([*planned, *former])))
    else:
        return lineage
    if not fork:
        return lineage._replace(tip=tip)
    commits = planned if fork == base else history.commits_between(repository, fork, tip)
    paths = listing.paths_between(repository, fork, tip) or []
    return lineage._replace(fork=fork, tip=tip, stamps=list(commits.values()), paths=paths)


def _is_patch(name: str) -> bool:
    """A patch file is known by its name as a branch is. No branch has a space in its name."""
    return name.startswith("patch ")


def _fork_of(repository: Repository, branch: str, tip: str) -> str | None:
    """None for the default branch itself, which is never merged and so is always one review."""
    try:
        trunk = default_branch(repository)
    except UsageError:
        return None
    return None if trunk in refs.refs_of_branch(repository, branch) else merge_base(repository, trunk, tip)


def identify(repository: Repository, stored: Store, name: str, now: Lineage) -> tuple[list[str], Lineage]:
    """The key of the review, then those of any others that turn out to be the same, and all that is known of it."""
    known = {row.review: Lineage(**row.data) for row in stored.rows("value", name="lineage")}
    if not (now.branch or now.request):
        return [name], _joined(known.get(name, Lineage()), now)
    keys = [key for key in known if _goes_on(repository, known[key], now)]
    for key in keys:
        now = _joined(known[key], now)
    if others := [key for key in known if key not in keys and _has_new_name(repository, known[key], now)]:
        keys.append(max(others, key=lambda key: len(set(known[key].stamps).intersection(now.stamps))))
        now = _joined(known[keys[-1]], now)
    keys.sort(key=lambda key: not known[key].request)  # The request's has the copy of the forge's threads.

    def is_untraced(key: str) -> bool:
        """An earlier release knew a review by its name alone."""
        return key not in known and bool(stored.value(key, "version") or stored.value(key, "last_comment"))

    if is_untraced(name):
        keys.insert(0 if now.request and not now.branch else len(keys), name)
    if now.request_branch and is_untraced(now.request_branch) and _is_pushed(repository, now.request_branch):
        keys.append(now.request_branch)
        now = now._replace(branch=now.branch or now.request_branch)
    numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return list(dict.fromkeys(keys)) or [next(key for key in numbered if key not in known)], now


def _goes_on(repository: Repository, then: Lineage, now: Lineage) -> bool:
    """Whether it is the same request, or the same work on a branch of the same name."""
    if now.request:
        return then.request == now.request
    if then.branch != now.branch:
        return False
    same_ref = then.birth.partition(" ")[0] == now.birth.partition(" ")[0]
    is_reborn = same_ref and then.birth != now.birth
    if now.birth and then.branch_tip not in ("", now.tip) and not is_reborn:  # It may be made twice in one second.
        logs = (refs.reflog(repository, ref) for ref in refs.refs_of_branch(repository, now.branch))
        is_reborn = all(move.commit != then.branch_tip for log in logs for move in log)
    if _is_merged(repository, then, now):
        return then.tip == now.tip and not is_reborn
    if then.tip == now.tip:
        return True
    same_commits, same_files = _share(then, now)
    if is_reborn:
        return same_commits and same_files
    return same_commits or same_files or not (then.paths and now.paths)


def _has_new_name(repository: Repository, then: Lineage, now: Lineage) -> bool:
    """Whether it is the request of this branch, the branch of this request, or this branch before it was renamed."""
    same_commits, same_files = _share(then, now)
    if not same_files or (then.request and now.request) or then.branch == now.branch:
        return False
    if _is_patch(then.branch) or _is_patch(now.branch):
        return False
    has_grown = bool(then.stamps) and then.stamps[0] in now.stamps
    if then.branch and now.branch and now.branch != then.request_branch:
        is_same = has_grown and not refs.refs_of_branch(repository, then.branch)
    else:
        branch, on_forge = now.branch or then.branch, then.request_branch or now.request_branch
        is_pushed = _is_pushed(repository, branch)
        # A fork's branch may have any name, so the name alone is not enough.
        is_named = branch == on_forge and (same_commits or is_pushed)
        # A branch that is pushed under its own name has a request of its own, stacked on this one or under it.
        is_same = is_named or (has_grown and not (on_forge and is_pushed))
    return is_same and not _is_merged(repository, then, now)


def _is_pushed(repository: Repository, branch: str) -> bool:
    return any(ref.startswith("refs/remotes/") for ref in refs.refs_of_branch(repository, branch))


def _share(then: Lineage, now: Lineage) -> tuple[bool, bool]:
    return not set(then.stamps).isdisjoint(now.stamps), not set(then.paths).isdisjoint(now.paths)


def _is_merged(repository: Repository, then: Lineage, now: Lineage) -> bool:
    """Whether the present change starts from the earlier one: from its commits or, after a squash, from its files."""
    if not (then.paths and now.fork) or then.fork == now.fork:
        return False
    if history.is_ancestor(repository, then.tip, now.fork):
        return True
    squash = history.first_to_change(repository, then.fork, now.fork, then.paths[0])  # They may have moved on since.
    for commit in filter(None, (now.fork, squash)):
        different = listing.paths_between(repository, then.tip, commit)
        if different is not None and set(different).isdisjoint(then.paths):
            return True
    return False


def _joined(then: Lineage, now: Lineage) -> Lineage:
    """A branch that has no commits for the moment keeps those that it had."""
    newest = now if now.stamps or not then.stamps else then
    return newest._replace(
        branch=now.branch or then.branch,
        request=now.request or then.request,
        request_branch=now.request_branch or then.request_branch,
        birth=now.birth or then.birth,
        branch_tip=now.branch_tip or then.branch_tip,
        stamps=list(dict.fromkeys([*newest.stamps, *then.stamps]))[: history.MOST_FOLLOWED],
        commits=list(dict.fromkeys([*now.commits, *then.commits]))[: history.MOST_FOLLOWED],
    )
