"""What running showed, in the words that every format uses."""

from collections.abc import Sequence

from harnessctl.records.evidence import TestResult
from harnessctl.records.findings import Finding
from harnessctl.records.proofs import Proof, ProofResult

_RESULTS: dict[ProofResult, str] = {
    "regression": "reproduced: passes before, fails after",
    "new": "reproduced: fails after, and says nothing about before",
    "existing": "reproduced: fails before and after",
    "not-reproduced": "not reproduced: the script passes",
    "inconclusive": "inconclusive: the script proves nothing",
}


def proof_line(finding: Finding) -> str:
    if not finding.proof:
        return ""
    return "its script now passes" if finding.proof.after_fix else _RESULTS[finding.proof.result]


def proof_texts(proof: Proof) -> list[tuple[str, str]]:
    """The script and what it printed, each with a heading."""
    texts = [("Script", proof.script)]
    for side, runs in (("Before", proof.base), ("After", proof.head)):
        codes = ", ".join("stopped" if code is None else str(code) for code in runs.exit_codes)
        texts.append((f"{side} the change: exit {codes}", runs.output))
    return texts


def tests_line(tests: Sequence[TestResult]) -> str | None:
    """Whether some of these passing tests tell the change from its base."""
    before = {test.before for test in tests if test.status == "passed"}
    if "failed" in before:
        return "fails before, passes after"
    return "passes before too, so it proves nothing" if before == {"passed"} else None
