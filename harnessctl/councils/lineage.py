"""Where the judged content stands among the commits that earlier entries were made on."""

from functools import cache

from harnessctl.findings.lineage import Lineage
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.scope.position import branch_subject


def lineage_of(scope: Scope) -> Lineage:
    position = scope.position

    def ahead() -> frozenset[str]:
        if not (position.head and position.tip):
            return frozenset()
        return frozenset(
            position.repository.run("rev-list", position.tip, f"^{position.head}").decode().split()
        )

    event = scope.event.kind if scope.event else "hook" if scope.in_hook else None
    source = scope.event and scope.event.source
    return Lineage(
        head=position.code_commit,
        branch=scope.subject(None),
        source=subject_topic(scope.local, branch_subject(source)) if source else None,
        event="tag" if position.on_tag else event,
        by_job=scope.is_job,
        joined=cache(scope.bases.joined),
        ahead=cache(ahead),
    )
