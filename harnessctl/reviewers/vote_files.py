"""Reading a vote that was made elsewhere. Whatever cannot be understood is an unanswered seat."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from harnessctl.records.councils import STANCES, Council
from harnessctl.records.findings import SEVERITIES, CriterionResult, Finding, Severity, worst
from harnessctl.records.text import one_line
from harnessctl.records.votes import Problem, Vote

MAX_VOTE_BYTES = 20_000_000
# Where other tools list findings, and the severity of an entry that states none.
_LISTS: dict[str, Severity | None] = {
    "findings": None,
    "drift_findings": None,
    "blocking_findings": "high",
    "blocking_issues": "high",
    "warnings": "low",
}


def seat_name(text: str) -> str:
    return re.sub(r"[\s_]+", "-", text.strip().lower())


def read_vote(data: bytes, council: Council, *, name: str, source: str) -> Vote:
    """`name` is the seat if the vote states no role; `source` names the file in messages."""
    role = seat_name(name)
    try:
        if len(data) > MAX_VOTE_BYTES:
            raise ValueError(f"it is over {MAX_VOTE_BYTES:,} bytes")
        if not data.strip():
            raise ValueError("it is empty")
        fields = json.loads(data, object_pairs_hook=_lower_keys)
        if not isinstance(fields, dict):
            raise ValueError("it is not a JSON object")
        role = seat_name(str(fields.get("role") or name))
        is_ours = "schema_version" in fields and fields.keys() & _LISTS.keys() <= {"findings"}
        vote = Vote.model_validate(fields) if is_ours else _foreign(fields, role)
        return _in_council_words(vote.model_copy(update={"role": role}), council)
    except (ValueError, RecursionError) as error:
        reason = _first_complaint(error) if isinstance(error, ValidationError) else str(error)
        reason = f"it is not JSON ({reason})" if isinstance(error, json.JSONDecodeError) else reason
        cause = f"{source} is not a usable vote: {one_line(reason)}"
        return Vote(role=role, problem=Problem(kind="bad-vote", cause=cause, remedy="Make the vote again."))


def _first_complaint(error: ValidationError) -> str:
    complaint = error.errors()[0]
    return f"{'.'.join(map(str, complaint['loc']))}: {complaint['msg']}"


def _lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        kept = fields.setdefault(key.strip().lower(), value)
        if kept is not value and kept != value:
            raise ValueError(f"it gives {key!r} two values")
    return fields


def _in_council_words(vote: Vote, council: Council) -> Vote:
    word = re.sub(r"[\s-]+", "_", vote.verdict.strip().upper())
    if word in STANCES:
        vote.verdict = council.word(STANCES[word])
    elif vote.answered:
        raise ValueError(f"its verdict {vote.verdict!r} is not a known word")
    vote.severity = worst([vote.severity, *(finding.counted_severity for finding in vote.findings)])
    return vote


def _foreign(fields: dict[str, Any], role: str) -> Vote:
    stated = _severity(fields.get("severity"), "none")
    findings = [
        _finding(entry, default or worst([stated, "low"]), role)
        for key, default in _LISTS.items()
        for entry in _listed(fields.get(key))
    ]
    return Vote(
        role=role,
        verdict=str(fields.get("verdict") or ""),
        severity=stated,
        summary=str(fields.get("summary") or ""),
        findings=findings,
        conditions=[str(condition) for condition in _listed(fields.get("conditions"))],
        criteria=list(_criteria(fields.get("criteria"))),
        digest=fields.get("digest"),
        model=fields.get("model"),
    ).model_copy(update={"epic_id": fields["epic_id"]} if fields.get("epic_id") else {})


def _criteria(value: Any) -> Iterator[CriterionResult]:
    """A tool may use that key for something of its own, so only the epic can tell what is amiss."""
    for entry in value if isinstance(value, list) else ():
        if isinstance(entry, dict) and "id" in entry:
            word = str(entry.get("status")).strip().lower()
            status = word if word in ("met", "unmet", "unverifiable") else "unanswered"
            yield CriterionResult.model_validate({"id": str(entry["id"]), "status": status})


def _listed(value: Any) -> list[Any]:
    if not value:
        return []
    if isinstance(value, dict):
        raise ValueError("it has an object where a list belongs")
    return value if isinstance(value, list) else [value]


def _severity(word: Any, default: Severity) -> Severity:
    wanted = str(word or default).strip().lower()
    for severity in SEVERITIES:
        if severity == wanted:
            return severity
    raise ValueError(f"its severity {word!r} is not one of {', '.join(SEVERITIES)}")


def _finding(entry: Any, default: Severity, role: str) -> Finding:
    fields = entry if isinstance(entry, dict) else {"description": entry}

    def first(*keys: str) -> str:
        return next((str(fields[key]) for key in keys if fields.get(key)), "")

    explanation = first("explanation", "description", "message")
    title = first("title") or one_line(explanation) or "Untitled finding"
    line = re.search(r"\d{1,9}", first("line"))
    return Finding(
        severity=_severity(fields.get("severity"), default),
        title=title,
        path=first("path", "file"),
        line=int(line[0]) or None if line else None,
        quote=first("quote"),
        explanation="" if explanation == title else explanation,
        recommendation=first("recommendation"),
        roles=[role],
    )
