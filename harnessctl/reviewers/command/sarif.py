"""Reading the results of a SARIF log. A log that does not show a finished run is a ValueError."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from harnessctl.records.findings import Finding, Severity, worst

Fields = dict[str, Any]

_LEVELS: dict[str, Severity] = {"error": "high", "warning": "medium", "note": "low", "none": "low"}
_SCORES: tuple[tuple[float, Severity], ...] = ((9, "critical"), (7, "high"), (4, "medium"))
_NO_PROBLEM = ("pass", "notapplicable", "informational")


class Reported(NamedTuple):
    """A finding as a program gave it. Its path may have any root."""

    finding: Finding
    # The program says that it could not read the file, and so has not judged it.
    is_unread: bool = False


def read_sarif(log: Fields) -> list[Reported]:
    try:
        if not log["runs"]:
            raise ValueError("its SARIF has no run")
        return [reported for run in log["runs"] for reported in _results(run)]
    except (AttributeError, LookupError, OverflowError, TypeError) as error:
        raise ValueError(f"its SARIF is malformed ({error!r})") from error


def _results(run: Fields) -> Iterator[Reported]:
    for invocation in run.get("invocations") or ():
        yield from _unread_files(invocation, run)
    # SARIF writes "nothing found" as an empty list; no list at all means that the tool did not get so far.
    if not isinstance(run.get("results"), list):
        raise ValueError("its SARIF has a run with no list of results")
    driver = run.get("tool", {}).get("driver", {})
    components = [driver, *(run.get("tool", {}).get("extensions") or ())]
    rules = {rule.get("id"): rule for component in components for rule in component.get("rules") or ()}
    for result in filter(_counts, run["results"]):
        name = result.get("ruleId") or result.get("rule", {}).get("id")
        if name is None and result.get("ruleIndex", -1) >= 0:
            name = driver["rules"][result["ruleIndex"]]["id"]
        rule = rules.get(name, {})
        region = _place(result).get("region") or {}
        message = _text(result.get("message")) or _text(rule.get("shortDescription"))
        fix = _text((result.get("fixes") or [{}])[0].get("description"))
        finding = Finding(
            severity=_severity(result, rule),
            title=message.strip().partition("\n")[0] or name or "Untitled finding",
            path=_path(result, run),
            line=region.get("startLine") or None,
            explanation=message if "\n" in message.strip() else "",
            recommendation=fix or (f"See {rule['helpUri']}" if rule.get("helpUri") else ""),
            check=name,
        )
        yield Reported(finding)


def _unread_files(invocation: Fields, run: Fields) -> list[Reported]:
    """An error about one file leaves the others judged. Any other means that the run failed."""
    notes = [
        *(invocation.get("toolExecutionNotifications") or ()),
        *(invocation.get("toolConfigurationNotifications") or ()),
    ]
    errors = [
        Finding(severity="high", title=_text(note.get("message")), path=_path(note, run))
        for note in notes
        if _word(note, "level") == "error"
    ]
    general = [error.title for error in errors if not error.path]
    if general or (not errors and invocation.get("executionSuccessful", True) is not True):
        raise ValueError(" ".join(["its SARIF says that the run failed.", *general[:1]]))
    return [Reported(error, is_unread=True) for error in errors]


def _counts(result: Fields) -> bool:
    suppressed = any(_word(entry, "status") in ("", "accepted") for entry in result.get("suppressions") or ())
    return not (
        suppressed or _word(result, "kind") in _NO_PROBLEM or _word(result, "baselineState") == "absent"
    )


def _severity(result: Fields, rule: Fields) -> Severity:
    level = _word(result, "level") or _word(rule.get("defaultConfiguration") or {}, "level") or "warning"
    score = float((rule.get("properties") or {}).get("security-severity") or 0)
    return worst([_LEVELS[level], *(severity for least, severity in _SCORES if score >= least)])


def _place(result: Fields) -> Fields:
    return (result.get("locations") or [{}])[0].get("physicalLocation") or {}


def _path(result: Fields, run: Fields) -> str:
    artifact = _place(result).get("artifactLocation") or {}
    if "uri" not in artifact and artifact.get("index", -1) >= 0:
        artifact = run["artifacts"][artifact["index"]]["location"]
    base = (run.get("originalUriBaseIds") or {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
    uri: str = urljoin(base, artifact["uri"]) if artifact.get("uri") else ""
    return unquote(urlsplit(uri).path if uri.lower().startswith("file:") else uri)


def _text(message: Fields | None) -> str:
    return str((message or {}).get("text") or "")


def _word(fields: Fields, key: str) -> str:
    return str(fields.get(key) or "").lower()
