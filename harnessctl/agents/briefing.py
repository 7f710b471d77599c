"""What a hook says about blockers. Its reader does as it is told, so no way round the gate is named."""

import re
from collections.abc import Sequence
from textwrap import indent

from harnessctl.records.findings import Finding
from harnessctl.records.text import inert, one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.wording import counted

# Claude Code cuts a hook's output at 10,000 characters.
_ROOM, _IN_FULL, _BY_TITLE, _SCRIPT = 7000, 4, 8, 1500
_CLAUSE = re.compile(r"(?<=[.;])\s+|(?=, or\b)|(?<!,)(?= or\b)")
_WAY_ROUND = re.compile(
    r"\bwaive|harness(ctl)? (override|approve|retry)|\boverrid\w+ (the|this) (gate|verdict|finding|council)"
    r"|\b(amend|chang|clarif|edit|loosen|modif|relax|revis|reword|rewrit|updat|drop|remov)\w*"
    r" (\S+ ){0,2}(spec|specification|criteri(on|a)|requirements?)\b(?!\.\w)"
    r"|\b(out of|if|add .* to) the spec\b",
    re.IGNORECASE,
)


def briefing(verdicts: Sequence[Verdict]) -> str:
    findings = [finding for verdict in verdicts for finding in verdict.blocking_findings]
    parts = [f"harnessctl found {counted(len(findings), 'blocker')} in this change."]
    shown = 0
    for finding in findings[:_IN_FULL]:
        text = _in_full(finding, shown + 1)
        if shown and sum(map(len, parts)) + len(text) > _ROOM:
            break
        parts.append(text)
        shown += 1
    if rest := findings[shown:]:
        titles = [f"- {_heading(finding)}" for finding in rest[:_BY_TITLE]]
        more = [f"- and {len(rest) - _BY_TITLE} more"] if len(rest) > _BY_TITLE else []
        parts.append("\n".join(["Also:", *titles, *more]))
    return inert("\n\n".join(parts))


def without_ways_round(text: str) -> str:
    """A reviewer may offer one beside the fix, as in "Implement it, or change the spec"."""
    kept = (clause for clause in _CLAUSE.split(text) if not _WAY_ROUND.search(clause))
    return re.sub(r"^,? ?or | (?=[, ])", "", " ".join(kept))


def _heading(finding: Finding) -> str:
    # An unmet criterion is placed in the spec, which is not where the work is.
    where = f"criterion {finding.criterion}" if finding.criterion else finding.location
    return f"{finding.id} {one_line(finding.title, 120)}" + (f" ({one_line(where, 100)})" if where else "")


def _in_full(finding: Finding, number: int) -> str:
    said = {
        "Quote": one_line(finding.quote, 200),
        "Why": one_line(without_ways_round(finding.explanation), 450),
        "Fix": one_line(without_ways_round(finding.recommendation), 300),
    }
    lines = [f"{label}: {text}" for label, text in said.items() if text]
    if finding.replacement and not finding.criterion and len(finding.replacement) <= 400:
        lines += ["Suggested lines:", indent(finding.replacement.rstrip(), "  ")]
    if finding.proof and finding.proof.is_reproduced:
        lines.append(f"Run `harnessctl reproduce {finding.id}` to see it fail.")
        if len(finding.proof.script) <= _SCRIPT:
            lines += ["Its script exits 42 until this is fixed:", indent(finding.proof.script.rstrip(), "  ")]
    return "\n".join([f"{number}. {_heading(finding)}", indent("\n".join(lines), "   ")])
