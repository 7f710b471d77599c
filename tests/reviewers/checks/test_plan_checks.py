from dataclasses import replace

import pytest

from harnessctl.records.councils import COUNCILS
from harnessctl.reviewers.checks import CHECKS, run_checks
from harnessctl.specs.plan import Link, PlanTask, Requirement
from tests.support.checked import SoundEpic, dossier_of, findings_in


@pytest.fixture
def epic(project):
    return SoundEpic(project)


def with_plan(epic, **fields):
    dossier = dossier_of(epic.project, "plan", epic.id)
    return replace(dossier, plan=replace(dossier.plan, **fields))


def task(name, *needs, **fields):
    links = tuple(Link(id=need, path="tasks.md", quote=f"{name} after {need}") for need in needs)
    return PlanTask(id=name, title=name, path="tasks.md", quote=name, dependencies=links, **fields)


@pytest.mark.parametrize("council", ["light", "plan"])
def test_every_check_is_quiet_on_a_sound_epic(epic, council):
    assert epic.found(council) == []


@pytest.mark.parametrize("council", COUNCILS.values(), ids=COUNCILS)
def test_every_seat_has_a_check(council):
    checks = [check for check in CHECKS if council.type in check.councils]
    for seats in (council.seats, council.seats + council.high_risk_seats):
        assert {next(seat for seat in check.seats if seat in seats) for check in checks} == set(seats)


def test_a_check_whose_seats_are_absent_goes_to_the_first_seat(epic):
    epic.task(1, dependencies=["sh-1.2"])
    found = run_checks(dossier_of(epic.project, "plan", epic.id), ["ours", "test-reviewer"])
    assert {seat: len(findings) for seat, findings in found.items()} == {"ours": 1, "test-reviewer": 0}


def test_no_criteria_blocks_only_when_proven(epic, project):
    project.write(epic.spec, "# Totals\n\n## Goal\n\nCustomers see the cost.\n")
    assert epic.found("light") == [("no-acceptance-criteria", "high")]
    epic.append("\n## Hyväksymisehdot\n\n- Summa on oikein.\n")
    assert epic.found("light") == [("no-acceptance-criteria", "low")]


def test_markers_count_only_in_what_the_council_sees(epic):
    epic.feature("bridge-spec.md", "Rounding: TBD\n")
    epic.task(3, acceptance_criteria=["TBD"])
    epic.task(4, title="Remove the TODO: comments")
    assert epic.found("light") == []
    assert epic.found("plan") == [("unresolved-marker", "medium")] * 2


def test_duplicate_ids(epic):
    epic.append("- [ ] fr-2: Tax is included.\n")
    epic.task(3, id="sh-1.1")
    assert [(finding.path, finding.line) for finding in epic.findings("light")] == [(epic.spec, 11)]
    assert epic.found("plan") == [("duplicate-id", "high")] * 2


def test_understated_risk(epic):
    epic.feature("impact-scan.md", "".join(f"- `shop/part{number}.py`\n" for number in range(11)))
    assert epic.found("light") == [("understated-risk", "low")]
    assert epic.found("light", risk="high") == []


def test_deleted_task_files_are_noticed(epic, project):
    (project.root / epic.task_path(2)).unlink()
    assert epic.found("plan") == [("unknown-task", "high"), ("uncovered-requirement", "low")]
    (project.root / epic.task_path(1)).unlink()
    assert epic.found("plan", "no-tasks") == [("no-tasks", "high")]


def test_each_cycle_is_one_finding(epic):
    epic.task(1, dependencies=["sh-1.2"])
    epic.task(3, dependencies=["sh-1.3"])
    epic.task(4, dependencies=["sh-1.1", "sh-1.3"])
    found = {finding.path: finding for finding in epic.findings("plan")}
    assert set(found) == {epic.task_path(1), epic.task_path(3)}
    cycle = found[epic.task_path(1)]
    assert (cycle.check, cycle.severity) == ("dependency-cycle", "high")
    assert "sh-1.1 → sh-1.2 → sh-1.1" in cycle.explanation
    assert "sh-1.2" in (epic.project.root / cycle.path).read_text().split("\n")[cycle.line - 1]


@pytest.mark.parametrize(("first_needs", "count"), [((), 0), (("T1999",), 1)])
def test_a_long_chain(epic, first_needs, count):
    chain = (task("T0", *first_needs), *(task(f"T{n}", f"T{n - 1}") for n in range(1, 2000)))
    assert len(findings_in(with_plan(epic, tasks=chain), "dependency-cycle")) == count


def test_each_unknown_dependency_has_its_own_quote(epic):
    epic.task(2, dependencies=["sh-1.1", "sh-1.8", "sh-1.9"])
    assert [(finding.check, finding.severity, finding.quote) for finding in epic.findings("plan")] == [
        ("unknown-dependency", "high", "sh-1.8"),
        ("unknown-dependency", "high", "sh-1.9"),
    ]


@pytest.mark.parametrize(
    ("cited", "expected"), [("FR-09", ["high"]), ("US-77", ["low"]), ("fr1.2 REQ-1", [])]
)
def test_unknown_requirements(epic, cited, expected):
    epic.feature("requirements-draft.md", "- REQ-001: Totals are right.\n")
    epic.task(3, title=f"Do {cited}")
    assert epic.found("plan") == [("unknown-requirement", severity) for severity in expected]


def test_a_missing_citation_is_advice_and_only_if_the_plan_links_the_others(epic):
    epic.append("- [ ] FR-03: Tax is included.\n")
    assert epic.found("plan") == [("uncovered-requirement", "low")]
    epic.task(2, acceptance_criteria=["An empty order works."])
    assert epic.found("plan") == [("uncovered-requirement", "low")] * 2
    epic.task(1, acceptance_criteria=["Sums work."])
    assert epic.found("plan") == []


def test_copying_a_requirement_links_it(epic):
    epic.task(1, acceptance_criteria=["The total is the sum of the line prices, in cents."])
    epic.task(2, acceptance_criteria=["An order with no lines has a total of 0"])
    assert epic.found("plan") == []
    epic.append("- [ ] FR-03: Tax is included.\n")
    assert epic.found("plan") == [("uncovered-requirement", "low")]
    epic.task(3, acceptance_criteria=["Totals have the tax in them (FR-03)."])
    assert epic.found("plan") == []


def test_citing_a_requirement_covers_its_parts(epic):
    requirements = tuple(
        Requirement(id=name, text=name, parent=name[0] if "." in name else None, path="spec.md", quote=name)
        for name in ("1", "1.1", "1.2", "2", "2.1", "2.2")
    )
    tasks = (task("T1", requirements=tuple(Link(id=name, path="tasks.md") for name in ("1", "2.1"))),)
    found = findings_in(with_plan(epic, requirements=requirements, tasks=tasks, task_links=()))
    assert [finding.quote for finding in found] == ["2.2"]


def test_unmapped_risks(epic):
    entries = [{"id": f"UNK-{number}", "status": "open"} for number in range(1, 6)]
    entries[1]["impact"], entries[2]["status"] = "high", "resolved_in_spec"
    epic.feature("unknowns-ledger.json", {"entries": entries})
    matrix = {
        "mappings": [{"unknown_id": "UNK-4", "task_id": "sh-1.1"}],
        "unmapped_risks": [{"unknown_id": "UNK-4"}, {"unknown_id": "UNK-5", "mitigation": "A flag."}],
    }
    epic.feature("coverage-matrix.json", matrix)
    found = {finding.quote: finding.severity for finding in epic.findings("plan")}
    assert found == {"UNK-1": "medium", "UNK-2": "high", "UNK-5": "low"}


def test_a_risk_mapped_to_no_real_task(epic):
    epic.feature("coverage-matrix.json", {"mappings": [{"unknown_id": "UNK-1", "task_id": "sh-1.7"}]})
    assert epic.found("plan") == [("unknown-task", "high")]


def test_a_task_without_criteria(epic):
    epic.task(3, acceptance_criteria=[" "])
    assert epic.found("plan") == [("task-without-criteria", "medium")]


def test_a_task_that_names_files_outside_the_scope(epic):
    epic.feature("surface-routing.json", {"surfaces": [{"path": "shop/"}]})
    epic.task(1, title="Edit shop/cart.py")
    epic.task(2, title="Edit billing/tax.py")
    assert [(finding.severity, finding.path) for finding in epic.findings("plan")] == [
        ("low", epic.task_path(2))
    ]


def test_a_conflict_in_the_spec(epic):
    epic.append(f"\n{'<' * 7} HEAD\nCents.\n{'=' * 7}\nEuros.\n{'>' * 7} other\n")
    assert epic.found("light") == [("conflict-marker", "high")]
