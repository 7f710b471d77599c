"""Which epics have failed on the judged content, or on work that it builds on."""

from harnessctl.ledger.entries import Judged
from harnessctl.scope.epic_runs import is_kept, rounds_on_code
from harnessctl.scope.model import Scope
from harnessctl.scope.unmet_work import failed_work_in, is_being_accepted
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.snapshot import content_id


def failing_epics(scope: Scope, since: str) -> list[str]:
    """A squash leaves the failed commit out of the history, so the work `since` a commit counts too."""
    works = failed_work_in(scope, scope.change(since))
    unmet = {work.epic_id for work in works if work.side.harness == scope.content.harness}
    return [name for name in epic_ids(scope.content) if _is_failing(scope, name, has_work=name in unmet)]


def is_behind_a_failure(scope: Scope, epic_id: str, code_at: str | None) -> bool:
    """Whether the judged commit is one that the work of the epic's last failure was built on."""
    rounds = rounds_on_code(scope.ledger.about(scope.subject(epic_id), Judged))
    failed = next((run for run in reversed(rounds) if not run.passed), None)
    if failed and failed.head and failed.code_at != code_at and (own := scope.position.code_commit):
        return scope.bases.joined(failed.head) == own
    return False


def _is_failing(scope: Scope, epic_id: str, *, has_work: bool) -> bool:
    runs = scope.ledger.about(scope.subject(epic_id), Judged)
    rounds = rounds_on_code(runs)
    if all(run.passed for run in rounds) or not is_being_accepted(scope.content, epic_id):
        return False
    # A pass on this very code counts, although later work has failed and been thrown away.
    code = scope.position.code
    if next((run.passed for run in reversed(runs) if run.code == code and run.is_round), False):
        return False
    last = next((run for run in reversed(rounds) if is_in_history(scope, run)), None)
    return bool(last and not last.passed) or (has_work and not is_kept(rounds))


def is_in_history(scope: Scope, run: Judged) -> bool:
    """Work that was judged before it was committed is looked for here, and in the commit that came next."""
    if run.code_at:
        return scope.bases.builds_on(run.code_at)
    repository, codes = scope.position.repository, [scope.position.code]
    if run.head and scope.bases.builds_on(run.head):
        since = repository.run(
            "rev-list", "--ancestry-path", "--parents", f"{run.head}..{scope.position.head}"
        )
        commits = (line.split() for line in since.decode().splitlines())
        codes += [content_id(repository.tree(commit)) for commit, parent, *_ in commits if parent == run.head]
    return run.code in codes
