"""A change as a council would measure it, with no council around it."""

from dataclasses import replace

from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve


def load_change(workspace, policy=None, **options):
    """`policy` stands for one that was merged."""
    scope = resolve(Options(directory=workspace.root, **options))
    change = scope.change(scope.bases.range().base)
    return replace(change, exemptions=replace(change.exemptions, globs=policy.exclude)) if policy else change
