"""Cross-examination: a fresh request tries to refute each finding, and says how much it matters."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from harnessctl.documents.decisions import is_numbered
from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.fencing import fence
from harnessctl.dossier.parts import Part
from harnessctl.engines.interface import Request, Unanswered
from harnessctl.findings.history import FindingHistory
from harnessctl.findings.merging import plain, same_place
from harnessctl.findings.revisions import Revisions
from harnessctl.findings.texts import line_hashes
from harnessctl.ledger.entries import Snapshot
from harnessctl.records.findings import Finding, Weight
from harnessctl.records.models import ModelChoice
from harnessctl.records.text import one_line
from harnessctl.records.votes import Problem
from harnessctl.reviewers.context import ReviewContext
from harnessctl.reviewers.prompting import Reply, Ruling, examiner_brief
from harnessctl.workspace.own_files import is_harness_data

EXAMINER = "cross-examiner"
NO_QUOTE = "Its quote is not in the reviewed text."
_BATCH = 8
_OTHERS_LISTED = 40
_OTHERS = "These are examined elsewhere. Give no ruling on them, but `same_as` may name one."
_STRICTEST_FIRST = ("stands", "fixed", "refuted")
NO_RULING = Problem(kind="no-ruling", cause="The examiner gave no ruling on it", remedy="Run again.")


def anchored(finding: Finding, quotes: Quotes, path: str, quote: str) -> Finding | None:
    """The finding, moved to where the quote really is."""
    if not (anchor := quotes.find(path, quote)):
        return None
    fields = ("path", "line", "side", "quote", "excerpt", "excerpt_line")
    surroundings = " ".join(line_hashes(anchor.excerpt.split("\n")))
    place = {name: getattr(anchor, name) for name in fields}
    copies = (quotes.text(anchor.path) or "").count(anchor.quote)
    return finding.model_copy(update=place | {"surroundings": surroundings, "copies": copies})


def requests_on(
    findings: Sequence[Finding],
    context: ReviewContext,
    choice: ModelChoice,
    needed: set[str],
    postscript: Callable[[Sequence[Finding]], str] = lambda _: "",
) -> Iterator[tuple[Request[Reply], list[Finding]]]:
    """Batches are made from all the findings, so that a rerun makes the same requests and replays them."""
    for part, batch in _batches(findings, context):
        if needed & {finding.id for finding in batch}:
            task = f"{_task(context, batch, findings)}\n\n{postscript(batch)}".rstrip()
            yield context.request(EXAMINER, choice, part, task), batch


def rulings_on(
    findings: Sequence[Finding],
    context: ReviewContext,
    choice: ModelChoice,
    needed: set[str],
    postscript: Callable[[Sequence[Finding]], str],
) -> dict[str, Ruling | Problem]:
    """A ruling, or why there is none, for each id in `needed`."""
    asked = list(requests_on(findings, context, choice, needed, postscript))
    results = context.ask_all([request for request, _ in asked])
    rulings: dict[str, Ruling | Problem] = {}
    for (request, batch), result in zip(asked, results, strict=True):
        for name in needed & {finding.id for finding in batch}:
            if isinstance(result, Unanswered):
                rulings[name] = result.problem
                continue
            given = [
                ruling for ruling in result.reply.rulings if ruling.finding_id.strip().lower() == name.lower()
            ]
            rulings[name] = _strictest(given) if given else NO_RULING
            if not given:
                context.session.forget(request)
    return rulings


def _strictest(rulings: Sequence[Ruling]) -> Ruling:
    """Of two on one finding, neither can make it light."""
    ruling = min(rulings, key=lambda ruling: _STRICTEST_FIRST.index(ruling.ruling))
    return ruling if len(rulings) == 1 else Ruling(**ruling.model_dump(exclude=set(Weight.model_fields)))


def ruled_on(
    finding: Finding,
    ruling: Ruling,
    quotes: Quotes,
    revisions: Revisions,
    history: FindingHistory,
    since: Snapshot | None,
) -> Finding:
    """The examiner's word counts only as far as its quote, or a change `since` then, bears it out."""
    is_earlier = finding.status == "open"
    is_there = finding.line is not None
    # What has survived one examination cannot be argued away later: only a change clears it.
    is_proven = is_earlier and finding.examined
    finding = finding.model_copy(update={"examined": True})
    # Only a ruling that it stands can weigh it, or a refutation with no quote would pass as a light weight.
    if ruling.ruling == "stands" and not is_proven:
        finding.weight = Weight(origin=ruling.origin, harm=ruling.harm, likelihood=ruling.likelihood)
    proof = anchored(finding, quotes, ruling.path, ruling.quote)
    is_excused = is_excuse(proof.path if proof else ruling.path, finding, history)
    if is_there and (is_excused or (proof and _is_a_new_rule(proof, finding, history))):
        return finding
    if ruling.ruling == "stands":
        if proof and not is_there:
            return proof
    elif is_earlier and not is_there:
        return finding.model_copy(update={"status": "fixed", "fix": None})
    elif is_earlier and _shows_a_fix(proof, finding, ruling, revisions, since):
        fix = history.fix_at(proof.path if proof else ruling.path, proof)
        return finding.model_copy(update={"status": "fixed", "fix": fix})
    elif is_earlier and finding.criteria and ruling.ruling == "fixed" and revisions.has_shrunk(since):
        # Throwing an edit away leaves nothing to quote, so the ruling holds for this content alone.
        return finding.model_copy(update={"status": "fixed", "fix": None})
    elif ruling.ruling == "refuted" and proof and not is_proven:
        reason = f"Refuted at {proof.location}: {one_line(ruling.explanation, 500)}"
        return finding.model_copy(update={"demoted": reason, "fix": history.fix_at(proof.path, proof)})
    return finding if is_there or is_earlier else finding.model_copy(update={"demoted": NO_QUOTE})


def is_excuse(path: str, finding: Finding, history: FindingHistory) -> bool:
    """Only the work can meet a criterion. A line in the spec would drop it, which needs a person."""
    return bool(finding.criteria) and history.council.judges_change and path in history.texts.documents


def _is_a_new_rule(proof: Finding, finding: Finding, history: FindingHistory) -> bool:
    """A change cannot allow its own fault: its edits to the rules count once they are merged."""
    texts = history.texts
    edit = next((each for each in texts.changed if each.path == proof.path), None)
    if not edit or texts.is_merged(edit.path) or not texts.is_guidance(edit.path):
        return False
    # The fault may be in the rule itself, or be that a decision was not recorded.
    if texts.is_guidance(finding.path) or (is_numbered(edit.path) and not edit.old):
        return False
    rules = (texts.raw(each.path, "base") for each in texts.changed if texts.is_guidance(each.path))
    return not any(plain(proof.quote) in plain(text) for text in rules)


def _shows_a_fix(
    proof: Finding | None, finding: Finding, ruling: Ruling, revisions: Revisions, since: Snapshot | None
) -> bool:
    path = proof.path if proof else ruling.path
    if ruling.ruling == "fixed":
        # A mode, a file's name and an empty file are changes with no line to quote.
        is_supplied = path != finding.path and revisions.has_new_name(path, since)
        if revisions.has_new_mode(path, since) or (is_supplied and (proof or revisions.is_empty(path))):
            return True
    # A ticked box or a new receipt mends no code.
    if proof and is_harness_data(path) and not is_harness_data(finding.path):
        return False
    if not proof or (ruling.ruling == "refuted" and path != finding.path):
        return False
    is_the_fault = same_place(proof, finding) and plain(proof.quote) in plain(finding.quote)
    return revisions.is_new_text(proof, since) and not is_the_fault


def _batches(
    findings: Sequence[Finding], context: ReviewContext
) -> Iterator[tuple[Part | None, list[Finding]]]:
    groups: dict[int, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: (finding.path, finding.id)):
        groups[_part_index(finding, context.parts)].append(finding)
    for index, group in groups.items():
        for start in range(0, len(group), _BATCH):
            yield context.parts[index] if context.parts else None, group[start : start + _BATCH]


def _part_index(finding: Finding, parts: Sequence[Part]) -> int:
    """The part that holds the file, and for a file that spans several, the one with the quote."""
    holding = [index for index, part in enumerate(parts) if finding.path in part.paths]
    first_line = finding.quote.strip().partition("\n")[0]
    quoting = (index for index in holding or range(len(parts)) if first_line in parts[index].text)
    return next(quoting, holding[0] if holding else 0)


def _task(context: ReviewContext, batch: list[Finding], every: Sequence[Finding]) -> str:
    blocks = [examiner_brief(context.dossier.council), *map(_shown, batch)]
    own = {finding.id for finding in batch}
    if others := list(islice((found for found in every if found.id not in own), _OTHERS_LISTED)):
        rows = sorted(one_line(f"{found.id} in {found.path}: {found.title}", 300) for found in others)
        blocks += [_OTHERS, fence("others", "\n".join(rows))]
    return "\n\n".join(blocks)


def _shown(finding: Finding) -> str:
    """Without its seats, so that the examiner weighs the claim and not the head count."""
    remarks = [f"Finding {finding.id}, severity {finding.severity}."]
    if finding.status == "open":
        remarks.append("It was raised in an earlier round.")
    if finding.line is None and finding.side == "base":
        remarks.append(
            "It is about deleting the quoted text. Look whether that is back, or has been replaced."
        )
    elif finding.line is None:
        remarks.append("Its quote was not found in the present text.")
    elif finding.side == "base":
        remarks.append("It quotes text that the change deletes.")
    claims = [f"{finding.title}: {finding.explanation}", *finding.other_claims]
    text = "\n".join([f"Quote:\n{finding.quote}\n", *(f"Claim: {claim}" for claim in claims)])
    return f"{' '.join(remarks)}\n{fence('finding', text, path=finding.path)}"
