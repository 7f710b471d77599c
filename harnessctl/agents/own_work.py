"""How far back the hooks look. A fork or a last pass may be past work that they have never seen."""

from dataclasses import replace

from harnessctl.agents.verdicts import has_passed
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.git.own_commits import made_here


def measured(options: Options, began: str | None) -> Scope:
    """`began` is where the default branch was when a hook last let the work through."""
    scope = resolve(options)
    place, repository = scope.position.place, scope.position.repository
    if not place.fork:
        if options.head and not (began or scope.passes.start):
            return replace(scope, owed_since=repository.empty_tree)  # A first push publishes all of it.
        return replace(scope, owed_since=began and place.head and repository.merge_base(began, place.head))
    if not (began and scope.bases.has(began)) or not (own := made_here(repository, began, place.fork)):
        return scope
    before = repository.commit(f"{own[0]}^") or repository.empty_tree
    if has_passed(resolve(replace(options, head=own[-1])).forked_at(before)):
        return scope
    return scope.forked_at(before)
