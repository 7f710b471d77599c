"""How far back the hooks look. A fork or a last pass may be past work that they have never seen."""

from dataclasses import replace

from harnessctl.agents.verdicts import has_passed
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.git.own_commits import spans_made_here


def measured(options: Options, began: str | None, *, may_run: bool = True) -> Scope:
    """`began` is where the default branch was when the stop hook last let the work through."""
    scope = replace(resolve(options), in_hook=True)
    position, place = scope.position, scope.position.place
    if options.head and not (began or place.fork or scope.passes.start):
        began = position.repository.empty_tree  # A first push publishes all of it.
    if not (began and place.head and (joined := scope.bases.joined(began))):
        return scope
    if not place.fork:
        return replace(scope, owed_since=joined)
    if options.head and position.default_is_remote:
        return scope  # Refusing this push would not take back the earlier ones.
    for base, tip in spans_made_here(position.repository, began, place.fork):
        span = replace(resolve(replace(options, head=tip)), in_hook=True).forked_at(base)
        if not has_passed(span, may_run=may_run):
            return scope.forked_at(base)
    return scope


def let_through(scope: Scope, began: str | None) -> str | None:
    """The next `began`, which never goes back."""
    position, repository = scope.position, scope.position.repository
    # Edits that are not committed may be what made the commits pass, and may be thrown away.
    is_clean = position.tree.id == repository.tree(position.head or position.tree.id).id
    reached = position.starting_point if is_clean else position.place.fork
    if not reached and (last := scope.bases.last_pass("branch")):
        reached = last.commit
    return began if not reached or (began and repository.merge_base(began, reached) == reached) else reached
