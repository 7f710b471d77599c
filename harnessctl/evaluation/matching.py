"""Whether a finding is where the label says that the defect is."""

from harnessctl.changes.change import Change
from harnessctl.evaluation.labels import Label
from harnessctl.records.findings import Finding

# A quote and a label seldom choose the very same lines; this is a diff's usual context.
SLACK_LINES = 3


def is_at_label(finding: Finding, label: Label, change: Change | None) -> bool:
    if not finding.lines:
        return False
    path, first, last = finding.path, finding.lines[0], finding.lines[-1]
    if change and finding.side == "base":
        for file in change.files:
            if finding.path in (file.path, file.old_path):
                path = file.path
                first, last = (_in_head(line, file.removed, file.added) for line in (first, last))
                break
    return any(
        path == name and first <= end + SLACK_LINES and start - SLACK_LINES <= last
        for name, start, end in label.places
    )


def _in_head(line: int, removed: list[tuple[int, str]], added: list[tuple[int, str]]) -> int:
    """Where a line of the base is, or was, among the lines of the head."""
    line -= sum(number < line for number, _ in removed)
    for number, _ in added:
        line += number < line
    return line
